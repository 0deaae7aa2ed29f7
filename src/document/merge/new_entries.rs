//! Adds to our log the entries that only they have, and gives each session a number and SID of its own.

use std::collections::HashSet;

use super::entry_pairs::{body, counterparts, heading, since_base};
use super::{Compacted, Options, Report, Trio, align, lines};
use crate::document::session::free_sid;
use crate::document::splice::{self, Splice};
use crate::document::{Document, LogEntry, Part, Session, entry, log};

/// An entry, and its session under the number and SID that it is to have.
struct Labelled<'a> {
    entry: &'a LogEntry,
    /// Empty under a heading of the author's own.
    session: Session,
}

impl<'a> Labelled<'a> {
    fn of(entry: &'a LogEntry) -> Self {
        Self { entry, session: entry.session().cloned().unwrap_or_default() }
    }

    /// Its heading line with the new labels. `None` if it is no session.
    fn new_heading(&self, document: &Document) -> Option<String> {
        let line = &document.text[self.entry.heading.clone()];
        Some(entry::relabelled(line, self.entry.session()?, &self.session))
    }
}

/// Our text with the entries that only they added.
pub fn add(trio: &Trio, options: &Options, report: &mut Report) -> String {
    let Trio { base, ours, theirs, .. } = *trio;
    let base_to_ours = since_base(base, ours);
    let mut own: Vec<Labelled> = ours.entries.iter().map(Labelled::of).collect();
    let mut added = only_theirs(trio, &base_to_ours);
    added.sort_by_cached_key(|new| (new.session.time(), new.session.number));
    renumber(trio, &base_to_ours, &mut own, &mut added, options);

    // A compacted copy keeps its SID even where the session is in the log as well.
    let compacted = options.compacted.iter().flat_map(|file| &file.sessions);
    let elsewhere: Vec<&Session> = compacted.chain(options.pending).collect();
    separate_sids(&mut own, &mut added, &elsewhere, report);

    let mut splices = Vec::new();
    for own in &own {
        splices.extend(own.new_heading(ours).map(|line| Splice::replace(own.entry.heading.clone(), line)));
    }
    let mut entries = Vec::new();
    for new in &added {
        let heading = new.new_heading(theirs).unwrap_or_else(|| heading(theirs, new.entry).into());
        entries.push(log::NewEntry { session: &new.session, lines: lines::ended(&heading) + &body(theirs, new.entry) });
    }
    splices.extend(log::insertions(ours, entries));
    with_their_older_block(trio, splice::apply(ours.text, splices))
}

fn only_theirs<'a>(trio: &Trio<'a>, base_to_ours: &[Option<usize>]) -> Vec<Labelled<'a>> {
    let Trio { base, ours, theirs, .. } = *trio;
    let in_base = align::inverted(&since_base(base, theirs), theirs.entries.len());
    let in_ours = counterparts(theirs, ours);
    let we_compacted = ours.older_through() > 0 && ours.older_lines().ne(base.older_lines());
    let mut added = Vec::new();
    for (index, entry) in theirs.entries.iter().enumerate() {
        if in_ours[index].is_some() {
            continue;
        }
        let is_wanted = match in_base[index] {
            None => entry.older_through().is_none(),
            // They edited an entry that we compacted. It comes back, as the log's copy is the one that readers take.
            Some(old) => {
                we_compacted
                    && base_to_ours[old].is_none()
                    && entry.session().is_some()
                    && body(base, &base.entries[old]) != body(theirs, entry)
            }
        };
        if is_wanted {
            added.push(Labelled::of(entry));
        }
    }
    added
}

/// Their new sessions are numbered on from ours. One that only returns to the log keeps its number if that is free.
fn renumber(
    trio: &Trio,
    base_to_ours: &[Option<usize>],
    own: &mut [Labelled],
    added: &mut [Labelled],
    options: &Options,
) {
    let Trio { base, ours, theirs, .. } = *trio;
    let their_last_compacted = theirs.older_through();
    let mut next = ours.next_number().max(their_last_compacted.saturating_add(1));
    let mut give_next_number = |session: &mut Session| {
        session.number = Some(next);
        next = next.saturating_add(1);
    };

    // Numbers in their compacted files never change, so our new ones that fall among them move up, oldest first.
    let last_in_base = base.older_through().max(base.session_count());
    let in_base = align::inverted(base_to_ours, own.len());
    for (own, old) in own.iter_mut().zip(in_base).rev() {
        let clashes = own.session.number.is_some_and(|number| number > last_in_base && number <= their_last_compacted);
        if old.is_none() && clashes {
            give_next_number(&mut own.session);
        }
    }

    let they_restored = base.older_lines().any(|line| !theirs.older_lines().any(|kept| kept == line));
    let mut taken: HashSet<u32> = ours.sessions().filter_map(|session| session.number).collect();
    for Labelled { session, .. } in added {
        let Some(number) = session.number else { continue };
        let is_old = session.is_migration()
            || they_restored
            || is_outside_logs(session, trio, options)
            || base.sessions().any(|old| old.is(session));
        if !(is_old && taken.insert(number)) {
            give_next_number(session);
        }
    }
}

/// Whether it is pending or compacted, unless only they compacted it and then brought it back.
fn is_outside_logs(session: &Session, trio: &Trio, options: &Options) -> bool {
    let Trio { ours, theirs, .. } = *trio;
    let holds = |file: &Compacted| {
        let is_back =
            |copy| !file.is_linked(ours) && file.is_linked(theirs) && theirs.sessions().any(|own| own.is(copy));
        file.sessions.iter().any(|copy| copy.is(session) && !is_back(copy))
    };
    options.compacted.iter().any(holds) || options.pending.iter().any(|pending| pending.is(session))
}

/// Where different sessions share a SID, the later takes the first free suffix. Those `elsewhere` cannot change.
fn separate_sids<'a>(
    own: &mut [Labelled<'a>],
    added: &mut [Labelled<'a>],
    elsewhere: &[&Session],
    report: &mut Report,
) {
    // A SID that only our own log repeats is not this merge's business.
    let newcomers = added.iter().map(|new| &new.session).chain(elsewhere.iter().copied());
    let contested: HashSet<String> = newcomers.filter_map(|session| session.sid.clone()).collect();
    let mut taken = contested.clone();
    taken.extend(own.iter().filter_map(|own| own.session.sid.clone()));

    let mut sessions: Vec<&mut Session> = own.iter_mut().chain(added).map(|entry| &mut entry.session).collect();
    sessions.retain(|session| session.sid.as_ref().is_some_and(|sid| contested.contains(sid)));
    sessions.sort_by_cached_key(|session| (session.time(), session.stamp.id.clone()));
    let mut held = HashSet::new();
    for session in sessions {
        let sid = session.sid.clone().unwrap_or_default();
        let is_held_elsewhere = elsewhere.iter().any(|other| other.sid == session.sid && !other.is(session));
        if is_held_elsewhere || !held.insert(sid.clone()) {
            let free = free_sid(&sid, &taken.iter().map(String::as_str).collect());
            report.notes.push(format!("Two sessions had SID {sid}; the later is now {free}."));
            taken.insert(free.clone());
            session.sid = Some(free);
        }
    }
}

/// `text` with their Older Sessions block, if they compacted and we have no such block.
fn with_their_older_block(trio: &Trio, text: String) -> String {
    let Trio { base, ours, theirs, .. } = *trio;
    let Some(older) = theirs.older_block() else { return text };
    if ours.older_block().is_some() || theirs.older_lines().eq(base.older_lines()) {
        return text;
    }
    let foot = Document::parse(&text).section(Part::Log).map_or(text.len(), |log| log.end);
    let block = lines::ended(&theirs.text[older.span.clone()]);
    splice::apply(&text, vec![Splice::block(&text, foot, &block)])
}
