//! The last line of defence for a document that the merge misread.

use std::collections::HashSet;

use crate::document::list::wording::is_placeholder;

/// Words that `brain` itself writes and takes away.
const OWN_WORDS: &str = "none known revived typed pinned";
/// In bytes. Shorter words stand somewhere in any brain, so they prove nothing.
const SHORTEST_WORD: usize = 3;

/// Whether every word that a side added is in the result, or in a note that says why not.
///
/// It looks only at the lines of a side that neither the base nor the result has, and passes over those that are
/// layout. A word of such a line may stand anywhere in the result, since a merge reformats what it moves.
pub fn keeps_new_words(base: &str, sides: [&str; 2], merged: &str, notes: &[String]) -> bool {
    let accounted_for: HashSet<&str> = base.lines().chain(merged.lines()).collect();
    let mut missing = HashSet::new();
    for side in sides {
        let next_lines = side.lines().skip(1).chain([""]);
        for (line, next_line) in side.lines().zip(next_lines) {
            if !accounted_for.contains(line) && !is_layout(line, next_line) {
                missing.extend(words(line));
            }
        }
    }
    for text in [merged, base, OWN_WORDS].into_iter().chain(notes.iter().map(String::as_str)) {
        if missing.is_empty() {
            break;
        }
        for word in words(text) {
            missing.remove(&word);
        }
    }
    missing.is_empty()
}

/// A heading, a table's header or a placeholder.
fn is_layout(line: &str, next_line: &str) -> bool {
    let is_table_header = next_line.contains("--|") || next_line.contains("-- |");
    line.starts_with('#') || is_table_header || is_placeholder(line)
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| word.len() >= SHORTEST_WORD && word.starts_with(char::is_alphabetic))
        .map(str::to_lowercase)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_added_word_has_to_be_in_the_result_or_a_note() {
        let sides = ["- Old\n", "## Heading\n- Old\n- Zebra\n"];
        assert!(keeps_new_words("- Old\n", sides, "- Old\n| zebra |\n", &[]));
        assert!(keeps_new_words("- Old\n", sides, "- Old\n", &["Dropped Zebra".into()]));
        assert!(!keeps_new_words("- Old\n", sides, "- Old\n", &[]));
    }
}
