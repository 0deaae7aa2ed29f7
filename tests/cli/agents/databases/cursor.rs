//! Cursor's database in each generation, and its transcripts.

use std::path::Path;

use serde_json::{Value, json};

use super::editor::{Editor, NOON, chat, prompt, reply, tool, user_folder, with};
use super::{ids, turns};
use crate::sandbox::{Sandbox, column};
use crate::transcripts::jsonl;

fn transcript_path(folder: &Path, file: &str) -> String {
    let slug = folder.to_string_lossy().replace(|character: char| !character.is_ascii_alphanumeric(), "-");
    format!("../home/.cursor/projects/{}/agent-transcripts/{file}", slug.trim_matches('-'))
}

fn asks(text: &str) -> Value {
    let text = format!("<user_info>injected</user_info>\n<user_query>\n{text}\n</user_query>");
    json!({"role": "user", "message": {"content": [{"type": "text", "text": text}]}})
}

fn says(text: &str) -> Value {
    json!({"role": "assistant", "message": {"content": [{"type": "text", "text": format!("{text}\n\n[REDACTED]")}]}})
}

fn uses(name: &str, input: Value) -> Value {
    json!({"role": "assistant", "message": {"content": [{"type": "tool_use", "name": name, "input": input}]}})
}

#[test]
fn a_chat_gives_its_words_calls_and_failures_and_its_subagent_joins_it() {
    let shop = Sandbox::new();
    let editor = Editor::open(&shop);
    let mut missing = tool(5, "read_file_v2", json!({"targetFile": "gone.rs"}), json!({"contents": "File not found"}));
    missing["toolFormerData"]["status"] = "error".into();
    let bubbles = [
        prompt(1, "Fix the kiln"),
        with(reply(2, ""), json!({"thinking": {"text": "Hmm"}})),
        tool(3, "run_terminal_command_v2", json!({"command": "make"}), json!({"output": "no rule", "exitCode": 2})),
        tool(4, "edit_file_v2", json!({"relativeWorkspacePath": shop.dir.join("kiln.rs")}), json!({})),
        missing,
        with(prompt(6, "A task has finished"), json!({"isSimulatedMsg": true})),
        reply(7, "It is fixed."),
    ];
    editor.save("main", with(chat(&shop, 0), json!({"name": "Kiln", "subagentComposerIds": ["child"]})), &bubbles);
    editor.save("child", json!({"createdAt": NOON + 3000}), &[prompt(3, "Look around"), reply(4, "All quiet")]);
    editor.save("draft", chat(&shop, 9), &[]);
    editor.put(&Editor::bubble_key("main", 99), &reply(8, "An orphan"));
    editor.database.execute_batch("INSERT INTO cursorDiskKV VALUES ('composerData:null', NULL)").unwrap();

    let expected = [
        "user: Fix the kiln",
        "tool: run_terminal_command_v2 make",
        "error: no rule",
        "tool: edit_file_v2 kiln.rs",
        "tool: read_file_v2 gone.rs",
        "error: File not found",
        "assistant: It is fixed.",
        "subagent: All quiet",
    ];
    assert_eq!(turns(&shop, "main"), expected);
    assert_eq!(column(&shop.json(&["sessions", "--all"])["sessions"], "title"), ["Kiln"]);
    assert_eq!(shop.json(&["cost"])["models"], json!({}));
    shop.brain(&["index"]).exits(0).never_says("unreadable");
    editor.rewrite("child", 1, &reply(4, "All quiet, I looked twice"));
    assert_eq!(turns(&shop, "main")[7..], ["subagent: All quiet, I looked twice"]);
}

#[test]
fn every_generation_of_the_database_finds_its_project() {
    let shop = Sandbox::new();
    let editor = Editor::open(&shop);
    let storage = user_folder(&shop, "Cursor").join("workspaceStorage/ab12");
    let workspace = Editor::at(storage.join("state.vscdb"), "DELETE");
    let folder = url::Url::from_file_path(&shop.dir).unwrap();
    std::fs::write(storage.join("workspace.json"), json!({"folder": folder.as_str()}).to_string()).unwrap();
    let bare = json!({"createdAt": NOON});

    editor.save("in-table", bare.clone(), &[prompt(1, "One")]);
    let table = "CREATE TABLE composerHeaders (composerId, workspaceId, value);
                 INSERT INTO composerHeaders VALUES ('in-table', 'ab12', '{}')";
    editor.database.execute_batch(table).unwrap();
    editor.save("in-item", bare.clone(), &[prompt(2, "Two")]);
    let header = with(chat(&shop, 0), json!({"composerId": "in-item"}));
    editor.item("composer.composerHeaders", json!({"allComposers": [header]}));
    let inline = json!([{"type": 1, "bubbleId": "a", "text": "Three"}, {"type": 2, "bubbleId": "b", "text": "Yes"}]);
    editor.put("composerData:inline", &with(bare, json!({"conversation": inline})));
    workspace.item("composer.composerData", json!({"allComposers": [{"composerId": "inline"}]}));
    let bubbles = json!([{"type": "user", "id": "c", "text": "Four"}, {"type": "ai", "id": "d", "rawText": "No"}]);
    let tab = json!({"tabId": "tab", "lastSendTime": NOON, "bubbles": bubbles});
    workspace.item("workbench.panel.aichat.view.aichat.chatdata", json!({"tabs": [tab]}));

    assert_eq!(ids(&shop), ["in-item", "in-table", "inline", "tab"]);
    assert_eq!(turns(&shop, "inline"), ["user: Three", "assistant: Yes"]);
    assert_eq!(turns(&shop, "tab"), ["user: Four", "assistant: No"]);
}

#[test]
fn a_fork_keeps_only_its_own_turns_also_beside_its_transcript() {
    let shop = Sandbox::new();
    let editor = Editor::open(&shop);
    let shared = [prompt(1, "Fix the kiln"), reply(2, "Done")];
    editor.save("a-fork", chat(&shop, 60), &[&shared[..], &[prompt(61, "Try gas"), reply(62, "Tried")]].concat());
    editor.save("original", chat(&shop, 0), &shared);
    editor.save("unrelated", chat(&shop, 0), &[prompt(1, "Glaze the jug"), reply(2, "Done")]);
    let transcript = jsonl(&[asks("Fix the kiln"), says("Done"), asks("Try gas"), says("Tried")]);
    shop.write(&transcript_path(&shop.dir, "a-fork/a-fork.jsonl"), transcript);

    assert_eq!(turns(&shop, "original"), ["user: Fix the kiln", "assistant: Done"]);
    assert_eq!(turns(&shop, "a-fork"), ["user: Try gas", "assistant: Tried"]);
    assert_eq!(turns(&shop, "unrelated"), ["user: Glaze the jug", "assistant: Done"]);
}

#[test]
fn a_chat_in_both_places_counts_once_whichever_is_read_first() {
    for is_transcript_first in [true, false] {
        let shop = Sandbox::new();
        let write_transcripts = || {
            let records = [asks("Go on"), uses("Shell", json!({"command": "make"})), says("Failed"), asks("Go on")];
            shop.write(&transcript_path(&shop.dir, "both/both.jsonl"), jsonl(&records));
            shop.write(
                &transcript_path(&shop.dir, "both/subagents/child.jsonl"),
                jsonl(&[asks("Look"), says("Quiet")]),
            );
        };
        if is_transcript_first {
            write_transcripts();
            assert_eq!(turns(&shop, "both").len(), 5);
        }
        let editor = Editor::open(&shop);
        let make =
            tool(2, "run_terminal_command_v2", json!({"command": "make"}), json!({"output": "no", "exitCode": 2}));
        editor.save("both", chat(&shop, 0), &[prompt(1, "Go on"), make, reply(3, "Failed")]);
        let child = json!({"subagentInfo": {"parentComposerId": "both"}});
        editor.save("child", child, &[prompt(2, "Look"), reply(3, "Quiet")]);
        assert_eq!(ids(&shop), ["both"]);
        write_transcripts();

        let expected = [
            "user: Go on",
            "tool: run_terminal_command_v2 make",
            "error: no",
            "assistant: Failed",
            "subagent: Quiet",
            "user: Go on",
        ];
        for command in [&["index"][..], &["index", "--rebuild"]] {
            shop.json(command);
            let mut found = turns(&shop, "both");
            // A subagent's place among the others depends on which file brought it.
            found[4..].sort();
            assert_eq!(found, expected, "transcript first: {is_transcript_first}");
        }
    }
}

#[test]
fn a_prompt_that_cursor_wrote_stays_out_and_its_turn_counts_once() {
    let notice = "Briefly inform the user about the task result and stop.";
    for (in_database, in_transcript) in [("Task 7 has ended", notice), ("Carry out the plan", "Carry out the plan")] {
        let shop = Sandbox::new();
        let make = uses("Shell", json!({"command": "make"}));
        let records = [asks("Build it"), says("Started"), asks(in_transcript), make, says("Built")];
        shop.write(&transcript_path(&shop.dir, "both/both.jsonl"), jsonl(&records));
        shop.brain(&["show", "both"]).never_says(notice);
        let bubbles = [
            prompt(1, "Build it"),
            reply(2, "Started"),
            with(prompt(3, in_database), json!({"isSimulatedMsg": true})),
            tool(4, "run_terminal_command_v2", json!({"command": "make"}), json!({})),
            reply(5, "Built"),
        ];
        Editor::open(&shop).save("both", chat(&shop, 0), &bubbles);
        assert_eq!(
            turns(&shop, "both"),
            ["user: Build it", "assistant: Started", "tool: run_terminal_command_v2 make", "assistant: Built"]
        );
        assert_eq!(column(&shop.json(&["sessions"])["sessions"], "title"), ["Build it"]);
    }
}

#[test]
fn a_transcript_finds_its_project_from_a_name_that_has_lost_its_separators() {
    let shop = Sandbox::new();
    let [dashed, nested, dotted] = ["my-app", "my/app", "web.site_2"].map(|folder| shop.at(folder));
    let write = |project: &Sandbox, id: &str, last: Value| {
        shop.write(&transcript_path(&project.dir, &format!("{id}/{id}.jsonl")), jsonl(&[asks("Hello"), last]));
    };
    write(&dotted, "by-disk", says("Hi"));
    write(&nested, "by-call", uses("Write", json!({"path": nested.dir.join("a.rs")})));
    write(&nested, "by-notes", says("Hi"));
    shop.write("../home/.cursor/chats/0f/by-notes/meta.json", json!({"cwd": nested.dir}).to_string());
    write(&dashed, "by-guess", says("Hi"));
    shop.write(&transcript_path(&shop.root.join("shop-gone"), "gone.jsonl"), jsonl(&[asks("Hello")]));
    shop.write(&transcript_path(&shop.dir, "ended.jsonl"), jsonl(&[json!({"type": "turn_ended"})]));

    assert_eq!(ids(&dotted), ["by-disk"]);
    assert_eq!(ids(&nested), ["by-call", "by-notes"]);
    assert_eq!(ids(&dashed), ["by-guess"]);
    assert_eq!(ids(&shop), [""; 0]);
    shop.brain(&["index"]).never_says("yielded nothing");
}

#[test]
fn an_older_transcript_in_plain_text_is_read() {
    let shop = Sandbox::new();
    let text = "user:\r\n<user_query>\r\nFix it\r\n</user_query>\r\n\r\nassistant:\r\n[Thinking] Hmm\r\nLooking.\r\n\
                [Tool call] Shell\r\n  command: make test\r\n\r\n[Tool result] Shell\r\n\r\nassistant:\r\nFixed.\r\n";
    shop.write(&transcript_path(&shop.dir, "plain.txt"), text);
    assert_eq!(
        turns(&shop, "plain"),
        ["user: Fix it", "assistant: Looking.", "tool: Shell make test", "assistant: Fixed."]
    );
}
