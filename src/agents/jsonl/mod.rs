//! Reads the usual kind of transcript: a file of JSON records that belongs to one session and grows at its end.
//!
//! The checkpoint is a byte offset together with the importer's state, so a file is read on from where it stopped.

pub mod calls;

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::checkpoint::Bookmark;
use super::content::without_half_characters;
use super::reader::{self, Outlet};
use super::sink::Sink;
use super::{ImportedSession, SessionOpening, Sessions};
use crate::files::file_name;
use crate::text::without_bom;
use crate::transcript::Event;

/// A longer line is counted and skipped.
const LONGEST_LINE: usize = 64 << 20;
/// How much of the file goes into one batch of events, which bounds memory.
const BATCH_BYTES: u64 = 4 << 20;
const BUFFER_BYTES: usize = 128 << 10;
/// A session's start time is looked for within this many lines and bytes.
const OPENING_LINES: usize = 50;
const OPENING_BYTES: u64 = 8 << 20;
/// Every agent puts at least this much of a session's id in the path of its file.
const ID_BYTES_IN_PATH: usize = 8;

/// Turns one agent's records into events. Its fields are what it remembers from one record to the next.
pub trait Importer: Serialize + DeserializeOwned {
    /// The agent's name.
    const AGENT: &'static str;
    type Record<'a>: Deserialize<'a>;

    /// Begins a file. `session` is named after the file, and gets whatever else the path tells.
    fn start(path: &Path, session: &mut ImportedSession) -> Self;

    fn read(&mut self, record: Self::Record<'_>, sink: &mut Sink) -> serde_json::Result<()>;

    /// Gives up whatever it holds back, at the end of the file.
    fn finish(&mut self, _sink: &mut Sink) {}

    /// Takes what the agent keeps of the session in a file beside `path`. This follows every read, also one that met no
    /// new record.
    fn read_side_file(&self, _path: &Path, _sink: &mut Sink) {}

    /// Whether the file is one record, written anew each time.
    fn is_one_record(path: &Path) -> bool {
        path.extension().is_some_and(|extension| extension == "json")
    }

    /// Whether it holds words of a conversation, which wait for a later record. Such a state is never stored.
    fn holds_conversation(&self) -> bool {
        false
    }
}

/// An importer at work on a file.
#[derive(Serialize, Deserialize)]
struct Import<I> {
    session: ImportedSession,
    importer: I,
}

#[derive(Serialize, Deserialize)]
struct Checkpoint<I> {
    offset: u64,
    /// Of the bytes before `offset`; another one means that the file was rewritten.
    hash: u64,
    import: Import<I>,
}

/// [`Transcripts::read`](super::Transcripts::read) for an agent with such files.
pub fn read<I: Importer>(path: &Path, bookmark: &mut Bookmark, outlet: &mut Outlet) -> io::Result<Sessions> {
    let mut lines = Lines::open(path, I::is_one_record(path))?;
    let mut resumed = None;
    if let Some(checkpoint) = bookmark.take_checkpoint::<Checkpoint<I>>() {
        if lines.skip_to(checkpoint.offset)? && lines.hasher.digest() == checkpoint.hash {
            resumed = Some(checkpoint.import);
        } else {
            lines = Lines::open(path, I::is_one_record(path))?;
        }
    }
    let mut import = resumed.unwrap_or_else(|| {
        bookmark.restart();
        Import::start(path)
    });

    let mut line = Vec::new();
    let mut events = Vec::new();
    let mut batch_start = lines.offset;
    loop {
        match lines.next(&mut line)? {
            Next::End => break,
            Next::TooLong => {
                bookmark.bad_lines += 1;
                continue;
            }
            Next::Line => bookmark.lines += 1,
        }
        if !import.read_line(&line, &mut events, outlet.wants_output_of(&line)) {
            bookmark.bad_lines += 1;
        }
        if lines.offset - batch_start >= BATCH_BYTES {
            batch_start = lines.offset;
            if !outlet.send(&import.session, &mut events) {
                break;
            }
        }
    }
    let mut sink = Sink::new(&mut import.session, &mut events);
    import.importer.finish(&mut sink);
    import.importer.read_side_file(path, &mut sink);
    outlet.send(&import.session, &mut events);

    bookmark.yielded += import.session.repeats;
    bookmark.is_recognised = import.session.is_recognised;
    let checkpoint = Checkpoint { offset: lines.offset, hash: lines.hasher.digest(), import };
    if !checkpoint.import.importer.holds_conversation() {
        bookmark.set_checkpoint(&checkpoint);
    }
    Ok(Sessions::Only(checkpoint.import.session))
}

/// [`Transcripts::opening`](super::Transcripts::opening) for an agent with such files.
pub fn opening<I: Importer>(path: &Path, id: &str) -> Option<SessionOpening> {
    if !path.to_string_lossy().contains(id.get(..ID_BYTES_IN_PATH).unwrap_or(id)) {
        return None;
    }
    let mut import = Import::<I>::start(path);
    let source = BufReader::new(reader::open(path).ok()?.take(OPENING_BYTES));
    for line in source.split(b'\n').map_while(Result::ok).take(OPENING_LINES) {
        import.read_line(&line, &mut Vec::new(), false);
        if import.session.time > 0 {
            break;
        }
    }
    let session = import.session;
    let is_own_file = session.id == id && !session.is_subagent;
    is_own_file.then_some(SessionOpening { agent: session.agent, started: session.time.max(0) })
}

impl<I: Importer> Import<I> {
    fn start(path: &Path) -> Self {
        let stem = file_name(path).split(".json").next().unwrap_or_default();
        let mut session = ImportedSession::new(I::AGENT, stem);
        let importer = I::start(path, &mut session);
        Self { session, importer }
    }

    /// Adds the events of one line to `events`. Returns whether all of it was understood.
    fn read_line(&mut self, line: &[u8], events: &mut Vec<Event>, wants_output: bool) -> bool {
        let line = without_bom(line);
        let events_before = events.len();
        if self.read_records(line, events, wants_output).is_ok() {
            return true;
        }
        let Some(mended) = without_half_characters(line) else { return false };
        events.truncate(events_before);
        self.read_records(&mended, events, wants_output).is_ok()
    }

    /// A line can hold two records.
    fn read_records(&mut self, line: &[u8], events: &mut Vec<Event>, wants_output: bool) -> serde_json::Result<()> {
        let mut sink = Sink::new(&mut self.session, events);
        sink.wants_output = wants_output;
        let mut records = serde_json::Deserializer::from_slice(line);
        while records.end().is_err() {
            self.importer.read(Deserialize::deserialize(&mut records)?, &mut sink)?;
        }
        Ok(())
    }
}

/// The finished lines of a file.
struct Lines {
    source: BufReader<Box<dyn Read>>,
    /// Has seen the bytes before `offset`.
    hasher: Xxh3,
    offset: u64,
    /// Such a file counts as one line.
    is_one_record: bool,
}

enum Next {
    Line,
    TooLong,
    /// There is nothing more, or only a line that is still being written.
    End,
}

impl Lines {
    fn open(path: &Path, is_one_record: bool) -> io::Result<Self> {
        Ok(Self {
            source: BufReader::with_capacity(BUFFER_BYTES, reader::open(path)?),
            hasher: Xxh3::new(),
            offset: 0,
            is_one_record,
        })
    }

    /// Goes from the start to `offset`. Returns whether the file is that long.
    fn skip_to(&mut self, offset: u64) -> io::Result<bool> {
        self.offset = io::copy(&mut self.source.by_ref().take(offset), &mut self.hasher)?;
        Ok(self.offset == offset)
    }

    fn next(&mut self, line: &mut Vec<u8>) -> io::Result<Next> {
        line.clear();
        let mut limited = self.source.by_ref().take(LONGEST_LINE as u64 + 1);
        let length = if self.is_one_record { limited.read_to_end(line)? } else { limited.read_until(b'\n', line)? };
        if length > LONGEST_LINE {
            return self.skip_long_line(line);
        }
        // A last line without its ending may still be in the writing, unless it is whole JSON.
        if length == 0 || !(self.ends_line(line) || is_whole_json(line)) {
            return Ok(Next::End);
        }
        self.hasher.update(line);
        self.offset += length as u64;
        Ok(Next::Line)
    }

    fn ends_line(&self, bytes: &[u8]) -> bool {
        !self.is_one_record && bytes.ends_with(b"\n")
    }

    /// Reads on to the end of the line that begins with `start`, without keeping it. The offset and the hash move
    /// only if the line is finished.
    fn skip_long_line(&mut self, start: &[u8]) -> io::Result<Next> {
        let mut hasher = self.hasher.clone();
        hasher.update(start);
        let mut length = start.len() as u64;
        let mut has_ended = self.ends_line(start);
        while !has_ended {
            let buffer = self.source.fill_buf()?;
            if buffer.is_empty() && !self.is_one_record {
                return Ok(Next::End);
            }
            let line_break = memchr::memchr(b'\n', buffer).filter(|_| !self.is_one_record);
            let used = line_break.map_or(buffer.len(), |at| at + 1);
            hasher.update(&buffer[..used]);
            self.source.consume(used);
            length += used as u64;
            has_ended = line_break.is_some() || used == 0;
        }
        self.hasher = hasher;
        self.offset += length;
        Ok(Next::TooLong)
    }
}

fn is_whole_json(line: &[u8]) -> bool {
    serde_json::from_slice::<IgnoredAny>(without_bom(line)).is_ok()
}
