//! How much work a pass may do. It is counted, not timed, so that the same repository always gets the same answer.

use std::cell::Cell;

use crate::error::{Error, Result};

/// The unit is a little under a microsecond on two cores, so a hook that spends this still answers in about 50 ms.
const OF_A_HOOK: u64 = 65_000;

#[derive(Debug, Clone, Copy)]
pub enum Work {
    /// Asking for a file's metadata.
    Stat,
    /// One file's share of git's listing or status.
    Listed,
    /// Reading and searching a file of the usual size.
    File,
    /// Reading a commit or a folder from git.
    Object,
    /// Reading and searching a file from git.
    Blob,
}

impl Work {
    fn cost(self) -> u64 {
        match self {
            Self::Stat => 1,
            Self::Listed => 2,
            Self::File => 12,
            Self::Object => 15,
            Self::Blob => 60,
        }
    }
}

pub struct Budget {
    /// `None` once more was asked for than was left.
    left: Cell<Option<u64>>,
}

impl Budget {
    pub fn unlimited() -> Self {
        Self { left: Cell::new(Some(u64::MAX)) }
    }

    pub fn of_a_hook() -> Self {
        Self { left: Cell::new(Some(OF_A_HOOK)) }
    }

    /// Asks before doing `work` so many `times`. After one refusal, everything is refused.
    pub fn spend(&self, work: Work, times: usize) -> Result<()> {
        self.left.set(self.left.get().and_then(|left| left.checked_sub(work.cost() * times as u64)));
        self.check()
    }

    pub fn check(&self) -> Result<()> {
        if self.is_spent() { Err(Error::new("There is no time to examine the code")) } else { Ok(()) }
    }

    pub fn is_limited(&self) -> bool {
        self.left.get().is_none_or(|left| left <= OF_A_HOOK)
    }

    pub fn is_spent(&self) -> bool {
        self.left.get().is_none()
    }
}
