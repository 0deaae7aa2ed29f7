//! Reviewing and tidying in place.

use super::{attribute_after, link_to, messy_session};
use crate::browser::{Browser, get, post, serve, serve_with};
use crate::sandbox::{BRAIN, Sandbox};
use crate::scenario::TOKEN;

const REVIEW: &str = "review?id=past";

fn preview_id(html: &str) -> String {
    attribute_after(html, "id=\"confirm\"", "value")
}

fn previews(browser: &Browser, text: &str) {
    let text = serde_json::Value::from(text);
    browser.awaits(&format!(
        "!document.querySelector('[aria-busy]') && document.querySelector('.diff')?.innerText.includes({text})"
    ));
}

/// An unsaved session with notes, in a project that has a brain.
fn shop_with_notes() -> Sandbox {
    let shop = Sandbox::new();
    shop.save("summary: Began\nended: 2026-01-01T10:00:00Z\ngotchas: [Timeout is 30s]");
    messy_session(&shop, "past");
    shop.json(&["note", "--session", "past", "--pattern", "Flush before exporting", "--gotcha", "Kilns are hot"]);
    shop
}

#[test]
#[ignore = "needs Chromium"]
fn a_session_is_edited_answered_saved_and_taken_back() {
    let shop = shop_with_notes();
    let before = shop.read(BRAIN);
    let ((_server, address), browser) = (serve(&shop), Browser::start());
    browser.open(&format!("{address}review"));
    browser.click("Not a heading");
    browser.shows("Why does the export fail?");
    browser.fill("//textarea[@name='summary']", "Mended the export.");
    browser.fill("//textarea[contains(., 'Flush before')]", "Flush the buffer before exporting");
    browser.click("Keep this gotcha");
    browser.click("Add items");
    browser.fill("//textarea[@name='more-gotcha']", &format!("Timeout is 300s\nThe key is {TOKEN}"));
    browser.fill("//textarea[@name='more-decision']", "Stream rows -- They are many");
    previews(&browser, "They are many");
    browser.click("Retire the old one");
    previews(&browser, "replaced by: Timeout is 300s");
    assert_eq!(shop.read(BRAIN), before);

    browser.click("Save to the brain");
    browser.shows("Saved to .agents/project-brain/shop.md");
    browser.shows("Nothing awaits review");
    assert_eq!(shop.texts("gotchas"), ["Timeout is 300s", "The key is [redacted]"]);
    assert_eq!(shop.texts("patterns"), ["Flush the buffer before exporting"]);
    assert_eq!(shop.load()["decisions"][0]["rationale"], "They are many");
    assert!(shop.read(BRAIN).contains("Mended the export.") && !shop.read(BRAIN).contains("Kilns"));

    browser.click("Undo");
    browser.shows("Undone.");
    browser.shows("has unsaved notes");
    assert_eq!(shop.read(BRAIN), before);
}

#[test]
#[ignore = "needs Chromium"]
fn findings_and_a_picked_item_are_tidied() {
    let shop = Sandbox::new();
    shop.write("src/cart.rs", "fn round_cents() {}\n");
    shop.commit("Begin");
    shop.save("summary: One\npatterns: [Round with `round_cents`, Use yarn]\ngotchas: [Timeout is 30s]");
    shop.save("summary: Two\ngotchas: [Timeout is 300s]");
    shop.commit("Save");
    shop.write("src/cart.rs", "fn round_pennies() {}\n");
    shop.commit("Rename");
    let ((_server, address), browser) = (serve(&shop), Browser::start());
    browser.open(&format!("{address}tidy"));
    browser.shows("2 findings");
    browser.click("Reword it");
    browser.click("Retire the first");
    previews(&browser, "Timeout is 30s — retired");
    browser.click("Write these changes");
    browser.shows("There is nothing to tidy");
    assert_eq!(shop.texts("patterns"), ["Round with `round_pennies`", "Use yarn"]);
    assert_eq!(shop.texts("gotchas"), ["Timeout is 300s"]);

    browser.open(&format!("{address}brain?kind=gotcha"));
    browser.click("Change");
    browser.click("Pin it");
    previews(&browser, "pinned");
    browser.click("Write these changes");
    browser.shows("Done:");
    assert_eq!(shop.load()["gotchas"][0]["pinned"], true);
}

#[test]
fn only_what_was_previewed_is_written_and_what_was_typed_stays() {
    let shop = shop_with_notes();
    let (_server, address) = serve(&shop);
    let send =
        |summary: &str, preview: &str| post(&address, REVIEW, &[("summary", summary), ("confirm", preview)]).text;

    let edited = send("Typed later.", &preview_id(&get(&address, REVIEW).text));
    assert!(edited.contains("so nothing was written") && edited.contains(">Typed later.</textarea>"), "{edited}");
    shop.save("summary: Meanwhile\nended: 2026-01-02T10:00:00Z");
    let stale = send("Typed later.", &preview_id(&edited));
    assert!(stale.contains("The brain, or what is redacted from it, has changed"), "{stale}");
    shop.git(&["switch", "-qc", "other"]);
    let moved = send("Typed later.", &preview_id(&stale));
    assert!(moved.contains("or the branch has changed") && !shop.read(BRAIN).contains("Typed later."));

    let saved = send("Typed later.", &preview_id(&moved));
    send("Typed later.", &preview_id(&moved));
    assert_eq!(shop.read(BRAIN).matches("Typed later.").count(), 1);

    shop.save("summary: Afterwards");
    let receipt = attribute_after(&saved, "action=\"undo\"", "value");
    assert!(post(&address, "undo", &[("done", &receipt)]).text.contains("nothing was undone"));
    assert!(shop.read(BRAIN).contains("Afterwards"));
}

#[test]
fn another_projects_session_goes_to_its_brain_and_team_mode_is_offered_and_kept() {
    let shop = Sandbox::new();
    let blog = shop.at("blog");
    blog.git(&["init", "-q", "-b", "main"]);
    blog.git(&["remote", "add", "origin", "https://github.com/example/blog"]);
    for id in ["first", "second", "third"] {
        messy_session(&blog, id).edit(&format!("{id}.rs"));
    }
    let (_server, address) = serve_with(&shop, &["--all"]);
    let next = || link_to(&get(&address, "review").text, "Not a heading");
    let save_next = || {
        let page = next();
        post(&address, &page, &[("confirm", &preview_id(&get(&address, &page).text))]).text
    };
    let saved = save_next();
    assert!(saved.contains("project-brain/blog.md") && !shop.dir.join(".agents").exists(), "{saved}");
    let receipt = attribute_after(&saved, "action=\"team-mode", "value");
    assert!(post(&address, "team-mode", &[("done", &receipt), ("on", "yes")]).text.contains("Team mode is on"));
    let saved = save_next();
    assert!(saved.contains("project-brain/pending/"), "{saved}");
    let document = link_to(&get(&address, "document").text, "blog</a>");
    for page in ["timeline", &document] {
        assert_eq!(get(&address, page).text.matches(">pending<").count(), 1, "{page}");
    }
    blog.save("summary: Noted\npatterns: [Use yarn]");
    blog.json(&["fold"]);
    blog.json(&["tidy", "--edit", "Use yarn", "Use pnpm", "--yes"]);
    assert!(get(&address, "brain?status=pending").text.contains("Use pnpm"));

    let (last, dismissal) = (next(), next().replace("review?", "dismiss?"));
    let notes_seen = || attribute_after(&get(&address, &last).text, "name=\"notes\"", "value");
    let seen_before = notes_seen();
    let id = last.split(['=', '&']).nth(1).unwrap();
    blog.json(&["note", "--session", id, "--gotcha", "Noted meanwhile"]);
    assert!(post(&address, &dismissal, &[("notes", &seen_before)]).text.contains("it was not dismissed"));
    assert!(post(&address, &dismissal, &[("notes", &notes_seen())]).text.contains("Nothing awaits review"));
    assert_eq!(blog.load()["sessions"].as_array().map(Vec::len), Some(3));
}

#[test]
fn letting_one_secret_in_lets_no_other_in_and_answers_outlast_an_error() {
    let shop = shop_with_notes();
    let (_server, address) = serve(&shop);
    let asked = post(&address, REVIEW, &[("more-gotcha", &format!("The sample is {TOKEN}"))]).text;
    let question = attribute_after(&asked, "<fieldset class=\"question\"", "id");
    let kept = post(&address, REVIEW, &[("summary", ""), (&question, "allow")]).text;
    assert!(kept.contains("The summary is empty") && kept.contains(&format!("name=\"{question}\" value=\"allow\"")));

    let other = format!("The sample is {}Zq", &TOKEN[..TOKEN.len() - 2]);
    let form = [("more-gotcha", other.as_str()), (&question, "allow")];
    let preview = preview_id(&post(&address, REVIEW, &form).text);
    post(&address, REVIEW, &[form[0], form[1], ("confirm", &preview)]);
    assert!(shop.read(BRAIN).contains("The sample is [redacted]"));
}

#[test]
fn a_session_goes_to_the_clone_that_it_ran_in_and_every_projects_notes_await_review() {
    let shop = Sandbox::new();
    let clone = shop.at("work/shop");
    clone.git(&["init", "-q", "-b", "main"]);
    let blog = shop.at("blog");
    blog.git(&["init", "-q", "-b", "main"]);
    for project in [&shop, &clone] {
        project.git(&["remote", "add", "origin", "https://example.com/team/shop"]);
    }
    for project in [&shop, &clone, &blog] {
        project.save("summary: Began\nended: 2026-01-01T10:00:00Z");
    }
    messy_session(&clone, "past");
    blog.json(&["note", "--gotcha", "Drafts are public"]);
    let (_server, address) = serve_with(&shop, &["--all"]);
    let inbox = get(&address, "review").text;
    assert!(get(&address, &link_to(&inbox, "Notes of")).text.contains("Drafts are public"));
    let page = link_to(&inbox, "Not a heading");
    post(&address, &page, &[("confirm", &preview_id(&get(&address, &page).text))]);
    assert!(clone.read(BRAIN).contains("transcript=past") && !shop.read(BRAIN).contains("transcript=past"));
}
