//! Adds hooks to the list `hooks` of settings in TOML, and takes them out. Both are done as text.

use std::ops::Range;

use serde_json::json;
use toml_edit::{Document, Item, TableLike};

use super::blocks;
use super::pieces::is_hook_command;
use super::toml_server::not_toml;
use crate::agents::wiring::Hook;
use crate::error::{Error, Result};

const LIST: &str = "hooks";

pub fn add(text: &str, hooks: &[Hook]) -> Result<String> {
    let document = Document::parse(text).map_err(not_toml)?;
    let installed = entries(&document);
    let is_installed = |hook: &Hook| {
        installed.iter().any(|entry| {
            entry.text("event") == Some(hook.event)
                && entry.text("command") == Some(&hook.command)
                && entry.text("matcher") == hook.matcher.as_deref()
        })
    };
    if hooks.iter().all(is_installed) {
        return Ok(text.to_owned());
    }
    let mut text = remove(text)?;
    let list = Document::parse(&text).map_err(not_toml)?.get(LIST).cloned();
    match list {
        None | Some(Item::ArrayOfTables(_)) => {
            for hook in hooks {
                text = blocks::append(&text, &format!("[[{LIST}]]\n{}\n", fields(hook).join("\n")));
            }
        }
        Some(list) => {
            let brackets = list.as_array().and_then(|list| list.span());
            let brackets = brackets.ok_or_else(|| Error::new(format!("its `{LIST}` is not a list")))?;
            let inline: String = hooks.iter().map(|hook| format!("{{ {} }},", fields(hook).join(", "))).collect();
            text.insert_str(brackets.start + 1, &inline);
        }
    }
    Ok(text)
}

pub fn remove(text: &str) -> Result<String> {
    let document = Document::parse(text).map_err(not_toml)?;
    let mut rest = text.to_owned();
    for entry in entries(&document).iter().rev().filter(|entry| entry.text("command").is_some_and(is_hook_command)) {
        let Range { start, end } = entry.span;
        let after = &rest[end..];
        if entry.is_inline {
            let comma = after.trim_start().strip_prefix(',').map_or(0, |beyond| after.len() - beyond.len());
            rest.replace_range(start..end + comma, "");
        } else {
            let rest_of_line = after.find('\n').map_or(after.len(), |at| at + 1);
            rest = blocks::cut(&rest, start..end + rest_of_line);
        }
    }
    Ok(rest)
}

/// JSON's strings are TOML too.
fn fields(hook: &Hook) -> Vec<String> {
    let mut fields = vec![format!("event = {}", json!(hook.event))];
    fields.extend(hook.matcher.iter().map(|matcher| format!("matcher = {}", json!(matcher))));
    fields.extend([format!("command = {}", json!(hook.command)), format!("timeout = {}", hook.timeout)]);
    fields
}

/// One hook in the file.
struct Entry<'a> {
    table: &'a dyn TableLike,
    /// Up to the end of its last value.
    span: Range<usize>,
    is_inline: bool,
}

impl Entry<'_> {
    fn text(&self, key: &str) -> Option<&str> {
        self.table.get(key)?.as_str()
    }
}

fn entries<'a>(document: &'a Document<&str>) -> Vec<Entry<'a>> {
    let list = document.get(LIST);
    let tables = list.and_then(Item::as_array_of_tables).into_iter().flatten().filter_map(|table| {
        let end = table.iter().filter_map(|(_, value)| Some(value.span()?.end)).max()?;
        Some(Entry { table, span: table.span()?.start..end, is_inline: false })
    });
    let inline = list
        .and_then(Item::as_array)
        .into_iter()
        .flatten()
        .filter_map(|value| Some(Entry { table: value.as_inline_table()?, span: value.span()?, is_inline: true }));
    tables.chain(inline).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hooks(program: &str) -> [Hook; 2] {
        [("Stop", None), ("PostToolUse", Some("Read|Bash".to_owned()))].map(|(event, matcher)| Hook {
            event,
            arguments: String::new(),
            command: format!("{program} hook stop"),
            timeout: 10,
            matcher,
        })
    }

    #[test]
    fn hooks_follow_a_moved_program_and_go_without_a_trace_from_any_kind_of_list() {
        for own in [
            "",
            "model = 'x'",
            "\u{feff}[[hooks]]\r\nevent = 'Stop'\r\ncommand = 'say bye' # loud\r\n\r\n[models.x]\r\na = 1\r\n",
            "hooks = []\n[models.x]\n",
            "hooks = [\n  { event = 'Stop', command = 'say bye' },\n]\n",
        ] {
            let first = add(own, &hooks("/old/brain")).unwrap();
            assert_eq!(entries(&Document::parse(&*first).unwrap()).len(), 2 + own.matches("say bye").count());
            assert_eq!(add(&first, &hooks("/old/brain")).unwrap(), first);
            let moved = add(&first, &hooks("/new/brain")).unwrap();
            assert_eq!(moved, first.replace("/old/", "/new/"));
            assert_eq!(remove(&moved).unwrap(), own);
        }
    }
}
