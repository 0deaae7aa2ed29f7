//! Turns a Gemini chat into events. A chat is one JSON object, or a log of messages and of changes to them.
//!
//! Every message that was ever written is kept, as rewound and compressed turns were still paid for.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::copies::{Kind, Listed};
use super::{CHATS_FOLDER, NAME, touched_file};
use crate::agents::content::{input_of, items_of, text_of};
use crate::agents::jsonl::Importer;
use crate::agents::sink::{ImportedSession, Outcome, Sink, TitleSource, key};
use crate::files::file_name;
use crate::identity::Place;
use crate::text::sha256;
use crate::transcript::echo::without_tag;
use crate::transcript::{Access, Body, Call, Tokens, Usage};

/// Marks the summary that compression puts in place of earlier turns.
const SUMMARY_TAG: &str = "<state_snapshot>";
/// The reply that compression makes up to follow its summary.
const ACKNOWLEDGEMENT: &str = "Got it. Thanks for the additional context!";

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    listed: Listed,
    /// The last message was a summary.
    follows_summary: bool,
}

impl Importer for State {
    const AGENT: &'static str = NAME;
    type Record<'a> = Value;

    fn start(path: &Path, session: &mut ImportedSession) -> Self {
        let Some(chats) = path.ancestors().find(|folder| folder.ends_with(CHATS_FOLDER)) else {
            return State::default();
        };
        if let Some(parent) = path.parent().filter(|parent| *parent != chats) {
            session.id = file_name(parent).to_owned();
            session.is_subagent = true;
        }
        session.cwd = project_root(chats.parent().unwrap_or(chats));
        State::default()
    }

    fn read(&mut self, record: Value, sink: &mut Sink) -> serde_json::Result<()> {
        if record.get("$rewindTo").is_some() {
            return Ok(());
        }
        if let Some(patch) = record.get("$patch") {
            self.read_patch(patch, sink);
        } else if record.get("id").is_some() {
            self.read_message(&record, sink);
        } else {
            self.read_header(record.get("$set").unwrap_or(&record), sink);
        }
        Ok(())
    }
}

/// The project that Gemini's `folder` stands for. A file in it says so, or else the list of all projects does.
fn project_root(folder: &Path) -> Option<String> {
    if let Ok(root) = fs::read_to_string(folder.join(".project_root")) {
        return Some(root.trim().to_owned());
    }
    let registry = fs::read(folder.parent()?.with_file_name("projects.json")).ok()?;
    let registry: Value = serde_json::from_slice(&registry).ok()?;
    let name = file_name(folder);
    let (root, _) =
        registry["projects"].as_object()?.iter().find(|(root, slug)| *slug == name || sha256(root) == name)?;
    Some(root.clone())
}

impl State {
    /// Facts about the chat, which may include all of its messages.
    fn read_header(&mut self, header: &Value, sink: &mut Sink) {
        if !sink.session.is_subagent
            && let Some(id) = header["sessionId"].as_str()
        {
            sink.session.id = id.to_owned();
        }
        sink.set_time(header["startTime"].as_str());
        if let Some(hash) = header["projectHash"].as_str() {
            sink.cwd(Some(&Place::cwd_by_hash(hash)));
        }
        if let Some(summary) = header["summary"].as_str() {
            sink.title(TitleSource::Agent, summary);
        }
        let Some(messages) = header["messages"].as_array() else { return };
        for message in messages {
            self.read_message(message, sink);
        }
        let kept = keys_of(messages.iter().map(|message| &message["id"]), sink);
        self.remove(|key| !kept.contains(&key), sink);
    }

    fn read_patch(&mut self, patch: &Value, sink: &mut Sink) {
        let removed = keys_of(items_of(&patch["removeIds"]).iter(), sink);
        let kept = patch["orderIds"].as_array().map(|ids| keys_of(ids.iter(), sink));
        if !removed.is_empty() || kept.is_some() {
            self.remove(|key| removed.contains(&key) || kept.as_ref().is_some_and(|kept| !kept.contains(&key)), sink);
        }
    }

    /// The messages that are gone stay archived, and their copies do not.
    fn remove(&mut self, is_gone: impl Fn(u64) -> bool, sink: &mut Sink) {
        for copy in self.listed.remove(is_gone) {
            sink.push(copy, Body::Withdrawn);
        }
    }

    fn read_message(&mut self, message: &Value, sink: &mut Sink) {
        sink.set_time(message["timestamp"].as_str());
        sink.session.is_recognised |= message.get("content").is_some();
        let Some(role @ ("user" | "gemini")) = message["type"].as_str() else { return };
        let message_id = full_id(&message["id"], sink);
        let message_key = key(&[&message_id]);
        let texts = shown_texts(message);
        let has_tokens = message["tokens"].is_object();
        let is_summary = role == "user" && texts.iter().any(|text| text.contains(SUMMARY_TAG));
        let follows_summary = std::mem::replace(&mut self.follows_summary, is_summary);

        let words = if role == "user" { typed_words(texts).unwrap_or_default() } else { texts.concat() };
        let kind = match is_summary {
            true => Kind::Summary,
            false if has_tokens || message["model"].is_string() => Kind::Response,
            false => Kind::Other,
        };
        self.listed.add(message_key, key(&[role, words.trim()]), kind);
        if is_summary {
            sink.push(key(&[&message_id, "usage"]), Body::Usage(Usage::unrecorded()));
        }
        if role == "user" {
            sink.prompt(message_key, &words);
        } else if kind != Kind::Response && (follows_summary || words == ACKNOWLEDGEMENT) {
            return sink.push(message_key, Body::Withdrawn);
        } else {
            sink.reply(message_key, &words);
        }
        for (position, call) in items_of(&message["toolCalls"]).iter().enumerate() {
            let call_id = call["id"].as_str().map_or_else(|| position.to_string(), str::to_owned);
            read_call(key(&[&message_id, &call_id, "call"]), call, sink);
        }
        if has_tokens {
            sink.push(key(&[&message_id, "usage"]), Body::Usage(usage_of(message)));
        }
    }
}

/// A message's id together with its session's.
fn full_id(id: &Value, sink: &Sink) -> String {
    format!("{} {id}", sink.session.id)
}

fn keys_of<'a>(ids: impl Iterator<Item = &'a Value>, sink: &Sink) -> HashSet<u64> {
    ids.map(|id| key(&[&full_id(id, sink)])).collect()
}

/// The parts of a message that the person saw, without the model's thoughts.
fn shown_texts(message: &Value) -> Vec<&str> {
    let content = message.get("displayContent").filter(|shown| !shown.is_null()).unwrap_or(&message["content"]);
    let parts = content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice);
    let spoken = parts.iter().filter(|part| part["thought"] != true);
    spoken.filter_map(|part| part.as_str().or(part["text"].as_str())).collect()
}

/// The person's own words among the parts of a prompt. A command to Gemini CLI has none.
fn typed_words(mut texts: Vec<&str>) -> Option<String> {
    texts.retain(|text| !text.trim_start().starts_with("<session_context>") && !text.contains(SUMMARY_TAG));
    let joined = texts.join("\n");
    let prompt = without_tag(&joined, "hook_context");
    let words = prompt.split("--- Content from referenced files ---").next().unwrap_or_default().trim();
    (!is_command(words) && !words.starts_with("<hook_context>")).then(|| words.to_owned())
}

/// `/help` is a command, but `/etc/hosts` is a path.
fn is_command(prompt: &str) -> bool {
    let first_word = prompt.split(' ').next().unwrap_or_default();
    first_word.starts_with('?') || first_word.strip_prefix('/').is_some_and(|name| !name.contains('/'))
}

fn read_call(id: u64, call: &Value, sink: &mut Sink) {
    let name = call["name"].as_str().unwrap_or("unknown");
    let arguments = &call["args"];
    let is_cancelled = call["status"] == "cancelled";
    let file = touched_file(name, arguments).filter(|file| !(is_cancelled && file.access == Access::Changed));
    sink.call(id, Call { id, name: name.to_owned(), input: input_of(arguments), files: Vec::from_iter(file) });

    let output = without_tag(&text_of(&call["result"]), "hook_context").into_owned();
    let has_failed = super::has_failing_exit_code(&output) || call["status"] == "error";
    sink.result(id, Outcome::failed_if(has_failed), || output.clone());
    if !has_failed {
        read_exchange(&id.to_string(), name, arguments, &output, sink);
    }
}

/// What passes between Gemini CLI and the person through tools: questions and plans.
fn read_exchange(call_id: &str, tool: &str, arguments: &Value, output: &str, sink: &mut Sink) {
    match tool {
        "ask_user" => {
            let result: Value = serde_json::from_str(output).unwrap_or_default();
            for (position, question) in items_of(&arguments["questions"]).iter().enumerate() {
                sink.answer(call_id, question, &text_of(&result["answers"][position.to_string()]));
            }
        }
        "write_file" if is_plan_file(output) => sink.plan(call_id, &text_of(&arguments["content"])),
        "exit_plan_mode" if output.starts_with("Plan approved") => sink.approval(call_id),
        "exit_plan_mode" => {
            let feedback = output.strip_prefix("Plan rejected. User feedback: ").unwrap_or_default();
            sink.objection(call_id, feedback.split("\n\nThe plan is stored at").next().unwrap_or_default());
        }
        _ => {}
    }
}

/// Plans are written into Gemini's own folder. The call may give only a name, but its result has the whole path.
fn is_plan_file(result: &str) -> bool {
    let first_line = result.lines().next().unwrap_or_default().replace('\\', "/");
    first_line.contains(".gemini/tmp/") && first_line.contains("/plans/")
}

fn usage_of(message: &Value) -> Usage {
    let count = |name: &str| message["tokens"][name].as_u64().unwrap_or(0);
    let tokens = Tokens {
        input: count("input").saturating_sub(count("cached")).saturating_add(count("tool")),
        output: count("output").saturating_add(count("thoughts")),
        cache_read: count("cached"),
        cache_write: 0,
    };
    Usage { model: message["model"].as_str().unwrap_or("unknown").to_owned(), tokens, ..Usage::default() }
}
