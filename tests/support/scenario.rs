//! One project with a month of history, which is the same on every run.
//!
//! Its brain has two compacted sessions, ten in the log and one pending, with live, pinned and retired items. Beside it
//! are an `AGENTS.md`, two drafts, and transcripts of each agent, of which one is still running.

use regex::Regex;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::sandbox::{BRAIN, Sandbox};
use crate::transcripts::{Claude, jsonl};

pub const NOW: &str = "2026-01-30T14:12:00Z";
pub const BRAIN_FOLDER: &str = ".agents/project-brain";
pub const SETTINGS: &str = ".agents/project-brain/config.yaml";
pub const RUNNING_SESSION: &str = "c3c3c3c3-0000-4000-8000-000000000003";

/// A made-up GitHub token, in two parts so that secret scanners pass over this file.
pub const TOKEN: &str = concat!("ghp_", "Zk3Qw8Lm2Xv7Rt5Yb9Nc4Hd6Jf1Gs0PaUe2W");

const FIRST_SESSION: &str = "
summary: Set up the shop with a cart and prices.
identity: {purpose: Sells tea online, stack: Rust and PostgreSQL}
decisions:
  - {text: Store prices as integer cents, rationale: Floats lose pennies, pinned: true}
  - {text: Use Redis for sessions, rationale: It is already deployed}
patterns: [Long queries run on the read replica]
files: [{path: src/cart.rs, note: New}]
key_files: [{path: src/cart.rs, role: The cart and its totals}]
next_steps: [Add a login page]
state: {phase: Prototype}
";

const LOGIN_SESSION: &str = "
summary: Fixed the Safari login loop. Login is now served from the main domain.
title: The login loop
decisions: [{text: Serve login from the main domain, rationale: A frame gets no cookie}]
gotchas:
  - Safari drops third-party cookies in the checkout frame
  - src/auth.rs must never log the refresh token
discoveries: [The redirect only loops inside a frame]
files: [{path: src/auth.rs, note: Cookie domain}]
key_files: [{path: src/auth.rs, role: Login and tokens}]
issues: [{title: Login loops in Safari, status: resolved, id: SHOP-7}]
retrospective: An hour went into blaming the proxy.
mood: breakthrough
task: SHOP-7
transcript: a1a1a1a1-0000-4000-8000-000000000001
";

const STORAGE_SESSION: &str = "
summary: Moved sessions into the database.
decisions: [{text: Keep sessions in PostgreSQL, rationale: One server fewer}]
retire: [{text: Use Redis for sessions, reason: Nobody wants to run it}]
progress: [Sessions survive a restart]
still_open: [Old sessions are never deleted]
files: [src/auth.rs]
next_steps: [{text: Add token refresh, context: Tokens last an hour}, Delete expired sessions]
state: {phase: Beta, in_progress: Token refresh, blockers: Waiting for gateway keys, next_priority: Invoices}
task: SHOP-7
agent: codex
";

const PENDING_SESSION: &str = "
summary: Made large exports stream.
decisions: [{text: Stream exports row by row, rationale: A year of orders does not fit in memory}]
gotchas: [The proxy closes a response after 60 seconds of silence]
files: [src/export.rs]
next_steps: [{text: Add token refresh, context: Tokens last an hour}, Show export progress]
state: {phase: Reporting}
";

/// The project, committed on `main`, with its clock at [`NOW`].
pub fn shop() -> Sandbox {
    let mut shop = empty_shop();
    for path in ["src/auth.rs", "src/cart.rs", "src/export.rs", "src/tax.rs"] {
        shop.write(path, "// To do\n");
    }
    shop.write("AGENTS.md", "# Shop\n\n## Releases\n\nDeploy on Tuesdays, after the smoke tests pass.\n");
    shop.commit("Begin");
    claude_sessions(&shop);
    codex_session(&shop);
    gemini_session(&shop);
    generic_session(&shop);

    save_on(&mut shop, 2, FIRST_SESSION);
    commit_on(&mut shop, 2, "Set up the shop");
    for day in 3..=11 {
        save_on(&mut shop, day, &format!("summary: Added tea number {day} to the catalogue.\nfiles: [src/cart.rs]"));
    }
    commit_on(&mut shop, 11, "Fill the catalogue");
    save_on(&mut shop, 20, LOGIN_SESSION);
    shop.write("src/auth.rs", "// Login\n");
    commit_on(&mut shop, 20, "Fix the login loop");
    save_on(&mut shop, 26, STORAGE_SESSION);
    shop.json(&["compact", "--yes"]);
    commit_on(&mut shop, 26, "Keep sessions in the database");
    shop.write(SETTINGS, "team_mode: true\n");
    save_on(&mut shop, 28, PENDING_SESSION);
    std::fs::remove_file(shop.dir.join(SETTINGS)).unwrap();
    commit_on(&mut shop, 28, "Stream exports");

    set_clock(&mut shop, NOW);
    shop.json(&["note", "--session", RUNNING_SESSION, "--gotcha", "The sandbox gateway rounds down"]);
    shop.json(&["note", "The export test needs port 8080"]);
    date_drafts(&shop);
    shop
}

/// A draft's time is that of its file, which `BRAIN_NOW` does not govern.
fn date_drafts(shop: &Sandbox) {
    for name in shop.list("../sidecar/drafts") {
        let path = format!("../sidecar/drafts/{name}");
        let is_running = shop.read(&path).contains(RUNNING_SESSION);
        let time = if is_running { "2026-01-30T14:06:00Z" } else { "2026-01-30T13:00:00Z" };
        let file = std::fs::File::open(shop.dir.join(path)).unwrap();
        file.set_modified(chrono::DateTime::parse_from_rfc3339(time).unwrap().into()).unwrap();
    }
}

/// A repository with no brain and no history, with its clock at [`NOW`].
pub fn empty_shop() -> Sandbox {
    let mut shop = Sandbox::new();
    set_clock(&mut shop, NOW);
    shop
}

pub fn set_clock(shop: &mut Sandbox, time: &str) {
    for name in ["BRAIN_NOW", "GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"] {
        shop.variables.retain(|(other, _)| *other != name);
        shop.variables.push((name, time.into()));
    }
}

fn noon(day: u32) -> String {
    format!("2026-01-{day:02}T12:00:00Z")
}

pub fn commit_on(shop: &mut Sandbox, day: u32, message: &str) {
    set_clock(shop, &noon(day));
    shop.commit(message);
}

/// Saves on a day of January, then swaps the entry's random id for `entryNNN`. That keeps commit hashes and the names
/// of compacted files the same from run to run.
pub fn save_on(shop: &mut Sandbox, day: u32, record: &str) {
    set_clock(shop, &noon(day));
    shop.save(record);
    let random_id = Regex::new(&format!(r"id=(\w{{8}}) [^>]*ended=2026-01-{day:02}T12")).unwrap();
    let fixed_id = format!("entry{day:03}");
    let pending = format!("{BRAIN_FOLDER}/pending");
    let mut paths = vec![BRAIN.to_owned()];
    paths.extend(shop.list(&pending).iter().map(|name| format!("{pending}/{name}")));
    for path in paths {
        let text = shop.read(&path);
        if let Some(found) = random_id.captures(&text) {
            std::fs::remove_file(shop.dir.join(&path)).unwrap();
            shop.write(&path.replace(&found[1], &fixed_id), text.replace(&found[1], &fixed_id));
            return;
        }
    }
    panic!("no entry of day {day} was saved");
}

/// One session that was saved, one that ended unsaved, and one that is running.
fn claude_sessions(shop: &Sandbox) {
    const FAILURE: &str = "error: connection refused (ECONNREFUSED) on port 5432";

    let mut saved = Claude::start(shop, "a1a1a1a1-0000-4000-8000-000000000001", "2026-01-20T11:00:00Z");
    saved.branch = "fix/SHOP-7-login".into();
    saved
        .user("Why does login loop in Safari?")
        .tool("Read", json!({"file_path": shop.dir.join("src/auth.rs")}), Ok("// The quokka cookie jar"))
        .run("cargo test login", Err(FAILURE))
        .run("docker compose up -d db", Ok("Started"))
        .run("cargo test login", Ok("3 passed"))
        .edit("src/auth.rs")
        .reply("The root cause was that Safari drops the cookie inside a frame. Login now uses the main domain.");

    Claude::start(shop, "b2b2b2b2-0000-4000-8000-000000000002", "2026-01-29T09:00:00Z")
        .user(format!("The invoice is a cent short. You can read the tracker with {TOKEN}"))
        .run("cargo test invoice", Err(FAILURE))
        .run("docker compose up -d db", Ok("Started"))
        .run("cargo test invoice", Ok("5 passed"))
        .reply("It turns out that tax is rounded on each line of the invoice.")
        .user("Let's use one rounding step for each invoice, because the tax office does.")
        .edit("src/tax.rs")
        .reply("We decided to round tax once for each invoice. The totals now match.");

    Claude::start(shop, RUNNING_SESSION, "2026-01-30T14:05:00Z")
        .user("Add token refresh to the login")
        .edit("src/auth.rs")
        .run("cargo test refresh", Err(FAILURE))
        .response("last", "claude-opus-4-5", json!({"type": "text", "text": "The database is down."}), 40_000);
}

fn codex_session(shop: &Sandbox) {
    let id = "01900000-1000-7000-8000-000000000004";
    let record = |minute: u32, kind: &str, payload: Value| {
        let time = format!("2026-01-30T09:{minute:02}:00Z");
        json!({"timestamp": time, "type": kind, "payload": payload})
    };
    let patch = "*** Begin Patch\n*** Update File: src/tax.rs\n+// Rates";
    let command = r#"{"command":["bash","-lc","make rates"]}"#;
    let failure = "Exit code: 2\nWall time: 1\nOutput:\nmake: *** No rule to make target 'rates'.  Stop.";
    let usage = json!({"input_tokens": 90_000, "cached_input_tokens": 40_000, "output_tokens": 6_000});
    let totals = json!({"total_token_usage": usage, "last_token_usage": usage});
    let item = |minute: u32, payload: Value| record(minute, "response_item", payload);
    let event = |minute: u32, payload: Value| record(minute, "event_msg", payload);
    let records = [
        record(0, "session_meta", json!({"id": id, "cwd": shop.dir, "git": {"branch": "feature/SHOP-9-tax"}})),
        event(0, json!({"type": "task_started", "turn_id": id})),
        record(0, "turn_context", json!({"model": "gpt-5"})),
        event(1, json!({"type": "user_message", "message": "Add the reduced tax rate to the invoice"})),
        item(5, json!({"type": "custom_tool_call", "name": "apply_patch", "call_id": "1", "input": patch})),
        item(9, json!({"type": "function_call", "name": "shell", "call_id": "2", "arguments": command})),
        item(10, json!({"type": "function_call_output", "call_id": "2", "output": failure})),
        event(20, json!({"type": "agent_message", "message": "Tea now has the reduced tax rate."})),
        event(20, json!({"type": "token_count", "info": totals})),
    ];
    shop.write("../home/.codex/sessions/2026/01/30/rollout-tax.jsonl", jsonl(&records));
}

fn gemini_session(shop: &Sandbox) {
    let digest = Sha256::digest(shop.dir.to_str().unwrap());
    let hash: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
    let question = json!({
        "id": "1", "type": "user", "timestamp": "2026-01-27T16:00:00Z", "content": "Rename basket to cart",
    });
    let answer = json!({
        "id": "2", "type": "gemini", "timestamp": "2026-01-27T16:04:00Z", "content": "Every basket is now a cart.",
        "model": "gemini-2.5-pro",
        "tokens": {"input": 50_000, "cached": 20_000, "output": 2_000, "thoughts": 500, "tool": 0},
        "toolCalls": [
            {"id": "a", "name": "replace", "args": {"file_path": "src/cart.rs"}, "status": "success"},
            {"id": "b", "name": "run_shell_command", "args": {"command": "cargo fmt"}, "status": "error",
             "resultDisplay": "error: rustfmt is not installed"},
        ],
    });
    let header = json!({"sessionId": "e5e5e5e5-0000-4000-8000-000000000005", "projectHash": hash});
    shop.write(&format!("../home/.gemini/tmp/{hash}/chats/session-cart.jsonl"), jsonl(&[header, question, answer]));
}

/// An agent that `brain` has no importer for, with a model that has no price.
fn generic_session(shop: &Sandbox) {
    let records = [
        json!({"type": "session", "version": 1, "id": "run-42", "agent": "aider", "cwd": shop.dir, "branch": "main",
               "time": "2026-01-23T08:00:00Z"}),
        json!({"type": "message", "role": "user", "text": "Why does the export crash?"}),
        json!({"type": "tool", "name": "shell", "command": "make export", "error": "out of memory"}),
        json!({"type": "tool", "name": "edit", "read": ["src/cart.rs"], "changed": ["src/export.rs"]}),
        json!({"type": "message", "role": "assistant", "text": "It buffered every row.", "time": "2026-01-23T08:03:00Z"}),
        json!({"type": "usage", "model": "home-made", "tokens": {"input": 1200, "output": 80}}),
    ];
    shop.write("../other-agent/run-42.jsonl", jsonl(&records));
    shop.configure(&format!("import_from: [{}]\n", json!(shop.root.join("other-agent"))));
}
