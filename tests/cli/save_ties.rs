//! What ties a save to the brain and the code: `about`, `replaces`, related items, dismissals and outdated items.

use serde_json::{Value, json};

use crate::mcp::Client;
#[cfg(unix)]
use crate::prompts::{DOWN, Terminal};
use crate::sandbox::{BRAIN, Sandbox, column};

const LEEWAY: &str = "`LEEWAY` = 5 seconds";
const TOLERANCE: &str = "Tolerance is 30 seconds";
const PARSE: &str = "Read every line with `parse_row`";
const PENDING: &str = ".agents/project-brain/pending";
const TOKEN: &str = concat!("ghp_", "Zk3vQ8mN2xR7tY4wB9cD1fG6hJ0lP5sA3eUi");

/// A committed project whose brain has these gotchas.
fn shop_with(gotchas: &[&str]) -> Sandbox {
    let shop = Sandbox::new();
    shop.write("src/rows.py", "def parse_row(line):\n    return line.split(',')\n");
    shop.commit("Code");
    shop.save(&json!({"summary": "First", "ended": "2026-01-01T10:00:00Z", "gotchas": gotchas}).to_string());
    shop.commit("Brain");
    shop
}

fn in_team_mode(shop: Sandbox) -> Sandbox {
    shop.brain(&["team-mode", "on"]).exits(0);
    shop.commit("Team mode");
    shop
}

fn rename_function(shop: &Sandbox) {
    shop.write("src/rows.py", "def read_row(line):\n    return line.split(',')\n");
}

fn preview(shop: &Sandbox, flags: &[&str]) -> Value {
    shop.json(&[&["save", "-m", "Work", "--dry-run"], flags].concat())
}

/// The items that a save would ask about as outdated.
fn outdated(shop: &Sandbox, flags: &[&str]) -> Vec<String> {
    let mut questions = preview(shop, flags)["questions"].take();
    questions.as_array_mut().unwrap().retain(|question| question["kind"] == "outdated");
    column(&questions, "old")
}

#[test]
fn about_is_stored_from_the_root_and_added_to_an_item_that_the_brain_has() {
    for shop in [shop_with(&[]), in_team_mode(shop_with(&[]))] {
        shop.write("src/tax/rates.py", "");
        let flags = ["--decision", "Round | once", "--about", "rows.py", "--about", "tax/*.py, a|b"];
        shop.at("shop/src").json(&[&["save", "-m", "One", "--ended", "2026-01-02", "--yes"], &flags[..]].concat());
        assert_eq!(shop.load()["decisions"][0]["about"], json!(["src/rows.py", "src/tax/*.py", "a|b"]));

        let again = "summary: Two\ndecisions: {text: Round | once, about: [src/rows.py, '`to_cents`']}";
        assert_eq!(shop.save(again)["status"], "saved");
        assert_eq!(shop.save(again)["status"], "unchanged");
        assert_eq!(shop.load()["decisions"][0]["about"], json!(["src/rows.py", "src/tax/*.py", "a|b", "to_cents"]));
    }
}

#[test]
fn about_is_redacted_and_shortened_in_the_draft_and_the_brain() {
    let shop = shop_with(&[]);
    let gone = shop.dir.join("src/gone.py");
    shop.brain(&["note", "--gotcha", "Rows may be empty", "--about", TOKEN, "--about", gone.to_str().unwrap()])
        .exits(0);
    assert!(shop.files_holding(TOKEN).is_empty());
    shop.json(&["save", "--yes"]);
    shop.save(&json!({"summary": "More", "patterns": {"text": "Trim cells", "about": [gone, TOKEN]}}).to_string());
    assert_eq!(shop.load()["gotchas"][0]["about"], json!(["[redacted]", "src/gone.py"]));
    assert_eq!(shop.load()["patterns"][0]["about"], json!(["src/gone.py", "[redacted]"]));
    assert!(shop.files_holding(TOKEN).is_empty());
}

#[test]
fn ties_that_cannot_be_kept_are_refused() {
    let shop = shop_with(&["Kilns crack", "Kilns smoke"]);
    let save = |flags: &[&str]| shop.brain(&[&["save", "-m", "Work", "--yes"], flags].concat());
    save(&["--gotcha", "A", "--about", "a --> b"]).exits(2).says("--about: \"a --> b\" cannot stand");
    shop.try_save("summary: a\ngotchas: {text: b, about: \"c\\nd\"}", &[]).exits(1).says("gotchas: item 1: about:");
    save(&["--about", "src"]).exits(2).says("needs an item");
    save(&["--gotcha", "A", "--pattern", "B", "--replaces", "crack"]).exits(2).says("exactly one");
    save(&["--gotcha", "A", "--replaces", "kilns"]).exits(1).says("matches 2 live items");
    shop.brain(&["note", "--gotcha", "A", "--replaces", "glaze"]).exits(1).says("replaces: No live");
    assert_eq!(shop.git(&["status", "--short"]), "");
}

#[test]
fn replaces_retires_without_a_question_and_a_rerun_adds_nothing() {
    for shop in [shop_with(&["Use Redis"]), in_team_mode(shop_with(&["Use Redis"]))] {
        let command = ["save", "-m", "Work", "--yes", "--decision", "Never use Redis", "--replaces", "redis"];
        let saved = shop.json(&command);
        assert_eq!((&saved["questions"], &saved["related"]), (&json!([]), &json!([])));
        assert_eq!(shop.json(&command)["status"], "unchanged");
        assert_eq!(shop.texts("decisions"), ["Never use Redis"]);
        assert_eq!(shop.texts("retired"), ["Use Redis"]);
        assert_eq!(shop.load()["retired"][0]["replaced_by"], "Never use Redis");
    }
}

#[test]
fn an_item_that_replaces_itself_gets_its_new_reason_once() {
    let shop = shop_with(&[]);
    shop.save("summary: One\ndecisions: {text: Use Redis, rationale: Known}");
    let record = "summary: Two\ndecisions: {text: Use Redis, rationale: Fast, replaces: Use Redis}";
    shop.save(record);
    assert_eq!(shop.save(record)["status"], "unchanged");
    assert_eq!(column(&shop.load()["decisions"], "rationale"), ["Fast"]);
}

#[test]
fn a_draft_states_the_lowest_version_that_it_needs_and_survives_a_rewording() {
    let shop = shop_with(&["Kilns crack"]);
    let version = || {
        let name = shop.list("../sidecar/drafts").into_iter().find(|name| name.ends_with(".json")).unwrap();
        serde_json::from_str::<Value>(&shop.read(&format!("../sidecar/drafts/{name}"))).unwrap()["version"].take()
    };
    shop.json(&["note", "--gotcha", "Glaze runs"]);
    assert_eq!(version(), 1);
    let noted = shop.json(&["note", "--gotcha", "Ovens hold", "--replaces", "Kilns crack"]);
    assert_eq!(noted["draft"]["gotchas"][1], json!({"text": "Ovens hold", "replaces": "Kilns crack"}));
    assert_eq!(version(), 2);

    shop.brain(&["save", "--yes"]).exits(0).says("Retired: Kilns crack (replaced by: Ovens hold)");
    shop.json(&["undo", "--yes"]);
    assert_eq!(version(), 2);
    shop.edit("Kilns crack", "Pots split");
    shop.brain(&["save", "--yes"]).exits(0).says("\"Ovens hold\" replaces nothing");
    assert_eq!(shop.texts("gotchas"), ["Pots split", "Glaze runs", "Ovens hold"]);
}

#[test]
fn related_items_share_words_code_or_a_unit() {
    let shop = shop_with(&[LEEWAY, PARSE, "Backups are kept for 30 days", "Invoices are rendered by the worker"]);
    let related = |text: &str| preview(&shop, &["--gotcha", text])["related"].take();
    assert_eq!(related(TOLERANCE), json!([{"new": TOLERANCE, "old": [LEEWAY]}]));
    assert_eq!(related("Invoices are rendered at night")[0]["old"], json!(["Invoices are rendered by the worker"]));
    assert_eq!(related("Icons follow the brand palette"), json!([]));
    assert_eq!(related(PARSE), json!([]));
    let by_scope = preview(&shop, &["--gotcha", "Quotes are not understood", "--about", "parse_row"]);
    assert_eq!(by_scope["related"][0]["old"], json!([PARSE]));

    shop.brain(&["save", "-m", "Work", "-n", "--gotcha", "Icons are blue"])
        .never_says("Related")
        .never_says("replaces");
    for consent in ["--dry-run", "--yes"] {
        let run = shop.brain(&["save", "-m", "Work", consent, "--gotcha", TOLERANCE]).exits(0);
        run.says(&format!("Related to \"{TOLERANCE}\":\n  - {LEEWAY}\n")).says("`replaces`");
    }
}

#[test]
fn a_unit_that_many_items_have_relates_nothing_and_three_items_are_the_most() {
    let subjects = ["Uploads", "Reports", "Locks", "Probes", "Mails"];
    let gotchas = subjects.map(|subject| format!("{subject} on the billing worker take 9 seconds"));
    let shop = shop_with(&gotchas.each_ref().map(String::as_str));
    assert_eq!(preview(&shop, &["--gotcha", "Toasts fade after 2s"])["related"], json!([]));
    let related = preview(&shop, &["--gotcha", "Locks on the billing worker are fair"])["related"].take();
    assert_eq!(related[0]["old"].as_array().unwrap().len(), 3);
    assert_eq!(related[0]["old"][0], gotchas[2]);
}

#[test]
fn what_is_quoted_from_the_brain_is_masked() {
    let shop = shop_with(&[PARSE]);
    shop.edit("with `parse_row`", &format!("with `parse_row` and {TOKEN}"));
    shop.commit("By hand");
    rename_function(&shop);
    for flags in [&["--json"][..], &["--on-outdated", "confirm"], &["--on-outdated", "retire"]] {
        let command = ["save", "-m", "Work", "-n", "--gotcha", "Read every line twice"];
        shop.brain(&[&command, flags].concat()).exits(0).says("`parse_row` and [redacted]").never_says(TOKEN);
    }
}

#[test]
fn a_dismissed_pair_is_never_warned_of_again() {
    for shop in [shop_with(&["Timeout is 30s"]), in_team_mode(shop_with(&["Timeout is 30s"]))] {
        let record = "summary: Work\ngotchas: Timeout is 300s\nended: 2026-01-02";
        let saved = shop.save_with(record, &["--on-contradiction", "dismiss"]);
        assert_eq!(column(&saved["questions"], "answer"), ["dismiss"]);
        shop.brain(&["check"]).exits(0).never_says("contradict");
        shop.brain(&["load"]).never_says("clash");
        // Whichever of the two comes back, the mark is found.
        for (day, text) in [(3, "Timeout is 30s"), (4, "Timeout is 300s")] {
            shop.save(&format!("summary: Without {text}\nretire: {text}\nended: 2026-01-0{day}T10:00:00Z"));
            let saved =
                shop.save(&format!("summary: Back to {text}\ngotchas: {text}\nended: 2026-01-0{day}T11:00:00Z"));
            assert_eq!(saved["questions"], json!([]));
        }
    }
    let shop = shop_with(&["Use sqlx for queries"]);
    shop.save_with("summary: Work\ngotchas: For queries, use sqlx", &["--on-similar", "dismiss"]);
    assert!(shop.read(BRAIN).contains("For queries, use sqlx <!-- agrees with "));
}

#[test]
fn an_outdated_item_is_kept_confirmed_or_retired() {
    for is_team in [false, true] {
        for answer in ["keep", "confirm", "retire"] {
            let shop = if is_team { in_team_mode(shop_with(&[PARSE])) } else { shop_with(&[PARSE]) };
            assert!(outdated(&shop, &[]).is_empty());
            rename_function(&shop);
            let flags = if answer == "keep" { vec![] } else { vec!["--on-outdated", answer] };
            let question = shop.save_with("summary: Work", &flags)["questions"][0].take();
            assert_eq!((&question["old"], &question["answer"]), (&json!(PARSE), &json!(answer)));
            assert!(question["reason"].as_str().unwrap().starts_with("`parse_row` was removed in the working tree"));
            assert_eq!(shop.save_with("summary: Work", &flags)["status"], "unchanged");
            assert_eq!(shop.list(PENDING).len(), usize::from(is_team));

            shop.commit("Rename");
            let brain = shop.load();
            match answer {
                "keep" => assert_ne!(brain["gotchas"][0]["outdated"], json!([])),
                "confirm" => assert_eq!(brain["gotchas"][0]["outdated"], json!([])),
                _ => assert_eq!(brain["retired"][0]["reason"], question["reason"]),
            }
        }
    }
}

#[test]
fn a_save_answers_for_its_branch_or_for_the_commits_since_the_last_one() {
    let shop = shop_with(&[PARSE]);
    shop.git(&["switch", "-qc", "side"]);
    rename_function(&shop);
    shop.commit("Rename");
    assert_eq!(outdated(&shop, &[]), [PARSE]);
    assert!(outdated(&shop, &["--retire", "parse_row"]).is_empty());
    assert!(outdated(&shop, &["--gotcha", "Call `read_row`", "--replaces", "parse_row"]).is_empty());

    shop.git(&["switch", "-q", "main"]);
    shop.git(&["merge", "-q", "side"]);
    assert_eq!(outdated(&shop, &[]), [PARSE]);
    shop.git(&["switch", "-qc", "other"]);
    shop.commit("Something else");
    assert!(outdated(&shop, &[]).is_empty());

    shop.git(&["switch", "-q", "main"]);
    shop.save("summary: Kept it");
    shop.commit("Brain");
    assert!(outdated(&shop, &[]).is_empty());
}

#[test]
fn a_last_save_without_a_commit_counts_by_its_time() {
    let shop = Sandbox::new();
    shop.write("src/rows.py", "def parse_row(line):\n    return line\n");
    shop.save(&json!({"summary": "First", "ended": "2020-01-01T10:00:00Z", "gotchas": PARSE}).to_string());
    shop.commit("All");
    rename_function(&shop);
    shop.commit("Rename");
    assert_eq!(outdated(&shop, &[]), [PARSE]);
}

#[test]
fn a_new_item_is_not_outdated_by_what_its_author_had_removed() {
    for branch in [None, Some("side")] {
        let shop = shop_with(&[]);
        if let Some(branch) = branch {
            shop.git(&["switch", "-qc", branch]);
            shop.commit("Began");
        }
        rename_function(&shop);
        let record = "summary: Work\ngotchas: Plugins call `parse_row` by name";
        shop.save(record);
        assert!(shop.read(BRAIN).contains(": parse_row -->"));
        assert_eq!(shop.save(record)["status"], "unchanged");
        shop.commit("Rename");
        assert_eq!(shop.load()["gotchas"][0]["outdated"], json!([]));
    }
}

#[test]
fn outdated_items_are_found_without_a_sidecar() {
    let shop = shop_with(&[PARSE]);
    std::fs::remove_dir_all(shop.root.join("sidecar")).unwrap();
    shop.write("../sidecar", "not a folder");
    rename_function(&shop);
    shop.save_with("summary: Work", &["--on-outdated", "retire"]);
    assert!(shop.read(BRAIN).contains("reason: `parse_row` was removed"));
}

#[test]
fn a_save_goes_on_when_history_cannot_be_read() {
    let shop = shop_with(&[PARSE]);
    let lost = shop.git(&["rev-parse", "HEAD"]);
    rename_function(&shop);
    shop.commit("Rename");
    std::fs::remove_file(shop.dir.join(".git/objects").join(&lost[..2]).join(&lost[2..])).unwrap();
    assert_eq!(shop.save("summary: Work")["status"], "saved");
}

#[test]
fn an_agent_sees_related_items_and_answers_for_outdated_ones() {
    let shop = shop_with(&[LEEWAY, PARSE, "Use Redis"]);
    rename_function(&shop);
    let client = Client::start(&shop);
    client.call("log_decision", json!({"decision": "Never use Redis", "replaces": "Use Redis", "about": "src/**"}));
    client.call("log_finding", json!({"text": "Cells are text", "kind": "pattern", "about": ["read_row"]}));
    let refusal = |arguments| client.try_call("log_finding", arguments).unwrap_err();
    assert!(refusal(json!({"text": "A", "kind": "progress", "about": "src"})).contains("Only a gotcha or a pattern"));
    assert!(refusal(json!({"text": "A", "kind": "gotcha", "replaces": "glaze"})).contains("No live"));

    let first = client.call("preview_save", json!({"summary": "Work", "gotchas": [TOLERANCE]}));
    assert_eq!(first["related"], json!([{"new": TOLERANCE, "old": [LEEWAY]}]));
    assert_eq!(column(&first["questions"], "kind"), ["outdated"]);
    assert_eq!(first["questions"][0]["choices"], json!(["keep", "confirm", "retire"]));
    let answers = json!([{"question": first["questions"][0]["id"], "answer": "confirm"}]);
    let gotchas = json!([{"text": TOLERANCE, "replaces": LEEWAY}]);
    let second = client.call("preview_save", json!({"summary": "Work", "gotchas": gotchas, "answers": answers}));
    client.confirm(&second).unwrap();

    let brain = shop.load();
    assert_eq!(column(&brain["retired"], "text"), ["Use Redis", LEEWAY]);
    assert_eq!(brain["decisions"][0]["about"], json!(["src/**"]));
    assert_eq!(brain["patterns"][0]["about"], json!(["read_row"]));
    assert_eq!(brain["gotchas"][0]["outdated"], json!([]));
}

#[cfg(unix)]
#[test]
fn in_a_terminal_a_number_retires_a_related_item() {
    let shop = shop_with(&[LEEWAY, "Pings go out every 2 seconds"]);
    let mut terminal = Terminal::open(&shop, &["save", "-m", "Work", "--gotcha", TOLERANCE]);
    terminal.on(&format!("1. {LEEWAY}"), "").on("Confirm?", "1\r");
    terminal.on(&format!("Retired: {LEEWAY} (replaced by: {TOLERANCE})"), "").on("Confirm?", "\r");
    terminal.on("1 retired item", "").exits(0);
    assert_eq!(shop.texts("retired"), [LEEWAY]);
}

#[cfg(unix)]
#[test]
fn in_a_terminal_many_outdated_items_take_one_answer() {
    let texts = ["Headers", "Footers", "Totals", "Blanks"].map(|subject| format!("{subject} pass through `parse_row`"));
    let shop = shop_with(&texts.each_ref().map(String::as_str));
    rename_function(&shop);
    let mut terminal = Terminal::open(&shop, &["save", "-m", "Work"]);
    terminal.on("these 4 items", "conf\r").on("Confirm?", "\r").on("4 confirmed items", "").exits(0);

    shop.json(&["undo", "--yes"]);
    let mut terminal = Terminal::open(&shop, &["save", "-m", "Work"]);
    terminal.on("these 4 items", "one\r").on("The gotcha 'Headers", &format!("{DOWN}{DOWN}\r"));
    terminal.skip(&["The gotcha 'Footers", "The gotcha 'Totals", "The gotcha 'Blanks", "Confirm?"]).exits(0);
    assert_eq!(shop.texts("retired"), texts[..1]);
}

#[cfg(unix)]
#[test]
fn a_review_shows_related_items_and_asks_about_outdated_ones() {
    let shop = shop_with(&[LEEWAY, PARSE]);
    rename_function(&shop);
    shop.json(&["note", "--session", "abc", "--gotcha", TOLERANCE]);
    let listed = shop.json(&["review", "abc", "--dry-run"])["sessions"][0].take();
    assert_eq!(listed["related"], json!([{"new": TOLERANCE, "old": [LEEWAY]}]));
    assert_eq!(column(&listed["questions"], "kind"), ["outdated"]);

    let mut terminal = Terminal::open(&shop, &["review", "abc"]);
    terminal.on("Save this to the brain?", "1\r").on("replaces:", "").on("Save this to the brain?", "\r");
    terminal.on("Does it still hold?", "ret\r").exits(0);
    assert_eq!(shop.texts("gotchas"), [TOLERANCE]);
}

#[test]
fn a_question_about_an_outdated_item_has_nothing_that_is_redacted() {
    let shop = shop_with(&[PARSE]);
    rename_function(&shop);
    shop.configure("redact: [parse]");
    let shown = preview(&shop, &[])["questions"].to_string();
    assert!(!shown.contains("parse"), "{shown}");
}

#[test]
fn a_confirmation_accepts_only_what_its_question_showed() {
    let shop = Sandbox::new();
    shop.write("src/rows.py", "def parse_row(): pass\n\ndef write_row(): pass\n");
    shop.save("summary: First\ngotchas: Call `parse_row` before `write_row`");
    shop.commit("Code");
    shop.write("src/rows.py", "def write_row(): pass\n");
    shop.commit("Drop the reader");
    shop.git(&["switch", "-qc", "work"]);
    shop.write("src/rows.py", "\n");
    let saved = shop.json(&["save", "-m", "Work", "--on-outdated", "confirm", "--yes"]);
    let reason = saved["questions"][0]["reason"].as_str().unwrap();
    assert!(reason.contains("parse_row") && reason.contains("write_row"), "{reason}");
}
