//! Which brains a command reads. With one brain, every answer is that brain.
//!
//! | Method | Gives | For |
//! |---|---|---|
//! | [`Project::brain`] | The working directory's | Editing one brain |
//! | [`Project::brains_at_hand`] | That one, the root's, and those of the files that are worked on | Briefings and hooks |
//! | [`Project::brains`] | All from the working directory up to the root, and down | Searching, listing, checking |
//!
//! `--brain` overrides all three. `destination.rs` says which brain new knowledge goes to.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Project;
use crate::error::{Error, Result};
use crate::files;
use crate::files::repository::RepositoryFolders;
use crate::store::state;
use crate::text::normalize::kebab;
use crate::workspace::{BrainFile, changes, sparse};

impl Project {
    /// The named brain, else every brain in reach, those of the nearest folder first.
    pub fn brains(&self) -> Result<Vec<BrainFile>> {
        let workspace = &self.workspace;
        if let Some(wanted) = &self.wanted {
            return match workspace.named(wanted)? {
                Some(brain) if brain.path.is_file() => Ok(vec![brain]),
                _ => Err(self.no_brain_called(wanted)),
            };
        }
        let mut brains = workspace.brains.clone();
        if workspace.base() != workspace.root {
            add_new(&mut brains, workspace.brains_over(&workspace.cwd));
            add_new(&mut brains, workspace.root_brains());
        }
        let below = self.known_packages().iter().filter(|package| package.starts_with(workspace.base()));
        add_new(&mut brains, self.brains_of(below));
        Ok(brains)
    }

    /// As [`Self::brains`], with those that are new to both git and this machine. It waits for git's status.
    pub fn brains_with_untracked(&self) -> Result<Vec<BrainFile>> {
        let mut brains = self.brains()?;
        if self.wanted.is_none() {
            let packages = self.uncommitted_packages();
            add_new(&mut brains, self.brains_of(packages.iter().filter(|own| own.starts_with(self.workspace.base()))));
        }
        Ok(brains)
    }

    /// The brains that bear on the work, the one that it is most about first: the working directory's package's, the
    /// root's, and those of the files in hand. With no file in hand and no package, the changed files stand in.
    pub fn brains_at_hand(&self) -> Result<Vec<BrainFile>> {
        if self.wanted.is_some() {
            return self.brains();
        }
        let workspace = &self.workspace;
        let mut brains = workspace.brains_over(&workspace.cwd);
        let is_in_package = !brains.is_empty();
        add_new(&mut brains, workspace.root_brains());
        match &*self.in_hand.borrow() {
            Some(files) => add_new(&mut brains, self.brains_over_any(files)),
            None if !is_in_package && self.has_packages() => add_new(&mut brains, self.changed_packages()),
            None => {}
        }
        Ok(if brains.is_empty() { workspace.brains.clone() } else { brains })
    }

    /// The brains at hand for a briefing that was asked for. It fails if none comes first.
    pub fn brains_to_brief(&self) -> Result<Vec<BrainFile>> {
        let workspace = &self.workspace;
        let brains = self.brains_at_hand()?;
        let is_unclear = match &brains[..] {
            [] => return Err(self.no_brain()),
            [_] => false,
            [first, second, ..] => workspace.package_of(&first.path) == workspace.package_of(&second.path),
        };
        // Where nothing points to a package, all of the root's folder are at hand.
        let is_unguided = || workspace.brains_over(&workspace.cwd).is_empty() && workspace.root_brains().is_empty();
        if is_unclear || (brains.len() > 1 && is_unguided() && self.changed_packages().is_empty()) {
            return Err(workspace.which_brain());
        }
        for brain in &brains {
            sparse::ensure_checked_out(workspace, Some(brain))?;
        }
        Ok(brains)
    }

    /// The one brain that a command is about.
    pub fn brain(&self) -> Result<BrainFile> {
        match &self.brain_candidates()?[..] {
            [brain] => sparse::ensure_checked_out(&self.workspace, Some(brain)).map(|()| brain.clone()),
            [] => Err(self.no_brain()),
            _ => Err(self.workspace.which_brain()),
        }
    }

    /// The brains that [`Self::brain`] could mean.
    pub fn brain_candidates(&self) -> Result<Vec<BrainFile>> {
        let workspace = &self.workspace;
        if self.wanted.is_some() {
            return self.brains();
        }
        let nearest = workspace.nearest_brains(&workspace.cwd);
        if !nearest.is_empty() {
            return Ok(nearest);
        }
        // A package's brain that was begun from the root is remembered there, but is no rival to the root's.
        let mut brains = workspace.brains.clone();
        brains.retain(|brain| workspace.package_around(&brain.path).is_none());
        Ok(if brains.is_empty() { workspace.brains.clone() } else { brains })
    }

    /// Says which files the caller is dealing with, from the root. Their packages' brains are then at hand.
    pub fn take_in_hand<'a>(&self, paths: impl IntoIterator<Item = &'a String>) {
        self.in_hand.replace(Some(paths.into_iter().cloned().collect()));
    }

    /// Whether any package is known to have a brain.
    pub fn has_packages(&self) -> bool {
        self.workspace.has_named_packages() || !self.known_packages().is_empty()
    }

    /// The brains of the packages that this branch or working tree changes.
    fn changed_packages(&self) -> Vec<BrainFile> {
        self.brains_over_any(self.changed.get_or_init(|| changes::on_branch(&self.workspace)))
    }

    /// The brains of the packages that hold any of `paths`, which are from the root.
    fn brains_over_any(&self, paths: &BTreeSet<String>) -> Vec<BrainFile> {
        let mut brains = Vec::new();
        for folder in folders_of(paths) {
            add_new(&mut brains, self.workspace.brains_over(&self.workspace.root.join(folder)));
        }
        brains
    }

    /// The packages with a folder of brains that git tracks, or that was used on this machine.
    fn known_packages(&self) -> &BTreeSet<PathBuf> {
        self.packages.get_or_init(|| {
            let workspace = &self.workspace;
            if workspace.common_dir.is_none() {
                return BTreeSet::new();
            }
            let mut packages = workspace.tracked_packages();
            let is_inside = |folder: &PathBuf| folder.starts_with(&workspace.root) && *folder != workspace.root;
            packages.extend(state::known_projects(&self.env.sidecar).into_iter().filter(is_inside));
            let remembered = workspace.brains.iter().filter_map(|brain| workspace.package_around(&brain.path));
            packages.extend(remembered.map(Path::to_owned));
            packages.retain(|package| !self.brains_of([package]).is_empty());
            packages
        })
    }

    fn uncommitted_packages(&self) -> BTreeSet<PathBuf> {
        self.workspace.packages_around(&changes::uncommitted(&self.workspace.root).unwrap_or_default())
    }

    /// The brains in the packages' own folders.
    fn brains_of<'a>(&self, packages: impl IntoIterator<Item = &'a PathBuf>) -> Vec<BrainFile> {
        let mut brains = Vec::new();
        for package in packages {
            let is_own = |brain: &BrainFile| self.workspace.package_around(&brain.path) == Some(package);
            brains.extend(self.workspace.brains_over(package).into_iter().filter(is_own));
        }
        brains
    }

    /// The brain of another folder of the repository that has `name`, or whose package has. It is never a file's path.
    pub fn far_brain_called(&self, name: &str) -> Result<Option<BrainFile>> {
        let workspace = &self.workspace;
        let mut brains = workspace.root_brains();
        add_new(&mut brains, workspace.brains.clone());
        add_new(&mut brains, self.brains_of(self.known_packages().union(&self.uncommitted_packages())));
        let bare = name.trim_end_matches(".md").trim_end_matches('/');
        let package = |brain: &BrainFile| workspace.package_of(&brain.path).map(|folder| workspace.relative(&folder));
        let readings: [&dyn Fn(&BrainFile) -> bool; 3] = [
            &|brain| package(brain).is_some_and(|folder| folder == bare),
            &|brain| brain.label() == bare || (!bare.contains('/') && kebab(&brain.name) == kebab(bare)),
            &|brain| package(brain).is_some_and(|folder| files::file_name(Path::new(&folder)) == bare),
        ];
        for is_meant in readings {
            match brains.iter().filter(|brain| is_meant(brain)).collect::<Vec<_>>()[..] {
                [] => {}
                [brain] => return Ok(Some(brain.clone())),
                ref several => {
                    let paths: String =
                        several.iter().map(|own| format!("\n  {}", workspace.shown(&own.path))).collect();
                    return Err(Error::new(format!("Several brains are called `{name}`:{paths}"))
                        .hint("Name one by its package's folder, from the root."));
                }
            }
        }
        Ok(None)
    }

    /// What names `brain` from here, to `--brain` and to the MCP tools.
    pub fn label(&self, brain: &BrainFile) -> String {
        let workspace = &self.workspace;
        let label = brain.label();
        let Some(package) = workspace.package_around(&brain.path).filter(|_| brain.home != workspace.folder) else {
            return label;
        };
        let mut others = workspace.brains.iter().cloned().chain(self.brains_of(self.known_packages()));
        if others.any(|other| other != *brain && other.label() == label) { workspace.relative(package) } else { label }
    }

    /// Takes `name` as the value of `--brain`.
    pub fn want(&mut self, name: String) -> Result<()> {
        let found = match self.workspace.named(&name) {
            Ok(None) => self.far_brain_called(&name)?,
            // An unclear name is reported by the command that needs the brain.
            found => found.ok().flatten(),
        };
        self.wanted = Some(name);
        let Some(brain) = found else { return Ok(()) };
        self.workspace.turn_to(&brain);
        if brain.path.is_file() && self.brains().ok().as_deref() != Some(std::slice::from_ref(&brain)) {
            self.wanted = Some(brain.path.to_string_lossy().into_owned());
        }
        Ok(())
    }

    /// The same project as it is seen from the folder of `brain`, whose paths start at its package.
    pub fn seen_from(&self, brain: &BrainFile) -> Result<Self> {
        let mut project = Self::open(self.env.clone(), &self.workspace.cwd, None)?;
        project.workspace.turn_to(brain);
        project.last_redactor = self.last_redactor.clone();
        Ok(project)
    }

    /// For an agent whose shell has left its project's brains behind, the project that it still works for. That is the
    /// repository of which this is a submodule, or the one at `served`, where the agent says it was started.
    pub fn or_enclosing(self, served: Option<&Path>) -> Self {
        let workspace = &self.workspace;
        if !workspace.brains.is_empty() {
            return self;
        }
        let served = served.and_then(|folder| dunce::canonicalize(folder).ok());
        let is_astray = |served: &PathBuf| workspace.common_dir.is_none() || workspace.root.starts_with(served);
        let mut outer = superprojects(&workspace.root);
        outer.extend(served.filter(|served| is_astray(served) && *served != workspace.root));
        for folder in outer {
            let Ok(mut project) = Self::open(self.env.clone(), &folder, self.wanted.clone()) else { continue };
            // Another worktree of the same clone is on a branch of its own.
            let is_same_clone = workspace.common_dir.is_some() && project.workspace.common_dir == workspace.common_dir;
            if !project.workspace.brains.is_empty() && !is_same_clone {
                project.workspace.cwd = workspace.cwd.clone();
                return project;
            }
        }
        self
    }

    fn no_brain_called(&self, wanted: &str) -> Error {
        if let Err(hidden) = sparse::ensure_checked_out(&self.workspace, None) {
            return hidden;
        }
        let mut brains = self.workspace.brains.clone();
        add_new(&mut brains, self.brains_of(self.known_packages()));
        let known =
            if brains.is_empty() { String::new() } else { format!("The brains here are: {}. ", self.labels(&brains)) };
        Error::new(format!("There is no brain called `{wanted}`"))
            .hint(format!("{known}`brain save --new --brain NAME` creates one."))
    }

    pub fn no_brain(&self) -> Error {
        if let Err(hidden) = sparse::ensure_checked_out(&self.workspace, None) {
            return hidden;
        }
        let of_packages = self.brains_of(self.known_packages());
        let hint = if of_packages.is_empty() {
            "Run `brain save` to create one.".to_owned()
        } else {
            format!("Name a package's with --brain: {}. Or run `brain save` to create one.", self.labels(&of_packages))
        };
        Error::new(format!("There is no brain in {}", self.workspace.folder.display())).hint(hint)
    }

    /// As a list for a message.
    pub fn labels(&self, brains: &[BrainFile]) -> String {
        brains.iter().map(|brain| self.label(brain)).collect::<Vec<_>>().join(", ")
    }
}

/// The folders that hold the repository at `root` as a submodule, and that one in turn, the nearest first.
fn superprojects(root: &Path) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    let mut inner = root.to_owned();
    while let Some(parent) = inner.parent()
        && let Some(outer) = RepositoryFolders::around(parent)
        && outer.has_submodule_at(&inner)
    {
        folders.push(parent.to_owned());
        inner = outer.root;
    }
    folders
}

/// The folders that directly hold `paths`, each once. A path that ends in a slash is a folder itself.
pub(super) fn folders_of<'a>(paths: impl IntoIterator<Item = &'a String>) -> BTreeSet<&'a str> {
    paths.into_iter().map(|path| path.rsplit_once('/').map_or("", |(folder, _)| folder)).collect()
}

pub(super) fn add_new(brains: &mut Vec<BrainFile>, more: Vec<BrainFile>) {
    for brain in more {
        if !brains.contains(&brain) {
            brains.push(brain);
        }
    }
}
