//! Scans tool output in the agents' own files, by the index's rules: through the same importers and redaction.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::path::PathBuf;

use super::needle::Needle;
use super::passage::{Kind, Passage, transcript_group};
use super::query::Query;
use super::request::Request;
use super::scope::Scope;
use super::scope::inputs::{TranscriptFile, transcript_files};
use super::snippet;
use super::tokens::Tokenizer;
use crate::agents::reader::{Bookmark, Reader};
use crate::agents::{Format, reader};
use crate::error::Result;
use crate::parallel;
use crate::privacy::Redactor;
use crate::store::archive::session_key;
use crate::store::catalog;
use crate::store::state::Forgotten;
use crate::transcript::{Body, Event, Millis};

/// How much of a file is searched at a time.
const CHUNK: usize = 256 << 10;
/// A thread takes this many files at a time, which share a buffer.
const FILES_PER_JOB: usize = 16;

struct File {
    path: PathBuf,
    format: Format,
    /// For a database, whose checkpoint knows which sessions are subagents. Any other file is read from its start.
    bookmark: Option<Bookmark>,
    /// By key, the sessions to scan in it. Each has its position in the list of all that are scanned, newest first.
    /// The file may hold others too, such as one that was forgotten.
    sessions: HashMap<u64, usize>,
    /// The lowest of those positions.
    newest_session: usize,
}

/// The first output of a session in a file that matches.
struct Found {
    /// The session's position.
    session: usize,
    /// No file that is scanned later has a session before this position.
    newest_in_file: usize,
    event: u64,
    passage: Passage,
}

/// At most one passage a session, newest first, each with every word of `query`.
/// Only the files that have `word` are parsed, and the scan stops once it has enough.
pub fn scan(scope: &Scope, query: &Query, word: &str, request: &Request) -> Result<Vec<Passage>> {
    // Only sessions in the catalog are scanned, which leaves out the forgotten, expired and excluded.
    let sessions = if scope.places.is_empty() { Vec::new() } else { scope.transcripts(request.filter)? };
    if sessions.is_empty() {
        return Ok(Vec::new());
    }
    let Some(needle) = Needle::of(word) else { return Ok(Vec::new()) };
    let files = files_of(scope, &sessions, request.within)?;
    let scanner = Scanner {
        query,
        redactor: &scope.redactor,
        forgotten: &Forgotten::read(&scope.project.env.sidecar)?,
        period: &request.filter.period,
    };

    let mut kept: Vec<Found> = Vec::new();
    let mut seen_sessions = HashSet::new();
    // A resumed session repeats the events of the one before.
    let mut seen_events = HashSet::new();
    let jobs: Vec<&[File]> = files.chunks(FILES_PER_JOB).collect();
    let _stopped_early = parallel::in_order(
        &jobs,
        // Threads that share a regex contend for its scratch space, so each job has a copy.
        |files, send| scanner.scan_files(files, &needle.clone(), send),
        |_, found: Found| {
            let newest_to_come = found.newest_in_file;
            if seen_events.insert(found.event) && seen_sessions.insert(found.session) {
                kept.push(found);
            }
            // An old session from a file of several may yet have to make way for a newer one.
            let settled = kept.iter().filter(|found| found.session <= newest_to_come);
            if kept.len() >= request.limit && settled.count() >= request.limit { Err(()) } else { Ok(()) }
        },
    );
    kept.sort_by_key(|found| found.session);
    kept.truncate(request.limit);
    let with_session = |found: Found| {
        let id = &sessions[found.session].id;
        Passage { group: transcript_group(id), session: Some(id.clone()), ..found.passage }
    };
    Ok(kept.into_iter().map(with_session).collect())
}

/// The files of `sessions` in their order and each once, or only those of the session called `within`.
fn files_of(scope: &Scope, sessions: &[catalog::IndexedSession], within: Option<&str>) -> Result<Vec<File>> {
    let positions: HashMap<u64, usize> = sessions.iter().enumerate().map(|(at, session)| (session.key, at)).collect();
    let is_wanted = |position: &usize| within.is_none_or(|id| sessions[*position].id == id);
    let mut files = Vec::new();
    for TranscriptFile { path, sessions: keys, bookmark } in transcript_files(scope)? {
        let placed = |key: u64| Some((key, positions.get(&key).copied().filter(is_wanted)?));
        let sessions: HashMap<u64, usize> = keys.into_iter().filter_map(placed).collect();
        let Some(&newest_session) = sessions.values().min() else { continue };
        let format = bookmark.format;
        let bookmark = format.is_database(&path).then_some(bookmark);
        files.push(File { path, format, bookmark, sessions, newest_session });
    }
    files
        .sort_by(|left, right| left.newest_session.cmp(&right.newest_session).then_with(|| left.path.cmp(&right.path)));
    Ok(files)
}

/// What the threads of a scan share.
struct Scanner<'a> {
    query: &'a Query,
    redactor: &'a Redactor,
    forgotten: &'a Forgotten,
    period: &'a Range<Millis>,
}

impl Scanner<'_> {
    /// Passes what it finds to `send`, until that returns false.
    fn scan_files(&self, files: &[File], needle: &Needle, send: &mut dyn FnMut(Found) -> bool) {
        let mut buffer = vec![0; CHUNK];
        for file in files {
            let mut has_word = || reader::open(&file.path).is_ok_and(|opened| needle.occurs_in(opened, &mut buffer));
            if file.format.holds_its_output(&file.path) && !has_word() {
                continue;
            }
            for found in self.matches_in(file, needle) {
                if !send(found) {
                    return;
                }
            }
        }
    }

    /// The first match of each session that is scanned in `file`, the newest session first.
    fn matches_in(&self, file: &File, needle: &Needle) -> Vec<Found> {
        let mut tokenizer = Tokenizer::default();
        let mut by_session = BTreeMap::new();
        let reader = Reader { redactor: self.redactor, output_of: Some(&|line| needle.occurs(line)) };
        let is_scanned = |id: &str| file.sessions.contains_key(&session_key(id));
        // A file that cannot be read has no hits. The import reports it.
        let _ = reader.read_some(&file.path, file.format, file.bookmark.clone(), &is_scanned, |imported, events| {
            if let Some(&session) = file.sessions.get(&session_key(&imported.id))
                && let Entry::Vacant(first_match) = by_session.entry(session)
                && let Some(found) = events.iter().find_map(|event| {
                    let passage = self.passage_of(event, needle, &mut tokenizer)?;
                    Some(Found { session, newest_in_file: file.newest_session, event: event.key, passage })
                })
            {
                first_match.insert(found);
            }
            by_session.len() < file.sessions.len()
        });
        by_session.into_values().collect()
    }

    /// `None` unless `event` is tool output that may be shown and has every word of the query.
    fn passage_of(&self, event: &Event, needle: &Needle, tokenizer: &mut Tokenizer) -> Option<Passage> {
        let Body::Output(text) = &event.body else { return None };
        let may_be_shown = !self.forgotten.events.contains(&event.key) && self.period.contains(&event.time);
        if !may_be_shown || !needle.occurs(text.as_bytes()) {
            return None;
        }
        let matches = self.query.matches(text, tokenizer);
        let has_all = self.query.primary_indexes().all(|clause| matches.iter().any(|found| found.clause == clause));
        has_all.then(|| Passage {
            kind: Kind::Raw,
            time: event.time,
            text: snippet::around(text, &matches, false).text,
            ..Passage::default()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agents::in_database;

    #[test]
    fn output_in_a_file_of_several_sessions_goes_to_its_own_session_or_to_none() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("history.db");
        let rows = "CREATE TABLE prompts (session, text);
            INSERT INTO prompts VALUES ('forgotten', 'quince hidden'), ('old', 'quince first'),
                ('old', 'quince again'), ('other', 'pear'), ('new', 'quince last')";
        rusqlite::Connection::open(&path).unwrap().execute_batch(rows).unwrap();
        let scanned = ["new", "other", "old"];
        let sessions = scanned.iter().enumerate().map(|(position, id)| (session_key(id), position)).collect();
        let file = File { path, format: in_database::FORMAT, bookmark: None, sessions, newest_session: 0 };
        let scanner = Scanner {
            query: &Query::parse("quince"),
            redactor: &Redactor::new(&[], Vec::new()).unwrap(),
            forgotten: &Forgotten::default(),
            period: &(Millis::MIN..Millis::MAX),
        };

        let matches = scanner.matches_in(&file, &Needle::of("quince").unwrap());
        let hits: Vec<String> =
            matches.iter().map(|found| format!("{}: {}", scanned[found.session], found.passage.text)).collect();
        assert_eq!(hits, ["new: quince last", "old: quince first"]);
    }
}
