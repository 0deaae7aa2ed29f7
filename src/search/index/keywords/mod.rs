//! The keyword index in tantivy: how passages are written to it, and the postings that ranking reads.

mod analyzer;
mod reader;
mod schema;
mod writer;

use std::path::PathBuf;

pub use reader::{Address, Embeddable, Keywords};
pub(crate) use reader::{Occurrence, Segment};
pub(crate) use schema::Flags;
pub(crate) use writer::Writer;

use crate::store::Home;

pub fn folder(home: &Home) -> PathBuf {
    home.index().join("keywords")
}
