//! What a merge collects on its way, besides the text.

use std::collections::HashMap;

use super::{Merged, lines};
use crate::document::conflict::USUAL_MARKER_SIZE;
use crate::document::{Marks, Retirement};

pub struct Report {
    pub marker_size: usize,
    pub conflicts: usize,
    /// What was decided without asking.
    pub notes: Vec<String>,
    /// Rewordings of items that the other side retired, which wait to join them in Retired.
    pub late_retirements: Vec<Retirement>,
    /// Marks that one side added to an item which the other retired, by the key of its line in Retired.
    pub marks_of_retired: HashMap<String, Marks>,
}

impl Report {
    pub fn new(marker_size: usize) -> Self {
        Self {
            marker_size: marker_size.max(USUAL_MARKER_SIZE),
            conflicts: 0,
            notes: Vec::new(),
            late_retirements: Vec::new(),
            marks_of_retired: HashMap::new(),
        }
    }

    /// Counts a conflict, and returns ordinary markers around its two runs of lines.
    pub fn conflict(&mut self, ours: &str, theirs: &str) -> String {
        self.conflicts += 1;
        let [open, middle, close] = ["<", "=", ">"].map(|mark| mark.repeat(self.marker_size));
        format!("{open} ours\n{}{middle}\n{}{close} theirs\n", lines::ended(ours), lines::ended(theirs))
    }

    pub fn finish(self, text: String) -> Merged {
        Merged { text, conflicts: self.conflicts, notes: self.notes }
    }
}
