//! Merging during a git operation, and mending one that already conflicted.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use super::{Plan, Project, edit};
use crate::document::conflict::{self, Conflict};
use crate::document::merge::{self, Compacted, Merged, Options};
use crate::document::splice::{self, Splice};
use crate::document::{Document, LogEntry, Part, Session, compact, log};
use crate::error::{Error, Result};
use crate::plan::{Answers, Kind, Notes, Question};
use crate::privacy::secrets;
use crate::repo::files::{self, Durability, Markdown};
use crate::repo::{BrainFile, Snapshot, git};

/// Merges into the file `ours`. What cannot be decoded, or makes the merge panic, is left to `git merge-file`.
pub fn drive(
    project: &Project,
    [base, ours, theirs]: [&Path; 3],
    marker_size: usize,
    path: Option<&str>,
) -> Result<Merged> {
    let cwd = &project.workspace.cwd;
    let [base, ours, theirs] = [base, ours, theirs].map(|file| cwd.join(file));
    let by_structure = || {
        let [base, ours, theirs] = [&base, &ours, &theirs].map(|file| Some(Markdown::read(file).ok()??.text));
        let brain = BrainFile::at(path.map_or_else(|| cwd.join("brain.md"), |path| cwd.join(path)));
        let own = path.and_then(|_| Snapshot::read(&brain).ok());
        let (pending, mut compacted) = own.as_ref().map(outside_log).unwrap_or_default();
        if theirs.as_ref()?.contains(compact::OLDER) {
            let incoming = incoming(project, &brain);
            let files = incoming.iter().flat_map(|snapshot| &snapshot.compacted);
            let is_new = |file: &&Markdown| own.iter().flat_map(|own| &own.compacted).all(|own| own.text != file.text);
            compacted.extend(files.filter(is_new).map(compacted_file));
        }
        let options = Options { name: &brain.name, pending: &pending, compacted: &compacted, marker_size };
        Some(merge::merge(&base?, &ours?, &theirs?, &options))
    };
    if let Ok(Some(merged)) = catch_unwind(AssertUnwindSafe(by_structure)) {
        files::replace(&ours, merged.text.as_bytes(), Durability::Cached, &ours)?;
        return Ok(merged);
    }
    let mut command = std::process::Command::new("git");
    command
        .args(["merge-file", "-L", "ours", "-L", "base", "-L", "theirs", &format!("--marker-size={marker_size}")])
        .args([&ours, &base, &theirs]);
    match command.status().ok().and_then(|status| status.code()) {
        Some(conflicts @ 0..128) => Ok(Merged {
            conflicts: conflicts as usize,
            notes: vec!["It could not be read as a brain, so it was merged by lines.".into()],
            ..Merged::default()
        }),
        _ => Err(Error::new("The versions could be merged neither by structure nor by lines")
            .hint("Check that all three files exist and are UTF-8 text.")),
    }
}

/// The other branches' files, which are not in the working tree yet. `git merge` names each commit in a variable.
fn incoming(project: &Project, brain: &BrainFile) -> Vec<Snapshot> {
    let snapshot = |(name, _): (std::ffi::OsString, _)| {
        let (commit, git) = (name.to_str()?.strip_prefix("GITHEAD_")?, project.workspace.git()?);
        git.snapshot_at(&project.workspace, brain, git.resolve(commit).ok()?).ok()
    };
    std::env::vars_os().filter_map(snapshot).collect()
}

fn compacted_file(file: &Markdown) -> Compacted {
    let entries = log::compacted_entries(&file.text).into_iter();
    Compacted {
        file_name: files::file_name(&file.path).to_owned(),
        sessions: entries.filter_map(LogEntry::into_session).collect(),
    }
}

fn outside_log(snapshot: &Snapshot) -> (Vec<Session>, Vec<Compacted>) {
    let changes = snapshot.pending.iter().map(|pending| &pending.change).filter(|change| change.has_entry());
    (changes.map(|change| change.session.clone()).collect(), snapshot.compacted.iter().map(compacted_file).collect())
}

pub struct Resolution {
    pub was_conflicted: bool,
    /// Whether git has the file as unmerged.
    pub unmerged: bool,
    pub remaining: usize,
    pub decided: Vec<String>,
}

/// Git's base, ours and theirs, while the brain is unmerged.
fn stages(project: &Project, brain: &BrainFile) -> Option<[String; 3]> {
    let workspace = &project.workspace;
    let path = workspace.relative(&brain.target().ok()?);
    let stage = |number: u8| {
        Some(
            Markdown::decode(
                &brain.path,
                git::run(&workspace.root, &["cat-file", "blob", &format!(":{number}:{path}")]).ok()?,
            )
            .ok()?
            .text,
        )
    };
    let (ours, theirs) = (stage(2)?, stage(3)?);
    Some([stage(1).unwrap_or_default(), ours, theirs])
}

/// The three versions, as well as markers alone can tell.
fn sides_of(text: &str, conflicts: &[Conflict]) -> [String; 3] {
    let mut base = conflict::ancestor(text, conflicts);
    // A retirement that git merged cleanly may be new too, and must still beat the other side's copy.
    if conflicts.iter().any(|conflict| conflict.base.is_none()) {
        base = splice::apply(
            &base,
            Document::parse(&base).items(Part::Retired).map(|item| Splice::delete(item.span.clone())).collect(),
        );
    }
    [
        base,
        conflict::choose(text, conflicts, |conflict| text[conflict.ours.clone()].to_owned()),
        conflict::choose(text, conflicts, |conflict| text[conflict.theirs.clone()].to_owned()),
    ]
}

/// Whether the user has begun to mend `text` by hand since git wrote it from `stages`.
fn was_edited(text: &str, marked: &[String; 3], stages: &[String; 3], merged: &Merged, conflicts: &[Conflict]) -> bool {
    let lines = |texts: &[&String]| {
        texts.iter().flat_map(|text| text.lines()).map(str::to_owned).collect::<std::collections::HashSet<_>>()
    };
    let (now, known) = (lines(&[&marked[1], &marked[2]]), lines(&[&stages[0], &stages[1], &stages[2], &merged.text]));
    let (added, old) = (lines(&[&stages[1], &stages[2]]), lines(&[&stages[0]]));
    let ours_alone = conflicts.is_empty() && text.lines().eq(stages[1].lines());
    let from_driver =
        conflicts.iter().all(|conflict| text[conflict.span.start..conflict.ours.start].trim_end().ends_with(" ours"))
            && conflicts.len() == merged.conflicts;
    let dropped = !from_driver && added.difference(&old).any(|line| !now.contains(line));
    !ours_alone && (conflicts.is_empty() || dropped || !now.is_subset(&known))
}

pub fn resolve(project: &Project, snapshot: &Snapshot, answers: &Answers) -> Result<Plan<Resolution>> {
    let text = snapshot.text();
    let (stages, conflicts) = (stages(project, &snapshot.brain), conflict::find(text));
    let (pending, compacted) = outside_log(snapshot);
    let options = Options { name: &snapshot.brain.name, pending: &pending, compacted: &compacted, marker_size: 7 };
    let merge = |[base, ours, theirs]: [&String; 3]| merge::merge(base, ours, theirs, &options);
    let marked = sides_of(text, &conflicts);
    let from_stages = stages.as_ref().map(|stages| (stages, merge(stages.each_ref())));
    let merged = match from_stages {
        Some((stages, merged)) if !was_edited(text, &marked, stages, &merged, &conflicts) => merged,
        // The only markers are inside a code fence, where they pass for an example.
        Some((_, merged)) if conflicts.is_empty() && merged.conflicts > 0 && text.contains("\n<<<<<<<") => {
            Merged { text: text.to_owned(), ..merged }
        }
        Some((stages, _)) => merge([&stages[0], &marked[1], &marked[2]]),
        None => merge(marked.each_ref()),
    };

    let mut notes = Notes::default();
    let open = conflict::find(&merged.text);
    let mut remaining = merged.conflicts.saturating_sub(open.len());
    let resolved = conflict::choose(&merged.text, &open, |conflict| {
        let [whole, ours, theirs] =
            [&conflict.span, &conflict.ours, &conflict.theirs].map(|span| &merged.text[span.clone()]);
        let [shown_ours, shown_theirs] = [ours, theirs].map(|side| secrets::redact(side.trim_end()).into_owned());
        let question = Question::new(Kind::Conflict, "Two hand edits clash. Which should stay?")
            .about(Some(&shown_ours), Some(&shown_theirs));
        match notes.ask(answers, question) {
            "ours" => ours.to_owned(),
            "theirs" => theirs.to_owned(),
            "both" => [ours, theirs].concat(),
            _ => {
                remaining += 1;
                whole.to_owned()
            }
        }
    });
    let report = Resolution {
        was_conflicted: stages.is_some() || !conflicts.is_empty(),
        unmerged: stages.is_some(),
        remaining,
        decided: merged.notes,
    };
    let resolved = (resolved != text)
        .then(|| edit::brain_write(snapshot, splice::with_line_ending(&resolved, splice::line_ending(text))));
    Ok(Plan::new(snapshot, resolved.into_iter().collect(), notes, report))
}

/// Tells git that the brain is resolved.
pub fn stage(project: &Project, brain: &BrainFile) -> Result<()> {
    let path = project.workspace.relative(&brain.target()?);
    git::run(&project.workspace.root, &["--literal-pathspecs", "add", "--", &path]).map(drop)
}
