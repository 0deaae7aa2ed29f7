//! Reads the transcript files that have changed, and passes their events to the archive.

use std::collections::HashSet;
use std::time::{Duration, Instant, SystemTime};

use serde::Serialize;

use super::archive;
use super::catalog::{Catalog, path_key};
use super::filing::{Filing, Reception};
use super::state::Forgotten;
use crate::agents::discover::Found;
use crate::agents::reader::{Cursor, Reader};
use crate::agents::{Format, Session, discover};
use crate::error::Result;
use crate::privacy::Redacted;
use crate::search::index::Inputs;
use crate::transcript::Event;
use crate::{files, parallel};

/// How much of an import an interruption can lose.
const BETWEEN_COMMITS: Duration = Duration::from_secs(1);

/// What one catch-up did.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Tally {
    /// Files that were new or had changed.
    pub files_read: u64,
    pub new_messages: u64,
    pub bad_lines: u64,
    /// Files that could not be read, each with the cause.
    pub problems: Vec<String>,
    /// The ids of the sessions whose damaged archives were made whole from their transcripts.
    pub mended: Vec<String>,
}

/// A file that is not as it was last read.
pub struct Changed<'f> {
    pub file: &'f Found,
    /// The key of its session, if it has been read before.
    pub session: Option<u64>,
}

struct Job<'f> {
    file: &'f Found,
    earlier: Option<Cursor>,
}

enum Message {
    Events(Box<Session>, Vec<Redacted<Event>>),
    Done(std::io::Result<Box<Cursor>>),
}

pub fn changed<'f>(catalog: &Catalog, found: &'f [Found]) -> Result<Vec<Changed<'f>>> {
    let known = catalog.cursor_stamps()?;
    let if_changed = |file: &'f Found| match known.get(&path_key(&file.path)) {
        Some(read) if read.stamp == file.stamp.digest => None,
        read => Some(Changed { file, session: read.map(|read| read.session) }),
    };
    Ok(found.iter().filter_map(if_changed).collect())
}

/// The files to read, in order. The first file to bring an event owns it, so a parent goes before its fork,
/// and before its subagents.
fn jobs<'f>(catalog: &Catalog, found: &'f [Found]) -> Result<Vec<Job<'f>>> {
    let mut jobs = Vec::new();
    for Changed { file, .. } in changed(catalog, found)? {
        let earlier = catalog.cursor(&file.path)?;
        // A change of what is left out rebuilds the index, so until then such a file need not be read again.
        if !earlier.as_ref().is_some_and(|cursor| cursor.is_left_out) {
            jobs.push(Job { file, earlier });
        }
    }
    jobs.sort_by_cached_key(|Job { file, .. }| {
        let is_subagent =
            file.path.iter().any(|part| part == "subagents") || files::file_name(&file.path).starts_with("agent-");
        (is_subagent, file.stamp.created.min(file.stamp.modified), file.path.clone())
    });
    Ok(jobs)
}

/// Adds what it did to `tally`, and returns the keys of the sessions that the files belong to.
pub fn run(
    inputs: &Inputs,
    catalog: &Catalog,
    found: &[Found],
    forgotten: &Forgotten,
    tally: &mut Tally,
) -> Result<HashSet<u64>> {
    let now = SystemTime::now();
    let redactor = inputs.redactor;
    let jobs = jobs(catalog, found)?;
    let has_codex = jobs.iter().any(|job| job.file.format == Format::Codex);
    let titles = if has_codex { discover::codex_titles(inputs.roots) } else { Default::default() };
    let mut filing = Filing::new(inputs, catalog, forgotten, titles);

    let read = |job: &Job, send: &mut dyn FnMut(Message) -> bool| {
        let reader = Reader { redactor, output_of: None };
        let cursor = reader.read(&job.file.path, job.file.format, job.earlier.clone(), |session, events| {
            send(Message::Events(Box::new(session.clone()), events))
        });
        send(Message::Done(cursor.map(Box::new)));
    };
    let mut sessions = HashSet::new();
    let total_bytes = jobs.iter().map(|job| job.file.stamp.size).sum();
    let mut done_bytes = 0;
    let mut committed = Instant::now();
    parallel::in_order(&jobs, read, |Job { file, earlier }, message| {
        match message {
            Message::Events(session, events) => {
                sessions.insert(archive::session_key(&session.id));
                return filing.add(file, &session, events);
            }
            Message::Done(Err(cause)) => tally.problems.push(format!("{}: {cause}", file.path.display())),
            Message::Done(Ok(mut cursor)) => {
                tally.files_read += 1;
                tally.bad_lines +=
                    cursor.bad_lines.saturating_sub(earlier.as_ref().map_or(0, |earlier| earlier.bad_lines));
                let session = cursor.session().cloned().unwrap_or_default();
                match filing.reception(&session) {
                    // With no cursor, the file is read again once its archive can be.
                    Reception::Refused(cause) => tally.problems.push(cause),
                    reception => {
                        cursor.is_left_out = reception == Reception::LeftOut;
                        let path = redactor.clean(file.path.to_string_lossy().into_owned());
                        let key = archive::session_key(&session.id);
                        catalog.put_cursor(file, &path, file.stamp.settled(now), key, &redactor.clean(*cursor))?;
                    }
                }
            }
        }
        done_bytes += file.stamp.size;
        (inputs.progress)("Reading transcripts", done_bytes, total_bytes);
        if committed.elapsed() > BETWEEN_COMMITS {
            committed = Instant::now();
            catalog.commit()?;
        }
        Ok(())
    })?;
    tally.new_messages += filing.new_messages;
    tally.mended.extend(filing.mend()?);
    catalog.commit()?;
    Ok(sessions)
}
