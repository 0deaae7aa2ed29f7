//! Merges of plain lines.

use std::collections::HashSet;
use std::ops::Range;

use similar::{Algorithm, DiffOp, TextMerge};

use super::Report;
use crate::document::outline;

/// `text` with a line break at its end, unless it is empty.
pub fn ended(text: &str) -> String {
    if text.is_empty() || text.ends_with('\n') { text.to_owned() } else { format!("{text}\n") }
}

/// As [`ended`], with `\n` for line endings.
pub fn normalised(text: &str) -> String {
    ended(&text.replace("\r\n", "\n"))
}

/// The lines with a line break after each.
pub fn joined<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    lines.into_iter().flat_map(|line| [line, "\n"]).collect()
}

pub fn has_line(text: &str, line: &str) -> bool {
    text.lines().any(|own| own == line)
}

/// For a document that is not understood.
pub fn as_git_would(base: &str, ours: &str, theirs: &str, report: &mut Report) -> String {
    let mut merge = TextMerge::from_lines(base, ours, theirs);
    report.conflicts += merge.conflict_count();
    merge.conflict_marker_size(report.marker_size).labels("base", "ours", "theirs").to_string()
}

#[derive(Clone, Copy, PartialEq)]
enum Author {
    Us,
    Them,
}

/// A side's replacement of some base lines.
struct Hunk<'a> {
    old: Range<usize>,
    new: &'a [&'a str],
    author: Author,
}

/// Hunks that touch the same base lines, and so have to be settled together.
struct Region<'a> {
    old: Range<usize>,
    hunks: Vec<Hunk<'a>>,
}

/// For prose in a brain. Unlike git's merge, edits of neighbouring lines and additions at one place do not clash.
///
/// Each side is compared with the base. Their hunks are gathered into regions, the base is copied between those,
/// and in each region one side's lines are taken, or both sides' are combined, or a conflict is marked.
pub fn prose(base: &str, ours: &str, theirs: &str, report: &mut Report) -> String {
    let [base, ours, theirs] = [base, ours, theirs].map(|text| text.lines().collect::<Vec<_>>());
    let mut all_hunks = hunks(&base, &ours, Author::Us);
    all_hunks.extend(hunks(&base, &theirs, Author::Them));

    let mut merged = String::new();
    let mut copied_to = 0;
    for region in regions(all_hunks) {
        merged += &text_of(&base[copied_to..region.old.start]);
        merged += &region.settle(&base, &ours, &theirs, report);
        copied_to = region.old.end;
    }
    merged += &text_of(&base[copied_to..]);
    without_repeats(&merged, &ours, &theirs)
}

fn text_of(lines: &[&str]) -> String {
    joined(lines.iter().copied())
}

fn hunks<'a>(base: &[&'a str], side: &'a [&'a str], author: Author) -> Vec<Hunk<'a>> {
    let mut hunks = Vec::new();
    for operation in similar::capture_diff_slices(Algorithm::Myers, base, side) {
        if matches!(operation, DiffOp::Equal { .. }) {
            continue;
        }
        let old = operation.old_range();
        let new = &side[operation.new_range()];
        if old.len() == new.len() {
            // Line by line where that is possible, so that a conflict covers no more than it must.
            hunks.extend(old.zip(new.chunks(1)).map(|(old, new)| Hunk { old: old..old + 1, new, author }));
        } else {
            hunks.push(Hunk { old, new, author });
        }
    }
    hunks
}

/// Hunks share a region if they overlap, or both only insert at one place.
fn regions(mut hunks: Vec<Hunk>) -> Vec<Region> {
    hunks.sort_by_key(|hunk| (hunk.old.start, hunk.old.end));
    let mut regions: Vec<Region> = Vec::new();
    for hunk in hunks {
        match regions.last_mut() {
            Some(region) if hunk.old.start < region.old.end || hunk.old == region.old => {
                region.old.end = region.old.end.max(hunk.old.end);
                region.hunks.push(hunk);
            }
            _ => regions.push(Region { old: hunk.old.clone(), hunks: vec![hunk] }),
        }
    }
    regions
}

impl Region<'_> {
    /// The region as one side has it.
    fn version(&self, base: &[&str], author: Author) -> String {
        let mut text = String::new();
        let mut copied_to = self.old.start;
        for hunk in self.hunks.iter().filter(|hunk| hunk.author == author) {
            text += &text_of(&base[copied_to..hunk.old.start]);
            text += &text_of(hunk.new);
            copied_to = hunk.old.end;
        }
        text + &text_of(&base[copied_to..self.old.end])
    }

    fn settle(&self, base: &[&str], all_ours: &[&str], all_theirs: &[&str], report: &mut Report) -> String {
        let old = text_of(&base[self.old.clone()]);
        let ours = self.version(base, Author::Us);
        let theirs = self.version(base, Author::Them);
        if theirs == old || theirs == ours {
            return ours;
        }
        if ours == old {
            return theirs;
        }
        if old.trim().is_empty() {
            return united(&ours, &theirs);
        }
        // A diff shows a bullet that was moved as one that was deleted.
        let are_bullets = [&old, &ours, &theirs].iter().all(|text| text.lines().all(is_bullet));
        let still_has_all = |side: &[&str]| old.lines().all(|line| side.contains(&line));
        if are_bullets && (still_has_all(all_ours) || still_has_all(all_theirs)) {
            return interleaved(&old, &ours, &theirs);
        }
        report.conflict(&ours, &theirs)
    }
}

fn is_bullet(line: &str) -> bool {
    line.starts_with("- ") || line.starts_with("* ")
}

/// Our bullets without those that they took out, then the ones that they added.
fn interleaved(old: &str, ours: &str, theirs: &str) -> String {
    let kept = ours.lines().filter(|line| !has_line(old, line) || has_line(theirs, line));
    let added = theirs.lines().filter(|line| !has_line(old, line) && !has_line(ours, line));
    joined(kept.chain(added))
}

/// A bullet that both sides put into one list, each in another place, stands there once.
fn without_repeats(merged: &str, ours: &[&str], theirs: &[&str]) -> String {
    let mut kept = Vec::new();
    let mut seen_in_list = HashSet::new();
    let mut lines = merged.lines().peekable();
    while let Some(line) = lines.next() {
        if !is_bullet(line) {
            seen_in_list.clear();
        }
        let is_whole_bullet = is_bullet(line) && lines.peek().is_none_or(|next| next.is_empty() || is_bullet(next));
        let has_it_once = |side: &[&str]| side.iter().filter(|own| **own == line).count() == 1;
        let is_repeat = is_whole_bullet && !seen_in_list.insert(line) && has_it_once(ours) && has_it_once(theirs);
        if !is_repeat {
            kept.push(line);
        }
    }
    joined(kept)
}

/// Both additions. What both start with is there once, as is a bullet or row that both have.
fn united(ours: &str, theirs: &str) -> String {
    let same_lines = ours.lines().zip(theirs.lines()).take_while(|(own, other)| own == other);
    let shared: usize = same_lines.map(|(line, _)| line.len() + 1).sum();
    let rest = &theirs[shared..];
    let is_listed = |line: &str| line.starts_with('|') || outline::marker_length(line).is_some();
    // The blank line that opened their paragraph went with what is shared, so it needs another.
    let needs_gap = theirs.starts_with('\n') && shared > 0 && rest.lines().next().is_some_and(|line| !is_listed(line));
    let gap = if needs_gap { "\n" } else { "" };
    let added = joined(rest.lines().filter(|line| !(is_listed(line) && has_line(ours, line))));
    format!("{ours}{gap}{added}")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Merges lists that have a bullet for each letter. `None` is a conflict.
    fn merged(base: &str, ours: &str, theirs: &str) -> Option<String> {
        let list = |items: &str| items.chars().map(|item| format!("- {item}\n")).collect::<String>();
        let mut report = Report::new(7);
        let text = prose(&list(base), &list(ours), &list(theirs), &mut report);
        (report.conflicts == 0).then(|| text.replace(['-', ' ', '\n'], ""))
    }

    #[test]
    fn moved_and_twice_added_items_merge_but_two_edits_clash() {
        assert_eq!(merged("abcde", "axbcde", "acdeb").unwrap(), "axcdeb");
        assert_eq!(merged("abcdef", "abxcdef", "adefbc").unwrap(), "axdefbc");
        assert_eq!(merged("ab", "axb", "abx").unwrap(), "axb");
        assert_eq!(merged("abc", "axc", "ayc"), None);
    }

    #[test]
    fn neighbouring_edits_and_additions_at_one_place_merge() {
        assert_eq!(merged("ab", "xb", "ay").unwrap(), "xy");
        assert_eq!(merged("a", "ax", "ay").unwrap(), "axy");
    }
}
