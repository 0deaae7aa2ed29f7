//! Rules about the form of a brain's file.

use super::{ProblemKind, Report, Subject};
use crate::document::lint::FaultKind;
use crate::document::{Document, conflict, lint};
use crate::error::Result;
use crate::memory::locations::Location;
use crate::text::line_of;

/// Missing sections, broken tables, repeated SIDs and the like.
pub fn faults(subject: &Subject, report: &mut Report) -> Result<()> {
    let text = subject.text_as_written;
    // Conflict markers break the structure, and are reported as what they are.
    if !conflict::marker_lines(text).is_empty() {
        return Ok(());
    }
    for fault in lint::faults(&Document::parse(text), &subject.compacted_as_written) {
        let location = Location { path: &subject.file.path, line: line_of(text, fault.at) };
        match fault.kind {
            FaultKind::Structure => report.error(ProblemKind::Structure, location, fault.message),
            FaultKind::DuplicateSid => report.error(ProblemKind::DuplicateSid, location, fault.message),
            FaultKind::SessionCount => report.warn(ProblemKind::SessionCount, location, fault.message),
        }
    }
    Ok(())
}

pub fn missing_compacted_files(subject: &Subject, report: &mut Report) -> Result<()> {
    for (line, text) in (1..).zip(subject.text_as_written.lines()) {
        let Some(name) = linked_compacted_file(text) else { continue };
        if !(subject.has_file)(&subject.file.compacted_dir().join(name)) {
            let message = format!("archive/{name} is missing, and its sessions with it; commit or restore it");
            report.error(ProblemKind::Structure, Location { path: &subject.file.path, line }, message);
        }
    }
    Ok(())
}

fn linked_compacted_file(line: &str) -> Option<&str> {
    let (_, target) = line.split_once("](archive/")?;
    let (name, _) = target.split_once(')')?;
    // A name with percent escapes is not the file's own.
    Some(name).filter(|name| name.contains("-sessions-") && !name.contains('%'))
}
