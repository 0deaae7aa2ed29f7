//! The rule about items and `sources` files that name what the code no longer has.

use std::collections::HashSet;
use std::path::PathBuf;

use super::report::quoted;
use super::{ProblemKind, Report, Subject};
use crate::document::{Confirmed, Marks};
use crate::error::Result;
use crate::evidence::{self, Lapse, NameKind, Patience};
use crate::files::Markdown;
use crate::memory::diff::{Branch, Meeting, Outdated, Versions};
use crate::memory::locations::Location;
use crate::memory::notes::{self, Note};
use crate::project::Project;

/// What the branch made false, under the name that the user gave its base.
struct Caused<'a> {
    base: &'a str,
    outdated: Vec<Outdated>,
}

pub fn items(subject: &Subject, report: &mut Report) -> Result<()> {
    let project = subject.project;
    if subject.is_for_commit {
        return Ok(());
    }
    let caused = match &subject.base {
        Some(base) => Some(Caused { base: base.name, outdated: base.branch.outdated_items(project, &base.versions)? }),
        None => None,
    };
    check(project, &Note::of_brain(project, subject.brain), caused, report);
    Ok(())
}

pub fn other_notes(project: &Project, base: Option<&str>, report: &mut Report) -> Result<()> {
    let caused = base.map(|base| caused_in_other_notes(project, base)).transpose()?;
    let files = notes::source_files(project, None)?;
    let read: HashSet<&PathBuf> = files.iter().map(|file| &file.path).collect();
    for path in notes::source_paths(project)?.iter().filter(|path| !read.contains(path)) {
        if let Err(error) = Markdown::read(path) {
            let message = format!("This file was not checked: {error}. {}", error.hint.as_deref().unwrap_or_default());
            report.warn(ProblemKind::Unreadable, Location::start_of(path), message.trim_end());
        }
    }
    check(project, &Note::of_sources(project, &files), caused, report);
    Ok(())
}

fn caused_in_other_notes<'a>(project: &Project, base: &'a str) -> Result<Caused<'a>> {
    let git = project.git()?;
    let branch = Branch::checked_out(git, base)?;
    let mut outdated = branch.outdated_sources(project)?;
    for brain in git.brains_at(&project.workspace, branch.base, &branch.packages_with_changed_brains(project)?)? {
        if project.wanted.is_none() && !brain.path.exists() {
            outdated.extend(branch.outdated_items(project, &Versions::read(project, &brain, &branch)?)?);
        }
    }
    Ok(Caused { base, outdated })
}

fn check(project: &Project, notes: &[Note], caused: Option<Caused>, report: &mut Report) {
    let mut reported = HashSet::new();
    if let Some(Caused { base, outdated }) = &caused {
        for outdated in outdated {
            warn_of_branch(project, outdated, base, report);
            reported.extend(outdated.lapses.iter().map(|lapse| identity(&outdated.note, lapse)));
        }
    }
    let assessments = match evidence::examine(project, &notes::claims(notes), Patience::Wait) {
        Ok(assessments) => assessments,
        // The other rules' findings are still worth having.
        Err(error) => {
            let Some(first) = notes.first() else { return };
            let message = format!("This file was not checked against the code: {error}");
            return report.warn(ProblemKind::Outdated, Location::start_of(&first.path), message);
        }
    };
    for (note, mut assessment) in notes.iter().zip(assessments) {
        assessment.lapses.retain(|lapse| !reported.contains(&identity(note, lapse)));
        for (kind, lapses) in by_kind(&assessment.lapses) {
            let advice = next_step(project, note, &lapses);
            let message =
                format!("{} is outdated: {}. {advice}", quoted(&note.claim.text), Lapse::joined_reasons(&lapses));
            report.warn(kind, note.location(), message);
        }
    }
}

fn identity(note: &Note, lapse: &Lapse) -> String {
    format!("{}\n{}\n{}", note.claim.file, note.claim.text, lapse.name)
}

fn warn_of_branch(project: &Project, outdated: &Outdated, base: &str, report: &mut Report) {
    let note = &outdated.note;
    for (kind, lapses) in by_kind(&outdated.lapses) {
        let who = match outdated.meeting {
            Meeting::ChangeOnBase => format!("Meanwhile {base}"),
            Meeting::OnBranch | Meeting::NoteFromBase => "This branch".to_owned(),
        };
        let mut message = format!("{who} {}, which {} names", notes::actions(&lapses), note.title());
        let mut advice = next_step(project, note, &lapses);
        let mut location = note.location();
        if outdated.meeting == Meeting::NoteFromBase {
            message += &format!(" on {base}");
            advice = format!("It was added there meanwhile, so merge or rebase first. {advice}");
            location = Location::start_of(&note.path);
        }
        let text = quoted(&note.claim.text);
        report.warn_of_branch(
            kind,
            location,
            format!("{message}: {text} ({}). {advice}", Lapse::joined_reasons(&lapses)),
        );
    }
}

/// A vanished path is a kind of problem of its own.
fn by_kind(lapses: &[Lapse]) -> impl Iterator<Item = (ProblemKind, Vec<Lapse>)> + use<> {
    let (paths, others): (Vec<Lapse>, _) = lapses.iter().cloned().partition(|lapse| lapse.kind == NameKind::Path);
    [(ProblemKind::Outdated, others), (ProblemKind::MissingPath, paths)]
        .into_iter()
        .filter(|(_, lapses)| !lapses.is_empty())
}

fn next_step(project: &Project, note: &Note, lapses: &[Lapse]) -> String {
    if note.kind.is_some() {
        return "Correct, confirm or retire it with `brain tidy`".to_owned();
    }
    let accepted = lapses.iter().map(|lapse| lapse.name.clone()).collect();
    let mark = Marks::of_confirmed(&Confirmed { date: Some(project.env.now().date_naive()), accepted });
    format!("Correct it or, if it still holds, end the line with{}", mark.markdown())
}
