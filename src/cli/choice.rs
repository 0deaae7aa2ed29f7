//! Settling which brain of a monorepo a command writes to, in sight of the user.

use std::path::{Path, PathBuf};

use super::prompt;
use super::ui::Ui;
use crate::document::ListedFile;
use crate::error::Result;
use crate::plan::Record;
use crate::project::Project;
use crate::store::drafts::Draft;

/// Settles `project` on the brain that `record` and its session's `notes` go to. A user who `may_be_asked` chooses
/// where several could be meant; anyone else is told.
pub fn settle(ui: &mut Ui, project: &mut Project, record: &Record, notes: &[Draft], may_be_asked: bool) -> Result<()> {
    let Some(mut destination) = project.destination(record, notes) else {
        return if may_be_asked { prompt::choose_brain(ui, project) } else { Ok(()) };
    };
    if may_be_asked && ui.interactive && !destination.rivals.is_empty() {
        let mut labels = vec![format!("{} ({})", project.label(&destination.brain), destination.reason)];
        labels.extend(destination.rivals.iter().map(|rival| project.label(rival)));
        if let Some(rival) = prompt::select(ui, "Which brain?", &labels, 0)?.checked_sub(1) {
            return project.want(destination.rivals.swap_remove(rival).path.to_string_lossy().into_owned());
        }
    } else {
        ui.note(&format!("{} --brain names another.", project.announcement(&destination)));
    }
    project.settle_on(&destination)
}

/// As [`settle`], for what is read from the files at `paths`. With none, it is about the working directory as a whole.
pub fn settle_for_files(ui: &mut Ui, project: &mut Project, paths: &[PathBuf], may_be_asked: bool) -> Result<()> {
    let workspace = &project.workspace;
    let listed = |path: &Path| ListedFile::new(format!("./{}/", workspace.relative(&workspace.absolute(path))), "");
    let references =
        if paths.is_empty() { vec![listed(Path::new("."))] } else { paths.iter().map(|path| listed(path)).collect() };
    settle(ui, project, &Record { references, ..Record::default() }, &[], may_be_asked)
}
