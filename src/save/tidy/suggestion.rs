//! Puts the likely new names and values into an outdated item, as a start for editing it.

use super::finding::Suggestion;
use crate::document::Item;
use crate::evidence::{Fate, Lapse};

/// `None` if there is nothing to put in.
pub fn for_item(item: &Item, lapses: &[Lapse]) -> Option<Suggestion> {
    let untouched = Suggestion { text: item.text.clone(), reason: item.reason.clone(), about: Vec::new() };
    let mut suggestion = untouched.clone();
    for lapse in lapses {
        for words in [&mut suggestion.text, &mut suggestion.reason] {
            *words = updated(words, &lapse.name, &lapse.change);
        }
        if let Fate::Removed { successor: Some(successor) } = &lapse.change
            && item.marks.about().contains(&lapse.name)
        {
            suggestion.about.push(successor.clone());
        }
    }
    (suggestion != untouched).then_some(suggestion)
}

/// Whether an item that is reworded from `before` to `after` still states what lapsed. If it never did in its words,
/// it does in its scope, which an edit keeps.
pub fn outlasts(lapse: &Lapse, before: &str, after: &str) -> bool {
    let stated = match &lapse.change {
        Fate::Removed { .. } => &lapse.name,
        Fate::Value { from, .. } => unquoted(from),
    };
    !places(after, stated).is_empty() || places(before, stated).is_empty()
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
