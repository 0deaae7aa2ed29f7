//! Questions that a plan raises. Front ends decide how to ask them.

use std::collections::HashMap;

use serde::Serialize;

use self::Answer::*;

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
    /// The [`Answer::word`] of its answer, or for [`Kind::Path`] a folder.
    pub answer: String,
    /// The question in words.
    pub prompt: String,
    /// Whether the user gave the answer; if not, it is the one that loses nothing.
    #[serde(skip)]
    pub settled: bool,
}

/// What can be answered. Each kind of question offers a few of these.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    /// The project's own folder. Any other answer to [`Kind::Path`] is the path of a folder.
    Local,
    Keep,
    Migrate,
    New,
    Update,
    Retire,
    Skip,
    Mark,
    Remove,
    Follow,
    Compact,
    Leave,
    Ours,
    Theirs,
    Both,
    Redact,
    Allow,
}

impl Answer {
    const ALL: [Answer; 17] = [
        Local, Keep, Migrate, New, Update, Retire, Skip, Mark, Remove, Follow, Compact, Leave, Ours, Theirs, Both,
        Redact, Allow,
    ];

    /// Its spelling in flags and JSON.
    pub const fn word(self) -> &'static str {
        match self {
            Local => "local",
            Keep => "keep",
            Migrate => "migrate",
            New => "new",
            Update => "update",
            Retire => "retire",
            Skip => "skip",
            Mark => "mark",
            Remove => "remove",
            Follow => "follow",
            Compact => "compact",
            Leave => "leave",
            Ours => "ours",
            Theirs => "theirs",
            Both => "both",
            Redact => "redact",
            Allow => "allow",
        }
    }

    pub fn from_word(word: &str) -> Option<Answer> {
        Self::ALL.into_iter().find(|answer| answer.word() == word)
    }
}

impl From<Answer> for String {
    fn from(answer: Answer) -> String {
        answer.word().to_owned()
    }
}

/// The word of each answer that a question offers, with what it means.
type Choices = &'static [(&'static str, &'static str)];

const PATH: Choices = &[(Local.word(), "Local")];
const MIGRATION: Choices = &[
    (Migrate.word(), "Migrate to v2.0 and keep the original as Session 0"),
    (Keep.word(), "Leave it as it is and add the session at the end"),
];
const DUPLICATE_SID: Choices = &[(New.word(), "Create a new entry"), (Update.word(), "Update the existing entry")];
const CONTRADICTION: Choices = &[(Keep.word(), "Keep both"), (Retire.word(), "Retire the old one")];
const SIMILAR: Choices = &[(Keep.word(), "Keep both"), (Skip.word(), "Skip the new one")];
const MISSING_KEY_FILE: Choices =
    &[(Mark.word(), "Mark it (removed)"), (Remove.word(), "Remove the entry"), (Keep.word(), "Keep it as it is")];
const RENAMED_KEY_FILE: Choices = &[(Follow.word(), "Follow the rename"), (Keep.word(), "Keep the old path")];
const COMPACTION: Choices = &[(Compact.word(), "Move them to the archive folder"), (Keep.word(), "Not now")];
const CONFLICT: Choices = &[
    (Leave.word(), "Leave the markers for me to edit"),
    (Ours.word(), "Keep ours"),
    (Theirs.word(), "Keep theirs"),
    (Both.word(), "Keep both"),
];
const SECRET: Choices = &[(Redact.word(), "Replace it with [redacted]"), (Allow.word(), "Keep it; it is no secret")];

impl Kind {
    /// The answer that loses nothing.
    fn safe_answer(self) -> Answer {
        match self {
            Kind::Path => Local,
            Kind::Migration => Migrate,
            Kind::DuplicateSid => New,
            Kind::Contradiction | Kind::Similar => Keep,
            Kind::StaleKeyFile => Mark,
            Kind::Compaction => Compact,
            Kind::Conflict => Leave,
            Kind::Secret => Redact,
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
        Self { kind, old: None, new: None, answer: kind.safe_answer().into(), prompt: prompt.into(), settled: false }
    }

    pub fn about(self, old: Option<&str>, new: Option<&str>) -> Self {
        Self { old: old.map(str::to_owned), new: new.map(str::to_owned), ..self }
    }

    pub fn defaulting_to(self, answer: impl Into<String>) -> Self {
        Self { answer: answer.into(), ..self }
    }

    pub fn choices(&self) -> Choices {
        match self.kind {
            Kind::Path => PATH,
            Kind::Migration => MIGRATION,
            Kind::DuplicateSid => DUPLICATE_SID,
            Kind::Contradiction => CONTRADICTION,
            Kind::Similar => SIMILAR,
            Kind::StaleKeyFile if self.new.is_some() => RENAMED_KEY_FILE,
            Kind::StaleKeyFile => MISSING_KEY_FILE,
            Kind::Compaction => COMPACTION,
            Kind::Conflict => CONFLICT,
            Kind::Secret => SECRET,
        }
    }

    /// Its answer. A word that is no answer counts as the one that loses nothing.
    pub fn chosen(&self) -> Answer {
        Answer::from_word(&self.answer).unwrap_or(self.kind.safe_answer())
    }

    /// What its answer means.
    pub fn outcome(&self) -> &str {
        self.choices().iter().find(|(answer, _)| *answer == self.answer).map_or(&self.answer, |(_, meaning)| meaning)
    }
}

/// What tells a question from the others of a plan, so that its answer is found when the plan is made again.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Topic {
    kind: Kind,
    old: Option<String>,
    new: Option<String>,
}

impl Topic {
    fn of(question: &Question) -> Self {
        Self { kind: question.kind, old: question.old.clone(), new: question.new.clone() }
    }
}

/// The answers that the user has given so far.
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
        self.by_question.insert(Topic::of(question), answer.into());
    }

    pub fn settle(&self, question: Question) -> Question {
        let given = self.by_question.get(&Topic::of(&question)).or(self.by_kind.get(&question.kind));
        match given {
            Some(answer) => Question { answer: answer.clone(), settled: true, ..question },
            None => question,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_to_one_question_beats_the_flag_for_its_kind() {
        let about = |old| Question::new(Kind::Contradiction, "").about(Some(old), None);
        let mut answers = Answers::default();
        assert_eq!(answers.settle(about("a")).chosen(), Keep);
        answers.always(Kind::Contradiction, "retire");
        answers.give(&about("a"), Keep);
        assert_eq!(answers.settle(about("a")).chosen(), Keep);
        assert_eq!(answers.settle(about("b")).chosen(), Retire);
    }
}
