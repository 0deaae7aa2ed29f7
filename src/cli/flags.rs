//! The session and the answers that flags give.

use super::args::{AnswerFlags, SessionFlags};
use super::interview;
use crate::error::{Error, Result};
use crate::plan::{Answers, Kind, Record};
use crate::project::Project;
use crate::text::yaml::Node;

impl SessionFlags {
    /// The flags go through the record's own reader, so both are checked alike.
    pub fn record(&self, project: &Project) -> Result<Record> {
        let text = |text: &str| Node::Text(text.to_owned());
        let one = |value: &Option<String>| value.as_deref().map_or(Node::Null, text);
        let map = |entries: Vec<(&str, Node)>| {
            Node::Map(entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
        };
        let list = |items: &[String], keys: Option<(&str, &str)>| {
            let item = |item: &String| match (keys, interview::halves(item)) {
                (Some((first, second)), (head, Some(detail))) => map(vec![(first, text(head)), (second, text(detail))]),
                _ => text(item),
            };
            if items.is_empty() { Node::Null } else { Node::List(items.iter().map(item).collect()) }
        };
        let state = [
            ("phase", &self.phase),
            ("in_progress", &self.in_progress),
            ("blockers", &self.blockers),
            ("next_priority", &self.next_priority),
        ];
        let mut record = Record::from_node(&map(vec![
            ("summary", one(&self.summary)),
            ("decisions", list(&self.decision, Some(("text", "rationale")))),
            ("discoveries", list(&self.discovery, None)),
            ("patterns", list(&self.pattern, None)),
            ("gotchas", list(&self.gotcha, None)),
            ("retire", list(&self.retire, Some(("text", "reason")))),
            ("files", list(&self.file, Some(("path", "note")))),
            ("key_files", list(&self.key_file, Some(("path", "role")))),
            (
                "next_steps",
                if self.clear_next_steps {
                    Node::List(Vec::new())
                } else {
                    list(&self.next_step, Some(("text", "context")))
                },
            ),
            ("retrospective", one(&self.retrospective)),
            ("state", map(state.map(|(key, value)| (key, one(value))).into())),
            ("issues", list(&self.issue, Some(("title", "status")))),
            ("progress", list(&self.progress, None)),
            ("still_open", list(&self.still_open, None)),
            ("mood", one(&self.mood)),
            ("title", one(&self.title)),
            ("task", one(&self.task)),
            ("agent", one(&self.agent)),
            ("started", one(&self.started)),
            ("ended", one(&self.ended)),
            ("sid", one(&self.sid)),
        ]))
        .map_err(|error| Error { kind: crate::error::ErrorKind::Usage, ..error })?;
        for fact in record.decisions.iter_mut().chain(&mut record.patterns).chain(&mut record.gotchas) {
            fact.pinned = self.pin;
        }
        for file in record.files.iter_mut().flatten().chain(&mut record.key_files) {
            file.text = project.workspace.stored(&file.text);
        }
        Ok(record)
    }
}

impl AnswerFlags {
    pub fn answers(&self) -> Answers {
        let either = |yes: bool, no: bool, answer| if yes { Some(answer) } else { no.then_some("keep") };
        let given = [
            (Kind::Migration, either(self.migrate, self.no_migrate, "migrate")),
            (Kind::DuplicateSid, self.on_duplicate.as_deref()),
            (Kind::Contradiction, self.on_contradiction.as_deref()),
            (Kind::Similar, self.on_similar.as_deref()),
            (Kind::StaleKeyFile, self.on_stale.as_deref()),
            (Kind::Compaction, either(self.compact, self.no_compact, "compact")),
            (Kind::Secret, self.allow_secret.then_some("allow")),
        ];
        let mut answers = Answers::default();
        for (kind, answer) in given.into_iter().filter_map(|(kind, answer)| Some((kind, answer?))) {
            answers.always(kind, answer);
        }
        answers
    }
}
