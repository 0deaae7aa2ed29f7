//! Reads a session from the archive, without this machine's folders.

use crate::error::{Error, Result};
use crate::files;
use crate::identity::Place;
use crate::privacy::with_folder_as;
use crate::project::Env;
use crate::store::archive;
use crate::store::archive::Archived;
use crate::transcript::{Body, Event};

/// The session's events, with `.` for the repository's folder and `~` for the home folder.
/// Empty if it has left the archive, and an error if part of it is lost.
pub fn events(env: &Env, key: u64) -> Result<Vec<Event>> {
    let Some(mut archived) = Archived::open(&archive::path(&env.sidecar, key))? else { return Ok(Vec::new()) };
    let user_home = env.user_home.as_deref().map(files::slashed).unwrap_or_default();
    let mut place = Place::default();
    let mut events = Vec::new();
    archived.each(|mut event, _| {
        if let Body::Place(own) = event.body {
            place = own;
            return;
        }
        if let Body::Call(call) = &mut event.body {
            for file in &mut call.files {
                file.path = place.relative(&file.path);
            }
        }
        for text in event.body.texts_mut() {
            for (folder, short) in [(&place.worktree, "."), (&place.repository, "."), (&user_home, "~")] {
                // The root of the file system is in every path.
                if folder.len() > 1 && text.contains(folder.as_str()) {
                    *text = with_folder_as(text, folder, short);
                }
            }
        }
        events.push(event);
    })?;
    if archived.is_surely_damaged() {
        return Err(Error::new("its archive is damaged"));
    }
    Ok(events)
}
