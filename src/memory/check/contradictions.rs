//! Rules about live items that cannot both hold.

use super::report::quoted;
use super::{ProblemKind, Report, Subject};
use crate::compare::{Catalog, Statement};
use crate::document::source::{self, Remark};
use crate::document::{Listed, Marks, sentences};
use crate::error::Result;
use crate::files;
use crate::memory::doubts::{self, Clash};
use crate::text::LineIndex;
use crate::workspace::sources;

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
    let workspace = &subject.project.workspace;
    let paths = sources::paths(workspace, subject.settings);
    let live = &subject.brain.model.live;
    if paths.is_empty() || live.is_empty() {
        return Ok(());
    }
    let catalog: Catalog = live.iter().map(|item| item.text.as_str()).collect();
    for path in &paths {
        let Some(file) = sources::read(path, &report.redactor) else { continue };
        let lines = LineIndex::new(&file.text);
        for remark in source::remarks(files::file_name(path), &file.text).iter().filter(|remark| remark.is_rule) {
            let place = || format!("{}:{}", workspace.relative(path), lines.line(remark.span.start));
            check_rule(subject, &catalog, remark, place, report);
        }
    }
    Ok(())
}

/// `catalog` has the live items.
fn check_rule(subject: &Subject, catalog: &Catalog, rule: &Remark, place: impl Fn() -> String, report: &mut Report) {
    for span in sentences::spans(&rule.text) {
        let sentence = &rule.text[span];
        let items = catalog.contradicted_by(&Statement::new(sentence)).map(|index| &subject.brain.model.live[index]);
        let undismissed = items.filter(|item| !item.marks.agrees_with(sentence) && !rule.marks.agrees_with(&item.text));
        for item in undismissed.take(MOST_PER_TEXT) {
            let message = format!(
                "{} seems to contradict {}, {}. {}",
                quoted(&item.text),
                place(),
                quoted(sentence),
                how_to_dismiss(sentence)
            );
            report.warn(ProblemKind::Contradiction, subject.locations.item(item.part(), &item.text), message);
        }
    }
}

/// For a clash with a text that is not in this brain, and that `brain tidy` therefore does not offer.
pub fn how_to_dismiss(other_text: &str) -> String {
    format!("If both hold, put{} after the item's text", Marks::of_agreement(other_text).markdown())
}
