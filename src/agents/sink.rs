//! Makes events from what an importer finds, by the rules that hold for every agent.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::content::items_of;
use crate::text::hash;
use crate::transcript::exchange::{self, Answer};
use crate::transcript::{Body, Call, Event, Millis, Tokens, Usage, echo};

/// A result follows its call closely, so only this many of `brain`'s own calls are remembered.
const OWN_CALLS_KEPT: usize = 32;

/// What is known so far of a session that is being imported.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ImportedSession {
    pub id: String,
    pub agent: String,
    pub cwd: Option<String>,
    /// The address of its repository.
    pub origin: Option<String>,
    /// Some record had a shape that the importer knows.
    pub is_recognised: bool,
    /// Of the last record that had one.
    pub time: Millis,
    /// The whole file is a subagent's.
    pub(super) is_subagent: bool,
    /// The records of this read that were understood and left out, as another file has the same.
    #[serde(skip)]
    pub(super) repeats: u64,
    branch: Option<String>,
    /// Recent calls of `brain` itself, whose output is not to be indexed again.
    own_calls: Vec<u64>,
    /// `brain` started it to read another session, so its messages only repeat that one's.
    /// `None` until the first prompt.
    is_reading: Option<bool>,
}

impl ImportedSession {
    pub fn new(agent: &str, id: &str) -> Self {
        Self { id: id.to_owned(), agent: agent.to_owned(), ..Self::default() }
    }
}

/// Where a title comes from. The number is its rank, which is archived: the highest wins.
#[derive(Debug, Clone, Copy)]
pub enum TitleSource {
    Summary = 1,
    Agent = 2,
    User = 3,
}

/// How a call ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Succeeded,
    Failed,
}

impl Outcome {
    pub fn failed_if(has_failed: bool) -> Self {
        if has_failed { Outcome::Failed } else { Outcome::Succeeded }
    }
}

/// An event's key, from the parts that tell it from any other. Keys are archived, so an importer that changes its
/// parts makes every event appear twice.
pub fn key(parts: &[&str]) -> u64 {
    parts.iter().fold(0, |seed, part| xxhash_rust::xxh3::xxh3_64_with_seed(part.as_bytes(), seed))
}

/// Collects the events of one record.
pub struct Sink<'a> {
    pub session: &'a mut ImportedSession,
    events: &'a mut Vec<Event>,
    pub by_subagent: bool,
    /// The output of every call is wanted, and not only that of failures.
    pub wants_output: bool,
}

impl<'a> Sink<'a> {
    pub fn new(session: &'a mut ImportedSession, events: &'a mut Vec<Event>) -> Self {
        Self { by_subagent: session.is_subagent, session, events, wants_output: false }
    }

    /// Sets the time of the events that follow, from an RFC 3339 timestamp.
    pub fn set_time(&mut self, timestamp: Option<&str>) {
        if let Some(time) = timestamp.and_then(|text| chrono::DateTime::parse_from_rfc3339(text).ok()) {
            self.session.time = time.timestamp_millis();
        }
    }

    /// Sets the time of the events that follow, from milliseconds since the epoch.
    pub fn set_millis(&mut self, time: Option<Millis>) {
        if let Some(time) = time.filter(|time| *time > 0) {
            self.session.time = time;
        }
    }

    pub fn push(&mut self, key: u64, body: Body) {
        self.events.push(Event { key, time: self.session.time, by_subagent: self.by_subagent, body });
    }

    /// Gives the events that `send` makes another time than those around them.
    pub fn at(&mut self, time: Millis, send: impl FnOnce(&mut Self)) {
        let now = std::mem::replace(&mut self.session.time, time);
        send(self);
        self.session.time = now;
    }

    /// Has the events that `send` makes count as a subagent's, or as the session's own.
    pub fn as_subagent(&mut self, by_subagent: bool, send: impl FnOnce(&mut Self)) {
        let before = std::mem::replace(&mut self.by_subagent, by_subagent);
        send(self);
        self.by_subagent = before;
    }

    /// Leaves out a record that another file has too. A file of such records alone is then not taken for unreadable.
    pub fn pass_over_repeat(&mut self) {
        self.session.repeats += 1;
    }

    /// A fact about the session, which no fork of it shares.
    pub fn fact(&mut self, name: &str, body: Body) {
        if !self.by_subagent {
            self.push(key(&[&self.session.id, name]), body);
        }
    }

    pub fn title(&mut self, source: TitleSource, text: &str) {
        let rank = source as u8;
        if self.session.is_reading != Some(true) && !text.trim().is_empty() {
            self.fact(&format!("title {rank}"), Body::Title { rank, text: text.to_owned() });
        }
    }

    /// A title that is kept apart from the records, and so has no time.
    pub fn untimed_title(&mut self, source: TitleSource, text: &str) {
        self.at(0, |sink| sink.title(source, text));
    }

    /// Zeros are no count: agents write them where the provider gave none.
    pub fn counted(&mut self, key: u64, usage: Usage) {
        if usage.tokens != Tokens::default() {
            self.push(key, Body::Usage(usage));
        }
    }

    pub fn branch(&mut self, branch: Option<&str>) {
        let Some(branch) = branch.filter(|branch| !["", "HEAD"].contains(branch)) else { return };
        if self.session.branch.as_deref() == Some(branch) {
            return;
        }
        let name = match self.session.branch.replace(branch.to_owned()) {
            // A session may come back to a branch, so a switch is known by its time too.
            Some(_) => format!("branch {branch} {}", self.session.time),
            None => format!("branch {branch}"),
        };
        self.fact(&name, Body::Branch(branch.to_owned()));
    }

    /// The first working directory is the session's.
    pub fn cwd(&mut self, cwd: Option<&str>) {
        if self.session.cwd.is_none() {
            self.session.cwd = cwd.filter(|cwd| !cwd.is_empty()).map(str::to_owned);
        }
    }

    /// What a subagent is told comes from its parent, not from the person, and is left out.
    pub fn prompt(&mut self, key: u64, text: &str) {
        if !self.by_subagent && !text.trim().is_empty() {
            self.session.is_reading.get_or_insert_with(|| echo::asks_for_reading(text));
            self.message(key, text, Body::Prompt);
        }
    }

    pub fn reply(&mut self, key: u64, text: &str) {
        self.message(key, text, Body::Reply);
    }

    /// The person's `words` in answer to `question`, which the call `call_id` asked. The agents describe a
    /// question alike: by its text, and options that have a label and a description.
    pub fn answer(&mut self, call_id: &str, question: &Value, words: &str) {
        let Some(asked) = question["question"].as_str().filter(|_| !words.trim().is_empty()) else { return };
        let picked = items_of(&question["options"]).iter().find(|option| option["label"] == words);
        let meaning = picked.and_then(|option| option["description"].as_str()).unwrap_or_default();
        self.prompt(key(&[call_id, "answer", asked]), &Answer { question: asked, words, meaning }.as_prompt());
    }

    pub fn plan(&mut self, call_id: &str, plan: &str) {
        if !plan.trim().is_empty() {
            self.reply(key(&[call_id, "plan", plan.trim()]), &exchange::plan_as_reply(plan));
        }
    }

    /// The person approved the last plan, which the call `call_id` showed them.
    pub fn approval(&mut self, call_id: &str) {
        self.prompt(key(&[call_id, "approval"]), exchange::APPROVAL);
    }

    /// What the person typed as they refused the call `call_id`.
    pub fn objection(&mut self, call_id: &str, words: &str) {
        self.prompt(key(&[call_id, "objection"]), words);
    }

    fn message(&mut self, key: u64, text: &str, body: fn(String) -> Body) {
        let text = echo::without_own_output(text);
        if !text.trim().is_empty() && self.session.is_reading != Some(true) {
            self.push(key, body(text.trim().to_owned()));
        }
    }

    pub fn call(&mut self, key: u64, mut call: Call) {
        if echo::is_own_call(&call) {
            let own_calls = &mut self.session.own_calls;
            if own_calls.len() >= OWN_CALLS_KEPT {
                own_calls.remove(0);
            }
            own_calls.push(call.id);
            call.input.clear();
        }
        self.push(key, Body::Call(call));
    }

    /// `output` is read only if it is needed: most results are neither failures nor scanned.
    pub fn result(&mut self, call: u64, outcome: Outcome, output: impl FnOnce() -> String) {
        let is_wanted = outcome == Outcome::Failed || self.wants_output;
        if !is_wanted || self.session.own_calls.contains(&call) {
            return;
        }
        let text = echo::without_own_output(&output()).into_owned();
        let key = hash(call.to_le_bytes()) ^ hash(&text);
        self.push(key, if self.wants_output { Body::Output(text) } else { Body::Failure { call, text } });
    }
}
