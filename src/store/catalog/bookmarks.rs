//! What the import remembers: how far each transcript file was read, and which sessions and events came from it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rusqlite::params;

use super::{Catalog, packed, unpacked, unsigned};
use crate::agents::checkpoint::Bookmark;
use crate::error::Result;
use crate::privacy::Redacted;
use crate::text::hash;

/// Stands for a file's stamp, and matches none.
pub const TO_BE_READ: u64 = 0;

/// Stands for a transcript file, whose path may not be fit to store.
pub fn path_key(path: &Path) -> u64 {
    hash(path.as_os_str().as_encoded_bytes())
}

/// A transcript file that was read.
pub struct ReadFile {
    pub key: u64,
    /// `None` where it holds something private.
    pub path: Option<PathBuf>,
    pub sessions: Vec<u64>,
    pub bookmark: Bookmark,
}

impl Catalog {
    /// By [`path_key`], the stamp that each file had when it was last read.
    pub(crate) fn bookmark_stamps(&self) -> Result<HashMap<u64, u64>> {
        self.all("SELECT key, stamp FROM cursors", [], |row| Ok((unsigned(row, 0)?, unsigned(row, 1)?)))
    }

    pub(crate) fn bookmark(&self, path: &Path) -> Result<Option<Bookmark>> {
        self.one("SELECT state FROM cursors WHERE key = ?", path_key(path), |row| unpacked(row, 0))
    }

    /// The files that have a session which is kept.
    pub fn read_files(&self) -> Result<Vec<ReadFile>> {
        let mut sessions: HashMap<u64, Vec<u64>> = HashMap::new();
        let pair = |row: &rusqlite::Row| Ok((unsigned(row, 0)?, unsigned(row, 1)?));
        let pairs: Vec<(u64, u64)> = self.all("SELECT file, session FROM cursor_sessions", [], pair)?;
        for (file, session) in pairs {
            sessions.entry(file).or_default().push(session);
        }
        let mut files: Vec<ReadFile> = self.all("SELECT key, path, state FROM cursors ORDER BY key", [], |row| {
            let key = unsigned(row, 0)?;
            Ok(ReadFile {
                key,
                path: row.get::<_, Option<String>>(1)?.map(PathBuf::from),
                sessions: sessions.get(&key).cloned().unwrap_or_default(),
                bookmark: unpacked(row, 2)?,
            })
        })?;
        files.retain(|file| !file.sessions.is_empty());
        Ok(files)
    }

    /// The path is stored only if redaction left it as it is, and the file is not left out.
    pub(crate) fn put_bookmark(
        &self,
        path: &Path,
        redacted_path: &Redacted<String>,
        stamp: u64,
        bookmark: &Redacted<Bookmark>,
    ) -> Result<()> {
        let may_store_path = Path::new(redacted_path.as_str()) == path && !bookmark.is_left_out;
        let stored_path = may_store_path.then_some(redacted_path.as_str());
        self.run(
            "INSERT OR REPLACE INTO cursors VALUES (?, ?, ?, ?)",
            params![path_key(path).cast_signed(), stamp.cast_signed(), stored_path, packed(bookmark)?],
        )
    }

    /// The keys of the sessions that a file is known to hold.
    pub(crate) fn sessions_in(&self, path: &Path) -> Result<Vec<u64>> {
        let file = path_key(path).cast_signed();
        self.all("SELECT session FROM cursor_sessions WHERE file = ?", [file], |row| unsigned(row, 0))
    }

    pub(crate) fn add_sessions_in(&self, path: &Path, sessions: &[u64]) -> Result<()> {
        let file = path_key(path).cast_signed();
        for session in sessions {
            self.run("INSERT OR IGNORE INTO cursor_sessions VALUES (?, ?)", [file, session.cast_signed()])?;
        }
        Ok(())
    }

    pub(crate) fn clear_sessions_in(&self, path: &Path) -> Result<()> {
        self.run("DELETE FROM cursor_sessions WHERE file = ?", [path_key(path).cast_signed()])
    }

    /// Makes the next import read a session's files from their start. Returns whether any had been read.
    pub(crate) fn rewind(&self, session: u64) -> Result<bool> {
        let sql = "DELETE FROM cursors WHERE key IN (SELECT file FROM cursor_sessions WHERE session = ?)";
        self.run(sql, [session.cast_signed()])?;
        Ok(self.connection.changes() > 0)
    }

    /// The session that first had this event, if the event is an anchor.
    pub(crate) fn anchor(&self, event: u64) -> Result<Option<u64>> {
        self.one("SELECT session FROM anchors WHERE event = ?", event, |row| unsigned(row, 0))
    }

    pub(crate) fn put_anchor(&self, event: u64, session: u64) -> Result<()> {
        self.run("INSERT OR IGNORE INTO anchors VALUES (?, ?)", [event.cast_signed(), session.cast_signed()])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agents::Format;
    use crate::privacy::Redactor;
    use crate::store::Home;

    #[test]
    fn a_file_of_several_sessions_keeps_its_checkpoint_until_any_of_them_is_rewound() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path().to_owned());
        home.create(&home.index()).unwrap();
        let catalog = Catalog::open(&home, true).unwrap();
        let redactor = Redactor::new(&[], Vec::new()).unwrap();
        let path = Path::new("/agent/history.db");
        let mut bookmark = Bookmark::at_start(Format::GENERIC);
        bookmark.set_checkpoint(&[40, 2]);

        catalog.put_bookmark(path, &redactor.clean(path.display().to_string()), 1, &redactor.clean(bookmark)).unwrap();
        catalog.add_sessions_in(path, &[7, 8]).unwrap();
        catalog.add_sessions_in(path, &[8, 9]).unwrap();
        assert_eq!(catalog.sessions_in(path).unwrap(), [7, 8, 9]);
        assert_eq!(catalog.bookmark(path).unwrap().unwrap().take_checkpoint(), Some([40, 2]));

        assert!(!catalog.rewind(6).unwrap());
        assert!(catalog.rewind(8).unwrap());
        assert!(catalog.bookmark(path).unwrap().is_none());
    }
}
