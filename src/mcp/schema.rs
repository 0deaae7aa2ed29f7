//! The tools as agents see them. One table gives both the schemas and the check of the arguments.

use rmcp::model::{MetaObject, Tool, ToolAnnotations};
use serde_json::{Map, Value, json};

use crate::document::session::{ISSUE_STATUSES, MOODS};
use crate::document::{Field, Part};
use crate::plan::record;

pub struct Spec {
    pub name: &'static str,
    description: &'static str,
    pub parameters: &'static [Parameter],
    effect: Effect,
}

#[derive(PartialEq)]
enum Effect {
    Reads,
    Adds,
    /// It can replace the brain's state and next steps.
    Replaces,
}

/// What a tool's `session_id` stands for.
pub enum SessionArgument {
    /// A session to look up.
    Subject,
    /// The calling session, to find the worktree for this one call.
    Reader,
    /// The calling session, whose draft and worktree count from now on.
    Author,
}

/// The name, whether it is required, its shape and its description.
pub struct Parameter(pub &'static str, pub bool, Shape, &'static str);

enum Shape {
    Text,
    Count,
    OneOf(&'static [&'static str]),
    /// A list of the session record.
    Items,
    Fields(Part),
    Issues,
    Answers,
}

use Shape::{Count, Items, OneOf, Text};

pub const FINDINGS: [&str; 8] =
    ["discovery", "gotcha", "pattern", "progress", "still_open", "issue_opened", "issue_updated", "issue_resolved"];
const TASK: Parameter = Parameter("task_id", false, Text, "A task's id; by default the branch's task");
const SESSION: Parameter = Parameter("session_id", false, Text, "This session's id, if the briefing gave one");
const LIMIT: Parameter = Parameter("limit", false, Count, "The most results, up to 20");
const BRAIN: Parameter = Parameter("brain", false, Text, "The brain's name, not a path, where the project has several");

pub const TOOLS: [Spec; 11] = [
    Spec {
        name: "get_briefing",
        description: "The project's identity, state, next steps, last session, and live decisions, patterns and gotchas, most useful first.",
        parameters: &[Parameter("budget", false, Count, "The most characters; 8000 by default"), BRAIN, SESSION],
        effect: Effect::Reads,
    },
    Spec {
        name: "get_session_history",
        description: "Earlier sessions of a task by any agent, each with its decisions and files, and what blocks the task. Without a task, the latest sessions.",
        parameters: &[TASK, SESSION],
        effect: Effect::Reads,
    },
    Spec {
        name: "search_sessions",
        description: "Searches the brain and all past sessions of this project. Give words, identifiers or \"quoted phrases\".",
        parameters: &[
            Parameter("query", true, Text, "What to look for"),
            Parameter("task_id", false, Text, "Only this task's sessions"),
            LIMIT,
            SESSION,
        ],
        effect: Effect::Reads,
    },
    Spec {
        name: "get_related_sessions",
        description: "Sessions about a topic, or like a given session; by default like this one.",
        parameters: &[
            Parameter("query", false, Text, "The topic"),
            Parameter("session_id", false, Text, "The session to compare with"),
            LIMIT,
        ],
        effect: Effect::Reads,
    },
    Spec {
        name: "recall",
        description: "The passages of one past session that answer a query.",
        parameters: &[
            Parameter("session_id", true, Text, "The `session` of a search result"),
            Parameter("query", true, Text, "What to look for"),
            LIMIT,
        ],
        effect: Effect::Reads,
    },
    Spec {
        name: "why",
        description: "The decisions, gotchas, sessions and commits behind a file or a recorded item.",
        parameters: &[Parameter("subject", true, Text, "A path, or words from an item"), SESSION],
        effect: Effect::Reads,
    },
    Spec {
        name: "log_decision",
        description: "Adds a decision to this session's draft. It enters the brain only with a confirmed save.",
        parameters: &[
            Parameter("decision", true, Text, "One sentence that stands alone"),
            Parameter("rationale", false, Text, "Why"),
            TASK,
            SESSION,
        ],
        effect: Effect::Adds,
    },
    Spec {
        name: "log_file_reference",
        description: "Notes in this session's draft that a file was discussed, modified or created.",
        parameters: &[
            Parameter("file_path", true, Text, "The file"),
            Parameter("action", false, OneOf(&["discussed", "modified", "created"]), "By default discussed"),
            Parameter("note", false, Text, "What about it"),
            TASK,
            SESSION,
        ],
        effect: Effect::Adds,
    },
    Spec {
        name: "log_finding",
        description: "Adds a finding, or an issue's status, to this session's draft.",
        parameters: &[
            Parameter("text", true, Text, "One sentence that stands alone, or the issue's title"),
            Parameter("kind", false, OneOf(&FINDINGS), "By default discovery"),
            TASK,
            SESSION,
        ],
        effect: Effect::Adds,
    },
    Spec {
        name: "preview_save",
        description: "Shows what saving this session would write: its draft plus what is given here. Writes nothing. Show the user the diff and questions; \
            to answer a question otherwise, call this again with `answers`. Invent nothing, and leave out what was not discussed.",
        parameters: &[
            Parameter("summary", false, Text, "Two or three sentences on what was accomplished"),
            Parameter("decisions", false, Items, "Beyond those already logged"),
            Parameter("discoveries", false, Items, "Findings that were not obvious"),
            Parameter("patterns", false, Items, "Conventions to follow from now on"),
            Parameter("gotchas", false, Items, "Constraints and traps"),
            Parameter("retire", false, Items, "Live items that no longer hold"),
            Parameter("key_files", false, Items, "Files that matter most, and why"),
            Parameter("next_steps", false, Items, "Replaces the whole list; leave out to keep it"),
            Parameter("still_open", false, Items, "What was left unfinished"),
            Parameter("retrospective", false, Text, "Friction, pivots and time sinks"),
            Parameter("state", false, Shape::Fields(Part::State), "Only the fields that change"),
            Parameter("identity", false, Shape::Fields(Part::Identity), "Only the fields that change"),
            Parameter("issues", false, Shape::Issues, "Issues worked on"),
            Parameter("mood", false, OneOf(&MOODS), "Only if it was evident"),
            Parameter("title", false, Text, "The episode's title"),
            Parameter("answers", false, Shape::Answers, "The user's answers to an earlier preview's questions"),
            TASK,
            SESSION,
            BRAIN,
        ],
        effect: Effect::Reads,
    },
    Spec {
        name: "confirm_save",
        description: "Writes exactly what a preview showed. Call it only after the user has agreed.",
        parameters: &[Parameter("preview_id", true, Text, "From preview_save")],
        effect: Effect::Replaces,
    },
];

fn object(properties: impl IntoIterator<Item = (&'static str, Value)>, required: &[&str]) -> Value {
    json!({"type": "object", "properties": properties.into_iter().collect::<Value>(), "required": required, "additionalProperties": false})
}

impl Parameter {
    fn schema(&self) -> (&'static str, Value) {
        let text = |name: &'static str| (name, json!({"type": if name == "pinned" { "boolean" } else { "string" }}));
        let list = |items: Value| json!({"type": "array", "items": items});
        let mut schema = match self.2 {
            Text => json!({"type": "string"}),
            Count => json!({"type": "integer", "minimum": 1}),
            OneOf(values) => json!({"type": "string", "enum": values}),
            Items => match record::item_keys(self.0) {
                [_] => list(json!({"type": "string"})),
                keys => list(object(keys.iter().copied().map(text), &keys[..1])),
            },
            Shape::Fields(part) => object(Field::of(part).iter().map(|field| text(field.key())), &[]),
            Shape::Issues => list(object(
                [text("title"), ("status", json!({"type": "string", "enum": ISSUE_STATUSES})), text("id")],
                &["title"],
            )),
            Shape::Answers => list(object(
                [
                    ("question", json!({"type": "string", "description": "Its `id`"})),
                    ("answer", json!({"type": "string", "description": "One of its `choices`"})),
                ],
                &["question", "answer"],
            )),
        };
        schema["description"] = self.3.into();
        (self.0, schema)
    }
}

impl Spec {
    /// Whether a person must agree to each call.
    pub fn needs_consent(&self) -> bool {
        self.effect == Effect::Replaces
    }

    pub fn session_argument(&self) -> SessionArgument {
        match self.name {
            "get_related_sessions" | "recall" => SessionArgument::Subject,
            "preview_save" => SessionArgument::Author,
            _ if self.effect == Effect::Reads => SessionArgument::Reader,
            _ => SessionArgument::Author,
        }
    }

    pub fn tool(&self) -> Tool {
        let required: Vec<&str> =
            self.parameters.iter().filter(|parameter| parameter.1).map(|parameter| parameter.0).collect();
        let schema: Map<String, Value> =
            serde_json::from_value(object(self.parameters.iter().map(Parameter::schema), &required))
                .expect("a schema is an object");
        let hints = ToolAnnotations::new()
            .read_only(self.effect == Effect::Reads)
            .destructive(self.effect == Effect::Replaces)
            .open_world(false);
        let tool = Tool::new(self.name, self.description, schema).with_annotations(hints);
        if !self.needs_consent() {
            return tool;
        }
        tool.with_meta(MetaObject(Map::from_iter([(super::consent::ALWAYS_ASK.to_owned(), Value::Bool(true))])))
    }
}
