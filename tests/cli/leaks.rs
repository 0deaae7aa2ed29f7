//! Plants a marker in every field of every input, runs every command, and searches every byte that was written or sent.

use std::path::Path;

use serde_json::{Value, json};

use crate::database::Postgres;
use crate::mcp::Client;
use crate::sandbox::{BRAIN, PROGRAM, Run, Sandbox};
use crate::server::Server;
use crate::transcripts::{holding, jsonl, zstd_frames_in};

/// One marker for each kind of rule.
#[derive(Clone, Copy)]
enum Marker {
    BuiltIn,
    Pattern,
    /// Removed with `brain redact` before anything holds it.
    RemovedBefore,
    /// Removed once everything holds it.
    RemovedAfter,
}

/// What is searched for: the part of each marker that no rule may leave.
const CORE: &str = "zq7wombat4xk9quokka2vj8numbat5yh3dingo";

impl Marker {
    fn text(self) -> String {
        match self {
            Marker::BuiltIn => format!("ghp_{}", &CORE[..36]),
            _ => CORE.to_owned(),
        }
    }
}

/// `template` with the marker for each `@@`.
fn planted(template: Value, marker: &str) -> Value {
    serde_json::from_str(&template.to_string().replace("@@", marker)).unwrap()
}

/// A record with the marker in every key that takes text.
fn record(marker: &str) -> Value {
    let template = json!({
        "summary": "Did @@", "retrospective": "Slow @@", "title": "On @@", "task": "@@", "agent": "@@",
        "decisions": [{"text": "Chose @@", "rationale": "Since @@", "about": "lib/@@"}], "discoveries": ["Found @@"], "patterns": ["Always @@"],
        "gotchas": ["Beware @@"], "files": [{"path": "src/@@.rs", "note": "For @@"}], "references": [{"path": "docs/@@", "note": "@@"}],
        "key_files": [{"path": "@@/main.rs", "role": "Runs @@"}], "next_steps": [{"text": "Finish @@", "context": "After @@"}],
        "progress": ["Half of @@"], "still_open": ["Rest of @@"], "issues": [{"title": "Bug @@", "id": "@@"}],
        "identity": {"name": "@@", "purpose": "@@", "stack": "@@", "repository": "@@", "key_paths": "@@"},
        "state": {"phase": "@@", "in_progress": "@@", "blockers": "@@", "next_priority": "@@"},
    });
    planted(template, marker)
}

/// A transcript of each agent, running now in a folder that has the marker too.
fn write_transcripts(shop: &Sandbox, marker: &str) {
    let now = chrono::Utc::now() - chrono::Duration::minutes(2);
    let cwd = shop.at(format!("shop/{marker}")).dir;
    let write = |path: &str, records: Value| {
        let records = planted(records, marker);
        shop.write(&format!("../home/{}", path.replace("@@", marker)), jsonl(records.as_array().unwrap()));
    };
    let claude = |uuid: &str, kind: &str, message: Value| json!({"type": kind, "uuid": uuid, "sessionId": "claude-@@", "cwd": cwd, "gitBranch": "task-1-@@", "timestamp": now, "message": message});
    let answer = |uuid: &str, block: Value| {
        claude(
            uuid,
            "assistant",
            json!({"id": uuid, "model": "@@", "content": [block], "usage": {"input_tokens": 1, "output_tokens": 1}}),
        )
    };
    let failure = |uuid: &str, call: &str| {
        claude(
            uuid,
            "user",
            json!({"content": [{"type": "tool_result", "tool_use_id": call, "is_error": true, "content": "error: no @@"}]}),
        )
    };
    write(
        ".claude/projects/-shop-@@/claude-@@.jsonl",
        json!([
            {"type": "summary", "summary": "Elsewhere @@", "leafUuid": "of-another-file"},
            claude("1", "user", json!({"content": "Please fix marmalade @@"})),
            answer("2", json!({"type": "text", "text": "I decided to use @@ because it is simple."})),
            answer("3", json!({"type": "tool_use", "id": "a", "name": "Edit", "input": {"file_path": cwd.join("@@.rs")}})),
            answer("4", json!({"type": "tool_use", "id": "b", "name": "mcp__@@__run", "input": {"command": "make @@"}})),
            failure("5", "b"),
            answer("6", json!({"type": "tool_use", "id": "c", "name": "Bash", "input": {"command": "make @@"}})),
            failure("@@", "c"),
            {"type": "custom-title", "customTitle": "Titled @@"},
        ]),
    );
    let codex = |kind: &str, payload: Value| json!({"timestamp": now, "type": kind, "payload": payload});
    write(
        ".codex/sessions/rollout-1.jsonl",
        json!([
            codex(
                "session_meta",
                json!({"id": "codex-1", "cwd": cwd, "git": {"branch": "@@", "repository_url": "https://me:@@@example.com/team/shop"}})
            ),
            codex("turn_context", json!({"model": "@@"})),
            codex(
                "response_item",
                json!({"type": "function_call", "name": "@@", "call_id": "@@", "arguments": "{\"cmd\": \"run @@\"}"})
            ),
            codex(
                "response_item",
                json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Held @@"}]})
            ),
        ]),
    );
    write(".codex/session_index.jsonl", json!([{"id": "codex-1", "thread_name": "Named @@"}]));
    shop.write("../home/.gemini/tmp/shop/.project_root", cwd.to_str().unwrap());
    write(
        ".gemini/tmp/shop/chats/session-1.jsonl",
        json!([
            {"sessionId": "gemini-1", "startTime": now, "summary": "About @@"},
            {"id": "1", "type": "user", "timestamp": now, "content": "Ask @@"},
            {"id": "2", "type": "gemini", "timestamp": now, "content": "Say @@", "model": "@@", "tokens": {"input": 1},
             "toolCalls": [{"id": "@@", "name": "write_file", "args": {"file_path": "@@"}, "status": "error", "result": "@@"}]},
        ]),
    );
    write(
        "other/@@.jsonl",
        json!([
            {"type": "session", "id": "run-@@", "agent": "aider", "cwd": cwd, "branch": "@@", "task": "@@", "title": "@@", "time": now},
            {"type": "message", "role": "user", "text": "@@"},
            {"type": "tool", "name": "@@", "command": "@@", "read": ["@@"], "changed": ["a/@@"], "error": "@@"},
            {"type": "usage", "model": "@@", "tokens": {"input": 1}},
        ]),
    );
}

/// Answers as an embeddings and a chat endpoint, and its answers have the marker too.
fn endpoint(marker: String) -> Server {
    Server::start(move |request| {
        let count = request.body["input"].as_array().map_or(0, Vec::len);
        let vectors: Vec<Value> =
            (0..count).map(|index| json!({"index": index, "embedding": [1.0, index as f64]})).collect();
        let answer = json!({"data": vectors, "choices": [{"message": {"content": format!("Discussed: {marker}")}}]});
        (200, vec![], answer.to_string())
    })
}

/// Runs commands and keeps what they print and which they were.
struct Tour {
    shop: Sandbox,
    printed: String,
    commands: Vec<String>,
    /// A record whose ids look like secrets is refused outright, and `redact` reports a SID but does not change it.
    plants_in_ids: bool,
}

impl Tour {
    #[track_caller]
    fn run(&mut self, args: &[&str]) {
        self.run_with(args, "");
    }

    #[track_caller]
    fn run_with(&mut self, args: &[&str], input: &str) {
        let run = Run::of(&mut self.shop.command(PROGRAM, args), input.as_bytes()).exits(0);
        self.printed += &format!("\n$ {}\n{}{}", args[0], run.out, run.err);
        self.commands.push(args[0].to_owned());
    }

    fn write_to_the_brain(&mut self, marker: &str) {
        let shop = self.shop.clone();
        shop.write("Cargo.toml", format!("[package]\nname = \"{marker}\"\ndescription = \"For {marker}\""));
        shop.write("AGENTS.md", format!("# Rules\n\nDeploy marmalade to {marker}.\n"));
        shop.git(&["switch", "-qc", &format!("fix-7-{marker}")]);
        shop.write(&format!("changed-{marker}.rs"), "");
        self.run(&["save", "-m", "First", "--gotcha", "Kilns are hot", "--gotcha", "Glaze runs", "--yes", "--commit"]);
        shop.commit(&format!("Work on {marker}"));
        let mut whole = record(marker);
        if self.plants_in_ids {
            whole["transcript"] = format!("claude-{marker}").into();
            whole["sid"] = marker.into();
        }
        whole["retire"] = json!([{"text": "Kilns are hot", "reason": marker}]);
        self.run_with(&["save", "--from", "-", "--yes", "--json"], &whole.to_string());
        self.run(&["retire", "Glaze runs", "--reason", marker, "--yes"]);
        let reworded = format!("Kilns crack near {marker}");
        self.run(&["tidy", "--edit", "Beware", &reworded, "--about", "Always", &format!("src/{marker}"), "--yes"]);
        self.run(&["tidy", "--json"]);
        self.run(&["note", marker, "--decision", &format!("Noted {marker} -- {marker}"), "--task", marker]);
        self.run(&["note", "--session", marker, "--gotcha", marker]);
        self.run(&["save", "--yes"]);
        self.run(&["undo"]);
        let notes = format!("../notes-{marker}.md");
        shop.write(
            &notes,
            format!("---\npaths: lib/{marker}\n---\n# On {marker}\n\n- Never fire clay at {marker} twice\n"),
        );
        self.run(&["import", &notes, "--yes", "--json"]);

        let by_hand =
            format!("### Session — 2026-01-30\n\n**Summary**: By hand {marker}\n\n**Gotchas**:\n- Mind {marker}\n");
        shop.write(".agents/project-brain/pending/20260130-1412-hand.md", by_hand);
        self.run(&["load", "--json"]);
        self.run(&["fold"]);
        shop.save_days(1..=10);
        for command in ["compact", "migrate", "resolve"] {
            self.run(&[command, "--yes"]);
        }
        let ours = shop.read(BRAIN);
        shop.write("../base", &ours);
        shop.write(
            "../theirs",
            ours.replace("### Constraints & Gotchas\n", &format!("### Constraints & Gotchas\n\n- Theirs {marker}\n")),
        );
        self.run(&["merge-driver", "../base", BRAIN, "../theirs"]);
    }

    fn serve_an_agent(&mut self, marker: &str) {
        let client = Client::start(&self.shop);
        let mut whole = record(marker);
        whole
            .as_object_mut()
            .unwrap()
            .retain(|key, _| !["task", "agent", "files", "references", "progress"].contains(&key.as_str()));
        let calls = [
            (
                "log_decision",
                json!({"decision": "Use @@", "rationale": "@@", "task_id": "@@", "session_id": "agent-@@"}),
            ),
            ("log_finding", json!({"text": "Saw @@"})),
            ("log_file_reference", json!({"file_path": "lib/@@.rs", "note": "@@"})),
            ("get_briefing", json!({})),
            ("get_session_history", json!({})),
            ("search_sessions", json!({"query": "marmalade @@"})),
            ("why", json!({"subject": "Kilns"})),
            ("preview_tidy", json!({})),
            ("list_unsaved_sessions", json!({})),
            ("read_session", json!({"session_id": "gemini-1"})),
        ];
        for (tool, arguments) in calls {
            self.printed += &client.try_call(tool, planted(arguments, marker)).unwrap();
        }
        let preview = client.call("preview_save", whole);
        self.printed += &(preview.to_string() + &client.confirm(&preview).unwrap());
        client.call("log_finding", json!({"text": format!("Left in the draft {marker}")}));

        let input = json!({"session_id": "hooked", "cwd": self.shop.dir, "prompt": format!("Fix marmalade with {marker} now"),
            "tool_name": "Read", "tool_input": {"file_path": "Cargo.toml"}});
        for event in ["start", "prompt", "tool", "compact", "end"] {
            self.run_with(&["hook", event], &input.to_string());
        }
        self.commands.push("mcp".into());
    }

    fn query(&mut self, marker: &str) {
        self.run(&["index", "--embed"]);
        self.run(&["search", "marmalade", marker, "--json"]);
        self.run(&["search", "error", "--raw", "--all"]);
        self.run(&["recall", "--session", "codex-1", "held"]);
        self.run(&["why", "Kilns"]);
        self.run(&["cost", "--all", "--by", "project"]);
        for id in crate::sandbox::column(&self.shop.json(&["sessions"])["sessions"], "id") {
            self.run(&["show", &id, "--json"]);
        }
        for command in [
            "load",
            "sessions",
            "episodes",
            "decisions",
            "learnings",
            "errors",
            "stats",
            "daily",
            "similar",
            "context",
            "diff",
            "check",
            "doctor",
        ] {
            self.run(&[command, "--json"]);
        }
        self.run(&["export"]);
        self.run(&["sync", "--yes"]);
        self.run(&["review", "codex-1", "gemini-1", "--yes"]);
        let (_server, address) = crate::browser::serve(&self.shop);
        for page in [
            "",
            "brain",
            "document",
            "review",
            "tidy",
            "timeline",
            "session?id=codex-1",
            "charts",
            "search?q=marmalade",
        ] {
            self.printed +=
                &Run::of(&mut self.shop.command("curl", &["-sSf", &format!("{address}{page}")]), b"").exits(0).out;
        }
        self.commands.push("serve".into());
    }
}

/// Every value in the team's database, with the sessions' frames decompressed.
fn database_content(server: &Postgres) -> String {
    let mut client = server.client();
    let tables = "SELECT format('%I.%I', schemaname, tablename) FROM pg_tables WHERE schemaname NOT IN ('pg_catalog', 'information_schema')";
    let mut content = String::new();
    for table in client.query(tables, &[]).unwrap() {
        let table: String = table.get(0);
        for row in client.query(&format!("SELECT t::text FROM {table} t"), &[]).unwrap() {
            content += row.get(0);
        }
        if table.ends_with(".sessions") {
            for row in client.query(&format!("SELECT events FROM {table} WHERE events IS NOT NULL"), &[]).unwrap() {
                content += &String::from_utf8_lossy(&zstd_frames_in(row.get(0)));
            }
        }
    }
    content
}

#[track_caller]
fn assert_clean(what: &str, content: &str) {
    if let Some(at) = content.to_lowercase().find(&CORE[..20]) {
        panic!(
            "{what} has the marker: …{}…",
            &content[content.floor_char_boundary(at.saturating_sub(400))..content.ceil_char_boundary(at + 60)]
        );
    }
}

#[track_caller]
fn assert_no_file_holds_it(folder: &Path) {
    let files = holding(folder, &CORE[..20]);
    assert!(files.is_empty(), "these have the marker: {files:?}");
}

fn nothing_holds(kind: Marker) {
    let marker = &kind.text();
    let database = Postgres::start();
    let endpoint = endpoint(marker.clone());
    let mut shop = Sandbox::new();
    shop.git(&["remote", "add", "origin", "https://example.com/team/shop"]);
    shop.git(&["config", "user.email", "one@example.com"]);
    shop.variables.push(("BRAIN_DATABASE_URL", database.url("owner").into()));
    let pattern = if matches!(kind, Marker::Pattern) { r"zq\d\w+" } else { "never-matches" };
    let url = &endpoint.url;
    shop.configure(&format!(
        "redact: ['{pattern}']\nimport_from: [~/other]\nsession: {{summarize_after: 1}}\n\
         embeddings: {{url: {url}, model: e}}\nchat: {{url: {url}, model: c}}"
    ));
    let plants_in_ids = matches!(kind, Marker::Pattern | Marker::RemovedBefore);
    let mut tour = Tour { shop: shop.clone(), printed: String::new(), commands: Vec::new(), plants_in_ids };
    if matches!(kind, Marker::RemovedBefore) {
        tour.run(&["redact", marker, "--yes"]);
    }

    write_transcripts(&shop, marker);
    tour.write_to_the_brain(marker);
    tour.serve_an_agent(marker);
    tour.query(marker);
    if matches!(kind, Marker::RemovedAfter) {
        assert!(
            shop.sidecar_holds(marker) && database_content(&database).contains(marker),
            "the search finds what is there"
        );
        tour.run(&["redact", marker, "--yes"]);
        tour.run(&["sync"]);
    } else {
        assert_clean("The output", &tour.printed);
        let requests = endpoint.requests.lock().unwrap().clone();
        assert!(
            ["/embeddings", "/chat/completions"]
                .iter()
                .all(|path| requests.iter().any(|sent| sent.head.contains(path)))
        );
        assert_clean("A request", &format!("{requests:?}"));
        assert_clean("A commit's subject", &shop.git(&["log", "--format=%s", "--grep=Save session"]));
    }
    // This waits for the work that the hooks started.
    shop.json(&["index", "--embed"]);
    assert_no_file_holds_it(&shop.root.join("sidecar"));
    assert_no_file_holds_it(&shop.dir.join(".agents"));
    let in_database = database_content(&database);
    assert!(in_database.contains("Please fix marmalade"));
    assert_clean("The database", &in_database);

    // These take no text of the user's, or only delete it. `watch` never ends, and stores only through `index`.
    let without_text = ["watch", "setup", "team-mode", "model", "forget", "redact", "completions", "manual"];
    let help = shop.brain(&["--help"]).out;
    let commands =
        help.split("Options:").next().unwrap().lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    for command in commands.filter(|command| !command.is_empty() && !without_text.contains(command)) {
        assert!(tour.commands.iter().any(|run| run == command), "add `{command}` to the tour");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_secret_is_neither_written_nor_sent() {
    nothing_holds(Marker::BuiltIn);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_match_of_the_users_pattern_is_neither_written_nor_sent() {
    nothing_holds(Marker::Pattern);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_redacted_text_is_neither_written_nor_sent_again() {
    nothing_holds(Marker::RemovedBefore);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn redact_takes_a_text_out_of_all_that_was_written_and_pushed() {
    nothing_holds(Marker::RemovedAfter);
}
