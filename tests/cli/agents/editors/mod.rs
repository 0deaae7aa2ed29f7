//! The histories that editors and their extensions keep: what holds for them all, then Copilot Chat and Antigravity.

pub mod stories;

use serde_json::{Value, json};
use stories::*;

use crate::sandbox::{Sandbox, column};
use crate::transcripts::jsonl;

#[test]
fn each_agent_gives_its_conversation_and_nothing_that_was_injected() {
    for (agent, story) in STORIES {
        let shop = Sandbox::new();
        write_all(story(&shop));
        assert_eq!(listed(&shop), [format!("{ID} 3")], "{agent}");
        let session = &shop.json(&["sessions"])["sessions"][0];
        assert_eq!([&session["agent"], &session["title"]], [agent, PROMPT]);
        shop.brain(&["show", ID]).says("README.md").says("src/tax.rs");
        shop.brain(&["show", ID, "--message", "2"]).says(PROMPT).says(REMARK).says(REPLY).never_says("```");
        assert_eq!(billed(&shop), if agent == "vscode" { [1000, 0, 50] } else { responses(5) }, "{agent}");

        let error = &shop.json(&["errors"])["errors"][0];
        assert_eq!([&error["example"], &error["command"]], [ERROR, COMMAND], "{agent}");
        assert_eq!(error["fix"]["steps"], json!(["changed src/tax.rs"]), "{agent}");
        let hits = shop.hits(&["quince", "--raw"]);
        assert_eq!(column(&hits, "text"), ["quince"], "{agent}: {hits}");
        assert_eq!(hits[0]["raw"], true, "{agent}");
        assert_eq!(shop.hits(&["INJECTED", "--raw"]), json!([]), "{agent}");
        assert!(!shop.sidecar_holds("INJECTED"), "{agent}");
        shop.brain(&["index"]).exits(0).never_says("yielded nothing").never_says("unreadable");
    }
}

/// All that is told of the session, without the sandbox's own folder.
fn account(shop: &Sandbox) -> String {
    let answers = [&["sessions"][..], &["cost"], &["errors"], &["show", ID], &["show", ID, "--message", "2"]];
    let root = json!(shop.root).to_string();
    json!(answers.map(|arguments| shop.json(arguments))).to_string().replace(root.trim_matches('"'), "")
}

#[test]
fn reading_at_any_moments_ends_with_what_reading_once_gives() {
    for (agent, story) in STORIES {
        let whole = Sandbox::new();
        write_all(story(&whole));
        let expected = account(&whole);
        for seed in 0..5 {
            let shop = Sandbox::new();
            let mut random = fastrand::Rng::with_seed(seed);
            for write in story(&shop) {
                let text = if seed % 2 == 0 {
                    write.text.clone()
                } else {
                    format!("\u{feff}{}", write.text.replace('\n', "\r\n"))
                };
                if random.u8(..4) == 0 {
                    write.bytes(&text.as_bytes()[..random.usize(..text.len())]);
                    shop.brain(&["index"]).exits(0);
                }
                write.bytes(text.as_bytes());
                // The first seed reads every state.
                if seed == 0 || random.u8(..3) == 0 {
                    shop.brain(&["index"]).exits(0);
                }
            }
            assert_eq!(account(&shop), expected, "{agent}, seed {seed}");
            assert_eq!(shop.hits(&["attempt_comple"]), json!([]), "{agent}, seed {seed}");
        }
    }
}

#[test]
fn a_save_finds_the_agent_and_the_start_of_its_transcript() {
    for (agent, story) in STORIES {
        let shop = Sandbox::new();
        write_all(story(&shop));
        shop.save(&json!({"summary": "Found the cent", "transcript": ID, "ended": "2026-01-30T10:30:00Z"}).to_string());
        let brain = shop.read(crate::sandbox::BRAIN);
        assert!(brain.contains(agent) && brain.contains("10:00"), "{brain}");
    }
}

#[test]
fn nothing_of_an_excluded_project_is_kept_at_any_moment() {
    for (agent, story) in STORIES {
        let shop = Sandbox::new();
        shop.configure(&format!("exclude_projects: [{}]", json!(shop.dir)));
        for write in story(&shop) {
            write_all([write]);
            shop.at("elsewhere").brain(&["index"]).exits(0);
        }
        assert!(!shop.sidecar_holds("cent off"), "{agent}");
    }
}

fn chat(shop: &Sandbox, name: &str, state: Value) {
    write_all([Write::new(&vscode_chat(shop, "Code", name), state)]);
}

#[test]
fn a_forked_chat_counts_only_what_it_adds_though_its_copies_have_new_ids_and_times() {
    let shop = Sandbox::new();
    write_all(vscode_log(&shop));
    let forked = START + 60_000;
    let mut copy = vscode_request(&shop);
    copy["requestId"] = "new".into();
    copy["timestamp"] = forked.into();
    let stopped = json!({"requestId": "newer", "timestamp": forked + 1, "modelState": {"completedAt": forked + 1},
        "message": {"text": "A copy of a turn that was stopped"}});
    let own = json!({"requestId": "request_9", "timestamp": forked + 900, "message": {"text": "And in pounds?"}});
    chat(&shop, "fork.json", json!({"creationDate": forked, "requests": [copy, stopped, own]}));
    assert_eq!(listed(&shop), [format!("{ID} 3"), "fork 1".to_owned()]);
    assert_eq!(billed(&shop), [1000, 0, 50]);
}

#[test]
fn a_log_goes_before_its_older_twin_and_an_unused_chat_is_no_session() {
    let shop = Sandbox::new();
    write_all(vscode_log(&shop));
    chat(&shop, &format!("{ID}.json"), json!({"requests": [{"requestId": "old", "message": {"text": "Stale"}}]}));
    chat(&shop, "unused.json", json!({"requests": [], "customTitle": "New chat"}));
    assert_eq!(listed(&shop), [format!("{ID} 3")]);
    shop.brain(&["index"]).never_says("yielded nothing");
}

#[test]
fn a_chat_belongs_to_the_root_of_its_workspace_in_which_it_worked() {
    let shop = Sandbox::new();
    let other = shop.at("other");
    write_all(vscode_log(&shop));
    shop.write("../all.code-workspace", r#"{"folders": [{"path": "other"}, {"path": "shop"}]}"#);
    let workspace = json!({"workspace": uri(&shop.root.join("all.code-workspace"))});
    write_all([Write::new(&vscode_workspace(&shop, "Code").path, workspace)]);
    chat(&shop, "talk.json", json!({"requests": [{"timestamp": START, "message": {"text": "What is VAT?"}}]}));
    assert_eq!(listed(&shop), [format!("{ID} 3")]);
    assert_eq!(listed(&other), ["talk 1"]);
}

#[test]
fn a_chat_with_half_a_character_and_odd_records_keeps_its_words() {
    let shop = Sandbox::new();
    let parts =
        r#"[null, 7, {"value": "See "}, {"kind": "inlineReference", "inlineReference": {"path": "/a/tax.rs"}}]"#;
    let state = format!(r#"{{"requests": [null, {{"message": {{"text": "Cut \ud83d here"}}, "response": {parts}}}]}}"#);
    write_all([vscode_workspace(&shop, "VSCodium"), Write::new(&vscode_chat(&shop, "VSCodium", "odd.json"), state)]);
    shop.brain(&["show", "odd", "--message", "1"]).says("Cut \u{fffd} here").says("See `tax.rs`");
}

#[test]
fn a_file_that_is_too_large_is_reported_and_harms_nothing_else() {
    let shop = Sandbox::new();
    write_all(vscode_log(&shop));
    std::fs::File::create(vscode_chat(&shop, "Code", "huge.json")).unwrap().set_len(300 << 20).unwrap();
    shop.brain(&["index"]).says("huge.json").says("over 256 MiB");
    assert_eq!(listed(&shop), [format!("{ID} 3")]);
}

#[test]
fn antigravitys_subagents_join_their_parent_and_its_forks_count_once() {
    let shop = Sandbox::new();
    write_all(antigravity(&shop));
    let log = |id: &str, steps: &[Value]| Write::new(&antigravity_log(&shop, "antigravity-cli", id), jsonl(steps));
    let started = "Created At: 1\nCreated the following subagents:\n{\n  \"conversationId\":  \"child\"\n}";
    let mut steps = antigravity_steps(&shop);
    steps.push(json!({"step_index": 20, "source": "MODEL", "type": "INVOKE_SUBAGENT", "content": started}));
    let mut child = [steps[0].clone(), steps[12].clone()];
    child[0]["content"] = "Check the medlar rate".into();
    child[1]["content"] = "The damson rate is stale".into();
    write_all([log(ID, &steps), log("child", &child)]);
    assert_eq!(listed(&shop), [format!("{ID} 3")]);
    assert_eq!(shop.found("damson", "session"), [ID]);
    assert!(!shop.sidecar_holds("medlar"));

    steps.push(json!({"step_index": 21, "source": "USER_EXPLICIT", "type": "USER_INPUT", "content": "And in pounds?"}));
    write_all([log("fork", &steps)]);
    assert_eq!(listed(&shop), [format!("{ID} 3"), "fork 1".to_owned()]);
    assert_eq!(billed(&shop), responses(6));
}

#[test]
fn antigravitys_editor_is_read_from_its_full_log_and_placed_by_its_files() {
    let shop = Sandbox::new();
    let short = antigravity_log(&shop, "antigravity", ID);
    let mut steps = antigravity_steps(&shop);
    steps[12]["content"] = "Each line <truncated 99 bytes>, which is longer".into();
    write_all([Write::new(&short, jsonl(&steps))]);
    steps[12]["content"] = REPLY.into();
    steps[2]["tool_calls"][0]["args"]["AbsolutePath"] = json!(shop.dir.join("README.md"));
    write_all([Write::new(&short.with_file_name("transcript_full.jsonl"), jsonl(&steps))]);
    assert_eq!(listed(&shop), [format!("{ID} 3")]);
    shop.brain(&["show", ID, "--message", "3"]).says(REPLY).never_says("truncated");
}
