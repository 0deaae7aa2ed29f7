//! Tells one project's brain that was started under two names from brains that are apart on purpose.

use crate::document::Field;
use crate::error::Result;
use crate::memory::load::Model;
use crate::memory::provenance::Provenance;
use crate::project::Project;
use crate::text::normalize::key;
use crate::workspace::BrainFile;

/// A brain of the same folder that looks like the same project's. Of each pair, only the later name is told.
pub fn other_half<'a>(project: &'a Project, brain: &BrainFile, model: &Model) -> Option<&'a BrainFile> {
    let mut neighbours = project.workspace.brains.iter().filter(|other| other.dir() == brain.dir());
    neighbours.find(|other| other.name < brain.name && is_same_project(project, brain, model, other).unwrap_or(false))
}

fn is_same_project(project: &Project, brain: &BrainFile, model: &Model, other: &BrainFile) -> Result<bool> {
    let other_model = Model::of(&project.read_brain(other)?, |_| false);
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
