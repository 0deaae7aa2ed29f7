//! The mock model. It follows a script, bills each response differently, and keeps what it was sent.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};

use brain::transcript::Tokens;
use serde_json::{Value, json};

use crate::agent_programs::{Step, calling, saying, server_sent};
use crate::programs::Program;
use crate::recording::SUBAGENT_TASK;
use crate::script::Turn;
use crate::server::{Request, Response, Server};

/// The part of each response's output that is reasoning.
pub const REASONING: u64 = 20;
/// The answer to a request that is no part of the session, which is most often for a title.
const ASIDE: &str = "Invoice drift";

pub enum Answer {
    Call(Step),
    Say(&'static str),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Asker {
    Session(Turn),
    Subagent,
    /// The program, for itself.
    Aside,
}

/// A request that was answered.
pub struct Exchange {
    pub asker: Asker,
    pub body: String,
    pub billed: Tokens,
}

pub struct State {
    pub turn: Turn,
    pub for_session: VecDeque<Answer>,
    pub for_subagent: VecDeque<Answer>,
    pub exchanges: Vec<Exchange>,
}

pub struct Model {
    pub server: Server,
    state: Arc<Mutex<State>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Protocol {
    Chat,
    Messages,
    Responses,
    Gemini,
}

impl Protocol {
    fn of(request_line: &str) -> Option<Self> {
        let path = request_line.strip_prefix("post /")?.split([' ', '?']).next()?;
        let endings = [
            ("/chat/completions", Self::Chat),
            ("/messages", Self::Messages),
            ("/responses", Self::Responses),
            (":streamgeneratecontent", Self::Gemini),
        ];
        endings.into_iter().find(|(ending, _)| path.ends_with(ending)).map(|(_, protocol)| protocol)
    }
}

impl Model {
    /// `reading_tool` is offered in the requests of the session and its subagent, and in no others.
    pub fn start(program: &'static Program, reading_tool: &'static str) -> Self {
        let (for_session, for_subagent) = Default::default();
        let state = Arc::new(Mutex::new(State { turn: Turn::First, for_session, for_subagent, exchanges: Vec::new() }));
        let shared = state.clone();
        let server = Server::start(move |request| shared.lock().unwrap().respond(request, program, reading_tool));
        Self { server, state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

impl State {
    fn respond(&mut self, request: &Request, program: &Program, reading_tool: &str) -> Response {
        let request_line = request.head.lines().next().unwrap_or_default();
        // The mock is also the programs' proxy, so whatever they would send elsewhere ends here.
        let Some(protocol) = Protocol::of(request_line) else { return (404, Vec::new(), String::new()) };
        let body = request.body.to_string();
        let tools = if program.calls_in_xml { body.clone() } else { request.body["tools"].to_string() };
        let scripted = if !tools.contains(reading_tool) {
            None
        } else if self.turn == Turn::First && body.contains(SUBAGENT_TASK) && !body.contains(Turn::First.prompt()) {
            self.for_subagent.pop_front().map(|answer| (Asker::Subagent, answer))
        } else {
            self.for_session.pop_front().map(|answer| (Asker::Session(self.turn), answer))
        };
        let (asker, answer) = scripted.unwrap_or((Asker::Aside, Answer::Say(ASIDE)));
        let billed = bill(self.exchanges.len() as u64, protocol);
        self.exchanges.push(Exchange { asker, body, billed });

        if protocol == Protocol::Chat {
            let message = if program.calls_in_xml { in_xml(answer) } else { chat_message(answer, request.number) };
            return chat_response(request, message, billed);
        }
        let mut events = match answer {
            Answer::Call(step) => calling(request_line, request.number, step),
            Answer::Say(text) => saying(request_line, text),
        };
        add_bill(&mut events, protocol, billed, request.number, program.model);
        (200, vec!["content-type: text/event-stream"], events.iter().map(server_sent).collect())
    }
}

/// No two are alike, so that a response that is lost cannot make up for one that is counted twice.
fn bill(number: u64, protocol: Protocol) -> Tokens {
    let cache_write = if protocol == Protocol::Messages { 200 + number } else { 0 };
    Tokens { input: 400 + number * number, output: 50 + number, cache_read: 600 + 7 * number, cache_write }
}

fn add_bill(events: &mut [Value], protocol: Protocol, billed: Tokens, number: usize, model: &str) {
    let Tokens { input, output, cache_read, cache_write } = billed;
    let (prompt, total) = (billed.prompt(), billed.prompt() + output);
    for event in events {
        match event["type"].as_str() {
            Some("message_start") => {
                event["message"]["id"] = format!("message_{number}").into();
                event["message"]["model"] = model.into();
                event["message"]["usage"] = json!({
                    "input_tokens": input, "output_tokens": 1,
                    "cache_read_input_tokens": cache_read, "cache_creation_input_tokens": cache_write,
                });
            }
            Some("message_delta") => event["usage"] = json!({"output_tokens": output}),
            Some("response.completed") => {
                event["response"]["id"] = format!("response_{number}").into();
                event["response"]["usage"] = json!({
                    "input_tokens": prompt, "input_tokens_details": {"cached_tokens": cache_read},
                    "output_tokens": output, "output_tokens_details": {"reasoning_tokens": REASONING},
                    "total_tokens": total,
                });
            }
            _ if protocol == Protocol::Gemini => {
                event["usageMetadata"] = json!({
                    "promptTokenCount": prompt, "cachedContentTokenCount": cache_read, "totalTokenCount": total,
                    "candidatesTokenCount": output - REASONING, "thoughtsTokenCount": REASONING,
                });
            }
            _ => {}
        }
    }
}

fn chat_message(answer: Answer, number: usize) -> Value {
    match answer {
        Answer::Say(text) => json!({"role": "assistant", "content": text}),
        Answer::Call(step) => {
            let function = json!({"name": step.tool, "arguments": step.arguments.to_string()});
            let call = json!({"index": 0, "id": format!("call_{number}"), "type": "function", "function": function});
            json!({"role": "assistant", "tool_calls": [call]})
        }
    }
}

/// Cline 2 finds calls in the text, and a reply is a call too.
fn in_xml(answer: Answer) -> Value {
    let Step { tool, arguments, .. } = match answer {
        Answer::Call(step) => step,
        Answer::Say(text) => Step::new("attempt_completion", json!({"result": text})),
    };
    let mut fields = String::new();
    for (name, value) in arguments.as_object().unwrap() {
        fields += &format!("<{name}>{}</{name}>\n", value.as_str().unwrap());
    }
    json!({"role": "assistant", "content": format!("<{tool}>\n{fields}</{tool}>")})
}

fn chat_response(request: &Request, message: Value, billed: Tokens) -> Response {
    let reason = if message["tool_calls"].is_array() { "tool_calls" } else { "stop" };
    let usage = json!({
        "prompt_tokens": billed.prompt(), "prompt_tokens_details": {"cached_tokens": billed.cache_read},
        "completion_tokens": billed.output, "completion_tokens_details": {"reasoning_tokens": REASONING},
        "total_tokens": billed.prompt() + billed.output,
    });
    let part = |object: &str, choice: Value, usage: &Value| {
        json!({
            "id": format!("response_{}", request.number), "object": object, "model": request.body["model"],
            "created": chrono::Utc::now().timestamp(), "choices": [choice], "usage": usage,
        })
    };
    if request.body["stream"] != true {
        let whole = part("chat.completion", json!({"index": 0, "message": message, "finish_reason": reason}), &usage);
        return (200, vec!["content-type: application/json"], whole.to_string());
    }
    let chunks = [
        part("chat.completion.chunk", json!({"index": 0, "delta": message}), &Value::Null),
        part("chat.completion.chunk", json!({"index": 0, "delta": {}, "finish_reason": reason}), &usage),
    ];
    let stream: String = chunks.iter().map(server_sent).collect();
    (200, vec!["content-type: text/event-stream"], stream + "data: [DONE]\n\n")
}
