//! Merges the Session Log. Entries pair by identity; their numbers are only labels.

use std::collections::{HashMap, HashSet};

use super::{Compacted, Options, Report, Trio, align, lines};
use crate::document::log::{self, Content};
use crate::document::session::free_sid;
use crate::document::splice::{self, Splice};
use crate::document::{Document, LogEntry, Part, Session, compact, entry};
use crate::text::normalize;

fn heading<'a>(document: &Document<'a>, entry: &LogEntry) -> &'a str {
    document.text[entry.heading.clone()].trim()
}

fn body(document: &Document, entry: &LogEntry) -> String {
    lines::ended(&document.text[entry.heading.end..entry.span.end].replace("\r\n", "\n"))
}

/// For each entry of `from`, the index of the same entry in `to`.
fn counterparts(from: &Document, to: &Document) -> Vec<Option<usize>> {
    let mut by_cue: HashMap<String, Vec<usize>> = HashMap::new();
    let cues = |document: &Document, entry: &LogEntry| match &entry.content {
        Content::Older(_) => vec!["older".to_owned()],
        Content::Session(change) if change.session.number == Some(0) => vec!["zero".to_owned()],
        Content::Session(change) => {
            change.session.stamp.id.iter().cloned().chain([normalize::key(&change.session.summary)]).collect()
        }
        Content::Other => vec![heading(document, entry).to_owned()],
    };
    for (index, entry) in to.entries.iter().enumerate() {
        cues(to, entry).into_iter().for_each(|cue| by_cue.entry(cue).or_default().push(index));
    }
    let mut taken = vec![false; to.entries.len()];
    let find = |entry: &LogEntry| {
        let same = |other: &LogEntry| match (entry.session(), other.session()) {
            (Some(a), Some(b)) => a.is(b) || (a.number == Some(0) && b.number == Some(0)),
            (a, b) => a.is_none() && b.is_none(),
        };
        let found = cues(from, entry)
            .iter()
            .filter_map(|cue| by_cue.get(cue))
            .flatten()
            .copied()
            .find(|at| !taken[*at] && same(&to.entries[*at]))?;
        taken[found] = true;
        Some(found)
    };
    from.entries.iter().map(find).collect()
}

/// As [`counterparts`], also pairing an entry without an id whose summary was edited under the same heading.
pub fn since_base(base: &Document, side: &Document) -> Vec<Option<usize>> {
    let mut pairs = counterparts(base, side);
    let taken = align::inverted(&pairs, side.entries.len());
    let has_id = |entry: &LogEntry| entry.session().is_some_and(|session| session.stamp.id.is_some());
    let left =
        base.entries.iter().zip(&pairs).map(|(entry, pair)| pair.is_none().then(|| heading(base, entry)).ok_or(0));
    let new = side
        .entries
        .iter()
        .zip(&taken)
        .map(|(entry, pair)| (pair.is_none() && !has_id(entry)).then(|| heading(side, entry)).ok_or(1));
    let edited = align::by_key(left, new);
    pairs.iter_mut().zip(edited).for_each(|(pair, edited)| *pair = pair.or(edited));
    pairs
}

/// The lines of the Older Sessions block.
pub fn older_lines<'a>(document: &'a Document) -> impl Iterator<Item = &'a str> {
    let blocks = document.entries.iter().filter(|entry| entry.older_through().is_some());
    blocks
        .flat_map(|older| document.text[older.heading.end..older.span.end].lines())
        .filter(|line| !line.trim().is_empty())
}

/// Our text with the entries that only they added.
pub fn with_their_entries(
    base: &Document,
    ours: &Document,
    theirs: &Document,
    options: &Options,
    report: &mut Report,
) -> String {
    let (to_ours, to_theirs) = (since_base(base, ours), since_base(base, theirs));
    let (ours_from, theirs_from) =
        (align::inverted(&to_ours, ours.entries.len()), align::inverted(&to_theirs, theirs.entries.len()));
    let shared = counterparts(theirs, ours);
    let is_archived = |session: &Session| is_outside_logs(session, ours, theirs, options);
    let restores = older_lines(base).any(|line| !older_lines(theirs).any(|kept| kept == line));

    let mut added: Vec<(&LogEntry, Session)> = Vec::new();
    for (index, entry) in theirs.entries.iter().enumerate() {
        let session = entry.session().cloned().unwrap_or_default();
        let moved_by_us = |old: usize| {
            to_ours[old].is_none()
                && entry.session().is_some()
                && ours.older_through() > 0
                && body(base, &base.entries[old]) != body(theirs, entry)
        };
        match (theirs_from[index], shared[index]) {
            (None, None) if entry.older_through().is_none() => added.push((entry, session)),
            // They edited an entry that we compacted. The log's copy is the one that readers take.
            (Some(old), None) if moved_by_us(old) && older_lines(ours).ne(older_lines(base)) => {
                added.push((entry, session))
            }
            _ => {}
        }
    }

    let mut own: Vec<Option<Session>> = ours.entries.iter().map(|entry| entry.session().cloned()).collect();
    let mut numbers: HashSet<u32> = ours.sessions().filter_map(|session| session.number).collect();
    let mut next = ours.next_number().max(theirs.older_through().saturating_add(1));
    let mut relabel = |session: &mut Session| {
        session.number = Some(next);
        next = next.saturating_add(1);
    };
    // Numbers in their archive never change, so ours that fall among them move up.
    let displaced = own
        .iter_mut()
        .zip(&ours_from)
        .rev()
        .filter(|(_, old)| old.is_none())
        .filter_map(|(session, _)| session.as_mut());
    displaced
        .filter(|session| {
            session.number > Some(base.older_through().max(base.session_count()))
                && session.number <= Some(theirs.older_through())
        })
        .for_each(&mut relabel);
    added.sort_by_cached_key(|(_, session)| (session.time(), session.number));
    for (_, session) in &mut added {
        let is_old = session.number.is_some_and(|number| {
            (number == 0 || restores || is_archived(session) || base.sessions().any(|old| old.is(session)))
                && numbers.insert(number)
        });
        if session.number.is_some() && !is_old {
            relabel(session);
        }
    }
    // A compacted copy keeps its SID even where the session is in the log as well.
    let fixed = options.compacted.iter().flat_map(|file| &file.sessions).chain(options.pending);
    separate_sids(&mut own, &mut added, &fixed.collect::<Vec<_>>(), report);

    let relabelled = |document: &Document, entry: &LogEntry, new: &Session| {
        entry.session().map(|old| entry::relabelled(&document.text[entry.heading.clone()], old, new))
    };
    let headings = ours.entries.iter().zip(&own).filter_map(|(entry, new)| {
        Some(Splice::replace(entry.heading.clone(), relabelled(ours, entry, new.as_ref()?)?))
    });
    let mut splices: Vec<Splice> = headings.collect();
    let text_of = |entry: &LogEntry, session| {
        lines::ended(&relabelled(theirs, entry, session).unwrap_or_else(|| heading(theirs, entry).into()))
            + &body(theirs, entry)
    };
    let entries: Vec<(&Session, String)> =
        added.iter().map(|(entry, session)| (session, text_of(entry, session))).collect();
    let has_older = |document: &Document| document.entries.iter().any(|entry| entry.older_through().is_some());
    let their_older = theirs
        .entries
        .iter()
        .find(|entry| entry.older_through().is_some())
        .filter(|_| !has_older(ours) && older_lines(theirs).ne(older_lines(base)));
    splices.extend(log::insertions(ours, entries));
    let mut text = splice::apply(ours.text, splices);
    if let Some(older) = their_older {
        let foot = Document::parse(&text).section(Part::Log).map_or(text.len(), |log| log.end);
        text = splice::apply(&text, vec![Splice::block(&text, foot, &lines::ended(&theirs.text[older.span.clone()]))]);
    }
    text
}

/// Whether it is pending or compacted, unless only they compacted it and then brought it back.
fn is_outside_logs(session: &Session, ours: &Document, theirs: &Document, options: &Options) -> bool {
    let holds = |file: &Compacted| {
        let is_back =
            |copy| !file.is_linked(ours) && file.is_linked(theirs) && theirs.sessions().any(|own| own.is(copy));
        file.sessions.iter().any(|copy| copy.is(session) && !is_back(copy))
    };
    options.compacted.iter().any(holds) || options.pending.iter().any(|pending| pending.is(session))
}

/// Where different sessions share a SID, the later takes the first free suffix.
fn separate_sids(
    own: &mut [Option<Session>],
    added: &mut [(&LogEntry, Session)],
    elsewhere: &[&Session],
    report: &mut Report,
) {
    let contested: HashSet<String> = added
        .iter()
        .map(|(_, session)| session)
        .chain(elsewhere.iter().copied())
        .filter_map(|session| session.sid.clone())
        .collect();
    let mut sessions: Vec<&mut Session> =
        own.iter_mut().flatten().chain(added.iter_mut().map(|(_, session)| session)).collect();
    let mut taken: HashSet<String> = sessions
        .iter()
        .map(|session| &session.sid)
        .chain(elsewhere.iter().map(|session| &session.sid))
        .flatten()
        .cloned()
        .collect();
    sessions.retain(|session| session.sid.as_ref().is_some_and(|sid| contested.contains(sid)));
    sessions.sort_by_cached_key(|session| (session.time(), session.stamp.id.clone()));
    let mut held = HashSet::new();
    for session in sessions {
        let sid = session.sid.clone().unwrap_or_default();
        if elsewhere.iter().any(|other| other.sid == session.sid && !other.is(session)) || !held.insert(sid.clone()) {
            let free = free_sid(&sid, &taken.iter().map(String::as_str).collect());
            report.notes.push(format!("Two sessions had SID {sid}; the later is now {free}."));
            taken.insert(free.clone());
            session.sid = Some(free);
        }
    }
}

/// Reconciles the entries that the base or both sides have.
pub fn merge(trio: &Trio, report: &mut Report) -> Vec<Splice> {
    let Trio { base, ours, theirs, sides } = trio;
    let (to_ours, to_theirs) = (since_base(base, ours), since_base(base, theirs));
    let ours_from = align::inverted(&to_ours, ours.entries.len());
    let whole =
        |document: &Document, entry: &LogEntry| format!("{}\n{}", heading(document, entry), body(document, entry));
    let mut splices = Vec::new();
    for ((entry, old), shared) in ours.entries.iter().zip(ours_from).zip(counterparts(ours, theirs)) {
        let twin = old.and_then(|old| to_theirs[old]).or(shared).map(|twin| &theirs.entries[twin]);
        let old = old.map(|old| &base.entries[old]);
        let (before, own) = (old.map(|old| body(base, old)), body(ours, entry));
        if let Some(through) = entry.older_through() {
            let merged = lines::prose(
                &before.unwrap_or_default(),
                &own,
                &twin.map(|twin| body(theirs, twin)).unwrap_or_default(),
                report,
            );
            let through = match (old.and_then(LogEntry::older_through), twin.and_then(LogEntry::older_through)) {
                (Some(was), Some(now)) if was == through => now,
                (_, now) => through.max(now.unwrap_or(0)),
            };
            let title = if Some(through) == entry.older_through() {
                format!("{}\n", heading(ours, entry))
            } else {
                compact::older_heading(through)
            };
            splices.push(if merged.trim().is_empty() {
                entry.removal(ours.text)
            } else {
                Splice::replace(entry.span.clone(), title + &merged)
            });
            continue;
        }
        match (old, twin) {
            (_, Some(twin)) => {
                let other = body(theirs, twin);
                // Where the base lacks the entry, the lines that both copies have stand in for it.
                let common = || {
                    own.lines()
                        .filter(|line| other.lines().any(|kept| kept == *line))
                        .flat_map(|line| [line, "\n"])
                        .collect()
                };
                if other != own && Some(&other) != before.as_ref() {
                    let merged = lines::prose(&before.unwrap_or_else(common), &own, &other, report);
                    splices.push(Splice::replace(entry.heading.end..entry.span.end, merged));
                }
                let labelled = |document: &Document, other: &LogEntry| match (other.session(), entry.session()) {
                    (Some(from), Some(to)) => entry::relabelled(heading(document, other), from, to),
                    _ => heading(document, other).to_owned(),
                };
                if old.is_some_and(|old| labelled(base, old) == heading(ours, entry))
                    && labelled(theirs, twin) != heading(ours, entry)
                {
                    splices.push(Splice::replace(entry.heading.clone(), labelled(theirs, twin) + "\n"));
                }
            }
            (Some(_), None) if before.as_ref() == Some(&own) => splices.push(entry.removal(ours.text)),
            (Some(_), None) if !sides.theirs.compacted => {
                splices.push(Splice::replace(entry.span.clone(), report.conflict(&whole(ours, entry), "")))
            }
            _ => {}
        }
    }
    // We deleted, by hand, an entry that they edited.
    for ((old, ours_at), theirs_at) in base.entries.iter().zip(&to_ours).zip(&to_theirs) {
        let edited = theirs_at.map(|at| &theirs.entries[at]).filter(|twin| {
            ours_at.is_none() && twin.older_through().is_none() && body(theirs, twin) != body(base, old)
        });
        if let (Some(twin), Some(log)) = (edited, ours.section(Part::Log)) {
            splices.push(Splice::block(ours.text, log.end, &report.conflict("", &whole(theirs, twin))));
        }
    }
    splices
}
