//! One search from start to end: ranks the index, and falls through to the raw transcripts for words that it lacks.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::hit::{Hit, HitMaker};
use super::index::keywords::Keywords;
use super::meaning::{self, HOW_TO_GET_IT, Meaning, Mode};
use super::passage::{Kind, Passage};
use super::query::Query;
use super::rank::{Candidate, Eligible, Occurrences, Ranking};
use super::request::{Request, Scan};
use super::scope::Scope;
use super::score::Evidence;
use super::tokens::Tokenizer;
use super::unsaved::Notes;
use super::{rank, raw, score, snippet, spelling};
use crate::error::{Error, Result};
use crate::project::{Project, background};
use crate::store::archive::session_key;
use crate::store::shown::Occasion;

/// This many of the best candidates are read, to see how close together the query's words stand.
const REREAD: usize = 24;
/// A longer query is a question, in which a word that the index lacks is more likely rare than mistyped or raw.
const MOST_WORDS_OF_A_LOOK_UP: usize = 4;
/// Each correction takes hundreds of look-ups.
const MOST_CORRECTIONS: usize = 4;

pub struct Results {
    pub hits: Vec<Hit>,
    /// How many there are beyond the limit too, if the request [counts](Request::counts).
    pub total: usize,
    /// The scan of tool output stopped at the limit, so there may be more than the total.
    pub is_cut_short: bool,
}

/// Searches in `mode`; by default hybrid where there is a model and it answers, else by keyword.
pub fn search_in(scope: &Scope, mode: Option<Mode>, request: &Request) -> Result<Vec<Hit>> {
    Ok(results(scope, mode, request)?.hits)
}

/// As [`search_in`], with a count.
pub fn results(scope: &Scope, mode: Option<Mode>, request: &Request) -> Result<Results> {
    let only_meaning = mode == Some(Mode::Semantic);
    let by_keyword = || search(scope, request, None);
    let model = match meaning::model_name(scope.project, &scope.settings) {
        Some(model) => model,
        None if only_meaning => return Err(Error::new("Search by meaning needs a model").hint(HOW_TO_GET_IT)),
        None => return by_keyword(),
    };
    if mode == Some(Mode::Keyword) || !request.query.contains(char::is_alphanumeric) {
        return by_keyword();
    }
    let meaning = match Meaning::of(scope, &model, request.query) {
        Ok(meaning) => meaning,
        Err(error) if only_meaning => return Err(error),
        Err(error) => {
            scope.note(format!("Searched by keyword only: {error}"));
            return by_keyword();
        }
    };
    let results = search(scope, &Request { ignores_words: only_meaning, ..*request }, Some(&meaning))?;
    if meaning.met_unembedded() {
        match background::start(scope.project) {
            Ok(()) => scope.note("Some passages are still being embedded, and are found by keyword meanwhile."),
            Err(error) => scope.note(format!("Some passages are found only by keyword, as embedding stopped: {error}")),
        }
    }
    Ok(results)
}

/// Counts the live items among `hits` as shown.
pub fn count_shown(project: &Project, hits: &[Hit]) {
    let items = hits.iter().filter(|hit| {
        matches!(hit.kind, Kind::Decision | Kind::Pattern | Kind::Gotcha) && !hit.retired && !hit.unsaved
    });
    project.count_shown(Occasion::Served, items.map(|hit| hit.text.as_str()));
}

fn search(scope: &Scope, request: &Request, meaning: Option<&Meaning>) -> Result<Results> {
    let keywords = scope.index.keywords()?;
    let eligible = eligible(scope, request)?;
    let mut query = Query::parse(request.query);
    if request.ignores_words {
        query.clauses.retain(|clause| clause.required);
    }
    if request.completes {
        spelling::complete_last_word(keywords, &mut query, &eligible)?;
    }
    let mut occurrences = Occurrences::of_clauses(keywords, &query, &eligible)?;

    let notes = Notes::read(scope, request, &query);

    // A word that the index lacks may be in tool output or in a note. Failing that, it may be mistyped.
    let mut unknown: Vec<usize> = query.primary_indexes().filter(|at| occurrences[*at].passages() == 0).collect();
    let mut scanned = Vec::new();
    if should_scan(request, &query, &unknown) {
        scanned = scan_tool_output(scope, request, &query, &occurrences)?;
    }
    let in_notes = notes.clauses_of(&query);
    unknown.retain(|at| in_notes >> at & 1 == 0);
    if let Some(meaning) = meaning {
        // A real word is for meaning to find, not for spelling.
        unknown.retain(|at| !meaning.embedder.knows_word(&query.clauses[*at].text));
    }
    if scanned.is_empty() && correct_spelling(scope, &mut query, &unknown, &eligible)? {
        occurrences = Occurrences::of_clauses(keywords, &query, &eligible)?;
    }

    let ranking = Ranking::new(&query, &occurrences, &eligible, meaning);
    let mut candidates = ranking.candidates(keywords);
    let mut tokenizer = Tokenizer::default();
    credit_proximity(keywords, &query, &mut candidates, &mut tokenizer)?;

    let maker = HitMaker::new(scope, &query, tokenizer)?;
    let is_cut_short = scanned.len() >= request.limit;
    let mut total = if request.counts { count_hits(keywords, request, &candidates, &scanned)? } else { 0 };
    let mut hits = gather_hits(keywords, request, maker, &candidates, scanned)?;
    let in_notes = notes.hits(request, &query, &ranking, meaning)?;
    total += in_notes.len();
    hits.extend(in_notes);
    Ok(Results { hits: in_final_order(hits, request.limit), total, is_cut_short })
}

/// Each group that is a candidate or was scanned gives one hit.
fn count_hits(keywords: &Keywords, request: &Request, candidates: &[Candidate], scanned: &[Passage]) -> Result<usize> {
    let mut groups: HashSet<u64> = scanned.iter().map(|passage| passage.group).collect();
    for candidate in candidates {
        let is_filtered_already = candidate.evidence.kind.is_transcript() || !request.filter.has_facets();
        if is_filtered_already || request.filter.accepts(&keywords.passage(candidate.address)?.facets) {
            groups.insert(keywords.group(candidate.address));
        }
    }
    Ok(groups.len())
}

fn eligible(scope: &Scope, request: &Request) -> Result<Eligible> {
    let catalog = &scope.index.catalog;
    let mut sources: Vec<u64> = scope.places.keys().chain(&scope.markdown).copied().collect();
    let mut kinds = request.kinds;
    let mut transcripts = None;
    if let Some(key) = request.within.map(session_key) {
        // A transcript that is named may be of another project.
        if let Some(session) = catalog.session(key)? {
            sources = vec![session.place];
        }
        kinds = Kind::Conversation.bit() | Kind::Activity.bit();
        transcripts = Some([key].into_iter().collect());
    } else if request.filter.has_facets() {
        transcripts = Some(scope.transcripts(request.filter)?.iter().map(|session| session.key).collect());
    }
    Ok(Eligible {
        passages: sources.iter().map(|key| catalog.passages_in(*key)).sum::<Result<u64>>()?,
        sources: sources.into_iter().collect(),
        kinds,
        period: request.filter.period.clone(),
        transcripts,
        ungrouped: request.within.is_some(),
    })
}

fn should_scan(request: &Request, query: &Query, unknown: &[usize]) -> bool {
    Kind::Raw.is_in(request.kinds)
        && match request.scan {
            Scan::Never => false,
            Scan::ForUnknownWords => !unknown.is_empty() && query.primary().count() <= MOST_WORDS_OF_A_LOOK_UP,
            Scan::Always => true,
        }
}

/// Scans for the rarest word, and of those the longest, as the fewest files will have it.
fn scan_tool_output(
    scope: &Scope,
    request: &Request,
    query: &Query,
    occurrences: &[Occurrences],
) -> Result<Vec<Passage>> {
    let commonness = |at: &usize| (occurrences[*at].passages(), Reverse(query.clauses[*at].text.len()));
    match query.primary_indexes().min_by_key(commonness) {
        Some(rarest) => raw::scan(scope, query, &query.clauses[rarest].text, request),
        None => Ok(Vec::new()),
    }
}

/// Gives the `unknown` clauses near spellings, and tells the user. Returns whether any changed.
fn correct_spelling(scope: &Scope, query: &mut Query, unknown: &[usize], eligible: &Eligible) -> Result<bool> {
    if query.primary().count() > unknown.len() + MOST_WORDS_OF_A_LOOK_UP {
        return Ok(false);
    }
    let clauses = query.clauses.iter_mut().enumerate();
    let suspects = clauses.filter(|(at, clause)| unknown.contains(at) && !clause.required);
    let mut corrected = Vec::new();
    for (_, clause) in suspects.take(MOST_CORRECTIONS) {
        if let Some(term) = spelling::correction(scope.index.keywords()?, &clause.text, eligible)? {
            clause.terms = vec![term];
            corrected.push(format!("\"{}\"", clause.text));
        }
    }
    if !corrected.is_empty() {
        scope.note(format!("Nothing has {}, so near spellings count.", corrected.join(" or ")));
    }
    Ok(!corrected.is_empty())
}

/// Reads the best candidates, and moves up those in which the query's words stand together.
fn credit_proximity(
    keywords: &Keywords,
    query: &Query,
    candidates: &mut [Candidate],
    tokenizer: &mut Tokenizer,
) -> Result<()> {
    let words: Vec<usize> = query.primary_indexes().collect();
    if words.len() < 2 {
        return Ok(());
    }
    let reread = candidates.len().min(REREAD);
    let best = &mut candidates[..reread];
    for candidate in best.iter_mut().filter(|candidate| candidate.evidence.coverage > 0.0) {
        let matches = query.matches(&keywords.passage(candidate.address)?.indexed(), tokenizer);
        candidate.score += score::of_proximity(snippet::proximity(&words, &matches));
    }
    rank::sort(best);
    Ok(())
}

/// Reads candidates until there are enough hits. What has every word of the query comes before tool output, and
/// that before what has only some. A session gives one hit, from the index or from the scan.
fn gather_hits(
    keywords: &Keywords,
    request: &Request,
    mut maker: HitMaker,
    candidates: &[Candidate],
    scanned: Vec<Passage>,
) -> Result<Vec<Hit>> {
    let best_partial = candidates.iter().find(|candidate| !candidate.evidence.has_every_word());
    let raw_score = score::of_tool_output(best_partial.map(|candidate| candidate.score));
    let mut hits = Vec::new();
    let mut scanned_groups = Vec::new();
    for passage in scanned {
        let is_better = |own: &Candidate| own.evidence.has_every_word() && keywords.group(own.address) == passage.group;
        if !candidates.iter().any(is_better) {
            scanned_groups.push(passage.group);
            hits.push(maker.hit(passage, raw_score, Evidence { kind: Kind::Raw, ..Evidence::default() })?);
        }
    }

    let mut settled = 0;
    let mut outdated = 0;
    let mut candidates = candidates.iter();
    let mut read = |candidate: &Candidate| -> Result<Option<Hit>> {
        let passage = keywords.passage(candidate.address)?;
        // Transcripts were filtered while they were ranked.
        let passes_filter = passage.kind.is_transcript() || request.filter.accepts(&passage.facets);
        let is_wanted = passes_filter && !scanned_groups.contains(&passage.group);
        is_wanted.then(|| maker.hit(passage, candidate.score, candidate.evidence)).transpose()
    };
    while settled < request.limit
        && let Some(candidate) = candidates.next()
    {
        let Some(hit) = read(candidate)? else { continue };
        // Retired items are ranked last already. Text that repeats one has yet to make way for a later hit.
        settled += usize::from(!hit.retired || candidate.evidence.kind.is_list_line());
        outdated += usize::from(hit.doubt.is_outdated());
        hits.push(hit);
    }
    // An outdated item makes way for the next item that answers in full, but not for any loose match.
    let full_answers = candidates.filter(|next| next.evidence.kind.is_list_line() && next.evidence.has_every_word());
    for candidate in full_answers.take(outdated) {
        hits.extend(read(candidate)?);
    }
    Ok(hits)
}

/// Outdated and then retired hits go last. Scores fall down the list all the same, for callers that sort by them.
fn in_final_order(mut hits: Vec<Hit>, limit: usize) -> Vec<Hit> {
    let tier = |hit: &Hit| (hit.retired, hit.doubt.is_outdated());
    hits.sort_by(|left, right| tier(left).cmp(&tier(right)).then(right.score.total_cmp(&left.score)));
    hits.truncate(limit);
    for at in 1..hits.len() {
        hits[at].score = hits[at].score.min(hits[at - 1].score);
    }
    hits
}
