//! What example code in a `sources` file takes from the project: calls, qualified names and settings keys.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::text::word_list::is_listed;

/// Blocks that show no code of today.
const NOT_CODE: &str = "markdown md mdx mermaid plantuml diff patch log output csv http";
/// In these, `name = value` is a setting and no variable.
const SETTINGS: &str = "toml ini env dotenv properties conf cfg";
const DECLARING: &str = "let const var val mut def defp defmodule fn func fun function class struct enum interface \
    type trait module local as for";
const COMMENT_STARTS: [&str; 5] = ["//", "# ", "-- ", "/*", "<!--"];
/// A comment that opens with one of these shows how not to do it, up to one that opens with one of [`WANTED`].
const UNWANTED: &str = "❌ ✗ bad wrong incorrect don't never avoid before old deprecated";
const WANTED: &str = "✅ ✓ good right correct do prefer after new instead";

/// A string, which is passed over, or a name with its owners.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""[^"]*"|'[^']*'|[A-Za-z_][A-Za-z0-9_]*(?:(?:\.|::)[A-Za-z_][A-Za-z0-9_]*)*"#)
        .expect("the pattern is valid")
});

/// Reads one block, a line at a time.
pub struct Example<'a> {
    is_settings: bool,
    /// What the example itself declares or assigns to.
    own: HashSet<&'a str>,
    reported: HashSet<&'a str>,
    is_unwanted: bool,
}

impl<'a> Example<'a> {
    /// `None` if the language is not one of code or settings.
    pub fn new(language: &str, block: &'a str) -> Option<Self> {
        if is_listed(language, NOT_CODE) {
            return None;
        }
        let is_settings = is_listed(language, SETTINGS);
        let mut own = HashSet::new();
        for code in block.lines().map(without_comment).filter(|_| !is_settings) {
            let mut previous = "";
            for token in TOKEN.find_iter(code) {
                let after = code[token.end()..].trim_start();
                // A comma at the end makes it a key in a table, or a named argument.
                let is_assigned = (after.starts_with("= ") || after.starts_with(":=")) && !code.ends_with([',', '{']);
                let is_parameter = after.starts_with(": ") && token.start() > 0;
                if is_assigned || is_parameter || is_listed(previous, DECLARING) {
                    own.insert(token.as_str());
                }
                previous = token.as_str();
            }
        }
        Some(Self { is_settings, own, reported: HashSet::new(), is_unwanted: false })
    }

    /// The first name in the block's next line that may be the project's, and that no earlier line gave.
    pub fn name_in(&mut self, line: &'a str) -> Option<String> {
        let code = without_comment(line);
        let comment = line.trim()[code.len()..].trim_start_matches(['/', '#', '-', '*', ' ']);
        let opening = comment.split([' ', ':', ',', '\u{fe0f}']).next().unwrap_or_default().to_lowercase();
        let speaks_against = !opening.is_empty() && is_listed(&opening, UNWANTED);
        if code.is_empty() {
            self.is_unwanted = speaks_against || (self.is_unwanted && !is_listed(&opening, WANTED));
        }
        if self.is_unwanted || speaks_against || code.starts_with(['`', '~']) {
            return None;
        }
        for token in TOKEN.find_iter(code) {
            let after = &code[token.end()..];
            let is_called = after.starts_with('(');
            let name = if token.start() == 0 && self.is_key(after) {
                Some(token.as_str().trim_matches(['"', '\''])).filter(|key| is_telling(key) && !self.own.contains(key))
            } else {
                self.used_name(token.as_str(), is_called)
            };
            if let Some(name) = name.filter(|name| self.reported.insert(name)) {
                return Some(if is_called { format!("{name}()") } else { name.to_owned() });
            }
        }
        None
    }

    /// Whether `after`, which follows the first word of a line, makes that word a key.
    fn is_key(&self, after: &str) -> bool {
        let is_assigned = after.trim_start().starts_with('=') && (self.is_settings || after.ends_with([',', '{']));
        is_assigned || after == ":" || after.starts_with(": ")
    }

    /// What `token` names outside the example. Of a call on one of its variables, that is the method alone.
    fn used_name(&self, token: &'a str, is_called: bool) -> Option<&'a str> {
        let first = token.split(['.', ':']).next()?;
        let last = token.rsplit(['.', ':']).next()?;
        if token.starts_with(['"', '\'']) || self.own.contains(token) || self.own.contains(last) {
            return None;
        }
        let has_known_owner = first != token
            && !self.own.contains(first)
            && (first.starts_with(char::is_uppercase) || token.contains("::"));
        if has_known_owner { Some(token) } else { Some(last).filter(|last| is_called && is_telling(last)) }
    }
}

fn without_comment(line: &str) -> &str {
    let line = line.trim();
    let end = COMMENT_STARTS.iter().filter_map(|start| line.find(start)).min().unwrap_or(line.len());
    line[..end].trim_end()
}

/// Whether it is one name of several words. A single word is as likely the language's or a library's.
fn is_telling(name: &str) -> bool {
    let has_parts = name.trim_matches('_').contains('_') || name.chars().skip(1).any(char::is_uppercase);
    has_parts && name.chars().all(|next| next.is_alphanumeric() || next == '_')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_example_names_what_it_uses_and_not_what_it_declares() {
        let cases: [(&str, &str, &[&str]); 10] = [
            ("ts", "const newOrder = await orders.createOrder(userName);", &["createOrder()"]),
            ("ruby", "puts ::CLI::UI.fmt(\"see other_call()\")", &["CLI::UI.fmt()"]),
            ("elixir", "use Shop.Case\nassert_paid(order)\nassert_paid(other)", &["Shop.Case", "assert_paid()"]),
            ("python", "def my_step():\n    row_count = 1\nmy_step() # old_call()", &[]),
            ("lua", "diff_provider = \"auto\", -- or native\nlocal_value = 1", &["diff_provider"]),
            ("toml", "[pool]\nmax_size = 3\nname = \"a\"", &["max_size"]),
            ("json", "{\n  \"maxSize\": 3\n}", &["maxSize"]),
            ("js", "// Bad\noldCall();\n// Good\nnewCall();", &["newCall()"]),
            ("js", "oldCall(); // ❌ slow\nnewCall();", &["newCall()"]),
            ("diff", "-old_call()", &[]),
        ];
        for (language, block, expected) in cases {
            let mut example = Example::new(language, block);
            let names: Vec<String> = block.lines().filter_map(|line| example.as_mut()?.name_in(line)).collect();
            assert_eq!(names, expected, "{block}");
        }
    }
}
