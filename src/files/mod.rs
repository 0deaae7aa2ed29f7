//! Reading within a limit, and replacing a file all at once.
//!
//! Invariant: nothing here follows a link out of a repository (see [`confine`]) or waits on a pipe or device,
//! except [`read_tree`], which is for files that the user names.

pub mod confine;
pub mod repository;
pub mod stamp;

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use crate::error::{Error, IoContext, Result};
use crate::text;
use crate::text::{BOM, yaml};

/// Where a project keeps its brains.
pub const BRAIN_FOLDER: &str = ".agents/project-brain";
/// The largest brain, or file beside one, that is read or written.
pub const MAX_BYTES: u64 = 64 << 20;

/// The file's bytes, or `None` if it does not exist. Past `limit` it gives `too_large` without reading on.
pub fn read(path: &Path, limit: u64, too_large: impl Fn() -> Error) -> Result<Option<Vec<u8>>> {
    if !confine::check_may_exist(path)? {
        return Ok(None);
    }
    let Some(file) = if_present(without_waiting().read(true).open(path)).cannot("read", path)? else {
        return Ok(None);
    };
    let size = size_of_ordinary(&file, path)?;
    read_to_limit(file, size, limit).cannot("read", path)?.map(Some).ok_or_else(|| too_large().within(path.display()))
}

/// The bytes of a brain or of a file beside it, or `None` if it does not exist.
pub fn read_bytes(path: &Path) -> Result<Option<Vec<u8>>> {
    let too_large = || {
        Error::new("it is larger than the limit of 64 MB")
            .hint("Move part of it to another file, then run `brain compact`.")
    };
    read(path, MAX_BYTES, too_large)
}

/// Options under which opening a pipe returns at once, where it would wait for the other end.
fn without_waiting() -> fs::OpenOptions {
    #[cfg_attr(not(unix), expect(unused_mut, reason = "only Unix has pipes among its files"))]
    let mut options = File::options();
    #[cfg(unix)]
    {
        use rustix::fs::OFlags;
        std::os::unix::fs::OpenOptionsExt::custom_flags(
            &mut options,
            (OFlags::NONBLOCK | OFlags::NOCTTY).bits() as i32,
        );
    }
    options
}

fn if_present(opened: io::Result<File>) -> io::Result<Option<File>> {
    match opened {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        opened => opened.map(Some),
    }
}

fn size_of_ordinary(file: &File, path: &Path) -> Result<u64> {
    let metadata = file.metadata().cannot("read", path)?;
    if metadata.is_file() { Ok(metadata.len()) } else { Err(not_ordinary(path)) }
}

fn not_ordinary(path: &Path) -> Error {
    Error::new(format!("{} is not an ordinary file", path.display())).hint("Delete it, or put a file in its place.")
}

/// All of `file`, or `None` if that is more than `limit`. `size` is what it is expected to hold.
fn read_to_limit(file: File, size: u64, limit: u64) -> io::Result<Option<Vec<u8>>> {
    if size > limit {
        return Ok(None);
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    file.take(limit + 1).read_to_end(&mut bytes)?;
    Ok((bytes.len() as u64 <= limit).then_some(bytes))
}

/// A Markdown file as text that keeps its UTF-8 byte-order mark.
#[derive(Debug, Clone)]
pub struct Markdown {
    pub path: PathBuf,
    pub text: String,
    /// The bytes on disk, where they are not `text`: the file is UTF-16.
    pub utf16: Option<Vec<u8>>,
}

impl Markdown {
    pub fn read(path: &Path) -> Result<Option<Self>> {
        read_bytes(path)?.map(|bytes| Self::decode(path, bytes)).transpose()
    }

    pub fn decode(path: &Path, bytes: Vec<u8>) -> Result<Self> {
        let text::Decoded { text: decoded, was_utf16: is_utf16 } =
            text::decode(&bytes).map_err(|error| error.within(path.display()))?;
        if decoded.contains('\r') && !decoded.contains('\n') {
            return Err(Error::new(format!("{}: its lines end in a lone carriage return", path.display()))
                .hint("Save it with LF or CRLF line endings."));
        }
        let mark = bytes.starts_with(b"\xef\xbb\xbf").then_some(BOM);
        let text = String::from_iter(mark) + &decoded;
        Ok(Self { path: path.to_owned(), text, utf16: is_utf16.then_some(bytes) })
    }

    pub fn bytes(&self) -> &[u8] {
        self.utf16.as_deref().unwrap_or(self.text.as_bytes())
    }
}

/// A YAML or JSON file that the user named, as `parse` reads it, or `None` if it does not exist.
/// It may lie anywhere and be a pipe, as in `--from <(…)`.
pub fn read_tree<T>(path: &Path, parse: fn(&str) -> Result<T>) -> Result<Option<T>> {
    let Some(file) = if_present(File::open(path)).cannot("read", path)? else { return Ok(None) };
    let bytes = read_to_limit(file, 0, yaml::MAX_BYTES as u64).cannot("read", path)?;
    let bytes = bytes.ok_or_else(|| yaml::too_large().within(path.display()))?;
    parse_tree(path, &bytes, parse).map(Some)
}

/// A YAML or JSON file of a project, or `None` if it does not exist.
pub fn read_project_tree(path: &Path) -> Result<Option<yaml::Node>> {
    let bytes = read(path, yaml::MAX_BYTES as u64, yaml::too_large)?;
    bytes.map(|bytes| parse_tree(path, &bytes, yaml::parse)).transpose()
}

fn parse_tree<T>(path: &Path, bytes: &[u8], parse: fn(&str) -> Result<T>) -> Result<T> {
    text::decode(bytes).and_then(|decoded| parse(&decoded.text)).map_err(|error| error.within(path.display()))
}

/// The ordinary files of `folder` in order of name; none if it does not exist or may not be read.
pub fn list(folder: &Path) -> Vec<PathBuf> {
    list_where(folder, |kind| kind.is_file()).unwrap_or_default()
}

/// Like [`list`], but with links and special files too, for a reader that must not pass them over in silence.
pub fn list_with_links(folder: &Path) -> Result<Vec<PathBuf>> {
    list_where(folder, |kind| !kind.is_dir())
}

fn list_where(folder: &Path, is_wanted: fn(fs::FileType) -> bool) -> Result<Vec<PathBuf>> {
    if !confine::check_may_exist(folder)? {
        return Ok(Vec::new());
    }
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> =
        entries.filter(|entry| entry.file_type().is_ok_and(is_wanted)).map(|entry| entry.path()).collect();
    paths.sort();
    Ok(paths)
}

pub fn is_markdown(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
}

pub fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// The nearest folder at or above the absolute `path` that is the root of a git working tree.
pub fn repository_around(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.is_absolute() && folder.join(".git").exists())
}

/// `shop.md` with the suffix `bak` is `shop.md.bak`.
pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    path.with_added_extension(suffix)
}

/// A path as it is stored and shown: with `/` on every system.
pub fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    /// On disk before the call returns.
    Synced,
    /// Whole after a kill, though perhaps not after a power cut.
    Cached,
}

/// Replaces `path` so that a reader sees the old bytes or the new. It gets the permissions of `like`.
pub fn replace(path: &Path, bytes: &[u8], durability: Durability, like: &Path) -> Result<()> {
    Staged::write(path, bytes, durability, like)?.put_in_place()
}

/// A file's next bytes, written beside it. A full disk shows while staging, before any file has changed.
/// Dropping it deletes the temporary file.
pub struct Staged {
    path: PathBuf,
    durability: Durability,
    deletes_temporary: bool,
}

impl Staged {
    /// The caller holds the lock that covers `path`, so the temporary file can have one name that the next
    /// write reuses.
    pub fn temporary(path: &Path) -> PathBuf {
        with_suffix(path, "tmp")
    }

    pub fn write(path: &Path, bytes: &[u8], durability: Durability, like: &Path) -> Result<Self> {
        // A link at `path` itself is replaced, not followed.
        confine::check(folder_of(path))?;
        let staged = Self { path: path.to_owned(), durability, deletes_temporary: true };
        staged.fill(bytes, like).cannot("write", path)?;
        Ok(staged)
    }

    fn fill(&self, bytes: &[u8], like: &Path) -> io::Result<()> {
        let temporary = Self::temporary(&self.path);
        let mut file = File::create_new(&temporary).or_else(|_| {
            // The folder is new, or a write that was killed has left its file behind.
            fs::create_dir_all(folder_of(&self.path))?;
            unlink(&temporary)?;
            File::create_new(&temporary)
        })?;
        if let Some(old) = like.symlink_metadata().ok().filter(fs::Metadata::is_file) {
            file.set_permissions(old.permissions())?;
        }
        file.write_all(bytes)?;
        if self.durability == Durability::Synced {
            file.sync_data()?;
        }
        Ok(())
    }

    pub fn put_in_place(mut self) -> Result<()> {
        fs::rename(Self::temporary(&self.path), &self.path).cannot("write", &self.path)?;
        self.deletes_temporary = false;
        if self.durability == Durability::Synced && cfg!(unix) {
            File::open(folder_of(&self.path)).and_then(|folder| folder.sync_all()).cannot("write", &self.path)?;
        }
        Ok(())
    }

    /// Puts it in place, or failing that, leaves it under its temporary name.
    pub fn put_in_place_or_leave(mut self) {
        self.deletes_temporary = false;
        let _ = self.put_in_place();
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        if self.deletes_temporary {
            let _ = fs::remove_file(Self::temporary(&self.path));
        }
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."))
}

/// Deletes a file. Of a link, only the link goes.
pub fn remove_if_present(path: &Path) -> io::Result<()> {
    confine::check(folder_of(path)).map_err(io::Error::other)?;
    unlink(path)
}

fn unlink(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    }
}

/// Opens a lock file, which is never deleted: a waiter may hold its old inode.
pub fn lock_file(path: &Path) -> Result<File> {
    let folder = folder_of(path);
    confine::check(folder)?;
    fs::create_dir_all(folder).cannot("create", folder)?;
    // Opening would follow a link and wait on a pipe. On a folder it fails by itself.
    if path.symlink_metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()) {
        return Err(not_ordinary(path).hint("Delete it."));
    }
    File::options().create(true).truncate(false).write(true).open(path).cannot("write to", folder)
}

/// Waits for the lock at `path`, and holds it until the file is dropped.
pub fn lock(path: &Path) -> Result<File> {
    let file = lock_file(path)?;
    file.lock().cannot("lock", path)?;
    Ok(file)
}
