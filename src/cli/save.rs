//! `brain save`: gathers the record from a file, flags and prompts, and takes it through the gate.

use std::io::Read;
use std::path::Path;

use serde_json::json;

use super::args::{self, Consent};
use super::confirm::{self, Status};
use super::ui::Ui;
use super::{interview, preview, prompt};
use crate::error::{Error, IoContext, Result};
use crate::memory::episode::Episode;
use crate::plan::save::Disposition;
use crate::plan::{Answers, Kind, Question, Record};
use crate::project::Project;
use crate::save::session::{Report, Save};
use crate::save::transaction::Plan;
use crate::save::{drafts, session, sharing};
use crate::store::drafts::{Draft, TYPED};
use crate::text::yaml;
use crate::workspace::BrainFile;
use crate::{files, text};

pub fn run(ui: &mut Ui, project: &mut Project, args: args::Save) -> Result<()> {
    let mut record = args.from.as_deref().map(|path| read_record(project, path)).transpose()?.unwrap_or_default();
    record.absorb(args.session.record(project)?);
    let mut answers = args.answers.answers();
    if let Some(root) = args.path {
        answers.always(Kind::Path, root);
    }
    let drafts = choose_drafts(ui, project, args.draft.as_deref(), &record, args.consent)?;
    for draft in drafts.iter().filter(|draft| !draft.is_empty() && !ui.json).collect::<Vec<_>>() {
        ui.note(&format!("Starting from the notes of the draft `{}`.", draft.session));
    }
    if !drafts.is_empty() {
        record = drafts::starting_record(project, &drafts, record);
    }
    let needs_interview = record.summary.is_empty();
    if needs_interview && (!ui.interactive || args.consent.yes) {
        let (message, hint) = (
            "The session has no summary",
            "Give one with --summary, or as `summary` in a record for --from. In a terminal, `brain save` asks.",
        );
        return Err(if args.from.is_some() { Error::new(message) } else { Error::usage(message) }.hint(hint));
    }
    if !args.new && !args.consent.yes {
        prompt::choose_brain(ui, project)?;
    }
    let (brain, place) = choose_place(ui, project, args.new, &record, &mut answers, args.consent)?;

    let typed_draft = || project.draft(Some(TYPED));
    let given = record.clone();
    let mut attempt = || {
        if needs_interview {
            interview::run(ui, project, &brain, &mut record)?;
        }
        review(ui, project, &brain, &mut record, &mut answers, args.consent)
    };
    let result = attempt();
    let typed = record != given;
    let (status, mut plan) = match result {
        Err(error)
            if record != Record::default()
                && (typed || (args.from.is_none() && drafts.is_empty() && args.consent.asks(ui)))
                && typed_draft().and_then(|draft| draft.replace(&record)).is_ok() =>
        {
            let hint = format!(
                "{} What you typed is kept for the next `brain save`.",
                error.hint.as_deref().unwrap_or_default()
            );
            return Err(error.hint(hint.trim_start()));
        }
        result => result?,
    };
    if status == Status::Saved {
        session::finish(project, &mut plan);
    }
    if typed && status != Status::Preview {
        let _ = typed_draft().and_then(|draft| draft.discard());
    }
    if let Some(Err(error)) =
        (status != Status::Preview && !args.consent.dry_run).then(|| project.spend(&drafts, &brain))
    {
        plan.notes.warn(format!("The session is saved, but its draft stays: {error}"));
    }
    plan.notes.questions.splice(..0, place);
    report(ui, project, &plan, status, args.consent);
    match status {
        Status::Preview => return args.consent.after_preview(),
        Status::Saved if args.consent.asks(ui) => offer_team_mode(ui, project, &brain)?,
        _ => {}
    }
    if args.commit && !args.consent.dry_run && (args.consent.yes || ui.interactive) {
        let committed = sharing::commit_brain(project, &brain, &plan.report.change.session)?;
        ui.note(&committed.map_or("The brain's files are committed already.".into(), |id| {
            format!("Committed the brain's files as {id}.")
        }));
    }
    Ok(())
}

/// The drafts that this save takes. Two sessions' notes are never mixed unasked.
fn choose_drafts(
    ui: &mut Ui,
    project: &Project,
    session: Option<&str>,
    given: &Record,
    consent: Consent,
) -> Result<Vec<Draft>> {
    // A record that gives its own end is about some other session.
    if session.is_none() && given.ended.is_some() {
        return Ok(Vec::new());
    }
    let mut found = match project.drafts_for_save(session.or(given.transcript.as_deref())) {
        Err(error) if session.is_none() => {
            ui.warn(&format!("The drafts were not read: {error}"));
            Vec::new()
        }
        found => found?,
    };
    if let Some(session) = session.filter(|_| found.is_empty()) {
        found.push(project.draft(Some(session))?);
    }
    for draft in found.extract_if(.., |draft| session.is_none() && project.is_of_other_branch(draft)) {
        let (branch, id) = (draft.branch.unwrap_or_default(), draft.session);
        ui.note(&format!("The notes made on {branch} stay in their draft; `--session {id}` takes them."));
    }
    if found.len() < 2 {
        return Ok(found);
    }
    let labels: Vec<String> = found
        .iter()
        .map(|draft| format!("{}: {}", draft.session, text::excerpt(&drafts::summary_of(&draft.record), 70)))
        .collect();
    if !consent.asks(ui) {
        ui.warn(&format!(
            "Several sessions have drafts here, so none is taken. Name one with --session:\n  {}",
            labels.join("\n  ")
        ));
        return Ok(Vec::new());
    }
    let choice = prompt::select(
        ui,
        "Start from which session's draft?",
        &[&labels[..], &["None".into()]].concat(),
        labels.len() - 1,
    )?;
    Ok(found.into_iter().skip(choice).take(1).collect())
}

pub fn read_stdin() -> Result<String> {
    let mut bytes = Vec::new();
    std::io::stdin()
        .take(yaml::MAX_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .cannot("read", Path::new("standard input"))?;
    if bytes.len() > yaml::MAX_BYTES { Err(yaml::too_large()) } else { Ok(text::decode(&bytes)?.0.into_owned()) }
}

fn read_record(project: &Project, path: &Path) -> Result<Record> {
    if path == Path::new("-") {
        return read_stdin().and_then(|text| Record::parse(&text)).map_err(|error| error.within("standard input"));
    }
    let missing = || {
        Error::new(format!("There is no record at {}", path.display()))
            .hint("Check the path, or give `-` for standard input.")
    };
    files::read_tree(&project.workspace.cwd.join(path), Record::parse)?.ok_or_else(missing)
}

fn choose_place(
    ui: &mut Ui,
    project: &Project,
    new: bool,
    record: &Record,
    answers: &mut Answers,
    consent: Consent,
) -> Result<(BrainFile, Option<Question>)> {
    let (brain, question) = session::target(project, new, record, answers)?;
    let Some(open) = question.as_ref().filter(|question| !question.settled && consent.asks(ui)) else {
        return Ok((brain, question));
    };
    let name = &brain.name;
    let options = [
        format!("Local (default) — {}", project.workspace.shown(&brain.path)),
        format!("Custom path — provide a root and I'll save to {{root}}/{name}.md"),
    ];
    let mut root = String::new();
    if prompt::select(ui, &open.prompt, &options, 0)? == 1 {
        prompt::text(ui, "Root folder:", "empty for the local one", &mut root)?;
    }
    answers.always(Kind::Path, if root.is_empty() { "local" } else { &root });
    session::target(project, new, record, answers)
}

/// Plans and confirms until the user has nothing more to adjust.
fn review(
    ui: &mut Ui,
    project: &Project,
    brain: &BrainFile,
    record: &mut Record,
    answers: &mut Answers,
    consent: Consent,
) -> Result<(Status, Plan<Report>)> {
    loop {
        let mut save = Save::new(project, record);
        save.is_attended = consent.asks(ui);
        let mut choice = 0;
        let mut show = |ui: &mut Ui, plan: &Plan<Report>| {
            preview::show(ui, project, plan);
            let options = ["Yes, save", "Adjust a field", "Edit in $EDITOR", "No, cancel"];
            choice = prompt::select(ui, "Confirm? I can adjust anything before saving.", &options, 0)?;
            if choice == 3 { Err(prompt::cancelled()) } else { Ok(choice == 0) }
        };
        let (status, plan) =
            confirm::gate(ui, brain, &|snapshot, answers| save.plan(snapshot, answers), answers, consent, &mut show)?;
        if status != Status::Adjust {
            return Ok((status, plan));
        }
        *record = save.editable_record(&plan.report);
        if choice == 1 { interview::adjust(ui, project, brain, record)? } else { interview::edit(ui, record)? }
    }
}

fn report(ui: &mut Ui, project: &Project, plan: &Plan<Report>, status: Status, consent: Consent) {
    let Report { change, init, .. } = &plan.report;
    let (session, path) = (&change.session, project.workspace.shown(&plan.brain.path));
    if ui.json {
        return ui.print_json(&json!({
            "status": status,
            "mode": if *init { "init" } else { "update" },
            "path": plan.brain.path,
            "pending": plan.report.pending,
            "session": session.number,
            "sid": session.sid,
            "diff": plan.diff(project),
            "questions": plan.notes.questions,
            "skipped": plan.notes.skipped,
            "warnings": plan.notes.warnings,
            "registers_driver": plan.report.registers_driver,
            "episode": Episode::of(session).map(|episode| json!({"title": episode.title, "summary": episode.summary})),
        }));
    }
    match status {
        Status::Preview => preview::show(ui, project, plan),
        Status::Unchanged if plan.report.disposition == Disposition::Unchanged => {
            ui.line(&format!("Session {} is already saved in {path}. Nothing to do.", session.name()));
        }
        Status::Unchanged => ui.line("That changes nothing."),
        _ => {
            if !consent.asks(ui) {
                preview::show_consequences(ui, plan);
            }
            preview::banner(ui, project, plan);
        }
    }
}

fn offer_team_mode(ui: &mut Ui, project: &Project, brain: &BrainFile) -> Result<()> {
    let Some(host) = sharing::offer(project, brain) else { return Ok(()) };
    ui.note(&format!("{host} runs no merge driver, so two pull requests that each save a session will conflict there.\nIn team mode each save is a file of its own, which merges anywhere; `brain fold` applies them later."));
    // The session is saved by now, so Ctrl-C here only means no.
    if prompt::confirm(ui, "Turn on team mode?", false).unwrap_or(false) {
        sharing::enable(brain)?;
        ui.note(&format!("Team mode is on. Commit {}.", project.workspace.shown(&brain.settings())));
    }
    Ok(())
}
