//! Reading a brain: what it says, why, how it changed, and what is wrong with it.
//!
//! [`Brain`] is the one way to read a brain, [`Retired`] the one rule for what no longer holds, and [`Doubts`] the
//! one for what may not. Nothing here writes.

mod brain;
pub mod briefing;
pub mod check;
pub mod diff;
pub mod doubts;
pub mod episode;
mod hindsight;
pub mod items;
pub mod json;
pub mod locations;
pub mod model;
pub mod notes;
pub mod provenance;
pub mod reach;
mod redactions;
mod retired;
mod reworded;
pub mod several;
pub mod shared_state;
pub mod source_clashes;
mod source_doubts;
pub mod unsaved;
pub mod why;

pub use brain::{Brain, Compacted};
pub use doubts::{Doubt, Doubts};
pub use hindsight::Hindsight;
pub use retired::Retired;
pub use reworded::Reworded;
pub use source_doubts::SourceDoubts;
