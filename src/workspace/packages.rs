//! The packages of a monorepo that have a brain: in a folder of their own, or in the root's folder under their name.
//!
//! Nothing here walks the tree. A package's own folder is found from a path inside the package, or in git's index.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::brain_file::brains_in;
use super::find::FOLDER;
use super::{BrainFile, Workspace};
use crate::files;
use crate::text::normalize::kebab;
use crate::text::word_list::is_listed;

/// A folder with one of these is a package, so the folders inside it are its parts.
const MANIFESTS: &str = "package.json Cargo.toml go.mod pyproject.toml setup.py pom.xml build.gradle \
    build.gradle.kts composer.json Gemfile mix.exs pubspec.yaml Package.swift deno.json project.json";
/// What these hold is not the project's own.
const FOREIGN_FOLDERS: &str = "node_modules target vendor dist build venv";

/// A brain of the root's folder, and the package that it is named after.
pub(super) struct NamedPackage {
    brain: PathBuf,
    folder: PathBuf,
}

impl Workspace {
    /// The folder of the package that the brain at `brain` describes. `None` for one that describes the whole project.
    pub fn package_of(&self, brain: &Path) -> Option<PathBuf> {
        let named = || self.named_packages().iter().find(|named| named.brain == brain);
        self.package_around(brain).map(Path::to_owned).or_else(|| Some(named()?.folder.clone()))
    }

    /// The package in whose own folder of brains `brain` lies.
    pub fn package_around<'a>(&self, brain: &'a Path) -> Option<&'a Path> {
        let package = brain.ancestors().find(|folder| folder.ends_with(FOLDER))?.ancestors().nth(2)?;
        Some(package).filter(|package| package.starts_with(&self.root) && *package != self.root)
    }

    /// `listed`, a path or glob in the brain at `brain`, from the root. `None` unless it starts at a package.
    pub fn listed_from_root(&self, brain: &Path, listed: &str) -> Option<String> {
        let package = self.relative(self.package_around(brain)?) + "/";
        (!listed.starts_with(&package)).then(|| package + listed.trim_start_matches("./"))
    }

    /// Whether the brain at `brain` is the root's, or that of a package which holds `path` or lies in it.
    pub fn may_describe(&self, brain: &Path, path: &str) -> bool {
        let path = self.root.join(path);
        self.package_of(brain).is_none_or(|package| path.starts_with(&package) || package.starts_with(&path))
    }

    /// The brains of the root's folder, and those that were saved to a place of the user's choice.
    fn brains_of_root_folder(&self) -> Vec<BrainFile> {
        let mut brains = if self.base() == self.root { Vec::new() } else { brains_in(&self.root.join(FOLDER)) };
        for brain in &self.brains {
            if self.package_around(&brain.path).is_none() && !brains.contains(brain) {
                brains.push(brain.clone());
            }
        }
        brains
    }

    /// The brains that describe the whole project.
    pub fn root_brains(&self) -> Vec<BrainFile> {
        let mut brains = self.brains_of_root_folder();
        brains.retain(|brain| self.package_of(&brain.path).is_none());
        brains
    }

    /// Whether some brains of the root's folder are named after packages.
    pub fn has_named_packages(&self) -> bool {
        !self.named_packages().is_empty()
    }

    /// The brains of the packages that hold `path`, the innermost first.
    pub fn brains_over(&self, path: &Path) -> Vec<BrainFile> {
        let mut brains = Vec::new();
        for folder in path.ancestors().take_while(|folder| folder.starts_with(&self.root) && *folder != self.root) {
            if folder.join(FOLDER).is_dir() {
                brains.extend(brains_in(&folder.join(FOLDER)));
            }
            // A submodule or a nested worktree is a project of its own.
            if !brains.is_empty() && folder.join(".git").exists() {
                brains.clear();
            }
            let named = self.named_packages().iter().filter(|named| named.folder == folder);
            brains.extend(named.map(|named| BrainFile::at(named.brain.clone())));
        }
        brains
    }

    /// The brains of the innermost package that holds `path`.
    pub fn nearest_brains(&self, path: &Path) -> Vec<BrainFile> {
        let mut brains = self.brains_over(path);
        let innermost = brains.first().and_then(|brain| self.package_of(&brain.path));
        brains.retain(|brain| self.package_of(&brain.path) == innermost);
        brains
    }

    /// Whether git's index may list a brain in a package's own folder. This does not parse the index.
    fn may_track_package_brains(&self) -> bool {
        self.git().is_some_and(|git| git.index_may_hold(&format!("/{FOLDER}/")))
    }

    /// The packages in whose own folder of brains git tracks a file.
    pub fn tracked_packages(&self) -> BTreeSet<PathBuf> {
        let Some(git) = self.git().filter(|_| self.may_track_package_brains()) else { return BTreeSet::new() };
        let staged = git.staged(|path| path.contains(FOLDER)).unwrap_or_default();
        self.packages_around(staged.iter().map(|file| &file.path))
    }

    /// The packages in whose own folder of brains one of `paths`, which are from the root, lies.
    pub fn packages_around<'a>(&self, paths: impl IntoIterator<Item = &'a String>) -> BTreeSet<PathBuf> {
        let in_folder = paths.into_iter().filter(|path| path.contains(FOLDER));
        in_folder.filter_map(|path| self.package_around(&self.root.join(path)).map(Path::to_owned)).collect()
    }

    /// Makes the folder of `brain` the one that is worked in, as if the working directory had led to it.
    pub fn turn_to(&mut self, brain: &BrainFile) {
        let is_in_reach = brain.home == self.root.join(FOLDER)
            || self.package_around(&brain.path).is_some_and(|package| self.cwd.starts_with(package))
            || self.brains_over(brain.dir()).contains(brain);
        if brain.home != self.folder && brain.home.ends_with(FOLDER) && is_in_reach {
            self.folder = brain.home.clone();
            self.brains = brains_in(&self.folder);
            self.add_remembered();
        }
    }

    /// A project's only brain is the root's whatever it is called, so it costs no look at any folder.
    fn named_packages(&self) -> &[NamedPackage] {
        self.named_packages.get_or_init(|| {
            let mut brains = self.brains_of_root_folder();
            brains.retain(|brain| brain.home == self.root.join(FOLDER));
            if brains.len() < 2 {
                return Vec::new();
            }
            let project_names = self.project_names();
            brains.retain(|brain| !project_names.contains(&kebab(&brain.label())));
            let folders = likely_packages(&self.root);
            let named = |brain: BrainFile| {
                Some(NamedPackage { folder: folder_named_by(&brain, &self.root, &folders)?, brain: brain.path })
            };
            brains.into_iter().filter_map(named).collect()
        })
    }

    /// A brain that is called after the project is the root's, even if some folder is called so too.
    fn project_names(&self) -> Vec<String> {
        let main_tree = self.common_dir.as_deref().and_then(Path::parent).unwrap_or(&self.root);
        let mut names = vec![kebab(files::file_name(&self.root)), kebab(files::file_name(main_tree))];
        if let Some(origin) = self.git().and_then(|git| git.origin_url()) {
            let last = origin.trim_end_matches('/').rsplit(['/', ':']).next().unwrap_or_default();
            names.push(kebab(last.trim_end_matches(".git")));
        }
        names
    }
}

/// The folder that the brain's label spells from the root, else the one among `folders` that has its name.
/// For a brain in a sub-folder, the sub-folder's name counts before its own.
fn folder_named_by(brain: &BrainFile, root: &Path, folders: &[PathBuf]) -> Option<PathBuf> {
    let label = brain.label();
    let spelled = |path: &str| Some(root.join(path)).filter(|folder| folder.is_dir());
    let Some((sub_folder, name)) = label.rsplit_once('/') else { return best_called(&label, folders) };
    spelled(&label)
        .or_else(|| spelled(sub_folder).filter(|_| sub_folder.contains('/')))
        .or_else(|| best_called(files::file_name(Path::new(sub_folder)), folders))
        .or_else(|| best_called(name, folders))
}

/// Of several folders with that name, one with a manifest wins, and then the outermost. A tie names none.
fn best_called(name: &str, folders: &[PathBuf]) -> Option<PathBuf> {
    let name = kebab(name);
    let rank = |folder: &&PathBuf| (!has_manifest(folder), folder.components().count());
    let mut called: Vec<&PathBuf> = folders.iter().filter(|folder| kebab(files::file_name(folder)) == name).collect();
    called.sort_by_cached_key(rank);
    match called[..] {
        [best, second, ..] if rank(&best) == rank(&second) => None,
        [best, ..] => Some(best.clone()),
        [] => None,
    }
}

/// The folders at the top, those inside one that only groups packages, and those of an npm scope there.
fn likely_packages(root: &Path) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for top in sub_folders(root) {
        let grouped = if has_manifest(&top) { Vec::new() } else { sub_folders(&top) };
        for scope in grouped.iter().filter(|folder| files::file_name(folder).starts_with('@')) {
            folders.extend(sub_folders(scope));
        }
        folders.extend(grouped);
        folders.push(top);
    }
    folders
}

/// No link is followed.
fn sub_folders(folder: &Path) -> Vec<PathBuf> {
    let is_own = |name: &str| !name.starts_with('.') && !is_listed(name, FOREIGN_FOLDERS);
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    folders.map(|entry| entry.path()).filter(|path| is_own(files::file_name(path))).collect()
}

fn has_manifest(folder: &Path) -> bool {
    MANIFESTS.split_whitespace().any(|name| folder.join(name).exists())
}
