//! A source's passages are indexed in blocks that are named by their content. So a session that grew, or a brain
//! that was edited, costs only the blocks that differ.

use std::collections::HashSet;

use super::keywords::Writer;
use crate::error::Result;
use crate::search::passage::Passage;
use crate::store::catalog::Source;
use crate::text::hash;

/// On average. Smaller blocks make an edit cheaper to index, but the catalog has more of them to list.
pub(super) const PASSAGES_PER_BLOCK: usize = 64;

/// Indexes the blocks of one source that its earlier version lacked.
pub(super) struct Blocks<'a> {
    writer: &'a Writer,
    key: u64,
    /// The earlier version's blocks that this one has not had so far.
    unused: HashSet<u64>,
    pub source: Source,
}

impl<'a> Blocks<'a> {
    pub fn new(writer: &'a Writer, key: u64, old: &Source) -> Result<Self> {
        let mut unused = HashSet::new();
        if old.stamp.is_some() {
            unused.extend(&old.blocks);
        } else if old.known {
            // It was left half done, so its list of blocks cannot be trusted.
            writer.delete_source(key)?;
        }
        Ok(Self { writer, key, unused, source: Source::default() })
    }

    pub fn add(&mut self, passages: &[Passage]) -> Result<()> {
        let block = hash(postcard::to_stdvec(&(self.key, self.source.scope, passages))?);
        self.source.passages += passages.len() as u64;
        self.source.blocks.push(block);
        let is_indexed = self.unused.remove(&block);
        if is_indexed { Ok(()) } else { self.writer.add(self.key, self.source.scope, block, passages) }
    }

    pub fn delete_unused(&self) -> Result<()> {
        for block in &self.unused {
            self.writer.delete_block(*block)?;
        }
        Ok(())
    }

    pub fn finish(self, stamp: u64) -> Result<Source> {
        self.delete_unused()?;
        Ok(Source { stamp: Some(stamp), ..self.source })
    }
}
