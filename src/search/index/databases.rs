//! Follows up on other programs' databases: those that could not be read, and those that were only skimmed.

use crate::agents::database::{Cause, Trouble};
use crate::agents::discover::Found;
use crate::error::Result;
use crate::privacy::Redactor;
use crate::store::catalog::{Catalog, TO_BE_READ, path_key};

fn databases(found: &[Found]) -> impl Iterator<Item = &Found> {
    found.iter().filter(|file| file.format.is_database(&file.path))
}

/// Has the next import read some databases although they have not changed: any that was locked, and for a thorough
/// import any that had trouble or needs a closer look.
pub(super) fn prepare(catalog: &Catalog, found: &[Found], redactor: &Redactor, is_thorough: bool) -> Result<()> {
    for file in databases(found) {
        let Some(mut bookmark) = catalog.bookmark(&file.path)? else { continue };
        let cause = bookmark.trouble.as_ref().map(|trouble| trouble.cause);
        let is_due = if is_thorough {
            let stamp = catalog.bookmark_stamps()?.get(&path_key(&file.path)).copied();
            cause.is_some() || bookmark.needs_closer_look || stamp != Some(file.stamp.digest)
        } else {
            cause == Some(Cause::Locked)
        };
        if is_due {
            bookmark.is_to_be_thorough = is_thorough;
            let path = redactor.clean(file.path.to_string_lossy().into_owned());
            catalog.put_bookmark(&file.path, &path, TO_BE_READ, &redactor.clean(bookmark))?;
        }
    }
    Ok(())
}

/// What stood in the way when each database was last read.
pub(super) fn troubles(catalog: &Catalog, found: &[Found]) -> Result<Vec<Trouble>> {
    let mut troubles = Vec::new();
    for file in databases(found) {
        troubles.extend(catalog.bookmark(&file.path)?.and_then(|bookmark| bookmark.trouble));
    }
    Ok(troubles)
}
