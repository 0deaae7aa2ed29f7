//! What the server remembers between requests.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Enough for several tabs. An offer that was dropped is previewed again.
const MOST_KEPT: usize = 16;

struct Kept<T> {
    id: String,
    value: T,
}

/// The last few values, by their ids.
pub struct Recent<T>(Mutex<VecDeque<Kept<T>>>);

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Recent<T> {
    fn locked(&self) -> MutexGuard<'_, VecDeque<Kept<T>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn keep(&self, id: String, value: T) {
        let mut all = self.locked();
        all.retain(|kept| kept.id != id);
        all.push_front(Kept { id, value });
        all.truncate(MOST_KEPT);
    }

    pub fn take(&self, id: &str) -> Option<T> {
        let mut all = self.locked();
        let position = all.iter().position(|kept| kept.id == id)?;
        all.remove(position).map(|kept| kept.value)
    }

    pub fn get(&self, id: &str) -> Option<T>
    where
        T: Clone,
    {
        self.locked().iter().find(|kept| kept.id == id).map(|kept| kept.value.clone())
    }
}
