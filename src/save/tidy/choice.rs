//! One thing that is to be done to one item or step.

use super::finding::{Action, Subject};
use crate::evidence::Lapse;

#[derive(Debug, Clone)]
pub struct Choice {
    /// What the user called it.
    pub action: Action,
    pub subject: Subject,
    pub deed: Deed,
}

#[derive(Debug, Clone)]
pub enum Deed {
    /// It holds today, in spite of these lapses. Those that it goes on stating are not to be raised again.
    Confirm(Vec<Lapse>),
    Reword {
        text: String,
        reason: String,
    },
    Pin(bool),
    Scope(Vec<String>),
    AgreeWithItem(Subject),
    AgreeWithTexts(Vec<String>),
    MergeInto(Subject),
    /// A step is just dropped.
    Retire {
        reason: Option<String>,
        successor: Option<Subject>,
    },
}

impl Choice {
    /// Its subject, if that no longer stands in the same words afterwards.
    pub fn replaced(&self) -> Option<&Subject> {
        match &self.deed {
            Deed::Reword { text, .. } if *text != self.subject.text => Some(&self.subject),
            Deed::MergeInto(_) | Deed::Retire { .. } => Some(&self.subject),
            _ => None,
        }
    }

    /// False for what only comes along with another choice, such as the confirmation that an edit brings.
    pub fn counts_in_summary(&self) -> bool {
        self.action != Action::Edit || matches!(self.deed, Deed::Reword { .. })
    }
}
