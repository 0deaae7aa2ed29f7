//! `brain note`.

use serde_json::json;

use super::ui::Ui;
use super::{args, choice};
use crate::error::Result;
use crate::plan::Record;
use crate::project::Project;
use crate::save::drafts;

/// Adds to a session's draft, or with nothing to add, shows it.
pub fn note(ui: &mut Ui, project: &mut Project, args: args::Note) -> Result<()> {
    let mut note = args.fields.record(project)?;
    let text = args.text.join(" ");
    if !text.trim().is_empty() {
        note.discoveries.push(text.trim().to_owned());
    }
    // A noted file joins those that git reports at the save, and does not replace them.
    note.references = note.files.take().unwrap_or_default();

    let session = args.session.as_deref();
    let only_shows = note == Record::default();
    if !only_shows && project.has_packages() {
        choice::settle(ui, project, &note, &[], false)?;
    } else if let Some(destination) = project.destination(&note, &drafts::for_any_brain(project, session)) {
        project.settle_on(&destination)?;
    }
    let draft = if only_shows { project.draft_to_save(session)? } else { drafts::add(project, session, note)? };
    if ui.json {
        ui.print_json(&json!({"session": draft.session, "draft": draft.record.to_json()}));
    } else if !only_shows {
        ui.line("Noted. `brain save` starts from this session's notes.");
    } else if draft.is_empty() {
        ui.note("The draft is empty. Add to it with `brain note TEXT`.");
        for other in project.drafts_to_save()? {
            ui.note(&format!("Another session has notes: `brain note --session {}` shows them.", other.session));
        }
    } else {
        print_record(ui, &draft.record);
    }
    if only_shows {
        project.notes_left_for_others(&[draft.session]).iter().for_each(|line| ui.note(line));
    }
    Ok(())
}

/// Prints a record as indented YAML, without its empty fields.
pub fn print_record(ui: &mut Ui, record: &Record) {
    let mut json = record.to_json();
    if let Some(fields) = json.as_object_mut() {
        fields.retain(|_, value| *value != "" && *value != json!([]));
    }
    for line in serde_yaml::to_string(&json).unwrap_or_default().lines() {
        ui.line(&format!("  {line}"));
    }
}
