//! Turns a session record into the [`Change`] that saves it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{Answer, Answers, Kind, Notes, PathState, Question, Record, View, key_files, knowledge};
use crate::document::change::Change;
use crate::document::fact::Standing;
use crate::document::session::{self, Details, PLAIN_RETROSPECTIVE, SETS_STEPS, Stamp};
use crate::document::{Fact, Field, Format, Part, Session};
use crate::error::{Error, Result};
use crate::privacy::Redactor;
use crate::text::time::Time;

/// What a save learns from outside the record.
#[derive(Debug, Clone)]
pub struct Surroundings {
    pub now: Time,
    /// For what a question quotes from the brain.
    pub redactor: Arc<Redactor>,
    /// A fresh random id for the entry.
    pub id: String,
    pub head: Option<String>,
    /// What git says has changed.
    pub files: Vec<Fact>,
    pub key_files: HashMap<String, PathState>,
    /// New items that the model takes to mean what a live one does, each with that one.
    pub twins: HashMap<String, String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Disposition {
    /// A new entry.
    Add,
    /// The entry with the same SID is rewritten.
    Revise,
    /// The brain has this session already.
    Unchanged,
}

/// The change that `record`, already scrubbed, makes to the brain in `view`.
pub fn resolve(
    view: &View,
    record: &Record,
    around: &Surroundings,
    answers: &Answers,
    notes: &mut Notes,
) -> Result<(Change, Disposition)> {
    let document = view.document;
    let mut change = gather(record, around)?;
    super::retire(document, &record.retire, &around.redactor, &mut change, notes)?;
    set_fields(view, record, &mut change);
    let steps_differ = set_steps(view, record, &mut change);
    let asked_before = notes.questions.len();
    knowledge::reconcile(view, around, &mut change, answers, notes);
    let gives_more = steps_differ
        || !change.fields.is_empty()
        || !change.retire.is_empty()
        || adds_knowledge(view, &change)
        || adds_key_files(view, &change);

    let sid = change.session.sid.clone().unwrap_or_default();
    let twins = view.sharing_sid(&sid);
    // Running one command twice adds nothing, even when the minute turns in between.
    let just_saved = document.sessions().filter(|old| {
        record.ended.is_none()
            && record.sid.is_none()
            && old.stamp.ended.is_some_and(|ended| (around.now - ended).num_minutes().abs() < 5)
    });
    let mut repeats =
        twins.iter().copied().chain(just_saved).filter(|old| says_the_same(old, &change, record.files.is_some()));
    if let Some(old) = repeats.find(|old| !gives_more || was_superseded(view, old, &change)) {
        notes.questions.truncate(asked_before);
        change.session = old.clone();
        return Ok((change, Disposition::Unchanged));
    }
    if document.format == Format::V2 {
        key_files::reconcile(document, &around.key_files, &mut change, answers, notes);
    }
    if let Some(old) = twins.iter().find(|old| old.sid.as_ref() == Some(&sid)) {
        let prompt = format!("Session already saved (SID: {sid}). Update the existing entry or create a new one?");
        let question = Question::new(Kind::DuplicateSid, prompt)
            .about(Some(&around.redactor.redacted(&old.summary)), Some(&change.session.summary));
        if notes.decide(answers, question) == Answer::Update {
            change.session = revised(old, change.session, record);
            return Ok((change, Disposition::Revise));
        }
    }
    let taken = twins.iter().filter_map(|old| old.sid.as_deref()).collect();
    change.session.sid = Some(session::free_sid(&sid, &taken));
    change.session.number = Some(document.next_number());
    Ok((change, Disposition::Add))
}

/// Keeps the first of each text, and lets a later copy supply its detail or pin.
fn distinct(facts: &[Fact], part: Part) -> Vec<Fact> {
    let mut places = HashMap::new();
    let mut kept: Vec<Fact> = Vec::new();
    for fact in facts {
        let at = *places.entry(fact.key(part)).or_insert(kept.len());
        match kept.get_mut(at) {
            None => kept.push(fact.clone()),
            Some(first) => {
                first.pinned |= fact.pinned;
                first.marks.add_all(&fact.marks);
                if !first.detail.contains(&fact.detail) {
                    first.detail = if first.detail.is_empty() {
                        fact.detail.clone()
                    } else {
                        format!("{}; {}", first.detail, fact.detail)
                    };
                }
            }
        }
    }
    kept
}

fn gather(record: &Record, around: &Surroundings) -> Result<Change> {
    if record.summary.is_empty() {
        return Err(
            Error::new("The session has no summary").hint("Give one with --summary, or as `summary` in the record.")
        );
    }
    let ended = record.ended.unwrap_or(around.now);
    if let Some(started) = record.started.filter(|started| *started > ended) {
        return Err(Error::new(format!("The session ends ({ended}) before it starts ({started})"))
            .hint("Correct `started` or `ended`."));
    }
    let minutes = record.started.map(|started| (ended - started).num_minutes().try_into().unwrap_or(u32::MAX));
    let session = Session {
        number: None,
        sid: Some(record.sid.clone().unwrap_or_else(|| ended.format("%Y%m%d-%H%M").to_string())),
        date: Some(ended.date_naive()),
        stamp: Stamp {
            id: Some(around.id.clone()),
            started: record.started,
            ended: Some(ended),
            transcript: record.transcript.clone(),
            head: around.head.clone().filter(|_| !record.is_past),
            ..Stamp::default()
        },
        summary: record.summary.clone(),
        decisions: distinct(&record.decisions, Part::Decisions),
        discoveries: distinct(&record.discoveries, Part::Gotchas),
        files: distinct(
            &[&record.files.as_ref().unwrap_or(&around.files)[..], &record.references].concat(),
            Part::KeyFiles,
        ),
        retrospective: Some(record.retrospective.clone())
            .filter(|text| !text.is_empty())
            .unwrap_or_else(|| PLAIN_RETROSPECTIVE.into()),
        gotchas: distinct(&record.gotchas, Part::Gotchas),
        issues: record.issues.clone(),
        progress: record.progress.clone(),
        still_open: record.still_open.clone(),
        next_steps: distinct(record.next_steps.as_deref().unwrap_or_default(), Part::Steps),
        details: Details { minutes, ..record.details.clone() },
        notes: String::new(),
    };
    let (patterns, key_files) =
        (distinct(&record.patterns, Part::Patterns), distinct(&record.key_files, Part::KeyFiles));
    Ok(Change { session, patterns, key_files, ..Change::default() })
}

fn set_fields(view: &View, record: &Record, change: &mut Change) {
    for (field, value) in &record.fields {
        let value = if value.is_empty() && *field == Field::Blockers { "None" } else { value };
        if view.document.field(*field).unwrap_or_default() != value {
            change.fields.push((*field, value.to_owned()));
            change.session.stamp.sets.push(field.key().into());
        }
    }
}

/// Returns whether the list of steps changes.
fn set_steps(view: &View, record: &Record, change: &mut Change) -> bool {
    if record.next_steps.is_none() || view.document.format != Format::V2 {
        return false;
    }
    let is_newer =
        |old: &&Session| old.time() > change.session.time() && (old.sets(SETS_STEPS) || !old.next_steps.is_empty());
    if record.is_past && view.sessions().iter().any(is_newer) {
        // They stay in the session's own entry.
        change.session.next_steps.iter_mut().for_each(|step| step.standing = Standing::Known);
        return false;
    }
    let part = Part::Steps;
    if record.adds_steps {
        let noted: HashSet<String> = change.session.next_steps.iter().map(|step| step.key(part)).collect();
        let earlier = view.document.facts(part).filter(|step| !noted.contains(&step.key(part)));
        change.session.next_steps.splice(..0, earlier.map(Fact::quoted));
    }
    let old: Vec<(String, &Fact)> = view.document.facts(part).map(|fact| (fact.key(part), fact)).collect();
    let new: Vec<String> = change.session.next_steps.iter().map(|fact| fact.key(part)).collect();
    let (old_keys, new_keys): (HashSet<&String>, HashSet<&String>) =
        (old.iter().map(|(key, _)| key).collect(), new.iter().collect());
    change.dropped_steps =
        old.iter().filter(|(key, _)| !new_keys.contains(key)).map(|(_, fact)| fact.quoted()).collect();
    for (fact, _) in change.session.next_steps.iter_mut().zip(&new).filter(|(_, key)| old_keys.contains(key)) {
        fact.standing = Standing::Known;
    }
    let pairs = old.iter().zip(new.iter().zip(&change.session.next_steps));
    let differs = old.len() != new.len()
        || pairs
            .into_iter()
            .any(|((key, old), (new_key, new))| key != new_key || !(new.detail.is_empty() || new.detail == old.detail));
    if differs {
        change.session.stamp.sets.push(SETS_STEPS.into());
    }
    differs
}

fn adds_knowledge(view: &View, change: &Change) -> bool {
    let pins = |part, fact: &Fact| {
        fact.pinned && view.document.facts(part).any(|old| !old.pinned && old.key(part) == fact.key(part))
    };
    Part::KNOWLEDGE
        .into_iter()
        .any(|part| change.knowledge(part).iter().any(|fact| fact.standing != Standing::Known || pins(part, fact)))
}

fn adds_key_files(view: &View, change: &Change) -> bool {
    let roles: HashMap<String, &str> =
        view.document.facts(Part::KeyFiles).map(|old| (old.key(Part::KeyFiles), old.detail.as_str())).collect();
    change
        .key_files
        .iter()
        .any(|new| roles.get(&new.key(Part::KeyFiles)).is_none_or(|role| !new.detail.is_empty() && new.detail != *role))
}

/// The brain differs from this record only because it has moved on since the record was saved as `old`.
fn was_superseded(view: &View, old: &Session, change: &Change) -> bool {
    let has_patterns =
        change.patterns.iter().all(|fact| old.stamp.patterns.contains(&session::pattern_mark(&fact.text)));
    let is_last = old.number.is_some_and(|number| number.saturating_add(1) >= view.document.next_number());
    has_patterns && (!is_last || view.document.format != Format::V2)
}

fn says_the_same(old: &Session, change: &Change, with_files: bool) -> bool {
    let new = &change.session;
    let same = |a: &[Fact], b: &[Fact]| a.iter().map(Fact::sentence).eq(b.iter().map(Fact::sentence));
    let details = |session: &Session| Details { branch: None, minutes: None, ..session.details.clone() };
    let lists = |session| {
        let Session { decisions, discoveries, gotchas, progress, still_open, next_steps, .. }: &Session = session;
        [decisions, discoveries, gotchas, progress, still_open, next_steps]
    };
    (&old.summary, &old.retrospective, &old.issues, details(old), old.stamp.started)
        == (&new.summary, &new.retrospective, &new.issues, details(new), new.stamp.started)
        && lists(old).iter().zip(lists(new)).all(|(a, b)| same(a, b))
        && (!with_files || same(&old.files, &new.files))
}

/// `new` under the identity of `old`, with whatever `old` said that the record does not replace.
fn revised(old: &Session, new: Session, record: &Record) -> Session {
    let united = |old: &[Fact], new: &[Fact], part| {
        let given: HashSet<String> = new.iter().map(|fact| fact.key(part)).collect();
        let kept = old.iter().filter(|fact| !given.contains(&fact.key(part)));
        kept.map(|fact| Fact { standing: Standing::Known, ..fact.clone() })
            .chain(new.iter().cloned())
            .collect::<Vec<_>>()
    };
    let mut sets = [old.stamp.sets.clone(), new.stamp.sets].concat();
    sets.sort();
    sets.dedup();
    Session {
        number: old.number,
        stamp: Stamp {
            id: old.stamp.id.clone().or(new.stamp.id),
            started: new.stamp.started.or(old.stamp.started),
            transcript: new.stamp.transcript.or(old.stamp.transcript.clone()),
            sets,
            patterns: old.stamp.patterns.clone(),
            ..new.stamp
        },
        decisions: united(&old.decisions, &new.decisions, Part::Decisions),
        discoveries: united(&old.discoveries, &new.discoveries, Part::Gotchas),
        files: united(&old.files, &new.files, Part::KeyFiles),
        retrospective: if record.retrospective.is_empty() && !old.retrospective.is_empty() {
            old.retrospective.clone()
        } else {
            new.retrospective
        },
        gotchas: united(&old.gotchas, &new.gotchas, Part::Gotchas),
        issues: old
            .issues
            .iter()
            .filter(|issue| !new.issues.iter().any(|newer| newer.title == issue.title))
            .chain(&new.issues)
            .cloned()
            .collect(),
        progress: united(&old.progress, &new.progress, Part::Gotchas),
        still_open: united(&old.still_open, &new.still_open, Part::Gotchas),
        next_steps: if record.next_steps.is_some() {
            new.next_steps
        } else {
            united(&old.next_steps, &[], Part::Steps)
        },
        details: new.details.or(old.details.clone()),
        notes: old.notes.clone(),
        ..new
    }
}
