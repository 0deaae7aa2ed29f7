//! What the keyword index was made from, and how current each part of it is.

use std::collections::HashMap;

use rusqlite::{Row, params};

use super::{Catalog, packed, unpacked, unsigned};
use crate::error::Result;

/// An archived session, or the Markdown of a working tree, as it was last indexed.
#[derive(Debug, Clone, Default)]
pub struct Source {
    pub known: bool,
    /// `None` while it is being indexed, so that one left half done is done again.
    pub stamp: Option<u64>,
    pub scope: u64,
    pub passages: u64,
    pub blocks: Vec<u64>,
    /// The text of each retired item.
    pub retired: Vec<String>,
    /// Its blocks are older than its stamp, as nothing has searched since it changed.
    pub is_deferred: bool,
    /// Its archive file lacks events.
    pub is_damaged: bool,
    /// What is wrong with its brains, such as conflict markers. It spares a search reading them.
    pub warnings: Vec<String>,
}

fn stamp_at(row: &Row, column: usize) -> rusqlite::Result<Option<u64>> {
    Ok(row.get::<_, Option<i64>>(column)?.map(i64::cast_unsigned))
}

impl Catalog {
    /// One that was never indexed is not `known`.
    pub fn source(&self, key: u64) -> Result<Source> {
        let sql = "SELECT stamp, scope, passages, blocks, retired, deferred, damaged, warnings
                   FROM sources WHERE key = ?";
        let source = self.one(sql, key, |row| {
            Ok(Source {
                known: true,
                stamp: stamp_at(row, 0)?,
                scope: unsigned(row, 1)?,
                passages: unsigned(row, 2)?,
                blocks: unpacked(row, 3)?,
                retired: unpacked(row, 4)?,
                is_deferred: row.get(5)?,
                is_damaged: row.get(6)?,
                warnings: unpacked(row, 7)?,
            })
        })?;
        Ok(source.unwrap_or_default())
    }

    pub(crate) fn put_source(&self, key: u64, source: &Source) -> Result<()> {
        let values = params![
            key.cast_signed(),
            source.scope.cast_signed(),
            source.stamp.map(u64::cast_signed),
            source.passages.cast_signed(),
            packed(&source.blocks)?,
            packed(&source.retired)?,
            source.is_deferred,
            source.is_damaged,
            packed(&source.warnings)?
        ];
        self.run("INSERT OR REPLACE INTO sources VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", values)
    }

    /// The stamp that each archived session had when it was indexed.
    pub(crate) fn archive_stamps(&self) -> Result<HashMap<u64, Option<u64>>> {
        self.all("SELECT key, stamp FROM sources WHERE key != scope", [], |row| {
            Ok((unsigned(row, 0)?, stamp_at(row, 1)?))
        })
    }

    pub(crate) fn deferred(&self) -> Result<Vec<u64>> {
        self.all("SELECT key FROM sources WHERE deferred", [], |row| unsigned(row, 0))
    }

    /// The keys of the sessions whose archive files lack events.
    pub fn damaged(&self) -> Result<Vec<u64>> {
        self.all("SELECT key FROM sources WHERE damaged", [], |row| unsigned(row, 0))
    }

    pub fn passages_in(&self, scope: u64) -> Result<u64> {
        let sql = "SELECT coalesce(sum(passages), 0) FROM sources WHERE scope = ?";
        Ok(self.one(sql, scope, |row| unsigned(row, 0))?.unwrap_or(0))
    }
}
