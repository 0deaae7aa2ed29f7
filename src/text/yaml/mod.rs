//! YAML or JSON as a tree whose scalars are the text that was typed: `1.10` and `no` stay as they are.

mod comments;
mod events;
mod json;
mod node;

use std::collections::HashSet;

pub use comments::lost_to_comment;
pub use node::{Fields, Node, one_of, unknown};

use crate::error::{Error, Result};

/// The largest record or settings file, before and after aliases are expanded.
pub const MAX_BYTES: usize = 1 << 20;
/// Far more than any record needs, and little enough for the stack.
const MAX_DEPTH: usize = 64;

pub fn parse(text: &str) -> Result<Node> {
    if text.len() > MAX_BYTES {
        return Err(too_large());
    }
    let text = without_fence(text);
    // JSON is nearly YAML, but its strings may hold characters that YAML refuses or takes for line breaks.
    let is_json = text.trim_start().starts_with('{') && json::is_valid(text);
    let tree = if is_json { json::read(text) } else { events::read(text) };
    tree.map_err(|problem| problem.into_error(text))
}

pub fn too_large() -> Error {
    Error::new("it is larger than the limit of 1 MB").hint("Shorten it, or save it as several sessions.")
}

/// An agent's answer, or an example from a page, comes in a code fence. The line break that ends the opening fence
/// stays, so that lines keep their numbers.
fn without_fence(text: &str) -> &str {
    let fenced = text.trim().strip_prefix("```").and_then(|rest| rest[rest.find('\n')?..].strip_suffix("```"));
    fenced.unwrap_or(text)
}

/// A line and a column, both counted from 1.
#[derive(Debug, Clone, Copy)]
struct Position {
    line: usize,
    column: usize,
}

/// Why a text cannot be read, and where.
struct Problem {
    cause: Cause,
    at: Position,
}

enum Cause {
    Syntax(String),
    TooDeep,
    TooManyAliases,
    RepeatedKey(String),
}

impl Problem {
    fn into_error(self, text: &str) -> Error {
        let error = match self.cause {
            Cause::Syntax(message) => Error::new(message).hint(syntax_hint(text, self.at)),
            Cause::TooDeep => {
                Error::new(format!("nested deeper than the limit of {MAX_DEPTH} levels")).hint("Flatten it.")
            }
            Cause::TooManyAliases => Error::new("aliases expand it past the limit of 1 MB").hint("Use fewer aliases."),
            Cause::RepeatedKey(key) => node::given_twice(&key),
        };
        Error { message: format!("{error} at line {} column {}", self.at.line, self.at.column), ..error }
    }
}

fn syntax_hint(text: &str, at: Position) -> &'static str {
    let line = text.lines().nth(at.line.saturating_sub(1)).unwrap_or_default();
    if has_bad_escape(line) {
        "Between double quotes, a backslash starts an escape. Put a pattern or a Windows path in single quotes."
    } else if text.contains(":\u{a0}") {
        "A colon is followed by a no-break space, as in copied text. Type a plain space."
    } else if text.contains("\n\t") {
        "A line is indented with a tab. YAML needs spaces."
    } else {
        "Give YAML or JSON. In YAML, quote text that holds `: ` or starts with punctuation."
    }
}

/// Whether a backslash after a double quote of `line` is followed by something that YAML has no escape for.
fn has_bad_escape(line: &str) -> bool {
    const SHORT_ESCAPES: &str = "0abtnvfre \t\"/\\N_LP";
    let Some((_, quoted)) = line.split_once('"') else { return false };
    let mut signs = quoted.chars();
    while signs.any(|sign| sign == '\\') {
        let is_escape = match signs.next() {
            // These take a character's number, in at least two digits.
            Some('x' | 'u' | 'U') => signs.clone().take(2).all(|digit| digit.is_ascii_hexdigit()),
            Some(sign) => SHORT_ESCAPES.contains(sign),
            None => true,
        };
        if !is_escape {
            return true;
        }
    }
    false
}

/// A map as it is being read.
#[derive(Default)]
struct MapBuilder {
    entries: Vec<(String, Node)>,
    keys: HashSet<String>,
}

impl MapBuilder {
    fn insert(&mut self, key: String, value: Node) -> Result<(), Cause> {
        if !self.keys.insert(key.clone()) {
            return Err(Cause::RepeatedKey(key));
        }
        self.entries.push((key, value));
        Ok(())
    }

    fn finish(self) -> Node {
        Node::Map(self.entries)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(source: &str) -> Vec<String> {
        parse(source).unwrap().fields(&["a", "b"]).unwrap().texts("a").unwrap()
    }

    #[track_caller]
    fn assert_refused(source: &str, cause: &str) {
        let error = parse(source).unwrap_err();
        assert!(error.message.contains(cause) && error.hint.is_some(), "{error:?}");
    }

    #[test]
    fn scalars_keep_their_spelling() {
        let fenced = "```yaml\r\na: [1.10, true, 007x]\r\n```\r\n";
        for source in ["a: [1.10, true, 007x]", r#"{"a": [1.10, true, "007x"]}"#, fenced] {
            assert_eq!(texts(source), ["1.10", "true", "007x"]);
        }
    }

    #[test]
    fn only_a_bare_null_is_missing() {
        assert_eq!(texts("a: [~, null, NULL, 'null', !!str null, nil]"), ["null", "null", "nil"]);
        assert_eq!(texts(r#"{"a": [null, "null", ""]}"#), ["null"]);
        assert_eq!(parse("a:").unwrap(), Node::Map(vec![("a".into(), Node::Null)]));
        for empty in ["", "# nothing\n", "---\n"] {
            assert_eq!(parse(empty).unwrap(), Node::Null);
        }
    }

    #[test]
    fn loose_layouts_that_common_parsers_accept_are_read() {
        assert_eq!(texts("a: [\none,\ntwo\n]"), ["one", "two"]);
        assert_eq!(texts("a: \"one\ntwo\""), ["one two"]);
        assert_eq!(texts("a:\tone"), ["one"]);
        assert_eq!(texts("\u{feff}a: one"), ["one"]);
        assert_eq!(texts("{\n\t\"a\": \"\\ud83d\\ude00\u{7f}\"\n}"), ["😀\u{7f}"]);
    }

    #[test]
    fn an_alias_repeats_its_anchor() {
        assert_eq!(texts("b: &both [one, two]\na: *both"), ["one", "two"]);
        assert_eq!(texts("a: [&word one, *word, two]"), ["one", "one", "two"]);
    }

    #[test]
    fn limits_are_named() {
        for depth in [70, 400_000] {
            let nested = "[".repeat(depth) + &"]".repeat(depth);
            assert_refused(&format!("a: {nested}"), "64 levels");
            assert_refused(&format!("{{\"a\": {nested}}}"), "64 levels");
            assert_refused(&"- ".repeat(depth), "64 levels");
        }
        assert_refused("a: &a [*a]", "64 levels");
        assert_refused(&format!("a: &a {}\nb: [{}]", "x".repeat(10_000), "*a, ".repeat(500)), "1 MB");
    }

    #[test]
    fn what_would_lose_text_is_refused_with_its_line() {
        assert_refused("a: 1\na: 2", "`a` is given twice at line 2 column 1");
        assert_refused("{\"a\": 1,\n\"a\": 2}", "`a` is given twice at line 2");
        assert_refused("a: 1\nb: !important fix", "`!important` for a tag");
        assert_refused("a: 1\n---\nb: 2", "second document starts at line 2");
        assert_refused("a: 1\nb: one: two", "at line 2");
        assert_refused("a: 1\n[b]: 2", "at line 2");
    }

    #[test]
    fn a_backslash_between_double_quotes_calls_for_single_ones() {
        let hint = |source: &str| parse(source).unwrap_err().hint.unwrap();
        for source in [r#"redact: ["ACME-\d+"]"#, "a: 1\nredact:\n  - \"\\bid\\.x\"\n", r#"a: "C:\Users\dev""#] {
            assert!(hint(source).contains("single quotes"), "{source}");
        }
        assert!(!hint(r#"a: "one\n" two: three"#).contains("single quotes"));
    }

    #[test]
    fn a_tab_in_the_indentation_is_pointed_out() {
        assert!(parse("a:\n\t- one").unwrap_err().hint.unwrap().contains("tab"));
    }
}
