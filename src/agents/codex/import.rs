//! Turns Codex's records into events, in all three generations of its format: bare, envelope and paginated.
//!
//! A rollout tells much twice: as "items", which are what the model saw, and as "events", which are what the
//! person saw. Prompts are taken from events where there are any, and most other things from items.

use std::borrow::Cow;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::NAME;
use super::texts::{CallResult, is_one_element, mentioned_cwd, outcome_of, request};
use super::tokens::{Counted, Meter};
use crate::agents::content::{input_of, items_of, patched_files, text_of};
use crate::agents::jsonl::Importer;
use crate::agents::sink::{ImportedSession, Outcome, Sink, TitleSource, key};
use crate::text::hash;
use crate::transcript::{Body, Call, FileUse, Usage};

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    /// This file's thread, which for a subagent is not its session.
    thread: Option<String>,
    is_fork: bool,
    /// A fork begins with its parent's history, stamped with new times.
    is_replaying: bool,
    /// A subagent's records before this one are its parent's.
    first_own_ordinal: u64,
    meter: Meter,
    /// Events give prompts without injected text. Until one is seen, the model's copy waits in `held_prompts`.
    has_prompt_events: bool,
    held_prompts: Vec<HeldPrompt>,
    /// In code mode only the completed items say what was really done.
    in_code_mode: bool,
    /// How many replies, calls and counts the thread has had.
    position: u64,
    /// The last questions to the person, until they are answered.
    asked: Option<Asked>,
}

#[derive(Serialize, Deserialize)]
struct Asked {
    call_id: String,
    questions: Vec<Value>,
}

impl Asked {
    /// The result gives, by the id of each question, the option that was picked and then any note that was typed.
    fn settle(self, result: &str, sink: &mut Sink) {
        let result: Value = serde_json::from_str(result).unwrap_or_default();
        for question in &self.questions {
            let given = items_of(&result["answers"][question["id"].as_str().unwrap_or_default()]["answers"]);
            let said = given.iter().filter_map(Value::as_str).filter(|words| *words != "None of the above");
            let words: Vec<&str> = said.map(|words| words.trim_start_matches("user_note: ")).collect();
            sink.answer(&self.call_id, question, &words.join(" — "));
        }
    }
}

#[derive(Serialize, Deserialize)]
struct HeldPrompt {
    key: u64,
    text: String,
}

#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(rename = "type")]
    kind: Option<Cow<'a, str>>,
    timestamp: Option<Cow<'a, str>>,
    ordinal: Option<u64>,
    /// A bare record has none, and is its own payload.
    #[serde(borrow)]
    payload: Option<&'a RawValue>,
}

impl Importer for State {
    const AGENT: &'static str = NAME;
    /// A record is kept as text until its type says that it matters.
    type Record<'a> = &'a RawValue;

    fn start(_path: &Path, _session: &mut ImportedSession) -> Self {
        Self::default()
    }

    fn read(&mut self, record: &RawValue, sink: &mut Sink) -> serde_json::Result<()> {
        let envelope: Envelope = serde_json::from_str(record.get())?;
        sink.set_time(envelope.timestamp.as_deref());
        let kind = envelope.kind.as_deref();
        let is_parents = self.is_replaying || envelope.ordinal.is_some_and(|ordinal| ordinal < self.first_own_ordinal);
        let payload = envelope.payload.unwrap_or(record).get();
        // These mostly repeat other records, and are too large to parse whole.
        match kind {
            Some("compacted") if !is_parents => {
                if self.meter.misses(&serde_json::from_str(payload)?) {
                    sink.push(self.key("<compacted>"), Body::Usage(Usage::unrecorded()));
                }
                return Ok(());
            }
            Some("compacted" | "world_state") => return Ok(()),
            _ => {}
        }
        let payload: Value = serde_json::from_str(payload)?;
        match (kind, payload["type"].as_str()) {
            (Some("session_meta") | None, _) if self.thread.is_none() => self.read_header(&payload, sink),
            // A second header is that of the parent, whose history follows.
            (Some("session_meta"), _) => {
                self.is_replaying |= self.is_fresh_fork() && payload["id"].as_str() != self.thread.as_deref();
            }
            (Some("turn_context"), _) => {
                self.meter.read_settings(&payload);
                sink.cwd(payload["cwd"].as_str());
            }
            (_, Some("task_started")) => {
                self.is_replaying = self.is_fresh_fork() && self.is_older_than_thread(payload["turn_id"].as_str());
            }
            (_, Some("token_count")) => self.read_tokens(&payload["info"], is_parents, sink),
            (_, Some("thread_settings_applied")) => self.meter.read_settings(&payload["thread_settings"]),
            _ if is_parents => {}
            (Some("token_usage_record"), _) => {
                self.meter.read_record(&payload, self.thread.as_deref().unwrap_or_default(), sink);
            }
            (Some("event_msg"), Some(event)) => self.read_event(event, &payload, sink),
            (_, Some(item)) => self.read_item(item, &payload, sink),
            _ => {}
        }
        Ok(())
    }

    /// The prompts stay held: the event may be about to be written, and then has the same key.
    fn finish(&mut self, sink: &mut Sink) {
        self.release_prompts(false, sink);
        self.meter.finish(sink);
    }

    fn holds_conversation(&self) -> bool {
        !self.held_prompts.is_empty()
    }
}

impl State {
    /// Whether this is a fork that has done nothing of its own yet.
    fn is_fresh_fork(&self) -> bool {
        self.is_fork && self.position == 0
    }

    fn is_older_than_thread(&self, turn_id: Option<&str>) -> bool {
        match (turn_id.and_then(uuid_time), self.thread.as_deref().and_then(uuid_time)) {
            (Some(turn), Some(thread)) => turn < thread,
            _ => false,
        }
    }

    fn read_header(&mut self, header: &Value, sink: &mut Sink) {
        let Some(thread) = header["id"].as_str() else { return };
        let parent_session = parent_session(header, thread);
        sink.session.id = parent_session.unwrap_or(thread).to_owned();
        sink.session.is_subagent = parent_session.is_some();
        sink.by_subagent = parent_session.is_some();
        sink.session.is_recognised = true;
        sink.session.origin = header["git"]["repository_url"].as_str().map(str::to_owned);
        sink.cwd(header["cwd"].as_str());
        sink.branch(header["git"]["branch"].as_str());
        self.thread = Some(thread.to_owned());
        self.is_fork = header["forked_from_id"].is_string();
        self.first_own_ordinal = header["subagent_history_start_ordinal"].as_u64().unwrap_or(0);
    }

    /// Records have no ids, so the key is their position in the thread.
    fn key(&self, text: &str) -> u64 {
        key(&[self.thread.as_deref().unwrap_or_default(), &self.position.to_string(), text])
    }

    fn next_key(&mut self, text: &str) -> u64 {
        self.position += 1;
        self.key(text)
    }

    fn read_tokens(&mut self, info: &Value, is_parents: bool, sink: &mut Sink) {
        if let Some(Counted { usage, key_text }) = self.meter.read_event(info, is_parents, sink) {
            sink.push(self.next_key(&key_text), Body::Usage(usage));
        }
    }

    fn read_event(&mut self, event: &str, payload: &Value, sink: &mut Sink) {
        let item = &payload["item"];
        match (event, item["type"].as_str()) {
            ("user_message", _) | ("item_completed", Some("UserMessage")) => {
                self.has_prompt_events = true;
                let message = text_of(payload.get("message").unwrap_or(&item["content"]));
                for held in self.held_prompts.drain(..) {
                    if is_one_element(&held.text) && !message.contains(&held.text) {
                        sink.push(held.key, Body::Withdrawn);
                    }
                }
                if let Some(text) = request(&message) {
                    sink.prompt(self.key(text), text);
                }
            }
            ("thread_name_updated", _) => {
                if let Some(name) = payload["thread_name"].as_str() {
                    sink.title(TitleSource::User, name);
                }
            }
            ("item_completed", Some("CommandExecution")) if self.in_code_mode => self.read_execution(item, sink),
            ("item_completed", Some("FileChange")) if self.in_code_mode && item["status"] != "failed" => {
                self.read_file_change(item, sink);
            }
            ("patch_apply_end", _) if payload["success"] == false => {
                sink.result(hash(call_id(payload)), Outcome::Failed, || text_of(&payload["stderr"]));
            }
            _ => {}
        }
    }

    fn read_execution(&mut self, item: &Value, sink: &mut Sink) {
        let id = item["id"].as_str().unwrap_or_default();
        let input = input_of(item);
        let call = Call { id: hash(id), name: "exec_command".into(), files: patched_files(&input), input };
        sink.call(self.next_key(id), call);
        sink.result(hash(id), outcome_of(&item["exit_code"]), || text_of(&item["aggregated_output"]));
    }

    fn read_file_change(&mut self, item: &Value, sink: &mut Sink) {
        let id = item["id"].as_str().unwrap_or_default();
        let mut files = Vec::new();
        for (path, change) in item["changes"].as_object().into_iter().flatten() {
            files.push(FileUse::changed(path));
            if let Some(moved_to) = change["move_path"].as_str() {
                files.push(FileUse::changed(moved_to));
            }
        }
        sink.call(self.next_key(id), Call { id: hash(id), name: "apply_patch".into(), input: String::new(), files });
    }

    fn read_item(&mut self, kind: &str, item: &Value, sink: &mut Sink) {
        if kind == "message" && item["role"] != "assistant" {
            if item["role"] == "user" {
                self.hold_prompts(item, sink);
            }
            return;
        }
        // The model is answering, so no event will come for the prompts that are held.
        self.release_prompts(true, sink);
        self.held_prompts.clear();
        match kind {
            "message" => {
                let text = text_of(&item["content"]);
                sink.reply(self.next_key(&text), &text);
            }
            "function_call" | "custom_tool_call" | "local_shell_call" | "web_search_call" => {
                self.read_call(kind, item, sink);
            }
            "function_call_output" | "custom_tool_call_output" => {
                let result = CallResult::parse(&text_of(&item["output"]));
                if let Some(asked) = self.asked.take_if(|asked| asked.call_id == call_id(item)) {
                    asked.settle(&result.output, sink);
                }
                sink.result(hash(call_id(item)), result.outcome, || result.output);
            }
            _ => {}
        }
    }

    fn hold_prompts(&mut self, message: &Value, sink: &mut Sink) {
        for block in items_of(&message["content"]) {
            let text = text_of(block);
            sink.cwd(mentioned_cwd(&text));
            if self.has_prompt_events {
                continue;
            }
            match request(&text) {
                Some(text) => self.held_prompts.push(HeldPrompt { key: self.key(text), text: text.to_owned() }),
                // It may have been archived as a prompt before its kind was known.
                None => sink.push(self.key(text.trim()), Body::Withdrawn),
            }
        }
    }

    /// Sends the held prompts, as no event has come for them. Codex wraps what it injects in a tag, so a text that is
    /// all one element counts only when the model `is_answering` it and nothing else.
    fn release_prompts(&self, is_answering: bool, sink: &mut Sink) {
        let takes_elements = is_answering && self.held_prompts.iter().all(|prompt| is_one_element(&prompt.text));
        for prompt in self.held_prompts.iter().filter(|prompt| takes_elements || !is_one_element(&prompt.text)) {
            sink.prompt(prompt.key, &prompt.text);
        }
    }

    fn read_call(&mut self, kind: &str, item: &Value, sink: &mut Sink) {
        let tool = item["name"].as_str().unwrap_or(kind.trim_end_matches("_call"));
        self.in_code_mode = tool == "exec";
        let name = match item["namespace"].as_str() {
            Some(namespace) => format!("{}__{tool}", namespace.trim_end_matches('_')),
            None => tool.to_owned(),
        };
        let arguments: Option<Value> = item["arguments"].as_str().and_then(|json| serde_json::from_str(json).ok());
        let arguments = arguments.as_ref().unwrap_or(&item["action"]);
        let input = match item["input"].as_str().or(arguments["input"].as_str()) {
            Some(input) => input.to_owned(),
            None => input_of(arguments),
        };
        let files = if self.in_code_mode { Vec::new() } else { patched_files(&input) };
        let before_patch = input.split("*** Begin Patch").next().unwrap_or_default();
        let id = call_id(item);
        if tool == "request_user_input" {
            self.asked = Some(Asked { call_id: id.to_owned(), questions: items_of(&arguments["questions"]).to_vec() });
        }
        sink.call(self.next_key(id), Call { id: hash(id), name, input: before_patch.to_owned(), files });
    }
}

fn call_id(item: &Value) -> &str {
    item["call_id"].as_str().unwrap_or_default()
}

/// For a subagent's thread, the session that it works for: the topmost one if the header names it, else its parent.
fn parent_session<'a>(header: &'a Value, thread: &str) -> Option<&'a str> {
    let spawned_by = header["source"]["subagent"]["thread_spawn"]["parent_thread_id"].as_str();
    let parent = header["parent_thread_id"].as_str().or(spawned_by);
    let is_subagent = parent.is_some() || header["source"].get("subagent").is_some();
    let topmost = header["session_id"].as_str().filter(|session| is_subagent && *session != thread);
    topmost.or(parent)
}

/// The milliseconds in the first twelve digits of a version 7 UUID.
fn uuid_time(id: &str) -> Option<u64> {
    u64::from_str_radix(id.replace('-', "").get(..12)?, 16).ok()
}
