//! The local embedding model, and the client for remote ones.

pub mod embed;
pub mod endpoint;
pub mod program;
mod retry;
