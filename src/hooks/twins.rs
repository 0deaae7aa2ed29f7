//! Keeps twins from saying a thing twice. Twins are hooks that an agent runs for one event: the user's and the
//! project's, a plugin's, or those that were wired for another agent.
//!
//! For the most part the session's record sees to that, as each hook holds its lock. Here is what it would miss.

use std::time::UNIX_EPOCH;

use super::{Hook, Input, MOST_BYTES, start};
use crate::agents::dialect::HookEvent;
use crate::store::live::{Live, Noted};

/// Twins hear of a loss of context within one such period, or two that follow each other. A hook that comes later
/// is no twin, but one whose command has changed.
const PERIOD_SECONDS: u64 = 30;

/// Whether this hook is, of its twins, the one that first had this event.
pub(super) fn is_first(live: &mut Live, event: HookEvent, input: &Input) -> bool {
    let moment = format!("twins {} {}", event.name(), input.is_before_tool());
    let own_turn = format!("{moment} {}", input.wiring);
    if live.mark(Noted::Twin, &moment) {
        live.mark(Noted::Twin, &own_turn);
    }
    live.has(Noted::Twin, &own_turn)
}

/// Each twin hears that the context was lost. One that has not run since the record was last emptied hears of the
/// same loss, and must not empty it again.
pub(super) fn briefing(hook: &mut Hook) -> String {
    let has_run = format!("started {}", hook.input.wiring);
    let is_loss = hook.input.has_lost_context();
    let period = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() / PERIOD_SECONDS;
    let started_over = |period: u64| format!("started over {period}");
    let is_known_loss = hook.live.as_ref().is_some_and(|live| {
        let is_recent = [period, period.saturating_sub(1)].iter().any(|at| live.has(Noted::Twin, &started_over(*at)));
        is_loss && is_recent && !live.has(Noted::Twin, &has_run)
    });
    let text = if is_known_loss { String::new() } else { start::briefing(hook, MOST_BYTES) };
    if let Some(live) = &mut hook.live {
        live.mark(Noted::Twin, &has_run);
        if is_loss {
            live.mark(Noted::Twin, &started_over(period));
        }
    }
    text
}

/// A subagent without an id has no record that would say that it was briefed.
pub(super) fn for_subagent(hook: &mut Hook) -> String {
    let input = hook.input;
    let is_turn =
        hook.is_for_subagent || hook.live.as_mut().is_none_or(|live| is_first(live, HookEvent::Subagent, input));
    if is_turn { start::for_subagent(hook) } else { String::new() }
}
