//! The working tree: finding brains, reading and writing their files, and asking git.

pub mod brain_file;
pub mod changes;
pub mod find;
pub mod journal;
mod packages;
pub mod past;
pub mod paths;
pub mod settings;
pub mod snapshot;
pub mod sources;
pub mod sparse;
pub mod summing_up;
pub mod write;

pub use brain_file::BrainFile;
pub use find::Workspace;
pub use settings::Settings;
pub use snapshot::Snapshot;
