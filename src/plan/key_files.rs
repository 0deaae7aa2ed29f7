//! Merges a session's key files and deals with those that have gone.

use std::collections::HashMap;

use super::{Answer, Answers, PlanNotes, Question, QuestionKind};
use crate::document::change::Change;
use crate::document::{Document, Listed, ListedFile, Rename};

/// What the working tree says of a key file, folder or glob.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum PathState {
    Present,
    Missing,
    Renamed(String),
}

/// Leaves in `change` only the key files that it alters, and asks about those of the brain that have gone.
///
/// `states` has an entry for each key file that could be checked.
pub fn reconcile(
    document: &Document,
    states: &HashMap<String, PathState>,
    change: &mut Change,
    answers: &Answers,
    notes: &mut PlanNotes,
) {
    let mut given: HashMap<String, usize> =
        change.key_files.iter().enumerate().map(|(at, file)| (file.key(), at)).collect();
    let mut unchanged = Vec::new();
    for old in document.key_files() {
        let state = states.get(&old.path);
        if let Some(at) = given.remove(&old.key()) {
            let new = &mut change.key_files[at];
            new.is_removed = old.is_removed && state != Some(&PathState::Present);
            if !alters(new, &old) {
                unchanged.push(at);
            }
            continue;
        }
        match state {
            // It is back, so its line is no longer struck through.
            Some(PathState::Present) if old.is_removed => change.key_files.push(ListedFile::new(old.path, "")),
            None | Some(PathState::Present) => {}
            Some(_) if old.is_removed => {}
            Some(PathState::Renamed(to)) if !document.key_files().any(|other| other.path == *to) => {
                ask_about_renamed(Rename { from: old.path, to: to.clone() }, change, answers, notes);
            }
            Some(_) => ask_about_missing(&old.path, change, answers, notes),
        }
    }
    unchanged.sort_unstable();
    for at in unchanged.into_iter().rev() {
        change.key_files.remove(at);
    }
}

fn alters(new: &ListedFile, old: &ListedFile) -> bool {
    new.is_removed != old.is_removed || (!new.note.is_empty() && new.note != old.note)
}

fn ask_about_missing(path: &str, change: &mut Change, answers: &Answers, notes: &mut PlanNotes) {
    let prompt = format!("Key file {path} no longer exists. Mark it as removed?");
    match notes.decide(answers, Question::new(QuestionKind::StaleKeyFile, prompt).about(Some(path), None)) {
        Answer::Keep => {}
        Answer::Remove => change.dropped_key_files.push(path.to_owned()),
        _ => change.key_files.push(ListedFile { is_removed: true, ..ListedFile::new(path, "") }),
    }
}

/// One flag answers for missing and renamed files alike, so here any answer but "keep" follows the rename.
fn ask_about_renamed(rename: Rename, change: &mut Change, answers: &Answers, notes: &mut PlanNotes) {
    let prompt = format!("Key file {} was renamed to {}. Follow it?", rename.from, rename.to);
    let question = Question::new(QuestionKind::StaleKeyFile, prompt).about(Some(&rename.from), Some(&rename.to));
    let mut question = answers.settle(question);
    if question.chosen() != Answer::Keep {
        question.answer = Answer::Follow.into();
        change.renamed_key_files.push(rename);
    }
    notes.questions.push(question);
}
