use serde_json::json;

use super::read;
use crate::sandbox::Sandbox;

fn shop() -> Sandbox {
    let shop = Sandbox::new();
    shop.write("src/auth.rs", "");
    let mut gotchas: Vec<_> = (0..300).map(|n| json!(format!("Service {n} needs its own retry budget"))).collect();
    gotchas.push(json!({"text": "Money is integer cents", "pinned": true}));
    let patterns = json!([{"text": "Tokens stay out of logs", "about": "src/auth.rs"}]);
    shop.save(
        &json!({"summary": "One", "files": [], "gotchas": gotchas, "patterns": patterns, "next_steps": "Ship it"})
            .to_string(),
    );
    shop.commit("Begin");
    shop
}

#[test]
fn each_subagent_has_a_short_briefing_and_its_own_record() {
    let shop = shop();
    for id in ["first", "second"] {
        let briefing = shop.hook("subagent", "SubagentStart", "one", json!({"agent_id": id})).unwrap();
        assert!(
            briefing.len() < 2100 && briefing.contains("integer cents") && !briefing.contains("Ship it"),
            "{briefing}"
        );
        let input = json!({"agent_id": id, "tool_name": "Read", "tool_input": {"file_path": "src/auth.rs"}});
        assert!(shop.hook("tool", "PostToolUse", "one", input.clone()).unwrap().contains("Tokens stay"));
        assert_eq!(shop.hook("tool", "PostToolUse", "one", input), None);
    }
    assert!(read(&shop, "one", "src/auth.rs").contains("Tokens stay"));
    assert!(shop.hook("start", "SessionStart", "one", json!({"source": "startup"})).unwrap().contains("Ship it"));
}

#[test]
fn a_file_is_told_of_again_once_the_context_is_compacted() {
    let shop = shop();
    assert!(read(&shop, "one", "src/auth.rs").contains("Tokens stay"));
    shop.hook("start", "SessionStart", "one", json!({"source": "compact"}));
    assert!(read(&shop, "one", "src/auth.rs").contains("Tokens stay"));
}

#[test]
fn a_gemini_subagent_is_known_by_the_call_that_runs_it() {
    let shop = shop();
    let delegation = json!({"tool_name": "invoke_agent", "tool_input": {"prompt": "Look"}});
    assert_eq!(shop.hook("subagent", "BeforeTool", "one", delegation.clone()), None);
    let told = read(&shop, "one", "src/auth.rs");
    assert!(told.contains("integer cents") && told.contains("Tokens stay"), "{told}");
    assert_eq!(shop.hook("tool", "AfterTool", "one", delegation), None);
    let told = read(&shop, "one", "src/auth.rs");
    assert!(!told.contains("integer cents") && told.contains("Tokens stay"), "{told}");
}

#[test]
fn gemini_is_briefed_again_after_resuming_and_after_a_real_compression_only() {
    let shop = shop();
    let start = |source| shop.hook("start", "SessionStart", "one", json!({"source": source, "timestamp": "now"}));
    assert!(start("startup").is_some() && start("resume").is_some());

    let transcript = shop.root.join("chat.jsonl");
    let turn = |added: &str| {
        let input = json!({"transcript_path": transcript, "prompt": "go on"});
        let before = std::fs::read_to_string(&transcript).unwrap_or_default();
        std::fs::write(&transcript, &before).unwrap();
        assert_eq!(shop.hook("compact", "PreCompress", "one", input.clone()), None);
        std::fs::write(&transcript, before + added).unwrap();
        shop.hook("prompt", "BeforeAgent", "one", input)
    };
    let summary =
        r#"{"text":"<state_snapshot>So far</state_snapshot>"} {"text":"Got it. Thanks for the additional context!"}"#;
    assert_eq!(turn("{}"), None);
    assert!(turn(summary).unwrap().contains("Ship it"));
    assert_eq!([turn("{}"), turn(summary)], [None, None]);
}

#[test]
fn geminis_notice_before_each_turn_starts_no_indexer() {
    let shop = Sandbox::new();
    shop.hook("compact", "PreCompress", "one", json!({"trigger": "auto"}));
    std::thread::sleep(std::time::Duration::from_millis(300));
    assert!(!shop.root.join("sidecar/index").exists());
    shop.hook("compact", "PreCompact", "one", json!({"trigger": "auto"}));
    crate::sandbox::eventually(|| shop.root.join("sidecar/index").exists());
}
