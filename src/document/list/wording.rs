//! What one line of a list says, apart from where and how it is written.
//!
//! Every list of a brain has lines of the shape `text — detail`, so one parser, editor and merge serve them all.
//! Outside `document/` a line has the type of its section: `Item`, `Step`, `ListedFile`, `WrittenField` or
//! `Retirement`.

use chrono::NaiveDate;

use crate::document::item::marks;
use crate::document::item::marks::{AS_TYPED, KNOWN, PINNED, REVIVED};
use crate::document::{Marks, Part};
use crate::text::escape::{self, DASH, encode, encode_head};
use crate::text::normalize;

pub const NO_STEPS: &str = "No explicit next steps discussed.";

/// One line of a list.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Wording {
    /// The statement, path or field name.
    pub text: String,
    /// The rationale, context, role, note or value. For a retired item, its annotations as written.
    pub detail: String,
    pub date: Option<NaiveDate>,
    pub number: Option<u32>,
    pub pinned: bool,
    pub marks: Marks,
    /// A key file that no longer exists.
    pub removed: bool,
    pub standing: Standing,
}

/// What the brain held of an item or step when its session was saved. It travels in pending files.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Standing {
    #[default]
    New,
    /// It was there already, so applying the session must not add it.
    Known,
    /// It had been retired, and is brought back on purpose.
    Revived,
}

impl Wording {
    pub fn new(text: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { text: text.into(), detail: detail.into(), ..Self::default() }
    }

    /// What makes two lines of `part` the same line.
    pub fn key(&self, part: Part) -> String {
        part.key_of(&self.text)
    }

    /// Reads `text — detail`, or all of `raw` as the text.
    pub fn read(raw: &str, with_detail: bool) -> Self {
        let mut wording = Self::default();
        if raw.contains("<!--") {
            wording.read_comments(raw);
        }
        // Decoding drops the comments, but not the authors' names that stand before theirs.
        let unsigned = (!wording.marks.authors().is_empty()).then(|| marks::stripped(raw));
        let raw = unsigned.as_deref().unwrap_or(raw);
        let (text, detail) = match escape::separators(raw, DASH).next().filter(|_| with_detail) {
            Some(at) => (&raw[..at], &raw[at + DASH.len()..]),
            None => (raw, ""),
        };
        Self { text: escape::decode(text), detail: escape::decode(detail), ..wording }
    }

    fn read_comments(&mut self, raw: &str) {
        self.marks = Marks::read(raw);
        for comment in escape::comments(raw) {
            match comment.to_ascii_lowercase().as_str() {
                PINNED => self.pinned = true,
                KNOWN => self.standing = Standing::Known,
                REVIVED => self.standing = Standing::Revived,
                _ => {}
            }
        }
    }

    /// A copy for quoting the line elsewhere. Its marks stay with the line itself.
    pub fn quoted(&self) -> Self {
        Self { marks: Marks::default(), ..self.clone() }
    }

    /// The text, pin and marks as Markdown that reads back as the same.
    pub fn markdown_text(&self, part: Part, detail_follows: bool) -> String {
        let mut markdown = match part {
            Part::KeyFiles if self.removed => format!("~~{}~~ (removed)", encode_head(&escape::code(&self.text))),
            Part::KeyFiles => encode_head(&escape::code(&self.text)),
            _ if detail_follows => encode_head(&self.text),
            _ => encode(&self.text),
        };
        if part != Part::KeyFiles && is_placeholder(&markdown) {
            markdown += &marks::comment(AS_TYPED);
        }
        if self.pinned {
            markdown += &marks::comment(PINNED);
        }
        markdown + &self.marks.markdown()
    }

    pub fn markdown_detail(&self, part: Part) -> String {
        match part {
            Part::Retired => self.detail.clone(),
            _ if self.detail.is_empty() && part.has_fields() => "—".into(),
            _ if !self.detail.is_empty() && is_blank(&self.detail) => encode(&self.detail) + &marks::comment(AS_TYPED),
            _ => encode(&self.detail),
        }
    }

    /// The whole wording as the body of a list item.
    pub fn markdown(&self, part: Part) -> String {
        let text = self.markdown_text(part, has_detail(part) || !self.detail.is_empty());
        if self.detail.is_empty() { text } else { format!("{text}{DASH}{}", self.markdown_detail(part)) }
    }
}

/// Whether items of `part` read `text — detail`.
pub fn has_detail(part: Part) -> bool {
    !matches!(part, Part::Patterns | Part::Gotchas)
}

/// The words of a cell or a field's value. A lone dash stands for none.
pub fn read_value(raw: &str) -> String {
    if is_blank(raw) { String::new() } else { escape::decode(raw) }
}

/// Nothing, or only a dash.
pub fn is_blank(raw: &str) -> bool {
    matches!(raw.trim(), "" | "-" | "—" | "–")
}

/// Whether `raw` only says that there is nothing here.
pub fn is_placeholder(raw: &str) -> bool {
    const HEADS: [&str; 9] = ["none", "empty", "nothing", "n/a", "tbd", "ninguno", "ninguna", "vacio", "nada"];
    const TAILS: [&str; 10] = ["yet", "for", "now", "so", "far", "recorded", "por", "ahora", "aun", "todavia"];
    // No placeholder is longer, so most lines need no closer look.
    const LONGEST: usize = 48;
    if raw.len() > LONGEST {
        return false;
    }
    let plain = normalize::fold(raw.trim().trim_matches(['*', '_', '(', ')', '.']));
    let mut words = plain.split_whitespace();
    is_blank(raw)
        || plain.eq_ignore_ascii_case(NO_STEPS.trim_end_matches('.'))
        || (words.next().is_some_and(|word| HEADS.contains(&word)) && words.all(|word| TAILS.contains(&word)))
}
