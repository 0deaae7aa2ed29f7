//! Which brain and project a saved entry is of. With `--all`, two projects may each have saved in the same minute.

use std::collections::HashSet;

use super::Scope;
use crate::document::Session;
use crate::memory::Brain;
use crate::project::Project;
use crate::text::hash;

impl Scope<'_> {
    /// The first brain in scope that has `entry`.
    pub fn brain_of_entry(&self, entry: &Session) -> Option<&Brain> {
        let brains = self.brains().ok()?;
        let positions = self.brains_of_entries.get_or_init(|| {
            // Of two copies, the one that is entered last counts.
            let last_first = brains.iter().enumerate().rev();
            last_first.flat_map(|(at, brain)| brain.model.sessions.iter().map(move |own| (hash_of(own), at))).collect()
        });
        Some(&brains[*positions.get(&hash_of(entry))?])
    }

    pub fn project_of_entry(&self, entry: &Session) -> Option<&Project> {
        Some(self.project_holding(&self.brain_of_entry(entry)?.model.path))
    }

    /// The places at which the session behind `entry` can have run. `None` if that is any in scope.
    pub(super) fn places_of_entry(&self, entry: &Session) -> Option<&HashSet<u64>> {
        if !self.is_all {
            return None;
        }
        let (index, project) = self.holder_of(&self.brain_of_entry(entry)?.model.path);
        Some(self.own_places[index].get_or_init(|| self.places_of(project.identity())))
    }
}

fn hash_of(entry: &Session) -> u64 {
    hash(format!("{:?} {} {}", entry.stamp.id, entry.name(), entry.summary))
}
