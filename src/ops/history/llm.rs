//! What a configured chat endpoint adds to the offline results: cached, capped, and labelled wherever it is shown.
//!
//! Invariant: nothing here writes to a brain, and a failure leaves the offline result standing.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::insight::Daily;
use super::{Filter, History};
use crate::endpoint::Client;
use crate::error::{Error, Result};
use crate::repo::files::{self, Durability};
use crate::sidecar::state;
use crate::text::redactor::Redactor;
use crate::text::{excerpt, hash, normalize, short_hash, time};
use crate::transcript::extract::Finding;
use crate::transcript::prices::Prices;
use crate::transcript::{Millis, Tokens, Usage};

/// A subject is written again no sooner than this, however its input changes.
const PERIOD: Millis = 10 * 60_000;
const RECENT: Millis = 7 * 86_400_000;
const MOST_INPUT: usize = 10_000;
const MOST_TOKENS: u32 = 600;
/// What a remote model without a price is taken to cost per token, so that the cap still holds.
const ASSUMED_PRICE: f64 = 30e-6;

const SUMMARY: &str = "Summarize this coding session in four short lines that start with Discussed:, Decided:, Changed: and Open:. Use only what it says.";
const FINDINGS: &str = "List the lasting decisions and the non-obvious learnings in this coding session, at most five. Write one a line, as \
    `Decision: <one sentence> | <a short exact quote>` or `Learning: <one sentence> | <a short exact quote>`. If there are none, write None.";
const ERROR: &str = "In at most two sentences, give the likely cause of this recurring error and what fixed it. Use only what is given.";
const NARRATIVE: &str = "Retell this record of a coding session as one short paragraph in the past tense. Add no fact.";
const INSIGHT: &str = "From this digest of a day's coding sessions, name at most three patterns worth acting on, one a line. Use only what it says.";

#[derive(Default, Serialize, Deserialize)]
struct Cached {
    input: u64,
    written: Millis,
    text: String,
}

#[derive(Default, Serialize, Deserialize)]
struct Ledger {
    days: BTreeMap<String, Spent>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Spent {
    pub usd: f64,
    pub requests: u64,
    pub tokens: u64,
}

impl History<'_> {
    fn cache_path(&self, kind: &str, subject: &str) -> PathBuf {
        self.project.env.sidecar.generated().join(format!("{kind}-{}.json", short_hash(subject, 16)))
    }

    /// What the LLM wrote about a `summary`, `findings`, `error`, `episode` or `day`, if it has.
    pub fn generated(&self, kind: &str, subject: &str) -> Option<String> {
        self.settings.chat.as_ref()?;
        Some(state::read::<Cached>(&self.cache_path(kind, subject)).ok()?.text).filter(|text| !text.is_empty())
    }

    fn ledger(&self) -> (PathBuf, String) {
        (
            self.project.env.sidecar.state().join("llm-spend.json"),
            time::local_day(self.project.env.now().timestamp_millis()).to_string(),
        )
    }

    pub fn spent_today(&self) -> Option<Spent> {
        let (path, today) = self.settings.chat.as_ref().map(|_| self.ledger())?;
        Some(state::read::<Ledger>(&path).ok()?.days.remove(&today).unwrap_or_default())
    }

    /// Writes about a subject unless the cache will do. Returns whether it did.
    fn write(
        &self,
        client: &Client,
        (kind, subject): (&str, &str),
        instructions: &str,
        input: &str,
        keep: impl Fn(String) -> String,
    ) -> Result<bool> {
        let (home, now, path) =
            (&self.project.env.sidecar, self.project.env.now().timestamp_millis(), self.cache_path(kind, subject));
        let redactor = Redactor::new(&self.settings.privacy.redact, state::Forgotten::read(home)?.texts)?;
        let mut input = input.to_owned();
        redactor.apply(&mut input);
        let (digest, rules) =
            (hash(format!("{} {instructions} {input}", client.endpoint.model)), self.rules_in_force());
        // One request at a time, so that two processes cannot both spend the last of the cap.
        let _lock = files::lock(&home.state().join("llm.lock"))?;
        let old = state::read::<Cached>(&path).unwrap_or_default();
        if old.input == digest || (now - old.written).abs() < PERIOD {
            return Ok(false);
        }
        let prices = Prices::load(&self.project.price_files())?;
        let price = |(input, output): (u64, u64)| {
            let listed = prices.cost(&Usage {
                model: client.endpoint.model.clone(),
                tokens: Tokens { input, output, ..Tokens::default() },
                ..Usage::default()
            });
            listed.unwrap_or(if client.is_local() { 0.0 } else { (input + output) as f64 * ASSUMED_PRICE })
        };
        let (ledger_path, today) = self.ledger();
        let mut ledger = state::read::<Ledger>(&ledger_path)?;
        let (spent, most) = (
            ledger.days.entry(today).or_default(),
            ((instructions.len() + input.len()) as u64 / 2, u64::from(MOST_TOKENS)),
        );
        if spent.usd + price(most) > client.endpoint.daily_cap_usd {
            return Err(Error::new(format!("The LLM's daily cap of ${:.2} is reached", client.endpoint.daily_cap_usd))
                .hint("Wait for tomorrow, or raise `chat.daily_cap_usd`."));
        }
        let completion = client.complete(instructions, &input, MOST_TOKENS)?;
        let tokens = completion.tokens.unwrap_or(most);
        *spent = Spent {
            usd: spent.usd + price(tokens),
            requests: spent.requests + 1,
            tokens: spent.tokens + tokens.0 + tokens.1,
        };
        state::write(home, &ledger_path, &ledger, Durability::Synced)?;
        // Of an answer that was cut off, only the whole lines are kept.
        let mut text = if completion.was_cut_off {
            completion.text.rsplit_once('\n').unwrap_or_default().0.to_owned()
        } else {
            completion.text
        };
        redactor.apply(&mut text);
        if self.rules_in_force() != rules {
            return Err(Error::new("The privacy settings changed while the LLM was writing").hint("Run it again."));
        }
        state::write(home, &path, &Cached { input: digest, written: now, text: keep(text) }, Durability::Cached)
            .map(|()| true)
    }

    /// A conversation's start and end, within what a small model can read.
    fn dialogue(&self, key: u64) -> Result<String> {
        let (mut head, mut tail) = (String::new(), String::new());
        self.conversation(key, |turn| {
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
    pub fn enrich(&self) -> Result<usize> {
        let Some(client) = self.settings.chat.as_ref().map(|endpoint| Client::new(endpoint, true)).transpose()? else {
            return Ok(0);
        };
        let recent =
            Filter { period: self.project.env.now().timestamp_millis() - RECENT..Millis::MAX, ..Filter::default() };
        let mut written = 0;
        for session in self.transcripts(&recent)? {
            let (is_long, has_cue) = (
                session.messages >= self.settings.summarize_after,
                !self.index.catalog.notes(session.key)?.quotes.is_empty(),
            );
            let dialogue = if is_long || has_cue { self.dialogue(session.key)? } else { continue };
            written +=
                usize::from(is_long && self.write(&client, ("summary", &session.id), SUMMARY, &dialogue, |text| text)?);
            // A finding counts only with words that the session really has.
            let said = normalize::key(&dialogue);
            let is_grounded = |line: &&str| {
                finding(line).is_some_and(|(_, _, quote)| quote.len() >= 10 && said.contains(&normalize::key(quote)))
            };
            written += usize::from(
                has_cue
                    && self.write(&client, ("findings", &session.id), FINDINGS, &dialogue, |text| {
                        text.lines().filter(is_grounded).collect::<Vec<_>>().join("\n")
                    })?,
            );
        }
        for group in self.errors(&recent)?.iter().filter(|group| group.count > 1).take(10) {
            let fix = group.fix.as_ref().map_or("not yet".into(), |fix| fix.steps.join("; "));
            let input = format!("Command: {}\nError: {}\nIt next succeeded after: {fix}", group.command, group.example);
            written += usize::from(self.write(&client, ("error", &group.signature), ERROR, &input, |text| text)?);
        }
        for row in self.episodes(&Filter::default(), 20)? {
            let input =
                format!("{}\n{}\nNext: {}", row.episode.title, row.episode.summary, row.episode.lessons.join("; "));
            written +=
                usize::from(self.write(&client, ("episode", &row.episode.summary), NARRATIVE, &input, |text| text)?);
        }
        Ok(written)
    }

    /// The daily tier, written when the digest is asked for.
    pub(super) fn daily_insight(&self, daily: &Daily) -> Option<String> {
        let endpoint = self.settings.chat.as_ref().filter(|_| !daily.sessions.is_empty())?;
        let sessions = daily.sessions.iter().map(|row| format!("Session: {}", row.title));
        let decisions = daily.decisions.iter().map(|decision| format!("Decision: {}", decision.text));
        let errors =
            daily.recurring_errors.iter().map(|group| format!("Error, {} times: {}", group.count, group.example));
        let overlaps = daily.duplicated.iter().map(|overlap| {
            format!(
                "Two sessions worked on: {}",
                overlap.same_request.clone().unwrap_or_else(|| overlap.files.join(", "))
            )
        });
        let input = sessions.chain(decisions).chain(errors).chain(overlaps).take(80).collect::<Vec<_>>().join("\n");
        let subject = format!("{} {}", daily.date, daily.sessions[daily.sessions.len() - 1].id);
        if let Err(error) = Client::new(endpoint, true)
            .and_then(|client| self.write(&client, ("day", &subject), INSIGHT, &input, |text| text))
        {
            self.note(format!("No LLM insight: {error}"));
        }
        self.generated("day", &subject)
    }
}

/// Reads `Decision: statement | quote`.
pub(super) fn finding(line: &str) -> Option<(Finding, &str, &str)> {
    let (label, rest) = line.trim_start_matches(['-', '*', '`', ' ']).split_once(':')?;
    let (statement, quote) = rest.rsplit_once('|')?;
    let kind = [("decision", Finding::Decision), ("learning", Finding::Learning)]
        .into_iter()
        .find(|(name, _)| label.trim_matches('*').eq_ignore_ascii_case(name))?
        .1;
    Some((kind, statement.trim_matches(['*', ' ']), quote.trim_matches([' ', '"', '`', '“', '”'])))
}
