//! Cursor's tools, under the names that its database and its transcripts have given them.

use serde_json::Value;

use crate::agents::content::{input_of, patched_files};
use crate::agents::tools::{files_used, of_server, takes_patch};
use crate::transcript::Call;

const PATH_ARGUMENTS: [&str; 7] =
    ["targetFile", "relativeWorkspacePath", "target_file", "file_path", "path", "target_notebook", "effectiveUri"];
const QUERY_ARGUMENTS: [&str; 4] = ["globPattern", "glob_pattern", "searchTerm", "search_term"];
/// How the names of the tools of `brain`'s own server begin.
const OWN_SERVER: [&str; 3] = ["mcp-brain-", "mcp-user-brain-", "mcp_user-brain_"];

/// `arguments` are the forms in which they were recorded, the best first.
pub(super) fn call(id: u64, tool: &str, arguments: &[Value]) -> Call {
    let argument = |names: &[&str]| arguments.iter().find_map(|form| names.iter().find_map(|name| form[name].as_str()));
    let files = match argument(&PATH_ARGUMENTS) {
        None if takes_patch(tool) => {
            patched_files(arguments.iter().find_map(Value::as_str).or(argument(&["patch"])).unwrap_or_default())
        }
        path => files_used(tool, path),
    };
    let input = arguments.iter().map(input_of).find(|input| !input.is_empty());
    let input = input.unwrap_or_else(|| argument(&QUERY_ARGUMENTS).unwrap_or_default().to_owned());
    let name = match (OWN_SERVER.iter().find_map(|start| tool.strip_prefix(start)), tool) {
        (Some(own), _) => of_server("brain", own),
        // A tool that runs commands is known by its name.
        (None, "run_terminal_cmd") => "run_terminal_command".to_owned(),
        (None, "") if argument(&["command"]).is_some() => "run_terminal_command".to_owned(),
        (None, "") => "tool".to_owned(),
        (None, _) => tool.to_owned(),
    };
    Call { id, name, input, files }
}
