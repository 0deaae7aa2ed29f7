//! A write that was previewed, until it is confirmed.
//!
//! A page that shows a preview hands over an [`Offer`], and puts its id in the form. When the form comes back with
//! that id, the page is made again from it. If it means the same, the plan that was shown is written as it is.

use super::recent::Recent;
use super::{Origin, Receipt};
use crate::error::{Error, Result};
use crate::git;
use crate::project::{Env, Project};
use crate::save::edit::Edit;
use crate::save::flow::Preview;
use crate::save::transaction::{self, Plan};
use crate::text::{hash, short_hash};
use crate::web::address::Params;

/// The field of the button that confirms, whose value is the offer's id.
pub const CONFIRM: &str = "confirm";
const ID_LENGTH: usize = 12;

pub enum Write {
    Save(Box<Preview>),
    Tidy(Box<Edit>),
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
        let answers: Vec<_> = plan.notes.questions.iter().map(|question| (question.id(), question.chosen())).collect();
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

/// The offers that wait to be confirmed.
#[derive(Default)]
pub struct Offers(Recent<Offer>);

fn preview_again(cause: &str) -> Error {
    Error::new(format!("{cause}, so nothing was written")).hint("Check the new preview, and confirm again.")
}

impl Offers {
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
            self.0.keep(offer.terms.id.clone(), offer);
        }
        outcome
    }

    fn confirm(&self, env: &Env, id: &str, present: Option<&Offer>) -> Result<Receipt> {
        let Offer { terms, write } = self.0.take(id).ok_or_else(|| preview_again("That preview has expired"))?;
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
                Ok(Receipt::of_tidy(terms.origin, &plan))
            }
        }
    }
}
