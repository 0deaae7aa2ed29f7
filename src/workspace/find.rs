//! Finds the repository and its brains from any folder inside it.

use std::cell::OnceCell;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::document::compact;
use crate::error::{Error, IoContext, Result};
use crate::files::confine::Boundary;
use crate::files::{Durability, confine};
use crate::git::Git;
use crate::text::{normalize, short_hash};
use crate::{files, git};

pub const FOLDER: &str = files::BRAIN_FOLDER;
pub const PENDING: &str = "pending";

pub struct Workspace {
    pub cwd: PathBuf,
    /// The repository's root; outside git, the folder that holds the brains.
    pub root: PathBuf,
    /// The folder that worktrees of the repository share.
    pub common_dir: Option<PathBuf>,
    /// The nearest standard folder that holds a brain, else the one at the root.
    pub folder: PathBuf,
    pub brains: Vec<BrainFile>,
    /// Lists the brains that were saved under a custom root.
    memo: PathBuf,
    git: OnceCell<Option<Git>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BrainFile {
    pub path: PathBuf,
    /// Its file name without `.md`.
    pub name: String,
    /// The folder with its settings and git's files: the standard one, or its custom root.
    pub home: PathBuf,
}

impl Workspace {
    /// The same for all of a repository's worktrees.
    pub fn repository(&self) -> &Path {
        self.common_dir.as_deref().unwrap_or(&self.root)
    }

    /// `memos` is a private folder that remembers custom roots for projects outside git.
    pub fn find(cwd: &Path, user_home: Option<&Path>, memos: &Path) -> Result<Self> {
        let cwd = dunce::canonicalize(cwd).cannot("enter", cwd)?;
        let repository = git::discover(&cwd);
        let memo_of = |root: &Path| match &repository {
            Some((_, common)) => common.join("brain-paths"),
            None => memos.join(short_hash(files::slashed(root), 16)),
        };
        let in_reach = |dir: &&Path| match &repository {
            Some((root, _)) => dir.starts_with(root),
            None => *dir == cwd || Some(*dir) != user_home,
        };
        let found = cwd.ancestors().take_while(in_reach).find_map(|dir| {
            let brains = brains_in(&dir.join(FOLDER));
            (!brains.is_empty() || (repository.is_none() && memo_of(dir).is_file())).then(|| (dir.to_owned(), brains))
        });
        let (base, mut brains) =
            found.unwrap_or_else(|| (repository.as_ref().map_or(&cwd, |(root, _)| root).clone(), Vec::new()));
        let root = repository.as_ref().map_or(&base, |(root, _)| root).clone();
        let memo = memo_of(&root);
        for path in remembered(&memo).iter().map(|path| root.join(path)) {
            if path.is_file() && !brains.iter().any(|brain| brain.path == path) {
                brains.push(BrainFile::at(path));
            }
        }
        let common_dir = repository.map(|(_, common)| common);
        Ok(Self { cwd, root, common_dir, folder: base.join(FOLDER), brains, memo, git: OnceCell::new() })
    }

    pub fn git(&self) -> Option<&Git> {
        self.git.get_or_init(|| self.common_dir.as_ref().and_then(|_| Git::open(&self.root))).as_ref()
    }

    pub fn boundary(&self) -> Boundary {
        Boundary::new(&self.root, self.common_dir.as_deref())
    }

    /// Why there are no brains, if the cause is a link that was not followed.
    pub fn refused_link(&self) -> Option<Error> {
        if self.brains.is_empty() { confine::check(&self.folder).err() } else { None }
    }

    /// Whether Jujutsu keeps this working tree, beside git or by itself.
    pub fn is_used_by_jj(&self) -> bool {
        let has_jj = |folder: &Path| folder.join(".jj").is_dir();
        if self.common_dir.is_some() { has_jj(&self.root) } else { self.root.ancestors().any(has_jj) }
    }

    /// The folder that the brains describe: the root, or a package of a monorepo that has its own.
    pub fn base(&self) -> &Path {
        self.folder.ancestors().nth(2).unwrap_or(&self.root)
    }

    /// `path` from the root, or whole if it lies outside.
    pub fn relative(&self, path: &Path) -> String {
        files::slashed(path.strip_prefix(&self.root).unwrap_or(path))
    }

    /// `path` as it opens from the working directory.
    pub fn shown(&self, path: &Path) -> String {
        let climb = self.cwd.ancestors().enumerate().take_while(|(_, dir)| dir.starts_with(&self.root));
        let found = climb
            .into_iter()
            .find_map(|(up, dir)| Some("../".repeat(up) + &files::slashed(path.strip_prefix(dir).ok()?)));
        found.unwrap_or_else(|| files::slashed(path))
    }

    /// What a user typed as a path, made absolute and free of `..`.
    pub fn absolute(&self, typed: &Path) -> PathBuf {
        let mut path = PathBuf::new();
        for part in self.cwd.join(typed).components() {
            match part {
                std::path::Component::ParentDir => _ = path.pop(),
                part => path.push(part),
            }
        }
        path
    }

    /// A path as the brain stores it. One that names a file from the working directory is taken so.
    pub fn stored(&self, typed: &str) -> String {
        let path = self.absolute(Path::new(typed));
        let is_elsewhere = self.cwd != self.base() || Path::new(typed).is_absolute();
        match path.strip_prefix(self.base()).ok().filter(|inside| is_elsewhere && path.exists() && *inside != "") {
            Some(inside) => files::slashed(inside) + if typed.ends_with('/') { "/" } else { "" },
            None => typed.to_owned(),
        }
    }

    /// The brain that `--brain` names, by name or path. One given by path need not exist.
    pub fn named(&self, wanted: &str) -> Result<Option<BrainFile>> {
        let path = self.absolute(Path::new(wanted));
        let is_label = self.brains.iter().any(|brain| brain.label() == wanted.strip_suffix(".md").unwrap_or(wanted));
        let looks_like_path = !is_label && wanted.contains(['/', std::path::MAIN_SEPARATOR]);
        if files::is_markdown(&path) && (looks_like_path || path.is_file()) {
            return Ok(Some(BrainFile::at(path)));
        }
        self.with_name(wanted)
    }

    /// The one of this project's brains that has `name`, which is never taken for a path.
    pub fn with_name(&self, name: &str) -> Result<Option<BrainFile>> {
        let bare = name.strip_suffix(".md").unwrap_or(name);
        if let Some(brain) = self.brains.iter().find(|brain| brain.label() == bare) {
            return Ok(Some(brain.clone()));
        }
        let is_alike =
            |brain: &&BrainFile| brain.name.eq_ignore_ascii_case(bare) || brain.name == normalize::kebab(bare);
        match self.brains.iter().filter(is_alike).collect::<Vec<_>>()[..] {
            [] => Ok(None),
            [brain] => Ok(Some(brain.clone())),
            _ => Err(self.which_brain()),
        }
    }

    pub fn which_brain(&self) -> Error {
        let listed: String = self.brains.iter().map(|brain| format!("\n  {}", brain.label())).collect();
        Error::new(format!("There are several brains here:{listed}"))
            .hint("Choose one with --brain NAME. If they are one project's, `brain fold --brain NAME --join OTHER` makes one of two.")
    }

    /// The brains under custom roots that this clone has saved to, whether or not they are still there.
    pub fn remembered(&self) -> Vec<PathBuf> {
        remembered(&self.memo).iter().map(|path| self.root.join(path)).collect()
    }

    /// Remembers a brain under a custom root for this clone.
    pub fn remember(&self, brain: &BrainFile) -> Result<()> {
        let mut paths = remembered(&self.memo);
        let path = self.relative(&brain.path);
        if brain.path.starts_with(&self.folder) || paths.contains(&path) {
            return Ok(());
        }
        paths.push(path);
        files::replace(
            &self.memo,
            format!("{MEMO_HEADER}\n{}\n", paths.join("\n")).as_bytes(),
            Durability::Cached,
            &self.memo,
        )
    }
}

const MEMO_HEADER: &str = "# brain-paths v1";

fn remembered(memo: &Path) -> Vec<String> {
    fs::read_to_string(memo).unwrap_or_default().lines().skip(1).map(str::to_owned).collect()
}

/// Whether `path`, below a folder of brains, is one.
pub fn is_brain_path(path: &Path) -> bool {
    let reserved = |part: std::path::Component| part.as_os_str() == compact::FOLDER || part.as_os_str() == PENDING;
    files::is_markdown(path)
        && !files::file_name(path).eq_ignore_ascii_case("readme.md")
        && !files::file_name(path).starts_with('.')
        && !path.components().any(reserved)
}

fn brains_in(folder: &Path) -> Vec<BrainFile> {
    if confine::check(folder).is_err() || !folder.is_dir() {
        return Vec::new();
    }
    let walk = WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| entry.file_name() != compact::FOLDER && entry.file_name() != PENDING);
    let paths = walk.flatten().filter(|entry| !entry.file_type().is_dir()).map(walkdir::DirEntry::into_path);
    paths.filter(|path| path.strip_prefix(folder).is_ok_and(is_brain_path)).map(BrainFile::at).collect()
}

impl BrainFile {
    pub fn at(path: PathBuf) -> Self {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let home = path.ancestors().find(|dir| dir.ends_with(FOLDER)).or(path.parent()).unwrap_or(&path).to_owned();
        Self { path, name, home }
    }

    pub fn dir(&self) -> &Path {
        self.path.parent().unwrap_or(&self.home)
    }

    /// Its name with any sub-folder, as `--brain` takes it.
    pub fn label(&self) -> String {
        files::slashed(&self.path.strip_prefix(&self.home).unwrap_or(&self.path).with_extension(""))
    }

    pub fn pending_dir(&self) -> PathBuf {
        self.dir().join(PENDING)
    }

    pub fn compacted_dir(&self) -> PathBuf {
        self.dir().join(compact::FOLDER)
    }

    pub fn backup(&self) -> PathBuf {
        files::with_suffix(&self.path, "bak")
    }

    pub fn settings(&self) -> PathBuf {
        Some(self.dir().join("config.yaml"))
            .filter(|own| self.dir() != self.home && own.symlink_metadata().is_ok())
            .unwrap_or_else(|| self.home.join("config.yaml"))
    }

    /// Whether `path` is one of the files that `brain` keeps, rather than the user's work.
    pub fn owns(&self, path: &Path) -> bool {
        let support =
            path.parent() == Some(self.dir()) && files::file_name(path).starts_with(files::file_name(&self.path));
        (self.home.ends_with(FOLDER) && path.starts_with(&self.home))
            || support
            || path.starts_with(self.pending_dir())
            || path.starts_with(self.compacted_dir())
    }

    /// The file that holds its bytes. A symbolic link is followed only to Markdown inside the repository.
    pub fn target(&self) -> Result<PathBuf> {
        confine::check(&self.path)?;
        if !self.path.is_symlink() {
            return Ok(self.path.clone());
        }
        let target = dunce::canonicalize(&self.path).cannot("follow the link", &self.path)?;
        if !files::is_markdown(&target) {
            return Err(Error::new(format!("{} links to a file that is not Markdown", self.path.display()))
                .hint("Point the link at a .md file, or delete it."));
        }
        Ok(target)
    }
}
