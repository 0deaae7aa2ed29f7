//! A brain's decisions, patterns and gotchas, each with its status and the session that it came from.

use std::borrow::Cow;
use std::collections::HashMap;

use chrono::NaiveDate;

use super::load::Model;
use crate::document::session::pattern_mark;
use crate::document::{Fact, Part, Retirement, Session};

/// An item, live or retired.
pub struct Recorded<'a> {
    /// The section that it stands in.
    pub part: Part,
    pub fact: Cow<'a, Fact>,
    pub status: Status<'a>,
    pub origin: Option<&'a Session>,
}

#[derive(Clone, Copy)]
pub enum Status<'a> {
    Live,
    Retired(&'a Retirement),
}

impl<'a> Recorded<'a> {
    pub fn retirement(&self) -> Option<&'a Retirement> {
        match self.status {
            Status::Live => None,
            Status::Retired(retirement) => Some(retirement),
        }
    }

    /// `decision`, `pattern` or `gotcha`. A retirement that was written by hand may not say.
    pub fn noun(&self) -> Option<&'static str> {
        match self.status {
            Status::Live => Some(self.part.noun()),
            Status::Retired(retirement) => retirement.was.kind,
        }
    }
}

impl Model {
    /// The live items, then the retired ones.
    pub fn items(&self) -> Vec<Recorded<'_>> {
        self.items_with(&Origins::of(self))
    }

    /// The same, for a caller that has the origins already.
    pub fn items_with<'a>(&'a self, origins: &Origins<'a>) -> Vec<Recorded<'a>> {
        let mut items = Vec::new();
        for (part, fact) in self.live() {
            items.push(Recorded { part, fact: Cow::Borrowed(fact), status: Status::Live, origin: origins.live(fact) });
        }
        for retirement in &self.retired {
            let rationale = retirement.was.rationale.clone().unwrap_or_default();
            let fact = Fact { date: retirement.was.date, ..Fact::new(&retirement.text, rationale) };
            let origin = origins.first_since(&fact, fact.date);
            let status = Status::Retired(retirement);
            items.push(Recorded { part: Part::Retired, fact: Cow::Owned(fact), status, origin });
        }
        items
    }
}

/// Finds the session that an item or step came from.
pub struct Origins<'a> {
    /// By [`pattern_mark`], the sessions that recorded it, oldest first.
    sessions: HashMap<String, Vec<&'a Session>>,
    /// By the same mark, when it was last retired.
    retired_on: HashMap<String, NaiveDate>,
}

impl<'a> Origins<'a> {
    pub fn of(model: &'a Model) -> Self {
        let mut sessions: HashMap<String, Vec<&Session>> = HashMap::new();
        for session in model.sessions.iter().rev() {
            let steps = session.next_steps.iter().map(|step| pattern_mark(&step.text));
            for mark in session.recorded_marks().chain(steps) {
                sessions.entry(mark).or_default().push(session);
            }
        }
        let mut retired_on = HashMap::new();
        for retirement in &model.retired {
            if let Some(date) = retirement.date {
                let latest = retired_on.entry(pattern_mark(&retirement.text)).or_insert(date);
                *latest = date.max(*latest);
            }
        }
        Self { sessions, retired_on }
    }

    /// The session that first recorded `fact` or, if it was retired once, the one that brought it back.
    pub fn live(&self, fact: &Fact) -> Option<&'a Session> {
        let retired_on = self.retired_on.get(&pattern_mark(&fact.text)).copied();
        self.first_since(fact, fact.date.max(retired_on))
    }

    /// The first session that recorded `fact` on or after `since`, else the first of all.
    /// Among those of one day, the one that gave its present reason wins.
    fn first_since(&self, fact: &Fact, since: Option<NaiveDate>) -> Option<&'a Session> {
        let all = self.sessions.get(&pattern_mark(&fact.text))?;
        let Some(first) = all.iter().find(|session| session.date >= since) else { return all.first().copied() };
        let gave_the_reason =
            |session: &Session| session.decisions.iter().any(|own| own.text == fact.text && own.detail == fact.detail);
        let with_reason = all.iter().find(|session| session.date == first.date && gave_the_reason(session));
        Some(with_reason.unwrap_or(first))
    }
}
