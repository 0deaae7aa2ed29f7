//! Turns Factory Droid's records into events. Its only count of tokens is each session's running total.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{header, settings_file};
use crate::agents::content::{count_of, items_of, spoken_texts, str_of, text_of, without_tags};
use crate::agents::droid::NAME;
use crate::agents::jsonl::Importer;
use crate::agents::jsonl::calls::{OpenCalls, Request};
use crate::agents::side_file;
use crate::agents::sink::{ImportedSession, Outcome, Sink, TitleSource, key};
use crate::agents::tools::of_server;
use crate::transcript::{Extent, Tokens, Usage};

const INJECTED_TAGS: [&str; 2] = ["system-reminder", "system-notification"];
/// Droid's own words, in the user's role.
const NOTICES: [&str; 2] = ["Request cancelled by user", "Request interrupted by user"];
const UNTITLED: &str = "New Session";
const PLAN_TOOL: &str = "ExitSpecMode";
/// The total is not split by model, so that of a session with several has no price.
const SEVERAL_MODELS: &str = "several models";

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    /// Of the transcript, from which those of its relatives are found.
    path: PathBuf,
    /// A subagent's events go to another session, but its total is its own.
    own_id: String,
    /// The messages up to the one with this id are copies of a file that is read too.
    copied_until: Option<String>,
    /// The session that this one may continue after a compaction, while no message has come.
    predecessor: Option<String>,
    /// A session that continues another starts with that one's total. `None` if that is no longer known.
    inherited: Option<Tokens>,
    models: BTreeSet<String>,
    calls: OpenCalls,
}

impl Importer for State {
    const AGENT: &'static str = NAME;
    type Record<'a> = Value;

    fn start(path: &Path, session: &mut ImportedSession) -> Self {
        Self {
            path: path.to_owned(),
            own_id: session.id.clone(),
            inherited: Some(Tokens::default()),
            ..Self::default()
        }
    }

    fn read(&mut self, record: Value, sink: &mut Sink) -> serde_json::Result<()> {
        match str_of(&record["type"]) {
            "session_start" if !sink.session.is_recognised => self.read_header(&record, sink),
            "compaction_state" => {
                if let Some(id) = self.predecessor.take() {
                    let transcript = header::relative(&self.path, &id);
                    self.inherited = transcript.map(|path| total_in(&side_file::json(&settings_file(&path))));
                }
            }
            "message" if self.copied_until.is_some() => {
                self.copied_until.take_if(|last| record["id"] == *last);
                sink.pass_over_repeat();
            }
            "message" => self.read_message(&record, sink),
            _ => {}
        }
        Ok(())
    }

    fn read_side_file(&self, path: &Path, sink: &mut Sink) {
        let settings = side_file::json(&settings_file(path));
        let model = match self.models.len() {
            0 | 1 => self.models.first().map(String::as_str).or(settings["model"].as_str()).unwrap_or("unknown"),
            _ => SEVERAL_MODELS,
        };
        let model = provider_name(model, path);
        // A predecessor with a higher total has gone on since, and no longer tells what this session began with.
        let Some(tokens) = self.inherited.and_then(|inherited| total_in(&settings).beyond(&inherited)) else { return };
        if sink.session.time > 0 {
            let usage = Usage { model, tokens, extent: Extent::Total, ..Usage::default() };
            sink.counted(key(&[&self.own_id, "total"]), usage);
        }
    }
}

impl State {
    fn read_header(&mut self, header: &Value, sink: &mut Sink) {
        sink.session.is_recognised = true;
        sink.cwd(header["cwd"].as_str());
        if let Some(caller) = header[header::CALLER].as_str() {
            sink.session.id = header::root_session(&self.path, caller);
            sink.session.is_subagent = true;
            sink.by_subagent = true;
        }
        let parent = header["parent"].as_str();
        match header["forkedAtMessageId"].as_str() {
            None => self.predecessor = parent.map(str::to_owned),
            Some(last_copy) if parent.is_some_and(|id| header::relative(&self.path, id).is_some()) => {
                self.copied_until = Some(last_copy.to_owned());
            }
            Some(_) => {}
        }

        let is_by_user = header["isSessionTitleManuallySet"] == true;
        let titles = [&header["sessionTitle"], &header["title"]].map(str_of);
        let title = titles.into_iter().find(|title| !["", UNTITLED].contains(title)).unwrap_or_default();
        sink.title(if is_by_user { TitleSource::User } else { TitleSource::Agent }, &without_injected(title));
    }

    fn read_message(&mut self, record: &Value, sink: &mut Sink) {
        let message = &record["message"];
        let record_id = &format!("{} {}", str_of(&record["id"]), str_of(&record["timestamp"]));
        // A hook's record may come before that of the compaction.
        if message["hookEventName"].is_null() {
            self.predecessor = None;
        }
        let is_conversation = !["llm_only", "user_only"].contains(&str_of(&message["visibility"]))
            && message["hiddenFromUserViews"] != true;
        // A hook may run days after the last response.
        if is_conversation {
            sink.set_time(record["timestamp"].as_str());
        }
        let texts = spoken_texts(&message["content"]);
        match str_of(&message["role"]) {
            // Droid reports its own faults in the user's role, and says who is to see them.
            "user" if message["visibility"].is_string() && texts.concat().starts_with("Error: ") => {}
            "user" if is_conversation => sink.prompt(key(&[record_id]), &typed_words(&texts)),
            "assistant" if is_conversation => {
                sink.reply(key(&[record_id]), &texts.join("\n"));
                self.models.extend(message["modelId"].as_str().map(str::to_owned));
            }
            _ => {}
        }
        for block in items_of(&message["content"]) {
            match str_of(&block["type"]) {
                "tool_use" => self.read_call(record_id, block, sink),
                "tool_result" => self.read_result(block, sink),
                _ => {}
            }
        }
    }

    fn read_call(&mut self, record_id: &str, block: &Value, sink: &mut Sink) {
        let Some(name) = block["name"].as_str() else { return };
        let tool = &name.split_once("___").map_or(name.to_owned(), |(server, tool)| of_server(server, tool));
        let arguments = &block["input"];
        let call = self.calls.open(Request { record: record_id, id: str_of(&block["id"]), tool, arguments }, sink);
        if name == PLAN_TOOL {
            sink.plan(&call, str_of(&arguments["plan"]));
        }
    }

    fn read_result(&mut self, block: &Value, sink: &mut Sink) {
        let Some(call) = self.calls.close(str_of(&block["tool_use_id"])) else { return };
        // Early versions mark a failure only by its first word.
        let has_failed = block["is_error"].as_bool().unwrap_or(str_of(&block["content"]).starts_with("Error: "));
        call.result(Outcome::failed_if(has_failed), || without_injected(&text_of(&block["content"])), sink);
    }
}

/// A model that the user added goes by an id of their choice. Their settings say what its provider calls it.
fn provider_name(model: &str, transcript: &Path) -> String {
    let Some(label) = model.strip_prefix("custom:") else { return model.to_owned() };
    let sessions = header::sessions_folder(transcript);
    let settings = sessions.map(|folder| side_file::json(&folder.with_file_name("settings.json"))).unwrap_or_default();
    let added = items_of(&settings["customModels"]).iter().find(|added| added["id"] == model);
    added.and_then(|added| added["model"].as_str()).unwrap_or(label).to_owned()
}

/// The input is without the cached tokens, and the output includes the thinking. Subagents are not in it.
fn total_in(settings: &Value) -> Tokens {
    let count = |name: &str| count_of(&settings["tokenUsage"][name]);
    Tokens {
        input: count("inputTokens"),
        output: count("outputTokens"),
        cache_read: count("cacheReadTokens"),
        cache_write: count("cacheCreationTokens"),
    }
}

fn typed_words(texts: &[&str]) -> String {
    let mut kept = Vec::new();
    for text in texts {
        let words = without_injected(text);
        // Early versions add each file that was named with `@`, without a tag.
        let is_attachment = !kept.is_empty() && words.starts_with("Contents of ");
        if !is_attachment && !words.is_empty() && !NOTICES.contains(&&*words) {
            kept.push(words);
        }
    }
    kept.join("\n")
}

fn without_injected(text: &str) -> String {
    without_tags(text, &INJECTED_TAGS).trim().to_owned()
}
