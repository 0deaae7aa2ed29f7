//! Finds the steps that a record's `done` names.

use std::collections::HashSet;

use super::record::lists::DONE;
use super::retire::{ITEM_SHOWN, REQUEST_SHOWN, ambiguous, has_words, nearest};
use super::{PlanNotes, Record, View};
use crate::document::{Format, Listed, Step};
use crate::error::{Error, Result};
use crate::privacy::Redactor;
use crate::text::excerpt;
use crate::text::normalize::key;

/// The keys of the steps that are finished.
#[derive(Default)]
pub struct Finished(HashSet<String>);

impl Finished {
    pub fn has(&self, step: &Step) -> bool {
        self.0.contains(&step.key())
    }

    pub fn without(&self, mut steps: Vec<Step>) -> Vec<Step> {
        steps.retain(|step| !self.has(step));
        steps
    }
}

pub(super) fn find(view: &View, record: &Record, redactor: &Redactor, notes: &mut PlanNotes) -> Result<Finished> {
    let mut finished = Finished::default();
    if record.done.is_empty() {
        return Ok(finished);
    }
    let steps = OpenSteps::of(view, None, record, redactor);
    for text in &record.done {
        match steps.named(text) {
            Ok(Some(step)) => _ = finished.0.insert(step.key()),
            Ok(None) => notes.warn(format!("\"{text}\" is off the next steps already.")),
            // A note cannot be corrected, so it must not hold up every save from its draft.
            Err(error) if record.done_in_draft.contains(text) => notes.warn(format!("Nothing is finished: {error}")),
            Err(error) => return Err(error.within(DONE.name)),
        }
    }
    Ok(finished)
}

/// The steps that can be finished: the brain's, a draft's, and those that a record is about to add.
pub struct OpenSteps<'a> {
    view: &'a View<'a>,
    redactor: &'a Redactor,
    candidates: Vec<Candidate<'a>>,
    /// The keys of the record's own `add_steps`.
    added: HashSet<String>,
}

struct Candidate<'a> {
    step: &'a Step,
    /// It was there before the record.
    is_earlier: bool,
    /// Its text as the user sees it, with secrets masked.
    shown: String,
    shown_key: String,
    /// The keys of the other ways in which it is written whole, as in a briefing.
    whole_keys: [String; 3],
}

impl<'a> OpenSteps<'a> {
    pub fn of(view: &'a View<'a>, draft: Option<&'a Record>, record: &'a Record, redactor: &'a Redactor) -> Self {
        let noted = draft.into_iter().flat_map(Record::steps);
        let earlier = view.ownership().steps.iter().chain(noted).map(|step| (step, true));
        let in_record = record.steps().map(|step| (step, false));
        let mut seen = HashSet::new();
        let mut candidates = Vec::new();
        for (step, is_earlier) in earlier.chain(in_record).filter(|(step, _)| seen.insert(step.key())) {
            let shown = redactor.redacted(&step.text).into_owned();
            let whole_keys = [step.key(), key(&step.sentence()), key(&step.signed_sentence())];
            candidates.push(Candidate { step, is_earlier, shown_key: key(&shown), shown, whole_keys });
        }
        Self { view, redactor, candidates, added: record.add_steps.iter().map(Step::key).collect() }
    }

    /// The one step that `text` names: by its whole text, else by a part of it. `None` if it is finished already.
    pub fn named(&self, text: &str) -> Result<Option<&'a Step>> {
        let format = self.view.document.format;
        if format != Format::V2 {
            return Err(Error::new(format!("Steps cannot be finished in a {} brain", format.name()))
                .hint("Run `brain migrate` first."));
        }
        let wanted = key(text);
        let is_whole = |own: &&Candidate| own.shown_key == wanted || own.whole_keys.contains(&wanted);
        if let Some(whole) = self.candidates.iter().find(is_whole) {
            return Ok(Some(whole.step));
        }
        // The whole text of a finished step must not finish a longer one that happens to contain it.
        if self.was_listed(|old| old == wanted) {
            return Ok(None);
        }
        let mut partial: Vec<&Candidate> =
            self.candidates.iter().filter(|own| has_words(&own.shown_key, &wanted)).collect();
        // A step that follows from a finished one often repeats its words, so the record's own come last.
        if partial.iter().any(|own| own.is_earlier) {
            partial.retain(|own| own.is_earlier);
        }
        match partial[..] {
            [only] if self.was_just_added(only.step, &wanted) => Ok(None),
            [only] => Ok(Some(only.step)),
            [] if self.was_listed(|old| has_words(old, &wanted)) => Ok(None),
            [] => {
                let hint = match nearest(&self.candidates, |own| &own.shown_key, &wanted) {
                    Some(nearest) => format!("The nearest is: {}", excerpt(&nearest.shown, ITEM_SHOWN)),
                    None => "`brain load` lists the next steps.".to_owned(),
                };
                Err(Error::new(format!("No next step matches \"{}\"", excerpt(text, REQUEST_SHOWN))).hint(hint))
            }
            _ => Err(ambiguous(text, "next steps", partial.iter().map(|own| own.shown.clone()).collect())),
        }
    }

    /// Whether a session listed a step whose key `matches`, and the brain no longer has that step.
    fn was_listed(&self, matches: impl Fn(&str) -> bool) -> bool {
        let sessions = self.view.document.sessions().chain(self.view.compacted);
        let keys =
            sessions.flat_map(|session| &session.next_steps).map(|step| key(&self.redactor.redacted(&step.text)));
        keys.filter(|old| matches(old)).any(|old| !self.candidates.iter().any(|own| own.shown_key == old))
    }

    /// Whether the record itself adds `step`, and `wanted` is also part of a finished one. Then the save is being run
    /// a second time, and means that one.
    fn was_just_added(&self, step: &Step, wanted: &str) -> bool {
        self.added.contains(&step.key()) && self.was_listed(|old| has_words(old, wanted))
    }
}
