//! The briefing: a brain as Markdown for the start of a session, cut to a budget by usefulness.

mod fitting;

use std::cmp::Reverse;

use self::fitting::{Briefing, Line, Rank};
use super::episode::Episode;
use super::model::Model;
use super::{Brain, Compacted, Retired};
use crate::document::session::PLAIN_RETROSPECTIVE;
use crate::document::{Format, Item, ItemKind, Listed, NO_STEPS, Part, Session};
use crate::error::Result;
use crate::git;
use crate::project::Project;
use crate::text::excerpt;
use crate::workspace::changes;

/// Older sessions are background, so they get few lines and short ones. Lengths are in characters.
const MOST_EPISODES: usize = 3;
const EPISODE_TITLE_LENGTH: usize = 80;
const EPISODE_SUMMARY_LENGTH: usize = 240;
/// Free notes stand in for a missing summary, and may be a whole document.
const NOTES_LENGTH: usize = 600;
/// A session may have changed hundreds of files.
const FILE_LIST_LENGTH: usize = 300;

/// What the reader is working on.
#[derive(Default)]
pub struct Focus {
    pub branch: Option<String>,
    pub task: Option<String>,
}

/// How near a session is to the reader's work. The task counts before the branch.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Closeness {
    same_task: bool,
    same_branch: bool,
}

impl Focus {
    /// Without `task`, the branch's name may give one.
    pub fn of(project: &Project, task: Option<String>) -> Self {
        let branch = git::current_branch(&project.workspace.root);
        Self { task: task.or_else(|| git::task_of(branch.as_ref()?)), branch }
    }

    /// The compacted sessions that a briefing needs.
    pub fn compacted(&self) -> Compacted<'_> {
        self.task.as_deref().map_or(Compacted::None, Compacted::OfTask)
    }

    fn closeness(&self, session: &Session) -> Closeness {
        let same = |ours: &Option<String>, theirs: &Option<String>| match (ours, theirs) {
            (Some(ours), Some(theirs)) => ours.eq_ignore_ascii_case(theirs),
            _ => false,
        };
        // Work of every kind is done on the trunk, so sharing it says nothing.
        let on_trunk = matches!(self.branch.as_deref(), Some("main" | "master"));
        Closeness {
            same_task: same(&self.task, &session.details.task),
            same_branch: !on_trunk && same(&self.branch, &session.details.branch),
        }
    }
}

/// The briefing of the project's one brain for an agent, within `budget` bytes.
pub fn for_agent(project: &Project, budget: usize) -> Result<String> {
    let focus = Focus::of(project, None);
    let brain = Brain::read(project, &project.brain()?, focus.compacted())?;
    Ok(render_in_bytes(project, &brain.model, &focus, budget))
}

/// For a terminal, where the warnings go to another stream. `budget` is in characters.
pub fn render(project: &Project, model: &Model, focus: &Focus, budget: Option<usize>) -> String {
    fit(project, model, focus, budget.unwrap_or(usize::MAX), |text| text.chars().count())
}

/// For an agent, with the warnings on top. Its limit is in tokens, which follow bytes more closely than characters.
pub fn render_in_bytes(project: &Project, model: &Model, focus: &Focus, budget: usize) -> String {
    let mut warnings = model.warning_paragraph();
    // A folder full of broken pending files must not push the brain itself out.
    if warnings.len() > budget / 2 {
        warnings = "Warning: this brain has problems. Run `brain check`.\n\n".into();
        warnings.truncate(budget);
    }
    let briefing = fit(project, model, focus, budget - warnings.len(), str::len);
    warnings + &briefing
}

fn fit(project: &Project, model: &Model, focus: &Focus, budget: usize, size: fn(&str) -> usize) -> String {
    let mut briefing = Briefing::default();
    add_overview(&mut briefing, model);
    add_sessions(&mut briefing, model, focus);
    add_items(&mut briefing, model);
    add_extras(&mut briefing, model);
    let whole = briefing.whole();
    if size(&whole) <= budget {
        return whole;
    }
    briefing.rank_items(model, &changes::on_branch(&project.workspace));
    briefing.within(budget, size)
}

/// The title, identity, state and next steps.
fn add_overview(briefing: &mut Briefing, model: &Model) {
    briefing.open(&format!("# {} — Project Brain", model.name));
    let updated = model.last_updated.map(|date| format!("Last updated: {date} | ")).unwrap_or_default();
    let pending = if model.pending > 0 { format!(" ({} pending)", model.pending) } else { String::new() };
    briefing.add(Line::new(Rank::Core, format!("{updated}Sessions: {}{pending}", model.session_count)));
    for part in [Part::Identity, Part::State] {
        briefing.open(&format!("## {}", part.title()));
        for field in model.fields_of(part).filter(|field| !field.value.is_empty()) {
            briefing.add(Line::new(Rank::Core, bullet(&format!("{}: {}", field.name, field.value))));
        }
    }
    briefing.open("## Next Steps");
    for (number, step) in (1..).zip(&model.next_steps) {
        let text = format!("{number}. {}", step.sentence().replace('\n', "\n   "));
        briefing.add(Line::new(Rank::Core, text).counted_as("next step"));
    }
    if model.next_steps.is_empty() && model.format == Some(Format::V2) {
        briefing.add(Line::new(Rank::Extra, NO_STEPS.into()));
    }
}

/// The session nearest to `focus` and the episodes of the next ones, without the items that were retired since.
fn add_sessions(briefing: &mut Briefing, model: &Model, focus: &Focus) {
    let mut sessions: Vec<&Session> = model.sessions.iter().collect();
    sessions.sort_by_key(|session| Reverse(focus.closeness(session)));
    let [nearest, others @ ..] = &sessions[..] else { return };
    let retired = Retired::of([model]);
    let without_retired = |session: &Session| {
        let mut session = session.clone();
        let holds = |text: &str| retired.item(text).is_none();
        session.decisions.retain(|item| holds(&item.text));
        session.gotchas.retain(|item| holds(&item.text));
        session.discoveries.retain(|text| holds(text));
        session
    };

    let is_newest = std::ptr::eq(*nearest, &model.sessions[0]);
    let branch = nearest.details.branch.as_ref().filter(|_| !is_newest);
    let on_branch = branch.map(|branch| format!(" on {branch}")).unwrap_or_default();
    let date = nearest.date.map(|date| format!(" — {date}")).unwrap_or_default();
    briefing.open(&format!("## Last Session{on_branch}{date}"));
    for text in session_lines(&without_retired(nearest)) {
        briefing.add(Line::new(Rank::LastSession, text));
    }

    if let Some(label) = retired.caveat_for([*nearest]) {
        briefing.add(Line::new(Rank::LastSession, format!("({label})")));
    }

    briefing.open("## Earlier Episodes");
    let episodes = others.iter().filter_map(|&session| Some((session, Episode::of(&without_retired(session))?)));
    for (session, episode) in episodes.take(MOST_EPISODES) {
        let label = retired.caveat_for([session]).map(|label| format!(" ({label})")).unwrap_or_default();
        let date = episode.date.map(|date| format!("{date}: ")).unwrap_or_default();
        let title = excerpt(&episode.title, EPISODE_TITLE_LENGTH);
        let summary = excerpt(&episode.summary, EPISODE_SUMMARY_LENGTH);
        briefing
            .add(Line::new(Rank::Extra, bullet(&format!("{date}{title} — {summary}{label}"))).counted_as("episode"));
    }
}

fn session_lines(session: &Session) -> Vec<String> {
    let summary = match session.summary.as_str() {
        "" => excerpt(&session.notes, NOTES_LENGTH),
        summary => summary.replace('\n', "\n    "),
    };
    let mut lines = vec![summary];
    lines.extend(session.decisions.iter().map(|item| bullet(&format!("Decided: {}", item.text))));
    lines.extend(session.discoveries.iter().map(|text| bullet(&format!("Discovered: {text}"))));
    lines.extend(session.progress.iter().map(|text| bullet(&format!("Progress: {text}"))));
    lines.extend(session.still_open.iter().map(|text| bullet(&format!("Still open: {text}"))));
    if !session.files.is_empty() {
        let paths: Vec<&str> = session.files.iter().map(|file| file.path.as_str()).collect();
        lines.push(bullet(&format!("Files: {}", excerpt(&paths.join(", "), FILE_LIST_LENGTH))));
    }
    if !["", PLAIN_RETROSPECTIVE].contains(&session.retrospective.as_str()) {
        lines.push(bullet(&format!("Retrospective: {}", session.retrospective)));
    }
    lines
}

fn add_items<'a>(briefing: &mut Briefing<'a>, model: &'a Model) {
    for kind in ItemKind::ALL {
        briefing.open(&format!("## {}", kind.part().title()));
        let items: Vec<&Item> = model.live_of(kind).collect();
        for (index, item) in items.iter().enumerate() {
            let rank = if item.pinned { Rank::Pinned } else { Rank::Newest };
            let newer_items = items.len() - 1 - index;
            briefing.add(Line::new(rank, bullet(&item.sentence())).counted_as(kind.noun()).of_item(item, newer_items));
        }
    }
}

/// Key files, and the author's own sections.
fn add_extras(briefing: &mut Briefing, model: &Model) {
    briefing.open("## Key Files");
    for file in model.key_files.iter().filter(|file| !file.is_removed) {
        briefing.add(Line::new(Rank::Extra, bullet(&file.sentence())));
    }
    for section in &model.other_sections {
        briefing.open(&format!("## {}", section.title));
        for paragraph in section.text.split("\n\n").filter(|paragraph| !paragraph.trim().is_empty()) {
            briefing.add(Line::new(Rank::Extra, format!("{paragraph}\n")));
        }
    }
}

fn bullet(text: &str) -> String {
    format!("- {}", text.replace('\n', "\n      "))
}
