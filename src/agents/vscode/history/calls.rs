//! Puts together the two records of each call in a turn. The response has it as it was shown, in its place and with
//! its exit code. The result has it as the model made it, with its arguments and output.

use serde_json::Value;

use crate::agents::content::{input_of, items_of, parsed, patched_files, str_of, text_of};
use crate::agents::editor::path_of;
use crate::agents::sink::{Outcome, Sink};
use crate::agents::tools::{access_of, files_used, takes_patch};
use crate::transcript::{Access, Call, FileUse};

const TERMINAL_TOOL: &str = "run_in_terminal";
const READING_TOOL: &str = "read_file";
/// Stands for an edit that no call made, as in edit mode.
const PLAIN_EDIT: &str = "edit";
/// Start the output of a call that failed.
const FAILURES: [&str; 3] = ["ERROR while calling tool", "String replacement failed", "Applying patch failed"];
/// How `isConfirmed` says that the person denied a call, or skipped it.
const REFUSED: [u64; 2] = [0, 5];

/// A call, and how it ended.
pub struct Use {
    call: Call,
    outcome: Outcome,
    output: String,
    by_subagent: bool,
}

/// The calls that the model made in a turn.
pub struct Calls<'a> {
    /// Those that the response has not shown yet.
    waiting: Vec<&'a Value>,
    outputs: &'a Value,
    /// A call was shown that none of them is known to be.
    has_stranger: bool,
}

impl<'a> Calls<'a> {
    pub fn of(metadata: &'a Value) -> Self {
        let waiting = items_of(&metadata["toolCallRounds"]).iter().flat_map(|round| items_of(&round["toolCalls"]));
        Self { waiting: waiting.collect(), outputs: &metadata["toolCallResults"], has_stranger: false }
    }

    /// `None` for a step within another tool.
    pub fn shown_in(&mut self, part: &Value) -> Option<Use> {
        let tool_id = part["toolId"].as_str().unwrap_or("unknown");
        if tool_id.ends_with("_internal") {
            return None;
        }
        let tool = name_for_model(tool_id);
        let by_subagent = part["subAgentInvocationId"].is_string() || part["fromSubAgent"] == true;
        // Older versions give the two records different ids.
        let has_id = |made: &&Value| str_of(&made["id"]).split("__vscode").next() == part["toolCallId"].as_str();
        let has_name = |made: &&Value| !by_subagent && made["name"] == tool;
        let position = self.waiting.iter().position(has_id).or_else(|| self.waiting.iter().position(has_name));
        self.has_stranger |= position.is_none() && !by_subagent;
        let made = position.map_or(&Value::Null, |position| self.waiting.remove(position));
        let mut used = Use { by_subagent, ..self.use_of(made["name"].as_str().unwrap_or(&tool), made) };
        used.add_shown(part);
        Some(used)
    }

    /// The rest, unless they may have been shown under another name.
    pub fn not_shown(self) -> Vec<Use> {
        let rest = self.waiting.iter().filter(|_| !self.has_stranger);
        rest.map(|made| self.use_of(made["name"].as_str().unwrap_or("unknown"), made)).collect()
    }

    fn use_of(&self, tool: &str, made: &Value) -> Use {
        let arguments = parsed(str_of(&made["arguments"])).unwrap_or_else(|| made["arguments"].clone());
        let call =
            Call { id: 0, name: tool.to_owned(), input: input_of(&arguments), files: files_of(tool, &arguments) };
        let mut output = String::new();
        add_text(&self.outputs[str_of(&made["id"])]["content"], &mut output);
        let exit_code = output.trim_end().rsplit_once("Command exited with code ").map(|(_, code)| code.parse::<i64>());
        let has_failed = FAILURES.iter().any(|start| output.trim_start().starts_with(start))
            || (tool == TERMINAL_TOOL && matches!(exit_code, Some(Ok(code)) if code != 0));
        Use { call, outcome: Outcome::failed_if(has_failed), output, by_subagent: false }
    }
}

impl Use {
    pub fn edit_of(path: String) -> Self {
        let call = Call { name: PLAIN_EDIT.to_owned(), files: vec![FileUse::changed(path)], ..Call::default() };
        Self { call, outcome: Outcome::Succeeded, output: String::new(), by_subagent: false }
    }

    pub fn edits(&self) -> bool {
        access_of(&self.call.name) == Some(Access::Changed) && self.outcome == Outcome::Succeeded
    }

    pub fn changed(&mut self, path: String) {
        if !self.call.changed_files().any(|known| known.eq_ignore_ascii_case(&path)) {
            self.call.files.push(FileUse::changed(path));
        }
    }

    fn add_shown(&mut self, part: &Value) {
        let terminal = &part["toolSpecificData"];
        let line = &terminal["commandLine"];
        if let Some(command) =
            [&line["userEdited"], &line["original"], &terminal["command"]].into_iter().find_map(Value::as_str)
        {
            command.clone_into(&mut self.call.input);
        }
        if self.call.name == READING_TOOL && self.call.files.is_empty() {
            let messages = [&part["invocationMessage"], &part["pastTenseMessage"]];
            let mut uris = messages.into_iter().filter_map(|message| message["uris"].as_object()).flatten();
            self.call.files.extend(uris.find_map(|(_, uri)| path_of(uri)).map(FileUse::read));
        }
        if let Some(printed) = terminal["terminalCommandOutput"]["text"].as_str().filter(|text| !text.trim().is_empty())
        {
            printed.clone_into(&mut self.output);
        } else if self.output.is_empty() {
            add_text(&part["resultDetails"]["output"], &mut self.output);
        }
        let exit_code = terminal["terminalCommandState"]["exitCode"].as_i64();
        if exit_code.is_some_and(|code| code != 0) || part["resultDetails"]["isError"] == true {
            self.outcome = Outcome::Failed;
        }
        let confirmation = &part["isConfirmed"];
        if *confirmation == false || confirmation["type"].as_u64().is_some_and(|kind| REFUSED.contains(&kind)) {
            self.outcome = Outcome::Failed;
            self.output = "The user denied this operation.".to_owned();
        }
    }

    /// A failure's key comes from its text, which is only settled once the turn `has_ended`.
    pub fn send(self, key: u64, has_ended: bool, sink: &mut Sink) {
        sink.by_subagent = self.by_subagent;
        sink.call(key, Call { id: key, ..self.call });
        if has_ended || sink.wants_output {
            sink.result(key, self.outcome, || self.output);
        }
        sink.by_subagent = false;
    }
}

/// The name by which the model knows the tool with this id.
fn name_for_model(id: &str) -> String {
    let Some(short) = id.strip_prefix("copilot_") else { return id.to_owned() };
    let name = match short {
        "insertEdit" => "insert_edit_into_file",
        "replaceString" => "replace_string_in_file",
        "multiReplaceString" => "multi_replace_string_in_file",
        "editNotebook" => "edit_notebook_file",
        "findTextInFiles" => "grep_search",
        "findFiles" => "file_search",
        "searchCodebase" => "semantic_search",
        "listDirectory" => "list_dir",
        "fetchWebPage" => "fetch_webpage",
        other => other,
    };
    let mut with_underscores = String::new();
    for letter in name.chars() {
        with_underscores.extend(letter.is_ascii_uppercase().then_some('_'));
        with_underscores.push(letter.to_ascii_lowercase());
    }
    with_underscores
}

fn files_of(tool: &str, arguments: &Value) -> Vec<FileUse> {
    let edits = std::iter::once(arguments).chain(items_of(&arguments["replacements"]));
    let paths = edits.filter_map(|edit| edit["filePath"].as_str());
    if takes_patch(tool) { patched_files(str_of(&arguments["input"])) } else { files_used(tool, paths) }
}

/// Output is stored as plain parts, or as the tree from which a prompt is rendered.
fn add_text(node: &Value, output: &mut String) {
    match node {
        Value::String(text) => output.push_str(text),
        Value::Array(nodes) => nodes.iter().for_each(|node| add_text(node, output)),
        Value::Object(fields) if fields.contains_key("text") => {
            if node["lineBreakBefore"] == true && !output.is_empty() && !output.ends_with('\n') {
                output.push('\n');
            }
            output.push_str(&text_of(node));
        }
        Value::Object(_) => ["value", "node", "children"].iter().for_each(|name| add_text(&node[name], output)),
        _ => {}
    }
}
