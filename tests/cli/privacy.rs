//! What stays out of a brain, and what redaction must not break.

use serde_json::json;

use crate::mcp::Client;
use crate::sandbox::{BRAIN, Sandbox, column};
use crate::server::Server;
use crate::transcripts::{Claude, jsonl};

const HOST: &str = "db7.shop.example";

#[test]
fn check_reports_what_the_users_own_rules_find_and_load_hides_it() {
    let shop = Sandbox::new();
    shop.save("summary: One\ngotchas: [Ticket ACME-77 is stuck, The proxy is slow]");
    shop.brain(&["redact", HOST, "--yes"]).exits(0);
    shop.configure(r"redact: ['ACME-\d+']");
    shop.edit("The proxy", HOST);
    shop.brain(&["check"])
        .exits(1)
        .says("`redact` pattern 1")
        .says("removed with `brain redact`")
        .never_says("ACME-77");
    shop.brain(&["load"]).exits(0).says("Ticket [redacted] is stuck").never_says(HOST);
    shop.brain(&["retire", "Ticket [redacted] is stuck", "--yes"]).exits(0).never_says("ACME-77");
}

#[test]
fn a_pattern_for_dates_or_numbers_leaves_the_brains_own_alone() {
    let shop = Sandbox::new();
    shop.configure(r"redact: ['\d{4}-\d\d-\d\d', '\d{8}']");
    shop.save("summary: Born 1980-02-03\ndecisions: Bill account 12345678\nended: 2026-01-30T14:12:00Z");
    shop.brain(&["retire", "Bill account", "--yes"]).exits(0).never_says("Taken out");
    shop.brain(&["check", "--strict"]).exits(0);
    let session = &shop.load()["sessions"][0];
    assert_eq!(
        [&session["sid"], &session["date"], &session["summary"]],
        ["20260130-1412", "2026-01-30", "Born [redacted]"]
    );
}

#[test]
fn a_preview_from_before_a_redaction_cannot_be_confirmed() {
    let shop = Sandbox::new();
    shop.save("summary: One");
    let client = Client::start(&shop);
    let preview = client.call("preview_save", json!({"summary": format!("Tested on {HOST}")}));
    shop.brain(&["redact", HOST, "--yes"]).exits(0);
    assert!(client.confirm(&preview).unwrap_err().contains("preview_save again"));
    shop.brain(&["save", "-m", &format!("Tested on {HOST}"), "--yes"]).exits(0).says("you removed with `brain redact`");
    assert!(!shop.read(BRAIN).contains(HOST));
}

#[test]
fn a_redacted_text_does_not_come_back_with_a_merge_on_any_machine() {
    for is_teammate in [false, true] {
        let mut shop = Sandbox::new();
        shop.save_with(&format!("summary: One\ngotchas: {HOST} is slow"), &["--commit"]);
        shop.git(&["switch", "-qc", "other"]);
        shop.json(&["retire", "is slow", "--yes"]);
        shop.save_with(&format!("summary: Left {HOST}"), &["--commit"]);
        shop.git(&["switch", "-q", "main"]);
        shop.json(&["redact", HOST, "--yes"]);
        shop.commit("Redact");
        if is_teammate {
            shop.variables.push(("BRAIN_HOME", shop.root.join("their-sidecar").into()));
        }
        shop.try_git(&["merge", "--no-edit", "other"]).exits(0).says("places: a text that our side redacted");
        assert!(!shop.read(BRAIN).contains(HOST));
        assert_eq!((shop.texts("retired"), shop.texts("sessions").len()), (vec!["[redacted] is slow".into()], 2));
    }
}

fn token() -> String {
    format!("ghp_{}", "Xk29dkQ7pLm4".repeat(3))
}

#[test]
fn a_secret_that_a_save_redacts_takes_no_word_from_a_teammate() {
    for blocker in ["X", "Waiting for the key of X"] {
        let shop = Sandbox::new();
        let blocked_by = |text: &str| format!("summary: Stuck\nstate:\n  blockers: {}", blocker.replace('X', text));
        shop.save_with(&blocked_by("staging"), &["--commit"]);
        shop.git(&["switch", "-qc", "other"]);
        shop.save_with("summary: Two\ngotchas: The staging database is shared", &["--commit"]);
        shop.git(&["switch", "-q", "main"]);
        shop.save_with(&blocked_by(&token()).replace("Stuck", "Still stuck"), &["--commit"]);
        assert!(shop.read(BRAIN).contains("[redacted]") && !shop.read(BRAIN).contains("staging"));
        shop.git(&["merge", "--no-edit", "other"]);
        assert_eq!(shop.texts("gotchas"), ["The staging database is shared"]);
    }
}

#[test]
fn a_comment_that_starts_like_one_of_brains_hides_no_secret() {
    let shop = Sandbox::new();
    shop.save("summary: One\ngotchas: The proxy is slow");
    shop.write(BRAIN, format!("{}\n<!-- known issue: token {} -->\n", shop.read(BRAIN), token()));
    shop.brain(&["check"]).exits(1).never_says(&token());
    shop.brain(&["redact", &token(), "--yes"]).exits(0);
    assert!(shop.read(BRAIN).contains("<!-- known issue: token [redacted] -->"));
}

#[test]
fn aliases_stay_and_paths_in_worktrees_or_with_spaces_are_rewritten() {
    let shop = Sandbox::new();
    shop.save_with("summary: One", &["--commit"]);
    shop.git(&["worktree", "add", "-q", "../tree"]);
    let bank = shop.at("home/My Projects/bigbank").dir;
    let aliases = "Import from ~/components/ui/Button.tsx and ~/server/db";
    let text = format!("{aliases} in {}/tree/src/a.rs, as in {}/auth.py", shop.root.display(), bank.display());
    shop.json(&["save", "-m", &text, "--yes"]);
    assert_eq!(shop.texts("sessions")[0], format!("{aliases} in src/a.rs, as in [elsewhere]/auth.py"));
}

#[test]
fn a_merge_does_not_take_a_teammates_tilde_for_this_home() {
    let shop = Sandbox::new();
    shop.save_with("summary: One", &["--commit"]);
    shop.git(&["switch", "-qc", "other"]);
    shop.save_with("summary: Two\ngotchas: Import from ~/server/db", &["--commit"]);
    shop.git(&["switch", "-q", "main"]);
    shop.save_with("summary: Three", &["--commit"]);
    shop.at("home/server/db");
    shop.git(&["merge", "--no-edit", "other"]);
    assert_eq!(shop.texts("gotchas"), ["Import from ~/server/db"]);
}

#[test]
fn a_merge_by_lines_is_screened_too() {
    let shop = Sandbox::new();
    let latin1 = &b"Caf\xe9\n\n"[..];
    shop.write("base", latin1);
    shop.write("ours", [b"Ours\n", latin1].concat());
    shop.write("theirs", [latin1, token().as_bytes()].concat());
    shop.brain(&["merge-driver", "base", "ours", "theirs"]).exits(0).says("by lines").says("Taken out of their text");
    assert_eq!(std::fs::read(shop.dir.join("ours")).unwrap(), [b"Ours\n", latin1, b"[redacted]"].concat());
}

#[test]
fn a_join_keeps_the_other_brains_text_and_an_undo_puts_it_back() {
    let shop = Sandbox::new();
    let text = "Run with DB_PASSWORD=devpass123 and ~/lib/utils";
    let other_path = ".agents/project-brain/other.md";
    shop.save("summary: One");
    let elsewhere = shop.at("other");
    elsewhere.git(&["init", "-q"]);
    elsewhere.save("summary: Two\ngotchas: By hand");
    let other = elsewhere.read(other_path).replace("By hand", text);
    shop.write(other_path, &other);
    shop.at("home/lib/utils");

    shop.brain(&["fold", "--join", "other", "--brain", "shop", "--yes"]).exits(0).never_says("Taken out");
    assert!(shop.read(BRAIN).contains(text));
    // The second undo joins them again.
    for _ in 0..3 {
        shop.brain(&["undo", "--brain", "shop", "--yes"]).exits(0).never_says("Taken out");
    }
    assert_eq!(shop.read(other_path), other);
}

#[test]
fn an_undo_puts_back_everything_but_a_removed_text() {
    let shop = Sandbox::new();
    shop.save("summary: One\nstate:\n  blockers: By hand");
    shop.edit("By hand", &format!("DB_PASSWORD=devpass123 on {HOST}"));
    let before = shop.read(BRAIN);
    shop.save("summary: Two\nstate:\n  blockers: The proxy");
    let other_project = shop.at("other");
    other_project.git(&["init", "-q"]);
    other_project.json(&["redact", HOST, "--yes"]);
    shop.json(&["undo", "--yes"]);
    assert_eq!(shop.read(BRAIN), before.replace(HOST, "[redacted]"));
}

#[test]
fn redacting_a_word_of_the_brains_name_breaks_no_link_or_pending_file() {
    let shop = Sandbox::new();
    shop.save_days(1..=12);
    shop.json(&["compact", "--yes"]);
    shop.write(".agents/project-brain/config.yaml", "team_mode: true");
    shop.save("summary: Work for the shop");
    shop.brain(&["redact", "shop", "--yes"]).exits(0).says("`git mv` renames");
    shop.brain(&["check"]).exits(0);
    let summaries = shop.texts("sessions");
    assert_eq!((summaries.len(), summaries[0].as_str()), (13, "Work for the [redacted]"));
}

#[test]
fn redact_names_the_staged_copy_and_other_worktrees() {
    let shop = Sandbox::new();
    shop.save_with(&format!("summary: On {HOST}"), &["--commit"]);
    shop.git(&["worktree", "add", "-q", "../tree"]);
    shop.brain(&["redact", HOST, "--yes"]).exits(0).says("still staged in .agents").says("still in another worktree");
}

#[test]
fn home_folders_and_other_projects_paths_do_not_enter_a_brain() {
    let shop = Sandbox::new();
    let home = shop.root.join("home").display().to_string();
    let bank = shop.at("bank");
    bank.git(&["init", "-q"]);
    let text = format!(
        "{home}/clients/acme/auth.py, {}/db.go, {home}/.npmrc and {}/src/a.rs",
        bank.dir.display(),
        shop.dir.display()
    );
    let expected = "[elsewhere]/auth.py, [elsewhere]/db.go, ~/.npmrc and src/a.rs";

    Claude::start(&shop, "chat", "2026-01-01T10:00:00Z")
        .user("Reuse it")
        .reply(&format!("I decided to use {text} because it works."));
    shop.json(&["review", "--yes"]);
    assert!(shop.texts("decisions")[0].contains(expected), "{:?}", shop.texts("decisions"));
    shop.brain(&["save", "-m", &text, "--file", &format!("{home}/work/x/y.rs"), "--yes"])
        .exits(0)
        .says("another project");
    assert_eq!(shop.texts("sessions")[0], expected);
    shop.write(
        ".agents/project-brain/pending/hand.md",
        format!("### Session — 2026-01-30\n\n**Summary**: See {text}\n"),
    );
    shop.json(&["fold"]);
    assert!(!shop.read(BRAIN).contains(shop.root.to_str().unwrap()));
}

#[test]
fn only_a_certain_secret_is_looked_for_in_other_fields() {
    let shop = Sandbox::new();
    let record = json!({
        "summary": "Renamed swordfish; it was Xk29dkQ7pLm4",
        "gotchas": ["Set DB_PASSWORD=swordfish", "Use postgres://app:Xk29dkQ7pLm4@db/shop"],
        "files": ["src/swordfish.py"],
    });
    shop.save(&record.to_string());
    let session = &shop.load()["sessions"][0];
    assert_eq!(
        [&session["summary"], &session["files"][0]["path"]],
        ["Renamed swordfish; it was [redacted]", "src/swordfish.py"]
    );
    assert_eq!(shop.texts("gotchas")[0], "Set DB_PASSWORD=[redacted]");
}

#[test]
fn no_checkpoint_keeps_the_words_or_folder_of_a_forgotten_session() {
    let shop = Sandbox::new();
    let project = shop.at("quokka-works");
    let mut chat = Claude::start(&project, "chat", "");
    chat.branch = "wombat-branch".into();
    chat.user("Hello");
    // Claude Code opens a file with the summaries of other conversations.
    Claude::start(&shop, "kept", "")
        .append(jsonl(&[json!({"type": "summary", "summary": "Numbat title", "leafUuid": "chat-1"})]))
        .user("Hi");
    project.json(&["forget", "--project", "--yes"]);
    chat.user("Again");
    assert_eq!(column(&shop.json(&["sessions", "--all"])["sessions"], "id"), ["kept"]);
    for text in ["wombat", "Numbat", "quokka"] {
        assert!(!shop.sidecar_holds(text), "{text}");
    }
}

#[test]
fn a_session_whose_folder_is_redacted_still_grows_and_stays_in_its_own_project() {
    let shop = Sandbox::plain();
    shop.configure("redact: ['client-[a-z]+']");
    let [north, south] = ["client-north", "client-south"].map(|name| shop.at(name));
    let mut chat = Claude::start(&north, "north", "");
    chat.user("Tune the kiln").edit("src/kiln.rs");
    Claude::start(&south, "south", "").user("Tune the kiln");
    assert_eq!(north.found("kiln", "session"), ["north"]);
    chat.run("make", Ok("glaze warning")).reply("It is tuned");
    assert_eq!(column(&north.json(&["sessions", "--file", "src/kiln.rs"])["sessions"], "messages"), ["2"]);
    assert_eq!(north.hits(&["glaze", "--raw"])[0]["session"], "north");
    assert!(!shop.sidecar_holds("client-"));
}

#[test]
fn what_an_llm_wrote_goes_only_with_its_own_session() {
    let shop = Sandbox::new();
    let server = Server::start(|request| {
        let topic = if request.body.to_string().contains("kiln") { "kiln" } else { "glaze" };
        (
            200,
            vec![],
            json!({"choices": [{"message": {"content": format!("Paid {topic} text at {HOST}")}}]}).to_string(),
        )
    });
    let settings =
        format!("chat: {{url: {}, model: m}}\nsession: {{summarize_after: 1, retention_days: 30}}", server.url);
    shop.configure(&settings);
    let days_ago = |days| (chrono::Utc::now() - chrono::Duration::days(days)).to_rfc3339();
    Claude::start(&shop, "older", &days_ago(5)).user("Fix the kiln");
    Claude::start(&shop, "newer", &days_ago(1)).user("Mix the glaze");
    shop.json(&["index", "--embed"]);

    shop.write("../home/.config/brain/prices.json", r#"{"models": {"m": {"input": 1, "output": 1}}}"#);
    shop.json(&["redact", HOST, "--yes"]);
    shop.brain(&["show", "older"]).says("Paid kiln text at [redacted]");
    shop.configure(&settings.replace("30", "3"));
    shop.brain(&["show", "newer"]).says("Paid glaze text");
    assert!(!shop.sidecar_holds("Paid kiln"));
    shop.json(&["forget", "newer", "--yes"]);
    assert!(!shop.sidecar_holds("Paid glaze"));
    assert_eq!(server.requests.lock().unwrap().len(), 2);
}
