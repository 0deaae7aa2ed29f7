//! Everything that queries need to know of a session, gathered in one pass over its events.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use super::extract::{self, Finding};
use super::prices::Prices;
use super::{Access, Body, Call, Event, Millis, Tokens};
use crate::identity::Place;
use crate::text::excerpt;

/// Of each kind of finding or failure, a session keeps this many.
const MOST_NOTED: usize = 200;

#[derive(Debug, Default)]
pub struct Digest {
    pub place: Place,
    pub title: String,
    /// Each once, the last used last.
    pub branches: Vec<String>,
    /// When the session itself, not a subagent, moved to each branch.
    pub switches: Vec<(Millis, String)>,
    pub task: Option<String>,
    pub started: Millis,
    pub ended: Millis,
    /// Prompts and replies, not counting subagents'.
    pub messages: u32,
    /// By model and the start of its minute, or the switch of branch within that minute.
    pub spending: BTreeMap<(Millis, String), Spend>,
    pub tools: BTreeMap<String, u32>,
    /// From the root of the working tree, where they lie inside it.
    pub files: BTreeMap<String, Access>,
    pub notes: Notes,
    title_rank: u8,
    /// Calls whose changes count unless a failure follows.
    recent: Vec<Call>,
    /// The failures that wait for their command to succeed, by command.
    unfixed: HashMap<String, usize>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Spend {
    pub tokens: Tokens,
    /// `None` for a model without a price.
    pub usd: Option<f64>,
}

impl Spend {
    pub fn add(&mut self, other: &Spend) {
        self.tokens.add(&other.tokens);
        self.usd = other.usd.map(|usd| usd + self.usd.unwrap_or(0.0)).or(self.usd);
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Notes {
    /// The opening of the first few prompts.
    pub discussed: Vec<String>,
    /// The opening of the last reply.
    pub outcome: String,
    pub quotes: Vec<Quote>,
    pub failures: Vec<Failure>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Quote {
    pub finding: Finding,
    pub text: String,
    pub message: u32,
    pub time: Millis,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Failure {
    pub tool: String,
    pub command: String,
    pub line: String,
    pub message: u32,
    pub time: Millis,
    /// What was done between it and the next try of the same command.
    pub steps: Vec<String>,
    /// Whether that try succeeded.
    pub fixed: bool,
}

impl Digest {
    /// Takes the next event; `message` is the number of the last message so far.
    pub fn add(&mut self, event: &Event, message: u32, prices: &Prices) {
        if event.time > 0
            && !matches!(event.body, Body::Place(_) | Body::Title { .. } | Body::Branch(_) | Body::Task(_))
        {
            self.started = if self.started == 0 { event.time } else { self.started.min(event.time) };
            self.ended = self.ended.max(event.time);
        }
        match &event.body {
            Body::Prompt(text) | Body::Reply(text) if !event.by_subagent => self.add_message(event, text, message),
            Body::Reply(text) if self.messages == 0 => self.notes.outcome = excerpt(text, 400),
            Body::Call(call) => self.add_call(call),
            Body::Failure { call, text } => self.add_failure(*call, text, message, event.time),
            Body::Usage(usage) => {
                let spend = Spend { tokens: usage.tokens, usd: prices.cost(usage) };
                let switched = self.switches.iter().map(|(time, _)| *time).rfind(|time| *time <= event.time);
                let start = (event.time - event.time.rem_euclid(60_000)).max(switched.unwrap_or(Millis::MIN));
                self.spending.entry((start, usage.model.clone())).or_default().add(&spend);
            }
            Body::Title { rank, text } if *rank >= self.title_rank => {
                (self.title_rank, self.title) = (*rank, excerpt(text, 120))
            }
            Body::Branch(branch) => {
                self.branches.retain(|earlier| earlier != branch);
                self.branches.push(branch.clone());
                self.switches.extend((!event.by_subagent).then(|| (event.time, branch.clone())));
            }
            Body::Task(task) => self.task = Some(task.clone()),
            Body::Place(place) => self.place = place.clone(),
            _ => {}
        }
    }

    fn add_message(&mut self, event: &Event, text: &str, message: u32) {
        self.messages += 1;
        if matches!(event.body, Body::Reply(_)) {
            self.notes.outcome = excerpt(text, 400);
        } else if self.notes.discussed.len() < 5 && (self.notes.discussed.is_empty() || text.len() > 30) {
            self.notes.discussed.push(excerpt(text, 160));
        }
        let quotes = extract::findings(text).into_iter().map(|(finding, text)| Quote {
            finding,
            text,
            message,
            time: event.time,
        });
        self.notes.quotes.extend(quotes.take(MOST_NOTED - self.notes.quotes.len()));
    }

    fn add_call(&mut self, call: &Call) {
        *self.tools.entry(call.name.clone()).or_default() += 1;
        if self.recent.len() == 64 {
            let oldest = self.recent.remove(0);
            self.keep_files(oldest);
        }
        self.recent.push(call.clone());
        if self.unfixed.is_empty() {
            return;
        }
        if let Some(at) = self.unfixed.remove(&attempt(call)) {
            self.notes.failures[at].fixed = true;
        }
        let changed = call
            .files
            .iter()
            .filter(|(_, access)| *access == Access::Changed)
            .map(|(path, _)| format!("changed {}", self.place.relative(path)));
        let is_shell = !call.input.is_empty()
            && ["bash", "shell", "command"].iter().any(|name| call.name.to_lowercase().contains(name));
        let looks_only = ["ls", "cat", "rg", "grep", "sed", "find", "head", "tail", "pwd", "nl", "echo"]
            .contains(&call.input.split(' ').next().unwrap_or_default());
        for step in changed
            .chain((is_shell && !looks_only).then(|| format!("ran {}", excerpt(&call.input, 80))))
            .collect::<Vec<_>>()
        {
            for at in self.unfixed.values() {
                let steps = &mut self.notes.failures[*at].steps;
                if steps.len() < 6 && !steps.contains(&step) {
                    steps.push(step.clone());
                }
            }
        }
    }

    fn add_failure(&mut self, id: u64, output: &str, message: u32, time: Millis) {
        let Some(call) = self.recent.iter().rposition(|call| call.id == id).map(|at| self.recent.remove(at)) else {
            return;
        };
        let (command, failures) = (attempt(&call), &mut self.notes.failures);
        // The try that seemed to fix an earlier failure has failed too.
        if let Some(earlier) = failures.iter_mut().rfind(|earlier| earlier.command == command) {
            earlier.fixed &= time - earlier.time > 600_000;
        }
        let declined = output.contains("doesn't want to proceed") || output.contains("interrupted by user");
        if failures.len() < MOST_NOTED && !declined {
            self.unfixed.insert(command.clone(), failures.len());
            failures.push(Failure {
                tool: call.name,
                command,
                line: extract::error_line(output),
                message,
                time,
                steps: Vec::new(),
                fixed: false,
            });
        }
    }

    fn keep_files(&mut self, call: Call) {
        for (path, access) in call.files {
            let known = self.files.entry(self.place.relative(&path)).or_insert(access);
            *known = access.max(*known);
        }
    }

    pub fn finish(mut self) -> Self {
        std::mem::take(&mut self.recent).into_iter().for_each(|call| self.keep_files(call));
        if self.title.is_empty() {
            self.title = excerpt(self.notes.discussed.first().unwrap_or(&self.notes.outcome), 80);
        }
        self.task =
            self.task.take().or_else(|| self.branches.iter().rev().find_map(|branch| crate::git::task_of(branch)));
        self
    }
}

/// What makes two calls tries of the same thing.
fn attempt(call: &Call) -> String {
    let command = call
        .input
        .rsplit("&& ")
        .next()
        .unwrap_or_default()
        .split(['|', '>', '\n'])
        .next()
        .unwrap_or_default()
        .trim_end_matches(" 2");
    excerpt(&call.files.first().map_or_else(|| command.to_owned(), |(path, _)| format!("{} {path}", call.name)), 120)
}
