//! Each agent's format, with its traps.

use serde_json::{Value, json};

use crate::fuzz::survives_damaged_copies;
use crate::sandbox::{Sandbox, column};
use crate::transcripts::{Claude, jsonl};

/// Each turn of a session as `role: text`.
fn turns(shop: &Sandbox, id: &str) -> Vec<String> {
    let shown = shop.json(&["show", id]);
    column(&shown["conversation"], "role")
        .iter()
        .zip(column(&shown["conversation"], "text"))
        .map(|(role, text)| format!("{role}: {text}"))
        .collect()
}

fn tokens(shop: &Sandbox, model: &str) -> [u64; 4] {
    let cost = shop.json(&["cost"]);
    ["input", "output", "cache_read", "cache_write"]
        .map(|kind| cost["models"][model][kind].as_u64().unwrap_or_else(|| panic!("{cost}")))
}

#[test]
fn claude_keeps_the_persons_words_and_not_what_was_injected() {
    let shop = Sandbox::new();
    let mut chat = Claude::start(&shop, "main-session", "2026-01-01T08:00:00Z");
    chat.append(jsonl(&[json!({"type": "summary", "summary": "Another talk", "leafUuid": "elsewhere"})]));
    chat.user(json!([{"type": "text", "text": "<ide_opened_file>a.rs</ide_opened_file>"}, {"type": "text", "text": "Fix it<system-reminder>secretly</system-reminder>"}]));
    chat.user("<command-name>/clear</command-name><command-args></command-args>").user(
        "<command-message>x</command-message><command-name>/plan</command-name><command-args>the kiln</command-args>",
    );
    chat.user("<local-command-stdout>ok</local-command-stdout>").user("[Request interrupted by user]");
    for flag in ["isMeta", "isCompactSummary", "isSidechain"] {
        chat.record(json!({"type": "user", flag: true, "message": {"content": "injected"}}));
    }
    chat.record(json!({"type": "attachment", "attachment": {"type": "queued_command", "commandMode": "prompt", "prompt": "And quickly"}}));
    chat.record(
        json!({"type": "attachment", "attachment": {"type": "hook_additional_context", "content": ["injected"]}}),
    );
    chat.append("not json\n{\"type\":\"user\",\"uuid\":\"a\",\"message\":{\"content\":\"Half \\ud83d\"}}{\"type\":\"user\",\"uuid\":\"b\",\"message\":{\"content\":\"Twin\"}}\n");
    chat.response("local", "<synthetic>", json!({"type": "text", "text": "API error"}), 0);
    chat.edit("a.rs").tool("Edit", json!({"file_path": "b.rs"}), Err("String not found"));
    let mut helper = Claude::start(&shop, "main-session/subagents/agent-1", "2026-01-01T08:00:30Z");
    helper.user("Look around").reply("All quiet");

    let expected = [
        "user: Fix it",
        "user: /plan the kiln",
        "user: And quickly",
        "user: Half \u{fffd}",
        "user: Twin",
        "tool: Edit a.rs",
        "tool: Edit b.rs",
        "error: String not found",
        "subagent: All quiet",
    ];
    assert_eq!(turns(&shop, "main"), expected);
    shop.brain(&["index"]).exits(0).says("1 unreadable line").says("1 transcript (1 claude)");
    assert_eq!(
        (shop.json(&["stats"])["files"].clone(), shop.json(&["cost"])["unpriced"].clone()),
        (json!({"a.rs": {"sessions": 1, "changed": 1}}), json!([]))
    );
    assert_eq!(shop.json(&["sessions"])["sessions"][0]["title"], "Fix it");
    chat.record(json!({"type": "custom-title", "customTitle": "Mine"}))
        .record(json!({"type": "ai-title", "aiTitle": "Theirs"}));
    shop.brain(&["show", "main"]).says("Mine").says("claude --resume main-session");
}

#[test]
fn one_response_counts_once_at_its_highest_even_across_reads_and_forks() {
    let shop = Sandbox::new();
    let mut chat = Claude::start(&shop, "parent", "2026-01-01T08:00:00Z");
    let block = |text: &str| json!({"type": "text", "text": text});
    chat.user("Shared question").response("m", "claude-opus-4-5", block("One"), 9).response(
        "m",
        "claude-opus-4-5",
        block("Two"),
        9,
    );
    assert_eq!(tokens(&shop, "claude-opus-4-5"), [100, 9, 300, 0]);
    chat.response("m", "claude-opus-4-5", block("Three"), 159);
    let mut fork = Claude::start(&shop, "fork", "2026-01-01T09:00:00Z");
    fork.append(
        std::fs::read_to_string(&chat.path).unwrap().replace("\"sessionId\":\"parent\"", "\"sessionId\":\"fork\""),
    )
    .user("Own question")
    .response("n", "homemade", block("Four"), 1);
    for _ in 0..2 {
        assert_eq!(tokens(&shop, "claude-opus-4-5"), [100, 159, 300, 0]);
        assert_eq!((shop.found("shared", "session"), turns(&shop, "fork").len()), (vec!["parent".to_owned()], 2));
        let cost = shop.json(&["cost"]);
        assert_eq!((&cost["unpriced"], &cost["models"]["homemade"]["usd"]), (&json!(["homemade"]), &Value::Null));
        assert!((cost["total_usd"].as_f64().unwrap() - 0.004625).abs() < 1e-9);
        shop.brain(&["index", "--rebuild"]).exits(0);
    }
}

const PARENT: &str = "01900000-0000-7000-8000-000000000001";
const CHILD: &str = "01900000-5000-7000-8000-000000000002";

fn codex(kind: &str, payload: Value) -> Value {
    json!({"timestamp": "2026-02-01T10:00:00Z", "type": kind, "payload": payload})
}

fn said(role: &str, text: &str) -> Value {
    json!({"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]})
}

fn counted(total: u64, last: u64) -> Value {
    let usage = |input: u64| json!({"input_tokens": input, "cached_input_tokens": input / 2, "output_tokens": input / 10, "reasoning_output_tokens": 1});
    codex(
        "event_msg",
        json!({"type": "token_count", "info": {"total_token_usage": usage(total), "last_token_usage": usage(last)}}),
    )
}

#[test]
fn codex_is_read_in_every_generation_and_replays_count_once() {
    let shop = Sandbox::new();
    let write = |name: &str, bytes: &[u8]| shop.write(&format!("../home/.codex/{name}"), bytes);
    let turn = |id: &str| codex("event_msg", json!({"type": "task_started", "turn_id": id}));
    let parent = [
        codex("session_meta", json!({"id": PARENT, "cwd": shop.dir, "git": {"branch": "fix/SHOP-7-tax"}})),
        turn(PARENT),
        codex("turn_context", json!({"model": "gpt-5"})),
        codex("response_item", said("developer", "Rules")),
        codex("response_item", said("user", "# AGENTS.md instructions for here")),
        codex("response_item", said("user", "Add tax")),
        codex(
            "event_msg",
            json!({"type": "user_message", "message": "# Context from my IDE setup:\n\n## My request for Codex:\nAdd tax"}),
        ),
        codex(
            "response_item",
            json!({"type": "custom_tool_call", "name": "apply_patch", "call_id": "1", "input": "*** Begin Patch\n*** Update File: tax.rs\n+x"}),
        ),
        codex(
            "response_item",
            json!({"type": "function_call", "name": "shell", "call_id": "2", "arguments": r#"{"command":["bash","-lc","make"]}"#}),
        ),
        codex(
            "response_item",
            json!({"type": "function_call_output", "call_id": "2", "output": "Exit code: 2\nWall time: 1\nOutput:\nNo rule"}),
        ),
        codex("event_msg", json!({"type": "agent_message", "message": "Added"})),
        codex("response_item", said("assistant", "Added")),
        counted(100, 100),
        counted(100, 100),
    ];
    write("sessions/2026/02/01/rollout-a.jsonl", jsonl(&parent).as_bytes());
    let own = [turn(CHILD), counted(100, 100), codex("response_item", said("assistant", "Checked")), counted(300, 200)];
    let header = codex(
        "session_meta",
        json!({"id": CHILD, "forked_from_id": PARENT, "cwd": shop.dir, "source": {"subagent": {"thread_spawn": {"parent_thread_id": PARENT}}}}),
    );
    write("sessions/2026/02/01/rollout-b.jsonl", jsonl(&[&[header], &parent[..], &own].concat()).as_bytes());
    let item = |item: Value| codex("event_msg", json!({"type": "item_completed", "item": item}));
    let paginated = [
        codex("session_meta", json!({"id": "paginated", "cwd": shop.dir, "history_mode": "paginated"})),
        item(json!({"type": "UserMessage", "content": [{"type": "text", "text": "Write it"}]})),
        codex("response_item", json!({"type": "custom_tool_call", "name": "exec", "call_id": "3", "input": "go()"})),
        item(json!({"type": "FileChange", "id": "4", "changes": {"new.rs": {"type": "add"}}})),
    ];
    write("archived_sessions/rollout-c.jsonl.zst", &zstd::encode_all(jsonl(&paginated).as_bytes(), 1).unwrap());
    let context = format!("<environment_context><cwd>{}</cwd></environment_context>", shop.dir.display());
    let bare = [
        json!({"id": "bare-one", "timestamp": "2025-08-01T10:00:00Z", "instructions": null}),
        json!({"record_type": "state"}),
        said("user", &context),
        said("user", "Hello"),
        said("assistant", "Hi"),
    ];
    write("sessions/2025/08/01/rollout-d.jsonl", jsonl(&bare).as_bytes());
    write("session_index.jsonl", jsonl(&[json!({"id": "bare-one", "thread_name": "Greeting"})]).as_bytes());

    assert_eq!(
        turns(&shop, PARENT),
        [
            "user: Add tax",
            "tool: apply_patch tax.rs",
            "tool: shell make",
            "error: No rule",
            "assistant: Added",
            "subagent: Checked"
        ]
    );
    assert_eq!(turns(&shop, "paginated"), ["user: Write it", "tool: exec go()", "tool: apply_patch new.rs"]);
    assert_eq!(
        (turns(&shop, "bare"), shop.json(&["show", "bare"])["title"].clone()),
        (vec!["user: Hello".into(), "assistant: Hi".into()], json!("Greeting"))
    );
    assert_eq!(column(&shop.json(&["sessions", "--task", "shop-7", "--file", "tax.rs"])["sessions"], "id"), [PARENT]);
    std::fs::rename(
        shop.root.join("home/.codex/sessions/2026/02/01/rollout-a.jsonl"),
        shop.root.join("home/.codex/archived_sessions/rollout-a.jsonl"),
    )
    .unwrap();
    assert_eq!(tokens(&shop, "gpt-5"), [150, 30, 150, 0]);
    survives_damaged_copies(&shop, "home/.codex/archived_sessions");
}

#[test]
fn gemini_copies_are_merged_and_rewound_turns_still_count() {
    let shop = Sandbox::new();
    let hash = brain::text::sha256(shop.dir.to_str().unwrap());
    let message = |id: &str, kind: &str, content: Value| json!({"id": id, "type": kind, "timestamp": "2026-03-01T10:00:00Z", "content": content});
    let mut answer = message("2", "gemini", json!("Done"));
    let bare_answer = answer.clone();
    (answer["model"], answer["tokens"]) =
        (json!("gemini-2.5-pro"), json!({"input": 100, "cached": 60, "output": 5, "thoughts": 2, "tool": 1}));
    answer["toolCalls"] = json!([{"id": "c", "name": "replace", "args": {"file_path": "a.rs"}, "status": "success"}]);
    let question =
        message("1", "user", json!([{"text": "Rename it"}, {"text": "<hook_context>injected</hook_context>"}]));
    let whole = json!({"sessionId": "gem-session", "projectHash": hash, "messages": [message("0", "user", json!("/help")), question, bare_answer]});
    shop.write(
        &format!("../home/.gemini/tmp/{hash}/chats/session-a.json"),
        serde_json::to_string_pretty(&whole).unwrap(),
    );
    assert_eq!(turns(&shop, "gem-"), ["user: Rename it", "assistant: Done"]);

    let summary = [
        message("3", "user", json!("<state_snapshot>x</state_snapshot>")),
        message("4", "gemini", json!("Got it")),
        bare_answer,
    ];
    let log = [
        json!({"sessionId": "gem-session", "projectHash": hash}),
        question,
        answer,
        json!({"$rewindTo": "1"}),
        json!({"$set": {"messages": summary, "summary": "Renaming"}}),
    ];
    shop.write("../home/.gemini/tmp/shop/chats/session-a.jsonl", jsonl(&log));
    assert_eq!(turns(&shop, "gem-"), ["user: Rename it", "assistant: Done", "tool: replace a.rs"]);
    assert_eq!(
        (tokens(&shop, "gemini-2.5-pro"), column(&shop.json(&["sessions"])["sessions"], "title")),
        ([41, 7, 60, 0], vec!["Renaming".to_owned()])
    );
    survives_damaged_copies(&shop, "home/.gemini");
}

#[test]
fn the_documented_form_imports_any_agent() {
    let shop = Sandbox::new();
    let manual = include_str!("../../docs/transcripts.md");
    let example = manual.split_once("```jsonl\n").unwrap().1.split_once("```").unwrap().0;
    shop.write("../one.jsonl", example.replace("/work/shop", shop.dir.to_str().unwrap()).replace('\n', "\r\n"));
    shop.brain(&["index", "--import", "../one.jsonl"]).exits(0).says("1 aider").never_says("Warning");
    assert_eq!((turns(&shop, "run-42").len(), tokens(&shop, "gpt-5")), (5, [1200, 80, 0, 0]));
    shop.write("../own/one.jsonl", example);
    shop.configure(&json!({"import_from": [shop.root.join("own")]}).to_string());
    survives_damaged_copies(&shop, "own");
}

#[test]
fn a_changed_format_and_an_overlong_line_are_reported_and_stop_nothing() {
    let shop = Sandbox::new();
    Claude::start(&shop, "future", "2026-01-01T08:00:00Z").append(jsonl(&[json!({"kind": "turn", "words": "hello"})]));
    Claude::start(&shop, "large", "2026-01-01T08:00:00Z")
        .user("Before")
        .append("x".repeat(65 << 20))
        .append("\n")
        .user("After");
    shop.brain(&["index"])
        .exits(0)
        .says("1 transcript file yielded nothing")
        .says("future.jsonl")
        .says("1 unreadable line");
    assert_eq!(turns(&shop, "large"), ["user: Before", "user: After"]);
}
