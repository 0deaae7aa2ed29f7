//! What the sessions add up to: listings, cost, errors, digests, proposals and export, with what an LLM adds.

pub mod context;
pub mod cost;
pub mod coverage;
pub mod daily;
pub mod errors;
pub mod export;
pub mod knowledge;
pub mod llm;
pub mod proposal;
pub mod related;
pub mod sessions;
