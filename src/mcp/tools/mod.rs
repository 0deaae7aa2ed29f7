//! The tools, by subject.
//!
//! A tool is a struct of arguments and a `#[tool]` method of [`Server`] in one of these files. Their doc comments are
//! the descriptions that agents read. A new file also adds its router to [`ROUTER`].

mod knowledge;
mod notes;
mod review;
mod saving;
mod search;
mod team_mode;
mod tidy;

use std::sync::{Arc, LazyLock};

use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::model::Tool;
pub use saving::Previews;

use super::{Server, schema};

/// Every tool, with its description on one line and its schema made simple.
pub static ROUTER: LazyLock<ToolRouter<Server>> = LazyLock::new(|| {
    let mut router = Server::knowledge_tools()
        + Server::search_tools()
        + Server::note_tools()
        + Server::review_tools()
        + Server::saving_tools()
        + Server::tidy_tools();
    for route in router.map.values_mut() {
        let tool = &mut route.attr;
        tool.description = tool.description.as_ref().map(|lines| lines.replace('\n', " ").into());
        tool.input_schema = Arc::new(schema::simplified(&tool.input_schema));
    }
    router
});

/// The order in which a session needs the tools. One that is not named here is listed after these.
const ORDER: &[&str] = &[
    "get_briefing",
    "get_session_history",
    "search_sessions",
    "get_related_sessions",
    "recall",
    "why",
    "log_decision",
    "log_file_reference",
    "log_finding",
    "list_unsaved_sessions",
    "read_session",
    "preview_save",
    "preview_tidy",
    "confirm_save",
];

pub fn list() -> Vec<Tool> {
    let mut tools = ROUTER.list_all();
    tools.sort_by_key(|tool| ORDER.iter().position(|name| *name == tool.name).unwrap_or(ORDER.len()));
    tools
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_tool_is_described_in_full() {
        for tool in list() {
            let tool = json!(tool);
            let name = &tool["name"];
            assert!(tool["description"].is_string(), "{name} needs a doc comment");
            for hint in ["readOnlyHint", "destructiveHint", "openWorldHint"] {
                assert!(tool["annotations"][hint].is_boolean(), "{name} needs {hint}");
            }
            for (argument, schema) in tool["inputSchema"]["properties"].as_object().unwrap() {
                assert!(schema["type"].is_string(), "{argument} of {name} needs one plain type");
                assert!(schema["description"].is_string(), "{argument} of {name} needs a doc comment");
            }
        }
    }
}
