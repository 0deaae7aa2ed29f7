//! What a search is asked for.

use super::passage::{Kind, Kinds};
use super::scope::Filter;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scan {
    Never,
    ForUnknownWords,
    Always,
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub query: &'a str,
    pub filter: &'a Filter,
    pub kinds: Kinds,
    pub limit: usize,
    pub scan: Scan,
    /// Passages of this one transcript, each a hit of its own.
    pub within: Option<&'a str>,
    /// Only meaning and quoted phrases count.
    pub ignores_words: bool,
    pub leaves_out_unsaved: bool,
    /// The last word may be only half typed.
    pub completes: bool,
    /// Whether to count all hits, beyond the limit.
    pub counts: bool,
}

impl<'a> Request<'a> {
    pub fn new(query: &'a str, filter: &'a Filter) -> Self {
        Self {
            query,
            filter,
            kinds: Kind::USUAL,
            limit: 10,
            scan: Scan::Never,
            within: None,
            ignores_words: false,
            leaves_out_unsaved: false,
            completes: false,
            counts: false,
        }
    }
}
