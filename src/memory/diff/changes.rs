//! What a brain learned between two of its versions, by meaning.

use std::collections::{HashMap, HashSet};

use serde::{Serialize, Serializer};

use crate::document::merge::{Rewording, rewordings};
use crate::document::session::text_hash;
use crate::document::{Confirmed, Document, Item, ItemKind, Listed, ListedFile, Part, Retirement, Session};
use crate::memory::Brain;
use crate::memory::model::BrainModel;
use crate::plan::view::SessionSet;
use crate::text::escape;
use crate::text::normalize::key;

#[derive(Debug, Default, Serialize)]
pub struct Diff {
    pub sessions: Vec<SessionChange>,
    pub removed_sessions: Vec<SessionChange>,
    /// Decisions, patterns and gotchas.
    pub added: Vec<ItemChange>,
    /// In their reason or their words.
    pub changed: Vec<ItemChange>,
    /// With the day, and the names that were accepted, as the new detail.
    pub confirmed: Vec<ItemChange>,
    pub pinned: Vec<ItemChange>,
    pub unpinned: Vec<ItemChange>,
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
    /// Its earlier words, if it was reworded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub was: Option<String>,
    pub old: Option<String>,
    pub new: Option<String>,
}

fn as_noun<S: Serializer>(part: &Part, serializer: S) -> std::result::Result<S::Ok, S::Error> {
    serializer.serialize_str(part.noun())
}

impl Diff {
    pub fn of(old: &Brain, new: &Brain) -> Self {
        let mut diff = Self::by_text(&old.model, &new.model);
        if !diff.removed.is_empty() {
            let texts = [old, new].map(|brain| brain.files.with_pending());
            let [before, after] = texts.each_ref().map(|text| Document::parse(text));
            diff.join_rewordings(rewordings(&before, &after), &old.model, &new.model);
        }
        diff.add_marks(&old.model, &new.model);
        diff
    }

    /// Takes an item in other words for another item.
    pub(super) fn by_text(old: &BrainModel, new: &BrainModel) -> Self {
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

    fn add_items(&mut self, old: &BrainModel, new: &BrainModel) {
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

    /// Makes one change of each removal and addition that are two wordings of an item.
    fn join_rewordings(&mut self, rewordings: Vec<Rewording>, old: &BrainModel, new: &BrainModel) {
        // What a save wrote is a new item, even if that session has been compacted.
        let saved: HashSet<String> = own_sessions(new, old).flat_map(Session::recorded_hashes).collect();
        let by_text = |changes: &[ItemChange]| -> HashMap<(Part, String), usize> {
            changes.iter().enumerate().map(|(at, change)| ((change.part, change.text.clone()), at)).collect()
        };
        let removed = by_text(&self.removed);
        let added = by_text(&self.added);
        let mut reworded = HashSet::new();
        for Rewording { kind, old, new } in rewordings {
            let Some(&before) = removed.get(&(kind.part(), old)) else { continue };
            if saved.contains(&text_hash(&new)) {
                continue;
            }
            let before = &self.removed[before];
            reworded.insert(before.text.clone());
            if let Some(&after) = added.get(&(kind.part(), new)) {
                self.added[after].was = Some(before.text.clone());
                self.added[after].old = before.old.clone();
            }
        }
        self.removed.retain(|change| !reworded.contains(&change.text));
        self.changed.extend(self.added.extract_if(.., |change| change.was.is_some()));
    }

    /// The items that both versions have, and that were confirmed, pinned or unpinned.
    fn add_marks(&mut self, old: &BrainModel, new: &BrainModel) {
        let before: HashMap<String, &Item> = old.live.iter().map(|item| (item.key(), item)).collect();
        let earlier_keys: HashMap<String, String> =
            self.changed.iter().filter_map(|change| Some((key(&change.text), key(change.was.as_ref()?)))).collect();
        for item in &new.live {
            let key = item.key();
            let Some(earlier) = before.get(earlier_keys.get(&key).unwrap_or(&key)) else { continue };
            let change = |new| ItemChange { part: item.part(), text: item.text.clone(), was: None, old: None, new };
            if let Some(confirmed) =
                item.marks.confirmed().filter(|now| Some(now) != earlier.marks.confirmed().as_ref())
            {
                self.confirmed.push(change(Some(describe(&confirmed))));
            }
            if item.pinned != earlier.pinned {
                let list = if item.pinned { &mut self.pinned } else { &mut self.unpinned };
                list.push(change(None));
            }
        }
    }
}

/// Such as "on 2026-01-30, despite `parse_row`".
fn describe(confirmed: &Confirmed) -> String {
    let names: Vec<String> = confirmed.accepted.iter().map(|name| escape::code(name)).collect();
    let mut parts = Vec::from_iter(confirmed.date.map(|date| format!("on {date}")));
    if !names.is_empty() {
        parts.push(format!("despite {}", names.join(", ")));
    }
    parts.join(", ")
}

fn sessions_only_in(model: &BrainModel, other: &BrainModel) -> Vec<SessionChange> {
    let change =
        |session: &Session| SessionChange { sid: session.name(), date: session.date, summary: session.summary.clone() };
    own_sessions(model, other).map(change).collect()
}

fn own_sessions<'a>(model: &'a BrainModel, other: &'a BrainModel) -> impl Iterator<Item = &'a Session> {
    let mut known = SessionSet::default();
    for session in &other.sessions {
        known.insert(session);
    }
    model.sessions.iter().filter(move |session| !known.contains(session))
}

fn newly_retired(old: &BrainModel, new: &BrainModel) -> Vec<Retirement> {
    let earlier: HashSet<_> = old.retired.iter().map(|retirement| (&retirement.text, retirement.date)).collect();
    new.retired.iter().filter(|retirement| !earlier.contains(&(&retirement.text, retirement.date))).cloned().collect()
}

fn changed_fields(old: &BrainModel, new: &BrainModel) -> Vec<ItemChange> {
    let mut fields = changes(old.fields_of(Part::Identity), new.fields_of(Part::Identity));
    fields.extend(changes(old.fields_of(Part::State), new.fields_of(Part::State)));
    // A blank field says the same as none.
    fields.retain(|field| field.old.as_deref().unwrap_or_default() != field.new.as_deref().unwrap_or_default());
    fields
}

fn edited_sections(old: &BrainModel, new: &BrainModel) -> Vec<String> {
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
fn key_files(model: &BrainModel) -> Vec<ListedFile> {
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
        was: None,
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
