//! What the start hook says of the sessions that await review, and of how to begin a brain.

use super::{Hook, or_logged};
use crate::agents::discover;
use crate::save::review;
use crate::search::scope::inputs::transcript_roots;
use crate::search::scope::{Filter, Scope};
use crate::text::count;

const HOW_TO_BEGIN: &str = "This project has earlier sessions, but no brain yet to keep what they learned. \
    The user can begin one by running `brain setup` or `brain review` in a terminal.\n";

/// A line or two, or nothing. `scope` is `None` until there is an index.
pub(super) fn notice(hook: &Hook, scope: Option<&Scope>, has_brain: bool) -> String {
    let waiting = scope.and_then(|scope| or_logged("the sessions to review", review::waiting(scope))).unwrap_or(0);
    let mut text = String::new();
    if waiting > 0 {
        let verb = if waiting == 1 { "awaits" } else { "await" };
        text += &format!("{} {verb} review; `brain review` offers to save each.\n", count(waiting, "unsaved session"));
    }
    // A sparse checkout may only hide the brain.
    let is_hidden = || crate::workspace::sparse::ensure_checked_out(&hook.project.workspace, None).is_err();
    if !has_brain && (waiting > 0 || has_history(hook, scope)) && !is_hidden() {
        text += HOW_TO_BEGIN;
    }
    text
}

/// Whether the project has had a session before this one.
fn has_history(hook: &Hook, scope: Option<&Scope>) -> bool {
    let session = hook.input.session();
    if let Some(scope) = scope {
        let everything = Filter::default();
        let others = scope.sieve(&everything).and_then(|sieve| sieve.newest(1, |other| other.id != session));
        return or_logged("the earlier sessions", others).is_some_and(|others| !others.is_empty());
    }
    let project = hook.project;
    !project.identity().here.is_named_by_any(&hook.settings.privacy.exclude_projects)
        && discover::has_session_in(&transcript_roots(project, &hook.settings), &project.workspace.root, session)
}
