//! Cost is exact, or says that it is not.

use std::path::Path;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, column, fixture};
use crate::transcripts::{Claude, jsonl};

/// To a hundredth of a cent.
fn rounded(usd: &Value) -> f64 {
    (usd.as_f64().unwrap_or(0.0) * 1e4).round() / 1e4
}

fn total(shop: &Sandbox, flags: &[&str]) -> f64 {
    rounded(&shop.json(&[&["cost"], flags].concat())["total_usd"])
}

/// Each session of every project as its id, messages and dollars.
fn figures(shop: &Sandbox) -> Vec<String> {
    let sessions = shop.json(&["sessions", "--all"]);
    let figure =
        |row: &Value| format!("{} {} {}", row["id"].as_str().unwrap(), row["messages"], rounded(&row["cost_usd"]));
    sessions["sessions"].as_array().unwrap().iter().rev().map(figure).collect()
}

/// Passes each file below `folder` to `write`, with its path from there.
fn each_file(folder: &Path, mut write: impl FnMut(&str, String)) {
    for file in walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten() {
        if file.path().is_file() {
            let path = brain::files::slashed(file.path().strip_prefix(folder).unwrap());
            write(&path, std::fs::read_to_string(file.path()).unwrap());
        }
    }
}

/// The transcripts that the first release miscounted.
const ORIGINALS: &str = "stored/v1-miscounted/originals";
/// Worked out from the tokens in [`ORIGINALS`] and the list prices.
const RIGHT: [&str; 5] =
    ["advised 2 0.609", "relayed 6 0.255", "relayed-too 4 0.09", "compacted 4 0.45", "compressed 6 0.0165"];

fn put_originals(shop: &Sandbox) {
    each_file(&fixture(ORIGINALS), |path, text| shop.write(&format!("../home/.{path}"), text));
}

fn with_old_archive() -> Sandbox {
    let shop = Sandbox::new();
    for file in std::fs::read_dir(fixture("stored/v1-miscounted/archive")).unwrap().flatten() {
        shop.write(&format!("../sidecar/archive/{}", file.file_name().display()), std::fs::read(file.path()).unwrap());
    }
    shop
}

#[test]
fn advisors_gateways_tiers_and_compaction_count_the_same_whenever_they_are_read() {
    let at_once = Sandbox::new();
    put_originals(&at_once);
    assert_eq!(figures(&at_once), RIGHT);
    assert_eq!(at_once.json(&["cost", "--all"])["gaps"], json!({"unrecorded": {"sessions": 1, "agents": ["gemini"]}}));

    let by_line = Sandbox::new();
    each_file(&fixture(ORIGINALS), |path, text| {
        for (end, _) in text.match_indices('\n') {
            by_line.write(&format!("../home/.{path}"), &text[..=end]);
            by_line.brain(&["sessions", "--all"]).exits(0).never_says("walrus").never_says("narwhal");
        }
    });
    assert_eq!(figures(&by_line), RIGHT);
    by_line.brain(&["index", "--rebuild"]).exits(0);
    assert_eq!(figures(&by_line), RIGHT);
}

#[test]
fn what_the_first_release_archived_is_kept_without_its_originals_and_corrected_once_with_them() {
    let shop = with_old_archive();
    let as_archived =
        ["advised 2 0.009", "relayed 4 0.105", "relayed-too 2 0", "compacted 6 0.105", "compressed 9 0.0165"];
    assert_eq!(figures(&shop), as_archived);
    shop.brain(&["search", "--all", "walrus"]).says("recommended_plugins");

    put_originals(&shop);
    assert_eq!(figures(&shop), RIGHT);
    shop.brain(&["show", "compacted"]).says("Tidy the exporter").never_says("walrus").never_says("narwhal");
    assert_eq!(shop.hits(&["--all", "walrus"]), json!([]));

    let archive = || {
        let names = shop.list("../sidecar/archive");
        Vec::from_iter(names.iter().map(|name| std::fs::read(shop.root.join("sidecar/archive").join(name)).unwrap()))
    };
    let corrected = archive();
    shop.brain(&["index", "--rebuild"]).exits(0);
    assert!(archive() == corrected, "a second reading changes nothing");
    for agent in ["claude", "codex", "gemini"] {
        std::fs::remove_dir_all(shop.root.join(format!("home/.{agent}"))).unwrap();
    }
    shop.brain(&["index", "--rebuild"]).exits(0);
    assert_eq!(figures(&shop), RIGHT);
}

/// One record of a response from a gateway, whose every id is `id`. A thousand tokens cost a tenth of a cent.
fn relayed(chat: &mut Claude, id: &str, block: Value, thousands: u64) {
    let usage = json!({"input_tokens": thousands * 1000, "output_tokens": 0});
    let message = json!({"id": id, "model": "claude-haiku-4-5", "content": [block], "usage": usage});
    chat.record(json!({"type": "assistant", "message": message}));
}

#[test]
fn behind_a_gateway_parallel_calls_forks_and_replays_count_once_and_all_else_counts() {
    let text = || json!({"type": "text", "text": "Done."});
    let call = |id: &str| json!({"type": "tool_use", "id": id, "name": "Bash", "input": {"command": "ls"}});
    let result = |id: &str| json!([{"type": "tool_result", "tool_use_id": id, "content": "ok"}]);
    // Whether a key is an anchor depends on the id.
    for id in (0..12).map(|number| format!("{}{number}", if number % 2 == 0 { "r" } else { "chatcmpl-00000000000000" }))
    {
        let shop = Sandbox::new();
        let mut parent = Claude::start(&shop, "a-parent", "2026-01-01T08:00:00Z");
        parent.user("List both");
        for call_id in ["call_0", "call_1"] {
            relayed(&mut parent, &id, call(call_id), 1);
            parent.user(result(call_id));
        }
        let mut fork = Claude::start(&shop, "b-fork", "2026-01-01T09:00:00Z");
        fork.append(std::fs::read(&parent.path).unwrap());
        relayed(fork.user("Another way"), &id, text(), 2);
        assert_eq!(total(&shop, &[]), 0.003, "{id}");

        relayed(&mut parent, &id, call("call_0"), 4);
        relayed(parent.user(result("call_0")), &id, text(), 8);
        relayed(
            Claude::start(&shop, "a-parent/subagents/agent-1", "2026-01-01T08:01:00Z").user("Look"),
            &id,
            text(),
            16,
        );
        let mut aside = Claude::start(&shop, "a-parent/subagents/agent-2", "2026-01-01T08:02:00Z");
        relayed(aside.user("List both"), &id, call("call_0"), 1);
        for (stranger, hour) in [("c-stranger", 10), ("d-stranger", 11)] {
            let mut chat = Claude::start(&shop, stranger, &format!("2026-01-01T{hour}:00:00Z"));
            relayed(chat.user("Hello"), &id, text(), 32);
        }
        let expected = ["a-parent 2 0.029", "b-fork 2 0.002", "c-stranger 2 0.032", "d-stranger 2 0.032"];
        assert_eq!(figures(&shop), expected, "{id}");
        assert_eq!(shop.json(&["stats"])["tools"]["Bash"], 3, "{id}");
    }
}

#[test]
fn gemini_is_found_in_its_sandbox_and_a_history_that_it_writes_again_counts_once() {
    let shop = Sandbox::new();
    let said = |id: &str, kind: &str, text: &str| json!({"id": id, "type": kind, "content": [{"text": text}]});
    let answer = |id: &str| json!({"id": id, "type": "gemini", "content": "Yes.", "model": "gemini-2.5-flash"});
    let log = [
        json!({"sessionId": "masked", "projectHash": "0", "startTime": "2026-03-01T10:00:00Z"}),
        said("1", "user", "Again?"),
        answer("2"),
        said("3", "user", "Again?"),
        answer("4"),
        // Dropping the oldest turn leaves no copy, although the words are the same.
        json!({"$patch": {"removeIds": ["1", "2"]}}),
        said("5", "user", "Again?"),
        said("6", "gemini", "Yes."),
        json!({"$patch": {"removeIds": ["3", "4"]}}),
    ];
    shop.write("../home/.cache/.gemini/tmp/shop/chats/session-masked.jsonl", jsonl(&log));
    assert_eq!(figures(&shop), ["masked 4 0"]);
}

#[test]
fn tokens_that_were_not_recorded_are_unknown_everywhere() {
    let shop = Sandbox::new();
    let talk = [
        json!({"type": "session", "id": "silent", "agent": "aider", "cwd": shop.dir, "time": "2026-01-30T12:00:00Z"}),
        json!({"type": "message", "role": "user", "text": "Why?"}),
        json!({"type": "message", "role": "assistant", "text": "Because."}),
    ];
    shop.write("../silent.jsonl", jsonl(&talk));
    shop.brain(&["index", "--import", "../silent.jsonl"]).exits(0);
    let daily = ["daily", "--since", "2026-01-30"];
    let totals = [&["cost"][..], &["cost", "--by", "day"], &["stats"], &daily];
    for command in totals.iter().chain(&[&["sessions"][..], &["show", "silent"]]) {
        shop.brain(command).exits(0).says("unknown").never_says("$0");
    }
    for command in totals {
        let sum = shop.json(command);
        assert_eq!((&sum["total_usd"], &sum["exact"]), (&Value::Null, &json!(false)), "{command:?}");
        assert_eq!(sum["gaps"], json!({"unrecorded": {"sessions": 1, "agents": ["aider"]}}));
    }
    let group = &shop.json(&["cost", "--by", "agent"])["groups"][0];
    assert_eq!((&group["key"], &group["input"], &group["usd"]), (&json!("aider"), &Value::Null, &Value::Null));
    shop.brain(&["export"]).says(r#""cost_usd":null"#).says(r#""cost_gaps":["unrecorded"]"#);

    let mut early = Claude::start(&shop, "early", "2026-01-30T13:00:00Z");
    let message = json!({"id": "m", "model": "claude-haiku-4-5", "content": "Hi", "usage": {"input_tokens": 100_000}});
    early.user("Hello").record(json!({"type": "assistant", "version": "2.0.76", "message": message}));
    for command in totals {
        shop.brain(command)
            .says("$0.10+")
            .says("requests of 1 session (aider)")
            .says("responses of 1 session (claude)");
    }
    let (_running, address) = crate::browser::serve(&shop);
    let url = format!("{address}charts?since=2026-01-30");
    let charts = crate::browser::http().get(url).call().unwrap().body_mut().read_to_string().unwrap();
    assert!(charts.contains("$0.10+") && charts.contains("requests of 1 session (aider)"), "{charts}");
}

#[test]
fn a_compaction_without_a_count_makes_the_cost_inexact() {
    let shop = Sandbox::new();
    let mut chat = Claude::start(&shop, "long", "2026-01-30T13:00:00Z");
    chat.user("Hello").reply("Hi");
    assert_eq!(shop.json(&["cost"])["exact"], true);
    chat.record(json!({"type": "system", "subtype": "compact_boundary"}));
    let usage = json!({"total_token_usage": {"input_tokens": 100, "output_tokens": 10}});
    for (thread, summary) in [("remote", ""), ("counted", "So far, taxes.")] {
        let rollout = [
            json!({"type": "session_meta", "payload": {"id": thread, "cwd": shop.dir}}),
            json!({"type": "turn_context", "payload": {"model": "gpt-5"}}),
            json!({"type": "event_msg", "payload": {"type": "token_count", "info": usage}}),
            json!({"type": "compacted", "payload": {"message": summary}}),
        ];
        shop.write(&format!("../home/.codex/sessions/rollout-{thread}.jsonl"), jsonl(&rollout));
    }
    assert_eq!(shop.json(&["cost"])["gaps"], json!({"unrecorded": {"sessions": 2, "agents": ["claude", "codex"]}}));
}

#[test]
fn prices_that_the_first_release_refreshed_hide_no_rate_or_date() {
    let shop = Sandbox::new();
    let rates = json!({"input": 7.5e-7, "output": 3.75e-6, "long": null});
    let stored = json!({"gemini-3.8-flash": rates, "gemini-3.8-flash-20260901": rates});
    shop.write("../sidecar/state/prices.json", json!({"version": 1, "models": stored}).to_string());
    let block = json!({"type": "text", "text": "Hi"});
    Claude::start(&shop, "late", "2027-01-02T08:00:00Z").response("m", "gemini-3.8-flash-20260901", block, 1_000_000);
    assert_eq!(total(&shop, &[]), 7.5002);
    let own = json!({"input": 0, "output": 1e-6, "changes": [{"from": "New Year", "input": 0, "output": 2e-6}]});
    shop.write("../home/.config/brain/prices.json", json!({"models": {"gemini-3.8-flash": own}}).to_string());
    shop.brain(&["cost"]).exits(1).says("prices.json").says("`New Year` is no date");
}

/// Sessions that cross midnight and move between branches, some of them saved under a task. Returns their cost.
fn random_history(shop: &Sandbox, random: &mut fastrand::Rng) -> f64 {
    let mut thousands = 0;
    for session in 0..5 {
        let id = format!("session-{session}");
        let start = format!("2026-01-0{}T23:59:{:02}Z", random.u32(1..4), random.u32(45..60));
        let mut chat = Claude::start(shop, &id, &start);
        for turn in 0..random.u32(1..8) {
            chat.branch = random.choice(["main", "fix/shop-1-tax", "feature/shop-2-cart"]).unwrap().into();
            let size = random.u64(1..1000);
            thousands += size;
            relayed(chat.user("Go on"), &format!("{id}-{turn}"), json!({"type": "text", "text": "Done."}), size);
        }
        for save in 0..random.u32(0..3) {
            let task = random.choice(["shop-1", "SHOP-2", "shop-3"]).unwrap();
            let ended = format!("2026-01-1{session}T1{save}:00:00Z");
            shop.save(&format!("summary: Work {session} {save}\ntask: {task}\ntranscript: {id}\nended: {ended}"));
        }
    }
    rounded(&json!(thousands as f64 / 1000.0))
}

#[test]
fn every_filter_gives_the_figure_of_its_group() {
    for seed in 0..4 {
        let shop = Sandbox::new();
        let mut random = fastrand::Rng::with_seed(seed);
        let spent = random_history(&shop, &mut random);
        for by in ["day", "branch", "task", "agent"] {
            let groups = &shop.json(&["cost", "--by", by])["groups"];
            let dollars = || groups.as_array().unwrap().iter().map(|group| rounded(&group["usd"]));
            assert_eq!(rounded(&json!(dollars().sum::<f64>())), spent, "seed {seed}, by {by}");
            for (key, usd) in column(groups, "key").iter().zip(dollars()).filter(|(key, _)| *key != "(none)") {
                let flag = format!("--{by}");
                let filter = if by == "day" { vec!["--since", key, "--until", key] } else { vec![flag.as_str(), key] };
                let stats = shop.json(&[&["stats"], &filter[..]].concat());
                let crossed = shop.json(&[&["cost", "--by", "branch"], &filter[..]].concat());
                let found = [total(&shop, &filter), rounded(&stats["total_usd"]), rounded(&crossed["total_usd"])];
                assert_eq!(found, [usd; 3], "seed {seed}, {filter:?}");
            }
        }
        let moment = format!("2026-01-02T23:59:{:02}.500Z", random.u32(40..60));
        let halves = total(&shop, &["--until", &moment]) + total(&shop, &["--since", &moment]);
        assert_eq!(rounded(&json!(halves)), spent, "seed {seed}, at {moment}");
    }
}
