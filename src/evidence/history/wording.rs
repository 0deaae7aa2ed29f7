//! Whether a version of a Markdown file states a claim. Only letters and digits count, so that wrapping, escapes,
//! markup and marks make no difference. They must start and end where a word does.

use std::rc::Rc;

use foldhash::HashMap;
use memchr::memmem::Finder;

use crate::document::{APPENDED_LOG, Part};
use crate::evidence::{Claim, Confirmation};
use crate::git::ObjectId;
use crate::privacy::secrets::REDACTED;
use crate::text::subject;

/// The shelf is cleared when it holds this many bytes.
const SHELF_BYTES: usize = 128 << 20;
/// What a writer may put in place of a sign or a line break.
const ESCAPES: [&str; 6] = ["&lt;", "&gt;", "&amp;", "&quot;", "<br>", "<br/>"];
const CONFIRMED: &str = "confirmed";
const BRAIN_MARK: &str = "<!-- brain-format:";
const ARCHIVE_MARK: &str = "<!-- brain-archive:";

/// The letters of a file, without those of its comments.
#[derive(Default)]
pub struct Letters {
    letters: Vec<u8>,
    /// For each of `letters`, whether it goes on with the word or number before it.
    is_joined: Vec<bool>,
    confirmations: Vec<Stamped>,
}

/// A comment that confirms an item. Offsets count the file's letters.
struct Stamped {
    /// The comment's own letters, which start with [`CONFIRMED`] and the date.
    letters: Vec<u8>,
    at: usize,
    /// Where the list item, row or paragraph that it stands in starts.
    block: usize,
}

impl Letters {
    /// Leaves out what a brain keeps of items that no longer stand.
    pub fn of_file(text: &str) -> Self {
        Self::of_lines(standing_lines(text))
    }

    fn of_lines<'a>(lines: impl IntoIterator<Item = &'a str>) -> Self {
        let mut all = Self::default();
        let mut block = 0;
        for line in lines {
            if starts_block(line) {
                block = all.letters.len();
            }
            let mut rest = line;
            while let Some((before, comment, after)) = around_comment(rest) {
                all.push(before);
                let letters = letters_of(comment);
                if letters.starts_with(CONFIRMED.as_bytes()) {
                    all.confirmations.push(Stamped { letters, at: all.letters.len(), block });
                }
                rest = after;
            }
            all.push(rest);
        }
        all
    }

    fn push(&mut self, text: &str) {
        let mut is_in_word = false;
        let mut escape_end = 0;
        for (at, character) in text.char_indices() {
            if at < escape_end {
                continue;
            }
            if character.is_alphanumeric() {
                for byte in character.encode_utf8(&mut [0; 4]).bytes() {
                    self.letters.push(byte.to_ascii_lowercase());
                    self.is_joined.push(is_in_word);
                    is_in_word = true;
                }
                continue;
            }
            if matches!(character, '&' | '<') {
                let escape = ESCAPES.iter().find(|escape| text[at..].starts_with(**escape));
                escape_end = at + escape.map_or(0, |escape| escape.len());
            }
            // 1.5 and 1,000 are one word each, and so is `pool_size`.
            let is_in_number = matches!(character, '.' | ',')
                && self.letters.last().is_some_and(u8::is_ascii_digit)
                && text[at + 1..].starts_with(|next: char| next.is_ascii_digit());
            is_in_word &= is_in_number || character == '_';
        }
    }

    fn is_between_words(&self, at: usize) -> bool {
        self.is_joined.get(at) != Some(&true)
    }
}

/// The lines in which an item counts as stated. In a brain, Retired has an item's words after it has gone, and so do
/// the Session Log and its compacted files. The log does count in a brain that has no sections for items.
fn standing_lines(text: &str) -> Vec<&str> {
    if text.lines().any(|line| line.starts_with(ARCHIVE_MARK)) {
        return Vec::new();
    }
    let has_sections = text.lines().filter_map(Heading::of).any(|heading| heading.opens(Part::Context));
    if !has_sections && !text.contains(BRAIN_MARK) && !text.contains(APPENDED_LOG) {
        return text.lines().collect();
    }
    let mut lines = Vec::new();
    let mut skipped_level = None;
    for line in text.lines() {
        if let Some(heading) = Heading::of(line)
            && skipped_level.is_none_or(|level| heading.level <= level)
        {
            let is_past = heading.opens(Part::Retired) || (has_sections && heading.opens(Part::Log));
            skipped_level = is_past.then_some(heading.level);
        }
        if skipped_level.is_none() {
            lines.push(line);
        }
    }
    lines
}

struct Heading<'a> {
    level: usize,
    title: &'a str,
}

impl<'a> Heading<'a> {
    fn of(line: &'a str) -> Option<Self> {
        let title = line.trim_start_matches('#');
        let level = line.len() - title.len();
        (level > 0 && title.starts_with(' ')).then_some(Self { level, title })
    }

    fn opens(&self, part: Part) -> bool {
        self.title.trim_matches(|sign: char| !sign.is_alphanumeric()).eq_ignore_ascii_case(part.title())
    }
}

fn around_comment(line: &str) -> Option<(&str, &str, &str)> {
    memchr::memchr(b'<', line.as_bytes())?;
    let (before, rest) = line.split_once("<!--")?;
    let (comment, after) = rest.split_once("-->")?;
    Some((before, comment, after))
}

/// An indented line goes on with the item above it.
fn starts_block(line: &str) -> bool {
    let after_number = line.trim_start_matches(|first: char| first.is_ascii_digit());
    line.is_empty()
        || ["- ", "* ", "+ ", "|", "#"].iter().any(|marker| line.starts_with(marker))
        || (after_number.len() < line.len() && after_number.starts_with(['.', ')']))
}

fn letters_of(text: &str) -> Vec<u8> {
    let mut all = Letters::default();
    all.push(text);
    all.letters
}

/// A run of a claim's letters. Beside a hidden secret it may start or end within a word.
struct Piece {
    finder: Finder<'static>,
    starts_word: bool,
    ends_word: bool,
}

impl Piece {
    fn is_in(&self, file: &Letters) -> bool {
        let mut from = 0;
        while let Some(skipped) = self.finder.find(&file.letters[from..]) {
            let start = from + skipped;
            let end = start + self.finder.needle().len();
            if (!self.starts_word || file.is_between_words(start)) && (!self.ends_word || file.is_between_words(end)) {
                return true;
            }
            from = start + 1;
        }
        false
    }
}

/// The letters of a confirmation.
struct WantedStamp {
    start: Vec<u8>,
    accepted: Vec<Vec<u8>>,
}

impl WantedStamp {
    fn of(confirmation: &Confirmation) -> Self {
        Self {
            start: letters_of(&format!("{CONFIRMED}{}", confirmation.date)),
            accepted: confirmation.accepted.iter().map(|name| letters_of(name)).collect(),
        }
    }

    /// An item may carry several comments, which count as one.
    fn is_met_by(&self, stamps: &[&Stamped]) -> bool {
        let is_listed =
            |name: &Vec<u8>| stamps.iter().any(|stamp| memchr::memmem::find(&stamp.letters, name).is_some());
        stamps.iter().any(|stamp| stamp.letters.starts_with(&self.start)) && self.accepted.iter().all(is_listed)
    }
}

/// What to look for on behalf of one claim.
pub struct Wording {
    /// Its text and reason, which a file may part with words of its own. A hidden secret parts them too.
    pieces: Vec<Piece>,
    confirmation: Option<WantedStamp>,
}

impl Wording {
    pub fn of(claim: &Claim) -> Self {
        let mut pieces = Vec::new();
        // A migration puts a note's heading before it, which does not make it new.
        let text = subject::split(&claim.text).map_or(claim.text.as_str(), |(_, words)| words);
        for part in [text, &claim.reason] {
            let secrets = part.matches(REDACTED).count();
            for (position, run) in part.split(REDACTED).enumerate() {
                let letters = Letters::of_lines(run.lines()).letters;
                if !letters.is_empty() {
                    let finder = Finder::new(&letters).into_owned();
                    pieces.push(Piece { finder, starts_word: position == 0, ends_word: position == secrets });
                }
            }
        }
        Self { pieces, confirmation: claim.confirmation.as_ref().map(WantedStamp::of) }
    }

    pub fn is_in(&self, file: &Letters) -> bool {
        !self.pieces.is_empty()
            && self.pieces.iter().all(|piece| piece.is_in(file))
            && self.confirmation.as_ref().is_none_or(|wanted| self.is_confirmed_in(file, wanted))
    }

    /// Whether such a comment stands in the same block as the claim's words, and after their start.
    fn is_confirmed_in(&self, file: &Letters, wanted: &WantedStamp) -> bool {
        let first = &self.pieces[0].finder;
        let length = first.needle().len();
        let is_on_the_claim = |stamped: &&Stamped| {
            let start = stamped.block.saturating_sub(length - 1);
            first.find(&file.letters[start..file.letters.len().min(stamped.at + length - 1)]).is_some()
        };
        wanted.is_met_by(&file.confirmations.iter().filter(is_on_the_claim).collect::<Vec<_>>())
    }
}

/// The versions that have been read.
#[derive(Default)]
pub struct Shelf {
    by_blob: HashMap<ObjectId, Rc<Letters>>,
    bytes: usize,
}

impl Shelf {
    pub fn get(&self, blob: ObjectId) -> Option<Rc<Letters>> {
        self.by_blob.get(&blob).cloned()
    }

    pub fn put(&mut self, blob: ObjectId, file: Rc<Letters>) {
        if self.bytes > SHELF_BYTES {
            *self = Self::default();
        }
        self.bytes += file.letters.len() + file.is_joined.len();
        self.by_blob.insert(blob, file);
    }
}
