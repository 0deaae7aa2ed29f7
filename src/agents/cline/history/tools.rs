//! What the tools of Cline, in all its versions, and of its forks were asked to do.

use serde_json::Value;

use crate::agents::content::{input_of, patch_in, patched_files};
use crate::agents::tools::{files_used, of_server, takes_patch};
use crate::text::shell_word;
use crate::transcript::Call;

/// Models name an argument in many ways, and Cline takes them all.
const PATH_FIELDS: [&str; 6] = ["path", "file_path", "filePath", "files", "file_paths", "paths"];

pub fn call_of(id: u64, tool: &str, arguments: &Value) -> Call {
    let files = if takes_patch(tool) {
        patched_files(patch_in(arguments).unwrap_or_default())
    } else {
        files_used(tool, paths_in(arguments))
    };
    let input = match tool {
        "search_codebase" => {
            listed(&arguments["queries"]).iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" ")
        }
        "search_files" => arguments["regex"].as_str().unwrap_or_default().to_owned(),
        "fetch_web_content" => input_of(&arguments["requests"][0]),
        // Its `command` is not one for a shell.
        "run_slash_command" => String::new(),
        _ => input_of(arguments),
    };
    Call { id, name: name_of(tool, arguments), input, files }
}

/// A tool of an MCP server gets the name that other agents give it, by which `brain` knows its own.
fn name_of(tool: &str, arguments: &Value) -> String {
    match (arguments["server_name"].as_str(), arguments["tool_name"].as_str()) {
        (Some(server), Some(own_name)) if tool == "use_mcp_tool" => of_server(server, own_name),
        _ if tool.starts_with("mcp--") => tool.replace("--", "__"),
        _ if tool.contains("__") && !tool.starts_with("mcp__") => format!("mcp__{tool}"),
        _ => tool.to_owned(),
    }
}

/// The items of a list, or any other value as a list of one.
pub fn listed(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn paths_in(arguments: &Value) -> Vec<&str> {
    match arguments {
        Value::String(path) if !path.is_empty() => vec![path],
        Value::Array(items) => items.iter().flat_map(paths_in).collect(),
        Value::Object(fields) => {
            PATH_FIELDS.iter().find_map(|name| fields.get(*name)).map(paths_in).unwrap_or_default()
        }
        _ => Vec::new(),
    }
}

/// What `run_commands` was to run. A command is a line for the shell, or a program with its arguments.
pub fn commands_in(arguments: &Value) -> Vec<String> {
    let line_of = |command: &Value| {
        let mut line = command.as_str().map_or_else(|| input_of(command), str::to_owned);
        for word in listed(&command["args"]).iter().filter_map(Value::as_str) {
            line.extend([" ", &shell_word(word)]);
        }
        line
    };
    listed(arguments.get("commands").unwrap_or(arguments)).iter().map(line_of).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::transcript::FileUse;

    #[test]
    fn arguments_are_understood_in_every_shape_that_cline_takes() {
        for arguments in [json!({"files": [{"path": "a.rs"}]}), json!({"file_paths": "a.rs"}), json!(["a.rs"])] {
            assert_eq!(call_of(0, "read_files", &arguments).files, [FileUse::read("a.rs")]);
        }
        assert_eq!(commands_in(&json!({"commands": ["ls", {"command": "git", "args": ["log"]}]})), ["ls", "git log"]);
        assert_eq!(commands_in(&json!({"cmd": "make"})), ["make"]);
    }

    #[test]
    fn a_call_of_brain_is_known_under_each_of_its_names() {
        let arguments = json!({"server_name": "brain", "tool_name": "search"});
        for tool in ["brain__search", "mcp--brain--search", "use_mcp_tool"] {
            assert_eq!(call_of(0, tool, &arguments).name, "mcp__brain__search");
        }
    }
}
