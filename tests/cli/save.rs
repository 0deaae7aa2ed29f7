use serde_json::json;

use crate::sandbox::{BRAIN, Sandbox, column};

const FULL: &str = include_str!("../../templates/session.yaml");

#[test]
fn a_first_save_infers_the_identity_and_leaves_only_files_to_commit() {
    let shop = Sandbox::new();
    shop.write(
        "Cargo.toml",
        "[package]\nname = \"shop\"\ndescription = \"Spare parts\"\n[dependencies]\naxum = \"1\"\n",
    );
    shop.write("src/main.rs", "");
    shop.git(&["remote", "add", "origin", "https://me:hunter2@example.com/acme/shop.git"]);
    shop.at("shop/src")
        .brain(&["save", "-m", "Set up", "--yes"])
        .exits(0)
        .says("PROJECT BRAIN SAVED")
        .says("Created new brain document with Session 1.");
    shop.save("summary: Again");
    let brain = shop.load();
    assert_eq!(
        brain["identity"],
        json!({"name": "shop", "purpose": "Spare parts", "stack": "Rust, Axum", "repository": "example.com/acme/shop", "key_paths": "src/"})
    );
    assert_eq!(column(&brain["key_files"], "path"), ["Cargo.toml", "src/main.rs"]);
    assert_eq!(column(&brain["sessions"][1]["files"], "path"), ["Cargo.toml", "src/main.rs"]);
    assert_eq!(brain["sessions"][1]["retrospective"], "Straightforward session.");
    let status = shop.git(&["status", "--porcelain", "-uall", ".agents"]).replace("?? .agents/project-brain/", "");
    assert_eq!(status, ".gitattributes\n.gitignore\nshop.md");
}

#[test]
fn without_confirmation_nothing_is_written() {
    let shop = Sandbox::new();
    shop.try_save("summary: a", &[])
        .exits(3)
        .says("Here's what I'll save")
        .says("No explicit next steps discussed.")
        .says("--yes");
    assert_eq!(shop.try_save("summary: a", &["--dry-run", "--yes", "--json"]).exits(0).json()["status"], "preview");
    shop.brain(&["save"]).exits(2).says("--summary");
    shop.try_save("summary: a\ndecisons: [b]", &["--yes"]).exits(1).says("did you mean `decisions`");
    assert_eq!(shop.list("."), [".git"]);
    assert!(!shop.git(&["config", "-l"]).contains("brain"));
}

#[test]
fn each_section_merges_by_its_rule() {
    let shop = Sandbox::new();
    shop.write("src/export.rs", "");
    shop.save(FULL);
    let before = shop.read(BRAIN);
    let saved = shop.save("summary: More\ndecisions: Cache totals\npatterns: [long queries run on the **read** replica., Name tests by behaviour]\nstate: {blockers: Review}\nidentity: {stack: Rust}\nkey_files: {path: src/export.rs, role: Exports}");
    assert_eq!(saved["skipped"], json!(["long queries run on the **read** replica."]));
    assert_eq!(shop.read(&format!("{BRAIN}.bak")), before);
    let brain = shop.load();
    assert_eq!(brain["session_count"], 2);
    assert_eq!(
        brain["state"],
        json!({"phase": "Reporting", "in_progress": "Export progress", "blockers": "Review", "next_priority": null})
    );
    assert_eq!((&brain["identity"]["name"], &brain["identity"]["stack"]), (&json!("shop"), &json!("Rust")));
    assert_eq!(column(&brain["decisions"], "number"), ["1", "2"]);
    assert_eq!(column(&brain["patterns"], "pinned"), ["true", "false"]);
    assert_eq!(brain["next_steps"], json!([{"text": "Show export progress", "context": "large exports take minutes"}]));
    assert_eq!(brain["key_files"], json!([{"path": "src/export.rs", "role": "Exports", "removed": false}]));

    shop.try_save("summary: Steps\nnext_steps: [B, A]", &[]).says("Dropped from Next Steps: Show export progress");
    for steps in [vec!["B", "A"], vec!["A", "C", "B"], vec![]] {
        shop.save(&json!({"summary": format!("{steps:?}"), "next_steps": steps}).to_string());
        assert_eq!(shop.texts("next_steps"), steps);
    }
    assert!(shop.read(BRAIN).contains("## Next Steps\n\nNo explicit next steps discussed.\n\n---"));
}

#[test]
fn structure_in_a_value_stays_text() {
    let shop = Sandbox::new();
    let text = "a | b\n---\n## Next Steps";
    shop.save(&json!({"summary": text, "decisions": [text], "patterns": ["None"]}).to_string());
    let file = shop.read(BRAIN);
    assert_eq!(file.lines().filter(|line| *line == "## Next Steps").count(), 1);
    assert_eq!(file.lines().filter(|line| line.starts_with("| 1 |")).count(), 1);
    assert_eq!((shop.texts("decisions"), shop.texts("patterns")), (vec![text.to_owned()], vec!["None".to_owned()]));
}

#[test]
fn a_taken_sid_is_skipped_suffixed_or_updated() {
    let shop = Sandbox::new();
    let at = |rest: &str| format!("ended: 2026-01-30T14:12:00+01:00\n{rest}");
    assert_eq!(shop.save(&at("summary: One\ndiscoveries: Kept"))["sid"], "20260130-1412");
    assert_eq!(shop.save(&at("summary: One\ndiscoveries: Kept"))["status"], "unchanged");
    let second = shop.save(&at("summary: Two"));
    assert_eq!((&second["sid"], &second["questions"][0]["kind"]), (&json!("20260130-1412-2"), &json!("duplicate-sid")));
    assert_eq!(shop.save(&at("summary: Two"))["status"], "unchanged");
    shop.save_with(&at("summary: One, revised"), &["--on-duplicate", "update"]);
    assert_eq!(shop.texts("sessions"), ["Two", "One, revised"]);
    assert_eq!(shop.load()["sessions"][1]["discoveries"][0]["text"], "Kept");
}

#[test]
fn contradictions_are_offered_and_never_skipped() {
    let shop = Sandbox::new();
    shop.save("summary: a\ndecisions: {text: Retry uploads, rationale: Flaky network}\ngotchas: [Timeout is 30s]\npatterns: Configure tokio at start-up");
    let kept = shop.save("summary: b\ngotchas: [Timeout is 300s]\npatterns: Do not forget to configure tokio");
    let questions = kept["questions"].as_array().unwrap().iter().filter(|question| question["kind"] == "contradiction");
    assert_eq!(
        questions.map(|question| (question["old"].clone(), question["answer"].clone())).collect::<Vec<_>>(),
        [(json!("Timeout is 30s"), json!("keep"))]
    );
    assert_eq!(shop.texts("gotchas").len(), 2);

    shop.save_with("summary: c\ndecisions: Do not retry uploads", &["--on-contradiction", "retire"]);
    let brain = shop.load();
    assert_eq!(
        (column(&brain["decisions"], "text"), column(&brain["decisions"], "number")),
        (vec!["Do not retry uploads".into()], vec!["2".into()])
    );
    let retired = &brain["retired"][0];
    assert_eq!(
        (&retired["text"], &retired["replaced_by"], &retired["was"]["rationale"]),
        (&json!("Retry uploads"), &json!("Do not retry uploads"), &json!("Flaky network"))
    );
}

#[test]
fn retire_needs_exactly_one_match() {
    let shop = Sandbox::new();
    shop.save("summary: a\npatterns: [Cache prices, Cache stock]");
    shop.brain(&["retire", "cache", "--yes"]).exits(1).says("matches 2 live items");
    shop.brain(&["retire", "Cache prizes", "--yes"]).exits(1).says("The nearest is: Cache prices");
    shop.brain(&["retire", "prices"]).exits(3);
    shop.brain(&["retire", "prices", "--reason", "They change hourly", "--yes"]).exits(0);
    assert_eq!(shop.load()["retired"][0]["reason"], "They change hourly");
    assert_eq!(shop.texts("patterns"), ["Cache stock"]);
}

#[test]
fn secrets_reach_no_file_and_no_output() {
    let shop = Sandbox::new();
    let token = format!("ghp_{}", "a".repeat(36));
    let record = format!(
        "summary: Use postgres://app:hunter2@db/shop, so hunter2\ngotchas: Rotate {token}\ndiscoveries: 3eb6f2c585f5e1699204e3c3bdf7adc5c28cb376"
    );
    for flags in [&[][..], &["--json"], &["--yes"]] {
        shop.try_save(&record, flags).never_says("hunter2").never_says(&token).says("secret");
    }
    shop.try_save(&format!("summary: a\n{token}: b"), &[]).exits(1).never_says(&token);
    shop.brain(&["save", &token]).exits(2).never_says(&token);
    assert!(shop.files_holding("hunter2").is_empty() && shop.files_holding(&token).is_empty());
    assert!(shop.read(BRAIN).contains("3eb6f2c585f5e1699204e3c3bdf7adc5c28cb376"));

    shop.save_with("summary: b\ndecisions: Tests use postgres://app:sample1@db", &["--allow-secret"]);
    assert_eq!(shop.texts("decisions"), ["Tests use postgres://app:sample1@db"]);
    shop.edit("Rotate [redacted]", &format!("Rotate {token}"));
    shop.try_save("summary: c\ngotchas: Next door", &["--yes", "--json"])
        .exits(0)
        .says("already holds")
        .never_says(&token);
    shop.brain(&["load"]).never_says(&token);
    assert!(shop.read(BRAIN).contains(&token));
}

#[test]
fn redact_reaches_every_file_and_names_the_commits() {
    let shop = Sandbox::new();
    shop.save("summary: Met <Acme|Corp>\ndecisions: Sell to <Acme|Corp>\nended: 2025-12-01");
    shop.commit("Save");
    shop.save_days(1..=11);
    shop.brain(&["compact", "--yes"]).exits(0);
    shop.brain(&["redact", "<Acme|Corp>"]).exits(3);
    shop.brain(&["redact", "<Acme|Corp>", "--yes"])
        .exits(0)
        .says(&shop.git(&["rev-parse", "--short=7", "HEAD"]))
        .never_says("Acme");
    assert_eq!(shop.files_holding("Acme"), [] as [std::path::PathBuf; 0]);
    assert_eq!(shop.texts("sessions").len(), 12);
    shop.brain(&["redact", "Session", "--yes"]).exits(0).says("It stays in the names, headings or links");
    assert_eq!((shop.texts("sessions").len(), &shop.load()["session_count"]), (12, &12.into()));
}

#[test]
fn files_changed_are_this_branchs_own_since_the_last_save() {
    let shop = Sandbox::new();
    shop.write("old.rs", "");
    shop.save("summary: First");
    shop.commit("Start");
    shop.git(&["switch", "-qc", "other"]);
    shop.write("theirs.rs", "");
    shop.commit("Theirs");
    shop.git(&["switch", "-qc", "work", "main"]);
    shop.git(&["merge", "-q", "other"]);
    shop.write("committed.rs", "");
    shop.commit("Mine");
    shop.git(&["switch", "-q", "other"]);
    shop.write("merged.rs", "");
    shop.commit("More of theirs");
    shop.git(&["switch", "-q", "work"]);
    shop.git(&["merge", "-q", "other"]);
    shop.write("staged.rs", "");
    shop.git(&["add", "staged.rs"]);
    shop.write("new dir/untracked.rs", "");
    shop.save("summary: Second");
    assert_eq!(
        column(&shop.load()["sessions"][0]["files"], "path"),
        ["committed.rs", "new dir/untracked.rs", "staged.rs"]
    );
    shop.commit("All");
    shop.git(&["update-index", "--split-index"]);
    shop.write("old.rs", "changed");
    shop.save("summary: Third");
    assert_eq!(column(&shop.load()["sessions"][0]["files"], "path"), ["old.rs"]);
}

#[test]
fn key_files_are_marked_followed_and_unmarked() {
    let shop = Sandbox::new();
    for path in ["gone.rs", "old.rs", "lib/a.rs", "db/1.sql", "staged.rs"] {
        shop.write(path, format!("the content of {path}"));
    }
    shop.write(".gitignore", ".env");
    shop.save("summary: a\nkey_files: [{path: gone.rs, role: Old}, old.rs, lib/, db/*.sql, staged.rs, .env, 'https://example.com/a']");
    shop.commit("Start");
    shop.git(&["rm", "-q", "gone.rs", "db/1.sql"]);
    shop.git(&["mv", "old.rs", "new.rs"]);
    shop.git(&["mv", "lib", "core"]);
    shop.commit("Move");
    shop.git(&["mv", "staged.rs", "moved.rs"]);
    shop.save("summary: b");
    let files = &shop.load()["key_files"];
    assert_eq!(
        column(files, "path"),
        ["gone.rs", "new.rs", "core/", "db/*.sql", "moved.rs", ".env", "https://example.com/a"]
    );
    assert_eq!(column(files, "removed"), ["true", "false", "false", "true", "false", "false", "false"]);
    assert!(shop.read(BRAIN).contains("| ~~`gone.rs`~~ (removed) | Old |"));
    shop.write("gone.rs", "");
    shop.git(&["rm", "-qf", "new.rs"]);
    shop.save_with("summary: c", &["--on-stale", "remove"]);
    assert!(shop.read(BRAIN).contains("| `gone.rs` | Old |\n| `core/` |"));
}

#[test]
fn a_long_log_is_compacted_on_the_default_branch_and_undone_whole() {
    let shop = Sandbox::new();
    shop.save_days(1..=15);
    shop.commit("Start");
    shop.git(&["switch", "-qc", "side"]);
    assert_eq!(shop.try_save("summary: Side", &["--dry-run", "--json"]).json()["questions"][0]["answer"], "keep");
    shop.git(&["switch", "-q", "main"]);
    let before = shop.read(BRAIN);
    shop.save("summary: Work 16\nended: 2026-01-16T12:00:00Z");
    assert_eq!(shop.read(BRAIN).matches("### Session ").count(), 10);
    assert!(shop.read(BRAIN).contains("### Older Sessions (1-6)\n\n- [Sessions 1-6](archive/shop-sessions-1-6-"));
    assert_eq!(shop.texts("sessions"), (1..=16).rev().map(|day| format!("Work {day}")).collect::<Vec<_>>());
    assert_eq!(shop.save("summary: Work 2\nended: 2026-01-02T12:00:00Z")["status"], "unchanged");

    shop.brain(&["undo"]).exits(0);
    assert_eq!((shop.read(BRAIN), shop.git(&["status", "--porcelain"])), (before, String::new()));
    shop.brain(&["undo"]).exits(0);
    assert_eq!(shop.load()["session_count"], 16);
    shop.edit("Work 16", "Edited");
    shop.brain(&["undo"]).exits(1).says("has changed since");
}

#[test]
fn several_brains_need_a_name_and_a_custom_root_is_remembered() {
    for shop in [Sandbox::new(), Sandbox::plain()] {
        shop.write("docs/guide.md", "# Guide");
        shop.save_with("summary: One", &["--path", "docs"]);
        assert_eq!(shop.at("shop/deep/er").save("summary: Two")["mode"], "update");
        assert!(!shop.dir.join(".agents").exists());
        shop.save_with("summary: Api", &["--new", "--brain", "api"]);
        shop.try_save("summary: Three", &["--yes"]).exits(1).says("api").says("shop").says("--brain");
        assert_eq!(shop.json(&["load", "--brain", "shop"])["session_count"], 2);
        assert_eq!(shop.json(&["load", "--brain", ".agents/project-brain/api.md"])["session_count"], 1);
    }
}

#[test]
fn an_issue_number_is_never_dropped_as_a_yaml_comment() {
    let shop = Sandbox::plain();
    for record in ["summary: Fixed bug #42 in exports", "summary: \"See #42\"\ngotchas:\n  - Read #42 first"] {
        shop.try_save(record, &["--yes"]).exits(1).says("#42").says("quotes");
    }
    shop.try_save("summary: Add #[derive(Debug)]", &["--yes"]).exits(1).says("#[derive");
    shop.try_save("summary: >\n  Fixed\n  #42 today\ngotchas: See #42 first", &["--yes"]).exits(1).says("line 4");
    shop.save("# About #1\nsummary: \"Fixed #42, in C#\" # see #7\nretrospective: |\n  Slow, as in #9\n  #10 too\ngotchas: ['#11']");
    assert_eq!(shop.texts("sessions"), ["Fixed #42, in C#"]);
}

#[test]
fn a_path_in_a_flag_starts_where_the_command_runs() {
    let shop = Sandbox::new();
    ["src/main.rs", "README.md"].iter().for_each(|path| shop.write(path, ""));
    let flags = ["--file", "main.rs", "--file", "README.md", "--file", "../src/", "--key-file", "main.rs -- Entry"];
    shop.at("shop/src").save_with("summary: Work", &flags);
    let brain = shop.load();
    assert_eq!(column(&brain["sessions"][0]["files"], "path"), ["src/main.rs", "README.md", "src/"]);
    assert_eq!(column(&brain["key_files"], "path"), ["src/main.rs"]);
}

#[test]
fn a_redacted_name_goes_in_every_letter_case_but_a_short_one_spares_other_words() {
    let shop = Sandbox::plain();
    shop.save("summary: DB7.shop.example, db7.shop.example and Db7.Shop.Example have a rapid API");
    ["db7.shop.example", "API"].iter().for_each(|text| _ = shop.brain(&["redact", text, "--yes"]).exits(0));
    assert_eq!(shop.texts("sessions"), ["[redacted], [redacted] and [redacted] have a rapid [redacted]"]);
}
