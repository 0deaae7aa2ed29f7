//! The histories of Cline and Roo.

use std::fs;

use serde_json::{Value, json};

use super::editors::stories::*;
use crate::sandbox::Sandbox;

fn said(time: i64, role: &str, text: &str) -> Value {
    json!({"id": format!("msg_{time}"), "ts": START + time, "role": role, "content": [{"type": "text", "text": text}]})
}

#[test]
fn a_fork_counts_once_and_a_subagent_joins_its_session() {
    let shop = Sandbox::new();
    let mut messages = cline_3_messages(&shop);
    let mut report = said(2001, "assistant", "The damson rate is stale");
    report["metrics"] = messages[1]["metrics"].clone();
    report["modelInfo"] = json!({"id": MODEL});
    let subagent = in_home(&shop, ".cline/data/sessions").join(ID).join("agent_7.messages.json");
    write_all(cline_3(&shop));
    write_all([Write::new(&subagent, json!({"messages": [said(2000, "user", "Check the medlar rate"), report]}))]);
    messages.push(said(90_000, "user", "And in pounds?"));
    write_all(cline_3_session(&shop, "fork", &messages));

    assert_eq!(listed(&shop), [format!("{ID} 3"), "fork 1".to_owned()]);
    assert_eq!(billed(&shop), responses(6));
    assert_eq!(shop.found("damson", "session"), [ID]);
    assert!(!shop.sidecar_holds("medlar"));
}

#[test]
fn a_task_that_goes_on_as_a_session_is_not_counted_again() {
    let shop = Sandbox::new();
    write_all(cline_2(&shop));
    let mut messages = cline_3_messages(&shop);
    let notice = "Warning: this is a legacy conversation, which means tool names may have changed. Please use others.";
    messages.extend([json!({"role": "user", "content": notice}), said(90_000, "user", "And in pounds?")]);
    write_all(cline_3_session(&shop, ID, &messages).into_iter().rev().take(1));
    assert_eq!(listed(&shop), [format!("{ID} 4")]);
    assert_eq!(billed(&shop), responses(5));
}

#[test]
fn each_variable_moves_its_level_of_clines_folders() {
    for (variable, from) in
        [("CLINE_DIR", ".cline"), ("CLINE_DATA_DIR", ".cline/data"), ("CLINE_SESSION_DATA_DIR", ".cline/data/sessions")]
    {
        let mut shop = Sandbox::new();
        write_all(cline_3(&shop));
        fs::rename(in_home(&shop, from), shop.root.join("moved")).unwrap();
        write_all(cline_3_session(&shop, "passed-over", &[said(5, "user", "In the usual place")]));
        shop.variables.push((variable, shop.root.join("moved").into()));
        assert_eq!(listed(&shop), [format!("{ID} 3")], "{variable}");
    }
}

#[test]
fn a_session_that_is_only_renamed_gets_its_new_title() {
    let shop = Sandbox::new();
    let writes = cline_3(&shop);
    write_all(writes.clone());
    shop.brain(&["index"]).exits(0);
    write_all([Write::new(&writes[0].path, writes[0].text.replace(PROMPT, "Rounding"))]);
    assert_eq!(shop.json(&["sessions"])["sessions"][0]["title"], "Rounding");
}

#[test]
fn a_delegated_task_joins_the_one_that_the_person_started() {
    let shop = Sandbox::new();
    write_all(roo(&shop));
    for (id, parent) in [("child", ID), ("grandchild", "child")] {
        write_all(task(&shop, roo_task(&shop, id), true));
        write_all([Write::new(&roo_task(&shop, id).join("history_item.json"), json!({"parentTaskId": parent}))]);
    }
    assert_eq!(listed(&shop), [format!("{ID} 3")]);
    assert_eq!(billed(&shop), responses(15));
}

#[test]
fn an_answer_keeps_its_question_and_a_denied_edit_is_no_error() {
    let shop = Sandbox::new();
    let data = in_editor(&shop, "Code", "globalStorage/saoudrizwan.claude-dev");
    let denied = json!({"request": "[write_to_file for 'a.rs'] Result:\nThe user denied this operation."});
    let question = json!({"question": "Round how?", "selected": "Half up"});
    let shown = json!([
        {"ts": START, "say": "task", "text": PROMPT},
        {"ts": START + 1, "ask": "followup", "text": question.to_string()},
        {"ts": START + 2, "ask": "tool", "text": json!({"tool": "newFileCreated", "path": "a.rs"}).to_string()},
        {"ts": START + 3, "say": "user_feedback", "text": "Not in a new file"},
        {"ts": START + 3, "say": "api_req_started", "text": denied.to_string()},
    ]);
    write_all([
        Write::new(&data.join("state/taskHistory.json"), json!([{"id": ID, "cwdOnTaskInitialization": shop.dir}])),
        Write::new(&data.join("tasks").join(ID).join("ui_messages.json"), shown),
    ]);
    shop.brain(&["show", ID, "--message", "3"]).says("> Asked: Round how?").says("Half up").says("Not in a new file");
    shop.brain(&["show", ID]).says("✗ The user denied this operation.");
    assert_eq!(shop.json(&["errors"])["errors"], json!([]));
}

#[test]
fn a_task_that_has_only_what_was_sent_to_the_model_is_read_from_that() {
    let shop = Sandbox::new();
    let call = format!(
        "<thinking>INJECTED</thinking>{REMARK}\n<execute_command><command>{COMMAND}</command></execute_command>"
    );
    let result =
        format!("[execute_command for '{COMMAND}'] Result:\nCommand failed with exit code 2.\nOutput:\n{ERROR}");
    let sent = json!([
        said(0, "user", &format!("<task>\n{PROMPT}\n</task>\n<environment_details>INJECTED</environment_details>")),
        said(1, "assistant", &call),
        said(2, "user", &result),
        said(3, "assistant", &format!("<attempt_completion><result>{REPLY}</result></attempt_completion>")),
    ]);
    let folder = roo_task(&shop, ID);
    write_all([
        Write::new(&folder.join("history_item.json"), json!({"workspace": shop.dir})),
        Write::new(&folder.join("api_conversation_history.json"), sent),
    ]);
    assert_eq!(listed(&shop), [format!("{ID} 3")]);
    shop.brain(&["show", ID, "--message", "2"]).says(PROMPT).says(REMARK).says(REPLY).never_says("INJECTED");
    assert_eq!(shop.json(&["errors"])["errors"][0]["example"], ERROR);
}

#[test]
fn subagents_tokens_add_to_a_request_that_was_broken_off() {
    let shop = Sandbox::new();
    let data = in_home(&shop, ".cline/data");
    let request = json!({"tokensIn": 100, "tokensOut": 10, "cancelReason": "user_cancelled"});
    let subagents = json!({"source": "subagents", "tokensIn": 1000, "tokensOut": 1});
    let shown = json!([
        {"ts": START, "say": "task", "text": PROMPT},
        {"ts": START + 1, "say": "api_req_started", "text": request.to_string()},
        {"ts": START + 2, "say": "subagent_usage", "text": subagents.to_string()},
    ]);
    let listed = json!([{"id": ID, "cwdOnTaskInitialization": shop.dir, "modelId": MODEL}]);
    write_all([
        Write::new(&data.join("state/taskHistory.json"), listed),
        Write::new(&data.join("tasks").join(ID).join("ui_messages.json"), shown),
    ]);
    let cost = shop.json(&["cost"]);
    assert_eq!(cost["models"][MODEL]["output"], 11);
    assert_eq!(cost["exact"], false);
}

#[test]
fn half_a_character_in_a_request_does_not_cost_its_tokens() {
    let shop = Sandbox::new();
    for write in cline_2(&shop) {
        write.bytes(write.text.replace("quince", r"quince \\ud83d").replace(REMARK, r"Cut \ud83d").as_bytes());
    }
    assert_eq!(listed(&shop), [format!("{ID} 3")]);
    assert_eq!(billed(&shop), responses(5));
}
