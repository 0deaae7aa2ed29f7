//! The last check of whatever is written to a brain.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::HashSet;
use std::sync::Arc;

use super::folders::Shortening;
use super::{Folders, Hit, Redactor, Rule};

/// What a brain is kept free of: all that the redactor finds, and this machine's folders.
#[derive(Debug, Clone)]
pub struct Screen {
    pub redactor: Arc<Redactor>,
    pub folders: Folders,
}

pub struct Screened {
    pub text: String,
    /// Why something was taken out, for each kind once.
    pub reasons: Vec<String>,
}

impl Screen {
    /// A document that is about to be written, without anything private that is new in it.
    ///
    /// What stands in `existing` already, the brain's files as they are, is left for `brain check` to report:
    /// a write changes only the bytes it means to.
    pub fn document(&self, text: String, existing: &[&str]) -> Screened {
        self.document_by(text, existing, |_| true)
    }

    /// The same for the result of a merge, where no one sees a preview. So a mere doubt changes no teammate's text.
    pub fn merged_document(&self, text: String, ours: &str) -> Screened {
        self.document_by(text, &[ours], |rule| !matches!(rule, Rule::Secret { is_doubtful: true, .. }))
    }

    fn document_by(&self, mut text: String, existing: &[&str], applies: impl Fn(Rule) -> bool) -> Screened {
        let mut reasons = Vec::new();
        let existing_hits = LazyCell::new(|| {
            let hits_of = |old: &&str| {
                self.redactor.find_in_document(old).into_iter().map(|hit| old[hit.span].to_owned()).collect::<Vec<_>>()
            };
            existing.iter().flat_map(hits_of).collect::<HashSet<String>>()
        });
        let mut hits = self.redactor.find_in_document(&text);
        hits.retain(|hit| applies(hit.rule) && !existing_hits.contains(&text[hit.span.clone()]));
        reasons.extend(hits.iter().map(|hit| hit.rule.describe()));
        if let Cow::Owned(redacted) = Hit::replace_keeping_lines(&text, &hits) {
            text = redacted;
        }

        let existing_paths = LazyCell::new(|| {
            let paths_of = |old: &&str| {
                self.folders.find(old).into_iter().map(|path| old[path.span].to_owned()).collect::<Vec<_>>()
            };
            existing.iter().flat_map(paths_of).collect::<HashSet<String>>()
        });
        let mut paths = self.folders.find(&text);
        paths.retain(|path| !existing_paths.contains(&text[path.span.clone()]));
        if let Cow::Owned(shortened) = Shortening::apply_all(&text, &paths) {
            reasons.push("a folder of this machine".to_owned());
            text = shortened;
        }
        reasons.sort();
        reasons.dedup();
        Screened { text, reasons }
    }
}
