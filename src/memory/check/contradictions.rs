//! Rules about live items that cannot both hold.

use super::report::quoted;
use super::{Report, Subject};
use crate::compare::{Catalog, Statement};
use crate::document::{Fact, Part, outline, passages};
use crate::error::Result;
use crate::text::line_of;
use crate::workspace::sources;

/// A sentence that clashes with more items than this is probably misread, and would drown the report.
const MOST_PER_SENTENCE: usize = 3;

pub fn among_live_items(subject: &Subject, report: &mut Report) -> Result<()> {
    let live: Vec<(Part, &Fact)> = subject.brain.model.live().collect();
    let mut earlier = Catalog::default();
    for (part, fact) in &live {
        let statement = Statement::new(&fact.text);
        if let Some(index) = earlier.contradicted_by(&statement).next() {
            let (_, other) = live[index];
            let message = format!(
                "{} seems to contradict {}; retire one with `brain retire`",
                quoted(&fact.text),
                quoted(&other.text)
            );
            report.warn("contradiction", subject.locations.item(*part, &fact.text), message);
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
    let live: Vec<(Part, &Fact)> = subject.brain.model.live().collect();
    let catalog: Catalog = live.iter().map(|(_, fact)| fact.text.as_str()).collect();
    for path in &paths {
        let Some(file) = sources::read(path, &report.redactor) else { continue };
        let passages = passages::passages(&file.text, &outline::blocks(&file.text));
        for claim in passages.iter().filter(|passage| passage.is_claim) {
            for sentence in claim.text.split_inclusive(". ") {
                for index in catalog.contradicted_by(&Statement::new(sentence)).take(MOST_PER_SENTENCE) {
                    let (part, fact) = live[index];
                    let message = format!(
                        "{} seems to contradict {}:{}, {}",
                        quoted(&fact.text),
                        workspace.relative(&file.path),
                        line_of(&file.text, claim.span.start),
                        quoted(sentence)
                    );
                    report.warn("contradiction", subject.locations.item(part, &fact.text), message);
                }
            }
        }
    }
    Ok(())
}
