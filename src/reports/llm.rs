//! What a configured chat endpoint adds to the offline results: cached, capped, and labelled wherever it is shown.
//!
//! Invariant: nothing here writes to a brain, and a failure leaves the offline result standing.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::{Error, IoContext, Result};
use crate::files;
use crate::files::Durability;
use crate::models::endpoint::Client;
use crate::search::scope::Scope;
use crate::search::scope::inputs::price_files;
use crate::store::generated::{Generated, Topic};
use crate::store::{generated, state};
use crate::text::{hash, time};
use crate::transcript::extract::Finding;
use crate::transcript::prices::Prices;
use crate::transcript::{Millis, Tokens, Usage};

/// A subject is written again no sooner than this, however its input changes.
const PERIOD: Millis = 10 * 60_000;
/// Of an answer: enough for a few paragraphs.
const MOST_TOKENS: u32 = 600;
/// What a remote model without a price is taken to cost per token, so that the cap still holds.
const ASSUMED_PRICE: f64 = 30e-6;

/// A low estimate, so that a request is thought to cost more than it will.
const BYTES_PER_TOKEN: u64 = 2;

pub(crate) fn instructions(topic: Topic) -> &'static str {
    match topic {
        Topic::Proposal => concat!(
            "Write up this coding session for the project's memory.\n\n",
            include_str!("../../templates/READING.md"),
            "\nUse no tools. Answer with one JSON object and nothing else:\n",
            r#"{"title": "", "summary": "", "decisions": [{"text": "", "rationale": "", "about": [], "quote": ""}], "#,
            r#""patterns": [{"text": "", "about": [], "quote": ""}], "#,
            r#""gotchas": [{"text": "", "about": [], "quote": ""}]}"#,
        ),
        Topic::Summary => {
            "Summarize this coding session in four short lines that start with Discussed:, Decided:, Changed: \
                 and Open:. Use only what it says."
        }
        Topic::Findings => {
            "List the lasting decisions and the non-obvious learnings in this coding session, at most five. \
                 Write one a line, as `Decision: <one sentence> | <a short exact quote>` or \
                 `Learning: <one sentence> | <a short exact quote>`. If there are none, write None."
        }
        Topic::Error => {
            "In at most two sentences, give the likely cause of this recurring error and what fixed it. \
                 Use only what is given."
        }
        Topic::Episode => {
            "Retell this record of a coding session as one short paragraph in the past tense. Add no fact."
        }
        Topic::Day => {
            "From this digest of a day's coding sessions, name at most three patterns worth acting on, \
                 one a line. Use only what it says."
        }
    }
}

/// What a text is about.
pub(crate) struct Subject<'a> {
    pub topic: Topic,
    pub name: &'a str,
    /// The keys of the sessions that the LLM is told of. The text is deleted with any of them.
    pub sessions: Vec<u64>,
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

/// What the LLM wrote on `topic` about the subject called `name`, if it has.
pub fn written(scope: &Scope, topic: Topic, name: &str) -> Option<String> {
    scope.settings.chat.as_ref()?;
    let stored = generated::read(&generated::path(&scope.project.env.sidecar, topic, name))?;
    Some(stored.text).filter(|text| !text.is_empty())
}

fn ledger_path(scope: &Scope) -> PathBuf {
    scope.project.env.sidecar.state().join("llm-spend.json")
}

fn today(scope: &Scope) -> String {
    time::local_day(scope.project.env.now().timestamp_millis()).to_string()
}

pub fn spent_today(scope: &Scope) -> Option<Spent> {
    scope.settings.chat.as_ref()?;
    let mut ledger = state::read::<Ledger>(&ledger_path(scope)).ok()?;
    Some(ledger.days.remove(&today(scope)).unwrap_or_default())
}

/// Writes about a subject unless the cache will do, and stores what `sift` leaves of the answer.
/// Returns whether it did.
pub(crate) fn write(
    scope: &Scope,
    client: &Client,
    subject: Subject,
    input: &str,
    sift: impl Fn(String) -> String,
) -> Result<bool> {
    let home = &scope.project.env.sidecar;
    let now = scope.project.env.now().timestamp_millis();
    let instructions = instructions(subject.topic);
    let path = generated::path(home, subject.topic, subject.name);
    let digest = hash(format!("{} {instructions} {input}", client.endpoint.model));
    let _lock = lock(scope)?;
    let old = generated::read(&path).unwrap_or_default();
    if old.input == digest || (now - old.written).abs() < PERIOD {
        return Ok(false);
    }
    let answer = ask_within_cap(scope, client, instructions, input, MOST_TOKENS)?;
    keep(scope, subject, digest, sift(answer))?;
    Ok(true)
}

/// Stores `text` as what was written about `subject`, given the input that has the hash `input`.
pub(crate) fn keep(scope: &Scope, subject: Subject, input: u64, text: String) -> Result<()> {
    let home = &scope.project.env.sidecar;
    let path = generated::path(home, subject.topic, subject.name);
    stop_if_rules_changed(scope)?;
    let written = scope.project.env.now().timestamp_millis();
    let generated = Generated { input, written, text, sessions: Some(subject.sessions) };
    generated::write(home, &path, &scope.redactor.clean(generated))?;
    // New rules that came just now may have cleaned the folder before this file was in it.
    if let Err(changed) = stop_if_rules_changed(scope) {
        files::remove_if_present(&path).cannot("delete", &path)?;
        return Err(changed);
    }
    Ok(())
}

/// What was kept on `topic` about the subject called `name`, if it was written for this very `input`.
pub(crate) fn written_for(scope: &Scope, topic: Topic, name: &str, input: u64) -> Option<String> {
    let stored = generated::read(&generated::path(&scope.project.env.sidecar, topic, name))?;
    (stored.input == input).then_some(stored.text)
}

/// One request at a time, so that two processes cannot both spend the last of the cap.
fn lock(scope: &Scope) -> Result<impl Sized + use<>> {
    files::lock(&scope.project.env.sidecar.state().join("llm.lock"))
}

/// Sends one request, within the day's cap, for an answer of at most `most_tokens`.
pub(crate) fn ask(scope: &Scope, client: &Client, instructions: &str, input: &str, most_tokens: u32) -> Result<String> {
    let _lock = lock(scope)?;
    ask_within_cap(scope, client, instructions, input, most_tokens)
}

/// Sends one request unless it could pass the day's cap, and enters what it cost in the ledger.
fn ask_within_cap(scope: &Scope, client: &Client, instructions: &str, input: &str, most_tokens: u32) -> Result<String> {
    let prices = Prices::load(&price_files(scope.project))?;
    let mut ledger = state::read::<Ledger>(&ledger_path(scope))?;
    let spent = ledger.days.entry(today(scope)).or_default();
    let at_most = Tokens {
        input: (instructions.len() + input.len()) as u64 / BYTES_PER_TOKEN,
        output: most_tokens.into(),
        ..Tokens::default()
    };
    let cap = client.endpoint.daily_cap_usd;
    if spent.usd + price(scope, &prices, client, at_most) > cap {
        return Err(Error::new(format!("The LLM's daily cap of ${cap:.2} is reached"))
            .hint("Wait for tomorrow, or raise `chat.daily_cap_usd`."));
    }
    stop_if_rules_changed(scope)?;
    let completion = client.complete(instructions, input, most_tokens)?;

    let used = completion.tokens.unwrap_or(at_most);
    spent.usd += price(scope, &prices, client, used);
    spent.requests += 1;
    spent.tokens += used.input + used.output;
    state::write(&scope.project.env.sidecar, &ledger_path(scope), &ledger, Durability::Synced)?;

    if completion.was_cut_off {
        let end_of_whole_lines = completion.text.rfind('\n').unwrap_or(0);
        return Ok(completion.text[..end_of_whole_lines].to_owned());
    }
    Ok(completion.text)
}

fn price(scope: &Scope, prices: &Prices, client: &Client, tokens: Tokens) -> f64 {
    let usage = Usage { model: client.endpoint.model.clone(), tokens, ..Usage::default() };
    let listed = prices.cost(&usage, scope.project.env.now().timestamp_millis()).map(|price| price.usd);
    listed.unwrap_or(if client.is_local() { 0.0 } else { (tokens.input + tokens.output) as f64 * ASSUMED_PRICE })
}

pub(crate) fn stop_if_rules_changed(scope: &Scope) -> Result<()> {
    if scope.rules_have_changed() {
        return Err(Error::new("The privacy settings changed while the LLM was writing").hint("Run it again."));
    }
    Ok(())
}

/// One line of what the LLM wrote on [`Topic::Findings`].
pub(crate) struct StatedFinding<'a> {
    pub finding: Finding,
    /// In the LLM's words.
    pub statement: &'a str,
    /// The words of the session that it rests on.
    pub quote: &'a str,
}

impl<'a> StatedFinding<'a> {
    /// Reads `Decision: statement | quote`.
    pub fn parse(line: &'a str) -> Option<Self> {
        let (label, rest) = line.trim_start_matches(['-', '*', '`', ' ']).split_once(':')?;
        let (statement, quote) = rest.rsplit_once('|')?;
        let finding = match label.trim_matches('*').to_ascii_lowercase().as_str() {
            "decision" => Finding::Decision,
            "learning" => Finding::Learning,
            _ => return None,
        };
        Some(Self {
            finding,
            statement: statement.trim_matches(['*', ' ']),
            quote: quote.trim_matches([' ', '"', '`', '“', '”']),
        })
    }
}
