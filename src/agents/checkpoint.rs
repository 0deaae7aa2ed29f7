//! How far a transcript file has been read. The catalog stores this without knowing what is in it.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Format;
use super::database::Trouble;
use crate::privacy::{Redact, Redactor};

/// What has been read of a file.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Bookmark {
    pub format: Format,
    /// Where to go on from, as JSON of the agent's own shape. Without one, the file is read from its start.
    checkpoint: Option<String>,
    /// Lines, or whatever the agent's records are.
    pub lines: u64,
    pub bad_lines: u64,
    /// Messages, calls and counts. A long file with none has a format that is not understood.
    pub yielded: u64,
    /// Some record had a shape that the importer knows.
    pub is_recognised: bool,
    /// Its only session was forgotten, or that session's project is excluded.
    pub is_left_out: bool,
    /// Why a database was not read, or not all of it.
    pub trouble: Option<Trouble>,
    /// A database has changed in a way that a quick look did not find.
    pub needs_closer_look: bool,
    /// The next read of a database may take its time.
    pub is_to_be_thorough: bool,
}

impl Bookmark {
    pub fn at_start(format: Format) -> Self {
        Self {
            format,
            checkpoint: None,
            lines: 0,
            bad_lines: 0,
            yielded: 0,
            is_recognised: false,
            is_left_out: false,
            trouble: None,
            needs_closer_look: false,
            is_to_be_thorough: false,
        }
    }

    /// `None` if there is none, or if it has another shape than `T`.
    pub fn take_checkpoint<T: DeserializeOwned>(&mut self) -> Option<T> {
        serde_json::from_str(&self.checkpoint.take()?).ok()
    }

    pub fn set_checkpoint(&mut self, checkpoint: &impl Serialize) {
        self.checkpoint = serde_json::to_string(checkpoint).ok();
    }

    /// Forgets what was counted, as the file is about to be read from its start.
    pub fn restart(&mut self) {
        *self = Self::at_start(self.format);
    }
}

/// An importer would go wrong on altered state, so a checkpoint that holds anything private is dropped whole.
/// Every text in it is looked at, whatever its shape.
impl Redact for Bookmark {
    fn redact(&mut self, redactor: &Redactor) {
        let Bookmark {
            checkpoint,
            is_left_out,
            trouble,
            format: _,
            lines: _,
            bad_lines: _,
            yielded: _,
            is_recognised: _,
            needs_closer_look: _,
            is_to_be_thorough: _,
        } = self;
        if let Some(Trouble { message, cause: _ }) = trouble {
            redactor.apply(message);
        }
        let is_clean = |json: &str| serde_json::from_str(json).is_ok_and(|state| !has_hit(&state, redactor));
        checkpoint.take_if(|json| *is_left_out || !is_clean(json));
    }
}

fn has_hit(value: &Value, redactor: &Redactor) -> bool {
    match value {
        Value::String(text) => redactor.finds_anything_in(text),
        Value::Array(items) => items.iter().any(|item| has_hit(item, redactor)),
        Value::Object(fields) => {
            fields.iter().any(|(name, field)| redactor.finds_anything_in(name) || has_hit(field, redactor))
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn after_redaction(checkpoint: &Value) -> Option<Value> {
        let redactor = Redactor::new(&["ACME-[0-9]+".to_owned()], Vec::new()).unwrap();
        let mut bookmark = Bookmark::at_start(Format::GENERIC);
        bookmark.set_checkpoint(checkpoint);
        redactor.clean(bookmark).into_inner().take_checkpoint()
    }

    #[test]
    fn a_checkpoint_of_any_shape_is_dropped_if_it_holds_anything_private() {
        let harmless = json!({"rows": {"chat-1": u64::MAX}});
        assert_eq!(after_redaction(&harmless), Some(harmless));
        assert_eq!(after_redaction(&json!({"seen": [{"folder": "/work/ACME-12"}]})), None);
        assert_eq!(after_redaction(&json!({"rows": {"ACME-12": 4}})), None);
    }
}
