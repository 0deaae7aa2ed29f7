//! Turns the log of one of Kimi Code's agents into events.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{MAIN_LOG, session_folder, state_file};
use crate::agents::Transcripts;
use crate::agents::content::{count_of, items_of, millis_in, spoken_texts, str_of, text_of};
use crate::agents::jsonl::Importer;
use crate::agents::jsonl::calls::{OpenCall, OpenCalls, Request};
use crate::agents::kimi::{Kimi, NAME};
use crate::agents::side_file;
use crate::agents::sink::{ImportedSession, Outcome, Sink, TitleSource, key};
use crate::files::file_name;
use crate::transcript::{Millis, Tokens, Usage};

/// Start a part of a prompt that the person did not type.
const INJECTED: [&str; 2] = ["<hook_result", "<system-reminder>"];
const PLAN_TOOL: &str = "ExitPlanMode";
const APPROVAL_MARK: &str = "## Approved Plan";
const OBJECTION_LEAD: &str = "User rejected the plan. Feedback:";

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    /// The agent's name and when its log began, which a fork keeps. Records have no ids, so this is part of each key.
    log_id: String,
    /// A fork's records from before this time are copies that are not needed.
    copied_before: Millis,
    step: String,
    /// The latest that was seen. Tokens are recorded under the name that the user gave a model.
    alias: Option<Alias>,
    /// The step's tokens, until its end names the model.
    billed: Option<Billed>,
    calls: OpenCalls,
}

#[derive(Serialize, Deserialize)]
struct Alias {
    name: String,
    model: String,
}

#[derive(Serialize, Deserialize)]
struct Billed {
    key: u64,
    time: Millis,
    alias: String,
    tokens: Tokens,
}

impl Importer for State {
    const AGENT: &'static str = NAME;
    type Record<'a> = Value;

    fn start(path: &Path, session: &mut ImportedSession) -> Self {
        let folder = session_folder(path);
        let state = side_file::json(&state_file(path));
        session.id = file_name(folder).to_owned();
        session.is_subagent = Kimi.is_subagent_file(path);
        session.cwd = cwd_in(&state).map(str::to_owned);
        // If the original is gone, the copied conversation is kept. A subagent's copy is not, since it has no prompt
        // to show that it is archived already.
        let original = state["forkedFrom"].as_str();
        let is_there = |id| folder.with_file_name(id).join(MAIN_LOG).is_file();
        let skips_copies = original.is_some_and(|id| session.is_subagent || is_there(id));
        let copied_before = if skips_copies { millis_in(&state["createdAt"]).unwrap_or(0) } else { 0 };
        Self { log_id: file_name(path.parent().unwrap_or(path)).to_owned(), copied_before, ..Self::default() }
    }

    fn read(&mut self, record: Value, sink: &mut Sink) -> serde_json::Result<()> {
        let kind = str_of(&record["type"]);
        if kind == "metadata" {
            sink.session.is_recognised = true;
            self.log_id += &record["created_at"].to_string();
        }
        sink.cwd(record["environmentDisclosure"]["cwd"].as_str());
        let time = record["time"].as_i64().or(record["created_at"].as_i64());
        if time.is_some_and(|time| time < self.copied_before) {
            sink.pass_over_repeat();
            return Ok(());
        }
        sink.set_millis(time);
        let record_id = format!("{} {}", self.log_id, sink.session.time);
        match kind {
            "turn.prompt" | "turn.steer" => read_prompt(&record_id, &typed_words(&record), sink),
            "context.append_message" => {
                read_prompt(&record_id, &own_command(&record["message"]).unwrap_or_default(), sink);
            }
            "context.append_loop_event" => self.read_event(&record_id, &record["event"], sink),
            "usage.record" => self.read_usage(&record_id, &record, sink),
            "llm.request" => self.learn_alias(str_of(&record["modelAlias"]), &record["model"]),
            _ => {}
        }
        Ok(())
    }

    fn read_side_file(&self, path: &Path, sink: &mut Sink) {
        let state = side_file::json(&state_file(path));
        sink.cwd(cwd_in(&state));
        let source = if state["isCustomTitle"] == true { TitleSource::User } else { TitleSource::Agent };
        sink.untimed_title(source, state["title"].as_str().filter(|title| *title != "New Session").unwrap_or_default());
    }
}

impl State {
    fn read_event(&mut self, record_id: &str, event: &Value, sink: &mut Sink) {
        let uuid = str_of(&event["uuid"]);
        match str_of(&event["type"]) {
            "step.begin" => {
                self.step = uuid.to_owned();
                self.billed = None;
            }
            "content.part" => sink.reply(key(&[record_id, uuid, "reply"]), str_of(&event["part"]["text"])),
            "tool.call" => {
                let id = event["toolCallId"].as_str().unwrap_or(uuid);
                let tool = event["name"].as_str().unwrap_or("unknown");
                let name = self.calls.open(Request { record: record_id, id, tool, arguments: &event["args"] }, sink);
                if tool == PLAN_TOOL {
                    sink.plan(&name, str_of(&event["display"]["plan"]));
                }
            }
            "tool.result" => {
                let id = event["toolCallId"].as_str().unwrap_or(str_of(&event["parentUuid"]));
                let Some(call) = self.calls.close(id) else { return };
                let result = &event["result"];
                call.result(Outcome::failed_if(result["isError"] == true), || text_of(result), sink);
                read_exchange(&call, str_of(&result["output"]), sink);
            }
            "step.end" => {
                if let Some(billed) = self.billed.take().filter(|_| event["model"].is_string()) {
                    self.learn_alias(&billed.alias, &event["model"]);
                    self.send(&billed, sink);
                }
            }
            _ => {}
        }
    }

    /// Every request has such a record, also one that compacts. The end of a step and of a subagent repeat them.
    fn read_usage(&mut self, record_id: &str, record: &Value, sink: &mut Sink) {
        let counts = &record["usage"];
        let tokens = Tokens {
            input: count_of(&counts["inputOther"]),
            output: count_of(&counts["output"]),
            cache_read: count_of(&counts["inputCacheRead"]),
            cache_write: count_of(&counts["inputCacheCreation"]),
        };
        let key = key(&[record_id, &self.step, &counts.to_string()]);
        let alias = record["model"].as_str().unwrap_or("unknown").to_owned();
        let billed = Billed { key, time: sink.session.time, alias, tokens };
        self.send(&billed, sink);
        if record["usageScope"] == "turn" {
            self.billed = Some(billed);
        }
    }

    fn learn_alias(&mut self, name: &str, model: &Value) {
        if let Some(model) = model.as_str() {
            self.alias = Some(Alias { name: name.to_owned(), model: model.to_owned() });
        }
    }

    /// Tokens that are sent again take the place of the first.
    fn send(&self, billed: &Billed, sink: &mut Sink) {
        let known = self.alias.as_ref().filter(|alias| alias.name == billed.alias);
        let model = known.map_or(&billed.alias, |alias| &alias.model).clone();
        sink.at(billed.time, |sink| {
            sink.counted(billed.key, Usage { model, tokens: billed.tokens, ..Usage::default() })
        });
    }
}

fn cwd_in(state: &Value) -> Option<&str> {
    state["cwd"].as_str().or(state["workDir"].as_str()).filter(|cwd| !cwd.is_empty())
}

fn read_prompt(record_id: &str, words: &str, sink: &mut Sink) {
    sink.prompt(key(&[record_id, "prompt", words]), words);
}

/// A slash command says something only through its arguments.
fn typed_words(prompt: &Value) -> String {
    let origin = &prompt["origin"];
    let command = |name: &str, arguments: &str| match str_of(&origin[arguments]).trim() {
        arguments if arguments.is_empty() || origin["trigger"] != "user-slash" => String::new(),
        arguments => format!("/{} {arguments}", str_of(&origin[name])),
    };
    match origin["kind"].as_str() {
        None | Some("user") => {
            let parts = items_of(&prompt["input"]).iter().filter(|part| part["meta"]["source"] != "skill activation");
            let mut texts: Vec<&str> = parts.flat_map(spoken_texts).chain(prompt["input"].as_str()).collect();
            texts.retain(|text| !INJECTED.iter().any(|start| text.trim_start().starts_with(start)));
            texts.join("\n")
        }
        Some("skill_activation") => command("skillName", "skillArgs"),
        Some("plugin_command") => command("commandName", "commandArgs"),
        Some(_) => String::new(),
    }
}

/// A command that the person ran with `!`. Other messages repeat a prompt, or were injected.
fn own_command(message: &Value) -> Option<String> {
    if message["origin"]["kind"] != "shell_command" {
        return None;
    }
    let text = text_of(&message["content"]);
    let escaped = text.strip_prefix("<bash-input>")?.strip_suffix("</bash-input>")?.trim();
    let command = escaped.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", "\"").replace("&amp;", "&");
    Some(format!("! {command}"))
}

/// What passes between Kimi Code and the person through tools: answers, and the verdict on a plan.
fn read_exchange(call: &OpenCall, output: &str, sink: &mut Sink) {
    if call.tool == PLAN_TOOL {
        if let Some(words) = output.strip_prefix(OBJECTION_LEAD) {
            sink.objection(&call.name(), words);
        } else if output.contains(APPROVAL_MARK) {
            sink.approval(&call.name());
        }
    } else if !call.asked.is_null() {
        let result: Value = serde_json::from_str(output).unwrap_or_default();
        for (asked, words) in result["answers"].as_object().into_iter().flatten() {
            call.answer(asked, &text_of(words), sink);
        }
    }
}
