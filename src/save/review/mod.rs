//! Sessions that ended unsaved: which they are, and what is proposed for each.

pub mod account;
mod answer;
mod inbox;
mod outdated;
pub mod reading;
mod reviewed;
mod unsaved;

pub use inbox::{Due, due, one, own_transcript, unsaved, waiting};
pub use outdated::demote_outdated;
pub(super) use reviewed::reopen;
pub use unsaved::Unsaved;
