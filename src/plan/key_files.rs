//! Merges a session's key files and deals with those that have gone.

use std::collections::HashMap;

use super::{Answers, Kind, Notes, Question};
use crate::document::change::Change;
use crate::document::{Document, Fact, Part};

/// What the working tree says of a key file, folder or glob.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum PathState {
    Present,
    Missing,
    Renamed(String),
}

/// `states` has an entry for each key file that could be checked.
pub fn reconcile(
    document: &Document,
    states: &HashMap<String, PathState>,
    change: &mut Change,
    answers: &Answers,
    notes: &mut Notes,
) {
    let part = Part::KeyFiles;
    let mut given: HashMap<String, usize> =
        change.key_files.iter().enumerate().map(|(at, fact)| (fact.key(part), at)).collect();
    let mut unchanged = Vec::new();
    for old in document.facts(part) {
        let path = old.text.as_str();
        match (given.remove(&old.key(part)), states.get(path)) {
            (Some(at), state) => {
                let new = &mut change.key_files[at];
                new.removed = old.removed && state != Some(&PathState::Present);
                if new.removed == old.removed && (new.detail.is_empty() || new.detail == old.detail) {
                    unchanged.push(at);
                }
            }
            (None, Some(PathState::Present)) if old.removed => change.key_files.push(Fact::new(path, "")),
            (None, Some(state)) if !old.removed && *state != PathState::Present => {
                let moved = match state {
                    PathState::Renamed(to) if !document.facts(part).any(|other| other.text == *to) => Some(to.as_str()),
                    _ => None,
                };
                let prompt = match moved {
                    Some(to) => format!("Key file {path} was renamed to {to}. Follow it?"),
                    None => format!("Key file {path} no longer exists. Mark it as removed?"),
                };
                notes.ask(answers, Question::new(Kind::StaleKeyFile, prompt).about(Some(path), moved));
                let question = notes.questions.last_mut().expect("it was just asked");
                match (question.answer.as_str(), moved) {
                    ("keep", _) => {}
                    ("remove", None) => change.dropped_key_files.push(Fact::new(path, "")),
                    (_, None) => change.key_files.push(Fact { removed: true, ..Fact::new(path, "") }),
                    (_, Some(to)) => {
                        question.answer = "follow".into();
                        change.renamed_key_files.push(Fact::new(path, to));
                    }
                }
            }
            _ => {}
        }
    }
    unchanged.sort_unstable();
    for at in unchanged.into_iter().rev() {
        change.key_files.remove(at);
    }
}
