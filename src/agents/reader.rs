//! Streams a transcript file through its importer, from where the last read stopped.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::Xxh3;

use super::{Format, Importer, Session};
use crate::privacy::{Redact, Redacted, Redactor};
use crate::transcript::{Body, Event};

/// A longer line is counted and skipped.
const LONGEST_LINE: usize = 64 << 20;
/// How much of the file goes into one batch of events, which bounds memory.
const BATCH_BYTES: u64 = 4 << 20;

/// What has been read of a file.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Cursor {
    pub format: Format,
    /// Without one, the file is read from its start when it changes.
    checkpoint: Option<Checkpoint>,
    pub lines: u64,
    pub bad_lines: u64,
    /// Messages, calls and counts. A long file with none has a format that is not understood.
    pub yielded: u64,
    /// Some record had a shape that the importer knows.
    pub is_recognised: bool,
    /// Its session was forgotten, or its project is excluded.
    pub is_left_out: bool,
}

/// Where to go on from.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Checkpoint {
    offset: u64,
    /// Of the bytes before `offset`; another one means that the file was rewritten.
    hash: u64,
    importer: Importer,
}

impl Cursor {
    fn at_start(format: Format) -> Self {
        Self { format, checkpoint: None, lines: 0, bad_lines: 0, yielded: 0, is_recognised: false, is_left_out: false }
    }

    /// What a read that has just ended found out about the file's session.
    pub fn session(&self) -> Option<&Session> {
        self.checkpoint.as_ref().map(|checkpoint| &checkpoint.importer.session)
    }
}

/// An importer would go wrong on altered state, so a checkpoint that holds anything private is dropped whole.
/// Every text in it is looked at, whatever fields an importer gains.
impl Redact for Cursor {
    fn redact(&mut self, redactor: &Redactor) {
        let Cursor { checkpoint, is_left_out, format: _, lines: _, bad_lines: _, yielded: _, is_recognised: _ } = self;
        checkpoint.take_if(|Checkpoint { importer, .. }| {
            let is_clean = serde_json::to_value(&importer).is_ok_and(|state| !has_hit(&state, redactor));
            *is_left_out || importer.holds_conversation() || !is_clean
        });
    }
}

fn has_hit(value: &Value, redactor: &Redactor) -> bool {
    match value {
        Value::String(text) => redactor.finds_anything_in(text),
        Value::Array(items) => items.iter().any(|item| has_hit(item, redactor)),
        Value::Object(fields) => fields.values().any(|field| has_hit(field, redactor)),
        _ => false,
    }
}

pub fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    let file = File::open(path)?;
    Ok(if path.extension().is_some_and(|extension| extension == "zst") {
        Box::new(zstd::Decoder::new(file)?)
    } else {
        Box::new(file)
    })
}

pub struct Reader<'a> {
    pub redactor: &'a Redactor,
    /// Picks the lines whose tool output is wanted.
    pub output_of: Option<&'a LineTest<'a>>,
}

type LineTest<'a> = dyn Fn(&[u8]) -> bool + 'a;

impl Reader<'_> {
    /// Passes the new events to `emit` in batches, until it returns false.
    pub fn read(
        &self,
        path: &Path,
        format: Format,
        earlier: Option<Cursor>,
        mut emit: impl FnMut(&Session, Vec<Redacted<Event>>) -> bool,
    ) -> io::Result<Cursor> {
        let Start { mut source, mut hasher, mut cursor, mut offset, mut importer } = Start::of(path, format, earlier)?;
        // A `.json` chat is one record, written anew each time.
        let is_one_record = path.extension().is_some_and(|extension| extension == "json");
        let mut line = Vec::new();
        let mut events = Vec::new();
        let mut batch_start = offset;
        let mut flush = |session: &Session, events: &mut Vec<Event>, cursor: &mut Cursor| {
            let counts =
                |event: &&Event| event.body.is_message() || matches!(event.body, Body::Call(_) | Body::Usage(_));
            cursor.yielded += events.iter().filter(counts).count() as u64;
            events.is_empty() || emit(session, events.drain(..).map(|event| self.redactor.clean(event)).collect())
        };
        loop {
            line.clear();
            let mut limited = source.by_ref().take(LONGEST_LINE as u64 + 1);
            let length =
                if is_one_record { limited.read_to_end(&mut line)? } else { limited.read_until(b'\n', &mut line)? };
            if length > LONGEST_LINE {
                let Some(skipped) = skip_line(&mut source, &mut hasher, &line, is_one_record)? else { break };
                offset += skipped;
                cursor.bad_lines += 1;
                continue;
            }
            // A last line without its ending may still be in the writing, unless it is whole JSON.
            let may_be_unfinished = is_one_record || !line.ends_with(b"\n");
            if length == 0 || (may_be_unfinished && !is_whole_json(&line)) {
                break;
            }
            hasher.update(&line);
            offset += length as u64;
            cursor.lines += 1;
            let wants_output = self.output_of.is_some_and(|wanted| wanted(&line));
            cursor.bad_lines += u64::from(!importer.read(&line, &mut events, wants_output));
            if offset - batch_start >= BATCH_BYTES {
                batch_start = offset;
                if !flush(&importer.session, &mut events, &mut cursor) {
                    break;
                }
            }
        }
        importer.finish(&mut events);
        flush(&importer.session, &mut events, &mut cursor);
        cursor.is_recognised = importer.session.is_recognised;
        cursor.checkpoint = Some(Checkpoint { offset, hash: hasher.digest(), importer });
        Ok(cursor)
    }
}

/// A file that is open where its new lines begin.
struct Start {
    source: BufReader<Box<dyn Read>>,
    /// Has seen the bytes before `offset`.
    hasher: Xxh3,
    offset: u64,
    importer: Importer,
    cursor: Cursor,
}

impl Start {
    /// At the `earlier` checkpoint if the bytes before it are unchanged, else at the first byte.
    fn of(path: &Path, format: Format, earlier: Option<Cursor>) -> io::Result<Self> {
        let opened = || open(path).map(|file| BufReader::with_capacity(128 << 10, file));
        if let Some(mut cursor) = earlier
            && let Some(Checkpoint { offset, hash, importer }) = cursor.checkpoint.take()
        {
            let mut source = opened()?;
            let mut hasher = Xxh3::new();
            if io::copy(&mut source.by_ref().take(offset), &mut hasher)? == offset && hasher.digest() == hash {
                return Ok(Self { source, hasher, offset, importer, cursor });
            }
        }
        let importer = Importer::new(format, path);
        Ok(Self { source: opened()?, hasher: Xxh3::new(), offset: 0, importer, cursor: Cursor::at_start(format) })
    }
}

fn is_whole_json(line: &[u8]) -> bool {
    serde_json::from_slice::<serde::de::IgnoredAny>(line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line)).is_ok()
}

/// Reads on to the end of a line that starts with `start`, and returns its length unless it is unfinished.
fn skip_line(source: &mut impl BufRead, hasher: &mut Xxh3, start: &[u8], to_the_end: bool) -> io::Result<Option<u64>> {
    let (mut ahead, mut length, mut ended) =
        (hasher.clone(), start.len() as u64, start.ends_with(b"\n") && !to_the_end);
    ahead.update(start);
    while !ended {
        let buffer = source.fill_buf()?;
        let end = memchr::memchr(b'\n', buffer).filter(|_| !to_the_end).map(|at| at + 1);
        if buffer.is_empty() && !to_the_end {
            return Ok(None);
        }
        let used = end.unwrap_or(buffer.len());
        ahead.update(&buffer[..used]);
        source.consume(used);
        (length, ended) = (length + used as u64, end.is_some() || used == 0);
    }
    *hasher = ahead;
    Ok(Some(length))
}
