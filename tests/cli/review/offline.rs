//! What is proposed without a model.

use serde_json::json;

use super::{DAY, first_proposal, session_on_tokens};
use crate::sandbox::{BRAIN, Sandbox, column};
use crate::transcripts::Claude;

#[test]
fn a_title_commits_a_correction_and_a_workaround_are_saved_and_nothing_is_invented() {
    let shop = Sandbox::new();
    let refused =
        "The user doesn't want to proceed. The user provided the following reason for the rejection: use pnpm";
    Claude::start(&shop, "s1", DAY)
        .user("hmm")
        .record(json!({"type": "ai-title", "aiTitle": "Speed up the checkout"}))
        .run("npm install", Err(refused))
        .run("pnpm test", Err("Exit code 1\nError: no such table: carts"))
        .run("pnpm migrate", Ok(""))
        .run("pnpm test", Ok(""))
        .reply("The test fails because a mock is missing.")
        .run("git commit -m 'perf(cart): cache the tax rates'", Ok(""))
        .reply("🎉 Perfect! All done.");
    shop.brain(&["review", "--yes"]).exits(0);
    let saved = shop.read(BRAIN);
    assert!(saved.contains("**Summary**: Speed up the checkout. Committed: cache the tax rates.\n"), "{saved}");
    assert!(!saved.contains("Straightforward") && !saved.contains("mock is missing"), "{saved}");
    assert_eq!(shop.texts("decisions"), ["Use pnpm"]);
    let gotcha = "`pnpm test` can fail with \"Error: no such table: carts\"; run `pnpm migrate` first";
    assert_eq!(shop.texts("gotchas"), [gotcha]);
    assert_eq!(column(&shop.json(&["episodes"])["episodes"], "title"), ["Speed up the checkout"]);
    shop.brain(&["check", "--strict"]).exits(0);
}

#[test]
fn a_claim_that_the_user_denies_is_not_proposed() {
    let shop = Sandbox::new();
    session_on_tokens(&shop, "s1");
    let record = first_proposal(&shop, &[])["record"].to_string();
    assert!(record.contains("sessions in Postgres") && !record.contains("proxy"), "{record}");
}

#[test]
fn errors_are_grouped_by_their_cause_even_far_below_a_banner() {
    let shop = Sandbox::new();
    let output = |cause: &str| format!("╭──╮\n│ hooks v1.2.3 │\n╰──╯\n{}{cause}", "> lint --all\n".repeat(200));
    Claude::start(&shop, "s1", DAY)
        .run("git commit", Err(&output("TypeError: rate is undefined")))
        .run("git push", Err(&output("fatal: no upstream")));
    let mut examples = column(&shop.json(&["errors"])["errors"], "example");
    examples.sort();
    assert_eq!(examples, ["TypeError: rate is undefined", "fatal: no upstream"]);
}

#[test]
fn an_item_about_code_that_later_work_removed_stays_in_its_entry_and_says_so() {
    let shop = Sandbox::new();
    shop.write("importer.py", "def parse_row(line): pass\ndef open_feed(): pass\n");
    shop.commit("Add the importer");
    shop.write("importer.py", "def open_feed(): pass\n");
    shop.commit("Drop the row parser");
    let said = "We decided that every import goes through `parse_row`. We decided to cache `open_feed` for an hour.";
    Claude::start(&shop, "s1", "2020-01-02T10:00:00Z").user(said);
    shop.brain(&["review", "--yes"]).exits(0);
    assert_eq!(shop.texts("decisions"), ["We decided to cache `open_feed` for an hour."]);
    assert!(shop.read(BRAIN).contains("(outdated since: `parse_row` was removed in"));
}

#[cfg(unix)]
#[test]
fn setup_takes_a_newcomer_from_nothing_to_a_committed_brain() {
    use crate::prompts::Terminal;
    let shop = Sandbox::new();
    shop.write(".cursor/rules/money.mdc", "---\nglobs: src/**\n---\n- Always keep prices in whole cents\n");
    shop.commit("Start");
    shop.write("unrelated.txt", "Staged, and none of brain's business");
    shop.git(&["add", "unrelated.txt"]);
    session_on_tokens(&shop, "s1");
    let found = &shop.json(&["setup", "claude", "--yes"])["found"];
    assert_eq!((&found["notes"], &found["unsaved_sessions"]), (&json!(1), &json!(1)));
    assert!(!shop.dir.join(BRAIN).exists());

    let mut terminal = Terminal::open(&shop, &["setup", "claude"]);
    terminal.skip(&["Add a short block", "Download the embedding model"]).on("1 new note in 1 memory file", "");
    terminal.skip(&["Import the notes?", "Which notes go", "Add 1 pattern", "Write up 1 session?", "Which sessions"]);
    terminal.on("Commit .agents", "\r").on("Committed as", "").exits(0);
    let committed = shop.git(&["show", &format!("HEAD:{BRAIN}")]);
    assert!(committed.contains("whole cents") && committed.contains("sessions in Postgres"), "{committed}");
    assert_eq!(shop.git(&["status", "--short"]).trim(), "A  unrelated.txt");
}

#[cfg(unix)]
#[test]
fn an_unticked_note_does_not_come_back_as_the_summary() {
    let shop = Sandbox::new();
    shop.brain(&["note", "--gotcha", "The relay hangs"]).exits(0);
    let mut terminal = crate::prompts::Terminal::open(&shop, &["review"]);
    terminal.on("Save this", "untick\r").on("Which items", " \r").on("Yes, accept", "\r").exits(0);
    assert!(!shop.read(BRAIN).contains("relay"));
}

#[test]
fn a_limit_takes_the_newest() {
    let shop = Sandbox::new();
    for (id, time) in [("old", "2026-01-01T10:00:00Z"), ("new", DAY)] {
        Claude::start(&shop, id, time).user(format!("We decided to name the {id} service after a bird."));
    }
    assert_eq!(column(&shop.json(&["review", "--dry-run", "--limit", "1"])["sessions"], "id"), ["new"]);
}

#[cfg(unix)]
#[test]
fn in_a_terminal_an_item_or_a_whole_session_can_be_unticked() {
    use crate::prompts::{DOWN, Terminal};
    let shop = Sandbox::new();
    for (day, tool) in [(1, "pnpm"), (2, "Postgres"), (3, "Caddy")] {
        Claude::start(&shop, tool, &format!("2026-01-0{day}T10:00:00Z"))
            .user("Build the shop")
            .user(format!("No, use {tool}. Never deploy {tool} by hand."));
    }
    let mut terminal = Terminal::open(&shop, &["review"]);
    terminal.on("Save this to the brain?", "untick\r").on("Which items should be kept?", " \r");
    terminal.on("Yes, accept", "\r").on("[2/3]", "").on("Save this to the brain?", "list\r");
    terminal.on("Which sessions and items go into the brain?", &format!("{DOWN}{DOWN} {DOWN} \r"));
    terminal.on("2 sessions saved, 0 dismissed, 1 left.", "").exits(0);
    assert_eq!(shop.texts("decisions"), ["Use Postgres."]);
    assert_eq!(shop.texts("patterns"), ["Never deploy pnpm by hand."]);
    assert_eq!(first_proposal(&shop, &[])["id"], "Caddy");
}
