//! `cost` and `stats`.

mod total;

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
pub use total::Total;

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
use crate::store::live::QUIET;
use crate::text::time::local_day;
use crate::transcript::prices::Prices;
use crate::transcript::spending::{Gap, Gaps, ModelMinute, NO_MODEL, Spend};
use crate::transcript::{Access, Millis};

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

#[derive(Debug, Serialize)]
pub struct Cost {
    #[serde(flatten)]
    pub total: Total,
    pub sessions: usize,
    pub models: BTreeMap<String, Line>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<Group>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Line {
    #[serde(flatten)]
    pub tokens: KnownTokens,
    pub usd: Option<f64>,
    pub gaps: Gaps,
}

/// `None` for a kind of which nothing was recorded.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct KnownTokens {
    pub input: Option<u64>,
    pub output: Option<u64>,
    pub cache_read: Option<u64>,
    pub cache_write: Option<u64>,
}

impl KnownTokens {
    /// Every request has a prompt and an output, so where one of them counts 0, it was not recorded.
    fn of(spend: &Spend) -> Self {
        let tokens = spend.tokens.unwrap_or_default();
        let is_whole = !spend.gaps.contains(&Gap::Unrecorded) && !spend.gaps.contains(&Gap::Partial);
        let of_prompt = |count: u64| (is_whole || tokens.prompt() > 0).then_some(count);
        Self {
            input: of_prompt(tokens.input),
            output: (is_whole || tokens.output > 0).then_some(tokens.output),
            cache_read: of_prompt(tokens.cache_read),
            cache_write: of_prompt(tokens.cache_write),
        }
    }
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
    #[serde(flatten)]
    pub total: Total,
    pub tokens: KnownTokens,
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

fn hit_rate(spend: &Spend) -> Option<f64> {
    let tokens = spend.tokens.filter(|tokens| tokens.prompt() > 0)?;
    Some(tokens.cache_read as f64 / tokens.prompt() as f64)
}

fn line(spend: Spend) -> Line {
    Line { tokens: KnownTokens::of(&spend), usd: spend.usd, gaps: spend.gaps }
}

pub fn cost(scope: &Scope, filter: &Filter, by: Option<Grouping>) -> Result<Cost> {
    of_sessions(scope, &transcripts(scope, filter)?, filter, by)
}

/// The transcripts whose spending may pass `filter`. One that was saved under a task belongs to that task alone.
pub fn transcripts(scope: &Scope, filter: &Filter) -> Result<Vec<catalog::IndexedSession>> {
    let mut sessions = scope.transcripts(filter)?;
    let Some(wanted) = &filter.task else { return Ok(sessions) };
    let saved_tasks = saved_tasks(scope)?;
    sessions.retain(|session| !saved_tasks.contains_key(&session.key));
    let any_task = Filter { task: None, ..filter.clone() };
    let sieve = scope.sieve(&any_task)?;
    for (key, _) in saved_tasks.iter().filter(|(_, task)| task.eq_ignore_ascii_case(wanted)) {
        sessions.extend(scope.index.catalog.session(*key)?.filter(|session| sieve.passes(session)));
    }
    Ok(sessions)
}

/// What `sessions` spent within the filter's period and on its branch.
///
/// The catalog has each session's total, which is enough unless the period, a midnight or a switch of branch cuts
/// through the session. Only then are its minutes read.
pub fn of_sessions(
    scope: &Scope,
    sessions: &[catalog::IndexedSession],
    filter: &Filter,
    by: Option<Grouping>,
) -> Result<Cost> {
    let mut sums = Sums {
        scope,
        by,
        saved_tasks: if by == Some(Grouping::Task) { saved_tasks(scope)? } else { BTreeMap::new() },
        task_spellings: HashMap::new(),
        total: Total::of_nothing(),
        models: BTreeMap::new(),
        groups: BTreeMap::new(),
    };
    for session in sessions {
        let is_inside = filter.period.contains(&session.started) && filter.period.contains(&session.ended);
        let is_on_branch = filter.branch.is_none() || !Grouping::Branch.cuts_through(session);
        if is_inside && is_on_branch && !by.is_some_and(|by| by.cuts_through(session)) {
            for ModelSpend { model, spend } in &session.spending {
                sums.add(session, session.ended, model, spend);
            }
            continue;
        }
        for (ModelMinute { start: time, model }, mut spend) in scope.index.catalog.minutes(session.key)? {
            let undivided = Gaps::from_iter(spend.has_total.then_some(Gap::Undivided));
            let is_on_branch = filter.branch.is_none() || filter.branch.as_ref() == session.branch_at(time);
            if filter.period.contains(&time) && is_on_branch {
                spend.gaps.extend(undivided);
                sums.add(session, time, &model, &spend);
            } else if spend.has_total && time >= filter.period.start {
                // Some of that total may have been spent within the filter.
                sums.total.add(session, &model, &Spend { gaps: undivided, ..Spend::default() });
            }
        }
    }
    Ok(sums.into_cost(sessions.len()))
}

/// The task that each transcript was last saved under, by the transcript's key.
fn saved_tasks(scope: &Scope) -> Result<BTreeMap<u64, String>> {
    let mut tasks = BTreeMap::new();
    for saved in sessions::saved(scope)? {
        if let Some(task) = &saved.details.task
            && let Some(transcript) = scope.linked(&saved)?
        {
            tasks.entry(transcript.key).or_insert_with(|| task.clone());
        }
    }
    Ok(tasks)
}

/// Spending, added up by model and by group.
struct Sums<'a> {
    scope: &'a Scope<'a>,
    by: Option<Grouping>,
    saved_tasks: BTreeMap<u64, String>,
    /// A task is the same in any case, and goes by its first spelling.
    task_spellings: HashMap<String, String>,
    total: Total,
    models: BTreeMap<String, Spend>,
    groups: BTreeMap<String, Spend>,
}

impl Sums<'_> {
    fn add(&mut self, session: &catalog::IndexedSession, time: Millis, model: &str, spend: &Spend) {
        self.total.add(session, model, spend);
        if let Some(sum) = self.models.get_mut(model) {
            sum.add(spend);
        } else if model != NO_MODEL {
            self.models.insert(model.to_owned(), spend.clone());
        }
        let Some(by) = self.by else { return };
        let key = match by {
            Grouping::Day => (time > 0).then(|| local_day(time).to_string()),
            Grouping::Model => (model != NO_MODEL).then(|| model.to_owned()),
            Grouping::Project => self.scope.project_name(session.place).map(str::to_owned),
            Grouping::Branch => session.branch_at(time).cloned(),
            Grouping::Task => self.saved_tasks.get(&session.key).or(session.task.as_ref()).map(|task| {
                self.task_spellings.entry(task.to_ascii_lowercase()).or_insert_with(|| task.clone()).clone()
            }),
            Grouping::Session => Some(session.id.clone()),
            Grouping::Agent => Some(session.agent.clone()),
            Grouping::Author => session.author.clone().or(Some("(you)".into())),
        };
        self.groups.entry(key.unwrap_or_else(|| "(none)".into())).or_default().add(spend);
    }

    /// Days stay in order, and other groups go from the dearest down.
    fn into_cost(self, sessions: usize) -> Cost {
        let Self { by, total, models, groups, .. } = self;
        let mut groups: Vec<Group> = groups.into_iter().map(|(key, spend)| Group { key, line: line(spend) }).collect();
        if by != Some(Grouping::Day) {
            let usd = |group: &Group| group.line.usd.unwrap_or(0.0);
            groups.sort_by(|left, right| usd(right).total_cmp(&usd(left)));
        }
        let models = models.into_iter().map(|(model, spend)| (model, line(spend))).collect();
        Cost { total, sessions, models, groups }
    }
}

pub fn stats(scope: &Scope, filter: &Filter, with_files: bool) -> Result<Stats> {
    let stats = stats_of(scope, &transcripts(scope, filter)?, filter, with_files)?;
    Ok(Stats { current: sessions::current(scope)?.map(|session| live(scope, &session)).transpose()?, ..stats })
}

pub fn stats_of(
    scope: &Scope,
    sessions: &[catalog::IndexedSession],
    filter: &Filter,
    with_files: bool,
) -> Result<Stats> {
    let catalog = &scope.index.catalog;
    let total = of_sessions(scope, sessions, filter, None)?.total;
    let mut stats = Stats {
        sessions: sessions.len(),
        tokens: KnownTokens::of(&total.spend),
        cache_hit_rate: hit_rate(&total.spend),
        total,
        ..Stats::default()
    };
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
    let lately = Filter { period: now - QUIET.as_millis() as Millis..Millis::MAX, ..Filter::default() };
    let active = scope.transcripts(&lately)?;
    active
        .iter()
        .rev()
        .filter(|session| sessions::is_running(scope.project, session))
        .map(|session| live(scope, session))
        .collect()
}

/// A session's running figures.
pub fn live(scope: &Scope, session: &catalog::IndexedSession) -> Result<Current> {
    let errors = scope.index.catalog.notes(session.key)?.failures.len();
    Ok(Current {
        row: sessions::row(scope, None, Some(session)),
        cache_hit_rate: hit_rate(&session.spend()),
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
    let mut prices = Prices::read(&stored)?;
    let fresh = Prices::from_litellm(&table);
    let count = fresh.models.len();
    if count == 0 {
        return Err(
            Error::new(format!("{url} holds no prices")).hint("`prices_url` must name a table in LiteLLM's format.")
        );
    }
    prices.update(fresh);
    crate::store::state::write(home, &stored, &prices, Durability::Cached)?;
    Ok(count)
}
