//! `daily`: a digest of one day's sessions.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use chrono::{Days, NaiveDate, Timelike};
use serde::Serialize;

use super::errors::ErrorGroup;
use super::knowledge::Known;
use super::llm::{Spent, Subject};
use super::sessions::Row;
use crate::error::Result;
use crate::models::endpoint::Client;
use crate::reports::{cost, errors, knowledge, llm, sessions};
use crate::search::query::Query;
use crate::search::scope::{Filter, Scope};
use crate::store::archive::session_key;
use crate::store::catalog;
use crate::store::generated::Topic;
use crate::text::time;
use crate::transcript::Millis;
use crate::transcript::extract::Finding;

const MINUTE: Millis = 60_000;
/// Every pair of sessions is compared, so only the newest are.
const MOST_COMPARED: usize = 200;
const MOST_OVERLAPS: usize = 20;
/// Two requests that share fewer words, such as "fix tests", say too little to be the same.
const FEWEST_SHARED_WORDS: usize = 3;
/// How much of the digest an LLM is given.
const MOST_INPUT_LINES: usize = 80;

#[derive(Debug, Serialize)]
pub struct Daily {
    pub date: NaiveDate,
    pub sessions: Vec<Row>,
    #[serde(flatten)]
    pub total: cost::Total,
    pub decisions: Vec<Known>,
    pub recurring_errors: Vec<ErrorGroup>,
    pub duplicated: Vec<Overlap>,
    /// Local hours with the minutes in which an agent responded, busiest first.
    pub busiest_hours: Vec<Hour>,
    pub generated: Option<String>,
    pub llm_spend: Option<Spent>,
}

/// Two sessions that changed the same files or set out to do the same thing.
#[derive(Debug, Serialize)]
pub struct Overlap {
    pub sessions: [String; 2],
    pub files: Vec<String>,
    pub same_request: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Hour {
    pub hour: u32,
    pub active_minutes: usize,
}

pub fn daily(scope: &Scope, date: NaiveDate, filter: &Filter) -> Result<Daily> {
    let mut day = Filter { period: Filter::default().period, ..filter.clone() };
    day.keep_days(date, date + Days::new(1));
    let transcripts = scope.transcripts(&day)?;
    let cost = cost::cost(scope, &Filter { only_own: true, ..day.clone() }, None)?;
    let mut daily = Daily {
        date,
        sessions: sessions::sessions(scope, &day, usize::MAX)?,
        total: cost.total,
        decisions: knowledge::knowledge(scope, Finding::Decision, &day, true)?,
        recurring_errors: errors::errors(scope, &day)?.into_iter().filter(ErrorGroup::recurs).collect(),
        duplicated: overlaps(scope, &transcripts)?,
        busiest_hours: busiest_hours(scope, &transcripts, &day.period)?,
        generated: None,
        llm_spend: None,
    };
    daily.generated = insight(scope, &daily);
    daily.llm_spend = llm::spent_today(scope);
    Ok(daily)
}

pub fn busiest_hours(scope: &Scope, sessions: &[catalog::IndexedSession], period: &Range<Millis>) -> Result<Vec<Hour>> {
    let mut minutes_by_hour: BTreeMap<u32, usize> = BTreeMap::new();
    for session in sessions {
        let minutes = scope.index.catalog.minutes(session.key)?;
        let mut active: Vec<Millis> =
            minutes.keys().map(|minute| minute.start).filter(|time| period.contains(time)).collect();
        active.dedup_by_key(|time| *time / MINUTE);
        // In every time zone an hour starts on a quarter of a UTC hour, so each quarter is converted only once.
        for quarter in active.chunk_by(|earlier, later| earlier / (15 * MINUTE) == later / (15 * MINUTE)) {
            if let Some(time) = time::from_millis(quarter[0]) {
                *minutes_by_hour.entry(time.hour()).or_default() += quarter.len();
            }
        }
    }
    let mut hours: Vec<Hour> =
        minutes_by_hour.into_iter().map(|(hour, active_minutes)| Hour { hour, active_minutes }).collect();
    hours.sort_by_key(|hour| Reverse(hour.active_minutes));
    Ok(hours)
}

/// What one session set out to do, and what it changed.
struct Work<'a> {
    session: &'a catalog::IndexedSession,
    changed: Vec<String>,
    request: String,
    request_words: HashSet<Vec<String>>,
}

impl<'a> Work<'a> {
    fn of(scope: &Scope, session: &'a catalog::IndexedSession) -> Result<Self> {
        let changed = scope.index.catalog.changed_files(session.key)?;
        let request = scope.index.catalog.notes(session.key)?.discussed.into_iter().next().unwrap_or_default();
        let request_words = Query::parse(&request).primary().map(|clause| clause.terms.clone()).collect();
        Ok(Self { session, changed, request, request_words })
    }

    /// Two sessions of one project overlap if their requests share half of their words, or if one changed half of
    /// the other's files.
    fn overlap_with(&self, earlier: &Work) -> Option<Overlap> {
        if self.session.place != earlier.session.place {
            return None;
        }
        let files: Vec<String> = self.changed.iter().filter(|path| earlier.changed.contains(path)).cloned().collect();
        let same_files = !files.is_empty() && 2 * files.len() >= self.changed.len().min(earlier.changed.len());
        let shared_words = self.request_words.intersection(&earlier.request_words).count();
        let all_words = self.request_words.len() + earlier.request_words.len() - shared_words;
        let same_request = shared_words >= FEWEST_SHARED_WORDS && 2 * shared_words >= all_words;
        (same_request || same_files).then(|| Overlap {
            sessions: [earlier.session.id.clone(), self.session.id.clone()],
            files,
            same_request: same_request.then(|| self.request.clone()),
        })
    }
}

fn overlaps(scope: &Scope, newest_first: &[catalog::IndexedSession]) -> Result<Vec<Overlap>> {
    let compared = newest_first.iter().take(MOST_COMPARED);
    let works = compared.map(|session| Work::of(scope, session)).collect::<Result<Vec<_>>>()?;
    let mut overlaps = Vec::new();
    for (at, later) in works.iter().enumerate() {
        let with_earlier = works[at + 1..].iter().filter_map(|earlier| later.overlap_with(earlier));
        overlaps.extend(with_earlier.take(MOST_OVERLAPS - overlaps.len()));
    }
    Ok(overlaps)
}

/// What an LLM makes of the day, written when the digest is asked for.
fn insight(scope: &Scope, daily: &Daily) -> Option<String> {
    let endpoint = scope.settings.chat.as_ref()?;
    let first_session = daily.sessions.last()?;
    let name = format!("{} {}", daily.date, first_session.id);
    let sessions = daily.sessions.iter().filter(|row| row.has_transcript).map(|row| session_key(&row.id)).collect();
    let subject = Subject { topic: Topic::Day, name: &name, sessions };
    let outcome = Client::new(endpoint, scope.redactor.clone(), true)
        .and_then(|client| llm::write(scope, &client, subject, &llm_input(daily), |text| text));
    if let Err(error) = outcome {
        scope.note(format!("No LLM insight: {error}"));
    }
    llm::written(scope, Topic::Day, &name)
}

fn llm_input(daily: &Daily) -> String {
    let mut lines = Vec::new();
    for row in &daily.sessions {
        lines.push(format!("Session: {}", row.title));
    }
    for decision in &daily.decisions {
        lines.push(format!("Decision: {}", decision.text));
    }
    for group in &daily.recurring_errors {
        lines.push(format!("Error, {} times: {}", group.count, group.example));
    }
    for overlap in &daily.duplicated {
        let subject = overlap.same_request.clone().unwrap_or_else(|| overlap.files.join(", "));
        lines.push(format!("Two sessions worked on: {subject}"));
    }
    lines.truncate(MOST_INPUT_LINES);
    lines.join("\n")
}
