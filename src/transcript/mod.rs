//! Agents' transcripts in one form: a stream of events, already redacted.
//!
//! Each agent's wire format stays inside its module of [`import`].

pub mod digest;
pub mod discover;
pub mod echo;
pub mod extract;
pub mod import;
pub mod prices;
pub mod reader;

use serde::{Deserialize, Serialize};

/// Milliseconds since the epoch; 0 when a record has no time.
pub type Millis = i64;

/// The order of these types' fields and variants is the archive's format: add only at the end of an enum.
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
    /// The start of what a failed call printed.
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
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub id: u64,
    pub name: String,
    /// The command, pattern or query.
    pub input: String,
    pub files: Vec<(String, Access)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    Read,
    Changed,
}

/// One billed response.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub model: String,
    pub tokens: Tokens,
    /// The part of the cache writes that lasts an hour.
    pub cache_write_1h: u64,
    pub fast: bool,
    pub us_only: bool,
    pub web_searches: u64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tokens {
    /// Uncached.
    pub input: u64,
    /// All that is billed as output, reasoning included.
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
}

impl Tokens {
    pub fn add(&mut self, other: &Tokens) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
        self.cache_read = self.cache_read.saturating_add(other.cache_read);
        self.cache_write = self.cache_write.saturating_add(other.cache_write);
    }

    pub fn prompt(&self) -> u64 {
        self.input.saturating_add(self.cache_read).saturating_add(self.cache_write)
    }
}

/// Where a session ran. It is settled at import, so it outlives a worktree or an origin.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Place {
    /// The working directory; for a Gemini chat that names none, `sha256:` and its hash.
    pub cwd: String,
    /// The root of its working tree, and of the repository's main one. Both are empty outside git.
    pub worktree: String,
    pub repository: String,
    pub origin: String,
}

impl Body {
    pub fn is_message(&self) -> bool {
        matches!(self, Body::Prompt(_) | Body::Reply(_))
    }

    /// Every piece of text that could hold a secret.
    pub fn texts_mut(&mut self) -> Vec<&mut String> {
        match self {
            Body::Prompt(text) | Body::Reply(text) | Body::Failure { text, .. } | Body::Title { text, .. } => {
                vec![text]
            }
            Body::Branch(text) | Body::Task(text) | Body::Output(text) => vec![text],
            Body::Call(call) => [&mut call.input, &mut call.name]
                .into_iter()
                .chain(call.files.iter_mut().map(|(path, _)| path))
                .collect(),
            Body::Usage(_) | Body::Place(_) => Vec::new(),
        }
    }
}

/// The command that continues a session in its agent.
pub fn resume_command(agent: &str, id: &str) -> Option<String> {
    let command = match agent {
        "claude" => "claude --resume",
        "codex" => "codex resume",
        "gemini" => "gemini --resume",
        _ => return None,
    };
    Some(format!("{command} {}", crate::text::shell_word(id)))
}
