//! What a brain says, whatever its format.

use std::collections::HashSet;
use std::path::PathBuf;

use crate::document::ownership::Ownership;
use crate::document::{
    Document, Field, FieldValue, Format, Item, ItemKind, Listed, ListedFile, Part, Retirement, Section, Session, Step,
    WrittenField, migrate, outline,
};
use crate::plan::View;
use crate::workspace::Snapshot;

/// The content of a [`Brain`](super::Brain).
#[derive(Default)]
pub struct BrainModel {
    pub name: String,
    /// The brain's own file.
    pub path: PathBuf,
    pub format: Option<Format>,
    pub last_updated: Option<chrono::NaiveDate>,
    pub session_count: u32,
    /// Identity and then state as written, the author's own fields included.
    pub fields: Vec<WrittenField>,
    /// Newest first.
    pub sessions: Vec<Session>,
    pub pending: usize,
    /// The decisions that hold, then the patterns, then the gotchas. Each oldest first.
    pub live: Vec<Item>,
    pub retired: Vec<Retirement>,
    pub next_steps: Vec<Step>,
    pub key_files: Vec<ListedFile>,
    /// The sections that are the author's own; of an older format, every section.
    pub other_sections: Vec<OwnSection>,
    /// Why the rest may be incomplete or contradict itself. Whoever shows the brain shows these too.
    pub warnings: Vec<String>,
}

#[derive(PartialEq, Eq)]
pub struct OwnSection {
    pub title: String,
    pub text: String,
}

impl BrainModel {
    /// A step of [`Brain::of`](super::Brain::of), which is what readers call. `snapshot` is masked already.
    /// Compacted sessions are listed from the files whose text `wanted` accepts.
    pub(super) fn of(snapshot: &Snapshot, wanted: impl Fn(&str) -> bool) -> Self {
        // A pending session may have been folded and compacted meanwhile, and must not count twice.
        let compacted = snapshot.compacted_sessions(|file| !snapshot.pending.is_empty() || wanted(file));
        let text = snapshot.overlaid(snapshot.text(), &compacted);
        let document = Document::parse(&text);
        let sessions = View::new(&document, &compacted).sessions();
        let listed = sessions.iter().filter(|session| !session.is_migration()).count() as u32;
        let mut model = BrainModel {
            name: String::new(),
            path: snapshot.brain.path.clone(),
            format: Some(document.format),
            last_updated: document.last_updated(),
            session_count: document.session_count().max(listed),
            fields: document.written_fields(Part::Identity).chain(document.written_fields(Part::State)).collect(),
            sessions: sessions.into_iter().cloned().collect(),
            pending: snapshot.pending.len(),
            live: document.live_items().collect(),
            retired: document.retirements().collect(),
            next_steps: document.steps().collect(),
            key_files: document.key_files().collect(),
            other_sections: other_sections(&document),
            warnings: Vec::new(),
        };
        if document.format != Format::V2 {
            model.read_older_format(&document);
        }
        model.name = model.field(Field::Name).unwrap_or(&snapshot.brain.name).to_owned();
        model
    }

    /// Takes what matches from an older document's sections, then what its appended entries changed.
    fn read_older_format(&mut self, document: &Document) {
        self.next_steps = migrate::open_steps(document);
        let changes: Vec<_> = document.entries.iter().rev().filter_map(|entry| entry.change()).collect();
        let set_later = changes.iter().flat_map(|change| change.fields.iter().cloned());
        for FieldValue { field, value } in migrate::fields(document).into_iter().chain(set_later) {
            self.fields.retain(|written| written.name != field.title());
            self.fields.push(WrittenField { part: field.part(), name: field.title().to_owned(), value });
        }
        self.fields.sort_by_key(|written| written.part);
        for change in changes {
            self.live.extend(change.items().cloned());
            self.key_files.extend(change.key_files.iter().cloned());
            if change.session.only_adds_steps() {
                let added: HashSet<String> = change.session.next_steps.iter().map(Step::key).collect();
                self.next_steps.retain(|step| !added.contains(&step.key()));
                self.next_steps.extend(change.session.next_steps.iter().cloned());
            } else if !change.session.next_steps.is_empty() {
                self.next_steps = change.session.next_steps.clone();
            }
        }
        self.live.sort_by_key(|item| item.kind);
        let mut seen = HashSet::new();
        self.live.retain(|item| seen.insert((item.kind, item.key())));
    }

    pub fn field(&self, field: Field) -> Option<&str> {
        let written = self.fields.iter().find(|written| written.standard() == Some(field))?;
        Some(written.value.as_str()).filter(|value| !value.is_empty())
    }

    /// Whose its steps and Work In Progress are, as far as its lines and the sessions that were read tell.
    pub fn ownership(&self) -> Ownership {
        Ownership::of(self.next_steps.clone(), &self.fields, &self.sessions)
    }

    /// The fields of Project Identity or of Active State.
    pub fn fields_of(&self, part: Part) -> impl Iterator<Item = &WrittenField> {
        self.fields.iter().filter(move |written| written.part == part)
    }

    pub fn live_of(&self, kind: ItemKind) -> impl DoubleEndedIterator<Item = &Item> {
        self.live.iter().filter(move |item| item.kind == kind)
    }
}

fn other_sections(document: &Document) -> Vec<OwnSection> {
    let is_own = |section: &&Section| match document.format {
        Format::V2 => section.part.is_none() && section.level > 1,
        _ => section.part != Some(Part::Log),
    };
    let mut sections = Vec::new();
    for section in document.sections.iter().filter(is_own) {
        let heading = outline::Block { kind: outline::Kind::Heading(section.level), span: section.heading.clone() };
        let title = outline::title(document.text, &heading).to_owned();
        let text = document.text[section.heading.end..section.end].trim().replace("\r\n", "\n");
        if !title.is_empty() || !text.is_empty() {
            sections.push(OwnSection { title, text });
        }
    }
    sections
}
