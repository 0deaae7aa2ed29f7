//! `errors`: the tool failures that recur, and what mended them.

use std::collections::HashMap;

use serde::Serialize;

use crate::error::Result;
use crate::reports::llm;
use crate::search::scope::{Filter, Scope};
use crate::text::time::{self, Time};
use crate::transcript::extract;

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

/// Tool failures by signature, the most frequent first.
pub fn errors(scope: &Scope, filter: &Filter) -> Result<Vec<ErrorGroup>> {
    let mut groups: HashMap<String, (ErrorGroup, u64)> = HashMap::new();
    for session in scope.transcripts(filter)? {
        for failure in scope
            .index
            .catalog
            .notes(session.key)?
            .failures
            .into_iter()
            .rev()
            .filter(|failure| filter.period.contains(&failure.time))
        {
            let (id, message) = (session.id.clone(), failure.message.max(1));
            // A bare exit code says nothing, so the command tells such failures apart.
            let is_bare = failure.line.to_lowercase().starts_with("exit code") || failure.line == "(no output)";
            let signature =
                extract::signature(&if is_bare { format!("{} failed", failure.command) } else { failure.line.clone() });
            let (group, counted) = groups.entry(signature.clone()).or_insert_with(|| {
                let (tool, example, command, last_seen) =
                    (failure.tool, failure.line, failure.command, time::from_millis(failure.time));
                (
                    ErrorGroup {
                        signature,
                        tool,
                        example,
                        command,
                        session: id.clone(),
                        message,
                        last_seen,
                        count: 0,
                        sessions: 0,
                        fix: None,
                        generated: None,
                    },
                    0,
                )
            });
            group.count += 1;
            group.sessions += usize::from(std::mem::replace(counted, session.key) != session.key);
            if failure.fixed && group.fix.as_ref().is_none_or(|fix| fix.steps.is_empty() && !failure.steps.is_empty()) {
                group.fix = Some(Fix { session: id, message, steps: failure.steps });
            }
        }
    }
    let explained = |(group, _): (ErrorGroup, u64)| ErrorGroup {
        generated: llm::generated(scope, "error", &group.signature),
        ..group
    };
    let mut groups: Vec<ErrorGroup> = groups.into_values().map(explained).collect();
    groups.sort_by(|a, b| (b.count, b.last_seen, &a.signature).cmp(&(a.count, a.last_seen, &b.signature)));
    Ok(groups)
}
