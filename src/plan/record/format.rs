//! A record as YAML or JSON, which is how users write one and how drafts are stored.

use serde_json::{Map, Value, json};

use super::{Record, is_plain_id, lists};
use crate::document::session::Details;
use crate::document::{Field, FieldValue, Issue, IssueStatus, ItemKind, Mood, Part};
use crate::error::{Error, Result};
use crate::text::yaml::{Fields, Node, one_of};
use crate::text::{time, yaml};

const KEYS: [&str; 27] = [
    "summary",
    "decisions",
    "discoveries",
    "patterns",
    "gotchas",
    "retire",
    "files",
    "references",
    "key_files",
    "next_steps",
    "add_steps",
    "done",
    "retrospective",
    "identity",
    "state",
    "issues",
    "progress",
    "still_open",
    "mood",
    "title",
    "episode_title",
    "task",
    "agent",
    "started",
    "ended",
    "sid",
    "transcript",
];

impl Record {
    pub fn parse(text: &str) -> Result<Self> {
        let node = yaml::parse(text)?;
        match yaml::lost_to_comment(text, &node) {
            Some((line, lost)) => {
                Err(Error::new(format!("line {line}: YAML takes `{lost}` for a comment, and would drop it"))
                    .hint("Put the text in quotes. For a real comment, put a space after the `#`."))
            }
            None => Self::from_node(&node),
        }
    }

    pub fn from_node(node: &Node) -> Result<Self> {
        let fields = node.fields(&KEYS)?;
        let moment = |name: &str| fields.get(name, |node| node.text()?.map(|text| time::parse(&text)).transpose());
        let title = read_title(&fields)?;
        Ok(Self {
            summary: fields.text("summary")?.unwrap_or_default(),
            decisions: lists::DECISIONS.read_items(&fields, ItemKind::Decision)?,
            discoveries: lists::DISCOVERIES.read(&fields)?.unwrap_or_default(),
            patterns: lists::PATTERNS.read_items(&fields, ItemKind::Pattern)?,
            gotchas: lists::GOTCHAS.read_items(&fields, ItemKind::Gotcha)?,
            retire: lists::RETIRE.read(&fields)?.unwrap_or_default(),
            files: lists::FILES.read(&fields)?,
            references: lists::REFERENCES.read(&fields)?.unwrap_or_default(),
            key_files: lists::KEY_FILES.read(&fields)?.unwrap_or_default(),
            next_steps: lists::NEXT_STEPS.read_steps(&fields)?,
            add_steps: lists::ADD_STEPS.read(&fields)?.unwrap_or_default(),
            done: lists::DONE.read(&fields)?.unwrap_or_default(),
            retrospective: fields.text("retrospective")?.unwrap_or_default(),
            fields: [read_fields(&fields, "identity", Part::Identity)?, read_fields(&fields, "state", Part::State)?]
                .concat(),
            issues: fields.get("issues", |node| node.each(read_issue))?,
            progress: lists::PROGRESS.read(&fields)?.unwrap_or_default(),
            still_open: lists::STILL_OPEN.read(&fields)?.unwrap_or_default(),
            details: Details {
                title,
                mood: fields.get("mood", read_mood)?,
                task: fields.text("task")?,
                agent: fields.text("agent")?,
                ..Details::default()
            },
            started: moment("started")?,
            ended: moment("ended")?,
            sid: fields.get("sid", read_id)?,
            transcript: fields.get("transcript", read_id)?,
            adds_steps: false,
            done_in_draft: Vec::new(),
            carried_steps: Vec::new(),
            is_completed: false,
            is_past: false,
        })
    }

    /// The record as [`Self::parse`] reads it, without what is empty.
    pub fn to_json(&self) -> Value {
        let unless_empty = |list: Value| if list == json!([]) { Value::Null } else { list };
        let mut record = json!({
            "summary": self.summary,
            "decisions": unless_empty(lists::DECISIONS.write_items(&self.decisions)),
            "discoveries": unless_empty(lists::DISCOVERIES.write(&self.discoveries)),
            "patterns": unless_empty(lists::PATTERNS.write_items(&self.patterns)),
            "gotchas": unless_empty(lists::GOTCHAS.write_items(&self.gotchas)),
            "retire": unless_empty(lists::RETIRE.write(&self.retire)),
            "files": self.files.as_ref().map(|files| lists::FILES.write(files)),
            "references": unless_empty(lists::REFERENCES.write(&self.references)),
            "key_files": unless_empty(lists::KEY_FILES.write(&self.key_files)),
            "next_steps": self.next_steps.as_ref().map(|steps| lists::NEXT_STEPS.write(steps)),
            "add_steps": unless_empty(lists::ADD_STEPS.write(&self.add_steps)),
            "done": unless_empty(lists::DONE.write(&self.done)),
            "retrospective": Some(&self.retrospective).filter(|text| !text.is_empty()),
            "identity": self.fields_json(Part::Identity),
            "state": self.fields_json(Part::State),
            "issues": unless_empty(json!(self.issues)),
            "progress": unless_empty(lists::PROGRESS.write(&self.progress)),
            "still_open": unless_empty(lists::STILL_OPEN.write(&self.still_open)),
            "mood": self.details.mood,
            "title": self.details.title,
            "task": self.details.task,
            "agent": self.details.agent,
            "started": self.started.as_ref().map(time::stamp),
            "ended": self.ended.as_ref().map(time::stamp),
            "sid": self.sid,
            "transcript": self.transcript,
        });
        if let Value::Object(record) = &mut record {
            record.retain(|_, value| !value.is_null());
        }
        record
    }

    fn fields_json(&self, part: Part) -> Value {
        let own = self.fields.iter().filter(|set| set.field.part() == part);
        let fields: Map<String, Value> = own.map(|set| (set.field.key().into(), json!(set.value))).collect();
        if fields.is_empty() { Value::Null } else { Value::Object(fields) }
    }
}

fn read_id(node: &Node) -> Result<Option<String>> {
    match node.text()? {
        Some(id) if !is_plain_id(&id) || !crate::privacy::secrets::find(&id).is_empty() => {
            Err(Error::new("it is not a plain identifier")
                .hint("Use up to 100 letters, digits, dots and single hyphens, as in 20260130-1412."))
        }
        id => Ok(id),
    }
}

fn read_title(record: &Fields) -> Result<Option<String>> {
    match (record.text("title")?, record.text("episode_title")?) {
        (Some(title), Some(episode_title)) if title != episode_title => {
            Err(Error::new("`title` and `episode_title` differ").hint("They are one setting; keep one of them."))
        }
        (title, episode_title) => Ok(title.or(episode_title)),
    }
}

fn read_mood(node: &Node) -> Result<Option<Mood>> {
    let Some(mood) = node.text()? else { return Ok(None) };
    Ok(Some(Mood::named(one_of("mood", &mood, &Mood::standard_words())?)))
}

fn read_issue(node: &Node) -> Result<Option<Issue>> {
    let Node::Map(_) = node else { return Ok(node.text()?.map(|title| Issue::new(title, IssueStatus::default()))) };
    let fields = node.fields(&["title", "status", "id"])?;
    let title =
        fields.text("title")?.ok_or_else(|| Error::new("`title` is missing").hint("Add it, or remove the issue."))?;
    let status = match fields.text("status")? {
        Some(word) => IssueStatus::named(one_of("status", &word, &IssueStatus::ALL.map(IssueStatus::word))?),
        None => None,
    };
    Ok(Some(Issue { title, status: status.unwrap_or_default(), id: fields.text("id")? }))
}

/// A value may be given as a list, which is joined into one line.
fn read_fields(record: &Fields, name: &str, part: Part) -> Result<Vec<FieldValue>> {
    record.get(name, |node| {
        let fields = node.fields(&Field::of(part).iter().map(|field| field.key()).collect::<Vec<_>>())?;
        let mut values = Vec::new();
        for &field in Field::of(part) {
            let given =
                fields.get(field.key(), |node| (*node != Node::Null).then(|| node.each(Node::text)).transpose())?;
            let between = if part == Part::State { "; " } else { ", " };
            values.extend(given.map(|texts| FieldValue::new(field, texts.join(between))));
        }
        Ok(values)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_survives_being_written_out() {
        let record = Record::parse(include_str!("../../../templates/session.yaml")).unwrap();
        assert_eq!(Record::parse(&record.to_json().to_string()).unwrap(), record);
        assert_eq!(Record::parse(&serde_yaml::to_string(&record.to_json()).unwrap()).unwrap(), record);
    }

    #[test]
    fn an_unknown_key_names_the_nearest() {
        let error = Record::parse("summary: a\ndecisions: [{text: b, rational: c}]").unwrap_err();
        assert_eq!(error.message, "decisions: item 1: unknown key `rational`; did you mean `rationale`?");
    }
}
