//! Scores a few hundred short texts by the rare words that they share with a cue.

use foldhash::{HashMap, HashSet};

use super::{rarity, trust_in_rarity};
use crate::document::{Item, Listed};
use crate::search::tokens::Tokenizer;
use crate::search::words::is_stop_word;
use crate::text::word_list::is_listed;

/// A term that is an identifier as a whole adds this to its parts, and two words in a row this to the two.
const WEIGHT_OF_WHOLE: f32 = 1.1;
const WEIGHT_OF_PAIR: f32 = 0.2;
/// A word that only a text's background has, such as its session's summary.
const WEIGHT_OF_BACKGROUND: f32 = 0.4;
/// Above 1, one rare word counts for more than two middling ones.
const STRESS_ON_RARITY: f32 = 1.4;
/// How much a long text is discounted, as in BM25.
const LENGTH_DISCOUNT: f32 = 0.3;

/// Everyday words that a search keeps, and that say nothing about a subject.
const FILLERS: &str = "just only still even ever never always not no don doesn didn isn won ll ve re d m let get got \
    go going make made want need like look looks see say keep give put take use one two three first last next each \
    every other another same new old more most much many own out up down off over back again now here please thank \
    thanks ok yes right way thing something anything nothing else through without";

#[derive(Clone, PartialEq, Eq, Hash)]
enum Term {
    Word(String),
    Whole(String),
    Pair(String, String),
}

/// What a moment says, with a weight for each term.
#[derive(Default)]
pub struct Cue {
    weights: HashMap<Term, f32>,
    tokenizer: Tokenizer,
}

/// What is compared with a cue.
#[derive(Default)]
pub struct Entry {
    pub text: String,
    /// The position of its background, if it has one.
    pub background: Option<usize>,
}

impl Entry {
    pub fn of_item(item: &Item, background: Option<usize>) -> Self {
        Self { text: format!("{}\n{}", item.sentence(), item.marks.about().join(" ")), background }
    }
}

/// What one text shares with a cue.
#[derive(Clone, Copy, Default)]
pub struct Overlap {
    pub score: f32,
    pub words: usize,
}

impl Cue {
    /// A term that comes several times keeps its greatest weight.
    pub fn add(&mut self, text: &str, weight: f32) {
        for term in terms(&mut self.tokenizer, text) {
            let known = self.weights.entry(term).or_default();
            *known = known.max(weight);
        }
    }

    /// Gives full weight to the whole identifiers of `text`, such as a test's name.
    pub fn stress_identifiers(&mut self, text: &str) {
        let identifiers = terms(&mut self.tokenizer, text).into_iter().filter(|term| matches!(term, Term::Whole(_)));
        self.weights.extend(identifiers.map(|term| (term, 1.0)));
    }

    /// Lowers the weight of the words of `text` to a `part`.
    pub fn play_down(&mut self, text: &str, part: f32) {
        let common: HashSet<Term> = terms(&mut self.tokenizer, text).into_iter().collect();
        for (term, weight) in &mut self.weights {
            let is_common = match term {
                Term::Word(word) if word.len() < 3 && word.bytes().all(|byte| byte.is_ascii_digit()) => true,
                Term::Pair(first, second) => {
                    [first, second].iter().all(|word| common.contains(&Term::Word((*word).clone())))
                }
                _ => common.contains(term),
            };
            if is_common {
                *weight *= part;
            }
        }
    }

    pub fn words(&self) -> usize {
        self.weights.keys().filter(|term| matches!(term, Term::Word(_))).count()
    }

    /// The overlap of each of `entries`, in their order.
    pub fn compare(&mut self, entries: &[Entry], backgrounds: &[String]) -> Vec<Overlap> {
        let texts: Vec<Shared> = entries.iter().map(|entry| self.shared_with(&entry.text)).collect();
        let backgrounds: Vec<Shared> = backgrounds.iter().map(|text| self.shared_with(text)).collect();
        let behind = |at: usize| {
            let terms = entries[at].background.iter().flat_map(|background| &backgrounds[*background].terms);
            let own = &texts[at].terms;
            terms.filter(move |term| matches!(term, Term::Word(_)) && !own.contains(term))
        };
        let mut holders: HashMap<&Term, usize> = HashMap::default();
        let mut holders_behind: HashMap<&Term, usize> = HashMap::default();
        for (at, text) in texts.iter().enumerate() {
            for term in &text.terms {
                *holders.entry(term).or_default() += 1;
            }
            for term in text.terms.iter().chain(behind(at)) {
                *holders_behind.entry(term).or_default() += 1;
            }
        }
        let worth = |term: &Term, holders: &HashMap<&Term, usize>| {
            let of_kind = match term {
                Term::Word(_) => 1.0,
                Term::Whole(_) => WEIGHT_OF_WHOLE,
                Term::Pair(..) => WEIGHT_OF_PAIR,
            };
            of_kind * self.weights[term] * rarity(holders[term], entries.len()).powf(STRESS_ON_RARITY)
        };
        let usual_length = texts.iter().map(|text| text.length).sum::<usize>().max(1) as f32 / texts.len() as f32;
        let mut overlaps = vec![Overlap::default(); texts.len()];
        for (at, text) in texts.iter().enumerate().filter(|(_, text)| !text.terms.is_empty()) {
            let own: f32 = text.terms.iter().map(|term| worth(term, &holders)).sum();
            let of_background: f32 = behind(at).map(|term| worth(term, &holders_behind)).sum();
            let discount = 1.0 - LENGTH_DISCOUNT + LENGTH_DISCOUNT * text.length as f32 / usual_length;
            overlaps[at] = Overlap {
                score: trust_in_rarity(entries.len()) * (own / discount + WEIGHT_OF_BACKGROUND * of_background),
                words: text.terms.iter().filter(|term| matches!(term, Term::Word(_))).count(),
            };
        }
        overlaps
    }

    fn shared_with(&mut self, text: &str) -> Shared {
        let mut shared = Shared { terms: Vec::new(), length: 0 };
        for term in terms(&mut self.tokenizer, text) {
            shared.length += usize::from(matches!(term, Term::Word(_)));
            if self.weights.contains_key(&term) && !shared.terms.contains(&term) {
                shared.terms.push(term);
            }
        }
        shared
    }
}

struct Shared {
    /// Those that the cue has too.
    terms: Vec<Term>,
    /// Of the whole text, in words.
    length: usize,
}

fn terms(tokenizer: &mut Tokenizer, text: &str) -> Vec<Term> {
    let mut terms = Vec::new();
    let mut previous: Option<String> = None;
    tokenizer.each(text, |term, span, _position, is_whole| {
        let written = &text[span];
        if is_whole {
            terms.push(Term::Whole(term.to_owned()));
        } else if !is_stop_word(written) && !is_listed(&written.to_ascii_lowercase(), FILLERS) {
            terms.push(Term::Word(term.to_owned()));
            terms.extend(previous.replace(term.to_owned()).map(|first| Term::Pair(first, term.to_owned())));
        }
    });
    terms
}
