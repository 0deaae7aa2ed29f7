//! Cursor's tools, under the names that its database and its transcripts have given them.

use serde_json::Value;

use crate::agents::content::{input_of, patched_files};
use crate::transcript::{Call, FileUse};

/// Without case, underscores or a version.
const READING: [&str; 2] = ["read", "readfile"];
const CHANGING: [&str; 11] = [
    "write",
    "writefile",
    "edit",
    "editfile",
    "multiedit",
    "strreplace",
    "searchreplace",
    "delete",
    "deletefile",
    "editnotebook",
    "reapply",
];
const PATH_ARGUMENTS: [&str; 7] =
    ["targetFile", "relativeWorkspacePath", "target_file", "file_path", "path", "target_notebook", "effectiveUri"];
const QUERY_ARGUMENTS: [&str; 4] = ["globPattern", "glob_pattern", "searchTerm", "search_term"];
/// How the names of the tools of `brain`'s own server begin.
const OWN_SERVER: [&str; 3] = ["mcp-brain-", "mcp-user-brain-", "mcp_user-brain_"];

/// `arguments` are the forms in which they were recorded, the best first.
pub(super) fn call(id: u64, tool: &str, arguments: &[Value]) -> Call {
    let argument = |names: &[&str]| arguments.iter().find_map(|form| names.iter().find_map(|name| form[name].as_str()));
    let kind = tool.trim_end_matches("_v2").replace('_', "").to_lowercase();
    let files = match argument(&PATH_ARGUMENTS) {
        Some(path) if READING.contains(&kind.as_str()) => vec![FileUse::read(path)],
        Some(path) if CHANGING.contains(&kind.as_str()) || kind == "applypatch" => vec![FileUse::changed(path)],
        _ if kind == "applypatch" => {
            patched_files(arguments.iter().find_map(Value::as_str).or(argument(&["patch"])).unwrap_or_default())
        }
        _ => Vec::new(),
    };
    let input = arguments.iter().map(input_of).find(|input| !input.is_empty());
    let input = input.unwrap_or_else(|| argument(&QUERY_ARGUMENTS).unwrap_or_default().to_owned());
    let name = match (OWN_SERVER.iter().find_map(|start| tool.strip_prefix(start)), tool) {
        (Some(own), _) => format!("mcp__brain__{own}"),
        // A tool that runs commands is known by its name.
        (None, "run_terminal_cmd") => "run_terminal_command".to_owned(),
        (None, "") if argument(&["command"]).is_some() => "run_terminal_command".to_owned(),
        (None, "") => "tool".to_owned(),
        (None, _) => tool.to_owned(),
    };
    Call { id, name, input, files }
}
