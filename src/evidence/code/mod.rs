//! Finding names in one file: in its path, its code, its constants and what it declares as a manifest.

mod command_line;
pub mod comments;
pub mod constants;
pub mod declarations;
pub mod kinds;
mod manifests;
mod matcher;

pub use matcher::{Era, Matcher};

/// Whether `byte` can be part of an identifier. Those past ASCII are parts of letters.
pub fn is_in_identifier(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Empty if the file has none.
pub fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, ending)| ending)
}
