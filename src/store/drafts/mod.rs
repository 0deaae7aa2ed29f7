//! Notes of sessions that are not saved yet.
//!
//! Notes belong to a project, so they are still offered when their worktree is removed or their folder renamed.
//! An agent's session has one draft across all worktrees, while notes made outside an agent stay with their own.
//! Notes that were made for different brains are different drafts.

mod file;
mod spent;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use file::Stored;
pub use spent::Spent;

use super::{Home, cleaning, state};
use crate::error::{IoContext, Result};
use crate::files;
use crate::files::Durability;
use crate::identity::{Folder, Identity, Place};
use crate::plan::Record;
use crate::privacy::{Redact, Redactor, session_key};
use crate::text::short_hash;

/// The session of notes that were made outside any agent.
pub const BY_HAND: &str = "by-hand";
/// The session of what was typed at `brain save`'s prompts and did not reach the brain.
pub const TYPED: &str = "typed";
/// Starts the session of an MCP server whose agent did not name one.
pub const UNNAMED: &str = "mcp-";

const EXTENSION: &str = "json";

/// The drafts as one working tree sees them.
#[derive(Clone)]
pub struct Drafts {
    home: Home,
    redactor: Arc<Redactor>,
    identity: Identity,
    /// The brain whose draft [`Self::of`] gives, as [`Draft::brain`] names it.
    brain: Option<String>,
}

#[derive(Clone)]
pub struct Draft {
    drafts: Drafts,
    /// What `--session` takes: the session's id, or the name of the draft's file where that would not tell it apart.
    pub session: String,
    /// All of its notes as one record.
    pub record: Record,
    pub branch: Option<String>,
    /// Oldest first.
    parts: Vec<DraftFile>,
}

/// One file of a draft, as it was read.
#[derive(Clone)]
struct DraftFile {
    path: PathBuf,
    stored: Stored,
    changed: Option<SystemTime>,
    standing: Standing,
}

/// Where a draft's notes were made, seen from this working tree. They sort from nearest to furthest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    Here,
    /// In a folder of this project that is gone.
    Homeless,
    /// In another worktree of this clone, which is still there.
    NextDoor,
    /// In a folder that is gone, of no project that this one knows.
    Unclaimed,
    /// In another project or clone, which is still there.
    Foreign,
}

impl Standing {
    /// An agent's session takes its notes along from worktree to worktree. Nameless notes stay with their own.
    fn is_within_reach_of(self, session: &str) -> bool {
        match self {
            Self::Here | Self::Homeless => true,
            Self::NextDoor => !is_nameless(session),
            Self::Unclaimed | Self::Foreign => false,
        }
    }
}

/// Whether a session's name says nothing of whose notes they are.
fn is_nameless(session: &str) -> bool {
    [BY_HAND, TYPED, ""].contains(&session)
}

/// Whether the draft called `draft` may hold notes of the agent's `session`. Not every agent tells its tools and its
/// shell which session they serve, so one that names none counts if it `changed_meanwhile`.
pub fn may_be_of(draft: &str, session: &str, changed_meanwhile: bool) -> bool {
    session_key(draft) == session_key(session) || (changed_meanwhile && !names_transcript(draft))
}

fn names_transcript(session: &str) -> bool {
    !is_nameless(session) && !session.starts_with(UNNAMED)
}

/// Whether any project has a draft. It opens none of them.
pub fn any_in(home: &Home) -> bool {
    !file::list(home, EXTENSION).is_empty()
}

impl Drafts {
    pub fn new(home: Home, redactor: Arc<Redactor>, identity: Identity) -> Self {
        Self { home, redactor, identity, brain: None }
    }

    pub fn addressed_to(mut self, mut brain: Option<String>) -> Self {
        brain.iter_mut().for_each(|path| self.redactor.apply_to_path(path));
        self.brain = brain;
        self
    }

    /// Starts the names of this working tree's files. Another clone in the same folder has another.
    fn prefix(&self) -> String {
        short_hash(format!("{} {:?}", self.identity.here.tree(), self.identity.here.tie), 16)
    }

    /// The draft of `session`, which is empty if it has none.
    pub fn of(&self, session: &str) -> Result<Draft> {
        let is_meant = |draft: &Draft| draft.drafts.brain == self.brain || handle(&draft.parts[0].path) == session;
        match self.each_of(session)?.into_iter().find(is_meant) {
            Some(draft) => Ok(draft),
            None => self.draft(self.name_of(session), Vec::new()),
        }
    }

    /// The drafts of `session`, one for each brain that it has notes for.
    pub fn each_of(&self, session: &str) -> Result<Vec<Draft>> {
        let ending = format!("-{:016x}.{EXTENSION}", session_key(session));
        let mut paths = file::list(&self.home, EXTENSION);
        if let Some(path) = paths.iter().find(|path| handle(path) == session) {
            return self.part(path.clone())?.into_iter().map(|part| self.draft(session.into(), vec![part])).collect();
        }
        paths.retain(|path| files::file_name(path).ends_with(&ending));
        let mut parts = self.parts(paths)?;
        parts.retain(|part| part.standing.is_within_reach_of(session));
        let mut drafts: Vec<Draft> = Vec::new();
        for group in grouped(parts) {
            if !drafts.iter().any(|nearer| nearer.drafts.brain == group[0].stored.brain) {
                drafts.push(self.draft(self.name_of(session), group)?);
            }
        }
        Ok(drafts)
    }

    fn name_of(&self, session: &str) -> String {
        if is_nameless(session) { session.to_owned() } else { self.redactor.storable_id(session) }
    }

    /// The drafts that wait here, oldest first, without what was typed at the prompts.
    pub fn all(&self) -> Result<Vec<Draft>> {
        let mut parts = self.parts(file::list(&self.home, EXTENSION))?;
        parts.retain(|part| part.standing.is_within_reach_of(&part.stored.session) && part.stored.session != TYPED);
        self.named(grouped(parts).into_iter().filter(|group| group[0].standing != Standing::NextDoor))
    }

    /// As [`Self::all`], with the drafts that wait in the other worktrees of this clone.
    pub fn of_all_worktrees(&self) -> Result<Vec<Draft>> {
        let mut parts = self.parts(file::list(&self.home, EXTENSION))?;
        parts.retain(|part| part.standing <= Standing::NextDoor && part.stored.session != TYPED);
        self.named(grouped(parts))
    }

    /// A draft for each group of files, oldest first.
    fn named(&self, groups: impl IntoIterator<Item = Vec<DraftFile>>) -> Result<Vec<Draft>> {
        let mut drafts: Vec<Draft> = Vec::new();
        for group in groups {
            let session = &group[0].stored.session;
            let is_taken =
                drafts.iter().any(|draft| draft.session == *session && draft.drafts.brain == group[0].stored.brain);
            let name = if is_taken { handle(&group[0].path) } else { session };
            drafts.push(self.draft(name.to_owned(), group)?);
        }
        drafts.sort_by_key(Draft::changed_millis);
        Ok(drafts)
    }

    /// The drafts whose folders are gone and which no project would offer, each named by its file.
    pub fn unclaimed(&self) -> Result<Vec<Draft>> {
        let known = state::known_projects(&self.home);
        let known_folders = known.iter().filter(|folder| folder.exists()).flat_map(|folder| folder.ancestors());
        let known_prefixes: Vec<String> =
            known_folders.map(|folder| prefix_without_place(&files::slashed(folder))).collect();
        let mut parts = self.parts(file::list(&self.home, EXTENSION))?;
        parts.retain(|part| {
            let is_of_known_folder = known_prefixes.iter().any(|prefix| handle(&part.path).starts_with(prefix));
            part.standing == Standing::Unclaimed && !is_of_known_folder && part.stored.session != TYPED
        });
        parts.into_iter().map(|part| self.draft(handle(&part.path).to_owned(), vec![part])).collect()
    }

    /// A file that cannot be read is an error only if its name says that it is this project's.
    fn parts(&self, paths: Vec<PathBuf>) -> Result<Vec<DraftFile>> {
        let mut parts = Vec::new();
        for path in paths {
            let is_own = handle(&path).starts_with(&self.prefix()) || self.place_by_name(&path).is_some();
            match self.part(path) {
                Ok(part) => parts.extend(part),
                Err(error) if is_own => return Err(error),
                Err(_) => {}
            }
        }
        Ok(parts)
    }

    fn part(&self, path: PathBuf) -> Result<Option<DraftFile>> {
        let stored: Stored = state::read_up_to(file::LATEST_VERSION, &path)?;
        let place = stored.place().or_else(|| self.place_by_name(&path));
        let standing = place.map_or(Standing::Unclaimed, |place| self.standing(&place));
        let changed = path.metadata().and_then(|file| file.modified()).ok();
        Ok((!stored.notes.is_empty()).then_some(DraftFile { path, stored, changed, standing }))
    }

    /// The place of a file that records none, if its name has the hash of one of this project's folders.
    fn place_by_name(&self, path: &Path) -> Option<Place> {
        let folder = self.identity.folders().find(|folder| handle(path).starts_with(&prefix_without_place(folder)))?;
        let here = &self.identity.here;
        Some(Place {
            worktree: if here.worktree.is_empty() { String::new() } else { folder.to_owned() },
            ..here.clone()
        })
    }

    fn standing(&self, place: &Place) -> Standing {
        let here = &self.identity.here;
        let is_own = self.identity.covers(place);
        let is_main_tree = |place: &Place| Folder::of(place.tree()) == Folder::of(place.root());
        let was_renamed = place.tie == here.tie && is_main_tree(place) && is_main_tree(here) && !place.still_stands();
        if is_own && (Folder::of(place.tree()) == Folder::of(here.tree()) || was_renamed) {
            return Standing::Here;
        }
        match (is_own, place.still_stands()) {
            (true, false) => Standing::Homeless,
            (true, true) if place.tie == here.tie => Standing::NextDoor,
            (false, false) => Standing::Unclaimed,
            (_, true) => Standing::Foreign,
        }
    }

    fn draft(&self, session: String, mut parts: Vec<DraftFile>) -> Result<Draft> {
        parts.sort_by_key(|part| part.changed);
        let mut record = Record::default();
        for part in &parts {
            record.absorb(part.stored.record(&part.path)?);
        }
        // The rules may have changed since the notes were stored.
        record.redact(&self.redactor);
        let branch = parts.iter().rev().find_map(|part| part.stored.branch.clone());
        let brain = parts.first().map_or(&self.brain, |part| &part.stored.brain).clone();
        Ok(Draft { drafts: Self { brain, ..self.clone() }, session, record, branch, parts })
    }

    /// Changes the file that `session` has in this working tree.
    fn edit_own_file(&self, session: &str, change: impl FnOnce(&mut Stored)) -> Result<()> {
        let brain = self.brain.as_ref().map(|brain| format!("-{}", short_hash(brain, 8))).unwrap_or_default();
        let name = format!("{}{brain}-{:016x}.{EXTENSION}", self.prefix(), session_key(session));
        self.edit(&self.home.drafts().join(name), |stored| {
            stored.brain = self.brain.clone();
            stored.session = session.to_owned();
            stored.place = Some(self.identity.here.clone());
            stored.tie = self.identity.here.tie;
            change(stored);
        })
    }

    fn lock_to_write(&self) -> Result<File> {
        let lock = lock(&self.home)?;
        cleaning::record_rules_if_empty(&self.home, &self.redactor)?;
        Ok(lock)
    }

    fn edit(&self, path: &Path, change: impl FnOnce(&mut Stored)) -> Result<()> {
        let _lock = self.lock_to_write()?;
        let mut stored = state::read_up_to(file::LATEST_VERSION, path)?;
        change(&mut stored);
        file::write(&self.home, path, &self.redactor.clean(stored))
    }
}

/// The files that make one draft each, the nearest first. A session's all go together. Nameless notes from
/// different folders do only if they were made on one branch, so that they can wait for it apart.
fn grouped(mut parts: Vec<DraftFile>) -> Vec<Vec<DraftFile>> {
    parts.sort_by_key(|part| part.standing);
    let mut groups: Vec<Vec<DraftFile>> = Vec::new();
    for part in parts {
        let is_of_one_draft = |other: &Stored| {
            session_key(&other.session) == session_key(&part.stored.session)
                && other.brain == part.stored.brain
                && (!is_nameless(&other.session) || other.branch == part.stored.branch)
        };
        match groups.iter_mut().find(|group| is_of_one_draft(&group[0].stored)) {
            Some(group) => group.push(part),
            None => groups.push(vec![part]),
        }
    }
    groups
}

/// Names one draft file on the command line.
fn handle(path: &Path) -> &str {
    files::file_name(path).trim_end_matches(EXTENSION).trim_end_matches('.')
}

/// Starts the names of the files that record no place, as the first release wrote them.
fn prefix_without_place(folder: &str) -> String {
    short_hash(folder, 16)
}

impl Draft {
    pub fn changed_millis(&self) -> Option<i64> {
        let changed = self.parts.last()?.changed?;
        Some(chrono::DateTime::<chrono::Utc>::from(changed).timestamp_millis())
    }

    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    /// The brain that it was made for, from the root. `None` for the root's own.
    pub fn brain(&self) -> Option<&str> {
        self.drafts.brain.as_deref()
    }

    /// Such a draft does not say where in the repository its notes were made.
    pub fn is_of_first_release(&self) -> bool {
        self.parts.iter().all(|part| part.stored.place.is_none())
    }

    /// The same draft as it is by now.
    pub fn reread(&self) -> Result<Self> {
        self.drafts.of(&self.session)
    }

    /// The transcript that it belongs to, if its agent named one.
    pub fn transcript(&self) -> Option<&str> {
        let session = self.parts.first().map_or(&self.session, |part| &part.stored.session);
        Some(session.as_str()).filter(|session| names_transcript(session))
    }

    /// The working tree in which its last note was made, if it says.
    pub fn folder(&self) -> Option<&str> {
        self.parts.last()?.stored.place.as_ref().map(Place::tree)
    }

    pub fn add(&self, note: &Record) -> Result<()> {
        let append = |stored: &mut Stored| {
            stored.notes.push(note.to_json());
            stored.branch = note.details.branch.clone().or(stored.branch.take());
        };
        match self.parts.iter().find(|part| handle(&part.path) == self.session) {
            Some(named_by_file) => self.drafts.edit(&named_by_file.path, append),
            None => self.drafts.edit_own_file(&self.session, append),
        }
    }

    /// Makes `record` all that it holds.
    pub fn replace(&self, record: &Record) -> Result<()> {
        self.drafts.edit_own_file(&self.session, |stored| stored.notes = vec![record.to_json()])
    }

    /// Drops exactly the notes that were read. Whatever happened to the draft since, any others stay.
    pub fn consume(&self) -> Result<()> {
        let redactor = &self.drafts.redactor;
        for part in &self.parts {
            // Both sides are compared as they would be written now, since an edit in between may have redacted them.
            let read = redactor.clean(part.stored.clone());
            self.drafts.edit(&part.path, |stored| {
                stored.redact(redactor);
                for note in &read.notes {
                    if let Some(at) = stored.notes.iter().position(|own| own == note) {
                        stored.notes.remove(at);
                    }
                }
            })?;
        }
        Ok(())
    }

    /// Drops all that it holds by now.
    pub fn discard(&self) -> Result<()> {
        self.reread()?.consume()
    }
}

/// Held while any draft is written.
pub fn lock(home: &Home) -> Result<File> {
    home.create(&home.state())?;
    files::lock(&home.state().join("drafts.lock"))
}

/// Applies new rules to one file of the drafts folder.
pub(super) fn clean_file(home: &Home, path: &Path, redactor: &Redactor) -> Result<()> {
    let _lock = lock(home)?;
    match path.extension().and_then(|extension| extension.to_str()) {
        Some(EXTENSION) => redact_file(home, path, redactor, Stored::version),
        Some(spent::EXTENSION) => redact_file(home, path, redactor, |_: &Spent| spent::VERSION),
        Some("tmp") => files::remove_if_present(path).cannot("delete", path),
        _ => Ok(()),
    }
}

/// The file keeps its time, which is when its last note was made.
fn redact_file<T>(home: &Home, path: &Path, redactor: &Redactor, version_of: fn(&T) -> u32) -> Result<()>
where
    T: Redact + Clone + PartialEq + Default + serde::Serialize + serde::de::DeserializeOwned,
{
    let old: T = state::read_up_to(file::LATEST_VERSION, path)?;
    let new = redactor.clean(old.clone());
    if *new != old {
        let changed = path.metadata().and_then(|file| file.modified()).cannot("read", path)?;
        state::write_as(version_of(&new), home, path, &new, Durability::Synced)?;
        File::options().write(true).open(path).and_then(|file| file.set_modified(changed)).cannot("write", path)?;
    }
    Ok(())
}
