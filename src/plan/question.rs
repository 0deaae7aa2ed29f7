//! Questions that a plan raises. Front ends decide how to ask them.

use std::collections::HashMap;

use serde::{Serialize, Serializer};

use self::Answer::*;
use crate::text::hash;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum QuestionKind {
    Path,
    Migration,
    DuplicateSid,
    Contradiction,
    Similar,
    Outdated,
    StaleKeyFile,
    Compaction,
    Secret,
    Conflict,
}

#[derive(Debug, Clone, Serialize)]
pub struct Question {
    pub kind: QuestionKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new: Option<String>,
    /// Why an item is outdated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub answer: Reply,
    /// The question in words.
    pub prompt: String,
    /// Whether the user gave the answer; if not, it is the one that loses nothing.
    #[serde(skip)]
    pub settled: bool,
    /// A hash of what it is about and may not show, such as a secret.
    #[serde(skip)]
    unshown: u64,
}

/// What can be answered. Each kind of question offers a few of these.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    /// The project's own folder.
    Local,
    Keep,
    Migrate,
    New,
    Update,
    Retire,
    Skip,
    Dismiss,
    Confirm,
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
    const ALL: [Answer; 19] = [
        Local, Keep, Migrate, New, Update, Retire, Skip, Dismiss, Confirm, Mark, Remove, Follow, Compact, Leave, Ours,
        Theirs, Both, Redact, Allow,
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
            Dismiss => "dismiss",
            Confirm => "confirm",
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

/// An answer as it was given.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reply {
    Choice(Answer),
    /// To [`QuestionKind::Path`]: a folder, as the user typed it.
    Folder(String),
}

impl Reply {
    /// What the user typed for `--path`, or at its prompt.
    pub fn to_path_question(typed: &str) -> Reply {
        if typed.is_empty() || typed == Local.word() { Reply::Choice(Local) } else { Reply::Folder(typed.to_owned()) }
    }

    fn words(&self) -> &str {
        match self {
            Reply::Choice(answer) => answer.word(),
            Reply::Folder(folder) => folder,
        }
    }
}

impl From<Answer> for Reply {
    fn from(answer: Answer) -> Reply {
        Reply::Choice(answer)
    }
}

impl Serialize for Reply {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.words())
    }
}

/// An answer that a question offers, with what it means there.
#[derive(Debug, Clone, Copy)]
pub struct Choice {
    pub answer: Answer,
    pub meaning: &'static str,
}

const fn choice(answer: Answer, meaning: &'static str) -> Choice {
    Choice { answer, meaning }
}

type Choices = &'static [Choice];

const PATH: Choices = &[choice(Local, "Local")];
const MIGRATION: Choices = &[
    choice(Migrate, "Migrate to v2.0 and keep the original as Session 0"),
    choice(Keep, "Leave it as it is and add the session at the end"),
];
const DUPLICATE_SID: Choices = &[choice(New, "Create a new entry"), choice(Update, "Update the existing entry")];
const CONTRADICTION: Choices =
    &[choice(Keep, "Keep both"), choice(Retire, "Retire the old one"), choice(Dismiss, "They do not clash")];
const SIMILAR: Choices =
    &[choice(Keep, "Keep both"), choice(Skip, "Skip the new one"), choice(Dismiss, "They do not clash or repeat")];
const OUTDATED: Choices = &[
    choice(Keep, "Keep it, flagged as outdated"),
    choice(Confirm, "Confirm that it holds"),
    choice(Retire, "Retire it"),
];
const MISSING_KEY_FILE: Choices =
    &[choice(Mark, "Mark it (removed)"), choice(Remove, "Remove the entry"), choice(Keep, "Keep it as it is")];
const RENAMED_KEY_FILE: Choices = &[choice(Follow, "Follow the rename"), choice(Keep, "Keep the old path")];
const COMPACTION: Choices = &[choice(Compact, "Move them to the archive folder"), choice(Keep, "Not now")];
const CONFLICT: Choices = &[
    choice(Leave, "Leave the markers for me to edit"),
    choice(Ours, "Keep ours"),
    choice(Theirs, "Keep theirs"),
    choice(Both, "Keep both"),
];
const SECRET: Choices = &[choice(Redact, "Replace it with [redacted]"), choice(Allow, "Keep it; it is no secret")];

impl QuestionKind {
    /// The answer that loses nothing.
    fn safe_answer(self) -> Answer {
        match self {
            QuestionKind::Path => Local,
            QuestionKind::Migration => Migrate,
            QuestionKind::DuplicateSid => New,
            QuestionKind::Contradiction | QuestionKind::Similar | QuestionKind::Outdated => Keep,
            QuestionKind::StaleKeyFile => Mark,
            QuestionKind::Compaction => Compact,
            QuestionKind::Conflict => Leave,
            QuestionKind::Secret => Redact,
        }
    }

    /// The flags that answer it.
    pub fn flags(self) -> &'static str {
        match self {
            QuestionKind::Path => "--path",
            QuestionKind::Migration => "--migrate, --no-migrate",
            QuestionKind::DuplicateSid => "--on-duplicate",
            QuestionKind::Contradiction => "--on-contradiction",
            QuestionKind::Similar => "--on-similar",
            QuestionKind::Outdated => "--on-outdated",
            QuestionKind::StaleKeyFile => "--on-stale",
            QuestionKind::Compaction => "--compact, --no-compact",
            QuestionKind::Secret => "--allow-secret",
            QuestionKind::Conflict => "--on-conflict",
        }
    }
}

impl Question {
    pub fn new(kind: QuestionKind, prompt: impl Into<String>) -> Self {
        let answer = kind.safe_answer().into();
        Self { kind, old: None, new: None, reason: None, answer, prompt: prompt.into(), settled: false, unshown: 0 }
    }

    pub fn about(self, old: Option<&str>, new: Option<&str>) -> Self {
        Self { old: old.map(str::to_owned), new: new.map(str::to_owned), ..self }
    }

    /// An answer to it then holds for no other text that comes to stand in the same place.
    pub fn about_unshown(self, text: &str) -> Self {
        Self { unshown: hash(text), ..self }
    }

    /// The same for the same question in a later plan.
    pub fn id(&self) -> u64 {
        hash(format!("{:?}", Topic::of(self)))
    }

    pub fn offers(&self, answer: Answer) -> bool {
        self.choices().iter().any(|choice| choice.answer == answer)
    }

    pub fn because(self, reason: &str) -> Self {
        Self { reason: Some(reason.to_owned()), ..self }
    }

    pub fn defaulting_to(self, answer: impl Into<Reply>) -> Self {
        Self { answer: answer.into(), ..self }
    }

    pub fn choices(&self) -> Choices {
        match self.kind {
            QuestionKind::Path => PATH,
            QuestionKind::Migration => MIGRATION,
            QuestionKind::DuplicateSid => DUPLICATE_SID,
            QuestionKind::Contradiction => CONTRADICTION,
            QuestionKind::Similar => SIMILAR,
            QuestionKind::Outdated => OUTDATED,
            QuestionKind::StaleKeyFile if self.new.is_some() => RENAMED_KEY_FILE,
            QuestionKind::StaleKeyFile => MISSING_KEY_FILE,
            QuestionKind::Compaction => COMPACTION,
            QuestionKind::Conflict => CONFLICT,
            QuestionKind::Secret => SECRET,
        }
    }

    /// Its answer, if that is a choice; else the one that loses nothing.
    pub fn chosen(&self) -> Answer {
        match self.answer {
            Reply::Choice(answer) => answer,
            Reply::Folder(_) => self.kind.safe_answer(),
        }
    }

    /// What its answer means.
    pub fn outcome(&self) -> &str {
        let chosen = self.choices().iter().find(|choice| self.answer == Reply::Choice(choice.answer));
        chosen.map_or(self.answer.words(), |choice| choice.meaning)
    }
}

/// What tells a question from the others of a plan, so that its answer is found when the plan is made again.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Topic {
    kind: QuestionKind,
    old: Option<String>,
    new: Option<String>,
    unshown: u64,
}

impl Topic {
    fn of(question: &Question) -> Self {
        Self { kind: question.kind, old: question.old.clone(), new: question.new.clone(), unshown: question.unshown }
    }
}

/// The answers that the user has given so far.
#[derive(Debug, Clone, Default)]
pub struct Answers {
    by_kind: HashMap<QuestionKind, Reply>,
    by_question: HashMap<Topic, Reply>,
}

impl Answers {
    /// Answers every question of a kind, as a flag does.
    pub fn always(&mut self, kind: QuestionKind, answer: impl Into<Reply>) {
        self.by_kind.insert(kind, answer.into());
    }

    pub fn give(&mut self, question: &Question, answer: impl Into<Reply>) {
        self.by_question.insert(Topic::of(question), answer.into());
    }

    /// Takes over the answers that `earlier` has to single questions of `kind`.
    pub fn carry_over(&mut self, earlier: &Answers, kind: QuestionKind) {
        for (topic, reply) in earlier.by_question.iter().filter(|(topic, _)| topic.kind == kind) {
            self.by_question.insert(topic.clone(), reply.clone());
        }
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
        let about = |old| Question::new(QuestionKind::Contradiction, "").about(Some(old), None);
        let mut answers = Answers::default();
        assert_eq!(answers.settle(about("a")).chosen(), Keep);
        answers.always(QuestionKind::Contradiction, Retire);
        answers.give(&about("a"), Keep);
        assert_eq!(answers.settle(about("a")).chosen(), Keep);
        assert_eq!(answers.settle(about("b")).chosen(), Retire);
    }
}
