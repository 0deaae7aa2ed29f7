//! `decisions` and `learnings`: what was recorded, and what transcripts suggest.

use std::collections::HashSet;

use chrono::NaiveDate;
use serde::Serialize;

use super::llm;
use crate::document::session::pattern_mark;
use crate::document::{Fact, Part, Session};
use crate::error::Result;
use crate::memory::load::Model;
use crate::memory::locations::Places;
use crate::search::find;
use crate::search::scope::filter::facets_of;
use crate::search::scope::{Filter, Scope};
use crate::text::normalize::key;
use crate::text::time;
use crate::transcript::digest::Quote;
use crate::transcript::extract::Finding;

#[derive(Debug, Default, Serialize)]
pub struct Known {
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub text: String,
    pub rationale: Option<String>,
    pub date: Option<NaiveDate>,
    /// A SID, or for what is unconfirmed a transcript's id.
    pub session: Option<String>,
    pub path: Option<String>,
    pub line: Option<usize>,
    pub message: Option<u32>,
    /// False for a sentence quoted from a transcript, which nobody has accepted.
    pub confirmed: bool,
    /// An LLM's wording of what `text` quotes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub generated: Option<String>,
}

/// The live items of the brains, newest first, then the candidates.
pub fn knowledge(scope: &Scope, finding: Finding, filter: &Filter, with_candidates: bool) -> Result<Vec<Known>> {
    let brains = scope.brains()?;
    let live: HashSet<String> =
        brains.iter().flat_map(|(_, model)| model.live()).map(|(_, fact)| key(&fact.text)).collect();
    let retired: Vec<(String, Option<String>)> = brains
        .iter()
        .flat_map(|(_, model)| &model.retired)
        .map(|old| (key(&old.text), None))
        .filter(|(key, _)| !live.contains(key))
        .collect();
    let mut seen: HashSet<String> = retired.iter().map(|(key, _)| key.clone()).collect();
    let mut known = Vec::new();
    for (snapshot, model) in brains {
        let (places, origins) = (Places::of(snapshot, true), model.origins());
        for (part, fact, session) in recorded(model, finding) {
            let session = session.or_else(|| origins.get(&pattern_mark(&fact.text)).copied());
            let date = session.and_then(|session| session.date).or(fact.date);
            let passes = session.map_or_else(
                || {
                    !filter.has_facets()
                        && filter.accepts_time(date.map(|date| time::local(date.into()).timestamp_millis()))
                },
                |session| {
                    filter.accepts_time(session.time().map(|time| time.timestamp_millis()))
                        && filter.accepts(&facets_of(session))
                },
            );
            let (path, line) = match (part, session) {
                (None, Some(session)) => places.session(session),
                (part, _) => places.item(part.unwrap_or(Part::Decisions), &fact.text),
            };
            if seen.insert(key(&fact.text)) && passes {
                let kind = part.map_or(if finding == Finding::Decision { "decision" } else { "discovery" }, Part::noun);
                let (rationale, path) = (
                    Some(fact.detail.clone()).filter(|detail| !detail.is_empty()),
                    Some(scope.project.workspace.shown(path)),
                );
                known.push(Known {
                    kind,
                    text: fact.text.clone(),
                    rationale,
                    date,
                    session: session.map(Session::name),
                    path,
                    line: Some(line),
                    message: None,
                    confirmed: true,
                    generated: None,
                });
            }
        }
    }
    known.sort_by_key(|item| std::cmp::Reverse(item.date));
    for session in if with_candidates { scope.transcripts(filter)? } else { Vec::new() } {
        let written = llm::generated(scope, "findings", &session.id).unwrap_or_default();
        let by_llm = written.lines().filter_map(llm::finding).map(|(finding, statement, text)| {
            (Quote { finding, text: text.to_owned(), message: 1, time: session.ended }, Some(statement.to_owned()))
        });
        let by_rule = scope.index.catalog.notes(session.key)?.quotes.into_iter().rev().map(|quote| (quote, None));
        for (quote, generated) in
            by_rule.chain(by_llm).filter(|(quote, _)| quote.finding == finding && filter.period.contains(&quote.time))
        {
            let said = key(&quote.text);
            let is_recorded = live.iter().any(|item| item.contains(' ') && said.contains(item));
            if !is_recorded && find::repeats(&quote.text, &retired).is_none() && seen.insert(said) {
                let kind = if finding == Finding::Decision { "decision" } else { "learning" };
                let date = time::from_millis(quote.time).map(|time| time.date_naive());
                known.push(Known {
                    kind,
                    text: quote.text,
                    date,
                    session: Some(session.id.clone()),
                    message: Some(quote.message),
                    generated,
                    ..Known::default()
                });
            }
        }
    }
    Ok(known)
}

/// Each item with its section, or with its entry if it stands only there. Newest first.
fn recorded(model: &Model, finding: Finding) -> Vec<(Option<Part>, &Fact, Option<&Session>)> {
    let is_decision = finding == Finding::Decision;
    let mut items: Vec<_> = model
        .live()
        .filter(|(part, _)| (*part == Part::Decisions) == is_decision)
        .map(|(part, fact)| (Some(part), fact, None))
        .collect();
    items.reverse();
    for session in &model.sessions {
        items.extend(
            if is_decision { &session.decisions } else { &session.discoveries }
                .iter()
                .map(|fact| (None, fact, Some(session))),
        );
    }
    items
}
