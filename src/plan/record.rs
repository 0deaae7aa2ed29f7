//! The session record: what prompts, flags, drafts and `--from` all produce.

use serde_json::{Map, Value, json};

use crate::document::session::{Details, ISSUE_STATUSES, Issue, MOODS};
use crate::document::{Fact, Field, Part};
use crate::error::{Error, Result};
use crate::text::time::{self, Time};
use crate::text::yaml;
use crate::text::yaml::{Fields, Node, one_of};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Record {
    pub summary: String,
    pub decisions: Vec<Fact>,
    pub discoveries: Vec<Fact>,
    pub patterns: Vec<Fact>,
    pub gotchas: Vec<Fact>,
    /// The item to retire as text, the reason as detail.
    pub retire: Vec<Fact>,
    /// `None` asks git.
    pub files: Option<Vec<Fact>>,
    /// Files that join those which git or `files` gives.
    pub references: Vec<Fact>,
    pub key_files: Vec<Fact>,
    /// `None` keeps the earlier steps; an empty list clears them.
    pub next_steps: Option<Vec<Fact>>,
    /// The steps were noted on the way, so they join the earlier ones.
    pub adds_steps: bool,
    pub retrospective: String,
    /// Identity and state. An empty value clears its field.
    pub fields: Vec<(Field, String)>,
    pub issues: Vec<Issue>,
    pub progress: Vec<Fact>,
    pub still_open: Vec<Fact>,
    pub details: Details,
    pub started: Option<Time>,
    pub ended: Option<Time>,
    pub sid: Option<String>,
    pub transcript: Option<String>,
    /// The user has seen what could be inferred for it, so what they took out must stay out.
    pub is_completed: bool,
    /// The session ended earlier, so the checkout says nothing of it and it yields to newer sessions.
    pub is_past: bool,
}

const KEYS: [&str; 25] = [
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

/// The keys of each list's items: the text, the detail if it has one, and `pinned` if it can be.
pub fn item_keys(list: &str) -> &'static [&'static str] {
    match list {
        "decisions" => &["text", "rationale", "pinned"],
        "patterns" | "gotchas" => &["text", "pinned"],
        "retire" => &["text", "reason"],
        "files" | "references" => &["path", "note"],
        "key_files" => &["path", "role"],
        "next_steps" => &["text", "context"],
        _ => &["text"],
    }
}

fn detail_key(keys: &[&'static str]) -> Option<&'static str> {
    keys.get(1).copied().filter(|key| *key != "pinned")
}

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
        let list = |name: &str| fields.get(name, |node| read_list(node, item_keys(name)));
        let facts = |name: &str| list(name).map(Option::unwrap_or_default);
        let moment = |name: &str| fields.get(name, |node| node.text()?.map(|text| time::parse(&text)).transpose());
        let title = read_title(&fields)?;
        Ok(Self {
            summary: fields.text("summary")?.unwrap_or_default(),
            decisions: facts("decisions")?,
            discoveries: facts("discoveries")?,
            patterns: facts("patterns")?,
            gotchas: facts("gotchas")?,
            retire: facts("retire")?,
            files: list("files")?,
            references: facts("references")?,
            key_files: facts("key_files")?,
            next_steps: list("next_steps")?,
            retrospective: fields.text("retrospective")?.unwrap_or_default(),
            fields: [read_fields(&fields, "identity", Part::Identity)?, read_fields(&fields, "state", Part::State)?]
                .concat(),
            issues: fields.get("issues", |node| node.each(read_issue))?,
            progress: facts("progress")?,
            still_open: facts("still_open")?,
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
            is_completed: false,
            is_past: false,
        })
    }

    /// The record as [`Self::parse`] reads it, without what is empty.
    pub fn to_json(&self) -> Value {
        let list = |name: &str, facts: &[Fact]| -> Value {
            facts.iter().map(|fact| write_fact(fact, item_keys(name))).collect()
        };
        let some = |name: &str, facts: &[Fact]| if facts.is_empty() { Value::Null } else { list(name, facts) };
        let text = |text: &str| json!(Some(text).filter(|text| !text.is_empty()));
        let mut record = json!({
            "summary": self.summary,
            "decisions": some("decisions", &self.decisions),
            "discoveries": some("discoveries", &self.discoveries),
            "patterns": some("patterns", &self.patterns),
            "gotchas": some("gotchas", &self.gotchas),
            "retire": some("retire", &self.retire),
            "files": self.files.as_ref().map(|facts| list("files", facts)),
            "references": some("references", &self.references),
            "key_files": some("key_files", &self.key_files),
            "next_steps": self.next_steps.as_ref().map(|facts| list("next_steps", facts)),
            "retrospective": text(&self.retrospective),
            "identity": self.fields_json(Part::Identity),
            "state": self.fields_json(Part::State),
            "issues": Some(&self.issues).filter(|issues| !issues.is_empty()),
            "progress": some("progress", &self.progress),
            "still_open": some("still_open", &self.still_open),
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
        let own = self.fields.iter().filter(|(field, _)| field.part() == part);
        let fields: Map<String, Value> = own.map(|(field, value)| (field.key().into(), json!(value))).collect();
        if fields.is_empty() { Value::Null } else { Value::Object(fields) }
    }

    pub fn field(&self, field: Field) -> Option<&str> {
        self.fields.iter().find(|(own, _)| *own == field).map(|(_, value)| value.as_str())
    }

    pub fn set_field(&mut self, field: Field, value: String) {
        self.fields.retain(|(own, _)| *own != field);
        self.fields.push((field, value));
    }

    /// Adds the lists of `later` to these, and takes its single values where it has them.
    pub fn absorb(&mut self, later: Record) {
        extend_or_clear(&mut self.files, later.files);
        extend_or_clear(&mut self.next_steps, later.next_steps);
        if !later.summary.is_empty() {
            self.summary = later.summary;
        }
        if !later.retrospective.is_empty() {
            self.retrospective = later.retrospective;
        }
        for (field, value) in later.fields {
            self.set_field(field, value);
        }
        self.decisions.extend(later.decisions);
        self.discoveries.extend(later.discoveries);
        self.patterns.extend(later.patterns);
        self.gotchas.extend(later.gotchas);
        self.retire.extend(later.retire);
        self.references.extend(later.references);
        self.key_files.extend(later.key_files);
        self.issues.extend(later.issues);
        self.progress.extend(later.progress);
        self.still_open.extend(later.still_open);
        self.details = later.details.or(std::mem::take(&mut self.details));
        self.started = later.started.or(self.started);
        self.ended = later.ended.or(self.ended);
        self.sid = later.sid.or(self.sid.take());
        self.transcript = later.transcript.or(self.transcript.take());
    }

    /// Every piece of the user's text, with the name of its field.
    pub fn texts_mut(&mut self) -> Vec<(&'static str, &mut String)> {
        // Every field is named, so that a new one cannot be overlooked. The two ids have rules of their own.
        let Record {
            summary,
            decisions,
            discoveries,
            patterns,
            gotchas,
            retire,
            files,
            references,
            key_files,
            next_steps,
            retrospective,
            fields,
            issues,
            progress,
            still_open,
            details,
            sid: _,
            transcript: _,
            started: _,
            ended: _,
            adds_steps: _,
            is_completed: _,
            is_past: _,
        } = self;
        let mut texts = vec![("summary", summary), ("retrospective", retrospective)];
        let lists = [
            ("decisions", Some(decisions)),
            ("discoveries", Some(discoveries)),
            ("patterns", Some(patterns)),
            ("gotchas", Some(gotchas)),
            ("retire", Some(retire)),
            ("files", files.as_mut()),
            ("references", Some(references)),
            ("key_files", Some(key_files)),
            ("next_steps", next_steps.as_mut()),
            ("progress", Some(progress)),
            ("still_open", Some(still_open)),
        ];
        for (name, facts) in lists {
            for fact in facts.into_iter().flatten() {
                texts.extend([(name, &mut fact.text), (name, &mut fact.detail)]);
            }
        }
        texts.extend(fields.iter_mut().map(|(field, value)| (field.key(), value)));
        for issue in issues {
            texts.push(("issues", &mut issue.title));
            texts.extend(issue.id.as_mut().map(|id| ("issues", id)));
        }
        let Details { title, task, agent, branch, mood: _, minutes: _ } = details;
        let details = [("title", title), ("task", task), ("agent", agent), ("branch", branch)];
        texts.extend(details.into_iter().filter_map(|(name, text)| Some((name, text.as_mut()?))));
        texts
    }
}

/// A later list adds to an earlier one, unless it is given as empty, which clears it.
fn extend_or_clear(list: &mut Option<Vec<Fact>>, later: Option<Vec<Fact>>) {
    match later {
        None => {}
        Some(later) if later.is_empty() => *list = Some(Vec::new()),
        Some(later) => list.get_or_insert_default().extend(later),
    }
}

/// Room for any agent's session id, and short enough for a heading.
const LONGEST_ID: usize = 100;

/// Whether `id` can go into a heading or a comment as it is.
pub fn is_plain_id(id: &str) -> bool {
    id.len() <= LONGEST_ID && !id.contains("--") && id.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:".contains(c))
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

fn read_mood(node: &Node) -> Result<Option<String>> {
    let Some(mood) = node.text()? else { return Ok(None) };
    Ok(Some(one_of("mood", &mood, &MOODS)?.to_owned()))
}

/// `None` if the list is not given, which is not the same as an empty one.
fn read_list(node: &Node, keys: &[&'static str]) -> Result<Option<Vec<Fact>>> {
    if *node == Node::Null {
        return Ok(None);
    }
    node.each(|item| read_fact(item, keys)).map(Some)
}

/// An item is a plain text, or a map with the [`item_keys`] of its list.
fn read_fact(node: &Node, keys: &[&'static str]) -> Result<Option<Fact>> {
    let Node::Map(_) = node else { return Ok(node.text()?.map(|text| Fact::new(text, ""))) };
    let fields = node.fields(keys)?;
    let text = fields
        .text(keys[0])?
        .ok_or_else(|| Error::new(format!("`{}` is missing", keys[0])).hint("Add it, or remove the item."))?;
    let detail = detail_key(keys).map(|key| fields.text(key)).transpose()?.flatten();
    Ok(Some(Fact {
        pinned: fields.get("pinned", Node::flag)?.unwrap_or(false),
        ..Fact::new(text, detail.unwrap_or_default())
    }))
}

fn write_fact(fact: &Fact, keys: &[&'static str]) -> Value {
    let detail_key = detail_key(keys).filter(|_| !fact.detail.is_empty());
    if detail_key.is_none() && !fact.pinned {
        return json!(fact.text);
    }
    let mut item = json!({ keys[0]: fact.text });
    if let Some(key) = detail_key {
        item[key] = json!(fact.detail);
    }
    if fact.pinned {
        item["pinned"] = json!(true);
    }
    item
}

fn read_issue(node: &Node) -> Result<Option<Issue>> {
    let Node::Map(_) = node else { return Ok(node.text()?.map(|title| Issue { title, status: "updated", id: None })) };
    let fields = node.fields(&["title", "status", "id"])?;
    let title =
        fields.text("title")?.ok_or_else(|| Error::new("`title` is missing").hint("Add it, or remove the issue."))?;
    let status = fields.text("status")?.map_or(Ok("updated"), |status| one_of("status", &status, &ISSUE_STATUSES))?;
    Ok(Some(Issue { title, status, id: fields.text("id")? }))
}

/// A value may be given as a list, which is joined into one line.
fn read_fields(record: &Fields, name: &str, part: Part) -> Result<Vec<(Field, String)>> {
    record.get(name, |node| {
        let fields = node.fields(&Field::of(part).iter().map(|field| field.key()).collect::<Vec<_>>())?;
        let mut values = Vec::new();
        for &field in Field::of(part) {
            let given =
                fields.get(field.key(), |node| (*node != Node::Null).then(|| node.each(Node::text)).transpose())?;
            values.extend(given.map(|texts| (field, texts.join(if part == Part::State { "; " } else { ", " }))));
        }
        Ok(values)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_survives_being_written_out() {
        let record = Record::parse(include_str!("../../templates/session.yaml")).unwrap();
        assert_eq!(Record::parse(&record.to_json().to_string()).unwrap(), record);
        assert_eq!(Record::parse(&serde_yaml::to_string(&record.to_json()).unwrap()).unwrap(), record);
    }

    #[test]
    fn an_unknown_key_names_the_nearest() {
        let error = Record::parse("summary: a\ndecisions: [{text: b, rational: c}]").unwrap_err();
        assert_eq!(error.message, "decisions: item 1: unknown key `rational`; did you mean `rationale`?");
    }
}
