//! Agents' transcripts in one form: a stream of events, already redacted.
//!
//! Each agent's wire format stays inside its folder of [`crate::agents`].

pub mod choices;
pub mod commits;
pub mod denial;
pub mod dialogue;
pub mod digest;
pub mod echo;
pub mod errors;
pub mod exchange;
pub mod extract;
pub mod grounds;
pub mod looking;
pub mod pages;
pub mod prices;
pub mod prose;
pub mod spending;
pub mod summary;
mod usage;
pub mod workarounds;

pub use looking::only_looks;
use serde::{Deserialize, Serialize};
pub use usage::{Extent, Tier, Tokens, Usage};

use crate::identity::Place;
use crate::privacy::{Redact, Redactor};

/// In bytes. A longer command is mostly a file's content.
const KEPT_OF_COMMAND: usize = 4000;

/// A tool with one of these in its name runs commands.
const SHELL_WORDS: [&str; 4] = ["bash", "shell", "command", "terminal"];
const DROID_SHELL: &str = "Execute";
const REFUSALS: &[&str] = &[
    "doesn't want to proceed",
    "doesn't want to take this action",
    "interrupted by user",
    "user denied this operation",
    "execution cancelled by user",
    "user rejected this tool call",
    "user rejected the approval request",
    "[Operation Cancelled]",
    "Plan not approved",
    "Plan rejected by user",
];

/// Milliseconds since the epoch; 0 when a record has no time.
pub type Millis = i64;

/// One thing that happened in a session. `store/archive/batch.rs` says how to store a field that is added here.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// Equal for every copy of the event, in whichever file.
    pub key: u64,
    pub time: Millis,
    pub by_subagent: bool,
    pub body: Body,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Body {
    /// The person's own words.
    Prompt(String),
    Reply(String),
    Call(Call),
    /// What a failed call printed, cut down to its start and its error.
    Failure {
        call: u64,
        text: String,
    },
    Usage(Usage),
    /// Of several titles, the last with the highest rank counts.
    Title {
        rank: u8,
        text: String,
    },
    Branch(String),
    Task(String),
    Place(Place),
    /// What a call printed. Only a raw scan asks for it, and it is never stored.
    Output(String),
    /// The event with this key was imported by mistake. This takes its place for good, in the team's database too.
    /// It is stored only if that event was.
    Withdrawn,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub id: u64,
    pub name: String,
    /// The command, pattern or query.
    pub input: String,
    pub files: Vec<FileUse>,
}

impl Call {
    /// The command that it runs in a shell, if it does.
    pub fn command(&self) -> Option<&str> {
        let tool = self.name.to_lowercase();
        let is_shell = self.name == DROID_SHELL || SHELL_WORDS.iter().any(|word| tool.contains(word));
        Some(self.input.as_str()).filter(|input| is_shell && !input.is_empty())
    }

    pub fn changed_files(&self) -> impl Iterator<Item = &str> {
        self.files.iter().filter(|file| file.access == Access::Changed).map(|file| file.path.as_str())
    }
}

/// Whether a failure says that the person stopped the call, not that it failed.
pub fn is_refusal(output: &str) -> bool {
    REFUSALS.iter().any(|words| output.contains(words))
}

/// A file, and what was done with it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FileUse {
    pub path: String,
    pub access: Access,
}

impl FileUse {
    pub fn read(path: impl Into<String>) -> Self {
        Self { path: path.into(), access: Access::Read }
    }

    pub fn changed(path: impl Into<String>) -> Self {
        Self { path: path.into(), access: Access::Changed }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    Read,
    Changed,
}

impl Body {
    pub fn is_message(&self) -> bool {
        matches!(self, Body::Prompt(_) | Body::Reply(_))
    }

    /// The paths that a call read or changed.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        let files = if let Body::Call(call) = self { &call.files[..] } else { &[] };
        files.iter().map(|file| file.path.as_str())
    }

    /// Every piece of text, but for a place's.
    pub fn texts_mut(&mut self) -> Vec<&mut String> {
        match self {
            Body::Prompt(text)
            | Body::Reply(text)
            | Body::Failure { text, call: _ }
            | Body::Title { text, rank: _ } => {
                vec![text]
            }
            Body::Branch(text) | Body::Task(text) | Body::Output(text) => vec![text],
            Body::Call(Call { name, input, files, id: _ }) => {
                [input, name].into_iter().chain(files.iter_mut().map(|file| &mut file.path)).collect()
            }
            Body::Usage(Usage {
                model,
                tokens: _,
                cache_write_1h: _,
                tier: _,
                us_only: _,
                web_searches: _,
                extent: _,
            }) => {
                vec![model]
            }
            Body::Place(_) | Body::Withdrawn => Vec::new(),
        }
    }
}

impl Redact for Event {
    fn redact(&mut self, redactor: &Redactor) {
        let Event { body, key: _, time: _, by_subagent: _ } = self;
        for text in body.texts_mut() {
            redactor.apply(text);
        }
        // Text is cut only after redaction, so that no secret is cut out of recognition.
        match body {
            Body::Call(call) => call.input.truncate(call.input.floor_char_boundary(KEPT_OF_COMMAND)),
            Body::Failure { text, .. } => errors::shorten(text),
            Body::Place(place) => place.redact(redactor),
            _ => {}
        }
    }
}
