//! Scores every passage in scope against a query, and keeps the best of each group.
//!
//! Statistics count only live passages in scope, so an index that was updated and one that was
//! rebuilt give the same scores.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use tantivy::DocId;

use super::index::keywords::{Address, Keywords, Segment};
use super::passage::{Kind, Kinds};
use super::query::Query;
use super::score;
use super::score::Evidence;
use super::tokens::stem;
use crate::error::Result;

type FastSet = HashSet<u64, foldhash::fast::RandomState>;

pub type Similarity<'a> = (&'a dyn Fn(u64) -> Option<f32>, f32);

pub struct Eligible {
    /// The places and working trees that are searched, and how many passages they have.
    pub scopes: FastSet,
    pub passages: u64,
    pub kinds: Kinds,
    pub period: Range<i64>,
    /// Where a filter leaves only some transcripts, their keys.
    pub transcripts: Option<FastSet>,
    /// Each passage is a hit of its own.
    pub ungrouped: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Candidate {
    pub score: f32,
    pub address: Address,
    pub evidence: Evidence,
    pub retired: bool,
    /// Breaks ties the same way whatever the layout of the index.
    order: (u64, u64, u64),
}

/// For each clause of a query, where it occurs in each segment.
pub struct Occurrences(Vec<Vec<Vec<(DocId, u32)>>>);

impl Occurrences {
    pub fn count(&self, clause: usize) -> usize {
        self.0[clause].iter().map(Vec::len).sum()
    }
}

impl Segment {
    fn in_scope<'a>(&'a self, eligible: &'a Eligible) -> impl Fn(DocId) -> bool + 'a {
        let values = &self.scope.values;
        let uniform = (values.min_value() == values.max_value()).then(|| eligible.scopes.contains(&values.min_value()));
        move |doc| {
            !self.reader.is_deleted(doc) && uniform.unwrap_or_else(|| eligible.scopes.contains(&values.get_val(doc)))
        }
    }
}

impl Keywords {
    fn find(&self, terms: &[String], eligible: &Eligible) -> Result<Vec<Vec<(DocId, u32)>>> {
        self.segments.iter().map(|segment| segment.occurrences(terms, segment.in_scope(eligible))).collect()
    }

    pub fn occurrences(&self, query: &Query, eligible: &Eligible) -> Result<Occurrences> {
        query.clauses.iter().map(|clause| self.find(&clause.terms, eligible)).collect::<Result<_>>().map(Occurrences)
    }

    /// The commonest indexed term that is one slip of the fingers from `word`, or two from a long one.
    pub fn correction(&self, word: &str, eligible: &Eligible) -> Result<Option<String>> {
        let word = crate::text::normalize::fold(word);
        if word.len() < 5 || word.len() > 30 || !word.bytes().all(|byte| byte.is_ascii_lowercase()) {
            return Ok(None);
        }
        let mut near = HashSet::new();
        for at in 0..=word.len() {
            let (head, tail) = word.split_at(at);
            let after = tail.get(1..).unwrap_or_default();
            near.extend(
                ('a'..='z').flat_map(|letter| [format!("{head}{letter}{tail}"), format!("{head}{letter}{after}")]),
            );
            near.extend([
                format!("{head}{after}"),
                format!(
                    "{head}{}{}{}",
                    after.get(..1).unwrap_or_default(),
                    tail.get(..1).unwrap_or_default(),
                    tail.get(2..).unwrap_or_default()
                ),
            ]);
        }
        let commonest = |terms: HashSet<String>| -> Result<Option<String>> {
            let count = |term: String| {
                Ok((self.find(std::slice::from_ref(&term), eligible)?.iter().map(Vec::len).sum::<usize>(), term))
            };
            Ok(terms
                .into_iter()
                .map(count)
                .collect::<Result<Vec<_>>>()?
                .into_iter()
                .filter(|(count, _)| *count > 0)
                .max()
                .map(|(_, term)| term))
        };
        match commonest(near.iter().map(|word| stem(word)).collect())? {
            None if word.len() >= 9 => {
                let own = stem(&word);
                commonest(
                    self.terms_from(&word[..2])?
                        .into_iter()
                        .filter(|term| {
                            term.len() >= 7
                                && term.bytes().all(|b| b.is_ascii_lowercase())
                                && strsim::osa_distance(term, &own) <= 2
                        })
                        .collect(),
                )
            }
            found => Ok(found),
        }
    }

    /// Best first, with retired passages last. `similarity` gives the query's cosine with a passage's vector,
    /// and the least that counts without a word in common.
    pub fn rank(
        &self,
        query: &Query,
        occurrences: &Occurrences,
        eligible: &Eligible,
        similarity: Option<Similarity>,
    ) -> Vec<Candidate> {
        // A word that nothing has would only shrink every score alike, so it counts as the rarest that could occur.
        let weight = |(index, clause): (usize, &super::query::Clause)| {
            clause.weight * score::idf(eligible.passages, occurrences.count(index).max(1))
        };
        let weights: Vec<f32> = query.clauses.iter().enumerate().map(weight).collect();
        let total = weights.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        let share = |mask: u64| {
            weights
                .iter()
                .enumerate()
                .filter(|(index, _)| mask >> index & 1 == 1)
                .map(|(_, weight)| weight / total)
                .sum::<f32>()
        };
        let required = query
            .clauses
            .iter()
            .enumerate()
            .filter(|(_, clause)| clause.required)
            .fold(0u64, |mask, (index, _)| mask | 1 << index);

        let mut groups: HashMap<u64, (Candidate, f32, u64), foldhash::fast::RandomState> = HashMap::default();
        for (number, segment) in self.segments.iter().enumerate() {
            let mut matches = vec![(0f32, 0u64); segment.reader.max_doc() as usize];
            let mut docs = Vec::new();
            for (index, clause) in occurrences.0.iter().enumerate() {
                for &(doc, count) in &clause[number] {
                    let (sum, mask) = &mut matches[doc as usize];
                    docs.extend((*mask == 0).then_some(doc));
                    (*sum, *mask) = (
                        *sum + weights[index] * score::saturation(count, segment.lengths.fieldnorm(doc)),
                        *mask | 1 << index,
                    );
                }
            }
            if similarity.is_some() {
                docs = (0..segment.reader.max_doc()).filter(|doc| segment.in_scope(eligible)(*doc)).collect();
            }
            for doc in docs {
                let ((sum, mask), (kind, retired, is_alias)) = (matches[doc as usize], segment.flags(doc));
                let time = segment.time.values.get_val(doc);
                let filtered_out = kind.is_transcript()
                    && eligible
                        .transcripts
                        .as_ref()
                        .is_some_and(|keys| !keys.contains(&segment.source.values.get_val(doc)));
                let in_period = eligible.period.contains(&time.cast_signed())
                    && (time > 0 || eligible.period == (i64::MIN..i64::MAX));
                if mask & required != required || eligible.kinds & kind.bit() == 0 || filtered_out || !in_period {
                    continue;
                }
                let meaning_key = segment.meaning.values.get_val(doc);
                let meaning = similarity.and_then(|(cosine, _)| cosine(meaning_key));
                if mask == 0 && meaning.zip(similarity).is_none_or(|(cosine, (_, floor))| cosine < floor) {
                    continue;
                }
                let in_period = query.period.as_ref().is_some_and(|period| period.contains(&time.cast_signed()));
                let evidence =
                    Evidence { keywords: sum / total, coverage: share(mask), meaning, kind, is_alias, in_period };
                let group = segment.group.values.get_val(doc);
                let new = Candidate {
                    score: evidence.score(similarity.is_some()),
                    address: (number, doc),
                    evidence,
                    retired,
                    order: (time, group, meaning_key),
                };
                let group = if eligible.ungrouped { (number as u64) << 32 | u64::from(doc) } else { group };
                let (best, second, covered) = groups.entry(group).or_insert((Candidate { score: 0.0, ..new }, 0.0, 0));
                let loser = if new.beats(best) { std::mem::replace(best, new) } else { new };
                // An item that stands in two places is no better an answer for it.
                *second = if loser.evidence.kind == Kind::Conversation { second.max(loser.score) } else { *second };
                *covered |= mask;
            }
        }
        let scored = |(best, second, covered): (Candidate, f32, u64)| Candidate {
            score: score::of_group(best.score, second, share(covered)),
            ..best
        };
        let mut candidates: Vec<Candidate> = groups.into_values().map(scored).collect();
        sort(&mut candidates);
        candidates
    }
}

impl Candidate {
    fn beats(&self, other: &Candidate) -> bool {
        (self.score, std::cmp::Reverse(self.evidence.kind as u8), self.order)
            >= (other.score, std::cmp::Reverse(other.evidence.kind as u8), other.order)
    }
}

pub fn sort(candidates: &mut [Candidate]) {
    candidates.sort_unstable_by(|a, b| {
        a.retired.cmp(&b.retired).then(b.score.total_cmp(&a.score)).then(b.order.cmp(&a.order))
    });
}
