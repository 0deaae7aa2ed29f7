//! The lists that the lexicon is built from.
//!
//! A hyphen joins two words that are read as one, whether an item has a hyphen or a space between them. A word with a
//! capital is an ordinary word too, and has its listed meaning only where an item writes it as a name.
//!
//! A line of a list of groups has words that say what the group is for, a colon, and the alternatives, with `/`
//! between spellings of one. An indented line continues the one before.
//!
//! The classifier's weights depend on these lists: train it again after a change.

mod fields;
mod opposites;
pub mod slots;
mod tools;
mod words;

pub use fields::FIELDS;
pub use opposites::{SETTINGS, VALUES};
pub use tools::TOOLS;
pub use words::{COMMON, MARKERS, ROLES, SYNONYMS, VERBS};
