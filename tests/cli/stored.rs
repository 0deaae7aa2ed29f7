//! What users have stored opens in every later version. Never regenerate these fixtures; add a folder for a new format.

use serde_json::json;

use crate::sandbox::{Sandbox, column, fixture};

fn restored() -> Sandbox {
    let (shop, from) = (Sandbox::new(), fixture("stored/v1"));
    for file in walkdir::WalkDir::new(&from).into_iter().flatten().filter(|file| file.path().is_file()) {
        let path = brain::files::slashed(file.path().strip_prefix(&from).unwrap());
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

/// A draft's name has the hashes of its working tree's path and of its session.
fn draft_path(shop: &Sandbox) -> String {
    let [tree, session] = [shop.dir.to_str().unwrap(), "by-hand"].map(|name| brain::text::short_hash(name, 16));
    format!("../sidecar/drafts/{tree}-{session}.json")
}

#[test]
fn a_draft_opens_and_follows_its_folder() {
    let shop = restored();
    shop.write(&draft_path(&shop), shop.read("draft.json"));
    shop.brain(&["note"]).says("Ship on Fridays").says("Support is in");
    std::fs::rename(&shop.dir, shop.root.join("store")).unwrap();
    shop.at("store").brain(&["note"]).says("Ship on Fridays");
}

#[test]
#[cfg(unix)]
#[ignore = "needs PostgreSQL"]
fn a_team_database_opens() {
    let (server, mut shop) = (crate::database::Postgres::start(), Sandbox::new());
    server.client().batch_execute(&restored().read("team.sql")).unwrap();
    shop.git(&["remote", "add", "origin", "https://example.com/team/shop"]);
    shop.git(&["config", "user.email", "two@example.com"]);
    shop.variables.push(("BRAIN_DATABASE_URL", server.url("owner").into()));
    shop.json(&["sync", "--yes"]);
    assert_eq!(shop.found("marmalade", "author"), ["one@example.com"]);
}

#[test]
fn the_first_run_cleans_what_the_earlier_rules_missed() {
    const MISSED: &str = "Xk29dkQ7pL";
    for first_command in ["sessions", "load"] {
        let shop = Sandbox::new();
        shop.save("summary: One");
        let from = fixture("stored/v1-missed-secrets");
        for path in ["state/redaction.json", "archive/665f85e06ad0734f.session"] {
            shop.write(&format!("../sidecar/{path}"), std::fs::read(from.join(path)).unwrap());
        }
        shop.write(&draft_path(&shop), std::fs::read(from.join("draft.json")).unwrap());
        assert_eq!(crate::transcripts::holding(&shop.root.join("sidecar"), MISSED).len(), 2);

        shop.brain(&[first_command]).exits(0);
        crate::sandbox::eventually(|| !shop.sidecar_holds(MISSED));
        shop.brain(&["show", "leaky"]).says("Deploy the quince with docker login -u ci -p [redacted]");
        shop.brain(&["note"]).says("redis-cli -a [redacted] ping");
    }
}

#[test]
fn the_first_run_cleans_the_drafts_of_a_user_who_never_indexed() {
    let shop = Sandbox::new();
    shop.write(&draft_path(&shop), std::fs::read(fixture("stored/v1-missed-secrets/draft.json")).unwrap());
    shop.brain(&["load"]);
    crate::sandbox::eventually(|| !shop.sidecar_holds("Xk29dkQ7pL"));
    shop.brain(&["note"]).says("redis-cli -a [redacted] ping");
}

/// Whether a command would start a child to clean the sidecar.
fn is_cleaning_due(shop: &Sandbox) -> bool {
    let redactor = brain::privacy::Redactor::new(&[], Vec::new()).unwrap();
    brain::store::cleaning::is_due(&brain::store::Home::at(shop.root.join("sidecar")), &redactor)
}

#[test]
fn a_fresh_install_has_nothing_to_clean() {
    let shop = Sandbox::new();
    assert!(!is_cleaning_due(&shop));
    shop.json(&["note", "--gotcha", "Kilns crack"]);
    assert!(!is_cleaning_due(&shop));
    shop.save("summary: One");
    assert!(!is_cleaning_due(&shop));
}

#[test]
fn a_file_that_cannot_be_cleaned_is_reported_and_waits_until_it_changes() {
    const DRAFT: &str = "../sidecar/drafts/0-0.json";
    let shop = Sandbox::new();
    shop.write(DRAFT, "{ torn");
    shop.write("../sidecar/archive/00000000000000aa.session", "brain-transcript v99\n");
    assert!(is_cleaning_due(&shop));
    for _ in ["first", "again"] {
        shop.brain(&["index"]).exits(0).says("0-0.json").says("newer version");
        assert!(!is_cleaning_due(&shop));
    }
    shop.write(DRAFT, std::fs::read(fixture("stored/v1-missed-secrets/draft.json")).unwrap());
    assert!(is_cleaning_due(&shop));
    shop.json(&["sessions"]);
    assert!(!is_cleaning_due(&shop) && !shop.sidecar_holds("Xk29dkQ7pL"));
}

#[test]
fn a_query_cleans_again_when_the_record_of_the_rules_is_deleted() {
    let shop = Sandbox::new();
    shop.json(&["note", "--gotcha", "Kilns crack"]);
    shop.json(&["index"]);
    std::fs::remove_file(shop.root.join("sidecar/state/redaction.json")).unwrap();
    assert!(is_cleaning_due(&shop));
    shop.json(&["sessions"]);
    assert!(!is_cleaning_due(&shop));
}
