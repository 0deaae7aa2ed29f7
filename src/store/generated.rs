//! What an LLM wrote. It was paid for, so it goes only when a session that it was made from does.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Home, state};
use crate::error::{IoContext, Result};
use crate::files;
use crate::files::Durability;
use crate::privacy::{Redact, Redacted, Redactor};
use crate::text::short_hash;
use crate::transcript::Millis;

#[derive(Default, Serialize, Deserialize)]
pub struct Generated {
    /// A hash of what the LLM was asked.
    pub input: u64,
    pub written: Millis,
    pub text: String,
    /// The keys of the sessions that it was made from. The first files of this format do not say.
    #[serde(default)]
    pub sessions: Option<Vec<u64>>,
}

impl Redact for Generated {
    fn redact(&mut self, redactor: &Redactor) {
        let Generated { text, input: _, written: _, sessions: _ } = self;
        redactor.apply(text);
    }
}

/// What the LLM can be asked to write.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Topic {
    /// Of a session, named by its id.
    Summary,
    /// A session's decisions and learnings.
    Findings,
    /// The cause of an error, named by its signature.
    Error,
    /// A retelling of an episode, named by its summary.
    Episode,
    /// A day's patterns.
    Day,
    /// The record that `review --with` proposes for a session, as JSON.
    Proposal,
}

impl Topic {
    const ALL: [Topic; 6] =
        [Topic::Summary, Topic::Findings, Topic::Error, Topic::Episode, Topic::Day, Topic::Proposal];

    /// What the names of its stored files start with.
    fn file_prefix(self) -> &'static str {
        match self {
            Topic::Summary => "summary",
            Topic::Findings => "findings",
            Topic::Error => "error",
            Topic::Episode => "episode",
            Topic::Day => "day",
            Topic::Proposal => "proposal",
        }
    }
}

pub fn path(home: &Home, topic: Topic, subject: &str) -> PathBuf {
    home.generated().join(format!("{}-{}.json", topic.file_prefix(), short_hash(subject, 16)))
}

pub fn read(path: &Path) -> Option<Generated> {
    state::read(path).ok()
}

pub fn write(home: &Home, path: &Path, generated: &Redacted<Generated>) -> Result<()> {
    state::write(home, path, generated, Durability::Cached)
}

/// The sessions that a file was made from, if that can be told.
fn sources(path: &Path) -> Option<Vec<u64>> {
    read(path)?.sessions.or_else(|| sources_by_name(path))
}

/// For a file that does not say. A text about one session has that session's key in its name.
fn sources_by_name(path: &Path) -> Option<Vec<u64>> {
    let (prefix, subject) = files::file_name(path).trim_end_matches(".json").split_once('-')?;
    match Topic::ALL.into_iter().find(|topic| topic.file_prefix() == prefix)? {
        Topic::Summary | Topic::Findings | Topic::Proposal => Some(vec![u64::from_str_radix(subject, 16).ok()?]),
        Topic::Episode => Some(Vec::new()),
        Topic::Error | Topic::Day => None,
    }
}

/// Deletes what was made from a session that `is_gone`. With `has_lost_any`, also what may have been.
pub fn remove_where(home: &Home, has_lost_any: bool, is_gone: impl Fn(u64) -> Result<bool>) -> Result<()> {
    for path in files::list(&home.generated()) {
        let sources = sources(&path);
        let mut must_go = sources.is_none() && has_lost_any;
        for key in sources.unwrap_or_default() {
            must_go = must_go || is_gone(key)?;
        }
        if must_go {
            files::remove_if_present(&path).cannot("delete", &path)?;
        }
    }
    Ok(())
}

/// Deletes what was made from one session.
pub fn remove_about(home: &Home, session: u64) -> Result<()> {
    remove_where(home, true, |key| Ok(key == session))
}

/// Applies new rules to one text. A file that cannot be read cannot be cleaned, and goes. So does a proposal, whose
/// escapes could hide a text from the rules.
pub(super) fn clean_file(home: &Home, path: &Path, redactor: &Redactor) -> Result<()> {
    let is_proposal = files::file_name(path).starts_with(Topic::Proposal.file_prefix());
    match read(path).filter(|_| !is_proposal) {
        Some(old) if redactor.finds_anything_in(&old.text) => write(home, path, &redactor.clean(old)),
        Some(_) => Ok(()),
        None => files::remove_if_present(path).cannot("delete", path),
    }
}
