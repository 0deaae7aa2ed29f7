//! An item, as far as the evidence for it is concerned.

use chrono::{DateTime, NaiveDate};

use super::names::{self, Name};
use crate::files::BRAIN_FOLDER;
use crate::text::hash;

/// A change is often confirmed while it is in the working tree, and committed after the confirmation.
const DAYS_TO_COMMIT: i64 = 7;

/// Something that a brain or a `sources` file states. Its age is that of the words of `text` and `reason`, and of
/// its confirmation, whichever Markdown files they have moved through and however they were wrapped.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Claim {
    pub text: String,
    /// Empty if it gives none.
    pub reason: String,
    /// The file that states it, from the repository's root. For an item of a pending file, the brain will do.
    pub file: String,
    /// Paths, globs and identifiers that it applies to.
    pub about: Vec<String>,
    pub confirmation: Option<Confirmation>,
}

/// The user's word that an item still holds, stored beside it as `<!-- confirmed 2027-01-04: parse_row, LEEWAY -->`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Confirmation {
    pub date: NaiveDate,
    /// The names of lapses that the user has looked at. Those lapses are not reported again.
    pub accepted: Vec<String>,
}

impl Claim {
    /// What the cache knows it by. The accepted names are left out, as they only filter the answer.
    pub(super) fn key(&self) -> u64 {
        let date = self.confirmation.as_ref().map(|confirmation| confirmation.date.to_string()).unwrap_or_default();
        hash([self.text.as_str(), &self.reason, &self.file, &self.about.join("\n"), &date].join("\0"))
    }

    pub(super) fn names(&self) -> Vec<Name> {
        names::of_claim(&format!("{}\n\n{}", self.text, self.reason), &self.about, self.home())
    }

    /// The folder that its paths may start from, besides the root: the package that a brain describes, or the folder
    /// of any other file.
    fn home(&self) -> &str {
        match self.file.split_once(BRAIN_FOLDER) {
            Some((package, _)) => package.trim_end_matches('/'),
            None => self.file.rsplit_once('/').map_or("", |(folder, _)| folder),
        }
    }

    /// Whether the user has looked at this lapse of `name`. `later_at` is the time of its cause, if that was committed
    /// after the confirmation. What happened well after it is another lapse of the same name, which no one has seen.
    pub(super) fn accepts(&self, name: &str, later_at: Option<i64>) -> bool {
        let Some(confirmation) = &self.confirmation else { return false };
        let caused = later_at.and_then(|seconds| DateTime::from_timestamp(seconds, 0));
        let is_unseen = caused.is_some_and(|time| (time.date_naive() - confirmation.date).num_days() > DAYS_TO_COMMIT);
        !is_unseen && confirmation.accepted.iter().any(|other| other == name)
    }
}
