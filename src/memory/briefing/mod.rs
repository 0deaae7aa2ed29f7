//! The briefing: a brain as Markdown for the start of a session, cut to a budget by usefulness.

mod fitting;
mod sessions;
mod topics;
mod worth;

use std::collections::HashSet;

use self::fitting::{Briefing, Line, Rank};
use super::brain::warning_paragraph;
use super::model::BrainModel;
use super::shared_state::{SharedState, StateLine};
use super::{Compacted, Doubts};
use crate::document::outline::{self, Kind};
use crate::document::{Format, Item, ItemKind, Listed, NO_STEPS, Part, Session};
use crate::git;
use crate::project::Project;
use crate::store::shown::Occasion;

/// In bytes. A longer block of the author's own goes into a briefing line by line.
const LONGEST_PIECE: usize = 600;

/// What the reader is working on.
#[derive(Default)]
pub struct Focus {
    pub branch: Option<String>,
    pub task: Option<String>,
    /// The reader is a hook, which cannot wait for `git status` in a large repository.
    is_in_haste: bool,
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
        Self { task: task.or_else(|| git::task_of(branch.as_ref()?)), branch, is_in_haste: false }
    }

    pub fn in_haste(self) -> Self {
        Self { is_in_haste: true, ..self }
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

/// What a briefing is made from.
pub struct Material<'a> {
    pub project: &'a Project,
    pub model: &'a BrainModel,
    pub doubts: &'a Doubts,
    pub focus: &'a Focus,
}

impl Material<'_> {
    /// Without the warnings, which go to another stream. `budget` is in characters.
    pub fn for_terminal(&self, budget: Option<usize>) -> String {
        self.fit(&mut self.lines(), budget.unwrap_or(usize::MAX), |text| text.chars().count())
    }

    /// With the warnings on top. `budget` is in bytes, as an agent's tokens follow those more closely than characters.
    pub fn for_agent(&self, budget: usize) -> String {
        self.under_warnings(self.lines(), budget)
    }

    /// The same with only the items.
    pub fn for_subagent(&self, budget: usize) -> String {
        let mut briefing = Briefing::default();
        briefing.open("");
        briefing.add(Line::new(Rank::Core, format!("# {} — Project Brain", self.model.name)));
        add_items(&mut briefing, self.model, self.doubts);
        self.under_warnings(briefing, budget)
    }

    fn under_warnings(&self, mut briefing: Briefing, budget: usize) -> String {
        let mut warnings = warning_paragraph(self.model.warnings.iter().chain(&self.doubts.caveat));
        // A folder full of broken pending files must not push the brain itself out.
        if warnings.len() > budget / 2 {
            warnings = "Warning: this brain has problems. Run `brain check`.\n\n".into();
            warnings.truncate(budget);
        }
        let text = self.fit(&mut briefing, budget - warnings.len(), str::len);
        self.project.count_shown(Occasion::Briefed, briefing.kept_items().map(|item| item.text.as_str()));
        warnings + &text
    }

    fn lines(&self) -> Briefing<'_> {
        let mut briefing = Briefing::default();
        add_overview(&mut briefing, self.model, &SharedState::of(self.model, self.project));
        sessions::add(&mut briefing, self);
        add_items(&mut briefing, self.model, self.doubts);
        add_extras(&mut briefing, self.model);
        briefing
    }

    fn fit(&self, briefing: &mut Briefing, budget: usize, size: fn(&str) -> usize) -> String {
        let whole = briefing.whole();
        if size(&whole) <= budget {
            return whole;
        }
        briefing.rank_items(&worth::of_items(self));
        briefing.within(budget, size, |items| topics::of(items, self.model))
    }
}

/// The title, identity, state and next steps.
fn add_overview(briefing: &mut Briefing, model: &BrainModel, state: &SharedState) {
    let rank_of = |line: &StateLine| if line.is_teammates { Rank::Teammates } else { Rank::Core };
    briefing.open(&format!("# {} — Project Brain", model.name));
    let updated = model.last_updated.map(|date| format!("Last updated: {date} | ")).unwrap_or_default();
    let pending = if model.pending > 0 { format!(" ({} pending)", model.pending) } else { String::new() };
    briefing.add(Line::new(Rank::Core, format!("{updated}Sessions: {}{pending}", model.session_count)));
    for part in [Part::Identity, Part::State] {
        briefing.open(&format!("## {}", part.title()));
        for field in state.fields(part) {
            briefing.add(Line::new(rank_of(&field), bullet(&field.text)));
        }
    }
    briefing.open("## Next Steps");
    for (number, step) in (1..).zip(state.steps()) {
        let text = format!("{number}. {}", step.text.replace('\n', "\n   "));
        briefing.add(Line::new(rank_of(&step), text).counted_as("next step"));
    }
    if model.next_steps.is_empty() && model.format == Some(Format::V2) {
        briefing.add(Line::new(Rank::Extra, NO_STEPS.into()));
    }
}

/// In each section the outdated items come last, and under a budget they are the first items to go.
fn add_items<'a>(briefing: &mut Briefing<'a>, model: &'a BrainModel, doubts: &Doubts) {
    // Of items with the same words, the one that says most stays: the pinned one, or else that with a reason.
    let mut by_fullness: Vec<&Item> = model.live.iter().collect();
    by_fullness.sort_by_key(|item| (!item.pinned, item.reason.is_empty()));
    let mut said = HashSet::new();
    let repeats: HashSet<*const Item> =
        by_fullness.into_iter().filter(|item| !said.insert(item.key())).map(std::ptr::from_ref).collect();
    for kind in ItemKind::ALL {
        briefing.open(&format!("## {}", kind.part().title()));
        let mut items: Vec<&Item> =
            model.live_of(kind).filter(|item| !repeats.contains(&std::ptr::from_ref(*item))).collect();
        items.sort_by_cached_key(|item| doubts.about_in(&model.path, &item.text).is_outdated());
        for item in items {
            let doubt = doubts.about_in(&model.path, &item.text);
            let rank = if item.pinned {
                Rank::Pinned
            } else if doubt.is_outdated() {
                Rank::Outdated
            } else {
                Rank::Other
            };
            let line = Line::new(rank, bullet(&doubt.around(&item.sentence())));
            briefing.add(line.counted_as(kind.noun()).of_item(item));
        }
    }
}

/// Key files, and the author's own sections.
fn add_extras(briefing: &mut Briefing, model: &BrainModel) {
    // A migration by the first release took no items, and nothing else would say that the notes exist.
    if model.sessions.iter().any(Session::is_migration) {
        briefing.open("## Before the Migration");
        briefing
            .add(Line::new(Rank::Extra, "The earlier notes are quoted whole in the brain, under Session 0.".into()));
    }
    briefing.open("## Key Files");
    for file in model.key_files.iter().filter(|file| !file.is_removed) {
        briefing.add(Line::new(Rank::Extra, bullet(&file.sentence())));
    }
    for section in &model.other_sections {
        briefing.open(&if section.title.is_empty() { String::new() } else { format!("## {}", section.title) });
        for piece in pieces_of(&section.text) {
            briefing.add(Line::new(Rank::Extra, piece));
        }
    }
}

/// The parts of a section that can stay or go one by one: each bullet, row and block, and each line of a long
/// paragraph. One that a blank line follows ends in a line break.
fn pieces_of(text: &str) -> Vec<String> {
    // A section that opens with a rule has no front matter.
    let text = format!("\n{text}\n\n");
    let mut pieces = Vec::new();
    for block in outline::blocks(&text) {
        let lines = text[block.span.clone()].trim_end();
        if block.kind != Kind::Code && lines.len() > LONGEST_PIECE {
            pieces.extend(lines.lines().map(str::to_owned));
        } else {
            pieces.push(lines.to_owned());
        }
        if let Some(last) = pieces.last_mut().filter(|_| text[block.span.end..].starts_with('\n')) {
            last.push('\n');
        }
    }
    pieces
}

fn bullet(text: &str) -> String {
    format!("- {}", text.replace('\n', "\n      "))
}
