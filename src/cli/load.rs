//! `brain load`.

use super::ui::{BOLD, Ui};
use super::{args, prompt};
use crate::error::Result;
use crate::memory::briefing;
use crate::memory::briefing::Focus;
use crate::memory::load::Model;
use crate::project::Project;
use crate::workspace::Snapshot;

pub fn run(ui: &mut Ui, project: &mut Project, args: args::Load) -> Result<()> {
    prompt::choose_brain(ui, project)?;
    let snapshot = Snapshot::read(&project.brain()?)?;
    ui.warn_all(&snapshot.warnings());
    let snapshot = project.readable(snapshot)?;
    let focus = Focus::of(project, args.task);
    let model = Model::of(&snapshot, |file| ui.json || focus.task.as_ref().is_some_and(|task| file.contains(task)));
    let briefing = || briefing::render(project, &model, &focus, args.budget);
    if ui.json {
        let mut json = model.to_json(&snapshot.brain.path.to_string_lossy());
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
