//! Finds text that YAML takes for a comment against its writer's intent, as in `summary: Fixed #42`.

use std::collections::HashMap;

use super::{Node, json};
use crate::text::excerpt;

/// Enough of the lost text for its writer to recognise it.
const SHOWN_CHARACTERS: usize = 40;

/// The line number and text of something such as ` #42 in the exporter` that `node`, parsed from `text`, lacks.
///
/// It counts the hash marks that the tree kept, then ticks them off while it goes through the source. The first
/// one on a line that cannot be ticked off opens a comment.
pub fn lost_to_comment(text: &str, node: &Node) -> Option<(usize, String)> {
    if !text.contains('#') || json::is_valid(text) {
        return None;
    }
    let mut kept = HashMap::new();
    count_marks(node, &mut kept);
    for (number, line) in (1..).zip(text.lines()) {
        if line.starts_with('#') || line.trim_start().starts_with("# ") {
            continue;
        }
        for mark in hash_marks(line) {
            match kept.get_mut(mark.text) {
                Some(left @ 1..) => *left -= 1,
                // A `#` with a space after it, or with nothing before it, is meant as a comment.
                _ if mark.text == "#" || line[..mark.at].trim().is_empty() => break,
                _ => return Some((number, excerpt(&line[mark.at..], SHOWN_CHARACTERS))),
            }
        }
    }
    None
}

/// A `#` after a space or line break, with the word that is attached to it, if any.
struct HashMark<'a> {
    at: usize,
    text: &'a str,
}

fn hash_marks(text: &str) -> impl Iterator<Item = HashMark<'_>> {
    let starts = text.match_indices('#').map(|(at, _)| at).filter(|at| text[..*at].ends_with([' ', '\n']));
    starts.map(|at| {
        let after_hash = &text[at + 1..];
        let rest = match after_hash.strip_prefix(|first: char| !first.is_whitespace() && first != '#') {
            Some(word) => word.trim_start_matches(char::is_alphanumeric),
            None => after_hash,
        };
        HashMark { at, text: &text[at..text.len() - rest.len()] }
    })
}

fn count_marks<'a>(node: &'a Node, counts: &mut HashMap<&'a str, usize>) {
    match node {
        Node::Null => {}
        Node::Text(text) => {
            for mark in hash_marks(text) {
                *counts.entry(mark.text).or_default() += 1;
            }
        }
        Node::List(items) => {
            for item in items {
                count_marks(item, counts);
            }
        }
        Node::Map(entries) => {
            for (_, value) in entries {
                count_marks(value, counts);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lost(text: &str) -> Option<(usize, String)> {
        lost_to_comment(text, &super::super::parse(text).unwrap())
    }

    #[test]
    fn only_a_mark_that_was_dropped_from_a_value_is_reported() {
        assert_eq!(lost("a: 'See #42'\nb: Fixed #42 at last"), Some((2, "#42 at last".into())));
        for text in ["a: 'See #42'", "a: one # see #42", "#42\na: one", "a: |\n  See #42", r#"{"a #1": 1}"#] {
            assert_eq!(lost(text), None, "{text}");
        }
    }
}
