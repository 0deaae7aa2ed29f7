//! Rules about live items that cannot both hold.

use super::report::quoted;
use super::{ProblemKind, Report, Subject};
use crate::document::{Listed, Marks};
use crate::error::Result;
use crate::memory::doubts::{self, Clash};
use crate::memory::source_clashes::{self, SourceClash};

/// A text that clashes with more items than this is probably misread, and would drown the report.
const MOST_PER_TEXT: usize = 3;

pub fn among_live_items(subject: &Subject, report: &mut Report) -> Result<()> {
    let clashes = doubts::clashes(&subject.brain.model.live);
    for of_one_item in clashes.chunk_by(|first, second| std::ptr::eq(first.later, second.later)) {
        for Clash { earlier, later } in of_one_item.iter().take(MOST_PER_TEXT) {
            let message = format!(
                "{} seems to contradict {}. Retire one, or dismiss this if both hold, with `brain tidy`",
                quoted(&later.text),
                quoted(&earlier.text)
            );
            report.warn(ProblemKind::Contradiction, subject.locations.item(later.part(), &later.text), message);
        }
    }
    Ok(())
}

/// Against each sentence of the rules in a `sources` file.
pub fn with_sources(subject: &Subject, report: &mut Report) -> Result<()> {
    let live = &subject.brain.model.live;
    let clashes = source_clashes::find(&subject.project.workspace, subject.settings, &report.redactor, live);
    for SourceClash { item, sentence, place } in clashes {
        let message = format!(
            "{} seems to contradict {place}, {}. If both hold, dismiss this with `brain tidy`",
            quoted(&item.text),
            quoted(&sentence)
        );
        report.warn(ProblemKind::Contradiction, subject.locations.item(item.part(), &item.text), message);
    }
    Ok(())
}

/// For a clash with a text that is not in this brain, and that `brain tidy` therefore does not offer.
pub fn how_to_dismiss(own_text: &str, other_text: &str) -> String {
    format!("If both hold, put{} after the item's text", Marks::of_agreement(own_text, other_text).markdown())
}
