//! Notices damage to the archive while it is read, and tells the user what it has cost.

use super::Scope;
use crate::error::{Error, Result};
use crate::search::index::WriteLock;
use crate::store::archive::{self, Archived};

/// Reads every archive file, to find the damage that leaves a file's size and times as they were.
pub fn verify_archive(scope: &Scope) -> Result<()> {
    let home = &scope.project.env.sidecar;
    for key in archive::list(home).into_keys() {
        // One that cannot be read at all was reported when the index was brought up to date.
        if let Ok(Some(mut archived)) = Archived::open(&archive::path(home, key))
            && archived.each(|_, _| {}).is_ok()
        {
            heed_damage(scope, key, &archived)?;
        }
    }
    Ok(())
}

/// For an archive file that was just read. Damage that the index does not know of makes it catch up, which
/// mends what can be mended. Damage that it knows of is told to the user.
pub fn heed_damage(scope: &Scope, key: u64, archived: &Archived) -> Result<()> {
    if scope.index.catalog.source(key)?.is_damaged {
        scope.note(format!("{}.", part_is_missing(&archived.header.id)));
    } else if archived.is_surely_damaged() || (archived.is_damaged() && has_lost_its_end(scope, key)) {
        let error = Error::new(format!("The archive of session {} is damaged", archived.header.id));
        return Err(Error { is_damage: true, ..error.hint("Run `brain index --rebuild` to mend it.") });
    }
    Ok(())
}

/// An append that is under way looks like a torn end, so the file is looked at again while nothing can write to it.
fn has_lost_its_end(scope: &Scope, key: u64) -> bool {
    let home = &scope.project.env.sidecar;
    let Ok(_lock) = WriteLock::wait(home) else { return false };
    matches!(Archived::open(&archive::path(home, key)), Ok(Some(archived)) if archived.is_damaged())
}

fn part_is_missing(id: &str) -> String {
    format!("Part of session {id} is missing, as its archive is damaged")
}

/// For a session that the catalog lacks: the error to give if that is because damage has left nothing of it to
/// read. `is_wanted` is asked about the id of each session whose archive is damaged.
pub fn lost_to_damage(scope: &Scope, is_wanted: impl Fn(&str) -> bool) -> Result<Option<Error>> {
    for key in scope.index.catalog.damaged()? {
        let path = archive::path(&scope.project.env.sidecar, key);
        if let Ok(Some(archived)) = Archived::open(&path)
            && is_wanted(&archived.header.id)
        {
            let message = format!("{}, and no message of it can be read", part_is_missing(&archived.header.id));
            let hint = format!("Restore {} from a backup, if you have one.", path.display());
            return Ok(Some(Error::new(message).hint(hint)));
        }
    }
    Ok(None)
}
