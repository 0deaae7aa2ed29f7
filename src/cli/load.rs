//! `brain load`.

use super::ui::{BOLD, Ui};
use super::{args, prompt};
use crate::error::Result;
use crate::memory::briefing::{self, Focus};
use crate::memory::json::brain_json;
use crate::memory::{Brain, Compacted};
use crate::project::Project;

pub fn run(ui: &mut Ui, project: &mut Project, args: args::Load) -> Result<()> {
    prompt::choose_brain(ui, project)?;
    let file = project.brain()?;
    let focus = Focus::of(project, args.task);
    let model = Brain::read(project, &file, if ui.json { Compacted::All } else { focus.compacted() })?.model;
    ui.warn_all(&model.warnings);
    let briefing = || briefing::render(project, &model, &focus, args.budget);
    if ui.json {
        let mut json = brain_json(&model, &file.path.to_string_lossy());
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
