//! The main journey with the real Jujutsu, in a repository that it shares with git.

use crate::sandbox::{BRAIN, Run, Sandbox, column};

const SECRET: &str = "postgres://shop:h8Kq2vLp9xTz@db.example.com/shop";

/// Runs `jj`, and returns what it printed.
#[track_caller]
fn jj(shop: &Sandbox, args: &[&str]) -> String {
    let mut command = shop.command("jj", args);
    command.envs([("JJ_USER", "Test"), ("JJ_EMAIL", "test@example.com")]);
    Run::of(&mut command, b"").exits(0).out
}

/// Ends the working-copy commit, and points `bookmark` at it.
#[track_caller]
fn commit(shop: &Sandbox, message: &str, bookmark: &str) {
    jj(shop, &["commit", "-m", message]);
    jj(shop, &["bookmark", "set", bookmark, "-r", "@-"]);
}

#[track_caller]
fn has_conflict(shop: &Sandbox) -> bool {
    !jj(shop, &["log", "--no-graph", "-r", "conflicts()", "-T", "commit_id"]).is_empty()
}

/// A repository whose bookmarks `main` and `queues` have each saved a session since they parted.
/// The working copy is on top of `main`.
fn diverged() -> Sandbox {
    let shop = Sandbox::plain();
    let found = shop.command("jj", &["--version"]).output();
    assert!(found.is_ok(), "this test needs jj on the PATH; .ci/install installs it");
    jj(&shop, &["git", "init", "--colocate"]);
    let code: String = (0..20).map(|number| format!("fn step_{number}() {{}}\n")).collect();
    shop.write("src/old.rs", code);
    shop.save(
        "summary: Money\nended: 2026-01-01\ndecisions: Keep cents\n\
         patterns: Cache for 30 seconds\nkey_files: [src/old.rs]",
    );
    commit(&shop, "Count money", "main");

    shop.write("src/queue.rs", "fn push() {}\n");
    commit(&shop, "Add a queue", "queues");
    shop.write("src/worker.rs", "fn pop() {}\n");
    shop.save("summary: Queues\nended: 2026-01-04\ndecisions: Use queues\ngotchas: Timeout is 300s");
    commit(&shop, "Work the queue", "queues");

    jj(&shop, &["new", "main"]);
    shop.save("summary: Timeouts\nended: 2026-01-03\ngotchas: Timeout is 30s");
    commit(&shop, "Set timeouts", "main");
    shop
}

#[test]
#[ignore = "needs jj"]
fn a_session_lists_the_files_of_its_commits_and_of_the_working_copy() {
    let shop = diverged();
    assert_eq!(shop.texts("sessions"), ["Timeouts", "Money"]);
    jj(&shop, &["new", "queues"]);
    assert_eq!(shop.texts("sessions"), ["Queues", "Money"]);
    assert_eq!(column(&shop.load()["sessions"][0]["files"], "path"), ["src/queue.rs", "src/worker.rs"]);

    // Once jj has seen a new file, git has it as one that is about to be added.
    shop.write("src/seen.rs", "fn seen() {}\n");
    jj(&shop, &["status"]);
    shop.write("src/unseen.rs", "fn unseen() {}\n");
    shop.try_save("summary: More", &["--yes", "--commit"]).exits(0).never_says("Warning");
    assert_eq!(column(&shop.load()["sessions"][0]["files"], "path"), ["src/seen.rs", "src/unseen.rs"]);
    assert_eq!(jj(&shop, &["diff", "--name-only", "-r", "@-"]).trim(), BRAIN);
    assert_eq!(jj(&shop, &["diff", "--name-only"]), "src/seen.rs\nsrc/unseen.rs\n");
}

/// jj has no `mv` and no staging, so a file that was simply moved is a rename.
#[test]
#[ignore = "needs jj"]
fn a_key_file_that_moved_in_the_working_copy_is_followed() {
    let shop = diverged();
    std::fs::rename(shop.dir.join("src/old.rs"), shop.dir.join("src/new.rs")).unwrap();
    shop.brain(&["check"]).exits(0).says("renamed to src/new.rs");
    jj(&shop, &["status"]);
    shop.brain(&["check"]).exits(0).says("renamed to src/new.rs");
    shop.save("summary: Moved");
    assert_eq!(column(&shop.load()["key_files"], "path"), ["src/new.rs"]);
}

#[test]
#[ignore = "needs jj"]
fn diff_why_and_check_read_the_history() {
    let shop = diverged();
    std::fs::rename(shop.dir.join("src/old.rs"), shop.dir.join("src/new.rs")).unwrap();
    commit(&shop, "Rename", "main");

    shop.brain(&["diff"]).exits(0).says("has not changed");
    let changes = &shop.json(&["diff", "main...queues"])["brains"][0]["changes"];
    assert_eq!(column(&changes["added"], "text"), ["Use queues", "Timeout is 300s"]);
    assert_eq!(column(&changes["sessions"], "summary"), ["Queues"]);

    assert_eq!(shop.json(&["why", "Keep cents"])["items"][0]["commit"]["subject"], "Count money");
    assert_eq!(shop.json(&["why", "src/new.rs"])["paths"], serde_json::json!(["src/new.rs", "src/old.rs"]));

    let check = shop.brain(&["check", "--base", "queues"]).exits(0);
    check.says("which queues added meanwhile").says("renamed to src/new.rs").says("0 errors, 3 warnings");
    shop.brain(&["check", "--base", "queues"]).says("Run `jj new @ queues && brain resolve`");
    shop.edit("Cache for 30 seconds", SECRET);
    shop.brain(&["check"]).exits(1).says("Possible secret");
}

#[test]
#[ignore = "needs jj"]
fn the_conflict_of_a_merge_is_resolved_in_each_marker_style() {
    let merged = ["Queues", "Timeouts", "Money"];
    for style in ["diff", "snapshot", "git"] {
        println!("With {style} markers");
        let shop = diverged();
        jj(&shop, &["config", "set", "--user", "ui.conflict-marker-style", style]);
        jj(&shop, &["new", "main", "queues"]);
        assert!(has_conflict(&shop));
        shop.brain(&["load"]).exits(0).says("has conflict markers").says("Use queues");
        shop.brain(&["check"]).exits(1).says("[conflict-markers]");
        shop.try_save("summary: Too early", &["--yes"]).exits(1).says("brain resolve");

        shop.brain(&["resolve"]).exits(0).says("Resolved");
        assert!(!has_conflict(&shop));
        assert_eq!(shop.texts("sessions"), merged);
        assert_eq!(shop.texts("decisions"), ["Keep cents", "Use queues"]);
        shop.brain(&["check"]).exits(0).says("0 errors");
        shop.brain(&["resolve"]).exits(0).says("No brain is in conflict");

        commit(&shop, "Merge", "main");
        assert_eq!(shop.json(&["why", "Use queues"])["items"][0]["commit"]["subject"], "Work the queue");
    }
}

/// jj's own advice is to mend a conflict in a new commit and squash that. Git's HEAD then holds jj's record of the
/// sides, in folders that are no part of the project.
#[test]
#[ignore = "needs jj"]
fn the_conflict_of_a_rebase_is_resolved_in_a_commit_on_top() {
    let shop = diverged();
    jj(&shop, &["rebase", "-b", "queues", "-d", "main"]);
    jj(&shop, &["new", "queues"]);
    assert!(has_conflict(&shop));

    shop.brain(&["resolve"]).exits(0).says("Resolved");
    shop.brain(&["check"]).exits(0).says("0 errors");
    shop.brain(&["diff"]).exits(0).never_says("jjconflict");
    shop.save("summary: Mended");
    assert!(!shop.read(BRAIN).to_lowercase().contains("conflict"), "{}", shop.read(BRAIN));

    jj(&shop, &["squash"]);
    assert!(!has_conflict(&shop));
    assert_eq!(shop.texts("sessions"), ["Mended", "Queues", "Timeouts", "Money"]);
    assert_eq!(shop.json(&["why", "Use queues"])["items"][0]["commit"]["subject"], "Work the queue");
}

#[test]
#[ignore = "needs jj"]
fn clashing_hand_edits_stay_a_conflict_until_one_is_chosen() {
    let shop = diverged();
    for (bookmark, seconds) in [("main", 60), ("queues", 90)] {
        jj(&shop, &["new", bookmark]);
        shop.edit("Conventions\n\n- Cache for 30", &format!("Conventions\n\n- Cache for {seconds}"));
        commit(&shop, "Cache for longer", bookmark);
    }
    jj(&shop, &["new", "main", "queues"]);
    shop.brain(&["resolve"]).exits(1).says("1 conflict left");
    assert!(has_conflict(&shop));

    shop.brain(&["resolve", "--on-conflict", "theirs"]).exits(0);
    assert!(!has_conflict(&shop));
    assert_eq!(shop.texts("patterns"), ["Cache for 90 seconds"]);
    assert_eq!(shop.texts("sessions"), ["Queues", "Timeouts", "Money"]);
}
