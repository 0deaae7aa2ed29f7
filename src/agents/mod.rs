//! One importer for each agent. An importer reads a record at a time, and its state is kept
//! between runs so that a growing file is read from where it stopped.

mod claude;
mod codex;
pub mod discover;
mod gemini;
mod generic;
pub mod reader;

use std::borrow::Cow;
use std::path::Path;

pub use codex::patched_files;
use serde::de::{self, Deserializer, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};

use crate::text::hash;
use crate::transcript::{Body, Call, Event, Millis, echo};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Format {
    Claude,
    Codex,
    Gemini,
    /// `brain`'s own JSON Lines, for any other agent.
    Generic,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Importer {
    pub session: Session,
    dialect: Dialect,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
enum Dialect {
    Claude(claude::State),
    Codex(codex::State),
    Gemini,
    Generic(generic::State),
}

/// What is known so far of the session that a file belongs to.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Session {
    pub id: String,
    pub agent: String,
    pub cwd: Option<String>,
    pub origin: Option<String>,
    /// Some record had a shape that the importer knows.
    pub is_recognised: bool,
    /// The whole file is a subagent's.
    is_subagent: bool,
    branch: Option<String>,
    /// Of the last record that had one.
    pub time: Millis,
    /// Recent calls of `brain` itself, whose output is not to be indexed again.
    own_calls: Vec<u64>,
}

/// Collects the events of one record.
struct Sink<'a> {
    session: &'a mut Session,
    events: &'a mut Vec<Event>,
    by_subagent: bool,
    wants_output: bool,
}

impl Importer {
    pub fn new(format: Format, path: &Path) -> Self {
        let stem = crate::files::file_name(path).split(".json").next().unwrap_or_default();
        let mut session = Session { id: stem.to_owned(), ..Session::default() };
        let (agent, dialect) = match format {
            Format::Claude => ("claude", Dialect::Claude(claude::start(path, &mut session))),
            Format::Codex => ("codex", Dialect::Codex(codex::State::default())),
            Format::Gemini => ("gemini", gemini::start(path, &mut session)),
            Format::Generic => ("other", Dialect::Generic(generic::State::default())),
        };
        session.agent = agent.into();
        Self { session, dialect }
    }

    /// Reads the records of one line into `events`. Returns whether all of it was understood.
    pub fn read(&mut self, line: &[u8], events: &mut Vec<Event>, wants_output: bool) -> bool {
        let line = line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line);
        let (before, mut attempt) = (events.len(), |line: &[u8], events: &mut Vec<Event>| {
            let by_subagent = self.session.is_subagent;
            let mut sink = Sink { session: &mut self.session, events, by_subagent, wants_output };
            // A line can hold two records.
            let mut records = serde_json::Deserializer::from_slice(line);
            while records.end().is_err() {
                match &mut self.dialect {
                    Dialect::Claude(state) => state.read(Deserialize::deserialize(&mut records)?, &mut sink),
                    Dialect::Codex(state) => state.read(Deserialize::deserialize(&mut records)?, &mut sink)?,
                    Dialect::Gemini => gemini::read(Deserialize::deserialize(&mut records)?, &mut sink),
                    Dialect::Generic(state) => state.read(Deserialize::deserialize(&mut records)?, &mut sink)?,
                }
            }
            Ok::<(), serde_json::Error>(())
        });
        attempt(line, events).is_ok()
            || without_half_characters(line).is_some_and(|mended| {
                events.truncate(before);
                attempt(&mended, events).is_ok()
            })
    }

    /// Whether it holds words of a conversation, which wait for a later record.
    pub fn holds_conversation(&self) -> bool {
        match &self.dialect {
            Dialect::Claude(state) => state.holds_conversation(),
            Dialect::Codex(state) => state.holds_conversation(),
            Dialect::Gemini | Dialect::Generic(_) => false,
        }
    }

    /// Gives up whatever it holds back, at the end of the file.
    pub fn finish(&mut self, events: &mut Vec<Event>) {
        if let Dialect::Codex(state) = &mut self.dialect {
            let by_subagent = self.session.is_subagent;
            state.finish(&mut Sink { session: &mut self.session, events, by_subagent, wants_output: false });
        }
    }
}

/// JavaScript agents cut text in the middle of a surrogate pair, which is valid JSON but not valid Unicode.
fn without_half_characters(line: &[u8]) -> Option<Vec<u8>> {
    static ESCAPES: std::sync::LazyLock<regex::bytes::Regex> = std::sync::LazyLock::new(|| {
        regex::bytes::Regex::new(r"(?i-u)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)").expect("the pattern is fixed")
    });
    let mended = ESCAPES
        .replace_all(line, |found: &regex::bytes::Captures| found.get(1).map_or(&found[0], |_| b"\\ufffd").to_vec());
    (*mended != *line).then(|| mended.into_owned())
}

fn key(parts: &[&str]) -> u64 {
    parts.iter().fold(0, |seed, part| xxhash_rust::xxh3::xxh3_64_with_seed(part.as_bytes(), seed))
}

impl Sink<'_> {
    fn at(&mut self, timestamp: Option<&str>) {
        if let Some(time) = timestamp.and_then(|text| chrono::DateTime::parse_from_rfc3339(text).ok()) {
            self.session.time = time.timestamp_millis();
        }
    }

    fn push(&mut self, key: u64, body: Body) {
        self.events.push(Event { key, time: self.session.time, by_subagent: self.by_subagent, body });
    }

    /// A fact about the session, which no fork of it shares.
    fn note(&mut self, name: &str, body: Body) {
        if !self.by_subagent {
            self.push(key(&[&self.session.id, name]), body);
        }
    }

    fn title(&mut self, rank: u8, text: &str) {
        self.note(&format!("title {rank}"), Body::Title { rank, text: text.to_owned() });
    }

    fn branch(&mut self, branch: Option<&str>) {
        if let Some(branch) =
            branch.filter(|branch| !["", "HEAD"].contains(branch) && self.session.branch.as_deref() != Some(branch))
        {
            // A session may come back to a branch, so a switch is known by its time too.
            let switched = self.session.branch.replace(branch.to_owned()).map(|_| format!(" {}", self.session.time));
            self.note(&format!("branch {branch}{}", switched.unwrap_or_default()), Body::Branch(branch.to_owned()));
        }
    }

    fn cwd(&mut self, cwd: Option<&str>) {
        if self.session.cwd.is_none() {
            self.session.cwd = cwd.filter(|cwd| !cwd.is_empty()).map(str::to_owned);
        }
    }

    /// What a subagent is told comes from its parent, not from the person.
    fn prompt(&mut self, key: u64, text: &str) {
        if !self.by_subagent {
            self.message(key, text, Body::Prompt);
        }
    }

    fn reply(&mut self, key: u64, text: &str) {
        self.message(key, text, Body::Reply);
    }

    fn message(&mut self, key: u64, text: &str, body: fn(String) -> Body) {
        let text = echo::without_own_output(text);
        if !text.trim().is_empty() {
            self.push(key, body(text.trim().to_owned()));
        }
    }

    fn call(&mut self, key: u64, mut call: Call) {
        if echo::is_own_call(&call) {
            let recent = &mut self.session.own_calls;
            recent.drain(..recent.len().saturating_sub(31));
            recent.push(call.id);
            call.input.clear();
        }
        self.push(key, Body::Call(call));
    }

    /// `text` is read only if it is needed: most results are neither failures nor scanned.
    fn result(&mut self, call: u64, failed: bool, text: impl FnOnce() -> String) {
        if (failed || self.wants_output) && !self.session.own_calls.contains(&call) {
            let text = echo::without_own_output(&text()).into_owned();
            self.push(
                hash(call.to_le_bytes()) ^ hash(&text),
                if self.wants_output { Body::Output(text) } else { Body::Failure { call, text } },
            );
        }
    }
}

/// A field that holds text, or a list of blocks, or one block.
enum Content<'a, Block> {
    Text(Cow<'a, str>),
    Blocks(Vec<Block>),
}

impl<Block> Default for Content<'_, Block> {
    fn default() -> Self {
        Content::Blocks(Vec::new())
    }
}

impl<'de: 'a, 'a, Block: Deserialize<'de>> Deserialize<'de> for Content<'a, Block> {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        struct Any<'a, Block>(std::marker::PhantomData<Content<'a, Block>>);
        impl<'de: 'a, 'a, Block: Deserialize<'de>> Visitor<'de> for Any<'a, Block> {
            type Value = Content<'a, Block>;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("text or blocks")
            }

            fn visit_unit<E>(self) -> Result<Self::Value, E> {
                Ok(Content::default())
            }

            fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
                Ok(Content::Text(text.to_owned().into()))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, blocks: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(de::value::SeqAccessDeserializer::new(blocks)).map(Content::Blocks)
            }

            fn visit_map<A: de::MapAccess<'de>>(self, block: A) -> Result<Self::Value, A::Error> {
                Block::deserialize(de::value::MapAccessDeserializer::new(block))
                    .map(|block| Content::Blocks(vec![block]))
            }
        }
        source.deserialize_any(Any(std::marker::PhantomData))
    }
}

/// All the text in a result of any shape: a string, blocks with `text`, or an object with `output`.
fn text_of(value: &serde_json::Value) -> String {
    use serde_json::Value;
    match value {
        Value::String(text) => text.clone(),
        Value::Array(blocks) => {
            blocks.iter().map(text_of).filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
        }
        Value::Object(block) => ["text", "output", "error", "content", "functionResponse", "response"]
            .iter()
            .find_map(|key| block.get(*key))
            .map(text_of)
            .unwrap_or_default(),
        _ => String::new(),
    }
}

fn value_of(raw: Option<&serde_json::value::RawValue>) -> serde_json::Value {
    let parse = |bytes: &[u8]| serde_json::from_slice(bytes).ok();
    raw.and_then(|raw| parse(raw.get().as_bytes()).or_else(|| parse(&without_half_characters(raw.get().as_bytes())?)))
        .unwrap_or_default()
}

/// What a call was asked to run or look for.
pub fn input_of(arguments: &serde_json::Value) -> String {
    let given = ["command", "cmd", "pattern", "query", "url", "description"].iter().find_map(|key| arguments.get(*key));
    match given {
        Some(serde_json::Value::Array(words)) => {
            match &words.iter().filter_map(|word| word.as_str()).collect::<Vec<_>>()[..] {
                [_, "-lc" | "-c", script] => (*script).to_owned(),
                words => words.join(" "),
            }
        }
        other => other.and_then(|text| text.as_str()).unwrap_or_default().to_owned(),
    }
}
