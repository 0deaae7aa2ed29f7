//! `brain diff`, for a terminal, a pull request comment or a script.

use serde_json::json;

use super::args;
use super::ui::{BOLD, GREEN, RED, Ui, YELLOW};
use crate::error::Result;
use crate::memory::diff;
use crate::memory::diff::{Diff, ItemChange, SessionChange};
use crate::project::Project;
use crate::text::escape;

/// A heading, the sign that the terminal shows before each of its lines, and the lines.
type Group = (&'static str, char, Vec<String>);

pub fn run(ui: &mut Ui, project: &Project, args: args::Diff) -> Result<()> {
    let diffs = diff::between(project, args.from.as_deref(), args.to.as_deref())?;
    if ui.json || args.format == "json" {
        let brains = diffs.iter().map(|(brain, diff)| json!({"path": project.workspace.relative(&brain.path), "name": brain.name, "changes": diff}));
        ui.print_json(&json!({"brains": brains.collect::<Vec<_>>()}));
        return Ok(());
    }
    let markdown = args.format == "markdown";
    // A mention in a comment would notify whoever has that name.
    let text = |text: &str| {
        if markdown { escape::encode(text).replace(" @", " @\u{2060}") } else { text.replace('\n', "\n    ") }
    };
    let changed: Vec<_> = diffs
        .iter()
        .map(|(brain, diff)| (brain, groups(diff, &text)))
        .filter(|(_, groups)| !groups.is_empty())
        .collect();
    if changed.is_empty() {
        ui.line("The brain has not changed.");
    }
    for (brain, groups) in changed {
        ui.styled_line(
            BOLD,
            &format!("{}What the {} brain learned", if markdown { "### " } else { "" }, text(&brain.label())),
        );
        for (heading, sign, lines) in groups {
            ui.styled_line(BOLD, &if markdown { format!("\n**{heading}**\n") } else { format!("\n{heading}") });
            let style = if sign == '+' {
                GREEN
            } else if sign == '-' {
                RED
            } else {
                YELLOW
            };
            lines
                .iter()
                .for_each(|line| ui.styled_line(style, &format!("{} {line}", if markdown { '-' } else { sign })));
        }
        ui.line("");
    }
    Ok(())
}

fn groups(diff: &Diff, text: &dyn Fn(&str) -> String) -> Vec<Group> {
    let sessions = |all: &[SessionChange]| {
        all.iter().map(|session| format!("{}: {}", text(&session.sid), text(&session.summary))).collect()
    };
    let item = |item: &ItemChange| {
        let side = |detail: &Option<String>| detail.as_deref().filter(|detail| !detail.is_empty()).map(text);
        let name = if item.kind == "key file" { text(&escape::code(&item.text)) } else { text(&item.text) };
        let joint = if item.kind == "field" { ": " } else { escape::DASH };
        match (side(&item.old), side(&item.new)) {
            (Some(old), Some(new)) => format!("{name}{joint}{old} → {new}"),
            (Some(old), None) if matches!(item.kind, "field" | "key file") => format!("{name}{joint}{old} → (none)"),
            (old, new) => new.or(old).map_or(name.clone(), |detail| format!("{name}{joint}{detail}")),
        }
    };
    let items = |all: &[ItemChange]| all.iter().map(item).collect();
    let added = |kind: &str| diff.added.iter().filter(|change| change.kind == kind).map(item).collect();
    let retired = diff.retired.iter().map(|old| {
        let cause = old
            .replaced_by
            .as_ref()
            .map(|new| format!(" — replaced by: {}", text(new)))
            .or(old.reason.as_ref().map(|reason| format!(" — {}", text(reason))));
        text(&old.text) + &cause.unwrap_or_default()
    });
    let groups = [
        ("New sessions", '+', sessions(&diff.sessions)),
        ("New decisions", '+', added("decision")),
        ("New patterns", '+', added("pattern")),
        ("New gotchas", '+', added("gotcha")),
        ("Changed", '~', items(&diff.changed)),
        ("Retired", '-', retired.collect()),
        ("Removed without retirement", '-', items(&diff.removed)),
        ("Removed sessions", '-', sessions(&diff.removed_sessions)),
        ("State and identity", '~', items(&diff.fields)),
        ("Next steps added", '+', items(&diff.steps_added)),
        ("Next steps dropped", '-', items(&diff.steps_dropped)),
        ("Key files", '~', items(&diff.key_files)),
        ("Other sections edited", '~', diff.sections.iter().map(|title| text(title)).collect()),
    ];
    groups.into_iter().filter(|(_, _, lines): &Group| !lines.is_empty()).collect()
}
