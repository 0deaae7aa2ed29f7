//! Users' text as one line of Markdown, and back.
//!
//! Invariant: `decode(&encode(text)) == text` for trimmed text, and encoded text never forms a
//! block, HTML, a comment or an image. Code spans, links and emphasis that was meant still render.

use std::fmt::Write;
use std::ops::Range;

use super::emphasis;
use super::inline::{Backticks, COMMENT_END, COMMENT_START, Kind, Stretch, run_length, stretches};

/// What separates an item from its rationale, context or note.
pub const DASH: &str = " — ";

/// Encodes a value that nothing follows on its line.
pub fn encode(text: &str) -> String {
    encode_guarding(text, &[])
}

/// Encodes a value that [`DASH`] and another value may follow.
pub fn encode_head(text: &str) -> String {
    encode_guarding(text, &['—'])
}

/// Encodes a value, writing the `separators` in it as character references.
pub fn encode_guarding(text: &str, separators: &[char]) -> String {
    let encoded = encode_lines(text, separators, Emphasis::Renders);
    // A star in the value after a separator could close what this one opens.
    let is_stray =
        emphasis::has_stray(&encoded) || (!separators.is_empty() && emphasis::has_stray(&format!("{encoded} x*")));
    if is_stray { encode_lines(text, separators, Emphasis::Escaped) } else { encoded }
}

/// How `text` is written as a part of a value that has stray emphasis.
pub fn encode_without_emphasis(text: &str) -> String {
    encode_lines(text, &[], Emphasis::Escaped)
}

/// With one stray pair of marks escaped, others could pair up anew. So it is all of a value's marks or none.
#[derive(Clone, Copy, PartialEq)]
enum Emphasis {
    Renders,
    Escaped,
}

fn encode_lines(text: &str, separators: &[char], emphasis: Emphasis) -> String {
    let mut out = String::with_capacity(text.len() + 8);
    for (number, line) in text.split('\n').enumerate() {
        if number > 0 {
            out.push_str("<br>");
        }
        let guarded = if number == 0 { block_marker(line) } else { None };
        encode_line(line, guarded, separators, emphasis, &mut out);
    }
    out
}

/// Copies code spans as they are, and escapes what is special outside them. The byte at `guarded` is escaped too.
fn encode_line(line: &str, guarded: Option<usize>, separators: &[char], emphasis: Emphasis, out: &mut String) {
    let backticks = Backticks::of(line);
    let is_referenced = |character: char| needs_reference(character) || separators.contains(&character);
    let mut at = 0;
    while let Some(character) = line[at..].chars().next() {
        if character == '`' {
            at = encode_backticks(line, at, &backticks, out);
            continue;
        }
        let rest = &line[at + character.len_utf8()..];
        let next = rest.chars().next();
        let is_inside_word = || line[..at].ends_with(char::is_alphanumeric) && next.is_some_and(char::is_alphanumeric);
        // These would start an escape, HTML, a character reference, an image or emphasis.
        let starts_markup = match character {
            '\\' => next.is_none_or(|next| next.is_ascii_punctuation() || is_referenced(next)),
            '<' => next.is_some_and(|next| next.is_ascii_alphabetic() || "/!?".contains(next)),
            '&' => is_reference(rest),
            '[' => line[..at].ends_with('!'),
            '_' if is_inside_word() => false,
            _ => emphasis == Emphasis::Escaped && emphasis::MARKS.contains(&character),
        };
        if starts_markup || guarded == Some(at) {
            out.push('\\');
        }
        if is_referenced(character) {
            push_reference(character, out);
        } else {
            out.push(character);
        }
        at += character.len_utf8();
    }
}

/// Copies the code span that opens at `at`, or else escapes the backticks there. Returns where to go on.
fn encode_backticks(line: &str, at: usize, backticks: &Backticks, out: &mut String) -> usize {
    let length = run_length(line, at);
    match backticks.close(at, length) {
        // Inside a code span, a character reference would not be read back.
        Some(end) if !line[at..end].contains(needs_reference) => {
            out.push_str(&line[at..end]);
            end
        }
        _ => {
            out.push_str(&"\\`".repeat(length));
            at + length
        }
    }
}

fn needs_reference(character: char) -> bool {
    (character.is_control() && character != '\t') || matches!(character, '\u{2028}' | '\u{2029}')
}

fn push_reference(character: char, out: &mut String) {
    if character == '—' {
        out.push_str("&mdash;");
    } else {
        let _ = write!(out, "&#{};", u32::from(character));
    }
}

fn is_reference(after_ampersand: &str) -> bool {
    let name_length = after_ampersand.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'#').count();
    name_length > 0 && after_ampersand[name_length..].starts_with(';')
}

/// The byte to escape so that `line` cannot open a block.
fn block_marker(line: &str) -> Option<usize> {
    let ends_marker = |at: usize| line[at..].chars().next().is_none_or(char::is_whitespace);
    let first = line.chars().next()?;
    let only_rule = || line.chars().all(|character| character == first || character.is_whitespace());
    let opens = match first {
        '#' => ends_marker(line.len() - line.trim_start_matches('#').len()),
        '>' => true,
        '-' | '*' | '+' => ends_marker(1) || only_rule(),
        '_' | '=' => only_rule(),
        '~' => line.starts_with("~~~"),
        // A link definition, or the box of a task.
        '[' => line.contains("]:") || line.get(2..3) == Some("]"),
        '0'..='9' => {
            let digits = line.bytes().take_while(u8::is_ascii_digit).count();
            return (line[digits..].starts_with(['.', ')']) && ends_marker(digits + 1)).then_some(digits);
        }
        _ => false,
    };
    opens.then_some(0)
}

/// The words of a piece of inline Markdown: escapes undone, comments dropped, wrapped lines joined.
pub fn decode(raw: &str) -> String {
    let raw = raw.trim();
    if !raw.contains(['\\', '<', '&', '\n']) {
        return raw.to_owned();
    }
    let joined = join_lines(raw);
    let mut out = String::with_capacity(raw.len());
    let mut after_comment = false;
    for Stretch { kind, span } in stretches(&joined) {
        let piece = &joined[span];
        match kind {
            Kind::Escape => out.push_str(&piece[1..]),
            Kind::Code => out.push_str(piece),
            Kind::Comment => out.truncate(out.trim_end_matches(' ').len()),
            Kind::Plain if after_comment && out.is_empty() => decode_plain(piece.trim_start(), &mut out),
            Kind::Plain => decode_plain(piece, &mut out),
        }
        after_comment = kind == Kind::Comment;
    }
    out
}

/// Soft-wrapped lines become one; sub-items, paragraphs and fenced code keep their breaks.
fn join_lines(raw: &str) -> String {
    let mut out = String::with_capacity(raw.len());
    let mut keep_break = false;
    let mut fenced = false;
    for line in raw.lines().map(str::trim) {
        let fence = line.starts_with("```");
        if !out.is_empty() && !line.is_empty() {
            out.push(if keep_break || fenced || fence || block_marker(line).is_some() { '\n' } else { ' ' });
        }
        out.push_str(line);
        fenced ^= fence;
        keep_break = line.is_empty() || fence;
    }
    out
}

/// A stretch ends before each `<`, so a line break's tag can only stand at its start.
fn decode_plain(piece: &str, out: &mut String) {
    let mut rest = piece;
    if let Some(after) = ["<br>", "<br/>", "<br />"].iter().find_map(|tag| piece.strip_prefix(tag)) {
        out.push('\n');
        rest = after;
    }
    let mut parts = rest.split('&');
    out.extend(parts.next());
    for part in parts {
        if let Some((name, after)) = part.split_once(';')
            && let Some(character) = referenced_character(name)
        {
            out.push(character);
            out.push_str(after);
        } else {
            out.extend(["&", part]);
        }
    }
}

/// What `&name;` stands for.
fn referenced_character(name: &str) -> Option<char> {
    match name {
        "mdash" => Some('—'),
        "amp" => Some('&'),
        "lt" => Some('<'),
        "gt" => Some('>'),
        _ => {
            let digits = name.strip_prefix('#').filter(|digits| !digits.starts_with('+'))?;
            char::from_u32(digits.parse().ok()?)
        }
    }
}

/// The places of the stretches of one kind.
fn spans_of(wanted: Kind, raw: &str) -> impl Iterator<Item = Range<usize>> {
    stretches(raw).filter(move |stretch| stretch.kind == wanted).map(|stretch| stretch.span)
}

/// Each place where `separator` stands outside code spans, comments and escapes.
pub fn separators<'a>(raw: &'a str, separator: &'a str) -> impl Iterator<Item = usize> + 'a {
    // Most texts have none, and need not be read.
    let searched = if raw.contains(separator) { raw } else { "" };
    spans_of(Kind::Plain, searched)
        .flat_map(move |span| raw[span.clone()].match_indices(separator).map(move |(at, _)| span.start + at))
}

/// The parts of `raw` between its [`separators`].
pub fn split<'a>(raw: &'a str, separator: &'a str) -> Vec<&'a str> {
    let mut start = 0;
    let mut parts = Vec::new();
    for at in separators(raw, separator).chain([raw.len()]) {
        parts.push(&raw[start..at]);
        start = at + separator.len();
    }
    parts
}

/// The trimmed content of each HTML comment outside code spans.
pub fn comments(raw: &str) -> impl Iterator<Item = &str> {
    spans_of(Kind::Comment, raw).map(|span| raw[span.start + COMMENT_START.len()..span.end - COMMENT_END.len()].trim())
}

/// The content of each code span, with the span's place.
pub fn code_spans(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    spans_of(Kind::Code, text).map(|span| {
        let ticks = run_length(text, span.start);
        let inner = &text[span.start + ticks..span.end - ticks];
        (span, inner.strip_prefix(' ').and_then(|rest| rest.strip_suffix(' ')).unwrap_or(inner))
    })
}

/// `text` as a code span, with a fence longer than any run of backticks inside it.
pub fn code(text: &str) -> String {
    let fence = "`".repeat(Backticks::of(text).longest_run() + 1);
    let pad = if text.starts_with('`') || text.ends_with('`') { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// Encoded text made safe for a table cell.
pub fn cell(encoded: &str) -> String {
    encoded.replace('|', "\\|")
}

/// The inverse of [`cell`].
pub fn uncell(raw: &str) -> String {
    raw.replace("\\|", "|")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinary_text_and_inline_markup_are_left_alone() {
        for text in
            ["Use `Vec<u8>` and *not* **this**", r"C:\Users\me", "a < b && c", "[docs](https://x.dev)", "#12 is fixed"]
        {
            assert_eq!(encode(text), text);
        }
    }

    #[test]
    fn structure_is_escaped() {
        assert_eq!(encode("## Next\n---"), "\\## Next<br>---");
        assert_eq!(encode("<!-- x --> <b>"), "\\<!-- x --> \\<b>");
        assert_eq!(encode("1. one ![i](u)"), "1\\. one !\\[i](u)");
        assert_eq!(encode_head("a — b"), "a &mdash; b");
    }

    #[test]
    fn the_stars_and_underscores_of_names_stay_visible() {
        assert_eq!(encode("Keep my_pkg/__init__.py empty"), r"Keep my_pkg/\_\_init\_\_.py empty");
        assert_eq!(encode("Lint src/*/a*.rs and `b/*/*`"), r"Lint src/\*/a\*.rs and `b/*/*`");
        assert_eq!(encode("Lint src/*.rs"), "Lint src/*.rs");
        assert_eq!(encode_head("Lint src/*.rs"), r"Lint src/\*.rs");
    }

    #[test]
    fn wrapped_lines_join_and_comments_drop() {
        assert_eq!(decode("one\n  two <!-- pinned -->\n  - three"), "one two\n- three");
    }
}
