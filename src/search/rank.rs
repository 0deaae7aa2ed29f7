//! Gathers the evidence on every passage in scope, has it scored, and keeps the best passage of each group.
//!
//! Statistics count only live passages in scope, so an index that was updated and one that was
//! rebuilt give the same scores.

use std::cmp::Reverse;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use tantivy::DocId;

use super::index::keywords::{Address, Flags, Keywords, Occurrence, Segment};
use super::meaning::Meaning;
use super::passage::{Kind, Kinds};
use super::query::{ClauseSet, Match, Query};
use super::score::{self, Evidence};
use crate::error::Result;
use crate::transcript::Millis;

/// Which passages a search may find.
pub struct Eligible {
    /// The places and working trees that are searched.
    pub sources: HashSet<u64>,
    /// How many passages those have.
    pub passages: u64,
    pub kinds: Kinds,
    pub period: Range<Millis>,
    /// Where a filter leaves only some transcripts, their keys.
    pub transcripts: Option<HashSet<u64>>,
    /// Each passage is a hit of its own.
    pub ungrouped: bool,
}

impl Eligible {
    /// A test of whether a passage of `segment` is live and in one of the sources.
    fn scope_test<'a>(&'a self, segment: &'a Segment) -> impl Fn(DocId) -> bool + 'a {
        let sources = &segment.scope.values;
        let has_one_scope = sources.min_value() == sources.max_value();
        let answer_for_all = has_one_scope.then(|| self.sources.contains(&sources.min_value()));
        move |doc| {
            !segment.reader.is_deleted(doc)
                && answer_for_all.unwrap_or_else(|| self.sources.contains(&sources.get_val(doc)))
        }
    }

    /// A passage without a time, which is stored as 0, is in no period.
    fn accepts_time(&self, time: u64) -> bool {
        self.period.contains(&time.cast_signed()) && (time > 0 || self.period == (Millis::MIN..Millis::MAX))
    }

    fn accepts_transcript_of(&self, segment: &Segment, doc: DocId) -> bool {
        self.transcripts.as_ref().is_none_or(|keys| keys.contains(&segment.source.values.get_val(doc)))
    }
}

/// The passages in scope that have some terms in a row.
pub(super) struct Occurrences {
    /// For each segment, its passages that have them, with how often.
    by_segment: Vec<Vec<Occurrence>>,
}

impl Occurrences {
    pub fn of_terms(keywords: &Keywords, terms: &[String], eligible: &Eligible) -> Result<Self> {
        let in_segment = |segment: &Segment| segment.occurrences(terms, eligible.scope_test(segment));
        Ok(Self { by_segment: keywords.segments.iter().map(in_segment).collect::<Result<_>>()? })
    }

    /// One for each clause, in order.
    pub fn of_clauses(keywords: &Keywords, query: &Query, eligible: &Eligible) -> Result<Vec<Self>> {
        query.clauses.iter().map(|clause| Self::of_terms(keywords, &clause.terms, eligible)).collect()
    }

    pub fn passages(&self) -> usize {
        self.by_segment.iter().map(Vec::len).sum()
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Candidate {
    pub score: f32,
    pub address: Address,
    pub evidence: Evidence,
    pub retired: bool,
    identity: Identity,
}

/// Breaks ties the same way whatever the layout of the index, and in favour of the newer passage.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Identity {
    time: u64,
    group: u64,
    meaning_key: u64,
}

impl Candidate {
    fn beats(&self, other: &Candidate) -> bool {
        let merit = |own: &Candidate| (own.score, Reverse(own.evidence.kind as u8), own.identity);
        merit(self) >= merit(other)
    }
}

/// Best first, with retired passages last.
pub(super) fn sort(candidates: &mut [Candidate]) {
    candidates.sort_unstable_by(|left, right| {
        let live_first = left.retired.cmp(&right.retired);
        live_first.then(right.score.total_cmp(&left.score)).then(right.identity.cmp(&left.identity))
    });
}

/// What the words of a query found in one passage.
#[derive(Clone, Copy, Default)]
struct WordsFound {
    bm25: f32,
    clauses: ClauseSet,
}

/// The passages of one item or session, which together make one hit.
struct Group {
    best: Candidate,
    second_score: f32,
    /// The clauses that any of them matches.
    clauses: ClauseSet,
}

impl Group {
    fn add(&mut self, new: Candidate, clauses: ClauseSet) {
        let loser = if new.beats(&self.best) { std::mem::replace(&mut self.best, new) } else { new };
        // An item gets no extra credit for standing in two places.
        if loser.evidence.kind == Kind::Conversation {
            self.second_score = self.second_score.max(loser.score);
        }
        self.clauses |= clauses;
    }
}

/// What is known of a text that is not in the index.
pub(super) struct TextFacts<'a> {
    pub kind: Kind,
    pub matches: &'a [Match],
    /// In tokens.
    pub length: u32,
    pub time: Option<Millis>,
    pub cosine: Option<f32>,
}

/// One query, ready to be run over the index.
pub(super) struct Ranking<'a> {
    query: &'a Query,
    occurrences: &'a [Occurrences],
    eligible: &'a Eligible,
    meaning: Option<&'a Meaning>,
    /// Of each clause.
    weights: Vec<f32>,
    total_weight: f32,
    required: ClauseSet,
}

impl<'a> Ranking<'a> {
    pub fn new(
        query: &'a Query,
        occurrences: &'a [Occurrences],
        eligible: &'a Eligible,
        meaning: Option<&'a Meaning>,
    ) -> Self {
        let mut weights = Vec::with_capacity(query.clauses.len());
        let mut required = 0;
        for (index, clause) in query.clauses.iter().enumerate() {
            // A word that nothing has counts as the rarest that could occur.
            let holding = occurrences[index].passages().max(1);
            weights.push(clause.weight * score::idf(eligible.passages, holding));
            if clause.required {
                required |= 1 << index;
            }
        }
        let total_weight = weights.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        Self { query, occurrences, eligible, meaning, weights, total_weight, required }
    }

    /// The best passage of each group, sorted.
    pub fn candidates(&self, keywords: &Keywords) -> Vec<Candidate> {
        let mut groups = HashMap::default();
        for (number, segment) in keywords.segments.iter().enumerate() {
            self.rank_segment(number, segment, &mut groups);
        }
        let with_group_score = |group: Group| Candidate {
            score: score::of_group(group.best.score, group.second_score, self.share_of_query(group.clauses)),
            ..group.best
        };
        let mut candidates: Vec<Candidate> = groups.into_values().map(with_group_score).collect();
        sort(&mut candidates);
        candidates
    }

    /// Adds up BM25 clause by clause, then scores each passage that has a word. With meaning, it scores them all.
    fn rank_segment(&self, number: usize, segment: &Segment, groups: &mut HashMap<u64, Group>) {
        let mut found = vec![WordsFound::default(); segment.reader.max_doc() as usize];
        let mut to_score = Vec::new();
        for (clause, occurrences) in self.occurrences.iter().enumerate() {
            for &Occurrence { doc, count } in &occurrences.by_segment[number] {
                let words = &mut found[doc as usize];
                if words.clauses == 0 {
                    to_score.push(doc);
                }
                words.bm25 += self.weights[clause] * score::saturation(count, segment.lengths.fieldnorm(doc));
                words.clauses |= 1 << clause;
            }
        }
        if self.meaning.is_some() {
            let is_in_scope = self.eligible.scope_test(segment);
            to_score = (0..segment.reader.max_doc()).filter(|doc| is_in_scope(*doc)).collect();
        }
        for doc in to_score {
            let words = found[doc as usize];
            let Some(candidate) = self.candidate(segment, Address { segment: number, doc }, words) else { continue };
            let key =
                if self.eligible.ungrouped { (number as u64) << 32 | u64::from(doc) } else { candidate.identity.group };
            let empty = Group { best: Candidate { score: 0.0, ..candidate }, second_score: 0.0, clauses: 0 };
            groups.entry(key).or_insert(empty).add(candidate, words.clauses);
        }
    }

    /// Gathers the evidence on one passage. `None` if it is filtered out, or matches by neither words nor meaning.
    fn candidate(&self, segment: &Segment, address: Address, words: WordsFound) -> Option<Candidate> {
        let doc = address.doc;
        let Flags { kind, is_retired: retired, is_alias } = segment.flags(doc);
        let time = segment.time.values.get_val(doc);
        let is_eligible = words.clauses & self.required == self.required
            && kind.is_in(self.eligible.kinds)
            && self.eligible.accepts_time(time)
            && (!kind.is_transcript() || self.eligible.accepts_transcript_of(segment, doc));
        if !is_eligible {
            return None;
        }
        let meaning_key = segment.meaning.values.get_val(doc);
        let cosine = self.meaning.and_then(|meaning| meaning.cosine(meaning_key));
        if words.clauses == 0 && cosine? < self.meaning?.chance_level {
            return None;
        }
        let evidence = Evidence {
            keywords: words.bm25 / self.total_weight,
            coverage: self.share_of_query(words.clauses),
            meaning: cosine,
            kind,
            is_alias,
            in_named_period: self.query.period.as_ref().is_some_and(|period| period.contains(&time.cast_signed())),
        };
        let identity = Identity { time, group: segment.group.values.get_val(doc), meaning_key };
        Some(Candidate { score: evidence.score(self.meaning.is_some()), address, evidence, retired, identity })
    }

    /// As [`Self::candidate`], for a text that is not in the index and has passed the filters.
    pub fn evidence_on(&self, text: &TextFacts) -> Option<Evidence> {
        let mut words = WordsFound::default();
        for (clause, weight) in self.weights.iter().enumerate() {
            let count = text.matches.iter().filter(|found| found.clause == clause).count();
            if count > 0 {
                words.bm25 += weight * score::saturation(count as u32, text.length);
                words.clauses |= 1 << clause;
            }
        }
        let lacks_phrase = words.clauses & self.required != self.required;
        if lacks_phrase || (words.clauses == 0 && text.cosine? < self.meaning?.chance_level) {
            return None;
        }
        Some(Evidence {
            keywords: words.bm25 / self.total_weight,
            coverage: self.share_of_query(words.clauses),
            meaning: text.cosine,
            kind: text.kind,
            is_alias: false,
            in_named_period: self.query.period.as_ref().zip(text.time).is_some_and(|(days, time)| days.contains(&time)),
        })
    }

    /// The share of the query's weight that `clauses` have.
    fn share_of_query(&self, clauses: ClauseSet) -> f32 {
        let matched = self.weights.iter().enumerate().filter(|(index, _)| clauses >> index & 1 == 1);
        matched.map(|(_, weight)| weight / self.total_weight).sum()
    }
}
