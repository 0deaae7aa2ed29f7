//! Finds the live items nearest to each new one, so that whoever saves can see what it replaces.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::retire::has_words;
use super::save::Surroundings;
use super::{Record, View};
use crate::compare::{Statement, Unit, units_in};
use crate::document::change::Change;
use crate::document::{Item, Listed, Standing};

/// How many items a person takes in at a glance.
const MOST_SHOWN: usize = 3;
/// The scores of the items that are nearest in their words, best first.
const BY_WORDS: [f32; 3] = [4.0, 2.0, 1.0];
/// The score for naming the same code. The items that name it share this, so a name that many have says little.
const BY_NAME: f32 = 2.1;
/// The score for a value in the same unit, which is shared likewise.
const BY_UNIT: f32 = 1.3;
/// The score of an item that the local model finds close in meaning.
const BY_MEANING: f32 = 0.9;
/// What any word in common adds to another clue.
const BY_ANY_WORD: f32 = 0.3;
/// The least score that is shown. A name alone reaches it if up to five items have it, and a unit if up to three do.
const NEAR: f32 = 0.4;

/// A new item and the live items nearest to it, as they may be shown.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Related {
    pub new: String,
    /// Best first.
    pub old: Vec<String>,
    /// The new item's place among the record's [items](Record::items).
    #[serde(skip)]
    pub place: usize,
}

/// One entry for each item that `change` adds and that has something near it. What the change retires is left out.
pub fn find(view: &View, record: &Record, around: &Surroundings, change: &Change) -> Vec<Related> {
    let added: Vec<&Item> = change.items().filter(|new| new.standing != Standing::Known).collect();
    // Nobody reads three neighbours for each of hundreds of items.
    if added.is_empty() || change.session.is_import() {
        return Vec::new();
    }
    let neighbours = Neighbours::of(view, around);
    let retiring: HashSet<&str> = change.retire.iter().map(|old| old.text.as_str()).collect();
    let mut places = HashMap::new();
    for (place, new) in record.items().enumerate() {
        places.entry(new.text.as_str()).or_insert(place);
    }
    let mut found = Vec::new();
    for new in added {
        let mut seen = HashSet::new();
        let mut nearest = neighbours.nearest_to(new);
        nearest.retain(|old| !retiring.contains(old.text.as_str()) && seen.insert(old.key()));
        let shown = nearest.iter().take(MOST_SHOWN).map(|old| around.redactor.redacted(&old.text).into_owned());
        let old: Vec<String> = shown.collect();
        if let Some(place) = places.remove(new.text.as_str()).filter(|_| !old.is_empty()) {
            found.push(Related { new: new.text.clone(), old, place });
        }
    }
    found
}

/// The live items, in the order of the view's catalog.
struct Neighbours<'a> {
    view: &'a View<'a>,
    around: &'a Surroundings,
    live: &'a [Item],
    /// The units in which each states values.
    units: std::cell::OnceCell<Vec<Vec<Unit>>>,
}

impl<'a> Neighbours<'a> {
    fn of(view: &'a View<'a>, around: &'a Surroundings) -> Self {
        Self { view, around, live: view.live(), units: Default::default() }
    }

    /// Each clue that ties a live item to `new` adds to its score. Those that score enough are returned, best first.
    fn nearest_to(&self, new: &Item) -> Vec<&'a Item> {
        let statement = Statement::new(&new.text);
        let mut scores: HashMap<usize, f32> =
            self.view.catalog().related(&statement).into_iter().zip(BY_WORDS).collect();
        let mut share = |score: f32, holders: Vec<usize>| {
            for index in &holders {
                *scores.entry(*index).or_default() += score / holders.len() as f32;
            }
        };
        for name in self.around.code.names.get(&new.text).into_iter().flatten() {
            share(BY_NAME, self.those(|_, old| names(old, name)));
        }
        for unit in units_in(&new.text) {
            let units = self.units.get_or_init(|| self.live.iter().map(|old| units_in(&old.text)).collect());
            share(BY_UNIT, self.those(|index, _| units[index].contains(&unit)));
        }
        for text in self.around.twins.get(&new.text).into_iter().flat_map(|twins| &twins.near) {
            share(BY_MEANING, self.those(|_, old| old.text == *text));
        }
        for index in self.view.catalog().nearest(&statement) {
            scores.entry(index).and_modify(|score| *score += BY_ANY_WORD);
        }
        let mut near: Vec<usize> = scores.keys().copied().filter(|index| scores[index] >= NEAR).collect();
        near.sort_by(|first, second| scores[second].total_cmp(&scores[first]).then(first.cmp(second)));
        near.into_iter().map(|index| &self.live[index]).collect()
    }

    fn those(&self, holds: impl Fn(usize, &Item) -> bool) -> Vec<usize> {
        (0..self.live.len()).filter(|index| holds(*index, &self.live[*index])).collect()
    }
}

/// Whether `item` has `name` in its words or its `about`. It counts even if the item speaks against it.
fn names(item: &Item, name: &str) -> bool {
    let is_in = |text: &str| text.contains(name) && has_words(text, name);
    is_in(&item.text) || is_in(&item.reason) || item.marks.about().iter().any(|entry| is_in(entry))
}
