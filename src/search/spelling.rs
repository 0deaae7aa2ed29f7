//! Finds the indexed term that a mistyped or half-typed word was meant to be.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use super::index::keywords::Keywords;
use super::query::{Clause, ClauseSet, Query};
use super::rank::{Eligible, Occurrences};
use super::tokens::stem;
use crate::error::Result;
use crate::text::normalize::fold;

/// A shorter word is one typing slip from too many others, and a longer one is more likely an id or a hash.
const CORRECTED_LENGTHS: RangeInclusive<usize> = 5..=30;
/// A word of this length is still recognisable after two slips.
const LONG_WORD: usize = 9;
/// A single letter starts too many terms to say anything.
const SHORTEST_START: usize = 2;
/// Of the terms that a word may become, the shortest are looked up and the commonest of those count.
const MOST_COMPLETIONS_TRIED: usize = 64;
const MOST_COMPLETIONS: usize = 4;
/// An ending that is half typed, as in "configurat", runs past its stem by at most this many letters.
const LONGEST_ENDING: usize = 4;
/// What a word may yet become counts less than what it is.
const WEIGHT_OF_COMPLETION: f32 = 0.5;

/// Lets the word at the very end of the query stand for the terms that it starts, as well as for itself.
pub fn complete_last_word(keywords: &Keywords, query: &mut Query, eligible: &Eligible) -> Result<()> {
    let is_last = |clause: &Clause| clause.terms.len() == 1 && !clause.required && query.text.ends_with(&clause.text);
    let Some(last) = query.clauses.iter().rposition(is_last) else { return Ok(()) };
    let typed = query.clauses[last].clone();
    let start = fold(&typed.text);
    if start.chars().count() < SHORTEST_START {
        return Ok(());
    }
    let mut terms = keywords.terms_from(&start)?;
    if terms.is_empty() && is_plain(&start) {
        let shortest_stem = start.len().saturating_sub(LONGEST_ENDING).max(*CORRECTED_LENGTHS.start());
        terms.extend((shortest_stem..start.len()).map(|length| start[..length].to_owned()));
    }
    terms.retain(|term| *term != typed.terms[0]);
    terms.sort_by(|one, other| (one.len(), one).cmp(&(other.len(), other)));
    terms.dedup();
    terms.truncate(MOST_COMPLETIONS_TRIED);
    let mut completions = by_commonness(keywords, terms, eligible)?.into_iter().take(MOST_COMPLETIONS);
    if Occurrences::of_terms(keywords, &typed.terms, eligible)?.passages() == 0
        && let Some(commonest) = completions.next()
    {
        query.clauses[last].terms = vec![commonest];
    }
    for term in completions.take(ClauseSet::BITS as usize - query.clauses.len()) {
        let weight = typed.weight * WEIGHT_OF_COMPLETION;
        query.clauses.push(Clause { terms: vec![term], weight, primary: false, ..typed.clone() });
    }
    Ok(())
}

/// The commonest indexed term that is one slip of the fingers from `word`, or two from a long one.
pub fn correction(keywords: &Keywords, word: &str, eligible: &Eligible) -> Result<Option<String>> {
    let word = fold(word);
    if !CORRECTED_LENGTHS.contains(&word.len()) || !is_plain(&word) {
        return Ok(None);
    }
    let near = one_slip_from(&word).iter().map(|spelling| stem(spelling)).collect();
    let found = commonest(keywords, near, eligible)?;
    if found.is_some() || word.len() < LONG_WORD {
        return Ok(found);
    }
    // Two slips give too many spellings to try, so the terms that begin with the same two letters are compared.
    let own = stem(&word);
    let is_near =
        |term: &String| term.len() >= LONG_WORD - 2 && is_plain(term) && strsim::osa_distance(term, &own) <= 2;
    commonest(keywords, keywords.terms_from(&word[..2])?.into_iter().filter(is_near).collect(), eligible)
}

fn is_plain(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_lowercase())
}

/// An ASCII word with a letter added, changed, dropped, or swapped with the next.
fn one_slip_from(word: &str) -> HashSet<String> {
    let mut spellings = HashSet::new();
    for at in 0..=word.len() {
        let (head, tail) = word.split_at(at);
        let after_next = tail.get(1..).unwrap_or_default();
        for letter in 'a'..='z' {
            spellings.insert(format!("{head}{letter}{tail}"));
            spellings.insert(format!("{head}{letter}{after_next}"));
        }
        spellings.insert(format!("{head}{after_next}"));
        if tail.len() >= 2 {
            spellings.insert(format!("{head}{}{}{}", &tail[1..2], &tail[..1], &tail[2..]));
        }
    }
    spellings
}

fn commonest(keywords: &Keywords, terms: HashSet<String>, eligible: &Eligible) -> Result<Option<String>> {
    Ok(by_commonness(keywords, terms, eligible)?.into_iter().next())
}

/// Those of `terms` that are in scope, the commonest first.
fn by_commonness(
    keywords: &Keywords,
    terms: impl IntoIterator<Item = String>,
    eligible: &Eligible,
) -> Result<Vec<String>> {
    let mut counted = Vec::new();
    for term in terms {
        let passages = Occurrences::of_terms(keywords, std::slice::from_ref(&term), eligible)?.passages();
        if passages > 0 {
            counted.push((passages, term));
        }
    }
    counted.sort_unstable();
    Ok(counted.into_iter().rev().map(|(_, term)| term).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_slip_is_undone() {
        for typed in ["cooki", "cookiee", "cookle", "cokoie", "ocokie", "cookei"] {
            assert!(one_slip_from(typed).contains("cookie"), "{typed}");
        }
        assert!(!one_slip_from("cokle").contains("cookie"));
    }
}
