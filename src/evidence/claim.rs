//! An item, as far as the evidence for it is concerned.

use chrono::NaiveDate;

use super::names::{self, Name};
use crate::files::BRAIN_FOLDER;
use crate::text::hash;

/// Something that a brain or a `sources` file states. Its age is that of the words of `text` and `reason`, and of
/// its confirmation, whichever Markdown files they have moved through and however they were wrapped.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Claim {
    pub text: String,
    /// Empty if it gives none.
    pub reason: String,
    /// The file that states it, from the repository's root. For an item of a pending file, the brain will do.
    pub file: String,
    /// The package that its brain describes, from the root. Empty for the whole project.
    pub package: String,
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
    /// What the cache knows it by.
    pub(super) fn key(&self) -> u64 {
        let confirmed = self.confirmation.as_ref().map(|given| format!("{} {}", given.date, given.accepted.join("\n")));
        hash(
            [
                self.text.as_str(),
                &self.reason,
                &self.file,
                &self.package,
                &self.about.join("\n"),
                &confirmed.unwrap_or_default(),
            ]
            .join("\0"),
        )
    }

    pub(super) fn names(&self) -> Vec<Name> {
        let names = names::of_claim(&format!("{}\n\n{}", self.text, self.reason), &self.about, self.home());
        names::also_within(names, &self.package)
    }

    /// The folder that its paths may start from, besides the root: the package that a brain describes, or the folder
    /// of any other file.
    fn home(&self) -> &str {
        match self.file.split_once(BRAIN_FOLDER) {
            Some(_) if !self.package.is_empty() => &self.package,
            Some((package, _)) => package.trim_end_matches('/'),
            None => self.file.rsplit_once('/').map_or("", |(folder, _)| folder),
        }
    }

    /// Whether its confirmation lists `name`. That excuses only what had happened when the confirmation arrived.
    pub(super) fn accepts(&self, name: &str) -> bool {
        self.confirmation.as_ref().is_some_and(|confirmation| confirmation.accepted.iter().any(|other| other == name))
    }
}
