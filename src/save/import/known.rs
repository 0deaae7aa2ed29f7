//! What the brain has or had, so that an import adds nothing twice and brings nothing back.

use std::collections::{HashMap, HashSet};

use crate::document::Marks;
use crate::document::session::text_hash;
use crate::error::Result;
use crate::memory::{Brain, Compacted};
use crate::project::Project;
use crate::text::normalize::key;

#[derive(Default)]
pub struct Known {
    /// By the id of each note that was imported, the text of its item while that is live.
    ids: HashMap<String, Option<String>>,
    /// Of the live and retired items.
    keys: HashSet<String>,
    /// The hashes of texts that items had before they were reworded, skipped or deleted.
    former: HashSet<String>,
}

impl Known {
    /// Of the named brain, or else of all that the project has.
    pub fn of(project: &Project) -> Result<Self> {
        let mut known = Self::default();
        for file in project.brains().unwrap_or_default() {
            let model = Brain::read(project, &file, Compacted::All)?.model;
            let imports = model.sessions.iter().filter(|session| session.is_import());
            let mut vanished: HashSet<String> = imports.flat_map(|session| session.recorded_hashes()).collect();
            let retired = model.retired.iter().map(|old| (&old.text, &old.marks, None));
            let live = model.live.iter().map(|item| (&item.text, &item.marks, Some(&item.text)));
            for (text, marks, live_text) in retired.chain(live) {
                known.add(text, marks, live_text);
                // These hashes are short, so as few as possible may speak for a note.
                vanished.remove(&text_hash(text));
            }
            known.former.extend(vanished);
        }
        Ok(known)
    }

    fn add(&mut self, text: &str, marks: &Marks, live_text: Option<&String>) {
        self.keys.insert(key(text));
        self.ids.extend(marks.imports().map(|imported| (imported.id.to_owned(), live_text.cloned())));
        self.former.extend(marks.former_hashes().map(str::to_owned));
    }

    /// `keys` are those of the items that would say what the note does.
    pub fn has(&self, id: &str, text: &str, keys: &[String]) -> bool {
        self.ids.contains_key(id)
            || keys.iter().any(|key| self.keys.contains(key))
            || self.former.contains(&text_hash(text))
    }

    pub fn live_text(&self, id: &str) -> Option<String> {
        self.ids.get(id)?.clone()
    }
}
