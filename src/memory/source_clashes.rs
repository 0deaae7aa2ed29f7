//! Finds the live items that contradict a sentence of a `sources` file.

use crate::compare::{Catalog, Statement};
use crate::document::{Item, sentences, source};
use crate::files;
use crate::privacy::Redactor;
use crate::text::LineIndex;
use crate::workspace::{Settings, Workspace, sources};

/// A sentence that clashes with more items than this is probably misread, and would drown the rest.
const MOST_PER_SENTENCE: usize = 3;

pub struct SourceClash<'a> {
    pub item: &'a Item,
    pub sentence: String,
    /// As in `AGENTS.md:12`.
    pub place: String,
}

/// The clashes that nobody has dismissed, in the order of the sentences.
pub fn find<'a>(
    workspace: &Workspace,
    settings: &Settings,
    redactor: &Redactor,
    live: &'a [Item],
) -> Vec<SourceClash<'a>> {
    let paths = sources::paths(workspace, settings);
    if paths.is_empty() || live.is_empty() {
        return Vec::new();
    }
    let catalog: Catalog = live.iter().map(|item| item.text.as_str()).collect();
    let mut clashes = Vec::new();
    for path in &paths {
        let Some(file) = sources::read(path, redactor) else { continue };
        let lines = LineIndex::new(&file.text);
        for rule in source::remarks(files::file_name(path), &file.text).iter().filter(|remark| remark.is_rule) {
            for sentence in sentences::spans(&rule.text).into_iter().map(|span| &rule.text[span]) {
                let is_dismissed = |item: &Item| {
                    item.marks.agrees_with(&item.text, sentence) || rule.marks.agrees_with(sentence, &item.text)
                };
                let items = catalog.clashing_with(&Statement::new(sentence)).map(|index| &live[index]);
                for item in items.filter(|item| !is_dismissed(item)).take(MOST_PER_SENTENCE) {
                    let place = format!("{}:{}", workspace.relative(path), lines.line(rule.span.start));
                    clashes.push(SourceClash { item, sentence: sentence.to_owned(), place });
                }
            }
        }
    }
    clashes
}
