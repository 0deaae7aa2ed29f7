//! One session, as a log entry or a pending file records it.

use std::collections::HashSet;

use chrono::{NaiveDate, NaiveDateTime};
use serde::Serialize;

use super::{Issue, Item, ListedFile, Mood, Person, Step};
use crate::text::time::{self, Time};
use crate::text::{normalize, short_hash};

pub const PLAIN_RETROSPECTIVE: &str = "Straightforward session.";
/// A SID is the minute at which its session ended, unless the user gave another.
pub const SID_FORMAT: &str = "%Y%m%d-%H%M";
/// The agent of the entry that `brain import` writes.
pub const IMPORTER: &str = "brain import";
/// In [`Stamp::sets`], stands for the list of next steps.
pub const SETS_STEPS: &str = "next_steps";
/// In [`Stamp::sets`], says that the session's steps join the list and replace none.
pub const ADDS_STEPS: &str = "add_steps";
/// In [`Stamp::sets`], says that the session finished single steps.
pub const FINISHES_STEPS: &str = "done";

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Session {
    /// Only a label: merges may repeat or skip numbers.
    pub number: Option<u32>,
    pub sid: Option<String>,
    pub date: Option<NaiveDate>,
    pub stamp: Stamp,
    pub summary: String,
    pub decisions: Vec<Item>,
    pub discoveries: Vec<String>,
    pub files: Vec<ListedFile>,
    pub retrospective: String,
    pub gotchas: Vec<Item>,
    pub issues: Vec<Issue>,
    pub progress: Vec<String>,
    pub still_open: Vec<String>,
    pub next_steps: Vec<Step>,
    pub details: Details,
    /// Text under the heading that belongs to no known field.
    pub notes: String,
}

/// What an entry's comment holds.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Stamp {
    pub id: Option<String>,
    pub started: Option<Time>,
    pub ended: Option<Time>,
    pub transcript: Option<String>,
    /// The commit that was checked out, from which the next save lists changed files.
    pub head: Option<String>,
    /// Who recorded the session's steps or Work In Progress, if it has either and they are known.
    pub by: Option<Person>,
    /// The fields that the save set, so that a merge can tell a save from a hand edit.
    pub sets: Vec<String>,
    /// A [`text_hash`] for each pattern that it recorded. An import has one for every item.
    pub patterns: Vec<String>,
}

impl Stamp {
    /// Whether [`Self::sets`] has `key`.
    pub fn lists(&self, key: &str) -> bool {
        self.sets.iter().any(|set| set == key)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Details {
    pub title: Option<String>,
    pub mood: Option<Mood>,
    pub task: Option<String>,
    pub agent: Option<String>,
    pub branch: Option<String>,
    pub minutes: Option<u32>,
}

/// A short hash of an item's text. It ties a pattern to its session without repeating the text in the entry.
pub fn text_hash(text: &str) -> String {
    short_hash(normalize::key(text), 6)
}

impl Session {
    /// Whether it is Session 0, which quotes a document from before its migration and counts as no session.
    pub fn is_migration(&self) -> bool {
        self.number == Some(0)
    }

    /// Whether it brought in other tools' notes, and so tells of no work.
    pub fn is_import(&self) -> bool {
        self.details.agent.as_deref() == Some(IMPORTER)
    }

    /// When it ended, as well as the entry tells: its comment, else its SID, else its date.
    pub fn time(&self) -> Option<Time> {
        let from_sid = || {
            let minute = self.sid.as_ref()?.get(.."20260130-1412".len())?;
            NaiveDateTime::parse_from_str(minute, SID_FORMAT).ok()
        };
        self.stamp.ended.or_else(|| from_sid().or(self.date.map(NaiveDateTime::from)).map(time::local))
    }

    /// Whether the two are copies of one session: by id, else by SID or date together with the summary.
    pub fn is(&self, other: &Session) -> bool {
        if let (Some(ours), Some(theirs)) = (&self.stamp.id, &other.stamp.id) {
            return ours == theirs;
        }
        let same_moment = match (&self.sid, &other.sid) {
            (Some(ours), Some(theirs)) => base_sid(ours) == base_sid(theirs),
            _ => self.date == other.date,
        };
        same_moment
            && normalize::key(&self.summary) == normalize::key(&other.summary)
            && (!self.summary.is_empty() || self.notes == other.notes)
    }

    /// Whether it may have set the field `key`. An entry written without `brain` may have set any.
    pub fn sets(&self, key: &str) -> bool {
        self.stamp.id.is_none() || self.stamp.lists(key)
    }

    pub fn is_by(&self, person: &Person) -> bool {
        self.stamp.by.as_ref().is_some_and(|by| by.is(person))
    }

    pub fn only_adds_steps(&self) -> bool {
        self.stamp.lists(ADDS_STEPS) && !self.stamp.lists(SETS_STEPS)
    }

    /// Whether its steps are the whole list of a known person, in the order that they want.
    pub fn states_own_steps(&self) -> bool {
        self.stamp.by.is_some() && self.stamp.lists(SETS_STEPS)
    }

    /// The texts of its decisions, gotchas and discoveries.
    pub fn recorded_texts(&self) -> impl Iterator<Item = &str> {
        let items = self.decisions.iter().chain(&self.gotchas).map(|item| item.text.as_str());
        items.chain(self.discoveries.iter().map(String::as_str))
    }

    /// The [`text_hash`] of each of those, and of each pattern that it recorded.
    pub fn recorded_hashes(&self) -> impl Iterator<Item = String> {
        self.recorded_texts().map(text_hash).chain(self.stamp.patterns.iter().cloned())
    }

    /// What people call it: its SID, else its number or date.
    pub fn name(&self) -> String {
        match (&self.sid, self.number, self.date) {
            (Some(sid), _, _) => sid.clone(),
            (None, Some(number), _) => format!("session-{number}"),
            (None, None, Some(date)) => date.to_string(),
            (None, None, None) => "session".to_owned(),
        }
    }
}

/// A SID without the suffix that tells it from another of the same minute.
pub fn base_sid(sid: &str) -> &str {
    // Four digits would be the time of day.
    let is_suffix = |end: &str| end.len() < "HHMM".len() && end.bytes().all(|byte| byte.is_ascii_digit());
    match sid.rsplit_once('-') {
        Some((base, end)) if base.contains('-') && is_suffix(end) => base,
        _ => sid,
    }
}

/// `sid` if it is free, else with the first suffix that is.
pub fn free_sid(sid: &str, taken: &HashSet<&str>) -> String {
    let mut candidate = sid.to_owned();
    let mut suffix = 1;
    while taken.contains(candidate.as_str()) {
        suffix += 1;
        candidate = format!("{}-{suffix}", base_sid(sid));
    }
    candidate
}

impl Details {
    /// These details, with the gaps filled from `other`.
    pub fn or(self, other: Details) -> Details {
        Details {
            title: self.title.or(other.title),
            mood: self.mood.or(other.mood),
            task: self.task.or(other.task),
            agent: self.agent.or(other.agent),
            branch: self.branch.or(other.branch),
            minutes: self.minutes.or(other.minutes),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_taken_sid_gets_the_first_free_suffix() {
        let taken = HashSet::from(["20260130-1412", "20260130-1412-2"]);
        assert_eq!(free_sid("20260130-1412", &taken), "20260130-1412-3");
        assert_eq!(free_sid("20260130-1412-2", &taken), "20260130-1412-3");
        assert_eq!(free_sid("20260130-1413", &taken), "20260130-1413");
    }
}
