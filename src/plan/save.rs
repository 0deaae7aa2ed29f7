//! Turns a session record into the [`Change`] that saves it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::outdated::{self, CodeFacts};
use super::{
    Answer, Answers, NewItem, PathState, PlanNotes, Question, QuestionKind, Record, View, key_files, knowledge,
    related, repeat, steps,
};
use crate::document::change::Change;
use crate::document::merge::parts;
use crate::document::session::{self, Details, PLAIN_RETROSPECTIVE, SID_FORMAT, Stamp};
use crate::document::{Field, FieldValue, Format, Item, Listed, ListedFile, Person, Session};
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
    /// Who saves. `None` if git does not say.
    pub person: Option<Person>,
    /// What git says has changed.
    pub files: Vec<ListedFile>,
    pub key_files: HashMap<String, PathState>,
    /// By the text of a new item, what the local model says of it.
    pub twins: HashMap<String, Twins>,
    pub code: CodeFacts,
}

/// The texts of the live items that are close in meaning to a new one.
#[derive(Debug, Clone, Default)]
pub struct Twins {
    /// The one that seems to say the same.
    pub same: Option<String>,
    pub near: Vec<String>,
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

pub struct Resolved {
    pub change: Change,
    pub disposition: Disposition,
}

/// The change that `record`, already scrubbed, makes to the brain in `view`.
///
/// The record is first taken as it stands, and then cut down to what the brain lacks. If the brain turns out to have
/// this very session, nothing is asked or saved. If it has another under the same SID, the user may revise that.
pub fn resolve(
    view: &View,
    record: &Record,
    around: &Surroundings,
    answers: &Answers,
    notes: &mut PlanNotes,
) -> Result<Resolved> {
    let document = view.document;
    let mut change = gather(record, around)?;
    super::retire(document, &record.retire, &around.redactor, &mut change, notes)?;
    super::replace(document, record, &around.redactor, &mut change, notes)?;
    set_fields(view, record, around.person.as_ref(), &mut change);
    warn_of_replaced_blockers(view, around, &change, notes);
    let steps_differ = steps::plan(view, record, around, &mut change, notes)?;
    sign(view, around.person.as_ref(), &mut change);
    let asked_before = notes.questions.len();
    knowledge::reconcile(view, around, &mut change, answers, notes);
    outdated::accept_known_losses(around, &mut change);
    if document.format == Format::V2 {
        outdated::ask(around, &mut change, answers, notes);
    }

    let sid = change.session.sid.clone().unwrap_or_default();
    let namesakes = view.sharing_sid(&sid);
    let save = repeat::RepeatCheck { view, record, change: &change, steps_differ, now: around.now };
    if let Some(old) = save.already_made(&namesakes) {
        notes.questions.truncate(asked_before);
        change.session = old.clone();
        return Ok(Resolved { change, disposition: Disposition::Unchanged });
    }
    if document.format == Format::V2 {
        notes.related = related::find(view, record, around, &change);
        key_files::reconcile(document, &around.key_files, &mut change, answers, notes);
    }
    // Revising a teammate's entry would put this session in the place of theirs.
    let is_teammates =
        |old: &Session| old.stamp.by.is_some() && !around.person.as_ref().is_some_and(|own| old.is_by(own));
    if let Some(old) = namesakes.iter().find(|old| old.sid.as_ref() == Some(&sid) && !is_teammates(old)) {
        let prompt = format!("Session already saved (SID: {sid}). Update the existing entry or create a new one?");
        let question = Question::new(QuestionKind::DuplicateSid, prompt)
            .about(Some(&around.redactor.redacted(&old.summary)), Some(&change.session.summary));
        if notes.decide(answers, question) == Answer::Update {
            change.session = repeat::revised(old, change.session, record);
            let dropped: HashSet<String> = change.dropped_steps.iter().map(Listed::key).collect();
            change.session.next_steps.retain(|step| !dropped.contains(&step.key()));
            return Ok(Resolved { change, disposition: Disposition::Revise });
        }
    }
    let taken = namesakes.iter().filter_map(|old| old.sid.as_deref()).collect();
    change.session.sid = Some(session::free_sid(&sid, &taken));
    change.session.number = Some(document.next_number());
    Ok(Resolved { change, disposition: Disposition::Add })
}

/// Keeps the first of each text, and lets a later copy add its detail, pin and marks.
pub(super) fn distinct<T: Listed>(all: &[T]) -> Vec<T> {
    let mut places = HashMap::new();
    let mut kept: Vec<T> = Vec::new();
    for listed in all {
        let at = *places.entry(listed.key()).or_insert(kept.len());
        let Some(first) = kept.get_mut(at) else {
            kept.push(listed.clone());
            continue;
        };
        first.take_marks_of(listed);
        let Some(detail) = first.halves_mut().detail else { continue };
        if detail.is_empty() {
            *detail = listed.detail().to_owned();
        } else if !detail.contains(listed.detail()) {
            *detail = format!("{detail}; {}", listed.detail());
        }
    }
    kept
}

fn distinct_items(all: &[NewItem]) -> Vec<Item> {
    distinct(&Vec::from_iter(all.iter().map(NewItem::marked)))
}

/// All that the record says, before it is held against the brain.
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
    let changed_files = record.files.as_ref().unwrap_or(&around.files);
    // Nobody is there to say of a past session that it was straightforward.
    let takes_default = record.retrospective.is_empty() && !record.is_past;
    let retrospective = if takes_default { PLAIN_RETROSPECTIVE } else { &record.retrospective };
    let session = Session {
        number: None,
        sid: Some(record.sid.clone().unwrap_or_else(|| ended.format(SID_FORMAT).to_string())),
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
        decisions: distinct_items(&record.decisions),
        discoveries: distinct(&record.discoveries),
        files: distinct(&[&changed_files[..], &record.references].concat()),
        retrospective: retrospective.to_owned(),
        gotchas: distinct_items(&record.gotchas),
        issues: record.issues.clone(),
        progress: record.progress.clone(),
        still_open: record.still_open.clone(),
        next_steps: distinct(record.next_steps.as_deref().unwrap_or_default()),
        details: Details { minutes, ..record.details.clone() },
        notes: String::new(),
    };
    let patterns = distinct_items(&record.patterns);
    let key_files = distinct(&record.key_files);
    Ok(Change { session, patterns, key_files, ..Change::default() })
}

/// Adds the fields whose values differ from the brain's.
fn set_fields(view: &View, record: &Record, person: Option<&Person>, change: &mut Change) {
    let has_sections = view.document.format == Format::V2;
    for FieldValue { field, value } in &record.fields {
        let value = match field {
            Field::Blockers if value.is_empty() => "None",
            Field::InProgress if has_sections => &without_quoted_work(view, person, value),
            _ => value,
        };
        let present = view.document.field(*field).unwrap_or_default();
        let differs = match field {
            Field::InProgress if has_sections => changes_work(view, person, value),
            _ => present != value,
        };
        if !differs {
            continue;
        }
        change.fields.push(FieldValue::new(*field, value));
        change.session.stamp.sets.push(field.key().into());
        let is_superseded =
            || view.sessions().iter().any(|old| old.time() > change.session.time() && old.sets(field.key()));
        if *field == Field::Blockers && has_sections && !is_superseded() {
            change.seen_blockers = Some(parts::hashes(present));
        }
    }
}

/// Blockers belong to the whole team, so whoever sets them may clear a teammate's without meaning to.
fn warn_of_replaced_blockers(view: &View, around: &Surroundings, change: &Change, notes: &mut PlanNotes) {
    let Some(new) = change.field(Field::Blockers).filter(|_| change.seen_blockers.is_some()) else { return };
    let cleared = parts::left_out(view.document.field(Field::Blockers).unwrap_or_default(), new).join("; ");
    if !cleared.is_empty() && view.ownership().is_shared_with(&around.person) {
        let cleared = around.redactor.redacted(&cleared);
        notes.warn_once(format!("The team shares its blockers, and this clears: {cleared}. To keep one, give it too."));
    }
}

/// `value` as its author's alone. One that was copied from `load --json` has everyone's work, each with a name.
fn without_quoted_work(view: &View, person: Option<&Person>, value: &str) -> String {
    let mut rest = format!("; {value}");
    for work in view.ownership().work.iter().filter(|work| work.author.is_some()) {
        let own = if work.is_by(person) { format!("; {}", work.text) } else { String::new() };
        rest = rest.replace(&format!("; {}", work.signed()), &own);
    }
    rest.strip_prefix("; ").unwrap_or(&rest).to_owned()
}

/// Whether `value` is anything else than what `person` is known to have recorded as their Work In Progress.
fn changes_work(view: &View, person: Option<&Person>, value: &str) -> bool {
    match view.ownership().work_of(person).collect::<Vec<_>>()[..] {
        [] => !value.is_empty(),
        [only] => only.text != value || (person.is_some() && only.author.is_none()),
        _ => true,
    }
}

/// Says who recorded the steps or Work In Progress, and whether others have too.
fn sign(view: &View, person: Option<&Person>, change: &mut Change) {
    if change.is_personal() {
        change.session.stamp.by = person.cloned();
        let sets_work = change.field(Field::InProgress).is_some();
        change.is_shared =
            view.document.format == Format::V2 && view.ownership().is_shared_after(&change.session, sets_work);
    }
}
