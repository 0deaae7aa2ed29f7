//! Google's Antigravity.

pub(super) mod history;

use std::path::PathBuf;

use serde_json::{Value, json};

use super::dialect::{HookDialect, HookEvent, fill};
use super::wiring::{Hook, JsonPlace, Piece, Placement, Site};
use super::{Agent, Format, Machine};

pub(super) const NAME: &str = "antigravity";
const SETTINGS_FOLDER: &str = ".gemini/config";

/// Only the event before each call of the model takes context. Those of tools take none.
const HOOKS: HookDialect = HookDialect {
    flag: Some(NAME),
    events: &[(HookEvent::Prompt, "PreInvocation"), HookEvent::Stop.as_usual()],
    translate,
    answer: |_, text| json!({"injectSteps": [{"ephemeralMessage": text}]}),
    needs_an_answer: true,
    shows_messages: false,
    briefs_late: true,
    ..HookDialect::USUAL
};

fn translate(input: &mut Value) {
    fill(input, "session_id", "/conversationId");
    // Its hooks run in the folder of their settings.
    fill(input, "cwd", "/workspacePaths/0");
    // The calls of a turn are counted from 0, and each is given the turn's prompt.
    if input["invocationNum"].as_u64().unwrap_or(0) == 0 {
        fill(input, "prompt", "/lastUserInput");
    } else {
        input["is_within_turn"] = json!(true);
    }
}

pub struct Antigravity;

impl Agent for Antigravity {
    fn name(&self) -> &'static str {
        NAME
    }

    fn folders(&self, machine: &Machine) -> Vec<PathBuf> {
        history::folders(machine)
    }

    fn format(&self) -> Option<Format> {
        Some(Format(&Antigravity))
    }

    fn session_variable(&self) -> Option<&'static str> {
        Some("ANTIGRAVITY_CONVERSATION_ID")
    }

    fn resume_command(&self) -> Option<&'static str> {
        Some("agy --conversation")
    }

    fn project_folder(&self) -> Option<&'static str> {
        Some(".agents")
    }

    fn settings_folder(&self, machine: &Machine) -> Option<PathBuf> {
        machine.in_home(SETTINGS_FOLDER)
    }

    fn is_installed(&self, machine: &Machine) -> bool {
        self.settings_folder(machine).into_iter().chain(self.folders(machine)).any(|folder| folder.is_dir())
    }

    fn wiring(&self, site: &Site) -> Vec<Placement> {
        let hooks = site.hooks(&HOOKS).iter().map(Hook::as_flat).collect();
        vec![
            Piece::Hooks(JsonPlace::at(&["brain"]), hooks).at(site.folder.join("hooks.json")),
            Piece::server(site.server(json!({}))).at(site.folder.join("mcp_config.json")),
            Piece::skill_in(site.folder),
        ]
    }

    fn hook_dialect(&self) -> Option<&'static HookDialect> {
        Some(&HOOKS)
    }
}
