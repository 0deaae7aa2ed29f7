//! Hosts that run no merge driver: the offer of team mode, and the warning of a conflict.

use serde_json::json;

use crate::mcp::Client;
use crate::sandbox::{BRAIN, Sandbox, column};

const SETTINGS: &str = ".agents/project-brain/config.yaml";

fn hosted() -> Sandbox {
    let shop = Sandbox::new();
    shop.git(&["remote", "add", "origin", "git@github.com:acme/shop.git"]);
    shop
}

#[test]
fn the_offer_stands_in_every_front_end_until_it_is_answered() {
    for answer in ["on", "off"] {
        let shop = hosted();
        let offers = |round: &str| {
            shop.brain(&["note", "--gotcha", &format!("Kilns crack in round {round}")]).exits(0);
            let reviewed = shop.json(&["review", "--yes"]);
            shop.write("NOTES.md", format!("## Gotchas\n\n- Never call the {round} endpoint twice in one request\n"));
            [
                reviewed["team_mode_offer"].is_object(),
                shop.json(&["import", "NOTES.md", "--yes"])["team_mode_offer"].is_object(),
                shop.save(&format!("summary: Json {round}"))["team_mode_offer"].is_object(),
                shop.brain(&["save", "-m", round, "--yes"]).exits(0).err.contains("brain team-mode on"),
                shop.brain(&["doctor"]).out.contains("brain team-mode on"),
                Client::start(&shop).call("preview_save", json!({"summary": "More"}))["team_mode_offer"].is_string(),
            ]
        };
        assert_eq!(offers("kiwi"), [true; 6]);
        assert_eq!(shop.json(&["team-mode", answer])["team_mode"], answer == "on");
        assert_eq!(shop.dir.join(SETTINGS).exists(), answer == "on");
        assert_eq!(offers("mango"), [false; 6]);
    }
    assert!(Sandbox::new().save("summary: No host")["team_mode_offer"].is_null());
}

#[test]
fn an_answer_through_the_agent_counts_only_once_it_is_confirmed() {
    let shop = hosted();
    let client = Client::start(&shop);
    let unanswered = client.call("preview_save", json!({"summary": "One"}));
    let answered = client.call("preview_save", json!({"summary": "One", "team_mode": true}));
    assert!(client.confirm(&unanswered).is_err() && !shop.dir.join(SETTINGS).exists());
    client.confirm(&answered).unwrap();
    assert_eq!(shop.read(SETTINGS), "team_mode: true\n");
    assert!(shop.read(BRAIN).contains("One"));

    let shop = hosted();
    shop.save("summary: One");
    let client = Client::start(&shop);
    let declined = client.call("preview_save", json!({"team_mode": false}));
    assert!(shop.save("summary: Two")["team_mode_offer"].is_object());
    client.confirm(&declined).unwrap();
    assert!(shop.save("summary: Three")["team_mode_offer"].is_null());
}

/// One change to the brain's files, or none, picked by `random`.
fn change(shop: &Sandbox, random: &mut fastrand::Rng, side: &str) {
    match random.u8(..8) {
        0 => shop.write(side, "code"),
        1 | 2 => drop(shop.save(&format!("summary: Work on {side}"))),
        3 => shop.edit("Kilns crack", &format!("Kilns crack on {side}")),
        4 => shop.edit("Kilns crack", "Kilns split"),
        5 => shop.write(BRAIN, shop.read(BRAIN) + &format!("\n## Notes of {side}\n")),
        6 => drop(shop.brain(&["fold"]).exits(0)),
        _ => shop.write(SETTINGS, format!("# From {side}\nteam_mode: true\n")),
    }
}

#[test]
fn the_warning_comes_exactly_when_a_merge_without_the_driver_conflicts() {
    let mut random = fastrand::Rng::with_seed(17);
    let mut conflicts = 0;
    for round in 0..30 {
        let shop = Sandbox::new();
        shop.save("summary: Base\ngotchas: [Kilns crack]\nended: 2026-01-01");
        if round % 3 == 0 {
            shop.brain(&["team-mode", "on"]).exits(0);
            shop.save("summary: Waiting\nended: 2026-01-02");
        }
        shop.commit("Base");
        shop.git(&["branch", "work"]);
        change(&shop, &mut random, "main");
        shop.commit("Main");
        shop.git(&["switch", "-q", "work"]);
        change(&shop, &mut random, "work");
        let warned = || {
            let mut problems = shop.brain(&["check", "--base", "main", "--json"]).json()["problems"].take();
            problems.as_array_mut().unwrap().retain(|problem| problem["kind"] == "host-conflict");
            column(&problems, "path")
        };
        let before_commit = warned();
        shop.commit("Work");
        assert_eq!(warned(), before_commit);

        shop.git(&["config", "--remove-section", "merge.brain"]);
        shop.try_git(&["merge", "--no-edit", "main"]);
        let unmerged = shop.git(&["diff", "--name-only", "--diff-filter=U"]);
        assert_eq!(Vec::from_iter(unmerged.lines()), before_commit, "round {round}");
        conflicts += usize::from(!unmerged.is_empty());
    }
    assert!((3..27).contains(&conflicts), "{conflicts}");
}

#[test]
fn the_commands_of_the_warning_mend_it() {
    let shop = Sandbox::new();
    shop.save_with("summary: Base\nended: 2026-01-01", &["--commit"]);
    shop.git(&["branch", "work"]);
    shop.save_with("summary: Theirs\nended: 2026-01-02", &["--commit"]);
    shop.git(&["switch", "-q", "work"]);
    shop.save_with("summary: Ours\nended: 2026-01-03", &["--commit"]);
    shop.git(&["config", "--remove-section", "merge.brain"]);
    shop.brain(&["check", "--base", "main"]).exits(0).says("`brain check --fix && git merge main`");
    shop.brain(&["check", "--fix"]).exits(0);
    shop.git(&["merge", "--no-edit", "main"]);
    shop.brain(&["check", "--base", "main", "--strict"]).exits(0);
}
