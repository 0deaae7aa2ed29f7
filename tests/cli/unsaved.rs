//! Forgetting to save costs nothing: notes are found meanwhile, and the hooks say what waits.

use serde_json::{Value, json};

use crate::browser;
use crate::mcp::Client;
use crate::sandbox::{PROGRAM, Run, Sandbox, column};
use crate::transcripts::Claude;

const DECISION: &str = "Queue refunds through the ledger worker";

fn with_brain() -> Sandbox {
    let shop = without_brain();
    shop.save("summary: Began\ndecisions: [Store prices as integer cents]");
    shop
}

fn without_brain() -> Sandbox {
    let shop = Sandbox::new();
    shop.write("src/refund.rs", "");
    shop.commit("Begin");
    shop
}

fn note(shop: &Sandbox, session: &str) {
    let decision = format!("{DECISION} -- the gateway times out");
    shop.brain(&["note", "--session", session, "--decision", &decision, "--about", "src/refund.rs"]).exits(0);
}

fn start(shop: &Sandbox, session: &str, source: &str) -> String {
    shop.hook("start", "SessionStart", session, json!({"source": source})).unwrap_or_default()
}

fn ask(shop: &Sandbox, session: &str, prompt: &str) -> String {
    shop.hook("prompt", "UserPromptSubmit", session, json!({"prompt": prompt})).unwrap_or_default()
}

fn call(shop: &Sandbox, session: &str, tool: &str, input: Value) -> String {
    shop.hook("tool", "PostToolUse", session, json!({"tool_name": tool, "tool_input": input})).unwrap_or_default()
}

fn change_files(shop: &Sandbox, session: &str, number: usize) {
    for file in 0..number {
        call(shop, session, "Edit", json!({"file_path": format!("src/{session}{file}.rs")}));
    }
}

/// The message for the user, after checking that the answer has nothing that could make an agent go on.
#[track_caller]
fn stop_with(shop: &Sandbox, session: &str, extra: Value) -> Option<String> {
    let mut input = json!({"session_id": session, "cwd": shop.dir, "hook_event_name": "Stop"});
    input.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    let run = Run::of(&mut shop.command(PROGRAM, &["hook", "stop"]), input.to_string().as_bytes()).exits(0);
    assert_eq!(run.err, "");
    let output = (!run.out.is_empty()).then(|| run.json())?;
    let message = output["systemMessage"].as_str().unwrap().to_owned();
    assert_eq!(output, json!({"systemMessage": message}));
    Some(message)
}

#[track_caller]
fn stop(shop: &Sandbox, session: &str) -> Option<String> {
    stop_with(shop, session, json!({"stop_hook_active": false}))
}

/// What each reader says. The hooks run in sessions that are called after `round`.
fn answers(shop: &Sandbox, round: &str) -> Vec<String> {
    let commands: [&[&str]; 5] =
        [&["search", "ledger"], &["decisions"], &["why", "src/refund.rs"], &["why", "ledger"], &["load"]];
    let mut answers = Vec::new();
    for command in commands {
        answers.push(shop.brain(command).out);
        answers.push(shop.brain(&[command, &["--json"]].concat()).out);
    }
    let client = Client::start(shop);
    let tools = [
        ("get_briefing", json!({})),
        ("search_sessions", json!({"query": "ledger"})),
        ("why", json!({"subject": "src/refund.rs"})),
    ];
    answers.extend(tools.map(|(tool, arguments)| client.try_call(tool, arguments).unwrap()));
    let (_server, address) = browser::serve(shop);
    let page = browser::http().get(format!("{address}search?q=ledger")).call().unwrap().body_mut().read_to_string();
    answers.push(page.unwrap().replace("<mark>", "").replace("</mark>", ""));
    answers.push(start(shop, &format!("{round}-start"), "startup"));
    answers.push(ask(shop, &format!("{round}-prompt"), "Should refunds go through the ledger worker?"));
    answers.push(call(shop, &format!("{round}-tool"), "Read", json!({"file_path": "src/refund.rs"})));
    answers
}

#[test]
fn a_note_is_found_once_and_labelled_until_it_is_saved() {
    for shop in [with_brain(), without_brain()] {
        note(&shop, "earlier");
        note(&shop, "another");
        for answer in answers(&shop, "noted") {
            assert!(answer.matches(DECISION).count() == 1 && answer.contains("unsaved"), "{answer}");
        }
        // The other draft still has the same decision.
        shop.brain(&["save", "--session", "earlier", "-m", "Refunds", "--yes"]).exits(0);
        for answer in answers(&shop, "saved") {
            let labels = ["(unsaved)", "[unsaved]", "\"unsaved\"", "unsaved Queue", ">unsaved<"];
            assert!(answer.contains(DECISION) && !labels.iter().any(|label| answer.contains(label)), "{answer}");
        }
    }
}

#[test]
fn a_note_stays_in_its_project_and_goes_when_it_is_dismissed() {
    let shop = with_brain();
    note(&shop, "by-hand");
    let other = shop.at("other");
    other.git(&["init", "-q"]);
    other.save("summary: Began");
    assert!(answers(&other, "other").iter().all(|answer| !answer.contains(DECISION)));
    other.brain(&["search", "ledger", "--all"]).says(DECISION);
    shop.git(&["worktree", "add", "-q", "../twin"]);
    shop.at("twin").brain(&["search", "ledger"]).says(DECISION);

    shop.brain(&["review", "--dismiss", "--yes"]).exits(0);
    assert!(answers(&shop, "dismissed").iter().all(|answer| !answer.contains(DECISION)));
}

#[test]
fn notes_are_searched_like_the_brain_and_under_todays_privacy_rules() {
    let shop = with_brain();
    shop.brain(&["note", "--gotcha", "Integer cents overflow at ACME-12", "--task", "PAY-1"]).exits(0);
    shop.configure("redact: ['ACME-[0-9]+']");
    let found = |args: &[&str]| column(&shop.json(&[&["search"], args].concat())["hits"], "text");
    let gotcha = "Integer cents overflow at [redacted]";
    assert_eq!(found(&["integer cents"]), ["Store prices as integer cents", gotcha]);
    assert_eq!(found(&["overflowing"]), [gotcha]);
    assert_eq!(found(&["cents", "--task", "pay-1", "--type", "learning"]), [gotcha]);
    let misses: [&[&str]; 4] = [
        &["ACME-12"],
        &["\"overflow cents\""],
        &["overflow", "--type", "decision"],
        &["overflow", "--until", "2020-01-01"],
    ];
    for args in misses {
        assert_eq!(found(args), [""; 0], "{args:?}");
    }
    shop.brain(&["learnings"]).says("unsaved").says(gotcha);
    shop.brain(&["learnings", "--confirmed"]).never_says("overflow");
}

#[test]
#[ignore = "needs the embedding model"]
fn a_note_is_found_by_its_meaning() {
    let shop = with_brain();
    shop.install_model();
    note(&shop, "earlier");
    shop.brain(&["search", "giving customers their money back", "--mode", "semantic"]).says(DECISION);
    shop.brain(&["search", "penguins of Antarctica", "--mode", "semantic"]).never_says(DECISION);
    shop.brain(&["search", "ledger"]).says(DECISION);
}

#[test]
fn a_damaged_draft_does_not_keep_the_brain_from_loading() {
    let shop = with_brain();
    note(&shop, "earlier");
    let name = shop.list("../sidecar/drafts").remove(0);
    shop.write(&format!("../sidecar/drafts/{name}"), "{");
    shop.brain(&["load"]).exits(0).says("integer cents").says("Unsaved notes are left out");
    assert!(start(&shop, "next", "startup").contains("integer cents"));
}

#[test]
fn the_start_hook_says_how_to_begin_and_what_awaits_review() {
    let past_session = |shop: &Sandbox, id: &str| {
        let mut session = Claude::start(shop, id, "2026-03-01T10:00:00Z");
        session.user("Fix refunds").edit("src/refund.rs").reply("We decided to round tax once for each invoice.");
    };
    let newcomer = without_brain();
    past_session(&newcomer, "running");
    past_session(&newcomer.at("elsewhere"), "unrelated");
    assert_eq!(start(&newcomer, "running", "startup"), "");

    let shop = without_brain();
    past_session(&shop, "past");
    assert!(start(&shop, "without-index", "startup").contains("`brain setup` or `brain review`"));
    shop.json(&["index"]);
    note(&shop, "by-hand");
    let context = start(&shop, "with-index", "startup");
    assert!(context.contains("2 unsaved sessions await review") && context.contains("no brain yet"), "{context}");
    shop.brain(&["review", "--yes"]).exits(0);
    let context = start(&shop, "reviewed", "startup");
    assert!(!context.contains("await") && !context.contains("no brain yet"), "{context}");
}

#[test]
fn the_user_is_reminded_at_a_stop_and_the_agent_with_the_next_prompt_and_never_again() {
    for shop in [with_brain(), without_brain()] {
        assert_eq!(stop(&shop, "one"), None);
        note(&shop, "one");
        assert_eq!(stop(&shop, "bystander"), None);
        assert_eq!(stop_with(&shop, "one", json!({"stop_hook_active": true})), None);
        assert_eq!(stop_with(&shop, "one", json!({"agent_id": "helper"})), None);
        assert!(stop(&shop, "one").unwrap().contains("1 note not yet saved"));
        assert_eq!(stop(&shop, "one"), None);
        assert!(ask(&shop, "one", "Thanks").contains("offered a save"));

        start(&shop, "one", "compact");
        shop.hook("end", "SessionEnd", "one", json!({}));
        start(&shop, "one", "resume");
        assert_eq!(stop(&shop, "one"), None);
        assert_eq!(ask(&shop, "one", "Thanks") + &call(&shop, "one", "Bash", json!({"command": "git commit"})), "");
    }
}

#[test]
fn real_work_is_reminded_of_when_it_is_staged_and_a_quick_fix_is_not() {
    let shop = with_brain();
    for tool in ["Bash", "run_shell_command"] {
        let run = |command: &str| call(&shop, tool, tool, json!({"command": command}));
        change_files(&shop, tool, 1);
        assert_eq!((run("git add -A"), stop(&shop, tool)), (String::new(), None));
        change_files(&shop, tool, 3);
        start(&shop, tool, "compact");
        assert_eq!(run("git log"), "");
        assert!(run("git add -A").contains("offered a save"));
        assert_eq!((run("git commit -m Work"), stop(&shop, tool)), (String::new(), None));
    }
}

#[test]
fn a_session_that_has_saved_is_reminded_only_of_new_notes() {
    let shop = with_brain();
    for session in ["linked", "other"] {
        change_files(&shop, session, 3);
    }
    shop.brain(&["save", "--session", "linked", "-m", "Linked work", "--yes"]).exits(0);
    assert_eq!(stop(&shop, "linked"), None);
    assert!(stop(&shop, "other").is_some());

    change_files(&shop, "unlinked", 3);
    shop.save("summary: Saved from a terminal");
    assert_eq!((stop(&shop, "unlinked"), ask(&shop, "other", "Thanks")), (None, String::new()));
    note(&shop, "linked");
    assert!(stop(&shop, "linked").is_some());
}

#[test]
fn a_setting_turns_the_reminder_off_and_no_project_turns_it_on_again() {
    let shop = with_brain();
    note(&shop, "one");
    shop.configure("session: {remind_to_save: false}");
    shop.write(".agents/project-brain/config.yaml", "session: {remind_to_save: true}");
    assert_eq!((stop(&shop, "one"), call(&shop, "one", "Bash", json!({"command": "git commit"}))), (None, "".into()));
    assert!(start(&shop, "two", "startup").contains(DECISION));
}

#[test]
fn hooks_that_are_turned_off_leave_no_trace() {
    let mut shop = with_brain();
    shop.variables.push(("BRAIN_HOME", shop.root.join("untouched").into()));
    shop.variables.extend([("BRAIN_HOOKS", "off".into()), ("BRAIN_LOG", "1".into())]);
    for event in ["start", "prompt", "tool", "stop", "compact", "end", "nonsense"] {
        assert_eq!(shop.hook(event, "Any", "one", json!({"prompt": "Why store prices as integer cents?"})), None);
    }
    assert!(!shop.root.join("untouched").exists());
}

#[test]
fn a_briefing_gives_each_decision_once() {
    let shop = with_brain();
    let decisions = ["Rotate keys monthly", "Tokens are accepted for an hour", "Stream exports row by row"];
    shop.save(&format!("summary: Hardened login\ndecisions: [{}, {}]", decisions[0], decisions[1]));
    shop.brain(&["episodes"]).says("decided to rotate keys monthly. Decided: Tokens are accepted for an hour.");
    shop.save(&format!("summary: Sped up exports\ndecisions: [{}]", decisions[2]));
    let briefing = shop.brain(&["load"]).says("Hardened login").out.to_lowercase();
    for decision in decisions {
        assert_eq!(briefing.matches(&decision.to_lowercase()).count(), 1, "{briefing}");
    }
}
