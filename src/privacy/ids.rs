//! Session ids, which must go on naming their sessions when they cannot be stored as they are.

use super::Redactor;
use crate::text::hash;

/// Starts the id of a session whose own id is redacted or lost. Its key follows.
const UNNAMED: &str = "unnamed-";

/// The same for a session's id and for the one that stands in for it.
pub fn session_key(id: &str) -> u64 {
    key_in(id).unwrap_or_else(|| hash(id))
}

fn key_in(id: &str) -> Option<u64> {
    u64::from_str_radix(id.strip_prefix(UNNAMED).filter(|digits| digits.len() == 16)?, 16).ok()
}

pub fn unnamed_session(key: u64) -> String {
    format!("{UNNAMED}{key:016x}")
}

pub fn is_uuid(id: &str) -> bool {
    id.len() == 36 && id.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}

impl Redactor {
    /// `id`, or a name made from its key if it holds something private. A UUID never does, whatever it matches.
    pub fn storable_id(&self, id: &str) -> String {
        if !is_uuid(id) && self.finds_anything_in(id) { unnamed_session(session_key(id)) } else { id.to_owned() }
    }
}
