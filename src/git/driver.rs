//! Registering `brain` as git's merge driver.

use std::path::Path;

use super::Git;
use crate::error::{Error, Result};

const DRIVER_KEY: &str = "merge.brain.driver";

impl Git {
    /// Whether a save has to register the merge driver. One that the user set up by hand is left alone.
    pub fn lacks_driver(&self, program: &Path) -> bool {
        self.setting(DRIVER_KEY).is_none_or(|current| current.starts_with("b='") && current != driver_command(program))
    }

    pub fn register_driver(&self, program: &Path) -> Result<()> {
        self.set(DRIVER_KEY, &driver_command(program))
    }
}

/// Whether git merges two versions of a text without a conflict where no driver runs.
pub fn merges_by_lines(common: &[u8], ours: &[u8], theirs: &[u8]) -> Result<bool> {
    super::configure_library();
    let [common, ours, theirs] = [common, ours, theirs].map(|content| {
        let mut input = git2::MergeFileInput::new();
        input.content(content);
        input
    });
    let merged = git2::merge_file(&common, &ours, &theirs, None)
        .map_err(|cause| Error::new(format!("Cannot try the merge: {}", cause.message())))?;
    Ok(merged.is_automergeable())
}

/// When a driver fails, git keeps our side alone and adds no markers. So every outcome but a clean
/// merge or marked conflicts, a missing program included, goes on to git's own merge.
fn driver_command(program: &Path) -> String {
    let program = crate::files::slashed(program).replace('\'', r"'\''").replace('%', "%%");
    format!(
        "b='{program}'; test -x \"$b\" || b=brain; \"$b\" merge-driver %O %A %B %L %P; s=$?; test $s = 0 && exit 0; \
         test $s = 1 && grep -q '^<<<<<<<' %A && exit 1; \
         git merge-file -L ours -L base -L theirs --marker-size=%L %A %O %B || exit 1"
    )
}
