//! A change as a file in `pending/`, which team mode writes and `fold` applies.

use super::change::Change;
use super::{Session, entry, outline};
use crate::error::{Error, Result};

const PENDING_MARKER: &str = "<!-- brain-pending: v";
const PENDING_VERSION: u32 = 1;

impl Change {
    pub fn to_pending(&self) -> String {
        let unnumbered = Change { session: Session { number: None, ..self.session.clone() }, ..self.clone() };
        format!("{PENDING_MARKER}{PENDING_VERSION} -->\n{}", entry::write(&unnumbered, entry::Style::Full))
    }

    pub fn from_pending(text: &str) -> Result<Self> {
        let version = text
            .lines()
            .take(5)
            .find_map(|line| line.split_once(PENDING_MARKER)?.1.split(' ').next()?.parse::<u32>().ok());
        if let Some(version) = version.filter(|version| *version > PENDING_VERSION) {
            return Err(Error::new(format!("it is in pending format v{version}, which this version cannot read"))
                .hint("Upgrade brain."));
        }
        let hint = "Start from the template that `brain fold --template` prints.";
        let blocks = outline::blocks(text);
        let mut headings = blocks.iter().filter(|block| matches!(block.kind, outline::Kind::Heading(_)));
        let heading = headings.next().ok_or_else(|| Error::new("it has no `### Session — DATE` heading").hint(hint))?;
        let mut change = entry::read(outline::title(text, heading), &text[heading.span.end..]);
        // Whatever stands above the heading is kept with the entry, as is other unlabelled text.
        let above = crate::text::escape::decode(&text[outline::body_start(text)..heading.span.start]);
        change.session.notes = format!("{}\n{}", above.trim(), change.session.notes).trim().to_owned();
        if change.session.date.is_none() {
            return Err(Error::new("its heading has no date, or one whose day and month could be read either way")
                .hint("Write it as `### Session — 2026-01-30`."));
        }
        let only_retires = Change { brain: change.brain.clone(), retire: change.retire.clone(), ..Change::default() };
        let bare = Session { sid: None, date: None, stamp: Default::default(), ..change.session.clone() };
        if !change.has_entry()
            && (change.retire.is_empty() || (Change { session: bare, ..change.clone() }) != only_retires)
        {
            return Err(Error::new("it has no `**Summary**:` line").hint(hint));
        }
        Ok(change)
    }
}
