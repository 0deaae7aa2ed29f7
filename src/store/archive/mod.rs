//! The transcript archive: one file a session, redacted and compressed. It outlives the original.
//!
//! A file is a version line, a JSON line that names the session, and [`frames`]. It is only ever appended to
//! or replaced whole. Damage costs the frames that it touched, and a file from a newer version is left alone.
//! The version line names the newest [`batch`] in the file, so a program that would lose part of it refuses it all.

mod batch;
mod frames;
mod v1;

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use batch::Version;
pub use batch::{content_hash, gains_fields};
use frames::{Frame, Layout};
pub use frames::{Role, Unreadable, pack, unpack};
use serde::{Deserialize, Serialize};

use super::Home;
use crate::error::{Error, IoContext, Result};
use crate::files;
use crate::files::stamp::Stamp;
use crate::identity::Tie;
pub use crate::privacy::session_key;
use crate::privacy::{Redact, Redacted, Redactor, unnamed_session};
use crate::transcript::{Body, Event};

const VERSION_START: &str = "brain-transcript v";
/// A session that is written whole gets frames of this many events, so that damage to one spares the rest.
const EVENTS_PER_FRAME: usize = 2000;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Header {
    pub id: String,
    pub agent: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pulled: Option<Pulled>,
    /// Of the session's place.
    #[serde(default)]
    pub tie: Tie,
    /// The file was rewritten while damaged, so it lacks events although all its frames are sound.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lacks_events: bool,
}

/// Of a session that came from the team's database.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Pulled {
    pub author: String,
    /// It is this user's, from another machine.
    pub is_own: bool,
}

impl Header {
    /// All that can be told from the name of the file at `path`.
    fn in_place_of_lost(path: &Path) -> Self {
        let key = key_of(files::file_name(path)).unwrap_or_default();
        Self { id: unnamed_session(key), agent: "other".into(), ..Self::default() }
    }
}

impl Redact for Header {
    fn redact(&mut self, redactor: &Redactor) {
        // The author is who may withdraw the session, so that address has to stay.
        let Header { id, agent, pulled: _, tie: _, lacks_events: _ } = self;
        *id = redactor.storable_id(id);
        redactor.apply(agent);
    }
}

pub fn path(home: &Home, key: u64) -> PathBuf {
    home.archive().join(format!("{key:016x}.session"))
}

fn key_of(file_name: &str) -> Option<u64> {
    u64::from_str_radix(file_name.strip_suffix(".session")?, 16).ok()
}

/// The key of each archived session, with a stamp that changes whenever its file does.
pub fn list(home: &Home) -> HashMap<u64, u64> {
    let read =
        |entry: fs::DirEntry| Some((key_of(entry.file_name().to_str()?)?, Stamp::of(&entry.metadata().ok()?).digest));
    fs::read_dir(home.archive()).into_iter().flatten().flatten().filter_map(read).collect()
}

/// As [`list`], for some sessions alone.
pub fn list_only(home: &Home, keys: &HashSet<u64>) -> HashMap<u64, u64> {
    keys.iter().filter_map(|key| Some((*key, Stamp::of(&path(home, *key).metadata().ok()?).digest))).collect()
}

pub struct Archived {
    pub header: Header,
    pub stamp: Stamp,
    path: PathBuf,
    bytes: Vec<u8>,
    layout: Layout,
    /// Its header, or a frame that was read so far, is unsound.
    met_damage: bool,
}

impl Archived {
    /// `None` if there is no such file. An empty one, as a power cut leaves, is damaged: no file starts out empty.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        let metadata = match path.metadata() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            metadata => metadata.cannot("read", path)?,
        };
        let bytes = fs::read(path).cannot("read", path)?;
        let mut lines = bytes.split_inclusive(|byte| *byte == b'\n');
        let version_line = lines.next().unwrap_or_default();
        let header_line = lines.next().unwrap_or_default();
        let version = version_in(version_line);
        if version.is_some_and(|version| version > Version::NEWEST as u32) {
            return Err(from_newer_version(path));
        }
        let header = serde_json::from_slice::<Header>(header_line).ok().filter(|_| header_line.ends_with(b"\n"));
        // Without a sound header, frames are looked for in the whole file.
        let frames_start = if header.is_some() { version_line.len() + header_line.len() } else { 0 };
        Ok(Some(Self {
            met_damage: header.is_none() || version.is_none(),
            header: header.unwrap_or_else(|| Header::in_place_of_lost(path)),
            stamp: Stamp::of(&metadata),
            path: path.to_owned(),
            layout: Layout::of(&bytes, frames_start),
            bytes,
        }))
    }

    /// When the session was first archived, or last rewritten.
    pub fn created(&self) -> SystemTime {
        self.stamp.created
    }

    pub fn has_revisions(&self) -> bool {
        self.layout.frames.iter().any(|frame| frame.role == Some(Role::Revises))
    }

    /// Whether events are missing from it. That is known once [`Self::each`] has run. Only the holder of the
    /// write lock can be sure, since to others an append that is under way looks like a torn end.
    pub fn is_damaged(&self) -> bool {
        self.is_surely_damaged() || self.layout.has_torn_end
    }

    pub fn is_surely_damaged(&self) -> bool {
        self.met_damage || self.layout.has_gap || self.header.lacks_events
    }

    /// Passes each event to `visit`, in its latest form, with the number of the last message so far.
    /// A damaged frame yields nothing, and the others still count.
    ///
    /// The frames that revise are read first. Each revision then takes the place of the event that it revises.
    pub fn each(&mut self, mut visit: impl FnMut(Event, u32)) -> Result<()> {
        let mut events_of = |frame: &Frame| match (frame.role, unpack(&self.bytes[frame.packed.clone()])) {
            (Some(_), Ok(events)) => Ok(events),
            (_, Err(Unreadable::Damaged)) => {
                self.met_damage = true;
                Ok(Vec::new())
            }
            _ => Err(from_newer_version(&self.path)),
        };
        let mut revisions: HashMap<u64, Event> = HashMap::new();
        for frame in self.layout.frames.iter().filter(|frame| frame.role != Some(Role::Adds)) {
            revisions.extend(events_of(frame)?.into_iter().map(|event| (event.key, event)));
        }
        let mut messages = 0;
        let mut pass_on = |mut event: Event| {
            if let Body::Place(place) = &mut event.body {
                place.tie = self.header.tie;
            }
            messages += u32::from(event.body.is_message());
            visit(event, messages);
        };
        for frame in self.layout.frames.iter().filter(|frame| frame.role == Some(Role::Adds)) {
            for event in events_of(frame)? {
                pass_on(revisions.remove(&event.key).unwrap_or(event));
            }
        }
        // These revise events that were lost.
        let mut orphans: Vec<Event> = revisions.into_values().collect();
        orphans.sort_by_key(|event| (event.time, event.key));
        for event in orphans {
            pass_on(event);
        }
        Ok(())
    }

    pub fn events(&mut self) -> Result<Vec<Event>> {
        let mut events = Vec::new();
        self.each(|event, _| events.push(event))?;
        Ok(events)
    }

    /// Replaces the file, all at once, by the events that `keep` accepts, redacted anew.
    pub fn rewrite(self, redactor: &Redactor, keep: impl Fn(&Event) -> bool) -> Result<()> {
        self.rearrange(redactor, |events| events.into_iter().filter(keep).collect())
    }

    /// Replaces the file, all at once, by what `arrange` makes of its events, redacted anew.
    pub fn rearrange(mut self, redactor: &Redactor, arrange: impl FnOnce(Vec<Event>) -> Vec<Event>) -> Result<()> {
        let arranged = arrange(self.events()?);
        let events: Vec<Redacted<Event>> = arranged.into_iter().map(|event| redactor.clean(event)).collect();
        let header = Header { lacks_events: self.is_damaged(), ..self.header };
        write_whole(&self.path, &redactor.clean(header), &events, files::Durability::Synced)
    }
}

fn from_newer_version(path: &Path) -> Error {
    Error::new(format!("{} was written by a newer version, and is left as it is", path.display()))
        .hint("Upgrade brain.")
}

pub struct Appender {
    file: File,
    path: PathBuf,
}

impl Appender {
    /// Opens `path` to continue at its end. A new file appears with its `header` already in it, so that a reader
    /// never takes it for an emptied one.
    pub fn open(path: &Path, header: &Redacted<Header>) -> Result<Self> {
        let is_new = match path.metadata() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => true,
            metadata => metadata.cannot("read", path)?.len() == 0,
        };
        if is_new {
            replace(path, header, &[])?;
        }
        let file = File::options().append(true).open(path).cannot("write", path)?;
        Ok(Self { file, path: path.to_owned() })
    }

    pub fn append(&mut self, events: &[Redacted<Event>], role: Role) -> Result<()> {
        if events.is_empty() {
            return Ok(());
        }
        if Version::needed_for(events) == Version::WithLaterFields {
            raise_version(&self.path).cannot("write", &self.path)?;
        }
        frames::frame_of(events, role).and_then(|frame| self.file.write_all(&frame)).cannot("write", &self.path)
    }
}

fn version_line(version: Version) -> String {
    format!("{VERSION_START}{}\n", version as u32)
}

fn version_in(line: &[u8]) -> Option<u32> {
    str::from_utf8(line).ok()?.strip_prefix(VERSION_START)?.trim().parse().ok()
}

/// Marks a file of version 1 as having later fields. Only one digit changes, so this is safe beside a reader.
fn raise_version(path: &Path) -> io::Result<()> {
    let old_line = version_line(Version::Plain);
    let mut file = File::options().read(true).write(true).open(path)?;
    let mut start = Vec::new();
    (&file).take(old_line.len() as u64).read_to_end(&mut start)?;
    if start == old_line.as_bytes() {
        file.rewind()?;
        file.write_all(version_line(Version::WithLaterFields).as_bytes())?;
    }
    Ok(())
}

/// Writes a whole session that can be had again from elsewhere, so without waiting for the disk.
pub fn replace(path: &Path, header: &Redacted<Header>, events: &[Redacted<Event>]) -> Result<()> {
    write_whole(path, header, events, files::Durability::Cached)
}

fn write_whole(
    path: &Path,
    header: &Redacted<Header>,
    events: &[Redacted<Event>],
    durability: files::Durability,
) -> Result<()> {
    let encode = || {
        let mut bytes = version_line(Version::needed_for(events)).into_bytes();
        serde_json::to_writer(&mut bytes, header)?;
        bytes.push(b'\n');
        for batch in events.chunks(EVENTS_PER_FRAME) {
            bytes.extend(frames::frame_of(batch, Role::Adds)?);
        }
        Ok(bytes)
    };
    files::replace(path, &encode().cannot("write", path)?, durability, path)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A file of five frames with two prompts each, and where each frame ends.
    fn sample(path: &Path) -> Vec<usize> {
        let redactor = Redactor::new(&[], Vec::new()).unwrap();
        let mut appender =
            Appender::open(path, &redactor.clean(Header { id: "s".into(), ..Header::default() })).unwrap();
        let mut ends = vec![fs::read(path).unwrap().len()];
        for frame in 0..5 {
            let prompt = |key| Event { key, time: 0, by_subagent: false, body: Body::Prompt(format!("Prompt {key}")) };
            appender.append(&[2 * frame, 2 * frame + 1].map(|key| redactor.clean(prompt(key))), Role::Adds).unwrap();
            ends.push(fs::read(path).unwrap().len());
        }
        ends
    }

    #[test]
    fn a_file_whose_version_is_raised_keeps_its_events() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("00000000000000aa.session");
        sample(&path);
        assert!(fs::read(&path).unwrap().starts_with(b"brain-transcript v1\n{"));
        raise_version(&path).unwrap();
        assert!(fs::read(&path).unwrap().starts_with(b"brain-transcript v2\n{"));
        let mut archived = Archived::open(&path).unwrap().unwrap();
        assert_eq!(archived.events().unwrap().len(), 10);
        assert!(!archived.is_damaged());
    }

    #[test]
    fn an_archive_of_the_first_release_is_written_again_with_the_same_bytes() {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/stored/v1/sidecar/archive");
        let archived = Archived::open(&path.join("2fbef8c1952e19fd.session")).unwrap().unwrap();
        let redactor = Redactor::new(&[], Vec::new()).unwrap();
        assert!(!archived.layout.frames.is_empty());
        for frame in &archived.layout.frames {
            let packed = &archived.bytes[frame.packed.clone()];
            let events: Vec<_> = unpack(packed).unwrap().into_iter().map(|event| redactor.clean(event)).collect();
            assert_eq!(batch::encode(&events).unwrap(), zstd::decode_all(packed).unwrap());
        }
    }

    #[test]
    fn damage_anywhere_is_noticed_and_costs_only_the_frames_that_it_touches() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("00000000000000aa.session");
        let ends = sample(&path);
        let whole = fs::read(&path).unwrap();
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..300 {
            let start = random.usize(..whole.len() - 8);
            let damage = start..(start + random.usize(8..60)).min(whole.len());
            let mut bytes = whole.clone();
            bytes[damage.clone()].fill(0);
            fs::write(&path, &bytes).unwrap();

            let mut archived = Archived::open(&path).unwrap().unwrap();
            let keys: Vec<u64> = archived.events().unwrap().iter().map(|event| event.key).collect();
            assert!(archived.is_damaged(), "{damage:?}");
            for (frame, span) in (0..).zip(ends.windows(2)) {
                let is_untouched = span[1] <= damage.start || damage.end <= span[0];
                assert!(!is_untouched || keys.contains(&(2 * frame)), "{damage:?} cost frame {frame}");
            }
        }
    }
}
