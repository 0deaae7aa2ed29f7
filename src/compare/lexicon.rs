//! What is known about English and Spanish words and about common tools.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::stems;
use super::vocabulary::{COMMON, FIELDS, MARKERS, ROLES, SETTINGS, SYNONYMS, TOOLS, VALUES, VERBS};
use crate::text::hash;

/// The most groups that one word is an alternative in.
const MOST_GROUPS: usize = 4;
/// A negator of at most this length, such as "not" or "none", has no other forms.
const LONGEST_SMALL_NEGATOR: usize = 4;
/// Room for the whole vocabulary, so that the table never grows.
const CAPACITY: usize = 3500;

/// What a word does in a sentence.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Content,
    /// Carries no meaning of its own here.
    Filler,
    /// Ends the subject, as "is" and "must" do.
    Auxiliary,
    /// Too general to tell two subjects apart.
    Light,
    /// Denies its clause.
    Negator,
    /// Says that something was given up; it denies its clause unless it reads as an instruction.
    Abandon,
    /// Turns a negation before it back into an instruction: "do not forget".
    Omit,
    /// Says that one thing took another's place.
    Switch,
    /// Opens the part of a clause that says where it applies.
    Scope,
    /// Opens an explanation.
    Reason,
}

/// What a word says about its item as a whole.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Marker {
    Exclusive,
    Universal,
    Additive,
    Change,
    Permission,
    Obligation,
    Absence,
    Condition,
    Obstruction,
    Naming,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum GroupKind {
    /// Rival tools, formats and the like.
    Tools,
    /// Opposites in plain language.
    Values,
    /// Places where a rule can apply, such as staging and production.
    Settings,
}

/// One alternative in a group of words that exclude one another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Choice {
    pub kind: GroupKind,
    pub group: u16,
    pub alternative: u8,
}

impl Choice {
    /// The topics of the words that say what its group is for, as "database" does.
    pub fn purposes(self) -> &'static [u64] {
        &LEXICON.purposes[usize::from(self.group)]
    }
}

/// What is known about a stem.
#[derive(Debug, Clone, Copy, Default)]
pub struct Entry {
    pub role: Role,
    pub is_verb: bool,
    pub is_common: bool,
    /// It is in some list.
    pub is_known: bool,
    /// The field of software that it belongs to, by its line in the list.
    pub field: Option<u8>,
    opens_phrase: bool,
    choices: [Option<Choice>; MOST_GROUPS],
    /// The stem that stands for all of its synonyms, or 0.
    same_as: u64,
}

impl Entry {
    pub fn choices(&self) -> impl Iterator<Item = Choice> {
        self.choices.iter().map_while(|choice| *choice)
    }

    pub fn has_synonyms(&self) -> bool {
        self.same_as != 0
    }

    fn add(&mut self, choice: Choice) {
        let place = self.choices.iter_mut().find(|place| place.is_none_or(|taken| taken.group == choice.group));
        debug_assert!(place.is_some(), "a word is in too many groups, the last being {choice:?}");
        if let Some(place) = place {
            place.get_or_insert(choice);
        }
    }

    pub fn is_in(&self, kind: GroupKind) -> bool {
        self.choices().any(|choice| choice.kind == kind)
    }
}

/// What is known about a word as an item writes it.
#[derive(Debug, Clone, Copy)]
pub struct Meaning {
    /// The hash of the stem that stands for it and its synonyms.
    pub stem: u64,
    pub role: Role,
    pub marker: Option<Marker>,
    pub entry: &'static Entry,
    /// The hash of its own stem.
    key: u64,
}

impl Meaning {
    /// What the word means where it is written as a name. "Go" is then a language, and "Never" still denies.
    pub fn as_name(self) -> Meaning {
        let named = LEXICON.meaning_of(as_name(self.key));
        if named.entry.is_known {
            named
        } else if self.role == Role::Negator {
            self
        } else {
            Meaning { role: Role::Content, marker: None, ..self }
        }
    }
}

/// `word` is in lower case.
pub fn look_up(word: &str) -> Meaning {
    let mut meaning = LEXICON.meaning_of(key_of(word));
    if let Some(small) = LEXICON.small_words.get(word) {
        meaning.role = small.role.unwrap_or(meaning.role);
        meaning.marker = small.marker;
    }
    meaning
}

/// What two neighbouring words mean together, if they are a known phrase such as "turned off".
pub fn look_up_phrase(first: &Meaning, second: &Meaning) -> Option<Meaning> {
    let phrase = first.entry.opens_phrase.then(|| LEXICON.meaning_of(joined(first.key, second.key)))?;
    phrase.entry.is_known.then_some(phrase)
}

/// Whether `word` is the name of a well-known tool, and so keeps its capital anywhere in a sentence.
pub fn names_a_tool(word: &str) -> bool {
    look_up(&word.to_lowercase()).entry.is_in(GroupKind::Tools)
}

fn key_of(word: &str) -> u64 {
    match split_at_hyphen(word) {
        Some((first, rest)) => rest.split('-').fold(key_of(first), |key, part| joined(key, key_of(part))),
        None => hash(stems::stem(word)),
    }
}

/// As `split_once`, which is slow to start for so short a text.
fn split_at_hyphen(word: &str) -> Option<(&str, &str)> {
    let at = word.bytes().position(|byte| byte == b'-')?;
    Some((&word[..at], &word[at + 1..]))
}

fn joined(first: u64, second: u64) -> u64 {
    first.rotate_left(1) ^ second
}

fn as_name(key: u64) -> u64 {
    !key
}

/// A word that is matched as written: "notes" is no form of "not".
#[derive(Default)]
struct SmallWord {
    role: Option<Role>,
    marker: Option<Marker>,
}

#[derive(Default)]
struct Lexicon {
    entries: HashMap<u64, Entry>,
    small_words: HashMap<&'static str, SmallWord>,
    /// For each group, the topics of the words that say what it is for.
    purposes: Vec<Vec<u64>>,
    unknown: Entry,
}

static LEXICON: LazyLock<Lexicon> = LazyLock::new(|| {
    let mut lexicon = Lexicon::default();
    lexicon.entries.reserve(CAPACITY);
    lexicon.add_synonyms();
    lexicon.add_roles();
    for (marker, words) in MARKERS {
        for word in words.split_ascii_whitespace() {
            lexicon.small_words.entry(word).or_default().marker = Some(marker);
        }
    }
    for word in VERBS.split_ascii_whitespace() {
        lexicon.entry(word).is_verb = true;
    }
    for word in COMMON.split_ascii_whitespace() {
        lexicon.entry(word).is_common = true;
    }
    for (field, line) in (0..).zip(FIELDS.trim().lines()) {
        for word in line.split_ascii_whitespace() {
            lexicon.entry(word).field = Some(field);
        }
    }
    lexicon.add_groups(GroupKind::Tools, TOOLS);
    lexicon.add_groups(GroupKind::Values, VALUES);
    lexicon.add_groups(GroupKind::Settings, SETTINGS);
    lexicon.share_among_synonyms();
    lexicon
});

impl Lexicon {
    fn meaning_of(&'static self, key: u64) -> Meaning {
        let entry = self.entries.get(&key).unwrap_or(&self.unknown);
        let stem = if entry.same_as == 0 { key } else { entry.same_as };
        Meaning { stem, role: entry.role, marker: None, entry, key }
    }

    /// The entry for a word of the vocabulary, which is made if there is none.
    fn entry(&mut self, word: &str) -> &mut Entry {
        if let Some((first, _)) = split_at_hyphen(word) {
            self.entries.entry(key_of(first)).or_default().opens_phrase = true;
        }
        let is_name = word.starts_with(|first: char| first.is_ascii_uppercase());
        let key = if is_name { as_name(key_of(&word.to_ascii_lowercase())) } else { key_of(word) };
        let entry = self.entries.entry(key).or_default();
        entry.is_known = true;
        entry
    }

    fn add_synonyms(&mut self) {
        for line in SYNONYMS.trim().lines() {
            let first = line.split_ascii_whitespace().next().map_or(0, key_of);
            for word in line.split_ascii_whitespace() {
                self.entry(word).same_as = first;
            }
        }
    }

    /// What the lists say of the first word of a line of synonyms holds for the rest.
    fn share_among_synonyms(&mut self) {
        for line in SYNONYMS.trim().lines() {
            let Some((first, rest)) = line.split_once(' ') else { continue };
            let first = *self.entry(first);
            for word in rest.split_ascii_whitespace() {
                let entry = self.entry(word);
                entry.is_common |= first.is_common;
                entry.field = entry.field.or(first.field);
                for choice in first.choices() {
                    entry.add(choice);
                }
            }
        }
    }

    fn add_roles(&mut self) {
        for (role, words) in ROLES {
            for word in words.split_ascii_whitespace() {
                let is_small = match role {
                    Role::Filler | Role::Auxiliary | Role::Scope | Role::Reason => true,
                    Role::Negator => word.len() <= LONGEST_SMALL_NEGATOR && !matches!(word, "ban" | "lack"),
                    _ => false,
                };
                if is_small {
                    self.small_words.entry(word).or_default().role = Some(role);
                } else {
                    self.entry(word).role = role;
                }
            }
        }
    }

    fn add_groups(&mut self, kind: GroupKind, list: &str) {
        let mut alternative = 0;
        let mut field = None;
        for line in list.trim().lines() {
            let mut alternatives = line;
            if let Some((purposes, rest)) = line.split_once(':') {
                field =
                    purposes.split_ascii_whitespace().next().and_then(|word| self.entries.get(&key_of(word))?.field);
                let purposes = purposes.split_ascii_whitespace().map(|word| self.topic_of(word)).collect();
                self.purposes.push(purposes);
                alternatives = rest;
                alternative = 0;
            }
            let group = self.purposes.len() as u16 - 1;
            for spellings in alternatives.split_ascii_whitespace() {
                for spelling in spellings.split('/') {
                    let entry = self.entry(spelling);
                    entry.field = entry.field.or(field);
                    entry.add(Choice { kind, group, alternative });
                }
                alternative += 1;
            }
        }
    }

    fn topic_of(&self, word: &str) -> u64 {
        let entry = self.entries.get(&key_of(word)).filter(|entry| entry.has_synonyms());
        entry.map_or_else(|| hash(stems::root(word)), |entry| entry.same_as)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forms_and_synonyms_of_a_word_meet() {
        for words in [["retries", "retried", "attempt"], ["uses", "using", "use"], ["logging", "logs", "logger"]] {
            assert_eq!(words.map(|word| look_up(word).stem), [look_up(words[0]).stem; 3]);
        }
    }

    #[test]
    fn a_word_whose_stem_is_a_small_word_keeps_its_meaning() {
        assert_eq!(look_up("not").role, Role::Negator);
        assert_eq!(look_up("notes").role, Role::Content);
    }

    #[test]
    fn a_phrase_means_the_same_with_a_space_or_a_hyphen() {
        let phrase = look_up_phrase(&look_up("pull"), &look_up("requests")).unwrap();
        assert_eq!([phrase.stem, look_up("pull-request").stem], [look_up("pr").stem; 2]);
        assert!(look_up_phrase(&look_up("pull"), &look_up("images")).is_none());
    }

    #[test]
    fn opposites_and_ordinary_words_name_no_tool() {
        assert_eq!(["Redis", "Private", "Render"].map(names_a_tool), [true, false, false]);
        assert!(look_up("render").as_name().entry.is_in(GroupKind::Tools));
    }

    #[test]
    fn the_table_has_room_for_the_vocabulary() {
        assert!(LEXICON.entries.len() <= CAPACITY, "{}", LEXICON.entries.len());
    }
}
