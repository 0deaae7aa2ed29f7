//! The bytes of a batch of events, before compression. Archive frames and the team database hold the same.
//!
//! | Version | Layout |
//! |---|---|
//! | 1 | The events as [`v1`] has them, in postcard |
//! | 2 | The same, then the byte 2, then a JSON array with each event's [`LaterFields`] |
//!
//! A batch is written in the lowest version that holds it, so older programs read all that they can.
//! A reader refuses a field that it does not know. It could not redact that field, and would drop it in a rewrite.

use std::io;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::v1;
use crate::privacy::Redacted;
use crate::text::hash;
use crate::transcript::{Body, Event, Extent, Tier};

/// The fields that events have gained since version 1.
///
/// To add one, declare it here with `#[serde(skip_serializing_if = …)]`, and copy it in the two methods below.
/// An event from before the field gets its default. Never rename or remove one.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct LaterFields {
    /// Of a count that is not one whole response.
    #[serde(skip_serializing_if = "Option::is_none")]
    extent: Option<Extent>,
    /// Of a count, where it is neither of the two that version 1 has.
    #[serde(skip_serializing_if = "Option::is_none")]
    tier: Option<Tier>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    withdrawn: bool,
}

impl LaterFields {
    fn of(event: &Event) -> Self {
        match &event.body {
            Body::Usage(usage) => Self {
                extent: Some(usage.extent).filter(|extent| *extent != Extent::Response),
                tier: Some(usage.tier).filter(|tier| !matches!(tier, Tier::Standard | Tier::Fast)),
                withdrawn: false,
            },
            body => Self { withdrawn: matches!(body, Body::Withdrawn), ..Self::default() },
        }
    }

    fn add_to(self, event: &mut Event) {
        let Self { extent, tier, withdrawn } = self;
        if withdrawn {
            event.body = Body::Withdrawn;
        }
        if let Body::Usage(usage) = &mut event.body {
            usage.extent = extent.unwrap_or(usage.extent);
            usage.tier = tier.unwrap_or(usage.tier);
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Version {
    Plain = 1,
    WithLaterFields = 2,
}

impl Version {
    pub const NEWEST: Self = Self::WithLaterFields;

    /// The lowest that holds all of `events`.
    pub fn needed_for(events: &[Redacted<Event>]) -> Self {
        let has_later_fields = events.iter().any(|event| LaterFields::of(event) != LaterFields::default());
        if has_later_fields { Self::WithLaterFields } else { Self::Plain }
    }
}

pub(super) fn encode(events: &[Redacted<Event>]) -> io::Result<Vec<u8>> {
    let later_fields: Vec<LaterFields> = match Version::needed_for(events) {
        Version::Plain => Vec::new(),
        Version::WithLaterFields => events.iter().map(|event| LaterFields::of(event)).collect(),
    };
    let events = events.iter().map(|event| v1::Event::from(&**event)).collect();
    Batch { events, later_fields }.to_bytes()
}

/// Tells two versions of one event apart: by its body, and by the fields that events have gained.
pub fn content_hash(event: &Event) -> u64 {
    hash_of(&event.body, &LaterFields::of(event))
}

/// Whether `own` has later fields where `stored`, which has the same body, has none.
pub fn gains_fields(own: &Event, stored: &Event) -> bool {
    let without_any = hash_of(&own.body, &LaterFields::default());
    content_hash(stored) == without_any && content_hash(own) != without_any
}

fn hash_of(body: &Body, later_fields: &impl Serialize) -> u64 {
    let mut bytes = postcard::to_stdvec(body).unwrap_or_default();
    // Writing plain fields to memory cannot fail.
    let _ = serde_json::to_writer(&mut bytes, later_fields);
    hash(bytes)
}

/// `None` for what only a newer version can read.
pub(super) fn decode(bytes: &[u8]) -> Option<Vec<Event>> {
    let batch = Batch::<LaterFields>::from_bytes(bytes)?;
    let mut events: Vec<Event> = batch.events.into_iter().map(Event::from).collect();
    for (event, later_fields) in events.iter_mut().zip(batch.later_fields) {
        later_fields.add_to(event);
    }
    Some(events)
}

/// `A` is [`LaterFields`], or in a test that of a later version.
struct Batch<'a, A> {
    events: Vec<v1::Event<'a>>,
    /// One for each event, or none at all.
    later_fields: Vec<A>,
}

impl<'a, A: Serialize + DeserializeOwned> Batch<'a, A> {
    fn to_bytes(&self) -> io::Result<Vec<u8>> {
        let mut bytes = postcard::to_stdvec(&self.events).map_err(io::Error::other)?;
        if !self.later_fields.is_empty() {
            bytes.push(Version::WithLaterFields as u8);
            serde_json::to_writer(&mut bytes, &self.later_fields)?;
        }
        Ok(bytes)
    }

    fn from_bytes(bytes: &'a [u8]) -> Option<Self> {
        let (events, rest): (Vec<v1::Event>, _) = postcard::take_from_bytes(bytes).ok()?;
        let Some((&version, json)) = rest.split_first() else { return Some(Self { events, later_fields: Vec::new() }) };
        if version != Version::WithLaterFields as u8 {
            return None;
        }
        let later_fields: Vec<A> = serde_json::from_slice(json).ok()?;
        (later_fields.len() == events.len()).then_some(Self { events, later_fields })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::identity::Place;
    use crate::privacy::Redactor;
    use crate::transcript::{Call, FileUse, Tokens, Usage};

    /// What a later version may have made of [`LaterFields`].
    #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    struct Later {
        #[serde(skip_serializing_if = "Option::is_none")]
        exit_code: Option<i32>,
    }

    /// No two fields have the same value, so that swapping two changes the bytes.
    fn one_of_each_kind() -> Vec<Event> {
        let files = vec![FileUse::read("r"), FileUse::changed("w")];
        let tokens = Tokens { input: 1, output: 2, cache_read: 3, cache_write: 4 };
        let usage = Usage {
            model: "m".into(),
            tokens,
            cache_write_1h: 5,
            tier: Tier::Fast,
            web_searches: 6,
            ..Usage::default()
        };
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

    fn written_later(later_fields: &[Later]) -> Vec<u8> {
        let events = one_of_each_kind();
        Batch { events: events.iter().map(v1::Event::from).collect(), later_fields: later_fields.to_vec() }
            .to_bytes()
            .unwrap()
    }

    #[test]
    fn events_without_later_fields_are_version_1_byte_for_byte() {
        let redactor = Redactor::new(&[], Vec::new()).unwrap();
        let events: Vec<_> = one_of_each_kind().into_iter().map(|event| redactor.clean(event)).collect();
        assert_eq!(encode(&events).unwrap(), VERSION_1);
        assert_eq!(decode(VERSION_1).unwrap(), one_of_each_kind());
    }

    #[test]
    fn totals_parts_other_tiers_and_withdrawals_come_back_as_they_were() {
        let count = |extent, tier| Body::Usage(Usage { extent, tier, ..Usage::default() });
        let bodies = [count(Extent::Total, Tier::Fast), count(Extent::Part, Tier::Flex), Body::Withdrawn];
        let events = bodies.map(|body| Event { key: 9, time: 4, by_subagent: false, body });
        let redactor = Redactor::new(&[], Vec::new()).unwrap();
        let bytes = encode(&events.clone().map(|event| redactor.clean(event))).unwrap();
        assert_eq!(decode(&bytes).unwrap(), events);
    }

    #[test]
    fn a_later_version_reads_its_new_field_and_version_1() {
        let mut later_fields = vec![Later::default(); 10];
        later_fields[3].exit_code = Some(101);
        let bytes = written_later(&later_fields);
        assert!(bytes.starts_with(VERSION_1));
        assert_eq!(Batch::<Later>::from_bytes(&bytes).unwrap().later_fields, later_fields);
        assert_eq!(Batch::<Later>::from_bytes(VERSION_1).unwrap().events.len(), 10);
    }

    #[test]
    fn an_event_that_differs_only_in_a_later_field_is_another_version() {
        let body = Body::Reply("Done".into());
        assert_ne!(hash_of(&body, &Later { exit_code: Some(1) }), hash_of(&body, &Later::default()));
        assert_eq!(hash_of(&body, &Later::default()), hash_of(&body, &LaterFields::default()));
    }

    #[test]
    fn only_what_is_unknown_is_refused() {
        assert_eq!(decode(&written_later(&vec![Later::default(); 10])).unwrap(), one_of_each_kind());
        assert_eq!(decode(&written_later(&vec![Later { exit_code: Some(1) }; 10])), None);
        assert_eq!(decode(&written_later(&vec![Later::default(); 9])), None);
        assert_eq!(decode(&[VERSION_1, b"\x03[]"].concat()), None);
    }
}
