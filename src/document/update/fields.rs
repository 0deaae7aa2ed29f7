//! Sets the fields of Project Identity and Active State.

use std::collections::BTreeMap;

use super::{Lists, Mode};
use crate::document::change::Change;
use crate::document::merge::parts;
use crate::document::{Field, Part, Person, Session, Wording};

/// A replayed change leaves alone the values that a newer session set, but for blockers, which add up.
pub fn update(lists: &mut Lists, change: &Change, elsewhere: &[&Session], mode: Mode) {
    let mut newer: Vec<&Session> = Vec::new();
    if mode == Mode::Replay {
        let ended = change.session.time();
        let all_sessions = lists.document.sessions().chain(elsewhere.iter().copied());
        newer.extend(all_sessions.filter(|session| session.time() > ended));
    }
    // In the template's order, and with the last value where a field is given twice.
    let values: BTreeMap<Field, &String> = change.fields.iter().map(|set| (set.field, &set.value)).collect();
    for (field, value) in values {
        let mut rivals = newer.clone();
        rivals.retain(|session| session.sets(field.key()));
        if field == Field::InProgress && change.is_shared {
            set_work(lists, change.session.stamp.by.as_ref(), value, &rivals);
        } else if field == Field::Blockers
            && let Some(seen) = &change.seen_blockers
            && let Some(present) = lists.document.field(field)
        {
            set(lists, field, &parts::replayed(seen, value, present), false);
        } else {
            set(lists, field, value, !rivals.is_empty());
        }
    }
}

fn set(lists: &mut Lists, field: Field, value: &str, was_set_since: bool) {
    let lines = lists.lines(field.part());
    match lines.into_iter().find(|line| Field::named(&line.wording.text) == Some(field)) {
        None => lists.append(field.part(), Wording::new(field.title(), value)),
        Some(line) if was_set_since && !line.wording.detail.is_empty() => {}
        Some(line) => lists.amend(line, Wording::new(&line.wording.text, value)),
    }
}

/// In a shared brain, sets the author's own field and empties the plain one, whose author is not known.
fn set_work(lists: &mut Lists, author: Option<&Person>, value: &str, newer: &[&Session]) {
    let plain_was_set_since = newer.iter().any(|session| session.stamp.by.is_none());
    let Some(author) = author else { return set(lists, Field::InProgress, value, plain_was_set_since) };
    if lists.document.field(Field::InProgress).is_some() {
        set(lists, Field::InProgress, "", plain_was_set_since);
    }
    if newer.iter().any(|session| session.is_by(author)) {
        return;
    }
    let own = Wording::new(author.field_name(), value);
    if let Some(line) = lists.by_key(Part::State).remove(&own.key(Part::State)) {
        return lists.amend(line, Wording::new(&line.wording.text, value));
    }
    let is_work = |name: &str| Field::named(name) == Some(Field::InProgress) || Person::of_field(name).is_some();
    match lists.lines(Part::State).into_iter().rfind(|line| is_work(&line.wording.text)) {
        Some(last) => lists.insert(last.list, last.index + 1, own),
        None => lists.append(Part::State, own),
    }
}
