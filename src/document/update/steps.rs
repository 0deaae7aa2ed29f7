//! Updates Next Steps.

use std::collections::{HashMap, HashSet};

use super::{Lists, Mode};
use crate::document::change::Change;
use crate::document::list::wording::Standing;
use crate::document::merge::parts;
use crate::document::{Document, Listed, Part, Person, Session, Step, Wording};

const PART: Part = Part::Steps;

/// The session's steps come in its order. Steps that it neither lists nor drops stay.
///
/// A cursor walks down the list. A listed step that stands at or below it stays in place and moves the cursor past
/// itself. One that stands above it is moved down to the cursor, and a new one is put there.
pub fn update(lists: &mut Lists, change: &Change, elsewhere: &[&Session], mode: Mode) {
    remove_dropped(lists, change);
    let Some(first_list) = lists.first_list(PART) else { return };
    let session = &change.session;
    let wanted = &session.next_steps;
    let author = session.stamp.by.as_ref().filter(|_| change.is_shared);
    let mut existing = lists.by_key(PART);
    // With no carried step to place them by, steps from another branch go last.
    let has_no_place = mode == Mode::Replay && !wanted.iter().any(|step| step.standing == Standing::Known);
    let go_last = has_no_place || session.only_adds_steps();
    let may_move = !go_last && (mode != Mode::Replay || session.states_own_steps());
    let mut cursor = if go_last { lists.document.lists[first_list].items.len() } else { 0 };
    for step in wanted {
        let Some(line) = existing.remove(&step.key()) else {
            // A carried step that the list lacks was finished by another session since.
            if step.standing != Standing::Known {
                lists.insert(first_list, cursor, signed(step.line(), author));
            }
            continue;
        };
        if author.is_some_and(|author| was_finished_for(author, step, line.wording, lists.document, elsewhere)) {
            continue;
        }
        let updated = signed(restated(line.wording, step, author), author);
        let is_in_first_list = line.list == first_list;
        if is_in_first_list && line.index < cursor && may_move {
            lists.remove(line);
            lists.insert(first_list, cursor, updated);
        } else {
            lists.amend(line, updated);
            if is_in_first_list {
                cursor = cursor.max(line.index + 1);
            }
        }
    }
}

/// A step that is dropped for some of its authors stays for the others.
fn remove_dropped(lists: &mut Lists, change: &Change) {
    let listed: HashSet<String> = change.session.next_steps.iter().map(Step::key).collect();
    let mut dropped: HashMap<String, Vec<Person>> = HashMap::new();
    for step in change.dropped_steps.iter().filter(|step| !listed.contains(&step.key())) {
        dropped.entry(step.key()).or_default().extend(step.marks.dropped_for());
    }
    for line in lists.lines(PART) {
        let Some(leaving) = dropped.get(&line.wording.key(PART)) else { continue };
        let marks = line.wording.marks.without_authors(leaving);
        if leaving.is_empty() || marks.authors().is_empty() {
            lists.remove(line);
        } else {
            lists.amend(line, Wording { marks, ..line.wording.clone() });
        }
    }
}

/// Whether `author` only carries over a step that has since been finished for them, and that `line` keeps for others.
fn was_finished_for(author: &Person, step: &Step, line: &Wording, document: &Document, elsewhere: &[&Session]) -> bool {
    let others = line.marks.authors();
    let listed_it = |old: &Session| old.is_by(author) && old.next_steps.iter().any(|old| old.key() == step.key());
    step.standing == Standing::Known
        && !others.is_empty()
        && !author.is_among(&others)
        && document.sessions().chain(elsewhere.iter().copied()).any(listed_it)
}

fn signed(mut step: Wording, author: Option<&Person>) -> Wording {
    if let Some(author) = author {
        step.marks.add_author(author);
    }
    step
}

/// The step in its old words, with the context and marks that `new` gives it. A teammate's context is added to.
fn restated(old: &Wording, new: &Step, author: Option<&Person>) -> Wording {
    let mut step = old.clone();
    step.marks.add_all(&new.marks);
    if !new.context.is_empty() {
        let is_teammates = old.marks.authors().iter().any(|other| author.is_none_or(|author| !author.is(other)));
        let keeps_old = is_teammates && !old.detail.is_empty();
        step.detail = if keeps_old { parts::united(&old.detail, &new.context) } else { new.context.clone() };
    }
    step
}
