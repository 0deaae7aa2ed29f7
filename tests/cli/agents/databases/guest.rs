//! Another program's database is never harmed, does no harm, and is followed as it changes.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use serde_json::json;

use super::editor::{Editor, NOON, chat, prompt, reply, tool, user_folder, with};
use super::{ids, turns};
use crate::sandbox::{PROGRAM, Sandbox, column};
use crate::transcripts::Claude;

fn global_database(shop: &Sandbox) -> PathBuf {
    user_folder(shop, "Cursor").join("globalStorage/state.vscdb")
}

/// Each file beside the database with its length and time. Opening one here would drop the editor's locks.
fn files_beside(database: &Path) -> BTreeMap<PathBuf, (u64, SystemTime)> {
    let files = fs::read_dir(database.parent().unwrap()).unwrap().map(Result::unwrap);
    files.map(|file| (file.path(), file.metadata().map(|own| (own.len(), own.modified().unwrap())).unwrap())).collect()
}

/// A file that was written in this very instant would be read again in any case.
fn settle() {
    std::thread::sleep(Duration::from_millis(50));
}

#[test]
fn nothing_is_written_or_left_behind_whatever_state_the_owner_left() {
    for state in ["running", "closed", "without a log", "killed", "copied without its shm"] {
        let shop = Sandbox::new();
        let path = global_database(&shop);
        let is_copy = matches!(state, "killed" | "copied without its shm");
        let original = if is_copy { shop.root.join("original/state.vscdb") } else { path.clone() };
        let editor = Editor::at(original.clone(), if state == "without a log" { "DELETE" } else { "WAL" });
        editor.item("cursorAuth/accessToken", json!("gooseberry"));
        editor.save("chat-1", chat(&shop, 0), &[prompt(1, "Fix the kiln")]);
        if is_copy {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            for file in files_beside(&original).into_keys() {
                if state == "killed" || !file.to_string_lossy().ends_with("-shm") {
                    fs::copy(&file, path.with_file_name(file.file_name().unwrap())).unwrap();
                }
            }
        }
        let _running = (state == "running").then_some(editor);
        settle();

        let before = files_beside(&path);
        assert_eq!(turns(&shop, "chat-1"), ["user: Fix the kiln"], "{state}");
        assert_eq!(shop.json(&["index"])["this_run"]["files_read"], 0, "{state}");
        shop.brain(&["search", "--raw", "gooseberry"]).never_says("▸");
        assert_eq!(files_beside(&path), before, "{state}");
        assert!(!shop.sidecar_holds("gooseberry"));
    }
}

#[test]
fn a_reply_that_changes_in_its_row_ends_up_once_and_whole() {
    let shop = Sandbox::new();
    let editor = Editor::open(&shop);
    editor.save("chat-1", chat(&shop, 0), &[prompt(1, "Why?"), reply(2, "")]);
    settle();
    assert_eq!(turns(&shop, "chat-1"), ["user: Why?"]);
    for text in ["Because", "Because the flue is blocked.", "Because the vent is blocked.", "The vent."] {
        editor.rewrite("chat-1", 1, &reply(2, text));
        assert_eq!(turns(&shop, "chat-1"), ["user: Why?", &format!("assistant: {text}")]);
    }
    let checkpoint = editor.database.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get("busy"));
    assert_eq!(checkpoint, Ok(0));
    shop.json(&["index", "--rebuild"]);
    assert_eq!(turns(&shop, "chat-1").len(), 2);
}

#[test]
fn index_finds_a_row_rewritten_among_more_than_a_query_compares() {
    let shop = Sandbox::new();
    let editor = Editor::open(&shop);
    let padding = json!({"richText": " ".repeat(4 << 20)});
    for number in 0..14 {
        let bubbles = [with(prompt(number, "Why?"), padding.clone()), reply(number, "Because")];
        editor.save(&format!("chat-{number:02}"), chat(&shop, number), &bubbles);
    }
    settle();
    assert_eq!(ids(&shop).len(), 14);
    editor.rewrite("chat-00", 1, &reply(0, "Because of the flue"));
    settle();
    ids(&shop);
    shop.json(&["index"]);
    assert_eq!(turns(&shop, "chat-00"), ["user: Why?", "assistant: Because of the flue"]);
}

#[test]
fn a_writer_that_never_waits_is_never_refused_and_nothing_is_missed() {
    for journal_mode in ["WAL", "DELETE"] {
        let shop = Sandbox::new();
        let editor = Editor::at(global_database(&shop), journal_mode);
        let is_done = AtomicBool::new(false);
        let written = std::thread::scope(|scope| {
            let (shop, is_done) = (&shop, &is_done);
            let writer = scope.spawn(move || {
                let mut length = 0;
                while !is_done.load(Ordering::Relaxed) {
                    editor
                        .put(&Editor::bubble_key("chat-1", length), &prompt(length as i64, &format!("Step {length}")));
                    length += 1;
                    editor.put_head("chat-1", chat(shop, 0), length);
                    std::thread::sleep(Duration::from_millis(10));
                }
                length
            });
            let runs: Vec<_> = (0..8).map(|_| shop.brain(&["index"])).collect();
            is_done.store(true, Ordering::Relaxed);
            for run in runs {
                run.exits(0).never_says("damaged");
            }
            writer.join().unwrap()
        });
        assert_eq!(shop.json(&["sessions"])["sessions"][0]["messages"], written, "{journal_mode}");
    }
}

#[cfg(unix)]
#[test]
fn a_locked_database_is_reported_and_read_once_it_is_free() {
    for (journal_mode, lock) in
        [("DELETE", "BEGIN EXCLUSIVE"), ("WAL", "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")]
    {
        let shop = Sandbox::new();
        Claude::start(&shop, "other", "2026-01-01T08:00:00Z").user("Hello");
        let editor = Editor::at(global_database(&shop), journal_mode);
        editor.save("chat-1", chat(&shop, 0), &[prompt(1, "Fix the kiln")]);
        editor.database.execute_batch(lock).unwrap();
        settle();

        assert_eq!(ids(&shop), ["other"]);
        shop.brain(&["index"]).exits(0).says("state.vscdb is locked");
        shop.brain(&["doctor"]).says("state.vscdb is locked").says("tries again");
        editor.database.execute_batch("ROLLBACK; PRAGMA locking_mode = NORMAL; PRAGMA schema_version").unwrap();
        assert_eq!(ids(&shop), ["chat-1", "other"]);
        shop.brain(&["index"]).never_says("locked");
    }
}

#[test]
fn a_damaged_or_newer_database_is_reported_each_time_and_takes_nothing_away() {
    let shop = Sandbox::new();
    Editor::open(&shop).save("chat-1", chat(&shop, 0), &[prompt(1, "Fix the kiln")]);
    assert_eq!(ids(&shop), ["chat-1"]);
    let path = global_database(&shop);
    let sound = fs::read(&path).unwrap();
    let is_reported = |words: &str| {
        settle();
        assert_eq!(ids(&shop), ["chat-1"]);
        for command in ["index", "index", "doctor"] {
            shop.brain(&[command]).says(words).never_says("rebuilt");
        }
    };

    Editor::open(&shop).database.execute_batch("ALTER TABLE cursorDiskKV RENAME value TO payload").unwrap();
    is_reported("state.vscdb has an unknown layout");
    fs::write(&path, [b'x'; 9000]).unwrap();
    is_reported("state.vscdb is damaged");
    fs::write(&path, sound).unwrap();
    shop.brain(&["index"]).exits(0).never_says("state.vscdb");
}

#[test]
fn a_damaged_page_costs_only_its_own_chat() {
    let shop = Sandbox::new();
    let editor = Editor::open(&shop);
    editor.save("chat-1", chat(&shop, 0), &[prompt(1, &"z".repeat(40_000))]);
    editor.save("chat-2", chat(&shop, 5), &[prompt(6, "Fix the kiln")]);
    drop(editor);
    let mut bytes = fs::read(global_database(&shop)).unwrap();
    bytes.chunks_mut(4096).find(|page| page[4..].iter().all(|byte| *byte == b'z')).unwrap().fill(0xff);
    fs::write(global_database(&shop), bytes).unwrap();
    shop.brain(&["index"]).exits(0).says("is damaged");
    assert_eq!(ids(&shop), ["chat-2"]);
}

#[test]
fn one_session_of_many_can_be_forgotten_redacted_or_excluded() {
    let shop = Sandbox::new();
    let secret = shop.at("secret");
    shop.write("../home/.config/brain/config.yaml", format!("exclude_projects: [{}]", json!(secret.dir)));
    let editor = Editor::open(&shop);
    let talk = |seconds, word: &str| {
        let output = json!({"output": format!("printed {word}")});
        [
            prompt(seconds, &format!("About {word}")),
            tool(seconds, "run_terminal_command_v2", json!({"command": "ls"}), output),
        ]
    };
    editor.save("kept", chat(&shop, 0), &talk(1, "quince and medlar"));
    editor.save("dropped", chat(&shop, 2), &talk(3, "damson"));
    editor.save("hidden", chat(&secret, 4), &talk(5, "sloe"));
    shop.brain(&["search", "--raw", "printed"]).says("printed quince").says("printed damson");
    shop.brain(&["forget", "dropped", "--yes"]).exits(0);
    shop.brain(&["redact", "medlar", "--yes"]).exits(0);
    editor.save("dropped", chat(&shop, 2), &[prompt(3, "About damson"), reply(9, "More damson")]);

    assert_eq!(column(&shop.json(&["sessions", "--all"])["sessions"], "id"), ["kept"]);
    let found = shop.brain(&["search", "--raw", "--all", "printed"]).says("printed quince");
    for word in ["damson", "medlar", "sloe"] {
        assert!(!found.out.contains(word) && !shop.sidecar_holds(word), "{word}");
    }
}

#[test]
fn a_chat_that_names_an_excluded_folder_late_is_taken_out_again() {
    let shop = Sandbox::new();
    let secret = shop.at("secret");
    shop.write("../home/.config/brain/config.yaml", format!("exclude_projects: [{}]", json!(secret.dir)));
    let editor = Editor::open(&shop);
    editor.save("hidden", json!({"createdAt": NOON}), &[prompt(1, "About sloe")]);
    shop.brain(&["search", "--all", "sloe"]).says("About sloe");
    editor.put_head("hidden", chat(&secret, 0), 1);

    shop.brain(&["search", "--all", "sloe"]).never_says("About sloe");
    assert_eq!(shop.json(&["sessions", "--all"])["sessions"], json!([]));
    shop.json(&["index", "--rebuild"]);
    assert!(!shop.sidecar_holds("sloe"));
}

#[test]
fn a_chat_whose_archive_cannot_be_read_waits_and_holds_up_no_other() {
    let shop = Sandbox::new();
    let editor = Editor::open(&shop);
    editor.save("waiting", chat(&shop, 0), &[prompt(1, "One")]);
    shop.json(&["index"]);
    let home = brain::store::Home::at(shop.root.join("sidecar"));
    let archive = brain::store::archive::path(&home, brain::store::archive::session_key("waiting"));
    let sound = fs::read(&archive).unwrap();
    fs::write(&archive, "brain-transcript v99\n").unwrap();
    editor.save("waiting", chat(&shop, 0), &[prompt(1, "One"), reply(2, "Two")]);
    editor.save("other", chat(&shop, 5), &[prompt(6, "Three")]);
    assert_eq!(turns(&shop, "other"), ["user: Three"]);

    fs::write(&archive, sound).unwrap();
    shop.json(&["index"]);
    assert_eq!(turns(&shop, "waiting"), ["user: One", "assistant: Two"]);
}

#[test]
fn a_save_takes_its_agent_and_start_from_its_own_chat() {
    let shop = Sandbox::new();
    let editor = Editor::open(&shop);
    editor.save("chat-1", chat(&shop, 0), &[prompt(1, "Fix the kiln")]);
    editor.save("chat-2", chat(&shop, 3600), &[prompt(3601, "Glaze the jug")]);
    shop.save("summary: Glazed\ntranscript: chat-2\nended: 2026-01-01T13:25:00Z");
    let brain = shop.read(crate::sandbox::BRAIN);
    assert!(brain.contains("cursor") && brain.contains("25"), "{brain}");
    shop.brain(&["show", "20260101-1325"]).says("Glaze the jug").never_says("kiln");
}

#[test]
fn watch_follows_a_chat_that_changes_only_in_the_log() {
    let shop = Sandbox::new();
    let editor = Editor::open(&shop);
    let now = (chrono::Utc::now().timestamp_millis() - NOON) / 1000;
    editor.save("running", chat(&shop, now), &[prompt(now, "Add a cache")]);
    let mut watch =
        shop.command(PROGRAM, &["watch", "--json"]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(watch.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.next().unwrap().contains("running"));
    let edit = tool(now, "edit_file_v2", json!({"relativeWorkspacePath": "src/cache.rs"}), json!({}));
    editor.save("running", chat(&shop, now), &[prompt(now, "Add a cache"), edit]);
    assert!(lines.any(|line| line.contains("src/cache.rs")));
    watch.kill().and_then(|()| watch.wait()).unwrap();
}
