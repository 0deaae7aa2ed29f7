//! `errors`: the tool failures that recur, and what mended them.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use crate::error::Result;
use crate::reports::llm;
use crate::search::scope::{Filter, Scope};
use crate::store::generated::Topic;
use crate::text::time::{self, Time};
use crate::transcript::digest::Failure;
use crate::transcript::errors;

/// A hook cannot read every session, and an older fix has likely lapsed.
const SESSIONS_SEARCHED_FOR_FIX: usize = 1000;
/// A shorter error, such as "1 test failed", is the same error only after the same command.
const WORDS_OF_TELLING_ERROR: usize = 4;

#[derive(Debug, Serialize)]
pub struct ErrorGroup {
    pub signature: String,
    pub tool: String,
    /// The latest occurrence.
    pub example: String,
    pub command: String,
    pub session: String,
    pub message: u32,
    pub last_seen: Option<Time>,
    pub count: usize,
    pub sessions: usize,
    /// The latest time that the command went on to succeed.
    pub fix: Option<Fix>,
    /// An LLM's reading of it.
    pub generated: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Fix {
    pub session: String,
    pub message: u32,
    /// What was done in between; nothing, if a plain retry worked.
    pub steps: Vec<String>,
}

impl ErrorGroup {
    /// A group with nothing counted yet, whose example is `failure`.
    fn new(signature: &str, session: &str, failure: &Failure) -> Self {
        Self {
            signature: signature.to_owned(),
            tool: failure.tool.clone(),
            example: failure.line.clone(),
            command: failure.command.clone(),
            session: session.to_owned(),
            message: failure.message.max(1),
            last_seen: time::from_millis(failure.time),
            count: 0,
            sessions: 0,
            fix: None,
            generated: None,
        }
    }

    /// Counts a failure that is older than those before it. A fix with steps says more than a newer plain retry.
    fn add(&mut self, session: &str, failure: Failure) {
        self.count += 1;
        let says_more = self.fix.as_ref().is_none_or(|fix| fix.steps.is_empty() && !failure.steps.is_empty());
        if failure.fixed && says_more {
            self.fix = Some(Fix { session: session.to_owned(), message: failure.message.max(1), steps: failure.steps });
        }
    }

    pub fn recurs(&self) -> bool {
        self.count > 1
    }
}

/// Tool failures by signature, the most frequent first.
pub fn errors(scope: &Scope, filter: &Filter) -> Result<Vec<ErrorGroup>> {
    let mut groups: HashMap<String, ErrorGroup> = HashMap::new();
    for session in scope.transcripts(filter)? {
        let mut seen_in_session = HashSet::new();
        let newest_first = scope.index.catalog.notes(session.key)?.failures.into_iter().rev();
        for failure in newest_first.filter(|failure| filter.period.contains(&failure.time)) {
            let signature = signature(&failure.command, &failure.line);
            let group =
                groups.entry(signature.clone()).or_insert_with(|| ErrorGroup::new(&signature, &session.id, &failure));
            group.add(&session.id, failure);
            if seen_in_session.insert(signature) {
                group.sessions += 1;
            }
        }
    }
    let mut groups: Vec<ErrorGroup> = groups.into_values().collect();
    for group in &mut groups {
        group.generated = llm::written(scope, Topic::Error, &group.signature);
    }
    groups.sort_by(|left, right| {
        let most_frequent = right.count.cmp(&left.count);
        most_frequent.then(right.last_seen.cmp(&left.last_seen)).then_with(|| left.signature.cmp(&right.signature))
    });
    Ok(groups)
}

/// What was done about the error in `output`, the last time that another session than `own` got past it.
pub fn earlier_fix(scope: &Scope, command: &str, output: &str, own: &str) -> Result<Option<Fix>> {
    // The archive has the error as it reads once it is redacted.
    let line = scope.redactor.redacted(&errors::error_line(output)).into_owned();
    let wanted = signature(command, &line);
    let is_telling = wanted.split(' ').filter(|word| !word.starts_with('<')).count() >= WORDS_OF_TELLING_ERROR;
    let is_same = |failure: &Failure| {
        (is_telling || failure.command == command) && signature(&failure.command, &failure.line) == wanted
    };
    let everything = Filter::default();
    for session in scope.sieve(&everything)?.newest(SESSIONS_SEARCHED_FOR_FIX, |session| session.id != own)? {
        let mut failures = scope.index.catalog.notes(session.key)?.failures.into_iter();
        if let Some(failure) = failures.rfind(|failure| failure.fixed && !failure.steps.is_empty() && is_same(failure))
        {
            return Ok(Some(Fix {
                session: session.id.clone(),
                message: failure.message.max(1),
                steps: failure.steps,
            }));
        }
    }
    Ok(None)
}

fn signature(command: &str, line: &str) -> String {
    // A bare exit code says nothing, so the command tells such failures apart.
    let is_bare = line.to_lowercase().starts_with("exit code") || line == "(no output)";
    if is_bare { errors::signature(&format!("{command} failed")) } else { errors::signature(line) }
}
