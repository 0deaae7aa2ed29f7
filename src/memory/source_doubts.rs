//! Which passages of the `sources` files the code has outdated.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::Doubt;
use super::notes::{self, Note};
use crate::document::outline;
use crate::error::Result;
use crate::evidence::{self, Lapse, Patience};
use crate::files::Markdown;
use crate::project::Project;
use crate::text::LineIndex;
use crate::text::normalize::key;

#[derive(Default)]
pub struct SourceDoubts {
    by_file: HashMap<PathBuf, Vec<OutdatedRemark>>,
    /// Why outdated passages may be missing here.
    pub caveat: Option<String>,
}

struct OutdatedRemark {
    /// Those of the whole paragraph, list item or block of code that it stands in, which is what a reader is shown.
    lines: Range<usize>,
    key: String,
    lapses: Vec<Lapse>,
}

impl SourceDoubts {
    /// All files are judged together, since a first pass reads the code once for any number of them.
    pub fn of(project: &Project) -> Self {
        Self::find(project).unwrap_or_else(|error| Self {
            caveat: Some(format!("The `sources` files were not checked against the code: {error}")),
            ..Self::default()
        })
    }

    fn find(project: &Project) -> Result<Self> {
        let files = notes::source_files(project, None)?;
        let notes = Note::of_sources(project, &files);
        let assessments = evidence::examine(project, &notes::claims(&notes), Patience::Wait)?;
        let mut doubts = Self::default();
        for (note, assessment) in
            notes.into_iter().zip(assessments).filter(|(_, assessment)| !assessment.lapses.is_empty())
        {
            let lines = note.line..note.line + 1;
            let remark = OutdatedRemark { lines, key: key(&note.claim.text), lapses: assessment.lapses };
            doubts.by_file.entry(note.path).or_default().push(remark);
        }
        for file in &files {
            if let Some(remarks) = doubts.by_file.get_mut(&file.path) {
                widen_to_blocks(remarks, file);
            }
        }
        Ok(doubts)
    }

    /// What speaks against the passage `text`, which starts at `line`. It may be only a piece of a long block.
    pub fn about(&self, path: &Path, line: usize, text: &str) -> Doubt {
        let mut doubt = Doubt::default();
        for remark in self.by_file.get(path).into_iter().flatten().filter(|remark| remark.lines.contains(&line)) {
            let has_remark = key(text).contains(&remark.key);
            for lapse in remark.lapses.iter().filter(|lapse| has_remark || text.contains(&lapse.name)) {
                if !doubt.lapses.contains(lapse) {
                    doubt.lapses.push(lapse.clone());
                }
            }
        }
        doubt
    }
}

fn widen_to_blocks(remarks: &mut [OutdatedRemark], file: &Markdown) {
    let index = LineIndex::new(&file.text);
    let lines_of = |block: outline::Block| index.line(block.span.start)..index.line(block.span.end - 1) + 1;
    let blocks: Vec<Range<usize>> = outline::blocks(&file.text).into_iter().map(lines_of).collect();
    for remark in remarks {
        if let Some(block) = blocks.get(blocks.partition_point(|block| block.end <= remark.lines.start)) {
            remark.lines = block.clone();
        }
    }
}
