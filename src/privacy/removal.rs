//! Takes given texts out, and nothing else: the work of `brain redact`, and of a merge that meets one.

use std::borrow::Cow;

use super::markdown::shielded_spans;
use super::secrets::{self, REDACTED};
use super::{Banned, Hit, Rule, ids, stand_ins};
use crate::document::name_in_stamp;
use crate::text::lines_at;

/// Comes before the id of a transcript in an entry's comment.
const TRANSCRIPT_KEY: &str = " transcript=";

/// A shorter text could be part of any word.
const FEWEST_CHARACTERS: usize = 3;

pub struct Removal {
    banned: Vec<Banned>,
}

impl Removal {
    pub fn of<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        Self { banned: texts.into_iter().flat_map(Banned::every_form_of).collect() }
    }

    /// Whether removing `text` would eat into other words, or into the mark itself.
    pub fn is_too_short(text: &str) -> bool {
        text.chars().count() < FEWEST_CHARACTERS || REDACTED.contains(&text.to_ascii_lowercase())
    }

    fn find(&self, text: &str) -> Vec<Hit> {
        let spans = self.banned.iter().flat_map(|banned| banned.find_in(text));
        let hits: Vec<Hit> = spans.map(|span| Hit { span, rule: Rule::Removed }).collect();
        if hits.is_empty() { hits } else { Hit::parts_outside(hits, &stand_ins::spans(text)) }
    }

    pub fn is_in(&self, text: &str) -> bool {
        !self.find(text).is_empty()
    }

    pub fn applied_to<'a>(&self, text: &'a str) -> Cow<'a, str> {
        Hit::replace_all(text, &self.find(text))
    }

    /// The authors' names that hold a removed text only when they are read with their spaces.
    fn names_in_stamps(&self, text: &str) -> Vec<Hit> {
        let mut hits = Vec::new();
        for (start, line) in lines_at(text, 0..text.len()) {
            let Some(name) = name_in_stamp(line) else { continue };
            let written = &line[name.clone()];
            if !self.is_in(written) && self.is_in(&written.replace('_', " ")) {
                hits.push(Hit { span: start + name.start..start + name.end, rule: Rule::Removed });
            }
        }
        hits
    }

    /// Leaves the document's frame as it is, but for the ids of transcripts, which have stand-ins.
    pub fn applied_to_document<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut hits = self.find(text);
        hits.extend(self.names_in_stamps(text));
        if hits.is_empty() {
            return text.into();
        }
        hits.sort_by_key(|hit| hit.span.start);
        let secrets: Vec<Hit> = secrets::find(text).into_iter().map(Hit::from).collect();
        let hits = Hit::parts_outside(hits, &shielded_spans(text, &secrets));
        let mut result = Hit::replace_all(text, &hits).into_owned();
        for after_key in text.split(TRANSCRIPT_KEY).skip(1) {
            let id = after_key.split(' ').next().unwrap_or_default();
            if !ids::is_uuid(id) && self.is_in(id) {
                let stand_in = ids::unnamed_session(ids::session_key(id));
                result = result.replace(&format!("{TRANSCRIPT_KEY}{id} "), &format!("{TRANSCRIPT_KEY}{stand_in} "));
            }
        }
        result.into()
    }
}
