//! The next steps and the Work In Progress as one reader sees them: their own first, and teammates' under their names.

use super::model::BrainModel;
use crate::document::ownership::{Ownership, Work};
use crate::document::{Field, Listed, Part, Person, Step, WrittenField};
use crate::project::Project;

pub struct SharedState<'a> {
    model: &'a BrainModel,
    reader: Option<Person>,
    owners: Ownership,
    /// False for someone who works alone, who is shown no names.
    is_shared: bool,
}

/// The order in which a reader wants things.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Whose {
    Own,
    Unknown,
    Teammates,
}

/// A line of a briefing.
pub struct StateLine {
    pub text: String,
    /// Only a teammate recorded it, so it matters less to the reader.
    pub is_teammates: bool,
}

impl<'a> SharedState<'a> {
    pub fn of(model: &'a BrainModel, project: &Project) -> Self {
        let owners = model.ownership();
        // Finding the reader may take a run of git, so it is left out where nothing has an author.
        let reader = owners.has_authors().then(|| project.person()).flatten();
        let is_shared = owners.is_shared_with(&reader);
        Self { model, reader, owners, is_shared }
    }

    fn whose(&self, authors: &[Person]) -> Whose {
        if !self.is_shared || self.reader.as_ref().is_some_and(|reader| reader.is_among(authors)) {
            Whose::Own
        } else if authors.is_empty() {
            Whose::Unknown
        } else {
            Whose::Teammates
        }
    }

    /// Each step as a sentence. The reader's own have no name, unless a teammate shares them.
    pub fn steps(&self) -> Vec<StateLine> {
        let mut steps: Vec<&Step> = self.owners.steps.iter().collect();
        steps.sort_by_cached_key(|step| self.whose(&step.marks.authors()));
        let line = |step: &Step| {
            let authors = step.marks.authors();
            let whose = self.whose(&authors);
            let text = if whose == Whose::Own && authors.len() <= 1 { step.sentence() } else { step.signed_sentence() };
            StateLine { text, is_teammates: whose == Whose::Teammates }
        };
        steps.into_iter().map(line).collect()
    }

    /// The fields of `part` that have a value, as `Name: value`.
    pub fn fields(&self, part: Part) -> Vec<StateLine> {
        let is_work = |field: &WrittenField| {
            field.standard() == Some(Field::InProgress) || Person::of_field(&field.name).is_some()
        };
        let mut work = Some(self.work());
        let mut lines = Vec::new();
        for field in self.model.fields_of(part).filter(|field| !field.value.is_empty()) {
            if self.is_shared && part == Part::State && is_work(field) {
                lines.extend(work.take().unwrap_or_default());
            } else {
                lines.push(StateLine { text: format!("{}: {}", field.name, field.value), is_teammates: false });
            }
        }
        lines
    }

    fn work(&self) -> Vec<StateLine> {
        let whose = |work: &Work| self.whose(work.author.as_slice());
        let mut all: Vec<&Work> = self.owners.work.iter().collect();
        all.sort_by_key(|work| whose(work));
        let line = |work: &Work| {
            let teammate = work.author.as_ref().filter(|_| whose(work) == Whose::Teammates);
            let name = teammate.map(|teammate| format!(" ({})", teammate.name)).unwrap_or_default();
            let text = format!("{}{name}: {}", Field::InProgress.title(), work.text);
            StateLine { text, is_teammates: teammate.is_some() }
        };
        all.into_iter().map(line).collect()
    }
}
