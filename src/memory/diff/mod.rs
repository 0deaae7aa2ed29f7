//! `diff`: what the brains learned between two revisions, and what the code's changes made false.

mod branch;
mod changes;
mod clashes;
mod outdated;

pub use branch::{Branch, Versions};
pub use changes::{Diff, ItemChange, SessionChange};
pub use clashes::NewClash;
pub use outdated::{Meeting, Outdated};

use super::model::BrainModel;
use super::{Brain, Compacted};
use crate::error::{Error, Result};
use crate::git::Git;
use crate::project::Project;
use crate::workspace::{BrainFile, sparse};

/// All that a reviewer is told.
#[derive(Default)]
pub struct Review {
    pub brains: Vec<BrainDiff>,
    /// Items and then remarks of `sources` files.
    pub outdated: Vec<Outdated>,
    pub clashes: Vec<NewClash>,
}

pub struct BrainDiff {
    pub brain: BrainFile,
    pub diff: Diff,
}

/// `from` may be a range; `to` defaults to the working tree.
pub fn between(project: &Project, from: Option<&str>, to: Option<&str>) -> Result<Review> {
    let git = project.git()?;
    git.allow_fetching();
    let comparison = Comparison::named(git, from, to)?;
    if comparison.is_none_or(|comparison| comparison.branch.head.is_none()) {
        sparse::ensure_checked_out(&project.workspace, None)?;
    }
    let Some(Comparison { branch, start }) = comparison else { return before_first_commit(project) };

    let mut review = Review::default();
    for brain in brains_of(project, &branch)? {
        let versions = Versions::read(project, &brain, &branch)?;
        review.outdated.extend(branch.outdated_items(project, &versions)?);
        review.clashes.extend(versions.new_clashes());
        let old = if start == Start::Fork { &versions.common } else { &versions.base };
        review.brains.push(BrainDiff { diff: Diff::of(old, &versions.own), brain });
    }
    review.outdated.extend(branch.outdated_sources(project)?);
    Ok(review)
}

fn before_first_commit(project: &Project) -> Result<Review> {
    let mut review = Review::default();
    for brain in project.brains_with_untracked()? {
        let model = Brain::read(project, &brain, Compacted::All)?.model;
        review.brains.push(BrainDiff { brain, diff: Diff::by_text(&BrainModel::default(), &model) });
    }
    Ok(review)
}

/// Those of the working tree, and those that only one of the revisions has.
fn brains_of(project: &Project, branch: &Branch) -> Result<Vec<BrainFile>> {
    let mut brains = project.brains_with_untracked()?;
    let packages = branch.packages_with_changed_brains(project)?;
    for commit in [branch.fork, branch.base].into_iter().chain(branch.head).filter(|_| project.wanted.is_none()) {
        for brain in project.git()?.brains_at(&project.workspace, commit, &packages)? {
            if !brains.contains(&brain) {
                brains.push(brain);
            }
        }
    }
    Ok(brains)
}

/// What the brain's changes are counted from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Start {
    /// As in `A..B`.
    Base,
    /// As in `A...B`.
    Fork,
}

#[derive(Clone, Copy)]
struct Comparison {
    branch: Branch,
    start: Start,
}

impl Comparison {
    /// `None` before the first commit.
    fn named(git: &Git, from: Option<&str>, to: Option<&str>) -> Result<Option<Self>> {
        let from_base = |base, head| Self { branch: Branch::between(git, base, head), start: Start::Base };
        let Some(from) = from else { return Ok(git.head_commit()?.map(|head| from_base(head.id, None))) };
        let Some((old, new)) = from.split_once("..") else {
            return Ok(Some(from_base(git.resolve(from)?, to.map(|to| git.resolve(to)).transpose()?)));
        };
        if to.is_some() {
            return Err(Error::usage("A range takes no second revision").hint("Give `A..B`, `A...B` or `A B`."));
        }
        let or_head = |name: &str| git.resolve(if name.is_empty() { "HEAD" } else { name });
        let base = or_head(old)?;
        let Some(new) = new.strip_prefix('.') else { return Ok(Some(from_base(base, Some(or_head(new)?)))) };
        let head = or_head(new)?;
        let branch = Branch { base, fork: git.common_ancestor(base, head)?, head: Some(head) };
        Ok(Some(Self { branch, start: Start::Fork }))
    }
}
