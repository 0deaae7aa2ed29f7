//! Adds and retires decisions, patterns and gotchas.

use std::collections::{HashMap, HashSet};

use super::lists::Existing;
use super::{Lists, Mode, late_retirements};
use crate::document::change::Change;
use crate::document::item::retirement::Origin;
use crate::document::list::wording::Standing;
use crate::document::{Item, ItemKind, Part, Retirement};
use crate::text::normalize::key;

/// For each kind, takes out the items that the change retires and then adds its new ones. Last, it writes the
/// lines under Retired, which by then know what each item was.
pub fn update(lists: &mut Lists, change: &Change, mode: Mode) {
    let mut update = ItemUpdate::new(lists, change, mode);
    for kind in ItemKind::ALL {
        if !change.items_of(kind).is_empty() || !update.retiring.is_empty() {
            let live = update.remove_retiring(lists, kind);
            update.add_new(lists, kind, &live);
        }
    }
    update.write_retirements(lists);
}

struct ItemUpdate<'a> {
    change: &'a Change,
    mode: Mode,
    /// The last line of Retired that has each key.
    retired_before: HashMap<String, Retirement>,
    retiring: Vec<Retirement>,
    /// For each key, its index in `retiring`.
    retiring_at: HashMap<String, usize>,
    next_decision_number: u32,
}

impl<'a> ItemUpdate<'a> {
    fn new(lists: &Lists, change: &'a Change, mode: Mode) -> Self {
        let retired_before: HashMap<String, Retirement> =
            lists.document.retirements().map(|old| (key(&old.text), old)).collect();
        // A pending file without an entry leaves no id behind, so it may come back after it was folded. It must
        // not then retire an item that was revived since.
        let may_have_been_folded = mode == Mode::Replay && !change.has_entry();
        let date = change.session.date;
        let mut retiring = Vec::new();
        let mut retiring_at = HashMap::new();
        let wanted =
            if mode == Mode::Replay { late_retirements::fitted(lists.document, change) } else { change.retire.clone() };
        for wanted in wanted {
            let key = key(&wanted.text);
            let is_done = may_have_been_folded && retired_before.get(&key).is_some_and(|old| old.date >= date);
            if !is_done {
                retiring_at.insert(key, retiring.len());
                retiring.push(Retirement { date, ..wanted });
            }
        }
        let next_decision_number = lists.document.next_decision_number();
        Self { change, mode, retired_before, retiring, retiring_at, next_decision_number }
    }

    /// Takes out the items of `kind` that retire, and returns the others by key.
    fn remove_retiring<'d>(&mut self, lists: &mut Lists<'d>, kind: ItemKind) -> HashMap<String, Existing<'d>> {
        let mut live = HashMap::new();
        for line in lists.lines(kind.part()) {
            let key = key(&line.wording.text);
            let Some(&at) = self.retiring_at.get(&key) else {
                live.insert(key, line);
                continue;
            };
            lists.remove(line);
            let item = Item::of(kind, line.wording);
            let retirement = &mut self.retiring[at];
            retirement.marks.add_all(&item.marks);
            if retirement.was.kind.is_none() {
                retirement.was = Origin::of(&item);
            }
        }
        live
    }

    fn add_new(&mut self, lists: &mut Lists, kind: ItemKind, live: &HashMap<String, Existing>) {
        let mut added = HashSet::new();
        for new in self.change.items_of(kind) {
            let key = key(&new.text);
            if let Some(&line) = live.get(&key) {
                let mut item = Item::of(kind, line.wording);
                item.absorb(new);
                lists.amend(line, item.into_wording());
            } else if self.is_to_add(new, &key) && added.insert(key.clone()) {
                let item = self.new_item(new, &key);
                lists.append(kind.part(), item.into_wording());
            }
        }
    }

    /// Whether an item that is not live goes in. It does not if it has left the brain since the change was made.
    fn is_to_add(&self, new: &Item, key: &str) -> bool {
        match new.standing {
            Standing::Known => false,
            Standing::Revived => true,
            Standing::New => {
                let retired_since =
                    self.retired_before.get(key).is_some_and(|old| old.date >= self.change.session.date);
                !(self.mode == Mode::Replay && retired_since)
            }
        }
    }

    /// The item with its date and number. One that comes back from retirement has its old marks again.
    fn new_item(&mut self, new: &Item, key: &str) -> Item {
        let mut item = Item { date: new.date.or(self.change.session.date), number: None, ..new.clone() };
        if item.kind == ItemKind::Decision {
            item.number = Some(self.next_decision_number);
            self.next_decision_number = self.next_decision_number.saturating_add(1);
        }
        let retiring_now = self.retiring_at.get(key).map(|at| &self.retiring[*at]);
        if let Some(retirement) = retiring_now.or(self.retired_before.get(key)) {
            item.marks.add_all(&retirement.marks);
        }
        item
    }

    fn write_retirements(&self, lists: &mut Lists) {
        for new in &self.retiring {
            let says_the_same = |old: &Retirement| old.replaced_by == new.replaced_by && old.reason == new.reason;
            let is_repeat =
                new.was.kind.is_none() && self.retired_before.get(&key(&new.text)).is_some_and(says_the_same);
            if !is_repeat {
                lists.append(Part::Retired, new.wording());
            }
        }
    }
}
