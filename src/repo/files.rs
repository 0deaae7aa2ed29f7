//! Reading within a limit, and replacing a file all at once.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use crate::document::MAX_BYTES;
use crate::error::{Error, IoContext, Result};
use crate::text::{self, BOM, tree};

/// The file's bytes, or `None` if it does not exist. Past `limit` it gives `too_large` without reading on.
pub fn read(path: &Path, limit: u64, too_large: impl Fn() -> Error) -> Result<Option<Vec<u8>>> {
    let file = match File::open(path) {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        file => file.cannot("read", path)?,
    };
    let size = file.metadata().cannot("read", path)?.len();
    let mut bytes = Vec::new();
    if size <= limit {
        bytes.reserve(size as usize + 1);
        file.take(limit + 1).read_to_end(&mut bytes).cannot("read", path)?;
    }
    if size.max(bytes.len() as u64) > limit { Err(too_large().within(path.display())) } else { Ok(Some(bytes)) }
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
        let too_large = || {
            Error::new("it is larger than the limit of 64 MB")
                .hint("Move part of it to another file, then run `brain compact`.")
        };
        read(path, MAX_BYTES, too_large)?.map(|bytes| Self::decode(path, bytes)).transpose()
    }

    pub fn decode(path: &Path, bytes: Vec<u8>) -> Result<Self> {
        let (decoded, is_utf16) = text::decode(&bytes).map_err(|error| error.within(path.display()))?;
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

/// A YAML or JSON file as `parse` reads it, or `None` if it does not exist.
pub fn read_tree<T>(path: &Path, parse: fn(&str) -> Result<T>) -> Result<Option<T>> {
    let parse = |bytes: Vec<u8>| {
        text::decode(&bytes).and_then(|(text, _)| parse(&text)).map_err(|error| error.within(path.display()))
    };
    read(path, tree::MAX_BYTES as u64, tree::too_large)?.map(parse).transpose()
}

/// The files of `folder` in order of name; none if it does not exist.
pub fn list(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> =
        entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file())).map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

pub fn is_markdown(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
}

pub fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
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

/// Replaces `path` so that a reader sees the old bytes or the new. The caller holds the lock
/// that covers it, which lets the temporary file have one name that the next write reuses.
pub fn replace(path: &Path, bytes: &[u8], durability: Durability, like: &Path) -> Result<()> {
    let temporary = with_suffix(path, "tmp");
    let folder = path.parent().unwrap_or(Path::new("."));
    let write = || {
        fs::create_dir_all(folder)?;
        remove_if_present(&temporary)?;
        let mut file = File::create_new(&temporary)?;
        if let Ok(old) = fs::metadata(like) {
            file.set_permissions(old.permissions())?;
        }
        file.write_all(bytes)?;
        if durability == Durability::Synced {
            file.sync_data()?;
        }
        fs::rename(&temporary, path)?;
        if durability == Durability::Synced && cfg!(unix) {
            File::open(folder)?.sync_all()?;
        }
        Ok(())
    };
    write().inspect_err(|_: &io::Error| _ = fs::remove_file(&temporary)).cannot("write", path)
}

pub fn remove_if_present(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

/// Opens a lock file, which is never deleted: a waiter may hold its old inode.
pub fn lock_file(path: &Path) -> Result<File> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder).cannot("create", folder)?;
    if path.is_symlink() {
        return Err(Error::new(format!("{} is a symbolic link", path.display())).hint("Delete it."));
    }
    File::options().create(true).truncate(false).write(true).open(path).cannot("write to", folder)
}

/// Waits for the lock at `path`, and holds it until the file is dropped.
pub fn lock(path: &Path) -> Result<File> {
    let file = lock_file(path)?;
    file.lock().cannot("lock", path)?;
    Ok(file)
}
