//! Projects, periods and cost: what the pages count is what the command line counts.

use serde_json::json;

use super::{LONG_AGO, link_to};
use crate::browser::{Browser, get, serve, serve_with};
use crate::sandbox::{Sandbox, column};
use crate::scenario::set_clock;
use crate::transcripts::Claude;

fn spend(shop: &Sandbox, id: &str, time: &str, model: &str, branch: &str) {
    let mut session = Claude::start(shop, id, time);
    session.branch = branch.into();
    session.user(format!("Work of {id}")).response(id, model, json!({"type": "text", "text": "Done"}), 100_000);
}

fn other_project(shop: &Sandbox, name: &str) -> Sandbox {
    let other = shop.at(name);
    other.git(&["init", "-q", "-b", "main"]);
    other
}

#[test]
fn two_projects_that_save_in_one_minute_keep_their_own_entries_and_conversations() {
    let shop = Sandbox::new();
    let blog = other_project(&shop, "blog");
    spend(&blog, "of-blog", LONG_AGO, "claude-sonnet-4-5", "main");
    shop.save("summary: Saved in the shop\nended: 2026-01-20T10:01:00Z");
    blog.save("summary: Saved in the blog\nended: 2026-01-20T10:01:00Z");
    let rows = shop.json(&["sessions", "--all"])["sessions"].clone();
    assert_eq!(column(&rows, "title"), ["Saved in the shop", "Saved in the blog"]);
    assert_eq!(column(&rows, "id"), ["20260120-1001", "of-blog"]);

    let (_server, address) = serve_with(&shop, &["--all"]);
    for listing in ["timeline", "search?q=zzz+in+the+shop+blog&type=session"] {
        let html = get(&address, listing).text.replace("<mark>", "").replace("</mark>", "");
        let [of_shop, of_blog] = ["shop", "blog"].map(|name| {
            assert!(html.contains(&format!("of-project\">{name}<")), "{html}");
            get(&address, &link_to(&html, &format!("Saved in the {name}"))).text
        });
        assert!(of_shop.contains("No conversation is linked") && of_shop.contains(" · shop · "), "{of_shop}");
        assert!(of_blog.contains("--resume of-blog") && of_blog.contains(" · blog · "), "{of_blog}");
    }
}

#[test]
#[ignore = "needs Chromium"]
fn a_project_a_period_and_an_agent_are_chosen_from_lists() {
    let mut shop = Sandbox::new();
    set_clock(&mut shop, "2026-03-10T12:00:00Z");
    let (blog, gone) = (other_project(&shop, "blog"), other_project(&shop, "gone"));
    spend(&shop, "january", LONG_AGO, "claude-sonnet-4-5", "main");
    spend(&shop, "february", "2026-02-28T23:50:00Z", "claude-opus-4-5", "main");
    spend(&shop, "march", "2026-03-01T00:10:00Z", "claude-haiku-4-5", "main");
    spend(&blog, "post", "2026-02-02T10:00:00Z", "claude-haiku-4-5", "draft");
    spend(&gone, "lost", "2026-02-03T10:00:00Z", "claude-sonnet-4-5", "main");
    shop.json(&["index"]);
    std::fs::remove_dir_all(&gone.dir).unwrap();
    let ((_server, address), browser) = (serve_with(&shop, &["--all"]), Browser::start());
    let costs = |project: &Sandbox, flags: &str| {
        let total = &project.json(&[&["cost"], &flags.split(' ').collect::<Vec<_>>()[..]].concat())["total_usd"];
        browser.awaits(&format!("document.querySelector('.tiles dd')?.innerText == '${:.2}'", total.as_f64().unwrap()));
    };
    let switch_to = |project: &str| {
        browser.click("Project: ");
        browser.click(project);
    };
    browser.open(&format!("{address}charts"));
    browser.click("Last month");
    costs(&shop, "--all --since 2026-02-01 --until 2026-02-28");
    browser.shows("Cost by project");
    browser.click("draft");
    costs(&shop, "--all --branch draft");

    browser.open(&format!("{address}charts"));
    browser.click("Last month");
    costs(&shop, "--all --since 2026-02 --until 2026-02");
    switch_to("shop");
    costs(&shop, "--since 2026-02 --until 2026-02");
    browser.eval("(until => (until.value = '2026-01-31', until.dispatchEvent(new Event('input', {bubbles: true}))))(document.querySelector('[name=until]'))");
    costs(&shop, "--until 2026-01-31");
    browser.shows("brain stats --until 2026-01-31");

    browser.open(&format!("{address}timeline"));
    browser.shows("5 sessions");
    browser.click("claude");
    browser.shows("--agent claude");
    switch_to("gone");
    browser.shows("1 session.");
    browser.click("Work of lost");
    browser.shows("Done");
}

#[test]
#[ignore = "needs Chromium"]
fn the_rows_of_a_chart_add_up_and_a_model_without_a_price_says_so() {
    let shop = Sandbox::new();
    for number in 0..12 {
        let day = format!("{}-06-01T10:00:00Z", 2024 + number % 3);
        spend(&shop, &format!("chat-{number}"), &day, "claude-sonnet-4-5", &format!("branch-{number}"));
    }
    spend(&shop, "local", LONG_AGO, "homemade-model", "branch-0");
    let total = shop.json(&["cost"])["total_usd"].as_f64().unwrap();
    let ((_server, address), browser) = (serve(&shop), Browser::start());
    browser.open(&format!("{address}charts?period=ever"));
    for text in [&format!("${total:.2}+"), "they have no price: homemade-model", "unpriced"] {
        browser.shows(text);
    }
    for (title, figures) in
        [("Cost by branch", ":scope > table .figure, summary .figure"), ("Cost by month", ".figure")]
    {
        let card =
            format!("[...document.querySelectorAll('section')].find((card) => card.innerText.startsWith('{title}'))");
        let sum = format!(
            "[...{card}.querySelectorAll('{figures}')].reduce((sum, own) => sum + (parseFloat(own.textContent.slice(1)) || 0), 0)"
        );
        assert!((browser.eval(&sum).as_f64().unwrap() - total).abs() < 0.05, "{title}");
    }
}
