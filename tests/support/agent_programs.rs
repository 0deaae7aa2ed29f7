//! The real Claude Code, Codex and Gemini CLI, in a sandbox's home, talking to a mock model on loopback.

use std::path::Path;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, needs};
use crate::server::{Request, Server};

/// A model that answers each prompt with the text that `answer` gives, in the protocol of whichever agent asks.
pub fn mock_model(answer: impl Fn(&Request) -> String + Send + 'static) -> Server {
    Server::start(move |request| {
        let path = request.head.lines().next().unwrap_or_default();
        if !path.starts_with("post") {
            return (404, Vec::new(), String::new());
        }
        let events = saying(path, &answer(request));
        (200, vec!["content-type: text/event-stream"], events.iter().map(server_sent).collect())
    })
}

/// A call of a tool.
pub struct Step {
    pub tool: &'static str,
    /// Codex has some of its tools in groups.
    pub namespace: Option<&'static str>,
    pub arguments: Value,
}

impl Step {
    pub fn new(tool: &'static str, arguments: Value) -> Self {
        Self { tool, namespace: None, arguments }
    }
}

/// A model that takes one of `steps` whenever it is offered tools, and after the last says that it is done.
pub fn calling_model(steps: Vec<Step>) -> Server {
    let steps = std::sync::Mutex::new(steps.into_iter());
    Server::start(move |request| {
        let path = request.head.lines().next().unwrap_or_default();
        if !path.starts_with("post") {
            return (404, Vec::new(), String::new());
        }
        let has_tools = request.body["tools"].as_array().is_some_and(|tools| !tools.is_empty());
        let step = if has_tools { steps.lock().unwrap().next() } else { None };
        let events = step.map_or_else(|| saying(path, "Done."), |step| calling(path, request.number, step));
        (200, vec!["content-type: text/event-stream"], events.iter().map(server_sent).collect())
    })
}

pub fn saying(path: &str, text: &str) -> Vec<Value> {
    if path.contains("/messages") {
        for_claude(text)
    } else if path.contains("/responses") {
        for_codex(text)
    } else {
        gemini_gives(json!({"text": text}))
    }
}

pub fn calling(path: &str, number: usize, Step { tool, namespace, arguments }: Step) -> Vec<Value> {
    let id = format!("call_{number}");
    if path.contains("/messages") {
        let mut events = for_claude("");
        events[0]["message"]["id"] = format!("message_{number}").into();
        events[1]["content_block"] = json!({"type": "tool_use", "id": id, "name": tool, "input": {}});
        events[2]["delta"] = json!({"type": "input_json_delta", "partial_json": arguments.to_string()});
        events[4]["delta"]["stop_reason"] = "tool_use".into();
        events
    } else if path.contains("/responses") {
        let arguments = arguments.to_string();
        codex_gives(
            json!({"type": "function_call", "call_id": id, "name": tool, "namespace": namespace, "arguments": arguments}),
        )
    } else {
        gemini_gives(json!({"functionCall": {"name": tool, "args": arguments}}))
    }
}

fn gemini_gives(part: Value) -> Vec<Value> {
    vec![json!({"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]})]
}

pub fn server_sent(event: &Value) -> String {
    let name = event["type"].as_str().map(|name| format!("event: {name}\n")).unwrap_or_default();
    format!("{name}data: {event}\n\n")
}

fn for_claude(text: &str) -> Vec<Value> {
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let message =
        json!({"id": "m", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage});
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}),
        json!({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]
}

fn for_codex(text: &str) -> Vec<Value> {
    codex_gives(json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}))
}

/// The events of a response to Codex that has one `item`.
pub fn codex_gives(item: Value) -> Vec<Value> {
    vec![
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": "r"}}),
    ]
}

impl Sandbox {
    /// Puts the three programs on the `PATH` and points them at `model`, with all their other traffic turned off.
    pub fn with_agent_programs(mut self, model: &Server) -> Self {
        needs("the agents' programs");
        let programs = Path::new(env!("CARGO_MANIFEST_DIR")).join(".ci/agents/node_modules/.bin");
        assert!(programs.is_dir(), "Run `.ci/install`, which installs the agents' programs");
        let url = &model.url;
        for (name, value) in [
            ("PATH", format!("{}:{}", programs.display(), std::env::var("PATH").unwrap())),
            ("ANTHROPIC_BASE_URL", url.clone()),
            ("ANTHROPIC_API_KEY", "none".to_owned()),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1".to_owned()),
            ("GOOGLE_GEMINI_BASE_URL", url.clone()),
            ("GEMINI_API_KEY", "none".to_owned()),
        ] {
            self.variables.push((name, value.into()));
        }
        let codex = format!(
            "model_provider = \"mock\"\ncheck_for_update_on_startup = false\n[analytics]\nenabled = false\n\
             [model_providers.mock]\nname = \"mock\"\nbase_url = \"{url}/v1\"\nwire_api = \"responses\"\n"
        );
        self.write("../home/.codex/config.toml", codex);
        let gemini = json!({
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-flash"},
            "privacy": {"usageStatisticsEnabled": false},
            "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
        });
        self.write("../home/.gemini/settings.json", gemini.to_string());
        self
    }
}
