//! `brain diff`, for a terminal, a pull request comment or a script.

use serde_json::json;

use super::args;
use super::ui::{BOLD, GREEN, RED, Ui, YELLOW};
use crate::document::{Part, Retirement};
use crate::error::Result;
use crate::memory::diff::{self, BrainDiff, Diff, ItemChange, SessionChange};
use crate::project::Project;
use crate::text::escape;

#[derive(Clone, Copy)]
enum Format {
    Terminal,
    Markdown,
}

#[derive(Clone, Copy)]
enum Effect {
    Added,
    Changed,
    Removed,
}

/// Changes of one kind, under their heading.
struct Group {
    heading: &'static str,
    effect: Effect,
    lines: Vec<String>,
}

pub fn run(ui: &mut Ui, project: &Project, args: args::Diff) -> Result<()> {
    let diffs = diff::between(project, args.from.as_deref(), args.to.as_deref())?;
    if ui.json || args.format == "json" {
        let mut brains = Vec::new();
        for BrainDiff { brain, diff } in &diffs {
            brains.push(json!({"path": project.workspace.relative(&brain.path), "name": brain.name, "changes": diff}));
        }
        ui.print_json(&json!({"brains": brains}));
        return Ok(());
    }
    let format = if args.format == "markdown" { Format::Markdown } else { Format::Terminal };
    let mut has_changed = false;
    for BrainDiff { brain, diff } in &diffs {
        let groups = format.groups(diff);
        if !groups.is_empty() {
            has_changed = true;
            format.print(ui, &brain.label(), &groups);
        }
    }
    if !has_changed {
        ui.line("The brain has not changed.");
    }
    Ok(())
}

impl Format {
    fn print(self, ui: &mut Ui, brain: &str, groups: &[Group]) {
        let (title_mark, emphasis) = match self {
            Self::Terminal => ("", ""),
            Self::Markdown => ("### ", "**"),
        };
        ui.styled_line(BOLD, &format!("{title_mark}What the {} brain learned", self.text(brain)));
        for group in groups {
            let (style, sign) = match group.effect {
                Effect::Added => (GREEN, '+'),
                Effect::Changed => (YELLOW, '~'),
                Effect::Removed => (RED, '-'),
            };
            let (gap, bullet) = match self {
                Self::Terminal => ("", sign),
                Self::Markdown => ("\n", '-'),
            };
            ui.styled_line(BOLD, &format!("\n{emphasis}{}{emphasis}{gap}", group.heading));
            for line in &group.lines {
                ui.styled_line(style, &format!("{bullet} {line}"));
            }
        }
        ui.line("");
    }

    /// Text from the brain, made safe for this format.
    fn text(self, text: &str) -> String {
        match self {
            Self::Terminal => text.replace('\n', "\n    "),
            // A mention in a comment would notify whoever has that name.
            Self::Markdown => escape::encode(text).replace(" @", " @\u{2060}"),
        }
    }

    /// The groups that have any lines.
    fn groups(self, diff: &Diff) -> Vec<Group> {
        use Effect::{Added, Changed, Removed};
        let group = |heading, effect, lines| Group { heading, effect, lines };
        let sessions = |all: &[SessionChange]| all.iter().map(|session| self.session(session)).collect();
        let items = |all: &[ItemChange]| all.iter().map(|item| self.item(item)).collect();
        let added = |part| diff.added.iter().filter(|item| item.part == part).map(|item| self.item(item)).collect();
        let mut groups = vec![
            group("New sessions", Added, sessions(&diff.sessions)),
            group("New decisions", Added, added(Part::Decisions)),
            group("New patterns", Added, added(Part::Patterns)),
            group("New gotchas", Added, added(Part::Gotchas)),
            group("Changed", Changed, items(&diff.changed)),
            group("Retired", Removed, diff.retired.iter().map(|old| self.retirement(old)).collect()),
            group("Removed without retirement", Removed, items(&diff.removed)),
            group("Removed sessions", Removed, sessions(&diff.removed_sessions)),
            group("State and identity", Changed, items(&diff.fields)),
            group("Next steps added", Added, items(&diff.steps_added)),
            group("Next steps dropped", Removed, items(&diff.steps_dropped)),
            group("Key files", Changed, items(&diff.key_files)),
            group("Other sections edited", Changed, diff.sections.iter().map(|title| self.text(title)).collect()),
        ];
        groups.retain(|group| !group.lines.is_empty());
        groups
    }

    fn session(self, session: &SessionChange) -> String {
        format!("{}: {}", self.text(&session.sid), self.text(&session.summary))
    }

    fn item(self, item: &ItemChange) -> String {
        let is_field = matches!(item.part, Part::Identity | Part::State);
        let is_file = item.part == Part::KeyFiles;
        let name = if is_file { self.text(&escape::code(&item.text)) } else { self.text(&item.text) };
        let joint = if is_field { ": " } else { escape::DASH };
        let side =
            |detail: &Option<String>| detail.as_deref().filter(|text| !text.is_empty()).map(|text| self.text(text));
        match (side(&item.old), side(&item.new)) {
            (Some(old), Some(new)) => format!("{name}{joint}{old} → {new}"),
            (Some(old), None) if is_field || is_file => format!("{name}{joint}{old} → (none)"),
            (Some(detail), None) | (None, Some(detail)) => format!("{name}{joint}{detail}"),
            (None, None) => name,
        }
    }

    fn retirement(self, old: &Retirement) -> String {
        let text = self.text(&old.text);
        match (&old.replaced_by, &old.reason) {
            (Some(new), _) => format!("{text} — replaced by: {}", self.text(new)),
            (None, Some(reason)) => format!("{text} — {}", self.text(reason)),
            (None, None) => text,
        }
    }
}
