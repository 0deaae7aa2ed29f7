//! What an examination finds, and how it is put into words.

use serde::{Deserialize, Serialize};

use super::NameKind;
use crate::git::ObjectId;
use crate::text::escape::code;

/// As git abbreviates an id in a small repository.
const SHORT_ID_DIGITS: usize = 7;

/// What the code says about one claim.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Assessment {
    /// Empty while the claim holds.
    pub lapses: Vec<Lapse>,
    /// What it names that the code has. With `lapses`, this is all that it is known to name.
    pub holding: Vec<Named>,
    /// A hook had no time to bring this up to date. It is the last assessment, or empty if there was none.
    pub is_provisional: bool,
}

/// Something in the code that a text names.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Named {
    pub name: String,
    pub kind: NameKind,
}

/// Something that a claim names, which the code had and has no longer. No part of it holds a secret.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Lapse {
    /// What a confirmation lists to accept it.
    pub name: String,
    pub kind: NameKind,
    pub change: Fate,
    /// `None` if the change is not committed.
    pub commit: Option<Cause>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fate {
    Removed {
        /// The likely new name.
        successor: Option<String>,
    },
    Value {
        from: String,
        to: String,
    },
}

/// The commit that made a change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cause {
    pub id: ObjectId,
    pub subject: String,
}

impl Cause {
    pub fn short_id(&self) -> String {
        self.id.to_string()[..SHORT_ID_DIGITS].to_owned()
    }
}

impl Lapse {
    /// One line, such as "`parse_row` was removed in 3f2a1bc; probably now `read_row`".
    pub fn reason(&self) -> String {
        let subject = self.subject();
        let place = self.commit.as_ref().map_or_else(|| "the working tree".to_owned(), Cause::short_id);
        match &self.change {
            Fate::Removed { successor: None } => format!("{subject} was removed in {place}"),
            Fate::Removed { successor: Some(new) } => {
                format!("{subject} was removed in {place}; probably now {}", code(new))
            }
            Fate::Value { from, to } => format!("{subject} changed from {from} to {to} in {place}"),
        }
    }

    /// The reason of each, on one line. Empty if there are none.
    pub fn joined_reasons<'a>(lapses: impl IntoIterator<Item = &'a Lapse>) -> String {
        lapses.into_iter().map(Lapse::reason).collect::<Vec<_>>().join("; ")
    }

    /// What a branch does, for its reviewer: "removes `parse_row`" or "changes `LEEWAY` from 30 to 5".
    pub fn action(&self) -> String {
        match &self.change {
            Fate::Removed { .. } => format!("removes {}", self.subject()),
            Fate::Value { from, to } => format!("changes {} from {from} to {to}", self.subject()),
        }
    }

    /// The likely new name, or the new value.
    pub fn replacement(&self) -> Option<&str> {
        match &self.change {
            Fate::Removed { successor } => successor.as_deref(),
            Fate::Value { to, .. } => Some(to),
        }
    }

    fn subject(&self) -> String {
        match self.kind {
            NameKind::Path | NameKind::Identifier | NameKind::Value => code(&self.name),
            NameKind::Script | NameKind::MakeTarget | NameKind::Dependency => {
                format!("the {} {}", self.kind.noun(), code(&self.name))
            }
        }
    }
}
