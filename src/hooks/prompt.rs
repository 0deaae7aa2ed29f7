//! The prompt hook: the few memories that are closely related to a request, and usually nothing.
//!
//! The brain's items and the unsaved notes are compared with the prompt word by word, which needs no index.
//! A search then adds what is related by meaning, and what was said in earlier sessions.

use std::collections::HashSet;

use super::item::{LiveItem, first_warning};
use super::{Hook, LONGEST_ITEM, or_logged};
use crate::document::listed;
use crate::evidence::Patience;
use crate::memory::unsaved::{Note, Unsaved};
use crate::memory::{Compacted, Doubts, Hindsight};
use crate::search::find;
use crate::search::hit::Hit;
use crate::search::meaning::Mode;
use crate::search::passage::Kind;
use crate::search::query::Query;
use crate::search::request::Request;
use crate::search::scope::{Filter, Scope, ScopeOptions};
use crate::store::shown::Occasion;
use crate::text::excerpt;

const MOST_REMINDERS: usize = 3;
/// Some hits will be too weak, or this session's own.
const HITS_CONSIDERED: usize = 8;
/// The request comes first in a prompt. What follows is mostly pasted.
const PROMPT_BYTES: usize = 2000;
/// Less than this, as in "yes", has no subject.
const FEWEST_WORDS: usize = 2;

/// A word is no sign of any one item if more items have it than this, plus one for every [`ITEMS_PER_HOLDER`].
const FEW_HOLDERS: usize = 3;
const ITEMS_PER_HOLDER: usize = 20;
/// An item has to reach one of these. The fewer words it shares, the greater their part has to be.
const ENOUGH_OVERLAP: [Overlap; 2] = [Overlap { words: 3, part: 0.3 }, Overlap { words: 2, part: 0.5 }];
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

/// Each word as the terms that the index has for it.
type Words = HashSet<Vec<String>>;

/// A live item of the brain.
struct Candidate<'a> {
    live: LiveItem<'a>,
    words: Words,
}

struct Reminder {
    score: f32,
    /// Reminders with the same subject are given once in a session.
    subject: String,
    line: String,
    /// The text of the live item that it gives.
    item: Option<String>,
    is_outdated: bool,
}

/// An item or a note that shares enough words with the prompt.
struct Match<T> {
    holder: T,
    score: f32,
}

struct Overlap {
    words: usize,
    /// Of the words of the item or of the prompt, whichever has fewer.
    part: f32,
}

impl Overlap {
    fn is_enough(&self) -> bool {
        ENOUGH_OVERLAP.iter().any(|enough| self.words >= enough.words && self.part >= enough.part)
    }
}

/// Gathers the items that share words with the prompt and the strong hits of a search, labels what is doubtful, and
/// gives the best few that the session has not been told.
pub(super) fn reminders(hook: &mut Hook) -> String {
    let prompt = hook.input.prompt();
    // In a query, quotes would ask for an exact phrase.
    let prompt = prompt[..prompt.floor_char_boundary(PROMPT_BYTES)].replace(['"', '“', '”'], " ");
    let asked = words_of(&prompt);
    if asked.len() < FEWEST_WORDS || prompt.starts_with('/') {
        return String::new();
    }
    let models = hook.project.brain_models(None);
    let items: Vec<Candidate> =
        LiveItem::all(&models).map(|live| Candidate { live, words: words_of(&live.item.text) }).collect();

    let mut notes = Unsaved::beside(hook.project, &models).notes;
    notes.retain(|note| !hook.has_made(note));
    let words_of_notes: Vec<Words> = notes.iter().map(|note| words_of(&note.text)).collect();

    let matches = sharing_words(items.iter().map(|item| (item.live, &item.words)).collect(), &asked);
    let matching_notes = sharing_words(notes.iter().zip(&words_of_notes).collect(), &asked);
    let scope = hook.scope(ScopeOptions { searches: true, ..ScopeOptions::default() });
    let mut hits = scope.as_ref().map(|scope| search(scope, &prompt)).unwrap_or_default();
    hits.retain(|hit| {
        let is_own = hit.session.as_deref() == Some(hook.input.session());
        !is_own && is_current_memory(hit, &items) && is_strong(hit, asked.len())
    });
    if matches.is_empty() && matching_notes.is_empty() && hits.is_empty() {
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
        || items.iter().any(|live| live.live.item.marks.former_hashes().next().is_some());
    let whole =
        if may_need_labels && !hits.is_empty() { hook.project.brain_models_with(Compacted::All) } else { Vec::new() };
    let hindsight = Hindsight::of(&whole, doubts);
    let mut reminders: Vec<Reminder> = matches.iter().map(|found| of_item(found.holder, found.score, doubts)).collect();
    reminders.extend(matching_notes.iter().map(|found| of_note(found.holder, found.score)));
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
    let mut lines = String::new();
    for reminder in &reminders {
        if hook.tell(&reminder.subject) {
            lines += &format!("- {}\n", reminder.line);
        }
    }
    if lines.is_empty() {
        return lines;
    }
    format!("{}Recorded in earlier sessions, and related to this request:\n{lines}", first_warning(&models, doubts))
}

fn words_of(text: &str) -> Words {
    Query::parse(text).clauses.into_iter().map(|clause| clause.terms).collect()
}

fn sharing_words<T>(items: Vec<(T, &Words)>, asked: &Words) -> Vec<Match<T>> {
    let most_holders = FEW_HOLDERS + items.len() / ITEMS_PER_HOLDER;
    let holders = |word: &Vec<String>| items.iter().filter(|(_, words)| words.contains(word)).count();
    let telling: HashSet<&Vec<String>> = asked.iter().filter(|word| holders(word) <= most_holders).collect();
    let mut matches = Vec::new();
    for (holder, words) in items {
        let shared = words.iter().filter(|word| telling.contains(word)).count();
        let overlap = Overlap { words: shared, part: shared as f32 / words.len().min(asked.len()).max(1) as f32 };
        if overlap.is_enough() {
            matches.push(Match { holder, score: 1.0 + overlap.part });
        }
    }
    matches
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
fn is_current_memory(hit: &Hit, items: &[Candidate]) -> bool {
    match hit.kind {
        _ if hit.retired => false,
        Kind::Decision | Kind::Pattern | Kind::Gotcha => live_item(hit, items).is_some(),
        Kind::Discovery | Kind::Session => true,
        other => other.is_transcript(),
    }
}

fn live_item<'a>(hit: &Hit, items: &[Candidate<'a>]) -> Option<LiveItem<'a>> {
    items.iter().map(|candidate| candidate.live).find(|live| live.item.text == hit.text)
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
