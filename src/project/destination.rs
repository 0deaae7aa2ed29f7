//! Which brain of a monorepo new knowledge goes to. The first of these that says anything decides:
//!
//! 1. `--brain`.
//! 2. The working directory, if it is in a package with a brain.
//! 3. The files that the record names, if all lie in one such package.
//! 4. The session's notes, if all were made for one brain.
//! 5. If the record names none, the uncommitted files, else the branch's, if all lie in one such package.
//! 6. The root's brain.

use std::collections::BTreeSet;
use std::path::Path;

use super::Project;
use super::brains::{add_new, folders_of};
use crate::error::Result;
use crate::files;
use crate::plan::Record;
use crate::store::drafts::Draft;
use crate::workspace::{BrainFile, changes};

/// Work on one package changes these at the root, so they do not make it work on the whole.
const LOCK_FILE_ENDINGS: [&str; 5] = [".lock", ".lockb", "-lock.json", "-lock.yaml", ".sum"];

/// A brain that was chosen for the user. Front ends say so, or ask.
#[derive(Clone)]
pub struct Destination {
    pub brain: BrainFile,
    /// Completes "…, as".
    pub reason: &'static str,
    /// The others that the work could be meant for.
    pub rivals: Vec<BrainFile>,
}

/// The packages that some files lie in.
#[derive(Default)]
struct Touched {
    brains: Vec<BrainFile>,
    has_other_files: bool,
}

impl Project {
    /// Where `record` goes, with the `notes` of its session. `None` where [`Self::brain`] has the only answer, or
    /// where there is none but to ask.
    pub fn destination(&self, record: &Record, notes: &[Draft]) -> Option<Destination> {
        let workspace = &self.workspace;
        if self.wanted.is_some() {
            return None;
        }
        match &workspace.nearest_brains(&workspace.cwd)[..] {
            [] => {}
            [brain] if brain.home != workspace.folder || workspace.base() == workspace.root => {
                let reason = "the working directory is in its package";
                return Some(Destination { brain: brain.clone(), reason, rivals: Vec::new() });
            }
            _ => return None,
        }
        if !self.has_packages() {
            return None;
        }

        let of_root = workspace.root_brains();
        let touched = self.touched_by(record);
        let noted: BTreeSet<_> = notes.iter().map(|draft| self.brain_of(draft).map(|brain| brain.path)).collect();
        let is_all_noted_for_root = noted == BTreeSet::from([None]);
        let names_its_package = !self.named_files(record).is_empty() && !touched.has_other_files;
        let (brain, reason) = match (&Vec::from_iter(noted)[..], &touched.brains[..], &of_root[..]) {
            (_, [package], _) if names_its_package => (package.clone(), "the files are in its package"),
            ([Some(path)], _, _) => (BrainFile::at(path.clone()), "the session's notes were made for it"),
            (_, _, [root]) if is_all_noted_for_root => (root.clone(), "the session's notes were made for it"),
            // Those notes begin the root's brain.
            (_, _, []) if is_all_noted_for_root && workspace.brains.is_empty() => return None,
            (_, [package], _) if !touched.has_other_files => (package.clone(), "the files are in its package"),
            (_, _, [root]) => (root.clone(), "it is the root's, and the work is not within one package"),
            _ => return None,
        };
        let mut rivals = of_root;
        add_new(&mut rivals, touched.brains);
        rivals.retain(|rival| *rival != brain);
        Some(Destination { brain, reason, rivals })
    }

    /// As [`Self::destination`], for a session that ran earlier in the folder `ran_in`, which is from the root. What
    /// it noted and did counts, wherever it is reviewed from.
    pub fn destination_of_past(&self, record: &Record, notes: &[Draft], ran_in: Option<&Path>) -> Option<Destination> {
        let workspace = &self.workspace;
        if self.wanted.is_some() || !self.has_packages() {
            return None;
        }
        let around = ran_in.map(|folder| workspace.nearest_brains(&workspace.root.join(folder))).unwrap_or_default();
        let touched = self.touched(&self.named_files(record));
        let noted = notes.iter().find_map(|draft| self.brain_of(draft));
        let is_noted_for_root = notes.iter().any(|draft| !draft.is_of_first_release());
        let (brain, reason) = match (noted, &around[..], &touched.brains[..], &workspace.root_brains()[..]) {
            (Some(brain), ..) => (brain, "the session's notes were made for it"),
            (_, _, _, [root]) if is_noted_for_root => (root.clone(), "the session's notes were made for it"),
            (_, [package], ..) => (package.clone(), "the session ran in its package"),
            (_, _, [package], _) if !touched.has_other_files => (package.clone(), "the files are in its package"),
            (_, _, _, [root]) if ran_in.is_some() => (root.clone(), "it is the root's"),
            _ => return None,
        };
        Some(Destination { brain, reason, rivals: Vec::new() })
    }

    /// From now on the project is about the brain of `destination`.
    pub fn settle_on(&mut self, destination: &Destination) -> Result<()> {
        self.is_chosen_for_user = true;
        self.want(destination.brain.path.to_string_lossy().into_owned())
    }

    /// The same project, settled on `destination`.
    pub fn settled_on(&self, destination: &Destination) -> Result<Self> {
        let mut project = self.seen_from(&destination.brain)?;
        project.settle_on(destination)?;
        Ok(project)
    }

    /// Says where something goes and why.
    pub fn announcement(&self, destination: &Destination) -> String {
        format!("This goes to the brain `{}`, as {}.", self.label(&destination.brain), destination.reason)
    }

    fn touched_by(&self, record: &Record) -> Touched {
        let named = self.named_files(record);
        let uncommitted = || changes::uncommitted(&self.workspace.root).unwrap_or_default();
        let on_branch = || changes::on_branch(&self.workspace);
        let sources: [&dyn Fn() -> BTreeSet<String>; 3] = [&|| named.clone(), &uncommitted, &on_branch];
        let mut readings = sources.into_iter().map(|paths| self.touched(&paths()));
        readings.find(|touched| !touched.brains.is_empty() || touched.has_other_files).unwrap_or_default()
    }

    /// `paths` are from the root. Brains and lock files say nothing.
    fn touched(&self, paths: &BTreeSet<String>) -> Touched {
        let says_something = |path: &&String| {
            !path.contains(files::BRAIN_FOLDER) && !LOCK_FILE_ENDINGS.iter().any(|ending| path.ends_with(ending))
        };
        let mut touched = Touched::default();
        for folder in folders_of(paths.iter().filter(says_something)) {
            let nearest = self.workspace.nearest_brains(&self.workspace.absolute(&self.workspace.root.join(folder)));
            touched.has_other_files |= nearest.is_empty();
            add_new(&mut touched.brains, nearest);
        }
        touched
    }

    /// The paths among a record's files and scopes. A scope counts as a folder, as it may name a package as a whole.
    /// One without a slash is an identifier, unless the root has something of that name.
    fn named_files(&self, record: &Record) -> BTreeSet<String> {
        let workspace = &self.workspace;
        let is_path = |scope: &&String| {
            scope.contains('/') || workspace.boundary().metadata(&workspace.root.join(scope)).is_some()
        };
        let listed = record.files.iter().flatten().chain(&record.references).chain(&record.key_files);
        let scopes = record.items().flat_map(|new| &new.about).filter(is_path);
        listed.map(|file| file.path.clone()).chain(scopes.map(|scope| format!("{scope}/"))).collect()
    }
}
