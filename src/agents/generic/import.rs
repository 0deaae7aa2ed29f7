//! Turns `brain`'s own JSON Lines form into events. `docs/transcripts.md` describes it.

use std::path::Path;

use serde::de::Error;
use serde::{Deserialize, Serialize};

use super::NAME;
use crate::agents::jsonl::Importer;
use crate::agents::sink::{ImportedSession, Outcome, Sink, TitleSource, key};
use crate::text::{normalize, time};
use crate::transcript::{Body, Call, FileUse, Tokens, Usage};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct State {
    records_read: u64,
}

/// The fields of all kinds of record.
#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Record {
    #[serde(rename = "type")]
    kind: String,
    time: Option<String>,
    version: Option<u32>,
    id: Option<String>,
    agent: Option<String>,
    cwd: Option<String>,
    branch: Option<String>,
    task: Option<String>,
    title: Option<String>,
    role: String,
    text: String,
    name: String,
    command: String,
    read: Vec<String>,
    changed: Vec<String>,
    error: Option<String>,
    model: Option<String>,
    tokens: Tokens,
}

impl Importer for State {
    const AGENT: &'static str = NAME;
    type Record<'a> = Record;

    fn start(_path: &Path, _session: &mut ImportedSession) -> Self {
        Self { records_read: 0 }
    }

    fn read(&mut self, record: Record, sink: &mut Sink) -> serde_json::Result<()> {
        if let Some(time) = &record.time {
            sink.session.time = time::parse(time).map_err(Error::custom)?.timestamp_millis();
        }
        self.records_read += 1;
        let key = key(&[&sink.session.id, &self.records_read.to_string(), &record.text, &record.name]);
        let may_be_header = self.records_read == 1 && record.version.is_none_or(|version| version == VERSION);
        match (record.kind.as_str(), record.role.as_str()) {
            ("session", _) if may_be_header => read_header(record, sink),
            ("message", "user") => sink.prompt(key, &record.text),
            ("message", "assistant") => sink.reply(key, &record.text),
            ("tool", _) => read_call(key, record, sink),
            ("usage", _) => {
                let model = record.model.unwrap_or_else(|| "unknown".into());
                sink.push(key, Body::Usage(Usage { model, tokens: record.tokens, ..Usage::default() }));
            }
            _ => return Err(Error::custom("unknown record")),
        }
        Ok(())
    }
}

fn read_header(header: Record, sink: &mut Sink) {
    if let Some(id) = header.id {
        sink.session.id = id;
    }
    if let Some(agent) = &header.agent {
        sink.session.agent = normalize::kebab(agent);
    }
    sink.cwd(header.cwd.as_deref());
    sink.branch(header.branch.as_deref());
    if let Some(title) = &header.title {
        sink.title(TitleSource::User, title);
    }
    if let Some(task) = header.task {
        sink.fact("task", Body::Task(task));
    }
}

fn read_call(key: u64, record: Record, sink: &mut Sink) {
    let read = record.read.into_iter().map(FileUse::read);
    let changed = record.changed.into_iter().map(FileUse::changed);
    sink.call(key, Call { id: key, name: record.name, input: record.command, files: read.chain(changed).collect() });
    sink.result(key, Outcome::failed_if(record.error.is_some()), || record.error.unwrap_or(record.text));
}
