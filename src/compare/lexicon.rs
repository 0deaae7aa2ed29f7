//! What the rules know about English and Spanish words and about common tools.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::vocabulary::{ALSO_ORDINARY_WORDS, OPPOSITES, ROLES, SYNONYMS, TOOLS};

/// The stem of every form of "use", which would otherwise be "us". Spanish "usa" has it too.
pub const USE: &str = "usa";
/// A negator of at most this length, such as "not" or "none", has no other forms.
const LONGEST_SMALL_NEGATOR: usize = 4;

/// What a word does in a sentence.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Content,
    /// Carries no meaning of its own here.
    Filler,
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

impl Role {
    /// Words of these roles are matched as written: `uses` is no form of `us`.
    fn is_of_small_words(self) -> bool {
        matches!(self, Role::Filler | Role::Scope | Role::Reason)
    }
}

/// Alternatives of which a project picks one, by their line in [`TOOLS`] and then [`OPPOSITES`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Group {
    number: u8,
    is_of_tools: bool,
}

impl Group {
    pub fn is_of_tools(self) -> bool {
        self.is_of_tools
    }

    /// What stands for any of its alternatives among the hashes of stems.
    pub fn cue(self) -> u64 {
        u64::from(self.number)
    }

    fn bit(self) -> u128 {
        1 << self.number
    }
}

/// One alternative of a group.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Choice {
    pub group: Group,
    alternative: u8,
}

/// What is known about a stem.
#[derive(Debug, Clone, Copy, Default)]
pub struct Entry {
    pub role: Role,
    pub choice: Option<Choice>,
    /// The stem that stands for all of its synonyms.
    same_as: Option<&'static str>,
    /// A bit for each group whose purpose it names, as "database" does.
    described_groups: u128,
}

impl Entry {
    pub fn is_tool(&self) -> bool {
        self.role != Role::Light && self.choice.is_some_and(|choice| choice.group.is_of_tools)
    }

    /// Whether it is one of the group's alternatives, or names what they are for.
    pub fn concerns(&self, group: Group) -> bool {
        self.described_groups & group.bit() != 0 || self.choice.is_some_and(|choice| choice.group == group)
    }
}

/// What is known about a word, and the stem that stands for it and its synonyms.
#[derive(Clone, Copy)]
pub struct Meaning<'a> {
    pub stem: &'a str,
    pub entry: Entry,
}

/// `word` is in lower case.
pub fn look_up(word: &str) -> Meaning<'_> {
    if let Some(entry) = ENTRIES.get(word).filter(|entry| entry.role.is_of_small_words()) {
        return Meaning { stem: word, entry: *entry };
    }
    let stem = if matches!(word, "use" | "uses" | "used" | "using") { USE } else { stem(word) };
    let mut entry = ENTRIES.get(stem).copied().unwrap_or_default();
    // Stemming makes some words look like small ones: "notes" gives "not".
    let looks_like_negator = entry.role == Role::Negator && matches!(stem, "not" | "no" | "nor") && stem != word;
    if entry.role.is_of_small_words() || looks_like_negator {
        entry.role = Role::Content;
    }
    if let Some(synonym) = entry.same_as.and_then(|synonym| ENTRIES.get(synonym)) {
        entry.described_groups = synonym.described_groups;
        entry.choice = entry.choice.or(synonym.choice);
    }
    Meaning { stem: entry.same_as.unwrap_or(stem), entry }
}

/// Whether `word` is the name of a well-known tool, and so keeps its capital anywhere in a sentence.
pub fn names_a_tool(word: &str) -> bool {
    let word = word.to_lowercase();
    look_up(&word).entry.is_tool() && !ALSO_ORDINARY_WORDS.split(' ').any(|ordinary| ordinary == word)
}

/// Strips common endings, enough for `retries`, `retried` and `retrying` to meet.
fn stem(word: &str) -> &str {
    if !word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return word;
    }
    let is_singular = word.ends_with("ss") || word.ends_with("us");
    let word = if is_singular { word } else { without_ending(word, &["s"], 2) };
    // "Use" is the one verb whose stem has only two letters.
    let shortest = if word.starts_with("us") { 2 } else { 3 };
    let word = without_ending(word, &["ing", "ed"], shortest);
    let word = without_ending(word, &["ie", "e", "y", "i"], shortest);
    match word.as_bytes() {
        // As in "logging".
        [_, _, .., before_last, last] if before_last == last => &word[..word.len() - 1],
        _ => word,
    }
}

/// `word` without the first of `endings` that leaves at least `shortest` letters.
fn without_ending<'a>(word: &'a str, endings: &[&str], shortest: usize) -> &'a str {
    endings.iter().find_map(|ending| word.strip_suffix(ending).filter(|rest| rest.len() >= shortest)).unwrap_or(word)
}

type Entries = HashMap<&'static str, Entry>;

static ENTRIES: LazyLock<Entries> = LazyLock::new(|| {
    let mut entries = Entries::with_capacity(1024);
    add_roles(&mut entries);
    add_synonyms(&mut entries);
    let tools = TOOLS.trim().lines();
    let tool_groups = tools.clone().count();
    for (number, line) in (0..).zip(tools.chain(OPPOSITES.trim().lines())) {
        add_group(&mut entries, Group { number, is_of_tools: usize::from(number) < tool_groups }, line);
    }
    entries
});

fn add_roles(entries: &mut Entries) {
    for (role, words) in ROLES {
        for word in words.split_ascii_whitespace() {
            let is_small_negator = role == Role::Negator && word.len() <= LONGEST_SMALL_NEGATOR && word != "ban";
            let key = if role.is_of_small_words() || is_small_negator { word } else { stem(word) };
            entries.entry(key).or_default().role = role;
        }
    }
}

fn add_synonyms(entries: &mut Entries) {
    for line in SYNONYMS.trim().lines() {
        let first = line.split(' ').next().map(stem);
        for word in line.split(' ') {
            entries.entry(stem(word)).or_default().same_as = first;
        }
    }
}

fn add_group(entries: &mut Entries, group: Group, line: &'static str) {
    let (purpose, alternatives) = line.split_once(':').unwrap_or_default();
    for word in purpose.split_whitespace() {
        entries.entry(stem(word)).or_default().described_groups |= group.bit();
    }
    for (alternative, spellings) in (0..).zip(alternatives.split_whitespace()) {
        for spelling in spellings.split('/') {
            entries.entry(stem(spelling)).or_default().choice = Some(Choice { group, alternative });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forms_and_synonyms_of_a_word_meet() {
        for words in [["retries", "retried", "attempt"], ["uses", "using", "usa"], ["logging", "logs", "logger"]] {
            assert_eq!(words.map(|word| look_up(word).stem), [look_up(words[0]).stem; 3]);
        }
    }

    #[test]
    fn a_word_whose_stem_is_a_small_word_keeps_its_meaning() {
        assert_eq!(look_up("not").entry.role, Role::Negator);
        assert_eq!(look_up("notes").entry.role, Role::Content);
    }

    #[test]
    fn opposites_and_ordinary_words_name_no_tool() {
        assert_eq!(["Redis", "Private", "Render"].map(names_a_tool), [true, false, false]);
    }
}
