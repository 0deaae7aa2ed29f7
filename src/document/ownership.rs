//! Whose the next steps and the Work In Progress are.
//!
//! While one person records them, only the entries' comments say who that is, and the sections carry no name. Once a
//! second person does, the brain is shared: [`with_names`] writes what the log knows into the sections, and from then
//! on the lines speak for themselves.

use std::collections::HashMap;

use super::splice;
use super::{Document, Field, Format, ListEdit, Listed, Part, Person, Session, Step, Wording, WrittenField};
use crate::document::session::text_hash;

/// One person's Work In Progress.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Work {
    /// `None` if it is not known.
    pub author: Option<Person>,
    pub text: String,
}

/// The steps and the Work In Progress of a brain, with their authors, whether its lines name them or only its log.
pub struct Ownership {
    /// In the brain's order. Their marks name their authors.
    pub steps: Vec<Step>,
    /// Without those that are empty.
    pub work: Vec<Work>,
    /// Whether a line has a name already.
    has_names: bool,
    /// Everyone whom the log names, each once.
    people: Vec<Person>,
}

impl Ownership {
    /// `elsewhere` are the brain's sessions outside its log.
    pub fn of_document<'s>(document: &'s Document, elsewhere: impl IntoIterator<Item = &'s Session>) -> Self {
        let state: Vec<WrittenField> = document.written_fields(Part::State).collect();
        Self::of(document.steps().collect(), &state, document.sessions().chain(elsewhere))
    }

    pub fn of<'s>(
        mut steps: Vec<Step>,
        fields: &[WrittenField],
        sessions: impl IntoIterator<Item = &'s Session>,
    ) -> Self {
        let mut oldest_first: Vec<&Session> = sessions.into_iter().collect();
        oldest_first.sort_by_cached_key(|session| (session.time(), session.number));
        let with_row: Vec<Person> = fields.iter().filter_map(|field| Person::of_field(&field.name)).collect();
        let has_names = !with_row.is_empty() || steps.iter().any(|step| !step.marks.authors().is_empty());

        let mut people = Vec::new();
        let mut last_to_list: HashMap<String, &Person> = HashMap::new();
        for session in &oldest_first {
            let Some(person) = &session.stamp.by else { continue };
            if !person.is_among(&people) {
                people.push(person.clone());
            }
            last_to_list.extend(session.next_steps.iter().map(|step| (text_hash(&step.text), person)));
        }
        for step in steps.iter_mut().filter(|step| step.marks.authors().is_empty()) {
            let former = || step.marks.former_hashes().find_map(|hash| last_to_list.get(hash));
            if let Some(person) = last_to_list.get(&text_hash(&step.text)).or_else(former) {
                step.marks.add_author(person);
            }
        }

        // What someone with a field of their own records goes there, so the plain field is not theirs.
        let last_to_set = oldest_first.iter().rfind(|session| session.stamp.lists(Field::InProgress.key()));
        let plain_author =
            last_to_set.and_then(|session| session.stamp.by.clone()).filter(|by| !by.is_among(&with_row));
        let mut work = Vec::new();
        if let Some(plain) = fields.iter().find(|field| field.standard() == Some(Field::InProgress)) {
            work.push(Work { author: plain_author, text: plain.value.clone() });
        }
        for field in fields {
            work.extend(Person::of_field(&field.name).map(|by| Work { author: Some(by), text: field.value.clone() }));
        }
        work.retain(|work| !work.text.is_empty());
        Self { steps, work, has_names, people }
    }

    /// Whether there is more than one person, if those in `others` are counted too.
    pub fn is_shared_with<'p>(&'p self, others: impl IntoIterator<Item = &'p Person>) -> bool {
        let mut everyone = self.people.iter().chain(others);
        self.has_names || everyone.next().is_some_and(|first| everyone.any(|other| !other.is(first)))
    }

    /// Whether the lines need names once `session` is applied.
    pub fn is_shared_after(&self, session: &Session, sets_work: bool) -> bool {
        // Someone without an address takes the plain field, so its present author needs another.
        let displaces = sets_work && session.stamp.by.is_none() && self.work.iter().any(|work| work.author.is_some());
        displaces || self.is_shared_with(&session.stamp.by)
    }

    pub fn has_authors(&self) -> bool {
        self.work.iter().any(|work| work.author.is_some())
            || self.steps.iter().any(|step| !step.marks.authors().is_empty())
    }

    pub fn people(&self) -> &[Person] {
        &self.people
    }

    /// The steps that a list from `person` replaces: their own, and those with no known author.
    pub fn steps_of<'s>(&'s self, person: Option<&'s Person>) -> impl Iterator<Item = &'s Step> {
        self.steps.iter().filter(move |step| is_at_disposal(step, person))
    }

    /// The same for Work In Progress.
    pub fn work_of<'s>(&'s self, person: Option<&'s Person>) -> impl Iterator<Item = &'s Work> {
        self.work.iter().filter(move |work| work.author.is_none() || work.is_by(person))
    }
}

impl Work {
    /// Its text, followed by its author's name.
    pub fn signed(&self) -> String {
        self.author.as_ref().map_or_else(|| self.text.clone(), |author| format!("{} ({})", self.text, author.name))
    }

    pub fn is_by(&self, person: Option<&Person>) -> bool {
        self.author.as_ref().zip(person).is_some_and(|(author, person)| author.is(person))
    }
}

/// Whether `step` is `person`'s own, or has no known author.
pub fn is_at_disposal(step: &Step, person: Option<&Person>) -> bool {
    step.is_by(person) || step.marks.authors().is_empty()
}

/// The document with its authors' names on the lines that lack them. `None` if there are no such lines.
pub fn with_names(document: &Document, ownership: &Ownership) -> Option<String> {
    if document.format != Format::V2 {
        return None;
    }
    let mut splices = Vec::new();
    let mut steps = ownership.steps.iter();
    let mut unnamed_work = ownership.work.first().filter(|_| document.field(Field::InProgress).is_some());
    for list in &document.lists {
        let mut edit = ListEdit::new(document.text, list);
        for (index, line) in list.items.iter().enumerate() {
            if list.part == Part::Steps {
                let marks = steps.next()?.marks.clone();
                edit.amend(index, Wording { marks, ..line.wording.clone() });
            } else if list.part == Part::State
                && Field::named(&line.wording.text) == Some(Field::InProgress)
                && let Some(Work { author: Some(author), text }) = unnamed_work.take()
            {
                edit.amend(index, Wording::new(&line.wording.text, ""));
                edit.insert(index + 1, Wording::new(author.field_name(), text));
            }
        }
        splices.extend(edit.splices());
    }
    (!splices.is_empty()).then(|| grouped(splice::apply(document.text, splices), &[Part::State, Part::Steps]))
}

/// `text` with the lines of `parts` in the order of their authors' names, so that the order in which saves arrive
/// does not show. Each person's steps keep their order, and so does a list that someone has parted with sub-headings.
pub fn grouped(text: String, parts: &[Part]) -> String {
    grouped_in_order(text, parts, &HashMap::new())
}

/// As [`grouped`], but among their authors' steps, those with a place in `order`, by their keys, come first and in it.
pub fn grouped_in_order(text: String, parts: &[Part], order: &HashMap<String, usize>) -> String {
    let document = Document::parse(&text);
    let mut splices = Vec::new();
    for list in document.lists.iter().filter(|list| parts.contains(&list.part)) {
        let (Some(first), Some(last)) = (list.items.first(), list.items.last()) else { continue };
        let authors = |index: &usize| {
            let wording = &list.items[*index].wording;
            if list.part == Part::Steps {
                wording.marks.authors()
            } else {
                Vec::from_iter(Person::of_field(&wording.text))
            }
        };
        let mut places: Vec<usize> = (0..list.items.len()).collect();
        if list.part == Part::State {
            places.retain(|index| !authors(index).is_empty());
        } else if list.prose.iter().any(|prose| (first.span.start..last.span.end).contains(&prose.start)) {
            continue;
        }
        let mut sorted = places.clone();
        let place_in_order = |index: &usize| order.get(&list.items[*index].wording.key(list.part)).copied();
        sorted.sort_by_cached_key(|index| (authors(index), place_in_order(index).unwrap_or(usize::MAX)));
        let mut edit = ListEdit::new(&text, list);
        for (place, moved) in places.into_iter().zip(sorted).filter(|(place, moved)| place != moved) {
            let number = (list.part == Part::Steps).then_some(place as u32 + 1);
            edit.rewrite(place, list.items[moved].lines(&text, number));
        }
        splices.extend(edit.splices());
    }
    if splices.is_empty() { text } else { splice::apply(&text, splices) }
}

impl Step {
    pub fn is_by(&self, person: Option<&Person>) -> bool {
        person.is_some_and(|person| person.is_among(&self.marks.authors()))
    }

    /// The step as it would be typed: without its authors.
    pub fn unsigned(&self) -> Step {
        Step { marks: self.marks.without_authors(&self.marks.authors()), ..self.clone() }
    }

    /// Its sentence, followed by the names of its authors.
    pub fn signed_sentence(&self) -> String {
        let names: Vec<String> = self.marks.authors().into_iter().map(|author| author.name).collect();
        if names.is_empty() { self.sentence() } else { format!("{} ({})", self.sentence(), names.join(", ")) }
    }
}
