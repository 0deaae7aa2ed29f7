//! Turns Copilot CLI's events into `brain`'s.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::tokens::Meter;
use super::{EVENTS_FILE, workspace_file};
use crate::agents::content::{str_of, text_of};
use crate::agents::copilot::NAME;
use crate::agents::jsonl::Importer;
use crate::agents::jsonl::calls::{OpenCalls, Request};
use crate::agents::side_file;
use crate::agents::sink::{ImportedSession, Outcome, Sink, TitleSource, key};
use crate::agents::tools::of_server;
use crate::files::file_name;

const SHELL_TOOLS: [&str; 2] = ["bash", "powershell"];
/// In a result, a paragraph with these words starts what hooks have added.
const HOOKS_LEAD: &str = "Additional guidance from postToolUse";
/// In a result, the person's own words follow one of these.
const ANSWER_LEADS: [&str; 2] = ["User responded: ", "User selected: "];
const OBJECTION_LEAD: &str = "The user rejected this tool call. User feedback: ";

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    calls: OpenCalls,
    meter: Meter,
}

impl Importer for State {
    const AGENT: &'static str = NAME;
    type Record<'a> = Value;

    fn start(path: &Path, session: &mut ImportedSession) -> Self {
        if let Some(folder) = path.parent().filter(|_| path.ends_with(EVENTS_FILE)) {
            session.id = file_name(folder).to_owned();
        }
        Self::default()
    }

    fn read(&mut self, record: Value, sink: &mut Sink) -> serde_json::Result<()> {
        let data = &record["data"];
        let kind = str_of(&record["type"]);
        let record_id = format!("{} {}", str_of(&record["id"]), str_of(&record["timestamp"]));
        // A session may be left open for days after its last response.
        if kind != "session.shutdown" && !kind.starts_with("hook.") {
            sink.set_time(record["timestamp"].as_str());
        }
        sink.by_subagent = record["agentId"].is_string() || data["parentToolCallId"].is_string();
        match kind {
            "session.start" | "session.resume" => read_context(&data["context"], sink),
            "session.context_changed" if !sink.by_subagent => read_context(data, sink),
            "user.message" if is_by_person(data) => sink.prompt(key(&[&record_id]), str_of(&data["content"])),
            "assistant.message" => sink.reply(key(&[&record_id]), str_of(&data["content"])),
            "session.task_complete" => sink.reply(key(&[&record_id]), str_of(&data["summary"])),
            "tool.execution_start" | "tool.user_requested" => self.read_call(&record_id, data, sink),
            "tool.execution_complete" => self.read_result(data, sink),
            _ => {}
        }
        self.meter.read(kind, &record_id, data, sink);
        Ok(())
    }

    fn read_side_file(&self, path: &Path, sink: &mut Sink) {
        let workspace = side_file::yaml(&workspace_file(path));
        sink.cwd(workspace["cwd"].as_str());
        sink.untimed_title(TitleSource::Summary, str_of(&workspace["summary"]));
        let source = if workspace["user_named"] == true { TitleSource::User } else { TitleSource::Agent };
        sink.untimed_title(source, str_of(&workspace["name"]));
    }
}

impl State {
    fn read_call(&mut self, record_id: &str, data: &Value, sink: &mut Sink) {
        let tool = match (data["mcpServerName"].as_str(), data["mcpToolName"].as_str(), str_of(&data["toolName"])) {
            (Some(server), Some(tool), _) => of_server(server, tool),
            (_, _, "") => return,
            (_, _, tool) => tool.strip_prefix("brain-").map_or(tool.to_owned(), |own| of_server("brain", own)),
        };
        let id = str_of(&data["toolCallId"]);
        self.calls.open(Request { record: record_id, id, tool: &tool, arguments: &data["arguments"] }, sink);
    }

    fn read_result(&mut self, data: &Value, sink: &mut Sink) {
        let Some(call) = self.calls.close(str_of(&data["toolCallId"])) else { return };
        let printed = data["error"]["message"].as_str().map_or_else(|| text_of(&data["result"]), str::to_owned);
        let output = without_hooks_guidance(&printed);
        // `success` says only that the command could be started.
        let stated_code = || exit_code_in(output).filter(|_| SHELL_TOOLS.contains(&&*call.tool));
        let exit_code = data["shellExecution"]["exitCode"].as_i64().or_else(stated_code);
        let has_failed = data["success"] == false || exit_code.is_some_and(|code| code != 0);
        call.result(Outcome::failed_if(has_failed), || output.to_owned(), sink);

        if let Some(words) = output.strip_prefix(OBJECTION_LEAD).filter(|_| has_failed) {
            sink.objection(&call.name(), words);
        } else if let Some(words) = ANSWER_LEADS.iter().find_map(|lead| output.strip_prefix(lead)) {
            sink.answer(&call.name(), &call.asked, words);
        }
    }
}

fn read_context(context: &Value, sink: &mut Sink) {
    sink.session.is_recognised = true;
    if sink.session.cwd.is_none()
        && context["hostType"] == "github"
        && let Some(repository) = context["repository"].as_str()
    {
        let host = context["repositoryHost"].as_str().unwrap_or("github.com");
        sink.session.origin = Some(format!("https://{host}/{repository}"));
    }
    sink.cwd(context["cwd"].as_str());
    sink.branch(context["branch"].as_str());
}

/// Skills, schedules and other agents send messages in the user's role, and name themselves as the source.
fn is_by_person(message: &Value) -> bool {
    message["isAutopilotContinuation"] != true && message["source"].as_str().is_none_or(|source| source == "user")
}

fn without_hooks_guidance(output: &str) -> &str {
    let Some(lead) = output.find(HOOKS_LEAD) else { return output };
    &output[..output[..lead].rfind("\n\n").unwrap_or(lead)]
}

/// The last line of a command's output is `<exited with exit code 1>`, or the like.
fn exit_code_in(output: &str) -> Option<i64> {
    let note = output.trim_end().lines().next_back()?.strip_prefix('<')?.strip_suffix('>')?;
    note.rsplit_once("with exit code ")?.1.parse().ok()
}
