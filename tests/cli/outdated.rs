//! Every front end marks an item that the code has outdated, or that another clashes with, and ranks the former last.

use serde_json::json;

use crate::agreement::{Answer, all_say, briefings, none_says, page, tool_text};
use crate::sandbox::{Sandbox, column};

const OUTDATED: &str = "Read the ledger in src/ledger.py with `parse_row`";
const HOLDS: &str = "Round the ledger in src/ledger.py with `round_cents`";
const REASON: &str = "parse_row";

fn code(reader: &str) -> String {
    format!(
        "def {reader}(line):\n    return line.split(',')\n\n\ndef round_cents(amount):\n    return round(amount, 2)\n"
    )
}

/// Its newer decision names a function that a later commit has renamed.
fn refactored_shop() -> Sandbox {
    let shop = Sandbox::new();
    shop.write("src/ledger.py", code("parse_row"));
    shop.commit("Add the ledger");
    shop.save(&format!("summary: Built the importer\ndecisions:\n- '{HOLDS}'\n- '{OUTDATED}'"));
    shop.commit("Save");
    shop.write("src/ledger.py", code("read_row"));
    shop.commit("Rename the reader");
    shop.json(&["index"]);
    shop.json(&["load"]);
    shop
}

/// What each front end says when it is asked about the ledger.
fn answers(shop: &Sandbox) -> Vec<Answer> {
    let out = |args: &[&str]| shop.brain(args).exits(0).out;
    let asked = json!({"prompt": "ledger.py in src: read the ledger, and round the ledger"});
    let read = json!({"tool_name": "Read", "tool_input": {"file_path": "src/ledger.py"}});
    let mut answers = briefings(shop);
    answers.extend([
        Answer { from: "search", text: out(&["search", "ledger"]) },
        Answer { from: "why", text: out(&["why", "src/ledger.py"]) },
        Answer { from: "decisions", text: out(&["decisions"]) },
        Answer { from: "context", text: out(&["context"]) },
        Answer { from: "search_sessions", text: tool_text(shop, "search_sessions", json!({"query": "ledger"})) },
        Answer { from: "the why tool", text: tool_text(shop, "why", json!({"subject": "src/ledger.py"})) },
        Answer { from: "get_session_history", text: tool_text(shop, "get_session_history", json!({})) },
        Answer { from: "the prompt hook", text: shop.hook("prompt", "UserPromptSubmit", "one", asked).unwrap() },
        Answer { from: "the tool hook", text: shop.hook("tool", "PostToolUse", "two", read).unwrap() },
        Answer { from: "the front page", text: page(shop, "") },
        Answer { from: "the search page", text: page(shop, "search?q=ledger") },
    ]);
    answers
}

#[test]
fn an_outdated_item_is_marked_with_the_reason_and_comes_after_one_that_holds() {
    let shop = refactored_shop();
    let commit = shop.git(&["rev-parse", "--short=7", "HEAD"]);
    let mut answers = answers(&shop);
    for Answer { from, text } in &answers {
        assert!(text.find("round_cents").expect(from) < text.find(REASON).expect(from), "{from}:\n{text}");
    }
    answers.push(Answer { from: "the brain's page", text: page(&shop, "brain") });
    for expected in ["outdated", &format!("was removed in {}", commit.trim()), "read_row"] {
        all_say(&answers, expected);
    }
    for Answer { from, text } in briefings(&shop) {
        assert!(text.lines().filter(|line| line.contains(REASON)).all(|line| line.contains("outdated")), "{from}");
    }
}

#[test]
fn nothing_is_marked_once_the_name_is_back_or_the_item_is_confirmed() {
    let shop = refactored_shop();
    let outdated = || shop.json(&["load"])["decisions"][1]["outdated"].as_array().unwrap().len();
    assert_eq!((outdated(), &shop.json(&["load"])["decisions"][0]["outdated"]), (1, &json!([])));
    shop.write("src/ledger.py", code("parse_row"));
    assert_eq!(outdated(), 0);
    shop.write("src/ledger.py", code("read_row"));
    shop.edit(&format!("| {OUTDATED} |"), &format!("| {OUTDATED} <!-- confirmed 2026-01-30: parse_row --> |"));
    none_says(&answers(&shop), "outdated");
}

#[test]
fn under_a_budget_or_a_limit_the_outdated_item_is_the_one_to_go() {
    let shop = refactored_shop();
    assert_eq!(column(&shop.hits(&["ledger", "--type", "decision", "--limit", "1"]), "text"), [HOLDS]);
    let whole = shop.brain(&["load"]).exits(0).out;
    let cut = shop.brain(&["load", "--budget", &(whole.chars().count() - 60).to_string()]).exits(0).out;
    assert!(cut.contains(HOLDS) && !cut.contains(OUTDATED), "{cut}");
}

#[test]
fn a_session_is_told_again_of_an_item_that_it_has_outdated_itself() {
    let shop = refactored_shop();
    shop.hook("start", "SessionStart", "own", json!({"source": "startup"})).unwrap();
    shop.write("src/ledger.py", code("read_row").replace("round_cents", "to_cents"));
    let told = shop.hook("prompt", "UserPromptSubmit", "own", json!({"prompt": "round the ledger in ledger.py"}));
    assert!(told.unwrap().contains("`round_cents` was removed in the working tree"));
}

#[test]
fn two_items_that_clash_are_both_marked_until_that_is_dismissed() {
    let shop = Sandbox::new();
    shop.save("summary: One\npatterns: Use Redis");
    shop.save("summary: Two\npatterns: Never use Redis");
    let mut answers = briefings(&shop);
    answers.push(Answer { from: "search", text: shop.brain(&["search", "redis"]).exits(0).out });
    answers.push(Answer { from: "why", text: shop.brain(&["why", "redis"]).exits(0).out });
    all_say(&answers, "clashes with \"Use Redis\"");
    all_say(&answers, "clashes with \"Never use Redis\"");
    assert!(page(&shop, "brain").contains("clashes with"));

    let mark = brain::document::Marks::of_agreement("Never use Redis", "Use Redis").markdown();
    shop.edit("- Never use Redis\n", &format!("- Never use Redis{mark}\n"));
    none_says(&briefings(&shop), "clash");
}

#[test]
fn an_item_reaches_the_files_that_it_is_about() {
    let shop = Sandbox::new();
    shop.write("src/billing/tax.rs", "");
    shop.save("summary: One\nfiles: []\ngotchas: Amounts are in cents");
    shop.edit("- Amounts are in cents\n", "- Amounts are in cents <!-- about: src/billing/** -->\n");
    assert_eq!(shop.json(&["load"])["gotchas"][0]["about"], json!(["src/billing/**"]));
    shop.brain(&["why", "src/billing/tax.rs"]).says("Amounts are in cents");
    let read = json!({"tool_name": "Read", "tool_input": {"file_path": "src/billing/tax.rs"}});
    assert!(shop.hook("tool", "PostToolUse", "one", read).unwrap().contains("Amounts are in cents"));
}

#[test]
fn the_clashes_of_a_long_brain_follow_its_edits() {
    let shop = Sandbox::new();
    let others: String = (0..20).map(|number| format!("- Topic{number} matters\n")).collect();
    shop.save(&format!("summary: One\npatterns:\n{others}- Use Redis\n- Never use Redis"));
    let clashes = || shop.json(&["load"])["patterns"][20]["clashes_with"].take();
    assert_eq!([clashes(), clashes()], [json!(["Never use Redis"]), json!(["Never use Redis"])]);
    shop.edit("- Never use Redis\n", "- Never use floats\n");
    assert_eq!(clashes(), json!([]));
}

#[test]
fn a_confirmation_at_the_end_of_a_line_is_for_the_sentence_that_has_its_name() {
    let shop = Sandbox::new();
    shop.write("src/ledger.py", code("parse_row"));
    shop.write("AGENTS.md", "Read with `parse_row`. Round with `round_cents`.\n");
    shop.commit("Add the ledger");
    shop.write("src/ledger.py", "\n");
    shop.commit("Empty it");
    for (confirmed, other) in [("parse_row", "round_cents"), ("round_cents", "parse_row")] {
        let mark = format!("<!-- confirmed 2026-01-30: {confirmed} -->");
        shop.write("AGENTS.md", format!("Read with `parse_row`. Round with `round_cents`. {mark}\n"));
        let problems = shop.json(&["check"])["problems"].take();
        let [message] = &column(&problems, "message")[..] else { panic!("{problems}") };
        assert!(message.contains(&format!("`{other}` was removed")), "{message}");
    }
}

#[test]
fn the_same_words_can_be_outdated_in_one_brain_and_hold_in_another() {
    let shop = refactored_shop();
    let confirmed = format!("| {OUTDATED} <!-- confirmed 2026-01-30: parse_row --> |");
    let copy = shop.read(crate::sandbox::BRAIN).replace(&format!("| {OUTDATED} |"), &confirmed);
    shop.write(".agents/project-brain/second.md", copy);
    let told = shop.hook("start", "SessionStart", "one", json!({})).unwrap();
    assert_eq!((told.matches(OUTDATED).count(), told.matches("[outdated]").count()), (2, 1), "{told}");
}

#[test]
fn the_earlier_text_of_a_corrected_decision_is_not_given_as_one() {
    let shop = refactored_shop();
    shop.json(&["tidy", "--edit", "parse_row", "--yes"]);
    for command in [&["load"][..], &["decisions"], &["context"], &["search", "ledger"]] {
        shop.brain(command).says("read_row").never_says("parse_row");
    }
}

#[test]
fn a_reviewer_is_told_of_a_new_item_that_the_base_has_made_false_meanwhile() {
    let shop = Sandbox::new();
    shop.write("src/ledger.py", code("parse_row"));
    shop.save("summary: First");
    shop.commit("Add the ledger");
    shop.git(&["switch", "-qc", "notes"]);
    shop.save(&format!("summary: Second\ngotchas: '{OUTDATED}'"));
    shop.commit("Save");
    shop.brain(&["check", "--base", "main"]).never_says("parse_row");
    shop.git(&["switch", "-q", "main"]);
    shop.write("src/ledger.py", code("read_row"));
    shop.commit("Rename the reader");
    shop.git(&["switch", "-q", "notes"]);
    shop.brain(&["check", "--base", "main"]).says("Meanwhile main removes `parse_row`, which a gotcha names");
    shop.brain(&["diff", "main...notes"]).says("Meanwhile the base removes `parse_row`");
}

#[test]
fn a_brain_in_free_form_is_checked_like_any_notes() {
    let shop = Sandbox::new();
    shop.write("src/ledger.py", code("parse_row"));
    shop.write(crate::sandbox::BRAIN, "# Notes\n\n- Read rows with `parse_row`\n");
    shop.commit("Add the ledger");
    shop.write("src/ledger.py", code("read_row"));
    shop.brain(&["check"]).says("shop.md:3").says("`parse_row` was removed");
}

#[test]
fn a_pattern_in_a_table_of_two_columns_can_be_corrected() {
    let shop = Sandbox::new();
    shop.write("src/ledger.py", code("parse_row"));
    shop.save("summary: First\npatterns: Stand-in");
    shop.edit("- Stand-in\n", "| Pattern | Why |\n|---|---|\n| Read with parse_row | Checked |\n");
    shop.commit("Add the ledger");
    shop.write("src/ledger.py", code("read_row"));
    shop.json(&["tidy", "--edit", "parse_row", "--yes"]);
    shop.brain(&["load"]).says("- Read with read_row — Checked").never_says("outdated");
}
