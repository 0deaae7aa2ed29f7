//! Sessions that ended unsaved: which they are, and what is proposed for each.

pub mod account;
mod answer;
mod inbox;
mod outdated;
mod past_session;
pub mod reading;
mod reviewed;

pub use inbox::{Due, due, is_over, one, own_transcript, saved_before, waiting};
pub use outdated::demote_outdated;
pub use past_session::{PastSession, revise};
pub(super) use reviewed::reopen;
