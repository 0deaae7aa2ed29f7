//! Plans and answers are archived, from each agent.

use serde_json::json;

use super::{DAY, first_proposal};
use crate::sandbox::Sandbox;
use crate::transcripts::{Claude, jsonl};

const QUESTION: &str = "Where should jobs wait?";
const PLAN: &str = "# Shard the queue\n\nWe will shard by tenant, since one noisy tenant starves the rest.";

fn questions() -> serde_json::Value {
    let options = json!([{"label": "Postgres", "description": "No new service"}]);
    json!({"questions": [{"id": "store", "question": QUESTION, "options": options}]})
}

#[track_caller]
fn assert_both_are_kept_and_proposed(shop: &Sandbox) {
    let record = &first_proposal(shop, &[])["record"];
    let expected = json!([
        {"text": "Where should jobs wait? Postgres", "rationale": "No new service"},
        {"text": "We will shard by tenant", "rationale": "one noisy tenant starves the rest"},
    ]);
    assert_eq!(record["decisions"], expected);
    assert_eq!(record["title"], "Shard the queue");
    for agent in [".claude", ".codex", ".gemini"] {
        let _ = std::fs::remove_dir_all(shop.root.join("home").join(agent));
    }
    assert_eq!(shop.found("jobs wait Postgres", "type"), ["transcript"]);
    assert_eq!(shop.found("noisy tenant", "type"), ["transcript"]);
}

#[test]
fn from_claude_code() {
    let shop = Sandbox::new();
    let answered = format!("User has answered your questions: \"{QUESTION}\"=\"Postgres\". You can now continue.");
    let refused = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\nHm";
    Claude::start(&shop, "s1", DAY)
        .user("Add a job queue.")
        .tool("AskUserQuestion", questions(), Ok(&answered))
        .tool(
            "ExitPlanMode",
            json!({"plan": "# One queue\n\nWe will keep one queue, since it is simple."}),
            Err(refused),
        )
        .tool("ExitPlanMode", json!({"plan": PLAN}), Ok("User has approved your plan."));
    assert_both_are_kept_and_proposed(&shop);
}

#[test]
fn from_codex() {
    let shop = Sandbox::new();
    let record = |kind: &str, payload| json!({"timestamp": DAY, "type": kind, "payload": payload});
    let item = |payload| record("response_item", payload);
    let answers = json!({"answers": {"store": {"answers": ["Postgres"]}}}).to_string();
    let plan = format!("<proposed_plan>\n{PLAN}\n</proposed_plan>");
    let call = "request_user_input";
    let records = [
        record("session_meta", json!({"id": "s1", "cwd": shop.dir})),
        record("event_msg", json!({"type": "user_message", "message": "Add a job queue."})),
        item(json!({"type": "function_call", "name": call, "call_id": "c", "arguments": questions().to_string()})),
        item(json!({"type": "function_call_output", "call_id": "c", "output": answers})),
        item(json!({"type": "message", "role": "assistant", "content": [{"text": plan}]})),
        record("event_msg", json!({"type": "user_message", "message": "Implement the plan."})),
    ];
    shop.write("../home/.codex/sessions/rollout-s1.jsonl", jsonl(&records));
    assert_both_are_kept_and_proposed(&shop);
}

#[test]
fn from_gemini_cli() {
    let shop = Sandbox::new();
    let call = |name: &str, args, output: &str| json!({"id": name, "name": name, "args": args, "result": [{"functionResponse": {"response": {"output": output}}}]});
    let written = "Successfully created and wrote to new file: /home/dev/.gemini/tmp/shop/s1/plans/queue.md.";
    let calls = [
        call("ask_user", questions(), r#"{"answers":{"0":"Postgres"}}"#),
        call("write_file", json!({"content": PLAN}), written),
        call("exit_plan_mode", json!({}), "Plan approved. Switching to Default mode."),
    ];
    let records = [
        json!({"sessionId": "s1", "startTime": DAY}),
        json!({"id": "1", "type": "user", "content": "Add a job queue."}),
        json!({"id": "2", "type": "gemini", "content": "", "toolCalls": calls}),
    ];
    shop.write("../home/.gemini/tmp/shop/.project_root", shop.dir.to_str().unwrap());
    shop.write("../home/.gemini/tmp/shop/chats/session-s1.jsonl", jsonl(&records));
    assert_both_are_kept_and_proposed(&shop);
}

#[test]
fn an_answer_that_an_earlier_version_left_out_gets_its_place_in_the_conversation() {
    let shop = Sandbox::new();
    let mut session = Claude::start(&shop, "s1", DAY);
    let answered = format!("\"{QUESTION}\"=\"Postgres\". Go on");
    session.user("Add a queue.").tool("AskUserQuestion", questions(), Ok(&answered)).reply("Built it.");
    let whole = std::fs::read_to_string(&session.path).unwrap();
    std::fs::write(&session.path, whole.replace("AskUserQuestion", "SomeOtherTool")).unwrap();
    shop.brain(&["show", "s1"]).never_says("Postgres");

    std::fs::write(&session.path, whole).unwrap();
    let turns = shop.json(&["show", "s1"]).to_string();
    let (_, conversation) = turns.split_once("\"role\"").unwrap();
    assert!(conversation.find("Postgres").unwrap() < conversation.rfind("Built it.").unwrap(), "{turns}");
}
