//! `errors` and `daily`: what recurs across sessions.

use std::collections::{BTreeMap, HashMap, HashSet};

use chrono::{Days, NaiveDate, Timelike};
use serde::Serialize;

use super::knowledge::Known;
use super::llm::Spent;
use super::sessions::Row;
use super::{Filter, History};
use crate::error::Result;
use crate::search::query::Query;
use crate::text::time::{self, Time};
use crate::transcript::extract::{self, Finding};

#[derive(Debug, Serialize)]
pub struct ErrorGroup {
    pub signature: String,
    pub tool: String,
    /// The latest occurrence.
    pub example: String,
    pub command: String,
    pub session: String,
    pub message: u32,
    pub last_seen: Option<Time>,
    pub count: usize,
    pub sessions: usize,
    /// The latest time that the command went on to succeed.
    pub fix: Option<Fix>,
    /// An LLM's reading of it.
    pub generated: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Fix {
    pub session: String,
    pub message: u32,
    /// What was done in between; nothing, if a plain retry worked.
    pub steps: Vec<String>,
}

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

impl History<'_> {
    /// Tool failures by signature, the most frequent first.
    pub fn errors(&self, filter: &Filter) -> Result<Vec<ErrorGroup>> {
        let mut groups: HashMap<String, (ErrorGroup, u64)> = HashMap::new();
        for session in self.transcripts(filter)? {
            for failure in self
                .index
                .catalog
                .notes(session.key)?
                .failures
                .into_iter()
                .rev()
                .filter(|failure| filter.period.contains(&failure.time))
            {
                let (id, message) = (session.id.clone(), failure.message.max(1));
                // A bare exit code says nothing, so the command tells such failures apart.
                let is_bare = failure.line.to_lowercase().starts_with("exit code") || failure.line == "(no output)";
                let signature = extract::signature(&if is_bare {
                    format!("{} failed", failure.command)
                } else {
                    failure.line.clone()
                });
                let (group, counted) = groups.entry(signature.clone()).or_insert_with(|| {
                    let (tool, example, command, last_seen) =
                        (failure.tool, failure.line, failure.command, time::from_millis(failure.time));
                    (
                        ErrorGroup {
                            signature,
                            tool,
                            example,
                            command,
                            session: id.clone(),
                            message,
                            last_seen,
                            count: 0,
                            sessions: 0,
                            fix: None,
                            generated: None,
                        },
                        0,
                    )
                });
                group.count += 1;
                group.sessions += usize::from(std::mem::replace(counted, session.key) != session.key);
                if failure.fixed
                    && group.fix.as_ref().is_none_or(|fix| fix.steps.is_empty() && !failure.steps.is_empty())
                {
                    group.fix = Some(Fix { session: id, message, steps: failure.steps });
                }
            }
        }
        let explained = |(group, _): (ErrorGroup, u64)| ErrorGroup {
            generated: self.generated("error", &group.signature),
            ..group
        };
        let mut groups: Vec<ErrorGroup> = groups.into_values().map(explained).collect();
        groups.sort_by(|a, b| (b.count, b.last_seen, &a.signature).cmp(&(a.count, a.last_seen, &b.signature)));
        Ok(groups)
    }

    pub fn busiest_hours(
        &self,
        sessions: &[crate::sidecar::index::catalog::Session],
        period: &std::ops::Range<i64>,
    ) -> Result<Vec<Hour>> {
        let mut minutes: BTreeMap<u32, usize> = BTreeMap::new();
        for session in sessions {
            let mut active: Vec<i64> = self
                .index
                .catalog
                .minutes(session.key)?
                .iter()
                .map(|((minute, _), _)| minute * 60_000)
                .filter(|time| period.contains(time))
                .collect();
            active.dedup();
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

    pub fn daily(&self, date: NaiveDate, filter: &Filter) -> Result<Daily> {
        let mut day = Filter { period: Filter::default().period, ..filter.clone() };
        day.keep_days(date, date + Days::new(1));
        let (transcripts, cost) =
            (self.transcripts(&day)?, self.cost(&Filter { only_own: true, ..day.clone() }, None)?);
        let mut work = Vec::new();
        for session in transcripts.iter().take(200) {
            let changed: Vec<String> = self.index.catalog.changed_files(session.key)?;
            let request = self.index.catalog.notes(session.key)?.discussed.into_iter().next().unwrap_or_default();
            let words: HashSet<Vec<String>> =
                Query::parse(&request).primary().map(|clause| clause.terms.clone()).collect();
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
            sessions: self.sessions(&day, usize::MAX)?,
            total_usd: cost.total_usd,
            unpriced: cost.unpriced,
            decisions: self.knowledge(Finding::Decision, &day, true)?,
            recurring_errors: self.errors(&day)?.into_iter().filter(|group| group.count > 1).collect(),
            duplicated: overlaps.take(20).collect(),
            busiest_hours: self.busiest_hours(&transcripts, &day.period)?,
            generated: None,
            llm_spend: None,
        };
        daily.generated = self.daily_insight(&daily);
        daily.llm_spend = self.spent_today();
        Ok(daily)
    }
}
