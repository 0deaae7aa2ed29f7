//! What a save shows before and after it writes.

use super::confirm;
use super::related::{self, Means};
use super::ui::{BOLD, GREEN, Ui};
use crate::document::change::Change;
use crate::document::session::{ADDS_STEPS, Details, FINISHES_STEPS, SETS_STEPS};
use crate::document::{Item, ItemKind, Listed, ListedFile, Mood, NO_STEPS, Part, Retirement, Standing, Step};
use crate::memory::episode::Episode;
use crate::plan::save::Disposition;
use crate::project::Project;
use crate::save::session::SaveReport;
use crate::save::transaction::Plan;
use crate::text::count;

const RULE: &str = "━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━";

/// Shows the diff first, so that the list of what was gathered stays on the screen beside the question.
pub fn show(ui: &mut Ui, project: &Project, plan: &Plan<SaveReport>, means: Means) {
    let change = &plan.report.change;
    let session = &change.session;
    let issues: Vec<String> =
        session.issues.iter().map(|issue| format!("{} ({})", issue.title, issue.status.word())).collect();
    ui.line("");
    ui.diff(&plan.diff(project));
    ui.styled_line(BOLD, "\nHere's what I'll save to the brain document:\n");
    row(ui, "Summary", std::slice::from_ref(&session.summary));
    row(ui, "Decisions", &or_else(items(&session.decisions), "None"));
    row(ui, "Discoveries", &sentences_or(&session.discoveries, "None"));
    row(ui, "Patterns", &items(&change.patterns));
    row(ui, "Gotchas", &items(&session.gotchas));
    show_tended(ui, change);
    row(ui, "Files Changed", &sentences_or(&session.files, "None"));
    row(ui, "Retrospective", std::slice::from_ref(&session.retrospective));
    row(ui, "Issues", &issues);
    row(ui, "Progress", &sentences(&session.progress));
    row(ui, "Still Open", &sentences(&session.still_open));
    row(ui, "Next Steps", &or_else(steps(&plan.report), NO_STEPS));
    row(ui, "Active State", &changed_fields(change, Part::State));
    row(ui, "Project Identity", &changed_fields(change, Part::Identity));
    row(ui, "Key Files", &key_files(change));
    row(ui, "Details", details_line(&session.details).as_slice());
    show_consequences(ui, plan, means);
    ui.line("");
}

/// One item goes beside the label, and several go below it. Without items there is no row.
fn row(ui: &mut Ui, label: &str, items: &[String]) {
    let indented = |item: &String| item.replace('\n', "\n    ");
    let text: String = match items {
        [] => return,
        [item] => format!(" {}", indented(item)),
        _ => items.iter().map(|item| format!("\n  - {}", indented(item))).collect(),
    };
    ui.styled(BOLD, &format!("{label}:"));
    ui.line(&text);
}

fn sentences(all: &[impl Listed]) -> Vec<String> {
    all.iter().map(Listed::sentence).collect()
}

fn sentences_or(all: &[impl Listed], when_empty: &str) -> Vec<String> {
    or_else(sentences(all), when_empty)
}

fn or_else(lines: Vec<String>, when_empty: &str) -> Vec<String> {
    if lines.is_empty() { vec![when_empty.to_owned()] } else { lines }
}

fn items(all: &[Item]) -> Vec<String> {
    let describe = |item: &Item| match item.marks.about().join(", ") {
        about if about.is_empty() => item.sentence(),
        about => format!("{} (about {about})", item.sentence()),
    };
    all.iter().map(describe).collect()
}

/// The steps that were carried over, then those that the session gives.
fn steps(report: &SaveReport) -> Vec<String> {
    let given = &report.change.session.next_steps;
    let is_changed = |old: &Step| given.iter().chain(&report.change.dropped_steps).any(|step| step.key() == old.key());
    report.carried_steps.iter().filter(|old| !is_changed(old)).chain(given).map(Step::sentence).collect()
}

fn retirement(old: &Retirement) -> String {
    match (&old.replaced_by, &old.reason) {
        (Some(new), _) => format!("{} (replaced by: {new})", old.text),
        (None, Some(reason)) => format!("{} ({reason})", old.text),
        (None, None) => old.text.clone(),
    }
}

fn changed_fields(change: &Change, part: Part) -> Vec<String> {
    let of_part = change.fields.iter().filter(|set| set.field.part() == part);
    of_part.map(|set| format!("{}: {}", set.field.title(), set.value)).collect()
}

fn key_files(change: &Change) -> Vec<String> {
    let describe =
        |file: &ListedFile| if file.is_removed { format!("{} (removed)", file.path) } else { file.sentence() };
    change.key_files.iter().map(describe).collect()
}

fn details_line(details: &Details) -> Option<String> {
    let all = [
        ("title", details.title.as_deref()),
        ("mood", details.mood.as_ref().map(Mood::word)),
        ("task", details.task.as_deref()),
        ("agent", details.agent.as_deref()),
    ];
    let mut given = Vec::new();
    for (name, value) in all {
        if let Some(value) = value {
            given.push(format!("{name}: {value}"));
        }
    }
    (!given.is_empty()).then(|| given.join(" · "))
}

/// The rows for the live items that a save retires or confirms.
pub fn show_tended(ui: &mut Ui, change: &Change) {
    row(ui, "Retired", &Vec::from_iter(change.retire.iter().map(retirement)));
    row(ui, "Confirmed", &Vec::from_iter(change.amendments.iter().map(|old| old.text.clone())));
}

/// What the save does beyond recording what it was given.
pub fn show_consequences(ui: &mut Ui, plan: &Plan<SaveReport>, means: Means) {
    row(ui, "Dropped from Next Steps", &sentences(&plan.report.change.dropped_steps));
    confirm::show_notes(ui, &plan.notes);
    if plan.report.registers_driver {
        ui.line("This save registers brain's merge driver in this clone's git config, so that branches merge cleanly.");
    }
    related::show(ui, &plan.notes.related, means);
}

/// Says what a save has written.
pub fn banner(ui: &mut Ui, project: &Project, plan: &Plan<SaveReport>) {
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
    ui.line(&headline(report, &number));
    let updated = updated_sections(&report.change);
    if report.has_sections && !report.creates_brain && !updated.is_empty() {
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

fn headline(report: &SaveReport, number: &str) -> String {
    if report.creates_brain {
        format!("Created new brain document with Session {number}.")
    } else if report.disposition == Disposition::Revise {
        format!("Updated Session {number}.")
    } else if report.pending.is_some() {
        format!("Added Session {number} as a pending file; `brain fold` applies it to the brain.")
    } else {
        format!("Added Session {number}.")
    }
}

/// The sections that changed by name, then the numbers of new, retired and confirmed items.
fn updated_sections(change: &Change) -> Vec<String> {
    let has_fields = |part: Part| !changed_fields(change, part).is_empty();
    let key_files = change.key_files.len() + change.dropped_key_files.len() + change.renamed_key_files.len();
    let sections = [
        (Part::Identity, has_fields(Part::Identity)),
        (Part::State, has_fields(Part::State)),
        (Part::Steps, [SETS_STEPS, ADDS_STEPS, FINISHES_STEPS].iter().any(|key| change.session.sets(key))),
        (Part::KeyFiles, key_files > 0),
    ];
    let new_items = |kind| change.items_of(kind).iter().filter(|item| item.standing != Standing::Known).count();
    let counts = [
        (new_items(ItemKind::Decision), "new architecture decision"),
        (new_items(ItemKind::Pattern), "new pattern"),
        (new_items(ItemKind::Gotcha), "new gotcha"),
        (change.retire.len(), "retired item"),
        (change.amendments.len(), "confirmed item"),
    ];
    let mut updated = Vec::new();
    for (part, has_changed) in sections {
        if has_changed {
            updated.push(part.title().to_owned());
        }
    }
    for (number, noun) in counts {
        if number > 0 {
            updated.push(count(number, noun));
        }
    }
    updated
}
