//! `decisions` and `learnings`: what was recorded, and what transcripts suggest.

use std::collections::HashSet;

use chrono::NaiveDate;
use serde::{Serialize, Serializer};

use super::llm;
use crate::document::{ItemKind, Listed, Session};
use crate::error::Result;
use crate::memory::items::Origins;
use crate::memory::locations::{Location, Locations};
use crate::memory::model::BrainModel;
use crate::memory::unsaved::{NoteKind, Unsaved};
use crate::memory::{Doubt, Retired, Reworded};
use crate::search::scope::filter::facets_of;
use crate::search::scope::{Filter, Scope};
use crate::search::unsaved;
use crate::store::catalog;
use crate::store::generated::Topic;
use crate::text::normalize::key;
use crate::text::time;
use crate::transcript::digest::Quote;
use crate::transcript::extract::Finding;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum KnownKind {
    Item(ItemKind),
    /// It stands only in an entry.
    Discovery,
    /// A sentence of a transcript that may be a discovery, pattern or gotcha.
    #[default]
    Learning,
}

impl KnownKind {
    pub const DECISION: KnownKind = KnownKind::Item(ItemKind::Decision);

    pub fn noun(self) -> &'static str {
        match self {
            KnownKind::Item(kind) => kind.noun(),
            KnownKind::Discovery => "discovery",
            KnownKind::Learning => "learning",
        }
    }
}

impl Serialize for KnownKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.serialize_str(self.noun())
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Known {
    #[serde(rename = "type")]
    pub kind: KnownKind,
    pub text: String,
    pub rationale: Option<String>,
    pub date: Option<NaiveDate>,
    /// A SID, or for what is unconfirmed a transcript's id.
    pub session: Option<String>,
    pub path: Option<String>,
    pub line: Option<usize>,
    /// The same as a whole path.
    #[serde(skip)]
    pub file: Option<std::path::PathBuf>,
    pub message: Option<u32>,
    /// False for a note, or a sentence quoted from a transcript, which nobody has accepted.
    pub confirmed: bool,
    /// It is a note in the draft of `session`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unsaved: bool,
    /// An LLM's wording of what `text` quotes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub generated: Option<String>,
    #[serde(flatten)]
    pub doubt: Doubt,
}

/// The live items of the brains, newest first and the outdated ones last, then the candidates.
/// With the candidates come the unsaved notes, which go first, as they are the latest.
pub fn knowledge(scope: &Scope, finding: Finding, filter: &Filter, with_candidates: bool) -> Result<Vec<Known>> {
    let brains = scope.brains()?;
    let models: Vec<&BrainModel> = brains.iter().map(|brain| &brain.model).collect();
    let retired = Retired::of(models.iter().copied());
    let mut list = List {
        scope,
        finding,
        filter,
        retired,
        reworded: Reworded::of(models.iter().copied()),
        seen: HashSet::new(),
        known: Vec::new(),
    };
    for brain in brains {
        list.add_recorded(&brain.model, &Locations::of(&brain.files));
    }
    list.known.sort_by_key(|item| (item.doubt.is_outdated(), std::cmp::Reverse(item.date)));
    if with_candidates {
        let notes = list.unsaved_notes();
        list.known.splice(..0, notes);
        let live = models.iter().flat_map(|model| &model.live).map(Listed::key);
        // One word is too little to recognise in running text.
        let live_phrases: Vec<String> = live.filter(|key| key.contains(' ')).collect();
        for transcript in scope.transcripts(filter)? {
            list.add_candidates(&transcript, &live_phrases)?;
        }
    }
    Ok(list.known)
}

struct List<'a> {
    scope: &'a Scope<'a>,
    finding: Finding,
    filter: &'a Filter,
    retired: Retired<'a>,
    reworded: Reworded<'a>,
    /// The key of each text met so far, so that it is listed once.
    seen: HashSet<String>,
    known: Vec<Known>,
}

/// Where a recorded item came from.
#[derive(Clone, Copy)]
struct Origin<'a> {
    session: Option<&'a Session>,
    /// The date on its own line.
    date: Option<NaiveDate>,
}

/// A sentence of a transcript that may be worth recording.
struct Candidate {
    quote: Quote,
    /// An LLM's wording of it.
    generated: Option<String>,
}

impl List<'_> {
    /// The items of the sections, then those that stand only in an entry. Each newest first.
    fn add_recorded(&mut self, model: &BrainModel, locations: &Locations) {
        let wants_decisions = self.finding == Finding::Decision;
        let origins = Origins::of(model);
        for item in model.live.iter().rev().filter(|item| (item.kind == ItemKind::Decision) == wants_decisions) {
            let origin = Origin { session: origins.of_live(item), date: item.date };
            self.add(KnownKind::Item(item.kind), item, origin, locations.item(item.part(), &item.text));
        }
        for session in &model.sessions {
            if wants_decisions {
                self.add_from_entry(KnownKind::DECISION, &session.decisions, session, locations);
            } else {
                self.add_from_entry(KnownKind::Discovery, &session.discoveries, session, locations);
            }
        }
    }

    fn add_from_entry(&mut self, kind: KnownKind, lines: &[impl Listed], session: &Session, locations: &Locations) {
        for listed in lines {
            if self.retired.item(listed.head()).is_none() && !self.reworded.had(listed.head()) {
                self.add(kind, listed, Origin { session: Some(session), date: None }, locations.session(session));
            }
        }
    }

    fn add(&mut self, kind: KnownKind, listed: &impl Listed, origin: Origin, location: Location) {
        if self.seen.insert(listed.key()) && self.passes_filter(origin) {
            self.known.push(Known {
                kind,
                text: listed.head().to_owned(),
                rationale: Some(listed.detail().to_owned()).filter(|detail| !detail.is_empty()),
                date: origin.session.and_then(|session| session.date).or(origin.date),
                session: origin.session.map(Session::name),
                path: Some(self.scope.project.workspace.shown(location.path)),
                line: Some(location.line),
                file: Some(location.path.to_owned()),
                confirmed: true,
                doubt: self.scope.doubts_at(location.path).about_in(location.path, listed.head()).clone(),
                ..Known::default()
            });
        }
    }

    fn passes_filter(&self, origin: Origin) -> bool {
        let filter = self.filter;
        match origin.session {
            Some(session) => {
                filter.accepts_time(session.time().map(|time| time.timestamp_millis()))
                    && filter.accepts(&facets_of(session))
            }
            // An item that was written by hand has a date at most.
            None => {
                !filter.has_facets()
                    && filter.accepts_time(origin.date.map(|date| time::local(date.into()).timestamp_millis()))
            }
        }
    }

    fn unsaved_notes(&mut self) -> Vec<Known> {
        let mut known = Vec::new();
        for project in self.scope.projects() {
            let Unsaved { notes, warning } = Unsaved::matching(project, |note| {
                self.filter.accepts_time(note.time) && self.filter.accepts(&unsaved::facets_of(note))
            });
            if let Some(warning) = warning {
                self.scope.note(warning);
            }
            for note in notes {
                let kind = match note.kind {
                    NoteKind::Item(kind) => KnownKind::Item(kind),
                    NoteKind::Discovery => KnownKind::Discovery,
                    NoteKind::Step | NoteKind::Remark | NoteKind::File => continue,
                };
                let is_wanted = (kind == KnownKind::DECISION) == (self.finding == Finding::Decision);
                if is_wanted && self.seen.insert(key(&note.text)) {
                    known.push(Known {
                        kind,
                        text: note.text,
                        rationale: Some(note.detail).filter(|detail| !detail.is_empty()),
                        date: note.date,
                        session: Some(note.session),
                        unsaved: true,
                        ..Known::default()
                    });
                }
            }
        }
        known
    }

    /// Adds the sentences of a transcript that repeat neither a live item nor a retired one.
    fn add_candidates(&mut self, transcript: &catalog::IndexedSession, live_phrases: &[String]) -> Result<()> {
        for Candidate { quote, generated } in candidates(self.scope, transcript)? {
            if quote.finding != self.finding || !self.filter.period.contains(&quote.time) {
                continue;
            }
            let said = key(&quote.text);
            let date = time::from_millis(quote.time).map(|time| time.date_naive());
            let is_recorded = live_phrases.iter().any(|phrase| said.contains(phrase));
            if !is_recorded && self.retired.repeated_by(&quote.text, date).is_none() && self.seen.insert(said) {
                self.known.push(Known {
                    kind: if self.finding == Finding::Decision { KnownKind::DECISION } else { KnownKind::Learning },
                    text: quote.text,
                    date,
                    session: Some(transcript.id.clone()),
                    message: Some(quote.message),
                    generated,
                    ..Known::default()
                });
            }
        }
        Ok(())
    }
}

/// What the rules found, newest first, then what an LLM found.
fn candidates(scope: &Scope, transcript: &catalog::IndexedSession) -> Result<Vec<Candidate>> {
    let by_rule = scope.index.catalog.notes(transcript.key)?.quotes.into_iter().rev();
    let mut candidates: Vec<Candidate> = by_rule.map(|quote| Candidate { quote, generated: None }).collect();
    let written = llm::written(scope, Topic::Findings, &transcript.id).unwrap_or_default();
    for llm::StatedFinding { finding, statement, quote: text } in written.lines().filter_map(llm::StatedFinding::parse)
    {
        let quote = Quote { finding, text: text.to_owned(), message: 1, time: transcript.ended };
        candidates.push(Candidate { quote, generated: Some(statement.to_owned()) });
    }
    Ok(candidates)
}
