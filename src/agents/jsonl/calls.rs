//! Pairs calls with the results that later records bring.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::agents::content::{input_of, items_of, parsed, patch_in, patched_files, str_of};
use crate::agents::sink::{Outcome, Sink, key};
use crate::agents::tools::{files_used, plain_name, takes_patch};
use crate::text::hash;
use crate::transcript::{Call, FileUse};

/// Calls that were stopped get no result, so only this many wait for one.
const MOST_OPEN: usize = 256;

// As `plain_name` spells them.
/// Its argument `command` names one of the other tools.
const EDITOR_TOOL: &str = "strreplaceeditor";
const ASKING_TOOLS: [&str; 2] = ["askuser", "askuserquestion"];
const PATH_ARGUMENTS: [&str; 4] = ["file_path", "path", "absolute_path", "notebook_path"];

/// A call as the agent wrote it.
pub struct Request<'a> {
    /// Tells the record that holds the call from every other.
    pub record: &'a str,
    pub id: &'a str,
    pub tool: &'a str,
    pub arguments: &'a Value,
}

/// The calls that wait for their results. Some models number their calls, so that one id turns up in many sessions or
/// twice in one. Each call therefore gets a key from its record as well.
#[derive(Default, Serialize, Deserialize)]
pub struct OpenCalls(Vec<OpenCall>);

#[derive(Serialize, Deserialize)]
pub struct OpenCall {
    id_hash: u64,
    key: u64,
    pub tool: String,
    /// The arguments of a call that asks the person something, and otherwise null.
    pub asked: Value,
}

impl OpenCall {
    /// What the sink's methods for answers and plans know it by.
    pub fn name(&self) -> String {
        self.key.to_string()
    }

    /// The person's `words` in answer to one of its several questions.
    pub fn answer(&self, question: &str, words: &str, sink: &mut Sink) {
        if let Some(asked) = items_of(&self.asked["questions"]).iter().find(|asked| asked["question"] == question) {
            sink.answer(&self.name(), asked, words);
        }
    }

    pub fn result(&self, outcome: Outcome, output: impl FnOnce() -> String, sink: &mut Sink) {
        sink.result(self.key, outcome, output);
    }
}

impl OpenCalls {
    /// Passes the call on, and returns its [`OpenCall::name`].
    pub fn open(&mut self, request: Request, sink: &mut Sink) -> String {
        let Request { record, id, tool, arguments } = request;
        let key = key(&[record, id, tool]);
        let files = touched_files(tool, arguments);
        let input = if files.is_empty() { input_of(arguments) } else { String::new() };
        sink.call(key, Call { id: key, name: tool.to_owned(), input, files });

        if self.0.len() >= MOST_OPEN {
            self.0.remove(0);
        }
        let asked = if ASKING_TOOLS.contains(&&*plain_name(tool)) { arguments.clone() } else { Value::Null };
        self.0.push(OpenCall { id_hash: hash(id), key, tool: tool.to_owned(), asked });
        key.to_string()
    }

    /// The latest call with this id, which now waits no longer.
    pub fn close(&mut self, id: &str) -> Option<OpenCall> {
        let id_hash = hash(id);
        let at = self.0.iter().rposition(|call| call.id_hash == id_hash)?;
        Some(self.0.remove(at))
    }
}

fn touched_files(tool: &str, arguments: &Value) -> Vec<FileUse> {
    if takes_patch(tool) {
        let patch = patch_in(arguments).unwrap_or_default();
        // Droid keeps what the model wrote as the patch, also where that is JSON with the patch inside.
        let inner: Value = parsed(patch).unwrap_or_default();
        return patched_files(patch_in(&inner).unwrap_or(patch));
    }
    let tool = if plain_name(tool) == EDITOR_TOOL { str_of(&arguments["command"]) } else { tool };
    files_used(tool, PATH_ARGUMENTS.iter().find_map(|name| arguments[name].as_str()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_tool_is_known_in_any_spelling_and_a_search_touches_no_file() {
        let path = json!({"path": "a.rs", "command": "view"});
        assert_eq!(touched_files("str_replace_editor", &path), [FileUse::read("a.rs")]);
        assert_eq!(touched_files("WriteFile", &path), [FileUse::changed("a.rs")]);
        assert_eq!(touched_files("apply_patch", &json!("*** Add File: b.rs\n+x")), [FileUse::changed("b.rs")]);
        assert_eq!(touched_files("grep", &path), []);
    }
}
