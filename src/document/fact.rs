//! What an item says, apart from where and how it is written.

use chrono::NaiveDate;
use serde::Serialize;

use super::Part;
use crate::text::escape::{self, DASH, encode, encode_head};
use crate::text::{normalize, time};

pub const NO_STEPS: &str = "No explicit next steps discussed.";

/// A decision, pattern, gotcha, step, key file, changed file or field.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Fact {
    /// The statement, path or field name.
    pub text: String,
    /// The rationale, context, role, note or value. For a retired item, its annotations as written.
    pub detail: String,
    pub date: Option<NaiveDate>,
    pub number: Option<u32>,
    pub pinned: bool,
    /// A key file that no longer exists.
    pub removed: bool,
    pub standing: Standing,
}

/// What the brain held of a fact when its session was saved. It travels in pending files.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Standing {
    #[default]
    New,
    /// It was there already, so applying the session must not add it.
    Known,
    /// It had been retired, and is brought back on purpose.
    Revived,
}

impl Fact {
    pub fn new(text: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { text: text.into(), detail: detail.into(), ..Self::default() }
    }

    /// What makes two items of `part` the same item.
    pub fn key(&self, part: Part) -> String {
        match part {
            Part::KeyFiles => self.text.trim_start_matches("./").trim_end_matches('/').to_owned(),
            Part::Identity | Part::State => {
                Field::named(&self.text).map_or_else(|| normalize::key(&self.text), |field| field.key().to_owned())
            }
            _ => normalize::key(&self.text),
        }
    }

    /// The text and detail as one plain line.
    pub fn sentence(&self) -> String {
        if self.detail.is_empty() { self.text.clone() } else { format!("{}{DASH}{}", self.text, self.detail) }
    }

    /// Reads the marks that comments in `raw` set.
    pub fn with_marks(mut self, raw: &str) -> Self {
        for comment in raw.contains("<!--").then(|| escape::comments(raw)).into_iter().flatten() {
            match comment.to_ascii_lowercase().as_str() {
                "pinned" => self.pinned = true,
                "known" => self.standing = Standing::Known,
                "revived" => self.standing = Standing::Revived,
                _ => {}
            }
        }
        self
    }

    /// Reads `text — detail`, or all of `raw` as the text.
    pub fn read(raw: &str, with_detail: bool) -> Self {
        let (text, detail) = match escape::separators(raw, DASH).next().filter(|_| with_detail) {
            Some(at) => (&raw[..at], &raw[at + DASH.len()..]),
            None => (raw, ""),
        };
        Self::new(escape::decode(text), escape::decode(detail)).with_marks(raw)
    }

    /// The text as Markdown that reads back as the same fact.
    pub fn markdown_text(&self, part: Part, detail_follows: bool) -> String {
        let text = match (part, self.removed) {
            (Part::KeyFiles, false) => encode_head(&escape::code(&self.text)),
            (Part::KeyFiles, true) => format!("~~{}~~ (removed)", encode_head(&escape::code(&self.text))),
            _ if detail_follows => encode_head(&self.text),
            _ => encode(&self.text),
        };
        let typed = if part != Part::KeyFiles && is_placeholder(&text) { AS_TYPED } else { "" };
        format!("{text}{typed}{}", if self.pinned { " <!-- pinned -->" } else { "" })
    }

    pub fn markdown_detail(&self, part: Part) -> String {
        match part {
            Part::Retired => self.detail.clone(),
            _ if self.detail.is_empty() && part.has_fields() => "—".into(),
            _ if !self.detail.is_empty() && is_blank(&self.detail) => encode(&self.detail) + AS_TYPED,
            _ => encode(&self.detail),
        }
    }

    /// The whole fact as the body of a list item.
    pub fn markdown(&self, part: Part) -> String {
        let text = self.markdown_text(part, has_detail(part) || !self.detail.is_empty());
        if self.detail.is_empty() { text } else { format!("{text}{DASH}{}", self.markdown_detail(part)) }
    }
}

/// Tells a user's own "None" from a placeholder.
const AS_TYPED: &str = " <!-- as typed -->";

/// Whether items of `part` read `text — detail`.
pub fn has_detail(part: Part) -> bool {
    !matches!(part, Part::Patterns | Part::Gotchas)
}

/// Nothing, or only a dash.
pub fn is_blank(raw: &str) -> bool {
    matches!(raw.trim(), "" | "-" | "—" | "–")
}

/// Whether `raw` only says that there is nothing here.
pub fn is_placeholder(raw: &str) -> bool {
    const HEADS: [&str; 9] = ["none", "empty", "nothing", "n/a", "tbd", "ninguno", "ninguna", "vacio", "nada"];
    const TAILS: [&str; 10] = ["yet", "for", "now", "so", "far", "recorded", "por", "ahora", "aun", "todavia"];
    if raw.len() > 48 {
        return false;
    }
    let plain = normalize::fold(raw.trim().trim_matches(['*', '_', '(', ')', '.']));
    let mut words = plain.split_whitespace();
    is_blank(raw)
        || plain.eq_ignore_ascii_case(NO_STEPS.trim_end_matches('.'))
        || (words.next().is_some_and(|word| HEADS.contains(&word)) && words.all(|word| TAILS.contains(&word)))
}

/// The standard fields of Project Identity and Active State.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Field {
    Name,
    Purpose,
    Stack,
    Repository,
    KeyPaths,
    Phase,
    InProgress,
    Blockers,
    NextPriority,
}

impl Field {
    pub const IDENTITY: [Field; 5] = [Field::Name, Field::Purpose, Field::Stack, Field::Repository, Field::KeyPaths];
    pub const STATE: [Field; 4] = [Field::Phase, Field::InProgress, Field::Blockers, Field::NextPriority];

    pub fn of(part: Part) -> &'static [Field] {
        if part == Part::Identity { &Self::IDENTITY } else { &Self::STATE }
    }

    pub fn part(self) -> Part {
        if self < Field::Phase { Part::Identity } else { Part::State }
    }

    /// Its name in records and JSON.
    pub fn key(self) -> &'static str {
        ["name", "purpose", "stack", "repository", "key_paths", "phase", "in_progress", "blockers", "next_priority"]
            [self as usize]
    }

    /// Its name in the document.
    pub fn title(self) -> &'static str {
        [
            "Name",
            "Purpose",
            "Stack",
            "Repository",
            "Key Paths",
            "Current Phase",
            "Work In Progress",
            "Blockers",
            "Next Priority",
        ][self as usize]
    }

    pub fn named(name: &str) -> Option<Field> {
        Some(match normalize::label(name).as_str() {
            "name" | "project" | "project name" | "nombre" => Field::Name,
            "purpose" | "proposito" => Field::Purpose,
            "stack" | "tech stack" => Field::Stack,
            "repository" | "repo" | "repositorio" => Field::Repository,
            "key paths" => Field::KeyPaths,
            "current phase" | "phase" | "fase" | "fase actual" => Field::Phase,
            "work in progress" | "in progress" | "wip" | "en progreso" => Field::InProgress,
            "blockers" | "blocker" | "bloqueadores" => Field::Blockers,
            "next priority" | "priority" => Field::NextPriority,
            _ => return None,
        })
    }
}

/// An item that no longer holds: its text, where it came from, and what replaced it or why it went.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Retirement {
    pub text: String,
    pub date: Option<NaiveDate>,
    pub replaced_by: Option<String>,
    pub reason: Option<String>,
    pub was: Origin,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Origin {
    /// `decision`, `pattern` or `gotcha`.
    pub kind: Option<&'static str>,
    pub number: Option<u32>,
    pub date: Option<NaiveDate>,
    pub rationale: Option<String>,
}

impl Origin {
    pub fn of(part: Part, fact: &Fact) -> Self {
        let rationale = Some(fact.detail.clone()).filter(|detail| !detail.is_empty());
        Self { kind: Some(part.noun()), number: fact.number, date: fact.date, rationale }
    }
}

impl Retirement {
    /// Splits a written item where its annotations start, as hand-written text may hold a dash of its own.
    pub fn read(raw: &str) -> Fact {
        let annotated = |at: &usize| {
            ["retired", "replaced by:", "reason:", "was decision", "was a decision", "was a pattern", "was a gotcha"]
                .iter()
                .any(|word| {
                    raw[at + DASH.len()..].get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
                })
        };
        let at = escape::separators(raw, DASH).find(annotated);
        let (text, detail) = at.map_or((raw, ""), |at| (&raw[..at], &raw[at + DASH.len()..]));
        let struck = text
            .trim()
            .strip_prefix("~~")
            .and_then(|rest| rest.strip_suffix("~~"))
            .filter(|_| !detail.contains("was "));
        Fact::new(escape::decode(struck.unwrap_or(text)), detail.trim())
    }

    pub fn of(fact: &Fact) -> Self {
        let mut retirement = Self { text: fact.text.clone(), ..Self::default() };
        for note in escape::split(&fact.detail, DASH) {
            let (head, value) =
                note.split_once(": ").map_or((note, None), |(head, value)| (head, Some(escape::decode(value))));
            let head = head.to_ascii_lowercase();
            if let Some(origin) = head.strip_prefix("was ") {
                let kind = Part::KNOWLEDGE.into_iter().map(Part::noun).find(|noun| origin.contains(noun));
                let number = origin.split(' ').find_map(|word| word.parse().ok());
                retirement.was = Origin { kind, number, date: time::find_date(origin), rationale: value };
                continue;
            }
            retirement.date = retirement.date.or_else(|| time::find_date(&head));
            if head.ends_with("replaced by") {
                retirement.replaced_by = value;
            } else if value.is_some() {
                retirement.reason = value;
            }
        }
        retirement
    }

    pub fn fact(&self) -> Fact {
        let causes = [("replaced by", &self.replaced_by), ("reason", &self.reason)];
        let causes =
            causes.iter().filter_map(|(name, value)| Some(format!("{name}: {}", encode_head(value.as_ref()?))));
        let mut notes: Vec<String> = causes.collect();
        match (self.date, notes.first_mut()) {
            (Some(date), Some(first)) => *first = format!("retired {date}, {first}"),
            (Some(date), None) => notes.push(format!("retired {date}")),
            (None, _) => {}
        }
        if let Some(kind) = self.was.kind {
            let name = self.was.number.map_or_else(|| format!("a {kind}"), |number| format!("{kind} {number}"));
            let date = self.was.date.map(|date| format!(" of {date}")).unwrap_or_default();
            let rationale =
                self.was.rationale.as_ref().map(|text| format!(": {}", encode_head(text))).unwrap_or_default();
            notes.push(format!("was {name}{date}{rationale}"));
        }
        Fact::new(&self.text, notes.join(DASH))
    }
}
