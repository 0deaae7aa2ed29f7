//! Keeps a small result about a brain's items beside the cache, so that each hook and query need not work it out again.

use std::fs::File;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::cache;
use crate::files::stamp::FilesStamp;
use crate::files::{self, Durability};
use crate::project::Project;
use crate::text::{hash, short_hash};

const NAME_DIGITS: usize = 8;

#[derive(Serialize, Deserialize)]
struct Memo<T> {
    /// A hash of the input, and of the program that worked on it.
    basis: u64,
    result: T,
}

/// What `work` gives for `input`. One result is kept for each `subject`. It must hold none of the user's text.
pub fn remembered<T: Serialize + DeserializeOwned>(
    project: &Project,
    subject: &str,
    input: &str,
    work: impl FnOnce() -> T,
) -> T {
    remembered_if(project, subject, input, work, |_| true)
}

/// The same, but `None` is not kept, so the next call works again.
pub fn remembered_once_known<T: Serialize + DeserializeOwned>(
    project: &Project,
    subject: &str,
    input: &str,
    work: impl FnOnce() -> Option<T>,
) -> Option<T> {
    remembered_if(project, subject, input, work, Option::is_some)
}

fn remembered_if<T: Serialize + DeserializeOwned>(
    project: &Project,
    subject: &str,
    input: &str,
    work: impl FnOnce() -> T,
    is_lasting: fn(&T) -> bool,
) -> T {
    let path = files::with_suffix(&cache::path_of(project), &short_hash(subject, NAME_DIGITS));
    let basis = hash(input) ^ FilesStamp::of([project.env.program.clone()]).current;
    let kept: Option<Memo<T>> = File::open(&path).ok().and_then(|mut file| cache::read_part(&mut file));
    if let Some(memo) = kept.filter(|memo| memo.basis == basis) {
        return memo.result;
    }
    let memo = Memo { basis, result: work() };
    let mut bytes = Vec::new();
    if is_lasting(&memo.result) && cache::is_welcome(project) && cache::write_part(&memo, &mut bytes).is_ok() {
        // A failure only makes the next call slower.
        let _ = files::replace(&path, &bytes, Durability::Cached, &path);
    }
    memo.result
}
