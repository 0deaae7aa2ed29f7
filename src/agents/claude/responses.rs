//! Tells responses apart, although a gateway may give many of them one id.
//!
//! A response is written as several records with its id, and forks and side questions copy them. So its events are
//! keyed by that id for as long as nothing speaks against it. Once the id comes again on another response, the count
//! under the plain key is withdrawn, and each count is keyed by the size of its prompt as well. An event whose key
//! an earlier response has taken even so is keyed by the record that began its own.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::agents::sink::{Sink, key};
use crate::text::hash;
use crate::transcript::{Body, Millis, Usage};

/// An id of this length is made at random, unless it is the same every time. So only the last one is remembered.
const LONG_ID: usize = 20;
/// The records of one response are never this far apart.
const LONGEST_PAUSE: Millis = 60 * 60_000;

#[derive(Default, Serialize, Deserialize)]
pub struct Responses {
    /// By the hash of the id.
    series: BTreeMap<u64, Series>,
    /// The last long id, while it has not come twice.
    passing: Option<u64>,
    /// How many prompts and results the file has had.
    heard: Heard,
}

#[derive(Default, Clone, Copy, Serialize, Deserialize)]
struct Heard {
    prompts: u64,
    results: u64,
}

/// One record of a response.
pub struct Piece<'a> {
    pub id: &'a str,
    pub uuid: &'a str,
    pub request_id: Option<&'a str>,
    pub usage: Option<&'a Usage>,
    pub calls_a_tool: bool,
}

/// The responses that have one id.
#[derive(Default, Serialize, Deserialize)]
pub struct Series {
    latest: Response,
    /// The hashes of the earlier responses' records, and the keys of their events.
    earlier: BTreeSet<u64>,
}

#[derive(Default, Serialize, Deserialize)]
struct Response {
    first_record: u64,
    request: Option<u64>,
    /// As of its last record.
    heard: Heard,
    time: Millis,
    by_subagent: bool,
    /// The hashes of its records, and the keys of its events.
    own: BTreeSet<u64>,
    usage: Option<Usage>,
    /// Chosen at its first count, as later ones may give the prompt another size.
    usage_key: Option<u64>,
}

impl Responses {
    pub fn hear_prompt(&mut self) {
        self.heard.prompts += 1;
    }

    pub fn hear_result(&mut self) {
        self.heard.results += 1;
    }

    /// The series whose latest response `piece` is part of. `None` for a copy of a record of an earlier one.
    pub fn place(&mut self, piece: &Piece, sink: &mut Sink) -> Option<&mut Series> {
        let id = hash(piece.id);
        let record = hash(piece.uuid);
        if let Some(passed) = self.passing.take_if(|passing| *passing != id) {
            self.series.remove(&passed);
        }
        let series = self.series.entry(id).or_insert_with(|| {
            self.passing = (piece.id.len() >= LONG_ID).then_some(id);
            Series { latest: Response::begun_by(piece, self.heard, sink), earlier: BTreeSet::new() }
        });
        if series.earlier.contains(&record) {
            return None;
        }
        if !series.latest.own.contains(&record) && series.latest.ended_before(piece, self.heard, sink) {
            self.passing = None;
            series.end_latest(piece.id, sink);
            series.latest = Response::begun_by(piece, self.heard, sink);
        }
        series.latest.own.insert(record);
        series.latest.heard = self.heard;
        series.latest.time = sink.session.time;
        Some(series)
    }
}

impl Response {
    fn begun_by(piece: &Piece, heard: Heard, sink: &Sink) -> Self {
        Self {
            first_record: hash(piece.uuid),
            request: piece.request_id.map(hash),
            heard,
            time: sink.session.time,
            by_subagent: sink.by_subagent,
            ..Self::default()
        }
    }

    /// Whether `piece`, which has this response's id, begins another one.
    ///
    /// A result alone does not end a response, since the results of parallel calls lie between its records. Those
    /// records are all calls, and give the prompt the same size or none.
    fn ended_before(&self, piece: &Piece, heard: Heard, sink: &Sink) -> bool {
        let size = |usage: Option<&Usage>| usage.map(|usage| usage.tokens.prompt()).filter(|size| *size > 0);
        let has_other_prompt = size(self.usage.as_ref()).zip(size(piece.usage)).is_some_and(|(own, new)| own != new);
        let is_same_request = self.request.is_some() && self.request == piece.request_id.map(hash);
        let was_prompted = heard.prompts > self.heard.prompts;
        // A gateway may repeat the id of the request too.
        if is_same_request && !(was_prompted && has_other_prompt) {
            return false;
        }
        // A side question replays its parent's responses as they were.
        if sink.by_subagent != self.by_subagent {
            return has_other_prompt;
        }
        let speaks_anew = !piece.calls_a_tool && piece.id.len() < LONG_ID;
        was_prompted
            || (heard.results > self.heard.results && (has_other_prompt || speaks_anew))
            || sink.session.time - self.time >= LONGEST_PAUSE
    }
}

impl Series {
    /// The key for an event of the latest response, which would be `plain` if ids were never repeated.
    pub fn key(&mut self, plain: u64) -> u64 {
        self.latest.own.insert(plain);
        if self.earlier.contains(&plain) { plain ^ self.latest.first_record } else { plain }
    }

    /// Sends the latest response's count so far.
    pub fn count(&mut self, id: &str, usage: Usage, sink: &mut Sink) {
        let key = match self.latest.usage_key {
            Some(key) => key,
            None if self.earlier.is_empty() => plain_key(id),
            None => self.key(usage.key_apart(plain_key(id))),
        };
        self.latest.usage_key = Some(key);
        if self.latest.usage.as_ref().is_none_or(|best| usage.weight() >= best.weight()) {
            self.latest.usage = Some(usage.clone());
        }
        sink.push(key, Body::Usage(usage));
    }

    /// If it was the first, its count moves from the plain key, which is now known to be shared.
    fn end_latest(&mut self, id: &str, sink: &mut Sink) {
        let mut ended = std::mem::take(&mut self.latest);
        if self.earlier.is_empty() {
            sink.push(plain_key(id), Body::Withdrawn);
            if let Some(usage) = ended.usage {
                let key = usage.key_apart(plain_key(id));
                ended.own.insert(key);
                sink.at(ended.time, |sink| sink.push(key, Body::Usage(usage)));
            }
        }
        self.earlier.extend(ended.own);
    }
}

fn plain_key(id: &str) -> u64 {
    key(&["usage", id])
}
