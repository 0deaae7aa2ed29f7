//! `brain load`.

use super::ui::{BOLD, Ui};
use super::{args, prompt};
use crate::error::Result;
use crate::evidence::Patience;
use crate::memory::briefing::{Focus, Material};
use crate::memory::json::brain_json;
use crate::memory::{Brain, Compacted, Doubts};
use crate::project::Project;

pub fn run(ui: &mut Ui, project: &mut Project, args: args::Load) -> Result<()> {
    prompt::choose_brain(ui, project)?;
    let file = project.brain()?;
    let focus = Focus::of(project, args.task);
    let model = Brain::read(project, &file, if ui.json { Compacted::All } else { focus.compacted() })?.model;
    let doubts = Doubts::of(project, [&model], Patience::Wait);
    ui.warn_all(&model.warnings);
    ui.warn_all(doubts.caveat.as_slice());
    let briefing = || Material { project, model: &model, doubts: &doubts, focus: &focus }.for_terminal(args.budget);
    if ui.json {
        let mut json = brain_json(&model, &doubts);
        if args.budget.is_some() {
            json["briefing"] = briefing().into();
        }
        ui.print_json(&json);
        return Ok(());
    }
    for line in briefing().split_inclusive('\n') {
        if line.starts_with('#') { ui.styled(BOLD, line) } else { ui.print(line) }
    }
    Ok(())
}
