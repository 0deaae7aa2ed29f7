//! Makes a chat count once that is both in the editor's database and in a transcript.
//!
//! The transcript has no ids, times or results, either may be read first, and either may be ahead. So both are
//! archived, and the transcript's events stand in until the database has the same turn. Then they are withdrawn.
//! To make that possible, an event's key says where it came from and which turn it belongs to:
//!
//! ```text
//! 8 bits: source    20 bits: turn    36 bits: the rest
//! ```

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::agents::database::essence;
use crate::agents::sink::key;
use crate::transcript::{Body, Event};

const SOURCE_SHIFT: u32 = 56;
const TURN_BITS: u64 = 0xf_ffff << 36;
const REST_BITS: u64 = (1 << 36) - 1;

/// The numbers are archived.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Source {
    Database = 0xd1,
    Transcript = 0x7a,
    /// The title that says up to which turn a fork is a copy.
    ForkPoint = 0xf0,
    /// The title that stands for a prompt which Cursor wrote itself, and so shows that its turn has begun.
    Simulated = 0x51,
}

impl Source {
    fn made(self, event: &Event) -> bool {
        event.key >> SOURCE_SHIFT == self as u64
    }

    fn key(self, rest: u64) -> u64 {
        ((self as u64) << SOURCE_SHIFT) | rest
    }
}

/// Follows the turns of a chat. A turn is known by its prompt, and all of a subagent's work is one turn.
#[derive(Serialize, Deserialize)]
pub(super) struct Turns {
    source: Source,
    is_subagent: bool,
    turn: u64,
    /// By its hash, how often each prompt was given.
    asked: HashMap<u64, u32>,
}

impl Turns {
    pub fn new(source: Source, subagent: Option<&str>) -> Self {
        let turn = subagent.map_or(0, |id| key(&[id]) & TURN_BITS);
        Self { source, is_subagent: subagent.is_some(), turn, asked: HashMap::new() }
    }

    pub fn begin(&mut self, prompt: &str) {
        if !self.is_subagent {
            let words = essence(prompt);
            let times = self.asked.entry(key(&[&words])).or_default();
            *times += 1;
            self.turn = key(&[&words, &times.to_string()]) & TURN_BITS;
        }
    }

    /// The present turn, without the memory of those before it.
    pub fn current(&self) -> Self {
        Self { asked: HashMap::new(), ..*self }
    }

    pub fn key_of_prompt(&self, name: &str) -> u64 {
        self.source.key(self.turn | (key(&[name]) & REST_BITS))
    }

    /// For a reply or a call. In the database those follow their prompt, and keep their keys if that is edited.
    pub fn key_of(&self, parts: &[&str]) -> u64 {
        match self.source {
            Source::Database if !self.is_subagent => self.source.key(key(parts) & (TURN_BITS | REST_BITS)),
            _ => self.source.key(self.turn | (key(parts) & REST_BITS)),
        }
    }

    /// For a title that marks the present turn.
    pub fn key_of_mark(&self, mark: Source, session: &str) -> u64 {
        mark.key(self.turn | (key(&[session]) & REST_BITS))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Prompt,
    Reply,
    Call,
}

/// One kind of event in one turn.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Slot {
    turn: u64,
    kind: Kind,
}

/// Takes a session's archived events in order, and finds those that the database has made needless.
#[derive(Default)]
pub struct StandIns {
    /// Each as its withdrawal.
    candidates: Vec<(Slot, Event)>,
    in_database: HashSet<Slot>,
    databases_turn: u64,
    /// The one that Cursor has begun within that. The transcript may or may not have it as a turn of its own.
    simulated_turn: Option<u64>,
    fork_point: Option<u64>,
}

impl StandIns {
    pub fn are_used_by(agent: &str) -> bool {
        agent == crate::agents::cursor::NAME
    }

    pub fn add(&mut self, event: &Event) {
        let turn = event.key & TURN_BITS;
        let kind = match event.body {
            Body::Prompt(_) => Kind::Prompt,
            Body::Reply(_) => Kind::Reply,
            Body::Call(_) => Kind::Call,
            Body::Title { .. } if Source::ForkPoint.made(event) => return self.fork_point = Some(turn),
            Body::Title { .. } if Source::Simulated.made(event) => {
                self.in_database.insert(Slot { turn, kind: Kind::Prompt });
                return self.simulated_turn = Some(turn);
            }
            _ => return,
        };
        if Source::Transcript.made(event) {
            self.candidates.push((Slot { turn, kind }, Event { body: Body::Withdrawn, ..*event }));
        } else if Source::Database.made(event) && event.by_subagent {
            self.in_database.insert(Slot { turn, kind });
        } else if Source::Database.made(event) {
            if kind == Kind::Prompt {
                self.databases_turn = turn;
                self.simulated_turn = None;
            }
            let turns = self.simulated_turn.into_iter().chain([self.databases_turn]);
            self.in_database.extend(turns.map(|turn| Slot { turn, kind }));
        }
    }

    /// What a fork copied belongs to its original, so that goes too.
    pub fn withdrawals(self) -> Vec<Event> {
        let last_copy = self.candidates.iter().rposition(|(slot, _)| Some(slot.turn) == self.fork_point);
        let mut withdrawals = Vec::new();
        for (at, (slot, withdrawal)) in self.candidates.into_iter().enumerate() {
            if self.in_database.contains(&slot) || (Some(at) <= last_copy && !withdrawal.by_subagent) {
                withdrawals.push(withdrawal);
            }
        }
        withdrawals
    }
}
