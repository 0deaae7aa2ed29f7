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
use crate::store::generated::Generated;
use crate::store::{generated, state};
use crate::text::{hash, time};
use crate::transcript::extract::Finding;
use crate::transcript::prices::Prices;
use crate::transcript::{Millis, Tokens, Usage};

/// A subject is written again no sooner than this, however its input changes.
const PERIOD: Millis = 10 * 60_000;
const MOST_TOKENS: u32 = 600;
/// What a remote model without a price is taken to cost per token, so that the cap still holds.
const ASSUMED_PRICE: f64 = 30e-6;

/// What a text is about.
pub(crate) struct Subject<'a> {
    pub kind: &'a str,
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

/// What the LLM wrote about a `summary`, `findings`, `error`, `episode` or `day`, if it has.
pub fn generated(scope: &Scope, kind: &str, subject: &str) -> Option<String> {
    scope.settings.chat.as_ref()?;
    let stored = generated::read(&generated::path(&scope.project.env.sidecar, kind, subject))?;
    Some(stored.text).filter(|text| !text.is_empty())
}

fn ledger(scope: &Scope) -> (PathBuf, String) {
    (
        scope.project.env.sidecar.state().join("llm-spend.json"),
        time::local_day(scope.project.env.now().timestamp_millis()).to_string(),
    )
}

pub fn spent_today(scope: &Scope) -> Option<Spent> {
    let (path, today) = scope.settings.chat.as_ref().map(|_| ledger(scope))?;
    Some(state::read::<Ledger>(&path).ok()?.days.remove(&today).unwrap_or_default())
}

/// Writes about a subject unless the cache will do. Returns whether it did.
pub(crate) fn write(
    scope: &Scope,
    client: &Client,
    subject: Subject,
    instructions: &str,
    input: &str,
    keep: impl Fn(String) -> String,
) -> Result<bool> {
    let home = &scope.project.env.sidecar;
    let now = scope.project.env.now().timestamp_millis();
    let path = generated::path(home, subject.kind, subject.name);
    let digest = hash(format!("{} {instructions} {input}", client.endpoint.model));
    // One request at a time, so that two processes cannot both spend the last of the cap.
    let _lock = files::lock(&home.state().join("llm.lock"))?;
    let old = generated::read(&path).unwrap_or_default();
    if old.input == digest || (now - old.written).abs() < PERIOD {
        return Ok(false);
    }
    let prices = Prices::load(&scope.project.price_files())?;
    let price = |(input, output): (u64, u64)| {
        let listed = prices.cost(&Usage {
            model: client.endpoint.model.clone(),
            tokens: Tokens { input, output, ..Tokens::default() },
            ..Usage::default()
        });
        listed.unwrap_or(if client.is_local() { 0.0 } else { (input + output) as f64 * ASSUMED_PRICE })
    };
    let (ledger_path, today) = ledger(scope);
    let mut ledger = state::read::<Ledger>(&ledger_path)?;
    let (spent, most) = (
        ledger.days.entry(today).or_default(),
        ((instructions.len() + input.len()) as u64 / 2, u64::from(MOST_TOKENS)),
    );
    if spent.usd + price(most) > client.endpoint.daily_cap_usd {
        return Err(Error::new(format!("The LLM's daily cap of ${:.2} is reached", client.endpoint.daily_cap_usd))
            .hint("Wait for tomorrow, or raise `chat.daily_cap_usd`."));
    }
    stop_if_rules_changed(scope)?;
    let completion = client.complete(instructions, input, MOST_TOKENS)?;
    let tokens = completion.tokens.unwrap_or(most);
    *spent = Spent {
        usd: spent.usd + price(tokens),
        requests: spent.requests + 1,
        tokens: spent.tokens + tokens.0 + tokens.1,
    };
    state::write(home, &ledger_path, &ledger, Durability::Synced)?;
    // Of an answer that was cut off, only the whole lines are kept.
    let text = if completion.was_cut_off {
        completion.text.rsplit_once('\n').unwrap_or_default().0.to_owned()
    } else {
        completion.text
    };
    stop_if_rules_changed(scope)?;
    let written = Generated { input: digest, written: now, text: keep(text), sessions: Some(subject.sessions) };
    generated::write(home, &path, &scope.redactor.clean(written))?;
    // New rules that came just now may have cleaned the folder before this file was in it.
    if let Err(changed) = stop_if_rules_changed(scope) {
        files::remove_if_present(&path).cannot("delete", &path)?;
        return Err(changed);
    }
    Ok(true)
}

fn stop_if_rules_changed(scope: &Scope) -> Result<()> {
    if scope.rules_have_changed() {
        return Err(Error::new("The privacy settings changed while the LLM was writing").hint("Run it again."));
    }
    Ok(())
}

/// Reads `Decision: statement | quote`.
pub(crate) fn finding(line: &str) -> Option<(Finding, &str, &str)> {
    let (label, rest) = line.trim_start_matches(['-', '*', '`', ' ']).split_once(':')?;
    let (statement, quote) = rest.rsplit_once('|')?;
    let kind = [("decision", Finding::Decision), ("learning", Finding::Learning)]
        .into_iter()
        .find(|(name, _)| label.trim_matches('*').eq_ignore_ascii_case(name))?
        .1;
    Some((kind, statement.trim_matches(['*', ' ']), quote.trim_matches([' ', '"', '`', '“', '”'])))
}
