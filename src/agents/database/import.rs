//! Finds the sessions of a database that have changed, and reads each of them whole.
//!
//! New rows and changed outlines are found at once. A row that was rewritten in place leaves no such sign, and hashing
//! gigabytes takes seconds. So each change of the file has the latest sessions hashed, and some older ones in turn.
//! When that explains nothing, a thorough reader hashes them all.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use rusqlite::Connection;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::ledger::{Entry, Ledger};
use super::{Cause, Database, Layout, Listed, Trouble};
use crate::agents::reader::{Bookmark, Outlet};
use crate::agents::sink::Sink;
use crate::agents::{ImportedSession, SessionOpening, Sessions, topmost};
use crate::text::hash;
use crate::transcript::{Event, Millis};

/// How much is hashed of the latest sessions, and of older ones. Together they take some 40 ms.
const BYTES_OF_LATEST: usize = 24 << 20;
const BYTES_IN_TURN: usize = 8 << 20;
/// Finding a session or a row costs as much as hashing this many bytes.
const COST_OF_SESSION: usize = 16 << 10;
const COST_OF_ROW: usize = 2 << 10;
/// An agent may note a session's folder after its first messages, so this many of the latest are asked again.
const ASKED_FOR_FOLDER: usize = 2;

/// [`Transcripts::read`](crate::agents::Transcripts::read) for a database. It never fails: what could be read is
/// kept, and the bookmark says what stood in the way of the rest.
pub fn read(path: &Path, layout: &dyn Layout, bookmark: &mut Bookmark, outlet: &mut Outlet) -> Sessions {
    let is_thorough = std::mem::take(&mut bookmark.is_to_be_thorough);
    let earlier: Option<Ledger> = bookmark.take_checkpoint();
    let is_first = earlier.is_none();
    let mut ledger = earlier.unwrap_or_default();
    let database = if is_thorough { Database::at(path).with_patience() } else { Database::at(path) };
    let mut import = Import { path, layout, database, sessions: Vec::new(), sent: Vec::new(), trouble: None };

    let outcome = import.list(&mut ledger).and_then(|()| {
        let outcome = if outlet.is_scan() {
            import.scan(outlet)
        } else {
            import.catch_up(&mut ledger, is_thorough, bookmark, outlet)
        };
        ledger.entries = import.entries();
        outcome
    });
    if !outlet.is_scan() && !ledger.has_former_files && (is_first || is_thorough) {
        let outcome = layout.read_former_files(outlet, &mut import.sent);
        ledger.has_former_files = outcome.is_ok();
        import.trouble = import.trouble.or(outcome.err());
    }

    bookmark.bad_lines = ledger.entries.iter().map(|entry| entry.bad_rows).sum();
    bookmark.is_recognised = true;
    bookmark.needs_closer_look |= !ledger.has_former_files;
    let has_understood_nothing = bookmark.bad_lines > 0 && bookmark.yielded == 0 && import.sent.is_empty();
    let not_understood = has_understood_nothing.then(|| Trouble::new(Cause::Newer, path, "no message was understood"));
    bookmark.trouble = outcome.err().or(import.trouble).or(not_understood);
    bookmark.set_checkpoint(&ledger);
    Sessions::Several(import.sent)
}

/// [`Transcripts::opening`](crate::agents::Transcripts::opening) for a database.
pub fn opening(path: &Path, layout: &dyn Layout, id: &str) -> Option<SessionOpening> {
    let head = Database::at(path).snapshot(|database| layout.head(database, id)).ok()??;
    Some(SessionOpening { agent: layout.agent().to_owned(), started: head.created.max(0) })
}

struct Import<'a> {
    path: &'a Path,
    layout: &'a dyn Layout,
    database: Database,
    /// In the ledger's order, after those that are new.
    sessions: Vec<Session>,
    sent: Vec<ImportedSession>,
    /// The first one that did not end the reading.
    trouble: Option<Trouble>,
}

struct Session {
    id: String,
    outline: u64,
    entry: Entry,
    /// Known once its head was read.
    created: Option<Millis>,
    /// The time of its last event, if it was read this time.
    read_until: Option<Millis>,
}

impl Session {
    fn is_due(&self) -> bool {
        self.entry.outline != Some(self.outline)
    }
}

/// The hash of a session's rows, and what it cost in bytes.
struct Content {
    hash: u64,
    cost: usize,
}

fn content_of(layout: &dyn Layout, database: &Connection, id: &str) -> rusqlite::Result<Content> {
    let mut content = Content { hash: 0, cost: COST_OF_SESSION };
    layout.rows(database, id, &mut |row| {
        content.hash = xxh3_64_with_seed(row, content.hash);
        content.cost += row.len() + COST_OF_ROW;
    })?;
    Ok(content)
}

/// One session or subagent as it was read.
struct Reading {
    session: ImportedSession,
    events: Vec<Event>,
    content: u64,
    bad_rows: u64,
}

impl Import<'_> {
    fn list(&mut self, ledger: &mut Ledger) -> Result<(), Trouble> {
        let (listing, marks) = self.database.snapshot(|database| {
            let mut marks = ledger.marks.clone();
            Ok((self.layout.list(database, &mut marks)?, marks))
        })?;
        ledger.marks = marks;
        self.trouble = listing.unknown.map(|sign| Trouble::new(Cause::Newer, self.path, sign));

        let positions: HashMap<u64, usize> = ledger.entries.iter().map(|entry| entry.session).zip(0..).collect();
        for Listed { id, outline, has_new_rows } in listing.sessions {
            let session = hash(&id);
            let mut entry =
                positions.get(&session).map_or(Entry { session, ..Entry::default() }, |at| ledger.entries[*at]);
            entry.outline.take_if(|_| has_new_rows);
            self.sessions.push(Session { id, outline, entry, created: None, read_until: None });
        }
        self.sessions.sort_by_cached_key(|session| positions.get(&session.entry.session).copied());
        Ok(())
    }

    fn entries(&mut self) -> Vec<Entry> {
        self.sessions.sort_by_key(|session| std::cmp::Reverse(session.read_until));
        self.sessions.iter().map(|session| session.entry).collect()
    }

    /// Only a lock ends the reading. Damage costs the session that it touches, which stays due.
    fn snapshot<T>(&mut self, read: impl FnMut(&Connection) -> rusqlite::Result<T>) -> Result<Option<T>, Trouble> {
        match self.database.snapshot(read) {
            Ok(value) => Ok(Some(value)),
            Err(trouble) if trouble.cause == Cause::Locked => Err(trouble),
            Err(trouble) => {
                self.trouble.get_or_insert(trouble);
                Ok(None)
            }
        }
    }

    fn catch_up(
        &mut self,
        ledger: &mut Ledger,
        is_thorough: bool,
        bookmark: &mut Bookmark,
        outlet: &mut Outlet,
    ) -> Result<(), Trouble> {
        let count = self.sessions.len();
        let latest = self.compare(0..count, BYTES_OF_LATEST)?;
        let start = if (latest..count).contains(&ledger.next_in_turn) { ledger.next_in_turn } else { latest };
        let in_turn = self.compare((start..count).chain(latest..start), BYTES_IN_TURN)?;
        ledger.next_in_turn = start + in_turn;

        let is_explained = self.sessions.iter().any(|session| session.is_due());
        if latest + in_turn == count {
            bookmark.needs_closer_look = false;
        } else if is_thorough && (bookmark.needs_closer_look || !is_explained) {
            self.compare(latest..count, usize::MAX)?;
            bookmark.needs_closer_look = false;
        } else {
            bookmark.needs_closer_look |= !is_explained;
        }
        for Session { entry, .. } in self.sessions.iter_mut().take(ASKED_FOR_FOLDER) {
            entry.outline.take_if(|_| entry.lacks_folder);
        }

        self.read_heads()?;
        let mut families = Vec::from_iter(self.families(Session::is_due));
        // The first session to bring an event owns it, so an original goes before its fork.
        families.sort_by_key(|(root, _)| self.sessions[*root].created);
        for (root, subagents) in families {
            if !self.send_family(root, subagents, outlet)? {
                break;
            }
        }
        Ok(())
    }

    /// Makes those of the sessions at `positions` due whose rows have changed. Returns how many the `budget` covered.
    fn compare(&mut self, positions: impl Iterator<Item = usize>, mut budget: usize) -> Result<usize, Trouble> {
        let layout = self.layout;
        let mut covered = 0;
        for at in positions {
            if budget == 0 {
                break;
            }
            covered += 1;
            if self.sessions[at].is_due() {
                continue;
            }
            let id = self.sessions[at].id.clone();
            let content = self.snapshot(|database| content_of(layout, database, &id))?;
            budget = budget.saturating_sub(content.as_ref().map_or(COST_OF_SESSION, |content| content.cost));
            let entry = &mut self.sessions[at].entry;
            entry.outline.take_if(|_| content.is_none_or(|content| content.hash != entry.content));
        }
        Ok(covered)
    }

    fn positions(&self) -> HashMap<u64, usize> {
        self.sessions.iter().map(|session| session.entry.session).zip(0..).collect()
    }

    /// Learns when the due sessions began, and whose subagents they are. Either side may name the other.
    fn read_heads(&mut self) -> Result<(), Trouble> {
        let layout = self.layout;
        let mut claims = Vec::new();
        for at in 0..self.sessions.len() {
            if !self.sessions[at].is_due() {
                continue;
            }
            let id = self.sessions[at].id.clone();
            let Some(head) = self.snapshot(|database| layout.head(database, &id))?.flatten() else { continue };
            let session = &mut self.sessions[at];
            session.created = Some(head.created);
            session.entry.parent = head.parent.map(hash).or(session.entry.parent);
            claims.push((head.created, session.entry.session, head.subagents));
        }
        // A fork may list the subagents of its original.
        claims.sort();
        let positions = self.positions();
        for (_, parent, subagents) in claims {
            for at in subagents.iter().filter_map(|id| positions.get(&hash(id))) {
                self.sessions[*at].entry.parent.get_or_insert(parent);
            }
        }
        Ok(())
    }

    /// The sessions that `is_wanted` picks, as the position of each topmost parent with those of its picked subagents.
    /// A subagent whose parent is gone stands alone.
    fn families(&self, is_wanted: impl Fn(&Session) -> bool) -> BTreeMap<usize, Vec<usize>> {
        let positions = self.positions();
        let parent_of = |at: &usize| positions.get(&self.sessions[*at].entry.parent?).copied();
        let mut families: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for at in (0..self.sessions.len()).filter(|at| is_wanted(&self.sessions[*at])) {
            // In a loop of parents, each stands alone.
            let root = Some(topmost(at, parent_of)).filter(|root| parent_of(root).is_none()).unwrap_or(at);
            families.entry(root).or_default().extend(Some(at).filter(|at| *at != root));
        }
        families
    }

    /// Sends a session and then its `subagents`, which take its id and folder. The session is sent even if it has not
    /// changed, since its prompts are what shows the archive that a fork's subagents are copies too.
    /// Returns whether more is wanted.
    fn send_family(&mut self, root: usize, mut subagents: Vec<usize>, outlet: &mut Outlet) -> Result<bool, Trouble> {
        subagents.sort_by_key(|at| self.sessions[*at].created);
        let mut family = ImportedSession::new(self.layout.agent(), &self.sessions[root].id);
        let mut is_announced = false;
        for at in std::iter::once(root).chain(subagents) {
            family.is_subagent = at != root || self.sessions[at].entry.parent.is_some();
            let Some(mut reading) = self.read_one(at, &family, outlet)? else { break };
            let session = &mut self.sessions[at];
            session.read_until = Some(reading.session.time);
            session.entry = Entry {
                outline: Some(session.outline),
                content: reading.content,
                bad_rows: reading.bad_rows,
                lacks_folder: reading.session.cwd.is_none() && !reading.events.is_empty(),
                ..session.entry
            };
            family = reading.session;
            if !reading.events.is_empty() && !std::mem::replace(&mut is_announced, true) {
                self.sent.push(family.clone());
            }
            // The snapshot has ended, so the owner is not kept waiting while the events are stored.
            if !outlet.send(&family, &mut reading.events) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn read_one(&mut self, at: usize, family: &ImportedSession, outlet: &Outlet) -> Result<Option<Reading>, Trouble> {
        let layout = self.layout;
        let id = self.sessions[at].id.clone();
        self.snapshot(|database| {
            let content = content_of(layout, database, &id)?.hash;
            let mut session = family.clone();
            let mut events = Vec::new();
            let bad_rows = layout.read(database, &id, &mut Sink::new(&mut session, &mut events), outlet)?;
            Ok(Reading { session, events, content, bad_rows })
        })
    }

    /// Sends the sessions that a raw search asks for, if any of their rows has its word.
    fn scan(&mut self, outlet: &mut Outlet) -> Result<(), Trouble> {
        let layout = self.layout;
        for (root, subagents) in self.families(|_| true) {
            if !outlet.wants_session(&self.sessions[root].id) {
                continue;
            }
            let mut has_word = false;
            for at in std::iter::once(&root).chain(&subagents) {
                let id = self.sessions[*at].id.clone();
                let mut look = |row: &[u8]| has_word = has_word || outlet.wants_output_of(row);
                self.snapshot(|database| layout.rows(database, &id, &mut look))?;
            }
            if has_word && !self.send_family(root, subagents, outlet)? {
                break;
            }
        }
        Ok(())
    }
}
