//! The private folder that serves every project: the transcript archive, the index, drafts and state.
//!
//! Invariant: `index/` is derived from Markdown and `archive/`, and deleting it costs only time.

pub mod archive;
pub mod catalog;
pub mod cleaning;
mod damage;
pub mod drafts;
pub mod filing;
pub mod generated;
mod home;
pub mod hook_trace;
pub mod ingest;
pub mod live;
pub mod shown;
pub mod sightings;
pub mod state;
pub mod vectors;

pub(crate) use damage::damage;
pub use home::Home;
