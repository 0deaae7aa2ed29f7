//! BERT's uncased WordPiece tokenizer, over `vocab.txt`.

use std::collections::HashMap;
use std::path::Path;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::error::{IoContext, Result};

/// The ids of `[UNK]`, `[CLS]` and `[SEP]`.
const UNKNOWN: u32 = 100;
const START: u32 = 101;
const END: u32 = 102;
/// The length that the model was trained to embed, with [`START`] and [`END`].
const MOST_TOKENS: usize = 256;
/// Far more than that many tokens take, so the rest of a text need not be read.
const MOST_BYTES: usize = MOST_TOKENS * 24;
/// BERT's own tokenizer takes a longer word for an unknown one.
const LONGEST_WORD: usize = 100;
/// The vocabulary has 30,522.
const EXPECTED_PIECES: usize = 32_000;

pub struct Vocabulary {
    /// By each piece's hash, which loads in a fraction of the time that owned strings take.
    ids: HashMap<u64, u32, foldhash::fast::RandomState>,
}

/// Where in a word a piece may stand.
#[derive(Clone, Copy)]
enum PlaceInWord {
    First = 0,
    Later = 1,
}

fn key(piece: &str, place: PlaceInWord) -> u64 {
    crate::text::hash(piece) ^ place as u64
}

impl Vocabulary {
    /// Each line is a piece, and its number is the id. One that continues a word starts with `##`.
    pub fn open(path: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(path).cannot("read", path)?;
        let mut ids = HashMap::with_capacity_and_hasher(EXPECTED_PIECES, Default::default());
        for (id, line) in (0..).zip(text.lines()) {
            match line.strip_prefix("##") {
                Some(piece) => ids.insert(key(piece, PlaceInWord::Later), id),
                None => ids.insert(key(line, PlaceInWord::First), id),
            };
        }
        Ok(Self { ids })
    }

    pub fn encode(&self, text: &str) -> Vec<u32> {
        let mut ids = vec![START];
        for word in spaced_out(&text[..text.floor_char_boundary(MOST_BYTES)]).split_whitespace() {
            if ids.len() >= MOST_TOKENS {
                break;
            }
            ids.extend(self.pieces(word).unwrap_or_else(|| vec![UNKNOWN]));
        }
        ids.truncate(MOST_TOKENS - 1);
        ids.push(END);
        ids
    }

    pub fn is_one_piece(&self, word: &str) -> bool {
        matches!(self.encode(word)[..], [START, _, END])
    }

    /// Takes the longest known piece from the front of `word`, again and again. `None` if a part of it is unknown.
    fn pieces(&self, word: &str) -> Option<Vec<u32>> {
        if word.chars().count() > LONGEST_WORD {
            return None;
        }
        let mut ids = Vec::new();
        let mut rest = word;
        while !rest.is_empty() {
            let place = if ids.is_empty() { PlaceInWord::First } else { PlaceInWord::Later };
            let mut ends = (1..=rest.len()).rev().filter(|end| rest.is_char_boundary(*end));
            let (end, id) = ends.find_map(|end| Some((end, *self.ids.get(&key(&rest[..end], place))?)))?;
            ids.push(id);
            rest = &rest[end..];
        }
        Some(ids)
    }
}

/// `text` in lower case and without accents, with spaces around each character that is a word by itself.
fn spaced_out(text: &str) -> String {
    let mut plain = String::new();
    for character in text.nfd().filter(|character| !is_dropped(*character)).flat_map(char::to_lowercase) {
        if is_ideograph(character) || is_punctuation(character) {
            plain.extend([' ', character, ' ']);
        } else {
            plain.push(character);
        }
    }
    plain
}

fn is_dropped(character: char) -> bool {
    is_combining_mark(character)
        || (character.is_control() && !character.is_whitespace())
        || matches!(character, '\u{fffd}' | '\u{200b}'..='\u{200f}' | '\u{feff}')
}

fn is_ideograph(character: char) -> bool {
    matches!(
        character,
        '\u{3400}'..='\u{4dbf}' | '\u{4e00}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{2fa1f}'
    )
}

fn is_punctuation(character: char) -> bool {
    match character {
        '¡' | '§' | '«' | '¶' | '·' | '»' | '¿' => true,
        // Dashes, quotation marks and the like.
        '\u{2010}'..='\u{2027}' | '\u{2030}'..='\u{205e}' => true,
        // Chinese and Japanese.
        '\u{3001}'..='\u{3003}' | '\u{3008}'..='\u{301f}' => true,
        '・' | '！' | '（' | '）' | '，' | '：' | '；' | '？' => true,
        _ => character.is_ascii_punctuation(),
    }
}
