//! Conflict markers and secrets. These are looked for in each file by itself, even one that reads as no brain.

use std::path::Path;

use super::{ProblemKind, Report};
use crate::document::conflict;
use crate::memory::locations::Location;
use crate::privacy::secrets::ALLOW_MARKER;
use crate::text::LineIndex;

pub fn check(path: &Path, text: &str, report: &mut Report) {
    let lines = LineIndex::new(text);
    let at_offset = |offset| Location { path, line: lines.line(offset) };
    for offset in conflict::marker_lines(text) {
        report.error(ProblemKind::ConflictMarkers, at_offset(offset), "Unresolved merge conflict; run `brain resolve`");
    }
    for hit in report.redactor.find_in_document(text) {
        let found = hit.rule.describe();
        let message = if hit.rule.is_built_in() {
            format!("Possible secret ({found}); remove it with `brain redact`, or end the line with {ALLOW_MARKER}")
        } else {
            format!("This line has {found}; remove it with `brain redact`")
        };
        report.error(ProblemKind::Secret, at_offset(hit.span.start), message);
    }
}
