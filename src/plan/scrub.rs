//! Takes what is private out of a session record, asking about each secret.

use std::collections::HashMap;

use super::record::{UserText, lists};
use super::{Answer, Answers, PlanNotes, Question, QuestionKind, Record};
use crate::privacy::secrets::REDACTED;
use crate::privacy::{Folders, Hit, Redact, Redactor, Rule};

/// The most secrets of one record that are looked for in its other fields, which keeps the time linear.
const MOST_SPREAD: usize = 100;

/// Asks about `secret`, which `place` describes without showing it.
pub fn allows_secret(secret: &str, place: &str, answers: &Answers, notes: &mut PlanNotes) -> bool {
    let prompt = format!("Found what looks like a secret ({place}). Redact it?");
    notes.decide(answers, Question::new(QuestionKind::Secret, prompt).about(None, Some(place)).about_unshown(secret))
        == Answer::Allow
}

/// The secrets found in one record so far.
#[derive(Default)]
struct Secrets {
    /// The answer for each, so that it is asked about once.
    is_allowed: HashMap<String, bool>,
    /// Those that are redacted and beyond doubt.
    certain: Vec<String>,
}

impl Secrets {
    /// Whether `hit` stays in `text`. Only a secret can, if the user allows it.
    fn lets_stand(&mut self, hit: &Hit, text: &str, field: &str, answers: &Answers, notes: &mut PlanNotes) -> bool {
        let Rule::Secret { kind, is_doubtful } = hit.rule else {
            notes.warn_once(format!("Redacted in {field}: {}.", hit.rule.describe()));
            return false;
        };
        let secret = &text[hit.span.clone()];
        let place = format!("#{}, {kind} in {field}", self.is_allowed.len() + 1);
        let stays =
            *self.is_allowed.entry(secret.to_owned()).or_insert_with(|| allows_secret(secret, &place, answers, notes));
        if !stays && !is_doubtful && self.certain.len() < MOST_SPREAD {
            self.certain.push(secret.to_owned());
        }
        stays
    }
}

/// Redacts `record`, but for the secrets that the user allows, which it returns.
pub fn scrub(record: &mut Record, redactor: &Redactor, answers: &Answers, notes: &mut PlanNotes) -> Vec<String> {
    let mut secrets = Secrets::default();
    for UserText { field, text } in record.texts_mut() {
        let mut hits = Vec::new();
        for hit in redactor.find(text) {
            if !secrets.lets_stand(&hit, text, field, answers, notes) {
                hits.push(hit);
            }
        }
        if !hits.is_empty() {
            *text = Hit::replace_all(text, &hits).into_owned();
        }
    }
    // A password that gave itself away in a URL may stand bare in another field.
    for secret in &secrets.certain {
        for UserText { text, .. } in record.texts_mut().into_iter().filter(|own| own.text.contains(secret)) {
            *text = text.replace(secret, REDACTED);
        }
    }
    // A SID that is a time holds nothing private, whatever pattern it matches. Another gives way to the default.
    record.sid.take_if(|sid| sid.contains(char::is_alphabetic) && redactor.finds_anything_in(sid));
    if let Some(id) = &mut record.transcript {
        *id = redactor.storable_id(id);
    }
    secrets.is_allowed.into_iter().filter(|(_, stays)| *stays).map(|(secret, _)| secret).collect()
}

/// Rewrites this machine's paths in `record`. The text of an item to retire or replace, or of a finished step,
/// stays, as it has to match the brain's.
pub fn shorten_paths(record: &mut Record, folders: &Folders, notes: &mut PlanNotes) {
    let mut retire = std::mem::take(&mut record.retire);
    let reasons = retire.iter_mut().map(|request| UserText { field: "retire", text: &mut request.reason });
    let own_texts =
        record.texts_mut().into_iter().filter(|own| ![lists::REPLACES, lists::DONE.name].contains(&own.field));
    for UserText { field, text } in own_texts.chain(reasons) {
        let short = folders.shortened(text).into_owned();
        if Folders::hides_more(text, &short) {
            notes.warn_once(format!("A path in {field} leads to another project, so its folders are left out."));
        }
        *text = short;
    }
    record.retire = retire;
}

impl Redact for Record {
    fn redact(&mut self, redactor: &Redactor) {
        scrub(self, redactor, &Answers::default(), &mut PlanNotes::default());
    }
}
