//! Project memory for people who code with AI agents. `docs/architecture.md` is the map.

pub mod cli;
pub mod compare;
pub mod document;
pub mod embed;
pub mod endpoint;
pub mod episode;
pub mod error;
pub mod identity;
pub mod mcp;
mod net;
pub mod ops;
mod parallel;
pub mod plan;
pub mod privacy;
pub mod repo;
pub mod search;
pub mod sidecar;
pub mod sync;
pub mod text;
pub mod transcript;
pub mod web;
