//! `brain save`: gathers the record from a file, flags and prompts, and hands it to [`SaveFlow`].

use std::io::Read;
use std::path::Path;

use serde_json::{Value, json};

use super::related::{self, Means, Picked};
use super::ui::Ui;
use super::{args, choice, interview, preview, prompt, team_mode};
use crate::document::Session;
use crate::error::{Error, IoContext, Result};
use crate::memory::episode::Episode;
use crate::plan::save::Disposition;
use crate::plan::{QuestionKind, Record, Reply};
use crate::project::Project;
use crate::save::flow::{Ending, SaveFlow};
use crate::save::gate::{Approval, Status};
use crate::save::session::SaveReport;
use crate::save::target::{Target, Wanted};
use crate::save::transaction::Plan;
use crate::save::{drafts, sharing};
use crate::text::yaml;
use crate::workspace::BrainFile;
use crate::{files, text};

/// What the user says to a preview.
#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Save,
    AdjustField,
    OpenEditor,
    Cancel,
}

const VERDICTS: [(Verdict, &str); 4] = [
    (Verdict::Save, "Yes, save"),
    (Verdict::AdjustField, "Adjust a field"),
    (Verdict::OpenEditor, "Edit in $EDITOR"),
    (Verdict::Cancel, "No, cancel"),
];

pub fn run(ui: &mut Ui, project: &mut Project, args: args::Save) -> Result<()> {
    let approval = args.consent.approval(ui);
    let mut flow = start(ui, project, &args)?;
    let wanted = if args.new { Wanted::New } else { Wanted::Usual };
    let Target { brain, question } = choose_target(ui, project, &mut flow, wanted, approval)?;

    let mut ending = match converse(ui, project, &mut flow, &brain, approval) {
        Ok(ending) => ending,
        Err(error) => {
            let is_only_in_flags = args.from.is_none() && flow.drafts().is_empty() && approval == Approval::Ask;
            let would_be_lost = flow.was_edited() || is_only_in_flags;
            return Err(if would_be_lost { flow.keep_after(project, error) } else { error });
        }
    };
    ending.plan.notes.questions.splice(..0, question);
    report(ui, project, &ending, approval);

    if ending.status == Status::Preview {
        return args.consent.after_preview();
    }
    if ending.status == Status::Saved {
        team_mode::offer(ui, project, &brain, approval == Approval::Ask)?;
    }
    if args.commit && matches!(approval, Approval::Given | Approval::Ask) {
        commit(ui, project, &brain, &ending.plan.report.change.session)?;
    }
    Ok(())
}

/// Starts the save from the file, the flags and the draft. Fails if it has no summary and nobody can be asked for one.
fn start(ui: &mut Ui, project: &mut Project, args: &args::Save) -> Result<SaveFlow> {
    let mut given = match &args.from {
        Some(path) => read_record(project, path)?,
        None => Record::default(),
    };
    given.absorb(args.session.record(project)?);
    let notes = drafts::for_any_brain(project, args.draft.as_deref().or(given.transcript.as_deref()));
    if !args.new && args.path.is_none() {
        choice::settle(ui, project, &given, &notes, !args.consent.yes)?;
    }
    let mut flow = SaveFlow::start(project, given, args.draft.as_deref(), args.consent.approval(ui), ui)?;
    for line in project.notes_left_for_others(&Vec::from_iter(notes.into_iter().map(|draft| draft.session))) {
        ui.note(&line);
    }
    flow.answers = args.answers.answers();
    if let Some(root) = &args.path {
        flow.answers.always(QuestionKind::Path, Reply::to_path_question(root));
    }
    for draft in flow.drafts() {
        if !draft.is_empty() && !ui.json {
            ui.note(&format!("Starting from the notes of the draft `{}`.", draft.session));
        }
    }
    if flow.record.summary.is_empty() && (!ui.interactive || args.consent.yes) {
        let message = "The session has no summary";
        let error = if args.from.is_some() { Error::new(message) } else { Error::usage(message) };
        let hint = "Give one with --summary, or as `summary` in a record for --from. In a terminal, `brain save` asks.";
        return Err(error.hint(hint));
    }
    Ok(flow)
}

pub fn read_stdin() -> Result<String> {
    let mut bytes = Vec::new();
    // One byte more than the limit shows that the input is too large.
    let mut input = std::io::stdin().take(yaml::MAX_BYTES as u64 + 1);
    input.read_to_end(&mut bytes).cannot("read", Path::new("standard input"))?;
    if bytes.len() > yaml::MAX_BYTES {
        return Err(yaml::too_large());
    }
    let text = text::decode(&bytes)?.text;
    Ok(text.into_owned())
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

/// The brain to save to. For a new one, a user at a terminal is asked where it goes.
fn choose_target(
    ui: &mut Ui,
    project: &Project,
    flow: &mut SaveFlow,
    wanted: Wanted,
    approval: Approval,
) -> Result<Target> {
    let target = flow.target(project, wanted)?;
    let question = match &target.question {
        Some(question) if !question.settled && approval == Approval::Ask => question,
        _ => return Ok(target),
    };
    let options = [
        format!("Local (default) — {}", project.workspace.shown(&target.brain.path)),
        format!("Custom path — provide a root and I'll save to {{root}}/{}.md", target.brain.name),
    ];
    let wants_custom = prompt::select(ui, &question.prompt, &options, 0)? == 1;
    let mut root = String::new();
    if wants_custom {
        prompt::text(ui, "Root folder:", "empty for the local one", &mut root)?;
    }
    flow.answers.always(QuestionKind::Path, Reply::to_path_question(&root));
    flow.target(project, wanted)
}

/// Asks for the session if it has no summary, then runs the save until the user has nothing more to adjust.
fn converse(
    ui: &mut Ui,
    project: &Project,
    flow: &mut SaveFlow,
    brain: &BrainFile,
    approval: Approval,
) -> Result<Ending> {
    if flow.record.summary.is_empty() {
        interview::run(ui, project, brain, &mut flow.record)?;
    }
    loop {
        let mut picked = Picked::Option(Verdict::Save);
        let mut review = |ui: &mut Ui, plan: &Plan<SaveReport>| {
            preview::show(ui, project, plan, Means::Menu);
            let message = "Confirm? I can adjust anything before saving.";
            picked = related::choose(ui, message, &VERDICTS, 0, &plan.notes.related)?;
            match picked {
                Picked::Option(Verdict::Cancel) => Err(prompt::cancelled()),
                Picked::Option(Verdict::Save) => Ok(true),
                _ => Ok(false),
            }
        };
        let ending = flow.run(project, brain, approval, ui, &mut review)?;
        if ending.status != Status::Adjust {
            return Ok(ending);
        }
        match picked {
            Picked::Replacement(replacement) => replacement.add_to(&mut flow.record),
            Picked::Option(Verdict::AdjustField) => interview::adjust(ui, project, brain, &mut flow.record)?,
            Picked::Option(_) => interview::edit(ui, &mut flow.record)?,
        }
    }
}

fn report(ui: &mut Ui, project: &Project, ending: &Ending, approval: Approval) {
    if ui.json {
        let mut json = as_json(project, ending);
        team_mode::add_offer(&mut json, project, &ending.plan.brain);
        return ui.print_json(&json);
    }
    let plan = &ending.plan;
    match ending.status {
        Status::Preview | Status::Adjust => preview::show(ui, project, plan, Means::Record),
        Status::Unchanged if plan.report.disposition == Disposition::Unchanged => {
            let session = plan.report.change.session.name();
            let path = project.workspace.shown(&plan.brain.path);
            ui.line(&format!("Session {session} is already saved in {path}. Nothing to do."));
        }
        Status::Unchanged => ui.line("That changes nothing."),
        Status::Saved => {
            // A user who was asked has seen them in the preview.
            if approval != Approval::Ask {
                preview::show_tended(ui, &plan.report.change);
                preview::show_consequences(ui, plan, Means::Afterwards);
            }
            preview::banner(ui, project, plan);
        }
    }
    ui.warn_all(&ending.late_warnings);
}

fn as_json(project: &Project, ending: &Ending) -> Value {
    let plan = &ending.plan;
    let session = &plan.report.change.session;
    let warnings: Vec<&String> = plan.notes.warnings.iter().chain(&ending.late_warnings).collect();
    json!({
        "status": ending.status,
        "mode": if plan.report.creates_brain { "init" } else { "update" },
        "path": plan.brain.path,
        "pending": plan.report.pending,
        "session": session.number,
        "sid": session.sid,
        "diff": plan.diff(project),
        "questions": plan.notes.questions,
        "related": plan.notes.related,
        "skipped": plan.notes.skipped,
        "warnings": warnings,
        "registers_driver": plan.report.registers_driver,
        "episode": Episode::of(session).map(|episode| json!({"title": episode.title, "summary": episode.summary})),
    })
}

fn commit(ui: &mut Ui, project: &Project, brain: &BrainFile, session: &Session) -> Result<()> {
    match sharing::commit_brain(project, brain, session)? {
        Some(id) => ui.note(&format!("Committed the brain's files as {id}.")),
        None => ui.note("The brain's files are committed already."),
    }
    Ok(())
}
