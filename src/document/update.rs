//! Applies a [`Change`] to a document: the per-section merge of a save.

use std::collections::{HashMap, HashSet};

use super::change::Change;
use super::entry::{self, Style};
use super::fact::{Origin, Standing};
use super::session::{self, pattern_mark};
use super::splice::{self, Splice};
use super::{Document, Fact, Field, Format, ListEdit, Part, Retirement, Session, log, scaffold};
use crate::text::normalize::key;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// The user has just seen the brain, so every part of the change applies.
    Save,
    /// The change was made earlier, so it yields to what newer sessions set.
    Replay,
    /// As `Save`, rewriting the entry that has the same identity.
    Revise,
}

/// The text after `change`. `elsewhere` are the brain's sessions outside its log, whose SIDs are taken.
pub fn apply(document: &Document, change: &Change, elsewhere: &[&Session], mode: Mode) -> String {
    if let Some(text) = scaffold::with_sections(document, &needed(document, change)) {
        return edit(&Document::parse(&text), change, elsewhere, mode);
    }
    edit(document, change, elsewhere, mode)
}

fn needed(document: &Document, change: &Change) -> Vec<Part> {
    let mut parts = Vec::from_iter(change.has_entry().then_some(Part::Log));
    if document.format == Format::V2 {
        parts.extend(change.fields.iter().map(|(field, _)| field.part()));
        parts.extend(Part::KNOWLEDGE.into_iter().filter(|part| !change.knowledge(*part).is_empty()));
        let others = [
            (Part::Retired, change.retire.len()),
            (Part::Steps, change.session.next_steps.len()),
            (Part::KeyFiles, change.key_files.len()),
        ];
        parts.extend(others.into_iter().filter(|(_, count)| *count > 0).map(|(part, _)| part));
    }
    parts
}

fn edit(document: &Document, change: &Change, elsewhere: &[&Session], mode: Mode) -> String {
    let mut splices = if change.has_entry() { entry_splices(document, change, elsewhere, mode) } else { Vec::new() };
    if document.format == Format::V2 {
        let mut lists = Lists::new(document);
        lists.set_fields(change, elsewhere, mode);
        lists.update_knowledge(change, mode);
        lists.update_steps(change, mode);
        lists.update_key_files(change);
        splices.extend(lists.edits.into_iter().flat_map(ListEdit::splices));
    }
    splice::apply(document.text, splices)
}

fn entry_splices(document: &Document, change: &Change, elsewhere: &[&Session], mode: Mode) -> Vec<Splice> {
    let newest = document.entries.iter().find(|entry| entry.session().is_some());
    let bulleted = newest.is_some_and(|entry| {
        let mut body = document.text[entry.heading.end..entry.span.end].lines();
        body.find(|line| !line.trim().is_empty() && !line.starts_with("<!--"))
            .is_some_and(|line| line.starts_with("- **") || line.starts_with("* **"))
    });
    let style = match document.format {
        Format::V2 if bulleted => Style::Bullets,
        Format::V2 => Style::Paragraphs,
        _ => Style::Full,
    };
    let mut change = Change { brain: None, ..change.clone() };
    if change.session.stamp.id.is_some() {
        let marks: Vec<String> = change.patterns.iter().map(|fact| pattern_mark(&fact.text)).collect();
        let known: HashSet<String> = change.session.stamp.patterns.iter().cloned().collect();
        change.session.stamp.patterns.extend(marks.into_iter().filter(|mark| !known.contains(mark)));
    }
    let revised = document
        .entries
        .iter()
        .find(|entry| mode == Mode::Revise && entry.session().is_some_and(|old| old.sid == change.session.sid));
    if let Some(old) = revised {
        return vec![Splice::replace(old.span.clone(), entry::write(&change, style))];
    }
    let taken =
        document.sessions().chain(elsewhere.iter().copied()).filter_map(|session| session.sid.as_deref()).collect();
    change.session.sid = change.session.sid.as_ref().map(|sid| session::free_sid(sid, &taken));
    change.session.number = Some(document.next_number());
    let mut splices = log::insertions(document, vec![(&change.session, entry::write(&change, style))]);
    if document.format == Format::V2 {
        splices.extend(document.meta.update(change.session.date, document.session_count().saturating_add(1)));
    }
    splices
}

/// One pending edit for each list of a document.
struct Lists<'a> {
    document: &'a Document<'a>,
    edits: Vec<ListEdit<'a>>,
}

/// An item's list, its index there, and what it says.
type Place<'a> = (usize, usize, &'a Fact);

impl<'a> Lists<'a> {
    fn new(document: &'a Document<'a>) -> Self {
        Self { document, edits: document.lists.iter().map(|list| ListEdit::new(document.text, list)).collect() }
    }

    fn places(&self, part: Part) -> impl Iterator<Item = Place<'a>> + use<'a> {
        let lists = self.document.lists.iter().enumerate().filter(move |(_, list)| list.part == part);
        lists.flat_map(|(list, items)| {
            items.items.iter().enumerate().map(move |(index, item)| (list, index, &item.fact))
        })
    }

    fn by_key(&self, part: Part) -> HashMap<String, Place<'a>> {
        let mut places = HashMap::new();
        for place in self.places(part) {
            places.entry(place.2.key(part)).or_insert(place);
        }
        places
    }

    fn first(&mut self, part: Part) -> Option<&mut ListEdit<'a>> {
        self.document.lists.iter().position(|list| list.part == part).map(|list| &mut self.edits[list])
    }

    fn append(&mut self, part: Part, fact: Fact) {
        if let Some(edit) = self.first(part) {
            edit.append(fact);
        }
    }

    fn set_fields(&mut self, change: &Change, elsewhere: &[&Session], mode: Mode) {
        let ended = change.session.time();
        let newer: Vec<&Session> = self
            .document
            .sessions()
            .chain(elsewhere.iter().copied())
            .filter(|old| mode == Mode::Replay && old.time() > ended)
            .collect();
        let fields: std::collections::BTreeMap<Field, &String> =
            change.fields.iter().map(|(field, value)| (*field, value)).collect();
        for (field, value) in fields {
            let place = self.places(field.part()).find(|(_, _, fact)| Field::named(&fact.text) == Some(field));
            let is_set = place.is_some_and(|(_, _, old)| !old.detail.is_empty());
            match place {
                _ if is_set && newer.iter().any(|session| session.sets(field.key())) => {}
                Some((list, index, old)) => self.edits[list].amend(index, Fact::new(&old.text, value)),
                None => self.append(field.part(), Fact::new(field.title(), value)),
            }
        }
    }

    fn update_knowledge(&mut self, change: &Change, mode: Mode) {
        let date = change.session.date;
        let earlier: HashMap<String, Retirement> =
            self.document.retirements().map(|old| (key(&old.text), old)).collect();
        let mut retiring: Vec<(String, Retirement)> =
            change.retire.iter().map(|new| (key(&new.text), Retirement { date, ..new.clone() })).collect();
        // A file that comes back after it was folded must not retire an item that was revived since.
        retiring.retain(|(key, new)| {
            mode != Mode::Replay || change.has_entry() || earlier.get(key).is_none_or(|old| old.date < new.date)
        });
        let leaving: HashMap<String, usize> =
            retiring.iter().enumerate().map(|(at, (key, _))| (key.clone(), at)).collect();
        let mut number = self.document.next_decision_number();
        for part in Part::KNOWLEDGE {
            if change.knowledge(part).is_empty() && retiring.is_empty() {
                continue;
            }
            let mut live = HashMap::new();
            for (list, index, fact) in self.places(part) {
                let key = fact.key(part);
                if let Some(&at) = leaving.get(&key) {
                    self.edits[list].remove(index);
                    let origin = &mut retiring[at].1.was;
                    *origin = if origin.kind.is_none() { Origin::of(part, fact) } else { origin.clone() };
                } else {
                    live.insert(key, Some((list, index, fact)));
                }
            }
            for fact in change.knowledge(part) {
                let key = fact.key(part);
                let retired_since = mode == Mode::Replay
                    && fact.standing != Standing::Revived
                    && earlier.get(&key).is_some_and(|old| old.date >= date);
                match live.get(&key) {
                    Some(Some((list, index, old))) => {
                        let detail = if old.detail.is_empty() { &fact.detail } else { &old.detail }.clone();
                        self.edits[*list]
                            .amend(*index, Fact { pinned: old.pinned || fact.pinned, detail, ..(*old).clone() });
                    }
                    None if fact.standing != Standing::Known && !retired_since => {
                        self.append(
                            part,
                            Fact { date, number: (part == Part::Decisions).then_some(number), ..fact.clone() },
                        );
                        number = number.saturating_add(u32::from(part == Part::Decisions));
                        live.insert(key, None);
                    }
                    _ => {}
                }
            }
        }
        for (key, new) in retiring {
            let repeats = |old: &Retirement| {
                new.was.kind.is_none() && (&old.replaced_by, &old.reason) == (&new.replaced_by, &new.reason)
            };
            if !earlier.get(&key).is_some_and(repeats) {
                self.append(Part::Retired, new.fact());
            }
        }
    }

    /// The session's steps come in its order. Steps that it neither lists nor drops stay.
    fn update_steps(&mut self, change: &Change, mode: Mode) {
        let part = Part::Steps;
        let wanted = &change.session.next_steps;
        let listed: HashSet<String> = wanted.iter().map(|fact| fact.key(part)).collect();
        let dropped: HashSet<String> = change.dropped_steps.iter().map(|fact| fact.key(part)).collect();
        for (list, index, fact) in self.places(part) {
            if dropped.contains(&fact.key(part)) && !listed.contains(&fact.key(part)) {
                self.edits[list].remove(index);
            }
        }
        let Some(first) = self.document.lists.iter().position(|list| list.part == part) else { return };
        let mut existing = self.by_key(part);
        // With no carried step to place them by, steps from another branch go last.
        let appends = mode == Mode::Replay && !wanted.iter().any(|fact| fact.standing == Standing::Known);
        let mut position = if appends { self.document.lists[first].items.len() } else { 0 };
        for fact in wanted {
            match existing.remove(&fact.key(part)) {
                Some((list, index, old)) => {
                    let fact = Fact {
                        detail: if fact.detail.is_empty() { &old.detail } else { &fact.detail }.clone(),
                        ..old.clone()
                    };
                    if list == first && index < position && mode != Mode::Replay {
                        self.edits[list].remove(index);
                        self.edits[list].insert(position, fact);
                    } else {
                        self.edits[list].amend(index, fact);
                        position = if list == first { position.max(index + 1) } else { position };
                    }
                }
                None if fact.standing == Standing::Known => {}
                None => self.edits[first].insert(position, fact.clone()),
            }
        }
    }

    fn update_key_files(&mut self, change: &Change) {
        let part = Part::KeyFiles;
        let mut existing = self.by_key(part);
        for rename in &change.renamed_key_files {
            let Some((list, index, old)) = existing.remove(&rename.key(part)) else { continue };
            let moved = Fact { text: rename.detail.clone(), removed: false, ..old.clone() };
            self.edits[list].amend(index, moved.clone());
            existing.entry(moved.key(part)).or_insert((list, index, old));
        }
        for fact in &change.key_files {
            match existing.get(&fact.key(part)) {
                Some((list, index, old)) => {
                    let text = if old.key(part) == fact.key(part) { &old.text } else { &fact.text };
                    let role = if fact.detail.is_empty() { &old.detail } else { &fact.detail };
                    self.edits[*list]
                        .amend(*index, Fact { removed: fact.removed, pinned: old.pinned, ..Fact::new(text, role) });
                }
                None => self.append(part, fact.clone()),
            }
        }
        for (list, index, _) in change.dropped_key_files.iter().filter_map(|fact| existing.get(&fact.key(part))) {
            self.edits[*list].remove(*index);
        }
    }
}
