//! Agents that write a log of JSON Lines: Copilot CLI, Pi, Qwen Code, Kimi Code and Droid.

mod stories;

use std::fs;

use serde_json::{Value, json};
use stories::*;

use crate::sandbox::{Sandbox, column};
use crate::transcripts::jsonl;

const FORK: &str = "9f8e7d6c-second";

#[track_caller]
fn assert_billed(shop: &Sandbox, responses: u64) {
    let cost = shop.json(&["cost"]);
    let counts = ["input", "cache_read", "output"].map(|name| cost["models"][MODEL][name].as_u64());
    assert_eq!(counts, [400, 600, 50].map(|count| Some(count * responses)), "{cost}");
    assert_eq!(cost["models"].as_object().unwrap().len(), 1, "{cost}");
}

/// Each session's id with its number of messages, in the order of the ids.
fn listed(shop: &Sandbox) -> Vec<String> {
    let listing = shop.json(&["sessions"]);
    let line = |session: &Value| format!("{} {}", session["id"].as_str().unwrap(), session["messages"]);
    let mut lines: Vec<String> = listing["sessions"].as_array().unwrap().iter().map(line).collect();
    lines.sort();
    lines
}

#[test]
fn each_agent_gives_its_conversation_and_nothing_that_was_injected() {
    for (agent, story) in STORIES {
        let shop = Sandbox::new();
        story(&shop).write(&shop);
        assert_eq!(listed(&shop), [format!("{ID} 2")], "{agent}");
        let session = &shop.json(&["sessions"])["sessions"][0];
        assert_eq!([&session["agent"], &session["title"]], [agent, TITLE]);
        assert_eq!(session["branch"] == "tax", ["copilot", "qwen"].contains(&agent), "{agent}");
        shop.brain(&["show", ID]).says("README.md").says("src/tax.rs");
        shop.brain(&["show", ID, "--message", "1"]).says(PROMPT).says(REPLY);
        assert_billed(&shop, RESPONSES);

        let error = &shop.json(&["errors"])["errors"][0];
        assert_eq!([&error["example"], &error["command"]], ["error: no such rate", "make tax"], "{agent}");
        assert_eq!(error["fix"]["steps"], json!(["changed src/tax.rs"]), "{agent}");
        assert_eq!(column(&shop.hits(&["quince", "--raw"]), "text"), ["quince passed"], "{agent}");
        assert_eq!(shop.hits(&["INJECTED", "--raw"]), json!([]), "{agent}");
        assert!(!shop.sidecar_holds("INJECTED"), "{agent}");
    }
}

#[test]
fn a_save_finds_the_agent_and_the_start_of_its_transcript() {
    for (agent, story) in STORIES {
        let shop = Sandbox::new();
        story(&shop).write(&shop);
        shop.save(&json!({"summary": "Found the cent", "transcript": ID, "ended": "2026-01-30T10:30:00Z"}).to_string());
        let brain = shop.read(crate::sandbox::BRAIN);
        assert!(brain.contains(agent) && brain.contains("10:00"), "{brain}");
        assert_eq!(shop.json(&["sessions"])["sessions"][0]["saved"], true, "{agent}");
    }
}

/// All that is told of the session, without the sandbox's own folder.
fn account(shop: &Sandbox) -> String {
    let answers = [&["sessions"][..], &["cost"], &["errors"], &["show", ID], &["show", ID, "--message", "1"]];
    let root = json!(shop.root).to_string();
    json!(answers.map(|arguments| shop.json(arguments))).to_string().replace(root.trim_matches('"'), "")
}

#[test]
fn a_log_that_is_read_as_it_grows_gives_what_it_gives_whole() {
    for (agent, story) in STORIES.into_iter().chain([("early copilot", early_copilot as Story)]) {
        let whole = Sandbox::new();
        story(&whole).write(&whole);
        let expected = account(&whole);
        for seed in 0..4 {
            let shop = Sandbox::new();
            let log = story(&shop);
            let mut random = fastrand::Rng::with_seed(seed);
            let text = jsonl(&log.records);
            let text = if seed % 2 == 0 { text } else { format!("\u{feff}{}", text.replace('\n', "\r\n")) };
            let mut length = 0;
            while length < text.len() {
                length = text.len().min(length + random.usize(1..text.len() / 4));
                log.write_part(&shop, &text.as_bytes()[..length]);
                assert_eq!(shop.json(&["index"])["bad_lines"], 0, "{agent}, seed {seed}");
            }
            assert_eq!(account(&shop), expected, "{agent}, seed {seed}");
        }
    }
}

#[test]
fn records_with_nulls_or_of_another_shape_cost_nothing_else() {
    for (agent, story) in STORIES {
        let shop = Sandbox::new();
        let mut log = story(&shop);
        let kinds: Vec<Value> = log.records.iter().map(|record| record["type"].clone()).collect();
        for kind in kinds {
            log.add(json!({"type": kind, "data": null, "message": 7, "event": [], "input": null, "usage": "none"}));
        }
        log.records.extend([json!(null), json!([1]), json!("text")]);
        log.write_part(&shop, format!("{}{{broken\n", jsonl(&log.records)).as_bytes());
        assert_eq!(shop.json(&["index"])["bad_lines"], 1, "{agent}");
        assert_eq!(listed(&shop), [format!("{ID} 2")], "{agent}");
        assert_billed(&shop, RESPONSES);
    }
}

#[test]
fn a_variable_moves_each_agents_history() {
    let moves: [(Story, &str, &str, &str); 7] = [
        (copilot, "COPILOT_HOME", ".copilot", "moved"),
        (pi, "PI_CODING_AGENT_DIR", ".pi/agent", "moved"),
        (pi, "PI_CODING_AGENT_SESSION_DIR", ".pi/agent/sessions/--shop--", "moved"),
        (qwen, "QWEN_HOME", ".qwen", "moved"),
        (qwen, "QWEN_RUNTIME_DIR", ".qwen", "moved"),
        (kimi, "KIMI_CODE_HOME", ".kimi-code", "moved"),
        (droid, "FACTORY_HOME_OVERRIDE", ".factory", "moved/.factory"),
    ];
    for (story, variable, from, to) in moves {
        let mut shop = Sandbox::new();
        story(&shop).write(&shop);
        fs::create_dir_all(shop.root.join(to).parent().unwrap()).unwrap();
        fs::rename(shop.root.join("home").join(from), shop.root.join(to)).unwrap();
        assert!(listed(&shop).is_empty());
        shop.variables.push((variable, shop.root.join("moved").into()));
        assert_eq!(listed(&shop), [format!("{ID} 2")], "{variable}");
    }
}

#[test]
fn a_side_file_that_changes_alone_is_noticed() {
    for story in [copilot, kimi, droid] {
        let shop = Sandbox::new();
        let (path, content) = story(&shop).side_file.unwrap();
        story(&shop).write(&shop);
        shop.json(&["sessions"]);
        fs::write(&path, &content[..content.len() / 2]).unwrap();
        assert_billed(&shop, RESPONSES);

        let mut later = story(&shop);
        droid_total(&mut later, RESPONSES + 1);
        if content.contains(TITLE) {
            fs::write(path, content.replace(TITLE, "Renamed")).unwrap();
            assert_eq!(shop.json(&["sessions"])["sessions"][0]["title"], "Renamed");
        } else {
            fs::write(path, later.side_file.unwrap().1).unwrap();
            assert_billed(&shop, RESPONSES + 1);
        }
    }
}

/// The fork is written first, so that the files' times cannot tell which is the original.
fn assert_fork_counts_once(shop: &Sandbox, originals: &[&Log], fork: &[&Log], responses: u64) {
    for log in fork.iter().chain(originals) {
        log.write(shop);
    }
    assert_eq!(listed(shop), [format!("{ID} 2"), format!("{FORK} 2")]);
    assert_billed(shop, responses);
    assert_eq!(shop.json(&["index"])["yielded_nothing"], json!([]));

    for log in originals {
        fs::remove_file(&log.path).unwrap();
    }
    shop.json(&["index", "--rebuild"]);
    assert_eq!(listed(shop), [format!("{ID} 2"), format!("{FORK} 2")]);
    assert_billed(shop, responses);
}

fn copy_of(log: &Log) -> Log {
    Log { path: log.path.to_str().unwrap().replace(ID, FORK).into(), ..log.clone() }
}

#[test]
fn a_fork_of_pi_counts_once() {
    let shop = Sandbox::new();
    let original = pi(&shop);
    let mut fork = copy_of(&original);
    let parent = format!("C:\\elsewhere\\--shop--\\{}", original.path.file_name().unwrap().display());
    fork.add(json!({"type": "session", "id": FORK, "cwd": shop.dir, "parentSession": parent}));
    fork.records.swap_remove(0);
    fork.add(pi_says("user", json!("Go on"))).add(pi_says("assistant", json!("Gone on")));
    assert_fork_counts_once(&shop, &[&original], &[&fork], RESPONSES + 1);
}

#[test]
fn a_file_to_which_pi_adds_ids_is_not_imported_twice() {
    let shop = Sandbox::new();
    let mut first_format = pi(&shop);
    for entry in &mut first_format.records[1..] {
        entry["id"] = Value::Null;
    }
    first_format.write(&shop);
    let before = account(&shop);
    pi(&shop).write(&shop);
    assert_eq!(account(&shop), before);
}

#[test]
fn pi_bills_compaction_and_keeps_a_skills_text_out_of_the_prompt() {
    let shop = Sandbox::new();
    let mut log = pi(&shop);
    log.add(
        json!({"type": "compaction", "summary": "INJECTED", "usage": {"input": 400, "cacheRead": 600, "output": 50}}),
    );
    log.add(pi_says("user", json!("<skill name=\"audit\" location=\"x\">\nINJECTED\n</skill>\n\nthe rates")));
    log.add(json!({"type": "message", "message":
        {"role": "bashExecution", "command": "make rates", "output": "fatal: no rule", "exitCode": 2}}));
    log.write(&shop);
    assert_billed(&shop, RESPONSES + 1);
    shop.brain(&["show", ID, "--message", "3"]).says("/skill:audit the rates").says("! make rates");
    shop.brain(&["errors"]).says("fatal: no rule");
    assert!(!shop.sidecar_holds("INJECTED"));

    let is_unrecorded = || !shop.json(&["cost"])["gaps"]["unrecorded"].is_null();
    assert!(!is_unrecorded(), "the person's own command is no request");
    log.add(json!({"type": "compaction", "summary": "INJECTED"})).write(&shop);
    assert!(is_unrecorded());
}

#[test]
fn qwens_subagents_and_compression_are_billed_to_their_session_and_not_to_its_fork() {
    let shop = Sandbox::new();
    let original = qwen(&shop);
    let mut requests = Log::at(&shop, &format!(".qwen/projects/-shop/chats/{ID}.telemetry.json"));
    requests.add(qwen_request("first########0", None)).add(qwen_request("compress-1", None));
    requests.add(qwen_request("first#explore-1#0", Some("explore")));
    let mut subagent = Log::at(&shop, &format!(".qwen/projects/-shop/subagents/{ID}/agent-explore-1.jsonl"));
    subagent.time += 60_000;
    subagent.add(qwen_says("user", json!([{"text": "INJECTED"}])));
    subagent.add(qwen_says("assistant", json!([{"text": "The medlar table is stale"}])));

    let [mut fork, mut copied_requests] = [&original, &requests].map(copy_of);
    for record in fork.records.iter_mut().chain(&mut copied_requests.records) {
        record["forkedFrom"] = json!({"sessionId": ID});
    }
    fork.add(qwen_says("user", json!([{"text": "Go on"}]))).add(qwen_says("assistant", json!([{"text": "Gone on"}])));
    assert_fork_counts_once(&shop, &[&original, &requests, &subagent], &[&fork, &copied_requests], RESPONSES + 3);
    assert_eq!(shop.found("medlar", "session"), [ID]);
}

#[test]
fn kimis_subagent_joins_its_session_and_its_copy_in_a_fork_counts_for_nothing() {
    let shop = Sandbox::new();
    let original = kimi(&shop);
    let mut subagent = Log::at(&shop, &format!(".kimi-code/sessions/shop/{ID}/agents/agent-0/wire.jsonl"));
    kimi_reply(&mut subagent, "The medlar table is stale");

    let mut fork = copy_of(&original);
    fork.add(json!({"type": "forked"}));
    let state = json!({"cwd": shop.dir, "forkedFrom": ID, "createdAt": fork.time + 1});
    fork.side_file = Some((fork.path.ancestors().nth(3).unwrap().join("state.json"), state.to_string()));
    kimi_reply(fork.add(kimi_prompt("Go on")), "Gone on");
    assert_fork_counts_once(&shop, &[&original, &subagent], &[&fork, &copy_of(&subagent)], RESPONSES + 2);
    assert_eq!(shop.found("medlar", "session"), [ID]);
}

#[test]
fn droids_forks_and_nested_subagents_count_once() {
    let shop = Sandbox::new();
    let original = droid(&shop);
    let mut child = droid_session(&shop, "child", json!({"callingSessionId": ID}), 1);
    child.add(droid_says("user", json!("INJECTED")));
    let mut grandchild = droid_session(&shop, "grandchild", json!({"callingSessionId": "child"}), 1);
    grandchild.time += 60_000;
    grandchild.add(droid_says("assistant", json!("The medlar table is stale")));

    let last_copy = &original.records.last().unwrap()["id"];
    let mut fork = droid_session(&shop, FORK, json!({"parent": ID, "forkedAtMessageId": last_copy}), 1);
    fork.records.extend_from_slice(&original.records[1..]);
    fork.time = original.time;
    fork.add(droid_says("user", json!("Go on"))).add(droid_says("assistant", json!("Gone on")));
    assert_fork_counts_once(&shop, &[&grandchild, &child, &original], &[&fork], RESPONSES + 3);
    assert_eq!(shop.found("medlar", "session"), [ID]);
}

#[test]
fn a_droid_session_that_follows_a_compaction_does_not_bill_the_total_that_it_inherits() {
    let shop = Sandbox::new();
    let original = droid(&shop);
    let mut sequel = droid_session(&shop, FORK, json!({"parent": ID}), RESPONSES + 1);
    sequel.time = original.time;
    sequel.add(json!({"type": "compaction_state", "summaryText": "INJECTED"}));
    sequel.add(droid_says("user", json!("Go on"))).add(droid_says("assistant", json!("Gone on")));
    assert_fork_counts_once(&shop, &[&original], &[&sequel], RESPONSES + 1);
}

#[test]
fn a_model_that_was_added_to_droid_is_billed_under_its_providers_name() {
    let shop = Sandbox::new();
    droid(&shop).write(&shop);
    let added = json!({"id": format!("custom:{MODEL}"), "model": "gpt-5", "apiKey": "INJECTED"});
    shop.write("../home/.factory/settings.json", json!({"customModels": [added]}).to_string());
    assert_eq!(shop.json(&["cost"])["models"]["gpt-5"]["output"], 50 * RESPONSES);
    assert!(!shop.sidecar_holds("INJECTED"));
}

/// A version that records only the output of a response, and totals at the end. It was resumed and compacted once.
fn early_copilot(shop: &Sandbox) -> Log {
    let mut log = copilot(shop);
    log.records.retain(|record| record["type"] != "session.usage_record");
    log.add(copilot_event("session.resume", json!({})));
    log.add(copilot_event("session.compaction_complete", json!({"compactionTokensUsed": copilot_counts(1)})));
    log.add(copilot_event("assistant.message", json!({"content": "Gone on", "model": MODEL, "outputTokens": 50})));
    log.add(copilot_shutdown(RESPONSES + 1));
    log
}

#[test]
fn copilots_totals_replace_the_partial_counts_and_later_records_add_to_them() {
    let shop = Sandbox::new();
    let mut log = early_copilot(&shop);
    log.write(&shop);
    assert_billed(&shop, RESPONSES + 2);

    let mut by_subagent = copilot_event("session.usage_record", json!({"usage": copilot_counts(1)}));
    by_subagent["agentId"] = "explorer".into();
    log.add(by_subagent).add(copilot_shutdown(RESPONSES + 2)).write(&shop);
    assert_billed(&shop, RESPONSES + 3);
}

#[test]
fn an_answer_is_the_persons_word_and_what_brain_returned_is_not_found_again() {
    let shop = Sandbox::new();
    let mut log = copilot(&shop);
    let calls = [
        ("ask_user", json!({"question": "Round up or down?"}), "User responded: Always down"),
        ("brain-search", json!({"query": "tax"}), "medlar"),
    ];
    for (tool, arguments, output) in calls {
        log.add(copilot_event("tool.execution_start", json!({"toolName": tool, "arguments": arguments})));
        log.add(copilot_event("tool.execution_complete", json!({"result": {"content": output}})));
    }
    log.write(&shop);
    shop.brain(&["show", ID, "--message", "3"]).says("Asked: Round up or down?").says("Always down");
    assert_eq!(shop.hits(&["medlar", "--raw"]), json!([]));
}
