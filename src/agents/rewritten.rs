//! Reads the other kind of transcript: JSON that an agent writes anew, or patches, while its session runs.
//!
//! Such a file is read from its start each time. Its importer gives an event the same key at every reading, so the
//! archive takes only what is new. The file's bytes are held in memory, and one record at a time is parsed.

use std::collections::HashMap;
use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use serde::Deserializer;
use serde::de::{DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use super::checkpoint::Bookmark;
use super::content::value_of;
use crate::files::stamp::Stamp;
use crate::text::without_bom;

/// A larger file is refused.
const LARGEST_MIB: u64 = 256;

/// The file, without a byte-order mark.
pub fn bytes_of(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    if metadata.len() > LARGEST_MIB << 20 {
        let advice = "Go on in a new session, and delete this one in its agent to end this warning";
        return Err(io::Error::other(format!("it is over {LARGEST_MIB} MiB, the most that is read at once. {advice}")));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    File::open(path)?.take(LARGEST_MIB << 20).read_to_end(&mut bytes)?;
    bytes.drain(..bytes.len() - without_bom(&bytes).len());
    Ok(bytes)
}

/// A list of records, or an object that holds one. Of a half-written document, this is the part that is whole.
#[derive(Default)]
pub struct Document<'a> {
    pub records: Vec<&'a RawValue>,
    fields: HashMap<String, &'a RawValue>,
    pub has_list: bool,
    pub is_damaged: bool,
}

impl<'a> Document<'a> {
    /// `list_name` is the field that has the records, if `json` is an object.
    pub fn parse(json: &'a [u8], list_name: &str) -> Self {
        let mut document = Self::default();
        let parser = Parser { document: &mut document, list_name };
        let parsed = parser.deserialize(&mut serde_json::Deserializer::from_slice(json));
        document.is_damaged = parsed.is_err() && !json.trim_ascii().is_empty();
        document
    }

    /// One of the fields beside the records.
    pub fn field(&self, name: &str) -> Value {
        value_of(self.fields.get(name).copied())
    }

    /// Has `bookmark` count this reading.
    pub fn count_in(&self, bookmark: &mut Bookmark) {
        bookmark.lines = self.records.len() as u64;
        bookmark.bad_lines = u64::from(self.is_damaged);
        bookmark.is_recognised = self.has_list;
    }
}

/// Fills a document as it goes, so that what it has read outlasts an error.
struct Parser<'p, 'a> {
    document: &'p mut Document<'a>,
    list_name: &'p str,
}

impl<'a> DeserializeSeed<'a> for Parser<'_, 'a> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for Parser<'_, 'a> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list of records")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<S: SeqAccess<'a>>(self, mut list: S) -> Result<(), S::Error> {
        self.document.has_list = true;
        while let Some(record) = list.next_element()? {
            self.document.records.push(record);
        }
        Ok(())
    }

    fn visit_map<M: MapAccess<'a>>(self, mut object: M) -> Result<(), M::Error> {
        while let Some(name) = object.next_key::<String>()? {
            if name == self.list_name {
                object.next_value_seed(Parser { document: self.document, list_name: self.list_name })?;
            } else {
                self.document.fields.insert(name, object.next_value()?);
            }
        }
        Ok(())
    }
}

/// Keeps what was made of a file that tells of all sessions, so that it is not read again for each of them.
pub struct Memo<T>(Mutex<Vec<Remembered<T>>>);

struct Remembered<T> {
    path: PathBuf,
    stamp: u64,
    made: Arc<T>,
}

impl<T: Default> Memo<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    /// What `make` makes of the file or folder `path` as it is now.
    pub fn of(&self, path: &Path, make: impl FnOnce(&Path) -> T) -> Arc<T> {
        let Ok(metadata) = path.metadata() else { return Arc::default() };
        let stamp = Stamp::of(&metadata);
        let mut remembered = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = remembered.iter().find(|known| known.path == path && known.stamp == stamp.digest) {
            return known.made.clone();
        }
        let stamp = stamp.settled(SystemTime::now());
        let made = Arc::new(make(path));
        remembered.retain(|known| known.path != path);
        remembered.push(Remembered { path: path.to_owned(), stamp, made: made.clone() });
        made
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_half_written_document_gives_its_whole_records() {
        let document = Document::parse(br#"{"id": 7, "messages": [{"a": 1}, {"b": 2}, {"c": "cu"#, "messages");
        assert_eq!(
            document.records.iter().map(|record| record.get()).collect::<Vec<_>>(),
            [r#"{"a": 1}"#, r#"{"b": 2}"#]
        );
        assert_eq!(document.field("id"), 7);
        assert!(document.is_damaged);
        assert!(!Document::parse(b"", "messages").is_damaged);
    }

    #[test]
    fn a_file_that_is_too_large_is_refused_unread() {
        let file = tempfile::NamedTempFile::new().unwrap();
        file.as_file().set_len((LARGEST_MIB << 20) + 1).unwrap();
        assert!(bytes_of(file.path()).unwrap_err().to_string().contains("over 256 MiB"));
    }
}
