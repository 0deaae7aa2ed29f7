//! What agents see: their settings, the hooks and the MCP server.

use serde_json::{Value, json};

use super::recording::Recording;
use crate::scenario::{self, RUNNING_SESSION};
use crate::wire::McpWire;

#[test]
fn setup() {
    let shop = scenario::empty_shop();
    shop.write("../home/.claude/settings.json", "{\n  // Mine\n  \"theme\": \"dark\"\n}\n");
    shop.write("../home/.codex/config.toml", "# Mine\nmodel = \"gpt-5\"\n");
    shop.write("AGENTS.md", "# Shop\n");
    shop.commit("Begin");

    let mut setup = Recording::of(&shop);
    setup.text_and_json(&["setup cursor --dry-run"]);
    setup.each(&["setup claude codex gemini cursor --yes", "setup claude --yes --json", "setup emacs"]);
    for path in [
        ".claude/settings.json",
        ".claude.json",
        ".codex/hooks.json",
        ".codex/config.toml",
        ".gemini/settings.json",
        ".cursor/mcp.json",
    ] {
        setup.file(&format!("../home/{path}"));
    }
    setup.run("setup --remove --yes").file("../home/.claude/settings.json").file("../home/.codex/config.toml");
    setup.run("setup claude codex gemini cursor --project --instructions --yes").changes();
    setup.run("setup --project --remove --yes --json").changes();
    shop.write("../home/.gemini/settings.json", "{ not JSON");
    setup.run("setup gemini --yes").check("setup");
}

#[test]
fn hooks() {
    let shop = scenario::shop();
    shop.json(&["index"]);
    let mut recording = Recording::of(&shop);
    let mut send = |hook: &str, event: &str, session: &str, mut input: Value| {
        input["hook_event_name"] = json!(event);
        input["session_id"] = json!(session);
        input["cwd"] = json!(shop.dir);
        recording.pipe(&input.to_string(), &format!("hook {hook}"));
    };
    let reading = json!({"tool_name": "Read", "tool_input": {"file_path": shop.dir.join("src/auth.rs")}});
    let patch = "*** Begin Patch\n*** Update File: src/auth.rs\n+x";
    let patching = json!({"tool_name": "apply_patch", "tool_input": {"command": patch}});
    let writing = json!({"tool_name": "write_file", "tool_input": {"file_path": "src/export.rs"}});
    let question = json!({"prompt": "Why does Safari drop cookies in the checkout frame?"});

    send("tool", "PostToolUse", "claude-1", reading.clone());
    send("tool", "PostToolUse", "claude-1", reading);
    send("tool", "PostToolUse", "codex-1", patching);
    send("tool", "AfterTool", "gemini-1", writing);
    send("prompt", "UserPromptSubmit", "claude-2", question.clone());
    send("prompt", "UserPromptSubmit", "claude-2", json!({"prompt": "Thanks"}));
    send("prompt", "BeforeAgent", "gemini-2", question);
    send("start", "SessionStart", "claude-3", json!({"source": "startup"}));
    send("start", "SessionStart", "claude-3", json!({"source": "resume"}));
    shop.git(&["switch", "-q", "-c", "fix/SHOP-7-refresh"]);
    send("stop", "Stop", RUNNING_SESSION, json!({"stop_hook_active": false}));
    send("prompt", "UserPromptSubmit", RUNNING_SESSION, json!({"prompt": "Thanks"}));
    send("compact", "PreCompact", RUNNING_SESSION, json!({"trigger": "auto"}));
    send("start", "SessionStart", RUNNING_SESSION, json!({"source": "compact"}));
    send("end", "SessionEnd", RUNNING_SESSION, json!({"reason": "other"}));
    recording.pipe("not JSON", "hook start").pipe("{}", "hook unheard-of").check("hook");
}

fn pretty(value: &Value) -> String {
    format!("{value:#}\n")
}

/// Calls a tool and records the result. Returns its text, parsed if that is JSON.
fn call(wire: &mut McpWire, recording: &mut Recording, tool: &str, arguments: Value) -> Value {
    let heading = format!("> {tool} {arguments}");
    let mut result = wire.call(tool, arguments);
    // The text is shown below the rest of the result, where it needs no escapes.
    let text = result.pointer_mut("/content/0/text").map(Value::take).unwrap_or_default();
    let text = text.as_str().unwrap_or_default();
    let parsed = serde_json::from_str(text).ok();
    let shown = parsed.as_ref().map_or_else(|| format!("{text}\n"), pretty);
    recording.section(&heading, &format!("{result}\n{shown}"));
    parsed.unwrap_or_default()
}

#[test]
fn mcp() {
    let shop = scenario::shop();
    let mut wire = McpWire::connect(&shop);
    let mut offer = Recording::of(&shop);
    offer.section("$ brain mcp\n> initialize", &pretty(&wire.greeting));
    let tools = wire.request("tools/list", json!({}));
    offer.section("> tools/list", &pretty(&tools));
    offer.section("> resources/list", &pretty(&wire.request("resources/list", json!({}))));
    for uri in ["brain://project/shop", "brain://project/nothing"] {
        offer
            .section(&format!("> resources/read {uri}"), &pretty(&wire.request("resources/read", json!({"uri": uri}))));
    }
    offer.check("mcp");

    let calls = [
        ("get_briefing", json!({})),
        ("get_briefing", json!({"budget": 700})),
        ("get_briefing", json!({"brain": "nothing"})),
        ("get_session_history", json!({})),
        ("get_session_history", json!({"task_id": "SHOP-7"})),
        ("search_sessions", json!({"query": "safari cookie", "limit": 3})),
        ("search_sessions", json!({"query": "redis"})),
        ("search_sessions", json!({})),
        ("search_sessions", json!({"query": "tea", "limit": "many"})),
        ("search_sessions", json!({"query": "tea", "colour": "green"})),
        ("get_related_sessions", json!({"query": "invoice tax"})),
        ("get_related_sessions", json!({"session_id": "a1a1", "limit": 2})),
        ("recall", json!({"session_id": "b2b2", "query": "rounding"})),
        ("recall", json!({"session_id": "zz", "query": "rounding"})),
        ("why", json!({"subject": "src/auth.rs"})),
        ("preview_tidy", json!({})),
        ("preview_tidy", json!({"actions": [{"action": "confirm", "item": "PostgreSQL"}]})),
        ("list_unsaved_sessions", json!({})),
        ("read_session", json!({"session_id": "b2b2b2b2"})),
        ("no_such_tool", json!({})),
        ("log_decision", json!({"decision": "Do not keep sessions in PostgreSQL", "session_id": RUNNING_SESSION})),
        ("log_file_reference", json!({"file_path": "src/auth.rs", "action": "modified", "note": "Refresh"})),
        ("log_finding", json!({"text": "Tokens are refreshed twice", "kind": "issue_opened"})),
        ("log_finding", json!({"text": "Clocks drift", "kind": "rumour"})),
        ("confirm_save", json!({"preview_id": "unknown"})),
    ];
    let mut called = vec!["preview_save"];
    let mut results = Recording::of(&shop);
    for (tool, arguments) in calls {
        call(&mut wire, &mut results, tool, arguments);
        called.push(tool);
    }
    let mut record = json!({"summary": "Added token refresh.", "state": {"phase": "Launch"}});
    let preview = call(&mut wire, &mut results, "preview_save", record.clone());
    record["answers"] = json!([{"question": preview["questions"][0]["id"], "answer": "retire"}]);
    let preview = call(&mut wire, &mut results, "preview_save", record);
    call(&mut wire, &mut results, "confirm_save", json!({"preview_id": preview["preview_id"]}));
    results.changes().check("mcp-tools");

    for tool in crate::sandbox::column(&tools["tools"], "name") {
        assert!(called.contains(&tool.as_str()), "the tool `{tool}` has no snapshot");
    }
}
