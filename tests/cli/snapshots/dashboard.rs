//! The dashboard's pages, as HTML.

use regex::Regex;

use super::recording::Recording;
use crate::browser::{http, serve};
use crate::scenario;

#[test]
fn pages() {
    let shop = scenario::shop();
    Recording::of(&shop)
        .first_line("serve --port 0")
        .first_line("serve --port 0 --all --json")
        .run("serve --port high")
        .check("serve");

    let (_server, address) = serve(&shop);
    // A page is sent as one line. Breaking it before each block keeps a diff small.
    let block =
        Regex::new("<(head|body|nav|main|section|article|aside|div|form|h[1-3]|p|ul|li|tr|svg|g|rect)[ >]").unwrap();
    let groups: [(&str, &[&str]); 7] = [
        ("now", &["", "nothing"]),
        ("brain", &["brain", "document"]),
        ("tending", &["review", "tidy"]),
        ("timeline", &["timeline", "timeline?agent=codex"]),
        ("session", &["session?id=20260120-1200", "session?id=b2b2", "session?id=zz"]),
        ("search", &["search", "search?q=safari+cookie", "search?q=redis&type=decision", "search?q=zeppelin"]),
        ("charts", &["charts"]),
    ];
    for (name, pages) in groups {
        let mut recording = Recording::of(&shop);
        for page in pages {
            let mut response = http().get(format!("{address}{page}")).call().unwrap();
            let html = response.body_mut().read_to_string().unwrap();
            let lines = block.replace_all(&html, "\n$0");
            recording.section(&format!("> GET /{page}: {}", response.status()), &format!("{lines}\n"));
        }
        recording.check(&format!("dashboard-{name}"));
    }
}
