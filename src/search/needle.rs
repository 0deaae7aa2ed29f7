//! A quick look for a word in raw JSON, which says where parsing is worth its cost.

use std::io::Read;

use regex::bytes::{Match, Regex, RegexBuilder};

use super::tokens::stem;

/// This much of a word is enough to rule out nearly every file.
const LONGEST: usize = 32;
/// The end of each chunk is searched again with the next, so that a word across their border is found.
const OVERLAP: usize = 512;

/// The longest plain piece of a word, in any case, as it is or as JSON escapes it.
#[derive(Clone)]
pub struct Needle {
    pattern: Regex,
    /// `None` where the bytes around a match say nothing: in other scripts, and for a piece that was cut.
    term: Option<String>,
}

impl Needle {
    pub fn of(word: &str) -> Option<Self> {
        let pieces = word.split(|character: char| !character.is_alphanumeric());
        let piece = pieces.max_by_key(|piece| piece.len()).filter(|piece| !piece.is_empty())?;
        let pattern: String = piece.chars().take(LONGEST).map(pattern_for).collect();
        let pattern = RegexBuilder::new(&pattern).case_insensitive(true).unicode(!piece.is_ascii()).build().ok()?;
        let term = (piece.is_ascii() && piece.len() <= LONGEST).then(|| stem(piece));
        Some(Self { pattern, term })
    }

    /// Whether `bytes` may have the word as a word, and not only inside another.
    pub fn occurs(&self, bytes: &[u8]) -> bool {
        self.pattern.find_iter(bytes).any(|found| self.term.as_ref().is_none_or(|term| is_word(bytes, found, term)))
    }

    pub fn occurs_in(&self, mut file: impl Read, buffer: &mut [u8]) -> bool {
        let mut kept = 0;
        while let Some(read) = file.read(&mut buffer[kept..]).ok().filter(|read| *read > 0) {
            let end = kept + read;
            if self.occurs(&buffer[..end]) {
                return true;
            }
            kept = end.min(OVERLAP);
            buffer.copy_within(end - kept..end, 0);
        }
        false
    }
}

/// A pattern for a letter or digit as it is, or as JSON escapes it.
fn pattern_for(character: char) -> String {
    if character.is_ascii() {
        return character.to_string();
    }
    let escaped: String = character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!(r"\\u{unit:04x}")).collect();
    format!("(?:{character}|{escaped})")
}

/// Whether `found` starts a word, and that word has the stem `term`.
fn is_word(bytes: &[u8], found: Match, term: &str) -> bool {
    let continues = |byte: &&u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    let starts = match &bytes[..found.start()] {
        // An escape such as `\n` or `\u201c` ends in a letter or digit, which is no part of the next word.
        [.., b'\\', _] | [.., b'\\', b'u', _, _, _, _] | [] => true,
        // A colour code such as `[31m` runs into the word after it.
        [.., b'[' | b'0'..=b'9', b'm'] => true,
        [.., last] => !last.is_ascii_alphanumeric() || bytes[found.start()].is_ascii_uppercase(),
    };
    let ending = bytes[found.end()..].iter().take_while(continues).take(LONGEST).count();
    starts && (ending == 0 || stem(&String::from_utf8_lossy(&bytes[found.start()..found.end() + ending])) == term)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_counts_in_any_form_but_not_inside_another() {
        let needle = Needle::of("port").unwrap();
        for text in ["PORT=1", "the ports", r"a\nport", r"\u201cport", "httpPort", "my_port", "portNumber"] {
            assert!(needle.occurs(text.as_bytes()), "{text}");
        }
        assert!(!needle.occurs(b"import the portal's report"));
        assert!(Needle::of("año").unwrap().occurs(br"el a\u00f1o"));
    }
}
