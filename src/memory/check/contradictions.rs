//! Rules about live items that cannot both hold.

use super::report::quoted;
use super::{ProblemKind, Report, Subject};
use crate::compare::{Catalog, Statement};
use crate::document::{Listed, outline, passages};
use crate::error::Result;
use crate::text::line_of;
use crate::workspace::sources;

/// A sentence that clashes with more items than this is probably misread, and would drown the report.
const MOST_PER_SENTENCE: usize = 3;

pub fn among_live_items(subject: &Subject, report: &mut Report) -> Result<()> {
    let live = &subject.brain.model.live;
    let mut earlier = Catalog::default();
    for item in live {
        let statement = Statement::new(&item.text);
        if let Some(index) = earlier.contradicted_by(&statement).next() {
            let other = &live[index];
            let message = format!(
                "{} seems to contradict {}; retire one with `brain retire`",
                quoted(&item.text),
                quoted(&other.text)
            );
            report.warn(ProblemKind::Contradiction, subject.locations.item(item.part(), &item.text), message);
        }
        earlier.push(statement);
    }
    Ok(())
}

/// Against each sentence that a `sources` file claims.
pub fn with_sources(subject: &Subject, report: &mut Report) -> Result<()> {
    let workspace = &subject.project.workspace;
    let paths = sources::paths(workspace, subject.settings);
    if paths.is_empty() {
        return Ok(());
    }
    let live = &subject.brain.model.live;
    let catalog: Catalog = live.iter().map(|item| item.text.as_str()).collect();
    for path in &paths {
        let Some(file) = sources::read(path, &report.redactor) else { continue };
        let passages = passages::passages(&file.text, &outline::blocks(&file.text));
        for claim in passages.iter().filter(|passage| passage.is_claim) {
            for sentence in claim.text.split_inclusive(". ") {
                for index in catalog.contradicted_by(&Statement::new(sentence)).take(MOST_PER_SENTENCE) {
                    let item = &live[index];
                    let message = format!(
                        "{} seems to contradict {}:{}, {}",
                        quoted(&item.text),
                        workspace.relative(&file.path),
                        line_of(&file.text, claim.span.start),
                        quoted(sentence)
                    );
                    report.warn(ProblemKind::Contradiction, subject.locations.item(item.part(), &item.text), message);
                }
            }
        }
    }
    Ok(())
}
