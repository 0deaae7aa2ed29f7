//! What a statement is about, as weighted hashes that a catalog can look it up by.

use super::lexicon::GroupKind;
use super::statement::{Stance, Statement, Weight};

/// What a cue weighs that a statement only implies, beside 1 for a rare word.
const IMPLIED: f32 = 0.6;
/// A name tells more than any plain word.
const NAME: f32 = 1.3;
/// A word that the lexicon lacks is most likely a term of this project.
const UNKNOWN_WORD: f32 = 1.2;
/// The factor for the words of an explanation.
const ASIDE: f32 = 0.6;

#[derive(Debug, Clone, Copy)]
pub struct Cue {
    pub hash: u64,
    pub weight: f32,
}

/// Its words with their fields and groups, and the words inside its identifiers. Each comes once, sorted by hash.
pub fn cues_of(statement: &Statement) -> Vec<Cue> {
    let sets = &statement.sets;
    let mut cues = Vec::with_capacity(2 * statement.words.len() + statement.pieces.len());
    cues.extend(statement.pieces.iter().map(|&hash| Cue { hash, weight: IMPLIED }));
    for place in (sets.all - sets.numbers).places() {
        let word = &statement.words[place];
        let weight = if sets.names.contains(place) {
            NAME
        } else if sets.unknown.contains(place) {
            UNKNOWN_WORD
        } else {
            word.weight.value()
        };
        cues.push(Cue { hash: word.topic, weight: if word.stance == Stance::Aside { ASIDE * weight } else { weight } });
        // Groups count up from 0 and fields down from the end, where no hash is likely to fall.
        cues.extend(word.entry.field.map(|field| Cue { hash: u64::MAX - u64::from(field), weight: IMPLIED }));
        for choice in word.entry.choices() {
            if choice.kind == GroupKind::Tools {
                cues.push(Cue { hash: choice.group.into(), weight: IMPLIED });
                cues.extend(choice.purposes().first().map(|&hash| Cue { hash, weight: IMPLIED }));
            } else if choice.kind == GroupKind::Values && word.weight == Weight::Rare {
                cues.push(Cue { hash: choice.group.into(), weight: Weight::Light.value() });
            }
        }
    }
    cues.sort_unstable_by(|first, second| first.hash.cmp(&second.hash).then(second.weight.total_cmp(&first.weight)));
    cues.dedup_by_key(|cue| cue.hash);
    cues
}
