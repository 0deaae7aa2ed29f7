//! What users have stored opens in every later version. Never regenerate these fixtures; add a folder for a new format.

use serde_json::json;

use crate::sandbox::{Sandbox, column, fixture};

fn restored() -> Sandbox {
    let (shop, from) = (Sandbox::new(), fixture("stored/v1"));
    for file in walkdir::WalkDir::new(&from).into_iter().flatten().filter(|file| file.path().is_file()) {
        let path = brain::repo::files::slashed(file.path().strip_prefix(&from).unwrap());
        shop.write(
            &path.replace("project-brain/", ".agents/project-brain/").replace("sidecar/", "../sidecar/"),
            std::fs::read(file.path()).unwrap(),
        );
    }
    shop
}

#[test]
fn a_brain_with_compacted_and_pending_sessions_opens() {
    let shop = restored();
    assert_eq!(shop.texts("sessions").len(), 13);
    assert_eq!((shop.texts("decisions"), shop.texts("retired")), (vec!["Use SQLite".into()], vec!["Use Redis".into()]));
    shop.json(&["fold", "--yes"]);
    assert_eq!((shop.texts("gotchas"), &shop.load()["pending"]), (vec!["Safari drops cookies".into()], &json!(0)));
}

#[test]
fn the_archive_and_what_was_forgotten_open() {
    let shop = restored();
    shop.brain(&["index", "--import", "forgotten.jsonl"]).exits(0);
    assert_eq!(column(&shop.json(&["sessions", "--all", "--agent", "claude"])["sessions"], "id"), ["kept"]);
    shop.brain(&["show", "kept"])
        .says("Tune the marmalade cache")
        .says("cargo test")
        .says("no such table")
        .says("It is warm now");
    assert_eq!(shop.json(&["cost", "--all"])["models"]["claude-sonnet-4-5"]["output"], 20);
}

#[test]
fn a_draft_opens() {
    let shop = restored();
    // A draft's name has the hashes of its working tree's path and of its session.
    let [tree, session] = [shop.dir.to_str().unwrap(), "by-hand"].map(|name| brain::text::short_hash(name, 16));
    shop.write(&format!("../sidecar/drafts/{tree}-{session}.json"), shop.read("draft.json"));
    shop.brain(&["note"]).says("Ship on Fridays").says("Support is in");
}

#[test]
#[cfg(unix)]
fn a_team_database_opens() {
    let (server, mut shop) = (crate::database::Postgres::start(), Sandbox::new());
    server.client().batch_execute(&restored().read("team.sql")).unwrap();
    shop.git(&["remote", "add", "origin", "https://example.com/team/shop"]);
    shop.git(&["config", "user.email", "two@example.com"]);
    shop.variables.push(("BRAIN_DATABASE_URL", server.url("owner").into()));
    shop.json(&["sync", "--yes"]);
    assert_eq!(shop.found("marmalade", "author"), ["one@example.com"]);
}
