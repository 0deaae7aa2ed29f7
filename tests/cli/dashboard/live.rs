//! Pages that keep themselves current.

use serde_json::json;

use crate::browser::{Browser, Running, get, serve};
use crate::sandbox::{PROGRAM, Sandbox};
use crate::transcripts::Claude;

const END_IS_IN_VIEW: &str = "document.getElementById('end').getBoundingClientRect().top < innerHeight";

fn minutes_ago(minutes: i64) -> String {
    (chrono::Utc::now() - chrono::Duration::minutes(minutes)).to_rfc3339()
}

#[test]
#[ignore = "needs Chromium"]
fn a_running_session_opens_at_its_end_and_follows_until_the_reader_scrolls_away() {
    let shop = Sandbox::new();
    let mut session = Claude::start(&shop, "live", &minutes_ago(10));
    for turn in 0..130 {
        session.user(format!("Question {turn}")).reply(&format!("Answer {turn}"));
    }
    session.run("make\nmake install", Ok("Done"));
    let ((_server, address), browser) = (serve(&shop), Browser::start());
    browser.open(&format!("{address}session?id=live"));
    browser.awaits(END_IS_IN_VIEW);
    browser.click("make install");
    session.reply("A later answer");
    browser.shows("A later answer");
    browser.awaits(END_IS_IN_VIEW);

    browser.eval(
        "(message => (message.scrollIntoView(), getSelection().selectAllChildren(message.querySelector('.prose')), \
         message.querySelector('a').focus()))(document.getElementById('m100'))",
    );
    let state = "[scrollY, getSelection().toString(), document.activeElement.textContent, document.querySelector('.calls details').open]";
    let before = browser.eval(state);
    assert_eq!(
        (before[1].as_str().unwrap().trim(), &before[2], &before[3]),
        ("Answer 49", &json!("#100"), &json!(true))
    );
    session.reply("The last answer");
    browser.shows("The last answer");
    assert_eq!(browser.eval(state), before);
}

#[test]
#[ignore = "needs Chromium"]
fn a_new_row_moves_nothing_and_the_page_says_when_updates_stop() {
    let shop = Sandbox::new();
    for number in 0..30 {
        Claude::start(&shop, &format!("chat-{number}"), &minutes_ago(100 + number)).user(format!("Topic {number}."));
    }
    let ((server, address), browser) = (serve(&shop), Browser::start());
    browser.open(&format!("{address}timeline"));
    browser.eval("(link => (link.scrollIntoView(), link.focus()))(document.querySelectorAll('.title')[12])");
    let state = "[document.activeElement.textContent, Math.round(document.activeElement.getBoundingClientRect().top)]";
    let before = browser.eval(state);
    Claude::start(&shop, "new", "").user("The newest topic");
    browser.shows("The newest topic");
    let after = browser.eval(state);
    // A row's height has a fraction, and the page scrolls by whole pixels.
    assert!(after[0] == before[0] && after[1].as_i64().unwrap().abs_diff(before[1].as_i64().unwrap()) <= 1, "{after}");

    drop(server);
    browser.shows("Updates have stopped: brain serve is not running");
    let port = address.split([':', '/']).nth(4).unwrap();
    let serve_again = || {
        Running(
            shop.command(PROGRAM, &["serve", "--port", port])
                .stdout(std::process::Stdio::null())
                .stderr(std::process::Stdio::null())
                .spawn()
                .unwrap(),
        )
    };
    let server = serve_again();
    browser.awaits("!document.getElementById('status').textContent");
    drop(server);
    std::fs::remove_file(shop.root.join("sidecar/state/dashboard.json")).unwrap();
    let _server = serve_again();
    browser.shows("Updates have stopped: the address has changed");
}

#[test]
fn a_session_is_running_or_awaits_review_and_never_both() {
    let shop = Sandbox::new();
    shop.save("summary: Began\nended: 2026-01-01T10:00:00Z");
    for (id, minutes) in [("ended", 2), ("quiet", 20), ("abandoned", 40)] {
        let mut session = Claude::start(&shop, id, &minutes_ago(minutes));
        for _ in 0..5 {
            session.user(format!("Work of {id}")).edit("src/cart.rs").reply("Done");
        }
    }
    shop.hook("end", "SessionEnd", "ended", json!({}));
    let (_server, address) = serve(&shop);
    let page = get(&address, "").text;
    let (running, awaiting) = page.split_once("<h2>Awaiting review").unwrap();
    for (id, is_running) in [("ended", false), ("quiet", true), ("abandoned", false)] {
        let title = format!("Work of {id}");
        assert_eq!((running.contains(&title), awaiting.contains(&title)), (is_running, !is_running), "{id}");
    }
}
