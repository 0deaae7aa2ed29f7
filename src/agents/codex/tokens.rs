//! Counts each of a thread's requests once.
//!
//! Every generation with tokens has `token_count` events, so those are what is counted. Newer ones also write a
//! `token_usage_record` for each request, before or after its event. Some requests, such as a compaction, get only
//! that record, so a record is counted when no event matches it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::agents::sink::{Sink, key};
use crate::transcript::{Body, Millis, Tier, Tokens, Usage};

/// A record and its event lie close together, so only this many records are remembered.
const RECORDS_KEPT: usize = 8;

#[derive(Default, Serialize, Deserialize)]
pub struct Meter {
    model: Option<String>,
    tier: Tier,
    /// The thread's tokens so far.
    total: Option<Counts>,
    /// The last event's request, if no record of it has come.
    unrecorded: Option<Counts>,
    records: Vec<Record>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    key: u64,
    time: Millis,
    counts: Counts,
    usage: Usage,
    standing: Standing,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Standing {
    AwaitsEvent,
    /// It was counted, as the file ended with no event for it.
    Sent,
    HasEvent,
}

/// A request that an event told of.
pub struct Counted {
    pub usage: Usage,
    /// Archived keys were made from exactly this text.
    pub key_text: String,
}

#[derive(Deserialize)]
pub struct Compaction {
    /// The summary, where the model wrote one as an ordinary response.
    message: Option<String>,
    compaction_response_id: Option<String>,
}

impl Meter {
    /// Whether the server compacted the thread, in a version that wrote no record of that request.
    pub fn misses(&self, compaction: &Compaction) -> bool {
        let is_remote = compaction.message.as_deref().is_none_or(str::is_empty);
        is_remote && compaction.compaction_response_id.is_none() && self.records.is_empty()
    }

    /// Takes what a turn's context or a thread's settings say of the model and its tier.
    pub fn read_settings(&mut self, settings: &Value) {
        if let Some(model) = settings["model"].as_str() {
            self.model = Some(model.to_owned());
        }
        if let Some(tier) = settings.get("service_tier") {
            self.tier = Tier::named(tier.as_str().unwrap_or_default());
        }
    }

    /// Codex repeats its counts, so they are a new request only when the total has moved.
    pub fn read_event(&mut self, info: &Value, is_parents: bool, sink: &mut Sink) -> Option<Counted> {
        let total = Counts::of(&info["total_token_usage"])?;
        let previous = self.total.replace(total);
        let request = Counts::of(&info["last_token_usage"]).unwrap_or(total.since(previous.unwrap_or_default()));
        if is_parents || previous == Some(total) || request.is_empty() {
            return None;
        }
        let is_its_record = |record: &&mut Record| record.standing != Standing::HasEvent && record.counts.is(request);
        let record = self.records.iter_mut().rfind(is_its_record);
        self.unrecorded = record.is_none().then_some(request);
        if let Some(record) = record
            && std::mem::replace(&mut record.standing, Standing::HasEvent) == Standing::Sent
        {
            sink.push(record.key, Body::Withdrawn);
        }
        let key_text = format!("[{}, {}, {}, {}]", total.input, total.cache_read, total.cache_write, total.output);
        Some(Counted { usage: self.usage(request), key_text })
    }

    pub fn read_record(&mut self, record: &Value, thread: &str, sink: &mut Sink) {
        let Some(counts) = Counts::of(&record["usage"]).filter(|counts| !counts.is_empty()) else { return };
        let time = sink.session.time;
        let name = record["response_id"].as_str().map_or_else(|| format!("{time} {}", counts.input), str::to_owned);
        let key = key(&[thread, "request", &name]);
        let is_foreign = record["thread_id"].as_str().is_some_and(|owner| owner != thread);
        if is_foreign || self.records.iter().any(|known| known.key == key) {
            return;
        }
        let has_event = self.unrecorded.take().is_some_and(|request| request.is(counts));
        let standing = if has_event { Standing::HasEvent } else { Standing::AwaitsEvent };
        if self.records.len() == RECORDS_KEPT {
            self.records.remove(0).send(sink);
        }
        self.records.push(Record { key, time, counts, usage: self.usage(counts), standing });
    }

    /// Counts the records that no event has matched. One that is matched later is withdrawn then.
    pub fn finish(&mut self, sink: &mut Sink) {
        for record in &mut self.records {
            record.send(sink);
        }
    }

    fn usage(&self, Counts { input, cache_read, cache_write, output }: Counts) -> Usage {
        Usage {
            model: self.model.clone().unwrap_or_else(|| "unknown".into()),
            tokens: Tokens { input, output, cache_read, cache_write }.without_cached_input(),
            tier: self.tier,
            ..Usage::default()
        }
    }
}

impl Record {
    fn send(&mut self, sink: &mut Sink) {
        if self.standing == Standing::AwaitsEvent {
            self.standing = Standing::Sent;
            sink.at(self.time, |sink| sink.push(self.key, Body::Usage(self.usage.clone())));
        }
    }
}

/// Tokens as Codex counts them: `input` includes those of the cache.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Counts {
    input: u64,
    cache_read: u64,
    cache_write: u64,
    output: u64,
}

impl Counts {
    fn of(usage: &Value) -> Option<Self> {
        let count = |name: &str| usage[name].as_u64().unwrap_or(0);
        usage.is_object().then(|| Self {
            input: count("input_tokens"),
            cache_read: count("cached_input_tokens"),
            cache_write: count("cache_write_input_tokens"),
            output: count("output_tokens"),
        })
    }

    fn is_empty(self) -> bool {
        self.input == 0 && self.output == 0
    }

    /// Whether both are of one request. Only one of them may have the cache's share.
    fn is(self, other: Self) -> bool {
        self.input == other.input && self.output == other.output
    }

    fn since(self, earlier: Self) -> Self {
        Self {
            input: self.input.saturating_sub(earlier.input),
            cache_read: self.cache_read.saturating_sub(earlier.cache_read),
            cache_write: self.cache_write.saturating_sub(earlier.cache_write),
            output: self.output.saturating_sub(earlier.output),
        }
    }
}
