//! One project through renames, removed worktrees and other systems' spellings, and two in one folder.

use std::fs;
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::sandbox::{BRAIN, Sandbox, column};
use crate::transcripts::Claude;

fn transcripts(shop: &Sandbox) -> Vec<String> {
    let sessions = shop.json(&["sessions"])["sessions"].clone();
    let with_transcript = sessions.as_array().unwrap().iter().filter(|session| session["has_transcript"] == true);
    let mut ids = column(&with_transcript.cloned().collect(), "id");
    ids.sort();
    ids
}

fn projects(shop: &Sandbox) -> Vec<String> {
    column(&shop.json(&["cost", "--all", "--by", "project"])["groups"], "key")
}

fn chat(shop: &Sandbox, id: &str) -> Claude {
    let mut chat = Claude::start(shop, id, "2026-01-01T10:00:00Z");
    chat.user(format!("About {id}")).reply("Done.");
    chat
}

fn repository(shop: &Sandbox, folder: &str, origin: Option<&str>) -> Sandbox {
    let repository = shop.at(folder);
    repository.git(&["init", "-q", "-b", "main"]);
    repository.commit("Start");
    if let Some(origin) = origin {
        repository.git(&["remote", "add", "origin", origin]);
    }
    repository
}

fn moved(shop: &Sandbox, to: &str) -> Sandbox {
    fs::rename(&shop.dir, shop.root.join(to)).unwrap();
    shop.at(to)
}

#[test]
fn transcripts_cost_and_notes_follow_a_renamed_folder() {
    for shop in [Sandbox::new(), Sandbox::plain()] {
        chat(&shop, "indexed");
        shop.json(&["note", "--gotcha", "Kilns crack"]);
        shop.json(&["index"]);
        let store = moved(&shop, "store");
        chat(&store, "later");
        assert_eq!(transcripts(&store), ["indexed", "later"]);
        store.json(&["index", "--rebuild"]);
        assert_eq!((transcripts(&store).len(), projects(&store).len()), (2, 1));
        store.save("summary: Moved");
        assert_eq!(store.texts("gotchas"), ["Kilns crack"]);
    }
}

#[test]
fn a_session_that_is_first_seen_after_the_rename_follows_too_and_not_the_folders_next_user() {
    let shop = Sandbox::new();
    shop.save("summary: One");
    chat(&shop, "unseen").edit("src/kiln.rs");
    let store = moved(&shop, "store");
    assert_eq!(transcripts(&store), ["unseen"]);
    let next = repository(&shop, "shop", None);
    chat(&next, "next");
    assert_eq!(transcripts(&store), ["unseen"]);
    assert_eq!(transcripts(&next), ["next"]);
}

#[test]
fn a_session_that_was_never_indexed_stays_with_its_clone_when_the_next_has_the_same_files() {
    let client = repository(&Sandbox::plain(), "work", Some("https://example.com/client/one"));
    client.save("summary: One");
    chat(&client, "confidential").edit("README.md");
    // The disk's clock moves in steps of a few milliseconds.
    std::thread::sleep(Duration::from_millis(50));
    let renamed = moved(&client, "work-old");
    let next = repository(&client, "work", Some("https://example.com/public/two"));
    next.write("README.md", "# Two");
    assert!(transcripts(&next).is_empty());
    assert_eq!(transcripts(&renamed), ["confidential"]);
    assert_eq!(projects(&renamed), ["example.com/client/one"]);
}

#[test]
fn an_excluded_clone_is_remembered_without_its_names_and_stays_excluded_after_a_rename() {
    let client = repository(&Sandbox::plain(), "work", Some("https://example.com/bigbank/one"));
    client.configure("exclude_projects: [example.com/bigbank]");
    client.json(&["sessions"]);
    chat(&client, "confidential");
    let renamed = moved(&client, "work-old");
    renamed.json(&["index"]);
    assert_eq!(renamed.json(&["sessions", "--all"])["sessions"], json!([]));
    assert!(!renamed.sidecar_holds("bigbank") && !renamed.sidecar_holds("About confidential"));
}

#[test]
fn a_session_that_is_first_seen_after_the_rename_has_its_clones_origin() {
    let first = repository(&Sandbox::plain(), "work", Some("https://example.com/client/one"));
    first.save("summary: One");
    chat(&first, "unseen").edit("README.md");
    let renamed = moved(&first, "work-old");
    assert_eq!(transcripts(&renamed), ["unseen"]);
    let next = repository(&first, "work", Some("https://example.com/public/two"));
    next.write("README.md", "# Two");
    assert!(transcripts(&next).is_empty());
    let other_clone = repository(&first, "second", Some("https://example.com/client/one"));
    assert_eq!(transcripts(&other_clone), ["unseen"]);
}

#[test]
#[cfg(unix)]
fn a_clone_that_is_restored_is_itself_and_a_copy_beside_it_is_not() {
    let shop = Sandbox::new();
    chat(&shop, "first");
    assert_eq!(transcripts(&shop), ["first"]);
    assert!(shop.command("cp", &["-R", ".", "../copy"]).status().unwrap().success());
    assert!(shop.command("cp", &["-R", ".", "../backup"]).status().unwrap().success());
    assert_eq!(transcripts(&shop.at("copy")), [""; 0]);
    fs::remove_dir_all(&shop.dir).unwrap();
    assert_eq!(transcripts(&moved(&shop.at("backup"), "shop")), ["first"]);
}

#[test]
fn two_repositories_that_used_one_folder_are_two_projects() {
    let origins = [Some("git@example.com:a/payroll.git"), Some("git@example.com:b/blog.git")];
    for [first, second] in [origins, [None, None], [origins[0], None], [None, origins[1]]] {
        let home = Sandbox::plain();
        let work = repository(&home, "work", first);
        chat(&work, "payroll").reply("I decided to use the merger proceeds because the board asked.");
        work.json(&["note", "--gotcha", "The merger is secret"]);
        home.json(&["index"]);
        fs::remove_dir_all(&work.dir).unwrap();

        let work = repository(&home, "work", second);
        work.save("summary: Began the blog");
        work.json(&["review", "--yes"]);
        assert_eq!((transcripts(&work), work.found("merger", "text")), (vec![], vec![]));
        work.brain(&["doctor"]).says("of no project known here");
    }
}

#[test]
fn a_session_from_before_the_folder_was_made_belongs_only_if_its_files_are_there() {
    let shop = Sandbox::new();
    shop.write("src/cart.rs", "");
    for (id, file) in [("earlier-clone", "src/cart.rs"), ("other-project", "payroll/bonus.py")] {
        let path = chat(&shop, id).edit(file).path.clone();
        let last_week = SystemTime::now() - Duration::from_secs(7 * 86_400);
        fs::File::options().write(true).open(path).unwrap().set_modified(last_week).unwrap();
    }
    assert_eq!(transcripts(&shop), ["earlier-clone"]);
}

#[test]
fn a_renamed_origin_keeps_its_sessions_and_a_starter_keeps_its_offspring_apart() {
    let home = Sandbox::plain();
    let [one, two] = ["one", "two"].map(|name| repository(&home, name, Some("git@example.com:acme/starter.git")));
    chat(&one, "one-early");
    chat(&two, "two-early");
    assert_eq!(transcripts(&one), ["one-early", "two-early"]);
    for (clone, name) in [(&one, "one"), (&two, "two")] {
        clone.git(&["remote", "set-url", "origin", &format!("git@example.com:acme/{name}.git")]);
        Claude::start(clone, &format!("{name}-late"), "2026-02-01T10:00:00Z").user("Go on").reply("Done.");
    }
    assert_eq!([transcripts(&one), transcripts(&two)], [["one-early", "one-late"], ["two-early", "two-late"]]);
    assert_eq!(
        transcripts(&repository(&home, "fresh", Some("https://example.com/acme/one"))),
        ["one-early", "one-late"]
    );
    assert_eq!(projects(&one), ["example.com/acme/one", "example.com/acme/two"]);
}

#[test]
fn a_clone_that_left_a_starter_takes_its_sessions_and_notes_along_without_a_new_session() {
    const STARTER: &str = "git@example.com:acme/starter.git";
    let home = Sandbox::plain();
    let bank = repository(&home, "bank", Some(STARTER));
    chat(&bank, "bank-chat");
    bank.json(&["note", "--gotcha", "The merger is secret"]);
    assert_eq!(transcripts(&bank), ["bank-chat"]);
    bank.git(&["remote", "set-url", "origin", "git@example.com:bank/portal.git"]);

    let bakery = repository(&home, "bakery", Some(STARTER));
    assert_eq!(transcripts(&bakery), [""; 0]);
    bakery.git(&["remote", "set-url", "origin", "git@example.com:bakery/site.git"]);
    assert_eq!(transcripts(&bakery), [""; 0]);

    let bank = moved(&bank, "bank-portal");
    assert_eq!(transcripts(&bakery), [""; 0]);
    bakery.brain(&["note"]).never_says("merger");
    assert_eq!(transcripts(&bank), ["bank-chat"]);
    bank.brain(&["note"]).says("merger");
}

#[test]
fn a_clone_that_still_has_a_renamed_origins_old_address_stays_in_the_project() {
    let home = Sandbox::plain();
    let [ahead, behind] = ["ahead", "behind"].map(|name| repository(&home, name, Some("git@example.com:acme/old.git")));
    chat(&behind, "behind-chat");
    assert_eq!(transcripts(&ahead), ["behind-chat"]);
    for clone in [&ahead, &behind] {
        clone.git(&["remote", "set-url", "origin", "git@example.com:acme/new.git"]);
        assert_eq!(transcripts(&ahead), ["behind-chat"]);
    }
}

#[test]
fn a_clone_of_a_folder_leaves_that_project_when_it_gets_its_own_origin() {
    let home = Sandbox::plain();
    let bank = repository(&home, "bank", None);
    chat(&bank, "bank-chat");
    bank.git(&["clone", "-q", ".", "../bakery"]);
    let bakery = home.at("bakery");
    assert_eq!(transcripts(&bakery), ["bank-chat"]);
    bakery.git(&["remote", "set-url", "origin", "git@example.com:bakery/site.git"]);
    assert_eq!(transcripts(&bakery), [""; 0]);
}

#[test]
fn worktrees_that_were_removed_before_the_first_index_belong_and_a_deleted_neighbour_does_not() {
    let shop = Sandbox::new();
    shop.commit("Start");
    for (folder, branch) in
        [("shop.worktrees/merged", "merged"), ("fix-42-walrus", "fix-42-walrus"), ("scratch", "scratch")]
    {
        shop.git(&["worktree", "add", "-q", "-b", branch, &format!("../{folder}")]);
        let mut session = Claude::start(&shop.at(folder), branch, "");
        session.branch = branch.into();
        session.user("Hello").edit("src/walrus.rs");
    }
    shop.git(&["worktree", "remove", "../shop.worktrees/merged"]);
    shop.git(&["worktree", "remove", "../fix-42-walrus"]);
    shop.git(&["branch", "-D", "merged"]);
    let neighbour = repository(&shop, "shop-admin", None);
    chat(&neighbour, "neighbour");
    for folder in ["scratch", "shop-admin"] {
        fs::remove_dir_all(shop.root.join(folder)).unwrap();
    }
    assert_eq!(transcripts(&shop), ["fix-42-walrus", "merged", "scratch"]);
    shop.git(&["branch", "-D", "fix-42-walrus"]);
    shop.json(&["index", "--rebuild"]);
    assert_eq!(shop.json(&["sessions", "--file", "src/walrus.rs"])["sessions"].as_array().unwrap().len(), 3);
}

#[test]
fn windows_and_wsl_spellings_of_one_folder_are_one_project() {
    let shop = Sandbox::new();
    for (number, cwd) in [r"C:\Users\dev\shop", r"c:\users\dev\shop", "/mnt/c/Users/dev/shop"].into_iter().enumerate() {
        let mut session = Claude::start(&shop, &format!("windows-{number}"), "");
        session.cwd = cwd.into();
        session.user("Hello").reply("Done.");
    }
    assert_eq!(projects(&shop).len(), 1);
    if cfg!(unix) {
        let mut session = Claude::start(&shop, "from-windows", "");
        session.cwd = format!(r"\\wsl.localhost\Ubuntu{}", shop.dir.display().to_string().replace('/', "\\"));
        session.user("Hello");
        assert_eq!(transcripts(&shop), ["from-windows"]);
    }
}

#[test]
fn two_clones_that_each_save_first_get_one_brain() {
    let home = Sandbox::plain();
    let first = repository(&home, "work", Some("git@ssh.dev.azure.com:v3/acme/web/Shop"));
    first.git(&["clone", "-q", ".", "../shop-2"]);
    let second = home.at("shop-2");
    second.git(&["remote", "set-url", "origin", "https://dev.azure.com/acme/web/_git/Shop"]);
    first.save_with("summary: One\nended: 2026-01-01T10:00:00Z", &["--commit"]);
    second.save_with("summary: Two\nended: 2026-01-02T10:00:00Z", &["--commit"]);
    second.git(&["pull", "-q", "--no-rebase", "--no-edit", "../work", "main"]);
    assert!(second.dir.join(BRAIN).exists());
    assert_eq!(second.texts("sessions"), ["Two", "One"]);
}

#[test]
fn a_team_with_two_brains_is_told_how_to_join_them_and_loses_nothing() {
    let shop = Sandbox::new();
    let other = ["--brain", "shop-2", "--no-compact"];
    shop.save("summary: Ours\ndecisions: Use SQLite\nended: 2026-02-01T10:00:00Z");
    shop.save_with(
        "summary: Theirs\ngotchas: Kilns crack\nended: 2026-02-02T10:00:00Z",
        &["--new", "--brain", "shop-2"],
    );
    for day in 1..=11 {
        shop.save_with(&format!("summary: Work {day}\nended: 2026-01-{day:02}T10:00:00Z"), &other);
    }
    shop.json(&["compact", "--brain", "shop-2", "--yes"]);
    shop.write(".agents/project-brain/config.yaml", "team_mode: true");
    shop.save_with("summary: Pending\npatterns: Fire twice", &other);
    shop.brain(&["load"]).exits(1).says("--join");

    shop.brain(&["fold", "--join", "shop-2"]).exits(3);
    shop.json(&["fold", "--join", "shop-2", "--yes"]);
    shop.brain(&["check"]).exits(0);
    assert_eq!(shop.texts("sessions").len(), 14);
    assert_eq!(
        ["decisions", "gotchas", "patterns"].map(|list| shop.texts(list)),
        [["Use SQLite"], ["Kilns crack"], ["Fire twice"]]
    );
    shop.json(&["undo"]);
    assert_eq!(shop.json(&["load", "--brain", "shop-2"])["session_count"], json!(13));
}

#[test]
fn a_renamed_brain_keeps_its_compacted_sessions() {
    let shop = Sandbox::new();
    shop.save_days(1..=12);
    shop.json(&["compact", "--yes"]);
    shop.commit("Save");
    shop.git(&["mv", BRAIN, ".agents/project-brain/store.md"]);
    shop.commit("Rename");
    assert_eq!(shop.texts("sessions").len(), 12);
    assert_eq!(shop.json(&["diff", "HEAD"])["brains"][0]["changes"]["sessions"], json!([]));
    shop.brain(&["show", "20260101-1200"]).exits(0).says("Work 1");
}
