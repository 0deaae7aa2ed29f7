//! The vectors of one model, in a flat file that is mapped and scanned.
//!
//! After a header line, each record is the hash of a text, a scale, and one signed byte a dimension.
//! Records are filed by text, so they outlive a rebuild of the index, and a damaged one matches nothing.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::path::PathBuf;

use super::Home;
use crate::error::{IoContext, Result};
use crate::files;
use crate::files::Durability;
use crate::text::short_hash;

const VERSION: &str = "brain-vectors v1 ";
const HEADER_BYTES: usize = 32;
/// The key and the scale, which come before a record's values.
const RECORD_HEAD_BYTES: usize = size_of::<u64>() + size_of::<f32>();
/// Stored values fit a signed byte.
const LARGEST_STORED: f32 = 127.0;
/// A query is not stored, so it can be finer. Its products with stored values still add up within 32 bits.
const LARGEST_IN_QUERY: f32 = 2047.0;
/// Rounding takes a cosine a little past 1. One beyond this comes from a damaged record.
const LARGEST_COSINE: f32 = 1.1;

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
        match file.as_deref().and_then(dimensions_in_header) {
            Some(dimensions) => Self { path, dimensions, file },
            None => Self { path, dimensions: 0, file: None },
        }
    }

    fn record_bytes(&self) -> usize {
        RECORD_HEAD_BYTES + self.dimensions
    }

    fn records(&self) -> impl ExactSizeIterator<Item = Record<'_>> {
        let after_header = self.file.as_ref().map_or(&[][..], |file| &file[HEADER_BYTES..]);
        after_header.chunks_exact(self.record_bytes()).map(|bytes| Record { bytes })
    }

    pub fn keys(&self) -> HashSet<u64> {
        self.records().map(|record| record.key()).collect()
    }

    /// The cosine of each stored vector with `query`, a unit vector.
    pub fn cosines(&self, query: &[f32]) -> ByKey<f32> {
        if query.len() != self.dimensions {
            return ByKey::default();
        }
        let query = Quantized::of(query, LARGEST_IN_QUERY);
        let mut cosines = ByKey::with_capacity_and_hasher(self.records().len(), Default::default());
        for record in self.records() {
            let cosine = record.dot(&query);
            if cosine.abs() < LARGEST_COSINE {
                cosines.insert(record.key(), cosine);
            }
        }
        cosines
    }

    /// The caller holds the vectors' lock. Vectors of another length start the file afresh.
    pub fn append(&mut self, vectors: &[(u64, Vec<f32>)]) -> Result<()> {
        let Some((_, first)) = vectors.first() else { return Ok(()) };
        if first.len() != self.dimensions {
            files::replace(&self.path, header(first.len()).as_bytes(), Durability::Cached, &self.path)?;
            *self = Self::at(self.path.clone());
        }
        let mut bytes = Vec::new();
        for (key, vector) in vectors {
            let quantized = Quantized::of(vector, LARGEST_STORED);
            bytes.extend(key.to_le_bytes());
            bytes.extend(quantized.scale.to_le_bytes());
            bytes.extend(quantized.values.iter().map(|value| *value as u8));
        }
        self.write_after_last_record(&bytes).cannot("write", &self.path)
    }

    /// A kill may have left part of a record at the end, which is written over.
    fn write_after_last_record(&self, bytes: &[u8]) -> std::io::Result<()> {
        let mut file = File::options().write(true).open(&self.path)?;
        let torn = file.metadata()?.len().saturating_sub(HEADER_BYTES as u64) % self.record_bytes() as u64;
        file.seek(SeekFrom::End(-torn.cast_signed()))?;
        file.write_all(bytes)
    }

    /// Drops, from every model's file, the vectors of texts that are no longer indexed.
    pub fn retain(home: &Home, live: &HashSet<u64>) -> Result<()> {
        for path in files::list(&home.vectors()) {
            let vectors = Self::at(path);
            if vectors.records().all(|record| live.contains(&record.key())) {
                continue;
            }
            let mut bytes = header(vectors.dimensions).into_bytes();
            for record in vectors.records().filter(|record| live.contains(&record.key())) {
                bytes.extend(record.bytes);
            }
            files::replace(&vectors.path, &bytes, Durability::Cached, &vectors.path)?;
        }
        Ok(())
    }
}

fn header(dimensions: usize) -> String {
    format!("{:<width$}\n", format!("{VERSION}{dimensions}"), width = HEADER_BYTES - 1)
}

fn dimensions_in_header(file: &[u8]) -> Option<usize> {
    let header = str::from_utf8(file.get(..HEADER_BYTES)?).ok()?;
    header.strip_prefix(VERSION)?.trim().parse::<u16>().ok().map(usize::from)
}

struct Record<'a> {
    bytes: &'a [u8],
}

impl Record<'_> {
    fn key(&self) -> u64 {
        u64::from_le_bytes(*self.bytes.first_chunk().expect("a record is longer than its key"))
    }

    fn scale(&self) -> f32 {
        let bytes = &self.bytes[size_of::<u64>()..RECORD_HEAD_BYTES];
        f32::from_le_bytes(bytes.try_into().expect("the scale has four bytes"))
    }

    fn dot(&self, query: &Quantized) -> f32 {
        let pairs = self.bytes[RECORD_HEAD_BYTES..].iter().zip(&query.values);
        let products = pairs.map(|(stored, asked)| i32::from(stored.cast_signed()) * i32::from(*asked));
        products.fold(0, i32::wrapping_add) as f32 * query.scale * self.scale()
    }
}

/// A vector as small integers.
struct Quantized {
    /// What one unit stands for.
    scale: f32,
    values: Vec<i16>,
}

impl Quantized {
    fn of(vector: &[f32], largest_value: f32) -> Self {
        let scale = vector.iter().fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs())) / largest_value;
        Self { scale, values: vector.iter().map(|value| (value / scale).round() as i16).collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vectors_outlive_a_torn_append_and_go_when_their_texts_do() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path().to_owned());
        let mut vectors = Vectors::open(&home, "model");
        vectors.append(&[(1, vec![0.6, -0.8])]).unwrap();
        File::options().append(true).open(&vectors.path).unwrap().write_all(b"torn").unwrap();
        vectors.append(&[(2, vec![0.0, 1.0])]).unwrap();
        drop(vectors);

        let cosines = Vectors::open(&home, "model").cosines(&[0.0, 1.0]);
        assert!((cosines[&1] + 0.8).abs() < 0.01 && (cosines[&2] - 1.0).abs() < 0.01, "{cosines:?}");
        Vectors::retain(&home, &HashSet::from([2])).unwrap();
        assert_eq!(Vectors::open(&home, "model").keys(), HashSet::from([2]));
    }
}
