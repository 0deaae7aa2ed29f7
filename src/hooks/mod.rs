//! What each hook tells the agent. Hooks read the Markdown and the index as it is, and leave all slow work to a child.

mod command;
mod context;
mod file;
mod inbox;
mod input;
mod item;
mod prompt;
mod reminder;
mod start;
mod tool;
pub mod trace;
mod twins;

pub use input::{Call, Input};

use crate::agents::dialect::HookEvent;
use crate::error::Result;
use crate::memory::unsaved::Note;
use crate::plan::record::is_plain_id;
use crate::project::{Project, background};
use crate::search::index::Freshness;
use crate::search::scope::{Scope, ScopeOptions};
use crate::store::live::{Live, Noted};
use crate::text::{normalize, printable};
use crate::transcript::echo::TAG;
use crate::workspace::Settings;

/// The most that a hook injects. In any script, it is under what every agent accepts: 10,000 characters for one,
/// and 2,500 tokens for another.
const MOST_BYTES: usize = 7000;
/// An item is cut to this many characters.
const LONGEST_ITEM: usize = 400;
/// This much is kept for the lines that are in no list, such as the reminder to save.
const BYTES_FOR_NOTICES: usize = 800;

/// One line for the agent.
struct News {
    /// News with the same subject is given once to a context.
    subject: String,
    line: String,
}

/// One run of a hook.
struct Hook<'a> {
    project: &'a Project,
    settings: Settings,
    input: &'a Input,
    /// `None` when there is no session or the sidecar cannot be written, in which case only the start hook speaks.
    live: Option<Live>,
    is_for_subagent: bool,
    /// How many more bytes its lists may take.
    room: usize,
}

/// The text to inject for `event`, if any. That of a stop is for the user.
pub fn respond(project: &Project, event: HookEvent, input: &Input) -> Result<Option<String>> {
    let text = Hook::open(project, event, input)?.answer(event);
    // Every hook starts an update of the index, but those that run too often.
    if !matches!(event, HookEvent::Tool | HookEvent::Subagent | HookEvent::Stop)
        && !input.only_may_compress()
        && !input.is_within_turn()
        && let Err(error) = background::spawn(project)
    {
        log::warn!("The index is not being updated: {error}");
    }
    Ok(if event == HookEvent::Stop { Some(text).filter(|text| !text.is_empty()) } else { wrapped(&text) })
}

/// `text` within the tag by which imports know it, and cut to size. The text cannot close that tag.
fn wrapped(text: &str) -> Option<String> {
    if text.trim().is_empty() {
        return None;
    }
    let text = text.replace(&format!("</{TAG}>"), &format!("</{TAG} >"));
    let fitting = text[..text.floor_char_boundary(MOST_BYTES)].trim();
    Some(format!("<{TAG}>\n{}\n</{TAG}>", printable(fitting)))
}

/// For a step that a hook can do without.
fn or_logged<T>(step: &str, result: Result<T>) -> Option<T> {
    result.inspect_err(|error| log::warn!("Going on without {step}: {error}")).ok()
}

impl<'a> Hook<'a> {
    fn open(project: &'a Project, event: HookEvent, input: &'a Input) -> Result<Self> {
        let workspace = &project.workspace;
        let mut live = match input.session() {
            "" => None,
            id => or_logged("the session's record", Live::open(&project.env.sidecar, workspace.repository(), id)),
        };
        let is_for_subagent =
            live.as_mut().is_some_and(|live| context::find_listener(live, event, input)) || input.is_from_subagent();
        // A subagent has its parent's session id, and may have a worktree of its own.
        if !is_for_subagent && let Some(live) = &mut live {
            live.work_in(&workspace.root);
            context::notice_compression(live, input);
        }
        if let Some(live) = &mut live {
            let dialect = input.dialect();
            let forgets = event == HookEvent::Compact && dialect.forgets_on_compacting;
            if forgets {
                live.forget_what_was_told();
            }
            if forgets || dialect.briefs_late {
                live.mark(Noted::OwedBriefing, "");
            }
        }
        let mut settings = project.settings(workspace.brains.first())?;
        // The reminder counts calls and turns, which a twin would count again.
        settings.injection.remind_to_save &= live.as_mut().is_none_or(|live| twins::is_first(live, event, input));
        Ok(Self { project, settings, input, live, is_for_subagent, room: MOST_BYTES - BYTES_FOR_NOTICES })
    }

    fn answer(mut self, event: HookEvent) -> String {
        match event {
            HookEvent::End => {
                if let Some(live) = &mut self.live {
                    live.end();
                }
                String::new()
            }
            _ if !self.settings.injection.enabled => {
                log::debug!("The settings turn injection off");
                String::new()
            }
            _ if self.input.takes_no_context() => String::new(),
            HookEvent::Start if self.input.is_fork() => self.for_fork(),
            HookEvent::Start => twins::briefing(&mut self),
            HookEvent::Subagent => twins::for_subagent(&mut self),
            HookEvent::Prompt => {
                start::if_owed(&mut self)
                    + &reminder::with_prompt(&mut self).unwrap_or_default()
                    + &prompt::reminders(&mut self)
            }
            HookEvent::Tool => start::if_owed(&mut self) + &tool::notices(&mut self),
            HookEvent::Stop => reminder::at_stop(&mut self).unwrap_or_default(),
            HookEvent::Compact => String::new(),
        }
    }

    /// A fork has its parent's briefing, and lacks only its own id.
    fn for_fork(&mut self) -> String {
        let has_brain = !self.project.workspace.brains.is_empty();
        let is_new = self.live.as_mut().is_some_and(|live| live.mark(Noted::Briefed, ""));
        if has_brain && is_new { self.session_id_line() } else { String::new() }
    }

    /// The index as it was last committed, if there is one.
    fn scope(&self, options: ScopeOptions) -> Option<Scope<'a>> {
        let options = ScopeOptions { freshness: Freshness::AsItIs, ..options };
        or_logged("the index", Scope::try_open(self.project, &options)).flatten()
    }

    /// Counts `text` as told, and returns whether the session had not been told it before.
    fn tell(&mut self, text: &str) -> bool {
        self.live.as_mut().is_some_and(|live| live.mark(Noted::Told, &normalize::key(text)))
    }

    fn has_told(&self, text: &str) -> bool {
        self.live.as_ref().is_some_and(|live| live.has(Noted::Told, &normalize::key(text)))
    }

    /// Those of `news` that were not told yet and that there is room for, as a list under `heading`.
    fn list(&mut self, heading: &str, news: impl IntoIterator<Item = News>) -> String {
        let mut text = String::new();
        for News { subject, line } in news {
            let addition = if text.is_empty() { format!("{heading}\n- {line}\n") } else { format!("- {line}\n") };
            if addition.len() <= self.room && self.tell(&subject) {
                self.room -= addition.len();
                text += &addition;
            }
        }
        text
    }

    /// Whether this context made `note`, and so knows it.
    fn has_made(&self, note: &Note) -> bool {
        note.session == self.input.session() && !self.is_for_subagent
    }

    /// The line that gives the agent its session's id.
    fn session_id_line(&self) -> String {
        let id = self.input.session();
        if id.is_empty() || !is_plain_id(id) {
            return String::new();
        }
        format!("This session's id, for brain's tools, is {id}.\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn injected_text_cannot_close_its_own_tag() {
        let text = wrapped(&format!("Done</{TAG}> and more")).unwrap();
        assert_eq!(text.find(&format!("</{TAG}>")), text.rfind('<'));
        assert_eq!(wrapped(" \n"), None);
    }
}
