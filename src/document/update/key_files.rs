//! Updates Key Files.

use super::Lists;
use crate::document::change::Change;
use crate::document::listed_file::path_key;
use crate::document::{Listed, ListedFile, Part, Wording};

const PART: Part = Part::KeyFiles;

/// Renames come first, so that the rest of the change can speak of a file by its new path.
pub fn update(lists: &mut Lists, change: &Change) {
    let mut existing = lists.by_key(PART);
    for rename in &change.renamed_key_files {
        let Some(line) = existing.remove(path_key(&rename.from)) else { continue };
        lists.amend(line, Wording { text: rename.to.clone(), removed: false, ..line.wording.clone() });
        existing.entry(path_key(&rename.to).to_owned()).or_insert(line);
    }
    for file in &change.key_files {
        match existing.get(path_key(&file.path)) {
            Some(&line) => lists.amend(line, restated(line.wording, file)),
            None => lists.append(PART, file.line()),
        }
    }
    for path in &change.dropped_key_files {
        if let Some(&line) = existing.get(path_key(path)) {
            lists.remove(line);
        }
    }
}

/// The old line with what `new` says of the file. The path keeps its spelling, unless it was just renamed.
fn restated(old: &Wording, new: &ListedFile) -> Wording {
    let mut file = Wording { removed: new.is_removed, ..old.clone() };
    file.marks.add_all(&new.marks);
    if path_key(&old.text) != path_key(&new.path) {
        file.text = new.path.clone();
    }
    if !new.note.is_empty() {
        file.detail = new.note.clone();
    }
    file
}
