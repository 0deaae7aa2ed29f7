//! Whether a version of a Markdown file states a claim. Only letters and digits count, so that wrapping, escapes,
//! markup and marks make no difference.

use std::rc::Rc;

use foldhash::HashMap;
use memchr::memmem::Finder;

use crate::evidence::Claim;
use crate::git::ObjectId;
use crate::privacy::secrets::REDACTED;

/// The shelf is cleared when it holds this many bytes.
const SHELF_BYTES: usize = 128 << 20;
/// What a writer may put in place of a sign or a line break.
const ESCAPES: [&str; 6] = ["&lt;", "&gt;", "&amp;", "&quot;", "<br>", "<br/>"];
const CONFIRMED: &str = "confirmed";

/// The letters of a file, without those of its comments.
#[derive(Default)]
pub struct Notes {
    letters: Vec<u8>,
    confirmations: Vec<Stamped>,
}

/// A comment that confirms an item. Offsets count the file's letters.
struct Stamped {
    /// The comment's own letters, which start with [`CONFIRMED`] and the date.
    letters: Vec<u8>,
    at: usize,
    /// Where the list item, row or paragraph that it stands in starts.
    block: usize,
}

impl Notes {
    pub fn of(text: &str) -> Self {
        let mut notes = Self { letters: Vec::with_capacity(text.len()), confirmations: Vec::new() };
        let mut block = 0;
        for line in text.lines() {
            if starts_block(line) {
                block = notes.letters.len();
            }
            let mut rest = line;
            while let Some((before, comment, after)) = around_comment(rest) {
                push_letters(before, &mut notes.letters);
                let letters = letters_of(comment);
                if letters.starts_with(CONFIRMED.as_bytes()) {
                    notes.confirmations.push(Stamped { letters, at: notes.letters.len(), block });
                }
                rest = after;
            }
            push_letters(rest, &mut notes.letters);
        }
        notes
    }
}

fn around_comment(line: &str) -> Option<(&str, &str, &str)> {
    memchr::memchr(b'<', line.as_bytes())?;
    let (before, rest) = line.split_once("<!--")?;
    let (comment, after) = rest.split_once("-->")?;
    Some((before, comment, after))
}

/// An indented line goes on with the item above it.
fn starts_block(line: &str) -> bool {
    let after_number = line.trim_start_matches(|first: char| first.is_ascii_digit());
    line.is_empty()
        || ["- ", "* ", "+ ", "|", "#"].iter().any(|marker| line.starts_with(marker))
        || (after_number.len() < line.len() && after_number.starts_with(['.', ')']))
}

fn letters_of(text: &str) -> Vec<u8> {
    let mut letters = Vec::new();
    push_letters(text, &mut letters);
    letters
}

fn push_letters(text: &str, letters: &mut Vec<u8>) {
    let bytes = text.as_bytes();
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        if byte.is_ascii_alphanumeric() || !byte.is_ascii() {
            letters.push(byte.to_ascii_lowercase());
        } else if matches!(byte, b'&' | b'<') {
            at += ESCAPES.iter().find(|escape| text[at..].starts_with(**escape)).map_or(0, |escape| escape.len() - 1);
        }
        at += 1;
    }
}

/// What to look for on behalf of one claim.
pub struct Wording {
    /// Its text and reason, which a file may part with words of its own. A hidden secret parts them too.
    pieces: Vec<Finder<'static>>,
    confirmation: Option<Vec<u8>>,
}

impl Wording {
    pub fn of(claim: &Claim) -> Self {
        let pieces = [&claim.text, &claim.reason].into_iter().flat_map(|part| part.split(REDACTED));
        let pieces = pieces.map(|piece| Notes::of(piece).letters).filter(|letters| !letters.is_empty());
        Self {
            pieces: pieces.map(|letters| Finder::new(&letters).into_owned()).collect(),
            confirmation: claim.confirmation.as_ref().map(|given| letters_of(&format!("{CONFIRMED}{}", given.date))),
        }
    }

    pub fn is_in(&self, notes: &Notes) -> bool {
        !self.pieces.is_empty()
            && self.pieces.iter().all(|piece| piece.find(&notes.letters).is_some())
            && self.confirmation.as_ref().is_none_or(|wanted| self.is_confirmed_in(notes, wanted))
    }

    /// Whether such a comment stands in the same block as the claim's words, and after their start.
    fn is_confirmed_in(&self, notes: &Notes, wanted: &[u8]) -> bool {
        let first = &self.pieces[0];
        let length = first.needle().len();
        let is_on_the_claim = |stamped: &Stamped| {
            let start = stamped.block.saturating_sub(length - 1);
            first.find(&notes.letters[start..notes.letters.len().min(stamped.at + length - 1)]).is_some()
        };
        notes.confirmations.iter().any(|stamped| stamped.letters.starts_with(wanted) && is_on_the_claim(stamped))
    }
}

/// The versions that have been read.
#[derive(Default)]
pub struct Shelf {
    by_blob: HashMap<ObjectId, Rc<Notes>>,
    bytes: usize,
}

impl Shelf {
    pub fn get(&self, blob: ObjectId) -> Option<Rc<Notes>> {
        self.by_blob.get(&blob).cloned()
    }

    pub fn put(&mut self, blob: ObjectId, notes: Rc<Notes>) {
        if self.bytes > SHELF_BYTES {
            *self = Self::default();
        }
        self.bytes += notes.letters.len();
        self.by_blob.insert(blob, notes);
    }
}
