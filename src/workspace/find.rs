//! Finds the repository and its brains from any folder inside it.

use std::cell::OnceCell;
use std::fs;
use std::path::{Component, Path, PathBuf};

use super::brain_file::{BrainFile, brains_in};
use super::packages::NamedPackage;
use crate::error::{Error, IoContext, Result};
use crate::files::confine::Boundary;
use crate::files::repository::RepositoryFolders;
use crate::files::{self, Durability, confine};
use crate::git::Git;
use crate::text::{normalize, short_hash};

pub const FOLDER: &str = files::BRAIN_FOLDER;
pub const PENDING: &str = "pending";
const MEMO_HEADER: &str = "# brain-paths v1";
/// Outside git, a memo is named by so many digits of the hash of its project's path.
const MEMO_NAME_DIGITS: usize = 16;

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
    pub(super) named_packages: OnceCell<Vec<NamedPackage>>,
}

impl Workspace {
    /// The same for all of a repository's worktrees.
    pub fn repository(&self) -> &Path {
        self.common_dir.as_deref().unwrap_or(&self.root)
    }

    /// `memos` is a private folder that remembers custom roots for projects outside git.
    pub fn find(cwd: &Path, user_home: Option<&Path>, memos: &Path) -> Result<Self> {
        let cwd = dunce::canonicalize(cwd).cannot("enter", cwd)?;
        let mut workspace = match RepositoryFolders::around(&cwd) {
            Some(repository) => Self::in_repository(cwd, repository),
            None => Self::outside_git(cwd, user_home, memos),
        };
        workspace.add_remembered();
        Ok(workspace)
    }

    pub(super) fn add_remembered(&mut self) {
        for path in self.remembered() {
            // One package has no business with another's brain.
            let is_of_sibling = self.base() != self.root && self.package_around(&path).is_some();
            if path.is_file() && !is_of_sibling && !self.brains.iter().any(|brain| brain.path == path) {
                self.brains.push(BrainFile::at(path));
            }
        }
    }

    /// Takes the nearest brains on the way up to the repository's root.
    fn in_repository(cwd: PathBuf, RepositoryFolders { root, common_dir, .. }: RepositoryFolders) -> Self {
        let mut folder = root.join(FOLDER);
        let mut brains = Vec::new();
        for dir in cwd.ancestors().take_while(|dir| dir.starts_with(&root)) {
            brains = brains_in(&dir.join(FOLDER));
            if !brains.is_empty() {
                folder = dir.join(FOLDER);
                break;
            }
        }
        let memo = common_dir.join("brain-paths");
        Self {
            cwd,
            root,
            common_dir: Some(common_dir),
            folder,
            brains,
            memo,
            git: OnceCell::new(),
            named_packages: OnceCell::new(),
        }
    }

    /// The root is the nearest folder that has brains or a memo, short of the home folder, or else `cwd`.
    fn outside_git(cwd: PathBuf, user_home: Option<&Path>, memos: &Path) -> Self {
        let memo_of = |root: &Path| memos.join(short_hash(files::slashed(root), MEMO_NAME_DIGITS));
        let mut root = cwd.clone();
        let mut brains = Vec::new();
        for dir in cwd.ancestors().take_while(|dir| *dir == cwd || Some(*dir) != user_home) {
            brains = brains_in(&dir.join(FOLDER));
            if !brains.is_empty() || memo_of(dir).is_file() {
                root = dir.to_owned();
                break;
            }
        }
        let folder = root.join(FOLDER);
        let memo = memo_of(&root);
        Self {
            cwd,
            root,
            common_dir: None,
            folder,
            brains,
            memo,
            git: OnceCell::new(),
            named_packages: OnceCell::new(),
        }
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
        for (levels_up, dir) in self.cwd.ancestors().take_while(|dir| dir.starts_with(&self.root)).enumerate() {
            if let Ok(inside) = path.strip_prefix(dir) {
                return "../".repeat(levels_up) + &files::slashed(inside);
            }
        }
        files::slashed(path)
    }

    /// What a user typed as a path, made absolute and free of `..`.
    pub fn absolute(&self, typed: &Path) -> PathBuf {
        let mut path = PathBuf::new();
        for part in self.cwd.join(typed).components() {
            match part {
                Component::ParentDir => _ = path.pop(),
                part => path.push(part),
            }
        }
        path
    }

    /// A path as the brain stores it. One that names a file from the working directory is taken so.
    pub fn stored(&self, typed: &str) -> String {
        let path = self.absolute(Path::new(typed));
        let is_elsewhere = self.cwd != self.base() || Path::new(typed).is_absolute();
        match path.strip_prefix(self.base()) {
            Ok(inside) if is_elsewhere && path.exists() && inside != "" => {
                let slash = if typed.ends_with('/') { "/" } else { "" };
                files::slashed(inside) + slash
            }
            _ => typed.to_owned(),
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
        Error::new(format!("There are several brains here:{listed}")).hint(
            "Choose one with --brain NAME. \
             If they are one project's, `brain fold --brain NAME --join OTHER` makes one of two.",
        )
    }

    /// The brains under custom roots that this clone has saved to, whether or not they are still there.
    pub fn remembered(&self) -> Vec<PathBuf> {
        read_memo(&self.memo).iter().map(|path| self.root.join(path)).collect()
    }

    /// Remembers a brain under a custom root for this clone.
    pub fn remember(&self, brain: &BrainFile) -> Result<()> {
        let mut paths = read_memo(&self.memo);
        let path = self.relative(&brain.path);
        if brain.path.starts_with(&self.folder) || paths.contains(&path) {
            return Ok(());
        }
        paths.push(path);
        let text = format!("{MEMO_HEADER}\n{}\n", paths.join("\n"));
        files::replace(&self.memo, text.as_bytes(), Durability::Cached, &self.memo)
    }
}

/// The paths in a memo, which are from the root.
fn read_memo(memo: &Path) -> Vec<String> {
    fs::read_to_string(memo).unwrap_or_default().lines().skip(1).map(str::to_owned).collect()
}
