//! `cost` and `stats`.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::sessions::Row;
use crate::error::Result;
use crate::files::Durability;
use crate::project::Project;
use crate::reports::sessions;
use crate::search::index::WriteLock;
use crate::search::scope::{Filter, Scope};
use crate::store::catalog;
use crate::text::time::local_day;
use crate::transcript::digest::Spend;
use crate::transcript::prices::Prices;
use crate::transcript::{Access, Millis, Tokens};

pub const GROUPINGS: [&str; 8] = ["day", "model", "project", "branch", "task", "session", "agent", "author"];
/// A session with an event this recent is taken to be running.
const ACTIVE_FOR: Millis = 15 * 60_000;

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

pub fn cost(scope: &Scope, filter: &Filter, by: Option<&str>) -> Result<Cost> {
    cost_of(scope, &scope.transcripts(filter)?, filter, by)
}

pub fn cost_of(scope: &Scope, sessions: &[catalog::Session], filter: &Filter, by: Option<&str>) -> Result<Cost> {
    let (mut models, mut groups): (BTreeMap<String, Spend>, BTreeMap<String, Spend>) = Default::default();
    let mut tasks = HashMap::new();
    for saved in if by == Some("task") { sessions::saved(scope)? } else { Vec::new() } {
        if let Some(task) = &saved.details.task {
            tasks.extend(scope.linked(&saved)?.map(|transcript| (transcript.key, task.clone())));
        }
    }
    for session in sessions {
        let mut add = |time: Millis, model: &String, spend: &Spend| {
            match models.get_mut(model) {
                Some(sum) => sum.add(spend),
                None => _ = models.insert(model.clone(), *spend),
            }
            let key = by.map(|by| match by {
                "day" => Some(local_day(time).to_string()),
                "model" => Some(model.clone()),
                "project" => scope.project_name(session.place).map(str::to_owned),
                "branch" => session.branch_at(time).cloned(),
                "task" => tasks.get(&session.key).or(session.task.as_ref()).cloned(),
                "author" => session.author.clone().or(Some("(you)".into())),
                "agent" => Some(session.agent.clone()),
                _ => Some(session.id.clone()),
            });
            key.into_iter()
                .for_each(|key| groups.entry(key.unwrap_or_else(|| "(none)".into())).or_default().add(spend));
        };
        // A session that the period, a midnight or a switch of branch cuts through is added up minute by minute.
        let inside = filter.period.contains(&session.started) && filter.period.contains(&session.ended);
        let is_cut = match by {
            Some("day") => local_day(session.started) != local_day(session.ended),
            Some("branch") => !session.switches.is_empty(),
            _ => false,
        };
        if inside && !is_cut {
            session.spending.iter().for_each(|(model, spend)| add(session.ended, model, spend));
        } else {
            let minutes = scope.index.catalog.minutes(session.key)?;
            minutes
                .iter()
                .filter(|((time, _), _)| filter.period.contains(time))
                .for_each(|((time, model), spend)| add(*time, model, spend));
        }
    }
    let mut groups: Vec<Group> = groups.into_iter().map(|(key, spend)| Group { key, line: line(spend) }).collect();
    if by != Some("day") {
        groups.sort_by(|a, b| b.line.usd.unwrap_or(0.0).total_cmp(&a.line.usd.unwrap_or(0.0)));
    }
    Ok(Cost {
        total_usd: models.values().filter_map(|spend| spend.usd).fold(0.0, |sum, usd| sum + usd),
        sessions: sessions.len(),
        unpriced: models.iter().filter(|(_, spend)| spend.usd.is_none()).map(|(model, _)| model.clone()).collect(),
        models: models.into_iter().map(|(model, spend)| (model, line(spend))).collect(),
        groups,
    })
}

pub fn stats(scope: &Scope, filter: &Filter, with_files: bool) -> Result<Stats> {
    let stats = stats_of(scope, &scope.transcripts(filter)?, filter, with_files)?;
    Ok(Stats { current: sessions::current(scope)?.map(|session| live(scope, &session)).transpose()?, ..stats })
}

pub fn stats_of(scope: &Scope, sessions: &[catalog::Session], filter: &Filter, with_files: bool) -> Result<Stats> {
    let (cost, catalog) = (cost_of(scope, sessions, filter, None)?, &scope.index.catalog);
    let mut stats = Stats { sessions: sessions.len(), total_usd: cost.total_usd, ..Stats::default() };
    cost.models.values().for_each(|line| stats.tokens.add(&line.tokens));
    stats.cache_hit_rate = hit_rate(&stats.tokens);
    stats.messages = sessions.iter().map(|session| u64::from(session.messages)).sum();
    // In the tables' own order, each page is read once.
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
    let active =
        Filter { period: scope.project.env.now().timestamp_millis() - ACTIVE_FOR..Millis::MAX, ..Filter::default() };
    scope
        .transcripts(&active)?
        .iter()
        .rev()
        .filter(|session| !session.is_pulled)
        .map(|session| live(scope, session))
        .collect()
}

/// A session's running figures.
pub fn live(scope: &Scope, session: &catalog::Session) -> Result<Current> {
    let mut tokens = Tokens::default();
    session.spending.iter().for_each(|(_, spend)| tokens.add(&spend.tokens));
    let errors = scope.index.catalog.notes(session.key)?.failures.len();
    Ok(Current {
        row: sessions::row(scope, None, Some(session)),
        cache_hit_rate: hit_rate(&tokens),
        changed: scope.index.catalog.changed_files(session.key)?,
        errors,
    })
}

/// Downloads current prices and lays them over the earlier ones, as the source drops retired models. Returns how many it gave.
pub fn refresh_prices(project: &Project) -> Result<usize> {
    let (home, [stored, _]) = (&project.env.sidecar, project.price_files());
    let url = project.settings(None)?.prices_url;
    let table = crate::net::get_json(&url)?;
    let _lock = WriteLock::wait(home)?;
    let mut prices = Prices::load(&[&stored])?;
    let fresh = Prices::from_litellm(&table, &prices).models;
    let count = fresh.len();
    if count == 0 {
        return Err(crate::error::Error::new(format!("{url} holds no prices"))
            .hint("`prices_url` must name a table in LiteLLM's format."));
    }
    prices.models.extend(fresh);
    crate::store::state::write(home, &stored, &prices, Durability::Cached).map(|()| count)
}
