//! What `check` and `diff` say about items and `sources` files that the code has outdated.

use serde_json::{Value, json};

use crate::sandbox::{BRAIN, Run, Sandbox, column};

const CODE: &str = "const LEEWAY: u32 = 30;\n\nfn parse_row(line: &str) -> Vec<String> {\n    \
    line.split(',').map(str::to_owned).collect()\n}\n\nfn send_mail() {}\n";
const DECISION: &str = "Every import goes through `parse_row`";

fn with_code() -> Sandbox {
    let shop = Sandbox::new();
    shop.write("src/import.rs", CODE);
    shop.write("src/legacy.rs", "fn old_export() {}\n");
    shop.write("Makefile", "lint:\n\techo lint\n\ntest:\n\techo test\n");
    shop.commit("Start");
    shop
}

/// On the branch `work`, which has done nothing yet.
fn with_brain() -> Sandbox {
    let shop = with_code();
    shop.save(&format!(
        "summary: Imports\nended: 2026-01-01\ndecisions: [{{text: '{DECISION}', rationale: It handles quotes}}]\n\
         gotchas: ['`LEEWAY` is 30', 'Exports live in src/legacy.rs', 'Call `send_mail` last']"
    ));
    shop.commit("Save");
    shop.git(&["switch", "-qc", "work"]);
    shop
}

fn replace(shop: &Sandbox, path: &str, from: &str, to: &str) {
    let text = shop.read(path);
    assert!(text.contains(from), "no `{from}` in:\n{text}");
    shop.write(path, text.replace(from, to));
}

fn rename_function(shop: &Sandbox) {
    replace(shop, "src/import.rs", "parse_row", "read_row");
    shop.commit("Rename the parser");
}

fn on_main(shop: &Sandbox, work: impl FnOnce()) {
    shop.git(&["switch", "-q", "main"]);
    work();
    shop.commit("Work on main");
    shop.git(&["switch", "-q", "work"]);
}

fn problems(shop: &Sandbox, flags: &[&str]) -> Value {
    shop.json(&[&["check"], flags].concat())["problems"].clone()
}

/// The line that each problem points to.
fn lines(shop: &Sandbox) -> Vec<String> {
    let line = |problem: &Value| {
        let text = shop.read(problem["path"].as_str().unwrap());
        text.lines().nth(problem["line"].as_u64().unwrap() as usize - 1).unwrap().to_owned()
    };
    problems(shop, &[]).as_array().unwrap().iter().map(line).collect()
}

fn made_false(shop: &Sandbox, range: &str) -> Vec<String> {
    column(&shop.json(&["diff", range])["outdated"], "text")
}

#[test]
fn check_says_what_changed_where_and_what_to_do() {
    let shop = with_brain();
    shop.brain(&["check", "--strict"]).exits(0);
    replace(&shop, "src/import.rs", "= 30", "= 5");
    shop.git(&["rm", "-q", "src/legacy.rs"]);
    rename_function(&shop);
    let commit = shop.git(&["rev-parse", "--short=7", "HEAD"]);

    assert_eq!(column(&problems(&shop, &[]), "kind"), ["outdated", "outdated", "missing-path"]);
    let lines = lines(&shop);
    assert!(lines[0].contains(DECISION) && lines[1] == "- `LEEWAY` is 30", "{lines:?}");
    shop.brain(&["check"])
        .exits(0)
        .says(&format!("`parse_row` was removed in {commit}; probably now `read_row`"))
        .says(&format!("`LEEWAY` changed from 30 to 5 in {commit}"))
        .says("`brain tidy`");
    shop.brain(&["check", "--staged", "--strict"]).exits(0);
}

#[test]
fn a_path_that_the_repository_never_held_is_no_problem() {
    let shop = with_code();
    shop.save("summary: One\npatterns: ['Run pytest tests/path/to/test_file.py', 'Logs go to src/logs/']");
    shop.brain(&["check", "--strict"]).exits(0);
    shop.commit("Save");
    shop.brain(&["check", "--strict"]).exits(0);
}

#[test]
fn outside_git_only_a_path_that_the_brain_lists_can_be_missing() {
    let shop = Sandbox::plain();
    shop.write("src/a.rs", "");
    shop.save("summary: One\nkey_files: src/a.rs\npatterns: [Keep src/a.rs small, Run tests/path/to/test_file.py]");
    shop.write("AGENTS.md", "- See src/b.rs\n");
    std::fs::remove_file(shop.dir.join("src/a.rs")).unwrap();
    assert_eq!(column(&problems(&shop, &[]), "kind"), ["missing-path", "stale-key-file"]);
}

#[test]
fn a_reviewer_is_told_what_the_branch_made_false_though_the_brain_is_untouched() {
    let shop = with_brain();
    on_main(&shop, || replace(&shop, "src/import.rs", "= 30", "= 5"));
    shop.git(&["merge", "-q", "main"]);
    rename_function(&shop);

    let found = problems(&shop, &["--base", "main"]);
    assert_eq!(column(&found, "by_branch"), ["true", "null"]);
    let phrase = "removes `parse_row`, which decision 1 names";
    shop.brain(&["check", "--base", "main"]).says(&format!("This branch {phrase}")).says("2 warnings (1 for");
    for revisions in [&["main"][..], &["main...HEAD"], &["main..work"], &["main", "work"]] {
        for format in ["text", "markdown"] {
            let run = shop.brain(&[&["diff", "--format", format], revisions].concat()).exits(0);
            run.says(phrase)
                .says(DECISION)
                .says("probably now `read_row`")
                .never_says("LEEWAY")
                .never_says("not changed");
        }
    }
    let lapse = &shop.json(&["diff", "main...HEAD"])["outdated"][0]["lapses"][0];
    assert_eq!([&lapse["name"], &lapse["replacement"]], [&json!("parse_row"), &json!("read_row")]);
    assert_eq!(lapse["commit"], shop.git(&["rev-parse", "HEAD"]));

    shop.brain(&["diff"]).says("has not changed");
    replace(&shop, "src/import.rs", "fn send_mail() {}", "");
    assert_eq!(made_false(&shop, "HEAD"), ["Call `send_mail` last"]);
    assert_eq!(made_false(&shop, "main...HEAD"), [DECISION]);
}

#[test]
fn what_either_side_has_put_right_is_not_reported() {
    let mends: [&dyn Fn(&Sandbox); 3] = [
        &|shop| drop(shop.json(&["retire", DECISION, "--yes"])),
        &|shop| shop.edit(&format!("| {DECISION}"), "| Every import goes through `read_row`"),
        &|shop| shop.edit(&format!("| {DECISION}"), &format!("| {DECISION} <!-- confirmed 2026-02-01: parse_row -->")),
    ];
    for mend in mends {
        let shop = with_brain();
        rename_function(&shop);
        mend(&shop);
        shop.brain(&["check", "--base", "main", "--strict"]).exits(0);
        shop.commit("Mend");
        assert!(made_false(&shop, "main...HEAD").is_empty());

        let shop = with_brain();
        rename_function(&shop);
        on_main(&shop, || mend(&shop));
        assert!(made_false(&shop, "main...HEAD").is_empty());
    }
    let shop = with_brain();
    rename_function(&shop);
    on_main(&shop, || replace(&shop, "src/import.rs", "parse_row", "split_row"));
    assert!(made_false(&shop, "main...HEAD").is_empty());
}

#[test]
fn notes_that_the_base_added_meanwhile_count_too() {
    let shop = with_code();
    shop.git(&["switch", "-qc", "work"]);
    rename_function(&shop);
    let cause = shop.git(&["rev-parse", "--short=7", "HEAD"]);
    shop.commit("More work");
    on_main(&shop, || {
        shop.save(&format!("summary: Main\ndecisions: ['{DECISION}', 'Call `send_mail` last']"));
        shop.write("AGENTS.md", "- Test `parse_row` first\n");
    });
    assert_eq!(made_false(&shop, "main...HEAD"), [DECISION, "Test `parse_row` first"]);
    shop.brain(&["diff", "main...HEAD"]).says("added on the base meanwhile").says(&format!("removed in {cause}"));
    shop.brain(&["check", "--base", "main"]).says("which AGENTS.md names on main").says("decision 1 names on main");
    shop.git(&["switch", "-q", "main"]);
    assert_eq!(made_false(&shop, "main...work").len(), 2);
}

const GUIDE: &str = "# Shop\n\nWe sell tea. Rows are cut by `parse_row`.\n\n- Basics\n  - `LEEWAY` is 30\n\n\
    | File | Role |\n|---|---|\n| `src/legacy.rs` | Exports |\n\n```sh\nmake test\nmake lint\n```\n";

#[test]
fn a_project_with_only_an_agents_file_is_checked_line_by_line() {
    let shop = with_code();
    shop.write("AGENTS.md", GUIDE);
    shop.commit("Guide");
    shop.brain(&["check", "--strict"]).exits(0).says("No problems");
    shop.brain(&["diff"]).exits(0).says("outdates none");
    shop.git(&["switch", "-qc", "work"]);
    replace(&shop, "src/import.rs", "= 30", "= 5");
    replace(&shop, "Makefile", "lint:", "style:");
    shop.git(&["rm", "-q", "src/legacy.rs"]);
    rename_function(&shop);

    let expected = [
        "We sell tea. Rows are cut by `parse_row`.",
        "  - `LEEWAY` is 30",
        "| `src/legacy.rs` | Exports |",
        "make lint",
    ];
    assert_eq!(lines(&shop), expected);
    assert_eq!(made_false(&shop, "main...HEAD").len(), 4);
    shop.brain(&["check", "--base", "main"]).says("removes the make target `lint`, which AGENTS.md names");
    for command in ["search", "why"] {
        shop.brain(&[command, "rows", "cut"]).exits(0).says("[outdated]").says("probably now `read_row`");
        shop.brain(&[command, "Role"]).exits(0).never_says("[outdated]");
    }

    for (line, message) in expected.iter().zip(column(&problems(&shop, &[]), "message")) {
        let (_, comment) = message.split_once("end the line with").unwrap();
        replace(&shop, "AGENTS.md", line, &format!("{line}{comment}"));
    }
    shop.brain(&["check", "--strict", "--base", "main"]).exits(0);
    shop.commit("Confirm");
    shop.brain(&["check", "--strict", "--base", "main"]).exits(0);
    assert!(!shop.dir.join(".agents").exists());
}

#[test]
fn a_source_that_cannot_be_read_is_not_passed_in_silence() {
    let shop = with_code();
    shop.write("AGENTS.md", "# Shop\r\r- Use `parse_row`\r");
    shop.brain(&["check"]).exits(0).says("AGENTS.md:1: warning: This file was not checked").says("[unreadable]");
}

#[test]
fn a_commit_hook_does_not_read_the_code_and_a_shallow_clone_says_what_it_cannot_see() {
    let shop = with_brain();
    rename_function(&shop);
    let mut hook = shop.command(crate::sandbox::PROGRAM, &["check", "--strict"]);
    Run::of(hook.env("GIT_INDEX_FILE", ".git/index"), b"").exits(0);

    let clone = shop.at("clone/shop");
    clone.git(&["clone", "-q", "--depth=1", &format!("file://{}", shop.dir.display()), "."]);
    clone.brain(&["check", "--strict"]).exits(0).says("This clone is shallow");
}

#[test]
fn in_team_mode_the_warning_is_at_the_pending_file() {
    let shop = with_code();
    shop.write(".agents/project-brain/config.yaml", "team_mode: true\n");
    shop.save("summary: First");
    shop.save(&format!("summary: Second\npatterns: '{DECISION}'"));
    shop.commit("Save");
    rename_function(&shop);
    assert_eq!(lines(&shop), [format!("- {DECISION}")]);
    let outdated = &shop.json(&["diff", "HEAD~"])["outdated"];
    assert!(column(outdated, "path")[0].contains("/pending/"), "{outdated}");
}

#[test]
fn a_decision_record_claims_only_its_decision_and_nothing_once_superseded() {
    let shop = with_code();
    let record = "# 1. Parsing\n\n## Status\n\nAccepted\n\n## Context\n\nToday `parse_row` is slow.\n\n\
        ## Considered Options\n\n- Keep `parse_row`\n\n## Decision\n\nCache cookies in `parse_row`. Use Redis.\n";
    shop.write("docs/adr/0001-parsing.md", record);
    shop.save("summary: One\npatterns: Never use Redis");
    shop.commit("Decide");
    rename_function(&shop);
    assert_eq!(lines(&shop), ["- Never use Redis", "Cache cookies in `parse_row`. Use Redis."]);

    shop.write("docs/adr/0001-parsing.md", record.replace("Accepted", "Superceded by [2. Again](0002-again.md)"));
    let newer = "# 2. Again\n\n## Status\n\nAccepted\n\nSupercedes [1. Parsing](0001-parsing.md)\n\n\
        ## Decision\n\nFrom now on we cache all cookies in a table, so that a restart signs nobody out.\n";
    shop.write("docs/adr/0002-again.md", newer);
    shop.brain(&["check", "--strict"]).exits(0);
    let hits = shop.json(&["search", "cache cookies"]);
    let why = shop.json(&["why", "cache cookies"]);
    for found in [&hits["hits"], &why["sources"]] {
        assert_eq!(column(found, "retired"), ["false", "true"]);
        assert_eq!(found[1]["replaced_by"], "2. Again");
    }
}

/// The comment that a problem's message offers.
fn offered_mark(problem: &Value) -> String {
    let message = problem["message"].as_str().unwrap();
    message[message.find("<!--").unwrap()..message.find("-->").unwrap() + "-->".len()].to_owned()
}

#[test]
fn a_false_contradiction_is_dismissed_once() {
    let shop = with_brain();
    shop.save("summary: Work\npatterns: [Use Redis, Timeout is 300s]");
    shop.commit("Save");
    on_main(&shop, || drop(shop.save("summary: Main\npatterns: Timeout is 30s")));
    shop.write("AGENTS.md", "Be brief. Never use Redis.\n");
    let found = problems(&shop, &["--base", "main"]);
    assert_eq!(column(&found, "kind"), ["host-conflict", "contradiction", "contradiction"]);
    shop.edit("- Timeout is 300s", &format!("- Timeout is 300s {}", offered_mark(&found[2])));
    shop.brain(&["tidy", "--dismiss", "Use Redis", "--yes"]).exits(0);
    assert_eq!(column(&problems(&shop, &["--base", "main"]), "kind"), ["host-conflict"]);

    shop.commit("Dismiss");
    shop.brain(&["diff", "main...HEAD"]).never_says("contradict");
    shop.git(&["merge", "-q", "--no-edit", "main"]);
    shop.brain(&["check", "--strict"]).exits(0);
    shop.edit(&offered_mark(&found[2]), "");
    shop.brain(&["check"]).says("[contradiction]").says("`brain tidy`");
}

#[test]
fn diff_shows_the_clashes_of_new_items() {
    let shop = with_brain();
    on_main(&shop, || drop(shop.save("summary: Old\npatterns: Use Redis")));
    shop.git(&["merge", "-q", "main"]);
    on_main(&shop, || drop(shop.save("summary: Main\ndecisions: Timeout is 30s")));
    shop.save_with("summary: Work\npatterns: [Never use Redis, Timeout is 300s]", &["--on-contradiction", "keep"]);
    shop.commit("Save");
    let clashes = &shop.json(&["diff", "main...HEAD"])["clashes"];
    assert_eq!(column(clashes, "other"), ["Use Redis", "Timeout is 30s"]);
    assert_eq!(column(clashes, "from_base"), ["false", "true"]);
    shop.brain(&["diff", "main...HEAD", "--format", "markdown"])
        .says("\"Timeout is 300s\" seems to contradict decision 2, added on the base meanwhile:\n  > Timeout is 30s");
}

#[test]
fn an_item_reworded_by_hand_is_changed_not_removed() {
    let shop = with_brain();
    shop.edit(&format!("| {DECISION}"), "| One reader serves all uploads");
    shop.edit("- Call `send_mail` last\n\n---", "- Mail leaves after the commit\n\n---");
    shop.brain(&["check", "--base", "main", "--strict"]).exits(0);
    let changes = &shop.json(&["diff", "main"])["brains"][0]["changes"];
    assert_eq!(column(&changes["changed"], "was"), [DECISION, "Call `send_mail` last"]);
    assert_eq!([&changes["added"], &changes["removed"]], [&json!([]), &json!([])]);
    shop.brain(&["diff", "main"]).says(&format!("~ {DECISION} → One reader serves all uploads\n"));

    shop.json(&["retire", "Mail leaves after the commit", "--yes"]);
    shop.brain(&["check", "--base", "main", "--strict"]).exits(0);
}

#[test]
fn diff_tells_of_confirmations_and_pins() {
    let shop = with_brain();
    let before = shop.read(BRAIN);
    shop.edit("- `LEEWAY` is 30", "- `LEEWAY` is 30 <!-- pinned --> <!-- confirmed 2026-02-01: LEEWAY -->");
    shop.brain(&["diff"])
        .says("Confirmed\n~ `LEEWAY` is 30 — on 2026-02-01, despite `LEEWAY`")
        .says("Pinned\n~ `LEEWAY` is 30\n");
    shop.commit("Pin");
    shop.write(BRAIN, before);
    shop.brain(&["diff"]).says("Unpinned\n~ `LEEWAY` is 30\n").never_says("Confirmed");
}

/// Runs the workflow's own step, and returns what it gave to the later steps.
#[cfg(unix)]
fn run_report_step(shop: &Sandbox) -> String {
    let (_, step) = include_str!("../../helpers/brain.yml").split_once("id: report\n        run: |\n").unwrap();
    let script: Vec<&str> = step.lines().map_while(|line| line.strip_prefix("          ")).collect();
    let script = format!("brain() {{ \"$PROGRAM\" \"$@\"; }}\n{}", script.join("\n"));
    let outputs = shop.root.join("outputs");
    std::fs::write(&outputs, "").unwrap();
    let mut bash = shop.command("bash", &["-eo", "pipefail", "-c", &script]);
    bash.env("PROGRAM", crate::sandbox::PROGRAM).env("BASE", "main").env("RUNNER_TEMP", &shop.root);
    Run::of(bash.env("GITHUB_OUTPUT", &outputs).env("GITHUB_STEP_SUMMARY", shop.root.join("summary")), b"").exits(0);
    std::fs::read_to_string(outputs).unwrap()
}

#[cfg(unix)]
#[test]
fn the_workflow_has_a_comment_when_only_the_code_changed_and_it_quotes_text_as_text() {
    use pulldown_cmark::{Event, Parser, Tag};

    let shop = with_code();
    shop.write("CLAUDE.md", "- @ops: <img src=x> see [this](https://example.com) on `parse_row`\n");
    shop.commit("Guide");
    shop.git(&["switch", "-qc", "work"]);
    assert_eq!(run_report_step(&shop), "");
    rename_function(&shop);
    assert_eq!(run_report_step(&shop), "has-news=true\n");
    let comment = std::fs::read_to_string(shop.root.join("comment.md")).unwrap();
    assert!(comment.contains("removes `parse_row`, which CLAUDE.md names"), "{comment}");
    assert!(comment.contains("example.com") && !comment.contains("@ops"), "{comment}");
    let is_markup = |event| matches!(event, Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Link { .. }));
    assert!(!Parser::new(comment.trim_start_matches("<!-- brain-diff -->")).any(is_markup), "{comment}");
}
