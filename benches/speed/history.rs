//! The commands that import and query transcripts.

use std::time::Duration;

use serde_json::json;

use crate::bench::{Bench, USUAL_ITEMS};
use crate::sandbox::PROGRAM;
use crate::transcripts::Claude;
use crate::{clock, servers};

/// What the queries ask for.
struct Subjects {
    rare_word: String,
    common_words: String,
    /// A file that an item of the brain names.
    path: String,
}

pub fn time_history(bench: &mut Bench, sessions: usize) {
    bench.shop.git(&["checkout", "-q", "-b", "PAY-3-work"]);
    let items = bench.words.brain(&bench.shop, USUAL_ITEMS);
    bench.words.transcripts(&bench.shop, sessions);
    let subjects = Subjects {
        rare_word: bench.words.ranked(15_000).to_owned(),
        common_words: [5, 9, 14].map(|rank| bench.words.ranked(rank)).join(" "),
        path: items[0].rsplit(' ').next().unwrap().to_owned(),
    };
    let rare = &subjects.rare_word;
    let_files_settle();

    time_first_import(bench);
    time_queries(bench, &subjects);
    servers::time_mcp(bench, rare);
    let _dashboard = servers::time_dashboard(bench, rare);
    time_peers(bench, &subjects);
    time_search_after_new_message(bench, rare);
    #[cfg(unix)]
    if std::env::var_os("SYNC").is_some() {
        time_sync(bench);
    }
    if std::env::var_os("MEANING").is_some() {
        bench.shop.install_model();
        bench.once("embedding", PROGRAM, "index --embed", None);
        bench.brain_within(40, &format!("search {} --mode hybrid", subjects.common_words));
    }
    time_hooks(bench, &subjects);
    bench.once("forget", PROGRAM, "forget session-00004 --yes", None);
    bench.once("redact", PROGRAM, &format!("redact {rare} --yes"), None);
}

/// Files that were written a moment ago are looked at again by every query.
fn let_files_settle() {
    std::thread::sleep(Duration::from_secs(3));
}

fn time_first_import(bench: &Bench) {
    let sidecar = bench.shop.root.join("sidecar");
    bench.once("first cost", PROGRAM, "cost", None);
    std::fs::remove_dir_all(&sidecar).unwrap();
    bench.once("first index", PROGRAM, "index", Some(2300));
    let mut bytes = 0;
    for file in walkdir::WalkDir::new(sidecar).into_iter().flatten() {
        bytes += file.metadata().map_or(0, |file| file.len());
    }
    println!("| sidecar on disk | | {} MB | |", bytes >> 20);
}

fn time_queries(bench: &Bench, Subjects { rare_word, common_words, path }: &Subjects) {
    bench.shop.json(&["search", rare_word]);
    bench.brain_within(7, &format!("search {rare_word}"));
    bench.brain_within(10, &format!("search {common_words}"));
    let misspelt = &bench.words.ranked(40)[1..];
    bench.brain(&[&format!("search {rare_word} --all"), "search absentword", &format!("search {misspelt}")]);
    bench.brain_within(8, "cost");
    bench.brain(&[
        "cost --by day",
        "sessions",
        &format!("sessions --file {path}"),
        "show session-00003",
        "stats",
        "errors",
        "daily",
        "decisions",
        "learnings",
        "cost --all",
        &format!("recall --session session-00003 {rare_word}"),
        "forget session-00003 --dry-run",
        "context",
        "similar session-00003",
        "review --dry-run",
        "export",
        "doctor",
    ]);
}

fn time_search_after_new_message(bench: &Bench, word: &str) {
    let mut running = Claude::start(&bench.shop, "running", "");
    clock::row("search after a new message", None, |_| {
        running.user("One more");
        bench.run(PROGRAM, &format!("search {word}"), "")
    });
    let_files_settle();
}

#[cfg(unix)]
fn time_sync(bench: &mut Bench) {
    let server = crate::database::Postgres::start();
    bench.shop.git(&["remote", "add", "origin", "https://example.com/team/shop"]);
    bench.shop.git(&["config", "user.email", "test@example.com"]);
    bench.shop.variables.push(("BRAIN_DATABASE_URL", server.url("owner").into()));
    bench.once("first push", PROGRAM, "sync --yes", Some(10_000));
    bench.brain_within(100, "sync");
}

fn time_hooks(bench: &Bench, subjects: &Subjects) {
    let input = json!({
        "session_id": "run-{}",
        "prompt": subjects.common_words,
        "tool_name": "Read",
        "tool_input": {"file_path": subjects.path},
    });
    let time_hook = |line, target| bench.time(PROGRAM, line, target, &input.to_string());
    time_hook("hook tool", Some(5));
    time_hook("hook prompt", Some(50));
    time_hook("hook start", Some(15));
    time_hook("hook subagent", Some(15));
    let command = json!({"command": format!("make {}", subjects.rare_word)});
    let error = format!("Exit code 2\nerror: {}", subjects.common_words);
    for (event, target) in [("PreToolUse", 5), ("PostToolUseFailure", 50)] {
        let input = json!({
            "session_id": format!("{event}-{{}}"),
            "hook_event_name": event,
            "tool_name": "Bash",
            "tool_input": command,
            "error": error,
        });
        println!("At {event}:");
        bench.time(PROGRAM, "hook tool", Some(target), &input.to_string());
    }
    time_hook("hook stop", Some(5));
    time_hook("hook compact", None);
    time_hook("hook end", None);
}

fn time_peers(bench: &mut Bench, subjects: &Subjects) {
    let projects = bench.shop.root.join("home/.claude/projects");
    bench.shop.variables.push(("AGENTSVIEW_TELEMETRY_ENABLED", "0".into()));
    bench.shop.variables.push(("AGENTSVIEW_DISABLE_UPDATE_CHECK", "1".into()));
    bench.shop.variables.push(("CLAUDE_PROJECTS_DIR", projects.into()));
    if bench.has_program("rg") {
        bench.time("rg", &format!("-l {} ../home/.claude", subjects.rare_word), None, "");
    }
    if bench.has_program("ccusage") {
        bench.time("ccusage", "daily --json --offline", None, "");
    }
    if bench.has_program("agentsview") {
        time_agentsview(bench, subjects);
    }
}

/// Its searches need its daemon, which the first one starts.
fn time_agentsview(bench: &mut Bench, subjects: &Subjects) {
    bench.shop.variables.push(("AGENTSVIEW_NO_DAEMON", "1".into()));
    bench.once("agentsview sync", "agentsview", "sync", None);
    bench.time("agentsview", "usage daily --all --json --offline", None, "");
    bench.shop.variables.pop();
    for query in [&subjects.rare_word, &subjects.common_words] {
        let args = ["session", "search", "--json", "--fts", query];
        let search = || clock::process(&mut bench.shop.command("agentsview", &args), "");
        search();
        clock::row(&format!("agentsview search {query}"), None, |_| search());
    }
    bench.run("agentsview", "daemon stop", "");
}
