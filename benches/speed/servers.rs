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
    let (_server_of_all, address_of_all) = browser::serve_with(&bench.shop, &["--all"]);
    let (search, typing) = (format!("search?q={word}"), format!("search?typing=1&q={}", &word[..2]));
    let listings = ["", "brain", "review", "timeline", &search, &typing, "charts?period=ever"];
    let of_one_project = ["brain?path=src", "document", "tidy", "session?id=session-00003", "review?id=session-00004"];
    let time = |name: String, url: String| {
        clock::row(&name, bench.target(Some(50)), |_| {
            let mut response = browser::http().get(&url).call().unwrap();
            assert_eq!(response.status(), 200, "{name}");
            response.body_mut().read_to_string().unwrap();
            None
        });
    };
    for page in listings.iter().chain(&of_one_project) {
        time(format!("page /{page}"), format!("{address}{page}"));
    }
    for page in listings {
        time(format!("page /{page} with --all"), format!("{address_of_all}{page}"));
    }
    let form = [("summary", "Edited"), ("more-gotcha", "The export needs a warm cache")];
    clock::row("preview of an edited review", bench.target(Some(50)), |_| {
        assert!(browser::post(&address, "review?id=session-00004", &form).text.contains("id=\"confirm\""));
        None
    });
    server
}
