//! Who may read and write, what a link may reach, and who can use the pages.

use serde_json::json;

use super::{attribute_after, messy_session};
use crate::browser::{Browser, get, http, post, serve, serve_with};
use crate::sandbox::{BRAIN, Sandbox};
use crate::scenario::{self, TOKEN};

#[test]
fn it_needs_the_token_and_its_own_host() {
    let shop = Sandbox::new();
    let (_server, address) = serve(&shop);
    let (site, token) = address.trim_end_matches('/').rsplit_once('/').unwrap();
    for (page, text) in [
        ("", "Run <code>brain setup</code>"),
        ("brain", "no brain yet"),
        ("document", "no brain yet"),
        ("review", "Nothing awaits review"),
        ("tidy", "no brain yet"),
        ("timeline", "No sessions"),
        ("search?q=%22(", "Nothing matches"),
        ("charts", "No sessions"),
        ("archive/old.md", "There is no such page"),
    ] {
        let mut response = http().get(format!("{address}{page}")).call().unwrap();
        assert!(response.headers()["content-security-policy"].to_str().unwrap().starts_with("default-src 'none'"));
        assert!(response.body_mut().read_to_string().unwrap().contains(text), "{page}");
    }
    for url in [format!("{site}/"), format!("{site}/brain"), format!("{site}/{}/", &token[1..])] {
        assert_eq!(http().get(url).call().unwrap().status(), 403);
    }
    assert_eq!(http().get(&address).header("host", "rebound.invalid").call().unwrap().status(), 403);
    assert!(serve(&shop).1.contains(token), "bookmarks outlive a restart");
}

#[test]
fn another_projects_conversation_is_shown_only_with_all() {
    let shop = Sandbox::new();
    let blog = shop.at("blog");
    blog.git(&["init", "-q"]);
    for id in ["blog-one", "blog-two"] {
        messy_session(&blog, id);
    }
    let (_server, address) = serve(&shop);
    for page in ["session", "session?id=blog", "session?id=blog-one", "review?id=blog-one"] {
        let answer = get(&address, page);
        assert!(answer.status == 404 && !answer.text.contains("heading"), "{page}");
    }
}

#[test]
fn a_write_needs_a_post_from_its_own_page_and_read_only_takes_none() {
    let shop = Sandbox::new();
    messy_session(&shop, "past");
    let (_server, address) = serve(&shop);
    let preview = attribute_after(&get(&address, "review?id=past").text, "id=\"confirm\"", "value");
    let form = [("confirm", preview.as_str())];
    let url = format!("{address}review?id=past");
    assert_eq!(http().post(&url).send_form(form).unwrap().status(), 403);
    for origin in ["null", "http://127.0.0.1:1", "https://example.com"] {
        assert_eq!(http().post(&url).header("origin", origin).send_form(form).unwrap().status(), 403, "{origin}");
    }
    assert_eq!(get(&address, &format!("review?id=past&confirm={preview}")).status, 200);
    assert_eq!(get(&address, "dismiss?id=past").status, 404);

    let (_reader, read_only) = serve_with(&shop, &["--read-only"]);
    assert!(!get(&read_only, "review?id=past").text.contains("method=\"post\""));
    for page in ["review?id=past", "dismiss?id=past", "tidy", "undo", "team-mode"] {
        assert_eq!(post(&read_only, page, &form).status, 405, "{page}");
    }
    assert!(!shop.dir.join(BRAIN).exists());
    assert!(post(&address, "review?id=past", &form).text.contains("Saved to"));
}

#[test]
fn a_link_reaches_only_the_repositorys_markdown_and_committed_files_without_their_secrets() {
    let shop = Sandbox::new();
    shop.write(".gitignore", ".env\nkeys.md\n");
    shop.write("keys.md", "private");
    shop.write("src/keys.rs", format!("const KEY: &str = \"{TOKEN}\"; // committed"));
    shop.commit("Begin");
    shop.write(".env", "private");
    shop.write("../outside.md", "private");
    std::os::unix::fs::symlink("../outside.md", shop.dir.join("link.md")).unwrap();
    std::os::unix::fs::symlink(".env", shop.dir.join("env.md")).unwrap();
    let (_server, address) = serve(&shop);
    let code = get(&address, "document?path=src/keys.rs").text;
    assert!(code.contains("// committed") && !code.contains(TOKEN));
    let outside = shop.root.join("outside.md");
    for path in [
        ".env",
        "keys.md",
        "env.md",
        "link.md",
        "../outside.md",
        outside.to_str().unwrap(),
        ".git/config",
        "..",
        "gone.md",
    ] {
        let answer = get(&address, &format!("document?path={path}"));
        assert!(answer.status == 404 && !answer.text.contains("private"), "{path}");
    }
    let root = get(&address, "document?path=.").text;
    assert!(root.contains("path=src") && !root.contains("path=.env"));
}

#[test]
#[ignore = "needs Chromium"]
fn every_page_is_accessible_in_light_and_dark_and_fits_a_phone() {
    let shop = scenario::shop();
    messy_session(&shop, "past");
    shop.save("summary: More\ngotchas: [Timeout is 30s, Timeout is 300s]");
    let ((_server, address), browser) = (serve_with(&shop, &["--all"]), Browser::start());
    let project = attribute_after(&get(&address, "review").text, "class=\"title\"", "href");
    let project = project.rsplit('&').next().unwrap();
    let of_all = ["", "brain", "timeline", "search?q=export", "charts?period=ever", "review", "missing"];
    let of_one = ["document?", "tidy?", "review?id=past&", "session?id=past&mark=wombat&", "session?id=20260120-1200&"];
    let pages = of_all.map(str::to_owned).into_iter().chain(of_one.map(|page| format!("{page}{project}")));
    for page in pages {
        for (width, color_scheme) in [(1280, "light"), (390, "dark")] {
            browser.emulate(width, color_scheme);
            browser.open(&format!("{address}{page}"));
            assert_eq!(browser.accessibility_faults(), json!([]), "{page} at {width}");
            assert_eq!(browser.eval("document.documentElement.scrollWidth <= innerWidth"), true, "{page} at {width}");
        }
    }
}
