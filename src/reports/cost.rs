//! `cost` and `stats`.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::sessions::Row;
use crate::error::{Error, Result};
use crate::files::Durability;
use crate::project::Project;
use crate::reports::sessions;
use crate::search::index::WriteLock;
use crate::search::scope::inputs::price_files;
use crate::search::scope::{Filter, Scope};
use crate::store::catalog;
use crate::store::catalog::ModelSpend;
use crate::text::time::local_day;
use crate::transcript::digest::{ModelMinute, Spend};
use crate::transcript::prices::Prices;
use crate::transcript::{Access, Millis, Tokens};

/// A session with an event this recent is taken to be running.
const ACTIVE_FOR: Millis = 15 * 60_000;

/// What a total can be broken down by.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Grouping {
    Day,
    Model,
    Project,
    Branch,
    Task,
    Session,
    Agent,
    Author,
}

impl Grouping {
    pub const ALL: [Self; 8] =
        [Self::Day, Self::Model, Self::Project, Self::Branch, Self::Task, Self::Session, Self::Agent, Self::Author];

    pub fn name(self) -> &'static str {
        match self {
            Self::Day => "day",
            Self::Model => "model",
            Self::Project => "project",
            Self::Branch => "branch",
            Self::Task => "task",
            Self::Session => "session",
            Self::Agent => "agent",
            Self::Author => "author",
        }
    }

    /// Whether the parts of one session fall into different groups.
    fn cuts_through(self, session: &catalog::IndexedSession) -> bool {
        match self {
            Self::Day => local_day(session.started) != local_day(session.ended),
            Self::Branch => !session.switches.is_empty(),
            _ => false,
        }
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Cost {
    pub total_usd: f64,
    pub sessions: usize,
    pub models: BTreeMap<String, Line>,
    /// Models without a price, whose tokens are not in any sum of dollars.
    pub unpriced: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<Group>,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Line {
    #[serde(flatten)]
    pub tokens: Tokens,
    pub usd: Option<f64>,
}

#[derive(Debug, Serialize)]
pub struct Group {
    pub key: String,
    #[serde(flatten)]
    pub line: Line,
}

#[derive(Debug, Default, Serialize)]
pub struct Stats {
    pub sessions: usize,
    pub messages: u64,
    pub total_usd: f64,
    pub tokens: Tokens,
    /// The share of all prompt tokens that were read from the cache.
    pub cache_hit_rate: Option<f64>,
    pub tools: BTreeMap<String, u64>,
    pub files: BTreeMap<String, FileUse>,
    pub current: Option<Current>,
}

/// In how many sessions a file was touched, and in how many of those it was changed.
#[derive(Debug, Default, Clone, Copy, Serialize)]
pub struct FileUse {
    pub sessions: u64,
    pub changed: u64,
}

impl FileUse {
    fn and(self, access: Access) -> Self {
        Self { sessions: self.sessions + 1, changed: self.changed + u64::from(access == Access::Changed) }
    }
}

#[derive(Debug, Serialize)]
pub struct Current {
    #[serde(flatten)]
    pub row: Row,
    pub cache_hit_rate: Option<f64>,
    pub changed: Vec<String>,
    pub errors: usize,
}

fn hit_rate(tokens: &Tokens) -> Option<f64> {
    (tokens.prompt() > 0).then(|| tokens.cache_read as f64 / tokens.prompt() as f64)
}

fn line(spend: Spend) -> Line {
    Line { tokens: spend.tokens, usd: spend.usd }
}

pub fn cost(scope: &Scope, filter: &Filter, by: Option<Grouping>) -> Result<Cost> {
    of_sessions(scope, &scope.transcripts(filter)?, filter, by)
}

/// What `sessions` spent within the filter's period.
///
/// The catalog has each session's total, which is enough unless the period, a midnight or a switch of branch cuts
/// through the session. Only then are its minutes read.
pub fn of_sessions(
    scope: &Scope,
    sessions: &[catalog::IndexedSession],
    filter: &Filter,
    by: Option<Grouping>,
) -> Result<Cost> {
    let saved_tasks = if by == Some(Grouping::Task) { saved_tasks(scope)? } else { HashMap::new() };
    let mut sums = Sums { scope, by, saved_tasks, models: BTreeMap::new(), groups: BTreeMap::new() };
    for session in sessions {
        let is_inside = filter.period.contains(&session.started) && filter.period.contains(&session.ended);
        if is_inside && !by.is_some_and(|by| by.cuts_through(session)) {
            for ModelSpend { model, spend } in &session.spending {
                sums.add(session, session.ended, model, spend);
            }
            continue;
        }
        for (ModelMinute { start: time, model }, spend) in scope.index.catalog.minutes(session.key)? {
            if filter.period.contains(&time) {
                sums.add(session, time, &model, &spend);
            }
        }
    }
    Ok(sums.into_cost(sessions.len()))
}

/// The task that each transcript was saved under, by the transcript's key.
fn saved_tasks(scope: &Scope) -> Result<HashMap<u64, String>> {
    let mut tasks = HashMap::new();
    for saved in sessions::saved(scope)? {
        if let Some(task) = &saved.details.task
            && let Some(transcript) = scope.linked(&saved)?
        {
            tasks.insert(transcript.key, task.clone());
        }
    }
    Ok(tasks)
}

/// Spending, added up by model and by group.
struct Sums<'a> {
    scope: &'a Scope<'a>,
    by: Option<Grouping>,
    saved_tasks: HashMap<u64, String>,
    models: BTreeMap<String, Spend>,
    groups: BTreeMap<String, Spend>,
}

impl Sums<'_> {
    fn add(&mut self, session: &catalog::IndexedSession, time: Millis, model: &str, spend: &Spend) {
        if let Some(sum) = self.models.get_mut(model) {
            sum.add(spend);
        } else {
            self.models.insert(model.to_owned(), *spend);
        }
        let Some(by) = self.by else { return };
        let key = match by {
            Grouping::Day => Some(local_day(time).to_string()),
            Grouping::Model => Some(model.to_owned()),
            Grouping::Project => self.scope.project_name(session.place).map(str::to_owned),
            Grouping::Branch => session.branch_at(time).cloned(),
            Grouping::Task => self.saved_tasks.get(&session.key).or(session.task.as_ref()).cloned(),
            Grouping::Session => Some(session.id.clone()),
            Grouping::Agent => Some(session.agent.clone()),
            Grouping::Author => session.author.clone().or(Some("(you)".into())),
        };
        self.groups.entry(key.unwrap_or_else(|| "(none)".into())).or_default().add(spend);
    }

    /// Days stay in order, and other groups go from the dearest down.
    fn into_cost(self, sessions: usize) -> Cost {
        let Self { by, models, groups, .. } = self;
        let mut groups: Vec<Group> = groups.into_iter().map(|(key, spend)| Group { key, line: line(spend) }).collect();
        if by != Some(Grouping::Day) {
            let usd = |group: &Group| group.line.usd.unwrap_or(0.0);
            groups.sort_by(|left, right| usd(right).total_cmp(&usd(left)));
        }
        Cost {
            // The `sum` of nothing would be -0.0.
            total_usd: models.values().filter_map(|spend| spend.usd).fold(0.0, |sum, usd| sum + usd),
            sessions,
            unpriced: models.iter().filter(|(_, spend)| spend.usd.is_none()).map(|(model, _)| model.clone()).collect(),
            models: models.into_iter().map(|(model, spend)| (model, line(spend))).collect(),
            groups,
        }
    }
}

pub fn stats(scope: &Scope, filter: &Filter, with_files: bool) -> Result<Stats> {
    let stats = stats_of(scope, &scope.transcripts(filter)?, filter, with_files)?;
    Ok(Stats { current: sessions::current(scope)?.map(|session| live(scope, &session)).transpose()?, ..stats })
}

pub fn stats_of(
    scope: &Scope,
    sessions: &[catalog::IndexedSession],
    filter: &Filter,
    with_files: bool,
) -> Result<Stats> {
    let catalog = &scope.index.catalog;
    let cost = of_sessions(scope, sessions, filter, None)?;
    let mut stats = Stats { sessions: sessions.len(), total_usd: cost.total_usd, ..Stats::default() };
    for line in cost.models.values() {
        stats.tokens.add(&line.tokens);
    }
    stats.cache_hit_rate = hit_rate(&stats.tokens);
    stats.messages = sessions.iter().map(|session| u64::from(session.messages)).sum();
    // In the order of the tables' keys, SQLite has to read each page only once.
    let mut keys: Vec<u64> = sessions.iter().map(|session| session.key).collect();
    keys.sort_unstable();
    let mut files: foldhash::HashMap<String, FileUse> = Default::default();
    for key in keys {
        for (name, calls) in catalog.tools(key)? {
            *stats.tools.entry(name).or_default() += u64::from(calls);
        }
        if with_files {
            catalog.each_file(key, |path, access| match files.get_mut(path) {
                Some(used) => *used = used.and(access),
                None => _ = files.insert(path.to_owned(), FileUse::default().and(access)),
            })?;
        }
    }
    stats.files = files.into_iter().collect();
    Ok(stats)
}

/// The sessions that are running on this machine, oldest first.
pub fn running(scope: &Scope) -> Result<Vec<Current>> {
    let now = scope.project.env.now().timestamp_millis();
    let active = scope.transcripts(&Filter { period: now - ACTIVE_FOR..Millis::MAX, ..Filter::default() })?;
    active.iter().rev().filter(|session| !session.is_pulled).map(|session| live(scope, session)).collect()
}

/// A session's running figures.
pub fn live(scope: &Scope, session: &catalog::IndexedSession) -> Result<Current> {
    let mut tokens = Tokens::default();
    for ModelSpend { spend, .. } in &session.spending {
        tokens.add(&spend.tokens);
    }
    let errors = scope.index.catalog.notes(session.key)?.failures.len();
    Ok(Current {
        row: sessions::row(scope, None, Some(session)),
        cache_hit_rate: hit_rate(&tokens),
        changed: scope.index.catalog.changed_files(session.key)?,
        errors,
    })
}

/// Downloads current prices and lays them over the earlier ones, as the source drops retired models.
/// Returns how many it gave.
pub fn refresh_prices(project: &Project) -> Result<usize> {
    let home = &project.env.sidecar;
    let [stored, _users_own] = price_files(project);
    let url = project.settings(None)?.prices_url;
    let table = crate::net::get_json(&url)?;
    let _lock = WriteLock::wait(home)?;
    let mut prices = Prices::load(&[&stored])?;
    let fresh = Prices::from_litellm(&table, &prices).models;
    let count = fresh.len();
    if count == 0 {
        return Err(
            Error::new(format!("{url} holds no prices")).hint("`prices_url` must name a table in LiteLLM's format.")
        );
    }
    prices.models.extend(fresh);
    crate::store::state::write(home, &stored, &prices, Durability::Cached)?;
    Ok(count)
}
