//! The last check of whatever is written to a brain.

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

/// Where the text of a document comes from, which decides how much may be taken out of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// The user or their agent, who see a preview.
    User,
    /// Another version of the brain. No one sees a preview, so a mere doubt changes no teammate's text, and their
    /// `~` is not this machine's.
    Merge,
    /// What was there before. Only a text that was removed with `brain redact` must not come back.
    Undo,
}

impl Source {
    fn is_subject_to(self, rule: Rule) -> bool {
        match self {
            Source::User => true,
            Source::Merge => !rule.is_built_in() || rule.is_certain_secret(),
            Source::Undo => rule == Rule::Removed,
        }
    }

    fn may_rewrite(self, path: &str) -> bool {
        match self {
            Source::User => true,
            Source::Merge => !path.starts_with('~'),
            Source::Undo => false,
        }
    }
}

pub struct Screened {
    pub text: String,
    /// Why something was taken out, for each kind once.
    pub reasons: Vec<String>,
}

impl Screen {
    /// A document that is about to be written, without anything private that is new in it. `None` if it has none.
    ///
    /// What stands in `existing` already, the brain's files as they are, is left for `brain check` to report:
    /// a write changes only the bytes it means to.
    pub fn document(&self, text: &str, existing: &[&str], source: Source) -> Option<Screened> {
        let hits = self.new_hits(text, existing, source);
        let redacted = Hit::replace_keeping_lines(text, &hits);
        let paths = self.new_paths(&redacted, existing, source);

        let mut reasons: Vec<String> = hits.iter().map(|hit| hit.rule.describe()).collect();
        if !paths.is_empty() {
            reasons.push("a folder of this machine".to_owned());
        }
        if reasons.is_empty() {
            return None;
        }
        reasons.sort();
        reasons.dedup();
        Some(Screened { text: Shortening::apply_all(&redacted, &paths).into_owned(), reasons })
    }

    fn new_hits(&self, text: &str, existing: &[&str], source: Source) -> Vec<Hit> {
        let mut hits = self.redactor.find_in_document(text);
        hits.retain(|hit| source.is_subject_to(hit.rule));
        if hits.is_empty() {
            return hits;
        }
        let mut known = HashSet::new();
        for old in existing {
            known.extend(self.redactor.find_in_document(old).into_iter().map(|hit| &old[hit.span]));
        }
        hits.retain(|hit| !known.contains(&text[hit.span.clone()]));
        hits
    }

    fn new_paths(&self, text: &str, existing: &[&str], source: Source) -> Vec<Shortening> {
        let mut paths = self.folders.find(text);
        paths.retain(|path| source.may_rewrite(&text[path.span.clone()]));
        if paths.is_empty() {
            return paths;
        }
        let mut known = HashSet::new();
        for old in existing {
            known.extend(self.folders.find(old).into_iter().map(|path| &old[path.span]));
        }
        paths.retain(|path| !known.contains(&text[path.span.clone()]));
        paths
    }
}
