//! BERT's uncased WordPiece tokenizer, over `vocab.txt`.

use std::collections::HashMap;
use std::path::Path;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::error::{IoContext, Result};

const UNKNOWN: u32 = 100;
const START: u32 = 101;
const END: u32 = 102;
/// The length that the model was trained to embed.
const MOST_TOKENS: usize = 256;

/// Pieces by their hash, which loads in a fraction of the time that owned strings take.
pub struct Vocabulary(HashMap<u64, u32, foldhash::fast::RandomState>);

fn key(piece: &str, continues: bool) -> u64 {
    crate::text::hash(piece) ^ u64::from(continues)
}

fn stands_alone(c: char) -> bool {
    let is_ideograph = matches!(c, '\u{3400}'..='\u{4dbf}' | '\u{4e00}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{2fa1f}');
    let is_punctuation = matches!(c, '¡' | '§' | '«' | '¶' | '·' | '»' | '¿' | '\u{2010}'..='\u{2027}' | '\u{2030}'..='\u{205e}' | '\u{3001}'..='\u{3003}' | '\u{3008}'..='\u{301f}' | '・' | '！' | '（' | '）' | '，' | '：' | '；' | '？');
    c.is_ascii_punctuation() || is_ideograph || is_punctuation
}

impl Vocabulary {
    pub fn open(path: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(path).cannot("read", path)?;
        let mut pieces = HashMap::with_capacity_and_hasher(32_000, Default::default());
        pieces.extend(
            text.lines()
                .map(|line| line.strip_prefix("##").map_or_else(|| key(line, false), |rest| key(rest, true)))
                .zip(0..),
        );
        Ok(Self(pieces))
    }

    pub fn encode(&self, text: &str) -> Vec<u32> {
        let mut plain = String::new();
        let is_dropped = |c: char| {
            is_combining_mark(c)
                || (c.is_control() && !c.is_whitespace())
                || matches!(c, '\u{fffd}' | '\u{200b}'..='\u{200f}' | '\u{feff}')
        };
        for c in text[..text.floor_char_boundary(MOST_TOKENS * 24)]
            .nfd()
            .filter(|c| !is_dropped(*c))
            .flat_map(char::to_lowercase)
        {
            if stands_alone(c) { plain.extend([' ', c, ' ']) } else { plain.push(c) }
        }
        let pieces = plain.split_whitespace().flat_map(|word| self.pieces(word).unwrap_or_else(|| vec![UNKNOWN]));
        [START].into_iter().chain(pieces.take(MOST_TOKENS - 2)).chain([END]).collect()
    }

    /// The longest known piece, again and again.
    fn pieces(&self, word: &str) -> Option<Vec<u32>> {
        let (mut rest, mut ids) = (Some(word).filter(|word| word.chars().count() <= 100)?, Vec::new());
        while !rest.is_empty() {
            let mut ends = (1..=rest.len()).rev().filter(|end| rest.is_char_boundary(*end));
            let (end, id) = ends.find_map(|end| Some((end, *self.0.get(&key(&rest[..end], !ids.is_empty()))?)))?;
            ids.push(id);
            rest = &rest[end..];
        }
        Some(ids)
    }
}
