//! The items and notes that bear on what the user asks for.

use std::collections::HashMap;

use super::shelf::{Cue, Entry, Overlap};
use super::{Cued, best};
use crate::document::session::text_hash;
use crate::document::{Item, Session};
use crate::memory::unsaved::{FILES_OF_SMALL_SESSION, Note};
use crate::text::word_list::is_listed;

/// With one of these, a request reports that something goes wrong.
const WORDS_OF_TROUBLE: &str = "why bug bugs debug broken breaks broke fail fails failing failed crash crashes hangs wrong \
    flaky unexpectedly still doesn't isn't won't can't never missing stuck regression investigate";
/// With one of these, it asks to be told or given something, and changes nothing.
const OPENINGS_OF_LOOKUP: &str = "who what which when where list count grep show explain describe summarise summarize \
    draft draw proofread translate thanks";
/// A longer request shares more words by chance, so its bar rises.
const USUAL_WORDS: f32 = 16.0;
/// An item that has most of a request's words needs no more than this. In a large brain, half of a short request is
/// shared by chance.
const BAR_FOR_MOST_OF_REQUEST: f32 = 0.7;
/// Once one item is over the bar, those that score this part of it come too.
const PART_OF_BEST: f32 = 0.5;
pub const MOST: usize = 5;

/// What a request is for. The more an item could save, the less evidence it needs.
#[derive(Debug, PartialEq)]
enum Intent {
    Trouble,
    Change,
    Lookup,
}

impl Intent {
    fn of(prompt: &str) -> Self {
        let prompt = prompt.to_lowercase().replace('’', "'");
        let mut words = prompt.split(|next: char| !next.is_alphabetic() && next != '\'');
        if words.clone().any(|word| is_listed(word, WORDS_OF_TROUBLE)) {
            Self::Trouble
        } else if prompt.starts_with("how many") || words.next().is_some_and(|word| is_listed(word, OPENINGS_OF_LOOKUP))
        {
            Self::Lookup
        } else {
            Self::Change
        }
    }

    /// What the best item has to score. One word that no other item has gives about 1.
    fn bar(&self) -> f32 {
        match self {
            Self::Trouble => 0.95,
            Self::Change => 1.25,
            Self::Lookup => 2.3,
        }
    }
}

/// A request, made ready to be compared.
pub struct Request {
    cue: Cue,
    bar: f32,
}

impl Request {
    pub fn new(prompt: &str) -> Self {
        let mut cue = Cue::default();
        cue.add(prompt, 1.0);
        Self { bar: Intent::of(prompt).bar() * (cue.words() as f32 / USUAL_WORDS).sqrt().max(1.0), cue }
    }

    /// How many words it has that say something.
    pub fn words(&self) -> usize {
        self.cue.words()
    }

    /// The best of `items` and `notes`, whose positions follow on those of the items. The summary and files of the
    /// session that recorded an item say what it is about in other words, and count a little.
    pub fn related(&mut self, items: &[&Item], notes: &[Note], sessions: &[&Session]) -> Vec<Cued> {
        let mut recorded_in = HashMap::new();
        for (at, session) in sessions.iter().enumerate() {
            recorded_in.extend(session.recorded_hashes().map(|hash| (hash, at)));
        }
        let of_item = |item: &&Item| Entry::of_item(item, recorded_in.get(&text_hash(&item.text)).copied());
        let of_note = |note: &Note| Entry { text: note.sentence(), background: None };
        let entries: Vec<Entry> = items.iter().map(of_item).chain(notes.iter().map(of_note)).collect();
        let backgrounds: Vec<String> = sessions.iter().map(|session| background(session)).collect();

        let overlaps = self.cue.compare(&entries, &backgrounds);
        let words_asked = self.words();
        let is_convincing = |overlap: &Overlap| {
            let is_most_of_request = overlap.words >= 2 && overlap.words * 3 >= words_asked * 2;
            overlap.score >= if is_most_of_request { self.bar.min(BAR_FOR_MOST_OF_REQUEST) } else { self.bar }
        };
        if !overlaps.iter().any(is_convincing) {
            return Vec::new();
        }
        best(
            overlaps.iter().enumerate().map(|(at, overlap)| Cued { at, score: overlap.score }).collect(),
            MOST,
            PART_OF_BEST,
        )
    }
}

fn background(session: &Session) -> String {
    if session.files.len() > FILES_OF_SMALL_SESSION {
        return session.summary.clone();
    }
    session.files.iter().fold(session.summary.clone(), |text, file| text + " " + &file.path)
}
