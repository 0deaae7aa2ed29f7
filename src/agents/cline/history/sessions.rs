//! Turns a session of Cline 3 into events. Its folder holds a manifest, its messages, and those of each subagent.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use serde_json::Value;

use super::NAME;
use super::tools::{call_of, commands_in, listed};
use crate::agents::Sessions;
use crate::agents::checkpoint::Bookmark;
use crate::agents::content::{count_of, parsed, spoken_texts, text_of, value_of};
use crate::agents::reader::Outlet;
use crate::agents::rewritten::{Document, bytes_of};
use crate::agents::side_file;
use crate::agents::sink::{ImportedSession, Outcome, Sink, TitleSource, key};
use crate::files::file_name;
use crate::transcript::exchange::APPROVAL;
use crate::transcript::{Call, Extent, Tokens, Usage};

pub const SUFFIX: &str = ".messages.json";

/// A manifest that is still not whole after this long is damaged, and the messages are read without it.
const LONGEST_WRITE: Duration = Duration::from_secs(2);
/// When a task of Cline 2 is resumed, the session starts with a copy of it, and then this notice.
const END_OF_COPIED_TASK: &str = "Warning: this is a legacy conversation, which means tool names may have changed.";
/// What Cline sends when the person moves from planning to acting.
const PLAN_APPROVED: &str = "The user approved switching to act mode.";
/// Start the texts that Cline writes in the person's role.
const NOTICES: [&str; 4] = ["[SYSTEM]", "[TASK RESUMPTION]", "<hook_context", "<file_content "];

pub fn messages_in(folder: &Path) -> PathBuf {
    folder.join(format!("{}{SUFFIX}", file_name(folder)))
}

pub fn manifest_in(folder: &Path) -> PathBuf {
    folder.join(format!("{}.json", file_name(folder)))
}

/// Whether `path` has the session's own messages.
pub fn is_lead(path: &Path) -> bool {
    file_name(path).strip_suffix(SUFFIX) == path.parent().map(file_name)
}

pub fn read(path: &Path, bookmark: &mut Bookmark, outlet: &mut Outlet) -> io::Result<Sessions> {
    let folder = path.parent().unwrap_or(path);
    let manifest = side_file::json(&manifest_in(folder));
    let mut session = ImportedSession::new(NAME, file_name(folder));
    // Only the manifest says whether the project is excluded. Once it is whole, this file is read again.
    if manifest.is_null() && is_being_written(&manifest_in(folder)) {
        bookmark.is_recognised = true;
        return Ok(Sessions::Only(session));
    }
    let bytes = bytes_of(path)?;
    let document = Document::parse(&bytes, "messages");
    bookmark.restart();
    document.count_in(bookmark);

    session.is_subagent = !is_lead(path);
    session.origin = manifest["metadata"]["git"]["url"].as_str().map(str::to_owned);
    let mut events = Vec::new();
    let mut sink = Sink::new(&mut session, &mut events);
    sink.wants_output = outlet.wants_output_of(&bytes);
    sink.cwd(manifest["cwd"].as_str());
    sink.cwd(manifest["workspace_root"].as_str());
    sink.set_time(manifest["started_at"].as_str());
    sink.branch(manifest["metadata"]["git"]["branch"].as_str());

    let ends_copy = |record: &str| {
        record.contains(END_OF_COPIED_TASK) && {
            let message: Value = parsed(record).unwrap_or_default();
            texts_in(&message).any(|text| text.starts_with(END_OF_COPIED_TASK))
        }
    };
    let copied = document.records.iter().position(|record| ends_copy(record.get())).map_or(0, |last| last + 1);
    let mut conversation = Conversation { model: manifest["model"].as_str(), awaited: HashMap::new() };
    for (position, record) in document.records.iter().enumerate().skip(copied) {
        let message = value_of(Some(record));
        // A fork keeps the ids and times of the messages that it copies.
        let id = match (message["id"].as_str(), message["ts"].as_i64()) {
            (Some(id), Some(time)) => format!("{id} {time}"),
            _ => format!("{} {position}", file_name(path)),
        };
        sink.set_millis(message["ts"].as_i64());
        match message["role"].as_str() {
            Some("user") => conversation.read_user(&id, &message, &mut sink),
            Some("assistant") => conversation.read_assistant(&id, &message, &mut sink),
            _ => {}
        }
    }
    if let Some(title) = manifest["metadata"]["title"].as_str().and_then(typed_words) {
        sink.untimed_title(TitleSource::Agent, &title);
    }
    outlet.send(&session, &mut events);
    Ok(Sessions::Only(session))
}

fn is_being_written(path: &Path) -> bool {
    let modified = path.metadata().and_then(|metadata| metadata.modified());
    modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age < LONGEST_WRITE))
}

struct Conversation<'a> {
    /// The session's, for a response that names none.
    model: Option<&'a str>,
    /// The calls that have no result yet, by Cline's id.
    awaited: HashMap<String, Awaited>,
}

enum Awaited {
    Call(u64),
    /// One call runs several commands, and each has a result of its own.
    Commands(Vec<u64>),
    Answer {
        call: u64,
        question: Value,
    },
}

impl Conversation<'_> {
    fn read_user(&mut self, id: &str, message: &Value, sink: &mut Sink) {
        for block in listed(&message["content"]) {
            if let Some(awaited) = block["tool_use_id"].as_str().and_then(|call| self.awaited.remove(call)) {
                read_result(awaited, block, sink);
            }
        }
        if is_notice(message) {
            return;
        }
        let words: Vec<String> = texts_in(message).filter_map(typed_words).collect();
        let words = words.join("\n\n");
        // A prompt is given its id only as it is saved, so its time is what stays the same.
        let time = message["ts"].as_i64().map(|time| time.to_string());
        sink.prompt(key(&[NAME, time.as_deref().unwrap_or(id), &words]), &words);
    }

    fn read_assistant(&mut self, id: &str, message: &Value, sink: &mut Sink) {
        if !is_notice(message) {
            sink.reply(key(&[id, "reply"]), &texts_in(message).collect::<Vec<_>>().join("\n\n"));
        }
        for block in listed(&message["content"]).iter().filter(|block| block["type"] == "tool_use") {
            let call_id = block["id"].as_str().unwrap_or_default();
            self.awaited.insert(call_id.to_owned(), read_call(key(&[id, call_id]), block, sink));
        }
        let model = message["modelInfo"]["id"].as_str().or(self.model).unwrap_or("unknown");
        sink.counted(key(&[id, "usage"]), usage_of(message, model));
    }
}

fn texts_in(message: &Value) -> impl Iterator<Item = &str> {
    spoken_texts(&message["content"]).into_iter()
}

/// Whether Cline wrote the message itself: context from a hook, a reminder, or the summary of a compaction.
fn is_notice(message: &Value) -> bool {
    let metadata = &message["metadata"];
    let kind = metadata["kind"].as_str().unwrap_or_default();
    matches!(metadata["displayRole"].as_str(), Some("system" | "status" | "error"))
        || ["compaction", "reminder", "notice"].iter().any(|word| kind.contains(word))
}

/// The person's own words in a text of theirs.
fn typed_words(text: &str) -> Option<String> {
    static ADDED: LazyLock<Regex> = LazyLock::new(|| {
        let notices = r"(?s)<mode_notice>.*?</mode_notice>|<hook_context\b[^>]*>.*?</hook_context>";
        Regex::new(&format!(r"{notices}|</?user_(input|command)\b[^>]*>")).expect("the pattern is fixed")
    });
    let words = ADDED.replace_all(text, "");
    match words.trim() {
        words if words.is_empty() || NOTICES.iter().any(|notice| words.starts_with(notice)) => None,
        words if words.starts_with(PLAN_APPROVED) => Some(APPROVAL.to_owned()),
        words => Some(words.to_owned()),
    }
}

fn read_call(id: u64, block: &Value, sink: &mut Sink) -> Awaited {
    let tool = block["name"].as_str().unwrap_or("unknown");
    let arguments = &block["input"];
    if tool == "run_commands" {
        let mut ids = Vec::new();
        for (id, input) in (0..).map(|position| id.wrapping_add(position)).zip(commands_in(arguments)) {
            sink.call(id, Call { id, name: tool.to_owned(), input, files: Vec::new() });
            ids.push(id);
        }
        return Awaited::Commands(ids);
    }
    sink.call(id, call_of(id, tool, arguments));
    match tool {
        "ask_question" => return Awaited::Answer { call: id, question: arguments.clone() },
        "submit_and_exit" => sink.reply(key(&[&id.to_string(), "summary"]), &text_of(&arguments["summary"])),
        _ => {}
    }
    Awaited::Call(id)
}

fn read_result(awaited: Awaited, block: &Value, sink: &mut Sink) {
    // A result that is not a list is stored as JSON within a string.
    let decoded = block["content"].as_str().and_then(parsed::<Value>);
    let decoded = decoded.filter(|result| result.get("success").or(result.get("error")).is_some());
    let results = listed(decoded.as_ref().unwrap_or(&block["content"]));
    let mut report = |call: u64, results: &[Value]| {
        let all_failed = !results.is_empty() && results.iter().all(|result| result["success"] == false);
        let outcome = Outcome::failed_if(all_failed || block["is_error"] == true);
        sink.result(call, outcome, || results.iter().map(output_of).collect::<Vec<_>>().join("\n"));
    };
    match awaited {
        Awaited::Commands(calls) if calls.len() == results.len() => {
            for (call, result) in calls.into_iter().zip(results.chunks(1)) {
                report(call, result);
            }
        }
        Awaited::Commands(calls) => calls.into_iter().for_each(|call| report(call, results)),
        Awaited::Answer { call, question } if block["is_error"] != true => {
            sink.answer(&call.to_string(), &question, &text_of(&block["content"]));
        }
        Awaited::Call(call) | Awaited::Answer { call, .. } => report(call, results),
    }
}

fn output_of(result: &Value) -> String {
    let printed = text_of(&result["result"]);
    if printed.trim().is_empty() { text_of(result) } else { printed }
}

fn usage_of(message: &Value, model: &str) -> Usage {
    let count = |name: &str| count_of(&message["metrics"][name]);
    let (cache_read, cache_write) = (count("cacheReadTokens"), count("cacheWriteTokens"));
    let input = count("inputTokens");
    let tokens = Tokens { input, output: count("outputTokens"), cache_read, cache_write }.without_cached_input();
    // Cline leaves reasoning out of the output, and keeps no count of it. Only Claude never reasons unseen.
    let shows_reasoning = listed(&message["content"]).iter().any(|block| text_of(&block["type"]).contains("thinking"));
    let extent = if model.contains("claude") && !shows_reasoning { Extent::Response } else { Extent::Part };
    Usage { model: model.to_owned(), tokens, extent, ..Usage::default() }
}
