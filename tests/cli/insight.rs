//! What is extracted from transcripts, with and without an LLM, and `watch`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use crate::sandbox::{BRAIN, PROGRAM, Sandbox, column};
use crate::server::Server;
use crate::transcripts::Claude;

fn day() -> Sandbox {
    let mut shop = Sandbox::new();
    shop.variables.push(("BRAIN_NOW", "2026-02-01T18:00:00Z".into()));
    shop.save("summary: Began\nended: 2026-01-01T10:00:00Z");
    Claude::start(&shop, "first", "2026-02-01T09:00:00Z")
        .user("Make the orders export faster")
        .run("npm test", Err("Error: listen EADDRINUSE: address already in use :::3000"))
        .edit("src/export.js")
        .run("npm test", Ok("passed"))
        .reply("We decided to use streaming for the export because the file is too large for memory.");
    Claude::start(&shop, "second", "2026-02-01T14:00:00Z")
        .user("Make the orders export faster, please")
        .run("npm test", Err("Error: listen EADDRINUSE: address already in use :::4100"))
        .edit("src/export.js")
        .reply("Should we decide to use a queue?");
    shop
}

#[test]
fn errors_are_grouped_with_what_mended_them() {
    let errors = day().json(&["errors"])["errors"].clone();
    assert_eq!((column(&errors, "count"), &errors[0]["sessions"]), (vec!["2".into()], &json!(2)));
    assert!(errors[0]["fix"]["steps"].to_string().contains("src/export.js"));
}

#[test]
fn candidates_are_unconfirmed_quotes_and_questions_are_none() {
    day()
        .brain(&["decisions"])
        .says("use streaming for the export")
        .says("unconfirmed")
        .says("first:")
        .never_says("queue");
}

#[test]
fn the_daily_digest_has_cost_errors_overlaps_and_hours() {
    let shop = day();
    let daily = shop.json(&["daily"]);
    assert_eq!(column(&daily["sessions"], "id"), ["second", "first"]);
    assert_eq!(daily["total_usd"], shop.json(&["cost"])["total_usd"]);
    assert_eq!(daily["duplicated"][0]["files"], json!(["src/export.js"]));
    assert_eq!(
        (column(&daily["busiest_hours"], "hour"), column(&daily["recurring_errors"], "count")),
        (vec!["9".into(), "14".into()], vec!["2".into()])
    );
    assert_eq!(shop.json(&["daily", "yesterday"])["sessions"], json!([]));
}

fn chat(shop: &Sandbox, more: &str, status: u16) -> Server {
    let content =
        "Decision: Stream the export | use streaming for the export\nDecision: Invented | words that nobody said";
    let answer = json!({"choices": [{"message": {"content": content}}], "usage": {"prompt_tokens": 1000, "completion_tokens": 100}});
    let server = Server::start(move |_| (status, vec!["retry-after: 0"], answer.to_string()));
    shop.configure(&format!("chat: {{url: {}/v1, model: claude-sonnet-4-5, {more}}}", server.url));
    server
}

#[test]
fn an_llms_text_is_labelled_grounded_cached_and_kept_out_of_the_brain() {
    let shop = day();
    let (server, before) = (chat(&shop, "", 200), shop.read(BRAIN));
    shop.json(&["index", "--embed"]);
    shop.brain(&["decisions"]).says("Stream the export").says("LLM").never_says("Invented");
    shop.brain(&["errors"]).says("LLM");
    let spent = shop.json(&["daily"])["llm_spend"].clone();
    shop.json(&["index", "--embed"]);
    assert_eq!(shop.json(&["daily"])["llm_spend"], spent);
    assert_eq!(spent["requests"], server.requests.lock().unwrap().len());
    assert!((spent["usd"].as_f64().unwrap() - 0.0045 * spent["requests"].as_f64().unwrap()).abs() < 1e-9);
    assert_eq!(shop.read(BRAIN), before);
}

#[test]
fn a_session_that_the_model_has_no_room_for_loses_its_middle() {
    let shop = Sandbox::new();
    let mut session = Claude::start(&shop, "long", "");
    (0..20).for_each(|turn| _ = session.user(format!("Ask {turn}. {}", "More words. ".repeat(20))).reply("Done"));
    session.reply("We decided to stream the export row by row.");
    let server = Server::start(|request| match request.body["messages"][1]["content"].as_str().unwrap() {
        text if text.len() > 1500 => (400, vec![], json!({"error": "exceeds the available context size"}).to_string()),
        text => {
            assert!(text.contains("Ask 0.") && text.contains("row by row"), "{text}");
            let content = "Decision: Exports are streamed | stream the export row by row";
            (200, vec![], json!({"choices": [{"message": {"content": content}}]}).to_string())
        }
    });
    shop.configure(&format!("chat: {{url: {}/v1, model: small}}", server.url));
    shop.json(&["index", "--embed"]);
    shop.brain(&["decisions"]).says("Exports are streamed");
}

#[test]
fn past_the_cap_or_after_a_failure_the_offline_result_stands() {
    for (more, status, message) in [("daily_cap_usd: 0.001", 200, "daily cap"), ("", 500, "500")] {
        let shop = day();
        let server = chat(&shop, more, status);
        shop.brain(&["daily"]).exits(0).says(message).says("EADDRINUSE");
        assert_eq!(server.requests.lock().unwrap().is_empty(), status == 200);
    }
}

#[test]
fn watch_follows_a_session_as_it_grows() {
    let shop = Sandbox::new();
    let mut session = Claude::start(&shop, "running", "");
    session.user("Start the work");
    let mut watch =
        shop.command(PROGRAM, &["watch", "--json"]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(watch.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.next().unwrap().contains("running"));
    session.reply("Trying the marmalade cache").edit("src/cache.rs");
    assert!(lines.any(|line| line.contains("src/cache.rs")));
    assert!(shop.sidecar_holds("marmalade"));
    watch.kill().and_then(|()| watch.wait()).unwrap();
}
