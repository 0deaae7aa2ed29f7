//! Turns Pi's entries into events. They form a tree, and every branch is kept, as all were paid for.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::agents::content::{count_of, items_of, spoken_texts, str_of, text_of};
use crate::agents::jsonl::Importer;
use crate::agents::jsonl::calls::{OpenCalls, Request};
use crate::agents::pi::NAME;
use crate::agents::sink::{ImportedSession, Outcome, Sink, TitleSource, key};
use crate::transcript::{Body, Millis, Tokens, Usage};

/// Ends the result of a call that the person stopped.
const ABORTED: [&str; 2] = ["Command aborted", "Operation aborted"];

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    /// Of the transcript, from which those of its relatives are found.
    path: PathBuf,
    /// A fork's entries from before this time are copies of a file that is read too.
    copied_before: Millis,
    /// The one in use, for the entries that name none.
    model: Option<String>,
    calls: OpenCalls,
}

impl Importer for State {
    const AGENT: &'static str = NAME;
    type Record<'a> = Value;

    fn start(path: &Path, session: &mut ImportedSession) -> Self {
        if let Some((_time, id)) = session.id.split_once('_') {
            session.id = id.to_owned();
        }
        Self { path: path.to_owned(), ..Self::default() }
    }

    fn read(&mut self, entry: Value, sink: &mut Sink) -> serde_json::Result<()> {
        let message = &entry["message"];
        sink.set_millis(message["timestamp"].as_i64());
        sink.set_time(entry["timestamp"].as_str());
        if let Some(model) = entry["modelId"].as_str().or(message["model"].as_str()) {
            self.model = Some(model.to_owned());
        }
        if sink.session.time < self.copied_before {
            sink.pass_over_repeat();
            return Ok(());
        }
        // The entry's id is no part of it: the first format has none, and Pi adds them when it opens such a file.
        let entry_id = format!("{} {} {}", sink.session.time, message["timestamp"], str_of(&message["responseId"]));
        match str_of(&entry["type"]) {
            "session" if !sink.session.is_recognised => self.read_header(&entry, sink),
            "session_info" => sink.title(TitleSource::User, str_of(&entry["name"])),
            "message" => self.read_message(&entry_id, message, sink),
            // Earlier versions did not count the request for a summary. An extension may write one without any.
            "compaction" | "branch_summary" if entry["usage"].is_null() && entry["fromHook"] != true => {
                sink.push(key(&[&entry_id, "uncounted"]), Body::Usage(Usage::unrecorded()));
            }
            "usage" | "compaction" | "branch_summary" => {
                self.read_usage(&format!("{entry_id} {}", entry["id"]), &entry, sink);
            }
            _ => {}
        }
        Ok(())
    }
}

impl State {
    fn read_header(&mut self, header: &Value, sink: &mut Sink) {
        sink.session.is_recognised = true;
        if let Some(id) = header["id"].as_str().filter(|id| !id.is_empty()) {
            sink.session.id = id.to_owned();
        }
        sink.cwd(header["cwd"].as_str());
        let original = header["parentSession"].as_str().or(header["branchedFrom"].as_str());
        if original.is_some_and(|original| self.is_among_sessions(original)) {
            self.copied_before = sink.session.time;
        }
    }

    /// The path may be from another machine, so only its last two parts count.
    fn is_among_sessions(&self, original: &str) -> bool {
        let mut parts = original.rsplit(['/', '\\']);
        let name = parts.next().unwrap_or_default();
        let folder = parts.next().unwrap_or_default();
        let in_other_project = self.path.parent().map(|own| own.with_file_name(folder).join(name));
        self.path.with_file_name(name).is_file() || in_other_project.is_some_and(|path| path.is_file())
    }

    fn read_message(&mut self, entry_id: &str, message: &Value, sink: &mut Sink) {
        let text = || spoken_texts(&message["content"]).join("\n");
        match str_of(&message["role"]) {
            "user" => {
                let words = typed_words(text());
                sink.prompt(key(&[entry_id, "prompt", &words]), &words);
            }
            "assistant" => {
                let reply = text();
                sink.reply(key(&[entry_id, "reply", &reply]), &reply);
                for block in items_of(&message["content"]).iter().filter(|block| block["type"] == "toolCall") {
                    self.calls.open(request_in(entry_id, block), sink);
                }
            }
            "toolResult" => self.read_result(entry_id, message, sink),
            "bashExecution" => self.read_own_command(entry_id, message, sink),
            _ => {}
        }
        self.read_usage(&format!("{entry_id} {}", str_of(&message["toolCallId"])), message, sink);
    }

    fn read_result(&mut self, entry_id: &str, result: &Value, sink: &mut Sink) {
        // A script's calls of other tools are listed in its result.
        for nested in items_of(&result["nestedCalls"]["calls"]) {
            self.calls.open(request_in(entry_id, nested), sink);
            self.close(&nested["id"], nested["status"] == "error", &nested["error"], sink);
        }
        self.close(&result["toolCallId"], result["isError"] == true, &result["content"], sink);
    }

    /// A command that the person ran with `!`.
    fn read_own_command(&mut self, entry_id: &str, run: &Value, sink: &mut Sink) {
        let Some(command) = run["command"].as_str() else { return };
        sink.prompt(key(&[entry_id, "prompt", command]), &format!("! {command}"));
        self.calls.open(Request { record: entry_id, id: command, tool: "bash", arguments: run }, sink);
        let has_failed = run["exitCode"].as_i64().is_some_and(|code| code != 0) && run["cancelled"] != true;
        self.close(&run["command"], has_failed, &run["output"], sink);
    }

    fn close(&mut self, call_id: &Value, has_failed: bool, output: &Value, sink: &mut Sink) {
        let Some(call) = self.calls.close(str_of(call_id)) else { return };
        let was_stopped = has_failed && ABORTED.iter().any(|ending| text_of(output).ends_with(ending));
        let text = || if was_stopped { "interrupted by user".to_owned() } else { text_of(output) };
        call.result(Outcome::failed_if(has_failed), text, sink);
    }

    /// The input is without the cached tokens, and the output includes the reasoning.
    fn read_usage(&self, entry_id: &str, billed: &Value, sink: &mut Sink) {
        let count = |name: &str| count_of(&billed["usage"][name]);
        let tokens = Tokens {
            input: count("input"),
            output: count("output"),
            cache_read: count("cacheRead"),
            cache_write: count("cacheWrite"),
        };
        let named = billed["responseModel"].as_str().or(billed["model"].as_str());
        let model = named.or(self.model.as_deref()).unwrap_or("unknown").to_owned();
        let usage = Usage { model, tokens, cache_write_1h: count("cacheWrite1h"), ..Usage::default() };
        sink.counted(key(&[entry_id, "usage", &tokens.all().to_string()]), usage);
    }
}

fn request_in<'a>(entry_id: &'a str, call: &'a Value) -> Request<'a> {
    let tool = call["name"].as_str().unwrap_or("unknown");
    Request { record: entry_id, id: str_of(&call["id"]), tool, arguments: &call["arguments"] }
}

/// Pi puts a skill's whole text in place of `/skill:name`. Such a command says something only through its arguments.
fn typed_words(prompt: String) -> String {
    let skill = || {
        let (name, rest) = prompt.strip_prefix("<skill name=\"")?.split_once('"')?;
        let arguments = rest.split_once("\n</skill>")?.1.trim();
        Some(if arguments.is_empty() { String::new() } else { format!("/skill:{name} {arguments}") })
    };
    skill().unwrap_or(prompt)
}
