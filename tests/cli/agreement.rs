//! The command line, the MCP server, the hooks and the dashboard say the same about one brain.

use serde_json::{Value, json};

use crate::browser::{http, serve, serve_with};
use crate::sandbox::{Sandbox, column};
use crate::scenario::{self, TOKEN};
use crate::wire::McpWire;

/// What one front end said.
pub struct Answer {
    pub from: &'static str,
    pub text: String,
}

#[track_caller]
pub fn all_say(answers: &[Answer], expected: &str) {
    for Answer { from, text } in answers {
        assert!(text.contains(expected), "{from} lacks `{expected}`:\n{text}");
    }
}

#[track_caller]
pub fn none_says(answers: &[Answer], unwanted: &str) {
    for Answer { from, text } in answers {
        assert!(!text.contains(unwanted), "{from} has `{unwanted}`:\n{text}");
    }
}

pub fn tool_text(shop: &Sandbox, tool: &str, arguments: Value) -> String {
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

pub fn page(shop: &Sandbox, path: &str) -> String {
    let (_server, address) = serve(shop);
    let mut response = http().get(format!("{address}{path}")).call().unwrap();
    assert_eq!(response.status(), 200);
    response.body_mut().read_to_string().unwrap()
}

/// The briefing, from each front end that gives one.
pub fn briefings(shop: &Sandbox) -> Vec<Answer> {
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

#[test]
fn that_a_denial_of_a_retired_item_is_live() {
    let shop = Sandbox::new();
    shop.save("summary: First\nended: 2026-01-01T09:00:00Z\ntask: T-1\ndecisions: Use Redis");
    shop.save(
        "summary: We will never use Redis again\nended: 2026-01-02T09:00:00Z\ntask: T-1\nretire: Use Redis\n\
         decisions: Never use Redis again\nstill_open: Tell the team to never use Redis",
    );
    let context = shop.json(&["context", "--task", "T-1"]);
    assert_eq!(column(&context["decisions"], "text"), ["Never use Redis again"]);
    assert_eq!(context["warnings"], json!(["Still open: Tell the team to never use Redis"]));
    assert_eq!(column(&shop.json(&["decisions"])["decisions"], "text"), ["Never use Redis again"]);
    all_say(&views(&shop), "Never use Redis again");
    assert_eq!(column(&shop.hits(&["never again", "--type", "session"]), "retired"), ["false"]);
}

/// On a branch of the task SHOP-9, whose only session has been compacted.
fn shop_with_a_compacted_task() -> Sandbox {
    let shop = Sandbox::new();
    shop.save("summary: Tuned the kiln\nended: 2025-12-01T09:00:00Z\ntask: SHOP-9");
    shop.save_days(1..=11);
    shop.json(&["compact", "--yes"]);
    shop.commit("Save");
    shop.git(&["switch", "-q", "-c", "SHOP-9-kiln"]);
    shop
}

#[test]
fn on_a_compacted_session_of_the_task() {
    let shop = shop_with_a_compacted_task();
    let mut answers = briefings(&shop);
    answers.push(Answer { from: "load --task", text: shop.brain(&["load", "--task", "shop-9"]).exits(0).out });
    all_say(&answers, "## Last Session on main — 2025-12-01\nTuned the kiln");
}

#[test]
fn on_warning_of_conflict_markers_and_an_unreadable_pending_file() {
    let shop = Sandbox::new();
    shop.save("summary: One\npatterns: Use yarn");
    shop.edit("- Use yarn\n", "<<<<<<< ours\n- Use yarn\n=======\n- Use pnpm\n>>>>>>> theirs\n");
    shop.write(".agents/project-brain/pending/broken.md", b"\xff\xfe\xfd");
    let mut answers = vec![
        Answer { from: "load", text: shop.brain(&["load"]).exits(0).err },
        Answer { from: "the brain's page", text: page(&shop, "brain") },
        Answer { from: "why", text: tool_text(&shop, "why", json!({"subject": "yarn"})) },
        Answer { from: "the front page", text: page(&shop, "") },
        Answer { from: "get_session_history", text: tool_text(&shop, "get_session_history", json!({})) },
    ];
    answers.push(Answer { from: "search", text: tool_text(&shop, "search_sessions", json!({"query": "yarn"})) });
    // The command line has its warnings on the other stream.
    answers.extend(views(&shop).into_iter().filter(|answer| !answer.from.starts_with("load")));
    all_say(&answers, "has conflict markers");
    all_say(&answers, "pending/broken.md is left out");
}

#[test]
fn many_unreadable_pending_files_do_not_push_a_blocker_out_of_the_context() {
    let shop = Sandbox::new();
    shop.save("summary: One\nstate: {blockers: Waiting for gateway keys}");
    for number in 0..13 {
        shop.write(&format!(".agents/project-brain/pending/broken-{number}.md"), b"\xff\xfe\xfd");
    }
    shop.brain(&["context", "--json"]).says("Waiting for gateway keys").says("pending/broken-");
}

#[test]
fn on_the_date_and_session_of_a_reinstated_decision() {
    let shop = Sandbox::new();
    shop.save("summary: One\nended: 2026-01-01T09:00:00Z\ndecisions: {text: Use Redis, rationale: Fast}");
    shop.save("summary: Two\nended: 2026-01-02T09:00:00Z\nretire: Use Redis");
    shop.save("summary: Three\nended: 2026-01-03T09:00:00Z\ndecisions: {text: Use Redis, rationale: Cheap}");
    let brain_page = page(&shop, "brain");
    let link = |day| format!("<a href=\"session?id=202601{day}-0900\">recorded 2026-01-{day} in session");
    assert!(brain_page.contains(&format!("decision</span>{}", link("03"))), "{brain_page}");
    assert!(brain_page.contains(&format!("retired</span>{}", link("01"))), "{brain_page}");
    assert!(page(&shop, "").contains("decision</span><span>2026-01-03</span>"));
    assert_eq!(column(&shop.json(&["decisions"])["decisions"], "date"), ["2026-01-03"]);
    assert_eq!(shop.json(&["why", "redis"])["items"][0]["session"], "20260103-0900");
    assert_eq!(shop.hits(&["redis", "--type", "decision"])[0]["session"], "20260103-0900");
}

#[test]
fn that_the_session_of_a_retired_value_is_no_longer_fact() {
    let shop = Sandbox::new();
    shop.save("summary: Raised the gateway upload limit to thirty\nended: 2026-01-01\ndecisions: Limit is 30 MB");
    shop.save("summary: Second thoughts\nended: 2026-01-02\nretire: Limit is 30 MB");
    shop.json(&["index"]);
    let told = shop.hook("prompt", "UserPromptSubmit", "new", json!({"prompt": "gateway upload limit"})).unwrap();
    assert!(told.contains("session (since retired: \"Limit is 30 MB\"): Raised the gateway"), "{told}");

    shop.save_days(3..=14);
    shop.json(&["compact", "--yes"]);
    shop.json(&["index"]);
    let told = shop.hook("prompt", "UserPromptSubmit", "newer", json!({"prompt": "gateway upload limit"})).unwrap();
    assert!(told.contains("(since retired: \"Limit is 30 MB\"): Raised the gateway"), "{told}");
}

const CONFLICT: &str = "<<<<<<< ours\n- Use yarn\n=======\n- Use pnpm\n>>>>>>> theirs\n";
const BROKEN_PENDING_FILE: &str = ".agents/project-brain/pending/broken.md";

/// What each command that answers from the brain writes to stderr.
fn comments_of_queries(shop: &Sandbox, flags: &[&str]) -> Vec<Answer> {
    let commands = ["search yarn", "search yarn --json", "decisions", "learnings", "sessions", "episodes", "export"];
    let mut answers = Vec::new();
    for command in commands {
        let args: Vec<&str> = command.split(' ').chain(flags.iter().copied()).collect();
        answers.push(Answer { from: command, text: shop.brain(&args).exits(0).err });
    }
    answers
}

#[test]
fn that_every_query_warns_once_for_as_long_as_the_brain_is_faulty() {
    let shop = Sandbox::new();
    shop.save("summary: One\nended: 2026-01-01T09:00:00Z\npatterns: Use yarn");
    none_says(&comments_of_queries(&shop, &[]), "Warning");

    shop.edit("- Use yarn\n", CONFLICT);
    shop.write(BROKEN_PENDING_FILE, b"\xff\xfe\xfd");
    let mut answers = comments_of_queries(&shop, &[]);
    answers.push(Answer { from: "show", text: shop.brain(&["show", "20260101-0900"]).exits(0).err });
    all_say(&answers, "pending/broken.md is left out");
    for Answer { from, text } in &answers {
        assert_eq!(text.matches("has conflict markers").count(), 1, "{from}:\n{text}");
    }

    shop.edit(CONFLICT, "- Use yarn\n");
    std::fs::remove_file(shop.dir.join(BROKEN_PENDING_FILE)).unwrap();
    none_says(&comments_of_queries(&shop, &[]), "Warning");
}

#[test]
fn on_naming_the_other_project_whose_brain_is_faulty() {
    let shop = Sandbox::new();
    shop.save("summary: One\npatterns: Use yarn");
    shop.json(&["index"]);
    shop.edit("- Use yarn\n", CONFLICT);
    let blog = shop.at(shop.root.join("blog"));
    blog.git(&["init", "-q"]);
    none_says(&comments_of_queries(&blog, &[]), "conflict markers");

    let mut answers = comments_of_queries(&blog, &["--all"]);
    let (_server, address) = serve_with(&blog, &["--all"]);
    for path in ["timeline", "search?q=yarn"] {
        let mut response = http().get(format!("{address}{path}")).call().unwrap();
        answers.push(Answer { from: path, text: response.body_mut().read_to_string().unwrap() });
    }
    all_say(&answers, "shop: shop.md:");
    all_say(&answers, "has conflict markers");
}

#[test]
fn that_the_prompt_and_tool_hooks_warn_when_they_quote_a_faulty_brain() {
    let shop = Sandbox::new();
    shop.write("src/cart.rs", "");
    shop.save("summary: One\npatterns: [Use yarn, Round the totals in src/cart.rs upwards]");
    shop.edit("- Use yarn\n", CONFLICT);
    let asked = json!({"prompt": "round the totals upwards"});
    let read = json!({"tool_name": "Read", "tool_input": {"file_path": "src/cart.rs"}});
    let answers = [
        Answer { from: "the prompt hook", text: shop.hook("prompt", "UserPromptSubmit", "one", asked).unwrap() },
        Answer { from: "the tool hook", text: shop.hook("tool", "PostToolUse", "two", read).unwrap() },
    ];
    all_say(&answers, "has conflict markers");
}

#[test]
fn that_a_summary_may_state_what_was_retired_since() {
    let shop = Sandbox::new();
    shop.save("summary: Raised the gateway upload limit to thirty\ndecisions: Limit is 30 MB");
    shop.json(&["retire", "Limit is 30 MB", "--yes"]);
    let mut answers = briefings(&shop);
    answers.push(Answer { from: "context", text: shop.brain(&["context"]).exits(0).out });
    answers.push(Answer { from: "get_session_history", text: tool_text(&shop, "get_session_history", json!({})) });
    all_say(&answers, "part of what it recorded was retired since");
    none_says(&answers, "30 MB");
}

#[test]
fn that_a_brain_which_cannot_be_read_is_not_taken_for_an_empty_one() {
    let shop = Sandbox::new();
    shop.save("summary: One");
    shop.write(".agents/project-brain/shop.md", b"# shop\n\xc3\x28");
    let answers = [
        Answer { from: "the start hook", text: shop.hook("start", "SessionStart", "one", json!({})).unwrap() },
        Answer { from: "context", text: shop.brain(&["context", "--json"]).exits(0).out },
        Answer { from: "get_session_history", text: tool_text(&shop, "get_session_history", json!({})) },
    ];
    all_say(&answers, "The brain is left out");
}
