//! Merges who the next steps and the Work In Progress belong to.

use std::collections::{BTreeMap, HashMap};

use super::Compacted;
use crate::document::ownership::{self, Ownership};
use crate::document::{Document, ListEdit, Listed, Part, Person, Wording, conflict, splice};

/// The base and the two sides with names on their lines, if more than one person has recorded something in them.
/// Each may have been the brain of one person until now.
pub fn with_names(versions: [&Document; 3], compacted: &[Compacted]) -> Option<[String; 3]> {
    let owners = versions.map(|version| Ownership::of_document(version, Compacted::linked(compacted, version)));
    let is_shared = owners.iter().any(|own| own.is_shared_with(owners.iter().flat_map(Ownership::people)));
    let named = |at: usize| ownership::with_names(versions[at], &owners[at]).unwrap_or(versions[at].text.to_owned());
    is_shared.then(|| std::array::from_fn(named))
}

/// Finishes the `merged` text of a shared brain. A step loses each author for whom a side dropped it, and goes when
/// it has none left. The lists that both sides changed are put in the order of their authors.
pub fn settled(merged: String, versions: [&Document; 3]) -> String {
    let conflicts = conflict::find(&merged);
    let document = Document::parse(&merged);
    let has_markers = |part: Part| {
        let mut sections = document.sections.iter().filter(|section| section.part == Some(part));
        sections.any(|section| conflicts.iter().any(|conflict| section.span.contains(&conflict.span.start)))
    };
    let [base, ours, theirs] = versions.map(authors_by_step);
    let mut splices = Vec::new();
    for list in document.lists.iter().filter(|list| list.part == Part::Steps && !has_markers(Part::Steps)) {
        let mut edit = ListEdit::new(&merged, list);
        for (index, line) in list.items.iter().enumerate() {
            let key = line.wording.key(Part::Steps);
            let lacks = |side: &HashMap<String, Vec<Person>>, author: &Person| {
                // A line whose names were all deleted by hand is still a step.
                side.get(&key).is_none_or(|authors| !authors.is_empty() && !author.is_among(authors))
            };
            let mut leaving = base.get(&key).cloned().unwrap_or_default();
            leaving.retain(|author| lacks(&ours, author) || lacks(&theirs, author));
            let marks = line.wording.marks.without_authors(&leaving);
            if !leaving.is_empty() && marks.authors().is_empty() {
                edit.remove(index);
            } else {
                edit.amend(index, Wording { marks, ..line.wording.clone() });
            }
        }
        splices.extend(edit.splices());
    }

    let [base, ours, theirs] = versions;
    let changed = |side: &Document, part: Part| side.wordings(part).ne(base.wordings(part));
    let mut contested = vec![Part::State, Part::Steps];
    contested.retain(|part| changed(ours, *part) && changed(theirs, *part) && !has_markers(*part));
    ownership::grouped_in_order(splice::apply(&merged, splices), &contested, &their_order(versions))
}

/// Where their side has each step, by its key, for the authors whose steps our side neither added to nor moved.
fn their_order(versions: [&Document; 3]) -> HashMap<String, usize> {
    let [base, ours, theirs] = versions.map(steps_by_authors);
    let mut order = HashMap::new();
    for (authors, their_keys) in theirs {
        let mut old = base.get(&authors).into_iter().flatten();
        let we_only_dropped = ours.get(&authors).into_iter().flatten().all(|own| old.any(|key| key == own));
        if we_only_dropped {
            order.extend(their_keys.into_iter().zip(0..));
        }
    }
    order
}

fn steps_by_authors(document: &Document) -> BTreeMap<Vec<Person>, Vec<String>> {
    let mut groups: BTreeMap<_, Vec<String>> = BTreeMap::new();
    for step in document.steps() {
        groups.entry(step.marks.authors()).or_default().push(step.key());
    }
    groups
}

fn authors_by_step(document: &Document) -> HashMap<String, Vec<Person>> {
    document.steps().map(|step| (step.key(), step.marks.authors())).collect()
}
