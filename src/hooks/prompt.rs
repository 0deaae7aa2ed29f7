//! The prompt hook: the few memories that are closely related to a request, and usually nothing.
//!
//! The brain's items and the unsaved notes are compared with the prompt word by word, which needs no index.
//! A search then adds what is related by meaning, and what was said in earlier sessions.

use std::collections::HashSet;

use super::item::{LiveItem, first_warning};
use super::{Hook, LONGEST_ITEM, News, or_logged};
use crate::document::{Session, listed};
use crate::evidence::Patience;
use crate::memory::model::BrainModel;
use crate::memory::unsaved::{Note, Unsaved};
use crate::memory::{Compacted, Doubts, Hindsight};
use crate::search::cues::{self, Cued};
use crate::search::find;
use crate::search::hit::Hit;
use crate::search::meaning::Mode;
use crate::search::passage::Kind;
use crate::search::request::Request;
use crate::search::scope::{Filter, Scope, ScopeOptions};
use crate::store::shown::Occasion;
use crate::text::excerpt;

const MOST_REMINDERS: usize = cues::request::MOST;
/// Some hits will be too weak, or this session's own.
const HITS_CONSIDERED: usize = 8;
/// The request comes first in a prompt. What follows is mostly pasted.
const PROMPT_BYTES: usize = 2000;
/// Less than this, as in "yes", has no subject.
const FEWEST_WORDS: usize = 2;

/// Earlier sessions say what an item is about in other words. A longer log takes too long to read.
const MOST_SESSIONS_READ: u32 = 300;
/// Items that share words with the prompt score above 1, and so go before every hit.
const BEST_SCORE_OF_HIT: f32 = 0.99;

/// What a hit needs in order to be mentioned.
struct Bar {
    /// A similarity of meaning that is enough alone.
    meaning: f32,
    /// The words that a prompt must have for a match by words to count.
    words_asked: usize,
}

const BAR_FOR_SAVED: Bar = Bar { meaning: 0.5, words_asked: 3 };
/// There is far more of what was merely said, so more of it matches by chance.
const BAR_FOR_SAID: Bar = Bar { meaning: 0.62, words_asked: 4 };
/// A match by words has to cover this much of the prompt, and must not be further from it in meaning than this.
const ENOUGH_COVERAGE: f32 = 0.8;
const LEAST_MEANING: f32 = 0.35;

struct Reminder {
    score: f32,
    /// Reminders with the same subject are given once in a session.
    subject: String,
    line: String,
    /// The text of the live item that it gives.
    item: Option<String>,
    is_outdated: bool,
}

/// Gathers the items that share words with the prompt and the strong hits of a search, labels what is doubtful, and
/// gives the best few that the session has not been told.
pub(super) fn reminders(hook: &mut Hook) -> String {
    let prompt = hook.input.prompt();
    let prompt = prompt.trim_start();
    // In a query, quotes would ask for an exact phrase.
    let prompt = prompt[..prompt.floor_char_boundary(PROMPT_BYTES)].replace(['"', '“', '”'], " ");
    let mut request = cues::request::Request::new(&prompt);
    if request.words() < FEWEST_WORDS || prompt.starts_with('/') {
        return String::new();
    }
    let mut models = hook.project.brain_models(None);
    let has_unread = |model: &BrainModel| model.session_count as usize > model.sessions.len();
    if models.iter().any(has_unread) && models.iter().all(|model| model.session_count <= MOST_SESSIONS_READ) {
        models = hook.project.brain_models_with(Compacted::All);
    }
    let items: Vec<LiveItem> = LiveItem::all(&models).collect();
    let mut notes = Unsaved::beside(hook.project, &models).notes;
    notes.retain(|note| !hook.has_made(note));

    let sessions: Vec<&Session> = models.iter().flat_map(|model| &model.sessions).collect();
    let matches = request.related(&Vec::from_iter(items.iter().map(|live| live.item)), &notes, &sessions);
    let scope = hook.scope(ScopeOptions { searches: true, ..ScopeOptions::default() });
    let mut hits = scope.as_ref().map(|scope| search(scope, &prompt)).unwrap_or_default();
    hits.retain(|hit| {
        let is_own = hit.session.as_deref() == Some(hook.input.session());
        !is_own && is_current_memory(hit, &items) && is_strong(hit, request.words())
    });
    if matches.is_empty() && hits.is_empty() {
        return String::new();
    }

    // The search may have worked the doubts out already.
    let doubts = match &scope {
        Some(scope) => scope.doubts_at(hook.project.workspace.base()),
        None => &Doubts::of(hook.project, &models, Patience::Hook),
    };
    // A hit may be of a compacted session. Those are read only when one may need a label.
    let may_need_labels = doubts.any_is_outdated()
        || models.iter().any(|model| !model.retired.is_empty())
        || items.iter().any(|live| live.item.marks.former_hashes().next().is_some());
    let whole =
        if may_need_labels && !hits.is_empty() { hook.project.brain_models_with(Compacted::All) } else { Vec::new() };
    let hindsight = Hindsight::of(&whole, doubts);
    let mut reminders = Vec::new();
    for Cued { at, score } in matches {
        let score = 1.0 + score;
        reminders.push(match items.get(at) {
            Some(item) => of_item(*item, score, doubts),
            None => of_note(&notes[at - items.len()], score),
        });
    }
    for hit in &hits {
        let score = hit.score.min(BEST_SCORE_OF_HIT);
        reminders.push(match live_item(hit, &items) {
            Some(item) => of_item(item, score, doubts),
            None => of_history(hit, score, &hindsight),
        });
    }
    reminders
        .sort_by(|first, second| first.is_outdated.cmp(&second.is_outdated).then(second.score.total_cmp(&first.score)));
    let mut subjects = HashSet::new();
    reminders.retain(|reminder| subjects.insert(reminder.subject.clone()));

    reminders.truncate(MOST_REMINDERS);
    // An item counts even if the session was told it before, as the prompt called for it.
    hook.project.count_shown(Occasion::Served, reminders.iter().filter_map(|reminder| reminder.item.as_deref()));
    let heading = first_warning(&models, doubts) + "Recorded in earlier sessions, and related to this request:";
    hook.list(&heading, reminders.into_iter().map(|reminder| News { subject: reminder.subject, line: reminder.line }))
}

fn search(scope: &Scope, prompt: &str) -> Vec<Hit> {
    // An endpoint is never waited for.
    let mode = scope.settings.embeddings.as_ref().map(|_| Mode::Keyword);
    let filter = Filter::default();
    // The notes have been compared with the prompt already.
    let request = Request { limit: HITS_CONSIDERED, leaves_out_unsaved: true, ..Request::new(prompt, &filter) };
    or_logged("a search", find::search_in(scope, mode, &request)).unwrap_or_default()
}

/// The index may be behind, so an item counts only while the brain still has it.
fn is_current_memory(hit: &Hit, items: &[LiveItem]) -> bool {
    match hit.kind {
        _ if hit.retired => false,
        Kind::Decision | Kind::Pattern | Kind::Gotcha => live_item(hit, items).is_some(),
        Kind::Discovery | Kind::Session => true,
        other => other.is_transcript(),
    }
}

fn live_item<'a>(hit: &Hit, items: &[LiveItem<'a>]) -> Option<LiveItem<'a>> {
    items.iter().copied().find(|live| live.item.text == hit.text)
}

fn is_strong(hit: &Hit, words_asked: usize) -> bool {
    let bar = if hit.kind.is_transcript() { BAR_FOR_SAID } else { BAR_FOR_SAVED };
    let meaning = hit.evidence.meaning;
    let by_meaning = meaning.is_some_and(|meaning| meaning >= bar.meaning);
    let by_words = hit.evidence.coverage >= ENOUGH_COVERAGE
        && words_asked >= bar.words_asked
        && meaning.is_none_or(|meaning| meaning >= LEAST_MEANING);
    by_meaning || by_words
}

fn of_item(live: LiveItem, score: f32, doubts: &Doubts) -> Reminder {
    let is_outdated = live.is_outdated(doubts);
    Reminder {
        score,
        subject: live.subject(doubts),
        line: live.line(doubts),
        item: Some(live.item.text.clone()),
        is_outdated,
    }
}

fn of_note(note: &Note, score: f32) -> Reminder {
    Reminder { score, subject: note.sentence(), line: note.line(LONGEST_ITEM), item: None, is_outdated: false }
}

/// Of something that a session recorded or said, and that is no item.
fn of_history(hit: &Hit, score: f32, hindsight: &Hindsight) -> Reminder {
    let label = hit.session.as_deref().and_then(|name| hindsight.label(name));
    let label = label.map(|label| format!(" ({label})")).unwrap_or_default();
    let transcript = hit.session.as_ref().filter(|_| hit.kind.is_transcript());
    let line = match transcript {
        Some(id) => format!("said in session {id}, unconfirmed{label}: {}", hit.text),
        None => format!("{}{label}: {}", hit.kind.name(), listed::sentence(&hit.text, &hit.detail)),
    };
    let subject = transcript.unwrap_or(&hit.text).clone();
    Reminder { score, subject, line: excerpt(&line, LONGEST_ITEM), item: None, is_outdated: false }
}
