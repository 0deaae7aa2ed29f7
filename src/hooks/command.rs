//! What is recorded about a command: the warnings against it, and the remedies for its error.

use super::item::LiveItem;
use super::{Hook, LONGEST_ITEM, News, or_logged};
use crate::agents::dialect::CommandResult;
use crate::document::Item;
use crate::evidence::Patience;
use crate::memory::Doubts;
use crate::reports;
use crate::search::cues;
use crate::search::scope::ScopeOptions;
use crate::store::live::Noted;
use crate::text::{excerpt, shell};
use crate::transcript::{errors, is_refusal, only_looks};

/// The items that warn about `command`. Each command is looked into once.
pub(super) fn warnings(hook: &mut Hook, command: &str) -> String {
    let Some(line) = cues::command::CommandLine::new(command) else { return String::new() };
    let is_new = hook.live.as_mut().is_some_and(|live| live.mark(Noted::Warned, &format!("$ {command}")));
    if !is_new {
        return String::new();
    }
    chosen_items(hook, "Recorded about this command:", |items| line.warnings(items))
}

/// What `command` printed, if it has failed.
pub(super) fn failure(hook: &Hook, command: &str) -> Option<String> {
    hook.input.command_result().filter(|result| has_failed(command, result)).map(|result| result.output)
}

/// The items that match the error in `output`, and what mended that error in an earlier session.
pub(super) fn remedies(hook: &mut Hook, command: &str, output: &str) -> String {
    let items = chosen_items(hook, "Recorded, and matching this error:", |items| {
        cues::failure::explaining(items, command, output)
    });
    let fix = earlier_fix(hook, command, output);
    items + &hook.list("From an earlier session's transcript, unconfirmed:", fix)
}

/// Where the status is unknown, or is only that of the last of several commands, the output has to tell.
fn has_failed(command: &str, result: &CommandResult) -> bool {
    let may_hide_status = shell::commands(command).iter().any(|part| part.is_status_hidden);
    match result.has_failed {
        Some(true) => !is_refusal(&result.output),
        Some(false) if !may_hide_status => false,
        // A file that is printed may well have an error's words.
        _ => !only_looks(command) && errors::reports_failure(&result.output),
    }
}

/// `choose` gives positions in the live items, the best first.
fn chosen_items(hook: &mut Hook, heading: &str, choose: impl FnOnce(&[&Item]) -> Vec<usize>) -> String {
    let models = hook.project.brain_models(None);
    let all: Vec<LiveItem> = LiveItem::all(&models).collect();
    let items: Vec<&Item> = all.iter().map(|live| live.item).collect();
    let mut chosen: Vec<LiveItem> = choose(&items).into_iter().map(|at| all[at]).collect();
    if chosen.is_empty() {
        return String::new();
    }
    let doubts = Doubts::of(hook.project, &models, Patience::Hook);
    chosen.sort_by_cached_key(|live| live.is_outdated(&doubts));
    hook.list_items(heading, &chosen, &models, &doubts)
}

fn earlier_fix(hook: &Hook, command: &str, output: &str) -> Option<News> {
    let scope = hook.scope(ScopeOptions { searches: false, ..ScopeOptions::default() })?;
    let found = reports::errors::earlier_fix(&scope, command, output, hook.input.session());
    let fix = or_logged("the earlier errors", found)??;
    let steps = scope.redactor.redacted(&fix.steps.join("; ")).into_owned();
    let line = format!("the same error went away in session {} after it {steps}", fix.session);
    Some(News { subject: format!("fix {} {}", fix.session, fix.message), line: excerpt(&line, LONGEST_ITEM) })
}
