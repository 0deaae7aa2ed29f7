//! The one error type: what failed, the next step, and the exit status it maps to.

use std::path::Path;
use std::{fmt, io};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a command did not finish. The discriminant is the exit status.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    Failed = 1,
    Usage = 2,
    Declined = 3,
}

#[derive(Debug, Clone)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub hint: Option<String>,
    /// The index is at fault, and rebuilding it may help.
    pub is_damage: bool,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Failed, message: message.into(), hint: None, is_damage: false }
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Usage, ..Self::new(message) }
    }

    pub fn declined(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Declined, ..Self::new(message) }
    }

    /// The cause and the next step as one text.
    pub fn with_hint(&self) -> String {
        format!("{}. {}", self.message.trim_end_matches('.'), self.hint.as_deref().unwrap_or_default())
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Prefixes the message with the file or field it concerns.
    pub fn within(self, place: impl fmt::Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Turns an I/O failure into an error that names the action, the file and a remedy.
pub trait IoContext<T> {
    fn cannot(self, action: &str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn cannot(self, action: &str, path: &Path) -> Result<T> {
        self.map_err(|cause| {
            use io::ErrorKind::*;
            let hint = match cause.kind() {
                NotFound => "Check the path.",
                PermissionDenied | ReadOnlyFilesystem => {
                    "Check the permissions of the file and its folder. \
                     In an agent's sandbox, use brain's MCP tools or run this outside it."
                }
                StorageFull | QuotaExceeded | FileTooLarge => "Free some disk space, then try again.",
                _ => "Mend the cause, then try again.",
            };
            Error::new(format!("Cannot {action} {}: {cause}", path.display())).hint(hint)
        })
    }
}
