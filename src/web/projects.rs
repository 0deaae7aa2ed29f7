//! The projects that `--all` lets the user switch between.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::identity::Place;
use crate::search::scope::Scope;
use crate::text::short_hash;

const ID_LENGTH: usize = 8;

pub struct KnownProject {
    pub id: String,
    /// As the command line calls it. Two clones of one origin, or a package and its repository, have the same.
    name: String,
    /// Short, and unlike any other's.
    pub label: String,
    whereabouts: Whereabouts,
    /// Which of its places is still a repository, once that was looked at.
    standing_place: OnceCell<Option<usize>>,
}

enum Whereabouts {
    /// It has a brain there, or the dashboard was started there.
    Folder(PathBuf),
    /// Only its sessions are known, which ran at these.
    Places(Vec<Place>),
}

/// How to show one project by itself.
pub enum Opening<'a> {
    /// As the command line would in this folder.
    Folder(&'a Path),
    /// It has no repository on this machine, so there are only the transcripts of the project of this name.
    Transcripts(&'a str),
}

impl KnownProject {
    pub fn opening(&self) -> Opening<'_> {
        match &self.whereabouts {
            Whereabouts::Folder(folder) => Opening::Folder(folder),
            Whereabouts::Places(places) => {
                let stands = |place: &Place| !place.worktree.is_empty() && place.still_stands();
                match self.standing_place.get_or_init(|| places.iter().position(stands)) {
                    Some(at) => Opening::Folder(Path::new(places[*at].tree())),
                    None => Opening::Transcripts(&self.name),
                }
            }
        }
    }
}

/// Empty without `--all`.
#[derive(Default)]
pub struct Projects(Vec<KnownProject>);

impl Projects {
    pub fn of(scope: &Scope) -> Self {
        let mut all = Vec::new();
        for project in scope.projects() {
            let workspace = &project.workspace;
            if workspace.brains.is_empty() && workspace.common_dir.is_none() {
                continue;
            }
            let folder = workspace.base().to_string_lossy();
            all.push(KnownProject {
                id: short_hash(&*folder, ID_LENGTH),
                name: scope.name_of(project),
                label: scope.redactor.redacted(&folder).into_owned(),
                whereabouts: Whereabouts::Folder(workspace.base().to_owned()),
                standing_place: OnceCell::new(),
            });
        }
        let mut places: Vec<(&u64, &Place)> = scope.places.iter().collect();
        places.sort_by_key(|(_, place)| place.tree());
        for (key, place) in places {
            let Some(name) = scope.project_name(*key) else { continue };
            match all.iter_mut().find(|known| known.name == name).map(|known| &mut known.whereabouts) {
                Some(Whereabouts::Places(its_places)) => its_places.push(place.clone()),
                Some(Whereabouts::Folder(_)) => {}
                None => all.push(KnownProject {
                    id: short_hash(name, ID_LENGTH),
                    name: name.to_owned(),
                    label: name.to_owned(),
                    whereabouts: Whereabouts::Places(vec![place.clone()]),
                    standing_place: OnceCell::new(),
                }),
            }
        }
        shorten_labels(&mut all);
        Self(all)
    }

    /// Those that have a brain come first.
    pub fn in_order(&self) -> Vec<&KnownProject> {
        let mut all = Vec::from_iter(&self.0);
        all.sort_by_cached_key(|known| {
            (matches!(known.whereabouts, Whereabouts::Places(_)), known.label.to_lowercase())
        });
        all
    }

    /// A project went by its name until it got a brain, and links from that time still find it.
    pub fn with_id(&self, id: &str) -> Result<&KnownProject> {
        let by_name = || self.named(&self.0.iter().find(|known| short_hash(&known.name, ID_LENGTH) == id)?.name);
        self.0
            .iter()
            .find(|known| known.id == id)
            .or_else(by_name)
            .ok_or_else(|| Error::new("That project is not known here").hint("Choose one at the top."))
    }

    pub fn in_folder(&self, wanted: &Path) -> Option<&KnownProject> {
        self.0.iter().find(|known| matches!(&known.whereabouts, Whereabouts::Folder(folder) if folder == wanted))
    }

    /// Of several, one that is no package of another.
    pub fn named(&self, name: &str) -> Option<&KnownProject> {
        let depth = |known: &&KnownProject| match &known.whereabouts {
            Whereabouts::Folder(folder) => folder.components().count(),
            Whereabouts::Places(_) => 0,
        };
        self.0.iter().filter(|known| known.name == name).min_by_key(depth)
    }
}

/// Cuts each label, which is a path, to the fewest last parts with which no other ends.
fn shorten_labels(all: &mut [KnownProject]) {
    let mut how_many_end_so: HashMap<String, usize> = HashMap::new();
    for ending in all.iter().flat_map(|known| endings(&known.label)) {
        *how_many_end_so.entry(ending.to_owned()).or_default() += 1;
    }
    for known in all {
        let own = endings(&known.label).find(|ending| how_many_end_so[*ending] == 1);
        known.label = own.unwrap_or(&known.label).to_owned();
    }
}

/// The shortest first.
fn endings(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices(['/', '\\']).map(|(at, _)| &path[at + 1..]).chain([path]).filter(|ending| !ending.is_empty())
}
