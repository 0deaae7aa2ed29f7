use serde_json::json;

use super::{assert_in_order, read};
use crate::sandbox::{Sandbox, column};

const TAX: &str = "class Levy:\n    def close(self):\n        pass\n\ndef net_total(rows):\n    return sum(rows)\n";

fn shop() -> Sandbox {
    let shop = Sandbox::new();
    shop.write("src/billing/tax.py", TAX);
    shop.write("src/cart.py", "from billing.tax import net_total\n\ndef close():\n    return net_total([])\n");
    shop.commit("Begin");
    shop.save("summary: One\nfiles: [src/billing/tax.py]\ngotchas: [Refunds round down]\nended: 2026-01-01");
    let patterns = json!([
        {"text": "Amounts are cents", "about": "src/billing/**"},
        "Never pass floats to net_total",
        "`Levy.close()` writes the audit row",
        "Rates come last in tax.py",
    ]);
    shop.save(&json!({"summary": "Two", "files": [], "patterns": patterns, "ended": "2026-01-02"}).to_string());
    shop.commit("Save");
    shop
}

#[test]
fn why_and_the_hook_reach_a_file_by_the_same_rule_in_the_same_order() {
    let shop = shop();
    let why = shop.json(&["why", "src/billing/tax.py"]);
    assert_eq!(column(&why["items"], "through"), ["about", "path", "identifier", "identifier", "session"]);
    let told = read(&shop, "one", "src/billing/tax.py");
    assert_in_order(&told, &["Amounts are cents", "Rates come last", "audit row", "Refunds round down"]);
    assert!(told.contains("floats"), "{told}");
    assert_eq!(read(&shop, "two", "src/cart.py"), "", "it only uses one name, and has a namesake of the other");
}

#[test]
fn why_takes_an_identifier() {
    let why = shop().json(&["why", "net_total()"]);
    assert_eq!(why["defined_in"], json!(["src/billing/tax.py"]));
    assert_eq!(
        column(&why["items"], "text"),
        ["Never pass floats to net_total", "Amounts are cents", "Rates come last in tax.py"]
    );
}

#[test]
fn a_compacted_session_still_brings_its_items_to_its_files() {
    let shop = shop();
    shop.save_days(3..=16);
    shop.json(&["compact", "--yes"]);
    assert_eq!(shop.read(crate::sandbox::BRAIN).matches("Refunds round down").count(), 1, "its entry has gone");
    assert!(read(&shop, "one", "src/billing/tax.py").contains("Refunds round down"));
}

#[test]
fn a_renamed_file_keeps_its_items_before_and_after_the_commit() {
    let shop = shop();
    assert_eq!(read(&shop, "before", "src/levy.py"), "");
    shop.git(&["mv", "src/billing/tax.py", "src/levy.py"]);
    assert!(read(&shop, "staged", "src/levy.py").contains("Refunds round down"));
    shop.commit("Rename");
    for session in ["committed", "again"] {
        assert!(read(&shop, session, "src/levy.py").contains("Refunds round down"));
    }
}

#[test]
fn a_busy_session_is_listed_by_why_and_interrupts_only_for_a_file_that_its_item_speaks_of() {
    let shop = Sandbox::new();
    let files = ["mailer.py", "b.py", "c.py", "d.py"];
    files.iter().for_each(|path| shop.write(path, ""));
    let gotchas = ["The mailer drops attachments", "Kilns crack", "Glaze runs", "Clay shrinks"];
    shop.save(&json!({"summary": "Busy", "files": files, "gotchas": gotchas}).to_string());
    let told = read(&shop, "one", "mailer.py");
    assert!(told.contains("attachments") && !told.contains("Kilns"), "{told}");
    shop.brain(&["why", "mailer.py"]).says("Kilns crack");
}

#[test]
fn a_packages_brain_speaks_of_its_own_files_and_commands() {
    let seed = Sandbox::new();
    seed.save(
        "summary: One\nfiles: []\ngotchas: [{text: Amounts are cents, about: src/billing/**}, Alembic locks tables]",
    );
    let shop = Sandbox::new();
    shop.write("api/.agents/project-brain/api.md", seed.read(crate::sandbox::BRAIN));
    shop.write("api/src/billing/tax.py", "");
    shop.commit("Begin");
    assert!(read(&shop, "one", "api/src/billing/tax.py").contains("Amounts are cents"));
    shop.brain(&["why", "api/src/billing/tax.py"]).says("Amounts are cents");
    let run = |command| {
        shop.hook("tool", "PreToolUse", "one", json!({"tool_name": "Bash", "tool_input": {"command": command}}))
    };
    assert_eq!(run("alembic -c web/db.ini upgrade"), None);
    assert!(run("alembic -c api/db.ini upgrade").unwrap().contains("locks tables"));
}
