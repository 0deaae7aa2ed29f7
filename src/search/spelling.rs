//! Finds the indexed term that a mistyped word was meant to be.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use super::index::keywords::Keywords;
use super::rank::{Eligible, Occurrences};
use super::tokens::stem;
use crate::error::Result;
use crate::text::normalize::fold;

/// A shorter word is one typing slip from too many others, and a longer one is more likely an id or a hash.
const CORRECTED_LENGTHS: RangeInclusive<usize> = 5..=30;
/// A word of this length is still recognisable after two slips.
const LONG_WORD: usize = 9;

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
    let mut best: Option<(usize, String)> = None;
    for term in terms {
        let passages = Occurrences::of_terms(keywords, std::slice::from_ref(&term), eligible)?.passages();
        if passages > 0 {
            best = best.max(Some((passages, term)));
        }
    }
    Ok(best.map(|(_, term)| term))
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
