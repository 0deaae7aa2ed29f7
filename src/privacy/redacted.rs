//! The proof that a value has been through the redactor.

use std::ops::Deref;

use serde::Serialize;

use super::Redactor;

/// A value that may hold the user's text.
///
/// An implementation names every field of its type, without `..`, so that a new field cannot be overlooked.
pub trait Redact {
    fn redact(&mut self, redactor: &Redactor);
}

/// Only [`Redactor::clean`] makes one, and its content cannot be changed.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Redacted<T>(T);

impl Redactor {
    pub fn clean<T: Redact>(&self, mut value: T) -> Redacted<T> {
        value.redact(self);
        Redacted(value)
    }
}

impl<T> Redacted<T> {
    /// For a value that has to be taken apart. Nothing that stores or sends will accept the result.
    pub(crate) fn into_inner(self) -> T {
        self.0
    }
}

impl<T> Deref for Redacted<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl Redact for String {
    fn redact(&mut self, redactor: &Redactor) {
        redactor.apply(self);
    }
}

impl<T: Redact> Redact for Option<T> {
    fn redact(&mut self, redactor: &Redactor) {
        if let Some(value) = self {
            value.redact(redactor);
        }
    }
}

impl<T: Redact> Redact for Vec<T> {
    fn redact(&mut self, redactor: &Redactor) {
        for value in self {
            value.redact(redactor);
        }
    }
}
