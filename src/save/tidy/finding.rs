//! What `tidy` puts before the user, and what can be done about it.

use chrono::NaiveDate;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use crate::document::listed::sentence;
use crate::document::{Item, Part, Step};
use crate::evidence::Lapse;
use crate::text::normalize::key;
use crate::text::short_hash;

/// Short enough to type, and long enough that the findings of one brain differ.
const ID_LENGTH: usize = 6;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FindingKind {
    Outdated,
    Clash,
    /// An item clashes with a sentence of a `sources` file.
    SourceClash,
    Repeated,
    Finished,
    Unused,
}

impl FindingKind {
    pub fn word(self) -> &'static str {
        match self {
            Self::Outdated => "outdated",
            Self::Clash => "clash",
            Self::SourceClash => "source-clash",
            Self::Repeated => "repeated",
            Self::Finished => "finished",
            Self::Unused => "unused",
        }
    }
}

impl Serialize for FindingKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.word())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Action {
    Confirm,
    Edit,
    Merge,
    Pin,
    Unpin,
    About,
    Retire,
    Dismiss,
}

impl Action {
    pub const ALL: [Action; 8] =
        [Self::Confirm, Self::Edit, Self::Merge, Self::Pin, Self::Unpin, Self::About, Self::Retire, Self::Dismiss];

    pub fn word(self) -> &'static str {
        match self {
            Self::Confirm => "confirm",
            Self::Edit => "edit",
            Self::Merge => "merge",
            Self::Pin => "pin",
            Self::Unpin => "unpin",
            Self::About => "about",
            Self::Retire => "retire",
            Self::Dismiss => "dismiss",
        }
    }
}

/// A live item or a next step, as it may be shown.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Subject {
    #[serde(rename = "kind", serialize_with = "as_noun")]
    pub part: Part,
    pub text: String,
    /// A decision's reason or a step's context.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<NaiveDate>,
    pub pinned: bool,
}

fn as_noun<S: Serializer>(part: &Part, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(noun(*part))
}

fn noun(part: Part) -> &'static str {
    if part == Part::Steps { "step" } else { part.noun() }
}

impl Subject {
    pub fn of_item(item: &Item) -> Self {
        let Item { text, reason, date, pinned, .. } = item.clone();
        Self { part: item.kind.part(), text, reason, date, pinned }
    }

    pub fn of_step(step: &Step) -> Self {
        Self { part: Part::Steps, text: step.text.clone(), reason: step.context.clone(), date: None, pinned: false }
    }

    pub fn noun(&self) -> &'static str {
        noun(self.part)
    }

    pub fn sentence(&self) -> String {
        sentence(&self.text, &self.reason)
    }

    pub fn is_step(&self) -> bool {
        self.part == Part::Steps
    }

    /// Patterns and gotchas have only a text.
    pub fn takes_reason(&self) -> bool {
        matches!(self.part, Part::Decisions | Part::Steps)
    }

    pub fn is(&self, other: &Subject) -> bool {
        self.is_step() == other.is_step() && key(&self.text) == key(&other.text)
    }
}

/// An outdated item's words, with the likely new names and values put in.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Suggestion {
    pub text: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// The new names of what the item applies to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub about: Vec<String>,
    /// The lapses that it does nothing about, in words.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unmended: Vec<String>,
}

impl Suggestion {
    pub fn describe(&self) -> String {
        let scope = if self.about.is_empty() { String::new() } else { format!(" (about {})", self.about.join(", ")) };
        sentence(&self.text, &self.reason) + &scope
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    /// It depends only on the kind and the texts, so it is the same in every run and clone.
    pub id: String,
    pub kind: FindingKind,
    /// One, or a pair. A merge keeps the first unless it is told otherwise.
    pub items: Vec<Subject>,
    pub reasons: Vec<String>,
    pub actions: Vec<Action>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<Suggestion>,
    #[serde(skip)]
    pub(super) lapses: Vec<Lapse>,
    /// The texts outside the brain's items that speak against it. Dismissing it records that it agrees with them.
    #[serde(skip)]
    pub(super) opposing_texts: Vec<String>,
}

impl Finding {
    pub(super) fn new(kind: FindingKind, items: Vec<Subject>, reasons: Vec<String>) -> Self {
        let mut keys: Vec<String> = items.iter().map(|item| key(&item.text)).collect();
        keys.sort();
        let id = short_hash(format!("{}\n{}", kind.word(), keys.join("\n")), ID_LENGTH);
        let actions = actions(kind, items[0].pinned);
        Self { id, kind, items, reasons, actions, suggestion: None, lapses: Vec::new(), opposing_texts: Vec::new() }
    }

    pub(super) fn could_be_id(word: &str) -> bool {
        let id = word.split('.').next().unwrap_or_default();
        id.len() == ID_LENGTH && id.bytes().all(|byte| byte.is_ascii_hexdigit())
    }

    pub fn is_pair(&self) -> bool {
        self.items.len() > 1
    }

    pub(super) fn is_about(&self, subject: &Subject) -> bool {
        self.items.iter().any(|own| own.is(subject))
    }

    /// The other item of a pair. Of two exact copies, that is the same as `subject`.
    pub(super) fn partner_of<'a>(&'a self, subject: &'a Subject) -> &'a Subject {
        self.items.iter().find(|own| !own.is(subject)).unwrap_or(subject)
    }

    /// What a request calls the item at `index`.
    pub fn id_of_item(&self, index: usize) -> String {
        if self.is_pair() { format!("{}.{}", self.id, index + 1) } else { self.id.clone() }
    }
}

fn actions(kind: FindingKind, is_pinned: bool) -> Vec<Action> {
    use Action::{Confirm, Dismiss, Edit, Merge, Pin, Retire, Unpin};
    let pinning = if is_pinned { Unpin } else { Pin };
    match kind {
        FindingKind::Outdated | FindingKind::Unused => vec![Confirm, Edit, Retire, pinning, Dismiss],
        FindingKind::Clash | FindingKind::Repeated => vec![Merge, Edit, Retire, Dismiss],
        FindingKind::SourceClash | FindingKind::Finished => vec![Edit, Retire, Dismiss],
    }
}
