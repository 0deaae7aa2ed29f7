//! Counts each of Copilot CLI's tokens once, from the best source that its version writes.
//!
//! Newer versions record every response. Older ones give a response's output alone, and the session's totals whenever
//! the program is closed. No version counts a compaction in either.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::agents::content::count_of;
use crate::agents::sink::{Sink, key};
use crate::transcript::{Extent, Tokens, Usage};

#[derive(Default, Serialize, Deserialize)]
pub struct Meter {
    /// Every response is recorded, so the other sources only repeat them.
    has_records: bool,
    /// By model, as they stood when the program was last closed.
    totals: BTreeMap<String, Tokens>,
    /// When the counting of those totals began.
    totals_since: Option<i64>,
}

impl Meter {
    pub fn read(&mut self, kind: &str, record_id: &str, data: &Value, sink: &mut Sink) {
        let usage_key = key(&[record_id, "usage"]);
        match kind {
            "session.usage_record" => {
                self.has_records = true;
                sink.counted(usage_key, response(&data["usage"]));
            }
            "session.compaction_complete" => sink.counted(usage_key, response(&data["compactionTokensUsed"])),
            // The totals take the place of their model's parts, so a part without a model would count twice.
            "assistant.message" if !self.has_records && data["model"].is_string() => {
                sink.counted(usage_key, Usage { extent: Extent::Part, ..response(data) });
            }
            "session.shutdown" if !self.has_records => self.read_totals(record_id, data, sink),
            _ => {}
        }
    }

    /// The totals run on through a resume. Only what was added is sent, so that it falls on the day of that run.
    fn read_totals(&mut self, record_id: &str, shutdown: &Value, sink: &mut Sink) {
        let since = shutdown["sessionStartTime"].as_i64();
        if std::mem::replace(&mut self.totals_since, since) != since {
            self.totals.clear();
        }
        for (model, metrics) in shutdown["modelMetrics"].as_object().into_iter().flatten() {
            let total = tokens_in(&metrics["usage"]);
            let before = self.totals.insert(model.clone(), total).unwrap_or_default();
            // A total that has shrunk was begun anew.
            let tokens = total.beyond(&before).unwrap_or(total);
            let usage = Usage { model: model.clone(), tokens, extent: Extent::Total, ..Usage::default() };
            sink.counted(key(&[record_id, "total", model]), usage);
        }
    }
}

fn response(counts: &Value) -> Usage {
    let model = counts["model"].as_str().unwrap_or("unknown").to_owned();
    Usage { model, tokens: tokens_in(counts), ..Usage::default() }
}

/// The input includes what was read from and written to the cache, and the output includes the reasoning.
fn tokens_in(counts: &Value) -> Tokens {
    let cache_read = count_of(&counts["cacheReadTokens"]);
    let cache_write = count_of(&counts["cacheWriteTokens"]);
    let input = count_of(&counts["inputTokens"]);
    Tokens { input, output: count_of(&counts["outputTokens"]), cache_read, cache_write }.without_cached_input()
}
