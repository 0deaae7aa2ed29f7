//! Opens the index for a command, with a progress bar when that takes a while.

use std::cell::OnceCell;
use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::args::Filters;
use super::ui::Ui;
use crate::error::Result;
use crate::project::Project;
use crate::search::scope::{Answered, Filter, Scope, ScopeOptions};

/// Work that ends sooner needs no bar.
const BAR_AFTER: Duration = Duration::from_millis(200);

pub struct Progress {
    started: Instant,
    bar: OnceCell<ProgressBar>,
}

impl Progress {
    pub fn new() -> Self {
        Self { started: Instant::now(), bar: OnceCell::new() }
    }

    pub fn show(&self, stage: &'static str, done: u64, total: u64) {
        if self.started.elapsed() > BAR_AFTER && std::io::stderr().is_terminal() {
            let style = || ProgressStyle::with_template("{msg} {wide_bar} {percent}%").expect("the template is fixed");
            let bar = self.bar.get_or_init(|| ProgressBar::new(total).with_style(style()));
            bar.set_message(stage);
            bar.set_length(total);
            bar.set_position(done);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(bar) = self.bar.get() {
            bar.finish_and_clear();
        }
    }
}

/// Runs `query`, and leaves the notes and warnings to the caller.
pub fn with_progress<T>(
    project: &Project,
    options: ScopeOptions,
    query: impl FnMut(&Scope) -> Result<T>,
) -> Result<Answered<T>> {
    let bar = Progress::new();
    let progress = |stage, done, total| bar.show(stage, done, total);
    Scope::run(project, ScopeOptions { progress: &progress, ..options }, query)
}

/// Prints the notes and warnings that came with an answer, and returns the answer.
pub fn print_comments<T>(ui: &mut Ui, answered: Answered<T>) -> T {
    ui.warn_all(&answered.warnings);
    for note in &answered.notes {
        ui.note(note);
    }
    answered.answer
}

/// Runs `query`, and prints the notes and warnings that come with its answer.
pub fn opened<T>(
    ui: &mut Ui,
    project: &Project,
    options: ScopeOptions,
    query: impl FnMut(&Scope) -> Result<T>,
) -> Result<T> {
    Ok(print_comments(ui, with_progress(project, options, query)?))
}

/// For a listing, which reads the Markdown itself and so does not need it indexed.
pub fn filtered<T>(
    ui: &mut Ui,
    project: &Project,
    filters: &Filters,
    mut query: impl FnMut(&Scope, &Filter) -> Result<T>,
) -> Result<T> {
    let filter = filters.filter(project)?;
    opened(ui, project, ScopeOptions { all: filters.all, searches: false, ..ScopeOptions::default() }, |scope| {
        query(scope, &filter)
    })
}

/// The start of a transcript's id, long enough to tell apart ids that begin with a time.
pub fn short_id(id: &str) -> &str {
    let is_uuid = id.len() == 36 && id.as_bytes()[8] == b'-';
    if !is_uuid {
        return id;
    }
    // A UUID of version 7 begins with a time.
    let length = if id.as_bytes()[14] == b'7' { 18 } else { 8 };
    id.get(..length).unwrap_or(id)
}
