//! The clashes that merging a branch would bring.

use std::collections::HashSet;

use super::Versions;
use crate::document::{Item, Listed};
use crate::memory::Brain;
use crate::memory::doubts::{self, Clash};
use crate::text::normalize::key;

pub struct NewClash {
    /// The branch added or reworded it.
    pub item: Item,
    pub other: Item,
    /// The base added the other item after the two parted.
    pub is_from_base: bool,
}

fn live_keys(brain: &Brain) -> HashSet<String> {
    brain.model.live.iter().map(Listed::key).collect()
}

impl Versions {
    /// Lists the items as a merge would leave them, and keeps the clashes that have an item of the branch's own.
    pub fn new_clashes(&self) -> Vec<NewClash> {
        let in_common = live_keys(&self.common);
        let in_base = live_keys(&self.base);
        let is_new = |item: &Item| !in_common.contains(&item.key()) && !in_base.contains(&item.key());
        if !self.own.model.live.iter().any(is_new) {
            return Vec::new();
        }
        let mut known_here = live_keys(&self.own);
        known_here.extend(self.own.model.retired.iter().map(|retirement| key(&retirement.text)));
        let is_incoming = |item: &Item| !in_common.contains(&item.key()) && !known_here.contains(&item.key());

        let own = &self.own.model.live;
        let mut merged: Vec<Item> = own.iter().filter(|item| in_base.contains(&item.key())).cloned().collect();
        merged.extend(self.base.model.live.iter().filter(|item| is_incoming(item)).cloned());
        // They come last, so that a clash which has one has it as its later item.
        merged.extend(own.iter().filter(|item| is_new(item)).cloned());

        let mut found = Vec::new();
        for Clash { earlier, later } in doubts::clashes(&merged).into_iter().filter(|clash| is_new(clash.later)) {
            found.push(NewClash { item: later.clone(), other: earlier.clone(), is_from_base: is_incoming(earlier) });
        }
        found
    }
}
