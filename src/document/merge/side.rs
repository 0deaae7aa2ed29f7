//! What each side did since the base, which tells its saves from its hand edits.

use std::collections::HashSet;

use super::{Compacted, align, log};
use crate::document::session::pattern_mark;
use crate::document::{Document, Part, Session};
use crate::text::normalize::key;
use crate::text::time::Time;

pub struct Sides<'a> {
    pub ours: Side<'a>,
    pub theirs: Side<'a>,
    /// How many saves both sides have though the base lacks them, as after a rebase or squash.
    pub shared_saves: u32,
    /// The marks of what those recorded.
    pub shared: HashSet<String>,
}

impl<'a> Sides<'a> {
    pub fn of([base, ours, theirs]: &'a [Document; 3], compacted: &'a [Compacted]) -> Self {
        let [ours, theirs] = [ours, theirs].map(|side| Side::of(base, side, compacted));
        let their_saves: HashSet<_> = theirs.saves.iter().map(|save| identity(save)).collect();
        let shared = ours.saves.iter().filter(|save| their_saves.contains(&identity(save)));
        let shared_saves = shared.clone().filter(|save| save.number != Some(0)).count() as u32;
        Self { shared_saves, shared: shared.flat_map(|save| save.recorded_marks()).collect(), ours, theirs }
    }
}

pub struct Side<'a> {
    pub saves: Vec<&'a Session>,
    /// The marks of the items and steps that those saves recorded.
    recorded: HashSet<String>,
    /// The keys of the items that it retired and did not bring back.
    pub retired: HashSet<String>,
    pub compacted: bool,
    /// It compacted some of its own saves into a file that is not at hand, so what they did cannot be seen.
    pub hides_saves: bool,
}

impl<'a> Side<'a> {
    fn of(base: &Document, side: &'a Document, compacted: &'a [Compacted]) -> Self {
        let known = align::inverted(&log::since_base(base, side), side.entries.len());
        let entries = side.entries.iter().zip(known).filter(|(_, known)| known.is_none());
        let mut saves: Vec<&Session> = entries.filter_map(|(entry, _)| entry.session()).collect();
        if log::older_lines(side).ne(log::older_lines(base)) {
            let mut seen: HashSet<_> =
                base.sessions().chain(Compacted::linked(compacted, base)).map(identity).collect();
            saves.extend(Compacted::linked(compacted, side));
            saves.retain(|session| seen.insert(identity(session)));
        }
        let has_compacted = log::older_lines(side).any(|line| !log::older_lines(base).any(|old| old == line));
        let steps = saves.iter().flat_map(|save| &save.next_steps).map(|step| pattern_mark(&step.text));
        let before: HashSet<_> = base.facts(Part::Retired).map(|fact| (&fact.text, &fact.detail)).collect();
        let mut retired: HashSet<String> = side
            .facts(Part::Retired)
            .filter(|fact| !before.contains(&(&fact.text, &fact.detail)))
            .map(|fact| key(&fact.text))
            .collect();
        if !retired.is_empty() {
            side.knowledge().for_each(|(_, item)| _ = retired.remove(&key(&item.fact.text)));
        }
        Self {
            recorded: saves.iter().flat_map(|save| save.recorded_marks()).chain(steps).collect(),
            hides_saves: has_compacted && side.session_count() > base.session_count() + saves.len() as u32,
            saves,
            retired,
            compacted: has_compacted,
        }
    }

    pub fn saved(&self) -> bool {
        self.hides_saves || !self.saves.is_empty()
    }

    /// Whether one of its saves wrote `text`, in these words.
    pub fn recorded(&self, text: &str) -> bool {
        self.recorded.contains(&pattern_mark(text))
    }

    /// When its last save that set `field` ended. The outer `None` means that no save did.
    pub fn set_at(&self, field: &str) -> Option<Option<Time>> {
        let times = self.saves.iter().filter(|save| save.sets(field)).map(|save| save.time());
        times.max().or(self.hides_saves.then_some(None))
    }
}

fn identity(session: &Session) -> String {
    session.stamp.id.clone().unwrap_or_else(|| format!("{:?} {}", session.date, key(&session.summary)))
}
