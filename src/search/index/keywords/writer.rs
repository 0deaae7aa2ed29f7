//! Adds passages to the keyword index, and deletes them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tantivy::directory::MmapDirectory;
use tantivy::indexer::UserOperation;
use tantivy::{Document, IndexSettings, IndexWriter, TantivyDocument, Term};

use super::analyzer::Analyzer;
use super::schema::{self, Flags};
use crate::error::Result;
use crate::search::index::unsynced::Unsynced;
use crate::search::passage::Passage;
use crate::store::{Home, damage};

/// Tantivy would queue hundreds of thousands of passages, so they are counted and the next ones wait.
const MOST_QUEUED: usize = 1000;
const PAUSE: Duration = Duration::from_millis(2);
/// The wait has an end, as a writer that has failed takes nothing from its queue.
const MOST_PAUSES: usize = 1000;
/// Each thread makes a segment of its own, which is not worth it for fewer.
const SESSIONS_PER_THREAD: usize = 100;
const MOST_THREADS: usize = 4;
/// Just above the least that tantivy accepts.
const BYTES_PER_THREAD: usize = 16_000_000;
/// Showing one hit unpacks a whole block of stored passages, so the blocks are small.
const STORED_BLOCK_BYTES: usize = 8192;

/// A passage that tantivy has not indexed yet.
struct Queued {
    document: TantivyDocument,
    _counted: Arc<()>,
}

impl Document for Queued {
    type Value<'a> = <TantivyDocument as Document>::Value<'a>;
    type FieldsValuesIter<'a> = <TantivyDocument as Document>::FieldsValuesIter<'a>;

    fn iter_fields_and_values(&self) -> Self::FieldsValuesIter<'_> {
        self.document.iter_fields_and_values()
    }
}

/// Starts its threads only when there is something to write.
pub(crate) struct Writer {
    index: tantivy::Index,
    writer: OnceLock<Result<IndexWriter<Queued>>>,
    /// Each queued passage holds a clone, so the number of owners is the queue's length.
    queued: Arc<()>,
    threads: usize,
    is_dirty: AtomicBool,
}

impl Writer {
    pub fn new(home: &Home) -> Result<Self> {
        let folder = super::folder(home);
        home.create(&folder)?;
        let settings = IndexSettings {
            docstore_blocksize: STORED_BLOCK_BYTES,
            docstore_compress_dedicated_thread: false,
            ..IndexSettings::default()
        };
        let index = tantivy::Index::builder()
            .schema(schema::schema())
            .settings(settings)
            .open_or_create(Unsynced { reader: MmapDirectory::open(&folder).map_err(damage)?, folder })?;
        index.tokenizers().register(schema::TOKENIZER, Analyzer::default());
        Ok(Self { index, writer: OnceLock::new(), queued: Arc::new(()), threads: 1, is_dirty: AtomicBool::new(false) })
    }

    /// Uses more threads if that many sessions are coming.
    pub fn expect(&mut self, sessions: usize) {
        let threads = (sessions / SESSIONS_PER_THREAD).clamp(1, crate::parallel::cores().min(MOST_THREADS));
        if threads > self.threads && !*self.is_dirty.get_mut() {
            if let Some(Ok(smaller)) = self.writer.take() {
                let _ = smaller.wait_merging_threads();
            }
            self.threads = threads;
        }
    }

    fn writer(&self) -> Result<&IndexWriter<Queued>> {
        self.is_dirty.store(true, Ordering::Relaxed);
        self.writer
            .get_or_init(|| Ok(self.index.writer_with_num_threads(self.threads, self.threads * BYTES_PER_THREAD)?))
            .as_ref()
            .map_err(Clone::clone)
    }

    pub fn add(&self, source: u64, scope: u64, block: u64, passages: &[Passage]) -> Result<()> {
        self.wait_for_room();
        let mut additions = Vec::new();
        for passage in passages {
            let mut document = TantivyDocument::new();
            document.add_text(schema::TEXT, passage.indexed());
            document.add_bytes(schema::STORED, &postcard::to_stdvec(passage)?);
            document.add_u64(schema::SOURCE, source);
            document.add_u64(schema::BLOCK, block);
            document.add_u64(schema::SCOPE, scope);
            document.add_u64(schema::GROUP, passage.group);
            document.add_u64(schema::TIME, passage.time.max(0).cast_unsigned());
            document.add_u64(schema::FLAGS, Flags::of(passage).to_bits());
            document.add_u64(schema::MEANING, passage.meaning_key());
            additions.push(UserOperation::Add(Queued { document, _counted: self.queued.clone() }));
        }
        self.writer()?.run(additions)?;
        Ok(())
    }

    fn wait_for_room(&self) {
        let mut pauses = 0;
        while Arc::strong_count(&self.queued) > MOST_QUEUED && pauses < MOST_PAUSES {
            std::thread::sleep(PAUSE);
            pauses += 1;
        }
    }

    pub fn delete_source(&self, key: u64) -> Result<()> {
        self.writer()?.delete_term(Term::from_field_u64(schema::SOURCE, key));
        Ok(())
    }

    pub fn delete_block(&self, block: u64) -> Result<()> {
        self.writer()?.delete_term(Term::from_field_u64(schema::BLOCK, block));
        Ok(())
    }

    pub fn commit(&mut self) -> Result<()> {
        let was_dirty = std::mem::take(self.is_dirty.get_mut());
        if was_dirty && let Some(Ok(writer)) = self.writer.get_mut() {
            writer.commit()?;
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        if let Some(writer) = self.writer.into_inner() {
            writer?.wait_merging_threads()?;
        }
        Ok(())
    }
}
