//! `diff`: what a brain learned between two of its versions, by meaning.

use std::collections::{HashMap, HashSet};

use serde::{Serialize, Serializer};

use super::model::Model;
use super::redactions::Redactions;
use super::{Brain, Compacted};
use crate::document::{ItemKind, Listed, ListedFile, Part, Retirement};
use crate::error::{Error, Result};
use crate::git::{Git, ObjectId};
use crate::plan::view::SessionSet;
use crate::project::Project;
use crate::text::normalize::key;
use crate::workspace::{BrainFile, sparse};

pub struct BrainDiff {
    pub brain: BrainFile,
    pub diff: Diff,
}

#[derive(Debug, Default, Serialize)]
pub struct Diff {
    pub sessions: Vec<SessionChange>,
    pub removed_sessions: Vec<SessionChange>,
    /// Decisions, patterns and gotchas.
    pub added: Vec<ItemChange>,
    pub changed: Vec<ItemChange>,
    pub retired: Vec<Retirement>,
    /// Gone without a retirement.
    pub removed: Vec<ItemChange>,
    /// Identity and state.
    pub fields: Vec<ItemChange>,
    pub steps_added: Vec<ItemChange>,
    pub steps_dropped: Vec<ItemChange>,
    pub key_files: Vec<ItemChange>,
    /// The author's own sections whose text differs.
    pub sections: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct SessionChange {
    pub sid: String,
    pub date: Option<chrono::NaiveDate>,
    pub summary: String,
}

/// An item with its rationale, context, role or value before and after. `None` is a side that lacks the item.
#[derive(Debug, Serialize)]
pub struct ItemChange {
    #[serde(rename = "kind", serialize_with = "as_noun")]
    pub part: Part,
    pub text: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

fn as_noun<S: Serializer>(part: &Part, serializer: S) -> std::result::Result<S::Ok, S::Error> {
    serializer.serialize_str(part.noun())
}

/// The brain at `commit`, or in the working tree.
fn version(project: &Project, brain: &BrainFile, commit: Option<ObjectId>) -> Result<Brain> {
    match commit {
        Some(commit) => Brain::read_at(project, brain, commit),
        None => Brain::read(project, brain, Compacted::All),
    }
}

/// Two versions of a brain and the one that both come from, none with a text that either has redacted since.
pub struct Versions {
    pub common: Model,
    pub old: Model,
    pub new: Model,
}

impl Versions {
    /// `new` is `None` for the working tree.
    pub fn read(
        project: &Project,
        brain: &BrainFile,
        common: ObjectId,
        old: ObjectId,
        new: Option<ObjectId>,
    ) -> Result<Self> {
        let common = Brain::read_at(project, brain, common)?;
        let old = Brain::read_at(project, brain, old)?;
        let new = version(project, brain, new)?;
        let mut redactions = Redactions::default();
        redactions.learn(&common.model, &old.model);
        redactions.learn(&common.model, &new.model);
        redactions.learn(&old.model, &new.model);
        let redactor = redactions.redactor()?;
        let masked = |brain: Brain| match &redactor {
            Some(redactor) => Brain::of(brain.files, redactor, Compacted::All).model,
            None => brain.model,
        };
        Ok(Self { common: masked(common), old: masked(old), new: masked(new) })
    }
}

/// The two commits to compare.
struct Ends {
    /// `None` before the first commit.
    old: Option<ObjectId>,
    /// `None` for the working tree.
    new: Option<ObjectId>,
}

impl Ends {
    fn named(git: &Git, from: Option<&str>, to: Option<&str>) -> Result<Self> {
        let Some(from) = from else { return Ok(Self { old: git.head_commit()?.map(|head| head.id), new: None }) };
        let Some((old, new)) = from.split_once("..") else {
            return Ok(Self { old: Some(git.resolve(from)?), new: to.map(|to| git.resolve(to)).transpose()? });
        };
        if to.is_some() {
            return Err(Error::usage("A range takes no second revision").hint("Give `A..B`, `A...B` or `A B`."));
        }
        let or_head = |name: &str| git.resolve(if name.is_empty() { "HEAD" } else { name });
        let old = or_head(old)?;
        match new.strip_prefix('.') {
            Some(new) => {
                let new = or_head(new)?;
                Ok(Self { old: Some(git.common_ancestor(old, new)?), new: Some(new) })
            }
            None => Ok(Self { old: Some(old), new: Some(or_head(new)?) }),
        }
    }
}

/// Each brain's changes. `from` may be a range; `to` defaults to the working tree.
pub fn between(project: &Project, from: Option<&str>, to: Option<&str>) -> Result<Vec<BrainDiff>> {
    let git = project.git()?;
    git.allow_fetching();
    let Ends { old, new } = Ends::named(git, from, to)?;
    if new.is_none() {
        sparse::ensure_checked_out(&project.workspace, None)?;
    }
    let mut brains = project.brains()?;
    for commit in [old, new].into_iter().flatten().filter(|_| project.wanted.is_none()) {
        for brain in git.brains_at(&project.workspace, commit)? {
            if !brains.contains(&brain) {
                brains.push(brain);
            }
        }
    }
    let mut diffs = Vec::new();
    for brain in brains {
        let diff = match old {
            Some(old) => {
                let versions = Versions::read(project, &brain, fork(git, old, new).unwrap_or(old), old, new)?;
                Diff::of(&versions.old, &versions.new)
            }
            None => Diff::of(&Model::default(), &version(project, &brain, new)?.model),
        };
        diffs.push(BrainDiff { brain, diff });
    }
    Ok(diffs)
}

/// Where the two ends parted, if this clone can tell.
fn fork(git: &Git, old: ObjectId, new: Option<ObjectId>) -> Option<ObjectId> {
    let new = new.or_else(|| git.resolve("HEAD").ok())?;
    git.common_ancestor(old, new).ok()
}

impl Diff {
    pub fn of(old: &Model, new: &Model) -> Self {
        let steps = changes(&old.next_steps, &new.next_steps);
        let (steps_added, steps_dropped) = steps.into_iter().partition(|step| step.new.is_some());
        let mut diff = Diff {
            sessions: sessions_only_in(new, old),
            removed_sessions: sessions_only_in(old, new),
            retired: newly_retired(old, new),
            fields: changed_fields(old, new),
            steps_added,
            steps_dropped,
            key_files: changes(&key_files(old), &key_files(new)),
            sections: edited_sections(old, new),
            ..Diff::default()
        };
        diff.add_items(old, new);
        diff
    }

    fn add_items(&mut self, old: &Model, new: &Model) {
        // An item that left its section is not lost if it was retired, or moved to another.
        let mut still_there: HashSet<String> = new.retired.iter().map(|retirement| key(&retirement.text)).collect();
        still_there.extend(new.live.iter().map(Listed::key));
        for kind in ItemKind::ALL {
            for change in changes(old.live_of(kind), new.live_of(kind)) {
                if change.old.is_none() {
                    self.added.push(change);
                } else if change.new.is_some() {
                    self.changed.push(change);
                } else if !still_there.contains(&key(&change.text)) {
                    self.removed.push(change);
                }
            }
        }
    }
}

fn sessions_only_in(model: &Model, other: &Model) -> Vec<SessionChange> {
    let mut known = SessionSet::default();
    for session in &other.sessions {
        known.insert(session);
    }
    let own = model.sessions.iter().filter(|session| !known.contains(session));
    own.map(|session| SessionChange { sid: session.name(), date: session.date, summary: session.summary.clone() })
        .collect()
}

fn newly_retired(old: &Model, new: &Model) -> Vec<Retirement> {
    let earlier: HashSet<_> = old.retired.iter().map(|retirement| (&retirement.text, retirement.date)).collect();
    new.retired.iter().filter(|retirement| !earlier.contains(&(&retirement.text, retirement.date))).cloned().collect()
}

fn changed_fields(old: &Model, new: &Model) -> Vec<ItemChange> {
    let mut fields = changes(old.fields_of(Part::Identity), new.fields_of(Part::Identity));
    fields.extend(changes(old.fields_of(Part::State), new.fields_of(Part::State)));
    // A blank field says the same as none.
    fields.retain(|field| field.old.as_deref().unwrap_or_default() != field.new.as_deref().unwrap_or_default());
    fields
}

fn edited_sections(old: &Model, new: &Model) -> Vec<String> {
    // A migration rearranges them all.
    if old.format != new.format {
        return Vec::new();
    }
    let written = new.other_sections.iter().filter(|section| !old.other_sections.contains(section));
    let replaced = old.other_sections.iter().filter(|section| !new.other_sections.contains(section));
    let mut titles = Vec::new();
    for section in written.chain(replaced) {
        if !titles.contains(&section.title) {
            titles.push(section.title.clone());
        }
    }
    titles
}

/// The key files, with the role of a removed one saying so.
fn key_files(model: &Model) -> Vec<ListedFile> {
    let role = |file: &ListedFile| if file.is_removed { "(removed)".to_owned() } else { file.note.clone() };
    model.key_files.iter().map(|file| ListedFile::new(&file.path, role(file))).collect()
}

/// The lines of one list that are new or have another detail, then those that went.
fn changes<'a, T: Listed + 'a>(
    old: impl IntoIterator<Item = &'a T>,
    new: impl IntoIterator<Item = &'a T>,
) -> Vec<ItemChange> {
    let change = |listed: &T, old: Option<&str>, new: Option<&str>| ItemChange {
        part: listed.part(),
        text: listed.head().to_owned(),
        old: old.map(str::to_owned),
        new: new.map(str::to_owned),
    };
    let old: Vec<&T> = old.into_iter().collect();
    let before: HashMap<String, &str> = old.iter().map(|listed| (listed.key(), listed.detail())).collect();
    let mut after = HashSet::new();
    let mut changes = Vec::new();
    for listed in new {
        let key = listed.key();
        let old_detail = before.get(&key).copied();
        if old_detail != Some(listed.detail()) {
            changes.push(change(listed, old_detail, Some(listed.detail())));
        }
        after.insert(key);
    }
    for gone in old.into_iter().filter(|listed| !after.contains(&listed.key())) {
        changes.push(change(gone, Some(gone.detail()), None));
    }
    changes
}
