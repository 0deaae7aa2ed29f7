//! Finds what a request names: a finding by its id, or an item or step by its text.

use std::sync::Arc;

use super::finding::{Finding, Subject};
use super::suggestion::places;
use crate::document::change::Change;
use crate::document::{Document, Listed, Step};
use crate::error::{Error, Result};
use crate::evidence::Lapse;
use crate::plan::{self, PlanNotes, RetireRequest};
use crate::privacy::Redactor;
use crate::text::normalize::key;
use crate::text::quoted;

/// What a request names.
pub struct Target<'a> {
    /// For a whole pair, its first.
    pub subject: Subject,
    pub named_by: Naming<'a>,
    /// Every finding that the subject is in.
    pub findings: Vec<&'a Finding>,
}

#[derive(Clone, Copy)]
pub enum Naming<'a> {
    Text,
    /// An id that stands for one item of this finding.
    ItemId(&'a Finding),
    PairId(&'a Finding),
}

impl<'a> Target<'a> {
    pub fn is_whole_pair(&self) -> bool {
        matches!(self.named_by, Naming::PairId(_))
    }

    /// The finding that was named, or else all that the subject is in.
    pub fn findings_meant(&self) -> Vec<&'a Finding> {
        match self.named_by {
            Naming::Text => self.findings.clone(),
            Naming::ItemId(finding) | Naming::PairId(finding) => vec![finding],
        }
    }

    pub fn lapses(&self) -> Vec<Lapse> {
        self.findings.iter().flat_map(|finding| finding.lapses.clone()).collect()
    }
}

pub struct Lookup {
    /// The brain as it may be shown, with its pending files applied.
    pub text: String,
    pub redactor: Arc<Redactor>,
}

impl Lookup {
    pub fn target<'a>(&self, name: &str, findings: &'a [Finding]) -> Result<Target<'a>> {
        let name = name.trim();
        let target = |subject: Subject, named_by| {
            let findings = findings.iter().filter(|finding| finding.is_about(&subject)).collect();
            Target { subject, named_by, findings }
        };
        for finding in findings {
            for (index, item) in finding.items.iter().enumerate() {
                if finding.id_of_item(index) == name {
                    return Ok(target(item.clone(), Naming::ItemId(finding)));
                }
            }
            if finding.id == name {
                return Ok(target(finding.items[0].clone(), Naming::PairId(finding)));
            }
        }
        match self.subject(name) {
            Ok(subject) => Ok(target(subject, Naming::Text)),
            Err(_) if Finding::could_be_id(name) => Err(Error::new(format!("There is no finding {name}"))
                .hint("It may have been dealt with, or its item reworded. `brain tidy --json` lists the findings.")),
            Err(error) => Err(error),
        }
    }

    /// An item comes before a step, and a whole text before a part of one. So a part of a step's text names it only
    /// if no live item has that part too.
    fn subject(&self, text: &str) -> Result<Subject> {
        let document = Document::parse(&self.text);
        let wanted = key(text);
        let steps: Vec<Step> = document.steps().filter(|step| !places(&step.key(), &wanted).is_empty()).collect();
        let is_a_whole_item = document.live_texts().any(|live| key(live) == wanted);
        if let Some(step) = steps.iter().find(|step| step.key() == wanted && !is_a_whole_item) {
            return Ok(Subject::of_step(step));
        }
        let is_in_an_item = document.live_texts().any(|live| key(live).contains(&wanted));
        match &steps[..] {
            [] => self.item(&document, text),
            _ if is_in_an_item => self
                .item(&document, text)
                .map_err(|error| error.hint("Give more of an item's text, or the whole text of a step.")),
            [only] => Ok(Subject::of_step(only)),
            several => {
                Err(Error::new(format!("{} matches {} steps", quoted(text), several.len()))
                    .hint("Give more of the text."))
            }
        }
    }

    /// The item that `brain retire` would take for `text`.
    fn item(&self, document: &Document, text: &str) -> Result<Subject> {
        let mut change = Change::default();
        let request = RetireRequest::new(text, "");
        plan::retire(document, &[request], &self.redactor, &mut change, &mut PlanNotes::default())?;
        let named = change.retire.first().and_then(|named| document.live_items().find(|item| item.text == named.text));
        named.as_ref().map(Subject::of_item).ok_or_else(|| {
            Error::new(format!("{} is already retired", quoted(text))).hint("To bring it back, save it again.")
        })
    }
}
