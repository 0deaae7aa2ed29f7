//! A brain's decisions, patterns and gotchas, each with its status and the session that it came from.

use std::collections::HashMap;

use chrono::NaiveDate;

use super::model::BrainModel;
use super::reach::Statement;
use crate::document::session::text_hash;
use crate::document::{Item, ItemKind, Marks, Part, Retirement, Session};

/// An item, live or retired.
pub struct Recorded<'a> {
    pub status: Status<'a>,
    pub origin: Option<&'a Session>,
}

#[derive(Clone, Copy)]
pub enum Status<'a> {
    Live(&'a Item),
    Retired(&'a Retirement),
}

impl<'a> Recorded<'a> {
    pub fn retirement(&self) -> Option<&'a Retirement> {
        match self.status {
            Status::Live(_) => None,
            Status::Retired(retirement) => Some(retirement),
        }
    }

    /// A retirement that was written by hand may not say.
    pub fn kind(&self) -> Option<ItemKind> {
        match self.status {
            Status::Live(item) => Some(item.kind),
            Status::Retired(retirement) => retirement.was.kind,
        }
    }

    /// The section that it stands in.
    pub fn part(&self) -> Part {
        match self.status {
            Status::Live(item) => item.kind.part(),
            Status::Retired(_) => Part::Retired,
        }
    }

    pub fn text(&self) -> &'a str {
        match self.status {
            Status::Live(item) => &item.text,
            Status::Retired(retirement) => &retirement.text,
        }
    }

    /// Why it was recorded. Empty if the brain does not say.
    pub fn reason(&self) -> &'a str {
        match self.status {
            Status::Live(item) => &item.reason,
            Status::Retired(retirement) => retirement.was.rationale.as_deref().unwrap_or_default(),
        }
    }

    pub fn statement(&self) -> Statement<'a> {
        match self.status {
            Status::Live(item) => item.into(),
            Status::Retired(old) => Statement { text: &old.text, reason: self.reason(), marks: &old.marks },
        }
    }

    /// When it was recorded, if its own line says.
    pub fn date(&self) -> Option<NaiveDate> {
        match self.status {
            Status::Live(item) => item.date,
            Status::Retired(retirement) => retirement.was.date,
        }
    }
}

impl BrainModel {
    /// The live items, then the retired ones.
    pub fn items(&self) -> Vec<Recorded<'_>> {
        self.items_with(&Origins::of(self))
    }

    /// The same, for a caller that has the origins already.
    pub fn items_with<'a>(&'a self, origins: &Origins<'a>) -> Vec<Recorded<'a>> {
        let live = self.live.iter().map(|item| Recorded { status: Status::Live(item), origin: origins.of_live(item) });
        let retired =
            self.retired.iter().map(|old| Recorded { status: Status::Retired(old), origin: origins.of_retired(old) });
        live.chain(retired).collect()
    }
}

/// Finds the session that an item or step came from.
pub struct Origins<'a> {
    /// By [`text_hash`], the sessions that recorded it, oldest first.
    sessions: HashMap<String, Vec<&'a Session>>,
    /// By the same mark, when it was last retired.
    retired_on: HashMap<String, NaiveDate>,
}

impl<'a> Origins<'a> {
    pub fn of(model: &'a BrainModel) -> Self {
        let mut sessions: HashMap<String, Vec<&Session>> = HashMap::new();
        for session in model.sessions.iter().rev() {
            let steps = session.next_steps.iter().map(|step| text_hash(&step.text));
            for mark in session.recorded_hashes().chain(steps) {
                sessions.entry(mark).or_default().push(session);
            }
        }
        let mut retired_on = HashMap::new();
        for retirement in &model.retired {
            if let Some(date) = retirement.date {
                let latest = retired_on.entry(text_hash(&retirement.text)).or_insert(date);
                *latest = date.max(*latest);
            }
        }
        Self { sessions, retired_on }
    }

    /// The session that first recorded `item` or, if it was retired once, the one that brought it back.
    pub fn of_live(&self, item: &Item) -> Option<&'a Session> {
        let mark = self.recorded_mark(&item.text, &item.marks);
        let retired_on = self.retired_on.get(&mark).copied();
        let mut candidates = self.of_first_day(&mark, item.date.max(retired_on)).to_vec();
        // A retirement has no time of day. Of the sessions of its day, the last one brought the item back.
        if candidates.first().is_some_and(|session| retired_on.is_some() && session.date == retired_on) {
            candidates.reverse();
        }
        giving_reason(&candidates, &item.text, &item.reason)
    }

    pub fn of_retired(&self, old: &Retirement) -> Option<&'a Session> {
        let candidates = self.of_first_day(&self.recorded_mark(&old.text, &old.marks), old.was.date);
        giving_reason(candidates, &old.text, old.was.rationale.as_deref().unwrap_or_default())
    }

    /// The first session that recorded this step or other text.
    pub fn of_text(&self, text: &str) -> Option<&'a Session> {
        self.sessions.get(&text_hash(text))?.first().copied()
    }

    /// The mark under which a session recorded an item. For a reworded one, that is the mark of its first text.
    fn recorded_mark(&self, text: &str, marks: &Marks) -> String {
        let recorded = marks.former_hashes().filter_map(|hash| Some((self.sessions.get(hash)?.first()?.time(), hash)));
        recorded.min().map_or_else(|| text_hash(text), |(_time, hash)| hash.to_owned())
    }

    /// The sessions that recorded `mark` on the first day, from `since` on, that any did. Else the first of all.
    fn of_first_day(&self, mark: &str, since: Option<NaiveDate>) -> &[&'a Session] {
        let Some(all) = self.sessions.get(mark) else { return &[] };
        let Some(start) = all.iter().position(|session| session.date >= since) else { return &all[..1] };
        let same_day = all[start..].iter().take_while(|session| session.date == all[start].date);
        &all[start..start + same_day.count()]
    }
}

/// The first of `sessions` that decided `text` for this very reason, else the first of them.
fn giving_reason<'a>(sessions: &[&'a Session], text: &str, reason: &str) -> Option<&'a Session> {
    let gave_it = |session: &&&Session| session.decisions.iter().any(|own| own.text == text && own.reason == reason);
    sessions.iter().find(gave_it).or(sessions.first()).copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_item_that_was_retired_and_reinstated_within_a_day_comes_from_the_later_session() {
        let date = NaiveDate::from_ymd_opt(2026, 1, 10);
        let gotcha = Item::new(ItemKind::Gotcha, "Kilns crack");
        let session =
            |sid: &str| Session { sid: Some(sid.into()), date, gotchas: vec![gotcha.clone()], ..Session::default() };
        let model = BrainModel {
            sessions: vec![session("later"), session("first")],
            retired: vec![Retirement { date, ..Retirement::of_item(&gotcha) }],
            live: vec![gotcha.clone()],
            ..BrainModel::default()
        };
        let origins: Vec<String> = model.items().iter().map(|item| item.origin.unwrap().name()).collect();
        assert_eq!(origins, ["later", "first"]);
    }
}
