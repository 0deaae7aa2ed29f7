//! The merge driver and `resolve`, under real git.

use crate::sandbox::{BRAIN, PROGRAM, Run, Sandbox, column};
use crate::simulation::{self, Flavour};

/// `main` and `side` have each saved once since they parted; `main` is checked out.
fn diverged(shop: Sandbox) -> Sandbox {
    shop.save(
        "summary: Base\nended: 2026-01-01T09:00:00Z\npatterns: [Cache for 30 seconds, Log in UTC]\nnext_steps: [A, B]",
    );
    shop.commit("Base");
    shop.git(&["switch", "-qc", "side"]);
    shop.save("summary: Side\nended: 2026-01-02T09:00:40Z\ndecisions: Use queues\nretire: Log in UTC\nnext_steps: [B, C]\nstate: {phase: Late, blockers: Keys}");
    shop.commit("Side");
    shop.git(&["switch", "-q", "main"]);
    shop.save("summary: Main\nended: 2026-01-02T09:00:10Z\ndecisions: Keep cents\npatterns: Name tests well\nnext_steps: [A, B, D]\nstate: {phase: Early, blockers: Review}");
    shop.commit("Main");
    shop
}

#[track_caller]
fn assert_merged(shop: &Sandbox) {
    let brain = shop.load();
    assert_eq!(column(&brain["sessions"], "summary"), ["Side", "Main", "Base"]);
    assert_eq!(column(&brain["sessions"], "sid"), ["20260102-0900-2", "20260102-0900", "20260101-0900"]);
    assert_eq!((&brain["session_count"], &brain["state"]["phase"]), (&3.into(), &"Late".into()));
    assert!(["Review; Keys", "Keys; Review"].contains(&brain["state"]["blockers"].as_str().unwrap()));
    assert_eq!(column(&brain["decisions"], "number"), ["1", "2"]);
    assert_eq!(
        (shop.texts("patterns"), shop.texts("retired")),
        (vec!["Cache for 30 seconds".into(), "Name tests well".into()], vec!["Log in UTC".into()])
    );
    shop.brain(&["check", "--strict"]).exits(0);
}

#[test]
fn merge_rebase_and_cherry_pick_need_no_set_up() {
    for command in ["merge", "rebase", "cherry-pick"] {
        let shop = diverged(Sandbox::new());
        shop.try_git(&[command, "side"]).exits(0).says("the later save wins");
        assert_merged(&shop);
        assert_eq!((shop.texts("next_steps").len(), shop.git(&["status", "--porcelain"])), (3, String::new()));
    }
}

#[test]
fn a_revert_takes_out_only_its_session_and_a_stash_comes_back() {
    let shop = diverged(Sandbox::new());
    shop.save("summary: Stashed\nended: 2026-01-04\ngotchas: Mind the gap");
    shop.git(&["stash", "-q"]);
    shop.save("summary: After\nended: 2026-01-03\ndecisions: Shard by tenant");
    shop.commit("After");
    shop.git(&["revert", "--no-edit", "HEAD~"]);
    shop.git(&["stash", "pop", "-q"]);
    assert_eq!(shop.texts("sessions"), ["Stashed", "After", "Base"]);
    assert_eq!([shop.texts("decisions"), shop.texts("gotchas")], [["Shard by tenant"], ["Mind the gap"]]);
    assert_eq!(shop.load()["session_count"], 3);
}

#[test]
fn two_first_saves_merge() {
    let shop = Sandbox::new();
    shop.commit("Empty");
    for (branch, day) in [("one", 1), ("two", 2)] {
        shop.git(&["switch", "-qc", branch, "main"]);
        shop.save(&format!("summary: {branch}\nended: 2026-01-0{day}\nidentity: {{name: {branch}}}\ndecisions: Pick {branch}\nnext_steps: Do {branch}"));
        shop.commit(branch);
    }
    shop.git(&["merge", "-q", "one"]);
    assert_eq!(
        [shop.texts("sessions"), shop.texts("decisions"), shop.texts("next_steps")],
        [["two", "one"], ["Pick two", "Pick one"], ["Do two", "Do one"]]
    );
    assert_eq!((shop.read(BRAIN).matches("Project Brain").count(), &shop.load()["session_count"]), (1, &2.into()));
}

#[test]
fn a_reverted_compaction_brings_the_entries_back() {
    let shop = Sandbox::new();
    shop.save_days(1..=12);
    shop.commit("Saves");
    shop.brain(&["compact", "--yes"]).exits(0);
    shop.commit("Compact");
    shop.save_days(13..=13);
    shop.commit("More");
    shop.git(&["revert", "--no-edit", "HEAD~"]);
    assert_eq!(
        column(&shop.load()["sessions"], "number"),
        (1..=13).rev().map(|number| number.to_string()).collect::<Vec<_>>()
    );
    assert!(!shop.read(BRAIN).contains("Older Sessions") && shop.read(BRAIN).contains("Sessions: 13"));
}

#[test]
fn without_the_program_git_marks_both_sides_and_resolve_mends_it() {
    for style in ["merge", "diff3"] {
        for keep_stages in [true, false] {
            let shop = diverged(Sandbox::new());
            let driver = shop
                .git(&["config", "merge.brain.driver"])
                .replace(PROGRAM, "/missing")
                .replace("b=brain", "b=missing");
            shop.try_git(&[
                "-c",
                &format!("merge.brain.driver={driver}"),
                "-c",
                &format!("merge.conflictStyle={style}"),
                "merge",
                "side",
            ])
            .exits(1);
            assert!(["<<<<<<<", "Use queues", "Keep cents"].iter().all(|text| shop.read(BRAIN).contains(text)));
            shop.try_save("summary: No", &["--yes"]).exits(1).says("brain resolve");
            shop.brain(&["check"]).exits(1).says("conflict-markers");
            shop.brain(&["load"]).exits(0).says("Use queues").says("brain resolve").never_says("<<<");
            if !keep_stages {
                shop.commit("Committed with markers");
            }
            shop.brain(&["resolve"]).exits(0);
            assert_merged(&shop);
            assert_eq!(shop.git(&["ls-files", "--unmerged"]), "");
        }
    }
}

#[test]
#[cfg(unix)]
fn a_driver_that_crashes_drops_no_side() {
    for status in ["exit 101", "exit 1", "kill -9 $$"] {
        let shop = diverged(Sandbox::new());
        shop.write("../crash", format!("#!/bin/sh\n{status}\n"));
        shop.command("chmod", &["+x", "../crash"]).status().unwrap();
        shop.git(&[
            "config",
            "merge.brain.driver",
            &shop.git(&["config", "merge.brain.driver"]).replace(PROGRAM, "../crash"),
        ]);
        shop.try_git(&["merge", "side"]).exits(1);
        assert!(["<<<<<<<", "Use queues", "Keep cents"].iter().all(|text| shop.read(BRAIN).contains(text)), "{status}");
    }
}

fn clashing() -> Sandbox {
    let shop = diverged(Sandbox::new());
    for (branch, seconds) in [("side", "60"), ("main", "45")] {
        shop.git(&["switch", "-q", branch]);
        shop.edit("for 30 seconds", &format!("for {seconds} seconds"));
        shop.commit("Edit");
    }
    shop.try_git(&["merge", "side"]).exits(1);
    assert!(shop.read(BRAIN).contains(
        "\n<<<<<<< ours\n- Cache for 45 seconds\n=======\n- Cache for 60 seconds\n>>>>>>> theirs\n- Name tests well\n"
    ));
    shop
}

#[test]
fn two_hand_edits_stay_a_conflict_and_work_on_it_is_kept() {
    let shop = clashing();
    shop.brain(&["resolve", "--yes"]).exits(1).says("1 conflict");
    shop.edit("Name tests well", "Name tests by behaviour");
    shop.brain(&["resolve", "--on-conflict", "theirs"]).exits(0);
    assert_eq!(
        (shop.texts("patterns"), shop.texts("sessions").len()),
        (vec!["Cache for 60 seconds".into(), "Name tests by behaviour".into()], 3)
    );
}

#[test]
#[cfg(unix)]
fn resolve_asks_about_what_remains() {
    use crate::prompts::{DOWN, Terminal};
    let shop = clashing();
    Terminal::open(&shop, &["resolve"])
        .on("theirs: - Cache for 60 seconds", "")
        .on("Which should stay?", &format!("{DOWN}\r"))
        .exits(0);
    assert_eq!(shop.texts("patterns")[0], "Cache for 45 seconds");
}

#[test]
fn undecodable_versions_are_merged_by_lines() {
    let shop = Sandbox::plain();
    for (name, bytes) in [("o", &b"a\nb\nc\xe9\n"[..]), ("a", b"A\nb\nc\xe9\n"), ("b", b"a\nb\nc\xe9\nd\n")] {
        shop.write(name, bytes);
    }
    shop.brain(&["merge-driver", "o", "a", "b"]).exits(0);
    assert_eq!(std::fs::read(shop.dir.join("a")).unwrap(), b"A\nb\nc\xe9\nd\n");
}

#[test]
fn worktrees_detached_heads_shallow_clones_submodules_and_spaces_work() {
    let shop = Sandbox::new().at("my projects/it's here/shop");
    shop.git(&["init", "-q", "-b", "main"]);
    let shop = diverged(shop);
    shop.git(&["worktree", "add", "-q", "--detach", "../tree two", "main"]);
    let tree = shop.at("my projects/it's here/tree two");
    tree.git(&["merge", "-q", "side"]);
    assert_merged(&tree);
    assert_eq!(tree.save("summary: Detached")["mode"], "update");

    let url = format!("file://{}", shop.dir.display());
    let outer = shop.at("shop");
    outer.git(&["-c", "protocol.file.allow=always", "submodule", "add", "-q", &url, "inner"]);
    outer.git(&["clone", "-q", "--depth", "1", &url, "../shallow"]);
    for copy in [shop.at("shop/inner"), shop.at("shallow")] {
        copy.write("new.rs", "");
        copy.save_with("summary: In a copy", &["--commit"]);
        assert_eq!(column(&copy.load()["sessions"][0]["files"], "path"), ["new.rs"]);
        assert!(copy.git(&["config", "merge.brain.driver"]).contains("merge-driver"));
        copy.brain(&["check"]).exits(0);
        copy.brain(&["why", "Keep cents"]).exits(0).says("Keep cents");
    }
    assert!(shop.at("shallow").json(&["why", "Keep cents"])["items"][0]["commit"].is_null());
    Run::of(&mut outer.command(PROGRAM, &["-C", "inner", "load"]), b"").exits(0).says("In a copy");
}

/// A few, or the range in `SEEDS`, such as `0..40`.
fn seeds() -> std::ops::Range<u64> {
    let Ok(range) = std::env::var("SEEDS") else { return 0..3 };
    let (start, end) = range.split_once("..").unwrap();
    start.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn random_histories_with_tidying_lose_no_item_or_mark() {
    for flavour in [Flavour::Tidying, Flavour::TidyingInTeamMode] {
        let tally = simulation::run_all(seeds().collect(), flavour);
        println!("{tally:?}");
        assert!(tally.failed.is_empty() && tally.dismissals > 0, "{tally:?}");
    }
}

#[test]
fn random_histories_lose_nothing() {
    // Each of these seeds meets a rare case: a SID that the other branch compacted, a moved note, rewordings
    // of an item that the base lacks, and two merge bases that clash, count different sessions or order blockers apart.
    let failed = simulation::run_all(seeds().chain([12, 17, 34, 179, 199, 799, 1878]).collect(), Flavour::Plain).failed;
    assert_eq!(failed, [0; 0], "these seeds failed");
}
