//! The session and the answers that flags give.

use super::args::{AnswerFlags, SessionFlags};
use crate::error::{Error, ErrorKind, Result};
use crate::plan::record::about_entries;
use crate::plan::{Answer, Answers, QuestionKind, Record};
use crate::project::Project;
use crate::text::typed::{Halves, halves};
use crate::text::yaml::Node;

impl SessionFlags {
    /// The flags go through the record's own reader, so both are checked alike.
    pub fn record(&self, project: &Project) -> Result<Record> {
        let as_usage = |error| Error { kind: ErrorKind::Usage, ..error };
        let mut record = Record::from_node(&self.as_node()).map_err(as_usage)?;
        self.check_ties(record.items().count())?;
        let typed = self.about.iter().map(|entry| stored_scope(project, entry));
        let about = about_entries(&Vec::from_iter(typed)).map_err(|error| as_usage(error.within("--about")))?;
        let replaces = list(&self.replaces, text).each(Node::text)?;
        for new in record.items_mut() {
            new.item.pinned = self.pin;
            new.about = about.clone();
            new.replaces = replaces.clone();
        }
        for file in record.files.iter_mut().flatten().chain(&mut record.key_files) {
            file.path = project.workspace.stored(&file.path);
        }
        Ok(record)
    }

    /// Fails if `--about` or `--replaces` would be lost, or if it is unclear which of the `items` replaces another.
    fn check_ties(&self, items: usize) -> Result<()> {
        if !self.about.is_empty() && items == 0 {
            return Err(Error::usage("--about needs an item to apply to")
                .hint("Add --decision, --pattern or --gotcha. In a record, give the item the key `about`."));
        }
        if !self.replaces.is_empty() && items != 1 {
            return Err(Error::usage(format!("--replaces needs exactly one new item, and the flags give {items}"))
                .hint("Give one --decision, --pattern or --gotcha. In a record, each item has the key `replaces`."));
        }
        Ok(())
    }

    /// The flags in the shape of a record's file.
    fn as_node(&self) -> Node {
        let next_steps =
            if self.clear_next_steps { Node::List(Vec::new()) } else { split_list(&self.next_step, "text", "context") };
        let state = map([
            ("phase", optional(&self.phase)),
            ("in_progress", optional(&self.in_progress)),
            ("blockers", optional(&self.blockers)),
            ("next_priority", optional(&self.next_priority)),
        ]);
        map([
            ("summary", optional(&self.summary)),
            ("decisions", split_list(&self.decision, "text", "rationale")),
            ("discoveries", list(&self.discovery, text)),
            ("patterns", list(&self.pattern, text)),
            ("gotchas", list(&self.gotcha, text)),
            ("retire", split_list(&self.retire, "text", "reason")),
            ("files", split_list(&self.file, "path", "note")),
            ("key_files", split_list(&self.key_file, "path", "role")),
            ("next_steps", next_steps),
            ("add_steps", split_list(&self.add_step, "text", "context")),
            ("done", list(&self.done, |step| text(halves(step).text))),
            ("retrospective", optional(&self.retrospective)),
            ("state", state),
            ("issues", split_list(&self.issue, "title", "status")),
            ("progress", list(&self.progress, text)),
            ("still_open", list(&self.still_open, text)),
            ("mood", optional(&self.mood)),
            ("title", optional(&self.title)),
            ("task", optional(&self.task)),
            ("agent", optional(&self.agent)),
            ("started", optional(&self.started)),
            ("ended", optional(&self.ended)),
            ("sid", optional(&self.sid)),
        ])
    }
}

/// Entries of `--about` with their paths as the brain stores them. Of a glob, that is the folder which it starts in.
fn stored_scope(project: &Project, typed: &str) -> String {
    let stored = |entry: &str| {
        let fixed_length = match entry.find(['*', '?', '{', '[']) {
            Some(wildcard) if !project.workspace.cwd.join(entry).exists() => {
                entry[..wildcard].rfind('/').map_or(0, |slash| slash + 1)
            }
            _ => entry.len(),
        };
        match entry.split_at(fixed_length) {
            ("", glob) => glob.to_owned(),
            (path, rest) => project.workspace.stored(path) + rest,
        }
    };
    typed.split(", ").map(stored).collect::<Vec<_>>().join(", ")
}

fn text(value: &str) -> Node {
    Node::Text(value.to_owned())
}

fn optional(value: &Option<String>) -> Node {
    value.as_deref().map_or(Node::Null, text)
}

fn map(entries: impl IntoIterator<Item = (&'static str, Node)>) -> Node {
    Node::Map(entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
}

/// A flag that was not given is null, as an empty list would clear the record's.
fn list(items: &[String], read: impl Fn(&str) -> Node) -> Node {
    if items.is_empty() { Node::Null } else { Node::List(items.iter().map(|item| read(item)).collect()) }
}

/// A list whose items may have two halves, which go under these keys.
fn split_list(items: &[String], text_key: &'static str, detail_key: &'static str) -> Node {
    list(items, |item| match halves(item) {
        Halves { text: first, detail: Some(second) } => map([(text_key, text(first)), (detail_key, text(second))]),
        Halves { detail: None, .. } => text(item),
    })
}

impl AnswerFlags {
    pub fn answers(&self) -> Answers {
        let given = [
            (QuestionKind::Migration, self.migrate.then_some("migrate").or(self.no_migrate.then_some("keep"))),
            (QuestionKind::DuplicateSid, self.on_duplicate.as_deref()),
            (QuestionKind::Contradiction, self.on_contradiction.as_deref()),
            (QuestionKind::Similar, self.on_similar.as_deref()),
            (QuestionKind::Outdated, self.on_outdated.as_deref()),
            (QuestionKind::StaleKeyFile, self.on_stale.as_deref()),
            (QuestionKind::Compaction, self.compact.then_some("compact").or(self.no_compact.then_some("keep"))),
            (QuestionKind::Secret, self.allow_secret.then_some("allow")),
        ];
        let mut answers = Answers::default();
        for (kind, word) in given {
            if let Some(answer) = word.and_then(Answer::from_word) {
                answers.always(kind, answer);
            }
        }
        answers
    }
}
