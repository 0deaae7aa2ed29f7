//! Who recorded a next step or a Work In Progress, and the three places where a brain says so:
//!
//! ```text
//! <!-- brain: id=… by=3fa9c1:Ana_Lopez -->               in an entry's comment
//! 1. Show progress *(Ana Lopez)* <!-- author 3fa9c1 -->  on a step
//! | Work In Progress (Ana Lopez, 3fa9c1) | Exports |     as a field
//! ```

use std::ops::Range;

use serde::Serialize;

use super::{Field, Marks};
use crate::text::short_hash;

/// In hexadecimal digits. Two people share an id once in 16 million pairs.
const ID_LENGTH: usize = 6;
/// In characters. A name follows each step, so it has to be short.
const LONGEST_NAME: usize = 40;
/// Its key in an entry's comment.
pub(super) const STAMP_KEY: &str = "by";
/// The mark on a step that names one of its authors.
const AUTHOR: &str = "author ";
/// The mark on a dropped step, in a pending file, that names an author for whom it is dropped.
const DROPPED_FOR: &str = "dropped for ";

/// Two people are the same if their ids are, whatever their names.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Person {
    /// Plain words, which mean nothing to Markdown or HTML. Never empty.
    pub name: String,
    /// A hash of the address, which stays out of the brain.
    pub id: String,
}

impl Person {
    /// `None` without an address. Without a name, the start of the address stands in.
    pub fn new(name: &str, address: &str) -> Option<Self> {
        let address = address.trim().to_lowercase();
        if address.is_empty() {
            return None;
        }
        let name = if plain_words(name).is_empty() { &address } else { name };
        Self::with_id(&short_hash(&address, ID_LENGTH), name)
    }

    /// `None` if `id` is no id.
    pub fn with_id(id: &str, name: &str) -> Option<Self> {
        if id.len() != ID_LENGTH || !id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return None;
        }
        let name = Some(plain_words(name)).filter(|name| !name.is_empty()).unwrap_or_else(|| id.to_owned());
        Some(Self { name, id: id.to_owned() })
    }

    pub fn is(&self, other: &Person) -> bool {
        self.id == other.id
    }

    pub fn is_among(&self, people: &[Person]) -> bool {
        people.iter().any(|other| self.is(other))
    }

    pub(super) fn for_stamp(&self) -> String {
        format!("{}:{}", self.id, self.name.replace(' ', "_"))
    }

    pub(super) fn of_stamp(value: &str) -> Option<Self> {
        let (id, name) = value.split_once(':').unwrap_or((value, ""));
        Self::with_id(id, name)
    }

    /// The name of the field that holds this person's Work In Progress.
    pub fn field_name(&self) -> String {
        format!("{} ({}, {})", Field::InProgress.title(), self.name, self.id)
    }

    /// Whose Work In Progress the field called `name` holds.
    pub fn of_field(name: &str) -> Option<Self> {
        let (title, rest) = name.trim().strip_suffix(')')?.split_once(" (")?;
        let (name, id) = rest.rsplit_once(", ")?;
        Self::with_id(id, name).filter(|_| title.eq_ignore_ascii_case(Field::InProgress.title()))
    }

    /// The author that a mark names. The mark holds the name too, though that is written before the comment.
    pub(super) fn of_mark(mark: &str) -> Option<Self> {
        let rest = mark.strip_prefix(AUTHOR)?;
        let (id, name) = rest.split_once(' ').unwrap_or((rest, ""));
        Self::with_id(id, name)
    }

    pub(super) fn mark(&self) -> String {
        format!("{AUTHOR}{} {}", self.id, self.name)
    }

    /// The mark as it follows a step's text.
    pub(super) fn label(&self) -> String {
        format!(" *({})* <!-- {AUTHOR}{} -->", self.name, self.id)
    }
}

/// Where the entry's comment in `line` has its author's name, which has underscores for spaces.
pub fn name_in_stamp(line: &str) -> Option<Range<usize>> {
    let comment = line.find("<!-- brain: ")?;
    let key = format!(" {STAMP_KEY}=");
    let id = comment + line[comment..].find(&key)? + key.len();
    let value = line[id..].split(' ').next()?;
    Some(id + value.find(':')? + 1..id + value.len())
}

/// `before` ends where an author's comment starts. Returns it without the name that ends it, and that name.
pub(super) fn split_name(before: &str) -> Option<(&str, &str)> {
    let (rest, name) = before.trim_end().strip_suffix(")*")?.rsplit_once("*(")?;
    Some((rest.strip_suffix(' ').unwrap_or(rest), name))
}

/// The words of a name, with no sign that could form markup, end a comment or give an address away.
fn plain_words(name: &str) -> String {
    let is_kept = |letter: char| {
        letter.is_alphanumeric() || ".'’-".contains(letter) || unicode_normalization::char::is_combining_mark(letter)
    };
    let before_domain = name.trim_start_matches('@').split('@').next().unwrap_or_default();
    let short: String = before_domain.chars().take(LONGEST_NAME).collect();
    let words = short.split(|letter| !is_kept(letter)).flat_map(|word| word.split("--"));
    let words = words.map(|word| word.trim_matches('-')).filter(|word| word.contains(char::is_alphanumeric));
    words.collect::<Vec<_>>().join(" ")
}

impl Marks {
    /// The people who recorded the step, by name.
    pub fn authors(&self) -> Vec<Person> {
        let mut authors: Vec<Person> = self.iter().filter_map(Person::of_mark).collect();
        authors.dedup_by(|one, other| one.is(other));
        authors.sort();
        authors
    }

    pub fn add_author(&mut self, person: &Person) {
        if !person.is_among(&self.authors()) {
            self.add_all(&Marks::from_iter([person.mark()]));
        }
    }

    pub fn without_authors(&self, leaving: &[Person]) -> Marks {
        let is_leaving = |mark: &str| Person::of_mark(mark).is_some_and(|author| author.is_among(leaving));
        self.iter().filter(|mark| !is_leaving(mark)).map(str::to_owned).collect()
    }

    /// The authors for whom a step is dropped. With none, it is dropped whoever recorded it.
    pub fn dropped_for(&self) -> Vec<Person> {
        self.iter().filter_map(|mark| Person::with_id(mark.strip_prefix(DROPPED_FOR)?, "")).collect()
    }

    pub fn of_dropped_for(authors: &[Person]) -> Marks {
        authors.iter().map(|author| format!("{DROPPED_FOR}{}", author.id)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_person_is_an_address_in_any_letter_case() {
        let ana = Person::new("Ana", "ana@example.com").unwrap();
        assert!(ana.is(&Person::new("A. Lopez", " Ana@Example.COM").unwrap()));
        assert!(!ana.is(&Person::new("Ana", "ana@example.org").unwrap()));
        assert_eq!(Person::new("Ana", " "), None);
    }

    #[test]
    fn a_name_is_plain_words_and_reads_back_from_each_place() {
        let cases = [
            ("Zoë O'Neil-Díaz Jr.", "Zoë O'Neil-Díaz Jr."),
            ("a | *(b)* --> <i>c</i>\n# d, e", "a b i c i d e"),
            ("ana@example.com", "ana"),
            ("---", "dev"),
            ("अनिल शर्मा", "अनिल शर्मा"),
        ];
        for (typed, kept) in cases {
            let person = Person::new(typed, "dev@example.com").unwrap();
            assert_eq!(person.name, kept);
            assert_eq!(Person::of_stamp(&person.for_stamp()).as_ref(), Some(&person));
            assert_eq!(Person::of_field(&person.field_name()).as_ref(), Some(&person));
            assert_eq!(Marks::read(&format!("Step{}", person.label())).authors(), [person]);
        }
    }
}
