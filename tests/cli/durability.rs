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

#[test]
#[cfg(unix)]
fn a_read_only_folder_is_reported() {
    use std::os::unix::{fs::MetadataExt, fs::PermissionsExt, process::CommandExt};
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
