//! Reading a brain: what it says, why, how it changed, and what is wrong with it.
//!
//! [`Brain`] is the one way to read a brain, and [`Retired`] the one rule for what no longer holds.
//! Nothing here writes.

mod brain;
pub mod briefing;
pub mod check;
pub mod diff;
pub mod episode;
pub mod items;
pub mod json;
pub mod locations;
pub mod model;
pub mod provenance;
mod redactions;
mod retired;
pub mod why;

pub use brain::{Brain, Compacted};
pub use retired::Retired;
