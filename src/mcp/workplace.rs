//! Which project a call is about: the worktree where the session works, and the brain that it names there.
//!
//! Invariant: the server runs outside the agent's sandbox, so nothing that the agent says can take it out of the
//! repository that it was started in.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::files;
use crate::git::{Git, worktrees};
use crate::project::{Env, Project};
use crate::store::live::LastWorktree;
use crate::text::normalize;

/// Where the server was started.
pub struct Workplace {
    env: Env,
    folder: PathBuf,
    root: PathBuf,
    common_dir: Option<PathBuf>,
    /// The `--brain` that the user gave, which may be a path.
    brain: Option<String>,
}

impl Workplace {
    pub fn of(project: &Project) -> Self {
        let workspace = &project.workspace;
        Self {
            env: project.env.clone(),
            folder: workspace.cwd.clone(),
            root: workspace.root.clone(),
            common_dir: workspace.common_dir.clone(),
            brain: project.wanted.clone(),
        }
    }

    /// The project where `session` works. `brain` is the agent's word for one of its brains.
    pub fn open(&self, session: &str, brain: Option<&str>) -> Result<Project> {
        let mut project = Project::open(self.env.clone(), &self.folder_of(session)?, self.brain.clone())?;
        if let Some(name) = brain {
            project.want(wanted_by_name(&project, name)?)?;
        }
        Ok(project)
    }

    /// The folder of the session's worktree that answers to the one where the server was started, which in a
    /// monorepo is a package.
    fn folder_of(&self, session: &str) -> Result<PathBuf> {
        let Some(common_dir) = &self.common_dir else { return Ok(self.folder.clone()) };
        let root = self.worktree_of(common_dir, session).ok_or_else(|| {
            Error::new(format!("The worktree {} is gone", self.root.display()))
                .hint("Start the agent again in the repository.")
        })?;
        let same_folder = root.join(self.folder.strip_prefix(&self.root).unwrap_or(Path::new("")));
        // On another branch the folder may be missing, or be a link.
        let is_there = dunce::canonicalize(&same_folder).is_ok_and(|real| real == same_folder && real.is_dir());
        Ok(if is_there { same_folder } else { root })
    }

    /// The worktree where the hooks last saw the session. Failing that it is the server's own, and once that is
    /// removed, the main one.
    fn worktree_of(&self, common_dir: &Path, session: &str) -> Option<PathBuf> {
        if let Some(last) = LastWorktree::of(&self.env.sidecar, common_dir, session)
            && let Some(root) = worktrees::roots(common_dir).into_iter().find(|root| last.is(root))
        {
            return Some(root);
        }
        let fallbacks = [Some(self.root.as_path()), common_dir.parent()];
        fallbacks.into_iter().flatten().find(|root| worktrees::is_root_of(common_dir, root)).map(Path::to_owned)
    }

    /// The root of `project`, if that is not where the server was started.
    pub fn moved_to(&self, project: &Project) -> Option<String> {
        (project.workspace.root != self.root).then(|| files::slashed(&project.workspace.root))
    }

    /// A file's path from the root of whichever worktree holds it, else whole. The file is not looked at.
    pub fn path_from_root(&self, project: &Project, typed: &str) -> String {
        let path = project.workspace.absolute(Path::new(typed));
        let mut roots = self.common_dir.as_deref().map(worktrees::roots).unwrap_or_default();
        roots.push(project.workspace.root.clone());
        // One worktree may lie inside another.
        let inside = roots.iter().filter_map(|root| path.strip_prefix(root).ok());
        files::slashed(inside.min_by_key(|inside| inside.as_os_str().len()).unwrap_or(&path))
    }
}

/// `name` as `--brain` would take it, in a form that cannot be read as the path of any other file.
fn wanted_by_name(project: &Project, name: &str) -> Result<String> {
    let workspace = &project.workspace;
    let is_label = workspace.brains.iter().any(|brain| brain.label() == name.trim_end_matches(".md"));
    if !is_label && let Some(brain) = project.far_brain_called(name)? {
        return Ok(brain.path.to_string_lossy().into_owned());
    }
    let plain = normalize::kebab(name.trim_end_matches(".md"));
    if !is_label && (name.contains(['/', '\\']) || plain.is_empty()) {
        return Err(Error::new("`brain` takes the name of one of this project's brains, not a path")
            .hint("Leave it out, or give a name from the list of resources."));
    }
    match workspace.with_name(name)? {
        Some(brain) => Ok(brain.path.to_string_lossy().into_owned()),
        None => Ok(plain),
    }
}

/// A worktree and the branch that it is on: where a save lands.
#[derive(PartialEq)]
pub struct Checkout {
    root: PathBuf,
    pub branch: Option<String>,
}

impl Checkout {
    pub fn of(project: &Project) -> Self {
        let mut branch = project.workspace.git().and_then(Git::branch);
        // The agent is shown it. A stand-in for a private name still tells two branches apart.
        if let (Some(branch), Ok(rules)) = (&mut branch, project.rules()) {
            rules.redactor.apply_to_path(branch);
        }
        Self { root: project.workspace.root.clone(), branch }
    }
}

impl fmt::Display for Checkout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.root.display())?;
        match &self.branch {
            Some(branch) => write!(f, " (branch {branch})"),
            None => Ok(()),
        }
    }
}
