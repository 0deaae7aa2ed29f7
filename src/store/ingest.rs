//! Reads the transcript files that have changed, and passes their events to the archive.

use std::collections::HashSet;
use std::io;
use std::time::{Duration, Instant, SystemTime};

use serde::Serialize;

use super::catalog::{Catalog, TO_BE_READ, path_key};
use super::filing::{Filing, Reception};
use super::state::Forgotten;
use super::{Home, archive};
use crate::agents::discover::{Found, Roots};
use crate::agents::reader::{Bookmark, Reader, Reading};
use crate::agents::{ImportedSession, Sessions, database, discover};
use crate::error::Result;
use crate::parallel;
use crate::privacy::{Redacted, Redactor};
use crate::progress::{OnProgress, Progress};
use crate::transcript::Event;

/// How much of an import an interruption can lose.
const BETWEEN_COMMITS: Duration = Duration::from_secs(1);

/// Where an import reads and writes, and by which rules.
pub struct ImportContext<'a> {
    pub home: &'a Home,
    pub roots: &'a Roots,
    /// The setting `exclude_projects`.
    pub excluded_projects: &'a [String],
    pub redactor: &'a Redactor,
    /// Is told the stage of the work, how much of it is done, and how much there is.
    pub progress: OnProgress<'a>,
}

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

/// A file that is not as it was last read, with one of its sessions.
pub struct Changed<'f> {
    pub file: &'f Found,
    /// The key of the session; `None` for a file that has not yielded any yet.
    pub session: Option<u64>,
}

/// The files that are new or have changed, each once for every session that it is known to hold.
pub fn changed<'f>(catalog: &Catalog, found: &'f [Found]) -> Result<Vec<Changed<'f>>> {
    let mut changed = Vec::new();
    for file in changed_files(catalog, found)? {
        let sessions = catalog.sessions_in(&file.path)?;
        if sessions.is_empty() {
            changed.push(Changed { file, session: None });
        }
        changed.extend(sessions.into_iter().map(|session| Changed { file, session: Some(session) }));
    }
    Ok(changed)
}

fn changed_files<'f>(catalog: &Catalog, found: &'f [Found]) -> Result<Vec<&'f Found>> {
    let stamps = catalog.bookmark_stamps()?;
    Ok(found.iter().filter(|file| stamps.get(&path_key(&file.path)) != Some(&file.stamp.digest)).collect())
}

/// A file to read.
struct Job<'f> {
    file: &'f Found,
    earlier: Option<Bookmark>,
}

/// What a reading thread tells the one that files.
enum Message {
    Events(Box<ImportedSession>, Vec<Redacted<Event>>),
    Done(io::Result<Box<Reading>>),
}

impl Job<'_> {
    fn read(&self, redactor: &Redactor, send: &mut dyn FnMut(Message) -> bool) {
        let reader = Reader { redactor, output_of: None };
        let reading = reader.read(&self.file.path, self.file.format, self.earlier.clone(), |session, events| {
            send(Message::Events(Box::new(session.clone()), events))
        });
        send(Message::Done(reading.map(Box::new)));
    }
}

/// The files to read, in order. The first file to bring an event owns it, so a parent goes before its fork,
/// and before its subagents.
fn jobs<'f>(catalog: &Catalog, found: &'f [Found]) -> Result<Vec<Job<'f>>> {
    let mut jobs = Vec::new();
    for file in changed_files(catalog, found)? {
        let earlier = catalog.bookmark(&file.path)?;
        // A change of what is left out rebuilds the index, so until then such a file need not be read again.
        if !earlier.as_ref().is_some_and(|bookmark| bookmark.is_left_out) {
            jobs.push(Job { file, earlier });
        }
    }
    jobs.sort_by_cached_key(|Job { file, .. }| {
        (file.format.is_subagent_file(&file.path), file.stamp.created.min(file.stamp.modified), file.path.clone())
    });
    Ok(jobs)
}

/// Adds what it did to `tally`, and returns the keys of the sessions that got events.
///
/// The files are read on several threads, while this one files their events in the order of the jobs.
pub fn run(
    context: &ImportContext,
    catalog: &Catalog,
    found: &[Found],
    forgotten: &Forgotten,
    tally: &mut Tally,
) -> Result<HashSet<u64>> {
    let started = SystemTime::now();
    let redactor = context.redactor;
    let jobs = jobs(catalog, found)?;
    let titles = discover::titles(context.roots, |format| jobs.iter().any(|job| job.file.format == format));
    let filing = Filing::new(context.home, redactor, context.excluded_projects, catalog, forgotten, titles);
    let mut import = Import { catalog, redactor, filing, tally, started };

    let mut sessions = HashSet::new();
    let total_bytes = jobs.iter().map(|job| job.file.stamp.size).sum();
    let mut done_bytes = 0;
    let mut last_commit = Instant::now();
    let read = |job: &Job, send: &mut dyn FnMut(Message) -> bool| job.read(redactor, send);
    parallel::in_order(&jobs, read, |job, message| {
        match message {
            Message::Events(session, events) => {
                sessions.insert(archive::session_key(&session.id));
                return import.filing.add(job.file, &session, events);
            }
            Message::Done(Ok(reading)) => import.finish_file(job, *reading)?,
            Message::Done(Err(cause)) => import.tally.problems.push(format!("{}: {cause}", job.file.path.display())),
        }
        done_bytes += job.file.stamp.size;
        (context.progress)(Progress { stage: "Reading transcripts", done: done_bytes, total: total_bytes });
        if last_commit.elapsed() > BETWEEN_COMMITS {
            last_commit = Instant::now();
            catalog.commit()?;
        }
        Ok(())
    })?;
    sessions.extend(import.filing.taken_out());
    import.tally.new_messages += import.filing.new_messages;
    import.filing.reorder_late_messages()?;
    import.tally.mended.extend(import.filing.mend()?);
    catalog.commit()?;
    Ok(sessions)
}

struct Import<'a> {
    catalog: &'a Catalog,
    redactor: &'a Redactor,
    filing: Filing<'a>,
    tally: &'a mut Tally,
    started: SystemTime,
}

impl Import<'_> {
    /// Records how far a file was read, and which sessions it holds.
    fn finish_file(&mut self, job: &Job, reading: Reading) -> Result<()> {
        let Reading { mut bookmark, sessions } = reading;
        let file = job.file;
        let bad_lines_before = job.earlier.as_ref().map_or(0, |earlier| earlier.bad_lines);
        self.tally.files_read += 1;
        self.tally.bad_lines += bookmark.bad_lines.saturating_sub(bad_lines_before);

        let mut stamp = file.stamp.settled(self.started);
        let mut archived = Vec::new();
        for session in sessions.as_slice() {
            match self.filing.reception(session)? {
                Reception::Archived => archived.push(archive::session_key(&session.id)),
                Reception::LeftOut => {}
                // Its events are to be read again once the archive can take them. A database goes on with its other
                // sessions, and for any other file the bookmark does not move.
                Reception::Refused(cause) => {
                    self.tally.problems.push(cause);
                    if !file.format.is_database(&file.path) {
                        return Ok(());
                    }
                    database::make_due(&mut bookmark, &session.id);
                    stamp = TO_BE_READ;
                }
            }
        }
        if matches!(sessions, Sessions::Only(_)) {
            bookmark.is_left_out = archived.is_empty();
            // Until its first record was written, the file may have gone by another id.
            self.catalog.clear_sessions_in(&file.path)?;
        }
        self.catalog.add_sessions_in(&file.path, &archived)?;
        let path = self.redactor.clean(file.path.to_string_lossy().into_owned());
        self.catalog.put_bookmark(&file.path, &path, stamp, &self.redactor.clean(bookmark))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agents::in_database;
    use crate::files::stamp::Stamp;
    use crate::store::catalog;

    const GARBAGE: [u8; 4096] = [b'x'; 4096];

    /// Damage makes a query rebuild the index, which would not mend another program's file.
    #[test]
    fn an_sqlite_error_is_damage_only_in_the_index_and_not_in_an_agents_database() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path().join("sidecar"));
        home.create(&home.index()).unwrap();
        let path = folder.path().join("history.db");
        std::fs::write(&path, GARBAGE).unwrap();
        let file = Found { stamp: Stamp::of(&path.metadata().unwrap()), format: in_database::FORMAT, path };
        let context = ImportContext {
            home: &home,
            roots: &Roots::default(),
            excluded_projects: &[],
            redactor: &Redactor::new(&[], Vec::new()).unwrap(),
            progress: &crate::progress::ignore,
        };

        let catalog = Catalog::open(&home, true).unwrap();
        let mut tally = Tally::default();
        run(&context, &catalog, &[file], &Forgotten::default(), &mut tally).unwrap();
        assert_eq!(tally.problems.len(), 1);
        assert!(tally.problems[0].contains("history.db: file is not a database"), "{:?}", tally.problems);

        catalog.close().unwrap();
        std::fs::write(catalog::path(&home), GARBAGE).unwrap();
        assert!(Catalog::open(&home, true).is_err_and(|error| error.is_damage));
    }
}
