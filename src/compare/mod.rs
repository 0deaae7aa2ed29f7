//! Whether two items say the same thing or cannot both hold. Offline, from the structure of their wording.
//!
//! An item is cut into `tokens`, which the `lexicon` and the reading of each `clause` turn into a [`Statement`].
//! An `alignment` lays two of those side by side. The `rules` settle the plain cases, such as an `exchange` of values,
//! and the [`classifier`] weighs the `features` of the rest. A [`Catalog`] finds the pairs that are worth comparing,
//! and [`clashes`] those of a list.
//!
//! A verdict only raises a question; the one thing decided unasked is [`Verdict::Same`].

mod alignment;
mod catalog;
mod clashes;
pub mod classifier;
mod clause;
mod closeness;
mod cues;
mod exchange;
mod features;
mod grammar;
mod judgement;
mod lexicon;
mod phrases;
mod quantity;
mod rules;
mod statement;
mod stems;
mod tokens;
mod units;
mod vocabulary;
#[rustfmt::skip]
mod weights;
mod word_set;

pub use catalog::Catalog;
pub use clashes::{Clash, clashes};
use classifier::Net;
pub use grammar::is_instruction;
pub use lexicon::names_a_tool;
pub use statement::Statement;
pub use stems::root;
pub use units::{Unit, units_in};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// Equal after normalising case, spacing and markup.
    Same,
    /// The new item seems to add nothing.
    Similar,
    Contradicts,
    Compatible,
}

/// The cosine, by the local model, from which two items that seem compatible are asked about as repeats.
pub const SAME_MEANING: f32 = 0.85;

pub fn judge(old: &Statement, new: &Statement) -> Verdict {
    Net::TRAINED.judge(old, new)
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
            ("Receipts are printed with Quokka", "Receipts are printed with Wombat"),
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
    fn a_plain_denial_is_found_whatever_it_is_of_and_however_full_the_brain() {
        let crowd: Vec<String> =
            (0..300).map(|number| format!("Use Redis to make cache files for job{number}")).collect();
        for thing in ["Redis", "make", "`x`", "Quokka", "cache files", "tabs in YAML", "Node 20", "C++", "日本語"] {
            let old = format!("Use {thing}");
            let catalog: Catalog = [&old].into_iter().chain(&crowd).map(String::as_str).collect();
            for denial in ["Never use", "Don't use", "Do NOT use", "We no longer use", "Stop using"] {
                let new = Statement::new(&format!("{denial} {thing} again"));
                assert!(catalog.clashing_with(&new).any(|index| index == 0), "{denial} {thing}");
                assert!(catalog.contradicted_by(&new).any(|index| index == 0), "{denial} {thing}");
                assert_eq!(judge(&new, &Statement::new(&old)), Verdict::Contradicts, "{denial} {thing}");
            }
        }
    }

    #[test]
    fn items_that_can_both_hold_are_left_alone() {
        let pairs = [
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
        assert_eq!(verdict("Never commit secrets", "Credentials must not be committed"), Verdict::Similar);
        assert_ne!(verdict("Configure tokio at start-up", "Do not forget to configure tokio"), Verdict::Contradicts);
        assert_eq!(verdict("Timeout is 60s", "The timeout is 1 minute"), Verdict::Similar);
    }
}
