//! Search over the brain and the transcripts, in the order that a query passes through it:
//!
//! | Step | Where |
//! |---|---|
//! | Open the index for a project, and say what is in it | [`scope`], [`index`] |
//! | Cut Markdown and conversations into passages, and those into terms | [`passages`], [`passage`], [`tokens`] |
//! | Run one search, by keywords, meaning or both. Front ends start here | [`request`], [`find`] |
//! | Embed the query | [`meaning`] |
//! | Read the query, and mend its spelling | [`query`], `dates`, `spelling` |
//! | Gather what is known of each passage | [`rank`] |
//! | Turn that into a number. Every ranking signal and weight is here | [`score`] |
//! | Look in tool output, which is not indexed | [`raw`], [`needle`] |
//! | Look in the unsaved notes, which are not either | [`unsaved`] |
//! | Show a result | [`hit`], [`snippet`] |

pub mod cues;
mod dates;
pub mod find;
pub mod from_markdown;
pub mod hit;
pub mod index;
pub mod meaning;
pub mod needle;
pub mod passage;
pub mod query;
pub mod rank;
pub mod raw;
pub mod request;
pub mod scope;
pub mod score;
pub mod snippet;
mod spelling;
pub mod tokens;
pub mod unsaved;
mod words;
