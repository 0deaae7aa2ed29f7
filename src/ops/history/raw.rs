//! Scans tool output in the agents' own files, by the index's rules: through the same importers and redaction.

use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use regex::bytes::{Regex, RegexBuilder};

use super::History;
use super::search::Request;
use crate::error::Result;
use crate::parallel;
use crate::search::passage::{Kind, Passage, transcript_group};
use crate::search::query::Query;
use crate::search::snippet;
use crate::search::tokens::Tokenizer;
use crate::sidecar::state::Forgotten;
use crate::text::redactor::Redactor;
use crate::transcript::import::Format;
use crate::transcript::reader::{self, Reader};
use crate::transcript::{Body, Event};

const CHUNK: usize = 256 << 10;

/// At most one passage a session, newest first, each with every word of `query`. Only files that have `word` are parsed.
pub fn scan(history: &History, query: &Query, word: &str, request: &Request) -> Result<Vec<Passage>> {
    // Only sessions in the catalog are scanned, which leaves out the forgotten, expired and excluded.
    // An answer from an index that is behind is thrown away, so no scan is spent on it.
    let sessions = if history.places.is_empty() || !*history.is_current {
        Vec::new()
    } else {
        history.transcripts(request.filter)?
    };
    let (Some(needle), false) = (needle(word), sessions.is_empty()) else { return Ok(Vec::new()) };
    let rank: HashMap<u64, usize> = sessions.iter().enumerate().map(|(rank, session)| (session.key, rank)).collect();
    let files = history
        .index
        .catalog
        .cursors()?
        .into_iter()
        .filter_map(|(path, session, cursor)| Some((*rank.get(&session)?, path, cursor.format)));
    let mut files: Vec<(usize, PathBuf, Format)> =
        files.filter(|(rank, ..)| request.within.is_none_or(|id| sessions[*rank].id == id)).collect();
    files.sort_by(|a, b| (a.0, &a.1).cmp(&(b.0, &b.1)));

    let forgotten = Forgotten::read(&history.project.env.sidecar)?;
    let redactor = Redactor::new(&history.settings.privacy.redact, forgotten.texts.clone())?;
    let period = &request.filter.period;
    let look = |group: &&[(usize, PathBuf, Format)], send: &mut dyn FnMut((usize, u64, Passage)) -> bool| {
        let (mut buffer, needle) = (vec![0; CHUNK], needle.clone());
        for (rank, path, format) in group.iter().filter(|(_, path, _)| holds(path, &needle, &mut buffer)) {
            let (mut tokenizer, mut found) = (Tokenizer::default(), None);
            let reader = Reader { redactor: &redactor, wants_output: true };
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

/// Matches the longest plain piece of `word`, in any case, as it is or as JSON escapes it.
fn needle(word: &str) -> Option<Regex> {
    let piece =
        word.split(|c: char| !c.is_alphanumeric()).max_by_key(|piece| piece.len()).filter(|piece| !piece.is_empty())?;
    let spelled = |c: char| match c.is_ascii() {
        true => c.to_string(),
        false => format!(
            "(?:{c}|{})",
            c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!(r"\\u{unit:04x}")).collect::<String>()
        ),
    };
    RegexBuilder::new(&piece.chars().take(32).map(spelled).collect::<String>())
        .case_insensitive(true)
        .unicode(!piece.is_ascii())
        .build()
        .ok()
}

fn holds(path: &Path, needle: &Regex, buffer: &mut [u8]) -> bool {
    let Ok(mut file) = reader::open(path) else { return false };
    let mut kept = 0;
    while let Some(read) = file.read(&mut buffer[kept..]).ok().filter(|read| *read > 0) {
        let end = kept + read;
        if needle.is_match(&buffer[..end]) {
            return true;
        }
        kept = end.min(512);
        buffer.copy_within(end - kept..end, 0);
    }
    false
}

fn passage_of(event: &Event, query: &Query, needle: &Regex, tokenizer: &mut Tokenizer) -> Option<Passage> {
    let Body::Output(text) = &event.body else { return None };
    let matches = if needle.is_match(text.as_bytes()) { query.matches(text, tokenizer) } else { return None };
    let has = |clause: usize| matches.iter().any(|(_, matched)| *matched == clause);
    let has_all = query.clauses.iter().enumerate().all(|(index, clause)| !clause.primary || has(index));
    has_all.then(|| Passage {
        kind: Kind::Raw,
        time: event.time,
        text: snippet::around(text, &matches, false).text,
        ..Passage::default()
    })
}
