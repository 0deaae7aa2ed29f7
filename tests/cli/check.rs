use crate::sandbox::{BRAIN, PROGRAM, Run, Sandbox, column};
use crate::team::team;

/// Each problem's kind, with the line that it points to.
fn problems(shop: &Sandbox, flags: &[&str]) -> Vec<(String, String)> {
    let found = shop.brain(&[&["check", "--json"], flags].concat()).json();
    let line = |problem: &serde_json::Value| {
        shop.read(problem["path"].as_str().unwrap())
            .lines()
            .nth(problem["line"].as_u64().unwrap() as usize - 1)
            .unwrap()
            .to_owned()
    };
    column(&found["problems"], "kind").into_iter().zip(found["problems"].as_array().unwrap().iter().map(line)).collect()
}

fn pairs(expected: &[(&str, &str)]) -> Vec<(String, String)> {
    expected.iter().map(|(kind, line)| (kind.to_string(), line.to_string())).collect()
}

#[test]
fn problems_have_a_file_and_line_and_fix_mends_the_mechanical_ones() {
    let shop = Sandbox::new();
    shop.write("src/gone.rs", "");
    shop.save("summary: One\nended: 2026-01-01\nkey_files: src/gone.rs\npatterns: [Use yarn, Serve /api/v1 over TCP/IP, Keep src/gone.rs small]");
    shop.save_with("summary: Two\nended: 2026-01-02\ngotchas: Tests use a://u:sample1@db", &["--allow-secret"]);
    shop.brain(&["check", "--strict"]).exits(0);
    std::fs::remove_file(shop.dir.join("src/gone.rs")).unwrap();
    shop.edit("- Use yarn", "- Use yarn\n- Use pnpm");
    shop.brain(&["check"]).exits(0);
    shop.brain(&["check", "--strict"]).exits(1);
    shop.edit("20260102-0000", "20260101-0000");
    shop.edit("| Stack | — |", "| Stack | a://u:hunter2@db | more |");
    let stack = "| Stack | a://u:hunter2@db | more |";
    let left = [
        ("secret", stack),
        ("structure", stack),
        ("contradiction", "- Use pnpm"),
        ("missing-path", "- Keep src/gone.rs small"),
    ];
    let all = [
        &left[..2],
        &[("duplicate-sid", "### Session 2 — 2026-01-02 [SID: 20260101-0000]")],
        &left[2..],
        &[("stale-key-file", "| `src/gone.rs` | |")],
    ]
    .concat();
    assert_eq!(problems(&shop, &[]), pairs(&all));
    Run::of(shop.command(PROGRAM, &["check"]).env("GITHUB_ACTIONS", "true"), b"")
        .exits(1)
        .says(&format!("::error file={BRAIN},line=14,"))
        .never_says("hunter2");
    assert_eq!(problems(&shop, &["--fix"]), pairs(&left));
}

#[test]
fn broken_structure_is_an_error() {
    for (from, to) in [
        ("## Session Log", ""),
        ("## Key Files", "## Next Steps"),
        ("## Next Steps", "```\n## Next Steps"),
        ("|-------|-------|\n| Name", "| Name"),
    ] {
        let shop = Sandbox::new();
        shop.save("summary: One");
        shop.edit(from, to);
        shop.brain(&["check"]).exits(1).says("[structure]");
    }
}

#[test]
fn a_base_shows_what_the_merge_would_bring() {
    let shop = Sandbox::new();
    shop.write("a.rs", "");
    shop.save("summary: Base\nended: 2026-01-01\ngotchas: [Clocks drift, Disks fill]\nkey_files: a.rs");
    shop.commit("Base");
    shop.git(&["branch", "side"]);
    shop.save("summary: Main\ndecisions: Timeout is 30s");
    shop.commit("Main");
    shop.git(&["switch", "-q", "side"]);
    shop.save("summary: Side\ngotchas: Timeout is 300s\nretire: Disks fill");
    shop.edit("### Constraints & Gotchas\n\n- Clocks drift\n", "### Constraints & Gotchas\n\n");
    shop.git(&["rm", "-q", "a.rs"]);
    let expected = [
        ("host-conflict", "<!-- brain-format: v2.0 -->"),
        ("removed-without-retirement", "### Constraints & Gotchas"),
        ("contradiction", "- Timeout is 300s"),
        ("stale-key-file", "| `a.rs` | |"),
    ];
    assert_eq!(problems(&shop, &["--base", "main"]), pairs(&expected));
    shop.brain(&["check", "--base", "main"]).says("deleted by this branch");
    shop.brain(&["check", "--base", "nowhere"]).exits(1).says("not a revision");
}

#[test]
fn an_item_whose_commit_was_reverted_after_the_fold_is_flagged() {
    let shop = team();
    shop.write("cache.rs", "");
    shop.save("summary: Cache\ndecisions: Cache every price");
    shop.commit("Add the cache");
    shop.brain(&["fold"]).exits(0);
    shop.commit("Fold");
    shop.git(&["revert", "--no-edit", "HEAD~"]);
    shop.brain(&["check"]).exits(0).says("Cache every price").says("[reverted]");
    shop.git(&["revert", "--no-edit", "HEAD"]);
    shop.brain(&["check", "--strict"]).exits(0);
}

#[test]
fn sources_are_checked_against_but_not_their_rejected_options() {
    let shop = Sandbox::new();
    shop.save("summary: One\npatterns: [Use yarn, The primary database is PostgreSQL]");
    shop.write("AGENTS.md", "# Rules\n\n- Use pnpm\n");
    shop.write("docs/adr/1.md", "# Storage\n\n## Options\n\n- The primary database is MySQL\n\n## Decision\n\nThe primary database is PostgreSQL.\n");
    assert_eq!(problems(&shop, &[]), pairs(&[("contradiction", "- Use yarn")]));
    shop.brain(&["check"]).says("AGENTS.md:3");
    shop.brain(&["why", "pnpm"]).says("AGENTS.md:3");
}

/// A clone with a sidecar of its own, as CI has.
fn fresh_clone(shop: &Sandbox) -> Sandbox {
    let clone = Sandbox::plain();
    clone.git(&["clone", "-q", shop.dir.to_str().unwrap(), "."]);
    clone
}

#[test]
fn a_redacted_text_is_not_quoted_from_history_in_another_clone() {
    let shop = Sandbox::new();
    shop.save(
        "summary: Set up Nightjar\ngotchas: [Nightjar needs VPN, Disks fill]\nnext_steps: Ask Nightjar\n\
         decisions: [{text: Deploy by hand, rationale: Nightjar is slow}]",
    );
    shop.commit("Note Nightjar");
    shop.git(&["tag", "base"]);
    shop.brain(&["redact", "nightjar", "-y"]).exits(0);
    shop.commit("Take Nightjar out");

    let ci = fresh_clone(&shop);
    for format in ["text", "markdown", "json"] {
        ci.brain(&["diff", "base", "--format", format]).exits(0).never_says("Nightjar").never_says("Removed");
        ci.brain(&["diff", "HEAD", "base", "--format", format]).exits(0).never_says("Nightjar");
    }
    ci.brain(&["check", "--base", "base", "--strict"]).exits(0).never_says("Nightjar");
    ci.brain(&["why", "VPN"]).exits(0).says("Take [redacted] out").says("Note [redacted]").never_says("Nightjar");

    ci.edit("- Disks fill\n", "");
    ci.brain(&["diff", "base"]).says("Removed without retirement").says("Disks fill").never_says("Nightjar");
}

#[test]
fn a_text_that_was_redacted_from_the_state_alone_is_not_quoted() {
    let shop = Sandbox::new();
    shop.save("summary: One");
    shop.edit("| Blockers | — |", "| Blockers | Nightjar |");
    shop.commit("Save");
    shop.brain(&["redact", "nightjar", "-y"]).exits(0);
    shop.commit("Redact");
    fresh_clone(&shop).brain(&["diff", "HEAD~"]).exits(0).never_says("Nightjar");
}

#[test]
fn brains_that_two_clones_each_began_are_to_be_joined() {
    let shop = Sandbox::new();
    shop.write("main.rs", "");
    shop.commit("Start");
    shop.git(&["branch", "laptop"]);
    shop.save("summary: Here");
    shop.commit("Save here");
    shop.git(&["switch", "-q", "laptop"]);
    shop.save_with("summary: There", &["--new", "--brain", "work"]);
    shop.commit("Save there");
    shop.git(&["merge", "--no-edit", "main"]);
    shop.brain(&["check", "--strict"]).exits(1).says("`brain fold --brain shop --join work`").says("[split-brain]");
    shop.json(&["fold", "--brain", "shop", "--join", "work", "--yes"]);
    shop.brain(&["check", "--strict"]).exits(0);
}

#[test]
fn a_second_brain_is_fine_unless_it_is_a_numbered_copy() {
    let shop = Sandbox::new();
    shop.save("summary: One");
    shop.commit("Save");
    shop.save_with("summary: Two", &["--new", "--brain", "shop-api"]);
    shop.commit("Add a brain for the API");
    shop.brain(&["check", "--strict"]).exits(0);
    shop.save_with("summary: Three", &["--new", "--brain", "shop-2"]);
    shop.brain(&["check", "--strict"]).exits(1).says("--join shop-2");
}
