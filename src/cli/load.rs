//! `brain load`.

use super::ui::{BOLD, Ui};
use super::{args, prompt};
use crate::error::Result;
use crate::evidence::Patience;
use crate::memory::briefing::{Focus, Material};
use crate::memory::json::brain_json;
use crate::memory::model::BrainModel;
use crate::memory::several::one_after_another;
use crate::memory::unsaved::Unsaved;
use crate::memory::{Compacted, Doubts};
use crate::project::Project;

pub fn run(ui: &mut Ui, project: &mut Project, args: args::Load) -> Result<()> {
    if ui.interactive && project.brains_to_brief().is_err() {
        prompt::choose_brain(ui, project)?;
    }
    let project = &*project;
    let focus = Focus::of(project, args.task);
    let models = match project.models_to_brief(if ui.json { Compacted::All } else { focus.compacted() }) {
        Ok(models) => models,
        Err(error) => {
            Unsaved::in_place_of_brain(project, error)?;
            ui.note("There is no brain here yet, only notes. `brain save` or `brain review` begins one from them.");
            vec![BrainModel::default()]
        }
    };
    let unsaved = Unsaved::beside(project, &models);
    let doubts = Doubts::of(project, &models, Patience::Wait);
    for model in &models {
        ui.warn_all(&model.warnings);
    }
    let mut left_out = project.brains()?;
    left_out.retain(|file| !models.iter().any(|model| model.path == file.path));
    if !left_out.is_empty() && !ui.json {
        ui.note(&format!("Other packages' brains, for --brain: {}.", project.labels(&left_out)));
    }
    ui.warn_all(doubts.caveat.as_slice());
    ui.warn_all(unsaved.warning.as_slice());
    let briefing = || {
        if models[0].format.is_none() {
            return unsaved.alone(args.budget);
        }
        let notes = unsaved.section(args.budget);
        let budget = args.budget.map(|budget| budget - notes.chars().count());
        let brief =
            |model: &BrainModel, room| Material { project, model, doubts: &doubts, focus: &focus }.for_terminal(room);
        one_after_another(&models, budget, |text| text.chars().count(), brief) + &notes
    };
    if ui.json {
        let mut json = brain_json(&models[0], &doubts);
        if models.len() > 1 {
            json["beside"] = models[1..].iter().map(|model| brain_json(model, &doubts)).collect();
        }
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
