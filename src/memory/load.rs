//! What a brain says, whatever its format.

use std::collections::HashSet;

use crate::document::{Document, Fact, Field, Format, Part, Retirement, Section, Session, migrate, outline};
use crate::plan::View;
use crate::workspace::Snapshot;

/// The content of a [`Brain`](super::Brain).
#[derive(Default)]
pub struct Model {
    pub name: String,
    pub format: Option<Format>,
    pub last_updated: Option<chrono::NaiveDate>,
    pub session_count: u32,
    /// Identity and state as written, the author's own fields included.
    pub identity: Vec<Fact>,
    pub state: Vec<Fact>,
    /// Newest first.
    pub sessions: Vec<Session>,
    pub pending: usize,
    /// Decisions, patterns and gotchas, each oldest first.
    pub knowledge: [Vec<Fact>; 3],
    pub retired: Vec<Retirement>,
    pub next_steps: Vec<Fact>,
    pub key_files: Vec<Fact>,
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

impl Model {
    /// A step of [`Brain::of`](super::Brain::of), which is what readers call. `snapshot` is masked already.
    /// Compacted sessions are listed from the files whose text `wanted` accepts.
    pub(super) fn of(snapshot: &Snapshot, wanted: impl Fn(&str) -> bool) -> Self {
        // A pending session may have been folded and compacted meanwhile, and must not count twice.
        let compacted = snapshot.compacted_sessions(|file| !snapshot.pending.is_empty() || wanted(file));
        let text = snapshot.overlaid(snapshot.text(), &compacted);
        let document = Document::parse(&text);
        let sessions = View::new(&document, &compacted).sessions();
        // Session 0 holds what a migration kept.
        let listed = sessions.iter().filter(|session| session.number != Some(0)).count() as u32;
        let facts = |part| document.facts(part).cloned().collect();
        let mut model = Model {
            name: String::new(),
            format: Some(document.format),
            last_updated: document.last_updated(),
            session_count: document.session_count().max(listed),
            identity: facts(Part::Identity),
            state: facts(Part::State),
            sessions: sessions.into_iter().cloned().collect(),
            pending: snapshot.pending.len(),
            knowledge: Part::KNOWLEDGE.map(facts),
            retired: document.retirements().collect(),
            next_steps: facts(Part::Steps),
            key_files: facts(Part::KeyFiles),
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
        for (field, value) in migrate::fields(document).iter().chain(changes.iter().flat_map(|change| &change.fields)) {
            let facts = if field.part() == Part::Identity { &mut self.identity } else { &mut self.state };
            facts.retain(|fact| fact.text != field.title());
            facts.push(Fact::new(field.title(), value));
        }
        for change in changes {
            for (facts, part) in self.knowledge.iter_mut().zip(Part::KNOWLEDGE) {
                facts.extend(change.knowledge(part).iter().cloned());
            }
            self.key_files.extend(change.key_files.iter().cloned());
            if !change.session.next_steps.is_empty() {
                self.next_steps = change.session.next_steps.clone();
            }
        }
        for (facts, part) in self.knowledge.iter_mut().zip(Part::KNOWLEDGE) {
            let mut seen = HashSet::new();
            facts.retain(|fact| seen.insert(fact.key(part)));
        }
    }

    pub fn field(&self, field: Field) -> Option<&str> {
        let fact = self.identity.iter().chain(&self.state).find(|fact| Field::named(&fact.text) == Some(field))?;
        Some(fact.detail.as_str()).filter(|value| !value.is_empty())
    }

    pub fn live(&self) -> impl Iterator<Item = (Part, &Fact)> {
        Part::KNOWLEDGE
            .into_iter()
            .zip(&self.knowledge)
            .flat_map(|(part, facts)| facts.iter().map(move |fact| (part, fact)))
    }

    /// The warnings, to stand above what an agent is told. Empty if there are none.
    pub fn warning_paragraph(&self) -> String {
        let lines: String = self.warnings.iter().map(|warning| format!("Warning: {warning}\n")).collect();
        if lines.is_empty() { lines } else { lines + "\n" }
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
