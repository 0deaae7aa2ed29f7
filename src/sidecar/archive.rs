//! The transcript archive: one file a session, redacted and compressed. It outlives the original.
//!
//! A file is a version line, a JSON line that names the session, and frames. A frame is its length,
//! a flag, and a zstd-compressed batch of events. Frames are only appended, so a kill can tear only
//! the last, which readers ignore and the next writer replaces.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Home;
use crate::error::{Error, IoContext, Result};
use crate::repo::files;
use crate::text::hash;
use crate::transcript::Event;

const VERSION_LINE: &str = "brain-transcript v1\n";
/// Marks a frame whose events replace earlier ones with the same keys.
const REVISES: u8 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Header {
    pub id: String,
    pub agent: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pulled: Option<Pulled>,
}

/// Of a session that came from the team's database.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Pulled {
    pub author: String,
    /// It is this user's, from another machine.
    pub is_own: bool,
}

pub fn session_key(id: &str) -> u64 {
    hash(id)
}

pub fn path(home: &Home, key: u64) -> PathBuf {
    home.archive().join(format!("{key:016x}.session"))
}

/// The key and length of each archived session.
pub fn list(home: &Home) -> HashMap<u64, u64> {
    let read = |entry: fs::DirEntry| {
        Some((
            u64::from_str_radix(entry.file_name().to_str()?.strip_suffix(".session")?, 16).ok()?,
            entry.metadata().ok()?.len(),
        ))
    };
    fs::read_dir(home.archive()).into_iter().flatten().flatten().filter_map(read).collect()
}

/// As [`list`], for some sessions alone.
pub fn list_only(home: &Home, keys: &HashSet<u64>) -> HashMap<u64, u64> {
    keys.iter().filter_map(|key| Some((*key, path(home, *key).metadata().ok()?.len()))).collect()
}

pub struct Archived {
    pub header: Header,
    path: PathBuf,
    source: BufReader<File>,
    /// The offset, length and flag of each whole frame.
    frames: Vec<(u64, usize, u8)>,
    /// Where the last whole frame ends.
    pub end: u64,
}

impl Archived {
    /// `None` if there is no such file, or a kill left it without its header.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        let file = match File::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            file => file.cannot("read", path)?,
        };
        let size = file.metadata().cannot("read", path)?.len();
        let mut source = BufReader::new(file);
        let (mut version, mut header) = (Vec::new(), Vec::new());
        let mut opening = source.by_ref().take(8192);
        opening
            .read_until(b'\n', &mut version)
            .and_then(|_| opening.read_until(b'\n', &mut header))
            .cannot("read", path)?;
        if version.starts_with(b"brain-transcript v") && version.ends_with(b"\n") && version != VERSION_LINE.as_bytes()
        {
            return Err(Error::new(format!("{} was written by a newer version", path.display())).hint("Upgrade brain."));
        }
        let mut end = (version.len() + header.len()) as u64;
        let Some(header) = header.strip_suffix(b"\n").and_then(|json| serde_json::from_slice(json).ok()) else {
            return Ok(None);
        };
        let (mut frames, mut head) = (Vec::new(), [0; 5]);
        while source.read_exact(&mut head).is_ok() {
            let length = u32::from_le_bytes([head[0], head[1], head[2], head[3]]);
            if length == 0 || end + 5 + u64::from(length) > size || source.seek_relative(length.into()).is_err() {
                break;
            }
            frames.push((end + 5, length as usize, head[4]));
            end += 5 + u64::from(length);
        }
        Ok(Some(Self { header, path: path.to_owned(), source, frames, end }))
    }

    pub fn has_revisions(&self) -> bool {
        self.frames.iter().any(|(_, _, flag)| *flag == REVISES)
    }

    /// A frame that is damaged yields nothing, and the others still count.
    fn frame(&mut self, (offset, length, _): (u64, usize, u8)) -> Vec<Event> {
        let mut packed = vec![0; length];
        let read = self.source.seek(SeekFrom::Start(offset)).and_then(|_| self.source.read_exact(&mut packed));
        read.ok().and_then(|()| unpack(&packed)).unwrap_or_default()
    }

    /// Passes each event to `visit`, in its latest form, with the number of the last message so far.
    pub fn each(&mut self, mut visit: impl FnMut(Event, u32)) {
        let (revising, first): (Vec<_>, Vec<_>) = self.frames.iter().partition(|(_, _, flag)| *flag == REVISES);
        let mut latest: HashMap<u64, Event> =
            revising.into_iter().flat_map(|frame| self.frame(frame)).map(|event| (event.key, event)).collect();
        let mut messages = 0;
        for frame in first {
            for event in self.frame(frame) {
                let event = latest.remove(&event.key).unwrap_or(event);
                messages += u32::from(event.body.is_message());
                visit(event, messages);
            }
        }
    }

    /// Replaces the file, all at once, by the events that `edit` returns.
    pub fn rewrite(mut self, mut edit: impl FnMut(Event) -> Option<Event>) -> Result<()> {
        let temporary = files::with_suffix(&self.path, "tmp");
        let mut out = Appender::open(&temporary, &self.header, 0)?;
        let (mut batch, mut outcome) = (Vec::new(), Ok(()));
        self.each(|event, _| {
            batch.extend(edit(event));
            if batch.len() == 2000 && outcome.is_ok() {
                outcome = out.append(&std::mem::take(&mut batch), false);
            }
        });
        outcome.and_then(|()| out.append(&batch, false))?;
        out.file.sync_data().and_then(|()| fs::rename(&temporary, &self.path)).cannot("write", &self.path)
    }
}

pub struct Appender {
    file: File,
    path: PathBuf,
}

impl Appender {
    /// Opens `path` to continue after its first `end` bytes; at 0 it starts the file.
    pub fn open(path: &Path, header: &Header, end: u64) -> Result<Self> {
        let open = || {
            let mut file = File::options().create(true).truncate(false).write(true).open(path)?;
            if file.seek(SeekFrom::End(0))? != end {
                file.set_len(end)?;
                file.seek(SeekFrom::Start(end))?;
            }
            if end == 0 {
                file.write_all(format!("{VERSION_LINE}{}\n", serde_json::to_string(header)?).as_bytes())?;
            }
            Ok(file)
        };
        Ok(Self { file: open().cannot("write", path)?, path: path.to_owned() })
    }

    pub fn append(&mut self, events: &[Event], revises: bool) -> Result<()> {
        let mut write = || {
            let packed = pack(events)?;
            self.file.write_all(
                &[&(packed.len() as u32).to_le_bytes()[..], &[u8::from(revises) * REVISES], &packed].concat(),
            )
        };
        if events.is_empty() { Ok(()) } else { write().cannot("write", &self.path) }
    }
}

/// The content of a frame.
pub fn pack(events: &[Event]) -> io::Result<Vec<u8>> {
    thread_local!(static PACKER: std::cell::RefCell<zstd::bulk::Compressor<'static>> = Default::default());
    let plain = postcard::to_stdvec(events).map_err(io::Error::other)?;
    PACKER.with_borrow_mut(|packer| packer.include_checksum(true).and_then(|()| packer.compress(&plain)))
}

/// `None` for a frame that is damaged, or that unpacks to more than a gigabyte.
pub fn unpack(packed: &[u8]) -> Option<Vec<Event>> {
    let mut plain = Vec::new();
    zstd::Decoder::with_buffer(packed).ok()?.take(1 << 30).read_to_end(&mut plain).ok()?;
    postcard::from_bytes(&plain).ok()
}

/// Writes a whole session at once.
pub fn replace(path: &Path, header: &Header, events: &[Event]) -> Result<()> {
    let temporary = files::with_suffix(path, "tmp");
    Appender::open(&temporary, header, 0)?.append(events, false)?;
    fs::rename(&temporary, path).cannot("write", path)
}
