//! Writing to a brain: from notes and drafts to a preview, its answers and the files that result.

pub mod drafts;
pub mod edit;
pub mod review;
pub mod session;
pub mod sharing;
pub mod transaction;
pub mod twins;
