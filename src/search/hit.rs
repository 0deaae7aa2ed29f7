//! One result of a search, as front ends show it.

use std::ops::Range;
use std::path::PathBuf;

use serde::{Serialize, Serializer};

use super::passage::{Kind, Passage};
use super::query::Query;
use super::scope::Scope;
use super::score::{self, Evidence};
use super::snippet;
use super::tokens::Tokenizer;
use crate::document::Retirement;
use crate::error::Result;
use crate::memory::{Doubt, Retired};
use crate::store::archive::session_key;
use crate::text::normalize::key;
use crate::text::time;

#[derive(Debug, Clone, Serialize)]
pub struct Hit {
    #[serde(rename = "type", serialize_with = "as_name")]
    pub kind: Kind,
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
    /// It is a note in the draft of `session`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unsaved: bool,
    #[serde(flatten)]
    pub doubt: Doubt,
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
    /// The whole path of the Markdown file that it is from.
    #[serde(skip)]
    pub file: Option<PathBuf>,
    /// The byte ranges of `text` that match.
    #[serde(skip)]
    pub highlights: Vec<Range<usize>>,
    #[serde(skip)]
    pub evidence: Evidence,
}

fn as_name<S: Serializer>(kind: &Kind, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(kind.name())
}

/// Makes the hits of one query.
pub(super) struct HitMaker<'a> {
    scope: &'a Scope<'a>,
    query: &'a Query,
    tokenizer: Tokenizer,
    /// The keys of the retired items, from the index. Reading the brains waits until a hit has one of them.
    retired_keys: Vec<String>,
    retired: Option<Retired<'a>>,
}

impl<'a> HitMaker<'a> {
    pub fn new(scope: &'a Scope<'a>, query: &'a Query, tokenizer: Tokenizer) -> Result<Self> {
        let mut retired_keys = Vec::new();
        for source in &scope.markdown {
            retired_keys.extend(scope.index.catalog.source(*source)?.retired.iter().map(|text| key(text)));
        }
        Ok(Self { scope, query, tokenizer, retired_keys, retired: None })
    }

    /// The retired item that `text` repeats. `said_at` is in milliseconds, and 0 if unknown.
    fn repeated_by(&mut self, text: &str, said_at: i64) -> Result<Option<&'a Retirement>> {
        let text_key = key(text);
        if !self.retired_keys.iter().any(|retired| text_key.contains(retired)) {
            return Ok(None);
        }
        let scope = self.scope;
        let retired = match &self.retired {
            Some(retired) => retired,
            None => self.retired.insert(Retired::of(scope.brains()?.iter().map(|brain| &brain.model))),
        };
        Ok(retired.repeated_by(text, (said_at > 0).then(|| time::local_day(said_at))))
    }

    /// What speaks against the item that `passage` is, or against one that the `shown` part of a session quotes.
    fn doubt_about(&self, passage: &Passage, shown: &str) -> Doubt {
        let Some(place) = passage.place.as_ref().filter(|_| !passage.retired) else { return Doubt::default() };
        let doubts = || self.scope.doubts_at(place.path.as_ref());
        match passage.kind {
            Kind::Decision | Kind::Pattern | Kind::Gotcha => {
                doubts().about_in(place.path.as_ref(), &passage.text).clone()
            }
            Kind::SessionItems | Kind::Episode => doubts().about_any_in(shown).clone(),
            Kind::Source => self.scope.doubt_about_source(place.path.as_ref(), place.line as usize, &passage.text),
            _ => Doubt::default(),
        }
    }

    pub fn hit(&mut self, passage: Passage, score: f32, evidence: Evidence) -> Result<Hit> {
        let matches = self.query.matches(&passage.text, &mut self.tokenizer);
        let snippet = snippet::around(&passage.text, &matches, passage.kind.is_shown_whole());
        let transcript = match &passage.session {
            Some(id) if passage.kind.is_transcript() => self.scope.index.catalog.session(session_key(id))?,
            _ => None,
        };
        let is_narrative = passage.kind.is_transcript() || passage.kind == Kind::Session;
        let repeated = if is_narrative { self.repeated_by(&snippet.text, passage.time)? } else { None };
        let message = passage.message_at(snippet.at);
        Ok(Hit {
            kind: passage.kind,
            doubt: self.doubt_about(&passage, &snippet.text),
            score: score::rounded(score),
            date: passage.date.or((passage.time > 0).then(|| time::local_day(passage.time).to_string())),
            path: passage.place.as_ref().map(|place| self.scope.project.workspace.shown(place.path.as_ref())),
            file: passage.place.as_ref().map(|place| PathBuf::from(&place.path)),
            line: passage.place.map(|place| place.line),
            retired: passage.retired || repeated.is_some(),
            unsaved: false,
            replaced_by: passage.replaced_by.or(repeated.and_then(|old| old.replaced_by.clone())),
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
