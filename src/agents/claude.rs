//! Claude Code: `projects/<dir>/<session>.jsonl`, with subagents in files of their own or inline.

use std::borrow::Cow;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Content, Session, Sink, input_of, key, text_of, value_of};
use crate::text::hash;
use crate::transcript::{Access, Body, Call, Tokens, Usage};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct State {
    /// The file is named after a subagent, so only its records name the session.
    needs_id: bool,
    is_warm_up: bool,
    /// Summaries by the record that they describe, which may be in another conversation.
    summaries: Vec<(String, String)>,
    last_uuid: String,
}

type Text<'a> = Option<Cow<'a, str>>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record<'a> {
    #[serde(rename = "type")]
    kind: Text<'a>,
    uuid: Text<'a>,
    session_id: Text<'a>,
    timestamp: Text<'a>,
    cwd: Text<'a>,
    git_branch: Text<'a>,
    is_sidechain: Option<bool>,
    is_meta: Option<bool>,
    is_compact_summary: Option<bool>,
    #[serde(borrow)]
    origin: Option<&'a RawValue>,
    #[serde(borrow)]
    message: Option<Message<'a>>,
    #[serde(borrow)]
    attachment: Option<Attachment<'a>>,
    summary: Text<'a>,
    leaf_uuid: Text<'a>,
    ai_title: Text<'a>,
    custom_title: Text<'a>,
}

#[derive(Deserialize)]
struct Message<'a> {
    id: Text<'a>,
    model: Text<'a>,
    #[serde(borrow, default)]
    content: Content<'a, Block<'a>>,
    usage: Option<Counts>,
}

#[derive(Deserialize)]
struct Block<'a> {
    #[serde(rename = "type")]
    kind: Text<'a>,
    text: Text<'a>,
    id: Text<'a>,
    name: Text<'a>,
    tool_use_id: Text<'a>,
    is_error: Option<bool>,
    #[serde(borrow)]
    input: Option<&'a RawValue>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Attachment<'a> {
    #[serde(rename = "type")]
    kind: Text<'a>,
    command_mode: Text<'a>,
    #[serde(borrow)]
    prompt: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Counts {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_creation: Option<Extras>,
    server_tool_use: Option<Extras>,
    speed: Option<String>,
    inference_geo: Option<String>,
}

#[derive(Deserialize)]
struct Extras {
    ephemeral_1h_input_tokens: Option<u64>,
    web_search_requests: Option<u64>,
}

const INJECTED: [&str; 12] = [
    "<local-command-",
    "<bash-stdout>",
    "<bash-stderr>",
    "<task-notification>",
    "<ide_",
    "<system-reminder>",
    "[Request interrupted by user",
    "<user-prompt-submit-hook>",
    "<session-start-hook>",
    "<teammate-message",
    "Caveat: The messages below",
    "This session is being continued from",
];

pub fn start(path: &Path, session: &mut Session) -> State {
    let parent = path.ancestors().find(|dir| dir.ends_with("subagents")).and_then(Path::parent);
    session.is_subagent = parent.is_some() || session.id.starts_with("agent-");
    if let Some(parent) = parent {
        session.id = crate::files::file_name(parent).to_owned();
    }
    State { needs_id: session.is_subagent && parent.is_none(), ..State::default() }
}

impl State {
    pub(super) fn holds_conversation(&self) -> bool {
        !self.summaries.is_empty()
    }

    pub(super) fn read(&mut self, record: Record, sink: &mut Sink) {
        if let Some(id) = record.session_id.as_deref().filter(|_| self.needs_id) {
            (sink.session.id, self.needs_id) = (id.to_owned(), false);
        }
        sink.by_subagent |= record.is_sidechain == Some(true);
        sink.at(record.timestamp.as_deref());
        sink.cwd(record.cwd.as_deref());
        sink.branch(record.git_branch.as_deref());
        let uuid = record.uuid.as_deref().or(record.timestamp.as_deref()).unwrap_or_default();
        if !uuid.is_empty() {
            uuid.clone_into(&mut self.last_uuid);
        }
        if let (Some(summary), Some(leaf)) = (&record.summary, &record.leaf_uuid) {
            self.summaries.push((leaf.to_string(), summary.to_string()));
        }
        if let Some(at) = self.summaries.iter().rposition(|(leaf, _)| *leaf == self.last_uuid) {
            sink.title(1, &self.summaries.remove(at).1);
        }
        for (rank, title) in [(2, &record.ai_title), (3, &record.custom_title)] {
            title.iter().for_each(|title| sink.title(rank, title));
        }
        let has_text = record
            .message
            .as_ref()
            .is_some_and(|message| !matches!(&message.content, Content::Blocks(blocks) if blocks.is_empty()));
        sink.session.is_recognised |= (has_text && record.kind.as_deref() == Some("user"))
            || matches!(record.kind.as_deref(), Some("summary" | "file-history-snapshot"));
        let by_person = || {
            let origin = value_of(record.origin);
            record.is_meta != Some(true)
                && record.is_compact_summary != Some(true)
                && origin["kind"].as_str().is_none_or(|kind| kind == "human")
        };
        match (record.kind.as_deref(), &record.message, &record.attachment) {
            (Some("user"), Some(message), _) => self.read_user(uuid, message, by_person(), sink),
            (Some("assistant"), Some(message), _) => self.read_assistant(uuid, message, sink),
            (_, _, Some(Attachment { kind: Some(kind), command_mode: Some(mode), prompt }))
                if kind == "queued_command" && mode == "prompt" =>
            {
                prompt_from(uuid, &text_of(&value_of(*prompt)), sink);
            }
            _ => {}
        }
    }

    fn read_user(&mut self, uuid: &str, message: &Message, by_person: bool, sink: &mut Sink) {
        let mut typed = |text: &str, sink: &mut Sink| {
            self.is_warm_up = sink.by_subagent && text == "Warmup";
            if by_person {
                prompt_from(uuid, text, sink);
            }
        };
        match &message.content {
            Content::Text(text) => typed(text, sink),
            Content::Blocks(blocks) => {
                for block in blocks {
                    match (&block.tool_use_id, &block.text) {
                        (Some(call), _) => sink.result(hash(&**call), block.is_error == Some(true), || {
                            without_reminders(&text_of(&value_of(block.content)))
                        }),
                        (None, Some(text)) => typed(text, sink),
                        (None, None) => {}
                    }
                }
            }
        }
    }

    fn read_assistant(&self, uuid: &str, message: &Message, sink: &mut Sink) {
        let model = message.model.as_deref().unwrap_or("unknown");
        if model == "<synthetic>" {
            return;
        }
        let id = message.id.as_deref().unwrap_or(uuid);
        // A side question replays its parent's responses under new record ids, so the response's id is the key.
        let reply = |text: &str, sink: &mut Sink| {
            if !(self.is_warm_up && sink.by_subagent) {
                sink.reply(key(&[id, text]), text);
            }
        };
        match &message.content {
            Content::Text(text) => reply(text, sink),
            Content::Blocks(blocks) => {
                for block in blocks {
                    match (block.kind.as_deref(), &block.text, &block.name) {
                        (Some("text"), Some(text), _) => reply(text, sink),
                        (Some("tool_use"), _, Some(name)) => {
                            let call_id = block.id.as_deref().unwrap_or(uuid);
                            sink.call(key(&[id, call_id, name]), call(call_id, name, block.input));
                        }
                        _ => {}
                    }
                }
            }
        }
        if let Some(counts) = &message.usage {
            sink.push(key(&["usage", id]), Body::Usage(counts.usage(model)));
        }
    }
}

fn call(id: &str, name: &str, input: Option<&RawValue>) -> Call {
    let input = value_of(input);
    let file = match name {
        "Read" => Some(("file_path", Access::Read)),
        "Write" | "Edit" | "MultiEdit" => Some(("file_path", Access::Changed)),
        "NotebookEdit" => Some(("notebook_path", Access::Changed)),
        _ => None,
    };
    let files = file.and_then(|(key, access)| Some((input[key].as_str()?.to_owned(), access)));
    Call { id: hash(id), name: name.to_owned(), input: input_of(&input), files: Vec::from_iter(files) }
}

impl Counts {
    fn usage(&self, model: &str) -> Usage {
        let counts =
            [self.input_tokens, self.output_tokens, self.cache_read_input_tokens, self.cache_creation_input_tokens];
        let [input, output, cache_read, cache_write] = counts.map(Option::unwrap_or_default);
        Usage {
            model: model.to_owned(),
            tokens: Tokens { input, output, cache_read, cache_write },
            cache_write_1h: self.cache_creation.as_ref().and_then(|split| split.ephemeral_1h_input_tokens).unwrap_or(0),
            fast: self.speed.as_deref() == Some("fast"),
            us_only: self.inference_geo.as_deref() == Some("us"),
            web_searches: self.server_tool_use.as_ref().and_then(|tools| tools.web_search_requests).unwrap_or(0),
        }
    }
}

fn between<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0.trim())
}

fn without_reminders(text: &str) -> String {
    ["system-reminder", "ide_opened_file", "ide_selection"]
        .iter()
        .fold(text.to_owned(), |text, tag| crate::transcript::echo::without_tag(&text, tag).into_owned())
}

fn prompt_from(uuid: &str, text: &str, sink: &mut Sink) {
    let stripped = if text.contains('<') { Cow::Owned(without_reminders(text)) } else { Cow::Borrowed(text) };
    let text = stripped.trim_start();
    let words = if text.starts_with("<command-") {
        between(text, "command-args")
            .filter(|args| !args.is_empty())
            .map(|args| format!("{} {args}", between(text, "command-name").unwrap_or_default()))
    } else if text.starts_with("<bash-input>") {
        between(text, "bash-input").map(|command| format!("! {command}"))
    } else {
        (!INJECTED.iter().any(|start| text.starts_with(start))).then(|| text.to_owned())
    };
    if let Some(words) = words {
        sink.prompt(key(&[uuid, &words]), &words);
    }
}
