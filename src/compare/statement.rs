//! An item as the words that carry its meaning, each with its place in the sentence and the item's stance on it.

use super::clause;
use super::lexicon::{Entry, GroupKind, Marker};
use super::quantity::Quantity;
use super::tokens::{Shape, tokens};
use super::word_set::WordSet;
use crate::text::{hash, normalize, subject};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stance {
    Affirmed,
    Denied,
    /// Named as what something else took the place of.
    Replaced,
    /// Part of an explanation.
    Aside,
}

/// The parts of "In staging, workers retry uploads for an hour".
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Opening,
    Subject,
    Verb,
    Object,
    Scope,
}

/// How much a word says about what its item is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Weight {
    /// Too general to tell two subjects apart.
    Light,
    Common,
    Rare,
}

impl Weight {
    pub fn value(self) -> f32 {
        match self {
            Weight::Light => 0.25,
            Weight::Common => 0.7,
            Weight::Rare => 1.0,
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Word {
    /// The hash of the stem that stands for it and its synonyms.
    pub stem: u64,
    /// The hash of what it shares with the words of its family.
    pub root: u64,
    /// The root that it is the opposite of, as `unsigned` is of `signed`.
    pub opposes: Option<u64>,
    /// The hash of its first letters, if it is long. Forms of a Spanish word share them.
    pub start: Option<u64>,
    /// The hash that it is looked up by in a catalog.
    pub topic: u64,
    pub entry: &'static Entry,
    pub shape: Shape,
    pub weight: Weight,
    pub quantity: Option<Quantity>,
    pub stance: Stance,
    pub part: Part,
    /// The hash of the preposition that its phrase opens with.
    pub preposition: Option<u64>,
    /// No small word stands between it and the word before.
    pub is_joined: bool,
    pub is_in_main_clause: bool,
    pub follows_negator: bool,
    /// An "is" comes before it in its clause.
    pub follows_is: bool,
    pub is_plural: bool,
    pub has_adjective_ending: bool,
}

/// The words of a statement, sorted by what they are.
#[derive(Debug, Clone, Copy, Default)]
pub struct Sets {
    pub all: WordSet,
    /// Not light.
    pub weighty: WordSet,
    pub rare: WordSet,
    /// In no list of the lexicon.
    pub unknown: WordSet,
    /// Written as a name, or a known tool.
    pub names: WordSet,
    pub numbers: WordSet,
    /// An alternative in some group.
    pub choices: WordSet,
    /// Such as "staging" and "Android".
    pub settings: WordSet,
    pub joined: WordSet,
    pub main_clause: WordSet,
    pub after_negator: WordSet,
    by_stance: [WordSet; 4],
    by_part: [WordSet; 5],
}

impl Sets {
    pub fn with(&self, stance: Stance) -> WordSet {
        self.by_stance[stance as usize]
    }

    pub fn of(&self, part: Part) -> WordSet {
        self.by_part[part as usize]
    }

    /// The weighty ones of `words`, or all of them if none is.
    pub fn most_telling(&self, words: WordSet) -> WordSet {
        if (words & self.weighty).any() { words & self.weighty } else { words }
    }

    /// The words that say where or when it applies.
    pub fn conditions(&self) -> WordSet {
        self.of(Part::Opening) | self.of(Part::Scope)
    }

    /// Denied or replaced.
    pub fn rejected(&self) -> WordSet {
        self.with(Stance::Denied) | self.with(Stance::Replaced)
    }

    fn add(&mut self, place: usize, word: &Word) {
        let is_number = word.quantity.is_some();
        let is_name = word.shape != Shape::Plain || word.entry.is_in(GroupKind::Tools);
        for (set, belongs) in [
            (&mut self.all, true),
            (&mut self.weighty, word.weight != Weight::Light),
            (&mut self.rare, word.weight == Weight::Rare),
            (&mut self.unknown, !word.entry.is_known && !is_number),
            (&mut self.names, is_name && !is_number),
            (&mut self.numbers, is_number),
            (&mut self.choices, word.entry.choices().next().is_some()),
            (&mut self.settings, word.entry.is_in(GroupKind::Settings)),
            (&mut self.joined, word.is_joined),
            (&mut self.main_clause, word.is_in_main_clause),
            (&mut self.after_negator, word.follows_negator),
            (&mut self.by_stance[word.stance as usize], true),
            (&mut self.by_part[word.part as usize], true),
        ] {
            if belongs {
                set.insert(place);
            }
        }
    }
}

/// The words on either side of "A before B" or "B after A".
#[derive(Debug, Clone, Copy)]
pub struct Order {
    pub first: WordSet,
    pub then: WordSet,
}

#[derive(Debug, Clone, Default)]
pub struct Statement {
    pub(super) key: String,
    /// The key without link targets, for an item that has links.
    pub(super) unlinked_key: Option<String>,
    pub(super) words: Vec<Word>,
    pub(super) sets: Sets,
    /// The roots of the words inside its identifiers and paths.
    pub(super) pieces: Vec<u64>,
    pub(super) order: Option<Order>,
    /// How many words such as "not" and "never" it has.
    pub(super) negators: usize,
    /// It tells of work that was done, and sets no rule.
    pub(super) is_report: bool,
    /// A bit for each [`Marker`] that it has.
    markers: u16,
    /// If it opens with a heading, all else here is of the words after that.
    pub(super) headed: Option<Box<Headed>>,
}

/// The heading of a statement. Many share one, which must not make them look alike.
#[derive(Debug, Clone)]
pub struct Headed {
    pub subject: String,
    /// The statement with its heading read as a label.
    pub whole: Statement,
}

impl Statement {
    pub fn new(text: &str) -> Self {
        let Some((subject, words)) = subject::split(text) else { return Self::of_words(text) };
        let headed = Headed { subject: normalize::key(subject), whole: Self::of_words(&format!("{subject}: {words}")) };
        Self { headed: Some(Box::new(headed)), ..Self::of_words(words) }
    }

    fn of_words(text: &str) -> Self {
        let unlinked = text.contains("](").then(|| normalize::without_links(text));
        let tokens = tokens(unlinked.as_deref().unwrap_or(text));
        let mut statement = Statement {
            key: normalize::key(text),
            unlinked_key: unlinked.as_deref().map(normalize::key),
            words: Vec::with_capacity(tokens.len().min(WordSet::CAPACITY)),
            ..Statement::default()
        };
        for marker in tokens.iter().filter_map(|token| token.meaning.marker) {
            statement.markers |= 1 << marker as u8;
        }
        for clause in clause::clauses(&tokens) {
            clause.add_to(&mut statement);
        }
        statement
    }

    /// Adds a word, unless the statement is full.
    pub(super) fn push(&mut self, word: Word) {
        if self.words.len() < WordSet::CAPACITY {
            self.sets.add(self.words.len(), &word);
            self.words.push(word);
        }
    }

    pub(super) fn has(&self, marker: Marker) -> bool {
        self.markers & (1 << marker as u8) != 0
    }

    pub(super) fn words_in(&self, set: WordSet) -> impl Iterator<Item = &Word> {
        set.places().map(|place| &self.words[place])
    }

    pub(super) fn weight_of(&self, set: WordSet) -> f32 {
        self.words_in(set).map(|word| word.weight.value()).sum()
    }

    /// Hashes that it shares with its copies and with its plain denial, however common each of its words is.
    pub(super) fn fingerprints(&self) -> impl Iterator<Item = u64> {
        let telling = self.sets.most_telling(self.sets.all);
        let all_words = self.words_in(telling).fold(1, |sum: u64, word| sum.wrapping_add(word.stem));
        [hash(&self.key), all_words].into_iter().chain(self.unlinked_key.as_ref().map(hash))
    }
}
