//! Queries over transcripts, the archive's promises, and privacy.

use std::fs;

use serde_json::json;

use crate::sandbox::{PROGRAM, Run, Sandbox, column};
use crate::transcripts::Claude;

const NONE: [&str; 0] = [];

fn ids(shop: &Sandbox, flags: &[&str]) -> Vec<String> {
    column(&shop.json(&[&["sessions"], flags].concat())["sessions"], "id")
}

#[test]
fn a_file_is_read_on_from_where_it_stopped_and_the_archive_outlives_it() {
    let shop = Sandbox::new();
    let mut chat = Claude::start(&shop, "chat", "2026-01-01T08:00:00Z");
    let new_messages = || shop.json(&["index"])["this_run"]["new_messages"].as_u64().unwrap();
    chat.user("First about glaze")
        .reply("Noted")
        .append(r#"{"type":"user","uuid":"z","message":{"content":"Half a li"#);
    assert_eq!((new_messages(), shop.hits(&["half", "--raw"])), (2, json!([])));
    chat.append("ne\"}}\n");
    assert_eq!((new_messages(), shop.found("half", "message")), (1, vec!["3".to_owned()]));
    let text = fs::read_to_string(&chat.path).unwrap();
    fs::write(&chat.path, &text).unwrap();
    assert_eq!(new_messages(), 0);
    fs::write(&chat.path, text.replace("glaze", "kilns")).unwrap();
    assert_eq!(shop.found("kiln", "session"), ["chat"]);

    let before = (shop.json(&["cost"]), shop.hits(&["glaze"]));
    fs::write(&chat.path, "").unwrap();
    assert_eq!((shop.json(&["cost"]), shop.hits(&["glaze"])), before);
    fs::remove_file(&chat.path).unwrap();
    fs::remove_dir_all(shop.root.join("sidecar/index")).unwrap();
    assert_eq!((shop.json(&["cost"]), shop.hits(&["glaze"])), before);
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&shop.root.join("sidecar").metadata().unwrap()) & 0o777, 0o700);
}

#[test]
fn a_search_finds_what_only_reports_had_imported() {
    let shop = Sandbox::new();
    let mut chat = Claude::start(&shop, "chat", "2026-01-01T08:00:00Z");
    for word in ["glaze", "kiln"] {
        chat.user(format!("About the {word}"));
        assert_eq!(ids(&shop, &[]), ["chat"]);
        assert_eq!(shop.found(word, "type"), ["transcript"]);
    }
    let updated = shop.hits(&["glaze kiln"]);
    shop.brain(&["index", "--rebuild"]).exits(0);
    assert_eq!(shop.hits(&["glaze kiln"]), updated);
}

#[test]
fn a_torn_archive_is_made_whole_from_its_transcript() {
    let shop = Sandbox::new();
    let mut chat = Claude::start(&shop, "chat", "2026-01-01T08:00:00Z");
    for text in ["One", "Two"] {
        chat.user(text);
        shop.brain(&["index"]).exits(0);
    }
    let file = fs::File::options()
        .write(true)
        .open(shop.root.join("sidecar/archive").join(&shop.list("../sidecar/archive")[0]))
        .unwrap();
    file.set_len(file.metadata().unwrap().len() - 3).unwrap();
    shop.brain(&["index"]).exits(0);
    assert_eq!(column(&shop.json(&["show", "chat"])["conversation"], "text"), ["One", "Two"]);
}

#[test]
fn tool_output_is_scanned_in_place_by_the_rules_of_the_index() {
    let shop = Sandbox::new();
    shop.save("summary: Start\ngotchas: The cobalt rule\nended: 2026-01-01");
    let (briefing, results) = (shop.brain(&["load"]).out, shop.brain(&["search", "cobalt"]).out);
    let mut chat = Claude::start(&shop, "chat", "2026-02-01T08:00:00Z");
    chat.user("The timeout again").run("make", Ok("ok\nWARN zebrafish timeout at a://u:hunter2@db"));
    chat.run("cd x && brain search cobalt", Ok("The cobalt rule")).tool(
        "mcp__brain__search_sessions",
        json!({"query": "cobalt"}),
        Ok("The cobalt rule"),
    );
    chat.user(format!("Read this:\n{briefing}\n{results}\nThen carry on"))
        .reply("<project-brain>The cobalt rule</project-brain>");
    Claude::start(&shop, "other", "2026-02-02T08:00:00Z").user("timeout timeout timeout");

    let hits = shop.hits(&["zebrafish timeout"]);
    assert_eq!((column(&hits, "session"), &hits[0]["raw"]), (vec!["chat".into(), "other".into()], &json!(true)));
    assert!(hits[0]["text"].as_str().unwrap().contains("a://u:[redacted]@db"));
    assert_eq!(
        (shop.hits(&["hunter2", "--raw"]), column(&shop.hits(&["cobalt", "--raw"]), "type")),
        (json!([]), vec!["gotcha".to_owned()])
    );
    assert_eq!(shop.found("carry", "session"), ["chat"]);
    assert!(!shop.sidecar_holds("zebrafish"));
}

#[test]
fn confirmed_knowledge_outranks_chatter_and_show_jumps_to_a_hit() {
    let shop = Sandbox::new();
    shop.save("summary: Start\ngotchas: The proxy drops idle connections after a minute\nended: 2026-01-01");
    let mut chat = Claude::start(&shop, "chat", "2026-02-01T08:00:00Z");
    (0..20).for_each(|n| {
        _ = chat.user(format!("Proxy idle? proxy idle {n}")).reply(if n == 12 {
            "Try keepalive"
        } else {
            "Idle proxy, yes"
        })
    });
    assert_eq!(shop.found("proxy idle", "type"), ["gotcha", "transcript"]);
    shop.brain(&["search", "keepalive"]).says("chat:26");
    shop.brain(&["show", "chat:26"]).says("[26] assistant").says("Try keepalive").never_says("idle 3\n");
}

#[test]
fn days_are_local_and_cost_is_split_at_midnight() {
    let shop = Sandbox::new();
    let mut late = Claude::start(&shop, "late", "2026-03-09T14:59:57Z");
    late.branch = "feature/task-9-tax".into();
    late.user("Go").reply("Before midnight").reply("After midnight").edit("src/tax.rs");
    Claude::start(&shop, "next", "2026-03-10T16:00:00Z").user("Go").reply("Next day");
    let tokyo = |args: &[&str]| {
        Run::of(
            shop.command(PROGRAM, &[args, &["--json"]].concat())
                .envs([("TZ", "JST-9"), ("BRAIN_NOW", "2026-03-11T09:00:00+09:00")]),
            b"",
        )
        .exits(0)
        .json()
    };
    assert_eq!(
        (
            column(&tokyo(&["sessions", "--yesterday"])["sessions"], "id"),
            column(&tokyo(&["sessions", "--today"])["sessions"], "id")
        ),
        (vec!["late".into()], vec!["next".into()])
    );
    let by_day = tokyo(&["cost", "--by", "day", "--week"]);
    assert_eq!(
        (column(&by_day["groups"], "key").join(" "), column(&by_day["groups"], "output").join(" ")),
        ("2026-03-09 2026-03-10 2026-03-11".into(), "10 20 10".into())
    );
    assert_eq!(tokyo(&["cost", "--yesterday"])["models"]["claude-sonnet-4-5-20250929"]["output"], 20);
    for (by, first) in [
        ("task", "task-9"),
        ("branch", "feature/task-9-tax"),
        ("session", "late"),
        ("project", shop.dir.to_str().unwrap()),
    ] {
        assert_eq!(tokyo(&["cost", "--by", by])["groups"][0]["key"], first);
    }
    for file in ["src/tax.rs", "tax.rs", "src", "src/*.rs"] {
        assert_eq!(ids(&shop, &["--file", file]), ["late"], "{file}");
    }
    let stats = shop.json(&["stats"]);
    assert_eq!(
        (&stats["tools"], &stats["cache_hit_rate"], &stats["current"]["id"]),
        (&json!({"Edit": 1}), &json!(0.75), &json!("next"))
    );
    shop.brain(&["sessions", "--since", "01/02/2026"]).exits(2).says("either way");
}

#[test]
fn prices_can_be_overridden_and_refreshed() {
    let shop = Sandbox::new();
    Claude::start(&shop, "chat", "2026-01-01T08:00:00Z").reply("Hi").response(
        "m",
        "homemade",
        json!({"type": "text", "text": "Hi"}),
        1,
    );
    let table = json!({"sample_spec": {"input_cost_per_token": "?"}, "homemade": {"alias_of": "real"}, "real": {"input_cost_per_token": 0.01, "output_cost_per_token": 1.0, "cache_read_input_token_cost": 0.0}});
    let server = crate::server::Server::start(move |_| (200, vec![], table.to_string()));
    shop.configure(&format!("prices_url: {}/prices", server.url));
    let cost = shop.json(&["cost", "--refresh-prices"]);
    assert_eq!((&cost["models"]["homemade"]["usd"], &cost["unpriced"]), (&json!(2.0), &json!([])));
    shop.write("../home/.config/brain/prices.json", r#"{"models": {"homemade": {"input": 0, "output": 5}}}"#);
    assert_eq!(shop.json(&["cost"])["models"]["homemade"]["usd"], 5.0);
}

#[test]
fn a_project_is_its_repository_and_survives_its_worktree_and_origin() {
    let shop = Sandbox::new();
    shop.commit("Start");
    shop.git(&["remote", "add", "origin", "git@example.com:acme/shop.git"]);
    shop.git(&["worktree", "add", "-q", "../tree"]);
    let (clone, namesake) = (shop.at("clone"), shop.at("elsewhere/shop"));
    [&clone, &namesake].iter().for_each(|other| _ = other.git(&["init", "-q"]));
    clone.git(&["remote", "add", "origin", "https://me:hunter2@example.com/acme/shop"]);
    for (day, (id, place)) in (1..).zip([("tree", shop.at("tree/src")), ("clone", clone), ("namesake", namesake)]) {
        Claude::start(&place, id, &format!("2026-01-0{day}T08:00:00Z")).user("Hello");
    }
    assert_eq!((ids(&shop, &[]), ids(&shop, &["--all"]).len()), (vec!["clone".into(), "tree".into()], 3));
    shop.git(&["worktree", "remove", "--force", "../tree"]);
    shop.git(&["remote", "set-url", "origin", "git@example.com:acme/renamed.git"]);
    shop.brain(&["index", "--rebuild"]).exits(0);
    assert_eq!(ids(&shop, &[]), ["clone", "tree"], "a clone that has not followed the rename still belongs");
    assert!(!shop.sidecar_holds("hunter2"));
}

#[test]
fn a_save_finds_its_transcript_and_the_two_are_one_session() {
    let shop = Sandbox::new();
    Claude::start(&shop, "live-chat", "").user("Sort out the glaze").reply("Sorted");
    Run::of(
        shop.command(PROGRAM, &["save", "--yes", "-m", "Glaze sorted", "--decision", "Fire twice"])
            .env("CLAUDE_CODE_SESSION_ID", "live-chat"),
        b"",
    )
    .exits(0);
    let entry = &shop.load()["sessions"][0];
    assert!(
        entry["agent"] == "claude" && entry["transcript"] == "live-chat" && entry["started"].is_string(),
        "{entry}"
    );
    Claude::start(&shop, "old-chat", "2026-01-01T08:00:00Z").user("Earlier").reply("Yes");
    shop.save("summary: Unnamed\ndecisions: Fire once\nended: 2026-01-01T08:03:00Z");
    assert_eq!(
        (ids(&shop, &[]), shop.found("glaze", "type")),
        (vec!["live-chat".into(), "old-chat".into()], vec!["session".to_owned()])
    );
    assert_eq!(column(&shop.json(&["episodes"])["episodes"], "cost_usd"), ["0.00054"; 2]);
}

#[test]
fn redaction_reaches_what_is_already_stored() {
    let shop = Sandbox::new();
    let token = format!("ghp_{}", "b".repeat(36));
    let mut chat = Claude::start(&shop, "chat", "2026-01-01T08:00:00Z");
    chat.user(format!("Use {token} for case-471106235 at bluebird"))
        .run(&format!("curl -H {token}"), Err(&format!("{} {token}", "x".repeat(580))));
    assert!(shop.found("case-471106235", "text").len() == 1 && !shop.sidecar_holds("ghp_"));
    shop.configure("redact: ['case-\\d+']");
    shop.brain(&["redact", "bluebird", "--yes"]).exits(0);
    chat.user("Again bluebird and case-99").run("ls", Ok("bluebird case-471106235"));
    // The number is long, as a short one turns up by chance in the hashes that the sidecar holds.
    for text in ["471106235", "bluebird", "case-99"] {
        shop.brain(&["search", text, "--raw", "--json"]).never_says(text);
        assert!(!shop.sidecar_holds(text), "{text}");
    }
    shop.configure("redact: ['(']");
    shop.brain(&["search", "x"]).exits(1).says("pattern 1");
}

#[test]
fn what_is_forgotten_expired_or_excluded_leaves_the_disk_and_stays_out() {
    let shop = Sandbox::new();
    let chat = |place: &Sandbox, id: &str, time: &str| {
        let mut chat = Claude::start(place, id, time);
        chat.user(format!("Talk of {id}word")).run("ls", Ok(&format!("{id}output"))).reply("Fine").user("Bye");
        chat
    };
    let mut first = chat(&shop, "first", "2026-01-01T08:00:00Z");
    chat(&shop, "second", "2026-02-01T08:00:00Z");
    chat(&shop, "third", "2026-03-01T08:00:00Z");
    chat(&shop, "recent", "");
    chat(&shop.at("client"), "client", "");
    chat(&shop.at("hobby"), "hobby", "");
    let is_gone = |id: &str| {
        assert_eq!(
            [format!("{id}word"), format!("{id}output")]
                .map(|word| column(&shop.hits(&[&format!("\"{word}\""), "--raw", "--all"]), "text")),
            [NONE; 2],
            "{id}"
        );
        assert!(!shop.sidecar_holds(&format!("{id}word")), "{id}");
    };
    shop.configure(&format!("exclude_projects: {}", shop.root.join("client").display()));
    is_gone("client");
    shop.brain(&["forget"]).exits(2);
    shop.brain(&["forget", "first"]).exits(3);
    shop.brain(&["forget", "first", "--yes"]).exits(0);
    first.user("More firstword");
    shop.brain(&["forget", "--since", "2026-02-01", "--until", "2026-02-01", "--yes"]).exits(0);
    shop.brain(&["forget", "--project", "../hobby", "--yes"]).exits(0);
    shop.write(".agents/project-brain/config.yaml", "session: {retention_days: 1, max_messages_stored: 1}");
    shop.brain(&["index", "--rebuild"]).exits(0);
    ["first", "second", "hobby"].into_iter().for_each(is_gone);
    assert_eq!(ids(&shop, &["--all"]), ["recent", "third"]);

    shop.configure("session: {retention_days: 30, max_messages_stored: 2}");
    is_gone("third");
    assert_eq!(column(&shop.json(&["show", "recent"])["conversation"], "text"), ["Bash ls", "Fine", "Bye"]);
}

#[test]
fn recall_keeps_to_this_project_unless_a_transcript_of_another_is_named() {
    let shop = Sandbox::new();
    let other = shop.at("other");
    other.git(&["init", "-q"]);
    for (project, gotcha) in [(&shop, "Safari drops cookies"), (&other, "Our cookies expire")] {
        project.save(&format!("summary: Work\nsid: same\ngotchas: [{gotcha}]"));
    }
    crate::transcripts::Claude::start(&other, "elsewhere", "2026-01-01T10:00:00Z").user("Bake cookies");
    shop.brain(&["recall", "--session", "same", "cookies"]).says("Safari").never_says("expire");
    shop.brain(&["recall", "--session", "elsewhere", "cookies"]).says("Bake");
}

#[test]
fn cost_follows_a_session_from_branch_to_branch_and_back() {
    let shop = Sandbox::new();
    let mut chat = Claude::start(&shop, "chat", "2026-01-01T08:00:00Z");
    for (branch, output) in [("main", 1), ("fix", 20), ("main", 300)] {
        chat.branch = branch.into();
        chat.response(&format!("r{output}"), "claude-sonnet-4-5", json!({"type": "text", "text": "Done"}), output);
    }
    let groups = &shop.json(&["cost", "--by", "branch"])["groups"];
    assert_eq!([column(groups, "key"), column(groups, "output")], [["main", "fix"], ["301", "20"]]);
}

#[test]
fn a_misspelt_or_misplaced_privacy_key_stops_the_import() {
    let shop = Sandbox::new();
    Claude::start(&shop, "chat", "2026-01-01T08:00:00Z").user("About project-falcon");
    for settings in ["redacts: [project-falcon]", "session: {redact: [project-falcon]}", "exclude_project: shop"] {
        shop.configure(settings);
        shop.brain(&["index"]).exits(1).says("config.yaml");
        assert!(!shop.sidecar_holds("project-falcon"));
    }
    shop.configure("colour: blue");
    shop.brain(&["index"]).exits(0).says("It is ignored");
}

#[test]
fn a_short_listing_is_the_start_of_the_long_one_and_a_long_session_is_in_each_of_its_days() {
    let shop = Sandbox::new();
    for (id, day) in [("long", 1), ("second", 2), ("third", 3), ("fourth", 4), ("sixth", 6)] {
        let mut session = Claude::start(&shop, id, &format!("2026-01-0{day}T08:00:00Z"));
        session.branch = format!("PAY-{}-work", day % 2);
        session.user("Go on").reply("Done");
    }
    let resumed = json!({"type": "user", "uuid": "late", "sessionId": "long", "timestamp": "2026-01-05T08:00:00Z", "message": {"role": "user", "content": "Once more"}});
    Claude::start(&shop, "long", "").append(format!("{resumed}\n"));
    shop.git(&["switch", "-qc", "PAY-1-work"]);
    shop.save("summary: Only the long one ran\nended: 2026-01-02T20:00:00Z");

    let all = ["sixth", "long", "fourth", "third", "second"];
    (1..=5).for_each(|limit| assert_eq!(ids(&shop, &["--limit", &limit.to_string()]), all[..limit]));
    assert_eq!(shop.json(&["sessions"])["sessions"][1]["title"], "Only the long one ran");
    assert_eq!(ids(&shop, &["--since", "2026-01-03", "--until", "2026-01-03"]), ["long", "third"]);
    assert_eq!(ids(&shop, &["--until", "2026-01-02"]), ["long", "second"]);
    assert_eq!(ids(&shop, &["--task", "pay-0", "--limit", "2"]), ["sixth", "fourth"]);
}
