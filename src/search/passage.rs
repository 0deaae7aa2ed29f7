//! The unit of search, and how a conversation is cut into such units.

use serde::{Deserialize, Serialize};

use crate::privacy::{Redact, Redactor};
use crate::text::hash;
use crate::transcript::{Body, Event, Millis};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Decision,
    Pattern,
    Gotcha,
    Discovery,
    Step,
    KeyFile,
    /// Identity and state.
    State,
    /// What a saved session says that no item repeats.
    Session,
    /// A saved session's items, and its episode: searched only when asked for by type.
    SessionItems,
    Episode,
    /// Prose of a brain's own sections.
    Section,
    Source,
    #[default]
    Conversation,
    /// Commands, file names and failures.
    Activity,
    /// Tool output, found by a raw scan.
    Raw,
}

/// A set of kinds, one bit each.
pub type Kinds = u16;

impl Kind {
    pub const ALL: [Kind; 15] = {
        use Kind::*;
        [
            Decision,
            Pattern,
            Gotcha,
            Discovery,
            Step,
            KeyFile,
            State,
            Session,
            SessionItems,
            Episode,
            Section,
            Source,
            Conversation,
            Activity,
            Raw,
        ]
    };
    pub const USUAL: Kinds = !(Kind::SessionItems.bit() | Kind::Episode.bit());

    pub const fn bit(self) -> Kinds {
        1 << self as u16
    }

    /// Its `type` in results.
    pub fn name(self) -> &'static str {
        [
            "decision",
            "pattern",
            "gotcha",
            "discovery",
            "next-step",
            "key-file",
            "state",
            "session",
            "session",
            "episode",
            "section",
            "source",
            "transcript",
            "transcript",
            "transcript",
        ][self as usize]
    }

    /// The kinds that a `--type` stands for.
    pub fn named(name: &str) -> Option<Kinds> {
        let name = name.trim().to_lowercase().replace(['_', ' '], "-").replace("ies", "y");
        let of = |names: &[&str]| {
            Kind::ALL.into_iter().filter(|kind| names.contains(&kind.name())).fold(0, |set, kind| set | kind.bit())
        };
        Some(match name.trim_end_matches('s') {
            "learning" => of(&["gotcha", "discovery", "pattern"]),
            "step" => Kind::Step.bit(),
            "file" => Kind::KeyFile.bit(),
            name => of(&[name]),
        })
        .filter(|set| *set != 0)
    }

    pub fn is_transcript(self) -> bool {
        matches!(self, Kind::Conversation | Kind::Activity | Kind::Raw)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Passage {
    pub kind: Kind,
    /// Passages of one group make one hit: an item, or a session with its transcript.
    pub group: u64,
    pub time: Millis,
    pub text: String,
    /// An item's rationale, context or role; a section's heading.
    pub detail: String,
    /// Other words that find it: those of the item that it replaced.
    pub alias: String,
    /// A SID or a transcript's id.
    pub session: Option<String>,
    pub date: Option<String>,
    pub place: Option<(String, u32)>,
    /// The offset in `text` at which each message starts, with its number.
    pub messages: Vec<(u32, u32)>,
    pub retired: bool,
    pub replaced_by: Option<String>,
    /// Of the saved session that it came from.
    pub facets: Facets,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Facets {
    pub task: Option<String>,
    pub agent: Option<String>,
    pub branches: Vec<String>,
    pub files: Vec<String>,
}

impl Redact for Passage {
    fn redact(&mut self, redactor: &Redactor) {
        // The session's id and the file's path are how a hit is opened, so they have to stay.
        let Passage {
            text,
            detail,
            alias,
            replaced_by,
            facets,
            session: _,
            place: _,
            kind: _,
            group: _,
            time: _,
            date: _,
            messages: _,
            retired: _,
        } = self;
        let Facets { task, agent, branches, files } = facets;
        let optional = [replaced_by, task, agent].into_iter().flatten();
        for text in [text, detail, alias].into_iter().chain(optional).chain(branches).chain(files) {
            redactor.apply(text);
        }
    }
}

impl Passage {
    /// The words that it is found by.
    pub fn indexed(&self) -> String {
        match (self.alias.is_empty(), self.detail.is_empty()) {
            (false, _) => self.alias.clone(),
            (true, true) => self.text.clone(),
            (true, false) => format!("{} — {}", self.text, self.detail),
        }
    }

    /// What its vector is filed under; 0 for what is not embedded.
    pub fn meaning_key(&self) -> u64 {
        let embedded = self.alias.is_empty() && !matches!(self.kind, Kind::Activity | Kind::Raw | Kind::SessionItems);
        if embedded { hash(self.indexed()) } else { 0 }
    }
}

/// A passage closes once it has this many bytes, and a longer message is cut near twice that.
const ENOUGH: usize = 350;

/// Packs a session's events into passages: short turns together, long ones in pieces.
pub struct Packer {
    group: u64,
    id: String,
    talk: Passage,
    activity: Passage,
    seen_inputs: std::collections::HashSet<u64>,
    pub done: Vec<Passage>,
}

pub fn transcript_group(id: &str) -> u64 {
    hash(format!("transcript {id}"))
}

impl Packer {
    pub fn new(id: &str) -> Self {
        let activity = Passage { kind: Kind::Activity, ..Passage::default() };
        Self {
            group: transcript_group(id),
            id: id.to_owned(),
            talk: Passage::default(),
            activity,
            seen_inputs: Default::default(),
            done: Vec::new(),
        }
    }

    pub fn add(&mut self, event: &Event, message: u32, relative: impl Fn(&str) -> String) {
        match &event.body {
            Body::Prompt(text) | Body::Reply(text) => {
                pieces(text, 2 * ENOUGH).for_each(|piece| self.push(Kind::Conversation, piece, message, event.time))
            }
            Body::Title { text, .. } => self.push(Kind::Activity, text, message, event.time),
            Body::Failure { text, .. } => self.push(Kind::Activity, text, message, event.time),
            Body::Call(call) => {
                for text in call
                    .files
                    .iter()
                    .map(|(path, _)| relative(path))
                    .chain([call.input.clone()])
                    .filter(|text| !text.is_empty())
                {
                    if self.seen_inputs.insert(hash(&text)) {
                        self.push(Kind::Activity, &text, message, event.time);
                    }
                }
            }
            _ => {}
        }
    }

    fn push(&mut self, kind: Kind, text: &str, message: u32, time: Millis) {
        let open = if kind == Kind::Activity { &mut self.activity } else { &mut self.talk };
        if open.text.is_empty() {
            open.time = time;
        } else {
            open.text.push('\n');
        }
        open.messages.push((open.text.len() as u32, message));
        open.text.push_str(text);
        if open.text.len() >= ENOUGH {
            self.close(kind);
        }
    }

    fn close(&mut self, kind: Kind) {
        let open = if kind == Kind::Activity { &mut self.activity } else { &mut self.talk };
        let passage = std::mem::replace(open, Passage { kind, ..Passage::default() });
        self.done.extend((!passage.text.is_empty()).then(|| Passage {
            group: self.group,
            session: Some(self.id.clone()),
            ..passage
        }));
    }

    pub fn finish(&mut self) {
        self.close(Kind::Conversation);
        self.close(Kind::Activity);
    }
}

/// `text` in pieces of at most `most` bytes, cut at the end of a line or sentence where there is one.
pub fn pieces(mut text: &str, most: usize) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let head = &text[..text.floor_char_boundary(most)];
        let cut = ["\n", ". ", "。", " "]
            .iter()
            .find_map(|end| head.rfind(end).filter(|at| *at > most / 3).map(|at| at + end.len()));
        let (piece, rest) = text.split_at(cut.filter(|_| head.len() < text.len()).unwrap_or(head.len()));
        text = rest.trim_start();
        (!piece.is_empty()).then(|| piece.trim_end())
    })
}
