//! Reads an item into the words it affirms, the words it denies, and its numbers.

use super::lexicon::{self, Entry, Role};
use crate::text::{hash, normalize};

/// Longer items are prose, and only their opening is compared.
const MOST_WORDS: usize = 120;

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
    pub stem: u64,
    /// The stem that it is the opposite of, as `unsigned` is of `signed`.
    pub opposes: Option<u64>,
    pub entry: Entry,
    pub stance: Stance,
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
    pub fn is_light(&self) -> bool {
        self.entry.role == Role::Light && !self.is_name
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Quantity {
    pub dimension: u8,
    pub value: f64,
}

#[derive(Debug, Clone)]
pub struct Statement {
    pub(super) key: String,
    /// The key without link targets, for an item that has links.
    pub(super) unlinked_key: Option<String>,
    pub(super) words: Vec<Word>,
    pub(super) quantities: Vec<Quantity>,
    /// For "A before B" and "B after A": the stems of A, then those of B.
    pub(super) order: Option<(Vec<u64>, Vec<u64>)>,
}

/// A word as typed, before its clause is understood.
struct Token {
    text: String,
    is_name: bool,
    /// The punctuation before it that ends a clause, if any.
    after: Option<char>,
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
        let starts_clause = |token: &Token| {
            token.after.is_some()
                || matches!(token.text.as_str(), "but" | "so" | "because" | "since" | "porque" | "pero")
        };
        let mut previous = None;
        for (number, clause) in tokens.chunk_by(|_, next| !starts_clause(next)).enumerate() {
            previous = Some(statement.read_clause(clause, number as u8, previous));
        }
        statement
    }

    /// What another statement must share with this one to be worth judging.
    pub(super) fn cues(&self) -> Vec<u64> {
        let words = self.words.iter().filter(|word| !word.is_light());
        let mut cues: Vec<u64> =
            words.map(|word| word.entry.choice.map_or(word.stem, |(group, _)| u64::from(group))).collect();
        cues.extend([Some(&self.key), self.unlinked_key.as_ref()].into_iter().flatten().map(hash));
        // With the words as a whole, an item meets its twin however common each word is.
        let frame =
            self.words.iter().filter(|word| !word.is_light()).fold(0, |sum: u64, word| sum.wrapping_add(word.stem));
        cues.push(frame.wrapping_add(1 << 32));
        cues.sort_unstable();
        cues.dedup();
        cues
    }

    /// Reads one clause and returns its stance.
    fn read_clause(&mut self, tokens: &[Token], clause: u8, previous: Option<Stance>) -> Stance {
        let texts: Vec<&str> = tokens.iter().map(|token| token.text.as_str()).collect();
        let known: Vec<(&str, Entry)> = texts.iter().map(|text| lexicon::look_up(text)).collect();
        let role = |at: usize| {
            if tokens[at].is_name && known[at].1.role != Role::Negator { Role::Content } else { known[at].1.role }
        };
        let roles: Vec<Role> = (0..tokens.len()).map(role).collect();
        let replaced = replaced_range(&texts, &roles);
        let denial = denial(&texts, &roles)
            .filter(|at| replaced.as_ref().is_none_or(|range| *at + 1 < range.start && roles[*at] == Role::Negator));

        let explains = roles[0] == Role::Reason
            || tokens[0].after == Some('(')
            || (clause > 0 && matches!(texts[0], "so" | "it" | "they" | "which" | "nobody"))
            || (denial.is_none()
                && replaced.is_none()
                && previous.is_some_and(|stance| stance != Stance::Affirmed)
                && tokens[0].after != Some(';')
                && texts[0] != "use");
        let stance = match denial {
            _ if explains => Stance::Aside,
            Some(_) => Stance::Denied,
            None => Stance::Affirmed,
        };

        let first = self.words.len();
        let (mut in_scope, mut is_value) = (false, tokens[0].after == Some(':'));
        let (mut pivot, form) = (None, form_start(&texts));
        let mut at = 0;
        while at < tokens.len() {
            let (stem, mut entry) = known[at];
            let switched = match (texts[at], at.checked_sub(1).map(|before| texts[before])) {
                ("on", Some("turned" | "turn" | "switched" | "is" | "are"))
                    if texts.get(at + 1).is_none_or(|next| ["for", "in", "by"].contains(next)) =>
                {
                    Some("enable")
                }
                ("off", _) if replaced.is_none() => Some("disable"),
                ("open", Some("fail" | "fails")) => Some("fail-open"),
                _ => None,
            };
            let (stem, role) = match switched.map(lexicon::look_up) {
                Some((stem, state)) => {
                    entry = state;
                    (stem, Role::Content)
                }
                None => (stem, roles[at]),
            };
            let is_replaced = replaced.as_ref().is_some_and(|range| range.contains(&at));
            if let Some((quantity, length)) = quantity(&texts[at..]) {
                if stance == Stance::Affirmed && !is_replaced {
                    self.quantities.push(quantity);
                }
                at += length;
                continue;
            }
            if matches!(texts[at], "before" | "after" | "antes" | "despues") {
                pivot = Some((self.words.len(), matches!(texts[at], "before" | "antes")));
            } else if role == Role::Scope {
                in_scope = true;
            } else if matches!(role, Role::Content | Role::Light)
                || (Some(at) != denial
                    && role != Role::Negator
                    && role != Role::Filler
                    && !(role == Role::Switch && replaced.is_some()))
            {
                let is_name = tokens[at].is_name || entry.is_tool();
                let opposes = ["non-", "un", "dis"]
                    .iter()
                    .find_map(|prefix| stem.strip_prefix(prefix))
                    .filter(|base| base.len() > 3)
                    .map(hash);
                let stance = if is_replaced && stance != Stance::Denied {
                    Stance::Replaced
                } else if is_replaced {
                    Stance::Affirmed
                } else {
                    stance
                };
                self.words.push(Word {
                    stem: hash(stem),
                    opposes,
                    entry,
                    stance,
                    clause,
                    in_scope: in_scope && !is_replaced,
                    is_name,
                    is_value,
                    is_form: !in_scope && form.is_some_and(|start| at >= start),
                });
            }
            is_value |= stem == "usa"
                || matches!(
                    texts[at],
                    "is" | "are"
                        | "with"
                        | "via"
                        | "through"
                        | "by"
                        | "to"
                        | "in"
                        | "on"
                        | "at"
                        | "under"
                        | "against"
                        | "target"
                        | "targets"
                        | "es"
                        | "con"
                        | "en"
                );
            // The subject ends at its verb, and with it any scope that opened inside the subject.
            in_scope &= !matches!(texts[at], "is" | "are" | "must" | "should" | "use" | "uses");
            at += 1;
        }
        if let Some((pivot, before)) = pivot.filter(|(pivot, _)| stance == Stance::Affirmed && *pivot > first) {
            let stems = |words: &[Word]| words.iter().filter(|word| !word.is_light()).map(|word| word.stem).collect();
            let (left, right) = (stems(&self.words[first..pivot]), stems(&self.words[pivot..]));
            self.order = Some(if before { (left, right) } else { (right, left) });
        }
        if replaced.is_some() && stance == Stance::Affirmed { Stance::Replaced } else { stance }
    }
}

/// The word that denies the clause, if one does.
fn denial(texts: &[&str], roles: &[Role]) -> Option<usize> {
    let follows = |at: usize, words: &[&str]| texts.get(at + 1).is_some_and(|next| words.contains(next));
    if let Some(at) = roles.iter().position(|role| *role == Role::Negator) {
        let undone = roles[at + 1..].iter().take(2).any(|role| matches!(role, Role::Omit | Role::Abandon))
            || texts[at..].contains(&"without");
        let conditional = texts[..at].iter().any(|text| matches!(*text, "if" | "when" | "unless" | "that"));
        return (!undone
            && !conditional
            && !follows(at, &["only", "just"])
            && !texts[at..].windows(2).any(|pair| pair[1] == "than"))
        .then_some(at);
    }
    (0..texts.len()).find(|&at| {
        let past = texts[at].ends_with("ed") || texts[at].ends_with("mos") || matches!(texts[at], "gone" | "obsolete");
        let reports = past
            && (at <= 1 || at + 1 == texts.len() || matches!(texts[at - 1], "was" | "were" | "been" | "have" | "has"));
        let abandons = roles[at] == Role::Abandon
            && (reports || follows(at, &["using", "de"]) || (at == 0 && (texts.len() <= 3 || texts[at] == "stop")));
        let phrase = |first: &[&str], second: &str| first.contains(&texts[at]) && follows(at, &[second]);
        abandons
            || phrase(&["taken", "took", "is", "are", "phased", "backed"], "out")
            || phrase(&["gave"], "up")
            || phrase(&["got"], "rid")
            || phrase(&["decided"], "against")
    })
}

/// Where the form starts in "store X as Y" and "X is stored as Y".
fn form_start(texts: &[&str]) -> Option<usize> {
    let verbs = ["store", "keep", "kept", "represent", "encode", "seriali", "persist"];
    let verb = texts.iter().position(|text| verbs.iter().any(|verb| text.starts_with(verb)))?;
    let at = (verb + 1..texts.len()).find(|&at| texts[at] == "as" && texts[at - 1] != "such")?;
    // "As small as possible" compares.
    (!texts[at + 1..].contains(&"as")).then_some(at + 1)
}

/// The words that name what was replaced, in "from X to Y", "Y instead of X" and their kin.
fn replaced_range(texts: &[&str], roles: &[Role]) -> Option<std::ops::Range<usize>> {
    let find = |from: usize, words: &[&str]| (from..texts.len()).find(|&at| words.contains(&texts[at]));
    let pair = |a: &str, b: &str| texts.windows(2).position(|pair| pair == [a, b]);
    let until_scope = |from: usize| {
        from..(from..texts.len()).find(|&at| roles[at] == Role::Scope || texts[at] == "as").unwrap_or(texts.len())
    };
    let phrases = [
        ("instead", "of"),
        ("rather", "than"),
        ("place", "of"),
        ("lugar", "de"),
        ("vez", "de"),
        ("away", "from"),
        ("over", "from"),
    ];
    if let Some(at) = phrases.iter().find_map(|(a, b)| pair(a, b)) {
        let range = until_scope(at + 2);
        return Some(range.start..find(range.start, &["to"]).unwrap_or(range.end).min(range.end));
    }
    if let Some(at) = pair("favor", "of").or(pair("favour", "of")).or(find(1, &["→"])) {
        return Some(0..at);
    }
    if let Some(at) = pair("used", "to").filter(|at| *at + 3 >= texts.len()) {
        return Some(texts[..at].iter().rposition(|text| *text == "that").map_or(0, |that| that + 1)..at);
    }
    if let Some(at) = find(1, &["over"]).filter(|at| {
        texts[..*at].iter().any(|text| ["prefer", "chose", "choose", "picked", "favor", "favour"].contains(text))
    }) {
        return Some(until_scope(at + 1));
    }
    if let Some(verb) =
        roles.iter().position(|role| *role == Role::Abandon).filter(|at| texts[*at].ends_with("ed") && *at <= 1)
    {
        return find(verb + 2, &["for"])
            .filter(|at| *at + 2 == texts.len() && *at == verb + 2)
            .map(|end| verb + 1..end);
    }
    let verb = roles.iter().position(|role| *role == Role::Switch)?;
    if let Some(from) = find(verb + 1, &["from", "off", "de"]) {
        let end = find(from + 1, &["to", "onto", "a"]);
        return (end.is_some() || texts[from] == "off" || find(verb + 1, &["to"]).is_some())
            .then(|| from + 1..end.unwrap_or(until_scope(from + 1).end));
    }
    let displaces =
        ["repla", "super", "swap", "rewr", "reemp", "susti"].iter().any(|start| texts[verb].starts_with(start));
    let passive = verb > 0
        && texts[verb].ends_with("ed")
        && texts.get(verb + 1).is_some_and(|next| ["by", "with", "to", "for"].contains(next));
    if passive && roles[..verb].contains(&Role::Content) {
        return Some(0..verb);
    }
    let moved = texts[verb].ends_with("ed") && verb <= 1;
    match find(verb + 2, &["with", "for", "to", "in", "por", "con"]) {
        Some(end) if (displaces && !texts[verb].ends_with('s')) || (moved && texts[end] == "to") => Some(verb + 1..end),
        _ => displaces.then(|| until_scope(verb + 1)),
    }
}

/// The number that `texts` starts with, and how many words it takes with its unit.
fn quantity(texts: &[&str]) -> Option<(Quantity, usize)> {
    let text = texts[0].strip_prefix('v').unwrap_or(texts[0]);
    let digits = text.find(|c: char| !c.is_ascii_digit() && c != '.' && c != ',').unwrap_or(text.len());
    let (number, suffix) = (text[..digits].replace(',', ""), text[digits..].trim_start_matches('-'));
    let (value, suffix) = match lexicon::spelled_number(texts[0]) {
        Some(value) => (value, ""),
        None if !text.starts_with(|c: char| c.is_ascii_digit()) => return None,
        // A version such as 3.10 is not the number 3.1.
        None if number.ends_with('0') && number.contains('.') => ((hash(&number) >> 16) as f64, suffix),
        None => (number.parse().unwrap_or((hash(&number) >> 16) as f64), suffix),
    };
    let (unit, length) = match suffix {
        "" | "+" | "x" => texts.get(1).and_then(|next| lexicon::unit(next)).map_or(((0, 1.0), 1), |unit| (unit, 2)),
        suffix => (lexicon::unit(suffix)?, 1),
    };
    Some((Quantity { dimension: unit.0, value: value * unit.1 }, length))
}

fn tokens(text: &str) -> Vec<Token> {
    let mut tokens: Vec<Token> = Vec::new();
    let (mut in_code, mut after) = (false, None);
    let shouted = !text.contains(char::is_lowercase);
    for chunk in text.split_whitespace().take(MOST_WORDS) {
        let is_code = in_code || chunk.contains('`');
        in_code ^= chunk.matches('`').count() % 2 == 1;
        if chunk.starts_with('(') && !is_code || chunk.starts_with("(`") {
            after = Some('(');
        }
        let word = chunk
            .trim_matches(|c: char| !c.is_alphanumeric() && c != '%')
            .trim_end_matches("'s")
            .trim_end_matches("’s");
        let word =
            if chunk.contains("++") || chunk.ends_with('#') { chunk.trim_matches(['`', ',', '.']) } else { word };
        let folded = normalize::fold(word).replace('’', "'");
        let opens_sentence = tokens.is_empty() || after.is_some();
        let capitals =
            word.chars().skip(usize::from(opens_sentence)).any(char::is_uppercase) && !shouted && word != "I";
        let emphatic =
            word.len() > 1 && !word.contains(char::is_lowercase) && lexicon::look_up(&folded).1.role != Role::Content;
        let is_name = is_code
            || (capitals && !emphatic)
            || word.contains(['/', '_', '.'])
            || (word.contains('-') && word.contains(|c: char| c.is_ascii_digit()));
        match folded.as_str() {
            _ if matches!(chunk, "→" | "->" | "=>") => {
                tokens.push(Token { text: "→".into(), is_name: false, after: None })
            }
            "" if matches!(chunk, "—" | "–" | "-" | "--") && !tokens.is_empty() => after = Some(':'),
            "" => {}
            text if text.ends_with("n't") || matches!(text, "dont" | "cant" | "doesnt") => {
                tokens.push(Token { text: "not".into(), is_name: false, after: after.take() })
            }
            text if text.starts_with("per-") => {
                tokens.push(Token { text: text[4..].into(), is_name, after: after.take() })
            }
            _ => tokens.push(Token { text: folded, is_name, after: after.take() }),
        }
        let closing = chunk.trim_end_matches(['*', '_', '"']).chars().next_back();
        if let Some(mark) = closing.filter(|mark| !in_code && ",;:.)!".contains(*mark) && !chunk.ends_with("()")) {
            after = Some(if mark == '.' { ';' } else { mark });
        }
    }
    tokens
}
