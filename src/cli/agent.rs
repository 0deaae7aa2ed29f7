//! `brain context`, `note` and `review`.

use serde_json::json;

use super::args::{self, Filters};
use super::confirm::Status;
use super::query::{self, short_id};
use super::ui::{BOLD, CYAN, Ui};
use super::{edit, prompt};
use crate::document::Fact;
use crate::error::{Error, Result};
use crate::memory::briefing::Focus;
use crate::plan::Record;
use crate::project::Project;
use crate::reports::context::Sources;
use crate::save::review::Unsaved;
use crate::save::{drafts, review, session};
use crate::text::count;

pub fn context(ui: &mut Ui, project: &Project, args: args::Context) -> Result<()> {
    let task = Focus::of(project, args.task).task;
    let models = project.models_for(task.as_deref());
    let context = query::filtered(ui, project, &Filters::default(), |scope, _| {
        Sources { project, models: &models, scope: Some(scope), settings: &scope.settings.injection, leaving_out: None }
            .context(task.as_deref())
    })?;
    match (ui.json, context.sessions.is_empty()) {
        (true, _) => ui.print_json(&context),
        (_, true) => ui.note(&format!(
            "There is no earlier session{}.",
            task.map(|task| format!(" of task {task}")).unwrap_or_default()
        )),
        _ => ui.print(&context.text(|_| false)),
    }
    Ok(())
}

fn print_record(ui: &mut Ui, record: &Record) {
    let mut json = record.to_json();
    json.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| *value != "" && *value != json!([])));
    serde_yaml::to_string(&json).unwrap_or_default().lines().for_each(|line| ui.line(&format!("  {line}")));
}

pub fn note(ui: &mut Ui, project: &Project, args: args::Note) -> Result<()> {
    let (mut note, text, session) = (args.fields.record(project)?, args.text.join(" "), args.session.as_deref());
    note.discoveries.extend((!text.trim().is_empty()).then(|| Fact::new(text.trim(), "")));
    note.references = note.files.take().unwrap_or_default();
    let only_shows = note == Record::default();
    let draft = if only_shows { project.draft(session)? } else { drafts::add(project, session, note)? };
    match (ui.json, only_shows) {
        (true, _) => ui.print_json(&json!({"session": draft.session, "draft": draft.record.to_json()})),
        (_, true) if draft.is_empty() => {
            ui.note("The draft is empty. Add to it with `brain note TEXT`.");
            for other in project.drafts()? {
                ui.note(&format!("Another session has notes: `brain note --session {}` shows them.", other.session));
            }
        }
        (_, true) => print_record(ui, &draft.record),
        _ => ui.line("Noted. `brain save` starts from this session's notes."),
    }
    Ok(())
}

pub fn review(ui: &mut Ui, project: &mut Project, args: args::Review) -> Result<()> {
    if args.filters.all {
        return Err(Error::usage("A review saves to this project's brain, so it cannot cover others")
            .hint("Run it in each project, or pass -C DIR."));
    }
    let mut inbox =
        query::filtered(ui, project, &args.filters, |scope, filter| review::unsaved(scope, filter, &args.ids))?;
    if args.together {
        inbox = Vec::from_iter(Unsaved::together(inbox));
    }
    let (consent, total) = (args.consent, inbox.len());
    let only_lists = !consent.asks(ui) && (consent.dry_run || !consent.yes);
    if total > 0 && !only_lists && !project.workspace.brains.is_empty() {
        edit::chosen(ui, project)?;
    }
    let mut report = Vec::new();
    for (number, mut unsaved) in (1..).zip(inbox) {
        if !ui.json {
            ui.styled(CYAN, &format!("\n[{number}/{total}] "));
            ui.styled_line(BOLD, &unsaved.ids.iter().map(|id| short_id(id)).collect::<Vec<_>>().join(", "));
            print_record(ui, &unsaved.record);
        }
        let actions = ["Yes, accept", "Edit", "Dismiss", "Not now", "Stop"];
        let action = match consent.asks(ui) {
            true => actions[prompt::select(ui, "Save this to the brain?", &actions, if args.dismiss { 2 } else { 0 })?],
            false => actions[if only_lists { 3 } else { 2 * usize::from(args.dismiss) }],
        };
        let status = match action {
            "Stop" => break,
            "Not now" => "preview",
            "Dismiss" => unsaved.close(project, None).map(|()| "dismissed")?,
            _ => accept(ui, project, &mut unsaved, &args, action == "Edit")?,
        };
        report.push(
            json!({"id": unsaved.ids[0], "ids": unsaved.ids, "status": status, "record": unsaved.record.to_json()}),
        );
    }
    if ui.json {
        ui.print_json(&json!({"sessions": report}));
    } else {
        let with = |status: &str| report.iter().filter(|session| session["status"] == status).count();
        ui.line(&if total == 0 {
            "No significant session ended unsaved.".into()
        } else {
            format!(
                "\n{} saved, {} dismissed, {} left.",
                count(with("saved"), "session"),
                with("dismissed"),
                total - with("saved") - with("dismissed")
            )
        });
    }
    if only_lists && total > 0 { consent.after_preview() } else { Ok(()) }
}

fn accept(
    ui: &mut Ui,
    project: &mut Project,
    unsaved: &mut Unsaved,
    args: &args::Review,
    edit: bool,
) -> Result<&'static str> {
    if edit {
        super::interview::edit(ui, &mut unsaved.record)?;
    }
    let mut answers = args.answers.answers();
    let (brain, _) = session::target(project, false, &unsaved.record, &answers)?;
    let save = session::Save::new(project, &unsaved.record);
    // The record was just shown and accepted, so only the plan's questions remain.
    let (status, mut plan) = super::confirm::gate(
        ui,
        &brain,
        &|snapshot, answers| save.plan(snapshot, answers),
        &mut answers,
        args.consent,
        &mut |_, _| Ok(true),
    )?;
    if status == Status::Saved {
        session::finish(project, &mut plan);
    }
    if !ui.json {
        super::confirm::show_notes(ui, &plan.notes);
    }
    unsaved.close(project, Some(&plan.brain))?;
    drop(save);
    // The first session may have created the brain.
    *project = Project::open(project.env.clone(), &project.workspace.cwd, project.wanted.take())?;
    Ok("saved")
}
