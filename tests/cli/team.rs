//! Team mode and `save --commit`.

use crate::sandbox::{BRAIN, Sandbox, column};

pub const PENDING: &str = ".agents/project-brain/pending";

pub fn team() -> Sandbox {
    let shop = Sandbox::new();
    shop.save("summary: Base\nended: 2026-01-01\npatterns: Retry uploads\nnext_steps: [Old step, Shared step]");
    shop.write(".agents/project-brain/config.yaml", "team_mode: true\n");
    shop.commit("Base");
    shop
}

#[test]
fn ten_branches_merge_in_a_clone_without_brain_and_fold_once() {
    let shop = team();
    let before = shop.read(BRAIN);
    for n in 0..10 {
        shop.git(&["switch", "-qc", &format!("b{n}"), "main"]);
        let steps = if n == 3 { "" } else { "Old step, " };
        shop.save(&format!("summary: Branch {n}\nended: 2026-02-01T10:00:0{n}Z\ndecisions: Own table t{n}\nnext_steps: [{steps}Shared step, Step {n}]\nstate: {{phase: P{n}}}"));
        assert_eq!(shop.read(BRAIN), before);
        shop.commit("Work");
    }
    shop.git(&["clone", "-q", "-b", "main", ".", "../host"]);
    let host = shop.at("host");
    for n in (0..10).rev() {
        host.git(&["merge", "-q", if n % 2 == 0 { "--squash" } else { "--no-edit" }, &format!("origin/b{n}")]);
        host.commit("Merge");
    }
    let mut overlaid = host.load();
    assert_eq!((&overlaid["session_count"], &overlaid["state"]["phase"]), (&11.into(), &"P9".into()));
    assert_eq!((host.texts("decisions").len(), host.texts("next_steps").len()), (10, 11));
    assert!(!host.texts("next_steps").contains(&"Old step".to_owned()));

    host.brain(&["fold"]).exits(0).says("10 pending files");
    overlaid["pending"] = 0.into();
    assert_eq!((host.load(), host.list(PENDING).len()), (overlaid, 0));
    host.brain(&["check", "--strict"]).exits(0);
    // A stacked branch brings a folded file back.
    let folded = host.read(BRAIN);
    host.git(&["checkout", "origin/b4", "--", PENDING]);
    assert_eq!(host.load()["session_count"], 11);
    host.brain(&["fold"]).exits(0);
    assert_eq!((host.read(BRAIN), host.list(PENDING).len()), (folded, 0));
    host.brain(&["undo"]).exits(0);
    assert_eq!(host.list(PENDING).len(), 1);
}

#[test]
fn answers_travel_with_the_file_and_old_state_yields() {
    let shop = team();
    shop.save_with(
        "summary: Newer\nended: 2026-03-01\npatterns: Do not retry uploads\nstate: {phase: New}",
        &["--on-contradiction", "retire"],
    );
    shop.save_with("summary: Newer, revised\nended: 2026-03-01\ngotchas: Mind the gap", &["--on-duplicate", "update"]);
    assert_eq!(shop.list(PENDING).len(), 1);
    shop.brain(&["fold"]).exits(0);
    shop.save("summary: Older\nended: 2026-02-01\nstate: {phase: Old, blockers: Keys}");
    shop.brain(&["retire", "Mind the gap", "--yes"]).exits(0);
    assert!(shop.read(BRAIN).contains("\n- Mind the gap\n\n### Retired"));
    shop.brain(&["fold"]).exits(0);
    let brain = shop.load();
    assert_eq!((&brain["state"]["phase"], &brain["state"]["blockers"]), (&"New".into(), &"Keys".into()));
    assert_eq!(column(&brain["sessions"], "summary"), ["Newer, revised", "Older", "Base"]);
    assert_eq!(
        (shop.texts("patterns"), shop.texts("retired")),
        (vec!["Do not retry uploads".into()], vec!["Retry uploads".into(), "Mind the gap".into()])
    );
}

#[test]
fn a_file_written_from_the_template_is_read_linted_and_folded() {
    let shop = team();
    let template = shop.brain(&["fold", "--template"]).exits(0).out;
    shop.write(&format!("{PENDING}/mine.md"), format!("\u{feff}{}", template.replace('\n', "\r\n")));
    shop.brain(&["check"]).exits(0).says("mine.md:30").says("no live item has exactly that text");
    shop.write(&format!("{PENDING}/broken.md"), "### Session\n\n**Summary**: When?");
    shop.brain(&["check"]).exits(1).says("broken.md:1").says("no date");
    shop.brain(&["load"]).exits(0).says("broken.md is left out").says("A convention to follow");
    shop.brain(&["fold"]).exits(1).says("broken.md");
    shop.write(
        &format!("{PENDING}/broken.md"),
        "## session 30 Jan 2026\nsummary: Found redis://:hunter22@db\nWeather: fine\n\n**Hunch**: It is DNS",
    );
    shop.brain(&["fold"]).exits(0);
    assert_eq!(shop.texts("next_steps"), ["Old step", "Shared step", "A step to add"]);
    assert!(
        shop.read(BRAIN).contains("It is DNS")
            && shop.read(BRAIN).contains("Weather: fine")
            && !shop.read(BRAIN).contains("hunter22")
    );
}

#[test]
#[cfg(unix)]
fn commit_takes_only_the_brain_and_runs_hooks() {
    let shop = Sandbox::new();
    shop.write("staged.rs", "one");
    shop.git(&["add", "staged.rs"]);
    shop.write("staged.rs", "two");
    shop.write(".git/hooks/pre-commit", "#!/bin/sh\ntest -e allow || { echo refused; exit 1; }\n");
    shop.command("chmod", &["+x", ".git/hooks/pre-commit"]).status().unwrap();
    shop.try_save("summary: One", &["--yes", "--commit"]).exits(1).says("saved, but not committed").says("refused");
    assert_eq!(shop.git(&["status", "--porcelain"]), "AM staged.rs\n?? .agents/");
    shop.write("allow", "");
    shop.save_with("summary: Two $(touch x)", &["--commit"]);
    assert_eq!(shop.git(&["status", "--porcelain"]), "AM staged.rs\n?? allow");
    assert_eq!(shop.git(&["ls-tree", "-r", "--name-only", "HEAD"]).lines().count(), 3);
}

#[test]
#[cfg(unix)]
fn team_mode_is_offered_once_for_a_hosted_origin() {
    use crate::prompts::Terminal;
    for (answer, pending) in [("n\r", 0), ("y\r", 1)] {
        let shop = Sandbox::new();
        shop.git(&["remote", "add", "origin", "git@github.com:acme/shop.git"]);
        shop.save("summary: Base\nended: 2026-01-01");
        Terminal::open(&shop, &["save", "-m", "One", "--sid", "a"])
            .on("Confirm?", "\r")
            .on("Turn on team mode?", answer)
            .exits(0);
        Terminal::open(&shop, &["save", "-m", "Two", "--sid", "b"]).on("Confirm?", "\r").exits(0);
        assert_eq!(shop.list(PENDING).len(), pending);
    }
}
