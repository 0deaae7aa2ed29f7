//! Where a session ran or a note was made.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::checkout::{self, CheckoutId, Memo};
use super::folder::{self, Folder};
use super::origin;
use crate::files::slashed;
use crate::git::Git;
use crate::privacy::secrets::REDACTED;
use crate::privacy::{Redact, Redactor, name_hash};
use crate::text::{hash, sha256};
use crate::workspace::Workspace;

/// Starts the working directory of a session that names its folder only by hash.
const BY_HASH: &str = "sha256:";
/// A transcript that was copied in just before its folder was made, as when a machine is set up, is not older.
const SAME_OCCASION: Duration = Duration::from_secs(600);

/// It is settled at import, so it outlives a worktree or an origin.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Place {
    /// The working directory, or `sha256:` and its hash.
    pub cwd: String,
    /// The root of its working tree, which is empty outside git, and that of the repository's main one.
    pub worktree: String,
    pub repository: String,
    pub origin: String,
    /// An archive keeps this in its header.
    #[serde(skip)]
    pub tie: Tie,
}

/// What stood at a place when it was looked at.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tie {
    /// Nothing did, or it was on another machine, so only its folder and origin speak for it.
    #[default]
    Unknown,
    Clone(CheckoutId),
    /// A folder outside git.
    Folder(CheckoutId),
    /// Another project than the one that the session was about.
    Successor,
}

impl Place {
    /// The place of `cwd` as this machine sees it now. `recorded_origin` is what the agent noted, if anything.
    pub fn of(cwd: &str, recorded_origin: Option<&str>) -> Self {
        let recorded_origin = recorded_origin.and_then(origin::of_url).unwrap_or_default();
        let mut place = match real_folder(cwd) {
            Some(real) => Self::at_folder(cwd, &real),
            None => Self { cwd: cwd.to_owned(), ..Self::default() },
        };
        if place.origin.is_empty() {
            place.origin = recorded_origin;
        }
        place
    }

    /// The place of the workspace's base, from what the workspace has found and read already.
    pub fn of_workspace(workspace: &Workspace) -> Self {
        let base = workspace.base();
        match workspace.git() {
            Some(git) => Self::in_worktree(&slashed(base), base, git, Memo::read(git.common_dir()).as_ref()),
            None => Self::of(&slashed(base), None),
        }
    }

    /// What stands for the working directory of a session that names it only by this SHA-256 `digest`.
    pub fn cwd_by_hash(digest: &str) -> String {
        format!("{BY_HASH}{digest}")
    }

    /// `real` is `cwd` without links.
    fn at_folder(cwd: &str, real: &Path) -> Self {
        match Git::around(real) {
            Some(git) => Self::in_worktree(cwd, real, &git, Memo::read(git.common_dir()).as_ref()),
            None => Self {
                cwd: cwd.to_owned(),
                repository: slashed(real),
                tie: CheckoutId::inborn(real).map_or(Tie::Unknown, Tie::Folder),
                ..Self::default()
            },
        }
    }

    /// `real` is `cwd` without links, and lies in the worktree `git`. `memo` is that of its clone.
    pub(super) fn in_worktree(cwd: &str, real: &Path, git: &Git, memo: Option<&Memo>) -> Self {
        let common_dir = git.common_dir();
        let repository = common_dir.parent().filter(|_| common_dir.ends_with(".git")).unwrap_or(common_dir);
        // Through a symbolic link, the transcript's paths start with the link's name.
        let depth = real.strip_prefix(git.root()).map_or(0, |inside| inside.components().count());
        let id = memo.map(|memo| memo.id).or_else(|| CheckoutId::inborn(common_dir));
        Self {
            cwd: cwd.to_owned(),
            worktree: without_last_parts(cwd, depth),
            repository: slashed(repository),
            origin: git.origin_url_of_clone().and_then(|url| address_of(&url, repository)).unwrap_or_default(),
            tie: id.map_or(Tie::Unknown, Tie::Clone),
        }
    }

    /// The place of a session whose file was last `written` then, and which read or changed `files`.
    ///
    /// The folder may have held another project at the time. That is taken to be so when the folder is younger
    /// than the session, and either the agent noted another origin or none of the files is there.
    pub fn of_past_session(&self, recorded_origin: Option<&str>, written: SystemTime, files: &[&str]) -> Self {
        if self.worktree.is_empty() || !checkout::is_younger_than(Path::new(&self.repository), written + SAME_OCCASION)
        {
            return self.clone();
        }
        let recorded_origin = recorded_origin.and_then(origin::of_url);
        let is_other_project = match &recorded_origin {
            Some(recorded) => *recorded != self.origin && !self.has_trace_of(files).unwrap_or(false),
            None => self.has_trace_of(files) == Some(false),
        };
        if is_other_project {
            Self { origin: recorded_origin.unwrap_or_default(), tie: Tie::Successor, ..self.clone() }
        } else {
            self.clone()
        }
    }

    /// For a stray place that is inside the project at `here` by its path: whether it was another project's all the
    /// same. Its folder was gone, and the one that has been made since has none of the `files` of its last session.
    pub(super) fn was_before(&self, here: &Place, last_started: SystemTime, files: &[String]) -> bool {
        let files: Vec<&str> = files.iter().map(String::as_str).collect();
        let as_now = Place { worktree: self.root().to_owned(), ..self.clone() };
        checkout::is_younger_than(Path::new(here.root()), last_started) && as_now.has_trace_of(&files) == Some(false)
    }

    /// Whether any of `files`, or the folder of a deep one, is in the working tree. `None` if none lay inside it.
    fn has_trace_of(&self, files: &[&str]) -> Option<bool> {
        let inside: Vec<String> =
            files.iter().map(|file| self.relative(file)).filter(|file| !is_absolute(file)).collect();
        let exists = |file: &String| {
            let is_deep = file.matches('/').count() >= 2;
            let paths = [&self.worktree, &self.repository].map(|root| Path::new(root).join(file));
            paths.iter().any(|path| path.exists() || (is_deep && path.parent().is_some_and(Path::exists)))
        };
        (!inside.is_empty()).then(|| inside.iter().any(exists))
    }

    /// For a session that was archived at `archived` with no tie: what has stood at its place since before then.
    pub fn tie_at(&self, archived: SystemTime) -> Tie {
        let root = Path::new(&self.repository);
        let was_there = |folder: &Path| !checkout::is_younger_than(folder, archived);
        if self.worktree.is_empty() {
            let id = CheckoutId::inborn(root).filter(|_| root.is_absolute() && was_there(root));
            return id.map_or(Tie::Unknown, Tie::Folder);
        }
        let now = Place::of(&self.repository, None);
        match Git::around(root) {
            Some(git) if now.repository == self.repository && was_there(git.common_dir()) => now.tie,
            _ => Tie::Unknown,
        }
    }

    /// The repository's main working tree, or outside git the folder itself.
    pub fn root(&self) -> &str {
        if self.repository.is_empty() { &self.cwd } else { &self.repository }
    }

    /// The root of its own working tree, or outside git the folder itself.
    pub fn tree(&self) -> &str {
        if self.worktree.is_empty() { self.root() } else { &self.worktree }
    }

    /// Whether its working tree is still there, and still the same clone's.
    pub fn still_stands(&self) -> bool {
        let now = Place::of(self.tree(), None);
        Path::new(self.tree()).is_dir() && now.tie == self.tie && now.tree() == self.tree()
    }

    /// Its clone with the origin that it has today. `None` if the clone is no longer in its folder.
    pub(super) fn clone_as_it_is_now(&self) -> Option<Place> {
        let same_clone_at = |folder: &str| Some(Place::of(folder, None)).filter(|now| now.tie == self.tie);
        match same_clone_at(self.root()) {
            // A bare repository is found only through one of its working trees.
            None if self.tree() != self.root() => same_clone_at(self.tree()),
            found => found,
        }
    }

    pub(super) fn origin_folder(&self) -> Option<Folder> {
        Folder::of(&origin::canonical(&self.origin))
    }

    /// Whether its working directory is known only by a hash, which is that of `folder`.
    pub(super) fn is_hash_of(&self, folder: &str) -> bool {
        self.cwd.strip_prefix(BY_HASH).is_some_and(|digest| digest == sha256(folder))
    }

    /// Whether its folder was gone before anything else was known of it.
    pub fn is_stray(&self) -> bool {
        self.tie == Tie::Unknown && self.worktree.is_empty() && self.origin.is_empty() && is_absolute(&self.cwd)
    }

    /// Equal for sessions that are surely of one project.
    pub fn key(&self) -> u64 {
        let digests =
            [Folder::of(self.root()), self.origin_folder()].map(|folder| folder.map(|folder| folder.digest()));
        hash(format!("{digests:?} {} {:?}", self.worktree.is_empty(), self.tie))
    }

    /// What to call its project.
    pub fn name(&self) -> String {
        if !self.origin.is_empty() && !is_absolute(&self.origin) {
            return origin::canonical(&self.origin);
        }
        match self.root() {
            "" => "(unknown)".to_owned(),
            root if root.starts_with('/') && !root.starts_with("/mnt/") => root.to_owned(),
            root => folder::usual_spelling(root),
        }
    }

    /// Whether one of `patterns`, such as those of `exclude_projects`, names it.
    pub fn is_named_by_any(&self, patterns: &[String]) -> bool {
        patterns.iter().any(|pattern| self.is_named_by(pattern))
    }

    /// Whether `pattern` from the settings names it: as a folder or origin that it lies in, as a glob for one,
    /// or as the bare name of its folder.
    pub fn is_named_by(&self, pattern: &str) -> bool {
        let pattern = pattern.trim_end_matches(['/', '\\']);
        let named = Folder::of(&origin::of_url(pattern).unwrap_or_else(|| origin::canonical(pattern)));
        let lies_in_named = |name: &str| {
            // An origin is not to be taken for a folder of the same parts, nor the other way round.
            let is_same_sort = is_absolute(name) == is_absolute(pattern);
            let own = Folder::of(&origin::canonical(name));
            is_same_sort && named.as_ref().zip(own).is_some_and(|(named, own)| named.holds(&own))
        };
        let glob = globset::Glob::new(pattern).ok().map(|glob| glob.compile_matcher());
        let matches_glob = |name: &str| {
            glob.as_ref().is_some_and(|glob| Path::new(name).ancestors().any(|folder| glob.is_match(folder)))
        };
        let mut names = [&self.cwd, &self.repository, &self.origin].into_iter().filter(|name| !name.is_empty());
        let folder_name = self.root().rsplit(['/', '\\']).next().unwrap_or_default();
        let is_folder_name = !pattern.contains('/') && name_hash(folder_name) == name_hash(pattern);
        is_folder_name || names.any(|name| lies_in_named(name) || matches_glob(name)) || self.is_hash_of(pattern)
    }

    /// `path` from the root of the working tree. It goes by the text, as the transcript may be from another system.
    pub fn relative(&self, path: &str) -> String {
        let slashed = |path: &str| {
            if path.contains(":\\") || !self.cwd.starts_with('/') { path.replace('\\', "/") } else { path.to_owned() }
        };
        let path = slashed(path);
        let cwd = slashed(&self.cwd);
        let has_no_folder = cwd.is_empty() || cwd.starts_with(BY_HASH);
        let whole = if is_absolute(&path) || has_no_folder { path } else { format!("{cwd}/{path}") };
        let whole = without_dots(&whole);
        let roots = [&self.worktree, &self.repository, &cwd];
        let inside = roots.iter().filter(|root| !root.is_empty()).find_map(|root| part_below(&whole, root));
        inside.unwrap_or(whole)
    }
}

impl Redact for Place {
    fn redact(&mut self, redactor: &Redactor) {
        let Place { cwd, worktree, repository, origin, tie: _ } = self;
        // A stand-in cannot be respelt later.
        *origin = origin::canonical(origin);
        for path in [cwd, worktree, repository, origin].into_iter().filter(|path| !path.starts_with(BY_HASH)) {
            redactor.apply_to_path(path);
        }
    }
}

/// `cwd` in this system's spelling and without links, or as it is if it is gone. `None` if it is no path here.
fn real_folder(cwd: &str) -> Option<PathBuf> {
    let respelt = folder::local_spelling(cwd);
    let mut spellings = [cwd, &respelt].into_iter().filter(|path| Path::new(path).is_absolute());
    let existing = spellings.find_map(|path| dunce::canonicalize(path).ok());
    existing.or_else(|| Path::new(cwd).is_absolute().then(|| cwd.into()))
}

/// Resolves `.` and `..` by the text alone.
fn without_dots(path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split('/').filter(|part| *part != ".") {
        if part == ".." && parts.len() > 1 {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    parts.join("/")
}

/// The address of a remote: `host/path`, or the real folder of one on this machine.
fn address_of(url: &str, repository: &Path) -> Option<String> {
    origin::of_url(url).or_else(|| {
        let folder = dunce::canonicalize(repository.join(url.trim_start_matches("file://"))).ok()?;
        Some(slashed(&folder).trim_end_matches("/.git").to_owned())
    })
}

/// On any system.
pub(super) fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\']) || matches!(path.get(1..3), Some(":/" | ":\\"))
}

fn without_last_parts(path: &str, count: usize) -> String {
    let slashed = if path.starts_with('/') { path.to_owned() } else { path.replace('\\', "/") };
    slashed.trim_end_matches('/').rsplitn(count + 1, '/').last().unwrap_or_default().to_owned()
}

/// What follows `root` in `path`, in whichever spelling each is, and with a redacted name matching any other.
fn part_below(path: &str, root: &str) -> Option<String> {
    if let Some(inside) = path.strip_prefix(root).and_then(|rest| rest.strip_prefix('/')) {
        return Some(inside.to_owned());
    }
    let path = folder::usual_spelling(path);
    let root = folder::usual_spelling(root);
    let is_on_drive = !root.starts_with('/');
    let mut parts = path.split('/');
    for name in root.split('/') {
        let part = parts.next()?;
        let are_both_redacted = part.contains(REDACTED) && name.starts_with("[redacted");
        if !(part == name || are_both_redacted || (is_on_drive && part.eq_ignore_ascii_case(name))) {
            return None;
        }
    }
    Some(parts.collect::<Vec<_>>().join("/")).filter(|inside| !inside.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::privacy::Banned;

    #[test]
    fn a_path_is_relative_to_its_root_in_any_spelling_and_when_redacted() {
        let windows = Place { cwd: r"C:\Users\dev\shop".into(), ..Place::default() };
        for path in [r"c:\users\dev\shop\src\a.rs", "/mnt/c/Users/dev/shop/src/a.rs", r"src\a.rs"] {
            assert_eq!(windows.relative(path), "src/a.rs");
        }
        let redactor = Redactor::new(&[], Banned::every_form_of("bigbank")).unwrap();
        let plain = Place { cwd: "/srv/bigbank-web".into(), ..Place::default() };
        let redacted = redactor.clean(plain.clone());
        assert_eq!(redacted.relative(&redactor.redacted("/srv/bigbank-web/src/a.rs")), "src/a.rs");
        assert_eq!(redacted.relative("/srv/other/a.rs"), "/srv/other/a.rs");
        assert!(redacted.key() == plain.key() && redacted.is_named_by("bigbank-web") && redacted.is_named_by("/srv"));
    }
}
