//! A branch beside the base that it will be merged into, and a brain as each has it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::error::Result;
use crate::git::{Git, ObjectId};
use crate::memory::redactions::Redactions;
use crate::memory::{Brain, Compacted};
use crate::project::Project;
use crate::workspace::BrainFile;

#[derive(Clone, Copy)]
pub struct Branch {
    pub base: ObjectId,
    /// Where the two parted.
    pub fork: ObjectId,
    /// `None` for the working tree.
    pub head: Option<ObjectId>,
}

impl Branch {
    /// The working tree, beside the revision `base`.
    pub fn checked_out(git: &Git, base: &str) -> Result<Self> {
        git.allow_fetching();
        let base = git.resolve(base)?;
        Ok(Self { base, fork: git.common_ancestor(base, git.resolve("HEAD")?)?, head: None })
    }

    /// The packages in reach whose own folder of brains either side has changed. The working tree may lack them.
    pub fn packages_with_changed_brains(&self, project: &Project) -> Result<BTreeSet<PathBuf>> {
        let (workspace, git) = (&project.workspace, project.git()?);
        let tips = [Some(self.base), self.head.or_else(|| git.head())];
        let steps: Vec<_> = tips.into_iter().flatten().map(|tip| (Some(self.fork), tip)).collect();
        // This is not worth a fetch of every folder that has changed.
        let changed = git.without_fetching(|| git.changed_files(&steps)).unwrap_or_default();
        let mut packages = workspace.packages_around(&changed);
        packages.retain(|package| package.starts_with(workspace.base()));
        Ok(packages)
    }

    /// Where this clone cannot tell where the two parted, they are taken to have parted at `base`.
    pub(super) fn between(git: &Git, base: ObjectId, head: Option<ObjectId>) -> Self {
        let fork = head.or_else(|| git.head()).and_then(|tip| git.common_ancestor(base, tip).ok());
        Self { base, fork: fork.unwrap_or(base), head }
    }
}

/// A brain at the fork, on the base and on the branch, none with a text that another has redacted since.
pub struct Versions {
    pub common: Brain,
    pub base: Brain,
    pub own: Brain,
}

impl Versions {
    pub fn read(project: &Project, file: &BrainFile, branch: &Branch) -> Result<Self> {
        let common = Brain::read_at(project, file, branch.fork)?;
        let base = Brain::read_at(project, file, branch.base)?;
        let own = match branch.head {
            Some(commit) => Brain::read_at(project, file, commit)?,
            None => Brain::read(project, file, Compacted::All)?,
        };
        let mut redactions = Redactions::default();
        redactions.learn(&common.model, &base.model);
        redactions.learn(&common.model, &own.model);
        redactions.learn(&base.model, &own.model);
        let redactor = redactions.redactor()?;
        let masked = |brain: Brain| match &redactor {
            Some(redactor) => Brain::of(brain.files, redactor, Compacted::All),
            None => brain,
        };
        Ok(Self { common: masked(common), base: masked(base), own: masked(own) })
    }
}
