//! Turns the steps of an Antigravity conversation into events.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::NAME;
use super::surroundings::{
    SHORT_LOG, conversation_of, root_conversation, workspace_of, workspace_of_prompt, workspace_of_subagents,
};
use crate::agents::content::{count_of, items_of, str_of, without_tags};
use crate::agents::jsonl::Importer;
use crate::agents::sink::{ImportedSession, Outcome, Sink, TitleSource, key};
use crate::agents::tools::{files_used, of_server};
use crate::files::{file_name, repository_around};
use crate::transcript::{Call, Tokens, Usage};

const COMMAND_TOOL: &str = "run_command";
/// What Antigravity adds to a prompt.
const ADDED_TAGS: [&str; 2] = ["ADDITIONAL_METADATA", "USER_SETTINGS_CHANGE"];
/// So much of a step's text goes into its key. Both logs have that much.
const BYTES_IN_KEY: usize = 100;

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    /// One of Antigravity's own folders.
    root: PathBuf,
    has_encoded_arguments: bool,
    /// The key of the first step, which a fork shares. Steps have no ids, and their times are whole seconds.
    origin: Option<u64>,
    /// The one that the person chose, for a response that names none.
    model: Option<String>,
    /// Results come in the order of their calls.
    awaited: VecDeque<Awaited>,
    /// A result may be logged again when its call ends.
    last_result: Option<(Option<u64>, Awaited)>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Awaited {
    call: u64,
    is_command: bool,
}

impl Importer for State {
    const AGENT: &'static str = NAME;
    type Record<'a> = Value;

    fn start(path: &Path, session: &mut ImportedSession) -> Self {
        let conversation = conversation_of(path);
        let parent = root_conversation(conversation);
        session.is_subagent = parent.is_some();
        session.id = parent.as_ref().map_or(file_name(conversation), |parent| &parent.id).to_owned();
        let root = conversation.ancestors().nth(2).unwrap_or(conversation).to_owned();
        session.cwd = workspace_of(&root, &session.id).or(parent.and_then(|parent| parent.workspace));
        State { root, has_encoded_arguments: file_name(path) == SHORT_LOG, ..State::default() }
    }

    fn read(&mut self, step: Value, sink: &mut Sink) -> serde_json::Result<()> {
        sink.set_time(step["created_at"].as_str());
        sink.session.is_recognised |= step["source"].is_string();
        let content = str_of(&step["content"]);
        let is_unfinished = matches!(str_of(&step["status"]), "PENDING" | "RUNNING" | "GENERATING");
        match (str_of(&step["type"]), str_of(&step["source"])) {
            ("USER_INPUT", "USER_EXPLICIT" | "") | ("", "USER_EXPLICIT") => self.read_prompt(&step, sink),
            ("PLANNER_RESPONSE", _) | ("", "MODEL") if !is_unfinished => self.read_response(&step, sink),
            ("PLANNER_RESPONSE", _) => {}
            ("CHECKPOINT", _) => {
                let objective =
                    content.split_once("# USER Objective:").and_then(|(_, rest)| rest.trim().lines().next());
                sink.title(TitleSource::Summary, objective.unwrap_or_default());
            }
            ("ERROR_MESSAGE", _) | (_, "MODEL") => self.read_result(&step, sink),
            _ => {}
        }
        Ok(())
    }
}

impl State {
    fn id_of(&mut self, step: &Value) -> String {
        let opening = |name: &str| {
            let text = str_of(&step[name]);
            &text[..text.floor_char_boundary(BYTES_IN_KEY)]
        };
        let index = step["step_index"].to_string();
        let own = key(&[NAME, &index, str_of(&step["created_at"]), opening("content"), opening("thinking")]);
        format!("{} {own}", self.origin.get_or_insert(own))
    }

    fn read_prompt(&mut self, step: &Value, sink: &mut Sink) {
        let content = str_of(&step["content"]);
        self.model = model_chosen_in(content).or(self.model.take());
        let request = content.split_once("<USER_REQUEST>").map_or(content, |(_, request)| request);
        let words =
            without_tags(request.rsplit_once("</USER_REQUEST>").map_or(request, |(words, _)| words), &ADDED_TAGS);
        if sink.session.cwd.is_none() {
            let typed_in = || workspace_of_prompt(&self.root, words.trim(), sink.session.time);
            sink.session.cwd = workspace_of(&self.root, &sink.session.id).or_else(typed_in);
        }
        sink.prompt(key(&[&self.id_of(step)]), &words);
    }

    fn read_response(&mut self, step: &Value, sink: &mut Sink) {
        let id = self.id_of(step);
        sink.reply(key(&[&id]), str_of(&step["content"]));
        self.awaited.clear();
        for (position, made) in items_of(&step["tool_calls"]).iter().enumerate() {
            let call = self.call_of(key(&[&id, &position.to_string()]), made);
            if sink.session.cwd.is_none() {
                sink.session.cwd = self.folder_worked_in(made, &call);
            }
            self.awaited.push_back(Awaited { call: call.id, is_command: call.name == COMMAND_TOOL });
            sink.call(call.id, call);
        }
        // Only newer versions log tokens. Their input is what was not cached.
        let tokens = Tokens {
            input: count_of(&step["input_tokens"]),
            output: count_of(&step["output_tokens"]),
            cache_read: count_of(&step["cache_read_tokens"]),
            cache_write: 0,
        };
        let model = step["model"].as_str().or(self.model.as_deref()).unwrap_or("unknown").to_owned();
        sink.counted(key(&[&id, "usage"]), Usage { model, tokens, ..Usage::default() });
    }

    /// The first of the arguments `names` that the call has.
    fn argument(&self, made: &Value, names: &[&str]) -> Option<String> {
        let text = names.iter().find_map(|name| made["args"][name].as_str())?;
        match text.strip_prefix('"').filter(|_| self.has_encoded_arguments) {
            Some(cut) => Some(serde_json::from_str(text).unwrap_or_else(|_| cut.to_owned())),
            None => Some(text.to_owned()),
        }
    }

    fn call_of(&self, id: u64, made: &Value) -> Call {
        let tool = made["name"].as_str().unwrap_or("unknown");
        let path = self.argument(made, &["AbsolutePath", "TargetFile", "Path", "File"]);
        let files = files_used(tool, path.as_deref());
        let name = match (self.argument(made, &["ServerName"]), self.argument(made, &["ToolName"])) {
            (Some(server), Some(own_name)) => of_server(&server, &own_name),
            _ => tool.to_owned(),
        };
        let input = self.argument(made, &["CommandLine", "Query", "Pattern", "Url", "query"]).unwrap_or_default();
        Call { id, name, input, files }
    }

    /// The editor notes no project, so a call has to tell: by where it runs, or by the repository of its file.
    fn folder_worked_in(&self, made: &Value, call: &Call) -> Option<String> {
        let repository = || {
            let file = Path::new(&call.files.first()?.path);
            let root = repository_around(file)?;
            file.components().all(|part| part.as_os_str() != ".gemini").then(|| root.to_string_lossy().into_owned())
        };
        // Without a project, commands run in a scratch folder of Antigravity's own.
        let is_project = |folder: &String| !["", "."].contains(&folder.as_str()) && !folder.contains(".gemini");
        self.argument(made, &["Cwd"]).filter(is_project).or_else(repository)
    }

    fn read_result(&mut self, step: &Value, sink: &mut Sink) {
        static EXIT_CODE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i)^(?:the )?command (?:failed with exit code:|exited with code) (-?\d+)")
                .expect("the pattern is fixed")
        });
        let index = step["step_index"].as_u64();
        let again = self.last_result.filter(|(last, _)| index.is_some() && *last == index).map(|(_, awaited)| awaited);
        let Some(awaited) = again.or_else(|| self.awaited.pop_front()) else { return };
        self.last_result = Some((index, awaited));
        let output = without_times(step["error"].as_str().unwrap_or(str_of(&step["content"])));
        sink.cwd(workspace_of_subagents(output).as_deref());
        let has_failed = step["status"] == "ERROR"
            || step["type"] == "ERROR_MESSAGE"
            || output.starts_with("Encountered error in ")
            || (awaited.is_command && EXIT_CODE.captures(output).is_some_and(|code| &code[1] != "0"));
        sink.result(awaited.call, Outcome::failed_if(has_failed), || printed_in(output));
    }
}

/// A result without the lines that say when its call began and ended.
pub fn without_times(mut result: &str) -> &str {
    while ["Created At: ", "Completed At: "].iter().any(|label| result.starts_with(label)) {
        result = result.split_once('\n').map_or("", |(_, rest)| rest);
    }
    result.trim()
}

/// A result without the labels and the indentation that Antigravity puts around what a command printed.
fn printed_in(result: &str) -> String {
    let is_label = |line: &&str| ["Stdout:", "Stderr:", "Output:", "Command output:"].contains(line);
    let lines: Vec<&str> =
        result.lines().map(|line| line.trim_start_matches('\t')).filter(|line| !is_label(line)).collect();
    lines.join("\n").trim().to_owned()
}

/// `gemini-3.1-pro`, from a note that the model was changed to `Gemini 3.1 Pro (High)`.
fn model_chosen_in(prompt: &str) -> Option<String> {
    let change = prompt.rsplit_once("changed setting `Model Selection` from ")?.1.split_once(" to ")?.1;
    let name = change.split(". ").next()?.split(['(', '<', '\n']).next()?;
    Some(name.trim().trim_end_matches('.').to_lowercase().replace(' ', "-"))
}
