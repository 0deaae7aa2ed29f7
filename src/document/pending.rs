//! A change as a file in `pending/`, which team mode writes and `fold` applies.

use super::change::Change;
use super::{Session, entry, outline};
use crate::error::{Error, Result};
use crate::text::escape;

const PENDING_MARKER: &str = "<!-- brain-pending: v";
/// Version 2 can amend items, and drop steps without an entry.
const AMENDING_VERSION: u32 = 2;
/// Version 3 changes the steps or Work In Progress of a brain in which those have several authors.
const PENDING_VERSION: u32 = 3;
/// How many lines from the top the marker may stand.
const MARKER_LINES: usize = 5;

impl Change {
    pub fn to_pending(&self) -> String {
        // A file states the lowest version that has all it needs, so that teammates who have not upgraded can read it.
        let amends = !self.amendments.is_empty() || (!self.has_entry() && !self.dropped_steps.is_empty());
        let version = if self.is_shared {
            PENDING_VERSION
        } else if amends {
            AMENDING_VERSION
        } else {
            1
        };
        let unnumbered = Change { session: Session { number: None, ..self.session.clone() }, ..self.clone() };
        format!("{PENDING_MARKER}{version} -->\n{}", entry::write(&unnumbered, entry::Style::Full))
    }

    pub fn from_pending(text: &str) -> Result<Self> {
        let version = stated_version(text)?;
        let hint = "Start from the template that `brain fold --template` prints.";
        let blocks = outline::blocks(text);
        let heading = blocks.iter().find(|block| matches!(block.kind, outline::Kind::Heading(_)));
        let heading = heading.ok_or_else(|| Error::new("it has no `### Session — DATE` heading").hint(hint))?;
        let mut change = entry::read(outline::title(text, heading), &text[heading.span.end..]);
        change.is_shared = version == PENDING_VERSION;
        // Whatever stands above the heading is kept with the entry, as is other unlabelled text.
        let above = escape::decode(&text[outline::body_start(text)..heading.span.start]);
        change.session.notes = format!("{}\n{}", above.trim(), change.session.notes).trim().to_owned();
        if change.session.date.is_none() {
            return Err(Error::new("its heading has no date, or one whose day and month could be read either way")
                .hint("Write it as `### Session — 2026-01-30`."));
        }
        if !change.has_entry() && !change.only_tends() {
            return Err(Error::new("it has no `**Summary**:` line").hint(hint));
        }
        Ok(change)
    }

    /// Whether it retires, amends or drops something, and says nothing else but when and for which brain.
    fn only_tends(&self) -> bool {
        let Session { sid, date, stamp, .. } = self.session.clone();
        let session = Session { sid, date, stamp, ..Session::default() };
        let bare = Change { brain: self.brain.clone(), session, is_shared: self.is_shared, ..Change::default() };
        let rest = Change { retire: Vec::new(), amendments: Vec::new(), dropped_steps: Vec::new(), ..self.clone() };
        rest == bare && *self != bare
    }
}

/// A hand-written file need not state its version.
fn stated_version(text: &str) -> Result<u32> {
    let stated_in = |line: &str| {
        let (_, rest) = line.split_once(PENDING_MARKER)?;
        rest.split(' ').next()?.parse::<u32>().ok()
    };
    match text.lines().take(MARKER_LINES).find_map(stated_in) {
        Some(version) if version > PENDING_VERSION => {
            Err(Error::new(format!("it is in pending format v{version}, which this version cannot read"))
                .hint("Upgrade brain."))
        }
        version => Ok(version.unwrap_or(1)),
    }
}
