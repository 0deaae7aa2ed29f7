//! What the sessions add up to: listings, cost, errors, digests and export.

pub mod context;
pub mod cost;
pub mod coverage;
pub mod daily;
pub mod damage;
pub mod errors;
pub mod export;
pub mod knowledge;
pub mod llm;
pub mod proposal;
pub mod related;
pub mod sessions;
