//! The session record: what prompts, flags, drafts and `--from` all produce.

mod format;
pub mod lists;
mod new_item;

use std::collections::HashSet;

pub use new_item::{NewItem, about_entries};

use super::RetireRequest;
use crate::document::listed::HalvesMut;
use crate::document::session::{Details, IMPORTER};
use crate::document::{Field, FieldValue, Issue, Listed, ListedFile, Step};
use crate::text::time::Time;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Record {
    pub summary: String,
    pub decisions: Vec<NewItem>,
    pub discoveries: Vec<String>,
    pub patterns: Vec<NewItem>,
    pub gotchas: Vec<NewItem>,
    pub retire: Vec<RetireRequest>,
    /// `None` asks git.
    pub files: Option<Vec<ListedFile>>,
    /// Files that join those which git or `files` gives.
    pub references: Vec<ListedFile>,
    pub key_files: Vec<ListedFile>,
    /// Replaces the saver's own steps and those with no known author. `None` keeps them; an empty list clears them.
    pub next_steps: Option<Vec<Step>>,
    /// The steps were noted on the way, so they join the earlier ones.
    pub adds_steps: bool,
    /// Steps that join the list and replace none.
    pub add_steps: Vec<Step>,
    /// The text, or a part of it, of each step that is finished, whoever recorded it.
    pub done: Vec<String>,
    /// Those of `done` that a draft gave, which can no longer be corrected.
    pub done_in_draft: Vec<String>,
    /// The brain's steps, masked, that the user chose to leave as they are. Only a preview needs them.
    pub carried_steps: Vec<Step>,
    pub retrospective: String,
    /// Identity and state.
    pub fields: Vec<FieldValue>,
    pub issues: Vec<Issue>,
    pub progress: Vec<String>,
    pub still_open: Vec<String>,
    pub details: Details,
    pub started: Option<Time>,
    pub ended: Option<Time>,
    pub sid: Option<String>,
    pub transcript: Option<String>,
    /// The user has seen what could be inferred for it, so what they took out must stay out.
    pub is_completed: bool,
    /// The session ended earlier, so the checkout says nothing of it and it yields to newer sessions.
    pub is_past: bool,
}

/// A piece of the user's text in a record.
pub struct UserText<'a> {
    /// The record's key for it.
    pub field: &'static str,
    pub text: &'a mut String,
}

impl Record {
    /// Its decisions, then its patterns, then its gotchas.
    pub fn items(&self) -> impl Iterator<Item = &NewItem> {
        self.decisions.iter().chain(&self.patterns).chain(&self.gotchas)
    }

    pub fn items_mut(&mut self) -> impl Iterator<Item = &mut NewItem> {
        self.decisions.iter_mut().chain(&mut self.patterns).chain(&mut self.gotchas)
    }

    /// Whether it holds other tools' notes, and no work.
    pub fn is_import(&self) -> bool {
        self.details.agent.as_deref() == Some(IMPORTER)
    }

    /// The steps that it lists or adds.
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.next_steps.iter().flatten().chain(&self.add_steps)
    }

    pub fn touches_steps(&self) -> bool {
        self.next_steps.is_some() || self.has_single_steps()
    }

    /// Whether it adds or finishes steps one by one.
    pub fn has_single_steps(&self) -> bool {
        !self.add_steps.is_empty() || !self.done.is_empty()
    }

    /// Whether it says anything that belongs to a person: steps or Work In Progress.
    pub fn is_personal(&self) -> bool {
        self.touches_steps() || self.field(Field::InProgress).is_some()
    }

    pub fn field(&self, field: Field) -> Option<&str> {
        self.fields.iter().find(|set| set.field == field).map(|set| set.value.as_str())
    }

    pub fn set_field(&mut self, field: Field, value: String) {
        self.fields.retain(|set| set.field != field);
        self.fields.push(FieldValue { field, value });
    }

    /// Adds the lists of `later` to these, and takes its single values where it has them.
    pub fn absorb(&mut self, later: Record) {
        // A step that is given again after it was finished is open again.
        let reopened: HashSet<String> = later.steps().map(Step::key).collect();
        self.done.retain(|text| !reopened.contains(&text.key()));
        if later.next_steps.as_ref().is_some_and(Vec::is_empty) {
            self.add_steps.clear();
        }
        extend_or_clear(&mut self.files, later.files);
        extend_or_clear(&mut self.next_steps, later.next_steps);
        self.add_steps.extend(later.add_steps);
        self.done.extend(later.done);
        self.done_in_draft.extend(later.done_in_draft);
        if !later.summary.is_empty() {
            self.summary = later.summary;
        }
        if !later.retrospective.is_empty() {
            self.retrospective = later.retrospective;
        }
        for FieldValue { field, value } in later.fields {
            self.set_field(field, value);
        }
        self.decisions.extend(later.decisions);
        self.discoveries.extend(later.discoveries);
        self.patterns.extend(later.patterns);
        self.gotchas.extend(later.gotchas);
        self.retire.extend(later.retire);
        self.references.extend(later.references);
        self.key_files.extend(later.key_files);
        self.issues.extend(later.issues);
        self.progress.extend(later.progress);
        self.still_open.extend(later.still_open);
        self.details = later.details.or(std::mem::take(&mut self.details));
        self.started = later.started.or(self.started);
        self.ended = later.ended.or(self.ended);
        self.sid = later.sid.or(self.sid.take());
        self.transcript = later.transcript.or(self.transcript.take());
    }

    /// Every piece of the user's text.
    pub fn texts_mut(&mut self) -> Vec<UserText<'_>> {
        // Every field is named, so that a new one cannot be overlooked. The two ids have rules of their own.
        let Record {
            summary,
            decisions,
            discoveries,
            patterns,
            gotchas,
            retire,
            files,
            references,
            key_files,
            next_steps,
            add_steps,
            done,
            retrospective,
            fields,
            issues,
            progress,
            still_open,
            details,
            sid: _,
            transcript: _,
            started: _,
            ended: _,
            adds_steps: _,
            done_in_draft: _,
            carried_steps: _,
            is_completed: _,
            is_past: _,
        } = self;
        let mut texts = UserTexts::default();
        texts.add("summary", summary);
        texts.add("retrospective", retrospective);
        texts.add_items(lists::DECISIONS, decisions);
        texts.add_list(lists::DISCOVERIES, discoveries);
        texts.add_items(lists::PATTERNS, patterns);
        texts.add_items(lists::GOTCHAS, gotchas);
        texts.add_list(lists::RETIRE, retire);
        texts.add_list(lists::FILES, files.as_deref_mut().unwrap_or_default());
        texts.add_list(lists::REFERENCES, references);
        texts.add_list(lists::KEY_FILES, key_files);
        texts.add_list(lists::NEXT_STEPS, next_steps.as_deref_mut().unwrap_or_default());
        texts.add_list(lists::ADD_STEPS, add_steps);
        texts.add_list(lists::DONE, done);
        texts.add_list(lists::PROGRESS, progress);
        texts.add_list(lists::STILL_OPEN, still_open);
        for set in fields {
            texts.add(set.field.key(), &mut set.value);
        }
        for issue in issues {
            texts.add("issues", &mut issue.title);
            texts.add("issues", issue.id.as_mut());
        }
        let Details { title, task, agent, branch, mood: _, minutes: _ } = details;
        texts.add("title", title.as_mut());
        texts.add("task", task.as_mut());
        texts.add("agent", agent.as_mut());
        texts.add("branch", branch.as_mut());
        texts.all
    }
}

#[derive(Default)]
struct UserTexts<'a> {
    all: Vec<UserText<'a>>,
}

impl<'a> UserTexts<'a> {
    fn add(&mut self, field: &'static str, text: impl Into<Option<&'a mut String>>) {
        self.all.extend(text.into().map(|text| UserText { field, text }));
    }

    fn add_items(&mut self, shape: lists::ListShape, items: &'a mut [NewItem]) {
        for NewItem { item, about, replaces, is_from_draft: _ } in items {
            self.add_list(shape, std::slice::from_mut(item));
            for entry in about {
                self.add(lists::ABOUT, entry);
            }
            for old in replaces {
                self.add(lists::REPLACES, old);
            }
        }
    }

    fn add_list(&mut self, shape: lists::ListShape, list: &'a mut [impl Listed]) {
        for listed in list {
            let HalvesMut { head, detail } = listed.halves_mut();
            self.add(shape.name, head);
            self.add(shape.name, detail);
        }
    }
}

/// A later list adds to an earlier one, unless it is given as empty, which clears it.
fn extend_or_clear<T>(list: &mut Option<Vec<T>>, later: Option<Vec<T>>) {
    match later {
        None => {}
        Some(later) if later.is_empty() => *list = Some(Vec::new()),
        Some(later) => list.get_or_insert_default().extend(later),
    }
}

/// Room for any agent's session id, and short enough for a heading.
const LONGEST_ID: usize = 100;

/// Whether `id` can go into a heading or a comment as it is.
pub fn is_plain_id(id: &str) -> bool {
    id.len() <= LONGEST_ID && !id.contains("--") && id.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:".contains(c))
}
