//! `diff` and `why`.

use serde_json::json;

use crate::sandbox::column;
use crate::team::team;

#[test]
fn diff_tells_what_was_learned_and_a_fold_is_no_news() {
    let shop = team();
    shop.brain(&["diff"]).exits(0).says("has not changed");
    let record = "summary: <b>Bold</b> move\ndecisions: {text: Do not retry uploads, rationale: Double charges}\nnext_steps: [Shared step, New step]\nstate: {phase: Beta}";
    shop.save_with(record, &["--on-contradiction", "retire"]);
    let changes = shop.json(&["diff"])["brains"][0]["changes"].clone();
    assert_eq!(
        changes["added"],
        json!([{"kind": "decision", "text": "Do not retry uploads", "old": null, "new": "Double charges"}])
    );
    let texts = ["retired", "steps_added", "steps_dropped", "fields"].map(|list| column(&changes[list], "text"));
    assert_eq!(
        (texts, &changes["removed"]),
        (
            [["Retry uploads"], ["New step"], ["Old step"], ["Current Phase"]].map(|[text]| vec![text.to_owned()]),
            &json!([])
        )
    );
    shop.commit("Save");
    shop.brain(&["fold"]).exits(0);
    shop.commit("Fold");
    shop.brain(&["diff", "HEAD~", "HEAD"]).says("has not changed");
    assert_eq!(shop.json(&["diff", "HEAD~2...HEAD"])["brains"][0]["changes"], changes);
    shop.brain(&["diff", "HEAD~2", "--format", "markdown"])
        .says("**New decisions**\n\n- Do not retry uploads — Double charges")
        .says("\\<b>Bold");
}

#[test]
fn why_follows_renames_to_the_original_commit_and_what_it_replaced() {
    let shop = team();
    shop.git(&["switch", "-qc", "work"]);
    shop.write("src/upload.rs", "fn upload() {}\n");
    shop.save_with(
        "summary: Uploads\ndecisions: {text: Do not retry uploads, rationale: Double charges}",
        &["--on-contradiction", "retire"],
    );
    shop.git(&["add", "-A"]);
    shop.git(&["commit", "-qm", "Send once", "--author", "Original <original@example.com>"]);
    let original = shop.git(&["rev-parse", "HEAD"]);
    (0..5).for_each(|_| shop.commit("Noise"));
    shop.git(&["switch", "-q", "main"]);
    shop.git(&["merge", "-q", "--no-ff", "work"]);
    shop.brain(&["fold"]).exits(0);
    shop.commit("Fold");
    shop.git(&["mv", "src/upload.rs", "src/send.rs"]);
    shop.commit("Rename");
    shop.save("summary: Unrelated\nfiles: other.rs\ngotchas: [Keep `send.rs` small, Clocks drift]");

    for why in [shop.at("shop/src").json(&["why", "send.rs"]), shop.json(&["why", "src/upload.rs"])] {
        assert_eq!(why["paths"], json!(["src/send.rs", "src/upload.rs"]));
        assert_eq!(column(&why["items"], "text"), ["Keep `send.rs` small", "Do not retry uploads"]);
        let (uncommitted, decision) = (&why["items"][0], &why["items"][1]);
        assert_eq!(
            (&decision["commit"]["id"], &decision["commit"]["author"], &decision["replaced"]),
            (&json!(original), &json!("Original"), &json!(["Retry uploads"]))
        );
        assert!(uncommitted["commit"].is_null() && uncommitted["path"].as_str().unwrap().contains("pending/"));
        assert_eq!(why["sessions"][1]["commit"]["id"], original);
    }
    let why = shop.json(&["why", "retry", "uploads"]);
    assert_eq!(
        (column(&why["items"], "retired"), &why["items"][1]["commit"]["subject"]),
        (vec!["false".into(), "true".into()], &json!("Base"))
    );
}
