//! `brain context`.

use super::args::{self, Filters};
use super::query;
use super::ui::Ui;
use crate::error::Result;
use crate::evidence::Patience;
use crate::memory::Doubts;
use crate::memory::briefing::Focus;
use crate::project::Project;
use crate::reports::context::Sources;

pub fn context(ui: &mut Ui, project: &Project, args: args::Context) -> Result<()> {
    let task = Focus::of(project, args.task).task;
    let models = project.brain_models(task.as_deref());
    let doubts = Doubts::of(project, &models, Patience::Wait);
    let context = query::filtered(ui, project, &Filters::default(), |scope, _| {
        Sources {
            project,
            models: &models,
            doubts: &doubts,
            scope: Some(scope),
            settings: &scope.settings.injection,
            leaving_out: None,
        }
        .context(task.as_deref())
    })?;
    if ui.json {
        ui.print_json(&context);
    } else if context.sessions.is_empty() {
        let of_task = task.map(|task| format!(" of task {task}")).unwrap_or_default();
        ui.note(&format!("There is no earlier session{of_task}."));
    } else {
        ui.print(&context.text(|_| false));
    }
    Ok(())
}
