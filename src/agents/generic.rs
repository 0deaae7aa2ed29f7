//! `brain`'s own JSON Lines form, version 1, for any other agent. `docs/transcripts.md` describes it.

use serde::de::Error;
use serde::{Deserialize, Serialize};

use super::{Sink, key};
use crate::transcript::{Access, Body, Call, Tokens, Usage};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct State {
    count: u64,
}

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

impl State {
    pub(super) fn read(&mut self, record: Record, sink: &mut Sink) -> serde_json::Result<()> {
        if let Some(time) = &record.time {
            sink.session.time = crate::text::time::parse(time).map_err(Error::custom)?.timestamp_millis();
        }
        self.count += 1;
        let key = key(&[&sink.session.id, &self.count.to_string(), &record.text, &record.name]);
        match (record.kind.as_str(), record.role.as_str()) {
            ("session", _) if record.version.is_none_or(|version| version == 1) && self.count == 1 => {
                sink.session.id = record.id.unwrap_or(std::mem::take(&mut sink.session.id));
                sink.session.agent = record.agent.map_or("other".into(), |agent| crate::text::normalize::kebab(&agent));
                sink.cwd(record.cwd.as_deref());
                sink.branch(record.branch.as_deref());
                record.title.iter().for_each(|title| sink.title(3, title));
                record.task.into_iter().for_each(|task| sink.note("task", Body::Task(task)));
            }
            ("message", "user") => sink.prompt(key, &record.text),
            ("message", "assistant") => sink.reply(key, &record.text),
            ("tool", _) => {
                let files = record
                    .read
                    .into_iter()
                    .map(|path| (path, Access::Read))
                    .chain(record.changed.into_iter().map(|path| (path, Access::Changed)));
                sink.call(key, Call { id: key, name: record.name, input: record.command, files: files.collect() });
                sink.result(key, record.error.is_some(), || record.error.unwrap_or(record.text));
            }
            ("usage", _) => sink.push(
                key,
                Body::Usage(Usage {
                    model: record.model.unwrap_or_else(|| "unknown".into()),
                    tokens: record.tokens,
                    ..Usage::default()
                }),
            ),
            _ => return Err(Error::custom("unknown record")),
        }
        Ok(())
    }
}
