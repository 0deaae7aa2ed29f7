//! The bytes of a batch of events, before compression. Archive frames and the team database hold the same.
//!
//! | Version | Layout |
//! |---|---|
//! | 1 | The events as [`v1`] has them, in postcard |
//! | 2 | The same, then the byte 2, then a JSON array with each event's [`Additions`] |
//!
//! A batch is written in the lowest version that holds it, so older programs read all that they can.
//! A reader refuses a field that it does not know. It could not redact that field, and would drop it in a rewrite.

use std::io;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::v1;
use crate::privacy::Redacted;
use crate::transcript::Event;

/// The fields that events have gained since version 1.
///
/// To add one, declare it here with `#[serde(skip_serializing_if = …)]`, and copy it in the two methods below.
/// An event from before the field gets its default. Never rename or remove one.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Additions {}

impl Additions {
    fn of(_event: &Event) -> Self {
        Self {}
    }

    fn add_to(self, _event: &mut Event) {
        let Self {} = self;
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Version {
    Plain = 1,
    WithAdditions = 2,
}

impl Version {
    pub const NEWEST: Self = Self::WithAdditions;

    /// The lowest that holds all of `events`.
    pub fn needed_for(events: &[Redacted<Event>]) -> Self {
        let has_additions = events.iter().any(|event| Additions::of(event) != Additions::default());
        if has_additions { Self::WithAdditions } else { Self::Plain }
    }
}

pub(super) fn encode(events: &[Redacted<Event>]) -> io::Result<Vec<u8>> {
    let additions: Vec<Additions> = match Version::needed_for(events) {
        Version::Plain => Vec::new(),
        Version::WithAdditions => events.iter().map(|event| Additions::of(event)).collect(),
    };
    let events = events.iter().map(|event| v1::Event::from(&**event)).collect();
    Batch { events, additions }.to_bytes()
}

/// `None` for what only a newer version can read.
pub(super) fn decode(bytes: &[u8]) -> Option<Vec<Event>> {
    let batch = Batch::<Additions>::from_bytes(bytes)?;
    let mut events: Vec<Event> = batch.events.into_iter().map(Event::from).collect();
    for (event, additions) in events.iter_mut().zip(batch.additions) {
        additions.add_to(event);
    }
    Some(events)
}

/// `A` is [`Additions`], or in a test that of a later version.
struct Batch<'a, A> {
    events: Vec<v1::Event<'a>>,
    /// One for each event, or none at all.
    additions: Vec<A>,
}

impl<'a, A: Serialize + DeserializeOwned> Batch<'a, A> {
    fn to_bytes(&self) -> io::Result<Vec<u8>> {
        let mut bytes = postcard::to_stdvec(&self.events).map_err(io::Error::other)?;
        if !self.additions.is_empty() {
            bytes.push(Version::WithAdditions as u8);
            serde_json::to_writer(&mut bytes, &self.additions)?;
        }
        Ok(bytes)
    }

    fn from_bytes(bytes: &'a [u8]) -> Option<Self> {
        let (events, rest): (Vec<v1::Event>, _) = postcard::take_from_bytes(bytes).ok()?;
        let Some((&version, json)) = rest.split_first() else { return Some(Self { events, additions: Vec::new() }) };
        if version != Version::WithAdditions as u8 {
            return None;
        }
        let additions: Vec<A> = serde_json::from_slice(json).ok()?;
        (additions.len() == events.len()).then_some(Self { events, additions })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::identity::Place;
    use crate::privacy::Redactor;
    use crate::transcript::{Access, Body, Call, Tokens, Usage};

    /// What a later version may have made of [`Additions`].
    #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    struct Later {
        #[serde(skip_serializing_if = "Option::is_none")]
        exit_code: Option<i32>,
    }

    /// No two fields have the same value, so that swapping two changes the bytes.
    fn one_of_each_kind() -> Vec<Event> {
        let files = vec![("r".into(), Access::Read), ("w".into(), Access::Changed)];
        let tokens = Tokens { input: 1, output: 2, cache_read: 3, cache_write: 4 };
        let usage = Usage { model: "m".into(), tokens, cache_write_1h: 5, fast: true, us_only: false, web_searches: 6 };
        let [cwd, worktree, repository, origin] = ["c", "w", "r", "o"].map(String::from);
        let bodies = [
            Body::Prompt("p".into()),
            Body::Reply("r".into()),
            Body::Call(Call { id: 7, name: "n".into(), input: "i".into(), files }),
            Body::Failure { call: 7, text: "f".into() },
            Body::Usage(usage),
            Body::Title { rank: 2, text: "t".into() },
            Body::Branch("b".into()),
            Body::Task("t".into()),
            Body::Place(Place { cwd, worktree, repository, origin, ..Place::default() }),
            Body::Output("o".into()),
        ];
        bodies.into_iter().map(|body| Event { key: 9, time: 4, by_subagent: true, body }).collect()
    }

    /// [`one_of_each_kind`] in version 1. Each event starts with its key, time and flag, and the kind's number.
    const VERSION_1: &[u8] = b"\x0a\
        \x09\x08\x01\x00\x01p\
        \x09\x08\x01\x01\x01r\
        \x09\x08\x01\x02\x07\x01n\x01i\x02\x01r\x00\x01w\x01\
        \x09\x08\x01\x03\x07\x01f\
        \x09\x08\x01\x04\x01m\x01\x02\x03\x04\x05\x01\x00\x06\
        \x09\x08\x01\x05\x02\x01t\
        \x09\x08\x01\x06\x01b\
        \x09\x08\x01\x07\x01t\
        \x09\x08\x01\x08\x01c\x01w\x01r\x01o\
        \x09\x08\x01\x09\x01o";

    fn written_later(additions: &[Later]) -> Vec<u8> {
        let events = one_of_each_kind();
        Batch { events: events.iter().map(v1::Event::from).collect(), additions: additions.to_vec() }
            .to_bytes()
            .unwrap()
    }

    #[test]
    fn events_without_additions_are_version_1_byte_for_byte() {
        let redactor = Redactor::new(&[], Vec::new()).unwrap();
        let events: Vec<_> = one_of_each_kind().into_iter().map(|event| redactor.clean(event)).collect();
        assert_eq!(encode(&events).unwrap(), VERSION_1);
        assert_eq!(decode(VERSION_1).unwrap(), one_of_each_kind());
    }

    #[test]
    fn a_later_version_reads_its_new_field_and_version_1() {
        let mut additions = vec![Later::default(); 10];
        additions[3].exit_code = Some(101);
        let bytes = written_later(&additions);
        assert!(bytes.starts_with(VERSION_1));
        assert_eq!(Batch::<Later>::from_bytes(&bytes).unwrap().additions, additions);
        assert_eq!(Batch::<Later>::from_bytes(VERSION_1).unwrap().events.len(), 10);
    }

    #[test]
    fn only_what_is_unknown_is_refused() {
        assert_eq!(decode(&written_later(&vec![Later::default(); 10])).unwrap(), one_of_each_kind());
        assert_eq!(decode(&written_later(&vec![Later { exit_code: Some(1) }; 10])), None);
        assert_eq!(decode(&written_later(&vec![Later::default(); 9])), None);
        assert_eq!(decode(&[VERSION_1, b"\x03[]"].concat()), None);
    }
}
