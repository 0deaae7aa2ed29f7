//! What a save shows before and after it writes.

use super::confirm;
use super::ui::{BOLD, GREEN, Ui};
use crate::document::fact::{NO_STEPS, Standing};
use crate::document::{Fact, Part};
use crate::memory::episode::Episode;
use crate::plan::save::Disposition;
use crate::project::Project;
use crate::save::session::Report;
use crate::save::transaction::Plan;
use crate::text::count;

const RULE: &str = "━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━";

/// The diff, then everything gathered, which so stays on the screen beside the question.
pub fn show(ui: &mut Ui, project: &Project, plan: &Plan<Report>) {
    let (change, session) = (&plan.report.change, &plan.report.change.session);
    ui.line("");
    ui.diff(&plan.diff(project));
    ui.styled_line(BOLD, "\nHere's what I'll save to the brain document:\n");
    let sentences = |facts: &[Fact]| facts.iter().map(Fact::sentence).collect::<Vec<_>>();
    let fields = |part: Part| {
        change
            .fields
            .iter()
            .filter(|(field, _)| field.part() == part)
            .map(|(field, value)| format!("{}: {value}", field.title()))
            .collect()
    };
    let key_files = change
        .key_files
        .iter()
        .map(|file| if file.removed { format!("{} (removed)", file.text) } else { file.sentence() });
    let details = &session.details;
    let details =
        [("title", &details.title), ("mood", &details.mood), ("task", &details.task), ("agent", &details.agent)];
    let details: Vec<String> =
        details.iter().filter_map(|(name, value)| Some(format!("{name}: {}", value.as_ref()?))).collect();
    let rows = [
        ("Summary", vec![session.summary.clone()], None),
        ("Decisions", sentences(&session.decisions), Some("None")),
        ("Discoveries", sentences(&session.discoveries), Some("None")),
        ("Patterns", sentences(&change.patterns), None),
        ("Gotchas", sentences(&session.gotchas), None),
        ("Retired", change.retire.iter().map(|old| old.text.clone()).collect(), None),
        ("Files Changed", sentences(&session.files), Some("None")),
        ("Retrospective", vec![session.retrospective.clone()], None),
        ("Issues", session.issues.iter().map(|issue| format!("{} ({})", issue.title, issue.status)).collect(), None),
        ("Progress", sentences(&session.progress), None),
        ("Still Open", sentences(&session.still_open), None),
        ("Next Steps", sentences(&session.next_steps), Some(NO_STEPS)),
        ("Active State", fields(Part::State), None),
        ("Project Identity", fields(Part::Identity), None),
        ("Key Files", key_files.collect(), None),
        ("Details", Vec::from_iter((!details.is_empty()).then(|| details.join(" · "))), None),
    ];
    for (label, items, when_empty) in rows {
        match (&items[..], when_empty) {
            ([], None) => {}
            ([], Some(text)) => row(ui, label, &[text.to_owned()]),
            _ => row(ui, label, &items),
        }
    }
    show_consequences(ui, plan);
    ui.line("");
}

fn row(ui: &mut Ui, label: &str, items: &[String]) {
    ui.styled(BOLD, &format!("{label}:"));
    match items {
        [item] => ui.line(&format!(" {}", item.replace('\n', "\n    "))),
        _ => ui.line(&items.iter().map(|item| format!("\n  - {}", item.replace('\n', "\n    "))).collect::<String>()),
    }
}

/// What the save does beyond recording what it was given.
pub fn show_consequences(ui: &mut Ui, plan: &Plan<Report>) {
    let dropped: Vec<String> = plan.report.change.dropped_steps.iter().map(Fact::sentence).collect();
    if !dropped.is_empty() {
        row(ui, "Dropped from Next Steps", &dropped);
    }
    confirm::show_notes(ui, &plan.notes);
    if plan.report.registers_driver {
        ui.line("This save registers brain's merge driver in this clone's git config, so that branches merge cleanly.");
    }
}

pub fn banner(ui: &mut Ui, project: &Project, plan: &Plan<Report>) {
    let report = &plan.report;
    let session = &report.change.session;
    let number = session.number.map_or_else(|| session.name(), |number| number.to_string());
    ui.line(RULE);
    ui.styled_line(GREEN.bold(), "  PROJECT BRAIN SAVED");
    ui.line(&format!("  Path: {}", project.workspace.shown(report.pending.as_ref().unwrap_or(&plan.brain.path))));
    ui.line(&format!("  Session: {number} | Date: {}\n{RULE}\n", session.date.unwrap_or_default()));
    if report.migrated {
        ui.line("Migrated to format v2.0; the original is kept as Session 0.");
    }
    ui.line(&match (report.init, report.disposition, &report.pending) {
        (true, ..) => format!("Created new brain document with Session {number}."),
        (_, Disposition::Revise, _) => format!("Updated Session {number}."),
        (_, _, Some(_)) => format!("Added Session {number} as a pending file; `brain fold` applies it to the brain."),
        _ => format!("Added Session {number}."),
    });
    let updated = updated(report);
    if !report.init && !updated.is_empty() {
        ui.line(&format!("Updated: {}.", updated.join(", ")));
    }
    if report.compacted > 0 {
        ui.line(&format!("Moved {} to the archive folder.", count(report.compacted, "older session")));
    }
    if let Some(episode) = Episode::of(session) {
        ui.line(&format!("This session became an episode: {}", episode.title));
    }
    ui.line(RULE);
}

fn updated(report: &Report) -> Vec<String> {
    let change = &report.change;
    let has_fields = |part: Part| change.fields.iter().any(|(field, _)| field.part() == part);
    let key_files = change.key_files.len() + change.dropped_key_files.len() + change.renamed_key_files.len();
    let sections = [
        (Part::Identity, has_fields(Part::Identity)),
        (Part::State, has_fields(Part::State)),
        (Part::Steps, change.session.sets(crate::document::session::SETS_STEPS)),
        (Part::KeyFiles, key_files > 0),
    ];
    let new = |part| change.knowledge(part).iter().filter(|fact| fact.standing != Standing::Known).count();
    let counts = [
        (new(Part::Decisions), "new architecture decision"),
        (new(Part::Patterns), "new pattern"),
        (new(Part::Gotchas), "new gotcha"),
        (change.retire.len(), "retired item"),
    ];
    let sections = sections.into_iter().filter(|(_, changed)| *changed).map(|(part, _)| part.title().to_owned());
    sections
        .chain(counts.into_iter().filter(|(number, _)| *number > 0).map(|(number, noun)| count(number, noun)))
        .filter(|_| report.has_sections)
        .collect()
}
