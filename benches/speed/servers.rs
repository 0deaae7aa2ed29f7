//! The MCP server's tools and the dashboard's pages.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{ChildStdin, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::bench::Bench;
use crate::browser::{self, Running};
use crate::clock;
use crate::sandbox::{PROGRAM, Sandbox};

struct McpClient {
    input: ChildStdin,
    answers: Lines<BufReader<ChildStdout>>,
    /// Dropping it ends the server.
    _server: Running,
}

impl McpClient {
    fn connect(shop: &Sandbox) -> Self {
        let mut server = shop.command(PROGRAM, &["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let input = server.stdin.take().unwrap();
        let answers = BufReader::new(server.stdout.take().unwrap()).lines();
        let mut client = Self { input, answers, _server: Running(server) };
        let about = json!({"name": "bench", "version": "1"});
        client.send("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": about}));
        client
    }

    fn send(&mut self, method: &str, params: Value) -> Value {
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        self.input.write_all(format!("{request}\n").as_bytes()).unwrap();
        let answer = self.answers.next().unwrap().unwrap();
        assert!(answer.contains("\"result\"") && !answer.contains("\"isError\":true"), "{answer}");
        serde_json::from_str(&answer).unwrap()
    }

    fn call(&mut self, tool: &str, arguments: &Value) -> Value {
        self.send("tools/call", json!({"name": tool, "arguments": arguments}))
    }
}

pub fn time_mcp(bench: &Bench, word: &str) {
    let mut client = McpClient::connect(&bench.shop);
    let mut time_tool = |tool: &str, arguments: Value, target: Option<u32>| {
        clock::row(&format!("MCP {tool}"), bench.target(target), |_| {
            client.call(tool, &arguments);
            None
        });
    };
    time_tool("search_sessions", json!({"query": word}), Some(10));
    time_tool("get_briefing", json!({}), None);
    time_tool("get_session_history", json!({}), None);
    time_tool("get_related_sessions", json!({"query": word}), None);
    time_tool("recall", json!({"session_id": "session-00003", "query": word}), None);
    time_tool("why", json!({"subject": "src"}), None);
    time_tool("list_unsaved_sessions", json!({}), None);
    time_tool("read_session", json!({"session_id": "session-00003"}), None);
    time_tool("log_decision", json!({"decision": "Keep it"}), None);
    time_tool("log_file_reference", json!({"file_path": "src/main.rs"}), None);
    time_tool("log_finding", json!({"text": "It works"}), None);
    time_tool("preview_save", json!({"summary": "Work"}), None);
    clock::row("MCP preview_save and confirm_save", None, |run| {
        let answer = client.call("preview_save", &json!({"summary": format!("Work {run}")}));
        let preview: Value = serde_json::from_str(answer["result"]["content"][0]["text"].as_str()?).unwrap();
        client.call("confirm_save", &json!({"preview_id": preview["preview_id"]}));
        None
    });
}

/// The dashboard runs until what this returns is dropped.
pub fn time_dashboard(bench: &Bench, word: &str) -> Running {
    let (server, address) = browser::serve(&bench.shop);
    let search = format!("search?q={word}");
    for page in ["", "brain", "timeline", "session?id=session-00003", &search, "charts", "charts?since=ever"] {
        clock::row(&format!("page /{page}"), bench.target(Some(50)), |_| {
            let mut response = browser::http().get(format!("{address}{page}")).call().unwrap();
            response.body_mut().read_to_string().unwrap();
            None
        });
    }
    server
}
