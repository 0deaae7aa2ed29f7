//! Writing to a brain: from notes and drafts to a preview, its answers and the files that result.
//!
//! Start at [`flow::SaveFlow`], which every front end saves a session through.

mod code;
pub mod drafts;
pub mod edit;
pub mod fix;
pub mod flow;
pub mod gate;
pub mod import;
pub mod manifests;
pub mod review;
pub mod session;
pub mod sharing;
pub mod target;
pub mod team_mode;
pub mod tidy;
pub mod transaction;
mod twins;
pub mod writes;
