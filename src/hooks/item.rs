//! A live item as the hooks give it.

use super::{Hook, LONGEST_ITEM, News};
use crate::document::{Item, Listed};
use crate::memory::model::BrainModel;
use crate::memory::{Doubt, Doubts};
use crate::store::shown::Occasion;
use crate::text::excerpt;

#[derive(Clone, Copy)]
pub struct LiveItem<'a> {
    pub brain: &'a BrainModel,
    pub item: &'a Item,
}

impl<'a> LiveItem<'a> {
    pub fn all(models: &'a [BrainModel]) -> impl Iterator<Item = Self> {
        models.iter().flat_map(|brain| brain.live.iter().map(move |item| Self { brain, item }))
    }

    fn doubt(self, doubts: &Doubts) -> &Doubt {
        doubts.about_in(&self.brain.path, &self.item.text)
    }

    pub fn is_outdated(self, doubts: &Doubts) -> bool {
        self.doubt(doubts).is_outdated()
    }

    /// With its kind, cut to size, and with whatever speaks against it.
    pub fn line(self, doubts: &Doubts) -> String {
        let words = format!("{}: {}", self.item.kind.noun(), self.item.sentence());
        self.doubt(doubts).around(&excerpt(&words, LONGEST_ITEM))
    }

    pub fn news(self, doubts: &Doubts) -> News {
        News { subject: self.subject(doubts), line: self.line(doubts) }
    }

    /// What it counts as, once it was told. One that the session has outdated since is news again.
    pub fn subject(self, doubts: &Doubts) -> String {
        if self.is_outdated(doubts) { format!("outdated {}", self.item.text) } else { self.item.text.clone() }
    }
}

impl Hook<'_> {
    /// Lists `items` of `models`. Each counts as called for, even if the context was told it before.
    pub(super) fn list_items(
        &mut self,
        heading: &str,
        items: &[LiveItem],
        models: &[BrainModel],
        doubts: &Doubts,
    ) -> String {
        self.project.count_shown(Occasion::Served, items.iter().map(|live| live.item.text.as_str()));
        self.list(&(first_warning(models, doubts) + heading), items.iter().map(|live| live.news(doubts)))
    }
}

/// Goes above items that a hook quotes from `models`. One warning is enough to put the reader on guard.
pub fn first_warning(models: &[BrainModel], doubts: &Doubts) -> String {
    let first = models.iter().flat_map(|model| &model.warnings).chain(&doubts.caveat).next();
    first.map(|warning| format!("Warning: {warning}\n")).unwrap_or_default()
}
