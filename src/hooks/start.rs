//! The start hook: the briefing, the task's earlier sessions, the unsaved notes, and what awaits review.

use super::item::LiveItem;
use super::{Hook, MOST_BYTES, inbox, or_logged};
use crate::evidence::Patience;
use crate::memory::Doubts;
use crate::memory::briefing::{Focus, Material};
use crate::memory::model::BrainModel;
use crate::memory::several::one_after_another;
use crate::memory::unsaved::{Note, Unsaved};
use crate::reports::context::{Sources, TaskContext};
use crate::search::scope::{Scope, ScopeOptions};
use crate::store::live::Noted;
use crate::text::excerpt;

/// The briefing leaves one part in this many for the task's sessions, if they need it.
const SHARE_OF_TASK: usize = 3;
/// A subagent has one job, and a session may start many.
const BYTES_FOR_SUBAGENT: usize = 2000;
/// A briefing that comes with a prompt or a tool leaves room for what those call for.
const BYTES_WHEN_LATE: usize = MOST_BYTES * 2 / 3;
const OPENING: &str = "These facts about the project were recorded in earlier sessions.\n";
const MOST_NOTES: usize = 5;
const LONGEST_NOTE: usize = 120;
/// No briefing quotes a session that is further back than this.
const RECENT_SESSIONS: usize = 20;

/// The briefing of a context that no start hook could reach.
pub(super) fn if_owed(hook: &mut Hook) -> String {
    if !hook.live.as_ref().is_some_and(|live| live.has(Noted::OwedBriefing, "") && !live.has(Noted::Briefed, "")) {
        return String::new();
    }
    let text = briefing(hook, BYTES_WHEN_LATE);
    hook.room = hook.room.saturating_sub(text.len());
    text
}

/// The rules, without the state, steps and sessions that are its parent's concern.
pub(super) fn for_subagent(hook: &mut Hook) -> String {
    // Without an id, there is no record but the parent's.
    if hook.is_for_subagent && !is_due(hook) {
        return String::new();
    }
    let focus = Focus::of(hook.project, None).in_haste();
    let models = hook.project.brain_models(None);
    let doubts = Doubts::of(hook.project, &models, Patience::Hook);
    if models.iter().all(|model| model.live.is_empty()) {
        return String::new();
    }
    let brief = |model: &BrainModel, room: Option<usize>| {
        let material = Material { project: hook.project, model, doubts: &doubts, focus: &focus };
        if model.live.is_empty() { String::new() } else { material.for_subagent(room.unwrap_or_default()) }
    };
    let mut text = format!("{OPENING}\n");
    text += &one_after_another(&models, Some(BYTES_FOR_SUBAGENT - text.len()), str::len, brief);
    if hook.is_for_subagent {
        count_as_told(hook, &models, &doubts, &text);
    }
    text
}

/// Within `budget` bytes.
pub(super) fn briefing(hook: &mut Hook, budget: usize) -> String {
    if hook.is_for_subagent {
        return for_subagent(hook);
    }
    if !is_due(hook) {
        log::debug!("The session has had its briefing");
        return String::new();
    }
    let focus = Focus::of(hook.project, None).in_haste();
    let models = hook.project.brain_models(focus.task.as_deref());
    let doubts = Doubts::of(hook.project, &models, Patience::Hook);
    let scope = hook.scope(ScopeOptions { searches: false, ..ScopeOptions::default() });
    let context = focus.task.as_deref().and_then(|task| task_context(hook, scope.as_ref(), &models, &doubts, task));
    let inbox = inbox::notice(hook, scope.as_ref(), !models.is_empty());
    let mut unsaved = Unsaved::beside(hook.project, &models);
    if let Some(warning) = &unsaved.warning {
        log::warn!("{warning}");
    }
    if models.is_empty() && context.is_none() && unsaved.notes.is_empty() {
        log::debug!("There is no brain here");
        return if inbox.is_empty() { inbox } else { inbox + &hook.session_id_line() };
    }

    let own_notes: Vec<Note> = unsaved.notes.extract_if(.., |note| hook.has_made(note)).take(MOST_NOTES).collect();
    let mut text = introduction(hook, &own_notes) + &inbox;
    let other_notes = unsaved.section(Some(budget));
    let reserved = context.as_ref().map_or(0, |context| context.text(|_| false).len().min(budget / SHARE_OF_TASK));
    // A line break goes before the brains, and before and after the task's sessions.
    let room = budget.saturating_sub(text.len() + other_notes.len() + reserved + 3);
    let brief = |model: &BrainModel, room: Option<usize>| {
        Material { project: hook.project, model, doubts: &doubts, focus: &focus }.for_agent(room.unwrap_or_default())
    };
    if !models.is_empty() {
        text.push('\n');
        text += &one_after_another(&models, Some(room), str::len, brief);
    }
    text += &other_notes;
    if let Some(context) = context {
        add_lines_that_fit(&mut text, &context, budget);
    }
    count_as_told(hook, &models, &doubts, &text);
    for note in unsaved.notes.iter().filter(|note| other_notes.contains(&note.briefing_line())) {
        hook.tell(&note.sentence());
    }
    text
}

/// A session is briefed once, and again whenever it has lost its context.
fn is_due(hook: &mut Hook) -> bool {
    let Some(live) = &mut hook.live else { return true };
    if hook.input.has_lost_context() {
        live.forget_what_was_told();
    }
    live.mark(Noted::Briefed, "")
}

/// `None` if the task has no earlier session.
fn task_context(
    hook: &Hook,
    scope: Option<&Scope>,
    models: &[BrainModel],
    doubts: &Doubts,
    task: &str,
) -> Option<TaskContext> {
    let sources = Sources {
        project: hook.project,
        models,
        doubts,
        scope,
        settings: &hook.settings.injection,
        leaving_out: Some(hook.input.session()),
    };
    or_logged("the task's sessions", sources.context(Some(task))).filter(|context| !context.sessions.is_empty())
}

fn introduction(hook: &Hook, own_notes: &[Note]) -> String {
    let mut text = OPENING.to_owned();
    text += &hook.session_id_line();
    for note in own_notes {
        text += &format!("Noted in this session, not saved yet: {}\n", excerpt(&note.sentence(), LONGEST_NOTE));
    }
    text
}

/// Adds the lines of `context` that `text` does not have yet.
fn add_lines_that_fit(text: &mut String, context: &TaskContext, budget: usize) {
    let lines = context.text(|line| !line.is_empty() && text.contains(line));
    text.push('\n');
    for line in lines.split_inclusive('\n') {
        if text.len() + line.len() <= budget {
            text.push_str(line);
        }
    }
}

/// Keeps the other hooks from repeating whatever found room in `text`.
fn count_as_told(hook: &mut Hook, models: &[BrainModel], doubts: &Doubts, text: &str) {
    let found_room = |words: &str| text.contains(words.lines().next().unwrap_or_default());
    for live in LiveItem::all(models).filter(|live| found_room(&live.item.text)) {
        hook.tell(&live.subject(doubts));
    }
    for session in models.iter().flat_map(|model| model.sessions.iter().take(RECENT_SESSIONS)) {
        for words in session.discoveries.iter().chain([&session.summary]).filter(|words| found_room(words)) {
            hook.tell(words);
        }
    }
}
