//! Tells from two versions of a brain which texts `brain redact` removed in between.
//!
//! This is how a merge on a teammate's machine, which knows nothing of that command, keeps a text from coming back.
//! A save leaves marks too, where it was given a secret. Taking one of those for a removal would destroy innocent
//! words, so whatever a save could have done counts for nothing.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::secrets::REDACTED;
use super::{Removal, spans};
use crate::document::{Document, Part, frame};
use crate::text::lines_at;

/// Enough for any text to show, and few enough that comparing them with every line stays quick.
const MOST_LINES_COMPARED: usize = 200;
/// With this many letters of its own beside its marks, such as "is slow", a line is clearly the one it was.
const FEWEST_MATCHING_LETTERS: usize = 6;
/// A save replaces what these sections say, so a line with a mark there may be a new one.
const OVERWRITTEN_BY_SAVES: [Part; 4] = [Part::Identity, Part::State, Part::Steps, Part::KeyFiles];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Line<'a> {
    /// The heading above it, or the comment under that which identifies a session.
    place: &'a str,
    text: &'a str,
}

/// What speaks for one text having been removed.
#[derive(Default)]
struct Evidence<'a> {
    has_clear_match: bool,
    /// Where a mark took its place. An item that was nothing but the text stands in its list and in its session.
    places: BTreeSet<&'a str>,
}

/// Lays each new line that has a mark over the lines that went from the same place. Where all but the marks match,
/// they cover a text. It was removed if it now stands nowhere, and the match is clear or recurs in another place.
pub fn texts_redacted_in(earlier: &str, later: &str) -> Vec<String> {
    if !later.contains(REDACTED) {
        return Vec::new();
    }
    let earlier_lines = lasting_lines(earlier);
    let later_lines = lasting_lines(later);
    let gone = lines_only_in(&earlier_lines, &later_lines);
    let mut marked = lines_only_in(&later_lines, &earlier_lines);
    marked.retain(|line| line.text.contains(REDACTED));

    let mut candidates: BTreeMap<&str, Evidence> = BTreeMap::new();
    for line in marked.iter().take(MOST_LINES_COMPARED) {
        let in_same_place = gone.iter().filter(|old| old.place == line.place);
        let fitting: BTreeSet<_> = in_same_place.filter_map(|old| covered_by_marks(old.text, line.text)).collect();
        // A line that fits in several ways tells nothing.
        if fitting.len() != 1 {
            continue;
        }
        for text in fitting.into_iter().flatten() {
            let evidence = candidates.entry(text).or_default();
            evidence.has_clear_match |= own_letters(line.text) >= FEWEST_MATCHING_LETTERS;
            evidence.places.insert(line.place);
        }
    }
    candidates.retain(|_, evidence| evidence.has_clear_match || evidence.places.len() > 1);
    let texts = candidates.into_keys().filter(|text| !Removal::is_too_short(text) && !later.contains(text));
    texts.map(str::to_owned).collect()
}

/// The lines of a brain that no save overwrites.
fn lasting_lines(text: &str) -> Vec<Line<'_>> {
    let document = Document::parse(text);
    let mut overwritten = Vec::new();
    for section in &document.sections {
        if section.part.is_some_and(|part| OVERWRITTEN_BY_SAVES.contains(&part)) {
            overwritten.push(section.span.clone());
        }
    }
    let mut lines = Vec::new();
    let mut place = "";
    for stretch in spans::outside(0..text.len(), &overwritten) {
        for (_, line) in lines_at(text, stretch) {
            let line = line.trim_end();
            lines.push(Line { place, text: line });
            if line.starts_with('#') || line.starts_with("<!-- brain: ") {
                place = line;
            }
        }
    }
    lines
}

fn lines_only_in<'a>(these: &[Line<'a>], others: &[Line<'a>]) -> Vec<Line<'a>> {
    let others: HashSet<&Line> = others.iter().collect();
    these.iter().filter(|line| !others.contains(line)).copied().collect()
}

/// How many letters and digits `line` has, apart from its marks and from the labels that many lines share.
fn own_letters(line: &str) -> usize {
    let written = spans::outside(0..line.len(), &frame::spans(line));
    let pieces = written.into_iter().flat_map(|span| line[span].split(REDACTED));
    pieces.flat_map(str::chars).filter(|character| character.is_alphanumeric()).count()
}

/// What stands in `old` where `marked` has its marks, if the two are otherwise the same.
fn covered_by_marks<'a>(old: &'a str, marked: &str) -> Option<Vec<&'a str>> {
    let kept: Vec<&str> = marked.split(REDACTED).collect();
    let [first, middle @ .., last] = &kept[..] else { return None };
    let mut rest = old.strip_prefix(first)?.strip_suffix(last)?;
    let mut covered = Vec::new();
    for piece in middle {
        let (hidden, after) = rest.split_once(piece)?;
        covered.push(hidden);
        rest = after;
    }
    covered.push(rest);
    covered.retain(|text| !text.contains(REDACTED));
    Some(covered)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is told from `brain` with `staging`, and then with a mark, in place of each `X`.
    fn told_from(brain: &str) -> Vec<String> {
        let brain = format!("<!-- brain-format: v2.0 -->\n# Shop\n{brain}");
        texts_redacted_in(&brain.replace('X', "staging"), &brain.replace('X', REDACTED))
    }

    #[test]
    fn a_removal_shows_in_a_clear_match_or_in_two_places() {
        assert_eq!(told_from("## Gotchas\n- X is slow\n"), ["staging"]);
        assert_eq!(told_from("## Gotchas\n- X\n## Session Log\n### Session 1\n- X\n"), ["staging"]);
    }

    #[test]
    fn what_a_save_could_have_done_is_no_removal() {
        assert!(told_from("## Gotchas\n- X\n").is_empty());
        assert!(told_from("## Session Log\n### Session 1\n**Summary**: X\n").is_empty());
        assert!(told_from("## Active State\n| Blockers | Waiting for the key of X |\n").is_empty());
        let compacted = "## Session Log\n### Session 1\n**Summary**: Deployed with staging\n";
        let new = "## Session Log\n### Session 12\n**Summary**: Deployed with [redacted]\n";
        assert!(texts_redacted_in(compacted, new).is_empty());
    }
}
