//! Bringing versions of a brain together: during a git merge, after a conflict, or when two were started apart.

pub mod driver;
pub mod join;
mod outside_log;
mod raw_bytes;
mod redactions;
pub mod resolve;
mod sides;
