//! Takes what is private out of a session record, asking about each secret.

use std::collections::HashMap;

use super::{Answer, Answers, Kind, Notes, Question, Record};
use crate::privacy::secrets::REDACTED;
use crate::privacy::{Folders, Hit, Redact, Redactor, Rule};

/// The most secrets of one record that are looked for in its other fields, which keeps the time linear.
const MOST_SPREAD: usize = 100;

/// Asks about the secret at `place`, which describes it without showing it.
pub fn allows_secret(place: &str, answers: &Answers, notes: &mut Notes) -> bool {
    let prompt = format!("Found what looks like a secret ({place}). Redact it?");
    notes.decide(answers, Question::new(Kind::Secret, prompt).about(None, Some(place))) == Answer::Allow
}

/// Redacts `record`, but for the secrets that the user allows, which it returns.
pub fn scrub(record: &mut Record, redactor: &Redactor, answers: &Answers, notes: &mut Notes) -> Vec<String> {
    let mut is_allowed: HashMap<String, bool> = HashMap::new();
    let mut certain: Vec<String> = Vec::new();
    for (field, text) in record.texts_mut() {
        let mut hits = redactor.find(text);
        hits.retain(|hit| {
            let Rule::Secret { kind, is_doubtful } = hit.rule else {
                notes.warn_once(format!("Redacted in {field}: {}.", hit.rule.describe()));
                return true;
            };
            let secret = &text[hit.span.clone()];
            let place = format!("#{}, {kind} in {field}", is_allowed.len() + 1);
            let stays = *is_allowed.entry(secret.to_owned()).or_insert_with(|| allows_secret(&place, answers, notes));
            if !stays && !is_doubtful && certain.len() < MOST_SPREAD {
                certain.push(secret.to_owned());
            }
            !stays
        });
        if !hits.is_empty() {
            *text = Hit::replace_all(text, &hits).into_owned();
        }
    }
    // A password that gave itself away in a URL may stand bare in another field.
    for secret in &certain {
        for (_, text) in record.texts_mut().into_iter().filter(|(_, text)| text.contains(secret)) {
            *text = text.replace(secret, REDACTED);
        }
    }
    // A SID that is a time holds nothing private, whatever pattern it matches. Another gives way to the default.
    record.sid.take_if(|sid| sid.contains(char::is_alphabetic) && redactor.finds_anything_in(sid));
    if let Some(id) = &mut record.transcript {
        *id = redactor.storable_id(id);
    }
    is_allowed.into_iter().filter(|(_, stays)| *stays).map(|(secret, _)| secret).collect()
}

/// Rewrites this machine's paths in `record`. The text of an item to retire stays, as it has to match the brain's.
pub fn shorten_paths(record: &mut Record, folders: &Folders, notes: &mut Notes) {
    let mut retire = std::mem::take(&mut record.retire);
    let reasons = retire.iter_mut().map(|retirement| ("retire", &mut retirement.detail));
    for (field, text) in record.texts_mut().into_iter().chain(reasons) {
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
        scrub(self, redactor, &Answers::default(), &mut Notes::default());
    }
}
