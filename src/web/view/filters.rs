//! The filters that listings share: as fields, as a [`Filter`], and as the flags that give the same on the command line.

use std::collections::BTreeMap;

use chrono::{Datelike, Days, NaiveDate};
use maud::{Markup, html};

use crate::error::{Error, Result};
use crate::reports::sessions;
use crate::search::scope::Filter;
use crate::text::{shell_word, time};
use crate::web::visit::{BRAIN, Coverage, PROJECT, Visit};

/// A named period, which counts before the two dates.
const PERIOD: &str = "period";
const SINCE: &str = "since";
const UNTIL: &str = "until";
pub const OF_PERIOD: [&str; 3] = [PERIOD, SINCE, UNTIL];

pub const EVER: &str = "ever";
const THIS_MONTH: &str = "this-month";
const LAST_MONTH: &str = "last-month";

/// One entry of a list to choose from.
#[derive(Clone, Copy)]
pub struct Choice<'a> {
    pub value: &'a str,
    pub label: &'a str,
}

pub const fn choice<'a>(value: &'a str, label: &'a str) -> Choice<'a> {
    Choice { value, label }
}

const PERIODS: [Choice; 9] = [
    choice(EVER, "All time"),
    choice("today", "Today"),
    choice("yesterday", "Yesterday"),
    choice("7d", "Last 7 days"),
    choice("30d", "Last 30 days"),
    choice(THIS_MONTH, "This month"),
    choice(LAST_MONTH, "Last month"),
    choice("12mo", "Last 12 months"),
    choice("", "Between dates"),
];

pub struct Filters<'a> {
    visit: &'a Visit<'a>,
    /// Empty if the dates count.
    period: &'a str,
    /// The words that `--since` and `--until` would take.
    since: Option<String>,
    until: Option<String>,
    pub filter: Filter,
}

impl<'a> Filters<'a> {
    /// `usual_period` holds where the address names none.
    pub fn of(visit: &'a Visit, usual_period: &'a str) -> Result<Self> {
        let params = visit.params;
        let is_named = |words: &&str| PERIODS.iter().any(|period| period.value == *words);
        let period = match (params.get(PERIOD).filter(is_named), params.get(SINCE), params.get(UNTIL)) {
            (Some(period), _, _) => period,
            (None, None, None) => usual_period,
            (None, Some(since), None) if since != "yesterday" && is_named(&since) => since,
            _ => "",
        };
        let now = visit.project().env.now();
        let today = time::local_day(now.timestamp_millis());
        let month_of = |day: NaiveDate| Some(day.format("%Y-%m").to_string());
        let last_month = month_of(today - Days::new(today.day().into()));
        let own = |name| params.get(name).map(str::to_owned);
        let (since, until) = match period {
            "" => (own(SINCE).filter(|since| since != EVER), own(UNTIL)),
            EVER => (None, None),
            THIS_MONTH => (month_of(today), month_of(today)),
            LAST_MONTH => (last_month.clone(), last_month),
            "yesterday" => (Some(period.to_owned()), Some(period.to_owned())),
            age => (Some(age.to_owned()), None),
        };
        let mut filter = Filter { task: own("task"), agent: own("agent"), branch: own("branch"), ..Filter::default() };
        filter.keep_between(since.as_deref(), until.as_deref(), now)?;
        if filter.period.is_empty() {
            return Err(Error::new("The period ends before it starts").hint("Swap the two dates."));
        }
        Ok(Self { visit, period, since, until, filter })
    }

    /// The command, such as `cost`, with the flags that ask it the same.
    pub fn as_command(&self, command: &str) -> Markup {
        let Filter { task, agent, branch, .. } = &self.filter;
        let mut line = format!("brain {command}");
        for (flag, value) in
            [(SINCE, &self.since), (UNTIL, &self.until), ("agent", agent), ("branch", branch), ("task", task)]
        {
            if let Some(value) = value {
                line += &format!(" --{flag} {}", shell_word(value));
            }
        }
        html! { @match self.visit.coverage {
            Coverage::OneProject => { "The same as " code { (line) } " in the project." }
            Coverage::AllProjects => { "The same as " code { (line) " --all" } "." }
            Coverage::OnlyTranscripts => { "This project's part of " code { (line) " --all" } "." }
        } }
    }

    pub fn fields(&self) -> Result<Markup> {
        let labels = Labels::in_scope(self.visit)?;
        let filter = &self.filter;
        Ok(html! {
            (kept_in_form(self.visit))
            (select(PERIOD, "Period", self.period, &PERIODS))
            (self.date_field(SINCE, "From"))
            (self.date_field(UNTIL, "To"))
            (labels.agents.select("agent", "Agent", filter.agent.as_deref()))
            (labels.branches.select("branch", "Branch", filter.branch.as_deref()))
            (labels.tasks.select("task", "Task", filter.task.as_deref()))
            button.without-script { "Apply" }
        })
    }

    /// An address may have other words than a date, such as `3h`, which a field for dates would drop.
    fn date_field(&self, name: &str, label: &str) -> Markup {
        let value = self.visit.params.get(name).filter(|_| self.period.is_empty());
        let is_date = value.is_none_or(|value| value.parse::<NaiveDate>().is_ok());
        html! { label { (label) input type=(if is_date { "date" } else { "text" }) name=(name) value=[value]; } }
    }
}

/// Keeps a form of filters on the same project and brain.
pub fn kept_in_form(visit: &Visit) -> Markup {
    html! { @for name in [PROJECT, BRAIN] {
        @if let Some(value) = visit.params.get(name) { input type="hidden" name=(name) value=(value); }
    } }
}

pub fn select(name: &str, label: &str, chosen: &str, choices: &[Choice]) -> Markup {
    html! { label {
        (label)
        select name=(name) {
            @for Choice { value, label } in choices { option value=(value) selected[*value == chosen] { (label) } }
        }
    } }
}

/// What the sessions in scope can be filtered by.
struct Labels {
    agents: Spellings,
    branches: Spellings,
    tasks: Spellings,
}

/// Names in the order of the alphabet, each once.
struct Spellings {
    ignores_case: bool,
    by_key: BTreeMap<String, String>,
}

impl Labels {
    fn in_scope(visit: &Visit) -> Result<Self> {
        let new = |ignores_case| Spellings { ignores_case, by_key: BTreeMap::new() };
        let mut labels = Self { agents: new(true), branches: new(false), tasks: new(true) };
        for transcript in visit.scope.transcripts(&Filter::default())? {
            labels.agents.add([transcript.agent]);
            labels.branches.add(transcript.branches);
            labels.tasks.add(transcript.task);
        }
        for entry in sessions::saved(visit.scope)? {
            labels.agents.add(entry.details.agent);
            labels.branches.add(entry.details.branch);
            labels.tasks.add(entry.details.task);
        }
        Ok(labels)
    }
}

impl Spellings {
    fn key(&self, name: &str) -> String {
        if self.ignores_case { name.to_ascii_lowercase() } else { name.to_owned() }
    }

    fn add(&mut self, names: impl IntoIterator<Item = String>) {
        for name in names {
            self.by_key.entry(self.key(&name)).or_insert(name);
        }
    }

    /// Nothing where there is nothing to choose. What is `chosen` is listed even if no session has it.
    fn select(mut self, name: &str, label: &str, chosen: Option<&str>) -> Markup {
        self.add(chosen.map(str::to_owned));
        let chosen = chosen.map_or("", |chosen| &self.by_key[&self.key(chosen)]);
        let names = self.by_key.values().map(|name| choice(name, name));
        let choices: Vec<Choice> = std::iter::once(choice("", "Any")).chain(names).collect();
        html! { @if choices.len() > 1 { (select(name, label, chosen, &choices)) } }
    }
}
