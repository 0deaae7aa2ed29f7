//! Reads the keyword index: which passages hold a term, and what is stored of each.

use std::cell::OnceCell;

use tantivy::columnar::Column;
use tantivy::fieldnorm::FieldNormReader;
use tantivy::postings::{Postings, SegmentPostings};
use tantivy::schema::{IndexRecordOption, Value};
use tantivy::store::StoreReader;
use tantivy::{DocId, DocSet, SegmentReader, TERMINATED, TantivyDocument, Term};

use super::schema::{Flags, STORED, TEXT};
use crate::error::Result;
use crate::search::passage::{Kind, Passage};
use crate::store::{Home, damage};

/// A query reads few stored passages, and seldom two from one block.
const CACHED_BLOCKS: usize = 2;

pub struct Keywords {
    pub(crate) segments: Vec<Segment>,
}

pub(crate) struct Segment {
    pub reader: SegmentReader,
    pub lengths: FieldNormReader,
    pub source: Column<u64>,
    pub scope: Column<u64>,
    pub group: Column<u64>,
    pub time: Column<u64>,
    pub meaning: Column<u64>,
    flags: Column<u64>,
    store: OnceCell<StoreReader>,
}

/// Where a passage lies: its segment, and its number there.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Address {
    pub segment: usize,
    pub doc: DocId,
}

/// A passage that holds a term or phrase, and how often it does.
#[derive(Clone, Copy)]
pub(crate) struct Occurrence {
    pub doc: DocId,
    pub count: u32,
}

/// A passage that has a vector or is to get one.
pub struct Embeddable {
    /// What its vector is filed under.
    pub key: u64,
    pub kind: Kind,
    pub time: u64,
    pub address: Address,
}

impl Keywords {
    pub(crate) fn open(home: &Home) -> Result<Self> {
        let index = tantivy::Index::open_in_dir(super::folder(home))?;
        let segments = || index.searchable_segments()?.iter().map(Segment::open).collect::<Result<Vec<_>>>();
        // A writer may merge segments away between reading their list and opening them.
        Ok(Self { segments: segments().or_else(|_| segments()).or_else(|_| segments())? })
    }

    pub fn passage(&self, Address { segment, doc }: Address) -> Result<Passage> {
        let document: TantivyDocument = self.segments[segment].store()?.get(doc)?;
        let stored = document.get_first(STORED).and_then(|value| value.as_bytes()).unwrap_or_default();
        Ok(postcard::from_bytes(stored)?)
    }

    /// Every live passage of the kinds that are embedded.
    pub fn embeddable(&self) -> impl Iterator<Item = Embeddable> {
        self.segments.iter().enumerate().flat_map(|(number, segment)| {
            segment.reader.doc_ids_alive().filter_map(move |doc| {
                let key = segment.meaning.values.get_val(doc);
                (key != 0).then(|| Embeddable {
                    key,
                    kind: segment.flags(doc).kind,
                    time: segment.time.values.get_val(doc),
                    address: Address { segment: number, doc },
                })
            })
        })
    }

    pub fn group(&self, Address { segment, doc }: Address) -> u64 {
        self.segments[segment].group.values.get_val(doc)
    }

    /// The terms that start with `prefix`.
    pub(crate) fn terms_from(&self, prefix: &str) -> Result<Vec<String>> {
        let mut terms = Vec::new();
        for segment in &self.segments {
            let index = segment.reader.inverted_index(TEXT)?;
            let range = index.terms().range().ge(prefix).lt(format!("{prefix}{}", char::MAX));
            let mut stream = range.into_stream().map_err(damage)?;
            while stream.advance() {
                terms.push(String::from_utf8_lossy(stream.key()).into_owned());
            }
        }
        Ok(terms)
    }
}

impl Segment {
    fn open(segment: &tantivy::Segment) -> Result<Self> {
        let reader = SegmentReader::open(segment)?;
        let columns = reader.fast_fields();
        Ok(Self {
            lengths: reader.get_fieldnorms_reader(TEXT)?,
            source: columns.u64("source")?,
            scope: columns.u64("scope")?,
            group: columns.u64("group")?,
            time: columns.u64("time")?,
            meaning: columns.u64("meaning")?,
            flags: columns.u64("flags")?,
            store: OnceCell::new(),
            reader,
        })
    }

    fn store(&self) -> Result<&StoreReader> {
        if let Some(store) = self.store.get() {
            return Ok(store);
        }
        let store = self.reader.get_store_reader(CACHED_BLOCKS).map_err(damage)?;
        Ok(self.store.get_or_init(|| store))
    }

    pub fn flags(&self, doc: DocId) -> Flags {
        Flags::from_bits(self.flags.values.get_val(doc))
    }

    /// The passages that `wanted` accepts in which `terms` follow one another, with how often they do.
    ///
    /// Each term has a sorted list of the passages that hold it. The lists leapfrog, each seeking to the furthest
    /// passage that any has reached, until all stand on the same one. Only then are positions compared.
    pub fn occurrences(&self, terms: &[String], wanted: impl Fn(DocId) -> bool) -> Result<Vec<Occurrence>> {
        let Some(mut lists) = self.postings(terms)? else { return Ok(Vec::new()) };
        let mut counter = PhraseCounter::default();
        let mut found = Vec::new();
        let mut doc = lists[0].doc();
        while doc != TERMINATED {
            let mut furthest = doc;
            for list in &mut lists {
                furthest = furthest.max(if list.doc() < doc { list.seek(doc) } else { list.doc() });
            }
            if furthest > doc {
                doc = furthest;
                continue;
            }
            let count = if wanted(doc) { counter.count(&mut lists) } else { 0 };
            if count > 0 {
                found.push(Occurrence { doc, count });
            }
            doc = lists[0].advance();
        }
        Ok(found)
    }

    /// A list for each term. `None` if one of them is in no passage.
    fn postings(&self, terms: &[String]) -> Result<Option<Vec<SegmentPostings>>> {
        let index = self.reader.inverted_index(TEXT)?;
        let is_phrase = terms.len() > 1;
        let detail = if is_phrase { IndexRecordOption::WithFreqsAndPositions } else { IndexRecordOption::WithFreqs };
        let lists = terms.iter().map(|term| index.read_postings(&Term::from_field_text(TEXT, term), detail));
        lists.collect::<std::io::Result<_>>().map_err(damage)
    }
}

/// Holds the buffers, which are reused from passage to passage.
#[derive(Default)]
struct PhraseCounter {
    starts: Vec<u32>,
    positions: Vec<u32>,
}

impl PhraseCounter {
    /// How often the terms follow one another in the passage on which all of their `lists` stand.
    fn count(&mut self, lists: &mut [SegmentPostings]) -> u32 {
        let Some((first, later)) = lists.split_first_mut() else { return 0 };
        if later.is_empty() {
            return first.term_freq();
        }
        first.positions(&mut self.starts);
        for (list, offset) in later.iter_mut().zip(1..) {
            list.positions(&mut self.positions);
            self.starts.retain(|start| self.positions.binary_search(&(start + offset)).is_ok());
        }
        self.starts.len() as u32
    }
}
