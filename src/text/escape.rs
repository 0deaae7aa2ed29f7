//! Users' text as one line of Markdown, and back.
//!
//! Invariant: `decode(&encode(text)) == text` for trimmed text, and encoded text never forms a
//! block, HTML, a comment or an image. Code spans, emphasis and links still render.

use std::collections::HashMap;
use std::fmt::Write;
use std::ops::Range;

/// What separates an item from its rationale, context or note.
pub const DASH: &str = " — ";

/// Finds where code spans close without rescanning the text for each opener.
struct Backticks(HashMap<usize, Vec<usize>>);

impl Backticks {
    fn of(text: &str) -> Self {
        let mut runs: HashMap<usize, Vec<usize>> = HashMap::new();
        let mut next = 0;
        for at in memchr::memchr_iter(b'`', text.as_bytes()) {
            if at >= next {
                next = at + run_length(text, at);
                runs.entry(next - at).or_default().push(at);
            }
        }
        Self(runs)
    }

    /// The end of the code span that `length` backticks open at `at`.
    fn close(&self, at: usize, length: usize) -> Option<usize> {
        let runs = self.0.get(&length)?;
        runs.get(runs.partition_point(|&run| run <= at)).map(|run| run + length)
    }
}

fn run_length(text: &str, at: usize) -> usize {
    text[at..].bytes().take_while(|&byte| byte == b'`').count()
}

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
    let mut out = String::with_capacity(text.len() + 8);
    for (number, line) in text.split('\n').enumerate() {
        if number > 0 {
            out.push_str("<br>");
        }
        let guarded = if number == 0 { block_marker(line) } else { None };
        encode_line(line, guarded, separators, &mut out);
    }
    out
}

fn encode_line(line: &str, guarded: Option<usize>, separators: &[char], out: &mut String) {
    let ticks = Backticks::of(line);
    let mut at = 0;
    while let Some(c) = line[at..].chars().next() {
        if c == '`' {
            let length = run_length(line, at);
            let span = ticks.close(at, length).map(|end| &line[at..end]);
            let span = span.filter(|code| !code.contains(needs_reference));
            match span {
                Some(code) => out.push_str(code),
                None => out.push_str(&"\\`".repeat(length)),
            }
            at += span.map_or(length, str::len);
            continue;
        }
        let rest = &line[at + c.len_utf8()..];
        let next = rest.chars().next();
        let escaped = match c {
            '\\' => next.is_none_or(|n| n.is_ascii_punctuation() || needs_reference(n) || separators.contains(&n)),
            '<' => next.is_some_and(|n| n.is_ascii_alphabetic() || "/!?".contains(n)),
            '&' => is_reference(rest),
            '[' => line[..at].ends_with('!'),
            _ => false,
        };
        if escaped || guarded == Some(at) {
            out.push('\\');
        }
        match c {
            '—' if separators.contains(&c) => out.push_str("&mdash;"),
            _ if needs_reference(c) || separators.contains(&c) => push_reference(c, out),
            _ => out.push(c),
        }
        at += c.len_utf8();
    }
}

fn needs_reference(c: char) -> bool {
    (c.is_control() && c != '\t') || matches!(c, '\u{2028}' | '\u{2029}')
}

fn push_reference(c: char, out: &mut String) {
    let _ = write!(out, "&#{};", u32::from(c));
}

fn is_reference(after_ampersand: &str) -> bool {
    let name = after_ampersand.bytes().take_while(|b| b.is_ascii_alphanumeric() || *b == b'#').count();
    name > 0 && after_ampersand[name..].starts_with(';')
}

/// The byte to escape so that `line` cannot open a block.
fn block_marker(line: &str) -> Option<usize> {
    let ends_marker = |at: usize| line[at..].chars().next().is_none_or(char::is_whitespace);
    let first = line.chars().next()?;
    let only_rule = || line.chars().all(|c| c == first || c.is_whitespace());
    let opens = match first {
        '#' => ends_marker(line.len() - line.trim_start_matches('#').len()),
        '>' => true,
        '-' | '*' | '+' => ends_marker(1) || only_rule(),
        '_' | '=' => only_rule(),
        '~' => line.starts_with("~~~"),
        '[' => line.contains("]:") || line.get(2..3) == Some("]"),
        '0'..='9' => {
            let digits = line.bytes().take_while(u8::is_ascii_digit).count();
            return (line[digits..].starts_with(['.', ')']) && ends_marker(digits + 1)).then_some(digits);
        }
        _ => false,
    };
    opens.then_some(0)
}

/// A stretch of inline Markdown.
enum Token {
    Plain,
    Escape,
    Code,
    Comment,
}

fn tokens(raw: &str) -> impl Iterator<Item = (Token, Range<usize>)> {
    let ticks = Backticks::of(raw);
    let last_comment_end = raw.rfind("-->").unwrap_or(0);
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at;
        let rest = &raw.as_bytes()[start..];
        let (token, end) = match rest {
            [] => return None,
            [b'\\', next, ..] if next.is_ascii_punctuation() => (Token::Escape, start + 2),
            [b'`', ..] => {
                let length = run_length(raw, start);
                ticks.close(start, length).map_or((Token::Plain, start + length), |end| (Token::Code, end))
            }
            [b'<', b'!', b'-', b'-', ..] if start + 4 <= last_comment_end => {
                (Token::Comment, raw[start + 4..].find("-->").map_or(raw.len(), |end| start + end + 7))
            }
            _ => (Token::Plain, memchr::memchr3(b'\\', b'`', b'<', &rest[1..]).map_or(raw.len(), |n| start + 1 + n)),
        };
        at = end;
        Some((token, start..end))
    })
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
    for (token, span) in tokens(&joined) {
        let piece = &joined[span];
        match token {
            Token::Escape => out.push_str(&piece[1..]),
            Token::Code => out.push_str(piece),
            Token::Comment => out.truncate(out.trim_end_matches(' ').len()),
            Token::Plain if after_comment && out.is_empty() => decode_plain(piece.trim_start(), &mut out),
            Token::Plain => decode_plain(piece, &mut out),
        }
        after_comment = matches!(token, Token::Comment);
    }
    out
}

/// Soft-wrapped lines become one; sub-items, paragraphs and fenced code keep their breaks.
fn join_lines(raw: &str) -> String {
    let mut out = String::with_capacity(raw.len());
    let (mut keep_break, mut fenced) = (false, false);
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

fn decode_plain(piece: &str, out: &mut String) {
    let mut rest = piece;
    if let Some(after) = ["<br>", "<br/>", "<br />"].iter().find_map(|tag| piece.strip_prefix(tag)) {
        out.push('\n');
        rest = after;
    }
    let mut parts = rest.split('&');
    out.extend(parts.next());
    for part in parts {
        let reference = part.split_once(';').and_then(|(name, after)| {
            let c = match name {
                "mdash" => '—',
                "amp" => '&',
                "lt" => '<',
                "gt" => '>',
                _ => char::from_u32(name.strip_prefix('#').filter(|n| !n.starts_with('+'))?.parse().ok()?)?,
            };
            Some((c, after))
        });
        let (c, after) = reference.unwrap_or(('&', part));
        out.push(c);
        out.push_str(after);
    }
}

/// Each place where `separator` stands outside code spans, comments and escapes.
pub fn separators<'a>(raw: &'a str, separator: &'a str) -> impl Iterator<Item = usize> + 'a {
    tokens(if raw.contains(separator) { raw } else { "" })
        .filter(|(token, _)| matches!(token, Token::Plain))
        .flat_map(move |(_, span)| raw[span.clone()].match_indices(separator).map(move |(at, _)| span.start + at))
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
    tokens(raw)
        .filter(|(token, _)| matches!(token, Token::Comment))
        .map(|(_, span)| raw[span.start + 4..span.end - 3].trim())
}

/// The content of each code span, with the span's place.
pub fn code_spans(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    tokens(text).filter(|(token, _)| matches!(token, Token::Code)).map(|(_, span)| {
        let ticks = run_length(text, span.start);
        let inner = &text[span.start + ticks..span.end - ticks];
        (span, inner.strip_prefix(' ').and_then(|rest| rest.strip_suffix(' ')).unwrap_or(inner))
    })
}

/// `text` as a code span, with a fence longer than any run of backticks inside it.
pub fn code(text: &str) -> String {
    let fence = "`".repeat(Backticks::of(text).0.into_keys().max().unwrap_or(0) + 1);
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
    fn wrapped_lines_join_and_comments_drop() {
        assert_eq!(decode("one\n  two <!-- pinned -->\n  - three"), "one two\n- three");
    }
}
