//! The filters that every listing shares.

use std::ops::Range;
use std::path::Path;

use chrono::{Days, Months, NaiveDate};

use crate::document::Session;
use crate::error::{Error, Result};
use crate::search::passage::Facets;
use crate::text::mentions::{is_glob, is_inside};
use crate::text::time::{self, Time};
use crate::transcript::Millis;
use crate::workspace::Workspace;

#[derive(Debug, Clone)]
pub struct Filter {
    pub period: Range<Millis>,
    pub task: Option<String>,
    pub agent: Option<String>,
    pub branch: Option<String>,
    pub file: Option<FileFilter>,
    /// Leaves out the transcripts that teammates shared.
    pub only_own: bool,
}

impl Default for Filter {
    fn default() -> Self {
        Self { period: Millis::MIN..Millis::MAX, task: None, agent: None, branch: None, file: None, only_own: false }
    }
}

/// A file, folder or glob.
#[derive(Debug, Clone)]
pub struct FileFilter {
    path: String,
    glob: Option<globset::GlobMatcher>,
    may_be_folder: bool,
}

impl FileFilter {
    pub fn new(workspace: &Workspace, typed: &str) -> Self {
        let here = workspace.absolute(Path::new(typed));
        let from_here =
            here.exists() || Path::new(typed).is_absolute() || typed.starts_with("./") || typed.starts_with("../");
        let path = if from_here { workspace.relative(&here) } else { typed.replace('\\', "/") };
        let path = path.trim_end_matches('/').to_owned();
        let glob = if is_glob(&path) { globset::Glob::new(&path).ok() } else { None };
        let glob = glob.map(|glob| glob.compile_matcher());
        let may_be_folder =
            typed.ends_with('/') || here.is_dir() || (!here.is_file() && Path::new(&path).extension().is_none());
        Self { path, glob, may_be_folder }
    }

    /// The last part of every path that it matches, if they all share one.
    pub fn name(&self) -> Option<&str> {
        self.path.rsplit('/').next().filter(|_| self.glob.is_none() && !self.may_be_folder)
    }

    /// Whether a path that a session recorded is the file, is in the folder, or fits the glob.
    pub fn matches(&self, path: &str) -> bool {
        let is_tail = |whole: &str, tail: &str| {
            whole.strip_suffix(tail).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
        };
        // An entry may name a folder in place of the many files that were changed in it.
        let summed_up = path.ends_with('/') && is_inside(&self.path, path);
        self.path.is_empty()
            || is_tail(path, &self.path)
            || (self.path.starts_with('/') && is_tail(&self.path, path))
            || is_inside(path, &self.path)
            || summed_up
            || self.glob.as_ref().is_some_and(|glob| glob.is_match(path))
    }
}

/// The milliseconds of some local days.
pub fn days(first: NaiveDate, after_last: NaiveDate) -> Range<Millis> {
    let start = |day: NaiveDate| time::local(day.into()).timestamp_millis();
    start(first)..start(after_last)
}

/// The stretch of time that a user's words name: a whole day or month, or a moment such as `3h` ago.
fn stretch(text: &str, now: Time) -> Result<Range<Millis>> {
    let text = text.trim().to_lowercase();
    if let Some(whole_days) = day_or_month(&text, time::local_day(now.timestamp_millis())) {
        return Ok(whole_days);
    }
    let moment = match moment_ago(&text, now) {
        Some(moment) => moment,
        None => time::parse(&text.to_uppercase()).map_err(|error| {
            Error::usage(error.message.replace(&text.to_uppercase(), &text))
                .hint("Give a date such as 2026-01-30, a time, `today`, `yesterday`, or an age such as 3h, 7d or 2w.")
        })?,
    };
    Ok(moment.timestamp_millis()..moment.timestamp_millis() + 1)
}

fn day_or_month(text: &str, today: NaiveDate) -> Option<Range<Millis>> {
    let day = match (text, time::leading_date(text)) {
        ("today", _) => today,
        ("yesterday", _) => today - Days::new(1),
        (_, Some((day, ""))) => day,
        (_, None) if text.len() == "2026-01".len() => {
            let first = NaiveDate::parse_from_str(&format!("{text}-01"), "%Y-%m-%d").ok()?;
            return Some(days(first, first + Months::new(1)));
        }
        _ => return None,
    };
    Some(days(day, day + Days::new(1)))
}

/// Reads an age such as `3h` or `2 weeks ago`.
fn moment_ago(text: &str, now: Time) -> Option<Time> {
    let (number, unit) = text.split_at(text.find(|character: char| !character.is_ascii_digit())?);
    let number: u16 = number.parse().ok()?;
    match unit.trim().trim_end_matches(" ago").trim_end_matches('s') {
        "m" | "min" | "minute" => Some(now - chrono::Duration::minutes(number.into())),
        "h" | "hour" => Some(now - chrono::Duration::hours(number.into())),
        "d" | "day" => now.checked_sub_days(Days::new(number.into())),
        "w" | "week" => now.checked_sub_days(Days::new(7 * u64::from(number))),
        "mo" | "month" => now.checked_sub_months(Months::new(number.into())),
        _ => None,
    }
}

impl Filter {
    /// Narrows it to the days from `first` to before `after_last`.
    pub fn keep_days(&mut self, first: NaiveDate, after_last: NaiveDate) {
        self.keep(days(first, after_last));
    }

    fn keep(&mut self, period: Range<Millis>) {
        self.period = self.period.start.max(period.start)..self.period.end.min(period.end);
    }

    /// Both ends count as inside: `--until` a date includes that day.
    pub fn keep_between(&mut self, since: Option<&str>, until: Option<&str>, now: Time) -> Result<()> {
        let start = since.map(|text| stretch(text, now)).transpose()?.map_or(Millis::MIN, |stretch| stretch.start);
        let end = until.map(|text| stretch(text, now)).transpose()?.map_or(Millis::MAX, |stretch| stretch.end);
        self.keep(start..end);
        Ok(())
    }

    pub fn has_period(&self) -> bool {
        self.period != (Millis::MIN..Millis::MAX)
    }

    /// Whether it filters by anything but time.
    pub fn has_facets(&self) -> bool {
        self.task.is_some() || self.agent.is_some() || self.branch.is_some() || self.file.is_some()
    }

    pub fn accepts_labels(&self, task: Option<&str>, agent: Option<&str>, branches: &[String]) -> bool {
        let same = |wanted: &Option<String>, given: Option<&str>| {
            wanted.as_ref().is_none_or(|wanted| given.is_some_and(|given| given.eq_ignore_ascii_case(wanted)))
        };
        same(&self.task, task)
            && same(&self.agent, agent)
            && self.branch.as_ref().is_none_or(|branch| branches.contains(branch))
    }

    pub fn accepts(&self, facets: &Facets) -> bool {
        let touches = self.file.as_ref().is_none_or(|file| facets.files.iter().any(|path| file.matches(path)));
        touches && self.accepts_labels(facets.task.as_deref(), facets.agent.as_deref(), &facets.branches)
    }

    pub fn accepts_time(&self, time: Option<Millis>) -> bool {
        time.map_or(!self.has_period(), |time| self.period.contains(&time))
    }

    pub fn accepts_saved(&self, session: &Session) -> bool {
        let ended = session.time().map(|time| time.timestamp_millis());
        let overlaps =
            session.stamp.started.zip(ended).is_some_and(|(started, ended)| {
                started.timestamp_millis() < self.period.end && ended >= self.period.start
            });
        (overlaps || self.accepts_time(ended)) && (!self.has_facets() || self.accepts(&facets_of(session)))
    }
}

pub fn facets_of(session: &Session) -> Facets {
    let details = session.details.clone();
    Facets {
        task: details.task,
        agent: details.agent,
        branches: Vec::from_iter(details.branch),
        files: session.files.iter().map(|file| file.path.clone()).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_name_a_day_a_month_or_a_moment() {
        let now = time::parse("2026-03-15T12:00:00Z").unwrap();
        let date = |month, day| NaiveDate::from_ymd_opt(2026, month, day).unwrap();
        assert_eq!(stretch("2026-01-30", now).unwrap(), days(date(1, 30), date(1, 31)));
        assert_eq!(stretch("2026-02", now).unwrap(), days(date(2, 1), date(3, 1)));
        assert_eq!(stretch("3 Hours ago", now).unwrap().start, now.timestamp_millis() - 3 * 3_600_000);
        assert!(stretch("soon", now).is_err());
    }
}
