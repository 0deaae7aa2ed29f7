//! Searches the unsaved notes. They are few and change often, so they are read for each query and never indexed.

use super::hit::Hit;
use super::meaning::Meaning;
use super::passage::{Facets, Kind};
use super::query::{ClauseSet, Match, Query};
use super::rank::{Ranking, TextFacts};
use super::request::Request;
use super::scope::Scope;
use super::tokens::Tokenizer;
use super::{score, snippet};
use crate::document::ItemKind;
use crate::error::Result;
use crate::memory::Doubt;
use crate::memory::unsaved::{Note, NoteKind, Unsaved};
use crate::models::embed::cosine;
use crate::text::mentions::mentioned_paths;

/// A search by meaning alone embeds the notes while the user waits, so it takes only this many of the latest.
const MOST_EMBEDDED: usize = 100;

/// The notes that a request may find.
pub(super) struct Notes(Vec<Note>);

impl Notes {
    /// Those that pass the filters and, unless only meaning counts, have a word of `query`.
    pub fn read(scope: &Scope, request: &Request, query: &Query) -> Self {
        let mut notes = Vec::new();
        if request.leaves_out_unsaved || request.within.is_some() {
            return Self(notes);
        }
        let mut tokenizer = Tokenizer::default();
        for project in scope.projects() {
            let unsaved = Unsaved::matching(project, |note| {
                kind_of(note).is_in(request.kinds)
                    && request.filter.accepts_time(note.time)
                    && request.filter.accepts(&facets_of(note))
                    && (request.ignores_words || !query.matches(&searched_text(note), &mut tokenizer).is_empty())
            });
            notes.extend(unsaved.notes);
            if let Some(warning) = unsaved.warning {
                scope.note(warning);
            }
        }
        Self(notes)
    }

    /// The clauses of `query` that any of them has.
    pub fn clauses_of(&self, query: &Query) -> ClauseSet {
        let mut tokenizer = Tokenizer::default();
        let matches = self.0.iter().flat_map(|note| query.matches(&searched_text(note), &mut tokenizer));
        matches.fold(0, |clauses, found| clauses | 1 << found.clause)
    }

    /// Scores each note as a passage of the index would be.
    pub fn hits(self, request: &Request, query: &Query, ranking: &Ranking, by: Option<&Meaning>) -> Result<Vec<Hit>> {
        let cosines = match by.filter(|_| request.ignores_words) {
            Some(meaning) => self.cosines(meaning)?,
            None => Vec::new(),
        };
        let words: Vec<usize> = query.primary_indexes().collect();
        let mut tokenizer = Tokenizer::default();
        let mut hits = Vec::new();
        for (index, note) in self.0.into_iter().enumerate() {
            let text = searched_text(&note);
            let matches = query.matches(&text, &mut tokenizer);
            let facts = TextFacts {
                kind: kind_of(&note),
                matches: &matches,
                length: tokenizer.tokens(&text).len() as u32,
                time: note.time,
                cosine: cosines.get(index).copied(),
            };
            let Some(evidence) = ranking.evidence_on(&facts) else { continue };
            let as_if_saved = score::of_group(evidence.score(by.is_some()), 0.0, evidence.coverage)
                + score::of_proximity(snippet::proximity(&words, &matches));
            hits.push(hit(note, &matches, score::of_unsaved(as_if_saved), evidence));
        }
        Ok(hits)
    }

    fn cosines(&self, meaning: &Meaning) -> Result<Vec<f32>> {
        let texts: Vec<String> = self.0.iter().take(MOST_EMBEDDED).map(Note::sentence).collect();
        let mut cosines = Vec::new();
        for batch in texts.chunks(meaning.embedder.batch_size()) {
            cosines.extend(meaning.embedder.embed(batch)?.iter().map(|vector| cosine(vector, &meaning.vector)));
        }
        Ok(cosines)
    }
}

/// It starts with the note's own text, so that a match has the same place in both.
fn searched_text(note: &Note) -> String {
    format!("{}\n{}", note.sentence(), note.about.join(" "))
}

fn kind_of(note: &Note) -> Kind {
    match note.kind {
        NoteKind::Item(ItemKind::Decision) => Kind::Decision,
        NoteKind::Item(ItemKind::Pattern) => Kind::Pattern,
        NoteKind::Item(ItemKind::Gotcha) => Kind::Gotcha,
        NoteKind::Discovery => Kind::Discovery,
        NoteKind::Step => Kind::Step,
        NoteKind::Remark => Kind::Session,
        NoteKind::File => Kind::KeyFile,
    }
}

pub fn facets_of(note: &Note) -> Facets {
    let details = note.details.clone();
    let mut files = [note.files.as_slice(), &note.about].concat();
    files.extend(mentioned_paths(&note.text).map(str::to_owned));
    Facets { task: details.task, agent: details.agent, branches: Vec::from_iter(details.branch), files }
}

fn hit(note: Note, matches: &[Match], score: f32, evidence: score::Evidence) -> Hit {
    // A note cannot be opened anywhere else, so it is shown whole.
    let snippet = snippet::around(&note.text, matches, true);
    Hit {
        kind: evidence.kind,
        session: Some(note.session),
        text: snippet.text,
        score: score::rounded(score),
        date: note.date.map(|date| date.to_string()),
        path: None,
        file: None,
        line: None,
        retired: false,
        unsaved: true,
        doubt: Doubt::default(),
        replaced_by: None,
        detail: note.detail,
        message: None,
        agent: note.details.agent,
        title: None,
        author: None,
        raw: false,
        highlights: snippet.highlights,
        evidence,
    }
}
