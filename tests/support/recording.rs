//! The session that `benches/agents` has each agent's program go through, and what `brain` must then show of it.
//!
//! A recording is a folder in `fixtures/agents/`: `expected.json`, and under `home/` the agent's history files.

use std::fs;
use std::path::Path;
use std::time::Duration;

use brain::transcript::Tokens;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::sandbox::{Sandbox, column};

pub const READ_FILE: &str = "prices.txt";
pub const WRITTEN_FILE: &str = "totals.txt";
pub const COMMAND: &str = "sh alembic";
pub const ERROR: &str = "error: linker cannot find libpq headers";
pub const SUBAGENT_TASK: &str = "Count the lines of the list.";
pub const SUBAGENT_REPLY: &str = "It has one line.";

/// Stands for the sandbox's root in a recording.
pub const NEUTRAL_ROOT: &str = "/recorded";
/// A database is kept as the statements that make it, in a file with this after its name.
pub const DUMP_ENDING: &str = ".sql";

/// More than a tick of the clock that gives files their times.
const CLOCK_TICK: Duration = Duration::from_millis(12);

/// What is known of a run without asking `brain`: from the script, and from the mock model's bills.
#[derive(Serialize, Deserialize)]
pub struct Expected {
    pub agent: String,
    pub version: String,
    pub model: String,
    pub sessions: usize,
    pub prompts: Vec<String>,
    pub replies: Vec<String>,
    pub tokens: Tokens,
    /// The file that was read, unless that took a command.
    pub read: Option<String>,
    /// Words of the texts that hooks can add.
    pub injected: Vec<String>,
    /// The history files, from the home folder, in the order in which they were made.
    pub files: Vec<String>,
}

/// A repository with the files that the session uses.
pub fn project() -> Sandbox {
    let shop = Sandbox::new();
    shop.write(READ_FILE, "tea 3\n");
    shop.write("alembic", format!("echo '{ERROR}'; exit 2\n"));
    shop
}

/// A new project whose home holds the recording in `folder`.
pub fn unpack(folder: &Path) -> (Sandbox, Expected) {
    let expected: Expected = serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
    let shop = project();
    for file in &expected.files {
        let text = fs::read_to_string(folder.join("home").join(file)).unwrap();
        let text = text.replace(NEUTRAL_ROOT, shop.root.to_str().unwrap());
        let path = shop.root.join("home").join(file.trim_end_matches(DUMP_ENDING));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        if file.ends_with(DUMP_ENDING) {
            let database = rusqlite::Connection::open(path).unwrap();
            database.execute_batch(&format!("PRAGMA foreign_keys = OFF; BEGIN; {text} COMMIT;")).unwrap();
        } else {
            fs::write(path, text).unwrap();
        }
        // What a fork copied belongs to the older file.
        std::thread::sleep(CLOCK_TICK);
    }
    (shop, expected)
}

/// The tokens of all models in `brain cost`.
pub fn tokens_shown(shop: &Sandbox) -> Tokens {
    let mut total = Tokens::default();
    for tokens in shop.json(&["cost", "--all"])["models"].as_object().unwrap().values() {
        total.add(&Tokens::deserialize(tokens).unwrap());
    }
    total
}

impl Expected {
    /// Each way in which the sessions that `brain` shows are not the ones that were run.
    pub fn faults_in_history(&self, shop: &Sandbox) -> Vec<String> {
        let mut faults = Faults::default();
        let index = shop.json(&["index"]);
        faults.compare("bad lines", &index["bad_lines"], &Value::from(0));
        faults.compare("problems", &index["this_run"]["problems"], &Value::Array(Vec::new()));

        let listed = shop.json(&["sessions", "--all"]);
        let mut sessions = listed["sessions"].as_array().unwrap().clone();
        sessions.retain(|session| session["has_transcript"] == true);
        faults.compare("sessions", sessions.len(), self.sessions);
        let mut lines = Vec::new();
        for session in &sessions {
            faults.compare("agent", session["agent"].as_str(), Some(&self.agent));
            faults.compare("project", session["project"].as_str(), shop.dir.to_str());
            let shown = shop.json(&["show", session["id"].as_str().unwrap()]);
            lines.extend(shown["conversation"].as_array().unwrap().clone());
            for words in &self.injected {
                faults.compare(&format!("injected `{words}` is shown"), shown.to_string().contains(words), false);
            }
        }
        self.check_conversation(&lines, &mut faults);

        let links = shop.brain(&["export", "--all"]).exits(0).out;
        let read = self.read.as_deref().map(|file| ("read", file));
        for (relation, file) in read.into_iter().chain([("changed", WRITTEN_FILE)]) {
            let (relation, node) = (format!("\"{relation}\""), format!("\"file:{file}\""));
            let is_linked = links.lines().any(|line| line.contains(&relation) && line.contains(&node));
            faults.compare(&format!("{relation} {file}"), is_linked, true);
        }
        faults.0
    }

    fn check_conversation(&self, lines: &[Value], faults: &mut Faults) {
        let texts = |role: &str| {
            let mut texts = column(&lines.iter().filter(|line| line["role"] == role).cloned().collect(), "text");
            texts.sort();
            texts
        };
        let sorted = |texts: &[String]| {
            let mut texts = texts.to_vec();
            texts.sort();
            texts
        };
        faults.compare("prompts", texts("user"), sorted(&self.prompts));
        // Not every agent keeps a subagent's words apart from the result of the call.
        let mut replies = texts("assistant");
        replies.retain(|reply| reply != SUBAGENT_REPLY);
        faults.compare("replies", replies, sorted(&self.replies));
        faults.compare("commands", texts("tool").iter().filter(|call| call.ends_with(COMMAND)).count(), 1);
        let errors = texts("error");
        if !matches!(&errors[..], [error] if error.contains(ERROR)) {
            faults.0.push(format!("failures: {errors:?}"));
        }
    }

    /// Each way in which `brain cost` differs from what was billed.
    pub fn faults_in_cost(&self, shop: &Sandbox) -> Vec<String> {
        let mut faults = Faults::default();
        let cost = shop.json(&["cost", "--all"]);
        faults.compare("models", cost["models"].as_object().unwrap().keys().collect(), vec![&self.model]);
        faults.compare("tokens", tokens_shown(shop), self.tokens);
        faults.0
    }
}

#[derive(Default)]
struct Faults(Vec<String>);

impl Faults {
    fn compare<T: PartialEq + std::fmt::Debug>(&mut self, what: &str, found: T, expected: T) {
        if found != expected {
            self.0.push(format!("{what}: {found:?}, not {expected:?}"));
        }
    }
}
