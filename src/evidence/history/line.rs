//! A commit, its first parent, that one's first parent and so on, read only as far as needed.

use std::cell::RefCell;

use foldhash::HashSet;

use crate::error::Result;
use crate::evidence::budget::{Budget, Work};
use crate::git::{Git, ObjectId};

/// If HEAD has moved further than this, tracing each claim anew costs no more than following it.
const FURTHEST_MOVE: usize = 500;

/// Position 0 is the newest commit.
pub struct FirstParents<'a> {
    known: RefCell<Vec<ObjectId>>,
    rest: RefCell<std::iter::Fuse<Box<dyn Iterator<Item = Result<ObjectId>> + 'a>>>,
    budget: &'a Budget,
}

impl<'a> FirstParents<'a> {
    pub fn new(git: &'a Git, tip: ObjectId, budget: &'a Budget) -> Self {
        Self { known: RefCell::default(), rest: RefCell::new(git.first_parents(tip).fuse()), budget }
    }

    /// `None` past the first commit, and past the end of a shallow clone.
    pub fn at(&self, position: usize) -> Result<Option<ObjectId>> {
        let mut known = self.known.borrow_mut();
        while known.len() <= position {
            self.budget.spend(Work::Object, 1)?;
            let Some(next) = self.rest.borrow_mut().next() else { return Ok(None) };
            known.push(next?);
        }
        Ok(Some(known[position]))
    }

    pub fn position_of(&self, commit: ObjectId) -> Result<Option<usize>> {
        let mut position = 0;
        while let Some(id) = self.at(position)? {
            if id == commit {
                return Ok(Some(position));
            }
            position += 1;
        }
        Ok(None)
    }

    /// The last position of the run of commits from `start` on for which `holds` is true, as it is at `start`.
    /// It goes back in steps that double and then bisects, so it looks at few commits and reads no further than
    /// twice the run's length.
    pub fn end_of_run(&self, start: usize, holds: impl Fn(ObjectId) -> Result<bool>) -> Result<usize> {
        let holds_at = |position| self.at(position)?.map_or(Ok(false), &holds);
        let mut inside = start;
        let mut outside = start + 1;
        while holds_at(outside)? {
            inside = outside;
            outside = start + (outside - start) * 2;
        }
        bisect(inside, outside, holds_at)
    }
}

/// Between a position where `holds` is true and one where it is not, in either order, finds two that are neighbours,
/// and returns the one where it is true.
pub fn bisect(mut inside: usize, mut outside: usize, holds: impl Fn(usize) -> Result<bool>) -> Result<usize> {
    while inside.abs_diff(outside) > 1 {
        let middle = inside.midpoint(outside);
        if holds(middle)? {
            inside = middle;
        } else {
            outside = middle;
        }
    }
    Ok(inside)
}

/// The commits on the line of `earlier` that are not on that of `tip`. `None` if the two do not meet soon.
pub fn left_behind(git: &Git, earlier: ObjectId, tip: ObjectId) -> Option<HashSet<ObjectId>> {
    let mut new_line = HashSet::default();
    let mut old_line = Vec::new();
    let mut new_next = Some(tip);
    let mut old_next = Some(earlier);
    let parent = |id| git.commit(id).ok()?.first_parent();
    for _ in 0..FURTHEST_MOVE {
        new_line.extend(new_next);
        old_line.extend(old_next);
        let has_met =
            old_next.is_some_and(|id| new_line.contains(&id)) || new_next.is_some_and(|id| old_line.contains(&id));
        if has_met {
            return Some(old_line.into_iter().take_while(|id| !new_line.contains(id)).collect());
        }
        new_next = new_next.and_then(parent);
        old_next = old_next.and_then(parent);
    }
    None
}
