//! Next steps and Work In Progress belong to whoever recorded them.

use rayon::prelude::*;
use serde_json::json;

use crate::sandbox::{BRAIN, Sandbox, column, fixture};
use crate::team::PENDING;
use crate::week::{self, sign_in};

/// Ana has recorded two steps and her work, and Bo is at the keyboard.
fn after_ana() -> Sandbox {
    let shop = Sandbox::new();
    sign_in(&shop, "Ana");
    shop.save(
        "summary: Exports\nended: 2026-01-01\nstate: {in_progress: Streaming}\n\
         next_steps: [{text: Show export progress, context: slow}, Retry export uploads]",
    );
    sign_in(&shop, "Bo");
    shop
}

fn in_team_mode(shop: &Sandbox) {
    shop.write(".agents/project-brain/config.yaml", "team_mode: true\n");
}

/// Each step as `text: its authors`.
fn signed_steps(shop: &Sandbox) -> Vec<String> {
    let brain = shop.load();
    let signed = |step: &serde_json::Value| {
        format!("{}: {}", step["text"].as_str().unwrap(), column(&step["authors"], "name").join(" "))
    };
    brain["next_steps"].as_array().unwrap().iter().map(signed).collect()
}

/// `WEEK_SEEDS=100` runs more.
#[test]
fn four_clones_work_a_week_and_the_driver_and_team_mode_agree() {
    let seeds: u64 = std::env::var("WEEK_SEEDS").map_or(2, |seeds| seeds.parse().unwrap());
    (0..seeds).into_par_iter().for_each(week::run);
}

#[test]
fn someone_who_works_alone_sees_no_name() {
    let shop = after_ana();
    shop.git(&["config", "user.email", "ANA@Example.com"]);
    shop.save("summary: More\nnext_steps: [Ship]\nstate: {in_progress: Shipping}");
    let brain = shop.load();
    assert_eq!(brain["next_steps"], json!([{"text": "Ship", "context": null}]));
    assert_eq!((&brain["state"]["in_progress"], brain.get("work_in_progress")), (&json!("Shipping"), None));
    let text = shop.read(BRAIN);
    assert!(text.contains("| Work In Progress | Shipping |\n") && text.contains("\n1. Ship\n"), "{text}");
    assert!(!text.lines().any(|line| line.contains("Ana") && !line.starts_with("<!--")) && !text.contains('@'));
    shop.brain(&["load"]).says("- Work In Progress: Shipping\n").says("1. Ship\n").never_says("Ana");
}

#[test]
fn a_teammates_first_save_keeps_what_was_there_even_after_compaction() {
    for is_team_mode in [false, true] {
        let shop = after_ana();
        shop.save_days(2..=13);
        shop.brain(&["compact", "--yes"]).exits(0);
        if is_team_mode {
            in_team_mode(&shop);
        }
        let record = "summary: Prices\nnext_steps: [Round prices]\nstate: {in_progress: Taxes}";
        shop.save(record);
        assert_eq!(shop.save(record)["status"], "unchanged");
        assert_eq!(signed_steps(&shop), ["Show export progress: Ana", "Retry export uploads: Ana", "Round prices: Bo"]);
        assert_eq!(shop.load()["state"]["in_progress"], "Streaming (Ana); Taxes (Bo)");
        shop.brain(&["load"])
            .says("- Work In Progress: Taxes\n- Work In Progress (Ana): Streaming\n")
            .says("1. Round prices\n2. Show export progress — slow (Ana)\n");
        shop.brain(&["fold"]).exits(0);
        let text = shop.read(BRAIN);
        assert!(text.contains("1. Show export progress *(Ana)* <!-- author "), "{text}");
        shop.brain(&["check", "--strict"]).exits(0);

        shop.brain(&["save", "-m", "Over", "--clear-next-steps", "--in-progress", "", "--yes"]).exits(0);
        assert_eq!(signed_steps(&shop), ["Show export progress: Ana", "Retry export uploads: Ana"]);
        assert_eq!(shop.load()["state"]["in_progress"], "Streaming");
    }
}

#[test]
fn undo_takes_the_names_back() {
    let shop = after_ana();
    let before = shop.read(BRAIN);
    shop.save("summary: Prices\nnext_steps: [Round prices]");
    shop.brain(&["undo"]).exits(0);
    assert_eq!(shop.read(BRAIN), before);
}

#[test]
fn what_has_no_known_author_is_replaced_by_anyone() {
    let shop = Sandbox::new();
    shop.write(BRAIN, std::fs::read(fixture("stored/v1/project-brain/shop.md")).unwrap());
    shop.edit("No explicit next steps discussed.", "1. From an earlier version");
    sign_in(&shop, "Ana");
    shop.save("summary: One\nnext_steps: [Ship]\nstate: {in_progress: Shipping}");
    shop.edit("\n1. Ship\n", "\n1. Ship\n2. Typed by hand\n");

    let mut nobody = shop.clone();
    nobody.git(&["config", "--remove-section", "user"]);
    nobody.variables.push(("GIT_AUTHOR_EMAIL", "".into()));
    nobody.save("summary: Two\nnext_steps: [Unsigned]\nstate: {in_progress: Unsigned work}");
    assert_eq!(signed_steps(&shop), ["Unsigned: ", "Ship: Ana"]);
    assert_eq!(column(&shop.load()["work_in_progress"], "text"), ["Unsigned work", "Shipping"]);

    // Without user.email, the author's variables say who it is.
    shop.save("summary: Three\nnext_steps: [Measure]\nstate: {in_progress: Measuring}");
    assert_eq!(signed_steps(&shop), ["Ship: Ana", "Measure: Test"]);
    assert_eq!(column(&shop.load()["work_in_progress"], "text"), ["Shipping", "Measuring"]);
}

#[test]
fn a_step_that_two_people_list_stays_until_both_drop_it() {
    let shop = after_ana();
    shop.save("summary: One\nnext_steps: [{text: show export progress, context: use a bar}]");
    assert_eq!(signed_steps(&shop), ["Retry export uploads: Ana", "Show export progress: Ana Bo"]);
    assert_eq!(shop.load()["next_steps"][1]["context"], "slow; use a bar");
    sign_in(&shop, "Ana");
    shop.save("summary: Two\nnext_steps: []");
    assert_eq!(signed_steps(&shop), ["Show export progress: Bo"]);
}

#[test]
fn a_teammates_step_that_is_copied_from_the_briefing_stays_theirs() {
    let shop = after_ana();
    shop.save("summary: One\nnext_steps: [Ship, Retry export uploads (Ana)]");
    assert_eq!(signed_steps(&shop), ["Show export progress: Ana", "Retry export uploads: Ana", "Ship: Bo"]);
}

#[test]
fn single_steps_are_added_and_finished_whoever_recorded_them() {
    let shop = after_ana();
    let save = |flags: &[&str]| shop.brain(&[&["save", "-m", "Work", "--yes"], flags].concat());
    let before = shop.read(BRAIN);
    save(&["--done", "export"]).exits(1).says("matches 2 next steps").says("Retry export uploads");
    save(&["--done", "Show exprt progress"]).exits(1).says("No next step").says("The nearest is: Show export progress");
    assert_eq!(shop.read(BRAIN), before);

    let flags = ["--done", "uploads", "--add-step", "Measure uploads -- in staging"];
    save(&flags).exits(0).says("Updated: Next Steps");
    let once = shop.read(BRAIN);
    assert_eq!(signed_steps(&shop), ["Show export progress: Ana", "Measure uploads: Bo"]);
    save(&flags).exits(0);
    assert_eq!(shop.read(BRAIN), once);
    save(&["--add-step", "Ship"]).exits(0);
    assert_eq!(shop.texts("next_steps"), ["Show export progress", "Measure uploads", "Ship"]);
}

#[test]
fn notes_add_and_finish_steps() {
    let shop = after_ana();
    shop.brain(&["note", "--done", "export"]).exits(1).says("matches 2 next steps");
    for flags in [["--done", "progress"], ["--add-step", "Log progress"], ["--add-step", "Ship"], ["--done", "ship"]] {
        shop.brain(&[&["note"], &flags[..]].concat()).exits(0);
    }
    shop.brain(&["note", "--done", "progress"]).exits(1).says("matches 2 next steps");
    shop.brain(&["save", "--yes"]).exits(0);
    assert_eq!(signed_steps(&shop), ["Retry export uploads: Ana", "Log progress: Bo"]);

    // A step that is reworded before the draft is saved does not hold the save up.
    shop.edit("2. Log progress", "2. Typed by hand\n3. Log progress");
    shop.brain(&["note", "--done", "Typed by hand"]).exits(0);
    shop.edit("Typed by hand", "Reworded");
    shop.brain(&["save", "-m", "Later", "--yes"]).exits(0).says("Nothing is finished");
}

#[test]
fn an_agent_adds_and_finishes_steps() {
    let shop = after_ana();
    let client = crate::mcp::Client::start(&shop);
    assert!(client.try_call("log_finding", json!({"kind": "step_done", "text": "export"})).is_err());
    client.call("log_finding", json!({"kind": "step_done", "text": "uploads"}));
    client.call("log_finding", json!({"kind": "next_step", "text": "Measure"}));
    let preview = client.call("preview_save", json!({"summary": "Work", "add_steps": ["Ship"], "done": ["progress"]}));
    assert_eq!(preview["dropped_steps"], json!(["Show export progress", "Retry export uploads"]));
    client.confirm(&preview).unwrap();
    assert_eq!(signed_steps(&shop), ["Measure: Bo", "Ship: Bo"]);
}

#[test]
fn a_step_keeps_its_author_through_a_rewording_by_hand() {
    let shop = after_ana();
    shop.save("summary: Prices\nnext_steps: [Round prices]");
    shop.write(BRAIN, shop.read(BRAIN).replace("1. Show export progress", "1. Show a bar").replace('\n', "\r\n"));
    shop.save("summary: More\nnext_steps: [Add taxes]");
    assert_eq!(signed_steps(&shop), ["Show a bar: Ana", "Retry export uploads: Ana", "Add taxes: Bo"]);
}

#[test]
fn a_step_keeps_its_author_through_tidy() {
    for is_team_mode in [false, true] {
        let shop = after_ana();
        if is_team_mode {
            in_team_mode(&shop);
        }
        shop.brain(&["tidy", "--edit", "Show export progress", "Show a bar", "--yes"]).exits(0);
        shop.save("summary: Prices\nended: 2099-01-01\nnext_steps: [Round prices]");
        shop.brain(&["fold"]).exits(0);
        shop.brain(&["tidy", "--edit", "Retry export uploads", "Retry twice", "--yes"]).exits(0);
        assert_eq!(signed_steps(&shop), ["Show a bar: Ana", "Retry twice: Ana", "Round prices: Bo"]);
        shop.brain(&["tidy", "--retire", "Retry twice", "--yes"]).exits(0);
        assert_eq!(signed_steps(&shop), ["Show a bar: Ana", "Round prices: Bo"]);
    }
}

#[test]
fn a_revision_finishes_a_step_of_its_own_entry_and_leaves_a_teammates_entry_alone() {
    for is_team_mode in [false, true] {
        let shop = after_ana();
        if is_team_mode {
            in_team_mode(&shop);
        }
        let update =
            |record: &str| shop.save_with(&format!("ended: 2026-02-01\n{record}"), &["--on-duplicate", "update"]);
        update("summary: One\nnext_steps: [Ship, Measure]");
        update("summary: One\ndone: Ship");
        sign_in(&shop, "Ana");
        update("summary: Two\nnext_steps: [Rest]");
        assert_eq!(signed_steps(&shop), ["Rest: Ana", "Measure: Bo"]);
        assert_eq!(shop.texts("sessions"), ["Two", "One", "Exports"]);
    }
}

#[test]
fn a_past_session_yields_only_to_its_authors_later_steps() {
    use brain::document::{Document, Person, Step, scaffold, update};
    let mut text = scaffold::empty_brain("shop", Default::default());
    for (name, day, step, is_past) in [("Ana", 9, "New", false), ("Ana", 2, "Stale", true), ("Bo", 1, "Own", true)] {
        let mut record = brain::plan::Record::parse(&format!("summary: {step}\nended: 2026-01-0{day}")).unwrap();
        record.next_steps = Some(vec![Step::new(step, "")]);
        record.is_past = is_past;
        let change = crate::laws::resolved_for(Person::new(name, name), &text, &record, step).change;
        text = update::apply(&Document::parse(&text), &change, &[], update::Mode::Replay);
    }
    assert_eq!(
        Vec::from_iter(Document::parse(&text).steps().map(|step| step.signed_sentence())),
        ["New (Ana)", "Own (Bo)"]
    );
}

#[test]
fn names_stay_text_in_every_form_of_brain() {
    for start in crate::laws::starting_points() {
        let shop = Sandbox::new();
        shop.write(BRAIN, start);
        for (index, name) in ["x | <img src=a> --> *(y)*", "Zoë"].into_iter().enumerate() {
            shop.git(&["config", "user.name", name]);
            shop.git(&["config", "user.email", &format!("{index}@example.com")]);
            shop.save(&format!("summary: S{index}\nnext_steps: ['Go *({index})*']\nstate: {{in_progress: W{index}}}"));
        }
        assert_eq!(signed_steps(&shop), ["Go *(1)*: Zoë", "Go *(0)*: x img src a y"], "{}", shop.read(BRAIN));
        assert_eq!(shop.load()["state"]["in_progress"], "W1 (Zoë); W0 (x img src a y)");
    }
}

#[test]
fn blockers_from_two_branches_are_united_in_team_mode_as_by_the_driver() {
    for is_team_mode in [false, true] {
        let shop = Sandbox::new();
        shop.save("summary: Base\nended: 2026-01-01\nstate: {blockers: Old}");
        if is_team_mode {
            in_team_mode(&shop);
        }
        shop.commit("Base");
        shop.git(&["switch", "-qc", "other"]);
        shop.save_with("summary: One\nended: 2026-01-02\nstate: {blockers: Old; No keys}", &["--commit"]);
        shop.git(&["switch", "-q", "main"]);
        shop.save_with("summary: Two\nended: 2026-01-03\nstate: {blockers: CI is red}", &["--commit"]);
        shop.git(&["merge", "--no-edit", "other"]);
        assert_eq!(shop.load()["state"]["blockers"], "No keys; CI is red");
    }
}

/// Ana reorders her steps on one branch, and Bo records his own on the other, which is checked out.
fn two_branches() -> Sandbox {
    let shop = after_ana();
    shop.commit("Base");
    shop.git(&["switch", "-qc", "ana"]);
    sign_in(&shop, "Ana");
    let steps = "next_steps: [Retry export uploads, Show export progress]";
    shop.save_with(
        &format!("summary: One\nended: 2026-01-02\n{steps}\nstate: {{in_progress: Retries}}"),
        &["--commit"],
    );
    shop.git(&["switch", "-q", "main"]);
    sign_in(&shop, "Bo");
    shop.save_with("summary: Two\nended: 2026-01-03\nnext_steps: Ship\nstate: {in_progress: Taxes}", &["--commit"]);
    shop
}

#[test]
fn the_driver_and_resolve_keep_each_persons_order_and_work() {
    for has_driver in [true, false] {
        let shop = two_branches();
        if has_driver {
            shop.git(&["merge", "--no-edit", "ana"]);
        } else {
            shop.git(&["config", "--remove-section", "merge.brain"]);
            shop.try_git(&["merge", "--no-edit", "ana"]).exits(1);
            shop.brain(&["resolve"]).exits(0);
        }
        assert_eq!(signed_steps(&shop), ["Retry export uploads: Ana", "Show export progress: Ana", "Ship: Bo"]);
        assert_eq!(shop.load()["state"]["in_progress"], "Retries (Ana); Taxes (Bo)");
    }
}

#[test]
fn saves_of_one_second_apply_in_their_order() {
    let mut shop = after_ana();
    in_team_mode(&shop);
    shop.variables.push(("BRAIN_NOW", "2026-02-01T10:00:00Z".into()));
    for round in 0..5 {
        shop.save(&format!("summary: Round {round}\nnext_steps: [Step {round}]"));
    }
    assert_eq!(shop.texts("next_steps")[2..], ["Step 4"]);
    assert!(shop.read(&format!("{PENDING}/{}", shop.list(PENDING)[0])).starts_with("<!-- brain-pending: v3 -->"));
}

#[test]
fn a_finished_step_does_not_return_with_a_branch_that_was_squashed() {
    let shop = after_ana();
    shop.commit("Base");
    shop.git(&["switch", "-qc", "prices"]);
    shop.save_with("summary: One\nended: 2026-01-02\nadd_steps: Round prices", &["--commit"]);
    shop.git(&["switch", "-q", "main"]);
    shop.git(&["merge", "--squash", "prices"]);
    shop.save("summary: Two\nended: 2026-01-03\ndone: Round prices");
    shop.commit("Squash");
    shop.git(&["switch", "-q", "prices"]);
    shop.save_with("summary: Three\nended: 2026-01-04\nadd_steps: Add taxes", &["--commit"]);
    shop.git(&["merge", "--no-edit", "main"]);
    assert_eq!(shop.texts("next_steps"), ["Show export progress", "Retry export uploads", "Add taxes"]);
}

#[test]
#[cfg(unix)]
fn the_interview_carries_own_steps_over_and_finishes_a_teammates() {
    let shop = after_ana();
    shop.save("summary: Prices\nended: 2026-01-02\nnext_steps: [Round prices]");
    let mut terminal = crate::prompts::Terminal::open(&shop, &["save"]);
    terminal.on("Summary:", "Helped\r").skip(&["Decision:", "Discovery:", "convention:", "gotcha:", "Retrospective:"]);
    terminal.skip(&["Carry over", "Next step:"]).on("teammate's step?", "y\r").on("still open?", " \r");
    terminal.skip(&["current state"]).on("Next Steps: Round prices", "");
    terminal.on("Dropped from Next Steps: Show export progress", "").on("Confirm?", "\r").exits(0);
    assert_eq!(signed_steps(&shop), ["Retry export uploads: Ana", "Round prices: Bo"]);
}

#[test]
fn a_save_says_which_blockers_of_the_team_it_clears() {
    let shop = after_ana();
    shop.save("summary: Stuck\nended: 2026-01-02\nnext_steps: [Ask]\nstate: {blockers: No test keys; Legal is slow}");
    sign_in(&shop, "Ana");
    let saved = shop.save("summary: Waiting\nstate: {blockers: Legal is slow; CI is red}");
    assert!(saved["warnings"].to_string().contains("this clears: No test keys."), "{saved}");
}

#[test]
fn the_state_that_load_prints_can_be_saved_again_and_changes_nothing() {
    let shop = after_ana();
    shop.save("summary: Prices\nended: 2026-01-02\nnext_steps: [Round prices]\nstate: {in_progress: Taxes}");
    let before = shop.load();
    let state = json!({"in_progress": before["state"]["in_progress"]});
    shop.save(&json!({"summary": "Again", "next_steps": before["next_steps"], "state": state}).to_string());
    let after = shop.load();
    assert_eq!(
        (&after["next_steps"], &after["work_in_progress"]),
        (&before["next_steps"], &before["work_in_progress"])
    );
}

#[test]
fn a_session_without_steps_does_not_revise_a_teammates_entry() {
    let shop = after_ana();
    shop.save_with("summary: Read the logs\nended: 2026-01-01", &["--on-duplicate", "update"]);
    assert_eq!(shop.texts("sessions"), ["Read the logs", "Exports"]);
}

#[test]
fn a_redacted_name_leaves_the_brain_and_its_steps_stay_that_persons() {
    let shop = after_ana();
    shop.git(&["config", "user.name", "Bo Quill"]);
    shop.save("summary: Prices\nended: 2026-01-02\nnext_steps: [Round prices]\nstate: {in_progress: Taxes}");
    shop.brain(&["redact", "Bo Quill", "--yes"]).exits(0);
    assert!(!shop.read(BRAIN).contains("Quill"), "{}", shop.read(BRAIN));
    shop.save("summary: More\nnext_steps: [Ship]\nstate: {in_progress: Shipping}");
    let brain = shop.load();
    assert_eq!(column(&brain["work_in_progress"], "text").len(), 2, "{brain}");
    assert_eq!(shop.texts("next_steps").len(), 3);
}

#[test]
fn teammates_steps_do_not_crowd_the_items_out_of_a_briefing() {
    let shop = after_ana();
    let steps: Vec<String> =
        (0..60).map(|number| format!("Move the report number {number} to the new queue")).collect();
    shop.save(&json!({"summary": "Plans", "ended": "2026-01-02", "next_steps": steps}).to_string());
    sign_in(&shop, "Ana");
    shop.save("summary: Learned\ngotchas: [The export hangs on an empty cart]");
    let briefing = shop.brain(&["load", "--budget", "1500"]).exits(0).out;
    assert!(briefing.contains("hangs on an empty cart") && briefing.contains("report number 0"), "{briefing}");
}
