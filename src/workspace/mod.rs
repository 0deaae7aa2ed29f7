//! The working tree: finding brains, reading and writing their files, and asking git.

pub mod changes;
pub mod find;
pub mod manifests;
pub mod past;
pub mod paths;
pub mod settings;
pub mod snapshot;
pub mod sources;
pub mod sparse;
pub mod user_folders;
pub mod write;

pub use find::{BrainFile, Workspace};
pub use settings::Settings;
pub use snapshot::Snapshot;
