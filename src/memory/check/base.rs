//! Rules for `--base`, which compare what this branch and its base did since they parted.

use super::contradictions::how_to_dismiss;
use super::report::quoted;
use super::{ProblemKind, Report, Subject};
use crate::compare::{self, Statement, Verdict};
use crate::document::{Document, Listed, Part};
use crate::error::Result;
use crate::memory::diff::{Branch, Diff, ItemChange, NewClash, Versions};
use crate::memory::locations::Location;
use crate::project::Project;
use crate::text::line_of;
use crate::workspace::BrainFile;

pub struct Base<'a> {
    /// As the user gave it.
    pub name: &'a str,
    pub branch: Branch,
    pub versions: Versions,
}

impl<'a> Base<'a> {
    pub fn read(project: &Project, file: &BrainFile, name: &'a str) -> Result<Self> {
        let branch = Branch::checked_out(project.git()?, name)?;
        Ok(Self { name, branch, versions: Versions::read(project, file, &branch)? })
    }
}

/// Clashes that only the merge would bring.
pub fn contradictions(subject: &Subject, report: &mut Report) -> Result<()> {
    let Some(base) = &subject.base else { return Ok(()) };
    for NewClash { item, other, .. } in base.versions.new_clashes().iter().filter(|clash| clash.is_from_base) {
        let message = format!(
            "{} seems to contradict {}, which {} added meanwhile. {}, or merge first and use `brain tidy`",
            quoted(&item.text),
            quoted(&other.text),
            base.name,
            how_to_dismiss(&item.text, &other.text)
        );
        report.warn(ProblemKind::Contradiction, subject.locations.item(item.part(), &item.text), message);
    }
    Ok(())
}

pub fn removed_without_retirement(subject: &Subject, report: &mut Report) -> Result<()> {
    let Some(base) = &subject.base else { return Ok(()) };
    let ours = Diff::of(&base.versions.common, &base.versions.own);
    let document = Document::parse(subject.text_as_written);
    let heading_of = |part| {
        let line = document.section(part).map_or(1, |section| line_of(document.text, section.heading.start));
        Location { path: &subject.file.path, line }
    };
    for item in ours.removed.iter().filter(|item| !is_restated(item, &ours.added)) {
        let message = format!(
            "The {} {} was removed without being retired; restore it and use `brain retire`",
            item.part.noun(),
            quoted(&item.text)
        );
        report.warn(ProblemKind::RemovedWithoutRetirement, heading_of(item.part), message);
    }
    for session in &ours.removed_sessions {
        let message = format!("Session {} was removed: {}", session.sid, quoted(&session.summary));
        report.warn(ProblemKind::RemovedWithoutRetirement, heading_of(Part::Log), message);
    }
    Ok(())
}

/// A new item says the same, as when it was moved to another section or two were made one.
fn is_restated(removed: &ItemChange, added: &[ItemChange]) -> bool {
    let old = Statement::new(&removed.text);
    let restates = |text: &str| compare::judge(&old, &Statement::new(text)) == Verdict::Similar;
    added.iter().any(|new| new.text.contains(&removed.text) || restates(&new.text))
}
