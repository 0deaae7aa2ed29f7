//! A session as it leaves the machine.

use std::collections::BTreeMap;

use super::FetchedSession;
use crate::error::{Error, Result};
use crate::privacy::{Redacted, Redactor};
use crate::store::archive;
use crate::text::hash;
use crate::transcript::digest::Digest;
use crate::transcript::prices::Prices;
use crate::transcript::{Access, Body, Event, FileUse, Millis};

/// All that the database takes. It is made from redacted events alone, so no column can hold what they do not.
pub struct SharedSession {
    pub(super) id: String,
    pub(super) agent: Redacted<String>,
    pub(super) task: Redacted<Option<String>>,
    pub(super) summary: Redacted<String>,
    pub(super) started: Millis,
    pub(super) ended: Millis,
    /// `None` if the agent recorded none.
    pub(super) tokens: Option<u64>,
    /// The events as one frame of an archive.
    pub(super) packed: Vec<u8>,
    events: Vec<Redacted<Event>>,
    /// The server's copy that this one was made from. The write is refused if the server has another by then.
    pub(super) replaces: Option<Replaced>,
}

pub(super) struct Replaced {
    pub id: String,
    pub digest: u64,
}

pub(super) struct Message<'a> {
    pub speaker: Speaker,
    pub text: &'a str,
    pub time: Millis,
}

#[derive(Clone, Copy)]
pub(super) enum Speaker {
    User,
    Assistant,
}

impl Speaker {
    /// As the column `role` has it.
    pub fn name(self) -> &'static str {
        match self {
            Speaker::User => "user",
            Speaker::Assistant => "assistant",
        }
    }
}

impl SharedSession {
    pub fn new(
        id: &str,
        agent: &str,
        events: Vec<Redacted<Event>>,
        replaces: Option<&FetchedSession>,
        redactor: &Redactor,
    ) -> Result<Self> {
        let mut digest = Digest::default();
        let no_prices = Prices::default();
        for event in &events {
            digest.add(event, 0, &no_prices);
        }
        let digest = digest.finish();
        let tokens = digest.spending.values().filter_map(|spend| Some(spend.tokens?.all()));
        Ok(Self {
            id: redactor.storable_id(id),
            agent: redactor.clean(agent.to_owned()),
            tokens: tokens.reduce(u64::saturating_add),
            task: redactor.clean(digest.task),
            summary: redactor.clean(digest.title),
            started: digest.started,
            ended: digest.ended,
            packed: archive::pack(&events).map_err(|cause| Error::new(format!("Cannot pack session {id}: {cause}")))?,
            events,
            replaces: replaces.map(|copy| Replaced { id: copy.id.clone(), digest: copy.digest }),
        })
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn digest(&self) -> u64 {
        hash(&self.packed)
    }

    pub(super) fn messages(&self) -> impl Iterator<Item = Message<'_>> {
        self.events.iter().filter_map(|event| match &event.body {
            Body::Prompt(text) => Some(Message { speaker: Speaker::User, text, time: event.time }),
            Body::Reply(text) => Some(Message { speaker: Speaker::Assistant, text, time: event.time }),
            _ => None,
        })
    }

    /// Each file that it touched. One that it both read and changed counts as changed.
    pub(super) fn files(&self) -> BTreeMap<&str, Access> {
        let mut files = BTreeMap::new();
        for event in &self.events {
            let Body::Call(call) = &event.body else { continue };
            for FileUse { path, access } in &call.files {
                let most = files.entry(path.as_str()).or_insert(*access);
                *most = (*access).max(*most);
            }
        }
        files
    }
}
