//! Which project a working directory belongs to.

use std::path::Path;

use crate::repo::files::slashed;
use crate::repo::git::{self, Git};
use crate::text::mentions::is_inside;
use crate::text::{hash, sha256};
use crate::transcript::Place;

impl Place {
    /// The place of `cwd` as this machine sees it now. `recorded_origin` is what the agent noted, if anything.
    pub fn of(cwd: &str, recorded_origin: Option<&str>) -> Self {
        let recorded = recorded_origin.and_then(git::plain_address);
        let mut place =
            Place { cwd: cwd.to_owned(), origin: recorded.unwrap_or_default().to_lowercase(), ..Place::default() };
        if !Path::new(cwd).is_absolute() {
            return place;
        }
        let real = dunce::canonicalize(cwd).unwrap_or_else(|_| cwd.into());
        let Some((worktree, common)) = git::discover(&real) else {
            place.repository = slashed(&real);
            return place;
        };
        let repository = if common.ends_with(".git") { common.parent().unwrap_or(&common) } else { &common };
        // Through a symbolic link, the transcript's paths start with the link's name.
        let depth = real.strip_prefix(&worktree).map_or(0, |inside| inside.components().count());
        place.worktree = slashed(Path::new(cwd).ancestors().nth(depth).unwrap_or(&worktree));
        place.repository = slashed(repository);
        let local = |url: &str| {
            dunce::canonicalize(repository.join(url.trim_start_matches("file://")))
                .ok()
                .map(|path| slashed(&path).trim_end_matches("/.git").to_owned())
        };
        let origin = Git::origin_url_in(&common)
            .and_then(|url| git::plain_address(&url).map(|address| address.to_lowercase()).or_else(|| local(&url)));
        place.origin = origin.unwrap_or(place.origin);
        place
    }

    fn root(&self) -> &str {
        if self.repository.is_empty() { &self.cwd } else { &self.repository }
    }

    /// Equal for sessions that are surely of one project.
    pub fn key(&self) -> u64 {
        hash(format!("{}\n{}\n{}", self.root(), self.origin, self.worktree.is_empty()))
    }

    /// Whether a session that ran at `other` belongs to this place's project.
    pub fn covers(&self, other: &Place) -> bool {
        let roots = [&self.repository, &self.worktree, &self.cwd].into_iter().filter(|root| !root.is_empty());
        let same = |a: &str, b: &str| !a.is_empty() && a == b;
        let by_hash =
            other.cwd.strip_prefix("sha256:").is_some_and(|digest| roots.clone().any(|root| sha256(root) == digest));
        let below = other.worktree.is_empty()
            && roots.clone().any(|root| root.len() > 1 && (other.root() == root || is_inside(other.root(), root)));
        same(self.root(), other.root())
            || same(&self.origin, &other.origin)
            || same(&self.origin, &other.repository)
            || same(&other.origin, &self.repository)
            || by_hash
            || below
    }

    /// What to call its project.
    pub fn name(&self) -> &str {
        if self.origin.is_empty() || self.origin.starts_with('/') {
            Some(self.root()).filter(|root| !root.is_empty()).unwrap_or("(unknown)")
        } else {
            &self.origin
        }
    }

    /// Whether `pattern`, a folder, glob or origin from the settings, names it.
    pub fn is_named_by(&self, pattern: &str) -> bool {
        let pattern = pattern.trim_end_matches('/');
        let glob = globset::Glob::new(pattern).ok().map(|glob| glob.compile_matcher());
        let names = |name: &String| {
            name == pattern
                || is_inside(name, pattern)
                || glob.as_ref().is_some_and(|glob| Path::new(name).ancestors().any(|dir| glob.is_match(dir)))
        };
        let by_address = git::plain_address(pattern).unwrap_or_else(|| pattern.to_owned()).to_lowercase();
        let by_folder = !pattern.contains('/') && self.root().rsplit(['/', '\\']).next() == Some(pattern);
        [&self.cwd, &self.repository, &self.origin].into_iter().any(|name| !name.is_empty() && names(name))
            || self.origin == by_address
            || by_folder
            || self.cwd == format!("sha256:{}", sha256(pattern))
    }
}
