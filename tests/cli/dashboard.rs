//! The dashboard, in Chromium and over plain HTTP.

use crate::browser::{Browser, http, serve};
use crate::sandbox::{BRAIN, Sandbox};
use crate::transcripts::Claude;

const MARKUP: &str = "<img src=x onerror=\"document.title='run'\"><script>document.title='run'</script>";
const DOWN_ENTER: &str = "\u{e015}\u{e007}";

#[test]
#[ignore = "needs Chromium"]
fn search_open_a_session_and_see_it_grow_with_markup_as_text() {
    let shop = Sandbox::new();
    shop.save("summary: Began\ndecisions: [Use Redis for sessions]\nended: 2026-01-01T10:00:00Z");
    shop.save_with(
        "summary: Moved\ndecisions: [Do not use Redis for sessions]\nended: 2026-01-02T10:00:00Z",
        &["--on-contradiction", "retire"],
    );
    shop.write(
        BRAIN,
        shop.read(BRAIN)
            + &format!("\n## Notes\n\n{MARKUP}\n\n![logo](http://images.invalid/a.png) [link](javascript:alert(1))\n"),
    );
    let mut session = Claude::start(&shop, "live", "");
    session.user(format!("Render {MARKUP}")).reply("The marmalade cache is warm.");
    let ((_server, address), browser) = (serve(&shop), Browser::start());
    let is_inert = || {
        browser.eval("document.title != 'run' && !document.querySelector('main img, main script, a[href^=javascript]')")
    };

    browser.open(&address);
    browser.shows("Render <img");
    session.edit("src/cache.rs");
    browser.shows("src/cache.rs");
    browser.press("/");
    browser.shows("Type to search");
    browser.press("marmalade");
    crate::sandbox::eventually(|| browser.eval("document.querySelector('mark')?.innerText") == "marmalade");
    assert_eq!(browser.eval("location.search"), "?q=marmalade&since=ever");
    browser.open(browser.eval("location.href").as_str().unwrap());
    browser.press(DOWN_ENTER);
    browser.shows("claude --resume live");
    browser.shows(MARKUP);
    session.reply("A later answer");
    browser.shows("A later answer");
    assert_eq!(is_inert(), true);
    for (page, text) in [
        ("brain", MARKUP),
        ("brain", "Replaced by: Do not use Redis"),
        ("timeline", "Moved"),
        ("charts", "claude-sonnet-4-5"),
    ] {
        browser.open(&format!("{address}{page}"));
        browser.shows(text);
        assert_eq!(is_inert(), true, "{page}");
    }
    assert_ne!(browser.eval("document.querySelectorAll('[aria-label=\"Cost by day\"] rect').length"), 0);
}

#[test]
fn it_needs_the_token_and_its_own_host_and_only_reads() {
    let shop = Sandbox::new();
    let (_server, address) = serve(&shop);
    let (site, token) = address.trim_end_matches('/').rsplit_once('/').unwrap();
    for (page, text) in [
        ("", "No agent is at work"),
        ("brain", "no brain yet"),
        ("timeline", "No sessions"),
        ("search?q=%22(", "Nothing matches"),
        ("charts", "No sessions"),
    ] {
        let mut response = http().get(format!("{address}{page}")).call().unwrap();
        assert!(response.headers()["content-security-policy"].to_str().unwrap().starts_with("default-src 'none'"));
        assert!(response.body_mut().read_to_string().unwrap().contains(text), "{page}");
    }
    for url in [format!("{site}/"), format!("{site}/brain"), format!("{site}/{}/", &token[1..])] {
        assert_eq!(http().get(url).call().unwrap().status(), 403);
    }
    assert_eq!(http().get(&address).header("host", "rebound.invalid").call().unwrap().status(), 403);
    assert_eq!(http().post(&address).send("").unwrap().status(), 405);
    assert!(serve(&shop).1.contains(token), "bookmarks outlive a restart");
}
