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
        shorten_paths(&mut event.body, &place, &user_home);
        events.push(event);
    })?;
    if archived.is_surely_damaged() {
        return Err(Error::new("its archive is damaged"));
    }
    Ok(events)
}

fn shorten_paths(body: &mut Body, place: &Place, user_home: &str) {
    if let Body::Call(call) = body {
        for file in &mut call.files {
            file.path = place.relative(&file.path);
        }
    }
    for text in body.texts_mut() {
        shorten_folder(text, &place.worktree, ".");
        shorten_folder(text, &place.repository, ".");
        shorten_folder(text, user_home, "~");
    }
}

fn shorten_folder(text: &mut String, folder: &str, short: &str) {
    // The root of the file system is in every path, and stays.
    if folder.len() > "/".len() && text.contains(folder) {
        *text = with_folder_as(text, folder, short);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_repository_and_the_home_folder_are_shortened_but_not_the_root() {
        let place = Place { worktree: "/home/me/shop".into(), repository: "/".into(), ..Place::default() };
        let mut body = Body::Reply("See /home/me/shop/src/cart.rs and /home/me/notes.md and /etc/hosts".into());
        shorten_paths(&mut body, &place, "/home/me");
        assert_eq!(body, Body::Reply("See ./src/cart.rs and ~/notes.md and /etc/hosts".into()));
    }
}
