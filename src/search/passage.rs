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
    pub const TRANSCRIPT: Kinds = Kind::Conversation.bit() | Kind::Activity.bit() | Kind::Raw.bit();
    /// What a search without `--type` covers.
    pub const USUAL: Kinds = !(Kind::SessionItems.bit() | Kind::Episode.bit());

    pub const fn bit(self) -> Kinds {
        1 << self as u16
    }

    pub const fn is_in(self, kinds: Kinds) -> bool {
        kinds & self.bit() != 0
    }

    /// Its `type` in results.
    pub fn name(self) -> &'static str {
        match self {
            Kind::Decision => "decision",
            Kind::Pattern => "pattern",
            Kind::Gotcha => "gotcha",
            Kind::Discovery => "discovery",
            Kind::Step => "next-step",
            Kind::KeyFile => "key-file",
            Kind::State => "state",
            Kind::Session | Kind::SessionItems => "session",
            Kind::Episode => "episode",
            Kind::Section => "section",
            Kind::Source => "source",
            Kind::Conversation | Kind::Activity | Kind::Raw => "transcript",
        }
    }

    /// The kinds that a `--type` stands for, in the singular or the plural.
    pub fn named(name: &str) -> Option<Kinds> {
        let name = name.trim().to_lowercase().replace(['_', ' '], "-").replace("ies", "y");
        let kinds = match name.trim_end_matches('s') {
            "learning" => Kind::Gotcha.bit() | Kind::Discovery.bit() | Kind::Pattern.bit(),
            "step" => Kind::Step.bit(),
            "file" => Kind::KeyFile.bit(),
            singular => Kind::ALL.into_iter().filter(|kind| kind.name() == singular).map(Kind::bit).sum(),
        };
        (kinds != 0).then_some(kinds)
    }

    /// Whether it is one entry of a list in the brain.
    pub fn is_list_line(self) -> bool {
        matches!(self, Kind::Decision | Kind::Pattern | Kind::Gotcha | Kind::Discovery | Kind::Step | Kind::KeyFile)
    }

    /// Whether a hit shows all of its text, and not only the part that matches.
    pub fn is_shown_whole(self) -> bool {
        self.is_list_line() || self == Kind::State
    }

    pub fn is_transcript(self) -> bool {
        self.is_in(Kind::TRANSCRIPT)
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
    /// Its file and line, if it is from Markdown.
    pub place: Option<FileLine>,
    /// Where each message starts in `text`, if it is from a conversation.
    pub messages: Vec<MessageStart>,
    pub retired: bool,
    pub replaced_by: Option<String>,
    /// Of the saved session that it came from.
    pub facets: Facets,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FileLine {
    pub path: String,
    pub line: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MessageStart {
    /// In bytes.
    offset: u32,
    number: u32,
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
        if !self.alias.is_empty() {
            self.alias.clone()
        } else if self.detail.is_empty() {
            self.text.clone()
        } else {
            format!("{} — {}", self.text, self.detail)
        }
    }

    /// The number of the message that has the byte at `offset` of `text`.
    pub fn message_at(&self, offset: usize) -> Option<u32> {
        let message = self.messages.iter().rfind(|start| start.offset as usize <= offset)?;
        Some(message.number.max(1))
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
    /// The two passages that are being filled.
    talk: Passage,
    activity: Passage,
    /// A command or path is indexed once a session.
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
                for piece in pieces(text, 2 * ENOUGH) {
                    self.push(Kind::Conversation, piece, message, event.time);
                }
            }
            Body::Title { text, .. } | Body::Failure { text, .. } => {
                self.push(Kind::Activity, text, message, event.time)
            }
            Body::Call(call) => {
                let paths = call.files.iter().map(|file| relative(&file.path));
                for text in paths.chain([call.input.clone()]) {
                    if !text.is_empty() && self.seen_inputs.insert(hash(&text)) {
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
        open.messages.push(MessageStart { offset: open.text.len() as u32, number: message });
        open.text.push_str(text);
        if open.text.len() >= ENOUGH {
            self.close(kind);
        }
    }

    fn close(&mut self, kind: Kind) {
        let open = if kind == Kind::Activity { &mut self.activity } else { &mut self.talk };
        let passage = std::mem::replace(open, Passage { kind, ..Passage::default() });
        if !passage.text.is_empty() {
            self.done.push(Passage { group: self.group, session: Some(self.id.clone()), ..passage });
        }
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
        // A break in the first third would leave too small a piece.
        let after_last = |ending: &str| head.rfind(ending).filter(|at| *at > most / 3).map(|at| at + ending.len());
        let cut =
            if head.len() < text.len() { ["\n", ". ", "。", " "].into_iter().find_map(after_last) } else { None };
        let (piece, rest) = text.split_at(cut.unwrap_or(head.len()));
        text = rest.trim_start();
        (!piece.is_empty()).then(|| piece.trim_end())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_is_named_in_any_number_and_case() {
        assert_eq!(Kind::named("Discoveries"), Some(Kind::Discovery.bit()));
        assert_eq!(Kind::named("next steps"), Some(Kind::Step.bit()));
        assert_eq!(Kind::named("transcript"), Some(Kind::TRANSCRIPT));
        assert_eq!(Kind::named("rumour"), None);
    }

    #[test]
    fn long_text_is_cut_between_sentences() {
        let cut: Vec<&str> = pieces("The first one. The second one. End", 20).collect();
        assert_eq!(cut, ["The first one.", "The second one. End"]);
    }
}
