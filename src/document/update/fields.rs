//! Sets the fields of Project Identity and Active State.

use std::collections::BTreeMap;

use super::{Lists, Mode};
use crate::document::change::Change;
use crate::document::{Field, Session, Wording};

/// A replayed change leaves alone the values that a newer session set.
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
        let lines = lists.lines(field.part());
        let Some(line) = lines.into_iter().find(|line| Field::named(&line.wording.text) == Some(field)) else {
            lists.append(field.part(), Wording::new(field.title(), value));
            continue;
        };
        let was_set_since = !line.wording.detail.is_empty() && newer.iter().any(|session| session.sets(field.key()));
        if !was_set_since {
            lists.amend(line, Wording::new(&line.wording.text, value));
        }
    }
}
