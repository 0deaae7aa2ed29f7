//! One conversation, as each agent writes it. Every response has 1,000 prompt tokens, 600 of them cached, and 50 of
//! output, 20 of them reasoning. Nobody typed the word `INJECTED`.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::transcripts::jsonl;

pub const PROMPT: &str = "Why is the tax a cent short in Österreich?";
pub const REPLY: &str = "Rounding came before the sum.";
pub const TITLE: &str = "The missing cent";
pub const MODEL: &str = "home-made";
/// In each story.
pub const RESPONSES: u64 = 5;
pub const ID: &str = "0a1b2c3d-first";
/// 2026-01-30 at ten.
pub const START: i64 = 1_769_767_200_000;

pub type Story = fn(&Sandbox) -> Log;
pub const STORIES: [(&str, Story); 5] =
    [("copilot", copilot), ("pi", pi), ("qwen", qwen), ("kimi", kimi), ("droid", droid)];

/// A transcript, with the file that is kept beside it.
#[derive(Clone)]
pub struct Log {
    pub path: PathBuf,
    pub records: Vec<Value>,
    pub side_file: Option<(PathBuf, String)>,
    /// Of the last record. Each is a second after the one before.
    pub time: i64,
}

impl Log {
    pub fn at(shop: &Sandbox, path_in_home: &str) -> Self {
        Self { path: shop.root.join("home").join(path_in_home), records: Vec::new(), side_file: None, time: START }
    }

    /// Gives the record an id and a time, in the fields of every agent.
    pub fn add(&mut self, mut record: Value) -> &mut Self {
        self.time += 1000;
        for name in ["id", "uuid"] {
            if record[name].is_null() {
                record[name] = format!("record-{}", self.time).into();
            }
        }
        record["timestamp"] = chrono::DateTime::from_timestamp_millis(self.time).unwrap().to_rfc3339().into();
        record["time"] = self.time.into();
        self.records.push(record);
        self
    }

    pub fn write(&self, shop: &Sandbox) {
        self.write_part(shop, jsonl(&self.records).as_bytes());
    }

    pub fn write_part(&self, shop: &Sandbox, bytes: &[u8]) {
        if let Some((path, content)) = &self.side_file {
            shop.write(path.to_str().unwrap(), content);
        }
        shop.write(self.path.to_str().unwrap(), bytes);
    }
}

struct Step {
    tool: &'static str,
    arguments: Value,
    output: &'static str,
    has_failed: bool,
}

/// A file is read, a command fails, a file is written, and the command succeeds.
fn steps([read, run, write]: [&'static str; 3], path_argument: &str) -> [Step; 4] {
    let command = json!({"command": "make tax"});
    [
        Step { tool: read, arguments: json!({path_argument: "README.md"}), output: "# Shop", has_failed: false },
        Step { tool: run, arguments: command.clone(), output: "error: no such rate", has_failed: true },
        Step { tool: write, arguments: json!({path_argument: "src/tax.rs"}), output: "Written", has_failed: false },
        Step { tool: run, arguments: command, output: "quince passed", has_failed: false },
    ]
}

pub fn copilot_event(kind: &str, data: Value) -> Value {
    json!({"type": kind, "data": data})
}

pub fn copilot_counts(responses: u64) -> Value {
    json!({"model": MODEL, "inputTokens": 1000 * responses, "cacheReadTokens": 600 * responses,
        "outputTokens": 50 * responses, "reasoningTokens": 20 * responses})
}

pub fn copilot_shutdown(responses: u64) -> Value {
    copilot_event("session.shutdown", json!({"modelMetrics": {MODEL: {"usage": copilot_counts(responses)}}}))
}

pub fn copilot(shop: &Sandbox) -> Log {
    let mut log = Log::at(shop, &format!(".copilot/session-state/{ID}/events.jsonl"));
    log.side_file = Some((log.path.with_file_name("workspace.yaml"), format!("name: {TITLE}\n")));
    let billed = copilot_event("session.usage_record", json!({"usage": copilot_counts(1)}));
    log.add(copilot_event("session.start", json!({"context": {"cwd": shop.dir, "branch": "tax"}})));
    log.add(copilot_event("user.message", json!({"content": PROMPT, "transformedContent": "INJECTED"})));
    log.add(copilot_event("user.message", json!({"content": "INJECTED", "source": "skill-tax"})));
    for step in steps(["view", "bash", "create"], "path") {
        log.add(billed.clone());
        let call = json!({"toolCallId": "0", "toolName": step.tool, "arguments": step.arguments});
        let guidance = "Tool \"x\" succeeded. Additional guidance from postToolUse hooks:\nINJECTED";
        let result = json!({"toolCallId": "0", "success": true, "shellExecution": {"exitCode": step.has_failed as u8},
            "result": {"content": format!("{}\n\n{guidance}", step.output)}});
        log.add(copilot_event("tool.execution_start", call)).add(copilot_event("tool.execution_complete", result));
    }
    log.add(billed);
    log.add(copilot_event("assistant.message", json!({"content": REPLY, "model": MODEL, "outputTokens": 50})));
    log.add(copilot_shutdown(RESPONSES));
    log
}

pub fn pi_says(role: &str, content: Value) -> Value {
    let mut entry = json!({"type": "message", "message": {"role": role, "content": content}});
    if role == "assistant" {
        entry["message"]["model"] = MODEL.into();
        entry["message"]["usage"] = json!({"input": 400, "cacheRead": 600, "output": 50, "reasoning": 20});
    }
    entry
}

pub fn pi(shop: &Sandbox) -> Log {
    let mut log = Log::at(shop, &format!(".pi/agent/sessions/--shop--/2026-01-30T10-00-00-000Z_{ID}.jsonl"));
    log.add(json!({"type": "session", "id": ID, "cwd": shop.dir}));
    log.add(json!({"type": "session_info", "name": TITLE}));
    log.add(pi_says("system", json!("INJECTED"))).add(pi_says("user", json!(PROMPT)));
    log.add(json!({"type": "custom_message", "content": "INJECTED"}));
    for step in steps(["read", "bash", "write"], "path") {
        let call = json!({"type": "toolCall", "id": "0", "name": step.tool, "arguments": step.arguments});
        log.add(pi_says("assistant", json!([call])));
        log.add(json!({"type": "message", "message": {"role": "toolResult", "toolCallId": "0",
            "isError": step.has_failed, "content": [{"type": "text", "text": step.output}]}}));
    }
    log.add(pi_says("assistant", json!([{"type": "thinking", "thinking": "INJECTED"}, {"text": REPLY}])));
    log
}

pub fn qwen_says(kind: &str, parts: Value) -> Value {
    let mut record = json!({"type": kind, "gitBranch": "tax", "message": {"parts": parts}});
    if kind == "assistant" {
        record["model"] = MODEL.into();
        record["usageMetadata"] = json!({"promptTokenCount": 1000, "cachedContentTokenCount": 600,
            "candidatesTokenCount": 50, "thoughtsTokenCount": 20, "totalTokenCount": 1050});
    }
    record
}

pub fn qwen_request(prompt_id: &str, subagent: Option<&str>) -> Value {
    json!({"type": "system", "subtype": "ui_telemetry", "systemPayload": {"uiEvent": {
        "event.name": "qwen-code.api_response", "model": MODEL, "prompt_id": prompt_id, "subagent_name": subagent,
        "input_token_count": 1000, "cached_content_token_count": 600, "output_token_count": 50}}})
}

pub fn qwen(shop: &Sandbox) -> Log {
    let mut log = Log::at(shop, &format!(".qwen/projects/-shop/chats/{ID}.jsonl"));
    let from_hook = "<qwen:user-prompt-submit-context>INJECTED</qwen:user-prompt-submit-context>";
    log.add(qwen_says("user", json!([{"text": PROMPT}, {"text": from_hook}])));
    log.records[0]["cwd"] = json!(shop.dir);
    log.add(qwen_says("system", json!([{"text": "INJECTED"}])));
    log.add(json!({"type": "system", "subtype": "custom_title", "systemPayload": {"customTitle": TITLE}}));
    for step in steps(["read_file", "run_shell_command", "write_file"], "file_path") {
        log.add(qwen_request("first########0", None));
        log.add(qwen_says(
            "assistant",
            json!([{"functionCall": {"id": "0", "name": step.tool, "args": step.arguments}}]),
        ));
        let field = if step.has_failed { "error" } else { "output" };
        log.add(qwen_says("tool_result", json!([{"functionResponse": {"id": "0", "response": {field: step.output}}}])));
    }
    log.add(qwen_says("assistant", json!([{"text": "INJECTED", "thought": true}, {"text": REPLY}])));
    log
}

pub fn kimi_prompt(text: &str) -> Value {
    let from_hook = "<hook_result hook_event=\"UserPromptSubmit\">INJECTED</hook_result>";
    json!({"type": "turn.prompt", "origin": {"kind": "user"}, "input": [{"text": from_hook}, {"text": text}]})
}

/// One response, which has `events`.
pub fn kimi_step(log: &mut Log, events: &[Value]) {
    let in_loop = |event: &Value| json!({"type": "context.append_loop_event", "event": event});
    let usage = json!({"inputOther": 400, "inputCacheRead": 600, "output": 50});
    log.add(in_loop(&json!({"type": "step.begin"})));
    log.add(json!({"type": "usage.record", "model": "my-alias", "usage": usage, "usageScope": "turn"}));
    for event in events {
        log.add(in_loop(event));
    }
    log.add(in_loop(&json!({"type": "step.end", "usage": usage, "model": MODEL})));
}

pub fn kimi_reply(log: &mut Log, text: &str) {
    kimi_step(log, &[json!({"type": "content.part", "part": {"text": text}})]);
}

pub fn kimi(shop: &Sandbox) -> Log {
    let mut log = Log::at(shop, &format!(".kimi-code/sessions/shop/{ID}/agents/main/wire.jsonl"));
    let state = log.path.ancestors().nth(3).unwrap().join("state.json");
    log.side_file = Some((state, json!({"cwd": shop.dir, "title": TITLE}).to_string()));
    log.add(json!({"type": "metadata", "created_at": START})).add(kimi_prompt(PROMPT));
    log.add(json!({"type": "context.append_message", "message": {"role": "user", "content": [{"text": PROMPT}]}}));
    log.add(json!({"type": "turn.steer", "origin": {"kind": "cron_job"}, "input": [{"text": "INJECTED"}]}));
    for step in steps(["Read", "Bash", "Write"], "path") {
        let call = json!({"type": "tool.call", "toolCallId": "0", "name": step.tool, "args": step.arguments});
        let result = json!({"output": step.output, "isError": step.has_failed});
        kimi_step(&mut log, &[call, json!({"type": "tool.result", "toolCallId": "0", "result": result})]);
    }
    kimi_reply(&mut log, REPLY);
    log
}

pub fn droid_says(role: &str, content: Value) -> Value {
    json!({"type": "message", "message": {"role": role, "content": content}})
}

pub fn droid_session(shop: &Sandbox, id: &str, mut header: Value, responses: u64) -> Log {
    let mut log = Log::at(shop, &format!(".factory/sessions/-shop/{id}.jsonl"));
    header["type"] = "session_start".into();
    header["cwd"] = json!(shop.dir);
    log.add(header);
    droid_total(&mut log, responses);
    log
}

pub fn droid_total(log: &mut Log, responses: u64) {
    let total = json!({"inputTokens": 400 * responses, "cacheReadTokens": 600 * responses,
        "outputTokens": 50 * responses, "thinkingTokens": 20 * responses});
    let settings = json!({"model": format!("custom:{MODEL}"), "tokenUsage": total});
    log.side_file = Some((log.path.with_extension("settings.json"), settings.to_string()));
}

pub fn droid(shop: &Sandbox) -> Log {
    let mut log = droid_session(shop, ID, json!({"title": TITLE, "sessionTitle": "New Session"}), RESPONSES);
    log.add(json!({"type": "message", "message": {"role": "user", "content": "INJECTED", "visibility": "llm_only"}}));
    log.add(droid_says("user", json!([{"text": "<system-reminder>INJECTED</system-reminder>"}, {"text": PROMPT}])));
    for step in steps(["Read", "Execute", "Create"], "file_path") {
        let call = json!({"type": "tool_use", "id": "0", "name": step.tool, "input": step.arguments});
        let result =
            json!({"type": "tool_result", "tool_use_id": "0", "is_error": step.has_failed, "content": step.output});
        log.add(droid_says("assistant", json!([call]))).add(droid_says("user", json!([result])));
    }
    log.add(droid_says("assistant", json!([{"text": REPLY}])));
    log
}
