//! The writes that pages offer, from their preview to the receipt.
//!
//! A page that shows a preview hands over an [`Offer`], and puts its id in the form. When the form comes back with
//! that id, the page is made again from it. If it means the same, the plan that was shown is written as it is.

mod receipt;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use maud::{Markup, html};
pub use receipt::Receipt;

use super::address::Params;
use super::visit::Visit;
use crate::error::{Error, Result};
use crate::git;
use crate::project::{Env, Project};
use crate::save::edit::Edit;
use crate::save::flow::Preview;
use crate::save::transaction::{self, Plan};
use crate::save::{drafts, edit, review, team_mode};
use crate::text::{hash, short_hash};
use crate::workspace::Snapshot;

/// The field of the button that confirms, whose value is the offer's id.
pub const CONFIRM: &str = "confirm";
/// The parameter that names a receipt.
pub const RECEIPT: &str = "done";
/// Enough for several tabs. An offer that was dropped is previewed again.
const MOST_KEPT: usize = 16;
const ID_LENGTH: usize = 12;

pub enum Write {
    Save(Box<Preview>),
    Tidy(Box<Edit>),
}

/// Where a write was offered, to open the same project when it is confirmed.
#[derive(Clone)]
struct Origin {
    folder: PathBuf,
    brain: Option<String>,
}

impl Origin {
    fn open(&self, env: &Env) -> Result<Project> {
        Project::open(env.clone(), &self.folder, self.brain.clone())
    }
}

/// What tells an offer from others.
pub struct Terms {
    pub id: String,
    /// What the user chose, and where it goes. The diff will not do for this, as each plan gives its entry a new id.
    meaning: u64,
    origin: Origin,
}

impl Terms {
    /// `chosen` is all that the user put into `plan`, beside their answers.
    pub fn of<T>(project: &Project, plan: &Plan<T>, chosen: &str, diff: &str) -> Self {
        let answers: Vec<_> =
            plan.notes.questions.iter().map(|question| (&question.prompt, question.chosen())).collect();
        let branch = git::current_branch(&project.workspace.root);
        let meaning = hash(format!("{chosen}\n{answers:?}\n{:?}\n{branch:?}", plan.brain.path));
        let origin = Origin { folder: project.workspace.cwd.clone(), brain: project.wanted.clone() };
        Self { id: short_hash(format!("{meaning}\n{diff}"), ID_LENGTH), meaning, origin }
    }
}

pub struct Offer {
    pub terms: Terms,
    pub write: Write,
}

pub enum Outcome {
    /// Nothing was confirmed.
    Previewed,
    Written(Box<Receipt>),
    /// Nothing was written, and the new preview stands.
    Refused(Error),
}

/// What the server remembers between requests. Both lists have the newest last.
#[derive(Default)]
pub struct Desk {
    offers: Mutex<VecDeque<Offer>>,
    receipts: Mutex<VecDeque<(String, Receipt)>>,
}

fn locked<T>(list: &Mutex<T>) -> MutexGuard<'_, T> {
    list.lock().unwrap_or_else(PoisonError::into_inner)
}

fn keep<T>(list: &mut VecDeque<T>, new: T) {
    if list.len() == MOST_KEPT {
        list.pop_front();
    }
    list.push_back(new);
}

fn preview_again(cause: &str) -> Error {
    Error::new(format!("{cause}, so nothing was written")).hint("Check the new preview, and confirm again.")
}

impl Desk {
    /// Keeps the offer that a page has just made, unless `form` confirms an earlier one that means the same.
    pub fn take_up(&self, env: &Env, offer: Option<Offer>, form: Option<&Params>) -> Outcome {
        let outcome = match form.and_then(|form| form.get(CONFIRM)) {
            None => Outcome::Previewed,
            Some(id) => match self.confirm(env, id, offer.as_ref()) {
                Ok(receipt) => return Outcome::Written(Box::new(receipt)),
                Err(error) => Outcome::Refused(error),
            },
        };
        if let Some(offer) = offer {
            let mut offers = locked(&self.offers);
            offers.retain(|kept| kept.terms.id != offer.terms.id);
            keep(&mut offers, offer);
        }
        outcome
    }

    fn confirm(&self, env: &Env, id: &str, present: Option<&Offer>) -> Result<Receipt> {
        let Offer { terms, write } = self.take_offer(id).ok_or_else(|| preview_again("That preview has expired"))?;
        if present.is_none_or(|present| present.terms.meaning != terms.meaning) {
            return Err(preview_again("The form, the session or the branch has changed since that preview"));
        }
        let if_stale = preview_again("The brain, or what is redacted from it, has changed since that preview");
        let mut project = terms.origin.open(env)?;
        match write {
            Write::Save(preview) => {
                project.workspace.turn_to(&preview.plan.brain);
                Ok(Receipt::of_save(&project, terms.origin, preview.confirm(&project, if_stale)?))
            }
            Write::Tidy(plan) => {
                let plan = transaction::commit_as_shown(*plan, &if_stale)?;
                Ok(Receipt::of_edit(terms.origin, &plan, "tidy"))
            }
        }
    }

    fn take_offer(&self, id: &str) -> Option<Offer> {
        let mut offers = locked(&self.offers);
        let position = offers.iter().position(|offer| offer.terms.id == id)?;
        offers.remove(position)
    }

    /// Keeps `receipt`, and returns its id.
    pub fn file(&self, receipt: Receipt) -> String {
        let id = format!("{:012x}", fastrand::u64(..));
        keep(&mut locked(&self.receipts), (id.clone(), receipt));
        id
    }

    fn receipt(&self, id: &str) -> Option<Receipt> {
        locked(&self.receipts).iter().find(|(own, _)| own == id).map(|(_, receipt)| receipt.clone())
    }

    pub fn show_receipt(&self, id: &str, params: &Params) -> Markup {
        html! { @if let Some(receipt) = self.receipt(id) { (receipt.show(id, params)) } }
    }

    /// The receipt from which `form` was sent, and the write that it is of.
    fn receipt_behind(&self, form: &Params) -> Result<(Receipt, receipt::Written)> {
        let receipt = form.get(RECEIPT).and_then(|id| self.receipt(id));
        receipt.and_then(|receipt| Some((receipt.clone(), receipt.written?))).ok_or_else(|| {
            Error::new("The dashboard no longer remembers that write")
                .hint("In a terminal, `brain undo` reverses the last one, and `brain team-mode` sets team mode.")
        })
    }

    /// Reverses the write of a receipt, and no later one.
    pub fn undo(&self, env: &Env, form: &Params) -> Result<Receipt> {
        let (receipt, written) = self.receipt_behind(form)?;
        let project = written.origin.open(env)?;
        let if_stale = Error::new("The brain has changed since that write, so nothing was undone")
            .hint("`brain undo` in a terminal reverses the latest write.");
        let mut undone = None;
        drafts::around_undo(&project, &written.brain, || {
            let snapshot = Snapshot::read(&written.brain)?;
            if Some(snapshot.fingerprint()) != written.fingerprint {
                return Err(if_stale.clone());
            }
            undone = Some(transaction::commit_as_shown(edit::undo(&project, &snapshot)?, &if_stale)?);
            Ok(())
        })?;
        Ok(Receipt::of_edit(written.origin, &undone.ok_or(if_stale)?, receipt.next_page))
    }

    pub fn answer_team_mode(&self, env: &Env, form: &Params) -> Result<Receipt> {
        let (receipt, written) = self.receipt_behind(form)?;
        let answer = team_mode::Answer { brain: written.brain, is_on: form.has("on") };
        Ok(Receipt::saying(answer.apply(&written.origin.open(env)?)?, receipt.next_page))
    }
}

/// Takes the session that the address names out of the inbox, unsaved.
pub fn dismiss(visit: &Visit) -> Result<Receipt> {
    let project = visit.one_project()?;
    let id = visit.params.get("id").ok_or_else(|| Error::new("No session was named"))?;
    review::one(visit.scope, id)?.dismiss(project)?;
    Ok(Receipt::saying("The session was dismissed. Its conversation stays in the timeline.".to_owned(), "review"))
}
