//! The notes that would be false after a merge, because of what the branch did to the code.

use std::collections::{HashMap, HashSet};

use super::{Branch, Versions};
use crate::error::Result;
use crate::evidence::{self, Head, Lapse};
use crate::memory::notes::{self, Note};
use crate::project::Project;
use crate::text::normalize::key;

pub struct Outdated {
    pub note: Note,
    /// Only those that the merge would bring.
    pub lapses: Vec<Lapse>,
    pub meeting: Meeting,
}

/// Which side has the note, and which changed the code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Meeting {
    /// The branch has both.
    OnBranch,
    /// The base added the note after the two parted, so its line counts in the base's file.
    NoteFromBase,
    /// The branch added the note, and the base changed the code meanwhile.
    ChangeOnBase,
}

/// The notes of the same files at the fork, on the base and on the branch.
struct Notes {
    common: Vec<Note>,
    base: Vec<Note>,
    own: Vec<Note>,
}

/// Equal for one note in two versions. A new reason makes another note, as the reason may name code too.
fn identity(note: &Note) -> String {
    format!("{}\n{}\n{}", note.claim.file, key(&note.claim.text), key(&note.claim.reason))
}

impl Branch {
    pub fn outdated_items(&self, project: &Project, versions: &Versions) -> Result<Vec<Outdated>> {
        let retired: HashSet<String> = versions.own.model.retired.iter().map(|old| key(&old.text)).collect();
        let own = Note::of_brain(project, &versions.own);
        let live: HashSet<String> = own.iter().map(|note| key(&note.claim.text)).collect();
        let mut base = Note::of_brain(project, &versions.base);
        // A retirement holds against the base's copy, whatever reason that gives.
        base.retain(|note| live.contains(&key(&note.claim.text)) || !retired.contains(&key(&note.claim.text)));
        self.outdated(project, Notes { common: Note::of_brain(project, &versions.common), base, own })
    }

    pub fn outdated_sources(&self, project: &Project) -> Result<Vec<Outdated>> {
        let at = |commit| notes::source_files(project, commit).map(|files| Note::of_sources(project, &files));
        let own = at(self.head)?;
        if self.base == self.fork {
            // The base has done nothing that the branch does not know of.
            return self.outdated(project, Notes { common: Vec::new(), base: Vec::new(), own });
        }
        self.outdated(project, Notes { common: at(Some(self.fork))?, base: at(Some(self.base))?, own })
    }

    /// Judges the notes that a merge would keep: the branch's, less those that the base took out meanwhile, and those
    /// that the base added.
    fn outdated(&self, project: &Project, Notes { common, base, mut own }: Notes) -> Result<Vec<Outdated>> {
        let in_common: HashSet<String> = common.iter().map(identity).collect();
        let in_own: HashSet<String> = own.iter().map(identity).collect();
        let in_base: HashMap<String, &Note> = base.iter().map(|note| (identity(note), note)).collect();
        own.retain(|note| in_base.contains_key(&identity(note)) || !in_common.contains(&identity(note)));
        let is_incoming = |note: &&Note| !in_common.contains(&identity(note)) && !in_own.contains(&identity(note));
        let incoming: Vec<Note> = base.iter().filter(is_incoming).cloned().collect();

        let head = self.head.map_or(Head::WorkingTree, Head::Commit);
        let own_lapses = evidence::outdated_between(project, &notes::claims(&own), self.base, head)?;
        let incoming_lapses = evidence::lost_since(project, &notes::claims(&incoming), self.fork, head)?;
        let mut found = with_lapses(own.clone(), own_lapses, Meeting::OnBranch);
        found.extend(with_lapses(incoming, incoming_lapses, Meeting::NoteFromBase));

        for Outdated { note, lapses, .. } in &mut found {
            let confirmation = in_base.get(&identity(note)).and_then(|theirs| theirs.claim.confirmation.as_ref());
            lapses.retain(|lapse| !confirmation.is_some_and(|given| given.accepted.contains(&lapse.name)));
        }
        self.drop_lapses_of_base(project, &mut found)?;
        found.retain(|outdated| !outdated.lapses.is_empty());

        if self.base != self.fork {
            own.retain(|note| !in_common.contains(&identity(note)) && !in_base.contains_key(&identity(note)));
            let lost_there = evidence::lost_since(project, &notes::claims(&own), self.fork, Head::Commit(self.base))?;
            found.extend(with_lapses(own, lost_there, Meeting::ChangeOnBase));
        }
        Ok(found)
    }

    /// The base may have made the same change by itself, as it has once a branch is squashed onto it.
    fn drop_lapses_of_base(&self, project: &Project, found: &mut [Outdated]) -> Result<()> {
        if self.base == self.fork {
            return Ok(());
        }
        let claims: Vec<_> = found.iter().map(|outdated| outdated.note.claim.clone()).collect();
        let lost_there = evidence::lost_since(project, &claims, self.fork, Head::Commit(self.base))?;
        for (outdated, theirs) in found.iter_mut().zip(lost_there) {
            outdated.lapses.retain(|own| !theirs.iter().any(|lapse| lapse.name == own.name));
        }
        Ok(())
    }
}

fn with_lapses(notes: Vec<Note>, lapses: Vec<Vec<Lapse>>, meeting: Meeting) -> Vec<Outdated> {
    let judged = notes.into_iter().zip(lapses).map(|(note, lapses)| Outdated { note, lapses, meeting });
    judged.filter(|outdated| !outdated.lapses.is_empty()).collect()
}
