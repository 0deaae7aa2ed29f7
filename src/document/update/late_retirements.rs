//! Fits the retirements of a pending file to what teammates did to their items meanwhile.

use std::collections::{HashMap, HashSet};

use crate::document::change::Change;
use crate::document::session::text_hash;
use crate::document::{Document, ItemKind, Part, Retirement};
use crate::text::normalize::key;

/// The retirements of `change` as they apply to `document`.
///
/// One whose item was reworded follows it. One that replaces an item by another, which a teammate has replaced by
/// that very item, is left out: otherwise both would go.
pub fn fitted(document: &Document, change: &Change) -> Vec<Retirement> {
    if change.retire.is_empty() {
        return Vec::new();
    }
    let live: HashSet<String> = document.live_texts().map(key).collect();
    let mut present_texts: HashMap<&str, &str> = HashMap::new();
    for part in ItemKind::ALL.map(ItemKind::part).into_iter().chain([Part::Retired]) {
        for wording in document.wordings(part) {
            for hash in wording.marks.former_hashes() {
                present_texts.entry(hash).or_insert(&wording.text);
            }
        }
    }
    let mut successors = HashMap::new();
    for old in document.retirements().filter(|old| !live.contains(&key(&old.text))) {
        successors.insert(key(&old.text), old.replaced_by.as_deref().map(key));
    }

    let mut fitted = Vec::new();
    for mut wanted in change.retire.iter().cloned() {
        let own_key = key(&wanted.text);
        let successor = wanted.replaced_by.as_deref().map(key);
        let brings_successor = change.items().any(|item| Some(key(&item.text)) == successor);
        let successors_successor = successor.and_then(|successor| successors.get(&successor)?.as_ref());
        if successors_successor == Some(&own_key) && !brings_successor {
            continue;
        }
        if !live.contains(&own_key)
            && let Some(present) = present_texts.get(text_hash(&wanted.text).as_str())
        {
            wanted.text = (*present).to_owned();
        }
        fitted.push(wanted);
    }
    fitted
}
