//! `brain load`.

use super::ui::{BOLD, Ui};
use super::{args, prompt};
use crate::error::Result;
use crate::evidence::Patience;
use crate::memory::briefing::{Focus, Material};
use crate::memory::json::brain_json;
use crate::memory::model::BrainModel;
use crate::memory::unsaved::Unsaved;
use crate::memory::{Brain, Compacted, Doubts};
use crate::project::Project;

pub fn run(ui: &mut Ui, project: &mut Project, args: args::Load) -> Result<()> {
    prompt::choose_brain(ui, project)?;
    let focus = Focus::of(project, args.task);
    let model = match project.brain() {
        Ok(file) => Brain::read(project, &file, if ui.json { Compacted::All } else { focus.compacted() })?.model,
        Err(error) => {
            Unsaved::in_place_of_brain(project, error)?;
            ui.note("There is no brain here yet, only notes. `brain save` or `brain review` begins one from them.");
            BrainModel::default()
        }
    };
    let unsaved = Unsaved::beside(project, [&model]);
    let doubts = Doubts::of(project, [&model], Patience::Wait);
    ui.warn_all(&model.warnings);
    ui.warn_all(doubts.caveat.as_slice());
    ui.warn_all(unsaved.warning.as_slice());
    let briefing = || {
        if model.format.is_none() {
            return unsaved.alone(args.budget);
        }
        let notes = unsaved.section(args.budget);
        let budget = args.budget.map(|budget| budget - notes.chars().count());
        Material { project, model: &model, doubts: &doubts, focus: &focus }.for_terminal(budget) + &notes
    };
    if ui.json {
        let mut json = brain_json(&model, &doubts);
        if !unsaved.notes.is_empty() {
            json["unsaved"] = serde_json::json!(unsaved.notes);
        }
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
