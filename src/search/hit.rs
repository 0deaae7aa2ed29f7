//! One result of a search, as front ends show it.

use std::ops::Range;

use serde::Serialize;

use super::find::{self, repeats};
use super::passage::{Kind, Passage};
use super::query::Query;
use super::scope::Scope;
use super::score::Evidence;
use super::snippet;
use super::tokens::Tokenizer;
use crate::error::Result;
use crate::store::archive::session_key;
use crate::text::time;

#[derive(Debug, Clone, Serialize)]
pub struct Hit {
    /// The name of `evidence.kind`.
    #[serde(rename = "type")]
    pub kind: &'static str,
    /// A SID or a transcript's id.
    pub session: Option<String>,
    pub text: String,
    pub score: f32,
    pub date: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    pub retired: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaced_by: Option<String>,
    /// An item's rationale, context or role; a section's heading.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub detail: String,
    /// The message to open with `brain show SESSION:MESSAGE`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// The teammate whose session it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    /// Found in tool output, by a raw scan.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub raw: bool,
    /// The byte ranges of `text` that match.
    #[serde(skip)]
    pub highlights: Vec<Range<usize>>,
    #[serde(skip)]
    pub evidence: Evidence,
}

/// Makes the hits of one query.
pub(super) struct HitMaker<'a> {
    scope: &'a Scope<'a>,
    query: &'a Query,
    tokenizer: Tokenizer,
    retired: Vec<(String, Option<String>)>,
}

impl<'a> HitMaker<'a> {
    pub fn new(scope: &'a Scope<'a>, query: &'a Query, tokenizer: Tokenizer) -> Result<Self> {
        Ok(Self { scope, query, tokenizer, retired: find::retired(scope)? })
    }

    pub fn hit(&mut self, passage: Passage, score: f32, evidence: Evidence) -> Result<Hit> {
        let matches = self.query.matches(&passage.text, &mut self.tokenizer);
        let snippet = snippet::around(&passage.text, &matches, passage.kind.is_shown_whole());
        let transcript = match &passage.session {
            Some(id) if passage.kind.is_transcript() => self.scope.index.catalog.session(session_key(id))?,
            _ => None,
        };
        let is_narrative = passage.kind.is_transcript() || passage.kind == Kind::Session;
        let repeated = if is_narrative { repeats(&snippet.text, &self.retired) } else { None };
        let message = passage.message_at(snippet.at);
        let (path, line) = passage.place.unzip();
        Ok(Hit {
            kind: passage.kind.name(),
            score: (score * 1e4).round() / 1e4,
            date: passage.date.or((passage.time > 0).then(|| time::local_day(passage.time).to_string())),
            path: path.map(|path| self.scope.project.workspace.shown(path.as_ref())),
            line,
            retired: passage.retired || repeated.is_some(),
            replaced_by: passage.replaced_by.or(repeated.cloned().flatten()),
            detail: passage.detail,
            message,
            agent: transcript.as_ref().map(|session| session.agent.clone()).or(passage.facets.agent),
            author: transcript.as_ref().and_then(|session| session.author.clone()),
            title: transcript.map(|session| session.title),
            raw: passage.kind == Kind::Raw,
            session: passage.session,
            text: snippet.text,
            highlights: snippet.highlights,
            evidence,
        })
    }
}
