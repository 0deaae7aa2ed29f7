//! The small file beside a transcript in which an agent keeps the session's title, folder or totals.

use std::fs::{self, Metadata};
use std::path::Path;

use serde_json::Value;

use super::content::parsed;
use crate::files::stamp::Stamp;
use crate::text::without_bom;

/// A larger file is not what it is taken for.
const LARGEST: u64 = 16 << 20;

/// The stamp of a transcript that has to be read again when `side_file` changes too.
pub fn stamp(transcript: &Metadata, side_file: &Path) -> Stamp {
    let stamp = Stamp::of(transcript);
    side_file.metadata().map_or(stamp, |metadata| stamp.along_with(Stamp::of(&metadata)))
}

/// Null if the file is missing or half written. Its stamp changes when it is whole, and it is then read again.
pub fn json(path: &Path) -> Value {
    bytes(path).and_then(parsed).unwrap_or_default()
}

/// As [`json`].
pub fn yaml(path: &Path) -> Value {
    bytes(path).and_then(|yaml| serde_yaml::from_slice(without_bom(&yaml)).ok()).unwrap_or_default()
}

fn bytes(path: &Path) -> Option<Vec<u8>> {
    path.metadata().ok().filter(|metadata| metadata.is_file() && metadata.len() <= LARGEST)?;
    fs::read(path).ok()
}
