//! Hooks, with each agent's documented input and output.

use serde_json::{Value, json};

use crate::sandbox::{PROGRAM, Run, Sandbox};
use crate::transcripts::Claude;

impl Sandbox {
    /// The context that a hook injects, after checking what every agent requires of its output.
    #[track_caller]
    pub fn hook(&self, event: &str, name: &str, session: &str, extra: Value) -> Option<String> {
        let mut input =
            json!({"session_id": session, "transcript_path": null, "cwd": self.dir, "hook_event_name": name});
        input.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
        let run =
            Run::of(&mut self.at("home").command(PROGRAM, &["hook", event]), input.to_string().as_bytes()).exits(0);
        assert_eq!(run.err, "");
        let output = (!run.out.is_empty()).then(|| run.json())?;
        let context = output["hookSpecificOutput"]["additionalContext"].as_str().unwrap().to_owned();
        assert_eq!(output, json!({"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}}));
        Some(context)
    }

    #[track_caller]
    fn start(&self, session: &str, source: &str) -> Option<String> {
        self.hook("start", "SessionStart", session, json!({"source": source}))
    }

    #[track_caller]
    fn touch(&self, session: &str, tool: &str, path: &str) -> Option<String> {
        self.hook(
            "tool",
            "PostToolUse",
            session,
            json!({"tool_name": tool, "tool_input": {"file_path": self.dir.join(path)}}),
        )
    }
}

fn shop() -> Sandbox {
    let shop = Sandbox::new();
    shop.write("src/auth.rs", "");
    shop.commit("Begin");
    shop.save(
        "summary: Began\ndecisions: [Store prices as integer cents]\n\
         gotchas: [src/auth.rs must never log the refresh token, Safari drops third-party cookies in the checkout frame]",
    );
    shop
}

#[test]
fn the_briefing_is_given_once_and_again_after_compaction() {
    let shop = shop();
    assert!(shop.start("one", "startup").unwrap().contains("integer cents"));
    assert_eq!(shop.start("one", "resume"), None);
    assert_eq!(shop.touch("one", "Read", "src/auth.rs"), None, "the briefing had the gotcha");
    assert_eq!(shop.hook("compact", "PreCompact", "one", json!({"trigger": "auto"})), None);
    shop.brain(&["note", "--session", "one", "The sandbox gateway rounds down"]).exits(0);
    let again = shop.start("one", "compact").unwrap();
    assert!(again.contains("integer cents") && again.contains("gateway rounds down"), "{again}");
    assert_eq!(shop.hook("end", "SessionEnd", "one", json!({"reason": "other"})), None);
}

#[test]
fn a_large_brain_fits_every_agents_cap_in_any_script() {
    for filler in ["needs its own retry budget", "需要自己的重试预算和单独的队列"] {
        let shop = shop();
        let gotchas: Vec<String> = (0..600).map(|n| format!("Service {n} {filler}")).collect();
        let record = json!({"summary": "More", "gotchas": gotchas, "next_steps": ["Ship it"], "patterns": [{"text": "Pinned rule", "pinned": true}]});
        shop.save(&record.to_string());
        let context = shop.start("one", "startup").unwrap();
        assert!((5000..7100).contains(&context.len()), "{}", context.len());
        assert!(["Ship it", "Pinned rule", "brain load"].iter().all(|text| context.contains(text)), "{context}");
    }
}

#[test]
fn a_prompt_gets_only_what_is_strongly_related_and_only_once() {
    let shop = shop();
    for (name, session) in [("UserPromptSubmit", "claude"), ("BeforeAgent", "gemini")] {
        let ask = |prompt: &str| shop.hook("prompt", name, session, json!({"prompt": prompt}));
        assert_eq!(ask("Rename the footer component and fix its margins"), None);
        assert_eq!(ask("yes"), None);
        let context = ask("Why are cookies missing at checkout in Safari?").unwrap();
        assert!(context.contains("third-party cookies") && !context.contains("cents"), "{context}");
        assert_eq!(ask("Safari still loses its cookies at checkout"), None);
    }
}

#[test]
fn the_first_touch_of_a_file_brings_its_gotchas_in_each_agent() {
    let shop = shop();
    let calls = [
        ("PostToolUse", "Read", json!({"file_path": shop.dir.join("src/auth.rs")})),
        ("PostToolUse", "Bash", json!({"command": "sed -n 1,20p src/auth.rs"})),
        ("AfterTool", "read_file", json!({"file_path": "src/auth.rs"})),
        (
            "PostToolUse",
            "apply_patch",
            json!({"command": "*** Begin Patch\n*** Update File: src/auth.rs\n*** End Patch"}),
        ),
    ];
    for (name, tool, input) in calls {
        let call =
            || shop.hook("tool", name, tool, json!({"tool_name": tool, "tool_input": input, "tool_response": {}}));
        assert!(call().unwrap().contains("refresh token"), "{tool}");
        assert_eq!(call(), None);
    }
    assert_eq!(shop.touch("other", "Read", "src/cart.rs"), None);
}

#[test]
fn a_file_that_another_session_or_worktree_changes_gets_a_notice() {
    let shop = shop();
    assert_eq!(shop.touch("one", "Edit", "src/cart.rs"), None);
    assert!(shop.touch("two", "Read", "src/cart.rs").unwrap().contains("Another running session"));
    shop.hook("end", "SessionEnd", "one", json!({"reason": "other"}));
    assert_eq!(shop.touch("three", "Read", "src/cart.rs"), None);

    shop.git(&["worktree", "add", "-q", "../twin"]);
    assert!(!shop.touch("four", "Read", "src/auth.rs").unwrap().contains("worktree"));
    shop.write("../twin/src/auth.rs", "changed");
    let notice = shop.touch("five", "Read", "src/auth.rs").unwrap();
    assert!(notice.contains("uncommitted changes in the worktree"), "{notice}");
}

#[test]
fn a_hook_never_fails_its_agent() {
    let shop = shop();
    let inputs: [&[u8]; 5] = [b"", b"not json", b"[]", b"\xff\xfe{", br#"{"cwd": "/no/such/folder", "session_id": 7}"#];
    for args in [
        &["hook"][..],
        &["hook", "nonsense"],
        &["hook", "tool", "--unknown"],
        &["--json", "hook", "prompt"],
        &["hook", "start"],
    ] {
        for input in inputs {
            let run = Run::of(&mut shop.command(PROGRAM, args), input).exits(0);
            assert_eq!((run.out.as_str(), run.err.as_str()), ("", ""), "{args:?}");
        }
    }
    shop.json(&["index"]);
    let lock = brain::search::index::WriteLock::wait(&brain::store::Home::at(shop.root.join("sidecar"))).unwrap();
    assert!(shop.start("locked", "startup").unwrap().contains("integer cents"));
    drop(lock);
    let mut broken = shop.clone();
    broken.variables.push(("BRAIN_HOME", shop.dir.join("src/auth.rs").into()));
    assert!(broken.start("no-sidecar", "startup").unwrap().contains("integer cents"));
    shop.configure("session: [");
    assert_eq!(shop.start("bad-settings", "startup"), None);
}

/// What `doctor` says of hooks.
fn hook_findings(shop: &Sandbox) -> Vec<String> {
    let report = shop.brain(&["doctor", "--json"]).json();
    let checks = report["checks"].as_array().unwrap().iter().filter(|check| check["name"] == "hooks");
    checks.map(|check| check["message"].as_str().unwrap().to_owned()).collect()
}

#[track_caller]
fn assert_private(path: &std::path::Path) {
    let permissions = path.metadata().unwrap().permissions();
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::PermissionsExt::mode(&permissions) & 0o777, 0o600);
    assert!(!permissions.readonly());
}

#[test]
fn a_failed_hook_is_silent_and_leaves_a_redacted_trace_for_doctor() {
    let mut shop = shop();
    shop.configure("redact: ['ACME-[0-9]+']");
    shop.start("sound", "startup").unwrap();
    assert_eq!(hook_findings(&shop), [""; 0]);
    let state = shop.root.join("sidecar/state");
    assert!(!state.join("hooks.log").exists());

    shop.variables.push(("BRAIN_LOG", "1".into()));
    shop.variables.push(("BRAIN_NOW", "2026-03-01T10:00:00Z".into()));
    assert_eq!(shop.hook("start", "SessionStart", "lost", json!({"cwd": shop.root.join("gone/ACME-12")})), None);
    for name in ["hooks.log", "hook-failure.json"] {
        let trace = std::fs::read_to_string(state.join(name)).unwrap();
        assert!(trace.contains("brain hook start") && trace.contains("[redacted]"), "{trace}");
        assert_private(&state.join(name));
    }
    assert!(!shop.sidecar_holds("ACME-12"));
    let findings = hook_findings(&shop);
    assert!(findings[0].starts_with("`brain hook start` failed on 2026-03-01") && findings[0].contains("gone"));

    shop.variables.push(("BRAIN_NOW", "2026-03-09T10:00:00Z".into()));
    assert_eq!(hook_findings(&shop), [""; 0], "a failure of more than a week ago is over");
}

#[test]
fn a_failure_has_no_details_while_the_rules_for_redacting_them_are_unknown() {
    let mut shop = shop();
    shop.variables.push(("BRAIN_LOG", "1".into()));
    shop.configure("redact: ['ACME-[0-9]+'");
    assert_eq!(shop.hook("start", "SessionStart", "lost", json!({"cwd": shop.root.join("gone/ACME-12")})), None);
    assert!(!shop.sidecar_holds("ACME-12"));
    shop.configure("{}");
    assert!(hook_findings(&shop)[0].contains("your settings"));
}

#[test]
fn a_named_log_is_added_to_and_gets_none_of_the_conversation() {
    let mut shop = shop();
    let path = shop.root.join("hooks.txt");
    std::fs::write(&path, "earlier\n").unwrap();
    shop.variables.push(("BRAIN_LOG", path.clone().into()));
    shop.json(&["index"]);
    let prompt = json!({"prompt": "Why are cookies missing at checkout in Safari?"});
    assert!(shop.hook("prompt", "UserPromptSubmit", "one", prompt).unwrap().contains("cookies"));
    let log = std::fs::read_to_string(&path).unwrap();
    assert!(log.starts_with("earlier\n") && log.contains("brain hook prompt") && log.contains("Added"), "{log}");
    assert!(!log.to_lowercase().contains("cookie"), "{log}");
    assert_private(&path);

    shop.variables.push(("BRAIN_LOG", shop.root.join("no/such/folder/log").into()));
    assert!(shop.start("two", "startup").unwrap().contains("integer cents"));
    assert!(hook_findings(&shop)[0].contains("BRAIN_LOG: Cannot write"));
}

#[test]
#[cfg(target_os = "linux")]
fn the_end_hook_hands_indexing_to_a_child_that_exits() {
    let shop = shop();
    let mut session = Claude::start(&shop, "ending", "");
    session.user("Tune the marmalade cache");
    shop.hook("end", "SessionEnd", "ending", json!({"reason": "other"}));
    let is_in_shop =
        |process: std::fs::DirEntry| std::fs::read_link(process.path().join("cwd")).is_ok_and(|cwd| cwd == shop.dir);
    crate::sandbox::eventually(|| !std::fs::read_dir("/proc").unwrap().flatten().any(is_in_shop));
    assert!(shop.sidecar_holds("marmalade"));
}

#[test]
fn task_context_gives_earlier_sessions_of_any_agent_under_the_settings() {
    let shop = shop();
    shop.git(&["checkout", "-q", "-b", "feature/PAY-42-refunds"]);
    shop.save("summary: Drafted refunds\nagent: codex\ndecisions: [Refunds go through the ledger]\nfiles: [src/refund.rs]\nstate: {blockers: No sandbox key}");
    let mut session = Claude::start(&shop, "unsaved", "2026-03-01T10:00:00Z");
    session.branch = "feature/PAY-42-refunds".into();
    session.user("Handle partial refunds").edit("src/partial.rs").reply("Partial refunds work.");
    let context = shop.brain(&["context", "--task", "pay-42"]).exits(0).never_says("Began");
    for text in
        ["codex", "Drafted refunds", "through the ledger", "src/partial.rs", "No sandbox key", "unsaved (unconfirmed)"]
    {
        assert!(context.out.contains(text), "no {text} in {}", context.out);
    }
    assert!(shop.start("next", "startup").unwrap().contains("Handle partial refunds"));
    shop.configure("session: {context_injection: {max_sessions: 1, include_files: false}}");
    shop.brain(&["context"]).says("Drafted refunds").never_says("partial").never_says("refund.rs");
    shop.configure("session: {context_injection: {enabled: false}}");
    assert_eq!(shop.start("off", "startup"), None);
}
