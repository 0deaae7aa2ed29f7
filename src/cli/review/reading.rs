//! `brain review --with`: says what is about to be sent, and shows how far the reading has come.

use std::time::Duration;

use crate::cli::bar::Bar;
use crate::cli::ui::Ui;
use crate::cli::{prompt, query};
use crate::error::{Error, Result};
use crate::project::Project;
use crate::save::review::PastSession;
use crate::save::review::reading::{Estimate, Reader, ReaderName};
use crate::search::scope::{Scope, ScopeOptions};
use crate::text::count;

/// Near enough for English and code.
const BYTES_PER_TOKEN: usize = 4;

/// Has a model write the proposals. If it cannot, or the user who is asked says no, the offline ones stay.
pub fn read(
    ui: &mut Ui,
    project: &Project,
    inbox: &mut Vec<PastSession>,
    name: ReaderName,
    timeout: Duration,
    asks: bool,
) -> Result<()> {
    if inbox.is_empty() {
        return Ok(());
    }
    let reader = match Reader::find(project, name, timeout) {
        Ok(reader) => reader,
        Err(error) => {
            for unsaved in inbox.iter_mut() {
                unsaved.reading_error = Some(error.clone());
            }
            return settle_failures(ui, inbox, asks);
        }
    };
    let estimate = in_scope(project, |scope| reader.estimate(scope, inbox))?;
    announce(ui, &reader, &estimate);
    if estimate.sessions > 0 && asks && !prompt::confirm(ui, "Send it?", true)? {
        ui.note("Nothing was sent. These are the offline proposals.");
        return Ok(());
    }
    let bar = Bar::for_slow_steps();
    in_scope(project, |scope| reader.read(scope, inbox, &|progress| bar.show(progress)))?;
    drop(bar);
    settle_failures(ui, inbox, asks)
}

fn in_scope<T>(project: &Project, work: impl FnMut(&Scope) -> Result<T>) -> Result<T> {
    Ok(query::with_progress(project, ScopeOptions::for_listing(), work)?.answer)
}

fn announce(ui: &mut Ui, reader: &Reader, estimate: &Estimate) {
    if estimate.known > 0 {
        ui.note(&format!("The model's earlier proposals are kept for {}.", count(estimate.known, "session")));
    }
    if estimate.sessions > 0 {
        ui.note(&format!(
            "This sends {} to {}: {} KB, or about {} thousand tokens, in {}.\n\
             It holds the prompts, replies, commands, errors and file names, with secrets redacted.",
            count(estimate.sessions, "session"),
            reader.destination(),
            estimate.bytes.div_ceil(1000),
            (estimate.bytes / BYTES_PER_TOKEN).div_ceil(1000),
            count(estimate.requests, "request"),
        ));
    }
}

/// Says each cause once. A user who is asked can leave those sessions in the inbox, for another try.
fn settle_failures(ui: &mut Ui, inbox: &mut Vec<PastSession>, asks: bool) -> Result<()> {
    let errors: Vec<&Error> = inbox.iter().filter_map(|unsaved| unsaved.reading_error.as_ref()).collect();
    let mut told: Vec<&str> = Vec::new();
    for error in &errors {
        if !told.contains(&error.message.as_str()) {
            told.push(&error.message);
            ui.warn(&error.with_hint());
        }
    }
    if errors.is_empty() {
        return Ok(());
    }
    let sessions = count(errors.len(), "session");
    if !asks {
        ui.note(&format!("The offline proposal stands for {sessions}."));
    } else if !prompt::confirm(ui, &format!("Go on with the offline proposal for {sessions}?"), true)? {
        ui.note("They stay unsaved, for another `brain review --with`.");
        inbox.retain(|session| session.reading_error.is_none());
    }
    Ok(())
}

/// Says that a model would do better, if there is one.
pub fn suggest(ui: &mut Ui, project: &Project) -> Result<()> {
    if let Some(name) = ReaderName::available(&project.settings(None)?).first() {
        ui.note(&format!("These proposals are made offline. `brain review --with {}` finds more.", name.word()));
    }
    Ok(())
}
