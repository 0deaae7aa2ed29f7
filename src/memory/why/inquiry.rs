//! What one brain has to say about a subject, and the commits that brought it.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::{Reason, ReasonKind, Subject, Why};
use crate::document::{Document, Item, ListedFile, Part, Session, listed};
use crate::error::Result;
use crate::evidence::Patience;
use crate::memory::items::{Origins, Recorded, Status};
use crate::memory::locations::{Location, Locations};
use crate::memory::provenance::Provenance;
use crate::memory::reach::{Reach, Through, Tie};
use crate::memory::redactions::Redactions;
use crate::memory::{Brain, Doubts};
use crate::privacy::secrets::REDACTED;
use crate::privacy::written_forms;
use crate::project::Project;
use crate::text::normalize::key;
use crate::text::{escape, excerpt};
use crate::workspace::past::CommitInfo;

/// An editor may have wrapped a text that is longer than this. Its first few words are then still on one line.
const LONGEST_UNWRAPPED: usize = 60;
const OPENING_WORDS: usize = 3;
/// A name that more files define says nothing about any of them.
const MOST_DEFINING_FILES: usize = 5;

/// How an item bears on the subject, in the order of the answer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Bearing {
    /// It has the words that were asked for.
    Words,
    /// It reaches the file that was asked for, or the one that defines the identifier.
    Reaches(Reverse<Tie>),
    /// It replaced an item that bears on the subject.
    Successor,
}

impl Bearing {
    fn through(self) -> Option<Through> {
        if let Self::Reaches(Reverse(tie)) = self { Some(tie.through) } else { None }
    }
}

/// An item that belongs in the answer.
struct Relevant<'a> {
    bearing: Bearing,
    item: Recorded<'a>,
}

pub struct Inquiry<'a, 'git> {
    project: &'a Project,
    brain: &'a Brain,
    /// Whether anything in the brain is redacted.
    has_marks: bool,
    locations: Locations<'a>,
    doubts: Doubts,
    subject: &'a Subject,
    history: Option<&'a Provenance<'git>>,
}

impl<'a, 'git> Inquiry<'a, 'git> {
    pub fn new(
        project: &'a Project,
        brain: &'a Brain,
        subject: &'a Subject,
        history: Option<&'a Provenance<'git>>,
    ) -> Self {
        let has_marks = brain.files.files().any(|file| file.text.contains(REDACTED));
        let doubts = Doubts::of(project, [&brain.model], Patience::Wait);
        Self { project, brain, has_marks, doubts, locations: Locations::of(&brain.files), subject, history }
    }

    pub fn add_to(&self, why: &mut Why, limit: usize) -> Result<()> {
        why.warnings.extend(self.doubts.caveat.clone());
        let model = &self.brain.model;
        let origins = Origins::of(model);
        let is_subject = |file: &&ListedFile| {
            let from_root = self.project.workspace.listed_from_root(&model.path, &file.path);
            self.subject.covers(&file.path) || from_root.is_some_and(|path| self.subject.covers(&path))
        };
        let mut key_files: Vec<&ListedFile> = model.key_files.iter().filter(is_subject).collect();
        let mut items = self.relevant_items(&origins);
        why.more += (key_files.len() + items.len()).saturating_sub(limit);
        key_files.truncate(limit);
        items.truncate(limit - key_files.len());

        let is_origin = |session: &Session| {
            items.iter().any(|relevant| relevant.item.origin.is_some_and(|origin| std::ptr::eq(origin, session)))
        };
        let is_relevant = |session: &&Session| {
            let mut texts = std::iter::once(&session.summary).chain(&session.discoveries);
            self.was_changed_by(session) || texts.any(|text| self.subject.is_named_in(text)) || is_origin(session)
        };
        let sessions: Vec<&Session> = model.sessions.iter().filter(is_relevant).collect();
        why.more += sessions.len().saturating_sub(limit);
        for file in key_files {
            why.items.push(self.key_file_reason(file)?);
        }
        for item in &items {
            why.items.push(self.item_reason(item)?);
        }
        for session in sessions.into_iter().take(limit) {
            why.sessions.push(self.session_reason(session)?);
        }
        Ok(())
    }

    fn is_about_subject(&self, item: &Item) -> bool {
        item.marks.about().iter().any(|scope| self.subject.is_named_in(scope))
    }

    fn was_changed_by(&self, session: &Session) -> bool {
        session.files.iter().any(|file| self.subject.covers(&file.path))
    }

    /// Items that hold, then outdated ones, then retired ones. Each by their bearing, then newest first.
    fn relevant_items(&self, origins: &Origins<'a>) -> Vec<Relevant<'a>> {
        let model = &self.brain.model;
        let items = model.items_with(origins);
        let mut bearings = self.bearings(&items);
        let mut successors = HashSet::new();
        for (item, bearing) in items.iter().zip(&bearings) {
            if bearing.is_some_and(|bearing| bearing.through() != Some(Through::Session)) {
                successors.extend(item.retirement().and_then(|old| old.replaced_by.as_deref().map(key)));
            }
        }
        for (item, bearing) in items.iter().zip(&mut bearings) {
            if bearing.is_none() && item.retirement().is_none() && successors.contains(&key(item.text())) {
                *bearing = Some(Bearing::Successor);
            }
        }
        let with_bearing =
            |(item, bearing): (Recorded<'a>, Option<Bearing>)| Some(Relevant { bearing: bearing?, item });
        let mut relevant: Vec<Relevant> = items.into_iter().zip(bearings).filter_map(with_bearing).collect();
        relevant.sort_by_cached_key(|Relevant { bearing, item }| {
            let is_outdated = self.doubts.about(item.text()).is_outdated();
            (item.retirement().is_some(), is_outdated, *bearing, Reverse(item.origin.and_then(Session::time)))
        });
        relevant
    }

    /// For each of `items`, how it bears on the subject by itself.
    fn bearings(&self, items: &[Recorded]) -> Vec<Option<Bearing>> {
        let workspace = &self.project.workspace;
        let reach = Reach::of(items.iter().map(Recorded::statement))
            .in_brains(workspace, std::iter::repeat(self.brain.model.path.as_path()));
        let reaches = |tie: Option<Tie>| tie.map(|tie| Bearing::Reaches(Reverse(tie)));
        let defined_in = match self.subject {
            Subject::Paths(names) => {
                let sessions: Vec<&Session> = self.brain.model.sessions.iter().collect();
                return reach.ties(workspace, names, &sessions).into_iter().map(reaches).collect();
            }
            Subject::Words { defined_in, .. } => defined_in,
        };
        let has_words = |item: &Recorded| {
            self.subject.is_named_in(&listed::sentence(item.text(), item.reason()))
                || matches!(item.status, Status::Live(live) if self.is_about_subject(live))
        };
        let mut bearings: Vec<_> = items.iter().map(|item| has_words(item).then_some(Bearing::Words)).collect();
        // What is about a whole file is about each thing in it.
        for file in defined_in.chunks(1).filter(|_| defined_in.len() <= MOST_DEFINING_FILES) {
            for (bearing, tie) in bearings.iter_mut().zip(reach.ties(workspace, file, &[])) {
                *bearing = bearing.or(reaches(tie.filter(|tie| tie.through >= Through::Path)));
            }
        }
        bearings
    }

    fn key_file_reason(&self, file: &ListedFile) -> Result<Reason> {
        let forms = written_forms(&escape::code(&file.path));
        let holds_file = |version: &str| forms.iter().any(|form| stands_as_item(version, form));
        Ok(Reason {
            kind: ReasonKind::KeyFile,
            text: file.path.clone(),
            detail: Some(file.note.clone()).filter(|role| !role.is_empty()),
            commit: self.first_commit(holds_file, false)?,
            ..self.finding_at(self.locations.item(Part::KeyFiles, &file.path))
        })
    }

    fn item_reason(&self, Relevant { bearing, item }: &Relevant) -> Result<Reason> {
        let text = item.text();
        let forms = written_forms(text);
        let holds_item =
            |version: &str| forms.iter().any(|form| stands_as_item(version, form)) || holds_wrapped(version, text);
        Ok(Reason {
            indirect: bearing.through() == Some(Through::Session),
            through: bearing.through(),
            kind: ReasonKind::Item(item.kind()),
            text: text.to_owned(),
            detail: Some(item.reason().to_owned()).filter(|reason| !reason.is_empty()),
            date: item.date().or(item.origin.and_then(|session| session.date)),
            session: item.origin.map(Session::name),
            retired: item.retirement().is_some(),
            doubt: item.retirement().map_or_else(|| self.doubts.about(text).clone(), |_| Default::default()),
            replaced_by: item.retirement().and_then(|old| old.replaced_by.clone()),
            replaced: self.predecessors(text),
            commit: self.first_commit(holds_item, false)?,
            ..self.finding_at(self.locations.item(item.part(), text))
        })
    }

    /// The items that `text` replaced, then those that they replaced, and so on.
    fn predecessors(&self, text: &str) -> Vec<String> {
        let mut found: Vec<String> = Vec::new();
        let mut newer = key(text);
        for followed in 0.. {
            for old in &self.brain.model.retired {
                let gave_way = old.replaced_by.as_deref().is_some_and(|replacement| key(replacement) == newer);
                if gave_way && !found.contains(&old.text) {
                    found.push(old.text.clone());
                }
            }
            let Some(next) = found.get(followed) else { break };
            newer = key(next);
        }
        found
    }

    fn session_reason(&self, session: &Session) -> Result<Reason> {
        let needles = match &session.stamp.id {
            Some(id) => vec![format!("id={id}")],
            None => written_forms(&excerpt(&session.summary, LONGEST_UNWRAPPED).replace('…', "")),
        };
        let holds_session = |version: &str| needles.iter().any(|needle| !needle.is_empty() && version.contains(needle));
        Ok(Reason {
            kind: ReasonKind::Session,
            text: session.summary.clone(),
            date: session.date,
            session: Some(session.name()),
            commit: self.first_commit(holds_session, true)?,
            ..self.finding_at(self.locations.session(session))
        })
    }

    fn finding_at(&self, Location { path, line }: Location) -> Reason {
        Reason { path: self.project.workspace.relative(path), line, ..Reason::default() }
    }

    fn first_commit(&self, holds: impl Fn(&str) -> bool, may_be_compacted: bool) -> Result<Option<CommitInfo>> {
        let Some(history) = self.history else { return Ok(None) };
        let mut commit = history.of_text(&self.project.workspace, &self.brain.files.brain, holds, may_be_compacted)?;
        if let Some(commit) = commit.as_mut().filter(|_| self.has_marks) {
            // A partial clone that is offline may lack those versions. The rest of the answer still stands.
            if self.hide_redacted_texts(commit).is_err() {
                commit.subject = REDACTED.into();
            }
        }
        Ok(commit)
    }

    /// A commit's subject may name what it added to the brain, or redacted from it.
    fn hide_redacted_texts(&self, info: &mut CommitInfo) -> Result<()> {
        let git = self.project.git()?;
        let commit = git.commit(git.resolve(&info.id)?)?;
        let mut redactions = Redactions::default();
        for id in [Some(commit.id), commit.first_parent()].into_iter().flatten() {
            redactions.learn(&Brain::read_at(self.project, &self.brain.files.brain, id)?.model, &self.brain.model);
        }
        if let Some(redactor) = redactions.redactor()? {
            redactor.apply(&mut info.subject);
        }
        Ok(())
    }
}

/// Whether `form` is a whole item or cell of `text`, not the start of a longer one.
fn stands_as_item(text: &str, form: &str) -> bool {
    memchr::memmem::find_iter(text.as_bytes(), form).any(|start| {
        let before = text[..start].trim_end_matches([' ', '~']);
        let after = text[start + form.len()..].trim_start_matches([' ', '~']);
        before.ends_with(['-', '*', '+', '|', ':', '.', ')'])
            && (after.is_empty() || after.starts_with(['\n', '\r', '|', '—', '<', '(', ':']))
    })
}

/// An item that was wrapped by hand is found only by reading the version as a brain, which is slow.
fn holds_wrapped(version: &str, item_text: &str) -> bool {
    let opening: Vec<&str> = item_text.split_whitespace().take(OPENING_WORDS).collect();
    item_text.len() > LONGEST_UNWRAPPED
        && version.contains(&opening.join(" "))
        && Document::parse(version).live_texts().any(|text| text == item_text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_item_is_told_from_the_start_of_a_longer_one() {
        assert!(stands_as_item("- Use Redis\n", "Use Redis"));
        assert!(stands_as_item("| 1 | Use Redis | Fast |\n", "Use Redis"));
        assert!(!stands_as_item("- Use Redis for queues\n", "Use Redis"));
    }
}
