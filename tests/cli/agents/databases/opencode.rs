//! OpenCode in each of its forms, and Kilo.

use rusqlite::{Connection, params};
use serde_json::{Value, json};

use super::editor::{NOON, user_folder, with};
use super::{ids, turns};
use crate::sandbox::{Sandbox, column};

const SCHEMA: &str = "PRAGMA journal_mode = WAL;
    CREATE TABLE session (id PRIMARY KEY, parent_id, directory, title, time_created, time_updated);
    CREATE TABLE message (id PRIMARY KEY, session_id, time_created, data);
    CREATE TABLE part (id PRIMARY KEY, message_id, session_id, data);";
const SCHEMA_2: &str =
    "CREATE TABLE session_v2 (id PRIMARY KEY, parent_id, directory, title, time_created, time_updated);
    CREATE TABLE session_message (id PRIMARY KEY, session_id, type, seq, time_created, data);";

struct Owner<'a> {
    shop: &'a Sandbox,
    database: Connection,
}

impl<'a> Owner<'a> {
    fn at(shop: &'a Sandbox, file: &str) -> Self {
        let path = shop.root.join("home/.local/share").join(file);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        let database = Connection::open(path).unwrap();
        database.execute_batch(SCHEMA).unwrap();
        Self { shop, database }
    }

    fn session(&self, table: &str, id: &str, parent: Option<&str>, seconds: i64) {
        let values = params![id, parent, self.shop.dir.to_str(), format!("Title of {id}"), NOON + seconds * 1000];
        self.database.execute(&format!("INSERT INTO {table} VALUES (?, ?, ?, ?, ?5, ?5)"), values).unwrap();
    }

    fn message(&self, session: &str, data: Value, parts: &[Value]) {
        let time = data["time"]["created"].as_i64();
        let id = format!("{session}-{}", time.unwrap());
        let values = params![id, session, time, data.to_string()];
        self.database.execute("INSERT INTO message VALUES (?, ?, ?, ?)", values).unwrap();
        for (number, part) in parts.iter().enumerate() {
            let values = params![format!("{id}-{number}"), id, session, part.to_string()];
            self.database.execute("INSERT INTO part VALUES (?, ?, ?, ?)", values).unwrap();
        }
    }

    fn message_2(&self, session: &str, kind: &str, seconds: i64, fields: Value) {
        let data = with(at(seconds), fields).to_string();
        let values = params![format!("{session}-v2-{seconds}"), session, kind, seconds, NOON + seconds * 1000, data];
        self.database.execute("INSERT INTO session_message VALUES (?, ?, ?, ?, ?, ?)", values).unwrap();
    }
}

fn at(seconds: i64) -> Value {
    json!({"time": {"created": NOON + seconds * 1000}})
}

fn user(seconds: i64) -> Value {
    with(at(seconds), json!({"role": "user"}))
}

fn counts() -> Value {
    json!({"input": 400, "output": 30, "reasoning": 20, "cache": {"read": 600, "write": 0}})
}

fn assistant(seconds: i64) -> Value {
    with(at(seconds), json!({"role": "assistant", "modelID": "m", "tokens": counts()}))
}

fn text(words: &str) -> Value {
    json!({"type": "text", "text": words})
}

#[track_caller]
fn assert_responses(shop: &Sandbox, responses: u64) {
    let counted = &shop.json(&["cost"])["models"]["m"];
    let found = ["input", "output", "cache_read"].map(|kind| counted[kind].as_u64().unwrap());
    assert_eq!(found, [400, 50, 600].map(|tokens| tokens * responses));
}

#[test]
fn a_fork_and_its_copied_subagent_count_once() {
    for (agent, file) in [("opencode", "opencode/opencode.db"), ("kilo", "kilo/kilo.db")] {
        let shop = Sandbox::new();
        let owner = Owner::at(&shop, file);
        let failed =
            json!({"status": "completed", "input": {"command": "make"}, "output": "no", "metadata": {"exit": 2}});
        let written = json!({"status": "completed", "input": {"filePath": shop.dir.join("kiln.rs")}});
        let parts = [
            json!({"type": "tool", "tool": "bash", "state": failed}),
            json!({"type": "tool", "tool": "write", "state": written}),
            json!({"type": "patch", "files": [shop.dir.join("kiln.rs"), shop.dir.join("made.rs")]}),
            text("Fixed"),
            json!({"type": "step-finish", "tokens": counts()}),
        ];
        for (id, created) in [("a-fork", 60), ("original", 0)] {
            let child = format!("child-of-{id}");
            owner.session("session", id, None, created);
            owner.message(id, user(1), &[text("Fix it"), with(text("A file"), json!({"synthetic": true}))]);
            owner.message(id, assistant(2), &parts);
            owner.session("session", &child, Some(id), created + 3);
            owner.message(&child, user(3), &[text("Look around")]);
            owner.message(&child, assistant(4), &[text("All quiet")]);
        }
        owner.message("a-fork", user(61), &[text("Try gas")]);
        owner.message("a-fork", with(assistant(62), json!({"summary": true})), &[text("So far")]);

        let expected = [
            "user: Fix it",
            "tool: bash make made.rs",
            "error: no",
            "tool: write kiln.rs",
            "assistant: Fixed",
            "subagent: All quiet",
        ];
        assert_eq!(turns(&shop, "original"), expected);
        assert_eq!(turns(&shop, "a-fork"), ["user: Try gas"]);
        let sessions = &shop.json(&["sessions"])["sessions"];
        assert_eq!(column(sessions, "title"), ["Title of a-fork", "Title of original"]);
        assert_eq!(column(sessions, "agent"), [agent; 2]);
        assert_responses(&shop, 3);
    }
}

#[test]
fn a_session_counts_once_through_its_files_and_both_versions_of_the_database() {
    let shop = Sandbox::new();
    let write = |file: &str, record: Value| {
        shop.write(&format!("../home/.local/share/opencode/storage/{file}.json"), record.to_string());
    };
    write("session/p/ses", with(at(0), json!({"directory": shop.dir})));
    write("message/ses/m1", user(1));
    write("part/m1/p1", text("Fix it"));
    write("message/ses/m2", assistant(2));
    write("part/m2/p2", text("Fixed"));
    assert_eq!(turns(&shop, "ses"), ["user: Fix it", "assistant: Fixed"]);

    let owner = Owner::at(&shop, "opencode/opencode.db");
    owner.session("session", "ses", None, 0);
    owner.message("ses", user(1), &[text("Fix it")]);
    owner.message("ses", assistant(2), &[text("Fixed")]);
    assert_responses(&shop, 1);

    owner.database.execute_batch(SCHEMA_2).unwrap();
    owner.session("session_v2", "ses", None, 0);
    let response = |part| json!({"model": {"id": "m"}, "tokens": counts(), "content": [part]});
    owner.message_2("ses", "user", 1, json!({"text": "Fix it"}));
    owner.message_2("ses", "assistant", 2, response(text("Fixed")));
    owner.message_2("ses", "system", 3, json!({"text": "The tools have changed"}));
    let state = json!({"status": "error", "input": {"path": "gone.rs"}, "error": {"message": "Not found"}});
    owner.message_2("ses", "assistant", 4, response(json!({"type": "tool", "name": "read", "state": state})));
    owner.message("ses", user(5), &[text("Back in version 1")]);
    let expected =
        ["user: Fix it", "assistant: Fixed", "tool: read gone.rs", "error: Not found", "user: Back in version 1"];
    assert_eq!(turns(&shop, "ses"), expected);
    assert_responses(&shop, 2);
}

#[test]
fn a_part_and_its_tokens_are_noticed_although_the_session_does_not_move() {
    let mut shop = Sandbox::new();
    shop.variables.push(("OPENCODE_DB", shop.root.join("home/.local/share/else where/100%#.sqlite").into()));
    let owner = Owner::at(&shop, "else where/100%#.sqlite");
    owner.session("session", "ses", None, 0);
    owner.message("ses", user(1), &[text("Why?")]);
    owner.message("ses", with(assistant(2), json!({"tokens": {"input": 0, "output": 0}})), &[text("Because")]);
    assert_eq!(shop.json(&["cost"])["models"], json!({}));

    owner.database.execute_batch("UPDATE part SET data = replace(data, 'Because', 'Because of the flue')").unwrap();
    owner.database.execute("UPDATE message SET data = ? WHERE rowid = 2", [assistant(2).to_string()]).unwrap();
    assert_eq!(turns(&shop, "ses"), ["user: Why?", "assistant: Because of the flue"]);
    assert_responses(&shop, 1);
    owner.database.execute_batch("CREATE TABLE session_v3 (id)").unwrap();
    shop.brain(&["index"]).exits(0).says("unknown layout").says("session_v3");
    assert_eq!(ids(&shop), ["ses"]);
}

#[test]
fn messages_are_not_read_without_their_parts() {
    let shop = Sandbox::new();
    let owner = Owner::at(&shop, "opencode/opencode.db");
    owner.session("session", "ses", None, 0);
    owner.message("ses", user(1), &[text("Why?")]);
    owner.message("ses", assistant(2), &[text("Because")]);
    assert_responses(&shop, 1);
    owner.database.execute_batch("ALTER TABLE part RENAME TO piece").unwrap();
    shop.brain(&["index"]).exits(0).says("unknown layout");
    assert_responses(&shop, 1);
    owner.database.execute_batch("ALTER TABLE piece RENAME TO part").unwrap();
    assert_responses(&shop, 1);
}

#[test]
fn kilos_task_folders_are_read() {
    let shop = Sandbox::new();
    let task = user_folder(&shop, "Code").join("globalStorage/kilocode.kilo-code/tasks/task-1/ui_messages.json");
    let messages = json!([
        {"ts": NOON, "type": "say", "say": "task", "text": "Fix the kiln"},
        {"ts": NOON + 1, "type": "say", "say": "text", "text": "Fixed"},
    ]);
    shop.write(task.to_str().unwrap(), messages.to_string());
    let sessions = &shop.json(&["sessions", "--all"])["sessions"];
    assert_eq!([column(sessions, "agent"), column(sessions, "title")], [["kilo"], ["Fix the kiln"]]);
}
