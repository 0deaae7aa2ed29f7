//! The settings above a memory or a rule. They are read line by line, since tools write `globs: *.ts`, which is no
//! valid YAML.

use crate::document::outline;
use crate::text::BOM;

/// Under these keys Cursor, Copilot, Claude Code and Cline name the files that a rule is for.
const SCOPE_KEYS: [&str; 3] = ["globs", "applyto", "paths"];
const EVERY_FILE: [&str; 4] = ["*", "**", "**/*", "**/*.*"];

#[derive(Debug, Default)]
pub struct FrontMatter {
    settings: Vec<Entry>,
}

#[derive(Debug)]
struct Entry {
    /// In lower case. A nested key counts like any other.
    key: String,
    indent: usize,
    /// What follows the colon, and then each line that continues it.
    lines: Vec<String>,
}

impl FrontMatter {
    pub fn of(text: &str) -> Self {
        let text = at_top(text);
        let lines: Vec<&str> = text[..outline::body_start(text)].lines().collect();
        let [_, inside @ .., _] = &lines[..] else { return Self::default() };
        let mut settings: Vec<Entry> = Vec::new();
        for line in inside.iter().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#')) {
            let indent = line.len() - line.trim_start().len();
            let is_key = |key: &str| key.starts_with(char::is_alphabetic) && !key.contains([' ', '/', '*']);
            let continues = settings.last().is_some_and(|last| indent > last.indent && !last.lines[0].is_empty());
            match line.trim().split_once(':').filter(|(key, _)| is_key(key.trim_end()) && !continues) {
                Some((key, value)) => {
                    let key = key.trim_end().to_lowercase();
                    settings.push(Entry { key, indent, lines: vec![value.trim().to_owned()] });
                }
                None => {
                    if let Some(last) = settings.last_mut() {
                        last.lines.push(line.trim().to_owned());
                    }
                }
            }
        }
        Self { settings }
    }

    /// The value on one line, unless it is empty. `key` is in lower case.
    pub fn value(&self, key: &str) -> Option<String> {
        let entry = self.settings.iter().find(|entry| entry.key == key)?;
        let is_words = |line: &&str| !matches!(*line, "" | ">" | ">-" | "|" | "|-");
        let lines: Vec<&str> = entry.lines.iter().map(String::as_str).filter(is_words).collect();
        Some(unquoted(&lines.join(" ")).replace("\\\"", "\"")).filter(|value| !value.is_empty())
    }

    /// The paths and globs that the file applies to. Empty if it applies everywhere.
    pub fn scope(&self) -> Vec<String> {
        if self.value("alwaysapply").is_some_and(|value| value.eq_ignore_ascii_case("true")) {
            return Vec::new();
        }
        let entries = self.settings.iter().filter(|entry| SCOPE_KEYS.contains(&entry.key.as_str()));
        let mut globs = Vec::new();
        for line in entries.flat_map(|entry| &entry.lines) {
            let line = line.split(" #").next().unwrap_or_default().trim();
            let line = line.strip_prefix("- ").unwrap_or(line);
            let is_list = line.starts_with('[') && (line.ends_with([']', ',']) || line == "[");
            let line = if is_list || line == "]" { line.trim_matches(['[', ']']) } else { line };
            for glob in split_outside_braces(line) {
                let glob = glob.trim().trim_matches(['"', '\'']).trim_start_matches("./").replace(", ", ",");
                globs.extend((!matches!(glob.as_str(), "" | "null")).then_some(glob));
            }
        }
        if globs.iter().any(|glob| EVERY_FILE.contains(&glob.as_str())) { Vec::new() } else { globs }
    }
}

/// `text` without any blank lines that would hide its front matter.
pub(super) fn at_top(text: &str) -> &str {
    let rest = text.trim_start_matches([BOM, '\r', '\n', ' ']);
    if outline::body_start(rest) > 0 { rest } else { text }
}

fn unquoted(value: &str) -> &str {
    ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(value)
}

/// The comma in `*.{ts,tsx}` parts nothing.
fn split_outside_braces(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    list.split(move |character| {
        depth += i32::from(character == '{') - i32::from(character == '}');
        character == ',' && depth <= 0
    })
}
