//! Edits to all the lists of a document at once. A heading that is repeated gives a part more than one list.

use std::collections::HashMap;

use crate::document::splice::Splice;
use crate::document::{Document, ListEdit, Part, Wording};

pub struct Lists<'a> {
    pub document: &'a Document<'a>,
    /// One for each of the document's lists.
    edits: Vec<ListEdit<'a>>,
}

/// A line of the document as it was before any edit.
#[derive(Clone, Copy)]
pub struct Existing<'a> {
    /// Which of the document's lists has it.
    pub list: usize,
    /// Its index in that list.
    pub index: usize,
    pub wording: &'a Wording,
}

impl<'a> Lists<'a> {
    pub fn new(document: &'a Document<'a>) -> Self {
        Self { document, edits: document.lists.iter().map(|list| ListEdit::new(document.text, list)).collect() }
    }

    pub fn lines(&self, part: Part) -> Vec<Existing<'a>> {
        let mut lines = Vec::new();
        for (list, own) in self.document.lists.iter().enumerate().filter(|(_, own)| own.part == part) {
            lines.extend(own.items.iter().enumerate().map(|(index, line)| Existing {
                list,
                index,
                wording: &line.wording,
            }));
        }
        lines
    }

    /// The first line that has each key.
    pub fn by_key(&self, part: Part) -> HashMap<String, Existing<'a>> {
        let mut by_key = HashMap::new();
        for line in self.lines(part) {
            by_key.entry(line.wording.key(part)).or_insert(line);
        }
        by_key
    }

    /// The list that takes the new lines of `part`.
    pub fn first_list(&self, part: Part) -> Option<usize> {
        self.document.lists.iter().position(|list| list.part == part)
    }

    pub fn append(&mut self, part: Part, wording: Wording) {
        if let Some(list) = self.first_list(part) {
            self.edits[list].append(wording);
        }
    }

    pub fn insert(&mut self, list: usize, before: usize, wording: Wording) {
        self.edits[list].insert(before, wording);
    }

    pub fn amend(&mut self, line: Existing, wording: Wording) {
        self.edits[line.list].amend(line.index, wording);
    }

    pub fn remove(&mut self, line: Existing) {
        self.edits[line.list].remove(line.index);
    }

    pub fn into_splices(self) -> Vec<Splice> {
        self.edits.into_iter().flat_map(ListEdit::splices).collect()
    }
}
