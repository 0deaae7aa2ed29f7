//! `check --fix`: mends structure, and marks or follows key files that have gone.

use super::edit::Edit;
use super::transaction::Plan;
use super::writes::brain_write;
use crate::document::change::Change;
use crate::document::update::{self, Mode};
use crate::document::{Document, Format, lint};
use crate::error::Result;
use crate::plan::{self, Answers, PlanNotes};
use crate::project::Project;
use crate::workspace::{Snapshot, paths};

pub fn plan(project: &Project, snapshot: &Snapshot) -> Result<Edit> {
    let mut text = lint::mended(&Document::parse(snapshot.writable_text()?), &snapshot.compacted_sessions(|_| true));
    let document = Document::parse(&text);
    if document.format == Format::V2 {
        let mut change = Change::default();
        let states = paths::states(&project.workspace, document.key_files());
        plan::reconcile_key_files(&document, &states, &mut change, &Answers::default(), &mut PlanNotes::default());
        text = update::apply(&document, &change, &[], Mode::Save);
    }
    let mut writes = Vec::new();
    if text != snapshot.text() {
        writes.push(brain_write(snapshot, text));
    }
    let summary = format!("Mend {}.", project.workspace.shown(&snapshot.brain.path));
    Plan::new(project, snapshot, writes, PlanNotes::default(), summary)
}
