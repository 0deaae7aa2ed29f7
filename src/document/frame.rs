//! The bytes that give a brain its shape, as opposed to what people wrote in it. Redaction leaves them alone.

use std::ops::Range;

use super::{Field, Part, compact, entry, outline};
use crate::text::{lines_at, normalize, time};

/// The comments that `brain` writes start with one of these.
const COMMENTS: [&str; 5] = ["brain", "pinned", "known", "revived", "as typed"];
/// The dates after these words are `brain`'s own.
const BEFORE_DATES: [&str; 4] = ["— retired ", "— was decision ", "— was pattern", "— was gotcha"];
/// A first cell with more digits is no row number.
const MOST_DIGITS_OF_ROW: usize = 6;

/// The frame of a brain or of a compacted or pending file, in order and without overlaps.
pub fn spans(text: &str) -> Vec<Range<usize>> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    for (start, line) in lines_at(text, 0..text.len()) {
        let is_table_head = line.starts_with('|') && text[start + line.len()..].starts_with("|--");
        let mut in_line =
            if is_table_head && is_own_table_head(line) { vec![whole(line)] } else { spans_of_line(line) };
        in_line.sort_by_key(|span| span.start);
        for span in in_line {
            match spans.last_mut().filter(|last| last.end >= start + span.start) {
                Some(last) => last.end = last.end.max(start + span.end),
                None => spans.push(start + span.start..start + span.end),
            }
        }
    }
    spans
}

fn whole(line: &str) -> Range<usize> {
    0..line.len()
}

fn is_own_table_head(line: &str) -> bool {
    let known = ["", "#", "Decision", "Date", "Rationale", "File", "Role"];
    line.split('|').all(|cell| known.contains(&cell.trim()))
}

fn spans_of_line(line: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    if line.starts_with('#') {
        spans.extend(heading(line));
    } else if line.starts_with("> Last updated: ") {
        spans.push(whole(line));
    } else if line.starts_with('|') {
        spans.extend(table_row(line));
    } else {
        spans.extend(label(line));
    }
    for (start, opening) in line.match_indices("<!--") {
        let is_own = COMMENTS.iter().any(|word| line[start + opening.len()..].trim_start().starts_with(word));
        spans.extend(through(line, start, "-->").filter(|_| is_own));
    }
    if line.starts_with("- [Sessions ") {
        // The link to a compacted file, and the dates of its sessions.
        spans.extend(through(line, 0, ": ").or_else(|| through(line, 0, ".md)")));
    }
    for words in BEFORE_DATES {
        let Some(start) = line.find(words) else { continue };
        let is_part_of_date = |c: char| c.is_ascii_digit() || " -of".contains(c);
        let rest = line[start + words.len()..].trim_start_matches(is_part_of_date);
        spans.push(start..line.len() - rest.len());
    }
    spans
}

/// From `start` to the end of the next `closing`.
fn through(line: &str, start: usize, closing: &str) -> Option<Range<usize>> {
    line[start..].find(closing).map(|at| start..start + at + closing.len())
}

/// A section's title, or a session's number, date and SID.
fn heading(line: &str) -> Vec<Range<usize>> {
    let title = line.trim_start_matches(['#', ' ']);
    if Part::in_v2(&normalize::label(title)).is_some() || title.starts_with(compact::OLDER) {
        return vec![whole(line)];
    }
    let after_marks = title
        .strip_prefix("Session")
        .map_or(title, |rest| rest.trim_start_matches(|c: char| c.is_ascii_digit() || " —-".contains(c)));
    let sid = line.find("[SID: ").and_then(|start| through(line, start, "]"));
    std::iter::once(0..line.len() - after_marks.len()).chain(sid).collect()
}

/// The bars between cells, and the cells that hold the row's number or its date.
fn table_row(line: &str) -> Vec<Range<usize>> {
    let bars: Vec<usize> =
        line.match_indices('|').map(|(at, _)| at).filter(|at| !line[..*at].ends_with('\\')).collect();
    let mut spans: Vec<Range<usize>> = bars.iter().map(|at| *at..at + 1).collect();
    for (number, ends) in bars.windows(2).enumerate() {
        let cell = line[ends[0] + 1..ends[1]].trim();
        let is_row_number =
            number == 0 && cell.len() <= MOST_DIGITS_OF_ROW && cell.bytes().all(|byte| byte.is_ascii_digit());
        if is_row_number || time::leading_date(cell).is_some_and(|(_, rest)| rest.is_empty()) {
            spans.push(ends[0]..ends[1]);
        }
    }
    spans
}

/// The label of an entry's part or of a field. The line that names a pending file's brain counts whole.
fn label(line: &str) -> Option<Range<usize>> {
    let unbulleted = line.strip_prefix("- ").unwrap_or(line);
    let label = outline::label(unbulleted)?;
    if label.bold && label.name == "Brain" {
        return Some(whole(line));
    }
    let is_own = entry::is_label(label.name) || Field::named(label.name).is_some();
    is_own.then_some(0..line.len() - unbulleted.len() + label.end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_people_wrote_lies_outside_the_frame() {
        let text = "# Acme\n## Session Log\n### Session 2 — 2026-01-30 [SID: 20260130-1412] at Acme\n\
            <!-- brain: id=a ended=2026-01-30 -->\n**Brain**: acme\n**Summary**: On 2026-01-29\n**Acme**: note\n\
            - [Sessions 1-2](archive/acme-sessions-1-2-1c0c.md), 2026-01-01 to 2026-01-02: Work\n\
            | 2 | Use a \\| b | 2026-01-12 | 4711 |\n- Use Redis — retired 2026-01-12 — was decision 1 of 2026-01-11\n";
        let mut outside = text.to_owned();
        for span in spans(text).into_iter().rev() {
            outside.replace_range(span, " ");
        }
        let words: Vec<&str> = outside.split_whitespace().collect();
        assert_eq!(words.join(" "), "Acme at Acme On 2026-01-29 **Acme**: note Work Use a \\| b 4711 - Use Redis");
    }
}
