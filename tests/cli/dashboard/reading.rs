//! Items, the document, conversations, and the way from a hit to its words.

use serde_json::json;

use super::{LONG_AGO, MARKUP, link_to, messy_session};
use crate::browser::{Browser, get, serve};
use crate::sandbox::{BRAIN, Sandbox};
use crate::transcripts::Claude;

const ENTER: &str = "\u{e007}";
const DOWN_ENTER: &str = "\u{e015}\u{e007}";
const IS_INERT: &str =
    "document.title != 'run' && !document.querySelector('main img, main script, a[href^=javascript]')";

fn texts(browser: &Browser, selector: &str) -> serde_json::Value {
    browser.eval(&format!("[...document.querySelectorAll('{selector}')].map((own) => own.textContent)"))
}

#[test]
#[ignore = "needs Chromium"]
fn items_are_filtered_and_show_their_reason_origin_and_evidence() {
    let shop = Sandbox::new();
    shop.write("src/cart.rs", "fn round_cents() {}\nfn sum_lines() {}\n");
    shop.commit("Begin");
    shop.save("summary: One\ndecisions: [{text: Use Redis, rationale: Fast}]\npatterns: [Round with `round_cents`]\ngotchas: ['`sum_lines` overflows']");
    shop.commit("Save");
    shop.write("src/cart.rs", "fn round_cents() {}\n");
    shop.commit("Drop the sum");
    shop.json(&["team-mode", "on"]);
    shop.save("summary: Two\ndecisions: [{text: Use PostgreSQL, rationale: One server fewer, replaces: Use Redis}]");
    let ((_server, address), browser) = (serve(&shop), Browser::start());
    browser.open(&format!("{address}brain"));
    for text in [
        "4 items",
        "Because One server fewer",
        "It replaced Use Redis",
        "in the code round_cents",
        "sum_lines was removed",
    ] {
        browser.shows(text);
    }
    let listed = |expected: serde_json::Value| crate::sandbox::eventually(|| texts(&browser, ".statement") == expected);
    for (status, items) in [
        ("Outdated", json!(["sum_lines overflows"])),
        ("Pending", json!(["Use PostgreSQL", "Use Redis"])),
        ("Retired", json!(["Use Redis"])),
    ] {
        browser.click(status);
        listed(items);
    }
    browser.open(&format!("{address}brain?kind=pattern"));
    listed(json!(["Round with round_cents"]));
    browser.fill("//input[@name='path']", "src/other.rs");
    browser.shows("No items match");
    browser.fill("//input[@name='path']", "src/cart.rs");
    listed(json!(["Round with round_cents"]));
    browser.click("recorded");
    browser.shows("Saved in");
}

#[test]
#[ignore = "needs Chromium"]
fn the_document_is_as_saved_and_its_links_lead_to_their_targets() {
    let shop = Sandbox::new();
    shop.write("docs/my adr.md", format!("# ADR\n\n{}## Why not\n\nIt was slow.\n", "Filler.\n\n".repeat(80)));
    shop.save_days(1..=12);
    shop.json(&["compact", "--yes"]);
    shop.save("summary: See [the reasons](../../docs/my%20adr.md#why-not) and [below](#key-files)\npatterns: ['Keep __init__.py out of src/*/a*.rs']");
    shop.write(
        BRAIN,
        format!("---\ntitle: Front matter\n---\n{}\n## Notes\n\n{MARKUP}\n\nOld __main__.py\n", shop.read(BRAIN)),
    );
    let ((_server, address), browser) = (serve(&shop), Browser::start());
    let is_in_view = |id: &str| {
        browser.awaits(&format!(
            "(top => top >= 0 && top < innerHeight)(document.getElementById('{id}')?.getBoundingClientRect().top)"
        ))
    };
    browser.open(&format!("{address}document"));
    for text in ["Keep __init__.py out of src/*/a*.rs", "Old __main__.py", MARKUP] {
        browser.shows(text);
    }
    assert_eq!(browser.eval(&format!("{IS_INERT} && !document.body.innerText.includes('Front matter')")), true);
    browser.click("below");
    is_in_view("h-key-files");
    browser.click("Project Identity");
    is_in_view("h-project-identity");
    browser.click("Sessions 1-2");
    browser.shows("Work 1");
    browser.open(&format!("{address}document"));
    browser.click("the reasons");
    is_in_view("h-why-not");
}

#[test]
#[ignore = "needs Chromium"]
fn a_conversation_is_rendered_whole_by_day_and_stays_text() {
    let shop = Sandbox::new();
    messy_session(&shop, "past");
    let resumed = json!({"type": "user", "uuid": "later", "sessionId": "past", "cwd": shop.dir,
        "timestamp": "2026-01-23T09:00:00Z", "message": {"role": "user", "content": "Back again"}});
    Claude::start(&shop, "past", LONG_AGO).append(format!("{resumed}\n"));
    let ((_server, address), browser) = (serve(&shop), Browser::start());
    browser.open(&format!("{address}session?id=past"));
    for text in ["# Not a heading\n    indented <img", "See __init__.py and this:", "if a < b:\n    flush()", MARKUP] {
        browser.shows(text);
    }
    assert_eq!(browser.eval(IS_INERT), true);
    assert_eq!(texts(&browser, ".prose :is(h4, strong)"), json!(["Cause", "this"]));
    assert_eq!(texts(&browser, ".divider"), json!(["Tue, Jan 20, 2026", "Fri, Jan 23, 2026"]));
    assert_eq!(browser.eval("document.body.innerText.includes('last-line-of-script')"), false);
    browser.click("cat > seed.sh");
    browser.shows("  echo last-line-of-script\nEND");

    let to_error = browser.eval("document.querySelector('.calls .error .anchor').href");
    browser.open(&address);
    browser.open(to_error.as_str().unwrap());
    browser.awaits("document.querySelector(':target').textContent.includes('KeyError')");

    browser.open(&format!("{address}timeline"));
    assert_eq!(texts(&browser, ".day h2"), json!(["Fri, Jan 23, 2026", "Tue, Jan 20, 2026"]));
    browser.open(&format!("{address}timeline?until=2026-01-21"));
    assert_eq!(texts(&browser, ".day h2"), json!(["Tue, Jan 20, 2026"]));
}

#[test]
#[ignore = "needs Chromium"]
fn each_kind_of_hit_opens_at_its_marked_words_by_keyboard() {
    let shop = Sandbox::new();
    shop.write("AGENTS.md", format!("# Rules\n\n{}Feed the quokka first.\n", "Filler.\n\n".repeat(80)));
    let patterns: String = (0..70).map(|number| format!("  - Rule {number} of topic{number}x\n")).collect();
    shop.save("summary: One\nretrospective: The dingo ate an hour\npatterns: [Never wake the echidna]\nnext_steps: [Weigh the numbat]");
    shop.save(&format!("summary: Two\npatterns:\n{patterns}"));
    let mut session = messy_session(&shop, "past");
    for turn in 0..150 {
        session.user(format!("Question {turn}")).reply(if turn == 130 {
            "The marmalade is ready."
        } else {
            "Not yet."
        });
    }
    let ((_server, address), browser) = (serve(&shop), Browser::start());
    for (typed, marked) in [
        ("wombat", "wombat"),
        ("echidna", "echidna"),
        ("numbat", "numbat"),
        ("quokka", "quokka"),
        ("dingo", "dingo"),
        ("marma", "marmalade"),
        (&format!("platypus{ENTER}"), "platypus"),
    ] {
        browser.open(&address);
        browser.press("/");
        browser.shows("Type to search");
        browser.press(typed);
        browser.awaits(&format!(
            "location.search.includes('q={}') && document.querySelector('.hit mark')?.innerText == '{marked}'",
            typed.trim_end_matches(ENTER)
        ));
        browser.press(DOWN_ENTER);
        browser.awaits(&format!(
            "!document.querySelector('.hit') && [...document.querySelectorAll('mark')].some((mark) => \
             mark.innerText == '{marked}' && (({{top, bottom}}) => top > 50 && bottom < innerHeight)(mark.getBoundingClientRect()))"
        ));
    }
}

#[test]
fn a_failure_follows_its_own_call_among_several_at_once() {
    let shop = Sandbox::new();
    let mut session = Claude::start(&shop, "past", LONG_AGO);
    session.user("Try both");
    for command in ["false", "true"] {
        session.response(
            "one",
            "m",
            json!({"type": "tool_use", "id": command, "name": "Bash", "input": {"command": command}}),
            1,
        );
    }
    session.user(json!([{"type": "tool_result", "tool_use_id": "false", "content": "Exit code 1", "is_error": true}]));
    let turns = crate::sandbox::column(&shop.json(&["show", "past"])["conversation"], "text");
    assert_eq!(turns, ["Try both", "Bash false", "Exit code 1", "Bash true"]);
}

#[test]
fn hits_are_counted_and_paged_as_the_command_line_has_them() {
    let shop = Sandbox::new();
    for number in 0..45 {
        Claude::start(&shop, &format!("chat-{number}"), LONG_AGO).user(format!("About the ledger, part {number}"));
    }
    let (_server, address) = serve(&shop);
    let expected = crate::sandbox::column(&shop.hits(&["ledger", "--limit", "0"]), "session");
    let mut found = Vec::new();
    let mut page = get(&address, "search?q=ledger").text;
    assert!(page.contains("45 hits"));
    loop {
        found.extend(
            page.split("href=\"session?")
                .skip(1)
                .map(|link| link.split("id=").nth(1).unwrap().split('&').next().unwrap().to_owned()),
        );
        if !page.contains("Next →") {
            break;
        }
        page = get(&address, &link_to(&page, "Next →")).text;
    }
    assert_eq!(found, expected);
}

#[test]
fn an_unreadable_brain_shows_its_cause_and_a_subfolder_its_project() {
    let shop = Sandbox::new();
    shop.write(BRAIN, b"# Shop \xff\xfe\xfd");
    let (_server, address) = serve(&shop.at("shop/src/deep"));
    for page in ["", "brain", "document"] {
        let html = get(&address, page).text;
        assert!(html.contains("UTF-8") && !html.contains("no brain yet") && html.contains(" · shop · "), "{html}");
    }
}
