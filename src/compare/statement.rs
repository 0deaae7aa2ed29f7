//! Reads an item into the words it affirms, the words it denies, and its numbers.

use std::ops::Range;

use super::lexicon::{self, Entry, Meaning, Role};
use super::phrases::Wording;
use super::quantity::{self, Quantity};
use super::tokens::{Break, Token, tokens};
use crate::text::{hash, normalize};

/// After one of these, or after "use", a clause states its value.
const VALUE_OPENERS: [&str; 17] = [
    "is", "are", "with", "via", "through", "by", "to", "in", "on", "at", "under", "against", "target", "targets", "es",
    "con", "en",
];
/// The subject ends at one of these, and with it any scope that opened inside the subject.
const MAIN_VERBS: [&str; 6] = ["is", "are", "must", "should", "use", "uses"];
/// A later clause that opens with one of these comments on the one before.
const COMMENT_OPENERS: [&str; 5] = ["so", "it", "they", "which", "nobody"];
const NEGATING_PREFIXES: [&str; 3] = ["non-", "un", "dis"];
/// With less after it, a prefix is part of the word, as in "unit" and "disk".
const SHORTEST_NEGATED_STEM: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stance {
    Affirmed,
    Denied,
    /// Named as what something else took the place of.
    Replaced,
    /// Part of an explanation.
    Aside,
}

#[derive(Debug, Clone, Copy)]
pub struct Word {
    /// The hash of its stem.
    pub stem: u64,
    /// The stem that it is the opposite of, as `unsigned` is of `signed`.
    pub opposes: Option<u64>,
    pub entry: Entry,
    pub stance: Stance,
    /// The number of its clause, from 0.
    pub clause: u8,
    /// It says where the clause applies: it follows "for", "in", "when" or the like.
    pub in_scope: bool,
    /// Written as the name of something: in code, capitalised, or a known tool.
    pub is_name: bool,
    /// It follows "use", "is", "with" or the like, where a clause states its value.
    pub is_value: bool,
    /// It follows "stored as" or the like, and so names the one form that a thing has.
    pub is_form: bool,
}

impl Word {
    /// Whether it is too general to tell two subjects apart.
    pub fn is_light(&self) -> bool {
        self.entry.role == Role::Light && !self.is_name
    }

    /// Whether the two have one stem, or are spellings of one alternative.
    pub fn means(&self, other: &Word) -> bool {
        self.stem == other.stem || (self.entry.choice.is_some() && self.entry.choice == other.entry.choice)
    }
}

/// The stems on either side of "A before B" or "B after A".
#[derive(Debug, Clone)]
pub struct Order {
    pub first: Vec<u64>,
    pub then: Vec<u64>,
}

#[derive(Debug, Clone)]
pub struct Statement {
    pub(super) key: String,
    /// The key without link targets, for an item that has links.
    pub(super) unlinked_key: Option<String>,
    pub(super) words: Vec<Word>,
    pub(super) quantities: Vec<Quantity>,
    pub(super) order: Option<Order>,
}

impl Statement {
    pub fn new(text: &str) -> Self {
        let unlinked = text.contains("](").then(|| normalize::without_links(text));
        let mut statement = Statement {
            key: normalize::key(text),
            unlinked_key: unlinked.as_deref().map(normalize::key),
            words: Vec::new(),
            quantities: Vec::new(),
            order: None,
        };
        let tokens = tokens(unlinked.as_deref().unwrap_or(text));
        let mut previous = None;
        for (number, tokens) in (0..).zip(tokens.chunk_by(|_, next| !next.starts_clause())) {
            let clause = Clause::new(tokens, number, previous.as_ref());
            clause.add_to(&mut statement);
            previous = Some(clause);
        }
        statement
    }

    /// What another statement must share with this one to be worth judging.
    pub(super) fn cues(&self) -> Vec<u64> {
        let mut cues = self.topic_cues();
        cues.push(hash(&self.key));
        cues.extend(self.unlinked_key.as_ref().map(hash));
        // With a cue for the words as a whole, an item meets its twin however common each word is. The sum starts
        // above 0 so that it differs from the cue of a lone word, and from that of any group.
        cues.push(self.weighty().fold(1 << 32, |sum, word| word.stem.wrapping_add(sum)));
        cues
    }

    /// Its stems, and the groups of alternatives that it names or speaks of.
    pub(super) fn topic_cues(&self) -> Vec<u64> {
        let mut cues = Vec::new();
        for word in self.weighty() {
            cues.push(word.stem);
            cues.extend(word.entry.choice.map(|choice| choice.group.cue()));
        }
        cues.sort_unstable();
        cues.dedup();
        cues
    }

    /// Its words that are not light.
    pub(super) fn weighty(&self) -> impl Iterator<Item = &Word> {
        self.words.iter().filter(|word| !word.is_light())
    }
}

/// One clause, with what its wording as a whole says.
struct Clause<'a> {
    number: u8,
    tokens: &'a [Token],
    words: Vec<&'a str>,
    meanings: Vec<Meaning<'a>>,
    roles: Vec<Role>,
    /// The word that denies it.
    denial: Option<usize>,
    /// The words that name what was replaced.
    replaced: Option<Range<usize>>,
    stance: Stance,
}

/// A "before" or "after".
struct Pivot {
    /// How many words the statement had by then.
    at: usize,
    is_before: bool,
}

impl<'a> Clause<'a> {
    fn new(tokens: &'a [Token], number: u8, previous: Option<&Clause>) -> Self {
        let words: Vec<&str> = tokens.iter().map(|token| token.text.as_str()).collect();
        let meanings: Vec<Meaning> = words.iter().map(|word| lexicon::look_up(word)).collect();
        let mut roles = Vec::with_capacity(tokens.len());
        for (token, meaning) in tokens.iter().zip(&meanings) {
            let role = meaning.entry.role;
            roles.push(if token.is_name && role != Role::Negator { Role::Content } else { role });
        }

        let wording = Wording { words: &words, roles: &roles };
        let replaced = wording.replaced();
        // "Dropped X for Y" is a replacement and no denial, but "Do not use Y instead of X" is both.
        let denial = wording.denial().filter(|&at| match &replaced {
            Some(replaced) => roles[at] == Role::Negator && at + 1 < replaced.start,
            None => true,
        });
        let stance = if denial.is_some() { Stance::Denied } else { Stance::Affirmed };
        let mut clause = Self { number, tokens, words, meanings, roles, denial, replaced, stance };
        if clause.explains(previous) {
            clause.stance = Stance::Aside;
        }
        clause
    }

    fn only_affirms(&self) -> bool {
        self.stance == Stance::Affirmed && self.replaced.is_none()
    }

    /// Whether it gives a reason or a remark rather than a rule.
    fn explains(&self, previous: Option<&Clause>) -> bool {
        let opening = self.words[0];
        let break_before = self.tokens[0].break_before;
        if self.roles[0] == Role::Reason || break_before == Some(Break::OpeningBracket) {
            return true;
        }
        let Some(previous) = previous else { return false };
        // What follows a denial in the same sentence says why, unless it says what to use.
        let stands_alone = break_before == Some(Break::Stop) || opening == "use";
        COMMENT_OPENERS.contains(&opening) || (self.only_affirms() && !previous.only_affirms() && !stands_alone)
    }

    /// Goes through the words, keeping track of whether a scope or the value has opened, and adds the numbers and
    /// the words that carry meaning to `statement`.
    fn add_to(&self, statement: &mut Statement) {
        let wording = Wording { words: &self.words, roles: &self.roles };
        let first_word = statement.words.len();
        let form_start = wording.form_start();
        let mut in_scope = false;
        let mut is_value = self.tokens[0].break_before == Some(Break::Colon);
        let mut pivot = None;
        let mut at = 0;
        while let Some(&text) = self.words.get(at) {
            let is_replaced = self.replaced.as_ref().is_some_and(|range| range.contains(&at));
            if let Some(found) = quantity::leading(&self.words[at..]) {
                if self.stance == Stance::Affirmed && !is_replaced {
                    statement.quantities.push(found.quantity);
                }
                at += found.length;
                continue;
            }
            let state = wording.state_word(at, self.replaced.is_some()).map(lexicon::look_up);
            let role = if state.is_some() { Role::Content } else { self.roles[at] };
            let Meaning { stem, entry } = state.unwrap_or(self.meanings[at]);

            if matches!(text, "before" | "after" | "antes" | "despues") {
                pivot = Some(Pivot { at: statement.words.len(), is_before: matches!(text, "before" | "antes") });
            } else if role == Role::Scope {
                in_scope = true;
            } else if self.carries_meaning(at, role) {
                statement.words.push(Word {
                    stem: hash(stem),
                    opposes: negated_stem(stem).map(hash),
                    entry,
                    stance: if is_replaced { self.stance_on_replaced() } else { self.stance },
                    clause: self.number,
                    in_scope: in_scope && !is_replaced,
                    is_name: self.tokens[at].is_name || entry.is_tool(),
                    is_value,
                    is_form: !in_scope && form_start.is_some_and(|start| at >= start),
                });
            }
            is_value |= stem == lexicon::USE || VALUE_OPENERS.contains(&text);
            in_scope &= !MAIN_VERBS.contains(&text);
            at += 1;
        }
        if let Some(pivot) = pivot.filter(|pivot| self.stance == Stance::Affirmed && pivot.at > first_word) {
            let left = weighty_stems(&statement.words[first_word..pivot.at]);
            let right = weighty_stems(&statement.words[pivot.at..]);
            let order =
                if pivot.is_before { Order { first: left, then: right } } else { Order { first: right, then: left } };
            statement.order = Some(order);
        }
    }

    /// A word that only gives the clause its stance has done its work, and is not kept.
    fn carries_meaning(&self, at: usize, role: Role) -> bool {
        match role {
            Role::Content | Role::Light => true,
            Role::Negator | Role::Filler => false,
            Role::Switch if self.replaced.is_some() => false,
            _ => self.denial != Some(at),
        }
    }

    /// "Do not use Y instead of X" keeps X.
    fn stance_on_replaced(&self) -> Stance {
        if self.stance == Stance::Denied { Stance::Affirmed } else { Stance::Replaced }
    }
}

fn negated_stem(stem: &str) -> Option<&str> {
    let rest = NEGATING_PREFIXES.iter().find_map(|prefix| stem.strip_prefix(prefix))?;
    (rest.len() >= SHORTEST_NEGATED_STEM).then_some(rest)
}

fn weighty_stems(words: &[Word]) -> Vec<u64> {
    words.iter().filter(|word| !word.is_light()).map(|word| word.stem).collect()
}
