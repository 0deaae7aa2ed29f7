//! Whether two items say the same thing or cannot both hold. Offline, by general rules of wording.
//!
//! A verdict only raises a question; the one thing decided unasked is [`Verdict::Same`].

mod lexicon;
mod rules;
mod statement;

use std::collections::HashMap;

pub use statement::Statement;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// Equal after normalising case, spacing and markup.
    Same,
    /// The new item seems to add nothing.
    Similar,
    Contradicts,
    Compatible,
}

/// The cosine, by the local model, from which two items that the rules pass are asked about as repeats.
pub const SAME_MEANING: f32 = 0.85;

pub fn judge(old: &Statement, new: &Statement) -> Verdict {
    if old.key == new.key || old.unlinked_key.as_ref() == Some(&new.key) {
        Verdict::Same
    } else if rules::contradict(old, new) {
        Verdict::Contradicts
    } else if rules::restates(old, new) {
        Verdict::Similar
    } else {
        Verdict::Compatible
    }
}

/// Whether `word` is the name of a well-known tool, and so keeps its capital anywhere in a sentence.
pub fn names_a_tool(word: &str) -> bool {
    let word = word.to_lowercase();
    let also_a_verb = [
        "render",
        "fetch",
        "squash",
        "rebase",
        "resend",
        "express",
        "develop",
        "offset",
        "debug",
        "warn",
        "double",
        "name",
        "bootstrap",
    ];
    !also_a_verb.contains(&word.as_str()) && lexicon::look_up(&word).1.is_tool()
}

/// Statements indexed by their words, so that a new one is judged only against those it could concern.
#[derive(Default)]
pub struct Catalog {
    statements: Vec<Statement>,
    by_cue: HashMap<u64, Vec<usize>>,
}

/// A word that more statements share says little; only the newest of them are judged on its account.
const CANDIDATES_PER_CUE: usize = 64;

impl Catalog {
    pub fn push(&mut self, statement: Statement) {
        for cue in statement.cues() {
            self.by_cue.entry(cue).or_default().push(self.statements.len());
        }
        self.statements.push(statement);
    }

    pub fn contradicted_by(&self, new: &Statement) -> impl Iterator<Item = usize> + use<> {
        self.concerning(new).into_iter().filter(|(_, verdict)| *verdict == Verdict::Contradicts).map(|(index, _)| index)
    }

    /// The statements that share words with `new`, those that share most first.
    pub fn nearest(&self, new: &Statement) -> Vec<usize> {
        let lists = new.cues().into_iter().filter_map(|cue| self.by_cue.get(&cue));
        let mut sharing: Vec<usize> =
            lists.flat_map(|list| list.iter().rev().take(CANDIDATES_PER_CUE)).copied().collect();
        sharing.sort_unstable();
        let mut runs: Vec<&[usize]> = sharing.chunk_by(PartialEq::eq).collect();
        runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
        runs.into_iter().map(|run| run[0]).collect()
    }

    /// The index and verdict of each statement that is not simply compatible with `new`.
    pub fn concerning(&self, new: &Statement) -> Vec<(usize, Verdict)> {
        let mut candidates = self.nearest(new);
        candidates.sort_unstable();
        let verdicts = candidates.into_iter().map(|index| (index, judge(&self.statements[index], new)));
        verdicts.filter(|(_, verdict)| *verdict != Verdict::Compatible).collect()
    }
}

impl<'a> FromIterator<&'a str> for Catalog {
    fn from_iter<I: IntoIterator<Item = &'a str>>(texts: I) -> Self {
        let mut catalog = Self::default();
        for text in texts {
            catalog.push(Statement::new(text));
        }
        catalog
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(old: &str, new: &str) -> Verdict {
        let found = Catalog::from_iter([old]).concerning(&Statement::new(new));
        found.first().map_or(Verdict::Compatible, |(_, verdict)| *verdict)
    }

    #[test]
    fn contradictions_of_each_kind_are_found() {
        let pairs = [
            ("Retry uploads", "Do not retry uploads"),
            ("Do not retry uploads", "Retry uploads"),
            ("Use library Foo", "Stopped using library Foo"),
            ("Use moment for dates", "Switched from moment to date-fns"),
            ("Thumbnails are made with Pillow", "Replaced Pillow with libvips"),
            ("Timeout is 30s", "Timeout is 300s"),
            ("Use yarn", "Use pnpm"),
            ("Use PostgreSQL for the job queue", "Use Redis for the job queue"),
            ("Fixtures live in `tests/data`", "Fixtures live in `samples`"),
            ("Tracing is enabled in production", "Tracing is disabled in production"),
            ("Money is stored as integer cents", "Store money as floats"),
            ("Encode cursors as base64", "Cursors are encoded as hex"),
            ("Lint before building", "Build before linting"),
            ("Usar Lodash en el cliente", "Dejamos de usar Lodash"),
        ];
        for (old, new) in pairs {
            assert_eq!(verdict(old, new), Verdict::Contradicts, "{old} / {new}");
        }
    }

    #[test]
    fn items_that_can_both_hold_are_left_alone() {
        let pairs = [
            ("Configure tokio at start-up", "Do not forget to configure tokio"),
            ("Retry uploads", "Do not retry payments"),
            ("Upload timeout is 30s", "Download timeout is 300s"),
            ("Use Kafka for audit events", "Do not use Kafka for email"),
            ("Use libvips", "Switched from Pillow to libvips"),
            ("Store prices as cents", "Store weights as floats"),
            ("Keep handlers as small as possible", "Keep handlers as pure as they can be"),
            ("Store avatars as blobs in staging", "Store avatars as files in production"),
            ("Never log tokens", "Never log addresses"),
            ("Tracing is enabled in staging", "Tracing is disabled in production"),
        ];
        for (old, new) in pairs {
            assert_eq!(verdict(old, new), Verdict::Compatible, "{old} / {new}");
        }
    }

    #[test]
    fn restatements_are_asked_about_and_only_copies_are_the_same() {
        assert_eq!(verdict("Use `sqlx` for queries", "use sqlx for queries."), Verdict::Same);
        assert_eq!(verdict("Use sqlx for queries", "For queries, use sqlx"), Verdict::Similar);
        assert_eq!(verdict("Timeout is 60s", "The timeout is 1 minute"), Verdict::Similar);
    }
}
