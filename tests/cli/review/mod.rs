//! Reviewing the sessions that ended unsaved.

mod exchanges;
mod offline;
mod over_mcp;
#[cfg(unix)]
mod with_model;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::transcripts::Claude;

const DAY: &str = "2026-01-02T10:00:00Z";

/// A session with a choice, a claim that is denied, and a trap.
fn session_on_tokens(shop: &Sandbox, id: &str) -> Claude {
    let mut session = Claude::start(shop, id, DAY);
    session
        .user("Fix the random logouts on staging. Ask @ops if you need to")
        .reply("The root cause is a stale proxy cache.")
        .user("No, that's wrong. We decided to keep sessions in Postgres.")
        .edit("src/auth.rs")
        .reply("Extended the leeway, as the clocks of the two hosts drift by up to a minute.");
    session
}

/// What a model might make of [`session_on_tokens`]. Only the first gotcha is borne out.
fn account_of_tokens() -> Value {
    json!({
        "title": "Random logouts",
        "summary": "Stopped the logouts.",
        "gotchas": [
            {"text": "The hosts' clocks drift by a minute", "quote": "clocks of the two hosts drift", "about": ["src/auth.rs"]},
            {"text": "The proxy cache goes stale", "quote": "root cause is a stale proxy cache"},
            {"text": "Tokens are signed twice", "quote": "every token is signed twice"},
        ],
    })
}

fn first_proposal(shop: &Sandbox, flags: &[&str]) -> Value {
    shop.json(&[&["review", "--dry-run"], flags].concat())["sessions"][0].clone()
}
