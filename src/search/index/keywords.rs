//! The keyword index: its schema, its writer, and the postings that ranking reads.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use tantivy::columnar::Column;
use tantivy::directory::MmapDirectory;
use tantivy::fieldnorm::FieldNormReader;
use tantivy::indexer::UserOperation;
use tantivy::postings::Postings;
use tantivy::schema::{self, Field, IndexRecordOption, Schema, TextFieldIndexing, TextOptions, Value};
use tantivy::store::StoreReader;
use tantivy::tokenizer::{self, TokenStream};
use tantivy::{DocId, DocSet, Document, IndexSettings, IndexWriter, SegmentReader, TERMINATED, TantivyDocument, Term};

use super::damage;
use super::unsynced::Unsynced;
use crate::error::Result;
use crate::search::passage::{Kind, Passage};
use crate::search::tokens::Tokenizer;
use crate::store::Home;

const TEXT: Field = Field::from_field_id(0);
const STORED: Field = Field::from_field_id(1);
const SOURCE: Field = Field::from_field_id(2);
const BLOCK: Field = Field::from_field_id(3);
/// The numbers that ranking needs of every candidate, in the order of their fields after [`BLOCK`].
const COLUMNS: [&str; 5] = ["scope", "group", "time", "flags", "meaning"];
const RETIRED: u64 = 1 << 4;
const ALIAS: u64 = 1 << 5;

pub fn folder(home: &Home) -> PathBuf {
    home.index().join("keywords")
}

fn schema() -> Schema {
    let mut schema = Schema::builder();
    let indexing =
        TextFieldIndexing::default().set_tokenizer("brain").set_index_option(IndexRecordOption::WithFreqsAndPositions);
    schema.add_text_field("text", TextOptions::default().set_indexing_options(indexing));
    schema.add_bytes_field("stored", schema::STORED);
    schema.add_u64_field("source", schema::INDEXED | schema::FAST);
    schema.add_u64_field("block", schema::INDEXED);
    COLUMNS.iter().for_each(|name| _ = schema.add_u64_field(name, schema::FAST));
    schema.build()
}

#[derive(Clone, Default)]
struct Analyzer {
    tokenizer: Tokenizer,
    /// The current text's terms end to end, and the end and position of each.
    terms: String,
    ends: Vec<(usize, usize)>,
    token: tokenizer::Token,
}

struct Tokens<'a>(&'a mut Analyzer, usize);

impl tokenizer::Tokenizer for Analyzer {
    type TokenStream<'a> = Tokens<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> Tokens<'a> {
        self.terms.clear();
        self.ends.clear();
        self.tokenizer.each(text, |term, _, position, _| {
            self.terms.push_str(term);
            self.ends.push((self.terms.len(), position));
        });
        Tokens(self, 0)
    }
}

impl TokenStream for Tokens<'_> {
    fn advance(&mut self) -> bool {
        let Tokens(Analyzer { terms, ends, token, .. }, next) = self;
        let Some(&(end, position)) = ends.get(*next) else { return false };
        terms[next.checked_sub(1).map_or(0, |previous| ends[previous].0)..end].clone_into(&mut token.text);
        (token.position, *next) = (position, *next + 1);
        true
    }

    fn token(&self) -> &tokenizer::Token {
        &self.0.token
    }

    fn token_mut(&mut self) -> &mut tokenizer::Token {
        &mut self.0.token
    }
}

/// Tantivy would queue hundreds of thousands of passages, so they are counted and the next ones wait.
const MOST_QUEUED: usize = 1000;

struct Queued(TantivyDocument, #[expect(dead_code, reason = "its owners are counted")] Arc<()>);

impl Document for Queued {
    type Value<'a> = <TantivyDocument as Document>::Value<'a>;
    type FieldsValuesIter<'a> = <TantivyDocument as Document>::FieldsValuesIter<'a>;

    fn iter_fields_and_values(&self) -> Self::FieldsValuesIter<'_> {
        self.0.iter_fields_and_values()
    }
}

/// Starts its threads only when there is something to write.
pub(crate) struct Writer {
    index: tantivy::Index,
    writer: OnceLock<Result<IndexWriter<Queued>>>,
    queued: Arc<()>,
    threads: usize,
    is_dirty: AtomicBool,
}

impl Writer {
    pub fn new(home: &Home) -> Result<Self> {
        let folder = folder(home);
        home.create(&folder)?;
        let settings = IndexSettings {
            docstore_blocksize: 8192,
            docstore_compress_dedicated_thread: false,
            ..IndexSettings::default()
        };
        let index = tantivy::Index::builder()
            .schema(schema())
            .settings(settings)
            .open_or_create(Unsynced { reader: MmapDirectory::open(&folder).map_err(damage)?, folder })?;
        index.tokenizers().register("brain", Analyzer::default());
        Ok(Self { index, writer: OnceLock::new(), queued: Arc::new(()), threads: 1, is_dirty: AtomicBool::new(false) })
    }

    /// Uses more threads if that many sessions are coming.
    pub fn expect(&mut self, sessions: usize) {
        let threads = (sessions / 100).clamp(1, crate::parallel::cores().min(4));
        if threads > self.threads && !*self.is_dirty.get_mut() {
            self.writer.take().into_iter().flatten().for_each(|writer| _ = writer.wait_merging_threads());
            self.threads = threads;
        }
    }

    fn writer(&self) -> Result<&IndexWriter<Queued>> {
        self.is_dirty.store(true, Ordering::Relaxed);
        self.writer
            .get_or_init(|| Ok(self.index.writer_with_num_threads(self.threads, self.threads * 16_000_000)?))
            .as_ref()
            .map_err(Clone::clone)
    }

    pub fn add(&self, source: u64, scope: u64, block: u64, passages: &[Passage]) -> Result<()> {
        let document = |passage: &Passage| {
            let flags = passage.kind as u64
                | (RETIRED * u64::from(passage.retired))
                | (ALIAS * u64::from(!passage.alias.is_empty()));
            let mut document = TantivyDocument::new();
            document.add_text(TEXT, passage.indexed());
            document.add_bytes(STORED, &postcard::to_stdvec(passage)?);
            let numbers = [
                source,
                block,
                scope,
                passage.group,
                passage.time.max(0).cast_unsigned(),
                flags,
                passage.meaning_key(),
            ];
            (SOURCE.field_id()..)
                .zip(numbers)
                .for_each(|(field, number)| document.add_u64(Field::from_field_id(field), number));
            Ok(UserOperation::Add(Queued(document, self.queued.clone())))
        };
        // The wait has an end, as a writer that has failed takes nothing from its queue.
        for _ in (0..1000).take_while(|_| Arc::strong_count(&self.queued) > MOST_QUEUED) {
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        self.writer()?.run(passages.iter().map(document).collect::<Result<Vec<_>>>()?)?;
        Ok(())
    }

    pub fn delete_source(&self, key: u64) -> Result<()> {
        self.writer().map(|writer| _ = writer.delete_term(Term::from_field_u64(SOURCE, key)))
    }

    pub fn delete_block(&self, block: u64) -> Result<()> {
        self.writer().map(|writer| _ = writer.delete_term(Term::from_field_u64(BLOCK, block)))
    }

    pub fn commit(&mut self) -> Result<()> {
        if let (true, Some(Ok(writer))) = (std::mem::take(self.is_dirty.get_mut()), self.writer.get_mut()) {
            writer.commit()?;
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        self.writer.into_inner().map_or(Ok(()), |writer| Ok(writer?.wait_merging_threads()?))
    }
}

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
    store: std::cell::OnceCell<StoreReader>,
}

/// A passage's segment and its number there.
pub type Address = (usize, DocId);

impl Keywords {
    pub(crate) fn open(home: &Home) -> Result<Self> {
        let index = tantivy::Index::open_in_dir(folder(home))?;
        let open = |segment: &tantivy::Segment| {
            let reader = SegmentReader::open(segment)?;
            let [scope, group, time, flags, meaning] = COLUMNS.map(|name| reader.fast_fields().u64(name));
            let (lengths, source) = (reader.get_fieldnorms_reader(TEXT)?, reader.fast_fields().u64("source")?);
            Ok(Segment {
                lengths,
                source,
                scope: scope?,
                group: group?,
                time: time?,
                meaning: meaning?,
                flags: flags?,
                store: Default::default(),
                reader,
            })
        };
        let segments = || index.searchable_segments()?.iter().map(open).collect::<Result<Vec<_>>>();
        // A writer may merge segments away between reading their list and opening them.
        Ok(Self { segments: segments().or_else(|_| segments()).or_else(|_| segments())? })
    }

    pub fn passage(&self, (segment, doc): Address) -> Result<Passage> {
        let segment = &self.segments[segment];
        if segment.store.get().is_none() {
            let _ = segment.store.set(segment.reader.get_store_reader(2).map_err(damage)?);
        }
        let document: TantivyDocument = segment.store.get().expect("it was just set").get(doc)?;
        Ok(postcard::from_bytes(document.get_first(STORED).and_then(|value| value.as_bytes()).unwrap_or_default())?)
    }

    /// Every live passage that is embedded: its vector's key, its kind and time, and its address.
    pub fn meanings(&self) -> impl Iterator<Item = (u64, Kind, u64, Address)> {
        let all = self
            .segments
            .iter()
            .enumerate()
            .flat_map(|(index, segment)| segment.reader.doc_ids_alive().map(move |doc| (segment, (index, doc))));
        all.map(|(segment, at @ (_, doc))| {
            (segment.meaning.values.get_val(doc), segment.flags(doc).0, segment.time.values.get_val(doc), at)
        })
        .filter(|(key, ..)| *key != 0)
    }

    pub fn group(&self, (segment, doc): Address) -> u64 {
        self.segments[segment].group.values.get_val(doc)
    }

    /// The terms that start with `prefix`.
    pub(crate) fn terms_from(&self, prefix: &str) -> Result<Vec<String>> {
        let mut terms = Vec::new();
        for segment in &self.segments {
            let index = segment.reader.inverted_index(TEXT)?;
            let mut stream =
                index.terms().range().ge(prefix).lt(format!("{prefix}\u{10ffff}")).into_stream().map_err(damage)?;
            while stream.advance() {
                terms.push(String::from_utf8_lossy(stream.key()).into_owned());
            }
        }
        Ok(terms)
    }
}

impl Segment {
    /// The passage's kind, whether it is retired, and whether it is an alias.
    pub fn flags(&self, doc: DocId) -> (Kind, bool, bool) {
        let flags = self.flags.values.get_val(doc);
        (Kind::ALL.get(flags as usize & 15).copied().unwrap_or_default(), flags & RETIRED != 0, flags & ALIAS != 0)
    }

    /// The passages that `wanted` accepts in which `terms` follow one another, with how often they do.
    pub fn occurrences(&self, terms: &[String], wanted: impl Fn(DocId) -> bool) -> Result<Vec<(DocId, u32)>> {
        let index = self.reader.inverted_index(TEXT)?;
        let detail =
            if terms.len() > 1 { IndexRecordOption::WithFreqsAndPositions } else { IndexRecordOption::WithFreqs };
        let lists = terms
            .iter()
            .map(|term| index.read_postings(&Term::from_field_text(TEXT, term), detail))
            .collect::<std::io::Result<Option<Vec<_>>>>();
        let Some(mut lists) = lists.map_err(damage)? else { return Ok(Vec::new()) };
        let (mut found, mut starts, mut positions) = (Vec::new(), Vec::new(), Vec::new());
        let mut doc = lists[0].doc();
        while doc != TERMINATED {
            let furthest = lists
                .iter_mut()
                .map(|list| if list.doc() < doc { list.seek(doc) } else { list.doc() })
                .max()
                .unwrap_or(TERMINATED);
            if furthest > doc {
                doc = furthest;
                continue;
            }
            if wanted(doc) {
                let mut count = lists[0].term_freq();
                if let [first, rest @ ..] = &mut lists[..]
                    && !rest.is_empty()
                {
                    first.positions(&mut starts);
                    for (list, offset) in rest.iter_mut().zip(1..) {
                        list.positions(&mut positions);
                        starts.retain(|start| positions.binary_search(&(start + offset)).is_ok());
                    }
                    count = starts.len() as u32;
                }
                found.extend((count > 0).then_some((doc, count)));
            }
            doc = lists[0].advance();
        }
        Ok(found)
    }
}
