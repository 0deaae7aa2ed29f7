//! What `brain` does inside an agent's session: context, hooks, drafts and their review.

pub mod context;
pub mod drafts;
pub mod hooks;
pub mod review;
