//! The places where sessions ran.

use std::collections::HashMap;

use rusqlite::params;

use super::{Catalog, packed, unpacked, unsigned};
use crate::error::Result;
use crate::identity::{Place, Visited};
use crate::transcript::digest::Digest;

/// Enough to tell whether a folder holds the project that a session worked on.
const FILES_OF_STRAY: usize = 20;

impl Catalog {
    /// Notes where a session ran. Of several sessions in one place, the latest describes it.
    pub(super) fn put_place(&self, digest: &Digest) -> Result<()> {
        let key = digest.place.key().cast_signed();
        let no_files = packed(&Vec::<String>::new())?;
        self.run(
            "INSERT INTO places VALUES (?1, ?2, ?3, ?4, ?5)
             ON CONFLICT DO UPDATE SET place = ?2, recency = ?4 WHERE recency < ?4",
            params![key, packed(&digest.place)?, packed(&digest.place.tie)?, digest.started, no_files],
        )?;
        if !digest.place.is_stray() {
            return Ok(());
        }
        let files: Vec<&String> = digest.files.keys().take(FILES_OF_STRAY).collect();
        if !files.is_empty() {
            let sql = "UPDATE places SET files = ? WHERE key = ? AND (recency <= ? OR files = ?)";
            self.run(sql, params![packed(&files)?, key, digest.started, no_files])?;
        }
        for branch in &digest.branches {
            self.run("INSERT OR IGNORE INTO stray_branches VALUES (?, ?)", params![key, branch])?;
        }
        Ok(())
    }

    pub fn places(&self) -> Result<HashMap<u64, Visited>> {
        let sql = "SELECT key, place, tie, recency, files FROM places";
        let mut places: HashMap<u64, Visited> = self.all(sql, [], |row| {
            let place = Place { tie: unpacked(row, 2)?, ..unpacked(row, 1)? };
            let visited = Visited { place, recency: row.get(3)?, files: unpacked(row, 4)?, branches: Vec::new() };
            Ok((unsigned(row, 0)?, visited))
        })?;
        if places.values().any(|visited| visited.place.is_stray()) {
            let branches: Vec<(u64, String)> =
                self.all("SELECT place, branch FROM stray_branches", [], |row| Ok((unsigned(row, 0)?, row.get(1)?)))?;
            for (place, branch) in branches {
                places.entry(place).or_default().branches.push(branch);
            }
        }
        Ok(places)
    }
}
