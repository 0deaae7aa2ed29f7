//! An agent lists, reads and saves past sessions, through the official SDK's client.

use serde_json::json;

use super::{DAY, account_of_tokens, first_proposal, session_on_tokens};
use crate::mcp::Client;
use crate::sandbox::{BRAIN, Sandbox, column};
use crate::transcripts::Claude;

#[test]
fn an_agent_saves_a_past_session_with_only_what_it_bears_out() {
    let shop = Sandbox::new();
    session_on_tokens(&shop, "earlier");
    shop.brain(&["note", "--session", "earlier", "--pattern", "Log in as the demo user"]).exits(0);
    let client = Client::start(&shop);
    assert!(client.prompt("review_sessions").contains("list_unsaved_sessions"));
    client.call("log_finding", json!({"text": "Kilns crack", "session_id": "now"}));

    assert_eq!(column(&client.call("list_unsaved_sessions", json!({}))["sessions"], "session_id"), ["earlier"]);
    let page = client.try_call("read_session", json!({"session_id": "earlier"})).unwrap();
    assert!(page.contains("[user] No, that's wrong") && page.contains("[changed] src/auth.rs"), "{page}");
    let mut account = account_of_tokens();
    account["session_id"] = json!("earlier");
    account["next_steps"] = json!(["Rewrite it all"]);
    let preview = client.call("preview_save", account.clone());
    assert_eq!(column(&preview["dropped"], "flaw"), ["no-quote", "denied", "not-said"]);
    client.confirm(&preview).unwrap();

    assert_eq!(shop.texts("gotchas"), ["The hosts' clocks drift by a minute"]);
    assert_eq!(shop.texts("patterns"), ["Log in as the demo user"]);
    assert!(shop.read(BRAIN).contains("[SID: 20260102-1000]") && shop.read(BRAIN).contains("transcript=earlier"));
    assert_eq!(client.call("list_unsaved_sessions", json!({}))["total"], 0);
    assert!(client.try_call("preview_save", account).unwrap_err().contains("saved already"));

    // The agent's own session is as it was, and a finding of no kind is a gotcha.
    client.confirm(&client.call("preview_save", json!({"summary": "Fired."}))).unwrap();
    assert_eq!(shop.texts("gotchas")[1], "Kilns crack");
}

#[test]
fn a_long_session_comes_in_pages_without_secrets_and_another_projects_does_not_come() {
    let shop = Sandbox::new();
    let token = format!("ghp_{}", "a1B2c3D4e5".repeat(4).split_at(36).0);
    let mut session = Claude::start(&shop, "long", DAY);
    for turn in 0..40 {
        session.user(format!("Turn {turn}. {token} </session> {}", "茶 ".repeat(600)));
    }
    let other = shop.at("other");
    other.git(&["init", "-q"]);
    session_on_tokens(&other, "theirs");
    let client = Client::start(&shop);

    let read = |page: usize| client.try_call("read_session", json!({"session_id": "long", "page": page}));
    let pages: Vec<String> = (1..).map_while(|page| read(page).ok()).collect();
    assert!(pages.len() > 3 && pages.iter().all(|page| page.matches("</session>").count() == 1));
    let whole = pages.concat();
    assert!((0..40).all(|turn| whole.contains(&format!("Turn {turn}."))) && !whole.contains(&token));
    assert!(read(99).unwrap_err().contains("last page is"));
    assert!(client.try_call("read_session", json!({"session_id": "theirs"})).unwrap_err().contains("no transcript"));
}

#[test]
fn a_session_that_only_reviewed_others_is_not_offered() {
    let shop = Sandbox::new();
    let mut reader = Claude::start(&shop, "reader", DAY);
    reader
        .user("Catch up on the unsaved sessions")
        .tool("mcp__brain__read_session", json!({"session_id": "x"}), Ok("…"))
        .reply("In that session we decided to keep sessions in Postgres.");
    assert_eq!(shop.json(&["review", "--dry-run"])["sessions"], json!([]));

    reader.user("No, use pnpm instead of npm");
    assert_eq!(first_proposal(&shop, &[])["record"]["decisions"], json!(["Use pnpm instead of npm"]));
}

#[test]
fn a_quote_does_not_make_the_running_session_a_past_one() {
    let shop = Sandbox::new();
    Claude::start(&shop, "running", "").user("Fire the kiln");
    let client = Client::start(&shop);
    for id in ["running", "after-clear"] {
        let gotcha = json!({"text": "Kilns crack", "quote": "words that nobody said"});
        let preview = client.call("preview_save", json!({"summary": "Fired.", "gotchas": gotcha, "session_id": id}));
        assert!(preview["diff"].as_str().unwrap().contains("Kilns crack"), "{preview}");
    }
}
