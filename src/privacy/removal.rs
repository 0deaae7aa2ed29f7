//! Takes given texts out, and nothing else: the work of `brain redact`, and of a merge that meets one.

use std::borrow::Cow;

use super::redactor::outside;
use super::{Banned, Hit, Rule, marks};
use crate::document::frame;

pub struct Removal(Vec<Banned>);

impl Removal {
    pub fn of<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        Self(texts.into_iter().flat_map(Banned::every_form_of).collect())
    }

    fn find(&self, text: &str) -> Vec<Hit> {
        let spans = self.0.iter().flat_map(|banned| banned.find_in(text));
        let hits: Vec<Hit> = spans.map(|span| Hit { span, rule: Rule::Removed }).collect();
        if hits.is_empty() { hits } else { outside(hits, &marks::spans(text)) }
    }

    pub fn is_in(&self, text: &str) -> bool {
        !self.find(text).is_empty()
    }

    pub fn applied_to<'a>(&self, text: &'a str) -> Cow<'a, str> {
        Hit::replace_all(text, &self.find(text))
    }

    /// Leaves the document's [`frame`] as it is.
    pub fn applied_to_document<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let hits = self.find(text);
        if hits.is_empty() { text.into() } else { Hit::replace_all(text, &outside(hits, &frame::spans(text))) }
    }
}
