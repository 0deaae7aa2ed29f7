//! The error by which the index says that it is at fault itself.

use crate::error::Error;

/// A failure that deleting the index may cure. A query that meets one rebuilds the index, so this is never for a
/// file of another tool, such as an agent's own database.
pub fn damage(cause: impl std::fmt::Display) -> Error {
    let error = Error::new(format!("The index cannot be used: {cause}"));
    Error { is_damage: true, ..error.hint("Check the disk's free space, then run `brain index --rebuild`.") }
}
