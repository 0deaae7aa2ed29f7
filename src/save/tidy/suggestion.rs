//! Puts the likely new names and values into an outdated item, as a start for editing it.

use super::finding::Suggestion;
use crate::document::Item;
use crate::evidence::{Fate, Lapse};
use crate::privacy::has_mark;

/// `None` if there is nothing to put in, or if the result would have a gap in place of real words.
pub fn for_item(item: &Item, lapses: &[Lapse]) -> Option<Suggestion> {
    let mut suggestion =
        Suggestion { text: item.text.clone(), reason: item.reason.clone(), about: Vec::new(), unmended: Vec::new() };
    for lapse in lapses {
        let before = suggestion.clone();
        put_in(&mut suggestion, item, lapse);
        if suggestion == before {
            suggestion.unmended.push(lapse.reason());
        } else if lapse.replacement().is_some_and(is_incomplete) {
            return None;
        }
    }
    // The item's own words may be masked too, and a rewording would write them so.
    let writes_mask = |new: &str, old: &str| new != old && has_mark(new);
    let is_masked = writes_mask(&suggestion.text, &item.text) || writes_mask(&suggestion.reason, &item.reason);
    (suggestion.unmended.len() < lapses.len() && !is_masked).then_some(suggestion)
}

fn put_in(suggestion: &mut Suggestion, item: &Item, lapse: &Lapse) {
    for words in [&mut suggestion.text, &mut suggestion.reason] {
        *words = updated(words, &lapse.name, &lapse.change);
    }
    if let Fate::Removed { successor: Some(successor) } = &lapse.change
        && item.marks.about().contains(&lapse.name)
    {
        suggestion.about.push(successor.clone());
    }
}

/// A lapse has its new name or value as it may be shown: with secrets masked, and cut short if it is long.
fn is_incomplete(replacement: &str) -> bool {
    has_mark(replacement) || replacement.ends_with('…')
}

/// Whether an item that is reworded from `before` to `after` still has the name that was lost. If its words never
/// had the name, its scope has, which an edit keeps.
///
/// A changed value never outlasts a rewording. It would be accepted by its constant's name, and then no later change
/// of that constant would be found.
pub fn outlasts(lapse: &Lapse, before: &str, after: &str) -> bool {
    let has_name = |words: &str| !places(words, &lapse.name).is_empty();
    matches!(lapse.change, Fate::Removed { .. }) && (has_name(after) || !has_name(before))
}

fn unquoted(value: &str) -> &str {
    value.trim_matches(['"', '\'', '`'])
}

/// A name is replaced everywhere. A value is replaced once, nearest to its name, as the same number may mean
/// something else too.
fn updated(text: &str, name: &str, change: &Fate) -> String {
    let mut text = text.to_owned();
    match change {
        Fate::Removed { successor: None } => {}
        Fate::Removed { successor: Some(successor) } => {
            for at in places(&text, name).into_iter().rev() {
                text.replace_range(at..at + name.len(), successor);
            }
        }
        Fate::Value { from, to } => {
            let [from, to] = [from, to].map(|value| unquoted(value));
            let name_at = text.find(name).unwrap_or(0);
            if let Some(at) = places(&text, from).into_iter().min_by_key(|at| at.abs_diff(name_at)) {
                text.replace_range(at..at + from.len(), to);
            }
        }
    }
    text
}

/// Where `word` stands as a whole. A number may have a unit after it, as in `30s`.
pub fn places(text: &str, word: &str) -> Vec<usize> {
    let is_in_word = |character: char| character.is_ascii_alphanumeric() || character == '_';
    let is_digit = |character: char| character.is_ascii_digit();
    let stands_apart = |at: &usize| {
        let before = &text[..*at];
        let after = &text[at + word.len()..];
        if word.starts_with(is_digit) {
            let goes_on = after.strip_prefix('.').unwrap_or(after).starts_with(is_digit);
            !goes_on && !before.ends_with(is_in_word) && !before.ends_with('.')
        } else {
            !before.ends_with(is_in_word) && !after.starts_with(is_in_word)
        }
    };
    text.match_indices(word).map(|(at, _)| at).filter(|_| !word.is_empty()).filter(stands_apart).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evidence::NameKind;

    #[test]
    fn nothing_masked_or_cut_short_is_suggested() {
        let suggested = |text: &str, to: &str| {
            let change = Fate::Value { from: "\"test\"".into(), to: to.into() };
            let lapse = Lapse { name: "HOST".into(), kind: NameKind::Value, change, commit: None };
            for_item(&Item::decision(text, ""), &[lapse]).map(|suggestion| suggestion.text)
        };
        assert_eq!(suggested("HOST is test", "\"Wait…\"").as_deref(), Some("HOST is Wait…"));
        for to in ["[redacted]", "\"db://app:[redacted]@db\"", "\"a long…"] {
            assert_eq!(suggested("HOST is test", to), None, "{to}");
        }
        assert_eq!(suggested("HOST is test at [redacted]", "\"live\""), None);
    }

    #[test]
    fn a_name_is_replaced_only_as_a_whole() {
        let renamed = Fate::Removed { successor: Some("read_row".into()) };
        assert_eq!(updated("`parse_row()`, not parse_rows", "parse_row", &renamed), "`read_row()`, not parse_rows");
    }

    #[test]
    fn the_value_nearest_to_the_name_is_replaced() {
        let changed = Fate::Value { from: "30".into(), to: "5".into() };
        let text = "For 30 hosts of 300, LEEWAY is 30s, not 30.5";
        assert_eq!(updated(text, "LEEWAY", &changed), "For 30 hosts of 300, LEEWAY is 5s, not 30.5");
    }
}
