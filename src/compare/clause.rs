//! Reads one clause: its stance, and the part that each of its words plays.

use std::ops::Range;

use super::lexicon::{self, Meaning, Role};
use super::phrases::Wording;
use super::quantity::{self, Dimension, Quantity};
use super::statement::{Order, Part, Stance, Statement, Weight, Word};
use super::tokens::{ARROW, Break, Shape, Token};
use super::word_set::WordSet;
use super::{grammar, stems};
use crate::text::hash;

/// A later clause that opens with one of these comments on the one before.
const COMMENT_OPENERS: [&str; 5] = ["so", "it", "they", "which", "nobody"];
/// Two words that start with this many letters in common are mostly of one family.
const TELLING_START: usize = 5;
/// A first clause that opens with one of these, or with a word such as "in", says where the next applies.
const SCENE_OPENERS: [&str; 9] = ["to", "at", "over", "with", "after", "before", "from", "once", "by"];
/// With more words, what stands before a colon says something itself.
const LONGEST_LABEL: usize = 4;
/// The most words inside the identifiers and paths of one item that are kept.
const MOST_PIECES: usize = 16;

pub struct Clause<'a> {
    tokens: &'a [Token],
    words: Vec<&'a str>,
    roles: Vec<Role>,
    /// The word that denies it.
    denial: Option<usize>,
    /// The words that name what was replaced.
    replaced: Option<Range<usize>>,
    stance: Stance,
    /// It only says where the next clause applies, as "In staging," does.
    is_opening: bool,
    /// It only names what the next clause is about, as "Database:" does.
    is_label: bool,
    follows_label: bool,
    /// It is the first clause, or follows an opening or a label.
    is_main: bool,
}

/// Where a walk through a clause has got to.
struct Position {
    part: Part,
    preposition: Option<u64>,
    is_joined: bool,
    follows_be: bool,
    follows_is: bool,
    follows_without: bool,
    has_object: bool,
    pivot: Option<Pivot>,
}

/// A "before" or "after".
struct Pivot {
    /// The words that the statement had by then.
    earlier: WordSet,
    is_before: bool,
}

pub fn clauses(tokens: &[Token]) -> Vec<Clause<'_>> {
    let mut clauses: Vec<Clause> = Vec::new();
    for tokens in tokens.chunk_by(|_, next| !next.starts_clause()) {
        let mut clause = Clause::new(tokens);
        match &mut clauses[..] {
            [] => clause.is_main = true,
            [first] if first.sets_the_scene() && tokens[0].break_before == Some(Break::Pause) => {
                // "In staging, never X" then reads as "Never X in staging" does.
                first.is_opening = true;
                first.stance = clause.stance;
                clause.is_main = true;
            }
            [first] if first.is_label_before(tokens[0].break_before) => {
                first.is_label = true;
                clause.follows_label = true;
                clause.is_main = true;
            }
            [.., previous] if clause.explains(previous) => clause.stance = Stance::Aside,
            _ => {}
        }
        clauses.push(clause);
    }
    clauses
}

impl<'a> Clause<'a> {
    fn new(tokens: &'a [Token]) -> Self {
        let words: Vec<&str> = tokens.iter().map(|token| token.text.as_str()).collect();
        let roles: Vec<Role> = tokens.iter().map(|token| token.meaning.role).collect();
        let wording = Wording { words: &words, roles: &roles };
        let replaced = wording.replaced();
        // "Dropped X for Y" is a replacement and no denial, but "Do not use Y instead of X" is both.
        let denial = wording.denial().filter(|&at| match &replaced {
            Some(replaced) => roles[at] == Role::Negator && at + 1 < replaced.start,
            None => true,
        });
        let stance = if denial.is_some() { Stance::Denied } else { Stance::Affirmed };
        Self {
            tokens,
            words,
            roles,
            denial,
            replaced,
            stance,
            is_opening: false,
            is_label: false,
            follows_label: false,
            is_main: false,
        }
    }

    fn sets_the_scene(&self) -> bool {
        self.roles[0] == Role::Scope || SCENE_OPENERS.contains(&self.words[0])
    }

    fn is_label_before(&self, next: Option<Break>) -> bool {
        let is_a_name = self.tokens.iter().all(|token| token.shape != Shape::Plain);
        let has_no_verb = !self.roles.contains(&Role::Auxiliary) && self.words[0] != "use" && self.only_affirms();
        let is_set_off = next == Some(Break::Colon) || (next == Some(Break::Dash) && is_a_name);
        is_set_off && has_no_verb && self.words.len() <= LONGEST_LABEL
    }

    fn only_affirms(&self) -> bool {
        self.stance == Stance::Affirmed && self.replaced.is_none()
    }

    /// Whether it gives a reason or a remark rather than a rule.
    fn explains(&self, previous: &Clause) -> bool {
        let opening = self.words[0];
        let break_before = self.tokens[0].break_before;
        if self.roles[0] == Role::Reason || break_before == Some(Break::OpeningBracket) {
            return true;
        }
        // What follows a denial in the same sentence says why, unless it says what to use.
        let stands_alone = break_before == Some(Break::Stop) || opening == "use";
        COMMENT_OPENERS.contains(&opening) || (self.only_affirms() && !previous.only_affirms() && !stands_alone)
    }

    /// Goes through the words, keeping track of the part that they are in, and adds those that carry meaning.
    pub fn add_to(&self, statement: &mut Statement) {
        let wording = Wording { words: &self.words, roles: &self.roles };
        let earlier_clauses = statement.sets.all;
        let predicate_start = if self.is_label { self.words.len() } else { grammar::predicate_start(self.tokens) };
        let mut position = Position::at_start(if self.is_opening { Part::Opening } else { Part::Subject });
        // "Theme: furo" reads as "The theme is furo" does.
        position.follows_be = self.follows_label && !grammar::may_be_verb(&self.tokens[0]);
        statement.is_report |= self.is_main && grammar::opens_with_past_action(self.tokens);
        let mut at = 0;
        while at < self.words.len() {
            if at >= predicate_start && position.part == Part::Subject {
                position.enter_predicate();
            }
            let mut length = 1;
            if let Some(found) = quantity::leading(&self.words[at..]) {
                statement.push(self.number(at, found.quantity, &mut position));
                length = found.length;
            } else if wording.says_enabled(at) {
                statement.push(self.word(at, lexicon::look_up("enable"), &mut position));
            } else if self.carries_meaning(at) {
                statement.push(self.word(at, self.tokens[at].meaning, &mut position));
                add_pieces(&self.tokens[at], &mut statement.pieces);
            } else {
                statement.negators += usize::from(self.roles[at] == Role::Negator || self.denial == Some(at));
                position.pass(&self.tokens[at], statement.sets.all);
            }
            at += length;
        }
        if let Some(pivot) = position.pivot.filter(|_| self.stance == Stance::Affirmed) {
            let left = pivot.earlier - earlier_clauses;
            let right = statement.sets.all - pivot.earlier;
            let order =
                if pivot.is_before { Order { first: left, then: right } } else { Order { first: right, then: left } };
            statement.order = Some(order).filter(|_| left.any() && right.any());
        }
    }

    /// A word that only gives the clause its stance has done its work, and is not kept.
    fn carries_meaning(&self, at: usize) -> bool {
        match self.roles[at] {
            Role::Content if self.replaced.is_some() && self.words[at] == "off" => false,
            Role::Content if self.words[..=at].ends_with(&["out", "of", "scope"]) => false,
            Role::Content | Role::Light => !matches!(self.words[at], "without" | "sin" | ARROW),
            Role::Negator | Role::Filler | Role::Auxiliary | Role::Scope | Role::Reason => false,
            Role::Switch if self.replaced.is_some() => false,
            Role::Switch | Role::Abandon | Role::Omit => self.denial != Some(at),
        }
    }

    fn word(&self, at: usize, meaning: Meaning, position: &mut Position) -> Word {
        let token = &self.tokens[at];
        if position.part == Part::Verb && !grammar::is_verb_form(token, position.follows_be) {
            position.part = Part::Object;
        }
        let weight = match meaning.role {
            Role::Light | Role::Switch => Weight::Light,
            _ if meaning.entry.is_common && token.shape == Shape::Plain => Weight::Common,
            _ => Weight::Rare,
        };
        let root = hash(stems::root(&token.text));
        let word = Word {
            stem: meaning.stem,
            root,
            start: token.text.get(..TELLING_START).filter(|_| token.shape == Shape::Plain).map(hash),
            topic: if meaning.entry.has_synonyms() { meaning.stem } else { root },
            opposes: stems::negated(&token.text).map(|rest| hash(stems::root(rest))),
            entry: meaning.entry,
            shape: token.shape,
            weight,
            quantity: None,
            stance: self.stance_on(at, position),
            part: position.part,
            preposition: position.preposition,
            is_joined: position.is_joined,
            is_in_main_clause: self.is_main,
            follows_negator: position.follows_without || self.denial.is_some_and(|denial| at > denial),
            follows_is: position.follows_is,
            is_plural: grammar::ends_in_s(token),
            has_adjective_ending: grammar::has_adjective_ending(token),
        };
        position.pass_word();
        word
    }

    fn number(&self, at: usize, quantity: Quantity, position: &mut Position) -> Word {
        if position.part == Part::Verb {
            position.part = Part::Object;
        }
        let stem = hash(quantity.value.to_le_bytes()) ^ quantity.dimension as u64;
        // These two are as often a pronoun and a conjunction.
        let weight = if matches!(self.words[at], "one" | "once") && quantity.dimension == Dimension::Count {
            Weight::Light
        } else {
            Weight::Common
        };
        let word = self.word(at, lexicon::look_up(""), position);
        Word { stem, root: stem, start: None, topic: stem, quantity: Some(quantity), weight, ..word }
    }

    fn stance_on(&self, at: usize, position: &Position) -> Stance {
        let is_replaced = self.replaced.as_ref().is_some_and(|range| range.contains(&at));
        match self.stance {
            // "Do not use Y instead of X" keeps X.
            Stance::Denied if is_replaced => Stance::Affirmed,
            _ if is_replaced => Stance::Replaced,
            // "Never deploy without tests" asks for tests.
            Stance::Affirmed if position.follows_without && !self.roles.contains(&Role::Negator) => Stance::Denied,
            stance => stance,
        }
    }
}

impl Position {
    fn at_start(part: Part) -> Self {
        Position {
            part,
            preposition: None,
            is_joined: false,
            follows_be: false,
            follows_is: false,
            follows_without: false,
            has_object: false,
            pivot: None,
        }
    }

    fn enter_predicate(&mut self) {
        self.part = Part::Verb;
        self.preposition = None;
        self.is_joined = false;
    }

    /// Moves past a word that carries meaning.
    fn pass_word(&mut self) {
        self.has_object |= self.part == Part::Object;
        self.is_joined = self.part != Part::Verb;
        if self.part == Part::Verb {
            self.part = Part::Object;
        }
    }

    /// Moves past a small word. `earlier` are the words so far.
    fn pass(&mut self, token: &Token, earlier: WordSet) {
        let text = token.text.as_str();
        self.is_joined = false;
        self.follows_is |= text == "is";
        match text {
            "is" | "are" | "was" | "were" | "be" | "been" | "has" | "have" | "no" => self.follows_be = true,
            "without" | "sin" => self.follows_without = true,
            "before" | "antes" => self.pivot = Some(Pivot { earlier, is_before: true }),
            "after" | "despues" => self.pivot = Some(Pivot { earlier, is_before: false }),
            _ => {}
        }
        let opens_scope = token.meaning.role == Role::Scope;
        let is_preposition =
            matches!(text, "to" | "as" | "by" | "with" | "via" | "through" | "at" | "from" | "per" | "after" | "every");
        if opens_scope || is_preposition {
            self.preposition = Some(hash(text));
        }
        if matches!(self.part, Part::Verb | Part::Object) {
            // Right after the verb, "in Redis" is the value and no scope.
            let gives_value = !self.has_object && matches!(text, "in" | "on" | "under" | "inside" | "against" | "en");
            if opens_scope && !gives_value {
                self.part = Part::Scope;
            } else if opens_scope || matches!(text, "a" | "an" | "the") {
                self.part = Part::Object;
            }
        }
    }
}

/// Notes "legacy" and "orders" for `legacy_orders`.
fn add_pieces(token: &Token, pieces: &mut Vec<u64>) {
    if !matches!(token.shape, Shape::Code | Shape::Path) {
        return;
    }
    let parts = token.text.split(|character: char| !character.is_alphabetic());
    for part in parts.filter(|part| part.len() > 2 && part.len() < token.text.len()) {
        if pieces.len() < MOST_PIECES {
            pieces.push(hash(stems::root(part)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Part::{Object, Opening, Scope, Subject, Verb};
    use super::Stance::{Affirmed, Aside, Denied, Replaced};
    use super::*;

    fn read<T>(text: &str, pick: impl Fn(&Word) -> T) -> Vec<T> {
        Statement::new(text).words.iter().map(pick).collect()
    }

    #[test]
    fn each_word_gets_its_part() {
        let parts = |text| read(text, |word| word.part);
        assert_eq!(parts("In staging, workers retry uploads for an hour"), [Opening, Subject, Verb, Object, Scope]);
        assert_eq!(parts("Carts are kept in Redis in production"), [Subject, Verb, Object, Scope]);
        assert_eq!(parts("Database: MySQL"), [Subject, Object]);
    }

    #[test]
    fn each_word_gets_its_stance() {
        let stances = |text| read(text, |word| word.stance);
        assert_eq!(stances("In staging, never retry, because it hangs"), [Denied, Denied, Aside]);
        assert_eq!(stances("Switched from Jest to Vitest"), [Replaced, Affirmed]);
        assert_eq!(stances("Deploy without tests"), [Affirmed, Denied]);
        assert_eq!(stances("Never deploy without tests"), [Affirmed, Affirmed]);
    }
}
