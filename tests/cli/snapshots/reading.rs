//! The commands that change no brain.

use super::recording::Recording;
use crate::sandbox::Sandbox;
use crate::scenario;

/// Snapshots one command: `main_uses` in text and as JSON, and `other_uses` just as they are written.
fn pin(shop: &Sandbox, main_uses: &[&str], other_uses: &[&str]) {
    let command = main_uses[0].split(' ').next().unwrap();
    Recording::of(shop).text_and_json(main_uses).each(other_uses).check(command);
}

#[test]
fn reading_the_brain() {
    let shop = scenario::shop();
    pin(&shop, &["load", "load --brain nothing"], &["load --budget 900", "load --task SHOP-7", "load --budget many"]);
    pin(&shop, &["context", "context --task SHOP-7"], &["context --task SHOP-9", "context --task NONE-1"]);
    pin(
        &shop,
        &["diff HEAD~3 HEAD", "diff"],
        &["diff HEAD~2...HEAD --format markdown", "diff HEAD~5 HEAD~4", "diff no-such-branch"],
    );
    pin(&shop, &["why src/auth.rs", "why integer cents"], &["why Redis", "why src --limit 2", "why zeppelin", "why"]);
    pin(&shop, &["export --since 2026-01-20"], &["export --until 2026-01-02", "export --since never"]);
    pin(&shop, &["doctor"], &[]);
}

#[test]
fn finding_things() {
    let shop = scenario::shop();
    pin(
        &shop,
        &["search safari cookie", "search redis", "search zeppelin"],
        &[
            "search '\"main domain\"' --type decision",
            "search invoice --agent codex",
            "search login --task SHOP-7 --limit 2",
            "search export --since 7d --all",
            "search tuesdays",
            "search tracker",
            "search quokka --raw",
            "search login --mode semantic",
            "search login --type rumour",
        ],
    );
    pin(&shop, &["recall --session b2b2 rounding"], &["recall --session 20260120-1200 frame", "recall --session zz x"]);
    pin(&shop, &["similar b2b2"], &["similar", "similar 20260120-1200 --limit 2", "similar zz"]);
    pin(
        &shop,
        &["show 20260120-1200", "show b2b2:3"],
        &["show 1", "show 13", "show 0190", "show e5e5", "show run-42", "show a1a1 --message 2 --context 1", "show zz"],
    );
    pin(
        &shop,
        &["sessions"],
        &[
            "sessions --yesterday",
            "sessions --file src/auth.rs",
            "sessions --branch feature/SHOP-9-tax",
            "sessions --week --all --limit 2",
            "sessions --agent nobody",
            "sessions --since soon",
        ],
    );
    pin(&shop, &["episodes"], &["episodes --task SHOP-7 --limit 1", "episodes --today"]);
    pin(&shop, &["decisions"], &["decisions --confirmed", "decisions --task SHOP-7", "decisions --today"]);
    pin(&shop, &["learnings"], &["learnings --confirmed --limit 2", "learnings --since 7d", "learnings --today"]);
    pin(&shop, &["errors"], &["errors --agent codex", "errors --until 2026-01-10"]);
}

#[test]
fn reports() {
    let shop = scenario::shop();
    pin(
        &shop,
        &["cost", "cost --by model"],
        &[
            "cost --week --by day",
            "cost --all --by project --json",
            "cost --by branch",
            "cost --by task",
            "cost --by session",
            "cost --by agent",
            "cost --team --by author",
            "cost --until 2026-01-10",
            "cost --by colour",
        ],
    );
    pin(&shop, &["stats"], &["stats --tools", "stats --files", "stats --agent gemini"]);
    pin(&shop, &["daily"], &["daily 2026-01-20", "daily yesterday", "daily 2025-12-25", "daily someday"]);
    Recording::of(&shop).first_line("watch").first_line("watch --all --json").check("watch");
}

#[test]
fn help_and_a_project_without_a_brain() {
    let shop = scenario::empty_shop();
    Recording::of(&shop).each(&["--help", "", "lode", "load --loud", "-C nowhere load"]).check("usage");
    Recording::of(&shop).opening_lines(12, "manual").opening_lines(12, "manual --markdown").check("manual");
    Recording::of(&shop)
        .opening_lines(5, "completions bash")
        .opening_lines(5, "completions zsh")
        .run("completions dos")
        .check("completions");
    Recording::of(&shop)
        .text_and_json(&["load", "check", "search tea", "sessions", "cost", "context", "undo --yes"])
        .each(&["diff", "why tea", "retire tea", "compact", "migrate", "fold", "review", "note", "stats", "doctor"])
        .check("no-brain");
}
