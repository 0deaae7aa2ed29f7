//! Puts imported events into the archive: only what is new, and each event once across all sessions.

use std::collections::{HashMap, HashSet};

use super::archive::{Appender, Archived, Header, Role};
use super::catalog::Catalog;
use super::state::Forgotten;
use super::{Home, archive, sightings};
use crate::agents::ImportedSession;
use crate::agents::discover::Found;
use crate::error::{IoContext, Result};
use crate::files;
use crate::identity::{Place, Tie};
use crate::privacy::{Redacted, Redactor};
use crate::transcript::{Body, Event, Millis};

/// Joined with a session's key, these give the keys of the events that no transcript file holds.
pub const PLACE_EVENT: u64 = 1;
const TITLE_EVENT: u64 = 2;
/// A title that the agent keeps apart ranks like one that it wrote into the transcript.
const TITLE_RANK: u8 = 2;
/// Besides its prompts, one in this many of a session's events is an anchor.
const EVENTS_PER_ANCHOR: u64 = 8;

/// A fork repeats its parent's events. The catalog keeps a sample of each session's events, its anchors, and one
/// anchor that turns up again shows which session to compare with.
pub fn is_anchor(event: &Event) -> bool {
    matches!(event.body, Body::Prompt(_)) || event.key.is_multiple_of(EVENTS_PER_ANCHOR)
}

/// What becomes of a session's events.
#[derive(Debug, PartialEq, Eq)]
pub enum Reception {
    Archived,
    /// The session was forgotten, or its project is excluded.
    LeftOut,
    /// Its archive cannot be read, for this cause, so nothing is added to it.
    Refused(String),
}

pub struct Filing<'a> {
    home: &'a Home,
    redactor: &'a Redactor,
    excluded_projects: &'a [String],
    catalog: &'a Catalog,
    forgotten: &'a Forgotten,
    /// By session id, where the agent keeps them apart from the transcript.
    titles: HashMap<String, String>,
    places: HashMap<Whereabouts, KnownPlace>,
    /// The session of the last batch, as the next is likely to be its too.
    open: Option<OpenSession>,
    /// By session key, why its archive cannot be read.
    refused: HashMap<u64, String>,
    /// Sessions of an excluded clone that has left the folder where they ran.
    excluded_by_sighting: HashSet<u64>,
    /// The excluded sessions that were looked for in the archive, and whether they had to be taken out.
    taken_out: HashMap<u64, bool>,
    damaged: HashMap<u64, Damaged>,
    /// By session key, the steps that were appended after later messages. An earlier version left them out, or
    /// another file was ahead.
    latecomers: HashMap<u64, HashSet<u64>>,
    pub new_messages: u64,
}

/// Where a transcript says that its session ran.
#[derive(PartialEq, Eq, Hash)]
struct Whereabouts {
    cwd: String,
    origin: Option<String>,
}

struct KnownPlace {
    place: Place,
    is_excluded: bool,
}

struct OpenSession {
    key: u64,
    /// Its archived events, by key.
    known: HashMap<u64, EventVersion>,
    /// The sessions that it was forked from or into, and itself.
    relatives: HashSet<u64>,
    /// The keys of its relatives' events.
    inherited: HashSet<u64>,
    /// The sessions that share a key with it but seem to be no relatives, with the times of their events.
    strangers: HashMap<u64, HashMap<u64, Millis>>,
    appender: Option<Appender>,
    /// The time of the last message that was archived before this import.
    spoke_until: Millis,
}

/// What a batch has for the archive.
struct ToAppend {
    new: Vec<Redacted<Event>>,
    /// Better versions of archived events.
    revised: Vec<Redacted<Event>>,
}

/// The best version of an event in a batch.
struct Taken {
    event: Redacted<Event>,
    archived: Option<EventVersion>,
}

/// What a file's version of a message is worth against the archive's.
#[derive(Clone, Copy)]
enum Authority {
    /// A log may repeat a message cut short, so the longer one counts.
    OneCopy,
    /// A database has each message once, as it is now.
    LastWord,
}

impl Authority {
    fn of(file: &Found) -> Self {
        if file.format.is_database(&file.path) { Self::LastWord } else { Self::OneCopy }
    }
}

/// A damaged archive that is being read again from its transcripts.
struct Damaged {
    header: Header,
    /// The messages that it still has and the transcripts have not brought. While there are any, the transcripts
    /// are not the whole original, and may lack what the damage took as well.
    unconfirmed: HashSet<u64>,
    /// Where the transcripts have each event.
    order: HashMap<u64, usize>,
}

/// One version of an event. Of two versions the one with more weight counts, or the later one if they weigh the same.
#[derive(Clone, Copy)]
struct EventVersion {
    content: u64,
    /// A count's weight, or a message's length. Nothing outweighs a withdrawal.
    weight: u64,
}

impl EventVersion {
    fn of(event: &Event) -> Self {
        let weight = match &event.body {
            Body::Usage(usage) => usage.weight(),
            Body::Withdrawn => u64::MAX,
            Body::Prompt(text) | Body::Reply(text) => text.len() as u64,
            _ => 0,
        };
        Self { content: archive::content_hash(event), weight }
    }

    fn is_final(&self) -> bool {
        self.weight == u64::MAX
    }

    fn supersedes(self, old: EventVersion) -> bool {
        self.content != old.content && self.weight >= old.weight
    }
}

impl<'a> Filing<'a> {
    pub fn new(
        home: &'a Home,
        redactor: &'a Redactor,
        excluded_projects: &'a [String],
        catalog: &'a Catalog,
        forgotten: &'a Forgotten,
        titles: HashMap<String, String>,
    ) -> Self {
        Self {
            home,
            redactor,
            excluded_projects,
            catalog,
            forgotten,
            titles,
            places: HashMap::new(),
            open: None,
            refused: HashMap::new(),
            excluded_by_sighting: HashSet::new(),
            taken_out: HashMap::new(),
            damaged: HashMap::new(),
            latecomers: HashMap::new(),
            new_messages: 0,
        }
    }

    fn place_of(&mut self, session: &ImportedSession) -> &KnownPlace {
        let excluded = self.excluded_projects;
        let whereabouts = Whereabouts { cwd: session.cwd.clone().unwrap_or_default(), origin: session.origin.clone() };
        self.places.entry(whereabouts).or_insert_with_key(|Whereabouts { cwd, origin }| {
            let place = Place::of(cwd, origin.as_deref());
            KnownPlace { is_excluded: place.is_named_by_any(excluded), place }
        })
    }

    pub fn reception(&mut self, session: &ImportedSession) -> Result<Reception> {
        let key = archive::session_key(&session.id);
        if self.excluded_by_sighting.contains(&key) || self.place_of(session).is_excluded {
            self.take_out_if_placeless(key)?;
            return Ok(Reception::LeftOut);
        }
        if self.forgotten.sessions.contains(&key) {
            return Ok(Reception::LeftOut);
        }
        Ok(self.refused.get(&key).map_or(Reception::Archived, |cause| Reception::Refused(cause.clone())))
    }

    /// Some agents name the folder only after the first prompt. What was archived until then goes, now that the
    /// folder turns out to be excluded. Any other archive has its place, by which it is hidden.
    fn take_out_if_placeless(&mut self, key: u64) -> Result<()> {
        if self.taken_out.contains_key(&key) {
            return Ok(());
        }
        let path = archive::path(self.home, key);
        let mut is_placeless = false;
        if let Ok(Some(mut archived)) = Archived::open(&path) {
            let mut has_place = false;
            let is_read = archived.each(|event, _| has_place |= matches!(event.body, Body::Place(_))).is_ok();
            is_placeless = is_read && !has_place && !archived.is_damaged() && archived.header.pulled.is_none();
        }
        if is_placeless {
            self.open.take_if(|open| open.key == key);
            files::remove_if_present(&path).cannot("delete", &path)?;
        }
        self.taken_out.insert(key, is_placeless);
        Ok(())
    }

    /// The sessions whose archives were deleted, as their projects are excluded.
    pub fn taken_out(&self) -> impl Iterator<Item = u64> {
        self.taken_out.iter().filter(|(_, was_there)| **was_there).map(|(key, _)| *key)
    }

    /// Takes a batch of `events` that `file` brought.
    pub fn add(&mut self, file: &Found, session: &ImportedSession, mut events: Vec<Redacted<Event>>) -> Result<()> {
        if self.reception(session)? != Reception::Archived {
            return Ok(());
        }
        let key = archive::session_key(&session.id);
        let mut header = Header { id: session.id.clone(), agent: session.agent.clone(), ..Header::default() };
        let already_open = self.open.take().filter(|open| open.key == key);
        let mut open = match already_open.map_or_else(|| self.open_session(key, &header), Ok) {
            Ok(open) => open,
            Err(error) => {
                self.refused.insert(key, error.message);
                return Ok(());
            }
        };

        let lacks_place = !open.known.contains_key(&(key ^ PLACE_EVENT));
        if session.cwd.is_some() && (lacks_place || self.damaged.contains_key(&key)) {
            let place = self.place_at_the_time(file, session, &events);
            if place.is_named_by_any(self.excluded_projects) {
                self.excluded_by_sighting.insert(key);
                return Ok(());
            }
            header.tie = place.tie;
            if lacks_place {
                events.insert(0, self.own_event(key ^ PLACE_EVENT, Body::Place(place)));
            }
        }
        if let Some(title) = self.titles.get(&session.id) {
            events.push(self.own_event(key ^ TITLE_EVENT, Body::Title { rank: TITLE_RANK, text: title.clone() }));
        }
        if let Some(damaged) = self.damaged.get_mut(&key) {
            damaged.meet(&events, header.tie);
        }
        self.find_relatives(&mut open, &events)?;
        let to_append = self.sort_out(&mut open, events, Authority::of(file));
        self.append(&mut open, header, to_append)?;
        self.open = Some(open);
        Ok(())
    }

    /// The session's folder may hold another project by now. Unless `brain` saw which clone stood there, the files in
    /// `events` help to tell.
    fn place_at_the_time(&mut self, file: &Found, session: &ImportedSession, events: &[Redacted<Event>]) -> Place {
        let files: Vec<&str> = events.iter().flat_map(|event| event.body.files()).collect();
        let home = self.home;
        let now = &self.place_of(session).place;
        sightings::former_place(home, now, file.stamp.modified)
            .unwrap_or_else(|| now.of_past_session(session.origin.as_deref(), file.stamp.modified, &files))
    }

    /// An event that no transcript file holds.
    fn own_event(&self, key: u64, body: Body) -> Redacted<Event> {
        self.redactor.clean(Event { key, time: 0, by_subagent: false, body })
    }

    /// Reads what the archive has of a session, and notes whether that is damaged.
    fn open_session(&mut self, key: u64, header: &Header) -> Result<OpenSession> {
        let mut known = HashMap::new();
        let mut spoke_until = 0;
        if let Some(mut archived) = Archived::open(&archive::path(self.home, key))? {
            let mut messages = HashSet::new();
            archived.each(|event, _| {
                known.insert(event.key, EventVersion::of(&event));
                if event.body.is_message() {
                    messages.insert(event.key);
                }
                if is_timed_step(&event) && event.body.is_message() {
                    spoke_until = event.time;
                }
            })?;
            if archived.is_damaged() && archived.header.pulled.is_none() {
                let header = Header { tie: archived.header.tie, ..header.clone() };
                self.damaged.entry(key).or_insert(Damaged { header, unconfirmed: messages, order: HashMap::new() });
            }
        }
        let relatives = HashSet::from([key]);
        Ok(OpenSession {
            key,
            known,
            relatives,
            inherited: HashSet::new(),
            strangers: HashMap::new(),
            appender: None,
            spoke_until,
        })
    }

    /// Notes the events of every other session that has one of `events` already.
    ///
    /// Behind a gateway that repeats its ids, strangers share the keys of responses. So a shared event that is no
    /// prompt makes a relative only if it has the same time in both.
    fn find_relatives(&self, open: &mut OpenSession, events: &[Redacted<Event>]) -> Result<()> {
        for event in events.iter().filter(|event| is_anchor(event) && !open.known.contains_key(&event.key)) {
            let Some(other) = self.catalog.anchor(event.key)?.filter(|other| !open.relatives.contains(other)) else {
                continue;
            };
            let times = open.strangers.entry(other).or_insert_with(|| self.times_in(other));
            if matches!(event.body, Body::Prompt(_)) || times.get(&event.key) == Some(&event.time) {
                open.relatives.insert(other);
                open.inherited.extend(open.strangers.remove(&other).unwrap_or_default().into_keys());
            }
        }
        Ok(())
    }

    /// The time of each of a session's events, by every key that a fork may have for it.
    fn times_in(&self, session: u64) -> HashMap<u64, Millis> {
        let mut times = HashMap::new();
        if let Ok(Some(mut archived)) = Archived::open(&archive::path(self.home, session)) {
            // A relative that cannot be read is reported on its own account. Its events are then kept twice.
            let _ = archived.each(|event, _| {
                times.insert(event.key, event.time);
                if let Body::Usage(usage) = &event.body {
                    times.insert(usage.key_apart(event.key), event.time);
                }
            });
        }
        times
    }

    /// A subagent with a single response cannot see that its id is shared, which its session has found out.
    fn set_apart(&self, open: &OpenSession, event: Redacted<Event>) -> Redacted<Event> {
        match &event.body {
            Body::Usage(usage)
                if event.by_subagent && open.known.get(&event.key).is_some_and(EventVersion::is_final) =>
            {
                let key = usage.key_apart(event.key);
                self.redactor.clean(Event { key, ..event.into_inner() })
            }
            _ => event,
        }
    }

    /// Leaves out the events that the archive has or that belong elsewhere. An event may come in several versions, as
    /// a response does while it streams: a better version takes the place of one in the same batch, and revises one
    /// that is archived already.
    fn sort_out(&self, open: &mut OpenSession, events: Vec<Redacted<Event>>, authority: Authority) -> ToAppend {
        let mut taken: Vec<Taken> = Vec::new();
        let mut positions: HashMap<u64, usize> = HashMap::new();
        for event in events {
            let event = self.set_apart(open, event);
            let before = open.known.get(&event.key).copied();
            let is_unwanted = open.inherited.contains(&event.key) || self.forgotten.events.contains(&event.key);
            let withdraws_nothing = before.is_none() && matches!(event.body, Body::Withdrawn);
            let version = EventVersion::of(&event);
            let is_better = before.is_none_or(|old| match authority {
                Authority::LastWord if event.body.is_message() => version.content != old.content && !old.is_final(),
                _ => version.supersedes(old),
            });
            if is_unwanted || withdraws_nothing || !is_better {
                continue;
            }
            open.known.insert(event.key, version);
            match positions.get(&event.key) {
                Some(&at) => taken[at].event = event,
                None => {
                    positions.insert(event.key, taken.len());
                    taken.push(Taken { event, archived: before });
                }
            }
        }
        let mut to_append = ToAppend { new: Vec::new(), revised: Vec::new() };
        for Taken { event, archived } in taken {
            match archived {
                None => to_append.new.push(event),
                // A file that is read whole goes through the same versions each time.
                Some(archived) if archived.content == open.known[&event.key].content => {}
                Some(_) => to_append.revised.push(event),
            }
        }
        to_append
    }

    fn append(&mut self, open: &mut OpenSession, header: Header, ToAppend { new, revised }: ToAppend) -> Result<()> {
        if new.is_empty() && revised.is_empty() {
            return Ok(());
        }
        for event in &new {
            self.new_messages += u64::from(event.body.is_message());
            if is_timed_step(event) && event.time < open.spoke_until {
                self.latecomers.entry(open.key).or_default().insert(event.key);
            }
            if is_anchor(event) {
                self.catalog.put_anchor(event.key, open.key)?;
            }
        }
        let appender = match &mut open.appender {
            Some(appender) => appender,
            none => none.insert(Appender::open(&archive::path(self.home, open.key), &self.redactor.clean(header))?),
        };
        appender.append(&new, Role::Adds)?;
        appender.append(&revised, Role::Revises)
    }

    /// Moves each step that came late to its place in its conversation.
    pub fn reorder_late_messages(&mut self) -> Result<()> {
        self.open = None;
        for (key, late) in self.latecomers.drain().filter(|(key, _)| !self.damaged.contains_key(key)) {
            if let Some(archived) = Archived::open(&archive::path(self.home, key))? {
                archived.rearrange(self.redactor, |events| reordered(events, &late))?;
            }
        }
        Ok(())
    }

    /// Writes anew each damaged archive whose whole original was just read, with the recovered events back in
    /// their places. Returns the sessions' ids. Any other damaged file stays as it is.
    pub fn mend(mut self) -> Result<Vec<String>> {
        self.open = None;
        let redactor = self.redactor;
        let mut mended = Vec::new();
        for (key, damaged) in self.damaged.into_iter().filter(|(_, damaged)| damaged.unconfirmed.is_empty()) {
            let path = archive::path(self.home, key);
            let Some(mut archived) = Archived::open(&path)? else { continue };
            let mut events = archived.events()?;
            events.sort_by_key(|event| damaged.order.get(&event.key).copied());
            events.dedup_by_key(|event| event.key);
            let events: Vec<Redacted<Event>> = events.into_iter().map(|event| redactor.clean(event)).collect();
            let header = redactor.clean(damaged.header);
            archive::replace(&path, &header, &events)?;
            mended.push(header.id.clone());
        }
        Ok(mended)
    }
}

/// Whether it is a message, call, failure or title of the session itself, with a time. A title may mark a turn.
fn is_timed_step(event: &Event) -> bool {
    let is_step =
        event.body.is_message() || matches!(event.body, Body::Call(_) | Body::Failure { .. } | Body::Title { .. });
    is_step && !event.by_subagent && event.time > 0
}

/// `events` with each of those that are `late` moved before the first event that is younger.
fn reordered(events: Vec<Event>, late: &HashSet<u64>) -> Vec<Event> {
    let (latecomers, punctual): (Vec<Event>, Vec<Event>) =
        events.into_iter().partition(|event| late.contains(&event.key));
    let mut latecomers = latecomers.into_iter().peekable();
    let mut reordered = Vec::new();
    for event in punctual {
        while let Some(earlier) = latecomers.next_if(|latecomer| !event.by_subagent && latecomer.time < event.time) {
            reordered.push(earlier);
        }
        reordered.push(event);
    }
    reordered.extend(latecomers);
    reordered
}

impl Damaged {
    /// Takes note of `events` from the transcripts, whose place has `tie`.
    fn meet(&mut self, events: &[Redacted<Event>], tie: Tie) {
        if self.header.tie == Tie::Unknown {
            self.header.tie = tie;
        }
        for event in events {
            self.unconfirmed.remove(&event.key);
            let position = self.order.len();
            self.order.entry(event.key).or_insert(position);
        }
    }
}
