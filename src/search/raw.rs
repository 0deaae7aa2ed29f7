//! Scans tool output in the agents' own files, by the index's rules: through the same importers and redaction.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::needle::Needle;
use super::passage::{Kind, Passage, transcript_group};
use super::query::Query;
use super::request::Request;
use super::scope::Scope;
use super::snippet;
use super::tokens::Tokenizer;
use crate::agents::reader::Reader;
use crate::agents::{Format, reader};
use crate::error::Result;
use crate::parallel;
use crate::reports::coverage;
use crate::store::state::Forgotten;
use crate::transcript::{Body, Event};

const CHUNK: usize = 256 << 10;

/// At most one passage a session, newest first, each with every word of `query`. Only files that have `word` are parsed.
pub fn scan(scope: &Scope, query: &Query, word: &str, request: &Request) -> Result<Vec<Passage>> {
    // Only sessions in the catalog are scanned, which leaves out the forgotten, expired and excluded.
    let sessions = if scope.places.is_empty() { Vec::new() } else { scope.transcripts(request.filter)? };
    let (Some(needle), false) = (Needle::of(word), sessions.is_empty()) else { return Ok(Vec::new()) };
    let rank: HashMap<u64, usize> = sessions.iter().enumerate().map(|(rank, session)| (session.key, rank)).collect();
    let files = coverage::transcript_files(scope)?.into_iter();
    let files = files.filter_map(|file| Some((*rank.get(&file.session)?, file.path, file.cursor.format)));
    let mut files: Vec<(usize, PathBuf, Format)> =
        files.filter(|(rank, ..)| request.within.is_none_or(|id| sessions[*rank].id == id)).collect();
    files.sort_by(|a, b| (a.0, &a.1).cmp(&(b.0, &b.1)));

    let forgotten = Forgotten::read(&scope.project.env.sidecar)?;
    let redactor = &*scope.redactor;
    let period = &request.filter.period;
    let look = |group: &&[(usize, PathBuf, Format)], send: &mut dyn FnMut((usize, u64, Passage)) -> bool| {
        let (mut buffer, needle) = (vec![0; CHUNK], needle.clone());
        let mut holds = |path| reader::open(path).is_ok_and(|file| needle.occurs_in(file, &mut buffer));
        for (rank, path, format) in group.iter().filter(|(_, path, _)| holds(path)) {
            let (mut tokenizer, mut found) = (Tokenizer::default(), None);
            let reader = Reader { redactor, output_of: Some(&|line| needle.occurs(line)) };
            let _ = reader.read(path, *format, None, |_, events| {
                let mut outputs = events
                    .iter()
                    .filter(|event| !forgotten.events.contains(&event.key) && period.contains(&event.time));
                found = outputs.find_map(|event| Some((event.key, passage_of(event, query, &needle, &mut tokenizer)?)));
                found.is_none()
            });
            if found.is_some_and(|(key, passage)| !send((*rank, key, passage))) {
                return;
            }
        }
    };
    let (mut found, mut seen_sessions, mut seen_events) = (Vec::new(), HashSet::new(), HashSet::new());
    let _enough = parallel::in_order(&files.chunks(16).collect::<Vec<_>>(), look, |_, (rank, event, passage)| {
        if seen_events.insert(event) && seen_sessions.insert(rank) {
            let id = &sessions[rank].id;
            found.push(Passage { group: transcript_group(id), session: Some(id.clone()), ..passage });
        }
        if found.len() < request.limit { Ok(()) } else { Err(()) }
    });
    Ok(found)
}

fn passage_of(event: &Event, query: &Query, needle: &Needle, tokenizer: &mut Tokenizer) -> Option<Passage> {
    let Body::Output(text) = &event.body else { return None };
    let matches = if needle.occurs(text.as_bytes()) { query.matches(text, tokenizer) } else { return None };
    let has = |clause: usize| matches.iter().any(|(_, matched)| *matched == clause);
    let has_all = query.clauses.iter().enumerate().all(|(index, clause)| !clause.primary || has(index));
    has_all.then(|| Passage {
        kind: Kind::Raw,
        time: event.time,
        text: snippet::around(text, &matches, false).text,
        ..Passage::default()
    })
}
