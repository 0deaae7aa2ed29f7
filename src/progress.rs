//! How long work tells a front end how far it has come.

#[derive(Debug, Clone, Copy)]
pub struct Progress {
    /// What is being done, in words for the user.
    pub stage: &'static str,
    /// In any unit, as long as it is that of `total`.
    pub done: u64,
    pub total: u64,
}

pub type OnProgress<'a> = &'a dyn Fn(Progress);

/// For work that nobody watches.
pub fn ignore(_: Progress) {}
