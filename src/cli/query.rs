//! Opens the index for a command, with a progress bar when that takes a while.

use super::args::Filters;
use super::bar::Bar;
use super::ui::Ui;
use crate::error::Result;
use crate::privacy::is_uuid;
use crate::project::Project;
use crate::search::scope::{Answered, Filter, Scope, ScopeOptions};

/// Runs `query`, and leaves the notes and warnings to the caller.
pub fn with_progress<T>(
    project: &Project,
    options: ScopeOptions,
    query: impl FnMut(&Scope) -> Result<T>,
) -> Result<Answered<T>> {
    let bar = Bar::new();
    let progress = |progress| bar.show(progress);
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

/// The start of a transcript's id, long enough to tell it from others.
pub fn short_id(id: &str) -> &str {
    /// Where a UUID states its version.
    const VERSION_DIGIT: usize = 14;
    const FIRST_GROUP: usize = 8;
    /// A UUID of version 7 begins with a time, so sessions of one minute differ only later.
    const FIRST_THREE_GROUPS: usize = 18;
    if !is_uuid(id) {
        return id;
    }
    &id[..if id.as_bytes()[VERSION_DIGIT] == b'7' { FIRST_THREE_GROUPS } else { FIRST_GROUP }]
}
