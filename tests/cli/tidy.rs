//! `brain tidy`: its findings, its flags, its keys and its MCP tool.

use serde_json::{Value, json};

use crate::mcp::Client;
use crate::sandbox::{BRAIN, Sandbox, column};

const PENDING: &str = ".agents/project-brain/pending";
const CODE: &str = "pub const LEEWAY: u64 = 30;\n\npub fn parse_row(line: &str) -> Vec<String> {\n    \
    line.split(',').map(String::from).collect()\n}\n";

/// A brain with two outdated items, a clash, a repeat and a finished step, in that order.
fn untidy() -> Sandbox {
    let shop = Sandbox::new();
    shop.write("src/rows.rs", CODE);
    shop.commit("Begin");
    shop.save(
        "summary: Began\nended: 2026-01-01T10:00:00Z\n\
         decisions:\n- {text: Read rows with `parse_row`, rationale: It checks the header}\n\
         - {text: Use sqlx for queries, rationale: It is async}\n\
         gotchas: ['`LEEWAY` is 30 seconds']\npatterns: [Use Redis]\nnext_steps: [Add retries to the uploader, Ship]",
    );
    shop.edit(
        "- Use Redis\n",
        "- Use Redis\n- Never use Redis\n- For queries, use sqlx <!-- pinned --> <!-- about: db/** -->\n",
    );
    shop.commit("Save");
    shop.write("src/rows.rs", CODE.replace("30", "5").replace("parse_row", "read_row"));
    shop.commit("Added uploader retries");
    shop
}

fn in_team_mode(shop: Sandbox) -> Sandbox {
    shop.write(".agents/project-brain/config.yaml", "team_mode: true");
    shop.commit("Team mode");
    shop
}

impl Sandbox {
    fn findings(&self) -> Value {
        self.json(&["tidy"])["findings"].take()
    }

    fn kinds_found(&self) -> Vec<String> {
        column(&self.findings(), "kind")
    }

    #[track_caller]
    fn tidy(&self, flags: &[&str]) {
        self.brain(&[&["tidy", "--yes"], flags].concat()).exits(0);
    }

    fn on_day(&self, day: &str) -> Sandbox {
        let mut shop = self.clone();
        shop.variables.push(("BRAIN_NOW", format!("{day}T12:00:00Z").into()));
        shop
    }
}

#[test]
fn without_flags_or_a_terminal_it_only_lists() {
    let shop = untidy();
    let findings = shop.findings();
    assert_eq!(column(&findings, "kind"), ["outdated", "outdated", "clash", "repeated", "finished"]);
    assert_eq!(findings[0]["suggestion"]["text"], "Read rows with `read_row`");
    assert_eq!(findings[1]["suggestion"]["text"], "`LEEWAY` is 5 seconds");
    assert_eq!(findings[2]["actions"], json!(["merge", "edit", "retire", "dismiss"]));
    shop.brain(&["tidy"]).exits(0).says(findings[0]["id"].as_str().unwrap()).says("5 findings");
    shop.brain(&["tidy", "--yes"]).exits(0);
    shop.brain(&["tidy", "--pin", "Never use Redis"]).exits(3);
    shop.brain(&["tidy", "--pin", "Never use Redis", "--dry-run"]).exits(0).says("+- Never use Redis <!-- pinned -->");
    assert_eq!(shop.git(&["status", "--short"]), "");
}

#[test]
fn flags_settle_every_finding_in_one_write_that_can_be_undone() {
    for shop in [untidy(), in_team_mode(untidy())] {
        let ids = column(&shop.findings(), "id");
        let first_of_clash = format!("{}.1", ids[2]);
        shop.tidy(&[
            "--edit",
            &ids[0],
            "--edit",
            &ids[1],
            "--retire",
            &first_of_clash,
            "--merge",
            &ids[3],
            "--retire",
            &ids[4],
        ]);
        assert_eq!(shop.git(&["status", "--short", "-uall"]).lines().count(), 1);
        assert_eq!(shop.findings(), json!([]));

        let brain = shop.load();
        assert_eq!(column(&brain["decisions"], "text"), ["Read rows with `read_row`", "Use sqlx for queries"]);
        assert_eq!(brain["decisions"][1]["pinned"], true);
        assert_eq!(brain["decisions"][1]["about"], json!(["db/**"]));
        assert_eq!(column(&brain["retired"], "replaced_by"), ["Never use Redis", "Use sqlx for queries"]);
        assert_eq!(shop.texts("next_steps"), ["Ship"]);
        assert_eq!(shop.texts("sessions"), ["Began"]);
        shop.brain(&["load"]).exits(0).never_says("parse_row");
        assert_eq!(shop.json(&["why", "read_row"])["items"][0]["session"], "20260101-1000");

        shop.brain(&["undo"]).exits(0);
        assert_eq!(shop.git(&["status", "--short"]), "");
    }
}

#[test]
fn what_was_dismissed_stays_away_from_the_team_until_something_new_happens() {
    let shop = untidy();
    shop.write("AGENTS.md", "# Rules\n\nBe kind. Never use sqlx for queries.\n");
    assert!(shop.kinds_found().contains(&"source-clash".to_owned()));
    let ids = column(&shop.findings(), "id");
    shop.tidy(&Vec::from_iter(ids.iter().flat_map(|id| ["--dismiss", id])));
    shop.commit("Tidy");

    shop.git(&["clone", "-q", ".", "../copy"]);
    let copy = shop.at("copy");
    assert_eq!(copy.findings(), json!([]));
    copy.brain(&["check", "--strict"]).exits(0);
    copy.commit("Finish the uploader retries");
    assert_eq!(copy.kinds_found(), ["finished"]);
}

#[test]
fn a_merge_keeps_both_reasons_and_joins_exact_copies() {
    let shop = untidy();
    shop.tidy(&["--merge", "Use sqlx for queries", "Read rows"]);
    assert_eq!(column(&shop.load()["decisions"], "rationale"), ["It is async; It checks the header"]);
    shop.edit("- Never use Redis\n", "- use `Redis` <!-- pinned -->\n");
    shop.tidy(&["--merge", "Use Redis"]);
    let patterns = &shop.load()["patterns"];
    assert_eq!(column(patterns, "text"), ["Use Redis", "For queries, use sqlx"]);
    assert_eq!(patterns[0]["pinned"], true);
}

#[test]
fn a_request_that_cannot_be_met_says_why_and_writes_nothing() {
    let shop = untidy();
    let ids = column(&shop.findings(), "id");
    let cases: [(&[&str], &str); 9] = [
        (&["--retire", &ids[2]], "is a pair"),
        (&["--confirm", "0a0a0a"], "no finding 0a0a0a"),
        (&["--pin", "Redis"], "matches 2 live items"),
        (&["--pin", "Ship"], "is a step"),
        (&["--dismiss", "Ship"], "no finding about"),
        (&["--edit", "Use Redis", " "], "no new text"),
        (&["--edit", "Use Redis", "Use Valkey", "It is free"], "no reason of its own"),
        (&["--about", "Use Redis", "a --> b"], "no path"),
        (&["--merge", "Use Redis", "Never use", "--merge", "Never use", "Use Redis"], "an item that it replaces"),
    ];
    for (flags, complaint) in cases {
        shop.brain(&[&["tidy", "--yes", "--confirm", &ids[0]], flags].concat()).exits(1).says(complaint);
    }
    assert_eq!(shop.git(&["status", "--short"]), "");
}

#[test]
fn a_part_of_a_text_names_a_step_only_if_no_item_has_it() {
    let shop = Sandbox::new();
    shop.save("summary: Began\ngotchas: [Redis is slow, Redis needs a key]\nnext_steps: [Upgrade Redis, Upgrade Rust]");
    shop.brain(&["tidy", "--yes", "--retire", "Redis"]).exits(1).says("matches 2 live items");
    shop.brain(&["tidy", "--yes", "--retire", "Upgrade"]).exits(1).says("matches 2 steps");
    shop.tidy(&["--retire", "Rust"]);
    assert_eq!(shop.texts("next_steps"), ["Upgrade Redis"]);
}

#[test]
fn an_item_and_a_step_with_one_text_are_edited_apart() {
    for shop in [untidy(), in_team_mode(untidy())] {
        let text = "Add retries to the uploader";
        shop.edit("- Use Redis\n", &format!("- {text}\n"));
        shop.tidy(&["--edit", text, "Uploads are retried"]);
        assert_eq!(shop.texts("next_steps")[0], text);
        shop.brain(&["undo"]).exits(0);
        let step = column(&shop.findings(), "id").pop().unwrap();
        shop.tidy(&["--edit", &step, "Tune the retries"]);
        assert_eq!(shop.texts("next_steps")[0], "Tune the retries");
        assert_eq!(shop.texts("patterns")[0], text);
    }
}

/// A brain whose one gotcha was true of the code `before`, which is now `after`.
fn outdated_by(gotcha: &str, before: &str, after: &str) -> Sandbox {
    let shop = Sandbox::new();
    shop.write("src/rows.rs", before);
    shop.commit("Begin");
    shop.save(&json!({"summary": "Began", "gotchas": [gotcha]}).to_string());
    shop.commit("Save");
    shop.write("src/rows.rs", after);
    shop.commit("Change");
    assert_eq!(shop.kinds_found(), ["outdated"]);
    shop
}

fn half_mendable() -> Sandbox {
    let before = format!("{CODE}\npub fn lock_all() {{}}\n");
    outdated_by("Call `parse_row` after `lock_all`", &before, &CODE.replace("parse_row", "read_row"))
}

#[test]
fn a_corrected_value_is_still_checked() {
    let code = |seconds: u32| format!("const LEEWAY: Duration = Duration::from_secs({seconds});\n");
    let edit = ["--edit", "Tolerance", "Tolerance is 5 seconds (`LEEWAY`)"];
    let confirm = ["--confirm", "Tolerance"];
    let both = [&edit[..], &confirm[..]].concat();
    let histories: [&[&[&str]]; 3] = [&[&edit], &[&confirm, &edit], &[&both]];
    for runs in histories {
        let shop = outdated_by("Tolerance is 30 seconds (`LEEWAY`)", &code(30), &code(5));
        for flags in runs {
            shop.tidy(flags);
            shop.commit("Tidy");
        }
        assert_eq!(shop.findings(), json!([]));
        shop.write("src/rows.rs", code(99));
        shop.commit("Wait longer");
        assert_eq!(shop.kinds_found(), ["outdated"], "{runs:?}");
    }
}

#[test]
fn a_corrected_value_that_starts_the_old_one_is_still_checked() {
    let code = |size: u32| format!("const POOL_SIZE: u32 = {size};\n");
    let shop = outdated_by("`POOL_SIZE` is 10", &code(10), &code(1));
    shop.tidy(&["--edit", "POOL_SIZE"]);
    shop.commit("Tidy");
    assert_eq!(shop.findings(), json!([]));
    shop.write("src/rows.rs", code(7));
    assert_eq!(shop.findings()[0]["suggestion"]["text"], "`POOL_SIZE` is 7");
}

#[test]
fn a_secret_or_long_value_is_not_suggested() {
    let long = "many ".repeat(22);
    for (name, value) in [("DB_PASSWORD", "vq8Zk2Lw9XbT4mNp"), ("DB_BANNER", &long)] {
        let code = |value: &str| format!("const {name}: &str = \"{value}\";\n");
        let shop = outdated_by(&format!("In the sandbox `{name}` is \"test\""), &code("test"), &code(value));
        assert_eq!(shop.findings()[0]["suggestion"], Value::Null);
        shop.brain(&["tidy", "--yes", "--edit", "sandbox"]).exits(1).says("no new text");
    }
}

#[test]
fn a_suggestion_that_leaves_a_lapse_is_not_taken_unread() {
    let shop = half_mendable();
    shop.brain(&["tidy", "--yes", "--edit", "Call"]).exits(1).says("unmended: `lock_all` was removed");
    assert_eq!(shop.git(&["status", "--short"]), "");
    shop.tidy(&["--edit", "Call", "Call `read_row`, now that `lock_all` is gone"]);
    assert!(shop.read(BRAIN).contains(": lock_all -->"));
    assert_eq!(shop.findings(), json!([]));
}

#[test]
fn a_merge_does_not_confirm_the_item_that_stays() {
    let merge = ["--merge", "LEEWAY", "Use Redis"];
    let reword = ["--edit", "Use Redis", "`LEEWAY` is 30 seconds"];
    for flags in [merge, reword] {
        let shop = untidy();
        shop.tidy(&["--confirm", "Use Redis"]);
        shop.tidy(&flags);
        shop.commit("Tidy");
        assert_eq!(shop.kinds_found()[..2], ["outdated", "outdated"]);
    }
}

#[test]
fn retiring_one_of_two_exact_copies_keeps_the_other() {
    let shop = untidy();
    shop.edit("- Never use Redis\n- For queries, use sqlx", "- Use Redis");
    let id = column(&shop.findings(), "id").remove(2);
    shop.tidy(&["--retire", &format!("{id}.2")]);
    assert_eq!(shop.texts("patterns"), ["Use Redis"]);
}

#[test]
fn a_dismissed_pair_returns_when_either_item_is_reworded() {
    for (old, new) in [("- Use Redis", "- Always use Redis"), ("- Never use Redis", "- Do not use Redis")] {
        let shop = untidy();
        let is_raised = || shop.kinds_found().contains(&"clash".to_owned());
        shop.tidy(&["--dismiss", "Use Redis"]);
        assert!(!is_raised());
        shop.edit(old, new);
        assert!(is_raised(), "{new}");
    }
}

#[test]
fn a_secret_in_an_edit_is_written_nowhere() {
    for shop in [untidy(), in_team_mode(untidy())] {
        let text = "Use redis://:hunter22@db";
        let flags = ["tidy", "--yes", "--json", "--edit", "Use Redis", text, "--retire", "Never use", text];
        shop.brain(&flags).exits(0).never_says("hunter22");
        assert!(shop.files_holding("hunter22").is_empty());
    }
}

#[test]
fn a_step_is_finished_by_a_tick_or_by_a_later_session() {
    let shop = Sandbox::new();
    shop.save("summary: Old\nended: 2026-01-01\nprogress: [Rotated the signing keys]");
    shop.save(
        "summary: Plan\nended: 2026-01-02\nnext_steps: [Rotate the signing keys, Fix the login loop, Port the CLI]",
    );
    assert_eq!(shop.findings(), json!([]));
    shop.save("summary: Work\nended: 2026-01-03\nissues: [{title: Fixed login loop, status: resolved}]");
    shop.edit("3. Port the CLI", "3. [x] Port the CLI");
    let ids = column(&shop.findings(), "id");
    shop.tidy(&["--retire", &ids[0], "--retire", &ids[1]]);
    assert_eq!(shop.texts("next_steps"), ["Rotate the signing keys"]);
}

#[test]
fn an_item_is_unused_only_if_briefings_left_it_out_and_nothing_called_for_it() {
    let shop = Sandbox::new();
    let long = |topic: &str| format!("{topic} {}", format!("{topic}s ").repeat(2000));
    let gotchas = ["Kilns crack".to_owned(), long("Glaze"), long("Wheel"), long("Slip")];
    shop.save(&json!({"summary": "Began", "ended": "2025-01-01", "gotchas": gotchas}).to_string());
    for day in 1..=30 {
        let shop = shop.on_day(&format!("2026-01-{day:02}"));
        if day == 30 {
            assert_eq!(shop.findings(), json!([]));
            shop.brain(&["search", "wheel"]).exits(0);
            shop.hook("prompt", "UserPromptSubmit", "asks", json!({"prompt": "why do the kilns crack"})).unwrap();
            shop.brain(&["why", "slip"]).exits(0);
        }
        shop.hook("start", "SessionStart", &format!("day-{day}"), json!({"source": "startup"})).unwrap();
    }
    let later = shop.on_day("2026-12-01");
    assert_eq!(later.kinds_found(), ["unused"]);
    assert!(later.findings()[0]["items"][0]["text"].as_str().unwrap().starts_with("Glaze"));
    assert!(shop.files_holding("Glaze").iter().all(|path| !path.to_string_lossy().contains("shown")));
    later.tidy(&["--confirm", "Glaze"]);
    assert_eq!(later.findings(), json!([]));
    assert_eq!(shop.on_day("2027-07-01").kinds_found(), ["unused"]);
}

/// Runs `tidy` with `ours` on main and with `theirs` on a branch, and merges the two.
fn on_two_branches(shop: &Sandbox, ours: &[&str], theirs: &[&str]) -> i32 {
    shop.git(&["switch", "-qc", "side"]);
    shop.on_day("2026-02-02").tidy(theirs);
    shop.commit("Theirs");
    shop.git(&["switch", "-q", "main"]);
    shop.on_day("2026-02-01").tidy(ours);
    shop.commit("Ours");
    shop.try_git(&["merge", "--no-edit", "side"]).code
}

#[test]
fn two_branches_that_keep_different_sides_of_a_clash_do_not_lose_both() {
    for shop in [untidy(), in_team_mode(untidy())] {
        let id = column(&shop.findings(), "id").remove(2);
        assert_eq!(on_two_branches(&shop, &["--retire", &format!("{id}.1")], &["--retire", &format!("{id}.2")]), 0);
        assert!(shop.texts("patterns").contains(&"Never use Redis".to_owned()));
    }
}

#[test]
fn two_pending_rewordings_of_one_item_are_both_kept_and_reported() {
    let shop = in_team_mode(untidy());
    on_two_branches(&shop, &["--edit", "Use Redis", "Use Valkey"], &["--edit", "Use Redis", "Use Dragonfly"]);
    shop.write(&format!("{PENDING}/mine.md"), "### Session — 2026-03-01\n\n**Amend**:\n- Use Reddis — pin\n");
    shop.brain(&["check"]).exits(0).says("was also reworded").says("mine.md:4").says("no item has");
    shop.brain(&["fold"]).exits(0).says("was also reworded");
    assert_eq!(shop.texts("patterns")[0], "Use Dragonfly");
    assert_eq!(shop.texts("retired"), ["Use Valkey"]);

    shop.git(&["checkout", "HEAD", "--", PENDING]);
    let folded = shop.read(BRAIN);
    shop.brain(&["fold"]).exits(0);
    assert_eq!(shop.read(BRAIN), folded);
}

#[test]
fn an_agent_lists_previews_and_confirms() {
    let shop = untidy();
    let client = Client::start(&shop);
    let findings = client.call("preview_tidy", json!({}))["findings"].take();
    assert_eq!(findings, shop.findings());
    let actions = json!({"actions": [
        {"action": "edit", "item": findings[0]["id"]},
        {"action": "retire", "item": "Use Redis", "reason": "It is gone"},
    ]});
    let stale = client.call("preview_tidy", actions.clone());
    assert_eq!(shop.git(&["status", "--short"]), "");
    shop.tidy(&["--pin", "LEEWAY"]);
    assert!(client.confirm(&stale).unwrap_err().contains("has changed since"));

    let preview = client.call("preview_tidy", actions);
    assert!(preview["diff"].as_str().unwrap().contains("read_row"));
    client.confirm(&preview).unwrap();
    assert!(client.confirm(&preview).is_err());
    assert_eq!(shop.kinds_found(), ["outdated", "repeated", "finished"]);
    let unknown = client.try_call("preview_tidy", json!({"actions": [{"action": "burn", "item": "LEEWAY"}]}));
    assert!(unknown.unwrap_err().contains("burn"));
}

#[cfg(unix)]
mod in_a_terminal {
    use super::*;
    use crate::prompts::Terminal;

    #[test]
    fn each_finding_takes_one_key() {
        let shop = untidy();
        let mut terminal = Terminal::open(&shop, &["tidy"]);
        terminal.on("[1/5] outdated", "").on("q finish", "e").on("Text:", " only\r").on("Reason:", "\r");
        terminal.on("[2/5] outdated", "").on("q finish", "r").on("[3/5] clash", "").on("q finish", "b");
        terminal.on("[2/5] outdated", "").on("q finish", "c").on("q finish", "2").on("q finish", "m");
        terminal.on("[5/5] finished", "").on("q finish", "r").on("Go ahead?", "\r").exits(0);
        assert_eq!(shop.findings(), json!([]));
        assert_eq!(shop.texts("decisions")[0], "Read rows with `read_row` only");
        assert_eq!(shop.texts("retired"), ["Use Redis", "For queries, use sqlx"]);
    }

    #[test]
    fn what_the_suggestion_leaves_is_said_above_the_edit_line() {
        let shop = half_mendable();
        let mut terminal = Terminal::open(&shop, &["tidy"]);
        terminal.on("q finish", "e").on("Still to mend: `lock_all` was removed", "").on("Text:", " went\r");
        terminal.on("Go ahead?", "\r").exits(0);
        assert_eq!(shop.texts("gotchas"), ["Call `read_row` after `lock_all` went"]);
    }

    #[test]
    fn stopping_early_keeps_the_choices_so_far() {
        let shop = untidy();
        let mut terminal = Terminal::open(&shop, &["tidy"]);
        terminal.on("q finish", "ss").on("[3/5]", "").on("q finish", "e").on("edit 2nd", "1").on("Text:", "\r");
        terminal.on("That changes nothing", "").on("q finish", "q").on("nothing to change", "").exits(0);
        Terminal::open(&shop, &["tidy"]).on("q finish", "c").on("q finish", "q").on("Go ahead?", "n\r").exits(3);
        assert_eq!(shop.git(&["status", "--short"]), "");
        Terminal::open(&shop, &["tidy"]).on("q finish", "c").on("q finish", "\x03").on("Go ahead?", "\r").exits(0);
        assert_eq!(shop.kinds_found(), ["outdated", "clash", "repeated", "finished"]);
    }
}
