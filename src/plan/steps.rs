//! Holds a session's next steps against the brain's.
//!
//! A list replaces its author's own steps and those with no known author. Single steps are added and finished
//! whoever recorded them.

use std::collections::{HashMap, HashSet};

use super::finish::{self, Finished};
use super::save::{Surroundings, distinct};
use super::{PlanNotes, Record, View};
use crate::document::change::Change;
use crate::document::merge::parts;
use crate::document::ownership::{self, Ownership};
use crate::document::session::{ADDS_STEPS, FINISHES_STEPS, SETS_STEPS};
use crate::document::{Format, Listed, Marks, Person, Session, Standing, Step};
use crate::error::Result;
use crate::text::normalize::key;

/// Says in `change` which steps are added, carried on and dropped. Returns whether the brain's list changes.
pub fn plan(
    view: &View,
    record: &Record,
    around: &Surroundings,
    change: &mut Change,
    notes: &mut PlanNotes,
) -> Result<bool> {
    if !record.touches_steps() {
        return Ok(false);
    }
    let person = around.person.as_ref();
    let finished = finish::find(view, record, &around.redactor, notes)?;
    leave_out_quoted(view.ownership(), person, &mut change.session.next_steps);
    let added = finished.without(distinct(&record.add_steps));
    change.session.next_steps = finished.without(std::mem::take(&mut change.session.next_steps));
    if view.document.format != Format::V2 {
        if record.next_steps.is_none() {
            change.session.stamp.sets.push(ADDS_STEPS.into());
        }
        change.session.next_steps = distinct(&[&change.session.next_steps[..], &added].concat());
        return Ok(false);
    }

    let owners = view.ownership();
    let mut differs = false;
    if record.next_steps.is_some() && record.is_past && were_set_since(view, &change.session, person) {
        // They stay in the session's own entry.
        for step in &mut change.session.next_steps {
            step.standing = Standing::Known;
        }
        differs |= add(owners, added, person, change);
    } else if record.next_steps.is_some() {
        if record.adds_steps {
            carry_over(owners, person, &finished, change);
        }
        change.session.next_steps = distinct(&[&change.session.next_steps[..], &added].concat());
        differs |= replace(owners, person, change);
    } else {
        differs |= add(owners, added, person, change);
    }
    differs |= drop_finished(owners, &finished, change);
    Ok(differs)
}

/// Takes out of `steps` the teammates' that were copied from `load`, name and all. They stay as they are.
fn leave_out_quoted(owners: &Ownership, person: Option<&Person>, steps: &mut Vec<Step>) {
    let teammates = owners.steps.iter().filter(|step| !ownership::is_at_disposal(step, person));
    let quoted: HashSet<String> = teammates.map(|step| key(&step.signed_sentence())).collect();
    steps.retain(|step| ownership::is_at_disposal(step, person) && !quoted.contains(&key(&step.sentence())));
    for step in steps {
        *step = step.unsigned();
    }
}

/// Puts the steps that the list would drop before those that it has.
fn carry_over(owners: &Ownership, person: Option<&Person>, finished: &Finished, change: &mut Change) {
    let steps = &mut change.session.next_steps;
    let listed: HashSet<String> = steps.iter().map(Step::key).collect();
    let unlisted = owners.steps_of(person).filter(|step| !listed.contains(&step.key()));
    steps.splice(..0, finished.without(unlisted.map(Step::quoted).collect()));
}

/// Makes the session's steps the whole list of `person`.
fn replace(owners: &Ownership, person: Option<&Person>, change: &mut Change) -> bool {
    let old: Vec<&Step> = owners.steps_of(person).collect();
    let steps = &mut change.session.next_steps;
    let listed: HashSet<String> = steps.iter().map(Step::key).collect();
    for step in old.iter().filter(|step| !listed.contains(&step.key())) {
        let leaving = Vec::from_iter(person.filter(|_| step.is_by(person)).cloned());
        change.dropped_steps.push(dropped(step, &leaving));
    }
    mark_known(owners, person, steps);

    // A step that teammates share stands among theirs, so only the order of the others tells anything.
    let by_key: HashMap<String, &Step> = old.iter().map(|step| (step.key(), *step)).collect();
    let is_sole = |key: &String| by_key.get(key).is_none_or(|step| step.marks.authors().len() <= 1);
    let keeps_order = old.iter().map(|step| step.key()).filter(is_sole).eq(steps.iter().map(Step::key).filter(is_sole));
    let is_restated = |new: &Step| by_key.get(&new.key()).is_some_and(|old| restates(new, old));
    let is_unchanged = old.len() == steps.len() && keeps_order && steps.iter().all(is_restated);
    if !is_unchanged {
        change.session.stamp.sets.push(SETS_STEPS.into());
    }
    !is_unchanged
}

/// Appends `added` to the list, and leaves the rest of it alone.
fn add(owners: &Ownership, mut added: Vec<Step>, person: Option<&Person>, change: &mut Change) -> bool {
    if added.is_empty() {
        return false;
    }
    mark_known(owners, person, &mut added);
    let own: HashMap<String, &Step> = owners.steps_of(person).map(|step| (step.key(), step)).collect();
    let differs = !added.iter().all(|new| own.get(&new.key()).is_some_and(|old| restates(new, old)));
    change.session.next_steps = distinct(&[&added[..], &change.session.next_steps].concat());
    change.session.stamp.sets.push(ADDS_STEPS.into());
    differs
}

fn drop_finished(owners: &Ownership, finished: &Finished, change: &mut Change) -> bool {
    change.dropped_steps = finished.without(std::mem::take(&mut change.dropped_steps));
    let in_brain: Vec<&Step> = owners.steps.iter().filter(|step| finished.has(step)).collect();
    change.dropped_steps.extend(in_brain.iter().map(|step| dropped(step, &step.marks.authors())));
    if !in_brain.is_empty() {
        change.session.stamp.sets.push(FINISHES_STEPS.into());
    }
    !in_brain.is_empty()
}

/// `step` as a change drops it. It stays for anyone who records it on another branch meanwhile.
fn dropped(step: &Step, authors: &[Person]) -> Step {
    Step { marks: Marks::of_dropped_for(authors), ..step.quoted() }
}

/// A teammate's step is new to `person`, who keeps it even if the teammate drops it.
fn mark_known(owners: &Ownership, person: Option<&Person>, steps: &mut [Step]) {
    let is_known = |step: &&Step| person.is_none() || ownership::is_at_disposal(step, person);
    let known: HashSet<String> = owners.steps.iter().filter(is_known).map(Step::key).collect();
    for step in steps.iter_mut().filter(|step| known.contains(&step.key())) {
        step.standing = Standing::Known;
    }
}

/// Whether a later session gave a list that is not known to be a teammate's.
fn were_set_since(view: &View, session: &Session, person: Option<&Person>) -> bool {
    let set_steps =
        |other: &Session| other.sets(SETS_STEPS) || (!other.next_steps.is_empty() && !other.only_adds_steps());
    let may_be_own = |other: &Session| other.stamp.by.is_none() || person.is_some_and(|person| other.is_by(person));
    view.sessions().into_iter().any(|other| other.time() > session.time() && set_steps(other) && may_be_own(other))
}

/// Whether `new` gives the step `old` no other context. That of a step with several authors is only added to.
fn restates(new: &Step, old: &Step) -> bool {
    let is_part = || old.marks.authors().len() > 1 && parts::united(&old.context, &new.context) == old.context;
    new.context.is_empty() || new.context == old.context || is_part()
}
