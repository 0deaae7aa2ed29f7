//! Updates Next Steps.

use std::collections::HashSet;

use super::{Lists, Mode};
use crate::document::change::Change;
use crate::document::list::wording::Standing;
use crate::document::{Listed, Part, Step, Wording};

const PART: Part = Part::Steps;

/// The session's steps come in its order. Steps that it neither lists nor drops stay.
///
/// A cursor walks down the list. A listed step that stands at or below it stays in place and moves the cursor past
/// itself. One that stands above it is moved down to the cursor, and a new one is put there.
pub fn update(lists: &mut Lists, change: &Change, mode: Mode) {
    remove_dropped(lists, change);
    let Some(first_list) = lists.first_list(PART) else { return };
    let wanted = &change.session.next_steps;
    let mut existing = lists.by_key(PART);
    // With no carried step to place them by, steps from another branch go last.
    let go_last = mode == Mode::Replay && !wanted.iter().any(|step| step.standing == Standing::Known);
    let mut cursor = if go_last { lists.document.lists[first_list].items.len() } else { 0 };
    for step in wanted {
        let Some(line) = existing.remove(&step.key()) else {
            // A carried step that the list lacks was finished by another session since.
            if step.standing != Standing::Known {
                lists.insert(first_list, cursor, step.line());
            }
            continue;
        };
        let updated = restated(line.wording, step);
        let is_in_first_list = line.list == first_list;
        if is_in_first_list && line.index < cursor && mode != Mode::Replay {
            lists.remove(line);
            lists.insert(first_list, cursor, updated);
        } else {
            lists.amend(line, updated);
            if is_in_first_list {
                cursor = cursor.max(line.index + 1);
            }
        }
    }
}

fn remove_dropped(lists: &mut Lists, change: &Change) {
    let keys = |steps: &[Step]| steps.iter().map(Step::key).collect::<HashSet<_>>();
    let dropped = &keys(&change.dropped_steps) - &keys(&change.session.next_steps);
    for line in lists.lines(PART) {
        if dropped.contains(&line.wording.key(PART)) {
            lists.remove(line);
        }
    }
}

/// The step in its old words, with the context and marks that `new` gives it.
fn restated(old: &Wording, new: &Step) -> Wording {
    let mut step = old.clone();
    step.marks.add_all(&new.marks);
    if !new.context.is_empty() {
        step.detail = new.context.clone();
    }
    step
}
