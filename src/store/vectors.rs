//! The vectors of one model, in a flat file that is mapped and scanned.
//!
//! After a header line, each record is the hash of a text, a scale, and one signed byte a dimension.
//! Records are filed by text, so they outlive a rebuild of the index, and a damaged one matches nothing.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::Home;
use crate::error::{IoContext, Result};
use crate::files;
use crate::files::Durability;
use crate::text::short_hash;

const HEADER: usize = 32;
const VERSION: &str = "brain-vectors v1 ";

pub type ByKey<T> = HashMap<u64, T, foldhash::fast::RandomState>;

pub struct Vectors {
    path: PathBuf,
    /// 0 while there are none.
    pub dimensions: usize,
    file: Option<memmap2::Mmap>,
}

impl Vectors {
    /// Each model has a file of its own, so vectors of different models are never mixed.
    pub fn open(home: &Home, model: &str) -> Self {
        Self::at(home.vectors().join(format!("{}.vec", short_hash(model, 16))))
    }

    fn at(path: PathBuf) -> Self {
        // SAFETY: writers only append whole records or replace the file by renaming.
        let file = File::open(&path).and_then(|file| unsafe { memmap2::Mmap::map(&file) }).ok();
        let dimensions = file.as_ref().and_then(|file| {
            str::from_utf8(file.get(..HEADER)?).ok()?.strip_prefix(VERSION)?.trim().parse::<u16>().ok()
        });
        Self { path, dimensions: dimensions.map_or(0, usize::from), file: file.filter(|_| dimensions.is_some()) }
    }

    fn records(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.file.as_ref().map_or(&[][..], |file| &file[HEADER..]).chunks_exact(12 + self.dimensions)
    }

    pub fn keys(&self) -> HashSet<u64> {
        self.records().map(key).collect()
    }

    /// The cosine of each stored vector with `query`, a unit vector.
    pub fn cosines(&self, query: &[f32]) -> ByKey<f32> {
        let (query_scale, query) = quantized(query, 2047.0);
        let cosine = |record: &[u8]| {
            let dot: i32 = record[12..]
                .iter()
                .zip(&query)
                .map(|(a, b)| i32::from(a.cast_signed()) * i32::from(*b))
                .fold(0, i32::wrapping_add);
            dot as f32 * query_scale * f32::from_le_bytes([record[8], record[9], record[10], record[11]])
        };
        let mut cosines = ByKey::with_capacity_and_hasher(self.records().len(), Default::default());
        cosines.extend(
            self.records()
                .filter(|_| query.len() == self.dimensions)
                .map(|record| (key(record), cosine(record)))
                .filter(|(_, cosine)| cosine.abs() < 1.1),
        );
        cosines
    }

    /// The caller holds the vectors' lock. Vectors of another length start the file afresh.
    pub fn append(&mut self, vectors: &[(u64, Vec<f32>)]) -> Result<()> {
        let Some((_, first)) = vectors.first() else { return Ok(()) };
        if first.len() != self.dimensions {
            files::replace(
                &self.path,
                format!("{:<31}\n", format!("{VERSION}{}", first.len())).as_bytes(),
                Durability::Cached,
                &self.path,
            )?;
            *self = Self::at(self.path.clone());
        }
        let mut bytes = Vec::new();
        for (key, vector) in vectors {
            let (scale, values) = quantized(vector, 127.0);
            bytes.extend(
                key.to_le_bytes().into_iter().chain(scale.to_le_bytes()).chain(values.iter().map(|value| *value as u8)),
            );
        }
        let write = || {
            let mut file = File::options().write(true).open(&self.path)?;
            // A kill may have left part of a record at the end.
            let torn = file.metadata()?.len().saturating_sub(HEADER as u64) % (12 + self.dimensions as u64);
            file.seek(SeekFrom::End(-(torn as i64))).and_then(|_| file.write_all(&bytes))
        };
        write().cannot("write", &self.path)
    }

    /// Drops, from every model's file, the vectors of texts that are no longer indexed.
    pub fn retain(home: &Home, live: &HashSet<u64>) -> Result<()> {
        let prune = |path: &Path| {
            let vectors = Self::at(path.to_owned());
            let kept: Vec<&[u8]> = vectors.records().filter(|record| live.contains(&key(record))).collect();
            match vectors.file.as_ref().filter(|_| kept.len() < vectors.records().len()) {
                Some(file) => {
                    files::replace(path, &[&file[..HEADER], &kept.concat()].concat(), Durability::Cached, path)
                }
                None => Ok(()),
            }
        };
        files::list(&home.vectors()).iter().try_for_each(|path| prune(path))
    }
}

fn key(record: &[u8]) -> u64 {
    u64::from_le_bytes(record[..8].try_into().expect("a record is longer than its key"))
}

/// Integers up to `most` in size, with what one unit stands for.
fn quantized(vector: &[f32], most: f32) -> (f32, Vec<i16>) {
    let scale = vector.iter().fold(f32::MIN_POSITIVE, |largest, x| largest.max(x.abs())) / most;
    (scale, vector.iter().map(|x| (x / scale).round() as i16).collect())
}
