//! The names under which the server has one project.

use std::collections::BTreeSet;

use super::database::Rename;
use crate::identity::origin::canonical;
use crate::identity::{Folder, Place};

/// A project's origins, past and present, each in its canonical spelling.
#[derive(Default)]
pub struct Names {
    origins: BTreeSet<String>,
}

impl Names {
    /// `origin`, and all that a chain of `renames` joins it to, in either direction.
    pub fn of(origin: &str, renames: &[Rename]) -> Self {
        let mut names = BTreeSet::new();
        let mut unvisited = vec![origin];
        while let Some(name) = unvisited.pop() {
            if !names.insert(name.to_owned()) {
                continue;
            }
            for rename in renames {
                if rename.old_name == name {
                    unvisited.push(&rename.new_name);
                } else if rename.new_name == name {
                    unvisited.push(&rename.old_name);
                }
            }
        }
        Self { origins: names }
    }

    /// `project` may be in any spelling that a client has stored.
    pub fn contains(&self, project: &str) -> bool {
        self.origins.contains(project) || self.origins.contains(&canonical(project))
    }

    /// A place's origin may be redacted in part, so it is not compared as text.
    pub fn has_origin_of(&self, place: &Place) -> bool {
        let origin = Folder::of(&canonical(&place.origin));
        origin.is_some() && self.origins.iter().any(|name| Folder::of(name) == origin)
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.origins.iter().map(String::as_str)
    }
}
