//! Makes events from OpenCode's messages, in the shapes of both versions.

use std::path::Path;

use serde_json::Value;

use crate::agents::content::{count_of, input_of, items_of, patched_files, str_of, text_of};
use crate::agents::database::Keys;
use crate::agents::sink::{Outcome, Sink, TitleSource, key};
use crate::agents::tools::{files_used, of_server};
use crate::files::{repository_around, slashed};
use crate::transcript::{Body, Call, FileUse, Millis, Tokens, Usage};

/// How a title begins that no model has written yet.
const PLACEHOLDER_TITLES: [&str; 2] = ["New session - ", "Child session - "];

pub(super) struct Message {
    pub id: String,
    pub role: String,
    pub time: Millis,
    pub parts: Vec<Value>,
    pub wants_output: bool,
    data: Value,
}

impl Message {
    /// `role` and `time` are what its row says, if anything. Version 2 keeps the parts inside `data`.
    pub fn new(id: String, role: &str, time: Millis, mut data: Value) -> Self {
        let role = if role.is_empty() { str_of(&data["role"]) } else { role }.to_owned();
        let parts = data.get_mut("content").and_then(Value::as_array_mut).map(std::mem::take).unwrap_or_default();
        let time = data["time"]["created"].as_i64().unwrap_or(time);
        Self { id, role, time, parts, wants_output: false, data }
    }

    fn parts_of_type(&self, kind: &'static str) -> impl Iterator<Item = &Value> {
        self.parts.iter().filter(move |part| part["type"] == kind)
    }

    /// What the person typed, without the files and reminders that were put beside it.
    fn own_words(&self) -> String {
        let typed = std::iter::once(&self.data).chain(self.parts_of_type("text")).filter(|part| !is_injected(part));
        typed.filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n\n")
    }
}

fn is_injected(part: &Value) -> bool {
    part["synthetic"] == true || part["ignored"] == true
}

pub(super) struct Conversation {
    keys: Keys,
    has_messages: bool,
}

impl Conversation {
    pub fn begin(id: &str, directory: &str, created: Millis, sink: &mut Sink) -> Self {
        sink.cwd(Some(directory));
        sink.set_millis(Some(created));
        Self { keys: Keys::new(id), has_messages: false }
    }

    pub fn end(self, title: &str, sink: &mut Sink) {
        let is_placeholder = PLACEHOLDER_TITLES.iter().any(|start| title.starts_with(start));
        if self.has_messages && !is_placeholder {
            sink.untimed_title(TitleSource::Agent, title);
        }
    }

    pub fn add(&mut self, message: &Message, sink: &mut Sink) {
        self.has_messages = true;
        sink.set_millis(Some(message.time));
        sink.cwd(message.data["path"]["cwd"].as_str());
        sink.wants_output = message.wants_output;
        let moment = if message.time > 0 { message.time.to_string() } else { message.id.clone() };
        if message.role == "user" {
            let words = message.own_words();
            return sink.prompt(key(&[&self.keys.prompt(&moment, &words)]), &words);
        }
        let name = self.keys.message(&moment, &message.role);
        match message.role.as_str() {
            "assistant" => response(&name, message, sink),
            "shell" => own_command(&name, &message.data, sink),
            _ => {}
        }
        usage(&name, message, sink);
    }
}

fn response(name: &str, message: &Message, sink: &mut Sink) {
    // The summary that compaction writes only repeats the conversation.
    let is_summary = message.data["summary"] == true;
    let mut calls: Vec<Call> = Vec::new();
    for (number, part) in message.parts_of_type("tool").enumerate() {
        calls.push(call_in(key(&[name, "call", &number.to_string()]), part));
    }
    add_files_changed_by_commands(&mut calls, message, sink.session.cwd.as_deref().unwrap_or_default());

    let mut calls = calls.into_iter();
    let mut texts = 0;
    for part in &message.parts {
        if part["type"] == "text" && !is_summary && !is_injected(part) {
            texts += 1;
            sink.reply(key(&[name, "text", &texts.to_string()]), str_of(&part["text"]));
        } else if part["type"] == "tool"
            && let Some(call) = calls.next()
        {
            call_with_result(call, &part["state"], sink);
        }
    }
}

fn call_in(id: u64, part: &Value) -> Call {
    let tool = part["tool"].as_str().or(part["name"].as_str()).unwrap_or("tool");
    let arguments = &part["state"]["input"];
    let path = arguments["filePath"].as_str().or(arguments["path"].as_str());
    let files = if path.is_some() { files_used(tool, path) } else { patched_files(str_of(&arguments["patchText"])) };
    // The tools of an MCP server are named after it, and `brain` knows its own by the usual spelling.
    let name = tool.strip_prefix("brain_").map_or_else(|| tool.to_owned(), |own| of_server("brain", own));
    let input = match arguments["description"].as_str() {
        Some(description) if matches!(tool, "task" | "subagent") => description.to_owned(),
        _ => input_of(arguments),
    };
    Call { id, name, input, files }
}

/// OpenCode notes which files each response changed. Those that no tool names were changed by its last command.
fn add_files_changed_by_commands(calls: &mut [Call], message: &Message, cwd: &str) {
    let Some(command) = calls.iter().rposition(|call| call.command().is_some()) else { return };
    let notes = message.parts_of_type("patch").chain([&message.data["snapshot"]]);
    for file in notes.flat_map(|note| items_of(&note["files"])).filter_map(Value::as_str) {
        let is_same = |named: &str| Path::new(named).ends_with(file) || Path::new(file).ends_with(named);
        if !calls.iter().flat_map(Call::changed_files).any(is_same) {
            // Version 2 gives the path from the root of the repository.
            let whole = repository_around(Path::new(cwd)).map(|root| slashed(&root.join(file)));
            calls[command].files.push(FileUse::changed(whole.unwrap_or_else(|| file.to_owned())));
        }
    }
}

fn call_with_result(call: Call, state: &Value, sink: &mut Sink) {
    // Its arguments are still streaming.
    if state["status"] == "pending" || state["status"] == "streaming" {
        return;
    }
    let id = call.id;
    let has_bad_exit = state["metadata"]["exit"].as_i64().is_some_and(|code| code != 0);
    // A call of a tool that does not exist is recorded as a good call of `invalid`.
    let has_failed = state["status"] == "error" || has_bad_exit || call.name == "invalid";
    sink.call(id, call);
    sink.result(id, Outcome::failed_if(has_failed), || {
        let error = state["error"]["message"].as_str().map_or_else(|| text_of(&state["error"]), str::to_owned);
        let texts = [text_of(&state["output"]), text_of(&state["content"]), error];
        texts.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
    });
    for (question, labels) in items_of(&state["input"]["questions"]).iter().zip(items_of(&state["metadata"]["answers"]))
    {
        let labels: Vec<&str> = items_of(labels).iter().filter_map(Value::as_str).collect();
        sink.answer(&id.to_string(), question, &labels.join(", "));
    }
}

/// A command that the person ran from the prompt.
fn own_command(name: &str, data: &Value, sink: &mut Sink) {
    let id = key(&[name, "call"]);
    sink.call(id, Call { id, name: "shell".to_owned(), input: input_of(data), files: Vec::new() });
    let has_failed = data["exit"].as_i64().is_some_and(|code| code != 0);
    sink.result(id, Outcome::failed_if(has_failed), || text_of(&data["output"]));
}

/// A message repeats the tokens of its last step. Early versions put several steps into one message.
fn usage(name: &str, message: &Message, sink: &mut Sink) {
    let data = &message.data;
    let model = data["modelID"].as_str().or(data["model"]["id"].as_str()).unwrap_or("unknown");
    let mut steps: Vec<Tokens> = message.parts_of_type("step-finish").filter_map(tokens_in).collect();
    if steps.len() <= 1 {
        steps = Vec::from_iter(tokens_in(data).or(steps.pop()));
    }
    for (number, tokens) in steps.into_iter().enumerate() {
        let usage = Usage { model: model.to_owned(), tokens, ..Usage::default() };
        sink.push(key(&[name, "usage", &number.to_string()]), Body::Usage(usage));
    }
}

/// `None` if nothing was counted.
fn tokens_in(record: &Value) -> Option<Tokens> {
    let counts = &record["tokens"];
    let mut tokens = Tokens {
        input: count_of(&counts["input"]),
        output: count_of(&counts["output"]),
        cache_read: count_of(&counts["cache"]["read"]),
        cache_write: count_of(&counts["cache"]["write"]),
    };
    // Some versions count reasoning as part of the output too, which their total shows.
    let includes_reasoning = counts["total"] == tokens.prompt().saturating_add(tokens.output);
    if !includes_reasoning {
        tokens.output = tokens.output.saturating_add(count_of(&counts["reasoning"]));
    }
    (tokens != Tokens::default()).then_some(tokens)
}
