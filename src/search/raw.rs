//! Scans tool output in the agents' own files, by the index's rules: through the same importers and redaction.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::PathBuf;

use super::needle::Needle;
use super::passage::{Kind, Passage, transcript_group};
use super::query::Query;
use super::request::Request;
use super::scope::Scope;
use super::scope::inputs::transcript_files;
use super::snippet;
use super::tokens::Tokenizer;
use crate::agents::reader::Reader;
use crate::agents::{Format, reader};
use crate::error::Result;
use crate::parallel;
use crate::privacy::Redactor;
use crate::store::catalog;
use crate::store::state::Forgotten;
use crate::transcript::{Body, Event, Millis};

/// How much of a file is searched at a time.
const CHUNK: usize = 256 << 10;
/// A thread takes this many files at a time, which share a buffer.
const FILES_PER_JOB: usize = 16;

struct File {
    /// The index of its session in the list of those that are scanned.
    session: usize,
    path: PathBuf,
    format: Format,
}

/// The first output in a file that matches.
struct Found {
    session: usize,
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

    let mut passages = Vec::new();
    let mut seen_sessions = HashSet::new();
    // A resumed session repeats the events of the one before.
    let mut seen_events = HashSet::new();
    let jobs: Vec<&[File]> = files.chunks(FILES_PER_JOB).collect();
    let _stopped_early = parallel::in_order(
        &jobs,
        // Threads that share a regex contend for its scratch space, so each job has a copy.
        |files, send| scanner.scan_files(files, &needle.clone(), send),
        |_, found: Found| {
            if seen_events.insert(found.event) && seen_sessions.insert(found.session) {
                let id = &sessions[found.session].id;
                passages.push(Passage { group: transcript_group(id), session: Some(id.clone()), ..found.passage });
            }
            if passages.len() < request.limit { Ok(()) } else { Err(()) }
        },
    );
    Ok(passages)
}

/// The files of `sessions` in their order, or only those of the session called `within`.
fn files_of(scope: &Scope, sessions: &[catalog::IndexedSession], within: Option<&str>) -> Result<Vec<File>> {
    let indexes: HashMap<u64, usize> = sessions.iter().enumerate().map(|(at, session)| (session.key, at)).collect();
    let mut files = Vec::new();
    for file in transcript_files(scope)? {
        if let Some(&session) = indexes.get(&file.session)
            && within.is_none_or(|id| sessions[session].id == id)
        {
            files.push(File { session, path: file.path, format: file.cursor.format });
        }
    }
    files.sort_by(|left, right| left.session.cmp(&right.session).then_with(|| left.path.cmp(&right.path)));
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
            let has_word = reader::open(&file.path).is_ok_and(|opened| needle.occurs_in(opened, &mut buffer));
            if has_word
                && let Some(found) = self.first_in(file, needle)
                && !send(found)
            {
                return;
            }
        }
    }

    fn first_in(&self, file: &File, needle: &Needle) -> Option<Found> {
        let mut tokenizer = Tokenizer::default();
        let mut found = None;
        let reader = Reader { redactor: self.redactor, output_of: Some(&|line| needle.occurs(line)) };
        // A file that cannot be read has no hits. The import reports it.
        let _ = reader.read(&file.path, file.format, None, |_, events| {
            found = events.iter().find_map(|event| {
                let passage = self.passage_of(event, needle, &mut tokenizer)?;
                Some(Found { session: file.session, event: event.key, passage })
            });
            found.is_none()
        });
        found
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
