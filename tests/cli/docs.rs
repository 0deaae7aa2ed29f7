//! The manual stays true: its examples run, its links lead somewhere, and its reference is current.

use std::path::{Path, PathBuf};

use crate::sandbox::{PROGRAM, Run, Sandbox};

fn pages() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let paths = ["docs", "helpers"]
        .into_iter()
        .flat_map(|folder| std::fs::read_dir(root.join(folder)).unwrap())
        .map(|entry| entry.unwrap().path());
    let pages =
        paths.chain([root.join("README.md")]).filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    pages.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap().replace("\r\n", "\n"))).collect()
}

#[test]
#[cfg(unix)]
fn the_examples_run() {
    let path = format!("{}:{}", Path::new(PROGRAM).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let script = |text: &str| {
        text.split("```sh test\n").skip(1).map(|rest| rest.split("```").next().unwrap().to_owned()).collect::<String>()
    };
    let scripts: Vec<String> =
        pages().iter().map(|(_, text)| script(text)).filter(|script| !script.is_empty()).collect();
    assert!(scripts.len() > 4);
    for script in scripts {
        let shop = Sandbox::new();
        Run::of(shop.command("sh", &["-exc", &script]).env("PATH", &path), b"").exits(0);
    }
}

#[test]
fn the_links_lead_to_files() {
    for (page, text) in pages() {
        for event in pulldown_cmark::Parser::new(&text) {
            use pulldown_cmark::{Event, Tag};
            if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event {
                let file = dest_url.split('#').next().unwrap();
                assert!(
                    file.contains("://") || page.parent().unwrap().join(file).exists(),
                    "{}: {dest_url}",
                    page.display()
                );
            }
        }
    }
}

#[test]
#[cfg(unix)]
fn the_reference_is_what_the_program_prints() {
    let shop = Sandbox::plain();
    let printed = shop.brain(&["manual", "--markdown"]).exits(0).out;
    assert!(printed == include_str!("../../docs/commands.md"), "run `brain manual --markdown > docs/commands.md`");
    shop.brain(&["--help"]).exits(0).says("With agents:");
    shop.brain(&["manual"]).exits(0).says(".SS save");
    Run::of(
        &mut shop.command("bash", &["-n"]),
        shop.brain(&["completions", "bash"]).says("--on-duplicate").out.as_bytes(),
    )
    .exits(0);
}
