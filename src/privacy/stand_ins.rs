//! What stands where text was taken out.
//!
//! Text becomes `[redacted]`. A name that must still tell two things apart, such as a folder's, becomes a
//! stand-in that carries a hash of it: `[redacted:1f0c9a2e]`.

use std::ops::Range;

use super::secrets::REDACTED;
use crate::text::hash;

const STAND_IN_START: &str = "[redacted:";
const STAND_IN_LENGTH: usize = STAND_IN_START.len() + 8 + 1;

pub fn stand_in_for(name: &str) -> String {
    format!("{STAND_IN_START}{:08x}]", name_hash(name))
}

/// The same for a name in any letter case, and for its stand-in.
pub fn name_hash(name: &str) -> u32 {
    hash_in_stand_in(name).unwrap_or_else(|| hash(name.to_lowercase()) as u32)
}

fn hash_in_stand_in(name: &str) -> Option<u32> {
    let digits = name.strip_prefix(STAND_IN_START)?.strip_suffix(']')?;
    u32::from_str_radix(digits, 16).ok().filter(|_| name.len() == STAND_IN_LENGTH)
}

/// Whether something was taken out of `text`.
pub fn has_mark(text: &str) -> bool {
    !spans(text).is_empty()
}

/// Where `text` has marks and stand-ins, in order.
pub(super) fn spans(text: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    for (start, _) in text.match_indices("[redacted") {
        if text[start..].starts_with(REDACTED) {
            spans.push(start..start + REDACTED.len());
        } else if text.get(start..start + STAND_IN_LENGTH).and_then(hash_in_stand_in).is_some() {
            spans.push(start..start + STAND_IN_LENGTH);
        }
    }
    spans
}
