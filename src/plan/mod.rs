//! A write as a value: from a brain, a record and the answers so far to a change and its questions.
//!
//! Invariant: nothing here performs I/O, so previews, dry runs and real saves cannot disagree.

pub mod finish;
mod key_files;
mod knowledge;
pub mod outdated;
pub mod question;
pub mod record;
mod related;
mod repeat;
mod retire;
pub mod save;
pub mod scrub;
mod steps;
pub mod view;

pub use key_files::{PathState, reconcile as reconcile_key_files};
pub use question::{Answer, Answers, Question, QuestionKind, Reply};
pub use record::{NewItem, Record};
pub use related::Related;
pub use retire::{RetireRequest, replace, retire};
pub use view::View;

/// Collects what a plan has to ask and to say.
#[derive(Debug, Default)]
pub struct PlanNotes {
    pub questions: Vec<Question>,
    /// Items left out because the brain has them.
    pub skipped: Vec<String>,
    /// The live items that are near the new ones.
    pub related: Vec<Related>,
    pub warnings: Vec<String>,
}

impl PlanNotes {
    /// Raises `question` and returns its answer: the given one, else its default for now.
    pub fn decide(&mut self, answers: &Answers, question: Question) -> Answer {
        let question = answers.settle(question);
        let answer = question.chosen();
        self.questions.push(question);
        answer
    }

    pub fn warn(&mut self, warning: impl Into<String>) {
        self.warnings.push(warning.into());
    }

    pub fn warn_once(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warn(warning);
        }
    }
}
