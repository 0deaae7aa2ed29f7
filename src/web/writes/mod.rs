//! The writes that pages offer, from their preview to the receipt.

mod offer;
mod receipt;
mod recent;

use std::path::PathBuf;

pub use offer::{CONFIRM, Offer, Offers, Outcome, Terms, Write};
pub use receipt::{RECEIPT, Receipt, Receipts};

use crate::error::Result;
use crate::project::{Env, Project};

/// Where a write was offered, to open the same project when it is confirmed.
#[derive(Clone)]
struct Origin {
    folder: PathBuf,
    brain: Option<String>,
}

impl Origin {
    fn open(&self, env: &Env) -> Result<Project> {
        Project::open(env.clone(), &self.folder, self.brain.clone())
    }
}
