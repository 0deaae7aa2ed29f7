//! Codex rollouts in all three generations: bare, envelope and paginated.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Sink, input_of, key, text_of};
use crate::text::hash;
use crate::transcript::{Access, Body, Call, Tokens, Usage};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct State {
    /// This file's thread, which for a subagent is not its session.
    thread: Option<String>,
    is_fork: bool,
    /// A fork begins with its parent's history, stamped with new times.
    replaying: bool,
    first_own_ordinal: u64,
    model: Option<String>,
    total: Option<[u64; 4]>,
    /// Events give prompts without injected text. Until one is seen, the model's copy waits here.
    has_prompt_events: bool,
    held_prompts: Vec<(u64, String)>,
    /// In code mode only the completed items say what was really done.
    in_code_mode: bool,
    count: u64,
}

/// A record is kept as text until its type says that it matters.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct Record<'a>(#[serde(borrow)] &'a RawValue);

#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(rename = "type")]
    kind: Option<Cow<'a, str>>,
    timestamp: Option<Cow<'a, str>>,
    ordinal: Option<u64>,
    #[serde(borrow)]
    payload: Option<&'a RawValue>,
}

const INJECTED: [&str; 9] = [
    "<environment_context>",
    "# AGENTS.md instructions",
    "<turn_aborted>",
    "<subagent_notification>",
    "<skill>",
    "<user_shell_command>",
    "<user_instructions>",
    "<image",
    "</image",
];
const FAILURES: [&str; 3] = ["apply_patch verification failed", "exec_command failed", "Script failed"];

/// The milliseconds at the start of a version 7 UUID.
fn uuid_time(id: &str) -> Option<u64> {
    u64::from_str_radix(id.replace('-', "").get(..12)?, 16).ok()
}

impl State {
    pub(super) fn read(&mut self, Record(raw): Record, sink: &mut Sink) -> serde_json::Result<()> {
        let envelope: Envelope = serde_json::from_str(raw.get())?;
        sink.at(envelope.timestamp.as_deref());
        let kind = envelope.kind.as_deref();
        if matches!(kind, Some("compacted" | "world_state" | "token_usage_record")) {
            return Ok(());
        }
        let payload: Value = serde_json::from_str(envelope.payload.unwrap_or(raw).get())?;
        let inherited = envelope.ordinal.is_some_and(|ordinal| ordinal < self.first_own_ordinal);
        match (kind, payload["type"].as_str()) {
            (Some("session_meta") | None, _) if self.thread.is_none() => self.read_header(&payload, sink),
            (Some("session_meta"), _) => {
                self.replaying |= self.is_fork && self.count == 0 && payload["id"].as_str() != self.thread.as_deref()
            }
            (Some("turn_context"), _) => {
                self.model = payload["model"].as_str().map(str::to_owned).or(self.model.take());
                sink.cwd(payload["cwd"].as_str());
            }
            (_, Some("task_started")) => {
                let times =
                    payload["turn_id"].as_str().and_then(uuid_time).zip(self.thread.as_deref().and_then(uuid_time));
                self.replaying = self.is_fork && self.count == 0 && times.is_some_and(|(turn, thread)| turn < thread);
            }
            (_, Some("token_count")) => self.read_tokens(&payload["info"], inherited, sink),
            _ if self.replaying || inherited => {}
            (Some("event_msg"), Some(event)) => self.read_event(event, &payload, sink),
            (_, Some(item)) => self.read_item(item, &payload, sink),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn holds_conversation(&self) -> bool {
        !self.held_prompts.is_empty()
    }

    pub(super) fn finish(&mut self, sink: &mut Sink) {
        // The event may be about to be written, and then has the same key.
        self.held_prompts.iter().for_each(|(key, text)| sink.prompt(*key, text));
    }

    fn read_header(&mut self, header: &Value, sink: &mut Sink) {
        let Some(thread) = header["id"].as_str() else { return };
        let parent = header["parent_thread_id"]
            .as_str()
            .or(header.pointer("/source/subagent/thread_spawn/parent_thread_id").and_then(Value::as_str));
        let root = header["session_id"]
            .as_str()
            .filter(|root| *root != thread && (parent.is_some() || header["source"].get("subagent").is_some()));
        sink.session.is_subagent = root.or(parent).is_some();
        (sink.session.id, sink.by_subagent) = (root.or(parent).unwrap_or(thread).to_owned(), sink.session.is_subagent);
        sink.session.origin = header["git"]["repository_url"].as_str().map(str::to_owned);
        sink.cwd(header["cwd"].as_str());
        sink.branch(header["git"]["branch"].as_str());
        self.is_fork = header["forked_from_id"].is_string();
        self.first_own_ordinal = header["subagent_history_start_ordinal"].as_u64().unwrap_or(0);
        (self.thread, sink.session.is_recognised) = (Some(thread.to_owned()), true);
    }

    /// Records have no ids, so the key is their place among the thread's replies, calls and counts.
    fn key(&self, text: &str) -> u64 {
        key(&[self.thread.as_deref().unwrap_or_default(), &self.count.to_string(), text])
    }

    fn next_key(&mut self, text: &str) -> u64 {
        self.count += 1;
        self.key(text)
    }

    fn read_tokens(&mut self, info: &Value, inherited: bool, sink: &mut Sink) {
        let counts = |usage: &Value| {
            ["input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens"]
                .map(|name| usage[name].as_u64().unwrap_or(0))
        };
        let (total, last) = (&info["total_token_usage"], &info["last_token_usage"]);
        if !total.is_object() {
            return;
        }
        let (total, previous) = (counts(total), self.total.replace(counts(total)));
        let step = || std::array::from_fn(|at| total[at].saturating_sub(previous.unwrap_or_default()[at]));
        let [input, cache_read, cache_write, output] = if last.is_object() { counts(last) } else { step() };
        if previous != Some(total) && !self.replaying && !inherited && (input > 0 || output > 0) {
            let tokens = Tokens {
                input: input.saturating_sub(cache_read).saturating_sub(cache_write),
                output,
                cache_read,
                cache_write,
            };
            let usage =
                Usage { model: self.model.clone().unwrap_or_else(|| "unknown".into()), tokens, ..Usage::default() };
            sink.push(self.next_key(&format!("{total:?}")), Body::Usage(usage));
        }
    }

    fn read_event(&mut self, event: &str, payload: &Value, sink: &mut Sink) {
        let item = &payload["item"];
        let id = item["id"].as_str().unwrap_or_default();
        match (event, item["type"].as_str()) {
            ("user_message", _) | ("item_completed", Some("UserMessage")) => {
                (self.has_prompt_events, self.held_prompts) = (true, Vec::new());
                if let Some(text) = request(&text_of(payload.get("message").unwrap_or(&item["content"]))) {
                    sink.prompt(self.key(text), text);
                }
            }
            ("thread_name_updated", _) => {
                payload["thread_name"].as_str().into_iter().for_each(|name| sink.title(3, name))
            }
            ("item_completed", Some("CommandExecution")) if self.in_code_mode => {
                let input = input_of(item);
                sink.call(
                    self.next_key(id),
                    Call { id: hash(id), name: "exec_command".into(), files: patched_files(&input), input },
                );
                sink.result(hash(id), item["exit_code"].as_i64().is_some_and(|code| code != 0), || {
                    text_of(&item["aggregated_output"])
                });
            }
            ("item_completed", Some("FileChange")) if self.in_code_mode && item["status"] != "failed" => {
                let changes = item["changes"].as_object().into_iter().flatten();
                let files = changes
                    .flat_map(|(path, change)| [Some(path.as_str()), change["move_path"].as_str()])
                    .flatten()
                    .map(|path| (path.to_owned(), Access::Changed));
                sink.call(
                    self.next_key(id),
                    Call { id: hash(id), name: "apply_patch".into(), input: String::new(), files: files.collect() },
                );
            }
            ("patch_apply_end", _) if payload["success"] == false => {
                sink.result(hash(payload["call_id"].as_str().unwrap_or_default()), true, || {
                    text_of(&payload["stderr"])
                });
            }
            _ => {}
        }
    }

    fn read_item(&mut self, kind: &str, item: &Value, sink: &mut Sink) {
        let call_id = item["call_id"].as_str().unwrap_or_default();
        if kind == "message" && item["role"] != "assistant" {
            for text in item["content"].as_array().into_iter().flatten().map(text_of).filter(|_| item["role"] == "user")
            {
                sink.cwd(text.split_once("<cwd>").and_then(|(_, rest)| rest.split('<').next()));
                sink.cwd(text.split_once("Current working directory: ").and_then(|(_, rest)| rest.lines().next()));
                let held =
                    request(&text).filter(|_| !self.has_prompt_events).map(|text| (self.key(text), text.to_owned()));
                self.held_prompts.extend(held);
            }
            return;
        }
        self.finish(sink);
        self.held_prompts.clear();
        match kind {
            "message" => {
                let text = text_of(&item["content"]);
                sink.reply(self.next_key(&text), &text);
            }
            "function_call" | "custom_tool_call" | "local_shell_call" | "web_search_call" => {
                let name = item["name"].as_str().unwrap_or(kind.trim_end_matches("_call"));
                let arguments = item["arguments"]
                    .as_str()
                    .and_then(|json| serde_json::from_str(json).ok())
                    .unwrap_or_else(|| item["action"].clone());
                let input = item["input"]
                    .as_str()
                    .or(arguments["input"].as_str())
                    .map_or_else(|| input_of(&arguments), str::to_owned);
                self.in_code_mode = name == "exec";
                let name = item["namespace"]
                    .as_str()
                    .map_or_else(|| name.to_owned(), |space| format!("{}__{name}", space.trim_end_matches('_')));
                let files = if self.in_code_mode { Vec::new() } else { patched_files(&input) };
                let input = input.split("*** Begin Patch").next().unwrap_or_default().to_owned();
                sink.call(self.next_key(call_id), Call { id: hash(call_id), name, input, files });
            }
            "function_call_output" | "custom_tool_call_output" => {
                let (failed, text) = outcome(text_of(&item["output"]));
                sink.result(hash(call_id), failed, || text);
            }
            _ => {}
        }
    }
}

/// The person's own words: not injected text, nor the context that an IDE puts before them.
fn request(text: &str) -> Option<&str> {
    let text = text.trim();
    let from_ide = text.starts_with("# Context from") || text.starts_with("# Files mentioned");
    let text =
        text.split_once("## My request for Codex:").filter(|_| from_ide).map_or(text, |(_, request)| request.trim());
    (!INJECTED.iter().any(|start| text.starts_with(start))).then_some(text)
}

/// The files that a patch in Codex's format changes.
pub fn patched_files(patch: &str) -> Vec<(String, Access)> {
    let named = |line: &str| {
        ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "]
            .iter()
            .find_map(|start| line.strip_prefix(start).map(|path| path.trim().to_owned()))
    };
    patch.lines().filter_map(named).map(|path| (path, Access::Changed)).collect()
}

/// Whether a call failed, and its output without the header. There is no flag for either.
fn outcome(output: String) -> (bool, String) {
    if let Some(wrapped) = serde_json::from_str::<Value>(&output).ok().filter(|wrapped| wrapped["metadata"].is_object())
    {
        return (wrapped["metadata"]["exit_code"].as_i64().is_some_and(|code| code != 0), text_of(&wrapped["output"]));
    }
    let (header, body) = output
        .split_once("\nOutput:\n")
        .filter(|(header, _)| header.len() < 400)
        .unwrap_or((output.lines().next().unwrap_or_default(), &output));
    let code = header
        .lines()
        .find_map(|line| line.strip_prefix("Exit code: ").or(line.strip_prefix("Process exited with code ")));
    let failed = code.is_some_and(|code| code.trim() != "0") || FAILURES.iter().any(|start| output.starts_with(start));
    (failed, if body.trim().is_empty() { format!("Exit code {}", code.unwrap_or("unknown")) } else { body.to_owned() })
}
