//! From raw transcripts into the archive: only what is new, and each event once across all sessions.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant, SystemTime};

use serde::Serialize;

use super::Inputs;
use super::catalog::Catalog;
use crate::error::Result;
use crate::parallel;
use crate::privacy::redactor::Redactor;
use crate::sidecar::archive::{self, Appender, Archived, Header};
use crate::sidecar::state::Forgotten;
use crate::text::hash;
use crate::transcript::discover::{self, Found};
use crate::transcript::import::{Format, Session};
use crate::transcript::reader::{Cursor, Reader};
use crate::transcript::{Body, Event, Place};

/// What one catch-up did.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Tally {
    /// Files that were new or had changed.
    pub files_read: u64,
    pub new_messages: u64,
    pub bad_lines: u64,
    /// Files that could not be read, each with the cause.
    pub problems: Vec<String>,
}

/// Forks share events. A sample of every session's keys is kept, and one match leads to the whole relative.
pub fn is_anchor(event: &Event) -> bool {
    matches!(event.body, Body::Prompt(_)) || event.key.is_multiple_of(8)
}

enum Message {
    Events(Box<Session>, Vec<Event>),
    Done(std::io::Result<Box<Cursor>>),
}

/// The files that are not as they were last read, each with its session if it has been.
pub fn changed<'f>(catalog: &Catalog, found: &'f [Found]) -> Result<Vec<(&'f Found, Option<u64>)>> {
    let stamps = catalog.cursor_stamps()?;
    let if_changed = |file: &'f Found| match stamps.get(&*file.path.to_string_lossy()) {
        Some((stamp, _)) if *stamp == file.stamp.digest => None,
        read => Some((file, read.map(|(_, session)| *session))),
    };
    Ok(found.iter().filter_map(if_changed).collect())
}

/// Returns the keys of the sessions that the files belong to, too.
pub fn run<'f>(
    inputs: &Inputs,
    catalog: &Catalog,
    found: &'f [Found],
    redactor: &Redactor,
    forgotten: &Forgotten,
) -> Result<(Tally, HashSet<u64>)> {
    let (mut sessions, now) = (HashSet::new(), SystemTime::now());
    let job = |(file, _): (&'f Found, _)| Ok((file, catalog.cursor(&file.path.to_string_lossy())?));
    let mut jobs = changed(catalog, found)?.into_iter().map(job).collect::<Result<Vec<_>>>()?;
    // The first file to bring an event owns it, so a parent goes before its fork, and before its subagents.
    let is_subagent = |file: &Found| {
        file.path.iter().any(|part| part == "subagents")
            || crate::repo::files::file_name(&file.path).starts_with("agent-")
    };
    jobs.sort_by_cached_key(|(file, _)| {
        (is_subagent(file), file.stamp.created.min(file.stamp.modified), file.path.clone())
    });

    let has_codex = jobs.iter().any(|(file, _)| file.format == Format::Codex);
    let titles = if has_codex { discover::codex_titles(inputs.roots) } else { HashMap::new() };
    let mut store = Store {
        inputs,
        catalog,
        redactor,
        forgotten,
        titles,
        places: HashMap::new(),
        open: None,
        tally: Tally::default(),
    };
    let (total, mut done, mut committed) = (jobs.iter().map(|(file, _)| file.stamp.size).sum(), 0, Instant::now());
    let read = |(file, cursor): &(&Found, Option<Cursor>), send: &mut dyn FnMut(Message) -> bool| {
        let reader = Reader { redactor, output_of: None };
        let cursor = reader.read(&file.path, file.format, cursor.clone(), |session, events| {
            send(Message::Events(Box::new(session.clone()), events))
        });
        send(Message::Done(cursor.map(Box::new)));
    };
    parallel::in_order(&jobs, read, |(file, earlier), message| {
        match message {
            Message::Events(session, events) => {
                sessions.insert(archive::session_key(&session.id));
                return store.add(&session, events);
            }
            Message::Done(Err(cause)) => store.tally.problems.push(format!("{}: {cause}", file.path.display())),
            Message::Done(Ok(cursor)) => {
                store.tally.files_read += 1;
                store.tally.bad_lines +=
                    cursor.bad_lines.saturating_sub(earlier.as_ref().map_or(0, |earlier| earlier.bad_lines));
                let session = archive::session_key(&cursor.importer.session.id);
                catalog.put_cursor(&file.path, file.stamp.settled(now), session, &cursor)?;
            }
        }
        done += file.stamp.size;
        (inputs.progress)("Reading transcripts", done, total);
        if committed.elapsed() > Duration::from_secs(1) {
            committed = Instant::now();
            catalog.commit()?;
        }
        Ok(())
    })?;
    catalog.commit()?;
    Ok((store.tally, sessions))
}

struct Store<'a> {
    inputs: &'a Inputs<'a>,
    catalog: &'a Catalog,
    redactor: &'a Redactor,
    forgotten: &'a Forgotten,
    titles: HashMap<String, String>,
    /// By working directory, with whether it is excluded.
    places: HashMap<(String, Option<String>), (Place, bool)>,
    open: Option<OpenSession>,
    tally: Tally,
}

struct OpenSession {
    key: u64,
    /// The content hash and weight of each event in the archive.
    known: HashMap<u64, (u64, u64)>,
    relatives: HashSet<u64>,
    inherited: HashSet<u64>,
    end: u64,
    appender: Option<Appender>,
}

/// Of two forms of one event the heavier counts, and the later of equals: a response's highest output, a message's longest text.
fn measure(event: &Event) -> (u64, u64) {
    let weight = match &event.body {
        Body::Usage(usage) => usage.tokens.output,
        Body::Prompt(text) | Body::Reply(text) => text.len() as u64,
        _ => 0,
    };
    (postcard::to_stdvec(&event.body).map_or(0, hash), weight)
}

impl Store<'_> {
    fn add(&mut self, session: &Session, mut events: Vec<Event>) -> Result<()> {
        let (home, key) = (self.inputs.home, archive::session_key(&session.id));
        let (place, excluded) = self
            .places
            .entry((session.cwd.clone().unwrap_or_default(), session.origin.clone()))
            .or_insert_with_key(|(cwd, origin)| {
                let place = Place::of(cwd, origin.as_deref());
                let excluded =
                    self.inputs.settings.privacy.exclude_projects.iter().any(|pattern| place.is_named_by(pattern));
                (place, excluded)
            });
        if *excluded || self.forgotten.sessions.contains(&key) {
            return Ok(());
        }
        let path = archive::path(home, key);
        let open = match self.open.take().filter(|open| open.key == key) {
            Some(open) => open,
            None => {
                let mut open = OpenSession {
                    key,
                    known: HashMap::new(),
                    relatives: HashSet::from([key]),
                    inherited: HashSet::new(),
                    end: 0,
                    appender: None,
                };
                if let Some(mut archived) = Archived::open(&path)? {
                    archived.each(|event, _| _ = open.known.insert(event.key, measure(&event)));
                    open.end = archived.end;
                }
                open
            }
        };
        let open = self.open.insert(open);

        let fact = |name: u64, body| Event { key: key ^ name, time: 0, by_subagent: false, body };
        if session.cwd.is_some() && !open.known.contains_key(&(key ^ 1)) {
            events.insert(0, fact(1, Body::Place(place.clone())));
        }
        if let Some(mut text) = self.titles.get(&session.id).cloned() {
            self.redactor.apply(&mut text);
            events.push(fact(2, Body::Title { rank: 2, text }));
        }
        for event in events.iter().filter(|event| is_anchor(event) && !open.known.contains_key(&event.key)) {
            if let Some(relative) = self.catalog.anchor(event.key)?.filter(|relative| open.relatives.insert(*relative))
            {
                Archived::open(&archive::path(home, relative))?
                    .iter_mut()
                    .for_each(|archived| archived.each(|event, _| _ = open.inherited.insert(event.key)));
            }
        }

        let (mut new, mut revised): (Vec<Event>, Vec<Event>) = Default::default();
        let mut places_in_new = HashMap::new();
        for event in events
            .into_iter()
            .filter(|event| !open.inherited.contains(&event.key) && !self.forgotten.events.contains(&event.key))
        {
            let (content, weight) = measure(&event);
            let before = open.known.get(&event.key).copied();
            if before.is_some_and(|(old_content, old_weight)| old_content == content || weight < old_weight) {
                continue;
            }
            open.known.insert(event.key, (content, weight));
            match (before, places_in_new.get(&event.key)) {
                (Some(_), Some(&at)) => new[at] = event,
                (Some(_), None) => revised.push(event),
                (None, _) => {
                    places_in_new.insert(event.key, new.len());
                    new.push(event);
                }
            }
        }
        if new.is_empty() && revised.is_empty() {
            return Ok(());
        }
        new.iter().filter(|event| is_anchor(event)).try_for_each(|event| self.catalog.put_anchor(event.key, key))?;
        self.tally.new_messages += new.iter().filter(|event| event.body.is_message()).count() as u64;
        if open.appender.is_none() {
            open.appender = Some(Appender::open(
                &path,
                &Header { id: session.id.clone(), agent: session.agent.clone(), pulled: None },
                open.end,
            )?);
        }
        open.appender
            .iter_mut()
            .try_for_each(|appender| appender.append(&new, false).and_then(|()| appender.append(&revised, true)))
    }
}
