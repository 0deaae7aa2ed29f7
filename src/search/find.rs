//! `search`: ranks the index, and falls through to the raw transcripts for words that it lacks.

use std::cell::Cell;
use std::ops::Range;

use serde::Serialize;

use super::passage::{Kind, Passage};
use super::query::Query;
use super::rank::{Candidate, Eligible, Occurrences};
use super::request::{Request, Scan};
use super::scope::Scope;
use super::tokens::Tokenizer;
use super::{rank, raw, score, snippet};
use crate::error::Result;
use crate::models::embed::Embedder;
use crate::store::archive::session_key;
use crate::store::vectors::ByKey;
use crate::text::normalize::key;
use crate::text::time;

/// This many of the best candidates are read, to see how close together the query's words stand.
const REREAD: usize = 24;
/// A longer query is a question, in which a word that the index lacks is no reason to scan.
const MOST_WORDS_TO_SCAN_FOR: usize = 4;

/// A query's closeness to every embedded passage.
pub(crate) struct Meaning<'a> {
    pub cosines: ByKey<f32>,
    /// Below this, closeness alone is chance.
    pub floor: f32,
    pub embedder: &'a Embedder,
    pub met_unembedded: Cell<bool>,
}

impl Meaning<'_> {
    fn cosine(&self, key: u64) -> Option<f32> {
        let found = self.cosines.get(&key).copied();
        self.met_unembedded.set(self.met_unembedded.get() || (found.is_none() && key != 0));
        found
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Hit {
    #[serde(rename = "type")]
    pub kind: &'static str,
    /// A SID or a transcript's id.
    pub session: Option<String>,
    pub text: String,
    pub score: f32,
    pub date: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    pub retired: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaced_by: Option<String>,
    /// An item's rationale, context or role; a section's heading.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub detail: String,
    /// The message to open with `brain show SESSION:MESSAGE`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// The teammate whose session it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    /// Found in tool output, by a raw scan.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub raw: bool,
    /// The byte ranges of `text` that match.
    #[serde(skip)]
    pub highlights: Vec<Range<usize>>,
    #[serde(skip)]
    pub evidence: score::Evidence,
}

pub(crate) fn eligible(scope: &Scope, request: &Request) -> Result<Eligible> {
    // A transcript that is named may be of another project.
    let named = request.within.map(|id| scope.index.catalog.session(session_key(id))).transpose()?.flatten();
    let scopes: Vec<u64> = named
        .map_or_else(|| scope.places.keys().chain(&scope.markdown).copied().collect(), |session| vec![session.place]);
    let passages = scopes.iter().map(|eligible| scope.index.catalog.passages_in(*eligible)).sum::<Result<u64>>()?;
    let filtered =
        || Ok::<_, crate::error::Error>(scope.transcripts(request.filter)?.iter().map(|session| session.key).collect());
    let transcripts = match request.within {
        Some(id) => Some([session_key(id)].into_iter().collect()),
        None => request.filter.has_facets().then(filtered).transpose()?,
    };
    let kinds = if request.within.is_some() { Kind::Conversation.bit() | Kind::Activity.bit() } else { request.kinds };
    Ok(Eligible {
        scopes: scopes.into_iter().collect(),
        passages,
        kinds,
        period: request.filter.period.clone(),
        transcripts,
        ungrouped: request.within.is_some(),
    })
}

pub(crate) fn search(scope: &Scope, request: &Request, meaning: Option<&Meaning>) -> Result<Vec<Hit>> {
    let (keywords, eligible) = (scope.index.keywords()?, eligible(scope, request)?);
    let mut query = Query::parse(request.query);
    if request.ignores_words {
        query.clauses.retain(|clause| clause.required);
    }
    let mut occurrences = keywords.occurrences(&query, &eligible)?;
    let mut unknown: Vec<usize> =
        (0..query.clauses.len()).filter(|at| query.clauses[*at].primary && occurrences.count(*at) == 0).collect();
    let scans = match request.scan {
        _ if request.kinds & Kind::Raw.bit() == 0 => false,
        Scan::ForUnknownWords => !unknown.is_empty() && query.primary().count() <= MOST_WORDS_TO_SCAN_FOR,
        scan => scan == Scan::Always,
    };
    let rarest = (0..query.clauses.len())
        .filter(|at| query.clauses[*at].primary)
        .min_by_key(|at| (occurrences.count(*at), std::cmp::Reverse(query.clauses[*at].text.len())));
    let scanned = match rarest.filter(|_| scans) {
        Some(rarest) => raw::scan(scope, &query, &query.clauses[rarest].text, request)?,
        None => Vec::new(),
    };
    // A real word that the index lacks is for meaning to find, not for spelling.
    unknown.retain(|at| !meaning.is_some_and(|meaning| meaning.embedder.knows_word(&query.clauses[*at].text)));
    if scanned.is_empty() && !unknown.is_empty() {
        correct(scope, &mut query, &unknown, &eligible, &mut occurrences)?;
    }

    let mut tokenizer = Tokenizer::default();
    let words: Vec<usize> = (0..query.clauses.len()).filter(|at| query.clauses[*at].primary).collect();
    let cosine = |key| meaning?.cosine(key);
    let mut candidates =
        keywords.rank(&query, &occurrences, &eligible, meaning.map(|meaning| (&cosine as _, meaning.floor)));
    let reread = if words.len() > 1 { candidates.len().min(REREAD) } else { 0 };
    for candidate in candidates[..reread].iter_mut().filter(|candidate| candidate.evidence.coverage > 0.0) {
        candidate.score += score::of_proximity(snippet::proximity(
            &words,
            &query.matches(&keywords.passage(candidate.address)?.indexed(), &mut tokenizer),
        ));
    }
    rank::sort(&mut candidates[..reread]);

    let retired = retired(scope)?;
    let mut hit =
        |passage: Passage, score, evidence| hit(scope, passage, score, evidence, &query, &mut tokenizer, &retired);
    // What has every word of the query comes before raw output, and that before what has only some.
    let floor =
        candidates.iter().find(|candidate| candidate.evidence.coverage < 0.99).map_or(0.5, |candidate| candidate.score);
    let is_whole_match = |passage: &Passage| {
        candidates
            .iter()
            .any(|candidate| candidate.evidence.coverage >= 0.99 && keywords.group(candidate.address) == passage.group)
    };
    let scanned: Vec<Passage> = scanned.into_iter().filter(|passage| !is_whole_match(passage)).collect();
    let scanned_groups: Vec<u64> = scanned.iter().map(|passage| passage.group).collect();
    let mut hits = scanned
        .into_iter()
        .map(|passage| hit(passage, floor + 0.01, score::Evidence::default()))
        .collect::<Result<Vec<Hit>>>()?;
    let mut live = 0;
    for Candidate { address, score, evidence, .. } in candidates {
        let passage = keywords.passage(address)?;
        if (passage.kind.is_transcript() || request.filter.accepts(&passage.facets))
            && !scanned_groups.contains(&passage.group)
        {
            hits.push(hit(passage, score, evidence)?);
            live +=
                usize::from(hits.last().is_some_and(|hit| !hit.retired || evidence.kind as u8 <= Kind::KeyFile as u8));
        }
        if live >= request.limit {
            break;
        }
    }
    hits.sort_by(|a, b| a.retired.cmp(&b.retired).then(b.score.total_cmp(&a.score)));
    hits.truncate(request.limit);
    // Scores fall down the list, for callers that sort by them.
    for at in 1..hits.len() {
        hits[at].score = hits[at].score.min(hits[at - 1].score);
    }
    Ok(hits)
}

fn correct(
    scope: &Scope,
    query: &mut Query,
    unknown: &[usize],
    eligible: &Eligible,
    occurrences: &mut Occurrences,
) -> Result<()> {
    let keywords = scope.index.keywords()?;
    // Where most of a question's words are found, one that is not is more likely rare than mistyped.
    if query.primary().count() > unknown.len() + MOST_WORDS_TO_SCAN_FOR {
        return Ok(());
    }
    let mut corrected = Vec::new();
    for clause in query
        .clauses
        .iter_mut()
        .enumerate()
        .filter(|(at, clause)| unknown.contains(at) && !clause.required)
        .take(4)
        .map(|(_, clause)| clause)
    {
        if let Some(term) = keywords.correction(&clause.text, eligible)? {
            clause.terms = vec![term];
            corrected.push(format!("\"{}\"", clause.text));
        }
    }
    if !corrected.is_empty() {
        scope.note(format!("Nothing has {}, so near spellings count.", corrected.join(" or ")));
        *occurrences = keywords.occurrences(query, eligible)?;
    }
    Ok(())
}

/// The key of each retired item that is distinct enough to recognise in running text, with its replacement.
pub(crate) fn retired(scope: &Scope) -> Result<Vec<(String, Option<String>)>> {
    let sources = scope.markdown.iter().map(|key| scope.index.catalog.source(*key)).collect::<Result<Vec<_>>>()?;
    Ok(sources
        .into_iter()
        .flat_map(|source| source.retired)
        .map(|(text, replacement)| (key(&text), replacement))
        .filter(|(key, _)| key.contains(' '))
        .collect())
}

fn hit(
    scope: &Scope,
    passage: Passage,
    score: f32,
    evidence: score::Evidence,
    query: &Query,
    tokenizer: &mut Tokenizer,
    retired: &[(String, Option<String>)],
) -> Result<Hit> {
    let is_item = passage.kind as u8 <= Kind::State as u8;
    let snippet = snippet::around(&passage.text, &query.matches(&passage.text, tokenizer), is_item);
    let transcript = passage.session.as_deref().filter(|_| passage.kind.is_transcript());
    let about = transcript.map(|id| scope.index.catalog.session(session_key(id))).transpose()?.flatten();
    let repeated = (passage.kind.is_transcript() || passage.kind == Kind::Session)
        .then(|| repeats(&snippet.text, retired))
        .flatten();
    let (path, line) = passage.place.map(|(path, line)| (scope.project.workspace.shown(path.as_ref()), line)).unzip();
    Ok(Hit {
        kind: passage.kind.name(),
        score: (score * 1e4).round() / 1e4,
        date: passage.date.or((passage.time > 0).then(|| time::local_day(passage.time).to_string())),
        path,
        line,
        retired: passage.retired || repeated.is_some(),
        replaced_by: passage.replaced_by.or(repeated.cloned().flatten()),
        detail: passage.detail,
        message: passage
            .messages
            .iter()
            .rfind(|(offset, _)| *offset as usize <= snippet.at)
            .map(|(_, number)| (*number).max(1)),
        agent: about.as_ref().map(|session| session.agent.clone()).or(passage.facets.agent),
        author: about.as_ref().and_then(|session| session.author.clone()),
        title: about.map(|session| session.title),
        raw: passage.kind == Kind::Raw,
        session: passage.session,
        text: snippet.text,
        highlights: snippet.highlights,
        evidence,
    })
}

/// The replacement, if any, of the retired item that `text` repeats without also naming that replacement.
pub(crate) fn repeats<'a>(text: &str, retired: &'a [(String, Option<String>)]) -> Option<&'a Option<String>> {
    let text = if retired.is_empty() { String::new() } else { key(text) };
    let says = |item: &str| {
        text.match_indices(item).any(|(at, _)| {
            !text[at + item.len()..].starts_with(char::is_alphanumeric) && !text[..at].ends_with(char::is_alphanumeric)
        })
    };
    retired
        .iter()
        .find(|(old, new)| says(old) && !new.as_ref().is_some_and(|new| says(&key(new))))
        .map(|(_, replacement)| replacement)
}
