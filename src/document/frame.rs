//! The bytes that give a brain its shape, as opposed to what people wrote in it. Redaction leaves them alone.

use std::ops::Range;

use super::{Field, Part, Person, compact, entry, outline, person};
use crate::text::{lines_at, normalize, time};

/// The comments that `brain` writes, apart from those with a version or a session's values.
const FIXED_COMMENTS: [&str; 5] = ["brain:allow-secret", "pinned", "known", "revived", "as typed"];
/// A version follows each of these in a comment.
const BEFORE_VERSIONS: [&str; 3] = ["brain-format:", "brain-pending:", "brain-archive:"];
/// The keys of the comment under a session's heading.
const STAMP_KEYS: [&str; 7] = ["id", "started", "ended", "transcript", "head", "sets", "patterns"];
/// The dates after these words are `brain`'s own.
const BEFORE_DATES: [&str; 4] = ["— retired ", "— was decision ", "— was pattern", "— was gotcha"];
/// A first cell with more digits is no row number.
const MOST_DIGITS_OF_ROW: usize = 6;

/// The frame of a brain or of a compacted or pending file, in order and without overlaps.
pub fn spans(text: &str) -> Vec<Range<usize>> {
    let is_pending_file = text.starts_with("<!-- brain-pending:");
    let mut spans: Vec<Range<usize>> = Vec::new();
    for (start, line) in lines_at(text, 0..text.len()) {
        let is_table_head = line.starts_with('|') && text[start + line.len()..].starts_with("|--");
        let is_all_frame = (is_table_head && is_own_table_head(line)) || names_the_brain(line, is_pending_file);
        let mut in_line = if is_all_frame { vec![whole(line)] } else { spans_of_line(line) };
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

/// Whether `line` says which brain a pending file is for. A name of several words could be any sentence, so it
/// counts only in a file that is marked as pending.
fn names_the_brain(line: &str, is_pending_file: bool) -> bool {
    let Some(name) = line.strip_prefix("**Brain**: ") else { return false };
    let is_part_of_name = |c: char| c.is_alphanumeric() || "-_.\\".contains(c) || (c == ' ' && is_pending_file);
    name.trim_end().chars().all(is_part_of_name)
}

fn spans_of_line(line: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    if line.starts_with('#') {
        spans.extend(heading(line));
    } else if line.starts_with('|') {
        spans.extend(table_row(line));
    } else if let Some(value) = line.strip_prefix("> Last updated: ") {
        let rest = after_numbers(value);
        let rest = rest.strip_prefix("| Sessions:").map_or(rest, after_numbers);
        spans.push(0..line.len() - rest.len());
    } else if line.starts_with("- [Sessions ") {
        spans.extend(link_to_compacted(line));
    } else {
        spans.extend(label(line));
    }
    spans.extend(own_comments(line));
    for words in BEFORE_DATES {
        let Some(start) = line.find(words) else { continue };
        let is_part_of_date = |c: char| c.is_ascii_digit() || " -of".contains(c);
        let rest = line[start + words.len()..].trim_start_matches(is_part_of_date);
        spans.push(start..line.len() - rest.len());
    }
    spans
}

/// `text` without the dates and numbers that it starts with.
fn after_numbers(text: &str) -> &str {
    text.trim_start_matches(|c: char| c.is_ascii_digit() || " -–—".contains(c))
}

/// The start of `- [Sessions 1-2](archive/shop-sessions-1-2.md), 2026-01-01 to 2026-01-02: Work`, up to its last date.
fn link_to_compacted(line: &str) -> Option<Range<usize>> {
    let target = after_numbers(line.strip_prefix("- [Sessions ")?).strip_prefix("](")?;
    let (_, mut rest) = target.split_once(".md)").filter(|(file, _)| !file.contains(' '))?;
    for before_date in [",", "to", ":"] {
        if let Some(after) = rest.strip_prefix(before_date) {
            rest = if before_date == ":" { after } else { after_numbers(after) };
        }
    }
    Some(0..line.len() - rest.len())
}

/// The comments in `line` that are just as `brain` writes them, without a person's name.
fn own_comments(line: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    for (end, closing) in line.match_indices("-->") {
        let after_previous = line[..end].rfind("-->").unwrap_or(0);
        let Some(start) = line[after_previous..end].rfind("<!--").map(|at| after_previous + at) else { continue };
        if !is_own_comment(line[start + "<!--".len()..end].trim()) {
            continue;
        }
        match person::name_in_stamp(&line[start..end]) {
            Some(name) => spans.extend([start..start + name.start, start + name.end..end + closing.len()]),
            None => spans.push(start..end + closing.len()),
        }
    }
    spans
}

fn is_own_comment(comment: &str) -> bool {
    if FIXED_COMMENTS.contains(&comment) {
        return true;
    }
    if let Some(version) = BEFORE_VERSIONS.iter().find_map(|name| comment.strip_prefix(name)) {
        return version.trim_start_matches([' ', 'v']).chars().all(|c| c.is_ascii_digit() || c == '.');
    }
    let is_own_pair = |pair: &str| match pair.split_once('=') {
        Some((person::STAMP_KEY, value)) => Person::of_stamp(value).is_some(),
        Some((key, value)) => STAMP_KEYS.contains(&key) && is_plain(value),
        None => false,
    };
    comment.strip_prefix("brain: ").is_some_and(|pairs| pairs.split(' ').all(is_own_pair))
}

/// Whether `value` could be an id, a time or a list of them.
fn is_plain(value: &str) -> bool {
    value.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:+,".contains(c))
}

/// From `start` to the end of the next `closing`.
fn through(line: &str, start: usize, closing: &str) -> Option<Range<usize>> {
    line[start..].find(closing).map(|at| start..start + at + closing.len())
}

/// A section's title, or a session's number, date and SID.
fn heading(line: &str) -> Vec<Range<usize>> {
    let title = line.trim_start_matches(['#', ' ']);
    if Part::in_v2(&normalize::label(title)).is_some() {
        // What follows the title's words, such as a remark in brackets, is someone's own.
        let remark = line.find(['(', '<', '[', ':', '`']);
        return vec![whole(&line[..remark.unwrap_or(line.len())])];
    }
    let rest = match title.strip_prefix(compact::OLDER) {
        Some(rest) => rest.trim_start_matches(|c: char| c.is_ascii_digit() || " (-)".contains(c)),
        None => title.strip_prefix("Session").map_or(title, after_numbers),
    };
    let sid = line.find("[SID: ").and_then(|start| through(line, start, "]"));
    let sid = sid.filter(|span| is_plain(&line[span.start + "[SID: ".len()..span.end - 1]));
    std::iter::once(0..line.len() - rest.len()).chain(sid).collect()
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

/// The label of an entry's part or of a field.
fn label(line: &str) -> Option<Range<usize>> {
    let unbulleted = line.strip_prefix("- ").unwrap_or(line);
    let label = outline::label(unbulleted)?;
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

    #[test]
    fn a_line_that_only_starts_like_one_of_brains_shields_no_more_than_that() {
        for line in [
            "<!-- known issue: Acme -->",
            "<!-- pinned by Acme -->",
            "<!-- brainstorm with Acme -->",
            "<!-- brain: password=Acme -->",
            "<!-- brain: id=a by=3fa9c1:Acme_Inc sets=steps -->",
            "<!-- brain-format: v2.0 Acme -->",
            "> Last updated: 2026-01-30 | Sessions: 2 | by Acme",
            "**Brain**: ask Acme",
            "## Gotchas (of Acme)",
            "### Older Sessions of Acme",
            "### Session 1 [SID: ask Acme]",
            "- [Sessions with Acme]: none",
        ] {
            let at = line.find("Acme").unwrap();
            assert!(spans(line).iter().all(|span| !span.contains(&at)), "{line}");
        }
    }
}
