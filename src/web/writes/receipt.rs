//! What the page after a write says about it, with the way back.

use maud::{Markup, html};

use super::Origin;
use super::recent::Recent;
use crate::error::{Error, Result};
use crate::project::{Env, Project};
use crate::save::edit::{self, Edit};
use crate::save::flow::Ending;
use crate::save::team_mode;
use crate::save::transaction::{Plan, Trace};
use crate::web::address::Params;
use crate::web::view::parts;
use crate::web::visit::link_from;
use crate::workspace::BrainFile;

/// The parameter that names a receipt.
pub const RECEIPT: &str = "done";

#[derive(Clone)]
pub struct Receipt {
    pub next_page: &'static str,
    message: String,
    warnings: Vec<String>,
    /// Why team mode is offered, if it is.
    team_mode_offer: Option<String>,
    written: Option<Written>,
}

#[derive(Clone)]
struct Written {
    origin: Origin,
    brain: BrainFile,
    trace: Trace,
    is_undo: bool,
}

impl Written {
    fn by<T>(plan: &Plan<T>, origin: Origin) -> Self {
        Self { origin, brain: plan.brain.clone(), trace: plan.trace(), is_undo: false }
    }
}

#[derive(Default)]
pub struct Receipts(Recent<Receipt>);

impl Receipts {
    /// Keeps `receipt`, and returns its id.
    pub fn file(&self, receipt: Receipt) -> String {
        let id = format!("{:x}", fastrand::u64(..));
        self.0.keep(id.clone(), receipt);
        id
    }

    /// The one that the address names, if it is still known.
    pub fn show(&self, params: &Params) -> Markup {
        html! { @if let Some(id) = params.get(RECEIPT) { @if let Some(receipt) = self.0.get(id) { (receipt.show(id, params)) } } }
    }

    /// The write of the receipt from which `form` was sent, and the page that showed it.
    fn behind(&self, form: &Params) -> Result<(Written, &'static str)> {
        let receipt = form.get(RECEIPT).and_then(|id| self.0.get(id));
        receipt.and_then(|receipt| Some((receipt.written?, receipt.next_page))).ok_or_else(|| {
            Error::new("The dashboard no longer remembers that write")
                .hint("In a terminal, `brain undo` reverses the last one, and `brain team-mode` sets team mode.")
        })
    }

    pub fn undo(&self, env: &Env, form: &Params) -> Result<Receipt> {
        let (Written { origin, brain, trace, is_undo: was_undo }, page) = self.behind(form)?;
        let undone = edit::undo_only(&origin.open(env)?, &brain, trace)?;
        let message = if was_undo { "The write is back." } else { "Undone. The brain is as it was before." };
        Ok(Receipt {
            written: Some(Written { is_undo: !was_undo, ..Written::by(&undone, origin) }),
            ..Receipt::saying(message.to_owned(), page)
        })
    }

    pub fn answer_team_mode(&self, env: &Env, form: &Params) -> Result<Receipt> {
        let (Written { origin, brain, .. }, page) = self.behind(form)?;
        Ok(Receipt::saying(team_mode::Answer { brain, is_on: form.has("on") }.apply(&origin.open(env)?)?, page))
    }
}

impl Receipt {
    pub fn saying(message: String, next_page: &'static str) -> Self {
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
            written: Some(Written::by(&plan, origin)),
            ..Self::saying(format!("Saved to `{path}`. Commit it with your work."), "review")
        }
    }

    pub(super) fn of_tidy(origin: Origin, plan: &Edit) -> Self {
        let written = Some(Written::by(plan, origin));
        Self { written, ..Self::saying(format!("Done: {}", plan.report), "tidy") }
    }

    /// False after an undo that took back the brain's first save.
    pub fn has_brain(&self) -> bool {
        self.written.as_ref().is_none_or(|written| written.brain.path.exists())
    }

    fn show(&self, id: &str, params: &Params) -> Markup {
        html! { section.card.receipt role="status" {
            div.beside {
                p { strong { (parts::with_code(&self.message)) } }
                @if let Some(written) = &self.written {
                    form method="post" action=(link_from(params, "undo")) { button name=(RECEIPT) value=(id) { @if written.is_undo { "Redo" } @else { "Undo" } } }
                }
            }
            (parts::warnings(&self.warnings))
            @if let Some(reason) = &self.team_mode_offer {
                form.beside method="post" action=(link_from(params, "team-mode")) {
                    p { (parts::with_code(reason)) }
                    input type="hidden" name=(RECEIPT) value=(id);
                    button name="on" value="yes" { "Turn team mode on" }
                    button { "No, and stop asking" }
                }
            }
        } }
    }
}
