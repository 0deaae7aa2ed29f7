//! Which items a moment calls for: a request, a command that is about to run, or an error. Usually none does.
//!
//! These compare words in memory, so they need no index and no model, and they know an item the moment it is saved.

pub mod command;
pub mod failure;
pub mod request;
mod shelf;

/// Among fewer items than this, a word is rare by chance, so rarity counts for less.
const ITEMS_TO_TELL_RARITY: f32 = 100.0;
const LEAST_TRUST_IN_RARITY: f32 = 0.65;

/// An item that bears on the moment.
#[derive(Debug, Clone, Copy)]
pub struct Cued {
    /// Its position among those that were compared.
    pub at: usize,
    /// About how many rare words it shares with the moment.
    pub score: f32,
}

/// 1 for a word that only one of many items has, and near 0 for one that all have.
fn rarity(holders: usize, items: usize) -> f32 {
    let all = items as f32 + 1.0;
    (all / holders.max(1) as f32).ln() / all.ln()
}

/// How far [`rarity`] can be believed of the words of prose, from [`LEAST_TRUST_IN_RARITY`] to 1.
fn trust_in_rarity(items: usize) -> f32 {
    LEAST_TRUST_IN_RARITY + (1.0 - LEAST_TRUST_IN_RARITY) * (items as f32 / ITEMS_TO_TELL_RARITY).min(1.0)
}

/// The `most` best of `cued` that reach a `part` of the best score. Of equals, the newer goes first.
fn best(mut cued: Vec<Cued>, most: usize, part: f32) -> Vec<Cued> {
    cued.sort_by(|first, second| second.score.total_cmp(&first.score).then(second.at.cmp(&first.at)));
    let least = cued.first().map_or(0.0, |best| best.score * part);
    cued.into_iter().take(most).take_while(|cued| cued.score >= least).collect()
}
