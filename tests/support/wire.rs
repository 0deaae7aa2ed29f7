//! Talks to `brain mcp` in plain JSON-RPC, to see each answer exactly as it is sent.

use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::browser::Running;
use crate::sandbox::{PROGRAM, Sandbox};

pub struct McpWire {
    /// The server's answer to `initialize`.
    pub greeting: Value,
    server: Running,
    answers: BufReader<ChildStdout>,
    last_id: u32,
}

impl McpWire {
    pub fn connect(shop: &Sandbox) -> Self {
        let mut command = shop.command(PROGRAM, &["mcp"]);
        let mut server = Running(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
        let answers = BufReader::new(server.0.stdout.take().unwrap());
        let mut wire = Self { greeting: Value::Null, server, answers, last_id: 0 };
        let client = json!({"name": "test", "version": "1.0.0"});
        let offer = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        wire.greeting = wire.request("initialize", offer);
        wire.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        wire
    }

    /// The answer's `result`, or `{"error": …}`.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        self.send(json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}));
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        let answer: Value = serde_json::from_str(&line).unwrap();
        assert_eq!(answer["id"], self.last_id);
        answer.get("result").cloned().unwrap_or_else(|| json!({"error": answer["error"]}))
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.request("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    fn send(&mut self, message: Value) {
        writeln!(self.server.0.stdin.as_mut().unwrap(), "{message}").unwrap();
    }
}
