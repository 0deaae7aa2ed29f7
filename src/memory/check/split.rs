//! Tells one project's brain that was started under two names from brains that are apart on purpose.

use super::{ProblemKind, Report, Subject};
use crate::document::Field;
use crate::error::Result;
use crate::memory::locations::Location;
use crate::memory::provenance::Provenance;
use crate::memory::{Brain, Compacted};
use crate::project::Project;
use crate::text::normalize::key;
use crate::workspace::BrainFile;

/// Of each pair, only the brain with the later name is reported.
pub fn one_project_in_two_brains(subject: &Subject, report: &mut Report) -> Result<()> {
    let own = subject.file;
    let brains = subject.project.workspace.brains.iter();
    let package = |brain: &BrainFile| subject.project.workspace.package_of(&brain.path);
    let mut neighbours =
        brains.filter(|other| other.dir() == own.dir() && other.name < own.name && package(other) == package(own));
    // A neighbour that cannot be read is reported by its own check.
    if let Some(other) = neighbours.find(|other| is_same_project(subject, other).unwrap_or(false)) {
        let message = format!(
            "This brain and {other} look like one project's; `brain fold --brain {other} --join {name}` makes one \
             of the two. If they are apart on purpose, give each its own Purpose",
            other = other.name,
            name = own.name
        );
        report.warn(ProblemKind::SplitBrain, Location::start_of(&own.path), message);
    }
    Ok(())
}

/// Stated purposes settle it. Without them, the names or the way in which the two began do.
fn is_same_project(subject: &Subject, other: &BrainFile) -> Result<bool> {
    let Subject { project, file: brain, .. } = *subject;
    let model = &subject.brain.model;
    let other_model = Brain::read(project, other, Compacted::None)?.model;
    if let (Some(purpose), Some(other_purpose)) = (model.field(Field::Purpose), other_model.field(Field::Purpose)) {
        return Ok(key(purpose) == key(other_purpose));
    }
    Ok(key(&model.name) == key(&other_model.name)
        || without_number(&brain.name) == without_number(&other.name)
        || (began_without(project, brain, other)? && began_without(project, other, brain)?))
}

/// A second clone's folder is often called `shop-2` or `shop2`, and its brain after it.
fn without_number(name: &str) -> &str {
    let stem = name.trim_end_matches(|character: char| character.is_ascii_digit());
    // `api-v1` and `api-v2` are two things.
    if stem.ends_with("-v") { name } else { stem.trim_end_matches('-') }
}

/// Whether the commit that added `brain` lacked `other`. Whoever adds a second brain on purpose has the first.
fn began_without(project: &Project, brain: &BrainFile, other: &BrainFile) -> Result<bool> {
    let workspace = &project.workspace;
    let Some(git) = workspace.git() else { return Ok(false) };
    let Some(added) = Provenance::new(git).of_path(&workspace.relative(&brain.path))? else { return Ok(false) };
    Ok(!git.has_path(&added, &workspace.relative(&other.path))?)
}
