//! `daily`: a digest of one day's sessions.

use std::collections::{BTreeMap, HashSet};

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
use crate::text::time;
use crate::transcript::extract::Finding;

const INSIGHT: &str = "From this digest of a day's coding sessions, name at most three patterns worth acting on, one a line. Use only what it says.";

#[derive(Debug, Serialize)]
pub struct Daily {
    pub date: NaiveDate,
    pub sessions: Vec<Row>,
    pub total_usd: f64,
    pub unpriced: Vec<String>,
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

pub fn busiest_hours(
    scope: &Scope,
    sessions: &[crate::store::catalog::Session],
    period: &std::ops::Range<i64>,
) -> Result<Vec<Hour>> {
    let mut minutes: BTreeMap<u32, usize> = BTreeMap::new();
    for session in sessions {
        let mut active: Vec<i64> = scope
            .index
            .catalog
            .minutes(session.key)?
            .iter()
            .map(|((time, _), _)| *time)
            .filter(|time| period.contains(time))
            .collect();
        active.dedup_by_key(|time| *time / 60_000);
        // Every time zone's hours start on a quarter, so each quarter is converted once.
        for quarter in active.chunk_by(|a, b| a / 900_000 == b / 900_000) {
            time::from_millis(quarter[0])
                .into_iter()
                .for_each(|time| *minutes.entry(time.hour()).or_default() += quarter.len());
        }
    }
    let mut hours: Vec<Hour> =
        minutes.into_iter().map(|(hour, active_minutes)| Hour { hour, active_minutes }).collect();
    hours.sort_by_key(|hour| std::cmp::Reverse(hour.active_minutes));
    Ok(hours)
}

pub fn daily(scope: &Scope, date: NaiveDate, filter: &Filter) -> Result<Daily> {
    let mut day = Filter { period: Filter::default().period, ..filter.clone() };
    day.keep_days(date, date + Days::new(1));
    let (transcripts, cost) =
        (scope.transcripts(&day)?, cost::cost(scope, &Filter { only_own: true, ..day.clone() }, None)?);
    let mut work = Vec::new();
    for session in transcripts.iter().take(200) {
        let changed: Vec<String> = scope.index.catalog.changed_files(session.key)?;
        let request = scope.index.catalog.notes(session.key)?.discussed.into_iter().next().unwrap_or_default();
        let words: HashSet<Vec<String>> = Query::parse(&request).primary().map(|clause| clause.terms.clone()).collect();
        work.push((session, changed, request, words));
    }
    let pairs = work
        .iter()
        .enumerate()
        .flat_map(|(at, a)| work[at + 1..].iter().map(move |b| (a, b)))
        .filter(|(a, b)| a.0.place == b.0.place);
    let overlaps = pairs.filter_map(|(a, b)| {
        let files: Vec<String> = a.1.iter().filter(|path| b.1.contains(path)).cloned().collect();
        let shared = a.3.intersection(&b.3).count();
        let same_request = (shared >= 3 && 2 * shared >= a.3.union(&b.3).count()).then(|| a.2.clone());
        (same_request.is_some() || (!files.is_empty() && 2 * files.len() >= a.1.len().min(b.1.len())))
            .then(|| Overlap { sessions: [b.0.id.clone(), a.0.id.clone()], files, same_request })
    });
    let mut daily = Daily {
        date,
        sessions: sessions::sessions(scope, &day, usize::MAX)?,
        total_usd: cost.total_usd,
        unpriced: cost.unpriced,
        decisions: knowledge::knowledge(scope, Finding::Decision, &day, true)?,
        recurring_errors: errors::errors(scope, &day)?.into_iter().filter(|group| group.count > 1).collect(),
        duplicated: overlaps.take(20).collect(),
        busiest_hours: busiest_hours(scope, &transcripts, &day.period)?,
        generated: None,
        llm_spend: None,
    };
    daily.generated = daily_insight(scope, &daily);
    daily.llm_spend = llm::spent_today(scope);
    Ok(daily)
}

/// The daily tier, written when the digest is asked for.
fn daily_insight(scope: &Scope, daily: &Daily) -> Option<String> {
    let endpoint = scope.settings.chat.as_ref().filter(|_| !daily.sessions.is_empty())?;
    let sessions = daily.sessions.iter().map(|row| format!("Session: {}", row.title));
    let decisions = daily.decisions.iter().map(|decision| format!("Decision: {}", decision.text));
    let errors = daily.recurring_errors.iter().map(|group| format!("Error, {} times: {}", group.count, group.example));
    let overlaps = daily.duplicated.iter().map(|overlap| {
        format!("Two sessions worked on: {}", overlap.same_request.clone().unwrap_or_else(|| overlap.files.join(", ")))
    });
    let input = sessions.chain(decisions).chain(errors).chain(overlaps).take(80).collect::<Vec<_>>().join("\n");
    let subject = format!("{} {}", daily.date, daily.sessions[daily.sessions.len() - 1].id);
    let sessions = daily.sessions.iter().filter(|row| row.has_transcript).map(|row| session_key(&row.id)).collect();
    let about = Subject { kind: "day", name: &subject, sessions };
    if let Err(error) = Client::new(endpoint, scope.redactor.clone(), true)
        .and_then(|client| llm::write(scope, &client, about, INSIGHT, &input, |text| text))
    {
        scope.note(format!("No LLM insight: {error}"));
    }
    llm::generated(scope, "day", &subject)
}
