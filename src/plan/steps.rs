//! Holds a session's next steps against the brain's.

use std::collections::HashSet;

use super::{Record, View};
use crate::document::change::Change;
use crate::document::session::SETS_STEPS;
use crate::document::{Format, Listed, Session, Standing, Step};

/// Says in `change` which steps are carried on and which are dropped. Returns whether the brain's list changes.
pub fn plan(view: &View, record: &Record, change: &mut Change) -> bool {
    if record.next_steps.is_none() || view.document.format != Format::V2 {
        return false;
    }
    if record.is_past && were_set_since(view, &change.session) {
        // They stay in the session's own entry.
        for step in &mut change.session.next_steps {
            step.standing = Standing::Known;
        }
        return false;
    }
    let old: Vec<Step> = view.document.steps().collect();
    let steps = &mut change.session.next_steps;
    let listed: HashSet<String> = steps.iter().map(Step::key).collect();
    let unlisted = old.iter().filter(|step| !listed.contains(&step.key())).map(Step::quoted);
    if record.adds_steps {
        steps.splice(..0, unlisted);
    } else {
        change.dropped_steps = unlisted.collect();
    }
    let known: HashSet<String> = old.iter().map(Step::key).collect();
    for step in steps.iter_mut().filter(|step| known.contains(&step.key())) {
        step.standing = Standing::Known;
    }

    let is_unchanged = old.len() == steps.len() && old.iter().zip(steps.iter()).all(|(old, new)| restates(new, old));
    if !is_unchanged {
        change.session.stamp.sets.push(SETS_STEPS.into());
    }
    !is_unchanged
}

fn were_set_since(view: &View, session: &Session) -> bool {
    let set_steps = |other: &Session| other.sets(SETS_STEPS) || !other.next_steps.is_empty();
    view.sessions().into_iter().any(|other| other.time() > session.time() && set_steps(other))
}

/// Whether `new` is the step `old`, with no other context.
fn restates(new: &Step, old: &Step) -> bool {
    new.key() == old.key() && (new.context.is_empty() || new.context == old.context)
}
