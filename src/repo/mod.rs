//! The working tree: finding brains, reading and writing their files, and asking git.

pub mod changes;
pub mod confine;
pub mod files;
pub mod find;
pub mod git;
pub mod history;
pub mod identity;
pub mod paths;
pub mod provenance;
pub mod settings;
pub mod snapshot;
pub mod sources;
pub mod sparse;
pub mod stamp;
pub mod uncommitted;
pub mod user_folders;
pub mod worktrees;
pub mod write;

pub use find::{BrainFile, Workspace};
pub use git::Git;
pub use settings::Settings;
pub use snapshot::Snapshot;
