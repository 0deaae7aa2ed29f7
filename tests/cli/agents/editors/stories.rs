//! One conversation as each agent writes it, write by write. It reads a file, runs a command that fails, changes a
//! file and runs the command again. All that says `INJECTED` is nobody's words.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::transcripts::jsonl;

/// As an id, this suits every agent. It is also the start: 2026-01-30 10:00 UTC.
pub const ID: &str = "1769767200000";
pub const START: i64 = 1_769_767_200_000;
pub const MODEL: &str = "claude-sonnet-4-5";
pub const PROMPT: &str = "Why is the tax a cent off?";
pub const REMARK: &str = "I will look at the rates.";
pub const REPLY: &str = "Each line was rounded apart.";
pub const COMMAND: &str = "make tax";
pub const ERROR: &str = "error: no such rate";
/// Is longer than the reply that it becomes.
const DRAFT: &str = "Each line was rounded apart. <attempt_comple";

pub type Story = fn(&Sandbox) -> Vec<Write>;

pub const STORIES: [(&str, Story); 6] = [
    ("cline", cline_3),
    ("cline", cline_2),
    ("roo", roo),
    ("vscode", vscode_log),
    ("vscode", vscode_state),
    ("antigravity", antigravity),
];

/// What a file holds from some moment on.
#[derive(Clone)]
pub struct Write {
    pub path: PathBuf,
    pub text: String,
}

impl Write {
    pub fn new(path: &Path, text: impl ToString) -> Self {
        Self { path: path.to_owned(), text: text.to_string() }
    }

    pub fn bytes(&self, bytes: &[u8]) {
        std::fs::create_dir_all(self.path.parent().unwrap()).unwrap();
        std::fs::write(&self.path, bytes).unwrap();
    }
}

pub fn write_all(writes: impl IntoIterator<Item = Write>) {
    for write in writes {
        write.bytes(write.text.as_bytes());
    }
}

pub fn in_home(shop: &Sandbox, path: &str) -> PathBuf {
    shop.root.join("home").join(path)
}

pub fn in_editor(shop: &Sandbox, app: &str, path: &str) -> PathBuf {
    let base = match std::env::consts::OS {
        "windows" => "AppData/Roaming",
        "macos" => "Library/Application Support",
        _ => ".config",
    };
    in_home(shop, base).join(app).join("User").join(path)
}

pub fn uri(path: &Path) -> String {
    url::Url::from_file_path(path).unwrap().into()
}

/// A file that gets one more of `records` with each write.
fn growing(path: &Path, records: &[Value], text_of: impl Fn(&[Value]) -> String) -> Vec<Write> {
    (1..=records.len()).map(|length| Write::new(path, text_of(&records[..length]))).collect()
}

pub fn cline_3_messages(shop: &Sandbox) -> Vec<Value> {
    let user = |block: Value| json!({"role": "user", "content": [block]});
    let result = |content: Value| user(json!({"type": "tool_result", "tool_use_id": "call_1", "content": content}));
    let response = |content: Value| {
        let metrics = json!({"inputTokens": 1000, "outputTokens": 50, "cacheReadTokens": 600, "cacheWriteTokens": 0});
        json!({"role": "assistant", "content": content, "modelInfo": {"id": MODEL}, "metrics": metrics})
    };
    let text = |text: &str| json!({"type": "text", "text": text});
    let call = |name: &str, input: Value| json!({"type": "tool_use", "id": "call_1", "name": name, "input": input});
    let mut hook = user(text("INJECTED"));
    hook["metadata"] = json!({"displayRole": "system"});
    let mut messages = vec![
        user(text(&format!("<user_input mode=\"act\"><mode_notice>INJECTED</mode_notice>{PROMPT}</user_input>"))),
        response(json!([text(REMARK), call("read_files", json!({"files": [{"path": shop.dir.join("README.md")}]}))])),
        result(json!([{"result": "quince", "success": true}])),
        hook,
        response(json!([call("run_commands", json!({"commands": ["pwd", COMMAND]}))])),
        result(json!([{"result": "/", "success": true}, {"result": ERROR, "error": "code 2", "success": false}])),
        user(text("<hook_context source=\"PostToolUse\">INJECTED</hook_context>")),
        response(json!([call("apply_patch", json!({"input": "*** Begin Patch\n*** Update File: src/tax.rs\n"}))])),
        result(json!(json!({"result": "Applied", "success": true}).to_string())),
        response(json!([call("run_commands", json!({"commands": [COMMAND]}))])),
        result(json!([{"result": "ok", "success": true}])),
        user(text("[SYSTEM] INJECTED")),
        response(json!([{"type": "text", "text": REPLY}])),
    ];
    for (position, message) in messages.iter_mut().enumerate() {
        message["id"] = format!("msg_{position}").into();
        message["ts"] = (START + 1000 * position as i64).into();
    }
    messages
}

pub fn cline_3_session(shop: &Sandbox, id: &str, messages: &[Value]) -> Vec<Write> {
    let folder = in_home(shop, ".cline/data/sessions").join(id);
    let manifest = json!({"cwd": shop.dir, "started_at": "2026-01-30T10:00:00Z", "metadata": {"title": PROMPT}});
    let mut writes = vec![Write::new(&folder.join(format!("{id}.json")), manifest)];
    let file = |messages: &[Value]| json!({"messages": messages, "system_prompt": "INJECTED"}).to_string();
    writes.extend(growing(&folder.join(format!("{id}.messages.json")), messages, file));
    writes
}

pub fn cline_3(shop: &Sandbox) -> Vec<Write> {
    cline_3_session(shop, ID, &cline_3_messages(shop))
}

/// A task folder as it is written. Cline keeps a copy of each request with what it shows, and Roo does not.
struct Task {
    folder: PathBuf,
    is_roo: bool,
    environment: String,
    shown: Vec<Value>,
    sent: Vec<Value>,
    writes: Vec<Write>,
}

impl Task {
    fn now(&self) -> i64 {
        START + 1000 * self.shown.len() as i64
    }

    fn say(&mut self, kind: &str, text: impl ToString, is_partial: bool) {
        let mut message = json!({"ts": self.now(), "type": "say", "say": kind, "text": text.to_string()});
        message["partial"] = is_partial.into();
        if !self.is_roo {
            message["modelInfo"] = json!({"providerId": "openai", "modelId": MODEL});
        }
        self.shown.push(message);
        self.writes.push(Write::new(&self.folder.join("ui_messages.json"), json!(self.shown)));
    }

    /// Sends `output`, the result of a call of `tool`.
    fn request(&mut self, tool: &str, output: &str) {
        let text = if self.is_roo || tool.is_empty() {
            output.to_owned()
        } else {
            format!("[{tool} for 'x'] Result:\n{output}")
        };
        let mut details = match self.is_roo {
            true => json!({"apiProtocol": "anthropic"}),
            false => json!({"request": format!("{text}\n\n{}", self.environment)}),
        };
        let time = self.now();
        self.say("api_req_started", &details, false);
        self.sent.push(json!({"role": "assistant", "content": [{"type": "tool_use", "id": "t", "name": tool}]}));
        let result = json!({"type": "tool_result", "tool_use_id": "t", "content": text});
        self.sent.push(json!({"role": "user", "ts": time + 1, "content": [result, {"text": self.environment}]}));
        self.writes.push(Write::new(&self.folder.join("api_conversation_history.json"), json!(self.sent)));
        for (name, count) in [("tokensIn", 1000), ("cacheReads", 600), ("tokensOut", 50)] {
            details[name] = count.into();
        }
        self.shown.pop();
        self.say("api_req_started", &details, false);
    }
}

pub fn task(shop: &Sandbox, folder: PathBuf, is_roo: bool) -> Vec<Write> {
    let cwd = format!("# Current Working Directory ({}) Files", shop.dir.display());
    let environment = format!("<environment_details>\nINJECTED\n<model>{MODEL}</model>\n{cwd}\n</environment_details>");
    let mut task = Task { folder, is_roo, environment, shown: Vec::new(), sent: Vec::new(), writes: Vec::new() };
    task.say(if is_roo { "text" } else { "task" }, PROMPT, false);
    task.request("", &format!("<task>\n{PROMPT}\n</task>"));
    task.say("reasoning", "INJECTED", false);
    task.say("text", REMARK, false);
    task.say("tool", json!({"tool": "readFile", "path": "READ"}), true);
    task.shown.pop();
    task.say("tool", json!({"tool": "readFile", "path": "README.md"}), false);
    task.request("read_file", "quince");
    task.say("command", format!("{COMMAND}REQ_APP"), false);
    task.say("command_output", ERROR, false);
    let verdict = match is_roo {
        true => "Command executed in '/'. Command execution was not successful, inspect the cause.\nExit code: 2",
        false => "Command failed with exit code 2.",
    };
    task.request("execute_command", &format!("{verdict}\nOutput:\n{ERROR}"));
    task.say("tool", json!({"tool": "editedExistingFile", "path": "src/tax.rs"}), false);
    task.request("replace_in_file", "Saved");
    task.say("command", COMMAND, false);
    task.request("execute_command", "Command executed.\nOutput:\nok");
    task.say("completion_result", DRAFT, true);
    task.shown.pop();
    task.say("completion_result", REPLY, false);
    task.writes
}

pub fn cline_2(shop: &Sandbox) -> Vec<Write> {
    task(shop, in_home(shop, ".cline/data/tasks").join(ID), false)
}

pub fn roo_task(shop: &Sandbox, id: &str) -> PathBuf {
    in_editor(shop, "Cursor", "globalStorage/rooveterinaryinc.roo-cline/tasks").join(id)
}

pub fn roo(shop: &Sandbox) -> Vec<Write> {
    task(shop, roo_task(shop, ID), true)
}

pub fn vscode_request(shop: &Sandbox) -> Value {
    let shown = |tool: &str| json!({"kind": "toolInvocationSerialized", "toolId": tool, "toolCallId": "other"});
    let run = |code: i32, output: &str| {
        let mut part = shown("run_in_terminal");
        part["toolSpecificData"] = json!({"commandLine": {"original": COMMAND},
            "terminalCommandState": {"exitCode": code}, "terminalCommandOutput": {"text": output}});
        part
    };
    let response = json!([{"kind": "thinking", "value": "INJECTED"}, {"value": REMARK}, shown("copilot_readFile"),
        run(2, ERROR), shown("copilot_replaceString"), shown("vscode_editFile_internal"), {"value": "\n```\n"},
        {"kind": "textEditGroup", "uri": uri(&shop.dir.join("src/tax.rs"))}, {"value": "\n```\n"}, run(0, "ok"),
        {"value": &REPLY[..9]}, {"value": &REPLY[9..]}]);
    let arguments = json!({"filePath": shop.dir.join("README.md")}).to_string();
    let output = json!({"content": [{"value": {"node": {"children": [{"type": 2, "text": "quince"}]}}}]});
    let metadata = json!({"responseId": "lasting", "renderedUserMessage": [{"text": "INJECTED"}],
        "toolCallRounds": [{"toolCalls": [{"id": "c1", "name": "read_file", "arguments": arguments}]}],
        "toolCallResults": {"c1": output}});
    let usage = json!({"promptTokens": 1000, "completionTokens": 50});
    json!({"requestId": "request_1", "timestamp": START, "modelId": MODEL, "message": {"text": PROMPT},
        "response": response, "result": {"metadata": metadata, "usage": usage}})
}

/// The request as it is while the first `parts` of its response have come.
fn streaming(request: &Value, parts: usize) -> Value {
    let mut request = request.clone();
    request["result"].take();
    let response = request["response"].as_array_mut().unwrap();
    response.truncate(parts);
    response.push(json!({"value": DRAFT}));
    request
}

pub fn vscode_workspace(shop: &Sandbox, app: &str) -> Write {
    Write::new(&in_editor(shop, app, "workspaceStorage/1a2b/workspace.json"), json!({"folder": uri(&shop.dir)}))
}

pub fn vscode_chat(shop: &Sandbox, app: &str, name: &str) -> PathBuf {
    in_editor(shop, app, "workspaceStorage/1a2b/chatSessions").join(name)
}

pub fn vscode_log(shop: &Sandbox) -> Vec<Write> {
    let request = vscode_request(shop);
    let mut lines = vec![
        json!({"kind": 0, "v": {"creationDate": START, "requests": [], "inputState": {"inputText": "INJECTED"}}}),
        json!({"kind": 2, "k": ["requests"], "v": [streaming(&request, 0)]}),
    ];
    let respond =
        |request: &Value| json!({"kind": 2, "k": ["requests", 0, "response"], "i": 0, "v": request["response"]});
    lines.extend([3, 4, 8, 10].map(|parts| respond(&streaming(&request, parts))));
    lines.extend([
        respond(&request),
        json!({"kind": 1, "k": ["requests", 0, "result"], "v": request["result"]}),
        json!({"kind": 2, "k": ["requests"], "v": [{"requestId": "request_2", "message": {"text": "Undone at once"}}]}),
        json!({"kind": 2, "k": ["requests"], "i": 1}),
        json!({"kind": 1, "k": ["customTitle"], "v": PROMPT}),
    ]);
    let mut writes = vec![vscode_workspace(shop, "Code")];
    writes.extend(growing(&vscode_chat(shop, "Code", &format!("{ID}.jsonl")), &lines, jsonl));
    writes
}

pub fn vscode_state(shop: &Sandbox) -> Vec<Write> {
    let request = vscode_request(shop);
    let path = vscode_chat(shop, "Code - Insiders", &format!("{ID}.json"));
    let mut writes = vec![vscode_workspace(shop, "Code - Insiders")];
    for request in [0, 3, 4, 8, 10].map(|parts| streaming(&request, parts)).iter().chain([&request]) {
        writes.push(Write::new(&path, json!({"requests": [request], "creationDate": START})));
    }
    writes
}

pub fn antigravity_steps(shop: &Sandbox) -> Vec<Value> {
    let step = |source: &str, kind: &str, content: &str| json!({"source": source, "type": kind, "content": content});
    let response = |content: &str, calls: Value| {
        json!({"source": "MODEL", "type": "PLANNER_RESPONSE", "content": content, "tool_calls": calls,
            "thinking": "INJECTED", "input_tokens": 400, "cache_read_tokens": 600, "output_tokens": 50, "model": MODEL})
    };
    let call =
        |name: &str, argument: &str, value: Value| json!([{"name": name, "args": {argument: value.to_string()}}]);
    let result = |text: &str| step("MODEL", "GENERIC", &format!("Created At: 1\nCompleted At: 2\n\n\t\t{text}"));
    let prompt =
        format!("<USER_REQUEST>\n{PROMPT}\n</USER_REQUEST>\n<ADDITIONAL_METADATA>INJECTED</ADDITIONAL_METADATA>");
    let mut steps = vec![
        step("USER_EXPLICIT", "USER_INPUT", &prompt),
        step("SYSTEM", "EPHEMERAL_MESSAGE", "INJECTED"),
        response(REMARK, call("view_file", "AbsolutePath", json!(shop.dir.join("README.md")))),
        result("quince"),
        response("", call("run_command", "CommandLine", json!(COMMAND))),
        step("SYSTEM", "CHECKPOINT", &format!("INJECTED\n# USER Objective:\n{PROMPT}\n")),
        result(&format!("The command failed with exit code: 2\n\t\tStderr:\n\t\t{ERROR}")),
        response("", call("replace_file_content", "TargetFile", json!(shop.dir.join("src/tax.rs")))),
        result("Changed"),
        response("", call("run_command", "CommandLine", json!(COMMAND))),
        result("The command exited with code 0."),
        json!({"source": "MODEL", "type": "PLANNER_RESPONSE", "status": "RUNNING", "content": DRAFT}),
        response(REPLY, json!([])),
    ];
    for (index, step) in steps.iter_mut().enumerate() {
        step["step_index"] = index.into();
        step["created_at"] = format!("2026-01-30T10:00:{index:02}Z").into();
    }
    steps
}

pub fn antigravity_log(shop: &Sandbox, program: &str, id: &str) -> PathBuf {
    in_home(shop, ".gemini").join(program).join("brain").join(id).join(".system_generated/logs/transcript.jsonl")
}

pub fn antigravity(shop: &Sandbox) -> Vec<Write> {
    let typed = json!({"display": PROMPT, "timestamp": START + 300, "workspace": shop.dir});
    let mut writes = vec![Write::new(&in_home(shop, ".gemini/antigravity-cli/history.jsonl"), jsonl(&[typed]))];
    writes.extend(growing(&antigravity_log(shop, "antigravity-cli", ID), &antigravity_steps(shop), jsonl));
    writes
}

/// Each session's id with its number of messages, in the order of the ids.
pub fn listed(shop: &Sandbox) -> Vec<String> {
    let listing = shop.json(&["sessions"]);
    let line = |session: &Value| format!("{} {}", session["id"].as_str().unwrap(), session["messages"]);
    let mut lines: Vec<String> = listing["sessions"].as_array().unwrap().iter().map(line).collect();
    lines.sort();
    lines
}

/// Uncached input, cached input and output.
pub fn billed(shop: &Sandbox) -> [u64; 3] {
    let cost = shop.json(&["cost"]);
    ["input", "cache_read", "output"].map(|name| cost["models"][MODEL][name].as_u64().unwrap_or(0))
}

/// What [`billed`] gives for so many responses.
pub fn responses(count: u64) -> [u64; 3] {
    [400, 600, 50].map(|tokens| tokens * count)
}
