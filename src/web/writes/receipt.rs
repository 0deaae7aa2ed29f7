//! What the page after a write says about it, with the way back.

use maud::{Markup, html};

use super::{Origin, RECEIPT};
use crate::project::Project;
use crate::save::edit::Edit;
use crate::save::flow::Ending;
use crate::save::team_mode;
use crate::web::address::{Link, Params};
use crate::web::view::parts;
use crate::web::visit::{BRAIN, PROJECT};
use crate::workspace::{BrainFile, Snapshot};

#[derive(Clone)]
pub struct Receipt {
    pub next_page: &'static str,
    message: String,
    warnings: Vec<String>,
    /// Why team mode is offered, if it is.
    team_mode_offer: Option<String>,
    pub(super) written: Option<Written>,
}

#[derive(Clone)]
pub(super) struct Written {
    pub origin: Origin,
    pub brain: BrainFile,
    /// Of the brain as the write left it.
    pub fingerprint: Option<u64>,
}

impl Written {
    fn just_now(origin: Origin, brain: &BrainFile) -> Self {
        Self { origin, brain: brain.clone(), fingerprint: Snapshot::read(brain).ok().map(|files| files.fingerprint()) }
    }
}

impl Receipt {
    pub(super) fn saying(message: String, next_page: &'static str) -> Self {
        Self { next_page, message, warnings: Vec::new(), team_mode_offer: None, written: None }
    }

    pub(super) fn of_save(project: &Project, origin: Origin, Ending { plan, late_warnings, .. }: Ending) -> Self {
        if plan.changes_nothing() {
            return Self::saying(
                "The brain had it all already, so the session has left the list.".to_owned(),
                "review",
            );
        }
        let path = project.workspace.relative(plan.report.pending.as_ref().unwrap_or(&plan.brain.path));
        Self {
            warnings: late_warnings,
            team_mode_offer: team_mode::Offer::standing(project, &plan.brain).map(|offer| offer.reason()),
            written: Some(Written::just_now(origin, &plan.brain)),
            ..Self::saying(format!("Saved to `{path}`. Commit it with your work."), "review")
        }
    }

    pub(super) fn of_edit(origin: Origin, plan: &Edit, next_page: &'static str) -> Self {
        let written = Some(Written::just_now(origin, &plan.brain));
        Self { written, ..Self::saying(format!("Done: {}", plan.report), next_page) }
    }

    /// False after an undo that took back the brain's first save.
    pub fn has_brain(&self) -> bool {
        self.written.as_ref().is_none_or(|written| written.brain.path.exists())
    }

    pub(super) fn show(&self, id: &str, params: &Params) -> Markup {
        let action = |page| Link::to(page).with_any(PROJECT, params.get(PROJECT)).with_any(BRAIN, params.get(BRAIN));
        html! { section.card.receipt role="status" {
            div.beside {
                p { strong { (parts::with_code(&self.message)) } }
                @if self.written.is_some() {
                    form method="post" action=(action("undo")) { button name=(RECEIPT) value=(id) { "Undo" } }
                }
            }
            (parts::warnings(&self.warnings))
            @if let Some(reason) = &self.team_mode_offer {
                form.beside method="post" action=(action("team-mode")) {
                    p { (parts::with_code(reason)) }
                    input type="hidden" name=(RECEIPT) value=(id);
                    button name="on" value="yes" { "Turn team mode on" }
                    button { "No, and stop asking" }
                }
            }
        } }
    }
}
