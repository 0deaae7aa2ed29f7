//! Merges of plain lines.

use std::ops::Range;

use similar::{Algorithm, DiffOp, TextMerge};

use super::Report;

/// `text` with a line break at its end, unless it is empty.
pub fn ended(text: &str) -> String {
    if text.is_empty() || text.ends_with('\n') { text.to_owned() } else { format!("{text}\n") }
}

/// For a document that is not understood.
pub fn as_git_would(base: &str, ours: &str, theirs: &str, report: &mut Report) -> String {
    let mut merge = TextMerge::from_lines(base, ours, theirs);
    report.conflicts += merge.conflict_count();
    merge.conflict_marker_size(report.marker_size).labels("base", "ours", "theirs").to_string()
}

/// A side's replacement of some base lines.
struct Hunk {
    old: Range<usize>,
    new: Range<usize>,
    side: usize,
}

/// For prose in a brain. Unlike git's merge, edits of neighbouring lines and additions at one place do not clash.
pub fn prose(base: &str, ours: &str, theirs: &str, report: &mut Report) -> String {
    let [base, ours, theirs] = [base, ours, theirs].map(|text| text.lines().collect::<Vec<_>>());
    let sides = [&ours, &theirs];
    let mut hunks: Vec<Hunk> = sides.iter().enumerate().flat_map(|(side, lines)| changes(&base, lines, side)).collect();
    hunks.sort_by_key(|hunk| (hunk.old.start, hunk.old.end));

    let joined = |lines: &[&str]| lines.iter().flat_map(|line| [line, "\n"]).collect::<String>();
    let mut out = String::new();
    let (mut at, mut rest) = (0, &hunks[..]);
    while let Some(first) = rest.first() {
        let mut span = first.old.clone();
        let overlapping = rest.iter().take_while(|hunk| {
            let joins = hunk.old.start < span.end || hunk.old == span;
            span.end = if joins { span.end.max(hunk.old.end) } else { span.end };
            joins
        });
        let (group, after) = rest.split_at(overlapping.count());
        let version = |side: usize| {
            let (mut text, mut from) = (String::new(), span.start);
            for hunk in group.iter().filter(|hunk| hunk.side == side) {
                text += &(joined(&base[from..hunk.old.start]) + &joined(&sides[side][hunk.new.clone()]));
                from = hunk.old.end;
            }
            text + &joined(&base[from..span.end])
        };
        let (old, ours, theirs) = (joined(&base[span.clone()]), version(0), version(1));
        // A diff shows an item that was moved as one that was deleted.
        let only_moves = |side: usize, version: &str| {
            let gone = || old.lines().filter(|line| !version.lines().any(|kept| kept == *line));
            [&old, &ours, &theirs].iter().all(|text| text.lines().all(is_bullet))
                && gone().all(|line| sides[side].contains(&line))
        };
        out += &joined(&base[at..span.start]);
        out += &match () {
            _ if theirs == old || theirs == ours => ours,
            _ if ours == old => theirs,
            _ if old.trim().is_empty() => united(&ours, &theirs),
            _ if only_moves(0, &ours) || only_moves(1, &theirs) => interleaved(&old, &ours, &theirs),
            _ => report.conflict(&ours, &theirs),
        };
        (at, rest) = (span.end, after);
    }
    without_repeats(&(out + &joined(&base[at..])), sides.map(|lines| &lines[..]))
}

fn is_bullet(line: &str) -> bool {
    line.starts_with("- ") || line.starts_with("* ")
}

/// Our items without those that they took out, then the ones that they added.
fn interleaved(old: &str, ours: &str, theirs: &str) -> String {
    let has = |text: &str, line: &str| text.lines().any(|own| own == line);
    let kept = ours.lines().filter(|line| !has(old, line) || has(theirs, line));
    kept.chain(theirs.lines().filter(|line| !has(old, line) && !has(ours, line)))
        .flat_map(|line| [line, "\n"])
        .collect()
}

/// An item that both sides put into one list, each in another place, stands there once.
fn without_repeats(merged: &str, sides: [&[&str]; 2]) -> String {
    let (mut out, mut seen, mut lines) = (String::new(), std::collections::HashSet::new(), merged.lines().peekable());
    while let Some(line) = lines.next() {
        if !is_bullet(line) {
            seen.clear();
        }
        let is_whole = lines.peek().is_none_or(|next| next.is_empty() || is_bullet(next));
        let is_single = || sides.iter().all(|side| side.iter().filter(|own| **own == line).count() == 1);
        if !(is_bullet(line) && is_whole && !seen.insert(line) && is_single()) {
            out.extend([line, "\n"]);
        }
    }
    out
}

fn changes(base: &[&str], lines: &[&str], side: usize) -> Vec<Hunk> {
    let operations = similar::capture_diff_slices(Algorithm::Myers, base, lines);
    let hunks =
        operations.iter().filter(|operation| !matches!(operation, DiffOp::Equal { .. })).flat_map(|operation| {
            let (old, new) = (operation.old_range(), operation.new_range());
            // Line by line where that is possible, so that a conflict covers no more than it must.
            match old.len() == new.len() {
                true => old.zip(new).map(|(old, new)| Hunk { old: old..old + 1, new: new..new + 1, side }).collect(),
                false => vec![Hunk { old, new, side }],
            }
        });
    hunks.collect()
}

/// Both additions. What both start with is there once.
fn united(ours: &str, theirs: &str) -> String {
    let shared: usize =
        ours.lines().zip(theirs.lines()).take_while(|(a, b)| a == b).map(|(line, _)| line.len() + 1).sum();
    let is_item = |line: &&str| line.starts_with('|') || crate::document::outline::marker_length(line).is_some();
    let own = theirs[shared..].lines().filter(|line| !(is_item(line) && ours.lines().any(|other| other == *line)));
    let gap =
        if theirs.starts_with('\n') && shared > 0 && !theirs[shared..].lines().next().is_none_or(|line| is_item(&line))
        {
            "\n"
        } else {
            ""
        };
    format!("{ours}{gap}{}", own.flat_map(|line| [line, "\n"]).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn merged(base: &str, ours: &str, theirs: &str) -> (String, usize) {
        let list = |items: &str| items.chars().map(|item| format!("- {item}\n")).collect::<String>();
        let mut report = Report::new(7);
        (prose(&list(base), &list(ours), &list(theirs), &mut report).replace(['-', ' ', '\n'], ""), report.conflicts)
    }

    #[test]
    fn moved_and_twice_added_items_merge_but_two_edits_clash() {
        assert_eq!(merged("abcde", "axbcde", "acdeb"), ("axcdeb".into(), 0));
        assert_eq!(merged("abcdef", "abxcdef", "adefbc"), ("axdefbc".into(), 0));
        assert_eq!(merged("ab", "axb", "abx"), ("axb".into(), 0));
        assert_eq!(merged("abc", "axc", "ayc").1, 1);
    }
}
