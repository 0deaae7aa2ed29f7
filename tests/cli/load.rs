use serde_json::json;

use crate::sandbox::{BRAIN, Sandbox};

#[test]
fn a_budget_keeps_the_most_useful_part_and_says_what_is_left_out() {
    let shop = Sandbox::new();
    let filler: Vec<String> = (0..150).map(|n| format!("Module m{n} owns table t{n}")).collect();
    let patterns = [
        vec![json!({"text": "Money is integer cents", "pinned": true}), json!("Keep `src/tax.rs` free of I/O")],
        filler.iter().map(|text| json!(text)).collect(),
    ]
    .concat();
    shop.save(&json!({"summary": "Start", "patterns": patterns, "state": {"phase": "Billing"}, "next_steps": "Ship it", "ended": "2026-01-01"}).to_string());
    shop.commit("Start");
    shop.git(&["switch", "-qc", "tax"]);
    shop.save("summary: On the tax branch\nended: 2026-01-02");
    shop.git(&["switch", "-qc", "other"]);
    shop.save("summary: Elsewhere\ngotchas: The newest gotcha\nended: 2026-01-03");
    shop.git(&["switch", "-q", "tax"]);
    shop.write("src/tax.rs", "");

    let run = shop
        .brain(&["load", "--budget", "800"])
        .exits(0)
        .says("Billing")
        .says("Ship it")
        .says("integer cents")
        .says("On the tax branch");
    run.says("src/tax.rs").says("The newest gotcha").says("m149").says("patterns").never_says("m0 ");
    for budget in [0, 10, 60, 200, 800, 3000] {
        assert!(shop.brain(&["load", "--budget", &budget.to_string()]).exits(0).out.chars().count() <= budget);
    }
}

#[test]
fn a_retired_item_is_never_in_a_briefing() {
    let shop = Sandbox::new();
    shop.save("summary: One\ndecisions: Serve login from a subdomain\nended: 2026-01-01");
    shop.brain(&["retire", "subdomain", "--yes"]).exits(0);
    shop.brain(&["load"]).never_says("subdomain");
    shop.save("summary: Two");
    shop.brain(&["load"]).never_says("subdomain");
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let shop = Sandbox::new();
    shop.try_save(r#"{"summary": "a\u001b[2Jb\u009bc"}"#, &[]).never_says("\u{1b}");
    shop.save(r#"{"summary": "a\u001b[2Jb\u009bc"}"#);
    shop.edit("## Key Files", "## Mine\n\n\u{1b}]0;title\u{7}\n\n## Key Files");
    shop.brain(&["load"]).never_says("\u{1b}").never_says("\u{9b}");
    shop.brain(&["load", "--json"]).never_says("\u{1b}").never_says("\u{9b}");
    assert_eq!(shop.texts("sessions"), ["a\u{1b}[2Jb\u{9b}c"]);
}

#[test]
fn a_missing_or_oversized_brain_gets_a_next_step() {
    let shop = Sandbox::new();
    shop.brain(&["load"]).exits(1).says("brain save");
    shop.write(BRAIN, "");
    std::fs::File::options().write(true).open(shop.dir.join(BRAIN)).unwrap().set_len(65 << 20).unwrap();
    shop.brain(&["load"]).exits(1).says("64 MB");
}
