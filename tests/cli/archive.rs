//! Damage to the archive, files from a newer version, and queries during a rebuild.

use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::sandbox::{Sandbox, column};
use crate::transcripts::Claude;

/// A session of five frames, with its archive file.
fn archived(shop: &Sandbox) -> (Claude, PathBuf) {
    let mut chat = Claude::start(shop, "chat", "2026-01-01T10:00:00Z");
    for frame in 1..=5 {
        chat.user(format!("Question {frame}")).reply(&format!("Answer {frame}"));
        shop.json(&["index"]);
    }
    let path = shop.root.join("sidecar/archive").join(&shop.list("../sidecar/archive")[0]);
    (chat, path)
}

fn turns(shop: &Sandbox) -> Vec<String> {
    column(&shop.json(&["show", "chat"])["conversation"], "text")
}

fn zeroed(bytes: &[u8], span: std::ops::Range<usize>) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes[span].fill(0);
    bytes
}

#[test]
fn damage_anywhere_is_reported_and_mended_from_the_original() {
    let shop = Sandbox::new();
    let (_, path) = archived(&shop);
    let (whole, all, cost) = (fs::read(&path).unwrap(), turns(&shop), shop.json(&["cost"]));
    let size = whole.len();
    assert_eq!(all.len(), 10);
    for damaged in [
        zeroed(&whole, 0..60),
        zeroed(&whole, size / 2..size / 2 + 9),
        zeroed(&whole, size - 200..size),
        whole[..size - 7].to_vec(),
        Vec::new(),
    ] {
        fs::write(&path, damaged).unwrap();
        shop.brain(&["index"]).exits(0).says("session chat was damaged, and is mended");
        assert_eq!((turns(&shop), shop.json(&["cost"])), (all.clone(), cost.clone()));
        shop.brain(&["doctor"]).never_says("damaged");
    }
    // A query that comes upon the damage first has it mended too.
    fs::write(&path, zeroed(&whole, size / 2..size / 2 + 9)).unwrap();
    assert_eq!(turns(&shop), all);
}

#[test]
fn without_the_original_the_sound_frames_stay_and_the_loss_is_reported() {
    let shop = Sandbox::new();
    let (mut chat, path) = archived(&shop);
    let whole = fs::read(&path).unwrap();
    let damaged = zeroed(&whole, whole.len() / 2..whole.len() / 2 + 9);
    fs::write(&path, &damaged).unwrap();
    fs::remove_file(&chat.path).unwrap();
    shop.brain(&["index"]).exits(0).says("is damaged");
    chat.user("Resumed");
    assert_eq!(turns(&shop)[6..], ["Question 5", "Answer 5", "Resumed"]);
    assert!(fs::read(&path).unwrap().starts_with(&damaged));
    shop.json(&["redact", "Question 1", "--yes"]);
    shop.brain(&["doctor"]).says("no whole transcript is left");
    shop.brain(&["show", "chat"]).exits(0).says("Part of session chat is missing").says("Answer 5");
}

#[test]
fn a_session_that_lost_its_only_frame_is_said_to_be_damaged_and_not_unknown() {
    for first_command in ["show", "index"] {
        let shop = Sandbox::new();
        let mut chat = Claude::start(&shop, "chat-of-monday", "2026-01-01T10:00:00Z");
        chat.user("Question").reply("Answer");
        shop.json(&["index"]);
        fs::remove_file(&chat.path).unwrap();
        shop.json(&["sessions"]);
        let path = shop.root.join("sidecar/archive").join(&shop.list("../sidecar/archive")[0]);
        let whole = fs::read(&path).unwrap();
        fs::write(&path, &whole[..whole.len() - 15]).unwrap();

        if first_command == "index" {
            shop.brain(&["index"]).exits(0).says("is damaged");
        }
        for id in ["chat-of-monday", "chat"] {
            shop.brain(&["show", id]).exits(1).says("Part of session chat-of-monday is missing").says("backup");
        }
        shop.brain(&["show", "other"]).exits(1).says("There is no session");
    }
}

#[test]
fn an_emptied_file_is_reported_as_damaged() {
    let shop = Sandbox::new();
    let (chat, path) = archived(&shop);
    fs::remove_file(&chat.path).unwrap();
    fs::write(&path, "").unwrap();
    shop.brain(&["index"]).exits(0).says("is damaged");
    shop.brain(&["doctor"]).says("no whole transcript is left");
    fs::remove_dir_all(shop.root.join("sidecar/index")).unwrap();
    shop.brain(&["sessions"]).exits(0).says("is damaged");
}

#[test]
fn what_an_llm_wrote_stays_until_its_session_is_removed() {
    const SUMMARY: &str = "../sidecar/index/generated/summary-1.json";
    let shop = Sandbox::new();
    let (chat, path) = archived(&shop);
    fs::remove_file(&chat.path).unwrap();
    let whole = fs::read(&path).unwrap();
    let sessions = [brain::store::archive::session_key("chat")];
    let summary = serde_json::json!({"version": 1, "input": 1, "written": 1, "text": "Paid", "sessions": sessions});
    shop.write(SUMMARY, summary.to_string());
    for content in [&b"brain-transcript v99\n"[..], b"", &whole] {
        fs::write(&path, content).unwrap();
        shop.brain(&["index"]).exits(0);
        shop.brain(&["index", "--rebuild"]).exits(0);
        assert!(shop.dir.join(SUMMARY).exists());
    }
    shop.json(&["forget", "chat", "--yes"]);
    assert!(!shop.dir.join(SUMMARY).exists());
}

#[test]
fn a_frame_from_a_newer_version_is_refused_and_its_file_left_whole() {
    let unknown_event = zstd::bulk::compress(&[1, 7, 0, 0, 99, 1, 2, 3], 3).unwrap();
    let no_events = zstd::bulk::compress(&[0], 3).unwrap();
    let unknown_field = zstd::bulk::compress(b"\x01\x07\0\0\0\x02Hi\x02[{\"mood\":\"glad\"}]", 3).unwrap();
    for (flag, packed) in [(0, unknown_event), (0, unknown_field), (9, no_events)] {
        let shop = Sandbox::new();
        let (mut chat, path) = archived(&shop);
        let newer =
            [fs::read(&path).unwrap(), (packed.len() as u32).to_le_bytes().to_vec(), vec![flag], packed].concat();
        fs::write(&path, &newer).unwrap();
        chat.user("More");
        Claude::start(&shop, "other", "").user("Marmalade");
        shop.configure("redact: [Answer]\nsession: {max_messages_stored: 2}");
        shop.brain(&["index"]).exits(0).says("newer version");
        shop.brain(&["redact", "Question", "--yes"]).exits(1).says("Upgrade brain");
        assert_eq!(shop.found("marmalade", "session"), ["other"]);
        assert_eq!(fs::read(&path).unwrap(), newer);
    }
}

#[test]
fn a_query_during_a_rebuild_gives_a_true_answer() {
    let shop = Sandbox::new();
    for number in 0..60 {
        Claude::start(&shop, &format!("chat-{number}"), "2026-01-01T10:00:00Z")
            .user(format!("Marmalade {number}"))
            .reply("Done.");
    }
    shop.json(&["index"]);
    let is_done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for round in 0..6 {
                shop.brain(&["redact", &format!("nothing-{round}"), "--yes"]);
                shop.brain(&["index", "--rebuild"]);
            }
            is_done.store(true, Ordering::Relaxed);
        });
        while !is_done.load(Ordering::Relaxed) {
            assert_eq!(shop.json(&["cost"])["sessions"], 60);
            assert_eq!(shop.hits(&["marmalade", "--limit", "0"]).as_array().unwrap().len(), 60);
            assert_eq!(shop.brain(&["export"]).exits(0).out.matches("\"type\":\"session\"").count(), 60);
        }
    });
}

#[test]
fn forgetting_a_session_tells_of_its_draft_and_how_to_see_that() {
    let shop = Sandbox::new();
    for session in ["noted", "plain"] {
        Claude::start(&shop, session, "").user("Question");
    }
    shop.brain(&["note", "Marmalade", "--session", "noted"]).exits(0);
    shop.brain(&["forget", "plain", "--yes"]).exits(0).never_says("unsaved notes");
    shop.brain(&["forget", "noted", "--yes"]).exits(0).says("`brain note --session noted`");
    shop.brain(&["note", "--session", "noted"]).exits(0).says("Marmalade");
}
