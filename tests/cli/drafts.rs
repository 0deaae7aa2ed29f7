//! Notes, the save that starts from them, and the review inbox.

use serde_json::json;

use crate::sandbox::{Sandbox, column};
use crate::transcripts::Claude;

fn inside(shop: &Sandbox, session: &str) -> Sandbox {
    let mut inside = shop.clone();
    inside.variables.push(("CLAUDE_CODE_SESSION_ID", session.into()));
    inside
}

fn work(shop: &Sandbox, id: &str, day: u32, branch: &str) {
    let mut session = Claude::start(shop, id, &format!("2026-02-{day:02}T10:00:00Z"));
    session.branch = branch.into();
    session.user(format!("Build the {id} page")).edit(&format!("src/{id}.rs"));
    (0..5).for_each(|_| _ = session.reply("Here it is.").user("Go on"));
    session.reply(&format!("The {id} page works."));
}

#[test]
fn parallel_sessions_save_only_their_own_notes() {
    let shop = Sandbox::new();
    let (one, two) = (inside(&shop, "one"), inside(&shop, "two"));
    Claude::start(&shop, "one", "").user("Fix the login loop").reply("The loop is gone.");
    one.brain(&["note", "--gotcha", "Safari drops cookies"]).exits(0);
    two.brain(&["note", "The", "queue", "is", "slow"]).exits(0);
    shop.brain(&["save", "-m", "By hand", "--dry-run"])
        .says("Several sessions have drafts")
        .never_says("Safari drops cookies\n");
    one.brain(&["save", "--yes"]).exits(0);
    let session = &shop.load()["sessions"][0];
    assert_eq!(
        (&session["summary"], &session["transcript"]),
        (&json!("Asked to fix the login loop. The loop is gone."), &json!("one"))
    );
    assert_eq!((shop.texts("gotchas"), &session["discoveries"]), (vec!["Safari drops cookies".into()], &json!([])));
    one.brain(&["note"]).says("The draft is empty");
    two.brain(&["note"]).says("The queue is slow");
}

#[test]
#[cfg(unix)]
fn a_routine_save_is_one_key() {
    let shop = Sandbox::new();
    shop.save_days(1..=1);
    shop.brain(&["note", "--decision", "Ship on Fridays"]).exits(0);
    crate::prompts::Terminal::open(&shop, &["save"]).on("Confirm?", "\r").exits(0);
    assert_eq!(shop.texts("decisions"), ["Ship on Fridays"]);
}

#[test]
fn review_gives_a_project_its_first_brain() {
    let shop = Sandbox::new();
    work(&shop, "cart", 1, "main");
    work(&shop, "orders", 2, "main");
    Claude::start(&shop, "slight", "2026-02-03T10:00:00Z").user("What time is it?");
    assert_eq!(column(&shop.json(&["review", "--dry-run"])["sessions"], "id"), ["cart", "orders"]);
    shop.brain(&["review"]).exits(3);
    shop.json(&["review", "--yes"]);
    assert_eq!(
        shop.texts("sessions"),
        ["Asked to build the orders page. Changed `orders.rs`.", "Asked to build the cart page. Changed `cart.rs`."]
    );
    assert_eq!(column(&shop.load()["sessions"][1]["files"], "path"), ["src/cart.rs"]);
    shop.brain(&["review"]).exits(0).says("No significant session");
}

#[test]
fn an_old_session_does_not_overwrite_newer_state_or_steps() {
    let shop = Sandbox::new();
    work(&shop, "cart", 1, "old-branch");
    inside(&shop, "cart")
        .brain(&["note", "--phase", "Prototype", "--next-step", "Old step", "--gotcha", "Carts expire"])
        .exits(0);
    shop.save("summary: Newer\nstate: {phase: Beta}\nnext_steps: [New step]\nended: 2026-03-01T10:00:00Z");
    shop.json(&["review", "--yes"]);
    let brain = shop.load();
    assert_eq!((&brain["state"]["phase"], shop.texts("next_steps")), (&json!("Beta"), vec!["New step".into()]));
    assert_eq!(
        (shop.texts("gotchas"), &brain["sessions"][1]["branch"]),
        (vec!["Carts expire".into()], &json!("old-branch"))
    );
    shop.brain(&["check"]).exits(0);
}

#[test]
fn a_branchs_sessions_become_one_entry() {
    let shop = Sandbox::new();
    [("cart", 1, "shopfront"), ("orders", 2, "shopfront"), ("admin", 3, "main")]
        .into_iter()
        .for_each(|(id, day, branch)| work(&shop, id, day, branch));
    shop.json(&["review", "--branch", "shopfront", "--together", "--yes"]);
    assert_eq!(column(&shop.load()["sessions"][0]["files"], "path"), ["src/cart.rs", "src/orders.rs"]);
    assert_eq!(column(&shop.json(&["review", "--dry-run"])["sessions"], "id"), ["admin"]);
}

#[test]
#[cfg(unix)]
fn each_proposal_can_be_accepted_edited_or_dismissed() {
    use crate::prompts::{DOWN, Terminal};
    let shop = Sandbox::new();
    [("cart", 1), ("typed", 2), ("admin", 3)].into_iter().for_each(|(id, day)| work(&shop, id, day, "main"));
    let mut terminal = Terminal::open(&shop, &["review"]);
    for (number, downs) in [("[1/3]", 0), ("[2/3]", 1), ("[3/3]", 2)] {
        terminal.on(number, "").on("Save this to the brain?", &(DOWN.repeat(downs) + "\r"));
    }
    terminal.on("2 sessions saved, 1 dismissed", "").exits(0);
    assert!(shop.texts("sessions")[0].starts_with("Asked to build the edited page"));
    shop.json(&["index", "--rebuild"]);
    assert_eq!(shop.json(&["review", "--dry-run"])["sessions"], json!([]));
}

#[test]
fn an_undo_gives_back_the_notes_that_the_save_took() {
    let shop = Sandbox::new();
    shop.save("summary: First\nnext_steps: [Write docs]");
    shop.brain(&["note", "--gotcha", "Okapi", "--next-step", "Add CSV"]).exits(0);
    shop.brain(&["note", "--phase", "Older"]).exits(0);
    shop.brain(&["save", "-m", "Tpyo", "--yes"]).exits(0).says("Starting from the notes");
    shop.brain(&["note", "--phase", "Newer"]).exits(0);
    shop.brain(&["undo"]).exits(0).says("Take back the save \"Tpyo\"").says("back in the draft");
    shop.brain(&["save", "-m", "Typo", "--yes"]).exits(0);
    assert_eq!(shop.texts("gotchas"), ["Okapi"]);
    assert_eq!(shop.texts("next_steps"), ["Write docs", "Add CSV"]);
    assert_eq!(shop.load()["state"]["phase"], "Newer");

    shop.brain(&["note", "--gotcha", "Zebra"]).exits(0);
    let sid = column(&shop.load()["sessions"], "sid").remove(0);
    shop.save_with("summary: Again", &["--sid", &sid, "--on-duplicate", "update"]);
    shop.brain(&["undo"]).exits(0);
    shop.brain(&["note"]).says("Zebra");
}

#[test]
fn notes_wait_on_their_branch_until_its_work_is_merged() {
    let shop = Sandbox::new();
    shop.save("summary: First");
    shop.commit("First");
    shop.git(&["switch", "-qc", "exports"]);
    shop.commit("Exports");
    shop.brain(&["note", "--decision", "Stream exports"]).exits(0);
    shop.git(&["switch", "-q", "main"]);
    shop.brain(&["save", "-m", "Hotfix", "--yes", "--commit"]).exits(0).says("made on exports");
    assert_eq!(shop.texts("decisions"), [""; 0]);
    shop.git(&["merge", "-q", "--no-edit", "exports"]);
    shop.save("summary: Merged");
    assert_eq!(shop.texts("decisions"), ["Stream exports"]);
}

#[test]
fn an_undo_puts_a_reviewed_session_back_in_the_inbox() {
    let shop = Sandbox::new();
    shop.save_days(1..=1);
    work(&shop, "cart", 1, "main");
    shop.json(&["review", "--yes"]);
    shop.brain(&["undo"]).exits(0).says("offers that session again");
    assert_eq!(column(&shop.json(&["review", "--dry-run"])["sessions"], "id"), ["cart"]);
}

#[test]
fn a_save_consumes_exactly_the_notes_that_it_read() {
    let shop = inside(&Sandbox::new(), "one");
    shop.save_days(1..=1);
    let client = crate::mcp::Client::start(&shop);
    shop.json(&["note", "--gotcha", "Read and dismissed"]);
    let preview = client.call("preview_save", json!({"summary": "Done"}));
    shop.json(&["review", "one", "--dismiss", "--yes"]);
    shop.json(&["note", "--gotcha", "Noted since"]);
    client.confirm(&preview).unwrap();
    assert_eq!(shop.json(&["note"])["draft"]["gotchas"], json!(["Noted since"]));
}

#[test]
fn no_note_is_lost_beside_parallel_saves() {
    let shop = Sandbox::new();
    shop.save("summary: First");
    std::thread::scope(|scope| {
        for saver in 0..2 {
            let shop = &shop;
            scope.spawn(move || (0..6).map(|round| shop.save(&format!("summary: Save {saver} {round}"))).count());
        }
        for number in 0..30 {
            shop.json(&["note", "--gotcha", &format!("note{number}x")]);
        }
    });
    shop.save("summary: Last");
    assert_eq!(shop.texts("gotchas").len(), 30);
}

#[test]
fn notes_stay_with_their_worktree_until_it_is_removed_and_a_sessions_follow_it() {
    let shop = Sandbox::new();
    shop.save_with("summary: First", &["--commit"]);
    shop.git(&["worktree", "add", "-q", "../tree"]);
    let tree = shop.at("tree");
    tree.json(&["note", "--gotcha", "By hand in the tree"]);
    inside(&shop, "one").json(&["note", "--decision", "Before entering"]);
    inside(&tree, "one").json(&["note", "--decision", "After entering"]);
    inside(&tree, "one").save_with("summary: In the tree", &["--commit"]);
    assert_eq!(tree.texts("decisions"), ["Before entering", "After entering"]);
    shop.brain(&["note"]).says("The draft is empty").never_says("Another session");

    shop.git(&["merge", "-q", "tree"]);
    shop.git(&["worktree", "remove", "../tree"]);
    shop.brain(&["doctor"]).says("1 unsaved draft");
    shop.save("summary: Merged");
    assert_eq!(shop.texts("gotchas"), ["By hand in the tree"]);
}

#[test]
fn a_renamed_folder_keeps_its_own_notes_first_and_names_those_of_a_removed_worktree() {
    let shop = Sandbox::new();
    shop.save_with("summary: First", &["--commit"]);
    shop.git(&["worktree", "add", "-q", "../tree"]);
    shop.at("tree").json(&["note", "--gotcha", "From the tree"]);
    shop.json(&["note", "--gotcha", "From the main folder"]);
    shop.git(&["worktree", "remove", "../tree"]);
    std::fs::rename(&shop.dir, shop.root.join("store")).unwrap();
    let store = shop.at("store");
    store.brain(&["note"]).says("From the main folder");
    store.brain(&["doctor"]).says("2 unsaved drafts");
}

#[test]
fn doctor_names_notes_that_no_project_claims_and_a_save_can_take_them() {
    let shop = Sandbox::new();
    let gone = shop.at("gone");
    gone.json(&["note", "--gotcha", "Kilns crack"]);
    std::fs::remove_dir(&gone.dir).unwrap();
    let advice = shop.brain(&["doctor"]).out;
    let handle = advice.split("--session ").nth(1).unwrap().split('`').next().unwrap();
    shop.save_with("summary: Rescued", &["--session", handle]);
    assert_eq!(shop.texts("gotchas"), ["Kilns crack"]);
    shop.brain(&["doctor"]).never_says("no project known here");
}
