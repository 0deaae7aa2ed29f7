//! `diff`: what a brain learned between two of its versions, by meaning.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::load::Model;
use super::redactions::Redactions;
use crate::document::{Fact, Part, Retirement};
use crate::error::{Error, Result};
use crate::git::{Git, ObjectId};
use crate::plan::view::SessionSet;
use crate::project::Project;
use crate::text::normalize::key;
use crate::workspace::{BrainFile, Snapshot, sparse};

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
    pub kind: &'static str,
    pub text: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

/// The brain at `commit`, or in the working tree.
fn snapshot_at(project: &Project, brain: &BrainFile, commit: Option<ObjectId>) -> Result<Snapshot> {
    project.readable(match commit {
        Some(commit) => project.git()?.snapshot_at(&project.workspace, brain, commit)?,
        None => Snapshot::read(brain)?,
    })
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
        let common = snapshot_at(project, brain, Some(common))?;
        let old = snapshot_at(project, brain, Some(old))?;
        let new = snapshot_at(project, brain, new)?;
        let whole = |snapshot: &Snapshot| Model::of(snapshot, |_| true);
        let versions = Self { common: whole(&common), old: whole(&old), new: whole(&new) };
        let mut redactions = Redactions::default();
        redactions.learn(&versions.common, &versions.old);
        redactions.learn(&versions.common, &versions.new);
        redactions.learn(&versions.old, &versions.new);
        let Some(redactor) = redactions.redactor()? else { return Ok(versions) };
        let masked = |snapshot: Snapshot| whole(&snapshot.for_reading(&redactor));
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
pub fn between(project: &Project, from: Option<&str>, to: Option<&str>) -> Result<Vec<(BrainFile, Diff)>> {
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
            None => Diff::of(&Model::default(), &Model::of(&snapshot_at(project, &brain, new)?, |_| true)),
        };
        diffs.push((brain, diff));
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
        let mut diff = Diff { sessions: only_in(new, old), removed_sessions: only_in(old, new), ..Diff::default() };
        let earlier: HashSet<_> = old.retired.iter().map(|retirement| (&retirement.text, retirement.date)).collect();
        diff.retired = new
            .retired
            .iter()
            .filter(|retirement| !earlier.contains(&(&retirement.text, retirement.date)))
            .cloned()
            .collect();
        let mut accounted: HashSet<String> = new.retired.iter().map(|retirement| key(&retirement.text)).collect();
        accounted.extend(new.live().map(|(_, fact)| key(&fact.text)));
        for (index, part) in Part::KNOWLEDGE.into_iter().enumerate() {
            for change in changes(part, &old.knowledge[index], &new.knowledge[index]) {
                match (&change.old, &change.new) {
                    (None, _) => diff.added.push(change),
                    (_, Some(_)) => diff.changed.push(change),
                    (_, None) if accounted.contains(&key(&change.text)) => {}
                    (_, None) => diff.removed.push(change),
                }
            }
        }
        diff.fields = changes(Part::Identity, &old.identity, &new.identity);
        diff.fields.extend(changes(Part::State, &old.state, &new.state));
        diff.fields
            .retain(|field| field.old.as_deref().unwrap_or_default() != field.new.as_deref().unwrap_or_default());
        (diff.steps_added, diff.steps_dropped) =
            changes(Part::Steps, &old.next_steps, &new.next_steps).into_iter().partition(|step| step.new.is_some());
        diff.key_files = changes(Part::KeyFiles, &old.key_files, &new.key_files);
        let differing = |a: &Model, b: &Model| {
            a.other_sections
                .iter()
                .filter(|section| !b.other_sections.contains(section))
                .map(|(title, _)| title.clone())
                .collect::<Vec<_>>()
        };
        let mut seen = HashSet::new();
        diff.sections = [differing(new, old), differing(old, new)]
            .concat()
            .into_iter()
            .filter(|title| old.format == new.format && seen.insert(title.clone()))
            .collect();
        diff
    }
}

fn only_in(model: &Model, other: &Model) -> Vec<SessionChange> {
    let mut known = SessionSet::default();
    other.sessions.iter().for_each(|session| _ = known.insert(session));
    let own = model.sessions.iter().filter(|session| !known.contains(session));
    own.map(|session| SessionChange { sid: session.name(), date: session.date, summary: session.summary.clone() })
        .collect()
}

fn changes(part: Part, old: &[Fact], new: &[Fact]) -> Vec<ItemChange> {
    let detail = |fact: &Fact| if fact.removed { "(removed)".to_owned() } else { fact.detail.clone() };
    let change = |fact: &Fact, old, new| ItemChange { kind: part.noun(), text: fact.text.clone(), old, new };
    let before: HashMap<String, String> = old.iter().map(|fact| (fact.key(part), detail(fact))).collect();
    let after: HashSet<String> = new.iter().map(|fact| fact.key(part)).collect();
    let present = new.iter().map(|fact| change(fact, before.get(&fact.key(part)).cloned(), Some(detail(fact))));
    let gone =
        old.iter().filter(|fact| !after.contains(&fact.key(part))).map(|fact| change(fact, Some(detail(fact)), None));
    present.filter(|change| change.old != change.new).chain(gone).collect()
}
