//! Taking sessions and texts out of everything that `brain` has stored.

pub mod forget;
pub mod redact;
