//! What the LLM is asked in the background about recent sessions.

use crate::error::Result;
use crate::models::endpoint::Client;
use crate::reports::llm::{StatedFinding, Subject};
use crate::reports::{errors, llm, sessions};
use crate::search::scope::{Filter, Scope};
use crate::store::archive::session_key;
use crate::store::catalog;
use crate::store::generated::Topic;
use crate::text::{excerpt, normalize};
use crate::transcript::Millis;

/// Older sessions are seldom looked at, and are not worth paying for.
const RECENT: Millis = 7 * 86_400_000;
const MOST_ERRORS: usize = 10;
const MOST_EPISODES: usize = 20;

/// The bytes of a conversation that a small model can read, and how much of one message or call goes into them.
const MOST_INPUT: usize = 10_000;
const LONGEST_MESSAGE: usize = 800;
const LONGEST_CALL: usize = 100;
/// A shorter quote would be found in any session.
const SHORTEST_QUOTE: usize = 10;

/// Writes about the last week's sessions and errors, and the newest episodes. Returns how many texts it wrote.
pub fn enrich(scope: &Scope) -> Result<usize> {
    let Some(endpoint) = &scope.settings.chat else { return Ok(0) };
    let client = Client::new(endpoint, scope.redactor.clone(), true)?;
    let now = scope.project.env.now().timestamp_millis();
    let recent = Filter { period: now - RECENT..Millis::MAX, ..Filter::default() };
    let mut written = 0;
    for session in scope.transcripts(&recent)? {
        written += describe_session(scope, &client, &session)?;
    }
    written += explain_errors(scope, &client, &recent)?;
    written += retell_episodes(scope, &client)?;
    Ok(written)
}

/// A summary if the session is long, and findings if the offline rules found any.
fn describe_session(scope: &Scope, client: &Client, session: &catalog::IndexedSession) -> Result<usize> {
    let is_long = session.messages >= scope.settings.summarize_after;
    let has_findings = !scope.index.catalog.notes(session.key)?.quotes.is_empty();
    if !is_long && !has_findings {
        return Ok(0);
    }
    let dialogue = dialogue(scope, session.key)?;
    let about = |topic| Subject { topic, name: &session.id, sessions: vec![session.key] };
    let mut written = 0;
    if is_long && llm::write(scope, client, about(Topic::Summary), &dialogue, |text| text)? {
        written += 1;
    }
    let keep = |answer: String| grounded_findings(&answer, &dialogue);
    if has_findings && llm::write(scope, client, about(Topic::Findings), &dialogue, keep)? {
        written += 1;
    }
    Ok(written)
}

/// The lines of `answer` whose quotes the session really has.
fn grounded_findings(answer: &str, dialogue: &str) -> String {
    let said = normalize::key(dialogue);
    let is_grounded = |line: &&str| {
        StatedFinding::parse(line).is_some_and(|StatedFinding { quote, .. }| {
            quote.len() >= SHORTEST_QUOTE && said.contains(&normalize::key(quote))
        })
    };
    answer.lines().filter(is_grounded).collect::<Vec<_>>().join("\n")
}

/// A conversation's start, which gets a third of [`MOST_INPUT`], and its end, which gets the rest.
fn dialogue(scope: &Scope, key: u64) -> Result<String> {
    let mut head = String::new();
    let mut tail = String::new();
    sessions::conversation(scope, key, |turn| {
        let longest = if turn.role.is_tool() { LONGEST_CALL } else { LONGEST_MESSAGE };
        let part = if head.len() < MOST_INPUT / 3 { &mut head } else { &mut tail };
        part.push_str(&format!("{}: {}\n", turn.role.name(), excerpt(&turn.text, longest)));
        let surplus = tail.len().saturating_sub(2 * MOST_INPUT / 3);
        tail.drain(..tail.ceil_char_boundary(surplus));
    })?;
    Ok(head + &tail)
}

fn explain_errors(scope: &Scope, client: &Client, recent: &Filter) -> Result<usize> {
    let mut written = 0;
    for group in errors::errors(scope, recent)?.iter().filter(|group| group.recurs()).take(MOST_ERRORS) {
        let steps = group.fix.as_ref().map_or("not yet".into(), |fix| fix.steps.join("; "));
        let input = format!("Command: {}\nError: {}\nIt next succeeded after: {steps}", group.command, group.example);
        let mut sessions = vec![session_key(&group.session)];
        sessions.extend(group.fix.as_ref().map(|fix| session_key(&fix.session)));
        let subject = Subject { topic: Topic::Error, name: &group.signature, sessions };
        if llm::write(scope, client, subject, &input, |text| text)? {
            written += 1;
        }
    }
    Ok(written)
}

fn retell_episodes(scope: &Scope, client: &Client) -> Result<usize> {
    let mut written = 0;
    for row in sessions::episodes(scope, &Filter::default(), MOST_EPISODES)? {
        let episode = row.episode;
        let input = format!("{}\n{}\nNext: {}", episode.title, episode.summary, episode.lessons.join("; "));
        let subject = Subject { topic: Topic::Episode, name: &episode.summary, sessions: Vec::new() };
        if llm::write(scope, client, subject, &input, |text| text)? {
            written += 1;
        }
    }
    Ok(written)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_finding_is_kept_only_with_words_that_were_said() {
        let grounded = "Decision: Use Postgres | let us go with Postgres";
        let answer = format!("{grounded}\nLearning: Redis is slow | Redis was too slow\nDecision: Go | let us");
        assert_eq!(grounded_findings(&answer, "user: Let us go with Postgres then"), grounded);
    }
}
