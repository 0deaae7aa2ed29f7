//! Merges the log entries that the base or both sides have. Those that only they added are already in our text.

use super::entry_pairs::{body, counterparts, heading, since_base};
use super::{Report, Trio, align, lines};
use crate::document::splice::Splice;
use crate::document::{Document, LogEntry, Part, compact, entry};

/// One of our entries, with its copies in the base and on their side.
struct Copies<'a> {
    old: Option<&'a LogEntry>,
    ours: &'a LogEntry,
    theirs: Option<&'a LogEntry>,
}

pub fn merge(trio: &Trio, report: &mut Report) -> Vec<Splice> {
    let Trio { base, ours, theirs, .. } = *trio;
    let base_to_ours = since_base(base, ours);
    let base_to_theirs = since_base(base, theirs);
    let in_base = align::inverted(&base_to_ours, ours.entries.len());
    let in_theirs = counterparts(ours, theirs);

    let mut splices = Vec::new();
    for (index, entry) in ours.entries.iter().enumerate() {
        let twin = in_base[index].and_then(|old| base_to_theirs[old]).or(in_theirs[index]);
        let copies = Copies {
            old: in_base[index].map(|old| &base.entries[old]),
            ours: entry,
            theirs: twin.map(|twin| &theirs.entries[twin]),
        };
        if let Some(through) = entry.older_through() {
            splices.push(merge_older_block(trio, &copies, through, report));
        } else if copies.theirs.is_some() {
            splices.extend(merge_body(trio, &copies, report));
            splices.extend(merge_heading(trio, &copies));
        } else {
            splices.extend(follow_their_removal(trio, &copies, report));
        }
    }

    // An entry that we deleted by hand, and they edited, is a conflict at the foot of the log.
    let Some(log) = ours.section(Part::Log) else { return splices };
    for (index, old) in base.entries.iter().enumerate() {
        if base_to_ours[index].is_none()
            && let Some(twin) = base_to_theirs[index].map(|at| &theirs.entries[at])
            && twin.older_through().is_none()
            && body(theirs, twin) != body(base, old)
        {
            splices.push(Splice::block(ours.text, log.end, &report.conflict("", &whole(theirs, twin))));
        }
    }
    splices
}

fn whole(document: &Document, entry: &LogEntry) -> String {
    format!("{}\n{}", heading(document, entry), body(document, entry))
}

/// Merges the links to compacted files, and the range in their heading. A block that is left empty goes.
fn merge_older_block(trio: &Trio, copies: &Copies, our_through: u32, report: &mut Report) -> Splice {
    let before = copies.old.map(|old| body(trio.base, old)).unwrap_or_default();
    let other = copies.theirs.map(|twin| body(trio.theirs, twin)).unwrap_or_default();
    let links = lines::prose(&before, &body(trio.ours, copies.ours), &other, report);
    if links.trim().is_empty() {
        return copies.ours.removal(trio.ours.text);
    }
    let we_left_it = copies.old.and_then(LogEntry::older_through) == Some(our_through);
    let through = match copies.theirs.and_then(LogEntry::older_through) {
        Some(their_through) if we_left_it => their_through,
        Some(their_through) => our_through.max(their_through),
        None => our_through,
    };
    let title = if through == our_through {
        format!("{}\n", heading(trio.ours, copies.ours))
    } else {
        compact::older_heading(through)
    };
    Splice::replace(copies.ours.span.clone(), title + &links)
}

fn merge_body(trio: &Trio, copies: &Copies, report: &mut Report) -> Option<Splice> {
    let own = body(trio.ours, copies.ours);
    let other = body(trio.theirs, copies.theirs?);
    let before = copies.old.map(|old| body(trio.base, old));
    if other == own || Some(&other) == before.as_ref() {
        return None;
    }
    // Where the base lacks the entry, the lines that both copies have stand in for it.
    let before = before.unwrap_or_else(|| lines::joined(own.lines().filter(|line| lines::has_line(&other, line))));
    let merged = lines::prose(&before, &own, &other, report);
    Some(Splice::replace(copies.ours.heading.end..copies.ours.span.end, merged))
}

/// Takes their heading if only they edited it. Numbers and SIDs do not count, as merges change those.
fn merge_heading(trio: &Trio, copies: &Copies) -> Option<Splice> {
    let under_our_labels = |document: &Document, copy: &LogEntry| match (copy.session(), copies.ours.session()) {
        (Some(from), Some(to)) => entry::relabelled(heading(document, copy), from, to),
        _ => heading(document, copy).to_owned(),
    };
    let own = heading(trio.ours, copies.ours);
    let before = under_our_labels(trio.base, copies.old?);
    let other = under_our_labels(trio.theirs, copies.theirs?);
    (before == own && other != own).then(|| Splice::replace(copies.ours.heading.clone(), other + "\n"))
}

/// They no longer have the entry. If we edited it, it stays when they only compacted it, and else is a conflict.
fn follow_their_removal(trio: &Trio, copies: &Copies, report: &mut Report) -> Option<Splice> {
    if body(trio.base, copies.old?) == body(trio.ours, copies.ours) {
        return Some(copies.ours.removal(trio.ours.text));
    }
    if trio.sides.theirs.compacted {
        return None;
    }
    Some(Splice::replace(copies.ours.span.clone(), report.conflict(&whole(trio.ours, copies.ours), "")))
}
