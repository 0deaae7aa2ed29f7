//! Parallel saves, kills and failing disks.

use std::process::Stdio;

use crate::sandbox::{BRAIN, PROGRAM, Sandbox, column};

#[test]
fn thirty_two_parallel_saves_all_arrive() {
    let shop = Sandbox::new();
    let start = |n| {
        let (summary, gotcha) = (format!("Session {n}"), format!("Gotcha g{n}"));
        shop.command(PROGRAM, &["save", "--yes", "-m", &summary, "--gotcha", &gotcha])
            .stdout(Stdio::null())
            .spawn()
            .unwrap()
    };
    for mut child in (0..32).map(start).collect::<Vec<_>>() {
        assert!(child.wait().unwrap().success());
    }
    let brain = shop.load();
    let distinct =
        |list: &str, key| column(&brain[list], key).into_iter().collect::<std::collections::HashSet<_>>().len();
    assert_eq!(
        [
            distinct("sessions", "summary"),
            distinct("sessions", "sid"),
            distinct("sessions", "number"),
            distinct("gotchas", "text")
        ],
        [32; 4]
    );
    assert_eq!(brain["session_count"], 32);
}

/// Stops a compacting save at each of its renames, syncs and writes in turn.
#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs strace"]
fn a_kill_or_a_full_disk_at_any_step_leaves_a_whole_brain() {
    let template = Sandbox::new();
    template.save_days(1..=15);
    template.commit("Start");
    let mut stopped = 0;
    for fault in ["signal=KILL", "error=ENOSPC"] {
        for call in ["write", "fdatasync", "?rename,?renameat,?renameat2"] {
            for nth in 1..=4 {
                template.git(&["reset", "-q", "--hard"]);
                template.git(&["clean", "-qfd"]);
                let inject = format!("inject={call}:{fault}:when={nth}");
                let args = ["-o", "/dev/null", "-e", &inject, PROGRAM, "save", "--yes", "-m", "Last"];
                let output = template.command("strace", &args).output().expect("this test needs strace");
                stopped += usize::from(!output.status.success());
                let sessions = template.texts("sessions");
                assert_eq!(sessions.iter().filter(|summary| summary.starts_with("Work")).count(), 15, "{inject}");
                assert!(!output.status.success() || sessions.len() == 16, "{inject}");
                assert!(!template.git(&["status", "--porcelain", "-uall"]).contains("tmp"), "{inject}");
                template.save("summary: Recovered");
            }
        }
    }
    assert!(stopped >= 16, "only {stopped} saves were stopped");
}

/// The files of the brain that git would track, with their text.
#[cfg(target_os = "linux")]
fn tracked_files(shop: &Sandbox) -> Vec<(String, String)> {
    let listed = shop.git(&["ls-files", "--others", "--exclude-standard"]);
    listed.lines().map(|path| (path.to_owned(), shop.read(path))).collect()
}

/// Makes each write, sync and rename of `command` fail in turn. Whatever the command then did to the brain,
/// `undo` must take back the last write that happened.
#[cfg(target_os = "linux")]
fn undo_survives_faults_in(shop: &Sandbox, before_last_write: &[(String, String)], command: &[&str]) {
    let before = tracked_files(shop);
    shop.command("cp", &["-a", ".agents", "../kept"]).status().unwrap();
    let renames = "?rename,?renameat,?renameat2";
    let mut failures = 0;
    for call in ["write", "fdatasync", "fsync", renames] {
        for nth in 1..=4 {
            shop.command("sh", &["-c", "rm -r .agents && cp -a ../kept .agents"]).status().unwrap();
            let inject = format!("inject={call}:error=ENOSPC:when={nth}");
            let args = [&["-o", "/dev/null", "-e", &inject, PROGRAM], command].concat();
            let output = shop.command("strace", &args).output().expect("this test needs strace");
            let happened = tracked_files(shop) != before;
            assert!(happened || !output.status.success(), "{command:?} {inject}");
            failures += usize::from(!happened);
            shop.brain(&["undo", "--yes"]).exits(0);
            assert_eq!(tracked_files(shop), if happened { &before } else { before_last_write }, "{command:?} {inject}");
        }
    }
    assert!(failures >= 5, "{command:?} failed only {failures} times");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs strace"]
fn a_write_that_fails_on_a_full_disk_leaves_the_previous_undo() {
    let save: &[&str] = &["save", "-m", "Last", "--yes"];
    let cases: [(&str, &[&str]); 5] = [
        ("team_mode: false", save),
        ("team_mode: false", &["compact", "--keep", "1", "--yes"]),
        ("team_mode: false", &["undo", "--yes"]),
        ("team_mode: true", save),
        ("team_mode: true", &["fold", "--yes"]),
    ];
    for (settings, command) in cases {
        let shop = Sandbox::new();
        shop.write(".agents/project-brain/config.yaml", settings);
        shop.save_days(1..=2);
        let before_last_write = tracked_files(&shop);
        shop.save_days(3..=3);
        undo_survives_faults_in(&shop, &before_last_write, command);
    }
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs strace"]
fn a_save_that_is_killed_at_any_rename_leaves_an_undo() {
    for nth in 1..=3 {
        let shop = Sandbox::new();
        shop.save_days(1..=2);
        let inject = format!("inject=?rename,?renameat,?renameat2:signal=KILL:when={nth}");
        let args = ["-o", "/dev/null", "-e", &inject, PROGRAM, "save", "--yes", "-m", "Last"];
        assert!(!shop.command("strace", &args).output().unwrap().status.success());
        let sessions = shop.texts("sessions");
        shop.brain(&["undo", "--yes"]).exits(0);
        assert_eq!(shop.texts("sessions"), sessions[1..]);
    }
}

#[test]
#[cfg(unix)]
fn a_read_only_folder_is_reported() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;
    let shop = Sandbox::plain();
    shop.save("summary: One");
    let before = shop.read(BRAIN);
    let mode =
        |path: std::path::PathBuf, mode| std::fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap();
    mode(shop.root.clone(), 0o755);
    mode(shop.dir.join(".agents/project-brain"), 0o555);
    // Root may write anywhere, so it runs a copy of the program as another user.
    let program = shop.root.join("brain");
    shop.command("cp", &[PROGRAM, program.to_str().unwrap()]).status().unwrap();
    let mut command = shop.command(program.to_str().unwrap(), &["save", "--yes", "-m", "Two"]);
    if shop.root.metadata().unwrap().uid() == 0 {
        command.uid(65534);
    }
    crate::sandbox::Run::of(&mut command, b"").exits(1).says("Permission denied").says("Hint:");
    assert_eq!(shop.read(BRAIN), before);
    mode(shop.dir.join(".agents/project-brain"), 0o755);
}

#[test]
#[cfg(unix)]
fn a_linked_brain_is_followed_only_to_markdown() {
    let shop = Sandbox::plain();
    shop.save("summary: One");
    std::fs::rename(shop.dir.join(BRAIN), shop.dir.join("NOTES.md")).unwrap();
    std::os::unix::fs::symlink("../../NOTES.md", shop.dir.join(BRAIN)).unwrap();
    shop.save("summary: Two");
    assert!(shop.dir.join(BRAIN).is_symlink() && shop.read("NOTES.md").contains("Two"));
    shop.write("profile", "secret");
    std::fs::remove_file(shop.dir.join(BRAIN)).unwrap();
    std::os::unix::fs::symlink("../../profile", shop.dir.join(BRAIN)).unwrap();
    shop.try_save("summary: Three", &["--yes"]).exits(1).says("not Markdown");
}

#[test]
fn sixteen_processes_under_random_kills_lose_nothing_and_agree_with_a_rebuild() {
    use std::process::Stdio;
    let shop = Sandbox::new();
    shop.save_days(1..=1);
    let work = |worker: u64| {
        let mut rng = fastrand::Rng::with_seed(worker);
        let mut session =
            crate::transcripts::Claude::start(&shop, &format!("chat-{worker:02}"), "2026-02-01T10:00:00Z");
        let mut finished = Vec::new();
        for round in 0..6 {
            session.user(format!("Question {worker} {round}")).reply("About marmalade");
            let (item, own) = (format!("w{worker}r{round}"), session.id.clone());
            let args: &[&str] = match worker % 5 {
                0 | 1 => &["save", "-m", &item, "--discovery", &item, "--no-compact", "--yes"],
                2 => [&["index"][..], &["index", "--rebuild"], &["watch"]][round % 3],
                3 if round == 4 => &["forget", &own, "--yes"],
                _ => &["search", "marmalade"],
            };
            let mut child = shop
                .command(crate::sandbox::PROGRAM, args)
                .stdout(Stdio::null())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap();
            if args[0] == "watch" || rng.u8(..3) == 0 {
                std::thread::sleep(std::time::Duration::from_millis(rng.u64(..250)));
                child.kill().unwrap();
            }
            let output = child.wait_with_output().unwrap();
            let error = String::from_utf8_lossy(&output.stderr);
            assert!(output.status.code().is_none_or(|code| code == 0 || error.is_empty()), "{args:?}: {error}");
            finished.extend((output.status.success() && args[0] == "save").then(|| item.clone()));
        }
        finished
    };
    let saved: Vec<String> = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..16).map(|worker| scope.spawn(move || work(worker))).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });
    let sessions = shop.texts("sessions");
    assert!(saved.len() > 10 && saved.iter().all(|item| sessions.contains(item)));
    shop.brain(&["check"]).exits(0);
    let answers =
        || [&["sessions"][..], &["cost"], &["search", "marmalade", "--limit", "50"]].map(|args| shop.json(args));
    let before = answers();
    assert!(before[1]["sessions"].as_u64() >= Some(13));
    let transcripts = before[0]["sessions"].as_array().unwrap().iter().filter(|row| row["has_transcript"] == true);
    assert!(transcripts.into_iter().all(|row| row["messages"] == 12));
    shop.json(&["index", "--rebuild"]);
    assert_eq!(answers(), before);
}

#[test]
fn stored_control_characters_never_reach_the_terminal_and_a_closed_pipe_is_quiet() {
    let shop = Sandbox::new();
    let text = "We decided to use marmalade\u{1b}]0;title\u{7}\u{9b}31m because it is fast.";
    crate::transcripts::Claude::start(&shop, "chat", "").user(text).run(text, Err(text)).reply(text);
    shop.save("summary: PLACEHOLDER\ndecisions: [PLACEHOLDER]");
    shop.edit("PLACEHOLDER", text);
    for line in [
        "load",
        "search marmalade",
        "show chat",
        "sessions",
        "episodes",
        "decisions",
        "errors",
        "daily",
        "stats",
        "context",
        "export",
        "why marmalade",
    ] {
        let args: Vec<&str> = line.split(' ').collect();
        let run = shop.brain(&args).exits(0).says("marmalade");
        assert!(!(run.out + &run.err).contains(|c: char| c.is_control() && !"\n\t".contains(c)), "{line}");
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output =
            shop.command(crate::sandbox::PROGRAM, &[&args[..], &["--json"]].concat()).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]), "{line}");
    }
}
