use serde_json::json;

use super::read;
use crate::sandbox::Sandbox;

/// Its oldest items are the ones that matter.
fn shop() -> Sandbox {
    let shop = Sandbox::new();
    shop.write("src/tax.py", "def net_total():\n    pass\n");
    shop.write("src/mail.py", "");
    let old = json!(["Never store money as floats", "`net_total` skips refunds", "Bounces are read in src/mail.py"]);
    shop.save(&json!({"summary": "Old", "files": [], "patterns": old, "ended": "2026-01-01"}).to_string());
    let filler =
        (0..200).map(|n| format!("The {} module m{n} owns table t{n}", ["invoice", "shipping", "catalog"][n % 3]));
    let files = ["src/invoice.py", "src/shipping.py", "src/catalog.py"];
    shop.save(
        &json!({"summary": "New", "files": files, "patterns": Vec::from_iter(filler), "ended": "2026-01-02"})
            .to_string(),
    );
    shop.commit("Begin");
    shop
}

fn briefing(shop: &Sandbox) -> String {
    shop.brain(&["load", "--budget", "1500"]).exits(0).out
}

#[test]
fn rules_and_the_branchs_files_outrank_newer_items_and_the_rest_is_named() {
    let shop = shop();
    let text = briefing(&shop);
    assert!(text.contains("as floats") && !text.contains("skips refunds"), "{text}");
    let topics = text.lines().last().unwrap();
    assert!(["Topics left out", "invoice", "shipping", "catalog"].iter().all(|word| topics.contains(word)), "{text}");
    shop.write("src/tax.py", "def net_total():\n    return 1\n");
    assert!(briefing(&shop).contains("skips refunds"));
}

#[test]
fn being_called_for_lifts_an_item_and_being_briefed_does_not() {
    let mut shop = shop();
    let before = briefing(&shop);
    for session in ["one", "two", "three"] {
        shop.hook("start", "SessionStart", session, json!({}));
    }
    assert_eq!(briefing(&shop), before);
    for session in ["one", "two"] {
        read(&shop, session, "src/mail.py");
    }
    assert!(!before.contains("Bounces") && briefing(&shop).contains("Bounces"));
    shop.variables.push(("BRAIN_HOME", shop.dir.join("src/mail.py").into()));
    assert_eq!(briefing(&shop), before, "without the sidecar");
}

#[test]
fn many_rules_leave_room_for_the_branch() {
    let shop = shop();
    let rules: Vec<String> = (0..100).map(|n| format!("Always water plant p{n} on day d{n}")).collect();
    shop.save(&json!({"summary": "Rules", "files": [], "gotchas": rules}).to_string());
    shop.write("src/tax.py", "def net_total():\n    return 1\n");
    assert!(briefing(&shop).contains("skips refunds"));
}

#[test]
fn a_hook_finds_the_uncommitted_files_of_a_large_repository() {
    let shop = shop();
    (0..1200).for_each(|n| shop.write(&format!("data/file-{n}.txt"), ""));
    shop.commit("Grow");
    let start = |session| shop.hook("start", "SessionStart", session, json!({})).unwrap();
    assert!(!start("one").contains("Bounces"));
    shop.write("src/mail.py", "changed");
    assert!(start("two").contains("Bounces"));
}

#[test]
fn each_thing_is_said_once() {
    let shop = Sandbox::new();
    shop.save(
        "summary: One\ndecisions: [Use cents]\npatterns: [Round down]\nnext_steps: [Ship it]\nstill_open: [Ship it]",
    );
    shop.edit("- Round down", "- Use cents");
    let text = shop.brain(&["load"]).exits(0).out;
    assert_eq!([text.matches("Use cents").count(), text.matches("Ship it").count()], [1, 1], "{text}");
}
