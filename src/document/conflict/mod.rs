//! Git's conflict markers: finding them, and reading the sides back.

pub mod jj;

use std::borrow::Cow;
use std::ops::Range;

use super::splice::{self, Splice};
use crate::text::{BOM, lines_at};

/// The length of git's markers. They are longer where an attribute says so, or the file has lines like them.
pub const USUAL_MARKER_SIZE: usize = 7;
/// From this likeness on, from 0 to 1, two lines in conflict are taken for two edits of one.
const ALIKE: f64 = 0.6;

/// One conflict, as places in the marked text.
#[derive(Debug, Clone)]
pub struct Conflict {
    pub span: Range<usize>,
    pub ours: Range<usize>,
    /// Present in the `diff3` styles.
    pub base: Option<Range<usize>>,
    pub theirs: Range<usize>,
}

fn is_marker(line: &str, mark: char) -> bool {
    let rest = line.trim_start_matches(BOM).trim_start_matches(mark);
    let may_have_label = mark != '=';
    line.len() - rest.len() >= USUAL_MARKER_SIZE
        && (rest.trim().is_empty() || (may_have_label && rest.starts_with(' ')))
}

pub(super) fn is_fence(line: &str) -> bool {
    line.starts_with("```") || line.starts_with("~~~")
}

/// The part of a conflict that is being read.
#[derive(Clone, Copy, PartialEq)]
enum Reading {
    Ours,
    Base,
    Theirs,
}

/// Every complete conflict, except those that a closed code fence holds as an example.
pub fn find(text: &str) -> Vec<Conflict> {
    let mut conflicts = Vec::new();
    if !text.contains("<<<<<<<") {
        return conflicts;
    }
    let mut reading = None;
    // The marker lines of the open conflict.
    let mut markers: Vec<Range<usize>> = Vec::new();
    // The conflicts since a fence opened. They are dropped if it closes.
    let mut fenced: Option<Vec<Conflict>> = None;
    for (at, line) in lines_at(text, 0..text.len()) {
        reading = match reading {
            _ if is_marker(line, '<') => {
                markers.clear();
                Some(Reading::Ours)
            }
            Some(Reading::Ours) if is_marker(line, '|') => Some(Reading::Base),
            Some(Reading::Ours | Reading::Base) if is_marker(line, '=') => Some(Reading::Theirs),
            Some(Reading::Theirs) if is_marker(line, '>') => None,
            None if is_fence(line) => {
                fenced = fenced.is_none().then(Vec::new);
                continue;
            }
            _ => continue,
        };
        markers.push(at..at + line.len());
        if reading.is_none() {
            fenced.as_mut().unwrap_or(&mut conflicts).push(Conflict::between(&markers));
        }
    }
    conflicts.extend(fenced.into_iter().flatten());
    conflicts
}

impl Conflict {
    /// `markers` are its three marker lines, or four with a base.
    fn between(markers: &[Range<usize>]) -> Self {
        let after = |index: usize| markers[index].end..markers[index + 1].start;
        let last = markers.len() - 1;
        let has_base = markers.len() == 4;
        Self {
            span: markers[0].start..markers[last].end,
            ours: after(0),
            base: has_base.then(|| after(1)),
            theirs: after(last - 1),
        }
    }
}

/// Where each conflict starts, and each marker that a half-finished resolution left behind.
pub fn marker_lines(text: &str) -> Vec<usize> {
    let conflicts = find(text);
    let mut places = Vec::new();
    let mut is_fenced = false;
    for (at, line) in lines_at(text, 0..text.len()) {
        is_fenced ^= is_fence(line);
        // A longer run of `>` is more likely a deep quotation.
        let is_side_marker = is_marker(line, '<') || (is_marker(line, '>') && !line.starts_with(">>>>>>>>"));
        if !is_fenced && is_side_marker && !conflicts.iter().any(|conflict| conflict.span.contains(&at)) {
            places.push(at);
        }
    }
    places.extend(conflicts.iter().map(|conflict| conflict.span.start));
    places
}

/// The text with each conflict replaced by the lines that `pick` gives.
pub fn choose(text: &str, conflicts: &[Conflict], mut pick: impl FnMut(&Conflict) -> String) -> String {
    let splices = conflicts.iter().map(|conflict| Splice::replace(conflict.span.clone(), pick(conflict)));
    splice::apply(text, splices.collect())
}

/// The text with both sides of each conflict and no markers, every line where it was.
pub fn both_sides(text: &str) -> Cow<'_, str> {
    let conflicts = find(text);
    if conflicts.is_empty() {
        return jj::all_sides(text);
    }
    let blanked = |span: Range<usize>| "\n".repeat(text[span].lines().count());
    let united = |Conflict { span, ours, theirs, .. }: &Conflict| {
        blanked(span.start..ours.start)
            + &text[ours.clone()]
            + &blanked(ours.end..theirs.start)
            + &text[theirs.clone()]
            + &blanked(theirs.end..span.end)
    };
    choose(text, &conflicts, united).into()
}

/// The text from which both sides came, as well as markers can tell.
pub fn ancestor(text: &str, conflicts: &[Conflict]) -> String {
    choose(text, conflicts, |conflict| match &conflict.base {
        Some(base) => text[base.clone()].to_owned(),
        None => guessed_base(&text[conflict.ours.clone()], &text[conflict.theirs.clone()]),
    })
}

/// Two like lines are taken for two edits of one, made of the words that they share. Anything else was added.
fn guessed_base(ours: &str, theirs: &str) -> String {
    let are_single_lines = ours.lines().count() == 1 && theirs.lines().count() == 1;
    if !are_single_lines || ours.starts_with(['#', '>']) || strsim::sorensen_dice(ours, theirs) <= ALIKE {
        return String::new();
    }
    let shared = ours.split_whitespace().filter(|word| theirs.split_whitespace().any(|other| other == *word));
    shared.collect::<Vec<_>>().join(" ") + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    const MARKED: &str = "a\n<<<<<<< ours\nb\n||||||| base\nc\n=======\nd\n>>>>>>> theirs\ne\n";

    #[test]
    fn the_sides_and_the_base_are_read_back() {
        assert_eq!(ancestor(MARKED, &find(MARKED)), "a\nc\ne\n");
        assert_eq!(both_sides(MARKED), "a\n\nb\n\n\n\nd\n\ne\n");
    }

    #[test]
    fn only_a_closed_fence_makes_a_conflict_an_example() {
        assert!(find(&format!("```\n{MARKED}```\n")).is_empty());
        assert_eq!(find(&format!("```\n{MARKED}")).len(), 1);
    }
}
