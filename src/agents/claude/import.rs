//! Turns Claude Code's records into events.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::exchange::{Awaited, objection_in};
use super::prompts::{typed_words, without_reminders};
use super::records::{Attachment, Block, Content, Message, Record};
use super::responses::{Piece, Responses, Series};
use super::{NAME, SUBAGENT_PREFIX, SUBAGENTS_FOLDER, touched_file};
use crate::agents::content::{input_of, text_of, value_of};
use crate::agents::jsonl::Importer;
use crate::agents::sink::{ImportedSession, Outcome, Sink, TitleSource, key};
use crate::files::file_name;
use crate::text::hash;
use crate::transcript::{Body, Call, Extent, Usage};

const FIRST_WITH_FINAL_COUNTS: [u32; 3] = [2, 1, 75];

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    /// The file is named after a subagent, so only its records name the session.
    needs_id: bool,
    /// The last prompt only warmed up a subagent, whose reply says nothing.
    is_warm_up: bool,
    /// These wait for the record that they describe, which may be in another conversation.
    summaries: Vec<Summary>,
    last_uuid: String,
    awaited: Vec<Awaited>,
    responses: Responses,
}

#[derive(Serialize, Deserialize)]
struct Summary {
    /// The last record of the conversation that it sums up.
    leaf_uuid: String,
    text: String,
}

impl Importer for State {
    const AGENT: &'static str = NAME;
    type Record<'a> = Record<'a>;

    fn start(path: &Path, session: &mut ImportedSession) -> Self {
        let parent = path.ancestors().find(|folder| folder.ends_with(SUBAGENTS_FOLDER)).and_then(Path::parent);
        session.is_subagent = parent.is_some() || session.id.starts_with(SUBAGENT_PREFIX);
        if let Some(parent) = parent {
            session.id = file_name(parent).to_owned();
        }
        State { needs_id: session.is_subagent && parent.is_none(), ..State::default() }
    }

    fn read(&mut self, record: Record, sink: &mut Sink) -> serde_json::Result<()> {
        if self.needs_id
            && let Some(id) = record.session_id.as_deref()
        {
            sink.session.id = id.to_owned();
            self.needs_id = false;
        }
        sink.by_subagent |= record.is_sidechain == Some(true);
        sink.session.is_recognised |= has_known_shape(&record);
        sink.set_time(record.timestamp.as_deref());
        sink.cwd(record.cwd.as_deref());
        sink.branch(record.git_branch.as_deref());
        let uuid = record.uuid.as_deref().or(record.timestamp.as_deref()).unwrap_or_default();
        if !uuid.is_empty() {
            uuid.clone_into(&mut self.last_uuid);
        }
        self.read_titles(&record, sink);
        match (record.kind.as_deref(), &record.message, &record.attachment) {
            (Some("user"), Some(message), _) => self.read_user(uuid, &record, message, sink),
            (Some("assistant"), Some(message), _) => self.read_assistant(uuid, &record, message, sink),
            (Some("system"), _, _) if record.subtype.as_deref() == Some("compact_boundary") => {
                sink.push(key(&["compaction", uuid]), Body::Usage(Usage::unrecorded()));
            }
            (_, _, Some(attachment)) if is_queued_prompt(attachment) => {
                read_prompt(uuid, &text_of(&value_of(attachment.prompt)), sink);
            }
            _ => {}
        }
        Ok(())
    }

    fn holds_conversation(&self) -> bool {
        !self.summaries.is_empty()
    }
}

impl State {
    fn read_titles(&mut self, record: &Record, sink: &mut Sink) {
        if let (Some(text), Some(leaf_uuid)) = (&record.summary, &record.leaf_uuid) {
            self.summaries.push(Summary { leaf_uuid: leaf_uuid.to_string(), text: text.to_string() });
        }
        if let Some(at) = self.summaries.iter().rposition(|summary| summary.leaf_uuid == self.last_uuid) {
            sink.title(TitleSource::Summary, &self.summaries.remove(at).text);
        }
        if let Some(title) = &record.ai_title {
            sink.title(TitleSource::Agent, title);
        }
        if let Some(title) = &record.custom_title {
            sink.title(TitleSource::User, title);
        }
    }

    /// The user's role also carries the results of calls.
    fn read_user(&mut self, uuid: &str, record: &Record, message: &Message, sink: &mut Sink) {
        let blocks = match &message.content {
            Content::Text(text) => return self.read_user_text(uuid, record, text, sink),
            Content::Blocks(blocks) => blocks,
        };
        for block in blocks {
            if let Some(call_id) = block.tool_use_id.as_deref() {
                self.read_result(call_id, record, block, sink);
            } else if let Some(text) = &block.text {
                self.read_user_text(uuid, record, text, sink);
            }
        }
    }

    fn read_user_text(&mut self, uuid: &str, record: &Record, text: &str, sink: &mut Sink) {
        self.is_warm_up = sink.by_subagent && text == "Warmup";
        if is_by_person(record) {
            self.responses.hear_prompt();
            read_prompt(uuid, text, sink);
        }
    }

    fn read_result(&mut self, call_id: &str, record: &Record, block: &Block, sink: &mut Sink) {
        self.responses.hear_result();
        let text = || without_reminders(&text_of(&value_of(block.content)));
        let outcome = Outcome::failed_if(block.is_error == Some(true));
        sink.result(hash(call_id), outcome, text);
        let awaited = self.awaited.extract_if(.., |awaited| awaited.call_id == call_id).last();
        if outcome == Outcome::Failed {
            sink.objection(call_id, objection_in(&text()).unwrap_or_default());
        } else if let Some(awaited) = awaited {
            awaited.settle(&text(), &value_of(record.tool_use_result), sink);
        }
    }

    fn read_assistant(&mut self, uuid: &str, record: &Record, message: &Message, sink: &mut Sink) {
        let model = message.model.as_deref().unwrap_or("unknown");
        // Claude Code's own notices, which no model wrote.
        if model == "<synthetic>" {
            return;
        }
        // A side question replays its parent's responses under new record ids, so the response's id is the key.
        let id = message.id.as_deref().unwrap_or(uuid);
        let extent = if lacks_final_count(record, message) { Extent::Part } else { Extent::Response };
        let usage = message.usage.as_ref().map(|counts| Usage { extent, ..counts.usage(model) });
        let blocks = if let Content::Blocks(blocks) = &message.content { &blocks[..] } else { &[] };
        let calls_a_tool = blocks.iter().any(|block| block.kind.as_deref() == Some("tool_use"));
        let piece = Piece { id, uuid, request_id: record.request_id.as_deref(), usage: usage.as_ref(), calls_a_tool };
        let Some(series) = self.responses.place(&piece, sink) else { return };

        let is_heard = !(self.is_warm_up && sink.by_subagent);
        if let Content::Text(text) = &message.content
            && is_heard
        {
            sink.reply(series.key(key(&[id, text])), text);
        }
        for block in blocks {
            match (block.kind.as_deref(), &block.text) {
                (Some("text"), Some(text)) if is_heard => sink.reply(series.key(key(&[id, text])), text),
                (Some("tool_use"), _) => self.awaited.extend(read_call(series, id, uuid, block, sink)),
                _ => {}
            }
        }
        if let Some((usage, counts)) = usage.zip(message.usage.as_ref()) {
            series.count(id, usage, sink);
            for (position, advice) in counts.of_advisors().enumerate() {
                sink.push(series.key(key(&["advisor", id, &position.to_string()])), Body::Usage(advice));
            }
        }
    }
}

/// Early versions wrote most records while the response was still streaming, and never gave its final output.
fn lacks_final_count(record: &Record, message: &Message) -> bool {
    let is_early = |version: &str| {
        let numbers: Vec<u32> = version.split('.').map_while(|number| number.parse().ok()).collect();
        numbers.len() == FIRST_WITH_FINAL_COUNTS.len() && numbers[..] < FIRST_WITH_FINAL_COUNTS[..]
    };
    message.stop_reason.is_none() && record.version.as_deref().is_some_and(is_early)
}

fn read_prompt(uuid: &str, text: &str, sink: &mut Sink) {
    if let Some(words) = typed_words(text) {
        sink.prompt(key(&[uuid, &words]), &words);
    }
}

/// Returns the call if it waits for the person.
fn read_call(series: &mut Series, response_id: &str, uuid: &str, block: &Block, sink: &mut Sink) -> Option<Awaited> {
    let name = block.name.as_deref()?;
    let call_id = block.id.as_deref().unwrap_or(uuid);
    let arguments = value_of(block.input);
    let files = Vec::from_iter(touched_file(name, &arguments));
    let call = Call { id: hash(call_id), name: name.to_owned(), input: input_of(&arguments), files };
    sink.call(series.key(key(&[response_id, call_id, name])), call);
    Awaited::of_call(call_id, name, &arguments, sink)
}

/// Even a session that was closed at once has such a record.
fn has_known_shape(record: &Record) -> bool {
    match record.kind.as_deref() {
        Some("user") => record.message.as_ref().is_some_and(|message| !message.content.is_missing()),
        Some("summary" | "file-history-snapshot") => true,
        _ => false,
    }
}

fn is_by_person(record: &Record) -> bool {
    record.is_meta != Some(true)
        && record.is_compact_summary != Some(true)
        && value_of(record.origin)["kind"].as_str().is_none_or(|kind| kind == "human")
}

/// Whether it is a prompt that was typed while the agent was at work.
fn is_queued_prompt(attachment: &Attachment) -> bool {
    attachment.kind.as_deref() == Some("queued_command") && attachment.command_mode.as_deref() == Some("prompt")
}
