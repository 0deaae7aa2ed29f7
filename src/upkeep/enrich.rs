//! What the LLM is asked in the background about recent sessions.

use crate::error::Result;
use crate::models::endpoint::Client;
use crate::reports::llm::{Subject, finding};
use crate::reports::{errors, llm, sessions};
use crate::search::scope::{Filter, Scope};
use crate::store::archive::session_key;
use crate::text::{excerpt, normalize};
use crate::transcript::Millis;

const RECENT: Millis = 7 * 86_400_000;
const MOST_INPUT: usize = 10_000;

const SUMMARY: &str = "Summarize this coding session in four short lines that start with Discussed:, Decided:, Changed: and Open:. Use only what it says.";
const FINDINGS: &str = "List the lasting decisions and the non-obvious learnings in this coding session, at most five. Write one a line, as \
    `Decision: <one sentence> | <a short exact quote>` or `Learning: <one sentence> | <a short exact quote>`. If there are none, write None.";
const ERROR: &str = "In at most two sentences, give the likely cause of this recurring error and what fixed it. Use only what is given.";
const NARRATIVE: &str = "Retell this record of a coding session as one short paragraph in the past tense. Add no fact.";

/// A conversation's start and end, within what a small model can read.
fn dialogue(scope: &Scope, key: u64) -> Result<String> {
    let (mut head, mut tail) = (String::new(), String::new());
    sessions::conversation(scope, key, |turn| {
        let part = if head.len() < MOST_INPUT / 3 { &mut head } else { &mut tail };
        part.push_str(&format!(
            "{}: {}\n",
            turn.role,
            excerpt(&turn.text, if matches!(turn.role, "tool" | "error") { 100 } else { 800 })
        ));
        tail.drain(..tail.ceil_char_boundary(tail.len().saturating_sub(2 * MOST_INPUT / 3)));
    })?;
    Ok(head + &tail)
}

/// The periodic and the event-driven tiers, for the last week's sessions, newest first. Returns how many texts it wrote.
pub fn enrich(scope: &Scope) -> Result<usize> {
    let Some(client) =
        scope.settings.chat.as_ref().map(|endpoint| Client::new(endpoint, scope.redactor.clone(), true)).transpose()?
    else {
        return Ok(0);
    };
    let recent =
        Filter { period: scope.project.env.now().timestamp_millis() - RECENT..Millis::MAX, ..Filter::default() };
    let mut written = 0;
    for session in scope.transcripts(&recent)? {
        let (is_long, has_cue) = (
            session.messages >= scope.settings.summarize_after,
            !scope.index.catalog.notes(session.key)?.quotes.is_empty(),
        );
        let dialogue = if is_long || has_cue { dialogue(scope, session.key)? } else { continue };
        let about = |kind| Subject { kind, name: &session.id, sessions: vec![session.key] };
        written +=
            usize::from(is_long && llm::write(scope, &client, about("summary"), SUMMARY, &dialogue, |text| text)?);
        // A finding counts only with words that the session really has.
        let said = normalize::key(&dialogue);
        let is_grounded = |line: &&str| {
            finding(line).is_some_and(|(_, _, quote)| quote.len() >= 10 && said.contains(&normalize::key(quote)))
        };
        written += usize::from(
            has_cue
                && llm::write(scope, &client, about("findings"), FINDINGS, &dialogue, |text| {
                    text.lines().filter(is_grounded).collect::<Vec<_>>().join("\n")
                })?,
        );
    }
    for group in errors::errors(scope, &recent)?.iter().filter(|group| group.count > 1).take(10) {
        let fix = group.fix.as_ref().map_or("not yet".into(), |fix| fix.steps.join("; "));
        let input = format!("Command: {}\nError: {}\nIt next succeeded after: {fix}", group.command, group.example);
        let told_of = [&group.session].into_iter().chain(group.fix.as_ref().map(|fix| &fix.session));
        let subject =
            Subject { kind: "error", name: &group.signature, sessions: told_of.map(|id| session_key(id)).collect() };
        written += usize::from(llm::write(scope, &client, subject, ERROR, &input, |text| text)?);
    }
    for row in sessions::episodes(scope, &Filter::default(), 20)? {
        let input = format!("{}\n{}\nNext: {}", row.episode.title, row.episode.summary, row.episode.lessons.join("; "));
        let subject = Subject { kind: "episode", name: &row.episode.summary, sessions: Vec::new() };
        written += usize::from(llm::write(scope, &client, subject, NARRATIVE, &input, |text| text)?);
    }
    Ok(written)
}
