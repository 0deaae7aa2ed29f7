//! Whether a place belongs to a project. This decides who sees whose conversations, so doubt means no.
//!
//! | The place is tied to | It belongs when |
//! |---|---|
//! | This clone | Always, whatever its folder and origin were |
//! | Another clone, still in its folder | That clone shares our origin now, or still has one of our former origins |
//! | Another clone, moved or deleted | It shared our origin when it was last seen |
//! | A folder outside git | It is our folder or lies inside it, or its origin is or was ours |
//! | Nothing, and it names an origin | That origin is or was ours |
//! | Nothing, and it names no origin | It lies in one of our folders, past or present |
//! | A later project in its folder | Its origin is or was ours. With none, it is a folder that we have left |
//!
//! A former origin is weak evidence. It may be our repository's old name, or a starter that other projects began
//! from too. So it counts for another clone only if we can see that the clone has not gone its own way since.

use super::{Folder, Identity, Place, Tie};

/// What is known of a project, to compare places with.
pub(super) struct Signs<'a> {
    identity: &'a Identity,
    origin: Option<Folder>,
    former_origins: Vec<Folder>,
    /// This working tree and the repository's main one.
    folders: Vec<Folder>,
    former_folders: Vec<Folder>,
}

impl<'a> Signs<'a> {
    pub fn of(identity: &'a Identity) -> Self {
        let here = &identity.here;
        Self {
            identity,
            origin: Folder::of(&here.origin),
            former_origins: identity.former_origins.iter().filter_map(|origin| Folder::of(origin)).collect(),
            folders: [&here.repository, &here.worktree].into_iter().filter_map(|folder| Folder::of(folder)).collect(),
            former_folders: identity.former_folders.iter().filter_map(|folder| Folder::of(folder)).collect(),
        }
    }

    /// If `place` is this clone's, it tells of a folder and an origin that the clone has had.
    pub fn learn_from(&mut self, place: &Place) {
        if self.is_this_clone(place) {
            self.former_origins.extend(place.origin_folder());
            self.add_former_folder(place.root());
        }
    }

    pub fn add_former_folder(&mut self, folder: &str) {
        self.former_folders.extend(Folder::of(folder));
    }

    /// Whether `place` belongs to the project, by the table above.
    pub fn cover(&self, place: &Place) -> bool {
        let has_any_of_our_origins = || self.shares_origin(place) || self.has_former_origin(place);
        let names_origin = place.origin_folder().is_some();
        match place.tie {
            Tie::Clone(_) => self.is_this_clone(place) || self.is_sibling_clone(place),
            Tie::Folder(id) => {
                Some(id) == self.identity.folder_id || lies_in(place, &self.folders) || has_any_of_our_origins()
            }
            Tie::Unknown | Tie::Successor if has_any_of_our_origins() => true,
            Tie::Unknown | Tie::Successor if names_origin => false,
            Tie::Unknown => {
                lies_in(place, &self.folders) || lies_in(place, &self.former_folders) || self.is_ours_by_hash(place)
            }
            Tie::Successor => is_one_of(place, &self.former_folders) && !is_one_of(place, &self.folders),
        }
    }

    fn is_this_clone(&self, place: &Place) -> bool {
        matches!(place.tie, Tie::Clone(_)) && place.tie == self.identity.here.tie
    }

    /// Whether the clone that was last seen at `place` is another clone of this project.
    fn is_sibling_clone(&self, place: &Place) -> bool {
        // Most clones never had anything in common with ours, and are not looked up on the disk.
        if !self.shares_origin(place) && !self.has_former_origin(place) {
            return false;
        }
        match place.clone_as_it_is_now() {
            Some(now) => self.shares_origin(&now) || self.has_former_origin(&now),
            None => self.shares_origin(place),
        }
    }

    /// An origin may be a folder on this machine, so either clone may also be the other's origin.
    fn shares_origin(&self, place: &Place) -> bool {
        let theirs = place.origin_folder();
        let is_same = theirs.is_some() && theirs == self.origin;
        let is_cloned_from_us = theirs.is_some_and(|origin| self.folders.contains(&origin));
        let is_our_origin = is_one_of(place, self.origin.as_slice());
        is_same || is_cloned_from_us || is_our_origin
    }

    fn has_former_origin(&self, place: &Place) -> bool {
        place.origin_folder().is_some_and(|origin| self.former_origins.contains(&origin))
    }

    fn is_ours_by_hash(&self, place: &Place) -> bool {
        place.is_hash_of(&self.identity.here.cwd) || self.identity.folders().any(|own| place.is_hash_of(own))
    }
}

fn is_one_of(place: &Place, folders: &[Folder]) -> bool {
    Folder::of(place.root()).is_some_and(|root| folders.contains(&root))
}

/// A sub-folder counts too, unless it was a repository of its own.
fn lies_in(place: &Place, folders: &[Folder]) -> bool {
    let Some(root) = Folder::of(place.root()) else { return false };
    let is_repository = !place.worktree.is_empty();
    if is_repository { folders.contains(&root) } else { folders.iter().any(|own| own.holds(&root)) }
}
