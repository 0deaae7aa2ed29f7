//! Records that are not saved yet.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::Home;
use crate::error::{Error, IoContext, Result};
use crate::plan::{Answers, Notes, Record, save};
use crate::repo::files::{self, Durability};
use crate::text::short_hash;
use crate::text::tree::Node;

const VERSION: u32 = 1;

pub struct Draft {
    home: Home,
    path: PathBuf,
}

impl Draft {
    /// What was typed for a save in the working tree at `root` and did not reach the brain.
    pub fn typed(home: &Home, root: &Path) -> Self {
        Self {
            home: home.clone(),
            path: home.drafts().join(format!("{}-typed.json", short_hash(files::slashed(root), 16))),
        }
    }

    pub fn read(&self) -> Result<Option<Record>> {
        let read = |node: Node| {
            let fields = node.fields(&["version", "record"])?;
            if fields.get("version", Node::number::<u32>)? > Some(VERSION) {
                return Err(Error::new("it was written by a newer version").hint("Upgrade brain."));
            }
            fields.get("record", Record::from_node)
        };
        files::read_tree(&self.path)?.map(read).transpose().map_err(|error| error.within(self.path.display()))
    }

    pub fn write(&self, record: &Record) -> Result<()> {
        let mut record = record.clone();
        save::scrub(&mut record, &Answers::default(), &mut Notes::default());
        self.home.create(&self.home.drafts())?;
        files::replace(
            &self.path,
            json!({"version": VERSION, "record": record.to_json()}).to_string().as_bytes(),
            Durability::Cached,
            &self.path,
        )
    }

    pub fn discard(&self) -> Result<()> {
        files::remove_if_present(&self.path).cannot("delete", &self.path)
    }
}
