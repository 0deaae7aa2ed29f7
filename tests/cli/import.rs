//! `brain import`, and the migration that shares its reader.

use serde_json::{Value, json};

use crate::sandbox::{BRAIN, Sandbox, column};

const RULE: &str = "---\ndescription: API rules\nglobs: *.ts,src/api/**/*.{ts,tsx}\nalwaysApply: false\n---\n\n\
    - Validate every request body with zod\n- Handlers return a Result and\n  never throw\n";

/// Where Claude Code keeps the sessions and memory of the project in `shop`'s folder.
fn claude_folder(shop: &Sandbox) -> Sandbox {
    let name = shop.dir.to_str().unwrap().replace(|own: char| !own.is_ascii_alphanumeric(), "-");
    shop.at(format!("home/.claude/projects/{name}"))
}

fn memory(kind: &str, body: &str) -> String {
    format!("---\nname: A memory\ntype: {kind}\n---\n\n{body}\n")
}

fn import(shop: &Sandbox, more: &[&str]) -> Value {
    shop.json(&[&["import", "--yes"], more].concat())
}

fn offered(shop: &Sandbox) -> Vec<String> {
    column(&shop.json(&["import", "--dry-run"])["items"], "text")
}

fn records(all: &[Value]) -> String {
    all.iter().map(|record| format!("{record}\n")).collect()
}

#[test]
fn every_tools_files_are_found_and_left_as_they_are() {
    let shop = Sandbox::new();
    let files = [
        (".cursor/rules/api.mdc", RULE),
        (".github/instructions/sql.instructions.md", "---\napplyTo: \"**/*.sql\"\n---\nName each constraint.\n"),
        (".github/copilot-instructions.md", "Prefer early returns.\n"),
        ("memory-bank/systemPatterns.md", "# System Patterns\n\n## Key Decisions\n- Queue the mail — SMTP is slow\n"),
        ("memory-bank/progress.md", "# Progress\n\n- Checkout page works\n\n## Known Issues\n- Safari drops cookies\n"),
        (".serena/memories/deploy/staging.md", "# Staging\n\n- The database is wiped every night\n"),
        (".mulch/expertise/db.jsonl", r#"{"type":"failure","description":"VACUUM locks","resolution":"Run it at 3"}"#),
    ];
    for (path, text) in files {
        shop.write(path, text);
    }
    shop.brain(&["import"]).exits(3).says("[x] gotcha   Safari drops cookies").says("1 status note (line 3)");
    shop.brain(&["import", "--dry-run"]).exits(0);
    assert!(!shop.dir.join(".agents").exists() && !shop.dir.join(".git/brain-project").exists());

    assert_eq!(import(&shop, &[])["status"], "saved");
    let brain = shop.load();
    assert_eq!(column(&brain["decisions"], "rationale"), ["SMTP is slow"]);
    assert_eq!(shop.texts("gotchas"), ["Safari drops cookies", "VACUUM locks. Resolution: Run it at 3"]);
    let patterns = [
        "Validate every request body with zod",
        "Handlers return a Result and never throw",
        "Staging › The database is wiped every night",
        "Prefer early returns.",
        "Name each constraint.",
    ];
    assert_eq!(shop.texts("patterns"), patterns);
    assert_eq!(brain["patterns"][0]["about"], json!(["*.ts", "src/api/**/*.{ts,tsx}"]));
    assert_eq!(brain["patterns"][4]["about"], json!(["**/*.sql"]));
    assert!(shop.read(BRAIN).contains(" from .cursor/rules/api.mdc -->"));
    assert!(files.iter().all(|(path, text)| shop.read(path) == *text));

    assert_eq!(import(&shop, &[])["status"], "unchanged");
    shop.brain(&["check", "--strict"]).exits(0);
    shop.brain(&["undo", "--yes"]).exits(0);
    assert!(!shop.dir.join(BRAIN).exists());
}

#[test]
fn claudes_memories_are_whole_and_its_index_and_personal_notes_stay_out() {
    let shop = Sandbox::new();
    let claude = claude_folder(&shop);
    claude.write("memory/MEMORY.md", "- [Tests](tests.md) — real database\n- [Me](user_role.md) — role\n");
    claude.write("memory/user_role.md", memory("user", "A data scientist, new to Rust."));
    let body =
        "Tests use a real database.\n\n**Why:** Mocks hid a bad\nmigration.\n\n**How to apply:** Start it first.";
    claude.write("memory/tests.md", memory("feedback", body));
    shop.brain(&["import", "--yes"]).exits(0).says("Left out 1 personal note").says("2 index lines");
    let whole = "Tests use a real database. **Why:** Mocks hid a bad migration. **How to apply:** Start it first.";
    assert_eq!(shop.texts("patterns"), [whole]);
    assert!(shop.read(BRAIN).contains("from claude:tests.md -->") && !shop.read(BRAIN).contains("projects"));
    import(&shop, &["--personal"]);
    assert_eq!(shop.texts("patterns"), [whole, "A data scientist, new to Rust."]);
}

#[test]
fn a_named_index_leads_to_its_memories_but_not_out_of_its_folder() {
    let shop = Sandbox::new();
    shop.write("notes/index.md", "- [Cache](cache.md) — ttl\n- [Other](../other.md) — the boiler is loud\n");
    shop.write("notes/cache.md", "Prices are cached for an hour.\n");
    shop.write("other.md", "Not a memory.\n");
    import(&shop, &["notes/index.md"]);
    assert_eq!(shop.texts("patterns"), ["[Other](../other.md) — the boiler is loud", "Prices are cached for an hour."]);
    shop.brain(&["import", "nowhere.md"]).exits(1).says("There is no file at nowhere.md");
    shop.brain(&["import", BRAIN]).exits(1).says("brain migrate");
}

#[test]
fn a_folder_of_claudes_that_another_project_shares_is_not_read() {
    let sandbox = Sandbox::plain();
    let (ours, theirs) = (sandbox.at("web/shop"), sandbox.at("web-shop"));
    ours.git(&["init", "-q"]);
    theirs.git(&["init", "-q"]);
    let claude = claude_folder(&ours);
    claude.write("memory/MEMORY.md", "- Invoices are sent on Fridays\n");
    ours.brain(&["import", "--yes"]).exits(0).says("another project's memories").never_says("Fridays");
    claude.write("one.jsonl", records(&[json!({"type": "user", "cwd": theirs.dir})]));
    assert_eq!((offered(&ours).len(), offered(&theirs).len()), (0, 1));
}

#[test]
fn a_worktree_has_its_repositorys_memory() {
    let shop = Sandbox::new();
    shop.commit("Start");
    shop.git(&["worktree", "add", "-q", "../side"]);
    claude_folder(&shop).write("memory/MEMORY.md", "- Invoices are sent on Fridays\n");
    assert_eq!(offered(&shop.at("side")), ["Invoices are sent on Fridays"]);
}

#[test]
fn only_the_users_own_setting_moves_claudes_memory_out_of_the_repository() {
    let shop = Sandbox::new();
    shop.at("home/moved").write("MEMORY.md", "- Invoices are sent on Fridays\n");
    let setting = r#"{"autoMemoryDirectory": "~/moved"}"#;
    shop.write(".claude/settings.local.json", setting);
    assert_eq!(offered(&shop).len(), 1);
    shop.commit("Anyone could have written this");
    assert_eq!(offered(&shop).len(), 0);
    shop.git(&["rm", "-q", ".claude/settings.local.json"]);
    shop.at("home/.claude").write("settings.json", setting);
    assert_eq!(offered(&shop).len(), 1);
    claude_folder(&shop.at("other")).write("one.jsonl", "");
    assert_eq!(offered(&shop).len(), 0);
}

#[test]
fn of_codexs_one_file_only_this_projects_groups_are_read() {
    let shop = Sandbox::new();
    let (ours, theirs) = (shop.dir.display(), shop.at("shop-two").dir.display().to_string());
    let text = format!(
        "# Task Group: Walrus\napplies_to: cwd={theirs}; reuse_rule=any\n\n## Reusable knowledge\n- Walrus one\n\n\
         # Task Group: Both\napplies_to: cwd={theirs} and cwd={ours}; reuse_rule=any\n\n\
         ## Task 1: Here\n- a.md (cwd={ours}, thread_id=1)\n\n## Task 2: There\n- b.md (cwd={theirs}, thread_id=2)\n\n\
         ## User preferences\n- Answer briefly [Task 1]\n\n\
         ## Reusable knowledge\n- Seeds load in order [Task 1][Task 2]\n- Walrus two\n  wraps [Task 2]\n\n\
         ## Failures and how to do differently\n- The linter needs Node 22 [Task 1]\n"
    );
    shop.at("home/.codex").write("memories/MEMORY.md", text);
    for named in [&[][..], &["../home/.codex/memories/MEMORY.md"]] {
        shop.brain(&[&["import", "--dry-run", "--json"], named].concat()).exits(0).never_says("Walrus");
    }
    import(&shop, &[]);
    assert_eq!(shop.texts("patterns"), ["Seeds load in order"]);
    assert_eq!(shop.texts("gotchas"), ["The linter needs Node 22"]);
}

#[test]
fn what_codex_does_not_attribute_to_this_project_is_not_taken() {
    let shop = Sandbox::new();
    let (ours, codex) = (shop.dir.display(), shop.at("home/.codex"));
    let own = format!("applies_to: cwd={ours}\n### Reusable knowledge\n- Seeds load in order\n");
    for other in [
        "## Task Group: payroll\napplies_to: cwd=/work/payroll",
        "## Payroll\napplies_to: cwd=/work/payroll",
        "# Payroll",
    ] {
        codex.write("memories/MEMORY.md", format!("## Task Group: shop\n{own}\n{other}\n- Walrus\n"));
        assert_eq!(offered(&shop), ["Seeds load in order"], "{other}");
    }
    codex.write("memories/MEMORY.md", "## Reusable knowledge\n- Walrus\n");
    for named in [&[][..], &["../home/.codex/memories/MEMORY.md"]] {
        shop.brain(&[&["import"], named].concat()).says("does not say which project").never_says("Walrus");
    }
    let task = format!("## Task 1: Here\n- a.md (cwd={ours})\n");
    let notes = "## Reusable knowledge\n- Walrus one\n- Seeds load in order [Task 1]\n- Walrus two [Task 7]\n";
    codex
        .write("memories/MEMORY.md", format!("# Task Group: Both\napplies_to: cwd=/pay and cwd={ours}\n{task}{notes}"));
    shop.brain(&["import", "--yes", "--personal"]).exits(0).says("Left out 2 shared notes");
    assert_eq!(shop.texts("patterns"), ["Seeds load in order"]);
}

#[test]
fn a_heading_like_codexs_does_not_make_a_file_codexs() {
    let shop = Sandbox::new();
    shop.write(".cursorrules", "- Cron runs in UTC\n\n# Task grouping\n- Jobs are batched by tenant\n");
    assert_eq!(offered(&shop), ["Cron runs in UTC", "Task grouping › Jobs are batched by tenant"]);
}

#[test]
fn notes_on_people_in_a_users_own_file_stay_out() {
    let shop = Sandbox::new();
    let notes = "- Name: Walrus, lives in Oslo\n- Walrus is on leave in March\n\n## User (Walrus)\n- Has two cats\n\n\
        ## Workflow Preferences\n- Short answers\n\n## User accounts\n- They expire yearly\n";
    claude_folder(&shop).write("memory/MEMORY.md", notes);
    shop.write("memory-bank/systemPatterns.md", "## User\n- Has many orders\n");
    shop.brain(&["import", "--yes"]).exits(0).says("Left out 4 personal notes");
    assert_eq!(shop.texts("patterns"), ["User accounts › They expire yearly", "Has many orders"]);
}

#[test]
fn the_same_words_under_another_heading_are_another_note() {
    let rule = "- Force push to the branch after a rebase\n";
    let shop = Sandbox::new();
    shop.write(".cursorrules", format!("## Rules\n{rule}## Never\n{rule}"));
    assert_eq!(column(&shop.json(&["import", "--dry-run"])["questions"], "kind"), ["contradiction"]);

    for (first, second, questions) in [("Always", "Never", 1), ("Staging", "Demo server", 0)] {
        let shop = Sandbox::new();
        shop.write(".cursorrules", format!("## {first}\n{rule}"));
        import(&shop, &[]);
        shop.write(".cursorrules", format!("## {second}\n{rule}"));
        let report = import(&shop, &["--on-contradiction", "keep"]);
        assert_eq!(report["questions"].as_array().unwrap().len(), questions, "{report}");
        assert_eq!(shop.texts("patterns").len(), 2, "{report}");
    }
}

#[test]
fn a_rule_that_opens_with_a_files_name_is_no_index() {
    let shop = Sandbox::new();
    shop.write("notes.md", "- CHANGELOG.md must be updated in every pull request\n");
    shop.write("CHANGELOG.md", "- Walrus\n");
    import(&shop, &["notes.md"]);
    assert_eq!(shop.texts("patterns"), ["CHANGELOG.md must be updated in every pull request"]);
}

#[cfg(unix)]
#[test]
fn no_link_leads_out_of_the_repository() {
    let shop = Sandbox::new();
    shop.at("outside").write("private.md", "- Walrus\n");
    shop.write(".cursor/rules/api.mdc", RULE);
    std::os::unix::fs::symlink("../../../outside/private.md", shop.dir.join(".cursor/rules/link.mdc")).unwrap();
    std::os::unix::fs::symlink("../outside", shop.dir.join("memory-bank")).unwrap();
    shop.brain(&["import", "--yes"]).exits(0).says("leads outside the repository").never_says("Walrus");
    assert_eq!(shop.texts("patterns").len(), 2);
    shop.brain(&["import", "memory-bank", "--yes"]).exits(1).never_says("Walrus");
}

#[test]
fn nothing_comes_back_that_was_reworded_retired_or_deleted() {
    for team_mode in [false, true] {
        let shop = Sandbox::new();
        shop.save("summary: Began");
        shop.write(".agents/project-brain/config.yaml", format!("team_mode: {team_mode}\n"));
        let notes = "## Gotchas\n- Safari drops cookies\n- Exports time out\n- The VPN is slow\n- Fonts load late\n";
        shop.write(".cursorrules", notes);
        import(&shop, &[]);
        shop.brain(&["retire", "Safari", "--yes"]).exits(0);
        shop.brain(&["tidy", "--edit", "Exports time out", "Reports are streamed", "--yes"]).exits(0);
        assert_eq!(offered(&shop), [""; 0]);
        shop.brain(&["fold", "--yes"]).exits(0);
        shop.edit("The VPN is slow", "Tunnels crawl");
        let brain = shop.read(BRAIN);
        shop.edit(brain.lines().find(|line| line.contains("Fonts load late")).unwrap(), "");
        shop.write(".cursorrules", format!("{notes}- Cron runs in UTC\n"));
        shop.commit("Tended");
        shop.git(&["clone", "-q", ".", "../clone"]);
        assert_eq!(offered(&shop.at("clone")), ["Cron runs in UTC"]);
    }
}

#[test]
fn a_note_on_code_that_the_repository_has_lost_is_left_out() {
    let shop = Sandbox::new();
    shop.commit("Start");
    shop.write("rows.py", "MAX_RETRIES = 3\ndef parse_row(line):\n    return line\n");
    shop.commit("Add");
    shop.write("rows.py", "MAX_RETRIES = 5\ndef read_row(line):\n    return line\n");
    for _ in 0..40 {
        shop.commit("Later");
    }
    let notes = "- Call `parse_row` on each line\n- `MAX_RETRIES` is 3\n- `read_row` is pure\n- `os_fork` is outside\n";
    shop.write(".cursorrules", notes);
    shop.brain(&["import", "--yes"]).exits(0).says("`parse_row` was removed in").says("changed from 3 to 5");
    assert_eq!(shop.texts("patterns"), ["`read_row` is pure", "`os_fork` is outside"]);
    import(&shop, &["--on-outdated", "confirm"]);
    assert_eq!(shop.texts("patterns").len(), 4);
}

#[test]
fn secrets_are_redacted_and_their_notes_are_still_known() {
    let shop = Sandbox::new();
    let token = ["ghp", "_R8f2kQ9xL3mZ7vB1nT5cW0yH4dJ6sA2eP9uG"].concat();
    shop.write("../notes.md", format!("- Deploy with the token {token} from {}/bin\n", shop.dir.display()));
    for flags in [&["--dry-run"][..], &["--dry-run", "--json"], &["--yes"]] {
        shop.brain(&[&["import", "../notes.md"], flags].concat()).exits(0).says("[redacted]").never_says(&token);
    }
    assert_eq!(shop.files_holding(&token), [shop.root.join("notes.md")]);
    assert!(!shop.read(BRAIN).contains(shop.root.to_str().unwrap()));
    assert_eq!(import(&shop, &["../notes.md"])["status"], "unchanged");
}

#[test]
fn a_secret_in_a_table_stays_hidden_when_its_row_becomes_an_item() {
    let tables = "| Name | Value |\n|---|---|\n| DB_PASSWORD | Xk29fjq7Lm |\n\n\
        | User | Password |\n|---|---|\n| admin | Zp83hwt5Qa |\n\n\
        | Name | Staging |\n|---|---|\n| DB_PASSWORD | Rv61ncy4Bd |\n";
    for command in [&["import", "notes.md", "--yes"][..], &["migrate", "--yes"]] {
        let shop = Sandbox::new();
        shop.write(if command[0] == "import" { "notes.md" } else { BRAIN }, tables);
        shop.brain(command).exits(0);
        shop.brain(&["load"]).says("admin").never_says("Xk29fjq7Lm").never_says("Zp83hwt5Qa").never_says("Rv61ncy4Bd");
    }
}

#[test]
fn repeats_and_contradictions_are_found_among_the_notes_and_against_the_brain() {
    let shop = Sandbox::new();
    shop.save("summary: Began\npatterns: [Indent with tabs, Use yarn]");
    shop.write(
        ".cursorrules",
        "## Tooling\n- Use pnpm\n- indent with tabs.\n\n## Rules\n- The proxy timeout is 30 seconds\n",
    );
    shop.write(".clinerules", "- The proxy timeout is 30 seconds\n- The proxy timeout is 60 seconds\n");
    let report = import(&shop, &["--on-contradiction", "retire"]);
    assert_eq!(column(&report["questions"], "old"), ["Use yarn", "The proxy timeout is 30 seconds"]);
    assert_eq!(shop.texts("patterns"), ["Indent with tabs", "Tooling › Use pnpm", "The proxy timeout is 60 seconds"]);
    assert_eq!(shop.texts("retired"), ["Use yarn", "The proxy timeout is 30 seconds"]);
    assert_eq!(offered(&shop), [""; 0]);
}

#[test]
fn mulchs_drafts_stay_out_and_a_successor_retires_its_record() {
    let shop = Sandbox::new();
    let old = json!({"id": "mx-1", "type": "decision", "title": "Store carts in Redis", "rationale": "Fast"});
    let draft = json!({"type": "convention", "content": "Walrus", "status": "draft", "supersedes": ["mx-1"]});
    shop.write(".mulch/expertise/db.jsonl", records(&[old, draft]) + "{broken\n");
    shop.brain(&["import", "--yes"]).exits(0).says("1 unreadable record (line 3)").says("1 withdrawn note (line 2)");
    let new =
        json!({"type": "pattern", "name": "Baskets", "description": "Rows", "files": ["db/"], "supersedes": ["mx-1"]});
    shop.write(".mulch/expertise/api.jsonl", records(&[new]));
    import(&shop, &[]);
    assert_eq!((shop.texts("decisions").len(), shop.texts("retired")), (0, vec!["Store carts in Redis".to_owned()]));
    assert_eq!(shop.load()["patterns"][0]["about"], json!(["db/"]));
}

#[test]
fn an_import_leaves_the_last_session_the_state_and_the_steps() {
    let shop = Sandbox::new();
    shop.save("summary: Fixed the login\nnext_steps: [Ship it]\nstate: {phase: Beta}");
    shop.write("notes.md", "## Decisions\n- Queue the mail\n\n## Next Steps\n- Walrus\n");
    import(&shop, &["notes.md"]);
    let briefing = shop.brain(&["load"]).exits(0).says("Fixed the login").says("1. Ship it").says("Beta");
    assert_eq!(briefing.never_says("Imported").never_says("Walrus").out.matches("Queue the mail").count(), 1);
    assert_eq!(shop.read(BRAIN).matches("Queue the mail").count(), 1);
}

#[cfg(unix)]
#[test]
fn in_a_terminal_each_note_can_be_read_and_unticked_for_good() {
    use crate::prompts::{DOWN, Terminal};
    let shop = Sandbox::new();
    let long = "word ".repeat(80);
    shop.write(".cursorrules", format!("- Cron runs in UTC\n- Fonts {long}walrus\n- I prefer short answers\n"));
    Terminal::open(&shop, &["import"]).on("2 of 3 ticked", "q").exits(3);
    let mut terminal = Terminal::open(&shop, &["import"]);
    terminal.on("2 of 3 ticked", DOWN).on("walrus", " ").on("1 of 3 ticked", "\r").on("Add 1 pattern", "\r").exits(0);
    assert_eq!(import(&shop, &[])["status"], "unchanged");
    assert_eq!(shop.texts("patterns"), ["Cron runs in UTC"]);
    // The personal note started unticked, so the user never declined it.
    import(&shop, &["--personal"]);
    assert_eq!(shop.texts("patterns"), ["Cron runs in UTC", "I prefer short answers"]);
}

#[test]
fn a_migration_keeps_in_the_briefing_all_that_was_there() {
    let shop = Sandbox::new();
    let old = "# Notes\n\n## Current State\n\n**Phase**: Testing the\nsensors\n\n## Key Decisions\n\n\
        - Water at night, since\n  less evaporates — Measured\n  in June\n\n## Deploying\n\n- Staging resets daily\n\n\
        ## Progress\n\n- Valves were bought\n\n## Next Steps\n\n- [x] Dig\n- [ ] Calibrate the\n  probes\n";
    shop.write(BRAIN, old);
    shop.save("summary: Tidied");
    let brain = shop.load();
    assert_eq!(shop.texts("decisions"), ["Water at night, since less evaporates"]);
    assert_eq!(brain["decisions"][0]["rationale"], "Measured in June");
    assert_eq!(brain["state"]["phase"], "Testing the sensors");
    assert_eq!(shop.texts("patterns"), ["Deploying › Staging resets daily"]);
    let briefing = shop.brain(&["load"]).out;
    for words in ["Valves were bought", "Dig", "Calibrate the probes", "sensors", "Staging resets"] {
        assert_eq!(briefing.matches(words).count(), 1, "{words} in {briefing}");
    }
}

#[test]
fn a_migration_does_not_make_an_outdated_note_fresh() {
    let shop = Sandbox::new();
    shop.write("rows.py", "def parse_row(line):\n    return line\n");
    shop.write(BRAIN, "# Notes\n\n## Loading\n\n- Call `parse_row` on each line\n");
    shop.commit("Start");
    shop.write("rows.py", "def read_row(line):\n    return line\n");
    for _ in 0..3 {
        shop.commit("Rename");
    }
    shop.brain(&["migrate", "--yes"]).exits(0);
    shop.brain(&["load"]).says("`parse_row` was removed");
    shop.commit("Migrate");
    shop.brain(&["load"]).says("`parse_row` was removed");
}

#[test]
fn a_free_form_brain_of_any_shape_fills_the_budget() {
    let lines = |opening: &str, between: &str| -> String {
        (1..=80)
            .map(|number| format!("{opening}The walrus service number {number} has a rule of its own.{between}"))
            .collect()
    };
    let table = format!("| Rule |\n|---|\n{}", lines("| ", " |\n"));
    for text in [lines("- ", "\n"), lines("", "\n"), lines("", " "), table, format!("- All\n{}", lines("  - ", "\n"))] {
        let shop = Sandbox::new();
        shop.write(BRAIN, &text);
        let briefing = shop.brain(&["load", "--budget", "2000"]).exits(0).out;
        assert!(briefing.matches("walrus").count() > 5 && briefing.chars().count() <= 2000, "{briefing}");
        shop.brain(&["load"]).never_says("## \n");
        shop.brain(&["migrate", "--yes"]).exits(0);
        assert!(shop.brain(&["load", "--budget", "2000"]).out.matches("walrus").count() > 5, "{text}");
    }
}
