//! The command line, the MCP server, the hooks and the dashboard say the same about one brain.

use serde_json::{Value, json};

use crate::browser::{http, serve};
use crate::sandbox::{Sandbox, column};
use crate::scenario::{self, TOKEN};
use crate::wire::McpWire;

/// What one front end said.
struct Answer {
    from: &'static str,
    text: String,
}

#[track_caller]
fn all_say(answers: &[Answer], expected: &str) {
    for Answer { from, text } in answers {
        assert!(text.contains(expected), "{from} lacks `{expected}`:\n{text}");
    }
}

#[track_caller]
fn none_says(answers: &[Answer], unwanted: &str) {
    for Answer { from, text } in answers {
        assert!(!text.contains(unwanted), "{from} has `{unwanted}`:\n{text}");
    }
}

fn tool_text(shop: &Sandbox, tool: &str, arguments: Value) -> String {
    let result = McpWire::connect(shop).call(tool, arguments);
    assert_ne!(result["isError"], true, "{result}");
    result["content"][0]["text"].as_str().unwrap().to_owned()
}

fn tool_json(shop: &Sandbox, tool: &str, arguments: Value) -> Value {
    serde_json::from_str(&tool_text(shop, tool, arguments)).unwrap()
}

/// MCP leaves out null fields, to save an agent's context.
fn without_blanks(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(without_blanks).collect(),
        Value::Object(fields) => fields
            .into_iter()
            .filter(|(_, field)| !field.is_null())
            .map(|(name, field)| (name, without_blanks(field)))
            .collect(),
        other => other,
    }
}

fn page(shop: &Sandbox, path: &str) -> String {
    let (_server, address) = serve(shop);
    let mut response = http().get(format!("{address}{path}")).call().unwrap();
    assert_eq!(response.status(), 200);
    response.body_mut().read_to_string().unwrap()
}

/// The briefing, from each front end that gives one.
fn briefings(shop: &Sandbox) -> Vec<Answer> {
    let hook = shop.hook("start", "SessionStart", "new", json!({"source": "clear"}));
    vec![
        Answer { from: "load", text: shop.brain(&["load"]).exits(0).out },
        Answer { from: "get_briefing", text: tool_text(shop, "get_briefing", json!({})) },
        Answer { from: "the start hook", text: hook.unwrap() },
    ]
}

/// The briefings, and the views of the whole brain.
fn views(shop: &Sandbox) -> Vec<Answer> {
    let resource = McpWire::connect(shop).request("resources/read", json!({"uri": "brain://project/shop"}));
    let mut views = vec![
        Answer { from: "load --json", text: shop.load().to_string() },
        Answer { from: "the MCP resource", text: resource["contents"][0]["text"].as_str().unwrap().to_owned() },
        Answer { from: "the dashboard", text: page(shop, "brain") },
    ];
    views.extend(briefings(shop));
    views
}

#[test]
fn on_live_items_state_and_steps_with_pending_sessions_applied() {
    let shop = scenario::shop();
    let views = views(&shop);
    let from_compacted_session = ["Store prices as integer cents", "Long queries run on the read replica"];
    let from_log = ["Keep sessions in PostgreSQL", "must never log the refresh token", "Waiting for gateway keys"];
    let from_pending = ["Made large exports stream", "Stream exports row by row", "Reporting", "Show export progress"];
    for text in [&from_compacted_session[..], &from_log, &from_pending].concat() {
        all_say(&views, text);
    }
    // The pending session replaced these. The views of the whole brain still have them, in an earlier entry.
    let briefings = briefings(&shop);
    none_says(&briefings, "Beta");
    none_says(&briefings, "Delete expired sessions");
}

#[test]
fn on_what_is_retired() {
    const RETIRED: &str = "Use Redis for sessions";
    let shop = scenario::shop();
    assert_eq!(shop.texts("retired"), [RETIRED]);
    assert!(page(&shop, "brain").contains(&format!("<del>{RETIRED}</del>")));
    for hits in [shop.hits(&["redis"]), tool_json(&shop, "search_sessions", json!({"query": "redis"}))["hits"].take()] {
        let decision = hits.as_array().unwrap().iter().find(|hit| hit["type"] == "decision");
        assert_eq!(decision.unwrap_or_else(|| panic!("no decision in {hits}"))["retired"], true);
    }
    none_says(&briefings(&shop), RETIRED);
}

#[test]
fn on_compacted_and_pending_sessions() {
    let shop = scenario::shop();
    let timeline = page(&shop, "timeline");
    let listed = shop.brain(&["sessions"]).exits(0).out;
    for (sid, summary) in [("20260102-1200", "Set up the shop"), ("20260128-1200", "Made large exports stream")] {
        let recalled = tool_text(&shop, "recall", json!({"session_id": sid, "query": summary}));
        let answers = [
            Answer { from: "sessions", text: listed.clone() },
            Answer { from: "show", text: shop.brain(&["show", sid]).exits(0).out },
            Answer { from: "recall", text: recalled },
            Answer { from: "the timeline", text: timeline.clone() },
            Answer { from: "the session's page", text: page(&shop, &format!("session?id={sid}")) },
        ];
        all_say(&answers, summary);
    }
}

#[test]
fn on_search_results_a_tasks_history_and_a_files_reasons() {
    let shop = scenario::shop();
    let hits = tool_json(&shop, "search_sessions", json!({"query": "safari cookie", "limit": 3}));
    let sessions = column(&shop.hits(&["safari cookie", "--limit", "3"]), "session");
    assert_eq!(sessions.len(), 3);
    assert_eq!(column(&hits["hits"], "session"), sessions);
    assert_eq!(
        tool_json(&shop, "get_session_history", json!({"task_id": "SHOP-7"}))["sessions"],
        without_blanks(shop.json(&["context", "--task", "SHOP-7"]))["sessions"]
    );
    assert_eq!(
        tool_json(&shop, "why", json!({"subject": "src/auth.rs"})),
        without_blanks(shop.json(&["why", "src/auth.rs"]))
    );
}

#[test]
fn on_masking_a_secret_that_was_written_by_hand() {
    let shop = scenario::shop();
    shop.edit("- Long queries run on the read replica", &format!("- Publish the catalogue with {TOKEN}"));
    let mut answers = vec![
        Answer { from: "search", text: shop.hits(&["publish"]).to_string() },
        Answer { from: "search_sessions", text: tool_text(&shop, "search_sessions", json!({"query": "publish"})) },
        Answer { from: "the search page", text: page(&shop, "search?q=publish") },
    ];
    answers.extend(views(&shop));
    all_say(&answers, "the catalogue with [redacted]");
    none_says(&answers, TOKEN);
}
