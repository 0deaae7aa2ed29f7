//! `review --with`: the agents' real programs, programs that misbehave, and a chat endpoint.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::{DAY, account_of_tokens, first_proposal, session_on_tokens};
use crate::agent_programs::{codex_gives, mock_model, server_sent};
use crate::prompts::Terminal;
use crate::sandbox::{Sandbox, column};
use crate::server::Server;
use crate::transcripts::{Claude, holding};

/// The names of the tools that a request offers its model.
fn tools_in(request: &Value) -> Vec<String> {
    let in_input = request["input"].as_array().into_iter().flatten().map(|item| &item["tools"]);
    let mut lists: Vec<&Value> = in_input.chain([&request["tools"]]).collect();
    let mut names = Vec::new();
    while let Some(list) = lists.pop() {
        for tool in list.as_array().into_iter().flatten() {
            match tool.get("tools").or(tool.get("functionDeclarations")) {
                Some(inner) => lists.push(inner),
                None => names.extend(tool["name"].as_str().map(str::to_owned)),
            }
        }
    }
    names
}

/// Returns the tools that the model was offered.
fn reads_with_the_real(agent: &str) -> Vec<String> {
    // Claude Code clears old transcripts away some seconds after its start.
    let thinking = std::time::Duration::from_secs(if agent == "claude" { 12 } else { 0 });
    let model = mock_model(move |_| {
        std::thread::sleep(thinking);
        format!("```json\n{}\n```", account_of_tokens())
    });
    let shop = Sandbox::new().with_agent_programs(&model);
    shop.brain(&["setup", agent, "--yes"]).exits(0);
    shop.write("../sidecar/reader/private.txt", "walrus");
    shop.write("src/auth.rs", "");
    let private = shop.root.join("sidecar/reader/private.txt");
    let mut session = session_on_tokens(&shop, "s1");
    session.user(format!("See @private.txt and @{}", private.display()));
    std::fs::File::open(&session.path).unwrap().set_modified(std::time::SystemTime::UNIX_EPOCH).unwrap();

    shop.brain(&["review", "--with", agent, "--dry-run"]).exits(0).says("This sends 1 session").says("takes that back");
    let requests = model.requests.lock().unwrap().len();
    shop.brain(&["review", "--with", agent, "--yes"]).exits(0).never_says("This sends");
    assert_eq!(shop.texts("gotchas"), ["The hosts' clocks drift by a minute"]);
    assert_eq!(model.requests.lock().unwrap().len(), requests);

    let sent = model.requests.lock().unwrap().iter().rfind(|request| request.body.is_object()).unwrap().body.clone();
    let text = sent.to_string();
    assert!(text.contains("random logouts") && !text.contains("walrus") && !text.contains("get_briefing"), "{text}");
    assert!(session.path.exists(), "the agent cleared old transcripts away");
    assert!(!shop.root.join("sidecar/state/live-v1").exists(), "a hook ran");
    assert_eq!(shop.json(&["review", "--dry-run"])["sessions"], json!([]));
    assert_eq!(column(&shop.hits(&["--all", "--type", "transcript", "clocks drift"]), "session"), ["s1"]);
    tools_in(&sent)
}

#[test]
#[ignore = "needs the agents' programs"]
fn claude_code_reads_without_tools() {
    assert_eq!(reads_with_the_real("claude"), [""; 0]);
}

#[test]
#[ignore = "needs the agents' programs"]
fn gemini_cli_reads_without_tools() {
    assert_eq!(reads_with_the_real("gemini"), [""; 0]);
}

#[test]
#[ignore = "needs the agents' programs"]
fn codex_reads_with_only_the_tools_that_it_cannot_lose() {
    let harmless = ["exec", "wait", "request_user_input_async", "send_message_to_user_async"];
    let tools = reads_with_the_real("codex");
    assert!(tools.iter().all(|tool| harmless.contains(&tool.as_str())), "{tools:?}");
}

#[test]
#[ignore = "needs the agents' programs"]
fn a_refusal_by_the_models_server_is_named_and_leaves_no_prompt_lying_about() {
    let refusal = json!({"error": {"message": "invalid api key", "code": 400}}).to_string();
    let model = Server::start(move |_| (400, vec!["content-type: application/json"], refusal.clone()));
    let mut shop = Sandbox::new().with_agent_programs(&model);
    shop.variables.push(("TMPDIR", shop.at("tmp").dir.into()));
    session_on_tokens(&shop, "s1");
    for agent in ["claude", "codex", "gemini"] {
        shop.brain(&["review", "--with", agent, "--dry-run"]).exits(0).says("invalid api key");
    }
    assert_eq!(shop.list("../tmp"), [""; 0]);
    assert!(holding(&shop.root.join("sidecar/reader"), "random logouts").is_empty());
}

#[test]
#[ignore = "needs the agents' programs"]
fn codex_writes_and_runs_nothing_when_its_model_tries() {
    let folder = tempfile::tempdir().unwrap();
    let target = folder.path().join("written");
    let patch = json!(format!("*** Begin Patch\n*** Add File: {}\n+x\n*** End Patch", target.display()));
    let touch = json!({"cmd": format!("touch {}", target.display())});
    let scripts = [format!("await tools.apply_patch({patch})"), format!("await tools.exec_command({touch})")];
    let model = Server::start(move |request| {
        let tried = request.body.to_string().matches("custom_tool_call_output").count();
        let text = json!([{"type": "output_text", "text": account_of_tokens().to_string()}]);
        let item = match scripts.get(tried) {
            Some(script) => {
                json!({"type": "custom_tool_call", "name": "exec", "call_id": format!("c{tried}"), "input": script})
            }
            None => json!({"type": "message", "role": "assistant", "content": text}),
        };
        (200, vec!["content-type: text/event-stream"], codex_gives(item).iter().map(server_sent).collect())
    });
    let shop = Sandbox::new().with_agent_programs(&model);
    session_on_tokens(&shop, "s1");
    assert_eq!(first_proposal(&shop, &["--with", "codex"])["generated"], true);
    assert!(!target.exists());
}

/// A sandbox whose only agent program is a `claude` that runs `script`.
fn with_program(script: Option<&str>) -> Sandbox {
    let mut shop = Sandbox::new();
    shop.variables.push(("PATH", format!("{}:/usr/bin:/bin", shop.root.join("bin").display()).into()));
    if let Some(script) = script {
        shop.write("../bin/claude", format!("#!/bin/sh\n{script}\n"));
        std::fs::set_permissions(shop.root.join("bin/claude"), PermissionsExt::from_mode(0o755)).unwrap();
    }
    shop
}

#[test]
fn whatever_goes_wrong_is_said_and_the_offline_proposal_stands() {
    for (script, message) in [
        (Some("echo 'I would rather not.'"), "not the JSON that was asked for"),
        (Some("cat >&2; echo 'Error: not signed in' >&2; exit 1"), "Error: not signed in"),
        (Some("exec sleep 60"), "gave no answer within 1 s"),
        (None, "is not on the PATH"),
    ] {
        let mut shop = with_program(script);
        if script.is_none() {
            shop.variables.push(("PATH", shop.root.join("bin").into()));
        }
        session_on_tokens(&shop, "s1");
        let flags = ["--with", "claude", "--timeout", "1"];
        let proposal = first_proposal(&shop, &flags);
        assert_eq!(proposal["record"], first_proposal(&shop, &[])["record"]);
        assert!(proposal["warning"].as_str().unwrap().contains(message), "{proposal}");
    }
}

#[test]
fn a_program_that_keeps_failing_is_not_run_for_every_session() {
    let shop = with_program(Some("echo run >> \"$HOME/runs\"; exit 1"));
    for number in 0..60 {
        Claude::start(&shop, &format!("s{number}"), DAY)
            .user(format!("We decided to name service {number} after a bird."));
    }
    shop.brain(&["review", "--with", "claude", "--dry-run"]).says("offline proposal stands for 60 sessions");
    assert!(shop.read("../home/runs").lines().count() <= 6);
}

#[test]
fn in_a_terminal_nothing_is_sent_without_a_yes() {
    let shop = with_program(Some("touch \"$HOME/ran\""));
    session_on_tokens(&shop, "s1");
    let mut terminal = Terminal::open(&shop, &["review", "--with", "claude"]);
    terminal.on("This sends 1 session", "").on("Send it?", "n\r").on("Save this to the brain?", "stop\r").exits(0);
    assert!(!shop.root.join("home/ran").exists());
}

#[test]
fn in_a_terminal_a_failed_reading_can_leave_its_sessions_for_another_try() {
    let shop = with_program(Some("exit 1"));
    session_on_tokens(&shop, "s1");
    let mut terminal = Terminal::open(&shop, &["review", "--with", "claude"]);
    terminal.on("Send it?", "y\r").on("claude failed", "").on("Go on with the offline", "n\r").exits(0);
    assert_eq!(first_proposal(&shop, &[])["id"], "s1");
}

#[test]
fn a_session_that_was_saved_offline_can_be_read_into_its_entry() {
    let shop = with_program(Some(&format!("cat <<'END'\n{}\nEND", account_of_tokens())));
    session_on_tokens(&shop, "s1");
    shop.brain(&["review", "--yes"]).exits(0);
    shop.brain(&["review", "s1", "--with", "claude", "--yes"]).exits(0);
    assert_eq!(shop.texts("sessions"), ["Stopped the logouts."]);
    assert_eq!((shop.texts("decisions").len(), shop.texts("gotchas").len()), (1, 1));
}

#[test]
fn a_chat_endpoint_reads_page_by_page_and_its_answer_goes_with_a_redaction_or_the_session() {
    let server = Server::start(|_| {
        let answer = json!({"choices": [{"message": {"content": account_of_tokens().to_string()}}]});
        (200, Vec::new(), answer.to_string())
    });
    let shop = Sandbox::new();
    let mut session = session_on_tokens(&shop, "s1");
    for turn in 0..6 {
        session.user(format!("Note {turn}: {}", "lorem ipsum ".repeat(200)));
    }
    shop.brain(&["review", "--with", "chat", "--dry-run"]).says("No `chat` endpoint is configured");
    shop.configure(&format!("chat: {{url: '{}/v1', model: m}}", server.url));
    let proposal = first_proposal(&shop, &["--with", "chat"]);
    assert_eq!(column(&proposal["record"]["gotchas"], "text"), ["The hosts' clocks drift by a minute"]);
    assert_eq!(column(&proposal["dropped"], "flaw"), ["denied", "not-said"]);
    assert!(server.requests.lock().unwrap().last().unwrap().body.to_string().contains("Part 3 of 3"));

    assert!(shop.sidecar_holds("signed twice"));
    shop.brain(&["redact", "every token is signed twice", "--yes"]);
    assert!(!shop.sidecar_holds("every token is signed twice"));
    first_proposal(&shop, &["--with", "chat"]);
    shop.brain(&["forget", "s1", "--yes"]).exits(0);
    assert!(!shop.sidecar_holds("Stopped the logouts"));
}
