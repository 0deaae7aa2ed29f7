//! What is remembered of one claim. It holds nothing of the claim but the names that the code has or had.

use serde::{Deserialize, Serialize};

use super::history::{Baseline, Loss};
use super::listing::Generation;
use super::names::Qualified;
use super::{Assessment, Claim, Lapse, NameKind, Named};
use crate::git::ObjectId;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Entry {
    /// `None` once HEAD has moved in a way that may have changed it.
    pub baseline: Option<Baseline>,
    /// HEAD has moved on from this commit while the claim had losses. It may have been retired and saved again since.
    pub last_stated_in: Option<ObjectId>,
    /// The listing in which the names were last looked for.
    pub searched: Generation,
    /// A name that is not here was neither in that listing nor in the baseline.
    pub sightings: Vec<Sighting>,
    /// In days since 1970.
    pub last_used: u32,
    /// Its texts have passed the privacy rules.
    pub is_screened: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Sighting {
    /// The name's `key`.
    pub key: u64,
    pub name: String,
    pub kind: NameKind,
    pub state: State,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum State {
    Held(Held),
    Gone(Gone),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Held {
    /// One file that holds the name. While its stamp is the same, nothing else need be looked at.
    pub witness: String,
    pub stamp: WitnessStamp,
    /// The `path_key` of each file that holds it. Should the witness fail, no other unchanged file need be read.
    pub holders: Vec<u32>,
    /// The name is so common that `holders` has only some of them.
    pub has_more: bool,
    /// When any of the holders last changed.
    pub changed_in: Generation,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum WitnessStamp {
    OnDisk(u64),
    /// A sparse checkout leaves the file out, so it stays as it is while HEAD does.
    WhileAt(ObjectId),
}

/// The baseline had the name, and the code does not.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Gone {
    pub loss: Loss,
    /// HEAD has moved, so another commit may be the cause.
    pub is_in_doubt: bool,
}

impl Entry {
    pub fn sighting(&self, key: u64) -> Option<&Sighting> {
        self.sightings.iter().find(|sighting| sighting.key == key)
    }

    pub fn gone(&self) -> impl Iterator<Item = &Gone> {
        self.sightings.iter().filter_map(|sighting| match &sighting.state {
            State::Gone(gone) => Some(gone),
            State::Held(_) => None,
        })
    }

    pub fn held(&self) -> impl Iterator<Item = &Held> {
        self.sightings.iter().filter_map(|sighting| match &sighting.state {
            State::Held(held) => Some(held),
            State::Gone(_) => None,
        })
    }

    /// The names and paths in it, a line each. Its other texts were redacted when they were made.
    pub fn texts(&self) -> String {
        let mut texts: Vec<&str> = self.sightings.iter().map(|sighting| sighting.name.as_str()).collect();
        texts.extend(self.held().map(|held| held.witness.as_str()));
        texts.extend(self.gone().map(|gone| gone.loss.holder.as_str()));
        texts.extend(self.gone().filter_map(|gone| gone.loss.successor_file.as_deref()));
        texts.join("\n")
    }

    /// Whether the name is one such as `Store::open`, of which a part is gone. That part is what gets reported.
    fn has_lost_a_part_of(&self, sighting: &Sighting) -> bool {
        let Some(Qualified { owner, member, .. }) = Qualified::of(&sighting.name) else { return false };
        let is_lost_part = |other: &Sighting| {
            matches!(other.state, State::Gone(_))
                && other.kind == NameKind::Identifier
                && (other.name == owner || other.name == member)
        };
        sighting.kind == NameKind::Identifier && self.sightings.iter().any(is_lost_part)
    }

    /// Names each thing once, however many ways there were to read it.
    pub fn assessment(&self, claim: &Claim) -> Assessment {
        let mut assessment = Assessment::default();
        for sighting in &self.sightings {
            let State::Gone(Gone { loss, .. }) = &sighting.state else { continue };
            let Some(change) = &loss.change else { continue };
            let name = loss.constant.as_ref().unwrap_or(&sighting.name);
            let lapse =
                Lapse { name: name.clone(), kind: sighting.kind, change: change.clone(), commit: loss.commit.clone() };
            let is_excused = !loss.follows_claim && claim.accepts(name);
            if !is_excused
                && !self.has_lost_a_part_of(sighting)
                && !assessment.lapses.iter().any(|other| other.name == *name)
            {
                assessment.lapses.push(lapse);
            }
        }
        for sighting in self.sightings.iter().filter(|sighting| matches!(sighting.state, State::Held(_))) {
            let is_listed = assessment.lapses.iter().any(|lapse| lapse.name == sighting.name)
                || assessment.holding.iter().any(|named| named.name == sighting.name);
            if !is_listed {
                assessment.holding.push(Named { name: sighting.name.clone(), kind: sighting.kind });
            }
        }
        assessment
    }
}
