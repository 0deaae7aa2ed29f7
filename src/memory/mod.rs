//! Reading a brain: what it says, why, how it changed, and what is wrong with it.

pub mod briefing;
pub mod check;
pub mod diff;
pub mod episode;
pub mod load;
pub mod locations;
pub mod provenance;
mod redactions;
pub mod why;
