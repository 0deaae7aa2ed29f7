//! `brain import`: shows what other tools' memory files hold, and saves what stays ticked.

use std::collections::BTreeMap;
use std::mem::discriminant;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::bar::Bar;
use super::ticks::{self, Row, Wording};
use super::ui::{BOLD, DIM, GREEN, Ui, YELLOW};
use super::{args, confirm, preview, prompt};
use crate::document::harvest::Why;
use crate::document::{ItemKind, Listed, Standing};
use crate::error::Result;
use crate::plan::{Answer, QuestionKind, Reply};
use crate::project::Project;
use crate::save::flow::{Ending, SaveFlow};
use crate::save::gate::{Approval, Status};
use crate::save::import::{Candidate, FileReport, Import, Reservation};
use crate::save::session::SaveReport;
use crate::save::sharing;
use crate::save::target::Wanted;
use crate::save::transaction::Plan;
use crate::text::count;
use crate::workspace::BrainFile;

/// More questions about pairs of items than this can be put off together.
const MOST_ASKED_SINGLY: usize = 5;
/// More files of one folder than this share a line, if each holds one note.
const MOST_LISTED_SINGLY: usize = 4;
/// Of the lines of a file that were passed over for one reason, so many are named.
const MOST_LINES_NAMED: usize = 6;

pub fn run(ui: &mut Ui, project: &mut Project, args: args::Import) -> Result<()> {
    import(ui, project, &args, true).map(drop)
}

/// Imports from every tool as `brain import` does in a terminal. Returns the files that it wrote, which are none if
/// nothing was new or ticked. Cancelling is an error of the kind `Declined`.
pub fn interactively(ui: &mut Ui, project: &mut Project) -> Result<Vec<PathBuf>> {
    import(ui, project, &args::Import::default(), false)
}

fn import(ui: &mut Ui, project: &mut Project, args: &args::Import, offers_team_mode: bool) -> Result<Vec<PathBuf>> {
    let approval = args.consent.approval(ui);
    if args.path.is_none() {
        super::choice::settle_for_files(ui, project, &args.paths, !args.consent.yes)?;
    }
    let mut import = survey(project, args)?;
    if approval == Approval::Ask && !import.candidates.is_empty() {
        show_files(ui, project, &import);
        let_user_tick(ui, &mut import)?;
    } else if !ui.json {
        show_notes(ui, &import, approval);
        show_files(ui, project, &import);
    }
    let ending = match import.ticked().next() {
        Some(_) => Some(save(ui, project, &import, args)?),
        None => None,
    };
    if approval == Approval::Ask
        && let Err(error) = import.remember_declined(project)
    {
        ui.warn(&format!("The next import will offer the unticked notes again: {error}"));
    }
    if ui.json {
        let mut json = as_json(project, &import, ending.as_ref());
        ending.iter().for_each(|ending| super::team_mode::add_offer(&mut json, project, &ending.plan.brain));
        ui.print_json(&json);
    } else {
        report(ui, project, &import, ending.as_ref(), approval);
    }
    let Some(Ending { status, plan, .. }) = ending else { return Ok(Vec::new()) };
    if status == Status::Preview {
        args.consent.after_preview()?;
    }
    if status != Status::Saved {
        return Ok(Vec::new());
    }
    if offers_team_mode {
        super::team_mode::offer(ui, project, &plan.brain, approval == Approval::Ask)?;
    }
    if args.commit
        && let Some(id) = sharing::commit_brain(project, &plan.brain, &plan.report.change.session)?
    {
        ui.note(&format!("Committed the brain's files as {id}."));
    }
    // The workspace was found before the brain was there.
    if !project.workspace.brains.iter().any(|brain| brain.path == plan.brain.path) {
        project.workspace.brains.push(plan.brain.clone());
    }
    Ok(plan.paths().map(PathBuf::from).collect())
}

fn survey(project: &Project, args: &args::Import) -> Result<Import> {
    let bar = Bar::new();
    let mut import = Import::read(project, &args.paths, &|progress| bar.show(progress))?;
    import.examine(project, &|progress| bar.show(progress));
    let confirms = args.answers.on_outdated.as_deref() == Some(Answer::Confirm.word());
    import.waive(|reservation| match reservation {
        Reservation::Personal => args.personal,
        Reservation::Outdated(_) => confirms,
        Reservation::Shared | Reservation::Declined => false,
    });
    Ok(import)
}

fn let_user_tick(ui: &mut Ui, import: &mut Import) -> Result<()> {
    let row = |candidate: &Candidate| Row {
        group: import.files[candidate.file].source.clone(),
        label: candidate.item.kind.noun(),
        tag: reservations(candidate),
        text: candidate.item.sentence(),
        details: details(import, candidate),
        is_ticked: candidate.is_ticked,
    };
    let mut rows: Vec<Row> = import.candidates.iter().map(row).collect();
    ticks::choose(ui, &Wording { title: "Which notes go into the brain?", group: "file" }, &mut rows)?;
    for (candidate, row) in import.candidates.iter_mut().zip(rows) {
        candidate.choose(row.is_ticked);
    }
    Ok(())
}

fn save(ui: &mut Ui, project: &Project, import: &Import, args: &args::Import) -> Result<Ending> {
    let approval = args.consent.approval(ui);
    let mut flow = import.flow(project, args.answers.answers())?;
    if let Some(root) = &args.path {
        flow.answers.always(QuestionKind::Path, Reply::to_path_question(root));
    }
    let brain = flow.target(project, Wanted::Usual)?.brain;
    if approval == Approval::Ask {
        offer_to_put_off(ui, project, &mut flow, &brain)?;
    }
    let mut review = |ui: &mut Ui, plan: &Plan<SaveReport>| {
        show_consequences(ui, plan);
        let question = format!("Add {} to {}?", added(plan), destination(project, plan));
        if prompt::confirm(ui, &question, true)? { Ok(true) } else { Err(prompt::cancelled()) }
    };
    let mut ending = flow.run(project, &brain, approval, ui, &mut review)?;
    // An import is always an entry of its own, so that was no question for the user.
    ending.plan.notes.questions.retain(|question| question.kind != QuestionKind::DuplicateSid);
    Ok(ending)
}

/// Hundreds of notes can raise dozens of questions, which `brain tidy` can ask another day.
fn offer_to_put_off(ui: &mut Ui, project: &Project, flow: &mut SaveFlow, brain: &BrainFile) -> Result<()> {
    let plan = flow.plan(project, brain)?;
    for (kind, what) in [(QuestionKind::Similar, "repeat"), (QuestionKind::Contradiction, "contradict")] {
        let pairs = plan.open_questions().filter(|question| question.kind == kind).count();
        let message = format!("In {pairs} pairs, one item seems to {what} the other.");
        let options = [(true, "Keep both of each pair, for `brain tidy`"), (false, "Decide one by one")];
        if pairs > MOST_ASKED_SINGLY && prompt::choose(ui, &message, &options, 0)? {
            flow.answers.always(kind, Answer::Keep);
        }
    }
    Ok(())
}

fn reservations(candidate: &Candidate) -> String {
    candidate.reservations.iter().map(Reservation::word).collect::<Vec<_>>().join(", ")
}

/// What there is to say about a note beside its text, a line each.
fn details(import: &Import, candidate: &Candidate) -> Vec<String> {
    let about = candidate.item.marks.about().join(", ");
    let mut lines = Vec::from_iter(candidate.outdated().map(|reason| format!("Outdated: {reason}")));
    lines.extend((!about.is_empty()).then(|| format!("About: {about}")));
    lines.push(format!("From: {}:{}", import.files[candidate.file].source, candidate.line));
    lines
}

/// Lists every note in a preview. After `--yes`, only those that were left out.
fn show_notes(ui: &mut Ui, import: &Import, approval: Approval) {
    let shown: Vec<&Candidate> =
        import.candidates.iter().filter(|candidate| approval != Approval::Given || !candidate.is_ticked).collect();
    for of_one_file in shown.chunk_by(|first, second| first.file == second.file) {
        ui.styled_line(BOLD, &import.files[of_one_file[0].file].source);
        for candidate in of_one_file {
            ui.print(if candidate.is_ticked { "  [x] " } else { "  [ ] " });
            ui.styled(DIM, &format!("{:<9}", candidate.item.kind.noun()));
            if !candidate.reservations.is_empty() {
                ui.styled(YELLOW, &format!("[{}] ", reservations(candidate)));
            }
            ui.line(&candidate.item.sentence().replace('\n', "\n               "));
            // The last says where it is from, as the heading does.
            for line in details(import, candidate).split_last().map_or(&[][..], |(_, rest)| rest) {
                ui.styled_line(DIM, &format!("               {line}"));
            }
        }
        ui.line("");
    }
}

/// Accounts for all of each file. A tool's files that hold one note each share a line.
fn show_files(ui: &mut Ui, project: &Project, import: &Import) {
    let is_small = |file: &FileReport| file.new + file.known + file.repeated <= 1;
    let go_together = |first: &FileReport, second: &FileReport| {
        is_small(first) && is_small(second) && first.path.parent() == second.path.parent()
    };
    let groups = import.files.chunk_by(go_together);
    for files in groups.flat_map(|files| files.chunks(if files.len() > MOST_LISTED_SINGLY { files.len() } else { 1 })) {
        let name = match files {
            [only] => only.source.clone(),
            _ => format!("{} in {}", count(files.len(), "file"), folder_name(project, &files[0])),
        };
        ui.line(&format!("{name}: {}", account(files)));
    }
    ui.warn_all(&import.warnings);
}

fn folder_name(project: &Project, file: &FileReport) -> String {
    match file.path.parent() {
        Some(folder) if folder == project.workspace.root => "the project".to_owned(),
        Some(folder) if folder.starts_with(&project.workspace.root) => project.workspace.relative(folder),
        _ => format!("{}'s memory", file.tool),
    }
}

fn account(files: &[FileReport]) -> String {
    let sum = |number: fn(&FileReport) -> usize| files.iter().map(number).sum::<usize>();
    let mut parts = vec![format!("{} new", sum(|file| file.new))];
    for (number, what) in [(sum(|file| file.known), "known to the brain"), (sum(|file| file.repeated), "repeated")] {
        parts.extend((number > 0).then(|| format!("{number} {what}")));
    }
    let mut lines_by_reason: BTreeMap<Why, Vec<String>> = BTreeMap::new();
    for passed in files.iter().flat_map(|file| &file.passed_over) {
        lines_by_reason.entry(passed.why).or_default().push(passed.line.to_string());
    }
    let describe = |(why, lines): (Why, Vec<String>)| match &lines[..] {
        _ if files.len() > 1 || lines.len() > MOST_LINES_NAMED => why.counted(lines.len()),
        [line] => format!("{} (line {line})", why.counted(1)),
        _ => format!("{} (lines {})", why.counted(lines.len()), lines.join(", ")),
    };
    let passed: Vec<String> = lines_by_reason.into_iter().map(describe).collect();
    if passed.is_empty() {
        parts.join(", ")
    } else {
        format!("{}; passed over {}", parts.join(", "), passed.join(", "))
    }
}

fn show_consequences(ui: &mut Ui, plan: &Plan<SaveReport>) {
    preview::show_tended(ui, &plan.report.change);
    confirm::show_notes(ui, &plan.notes);
    if plan.report.registers_driver {
        ui.line("This registers brain's merge driver in this clone's git config, so that branches merge cleanly.");
    }
}

/// "2 decisions, 1 gotcha".
fn added(plan: &Plan<SaveReport>) -> String {
    let counted = |kind: ItemKind| {
        let number = plan.report.change.items_of(kind).iter().filter(|item| item.standing != Standing::Known).count();
        (number > 0).then(|| count(number, kind.noun()))
    };
    let counts: Vec<String> = ItemKind::ALL.into_iter().filter_map(counted).collect();
    if counts.is_empty() { "no item".to_owned() } else { counts.join(", ") }
}

fn destination(project: &Project, plan: &Plan<SaveReport>) -> String {
    let path = project.workspace.shown(plan.report.pending.as_ref().unwrap_or(&plan.brain.path));
    if plan.report.creates_brain { format!("a new brain, {path}") } else { path }
}

fn report(ui: &mut Ui, project: &Project, import: &Import, ending: Option<&Ending>, approval: Approval) {
    if approval != Approval::Ask {
        show_left_out(ui, import);
    }
    let Some(Ending { status, plan, late_warnings }) = ending else {
        if import.files.is_empty() {
            ui.line("No memory files were found for this project. To import a Markdown file, name it.");
        } else {
            ui.line("Nothing to import.");
        }
        return;
    };
    if approval != Approval::Ask {
        show_consequences(ui, plan);
    }
    let what = format!("{} to {}", added(plan), destination(project, plan));
    match status {
        Status::Saved => ui.styled_line(GREEN, &format!("Added {what}. `brain undo` takes it back.")),
        Status::Preview | Status::Adjust => ui.line(&format!("This would add {what}.")),
        Status::Unchanged => ui.line("Nothing to import."),
    }
    ui.warn_all(late_warnings);
}

fn show_left_out(ui: &mut Ui, import: &Import) {
    let unticked = import.candidates.iter().filter(|candidate| !candidate.is_ticked);
    let mut all: Vec<&Reservation> = unticked.flat_map(|candidate| &candidate.reservations).collect();
    all.sort();
    for alike in all.chunk_by(|first, second| discriminant(*first) == discriminant(*second)) {
        let notes = count(alike.len(), &format!("{} note", alike[0].word()));
        ui.line(&format!("Left out {notes}; {}.", alike[0].remedy()));
    }
}

fn as_json(project: &Project, import: &Import, ending: Option<&Ending>) -> Value {
    let item = |candidate: &Candidate| {
        json!({
            "kind": candidate.item.kind,
            "text": candidate.item.text,
            "rationale": candidate.item.reason,
            "about": candidate.item.marks.about(),
            "source": import.files[candidate.file].source,
            "line": candidate.line,
            "ticked": candidate.is_ticked,
            "personal": candidate.reservations.contains(&Reservation::Personal),
            "shared": candidate.reservations.contains(&Reservation::Shared),
            "outdated": Vec::from_iter(candidate.outdated()),
        })
    };
    let plan = ending.map(|ending| &ending.plan);
    let later_warnings = ending.into_iter().flat_map(|own| own.plan.notes.warnings.iter().chain(&own.late_warnings));
    json!({
        "status": ending.map_or(Status::Unchanged, |ending| ending.status),
        "path": plan.map(|plan| &plan.brain.path),
        "pending": plan.and_then(|plan| plan.report.pending.as_ref()),
        "files": import.files,
        "items": Vec::from_iter(import.candidates.iter().map(item)),
        "diff": plan.map(|plan| plan.diff(project)).unwrap_or_default(),
        "questions": plan.map_or(&[][..], |plan| &plan.notes.questions),
        "skipped": plan.map_or(&[][..], |plan| &plan.notes.skipped),
        "warnings": Vec::from_iter(import.warnings.iter().chain(later_warnings)),
    })
}
