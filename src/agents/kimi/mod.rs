//! Kimi Code.

pub(super) mod history;

use std::path::PathBuf;

use serde_json::{Value, json};

use super::content::text_of;
use super::dialect::{HookDialect, HookEvent, Tools, fill, usual_answer};
use super::wiring::{Piece, Placement, Site};
use super::{Agent, Format, Machine};

pub(super) const NAME: &str = "kimi";
const FOLDER: &str = ".kimi-code";
const FOLDER_VARIABLE: &str = "KIMI_CODE_HOME";

const HOOKS: HookDialect = HookDialect {
    flag: Some(NAME),
    events: &[
        HookEvent::Start.as_usual(),
        HookEvent::Prompt.as_usual(),
        HookEvent::Tool.as_usual(),
        HookEvent::Stop.as_usual(),
        HookEvent::Compact.as_usual(),
        HookEvent::End.as_usual(),
    ],
    // Only its latest versions take context at the start, and all take it with a prompt.
    silent_events: &[HookEvent::Start.usual_name()],
    tools: Tools {
        reading: &["Read"],
        changing: &["Write", "Edit"],
        running: &["Bash"],
        path_arguments: &["path"],
        ..Tools::NONE
    },
    translate,
    answer,
    shows_messages: false,
    briefs_late: true,
    forgets_on_compacting: true,
    ..HookDialect::USUAL
};

fn translate(input: &mut Value) {
    input["prompt"] = json!(text_of(&input["prompt"]));
    fill(input, "tool_response", "/tool_output");
    if input["agent_id"] == "main" {
        input["agent_id"] = Value::Null;
    }
}

/// Plain text would reach the model too, but be shown to the user in full.
fn answer(event: &str, text: &str) -> Value {
    if event == HookEvent::Tool.usual_name() {
        return json!({"hookSpecificOutput": {"appendToolOutput": text}});
    }
    usual_answer(event, text)
}

pub struct Kimi;

impl Agent for Kimi {
    fn name(&self) -> &'static str {
        NAME
    }

    fn folders(&self, machine: &Machine) -> Vec<PathBuf> {
        history::folders(machine)
    }

    fn format(&self) -> Option<Format> {
        Some(Format(&Kimi))
    }

    fn folder_variable(&self) -> Option<&'static str> {
        Some(FOLDER_VARIABLE)
    }

    fn session_variable(&self) -> Option<&'static str> {
        Some("KIMI_CODE_SESSION_ID")
    }

    fn resume_command(&self) -> Option<&'static str> {
        Some("kimi --session")
    }

    fn project_folder(&self) -> Option<&'static str> {
        Some(FOLDER)
    }

    /// A project can have no hooks.
    fn wiring(&self, site: &Site) -> Vec<Placement> {
        let mut placements = Vec::new();
        if site.is_for_user() {
            placements.push(Piece::TomlHooks(site.hooks(&HOOKS)).at(site.folder.join("config.toml")));
        }
        placements.push(Piece::server(site.server(json!({}))).at(site.folder.join("mcp.json")));
        placements.push(site.shared_skill());
        placements
    }

    fn hook_dialect(&self) -> Option<&'static HookDialect> {
        Some(&HOOKS)
    }
}
