//! Finding a repository's folders without opening it.

use std::fs;
use std::path::{Path, PathBuf};

/// The folders of one worktree of a repository.
pub struct RepositoryFolders {
    /// The top of the working tree.
    pub root: PathBuf,
    /// This worktree's own git folder, with its HEAD and index.
    pub own_dir: PathBuf,
    /// The git folder that all worktrees share.
    pub common_dir: PathBuf,
}

impl RepositoryFolders {
    /// Those of the nearest repository that `dir` lies in.
    pub fn around(dir: &Path) -> Option<Self> {
        dir.ancestors().find_map(Self::at)
    }

    /// `None` if `root` is not the top of a worktree.
    pub fn at(root: &Path) -> Option<Self> {
        let entry = root.join(".git");
        if fs::metadata(&entry).ok()?.is_dir() {
            let is_repository = entry.join("HEAD").exists();
            return is_repository.then(|| Self { root: root.to_owned(), own_dir: entry.clone(), common_dir: entry });
        }
        // In a linked worktree or a submodule, `.git` is a file that names the folder.
        let own_dir = root.join(read_git_file(&entry)?.strip_prefix("gitdir:")?.trim());
        let common_dir = own_dir.join(read_git_file(&own_dir.join("commondir")).unwrap_or_default().trim());
        Some(Self {
            root: root.to_owned(),
            own_dir: dunce::canonicalize(own_dir).ok()?,
            common_dir: dunce::canonicalize(common_dir).ok()?,
        })
    }

    /// Whether `.gitmodules` lists a submodule at `folder`.
    pub fn has_submodule_at(&self, folder: &Path) -> bool {
        let listed = read_git_file(&self.root.join(".gitmodules")).unwrap_or_default();
        let mut settings = listed.lines().filter_map(|line| line.split_once('='));
        settings.any(|(key, value)| key.trim() == "path" && self.root.join(value.trim().trim_matches('"')) == folder)
    }
}

/// The text of one of git's small files. `None` for anything but a regular file, as a pipe would block the read.
pub fn read_git_file(path: &Path) -> Option<String> {
    if path.is_file() { fs::read_to_string(path).ok() } else { None }
}
