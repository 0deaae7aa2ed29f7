use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::transcripts::Claude;

const ERROR: &str = "Building\nerror: linker cannot find libpq headers";

fn shop() -> Sandbox {
    let shop = Sandbox::new();
    shop.save(
        "summary: One\ngotchas:\n- When the linker misses the libpq headers, install the postgres package\n\
         - Alembic locks the orders table, so ask first\n- Safari drops cookies in frames",
    );
    shop
}

fn shell(shop: &Sandbox, event: &str, session: &str, command: &str, mut more: Value) -> String {
    more["tool_name"] = if event == "AfterTool" { "run_shell_command" } else { "Bash" }.into();
    more["tool_input"] = json!({"command": command});
    shop.hook("tool", event, session, more).unwrap_or_default()
}

#[test]
fn a_failure_brings_its_gotcha_once_in_each_agents_form() {
    let shop = shop();
    for (session, event, command, result) in [
        ("claude", "PostToolUseFailure", "make", json!({"error": format!("Exit code 2\n{ERROR}")})),
        ("piped", "PostToolUse", "make 2>&1 | tail", json!({"tool_response": {"stdout": ERROR, "stderr": ""}})),
        ("codex", "PostToolUse", "make", json!({"tool_response": ERROR})),
        (
            "gemini",
            "AfterTool",
            "make",
            json!({"tool_response": {"llmContent": format!("Output: {ERROR}\nExit Code: 2")}}),
        ),
    ] {
        let told = shell(&shop, event, session, command, result.clone());
        assert!(told.contains("postgres package") && !told.contains("Safari"), "{session}: {told}");
        assert_eq!(shell(&shop, event, session, command, result), "");
    }
}

#[test]
fn success_interruption_and_other_errors_bring_nothing() {
    let shop = shop();
    for (event, command, result) in [
        ("PostToolUse", "make", json!({"tool_response": {"stdout": ERROR}})),
        ("PostToolUse", "cat build.log | head", json!({"tool_response": ERROR})),
        ("PostToolUseFailure", "make", json!({"error": ERROR, "is_interrupt": true})),
        ("PostToolUseFailure", "make", json!({"error": "error: no rule for the table target"})),
        ("PostToolUseFailure", "make", json!({"error": 7})),
    ] {
        assert_eq!(shell(&shop, event, "one", command, result), "", "{event} {command}");
    }
}

#[test]
fn what_mended_the_same_error_in_another_session_is_labelled() {
    let shop = shop();
    let error = |port| format!("Exit code 1\nerror: connection refused by the queue on port {port}");
    Claude::start(&shop, "earlier", "2026-03-01T10:00:00Z")
        .user("Run the jobs")
        .run("./jobs", Err(&error(5672)))
        .run("docker compose up queue", Ok(""))
        .run("./jobs", Ok("done"));
    shop.json(&["index"]);
    let fail =
        |session, error: String| shell(&shop, "PostToolUseFailure", session, "./jobs --all", json!({"error": error}));
    let told = fail("later", error(5673));
    assert!(
        ["unconfirmed", "session earlier", "ran docker compose up queue"].iter().all(|text| told.contains(text)),
        "{told}"
    );
    assert_eq!(fail("earlier", error(5672)), "");
    assert_eq!(fail("other", "error: disk is full on the main volume".into()), "");
}

#[test]
fn a_warning_comes_before_a_command_or_for_gemini_with_its_result() {
    let shop = shop();
    let command = "uv run alembic upgrade head";
    assert!(shell(&shop, "PreToolUse", "one", command, json!({})).contains("locks the orders table"));
    assert_eq!(shell(&shop, "PreToolUse", "one", "alembic current", json!({})), "");
    assert_eq!(shell(&shop, "PreToolUse", "two", "git status", json!({})), "");
    assert_eq!(shell(&shop, "BeforeTool", "gemini", command, json!({})), "");
    let result = json!({"tool_response": {"llmContent": "Output: done"}});
    assert!(shell(&shop, "AfterTool", "gemini", command, result).contains("locks the orders table"));
}
