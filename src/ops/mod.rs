//! The operations that every front end calls. They neither print nor ask.

pub mod agent;
pub mod background;
pub mod briefing;
pub mod check;
mod commit;
pub mod diff;
pub mod doctor;
pub mod edit;
mod env;
pub mod history;
pub mod join;
pub mod load;
pub mod merge;
mod places;
pub mod redact;
pub mod resolve;
pub mod rules;
pub mod save;
pub mod setup;
pub mod team;
mod twins;
pub mod watch;
pub mod why;

pub use commit::{Outcome, Plan, Planner, commit, diff_of};
pub use env::{Env, Project};
