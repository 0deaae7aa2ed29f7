//! Scores the hooks of the real binary on labelled moments. `docs/hooks.md` describes the data and the method.
//!
//! ```text
//! cargo bench --bench delivery -- DATA CHECKOUTS
//! ```
//!
//! Each folder in `DATA` has a git checkout of the same name in `CHECKOUTS`. `HELD_OUT=1` scores the held-out moments,
//! `MISSES=1` prints each that went wrong, `MEANING=1` adds the model, and `KEEP=1` leaves the projects on disk.

#![expect(dead_code, reason = "the helpers are shared with the tests")]

mod data;
#[path = "../../tests/support/sandbox.rs"]
mod sandbox;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use data::{Data, Event};
use sandbox::{PROGRAM, Run, Sandbox};
use serde_json::{Value, json};

#[derive(Default)]
struct Tally {
    /// The moments that have an item that matters.
    wanting: usize,
    by_hook: usize,
    by_hook_or_briefing: usize,
    /// The moments that call for silence.
    quiet: usize,
    silent: usize,
}

/// What happened at one moment.
enum Outcome {
    Wanted { by_hook: bool, by_briefing: bool },
    Quiet { was_silent: bool },
}

impl Tally {
    fn add(&mut self, outcome: &Outcome) {
        match *outcome {
            Outcome::Wanted { by_hook, by_briefing } => {
                self.wanting += 1;
                self.by_hook += usize::from(by_hook);
                self.by_hook_or_briefing += usize::from(by_hook || by_briefing);
            }
            Outcome::Quiet { was_silent } => {
                self.quiet += 1;
                self.silent += usize::from(was_silent);
            }
        }
    }

    fn print(&self, label: &str) {
        let share =
            |part: usize, whole: usize| format!("{part}/{whole} ({:.0}%)", 100.0 * part as f64 / whole.max(1) as f64);
        let (alone, either) = (share(self.by_hook, self.wanting), share(self.by_hook_or_briefing, self.wanting));
        println!("| {label} | {alone} | {either} | {} |", share(self.silent, self.quiet));
    }
}

fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some()
}

fn main() {
    let args: Vec<PathBuf> = std::env::args().skip(1).filter(|arg| arg != "--bench").map(PathBuf::from).collect();
    let [data, checkouts] = &args[..] else {
        return eprintln!("Pass the folder of the data, and that of the checkouts.");
    };
    let mut folders: Vec<PathBuf> = data.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    let moments = if is_set("HELD_OUT") { "held-out.jsonl" } else { "moments.jsonl" };
    folders.retain(|folder| folder.join(moments).is_file());
    folders.sort();

    let mut tallies: BTreeMap<String, Tally> = BTreeMap::new();
    let mut all = Tally::default();
    for folder in folders {
        let name = folder.file_name().unwrap().to_str().unwrap();
        for (kind, outcome) in
            score(name, &Data::read(&folder, moments), &std::path::absolute(checkouts.join(name)).unwrap())
        {
            tallies.entry(kind.to_owned()).or_default().add(&outcome);
            tallies.entry(format!("Repository {name}")).or_default().add(&outcome);
            all.add(&outcome);
        }
    }
    println!(
        "\n| Moments | Arrives by its own hook | By that or the briefing | Silent when it should be |\n|---|---|---|---|"
    );
    for (label, tally) in &tallies {
        tally.print(label);
    }
    all.print("All");
}

/// The kind and outcome of each moment, each in a fresh session that has had no briefing.
fn score(name: &str, data: &Data, checkout: &Path) -> Vec<(&'static str, Outcome)> {
    let shop = data.project(checkout);
    if is_set("MEANING") {
        shop.install_model();
        shop.brain(&["index", "--embed"]).exits(0);
    }
    if is_set("KEEP") {
        shop.keep();
    }
    // It comes first, so that it learns nothing from the moments.
    let briefing = hook(&shop, "start", "whole", json!({"hook_event_name": "SessionStart", "source": "startup"}));
    let mut outcomes = Vec::new();
    for moment in &data.moments {
        let injected = send(&shop, &moment.id, &moment.event);
        // Otherwise the next moments would hear that this one is changing a file.
        hook(&shop, "end", &moment.id, json!({"hook_event_name": "SessionEnd"}));
        let outcome = match &moment.wants {
            Some(id) => {
                let item = data.items.iter().find(|item| item.id == *id).expect("a moment wants one of the items");
                Outcome::Wanted { by_hook: item.is_in(&injected), by_briefing: item.is_in(&briefing) }
            }
            None => Outcome::Quiet { was_silent: injected.is_empty() },
        };
        if is_set("MISSES")
            && matches!(outcome, Outcome::Wanted { by_hook: false, .. } | Outcome::Quiet { was_silent: false })
        {
            println!(
                "{name} {} ({}) wants {:?}, and got:\n{injected}",
                moment.id,
                kind_of(&moment.event),
                moment.wants
            );
        }
        outcomes.push((kind_of(&moment.event), outcome));
    }
    let mut warned = Vec::new();
    for moment in data.moments.iter().filter(|moment| moment.wants.is_none()) {
        if let Event::Failure { command, .. } = &moment.event {
            let before = Event::Command { command: command.clone() };
            warned.push(!send(&shop, &format!("before-{}", moment.id), &before).is_empty());
        }
    }
    let drew_warning = warned.iter().filter(|was_warned| **was_warned).count();
    println!("{name}: {drew_warning} of the {} commands whose failure calls for silence drew a warning", warned.len());
    let later: usize = data.moments.iter().map(|moment| bytes_in_session(&shop, &moment.event)).sum();
    let (moments, briefed) = (data.moments.len(), briefing.len());
    println!(
        "{name}: one session of all {moments} moments got {} bytes, {briefed} of them in the briefing",
        briefed + later
    );
    outcomes
}

/// In a real session, a command that fails has been about to run.
fn bytes_in_session(shop: &Sandbox, event: &Event) -> usize {
    let before = match event {
        Event::Failure { command, .. } => send(shop, "whole", &Event::Command { command: command.clone() }),
        _ => String::new(),
    };
    before.len() + send(shop, "whole", event).len()
}

fn kind_of(event: &Event) -> &'static str {
    match event {
        Event::Prompt { .. } => "Prompts",
        Event::Read { .. } | Event::Edit { .. } => "Files",
        Event::Command { .. } => "Commands",
        Event::Failure { .. } => "Failures",
    }
}

/// Runs the moment's hook as Claude Code would.
fn send(shop: &Sandbox, session: &str, event: &Event) -> String {
    let tool = |event: &str, name: &str, input: Value| json!({"hook_event_name": event, "tool_name": name, "tool_input": input});
    let file = |name: &str, path: &str| tool("PostToolUse", name, json!({"file_path": shop.dir.join(path)}));
    let input = match event {
        Event::Prompt { prompt } => {
            return hook(shop, "prompt", session, json!({"hook_event_name": "UserPromptSubmit", "prompt": prompt}));
        }
        Event::Read { path } => file("Read", path),
        Event::Edit { path } => file("Edit", path),
        Event::Command { command } => tool("PreToolUse", "Bash", json!({"command": command})),
        Event::Failure { command, output } => {
            let mut input = tool("PostToolUseFailure", "Bash", json!({"command": command}));
            input["error"] = format!("Exit code 1\n{output}").into();
            input
        }
    };
    hook(shop, "tool", session, input)
}

/// What the hook injects.
fn hook(shop: &Sandbox, name: &str, session: &str, mut input: Value) -> String {
    input["session_id"] = session.into();
    input["cwd"] = json!(shop.dir);
    let run = Run::of(&mut shop.command(PROGRAM, &["hook", name]), input.to_string().as_bytes()).exits(0);
    if run.out.is_empty() {
        return String::new();
    }
    run.json()["hookSpecificOutput"]["additionalContext"].as_str().unwrap().to_owned()
}
