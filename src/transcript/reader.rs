//! Streams a transcript file through its importer, from where the last read stopped.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::import::{Format, Importer, Session};
use super::{Body, Event};
use crate::privacy::redactor::Redactor;

/// A longer line is counted and skipped.
const LONGEST_LINE: usize = 64 << 20;
/// How much of the file goes into one batch of events, which bounds memory.
const BATCH_BYTES: u64 = 4 << 20;
const KEPT_OF_COMMAND: usize = 4000;
const KEPT_OF_FAILURE: usize = 600;

/// How far a file has been read.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Cursor {
    pub format: Format,
    offset: u64,
    /// Of the bytes before `offset`; another one means that the file was rewritten.
    hash: u64,
    pub importer: Importer,
    pub lines: u64,
    pub bad_lines: u64,
    /// Messages, calls and counts. A long file with none has a format that is not understood.
    pub yielded: u64,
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
        mut emit: impl FnMut(&Session, Vec<Event>) -> bool,
    ) -> io::Result<Cursor> {
        let start = || Ok::<_, io::Error>((BufReader::with_capacity(128 << 10, open(path)?), Xxh3::new()));
        let (mut source, mut hasher) = start()?;
        let fresh = || Cursor {
            format,
            offset: 0,
            hash: 0,
            importer: Importer::new(format, path),
            lines: 0,
            bad_lines: 0,
            yielded: 0,
        };
        let mut cursor = match earlier {
            Some(cursor)
                if io::copy(&mut source.by_ref().take(cursor.offset), &mut hasher)? == cursor.offset
                    && hasher.digest() == cursor.hash =>
            {
                cursor
            }
            Some(_) => {
                (source, hasher) = start()?;
                fresh()
            }
            None => fresh(),
        };
        // A `.json` chat is one record, written anew each time.
        let is_one_record = path.extension().is_some_and(|extension| extension == "json");
        let (mut line, mut events, mut batch_start) = (Vec::new(), Vec::new(), cursor.offset);
        loop {
            line.clear();
            let mut limited = source.by_ref().take(LONGEST_LINE as u64 + 1);
            let length =
                if is_one_record { limited.read_to_end(&mut line)? } else { limited.read_until(b'\n', &mut line)? };
            if length > LONGEST_LINE {
                let Some(skipped) = skip_line(&mut source, &mut hasher, &line, is_one_record)? else { break };
                (cursor.offset, cursor.bad_lines) = (cursor.offset + skipped, cursor.bad_lines + 1);
                continue;
            }
            // A last line without its ending may still be in the writing, unless it is whole JSON.
            let unfinished = is_one_record || !line.ends_with(b"\n");
            if length == 0
                || (unfinished
                    && serde_json::from_slice::<serde::de::IgnoredAny>(
                        line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&line),
                    )
                    .is_err())
            {
                break;
            }
            hasher.update(&line);
            cursor.offset += length as u64;
            cursor.lines += 1;
            let wants_output = self.output_of.is_some_and(|wanted| wanted(&line));
            cursor.bad_lines += u64::from(!cursor.importer.read(&line, &mut events, wants_output));
            if cursor.offset - batch_start >= BATCH_BYTES {
                batch_start = cursor.offset;
                if !self.flush(&mut cursor, &mut events, &mut emit) {
                    break;
                }
            }
        }
        cursor.importer.finish(&mut events);
        self.flush(&mut cursor, &mut events, &mut emit);
        cursor.hash = hasher.digest();
        Ok(cursor)
    }

    fn flush(
        &self,
        cursor: &mut Cursor,
        events: &mut Vec<Event>,
        emit: &mut impl FnMut(&Session, Vec<Event>) -> bool,
    ) -> bool {
        for event in events.iter_mut() {
            // Text is cut only after redaction, so that no secret is cut out of recognition.
            event.body.texts_mut().into_iter().for_each(|text| self.redactor.apply(text));
            match &mut event.body {
                Body::Call(call) if self.output_of.is_none() => {
                    call.input.truncate(call.input.floor_char_boundary(KEPT_OF_COMMAND))
                }
                Body::Failure { text, .. } => text.truncate(text.floor_char_boundary(KEPT_OF_FAILURE)),
                _ => {}
            }
            cursor.yielded +=
                u64::from(event.body.is_message() || matches!(event.body, Body::Call(_) | Body::Usage(_)));
        }
        events.is_empty() || emit(&cursor.importer.session, std::mem::take(events))
    }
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
