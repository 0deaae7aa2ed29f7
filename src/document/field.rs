//! The standard fields of Project Identity and Active State.

use super::listed::{HalvesMut, Listed};
use super::{Part, Person};
use crate::text::normalize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Field {
    Name,
    Purpose,
    Stack,
    Repository,
    KeyPaths,
    Phase,
    InProgress,
    Blockers,
    NextPriority,
}

impl Field {
    pub const IDENTITY: [Field; 5] = [Field::Name, Field::Purpose, Field::Stack, Field::Repository, Field::KeyPaths];
    pub const STATE: [Field; 4] = [Field::Phase, Field::InProgress, Field::Blockers, Field::NextPriority];

    pub fn of(part: Part) -> &'static [Field] {
        if part == Part::Identity { &Self::IDENTITY } else { &Self::STATE }
    }

    pub fn part(self) -> Part {
        if Self::IDENTITY.contains(&self) { Part::Identity } else { Part::State }
    }

    /// Its name in records and JSON.
    pub fn key(self) -> &'static str {
        match self {
            Field::Name => "name",
            Field::Purpose => "purpose",
            Field::Stack => "stack",
            Field::Repository => "repository",
            Field::KeyPaths => "key_paths",
            Field::Phase => "phase",
            Field::InProgress => "in_progress",
            Field::Blockers => "blockers",
            Field::NextPriority => "next_priority",
        }
    }

    /// Its name in the document.
    pub fn title(self) -> &'static str {
        match self {
            Field::Name => "Name",
            Field::Purpose => "Purpose",
            Field::Stack => "Stack",
            Field::Repository => "Repository",
            Field::KeyPaths => "Key Paths",
            Field::Phase => "Current Phase",
            Field::InProgress => "Work In Progress",
            Field::Blockers => "Blockers",
            Field::NextPriority => "Next Priority",
        }
    }

    /// The field that a hand-written label means, in English or Spanish. A person's own field is none of them.
    pub fn named(name: &str) -> Option<Field> {
        if Person::of_field(name).is_some() {
            return None;
        }
        Some(match normalize::label(name).as_str() {
            "name" | "project" | "project name" | "nombre" => Field::Name,
            "purpose" | "proposito" => Field::Purpose,
            "stack" | "tech stack" => Field::Stack,
            "repository" | "repo" | "repositorio" => Field::Repository,
            "key paths" => Field::KeyPaths,
            "current phase" | "phase" | "fase" | "fase actual" => Field::Phase,
            "work in progress" | "in progress" | "wip" | "en progreso" => Field::InProgress,
            "blockers" | "blocker" | "bloqueadores" => Field::Blockers,
            "next priority" | "priority" => Field::NextPriority,
            _ => return None,
        })
    }
}

/// A value for a standard field. An empty one clears the field.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FieldValue {
    pub field: Field,
    pub value: String,
}

impl FieldValue {
    pub fn new(field: Field, value: impl Into<String>) -> Self {
        Self { field, value: value.into() }
    }
}

/// A field as the brain has it, which may be one of the author's own.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WrittenField {
    /// [`Part::Identity`] or [`Part::State`].
    pub part: Part,
    pub name: String,
    pub value: String,
}

impl WrittenField {
    /// The standard field that it is, if any.
    pub fn standard(&self) -> Option<Field> {
        Field::named(&self.name)
    }
}

impl Listed for WrittenField {
    fn part(&self) -> Part {
        self.part
    }

    fn head(&self) -> &str {
        &self.name
    }

    fn detail(&self) -> &str {
        &self.value
    }

    fn halves_mut(&mut self) -> HalvesMut<'_> {
        HalvesMut { head: &mut self.name, detail: Some(&mut self.value) }
    }
}
