//! Selects transcripts: by a filter, or as the one behind a saved entry.

use std::collections::HashSet;

use super::{Filter, Scope};
use crate::document::Session;
use crate::error::Result;
use crate::store::archive::session_key;
use crate::store::catalog;
use crate::store::catalog::Selection;
use crate::transcript::Millis;

/// A save this soon after a transcript's last event may still belong to it.
const SAVED_WITHIN: Millis = 15 * 60_000;

/// A filter, with the sessions that touched its file looked up.
pub struct Sieve<'a> {
    scope: &'a Scope<'a>,
    filter: &'a Filter,
    touching: Option<HashSet<u64>>,
}

impl Sieve<'_> {
    fn may_pass(&self, key: u64, place: u64) -> bool {
        self.scope.places.contains_key(&place) && self.touching.as_ref().is_none_or(|keys| keys.contains(&key))
    }

    pub fn passes(&self, transcript: &catalog::IndexedSession) -> bool {
        let filter = self.filter;
        self.may_pass(transcript.key, transcript.place)
            && (transcript.ended >= filter.period.start && transcript.started < filter.period.end)
            && filter.accepts_labels(transcript.task.as_deref(), Some(&transcript.agent), &transcript.branches)
            && !(filter.only_own && transcript.author.is_some())
    }

    /// The newest `limit` transcripts that pass and that `keep` accepts. Older ones are not read.
    pub fn newest(
        &self,
        limit: usize,
        keep: impl Fn(&catalog::IndexedSession) -> bool,
    ) -> Result<Vec<catalog::IndexedSession>> {
        let selection = Selection {
            period: self.filter.period.clone(),
            task: self.filter.task.as_deref(),
            may_want: &|key, place| self.may_pass(key, place),
            wants: &|transcript| self.passes(transcript) && keep(transcript),
        };
        self.scope.index.catalog.sessions(&selection, limit)
    }
}

impl Scope<'_> {
    pub fn sieve<'a>(&'a self, filter: &'a Filter) -> Result<Sieve<'a>> {
        let touching = match &filter.file {
            Some(file) => Some(self.index.catalog.sessions_touching(file.name(), |path| file.matches(path))?),
            None => None,
        };
        Ok(Sieve { scope: self, filter, touching })
    }

    /// The transcripts in scope that pass `filter`, newest first.
    pub fn transcripts(&self, filter: &Filter) -> Result<Vec<catalog::IndexedSession>> {
        self.sieve(filter)?.newest(usize::MAX, |_| true)
    }

    /// The transcript in scope that has this id.
    pub fn transcript_named(&self, id: &str) -> Result<Option<catalog::IndexedSession>> {
        Ok(self.index.catalog.session(session_key(id))?.filter(|own| self.places.contains_key(&own.place)))
    }

    /// The transcript that `saved` came from: the one it names, else the only one of its project that was running then.
    pub fn linked(&self, saved: &Session) -> Result<Option<catalog::IndexedSession>> {
        if let Some(id) = &saved.stamp.transcript {
            return self.transcript_named(id);
        }
        let Some(ended) = saved.stamp.ended.map(|time| time.timestamp_millis()) else { return Ok(None) };
        let agent = saved.details.agent.clone();
        let branch = saved.details.branch.as_ref();
        let then = Filter { period: ended + 1 - SAVED_WITHIN..ended + 1, agent, ..Filter::default() };
        let places = self.places_of_entry(saved);
        let fits = |own: &catalog::IndexedSession| {
            places.is_none_or(|places| places.contains(&own.place))
                && branch.is_none_or(|name| own.branches.is_empty() || own.branches.contains(name))
        };
        let mut running = self.sieve(&then)?.newest(2, fits)?;
        Ok(if running.len() == 1 { running.pop() } else { None })
    }
}
