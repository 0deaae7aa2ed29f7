//! The rule that keeps a clone inside itself: a link in a repository may lead only to that repository's own files.
//!
//! Every function of [`crate::files`] applies [`check`], so no caller has to remember it. The rule needs no
//! context, because it judges each link by where the link lies. The user's own links, such as a linked home
//! folder, lie in no repository and are followed. Code that looks at a project's files in another way, as a
//! walk does, asks the project's [`Boundary`].

use std::fs;
use std::path::{Component, Path, PathBuf};

use super::repository::RepositoryFolders;
use crate::error::{Error, IoContext, Result};

/// Linux follows no more links than this for one path. A longer chain is taken for a loop.
const MOST_LINKS: usize = 40;
/// These hold settings that run programs, and credentials, so they count as outside.
const VERSION_CONTROL_FOLDERS: [&str; 2] = [".git", ".jj"];

/// What counts as inside a project.
#[derive(Debug, Clone)]
pub struct Boundary {
    root: PathBuf,
    /// Git's folder, which need not be called `.git`.
    git_dir: Option<PathBuf>,
}

impl Boundary {
    /// Both paths are real ones, free of links.
    pub fn new(root: &Path, git_dir: Option<&Path>) -> Self {
        // A bare repository may hold its worktrees.
        let git_dir = git_dir.filter(|git_dir| !root.starts_with(git_dir));
        Self { root: root.to_owned(), git_dir: git_dir.map(Path::to_owned) }
    }

    /// The project that `link` may have arrived with: its repository, or outside git, the folder that holds
    /// `.agents`. A home folder that is kept in git is the user's own.
    fn around(link: &Path) -> Option<Self> {
        let home = std::env::home_dir().and_then(|home| dunce::canonicalize(home).ok());
        let is_project = |root: &Path| Some(root) != home.as_deref();
        match RepositoryFolders::around(link.parent()?) {
            Some(found) if is_project(&found.root) => Some(Self::new(&found.root, Some(&found.common_dir))),
            _ => {
                let root = link.ancestors().find(|folder| folder.ends_with(".agents"))?.parent()?;
                is_project(root).then(|| Self::new(root, None))
            }
        }
    }

    fn holds(&self, real: &Path) -> bool {
        let Ok(inside) = real.strip_prefix(&self.root) else { return false };
        let is_version_control =
            |name: &std::ffi::OsStr| VERSION_CONTROL_FOLDERS.iter().any(|folder| name.eq_ignore_ascii_case(folder));
        let is_in_git_dir = self.git_dir.as_ref().is_some_and(|git_dir| real.starts_with(git_dir));
        !is_in_git_dir && !inside.iter().any(is_version_control)
    }

    /// Where `path` really is, provided that this is inside. It need not exist.
    pub fn resolve(&self, path: &Path) -> Result<PathBuf> {
        let real = follow_links(path, &|_| Some(self.clone()))?;
        if !self.holds(&real) {
            return Err(Error::new(format!("{} is outside the repository", path.display()))
                .hint("Name one of the repository's own files."));
        }
        Ok(real)
    }

    /// What is at `path`, if it exists and is inside.
    pub fn metadata(&self, path: &Path) -> Option<fs::Metadata> {
        match probe(path) {
            Probe::Missing => None,
            Probe::Direct if self.holds(path) => path.metadata().ok(),
            Probe::Direct | Probe::Unknown => self.resolve(path).ok()?.metadata().ok(),
        }
    }
}

/// Refuses `path` if a link on the way to it leaves the project that the link lies in.
pub fn check(path: &Path) -> Result<()> {
    follow_links(path, &Boundary::around).map(drop)
}

/// As [`check`], and returns `false` if that has shown that nothing is at `path`, which spares a reader the try.
pub fn check_may_exist(path: &Path) -> Result<bool> {
    match probe(path) {
        Probe::Direct => Ok(true),
        Probe::Missing => Ok(false),
        Probe::Unknown => check(path).map(|()| true),
    }
}

/// Where one of the user's own files really is, wherever its links lead. It need not exist.
pub fn resolve_trusted(path: &Path) -> Result<PathBuf> {
    follow_links(path, &|_| None)
}

/// Gives the boundary, if any, that a link must stay within.
type BoundaryOf<'a> = dyn Fn(&Path) -> Option<Boundary> + 'a;

fn follow_links(path: &Path, boundary_of: &BoundaryOf) -> Result<PathBuf> {
    let path = std::path::absolute(path).cannot("find", path)?;
    if probe(&path) != Probe::Unknown {
        return Ok(path);
    }
    Walk { boundary_of, links_followed: 0 }.descend(PathBuf::new(), &path)
}

struct Walk<'a> {
    boundary_of: &'a BoundaryOf<'a>,
    links_followed: usize,
}

impl Walk<'_> {
    /// Goes along `path` from the folder `real`, one name at a time as the system would, and returns where it
    /// ends. Unlike the system it goes on past a name that does not exist, so a dangling link is judged by where
    /// a write would land.
    fn descend(&mut self, mut real: PathBuf, path: &Path) -> Result<PathBuf> {
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => _ = real.pop(),
                Component::Prefix(_) | Component::RootDir => real.push(part),
                Component::Normal(name) => {
                    let next = real.join(name);
                    real = match fs::read_link(&next) {
                        Ok(target) => self.follow(&next, real, &target)?,
                        Err(_) => next,
                    };
                }
            }
        }
        Ok(real)
    }

    /// Returns where `link`, which lies in `folder` and holds `target`, leads.
    fn follow(&mut self, link: &Path, folder: PathBuf, target: &Path) -> Result<PathBuf> {
        self.links_followed += 1;
        if self.links_followed > MOST_LINKS {
            return Err(Error::new(format!("{} is a link that leads in a circle", link.display()))
                .hint("Delete the link, or point it at a file."));
        }
        let end = self.descend(folder, dunce::simplified(target))?;
        // Some file systems have several spellings for one name.
        let end = dunce::canonicalize(&end).unwrap_or(end);
        match (self.boundary_of)(link) {
            Some(boundary) if boundary.holds(link) && !boundary.holds(&end) => {
                Err(Error::new(format!("{} is a link that leads outside the repository", link.display()))
                    .hint("Delete the link. For a brain kept elsewhere, give its real folder to `brain save --path`."))
            }
            _ => Ok(end),
        }
    }
}

/// What one quick look shows of a path.
#[derive(PartialEq)]
#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Linux has the quick look"))]
enum Probe {
    /// It exists, is absolute, and has neither a link nor `..` in it.
    Direct,
    /// The same, except that it does not exist.
    Missing,
    Unknown,
}

/// Linux tells in one call, which spares the usual path a call for each of its folders.
#[cfg(target_os = "linux")]
fn probe(path: &Path) -> Probe {
    use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};
    if path.is_relative() || path.components().any(|part| part == Component::ParentDir) {
        return Probe::Unknown;
    }
    match openat2(CWD, path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty(), ResolveFlags::NO_SYMLINKS) {
        Ok(_) => Probe::Direct,
        Err(rustix::io::Errno::NOENT) => Probe::Missing,
        Err(_) => Probe::Unknown,
    }
}

#[cfg(not(target_os = "linux"))]
fn probe(_: &Path) -> Probe {
    Probe::Unknown
}
