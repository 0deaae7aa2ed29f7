//! The MCP server, driven by the official SDK's client.

use rmcp::model::{CallToolRequestParams, ReadResourceRequestParams};
use rmcp::service::RunningService;
use rmcp::transport::TokioChildProcess;
use rmcp::{RoleClient, ServiceExt};
use serde_json::{Value, json};

use crate::sandbox::{BRAIN, PROGRAM, Sandbox, column};
use crate::transcripts::Claude;

struct Client {
    service: RunningService<RoleClient, ()>,
    runtime: tokio::runtime::Runtime,
}

impl Client {
    fn start(shop: &Sandbox) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let command = tokio::process::Command::from(shop.command(PROGRAM, &["mcp"]));
        let service = runtime.block_on(async { ().serve(TokioChildProcess::new(command).unwrap()).await.unwrap() });
        Self { service, runtime }
    }

    fn try_call(&self, tool: &'static str, arguments: Value) -> Result<String, String> {
        let request = CallToolRequestParams::new(tool).with_arguments(arguments.as_object().unwrap().clone());
        let result = self.runtime.block_on(self.service.call_tool(request)).unwrap();
        let text = json!(result.content)[0]["text"].as_str().unwrap().to_owned();
        assert!(text.len() <= 24_000);
        if result.is_error == Some(true) { Err(text) } else { Ok(text) }
    }

    #[track_caller]
    fn call(&self, tool: &'static str, arguments: Value) -> Value {
        serde_json::from_str(&self.try_call(tool, arguments).unwrap()).unwrap()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.runtime.block_on(self.service.close());
    }
}

#[test]
fn a_whole_session_from_context_to_a_confirmed_save() {
    let shop = Sandbox::new();
    shop.git(&["checkout", "-q", "-b", "PAY-7-tax"]);
    shop.save(
        "summary: Began on tax\ndecisions: [Use Redis for sessions]\nfiles: [src/tax.rs]\nended: 2026-01-01T10:00:00Z",
    );
    Claude::start(&shop, "earlier", "2026-01-02T10:00:00Z")
        .user("Why is the invoice a cent short?")
        .reply("Rounding happens per line.");
    let client = Client::start(&shop);

    assert!(client.try_call("get_briefing", json!({})).unwrap().contains("Use Redis"));
    let history = client.call("get_session_history", json!({"task_id": "PAY-7"}));
    assert_eq!(column(&history["sessions"][0]["decisions"], "text"), ["Use Redis for sessions"]);
    assert_eq!(client.call("search_sessions", json!({"query": "invoice rounding"}))["hits"][0]["session"], "earlier");
    assert_eq!(client.call("search_sessions", json!({"query": "invoice", "task_id": "PAY-7"}))["hits"], json!([]));
    assert_eq!(client.call("get_related_sessions", json!({"query": "invoice"}))["hits"][0]["unconfirmed"], true);
    assert!(
        client.call("recall", json!({"session_id": "earlier", "query": "rounding"})).to_string().contains("per line")
    );
    assert!(client.call("why", json!({"subject": "src/tax.rs"})).to_string().contains("Began on tax"));

    let before = shop.read(BRAIN);
    client.call("log_decision", json!({"decision": "Do not use Redis for sessions", "rationale": "One less server"}));
    client.call("log_file_reference", json!({"file_path": shop.dir.join("src/session.rs"), "action": "modified"}));
    client.call("log_finding", json!({"text": "Invoice is a cent short", "kind": "issue_resolved"}));
    let first = client.call("preview_save", json!({"summary": "Moved sessions"}));
    assert_eq!(column(&first["questions"], "kind"), ["contradiction"]);
    let answers = json!([{"question": first["questions"][0]["id"], "answer": "retire"}]);
    let second = client.call("preview_save", json!({"summary": "Moved sessions", "answers": answers}));
    assert!(
        client
            .try_call("confirm_save", json!({"preview_id": first["preview_id"]}))
            .unwrap_err()
            .contains("preview_save again")
    );
    assert_eq!(shop.read(BRAIN), before);

    assert_eq!(client.call("confirm_save", json!({"preview_id": second["preview_id"]}))["status"], "saved");
    assert_eq!(shop.texts("decisions"), ["Do not use Redis for sessions"]);
    let session = &shop.load()["sessions"][0];
    assert_eq!(
        (&session["files"][0]["path"], &session["issues"][0]["status"]),
        (&json!("src/session.rs"), &json!("resolved"))
    );
    assert!(client.try_call("preview_save", json!({})).unwrap_err().contains("nothing to save"));

    let resources = client.runtime.block_on(client.service.list_all_resources()).unwrap();
    let resource =
        client.runtime.block_on(client.service.read_resource(ReadResourceRequestParams::new(&resources[0].uri)));
    assert_eq!(json!(resource.unwrap().contents)[0]["text"], shop.read(BRAIN));
}

#[test]
fn a_preview_is_void_once_the_brain_has_changed() {
    let shop = Sandbox::new();
    shop.save_days(1..=1);
    let client = Client::start(&shop);
    client.call("log_finding", json!({"text": "Kept in the draft"}));
    let preview = client.call("preview_save", json!({"summary": "Late"}));
    shop.save_days(2..=2);
    assert!(
        client
            .try_call("confirm_save", json!({"preview_id": preview["preview_id"]}))
            .unwrap_err()
            .contains("has changed")
    );
    assert_eq!(shop.texts("sessions"), ["Work 2", "Work 1"]);
    assert!(client.call("preview_save", json!({}))["diff"].as_str().unwrap().contains("Kept in the draft"));
}

#[test]
fn parallel_servers_keep_separate_drafts_and_no_secret() {
    let shop = Sandbox::new();
    let (one, two) = (Client::start(&shop), Client::start(&shop));
    let key = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    one.call("log_decision", json!({"decision": format!("Deploy with {key}")}));
    two.call("log_decision", json!({"decision": "Second thought"}));
    let preview = one.call("preview_save", json!({"summary": format!("Used {key}")})).to_string();
    assert!(preview.contains("Deploy with") && !preview.contains("Second thought") && !preview.contains(&key));
    assert!(shop.files_holding(&key).is_empty());
}

#[test]
fn a_note_goes_to_the_session_that_codex_names_with_the_call() {
    let shop = Sandbox::new();
    let client = Client::start(&shop);
    let mut request = CallToolRequestParams::new("log_decision")
        .with_arguments(json!({"decision": "Fire twice"}).as_object().unwrap().clone());
    request.meta = serde_json::from_value(json!({"x-codex-turn-metadata": {"session_id": "thread-1"}})).unwrap();
    client.runtime.block_on(client.service.call_tool(request)).unwrap();
    shop.brain(&["note", "--session", "thread-1"]).says("Fire twice");
}

#[test]
fn hints_are_accurate_and_errors_say_what_to_do() {
    let shop = Sandbox::new();
    let client = Client::start(&shop);
    let tools = json!(client.runtime.block_on(client.service.list_all_tools()).unwrap());
    let writers = tools.as_array().unwrap().iter().filter(|tool| tool["annotations"]["readOnlyHint"] == false);
    assert_eq!(
        column(&writers.cloned().collect(), "name"),
        ["log_decision", "log_file_reference", "log_finding", "confirm_save"]
    );
    let error = |tool, arguments| client.try_call(tool, arguments).unwrap_err();
    assert!(error("search_sessions", json!({})).contains("`query` is missing"));
    assert!(error("search_sessions", json!({"querry": "x"})).contains("did you mean `query`"));
    assert!(error("log_finding", json!({"text": "x", "kind": "gotchas"})).contains("gotcha"));
    assert!(error("get_briefing", json!({})).contains("brain save"));
    let long: Vec<String> = (0..3000).map(|n| format!("Finding number {n} about the parser")).collect();
    assert_eq!(client.call("preview_save", json!({"summary": "Big", "discoveries": long}))["status"], "preview");
}
