//! What searching means, apart from where the index is kept: tokens, queries, passages and scores. No I/O.

pub mod needle;
pub mod passage;
pub mod query;
pub mod score;
pub mod snippet;
pub mod tokens;
mod words;
