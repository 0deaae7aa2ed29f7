//! Turns Qwen Code's records into events.
//!
//! The conversation's tokens are on its responses. Those of subagents and of compression come from the log of
//! requests, which alone names their models.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{CHATS_FOLDER, TELEMETRY_ENDING, holds_subagents};
use crate::agents::content::{count_of, items_of, spoken_texts, str_of, text_of, without_tags};
use crate::agents::gemini::has_failing_exit_code;
use crate::agents::jsonl::Importer;
use crate::agents::jsonl::calls::{OpenCall, OpenCalls, Request};
use crate::agents::qwen::NAME;
use crate::agents::sink::{ImportedSession, Outcome, Sink, TitleSource, key};
use crate::files::file_name;
use crate::transcript::{Tokens, Usage};

/// Is in the id of each prompt of the conversation itself.
const CONVERSATION_MARK: &str = "########";
/// Calls a tool that the model had to look up first.
const RELAYING_TOOL: &str = "tool_call";
const SHELL_TOOL: &str = "run_shell_command";
const PLAN_TOOL: &str = "exit_plan_mode";
const APPROVALS: [&str; 2] = ["User approved", "User has approved"];
const INJECTED_TAGS: [&str; 2] = ["system-reminder", "qwen:user-prompt-submit-context"];
/// What follows it in a prompt are the files that the person named with `@`.
const ATTACHMENTS_LEAD: &str = "--- Content from referenced files ---";

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    /// Where the project's sessions are.
    chats: PathBuf,
    /// The session that the last copied record came from.
    original: Option<Original>,
    calls: OpenCalls,
}

#[derive(Serialize, Deserialize)]
struct Original {
    id: String,
    /// Its file is read too, so the copies are not needed.
    is_there: bool,
}

impl Importer for State {
    const AGENT: &'static str = NAME;
    type Record<'a> = Value;

    fn start(path: &Path, session: &mut ImportedSession) -> Self {
        let mut chats = path.parent().unwrap_or(path).to_owned();
        if holds_subagents(&chats) {
            session.id = file_name(&chats).to_owned();
            session.is_subagent = true;
            chats.pop();
            chats.set_file_name(CHATS_FOLDER);
        } else if let Some(id) = file_name(path).strip_suffix(TELEMETRY_ENDING) {
            session.id = id.to_owned();
            session.is_subagent = true;
        }
        Self { chats, ..Self::default() }
    }

    fn is_one_record(_path: &Path) -> bool {
        false
    }

    fn read(&mut self, record: Value, sink: &mut Sink) -> serde_json::Result<()> {
        sink.session.is_recognised |= record["message"]["parts"].is_array() || record["systemPayload"].is_object();
        sink.cwd(record["cwd"].as_str());
        if self.is_needless_copy(&record, sink.session) {
            sink.pass_over_repeat();
            return Ok(());
        }
        sink.by_subagent |= record["isSidechain"] == true;
        sink.set_time(record["timestamp"].as_str());
        sink.branch(record["gitBranch"].as_str());
        let record_id = format!("{} {}", str_of(&record["uuid"]), sink.session.time);
        let payload = &record["systemPayload"];
        match (str_of(&record["type"]), str_of(&record["subtype"])) {
            ("user", "" | "mid_turn_user_message") => sink.prompt(key(&[&record_id]), &typed_words(&record)),
            ("assistant", _) => self.read_response(&record_id, &record, sink),
            ("tool_result", _) => self.read_results(&record, sink),
            ("system", "ui_telemetry") => read_request(&record_id, &payload["uiEvent"], sink),
            ("system", "custom_title") => {
                let source = if payload["titleSource"] == "auto" { TitleSource::Agent } else { TitleSource::User };
                sink.title(source, str_of(&payload["customTitle"]));
            }
            _ => {}
        }
        Ok(())
    }
}

impl State {
    /// A fork's copies are kept only if their original is gone, and then only those of the conversation: nothing would
    /// show that the others are archived already.
    fn is_needless_copy(&mut self, record: &Value, session: &ImportedSession) -> bool {
        let Some(id) = record["forkedFrom"]["sessionId"].as_str() else { return false };
        if self.original.as_ref().is_none_or(|original| original.id != id) {
            let is_there = id != session.id && self.chats.join(format!("{id}.jsonl")).is_file();
            self.original = Some(Original { id: id.to_owned(), is_there });
        }
        session.is_subagent || self.original.as_ref().is_some_and(|original| original.is_there)
    }

    fn read_response(&mut self, record_id: &str, record: &Value, sink: &mut Sink) {
        let parts = &record["message"]["parts"];
        sink.reply(key(&[record_id]), &spoken_texts(parts).concat());
        for (position, part) in items_of(parts).iter().enumerate() {
            let call = &part["functionCall"];
            let Some(mut tool) = call["name"].as_str() else { continue };
            let mut arguments = &call["args"];
            if let (RELAYING_TOOL, Some(relayed)) = (tool, arguments["name"].as_str()) {
                (tool, arguments) = (relayed, &arguments["arguments"]);
            }
            let record = &format!("{record_id} {position}");
            let name = self.calls.open(Request { record, id: str_of(&call["id"]), tool, arguments }, sink);
            if tool == PLAN_TOOL {
                sink.plan(&name, str_of(&arguments["plan"]));
            }
        }

        let model = record["model"].as_str();
        let has_log = || self.chats.join(format!("{}{TELEMETRY_ENDING}", sink.session.id)).exists();
        let is_counted_in_log = sink.by_subagent && (model.is_none() || has_log());
        if !is_counted_in_log {
            let count = |name: &str| count_of(&record["usageMetadata"][name]);
            let counts = Counts {
                prompt: count("promptTokenCount"),
                cached: count("cachedContentTokenCount"),
                output: count("candidatesTokenCount"),
                thoughts: count("thoughtsTokenCount"),
                total: count("totalTokenCount"),
            };
            sink.counted(key(&[record_id, "usage"]), counts.usage(model));
        }
    }

    fn read_results(&mut self, record: &Value, sink: &mut Sink) {
        let details = &record["toolCallResult"];
        for part in items_of(&record["message"]["parts"]) {
            let Some(result) = part.get("functionResponse") else { continue };
            let id = result["id"].as_str().unwrap_or(str_of(&details["callId"]));
            let Some(call) = self.calls.close(id) else { continue };
            let response = &result["response"];
            let output =
                without_tags(&text_of(response), &INJECTED_TAGS).replacen(" (stdout and stderr combined):", ":", 1);
            // A subagent's result has no status, and early versions call every command a success.
            let has_failed = details["status"] == "error"
                || !response["error"].is_null()
                || (call.tool == SHELL_TOOL && details["executionStatus"].is_null() && has_failing_exit_code(&output));
            call.result(Outcome::failed_if(has_failed), || output.clone(), sink);
            if !has_failed {
                read_exchange(&call, &output, &details["resultDisplay"], sink);
            }
        }
    }
}

/// What passes between Qwen Code and the person through tools: answers, and the approval of a plan.
fn read_exchange(call: &OpenCall, output: &str, shown: &Value, sink: &mut Sink) {
    if call.tool == PLAN_TOOL && APPROVALS.iter().any(|start| output.starts_with(start)) {
        sink.approval(&call.name());
    }
    for answer in items_of(&shown["answers"]) {
        call.answer(str_of(&answer["question"]), str_of(&answer["answer"]), sink);
    }
}

/// An entry in the log of requests.
fn read_request(record_id: &str, event: &Value, sink: &mut Sink) {
    sink.by_subagent = event["subagent_name"].is_string();
    let is_of_conversation = event["prompt_id"].as_str().is_none_or(|id| id.contains(CONVERSATION_MARK));
    if event["event.name"] != "qwen-code.api_response" || (is_of_conversation && !sink.by_subagent) {
        return sink.pass_over_repeat();
    }
    let counts = Counts {
        prompt: count_of(&event["input_token_count"]),
        cached: count_of(&event["cached_content_token_count"]),
        output: count_of(&event["output_token_count"]),
        thoughts: count_of(&event["thoughts_token_count"]),
        total: count_of(&event["total_token_count"]),
    };
    sink.counted(key(&[record_id, "usage"]), counts.usage(event["model"].as_str()));
}

struct Counts {
    /// Includes `cached`.
    prompt: u64,
    cached: u64,
    output: u64,
    thoughts: u64,
    total: u64,
}

impl Counts {
    /// Most providers count the thoughts in the output. Gemini does not, which shows in the total.
    fn usage(&self, model: Option<&str>) -> Usage {
        let with_thoughts = self.output.saturating_add(self.thoughts);
        let thoughts_are_apart = self.total >= self.prompt.saturating_add(with_thoughts);
        let tokens = Tokens {
            input: self.prompt,
            output: if thoughts_are_apart { with_thoughts } else { self.output },
            cache_read: self.cached,
            cache_write: 0,
        }
        .without_cached_input();
        Usage { model: model.unwrap_or("unknown").to_owned(), tokens, ..Usage::default() }
    }
}

fn typed_words(record: &Value) -> String {
    if record["provenance"].as_str().is_some_and(|provenance| provenance != "real_user") {
        return String::new();
    }
    let shown = record["systemPayload"]["displayText"].as_str().filter(|shown| !shown.is_empty());
    let text = shown.map_or_else(|| spoken_texts(&record["message"]["parts"]).join("\n"), str::to_owned);
    without_tags(text.split(ATTACHMENTS_LEAD).next().unwrap_or_default(), &INJECTED_TAGS)
}
