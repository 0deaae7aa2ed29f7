//! Amends items and steps in place.

use std::collections::HashMap;

use super::Lists;
use crate::document::{Amendment, Part};
use crate::text::normalize::key;

const AMENDED_PARTS: [Part; 4] = [Part::Decisions, Part::Patterns, Part::Gotchas, Part::Steps];

/// One whose item has left the brain since changes nothing.
pub fn update(lists: &mut Lists, amendments: &[Amendment]) {
    let mut by_key: HashMap<String, Vec<&Amendment>> = HashMap::new();
    for amendment in amendments {
        by_key.entry(key(&amendment.text)).or_default().push(amendment);
    }
    for part in AMENDED_PARTS {
        for line in lists.lines(part) {
            let Some(own) = by_key.get(&key(&line.wording.text)) else { continue };
            let mut amended = line.wording.clone();
            for amendment in own {
                amendment.apply_to(&mut amended);
            }
            lists.amend(line, amended);
        }
    }
}
