//! The earlier texts of items that were reworded. The entries of their sessions still have those.

use std::collections::HashSet;

use super::model::BrainModel;
use crate::document::Marks;
use crate::document::session::text_hash;

pub struct Reworded<'a> {
    /// Of each earlier text that is no live item's text now.
    hashes: HashSet<&'a str>,
}

impl<'a> Reworded<'a> {
    pub fn of(models: impl IntoIterator<Item = &'a BrainModel> + Clone) -> Self {
        let live = || models.clone().into_iter().flat_map(|model| &model.live);
        let retired = models.clone().into_iter().flat_map(|model| &model.retired);
        let marks = live().map(|item| &item.marks).chain(retired.map(|old| &old.marks));
        let mut hashes: HashSet<&str> = marks.flat_map(Marks::former_hashes).collect();
        if !hashes.is_empty() {
            for item in live() {
                hashes.remove(&*text_hash(&item.text));
            }
        }
        Self { hashes }
    }

    pub(super) fn hashes(&self) -> impl Iterator<Item = &&'a str> {
        self.hashes.iter()
    }

    /// Whether an item once had this text, and has another now.
    pub fn had(&self, text: &str) -> bool {
        !self.hashes.is_empty() && self.hashes.contains(&*text_hash(text))
    }
}
