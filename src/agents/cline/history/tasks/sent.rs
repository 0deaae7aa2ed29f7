//! What was sent to the model in a task: the results of tools, amid the person's words and much else.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

use super::super::tools::{call_of, listed};
use super::Task;
use crate::agents::content::{text_of, value_of};
use crate::agents::rewritten::Document;
use crate::agents::sink::{Outcome, Sink, key};
use crate::transcript::{Call, Millis, is_refusal};

pub const COMMAND_TOOL: &str = "execute_command";

/// Start what follows the last result.
const AFTER_RESULTS: [&str; 4] =
    ["<environment_details>", "\n# task_progress ", "\n# TODO LIST UPDATE", "<hook_context"];
/// Start the result of a call that failed.
const FAILURES: [&str; 5] = [
    "The tool execution failed",
    "Command failed with exit code",
    "Command terminated by signal",
    r#"{"status":"error""#,
    r#"{"status":"denied""#,
];
/// Roo has this in the first line of a command's result.
const FAILED_COMMAND: &str = "Command execution was not successful";
const PERSON_TAGS: [&str; 4] = ["task", "user_message", "feedback", "answer"];
/// The tools that matter, of those that older models call by writing XML, and their arguments.
const WRITTEN_TOOLS: [&str; 10] = [
    COMMAND_TOOL,
    "read_file",
    "write_to_file",
    "replace_in_file",
    "apply_diff",
    "search_files",
    "use_mcp_tool",
    "attempt_completion",
    "ask_followup_question",
    "plan_mode_respond",
];
const WRITTEN_ARGUMENTS: [&str; 8] =
    ["command", "path", "regex", "server_name", "tool_name", "result", "question", "response"];

/// One message in the person's role, as one text in which each result follows a heading.
pub struct Request {
    pub time: Millis,
    pub text: String,
}

pub struct ToolResult<'a> {
    pub tool: &'a str,
    output: &'a str,
}

/// `[read_file for 'a.rs'] Result:`, or `[subagents] Result:`.
static HEADING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?ms)^\[([\w-]+)(?: (?:for|to|in) .*?)?\] Result:").expect("the pattern is fixed"));

impl Request {
    /// `tools` has the names of the calls so far, by id.
    fn of(message: &Value, tools: &HashMap<String, String>) -> Self {
        let mut text = String::new();
        for block in listed(&message["content"]) {
            let part = text_of(block);
            if let Some(tool) = block["tool_use_id"].as_str().and_then(|id| tools.get(id))
                && HEADING.find(&part).is_none_or(|heading| heading.start() > 0)
            {
                text.push_str(&format!("[{tool}] Result:\n"));
            }
            text.extend([&part, "\n"]);
        }
        Self { time: message["ts"].as_i64().unwrap_or(0), text }
    }

    pub fn results(&self) -> Vec<ToolResult<'_>> {
        let headings: Vec<_> = HEADING.captures_iter(&self.text).collect();
        let mut results = Vec::new();
        for (position, heading) in headings.iter().enumerate() {
            let end = headings.get(position + 1).map_or(self.text.len(), |next| next.get_match().start());
            let output = &self.text[heading.get_match().end()..end];
            let length = AFTER_RESULTS.iter().filter_map(|mark| output.find(mark)).min().unwrap_or(output.len());
            results.push(ToolResult {
                tool: heading.get(1).map_or("", |tool| tool.as_str()),
                output: output[..length].trim(),
            });
        }
        results
    }

    /// What the agent told the model of its surroundings.
    fn environment(&self) -> &str {
        self.text.rsplit_once("<environment_details>").map_or("", |(_, details)| details)
    }

    pub fn model(&self) -> Option<&str> {
        inside(self.environment(), "model")
    }

    pub fn cwd(&self) -> Option<&str> {
        let is_heading = |line: &&str| line.starts_with("# Current Work");
        let heading = self.environment().lines().find(is_heading)?;
        let folder = heading.split_once(" Directory (")?.1.strip_suffix(") Files")?;
        // With several roots, Cline gives only a name.
        (!folder.starts_with("Primary: ")).then_some(folder)
    }
}

impl ToolResult<'_> {
    pub fn report(&self, call: u64, sink: &mut Sink) {
        let first_line = self.output.lines().next().unwrap_or_default();
        let has_failed = FAILURES.iter().any(|start| first_line.starts_with(start))
            || first_line.contains(FAILED_COMMAND)
            || (self.tool != "read_file" && is_refusal(first_line));
        sink.result(call, Outcome::failed_if(has_failed), || self.printed());
    }

    /// Without the words that the agent puts around a failure.
    fn printed(&self) -> String {
        if let Ok(verdict) = serde_json::from_str::<Value>(self.output) {
            match verdict["status"].as_str() {
                Some("denied") => return "The user denied this operation.".to_owned(),
                Some("error") => return text_of(verdict.get("error").unwrap_or(&verdict["message"])),
                _ => {}
            }
        }
        let wrapped = match self.tool {
            _ if self.output.starts_with(FAILURES[0]) => inside(self.output, "error"),
            COMMAND_TOOL => self.output.split_once("\nOutput:\n").map(|(_, printed)| printed),
            _ => None,
        };
        wrapped.unwrap_or(self.output).to_owned()
    }
}

fn inside<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0.trim())
}

/// The messages in the person's role that have a time, in order.
pub fn requests_in(document: &Document) -> Vec<Request> {
    let mut tools = HashMap::new();
    let mut requests = Vec::new();
    for record in &document.records {
        let message = value_of(Some(record));
        note_tools(&message, &mut tools);
        if message["role"] == "user" && message["ts"].is_i64() {
            requests.push(Request::of(&message, &tools));
        }
    }
    requests.sort_by_key(|request| request.time);
    requests
}

fn note_tools(message: &Value, tools: &mut HashMap<String, String>) {
    for block in listed(&message["content"]).iter().filter(|block| block["type"] == "tool_use") {
        tools.insert(text_of(&block["id"]), text_of(&block["name"]));
    }
}

/// Turns the whole conversation into events. It has no tokens.
pub fn read(task: &Task, document: &Document, sink: &mut Sink) {
    let mut tools = HashMap::new();
    let mut awaited: Vec<Call> = Vec::new();
    for (position, record) in document.records.iter().enumerate() {
        let message = value_of(Some(record));
        let id = format!("{} sent {position}", task.id);
        sink.set_millis(message["ts"].as_i64());
        note_tools(&message, &mut tools);
        if message["isSummary"] == true {
            continue;
        }
        if message["role"] == "assistant" {
            awaited = read_response(&id, &message, sink);
            continue;
        }
        let request = Request::of(&message, &tools);
        sink.cwd(request.cwd());
        let results = request.results();
        for (position, result) in results.iter().enumerate() {
            let call = awaited.get(position).filter(|_| awaited.len() == results.len()).or(awaited.last());
            result.report(call.map_or_else(|| key(&[&id]), |call| call.id), sink);
        }
        // A file that was read may hold such tags too, so they count only where a result or a text opens with them.
        let texts = listed(&message["content"]).iter().map(text_of);
        for text in texts.chain(results.iter().map(|result| result.output.to_owned())) {
            let opening = text.lines().take(2).collect::<String>();
            let tag = PERSON_TAGS.iter().find(|tag| opening.contains(&format!("<{tag}>")));
            if let Some(words) = tag.and_then(|tag| inside(&text, tag)) {
                sink.prompt(key(&[&id, words]), words);
            }
        }
        awaited.clear();
    }
}

/// Returns its calls.
fn read_response(id: &str, message: &Value, sink: &mut Sink) -> Vec<Call> {
    let mut uses: Vec<(String, Value)> = Vec::new();
    let mut said = Vec::new();
    for block in listed(&message["content"]) {
        if block["type"] == "tool_use" {
            uses.push((text_of(&block["name"]), block["input"].clone()));
        } else if let Some(text) = block.as_str().or(block["text"].as_str().filter(|_| block["type"] == "text")) {
            let written = WRITTEN_TOOLS.iter().filter_map(|tool| Some((text.find(&format!("<{tool}>"))?, *tool))).min();
            let (words, call) = text.split_at(written.map_or(text.len(), |(at, _)| at));
            said.push(crate::transcript::echo::without_tag(words, "thinking").trim().to_owned());
            uses.extend(written.map(|(_, tool)| (tool.to_owned(), written_arguments(call))));
        }
    }
    let mut calls = Vec::new();
    for (position, (tool, arguments)) in uses.iter().enumerate() {
        said.extend(["result", "question", "response"].iter().filter_map(|name| arguments.get(*name)).map(text_of));
        calls.push(call_of(key(&[id, &position.to_string()]), tool, arguments));
    }
    sink.reply(key(&[id, "reply"]), &said.join("\n\n"));
    for call in &calls {
        sink.call(call.id, call.clone());
    }
    calls
}

fn written_arguments(call: &str) -> Value {
    // What is written into a file may hold any tag.
    let call = call.split("<content>").next().and_then(|start| start.split("<diff>").next()).unwrap_or(call);
    let argument = |name: &&str| Some(((*name).to_owned(), Value::from(inside(call, name)?)));
    Value::Object(WRITTEN_ARGUMENTS.iter().filter_map(argument).collect::<Map<_, _>>())
}
