//! Adds the MCP server to settings in TOML, and takes it out.
//!
//! `toml_edit` reads the file. The table is added and cut as text, since that library rewrites line endings.

use std::ops::Range;

use serde_json::json;
use toml_edit::{Array, DocumentMut, Item, TomlError};

use super::blocks;
use super::pieces::{SERVER_NAME, is_brain, name_is_taken};
use crate::agents::wiring::TomlServer;
use crate::document::splice::{line_ending, with_line_ending};
use crate::error::{Error, Result};

const SERVERS: &str = "mcp_servers";
const HEADER: &str = "[mcp_servers.brain]";
/// `command`, `args` and `env_vars`, each on one line.
const KEYS_WRITTEN: usize = 3;

pub fn add(text: &str, server: &TomlServer) -> Result<String> {
    let mut document = parse(text)?;
    if let Some(own) = installed(&document).filter(|own| program_of(own) == Some(server.program.as_str())) {
        let listed = own.get("env_vars").and_then(Item::as_array);
        let is_listed = |name: &str| listed.into_iter().flatten().any(|own| own.as_str() == Some(name));
        let missing: Vec<&String> = server.variables.iter().filter(|name| !is_listed(name)).collect();
        if missing.is_empty() {
            return Ok(text.to_owned());
        }
        // What the user has added to the table stays.
        let list = document[SERVERS][SERVER_NAME]["env_vars"].or_insert(toml_edit::value(Array::new()));
        list.as_array_mut().ok_or_else(|| Error::new("its `env_vars` is not a list"))?.extend(missing);
        let grown = document.to_string().replace("\r\n", "\n");
        return Ok(with_line_ending(&grown, line_ending(text)));
    }
    let rest = remove(text)?;
    if installed(&parse(&rest)?).is_some() {
        return Err(name_is_taken());
    }
    // JSON's strings, and lists of them, are TOML too.
    let program = json!(server.program);
    let variables = json!(server.variables);
    let table = format!("{HEADER}\ncommand = {program}\nargs = [\"mcp\"]\nenv_vars = {variables}\n");
    let grown = blocks::append(&rest, &table);
    if parse(&grown).is_err() {
        return Err(Error::new(format!("its `{SERVERS}` is written inline; run `{}`", server.fallback_command)));
    }
    Ok(grown)
}

pub fn remove(text: &str) -> Result<String> {
    let mut document = parse(text)?;
    let Some(server) = installed(&document).filter(|server| program_of(server).is_some_and(is_brain)) else {
        return Ok(text.to_owned());
    };
    if let Some(span) = span_as_written(text, server) {
        return Ok(blocks::cut(text, span));
    }
    if let Some(servers) = document[SERVERS].as_table_like_mut() {
        servers.remove(SERVER_NAME);
    }
    Ok(document.to_string())
}

/// Where the table is, if it still has the lines that [`add`] gave it.
fn span_as_written(text: &str, server: &Item) -> Option<Range<usize>> {
    if server.as_table()?.len() != KEYS_WRITTEN {
        return None;
    }
    let start = text.find(HEADER)?;
    let length: usize = text[start..].split_inclusive('\n').take(1 + KEYS_WRITTEN).map(str::len).sum();
    let last_line = text[start..].lines().nth(KEYS_WRITTEN)?;
    (last_line.starts_with("env_vars") && last_line.ends_with(']')).then_some(start..start + length)
}

fn parse(text: &str) -> Result<DocumentMut> {
    text.parse().map_err(not_toml)
}

pub fn not_toml(cause: TomlError) -> Error {
    Error::new(format!("it does not parse: {}", cause.message().trim()))
}

fn installed(document: &DocumentMut) -> Option<&Item> {
    document.get(SERVERS)?.get(SERVER_NAME)
}

fn program_of(server: &Item) -> Option<&str> {
    server.get("command")?.as_str()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn server(program: &str) -> TomlServer {
        TomlServer { program: program.to_owned(), variables: vec!["BRAIN_HOME".to_owned()], fallback_command: "add it" }
    }

    #[test]
    fn the_table_follows_a_moved_program_and_goes_without_a_trace() {
        let own = "# Mine\r\nmodel = 'x'\r\n";
        let first = add(own, &server("/old/brain")).unwrap();
        let moved = add(&first, &server("/new/brain")).unwrap();
        assert_eq!(moved, first.replace("/old/", "/new/"));
        assert_eq!(remove(&moved).unwrap(), own);
    }

    #[test]
    fn someone_elses_server_and_an_inline_table_are_refused() {
        let refusal = |text| add(text, &server("brain")).unwrap_err().message;
        assert!(refusal("[mcp_servers.brain]\ncommand = 'other'\n").contains("another `brain`"));
        assert!(refusal("mcp_servers = {}\n").contains("run `add it`"));
    }
}
