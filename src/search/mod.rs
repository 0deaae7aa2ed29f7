//! What searching means, apart from where the index is kept: tokens, queries, passages and scores. No I/O.

pub mod find;
pub mod index;
pub mod meaning;
pub mod needle;
pub mod passage;
pub mod passages;
pub mod query;
pub mod rank;
pub mod raw;
pub mod related;
pub mod request;
pub mod scope;
pub mod score;
pub mod snippet;
pub mod tokens;
mod words;
