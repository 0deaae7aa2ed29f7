//! `load`: everything that a brain says, whatever its format.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value, json};

use crate::document::session::pattern_mark;
use crate::document::{Document, Fact, Field, Format, Part, Retirement, Session, migrate, outline};
use crate::plan::View;
use crate::workspace::Snapshot;

/// A brain with its pending sessions applied and its secrets hidden.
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
    /// The title and text of each section that is the author's own; of an older format, every section.
    pub other_sections: Vec<(String, String)>,
}

impl Model {
    /// `snapshot` has been through [`Snapshot::for_reading`]. Compacted sessions are listed
    /// from the files whose text `wanted` accepts.
    pub fn of(snapshot: &Snapshot, wanted: impl Fn(&str) -> bool) -> Self {
        let compacted = snapshot.compacted_sessions(|file| !snapshot.pending.is_empty() || wanted(file));
        let text = snapshot.overlaid(snapshot.text(), &compacted);
        let document = Document::parse(&text);
        let sessions = View::new(&document, &compacted).sessions();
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

    /// By [`pattern_mark`], the session that first recorded each item and step.
    pub fn origins(&self) -> HashMap<String, &Session> {
        let marks = |session: &Session| {
            session
                .recorded_marks()
                .chain(session.next_steps.iter().map(|step| pattern_mark(&step.text)))
                .collect::<Vec<_>>()
        };
        self.sessions.iter().flat_map(|session| marks(session).into_iter().map(move |mark| (mark, session))).collect()
    }

    pub fn to_json(&self, path: &str) -> Value {
        let fields = |part: Part, facts: &[Fact]| -> Map<String, Value> {
            let standard = Field::of(part).iter().map(|field| (field.key().to_owned(), json!(self.field(*field))));
            let own = facts.iter().filter(|fact| Field::named(&fact.text).is_none());
            standard
                .chain(
                    own.map(|fact| (crate::text::normalize::kebab(&fact.text).replace('-', "_"), json!(fact.detail))),
                )
                .collect()
        };
        let [decisions, patterns, gotchas] = &self.knowledge;
        let pinnable = |facts: &[Fact]| list(facts, |fact| json!({"text": fact.text, "pinned": fact.pinned}));
        json!({
            "path": path,
            "name": self.name,
            "format": self.format,
            "last_updated": self.last_updated,
            "session_count": self.session_count,
            "pending": self.pending,
            "identity": fields(Part::Identity, &self.identity),
            "state": fields(Part::State, &self.state),
            "sessions": self.sessions.iter().map(session_json).collect::<Value>(),
            "decisions": list(decisions, |fact| json!({"text": fact.text, "rationale": some(&fact.detail), "number": fact.number, "date": fact.date, "pinned": fact.pinned})),
            "patterns": pinnable(patterns),
            "gotchas": pinnable(gotchas),
            "retired": self.retired,
            "next_steps": list(&self.next_steps, step_json),
            "key_files": list(&self.key_files, |fact| json!({"path": fact.text, "role": fact.detail, "removed": fact.removed})),
            "sections": self.other_sections.iter().map(|(title, text)| json!({"title": title, "text": text})).collect::<Value>(),
        })
    }
}

impl crate::project::Project {
    /// The brains here that can be read, with the compacted sessions that mention `task`.
    pub fn models_for(&self, task: Option<&str>) -> Vec<Model> {
        let task = task.map(str::to_lowercase);
        let wanted = |file: &str| task.as_ref().is_some_and(|task| file.to_lowercase().contains(task));
        let brains = self.brains().unwrap_or_default();
        brains.iter().filter_map(|brain| Some(Model::of(&self.read_brain(brain).ok()?, wanted))).collect()
    }
}

fn other_sections(document: &Document) -> Vec<(String, String)> {
    let is_own = |section: &&crate::document::Section| match document.format {
        Format::V2 => section.part.is_none() && section.level > 1,
        _ => section.part != Some(Part::Log),
    };
    let read = |section: &crate::document::Section| {
        let heading = outline::Block { kind: outline::Kind::Heading(section.level), span: section.heading.clone() };
        (
            outline::title(document.text, &heading).to_owned(),
            document.text[section.heading.end..section.end].trim().replace("\r\n", "\n"),
        )
    };
    document
        .sections
        .iter()
        .filter(is_own)
        .map(read)
        .filter(|(title, text)| !title.is_empty() || !text.is_empty())
        .collect()
}

fn some(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

fn list(facts: &[Fact], each: impl Fn(&Fact) -> Value) -> Value {
    facts.iter().map(each).collect()
}

fn step_json(step: &Fact) -> Value {
    json!({"text": step.text, "context": some(&step.detail)})
}

pub fn session_json(session: &Session) -> Value {
    let texts = |facts: &[Fact]| list(facts, |fact| json!({"text": fact.text}));
    let details = &session.details;
    json!({
        "number": session.number,
        "sid": session.sid,
        "date": session.date,
        "summary": session.summary,
        "decisions": list(&session.decisions, |fact| json!({"text": fact.text, "rationale": some(&fact.detail)})),
        "discoveries": texts(&session.discoveries),
        "files": list(&session.files, |fact| json!({"path": fact.text, "note": some(&fact.detail)})),
        "retrospective": some(&session.retrospective),
        "gotchas": texts(&session.gotchas),
        "issues": session.issues,
        "progress": texts(&session.progress),
        "still_open": texts(&session.still_open),
        "next_steps": list(&session.next_steps, step_json),
        "title": details.title,
        "mood": details.mood,
        "task": details.task,
        "agent": details.agent,
        "branch": details.branch,
        "minutes": details.minutes,
        "started": session.stamp.started,
        "ended": session.stamp.ended,
        "id": session.stamp.id,
        "transcript": session.stamp.transcript,
        "notes": some(&session.notes),
    })
}
