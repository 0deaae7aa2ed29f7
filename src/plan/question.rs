//! Questions that a plan raises. Front ends decide how to ask them.

use std::collections::HashMap;

use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Path,
    Migration,
    DuplicateSid,
    Contradiction,
    Similar,
    StaleKeyFile,
    Compaction,
    Secret,
    Conflict,
}

#[derive(Debug, Clone, Serialize)]
pub struct Question {
    pub kind: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new: Option<String>,
    pub answer: String,
    /// The question in words.
    pub prompt: String,
    /// Whether the user gave the answer; if not, it is the one that loses nothing.
    #[serde(skip)]
    pub settled: bool,
}

impl Kind {
    /// Each answer with what it means. The first loses nothing.
    fn choices(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Kind::Path => &[("local", "Local")],
            Kind::Migration => &[
                ("migrate", "Migrate to v2.0 and keep the original as Session 0"),
                ("keep", "Leave it as it is and add the session at the end"),
            ],
            Kind::DuplicateSid => &[("new", "Create a new entry"), ("update", "Update the existing entry")],
            Kind::Contradiction => &[("keep", "Keep both"), ("retire", "Retire the old one")],
            Kind::Similar => &[("keep", "Keep both"), ("skip", "Skip the new one")],
            Kind::StaleKeyFile => {
                &[("mark", "Mark it (removed)"), ("remove", "Remove the entry"), ("keep", "Keep it as it is")]
            }
            Kind::Compaction => &[("compact", "Move them to the archive folder"), ("keep", "Not now")],
            Kind::Conflict => &[
                ("leave", "Leave the markers for me to edit"),
                ("ours", "Keep ours"),
                ("theirs", "Keep theirs"),
                ("both", "Keep both"),
            ],
            Kind::Secret => &[("redact", "Replace it with [redacted]"), ("allow", "Keep it; it is no secret")],
        }
    }

    /// The flags that answer it.
    pub fn flags(self) -> &'static str {
        match self {
            Kind::Path => "--path",
            Kind::Migration => "--migrate, --no-migrate",
            Kind::DuplicateSid => "--on-duplicate",
            Kind::Contradiction => "--on-contradiction",
            Kind::Similar => "--on-similar",
            Kind::StaleKeyFile => "--on-stale",
            Kind::Compaction => "--compact, --no-compact",
            Kind::Secret => "--allow-secret",
            Kind::Conflict => "--on-conflict",
        }
    }
}

impl Question {
    pub fn new(kind: Kind, prompt: impl Into<String>) -> Self {
        Self { kind, old: None, new: None, answer: kind.choices()[0].0.into(), prompt: prompt.into(), settled: false }
    }

    pub fn about(self, old: Option<&str>, new: Option<&str>) -> Self {
        Self { old: old.map(str::to_owned), new: new.map(str::to_owned), ..self }
    }

    pub fn defaulting_to(self, answer: &str) -> Self {
        Self { answer: answer.into(), ..self }
    }

    pub fn choices(&self) -> &'static [(&'static str, &'static str)] {
        match (self.kind, &self.new) {
            (Kind::StaleKeyFile, Some(_)) => &[("follow", "Follow the rename"), ("keep", "Keep the old path")],
            (kind, _) => kind.choices(),
        }
    }

    /// What its answer means.
    pub fn outcome(&self) -> &str {
        self.choices().iter().find(|(answer, _)| *answer == self.answer).map_or(&self.answer, |(_, meaning)| meaning)
    }
}

type Topic = (Kind, Option<String>, Option<String>);

#[derive(Debug, Clone, Default)]
pub struct Answers {
    by_kind: HashMap<Kind, String>,
    by_question: HashMap<Topic, String>,
}

impl Answers {
    /// Answers every question of a kind, as a flag does.
    pub fn always(&mut self, kind: Kind, answer: impl Into<String>) {
        self.by_kind.insert(kind, answer.into());
    }

    pub fn give(&mut self, question: &Question, answer: impl Into<String>) {
        self.by_question.insert((question.kind, question.old.clone(), question.new.clone()), answer.into());
    }

    pub fn settle(&self, question: Question) -> Question {
        let given = self
            .by_question
            .get(&(question.kind, question.old.clone(), question.new.clone()))
            .or(self.by_kind.get(&question.kind));
        match given {
            Some(answer) => Question { answer: answer.clone(), settled: true, ..question },
            None => question,
        }
    }
}
