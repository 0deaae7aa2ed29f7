//! Turns what a task showed the person into events.

use std::cell::LazyCell;

use serde::Deserialize;
use serde_json::{Value, json};

use super::super::tools::call_of;
use super::billing::tokens_of;
use super::sent::{self, COMMAND_TOOL, Request};
use super::{SENT_FILE, Task};
use crate::agents::content::{items_of, parsed, text_of};
use crate::agents::rewritten::{Document, bytes_of};
use crate::agents::side_file;
use crate::agents::sink::{Outcome, Sink, key};
use crate::transcript::{Body, Call, Extent, Millis, Usage};

const REQUEST: &str = "api_req_started";

/// Something that the agent said, or asked.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message {
    ts: Millis,
    say: Option<String>,
    ask: Option<String>,
    text: Option<String>,
    /// It is still streaming.
    partial: Option<bool>,
    #[serde(default)]
    model_info: Value,
}

impl Message {
    fn kind(&self) -> &str {
        self.say.as_deref().or(self.ask.as_deref()).unwrap_or_default()
    }

    fn text(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }

    /// Many kinds have JSON as their text.
    fn details(&self) -> Value {
        parsed(self.text()).unwrap_or_default()
    }
}

/// Returns how many messages were not understood.
pub fn read(task: &Task, document: &Document, sink: &mut Sink) -> u64 {
    let mut messages: Vec<Message> = document.records.iter().filter_map(|record| parsed(record.get())).collect();
    let not_understood = (document.records.len() - messages.len()) as u64;
    // The finished message may be shorter. One that others follow was broken off, and stays as it is.
    messages.pop_if(|last| last.partial == Some(true));
    // A call that waited for a hook is listed after its result, with the time at which it was made.
    if let Some((_task, others)) = messages.split_first_mut() {
        others.sort_by_key(|message| message.ts);
    }
    let sent = LazyCell::new(|| {
        let bytes = bytes_of(&task.folder.join(SENT_FILE)).unwrap_or_default();
        sent::requests_in(&Document::parse(&bytes, "messages"))
    });
    let mut reading =
        Reading { models_used: side_file::json(&task.folder.join("task_metadata.json")), ..Reading::default() };
    let mut same_instant = 0;
    for (position, message) in messages.iter().enumerate() {
        // A time is a message's id, but two may share one.
        same_instant = if position > 0 && messages[position - 1].ts == message.ts { same_instant + 1 } else { 0 };
        let id = format!("{} {} {same_instant}", task.id, message.ts);
        sink.set_millis(Some(message.ts));
        reading.note_model(message);
        match message.kind() {
            // Roo shows the task as a text like any other.
            "task" | "text" if position == 0 => sink.prompt(key(&[&id]), message.text()),
            REQUEST => {
                let details = message.details();
                let copy = details["request"].as_str().map(|text| Request { time: message.ts, text: text.to_owned() });
                let next = messages[position + 1..].iter().find(|later| later.kind() == REQUEST);
                let request = copy.as_ref().or_else(|| sent_between(&sent, message.ts, next.map(|next| next.ts)));
                reading.read_request(request, sink);
                reading.read_usage(&id, &details, task, sink);
            }
            "subagent_usage" => sink.as_subagent(true, |sink| reading.read_usage(&id, &message.details(), task, sink)),
            _ => reading.read_message(&id, message, sink),
        }
    }
    not_understood
}

fn sent_between(sent: &[Request], start: Millis, end: Option<Millis>) -> Option<&Request> {
    let first = sent.get(sent.partition_point(|request| request.time < start))?;
    end.is_none_or(|end| first.time < end).then_some(first)
}

#[derive(Default)]
struct Reading {
    /// Cline's note of when it changed models. Its newer messages name their model themselves.
    models_used: Value,
    model: Option<String>,
    provider: Option<String>,
    /// The calls since the last request. The next one takes their results to the model.
    awaited: Vec<Call>,
    /// What the person was last asked, until they answer.
    question: Option<Value>,
    last_usage: Option<Billed>,
}

struct Billed {
    key: u64,
    time: Millis,
    usage: Usage,
}

impl Reading {
    fn note_model(&mut self, message: &Message) {
        let uses = items_of(&self.models_used["model_usage"]);
        let in_use = uses.iter().rfind(|used| used["ts"].as_i64() <= Some(message.ts)).or(uses.first());
        let in_use = in_use.unwrap_or(&Value::Null);
        if let Some(model) = message.model_info["modelId"].as_str().or(in_use["model_id"].as_str()) {
            self.model = Some(model.to_owned());
            let provider = message.model_info["providerId"].as_str().or(in_use["model_provider_id"].as_str());
            self.provider = provider.map(str::to_owned);
        }
    }

    fn read_message(&mut self, id: &str, message: &Message, sink: &mut Sink) {
        let text = message.text();
        match message.kind() {
            "user_feedback" => self.read_feedback(id, text, sink),
            "text" | "completion_result" | "act_mode_respond" => {
                sink.reply(key(&[id]), text.trim_end_matches("HAS_CHANGES"))
            }
            "followup" | "plan_mode_respond" | "plan_mode_response" => {
                let details = message.details();
                let words = details["question"].as_str().or(details["response"].as_str()).unwrap_or(text);
                sink.reply(key(&[id]), words);
                self.question = (message.kind() == "followup").then(|| json!({"question": words}));
                if let Some(picked) = details["selected"].as_str() {
                    self.read_feedback(&format!("{id} picked"), picked, sink);
                }
            }
            "subagent" => {
                for (position, subagent) in items_of(&message.details()["items"]).iter().enumerate() {
                    let key = key(&[id, &position.to_string()]);
                    sink.as_subagent(true, |sink| sink.reply(key, &text_of(&subagent["result"])));
                }
            }
            "command_output" if sink.wants_output => {
                if let Some(call) = self.awaited.last() {
                    sink.result(call.id, Outcome::Succeeded, || text.to_owned());
                }
            }
            // Requests were billed that have no counts of their own: they were undone, or made a summary.
            "deleted_api_reqs" | "api_req_deleted" | "condense_context" => self.mark_as_part(sink),
            _ if message.partial == Some(true) => {}
            _ => {
                if let Some(call) = call_in(key(&[id]), message) {
                    sink.call(call.id, call.clone());
                    self.awaited.push(call);
                }
            }
        }
    }

    /// These are the person's words even in a task that another task started.
    fn read_feedback(&mut self, id: &str, words: &str, sink: &mut Sink) {
        sink.as_subagent(false, |sink| match self.question.take() {
            Some(question) => sink.answer(id, &question, words),
            None => sink.prompt(key(&[id]), words),
        });
    }

    fn read_request(&mut self, request: Option<&Request>, sink: &mut Sink) {
        self.question = None;
        let awaited = std::mem::take(&mut self.awaited);
        let Some(request) = request else { return };
        sink.cwd(request.cwd());
        self.model = request.model().map(str::to_owned).or(self.model.take());
        // Some tools are not shown, so results are paired with calls only where their numbers agree.
        let results = request.results();
        for of_commands in [true, false] {
            let calls: Vec<_> = awaited.iter().filter(|call| (call.name == COMMAND_TOOL) == of_commands).collect();
            let results: Vec<_> =
                results.iter().filter(|result| (result.tool == COMMAND_TOOL) == of_commands).collect();
            if calls.len() == results.len() {
                for (call, result) in calls.into_iter().zip(results) {
                    result.report(call.id, sink);
                }
            }
        }
    }

    fn read_usage(&mut self, id: &str, details: &Value, task: &Task, sink: &mut Sink) {
        let time = sink.session.time;
        let Some(tokens) = tokens_of(details, self.provider.as_deref(), time) else { return };
        let model = self.model.as_deref().or(task.model.as_deref()).unwrap_or("unknown").to_owned();
        let extent = match (details["source"] == "subagents", details["cancelReason"].is_string()) {
            (true, _) => Extent::Total,
            (false, true) => Extent::Part,
            (false, false) => Extent::Response,
        };
        let billed =
            Billed { key: key(&[id, "usage"]), time, usage: Usage { model, tokens, extent, ..Usage::default() } };
        sink.push(billed.key, Body::Usage(billed.usage.clone()));
        if extent != Extent::Total {
            self.last_usage = Some(billed);
        }
    }

    /// Has the last count say that the task was billed for more.
    fn mark_as_part(&mut self, sink: &mut Sink) {
        if let Some(Billed { key, time, usage }) = self.last_usage.take() {
            sink.at(time, |sink| sink.push(key, Body::Usage(Usage { extent: Extent::Part, ..usage })));
        }
    }
}

fn call_in(id: u64, message: &Message) -> Option<Call> {
    match message.kind() {
        "command" => Some(call_of(id, COMMAND_TOOL, &json!({"command": message.text().trim_end_matches("REQ_APP")}))),
        "use_mcp_server" => {
            let details = message.details();
            let names = json!({"server_name": details["serverName"], "tool_name": details["toolName"]});
            Some(call_of(id, "use_mcp_tool", &names))
        }
        "tool" => {
            let mut details = message.details();
            let tool = tool_shown_as(details["tool"].as_str()?).to_owned();
            // One call may touch several files.
            if let Some(batch) =
                details.get("batchFiles").or(details.get("batchDiffs")).filter(|batch| batch.is_array())
            {
                details = batch.clone();
            }
            Some(call_of(id, &tool, &details))
        }
        _ => None,
    }
}

/// The name by which the model knows a tool.
fn tool_shown_as(name: &str) -> &str {
    match name {
        "readFile" => "read_file",
        "newFileCreated" => "write_to_file",
        "editedExistingFile" => "replace_in_file",
        "appliedDiff" => "apply_diff",
        "insertContent" => "insert_content",
        "searchAndReplace" => "search_and_replace",
        "fileDeleted" | "deleteFile" => "delete_file",
        "searchFiles" => "search_files",
        "listFilesTopLevel" | "listFilesRecursive" => "list_files",
        "runSlashCommand" => "run_slash_command",
        other => other,
    }
}
