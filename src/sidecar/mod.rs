//! The private folder beside every project: drafts and state.

pub mod drafts;
mod home;

pub use home::Home;
