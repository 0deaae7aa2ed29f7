//! Brains as people write and save them.

use std::fs;

use serde_json::json;

use crate::sandbox::{BRAIN, Sandbox, column, fixture, keeps_lines};

const RECORD: &str = "summary: New work\nended: 2026-01-30T14:12:00Z\ndecisions: {text: Use a queue, rationale: Bursts}\npatterns: Log in UTC\ngotchas: Clocks drift\nkey_files: {path: q.py, role: Queue}";

fn with_brain(bytes: impl AsRef<[u8]>) -> Sandbox {
    let shop = Sandbox::plain();
    shop.write(BRAIN, bytes);
    shop
}

fn sample(name: &str) -> String {
    fs::read_to_string(fixture("brains").join(name)).unwrap()
}

#[test]
fn a_loose_v2_brain_is_read_and_extended_in_its_own_style() {
    let shop = with_brain(sample("loose-v2.md"));
    let brain = shop.load();
    assert_eq!(
        (&brain["format"], &brain["name"], &brain["state"]["blockers"]),
        (&json!("v2.0"), &json!("Harbour"), &json!("Pilot licences; Dredging"))
    );
    assert_eq!(column(&brain["sessions"][0]["files"], "path"), ["berths.py", "tides.py"]);
    assert_eq!((&brain["sessions"][0]["discoveries"], &brain["gotchas"]), (&json!([]), &json!([])));
    assert_eq!(shop.texts("patterns"), ["Depths are in metres, never in feet\n* charts differ"]);

    shop.save(&format!(
        "{RECORD}\nstate: {{blockers: Fog, next_priority: Radar}}\nnext_steps: [Import the tide tables, Test]"
    ));
    let after = shop.read(BRAIN);
    for expected in [
        "**Last updated:** 2026-01-30\n**Sessions:** 2\n",
        "**WIP**: Tide tables\n**Blockers**: Fog\n**Next Priority**: Radar\n",
        "- **Summary**: New work\n- **Decisions**:\n  - Use a queue — Bursts\n",
        "*   Keep tides in one table\n*   Use a queue — Bursts\n",
        "    * charts differ\n* Log in UTC\n",
        "### Constraints & Gotchas\n- Clocks drift\n\n## Glossary",
        "1) Import the tide tables\n2) Test\n\n---\n\n## Key Files\n\n| File | Role |",
    ] {
        assert!(after.contains(expected), "no {expected:?} in:\n{after}");
    }
}

#[test]
fn tables_keep_their_own_columns() {
    let shop = with_brain(sample("tables-v2.md"));
    assert_eq!(shop.texts("decisions"), ["Split on `a|b`"]);
    assert_eq!(
        shop.load()["key_files"],
        json!([{"path": "ledger.c", "role": "The core", "removed": false}, {"path": "notes.txt", "role": "Scratch", "removed": false}])
    );
    shop.save(RECORD);
    assert!(shop.read(BRAIN).contains("| 2026-01-30 | Use a queue | Bursts |\n"));
    assert!(shop.read(BRAIN).contains("- ~~`ledger.c`~~ (removed): The core\n"));
    assert_eq!(column(&shop.load()["key_files"], "role"), ["The core", "Scratch", "Queue"]);
}

#[test]
fn migration_takes_the_matching_sections_and_quotes_the_rest() {
    let original = sample("spanish-v1.md");
    let shop = with_brain(format!("---\nlang: es\n---\n{original}"));
    assert_eq!(shop.load()["format"], "v1.0");
    shop.brain(&["migrate", "--yes"]).exits(0);
    let brain = shop.load();
    assert_eq!(
        (&brain["identity"]["purpose"], &brain["state"]["phase"]),
        (&json!("Riego automático para huertos urbanos."), &json!("Probando sensores."))
    );
    assert_eq!(shop.texts("next_steps"), ["Calibrar la humedad"]);
    assert!(shop.read(BRAIN).starts_with("---\nlang: es\n---\n<!-- brain-format: v2.0 -->"));
    let quoted: String = original.lines().map(|line| format!("{}\n", format!("> {line}").trim_end())).collect();
    assert!(shop.read(BRAIN).contains(&quoted));
}

#[test]
fn a_declined_migration_appends_and_loses_nothing_later() {
    for name in ["spanish-v1.md", "open-fence.md"] {
        let shop = with_brain(sample(name));
        let format = shop.load()["format"].clone();
        assert!(shop.save_with(RECORD, &["--no-migrate"])["warnings"][0].as_str().unwrap().contains("Session Log"));
        assert_eq!(shop.save_with(RECORD, &["--no-migrate"])["status"], "unchanged");
        shop.save_with("summary: Later", &["--no-migrate"]);
        assert!(shop.read(BRAIN).starts_with(&sample(name)));
        assert_eq!((shop.load()["format"].clone(), shop.texts("patterns")), (format, vec!["Log in UTC".to_owned()]));
        shop.save("summary: Migrated");
        assert_eq!(
            (shop.load()["session_count"].clone(), shop.texts("patterns").pop()),
            (json!(3), Some("Log in UTC".to_owned()))
        );
    }
}

#[test]
fn line_endings_and_marks_are_kept_and_change_no_answer() {
    for name in ["loose-v2.md", "tables-v2.md", "spanish-v1.md", "open-fence.md"] {
        let text = sample(name);
        let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let variants = [
            text.clone().into_bytes(),
            format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(),
            utf16,
            text.trim_end_matches('\n').into(),
        ];
        let saved = variants.map(|bytes| {
            let shop = with_brain(bytes);
            let report = shop.save_with(RECORD, &["--on-stale", "keep"]);
            let mut brain = shop.load();
            (brain["path"], brain["sessions"][0]["id"]) = (json!(0), json!(0));
            (brain, shop.read(BRAIN), report)
        });
        assert!(saved.iter().all(|(brain, ..)| *brain == saved[0].0), "{name}");
        assert!(saved[1].1.starts_with('\u{feff}') && !saved[1].1.replace("\r\n", "").contains('\n'), "{name}");
        assert!(saved[2].2["warnings"].to_string().contains("UTF-16"));
    }
}

#[test]
fn the_authors_own_bytes_stay() {
    let text = sample("loose-v2.md");
    let shop = with_brain(&text);
    shop.save(RECORD);
    let edited = ["**Last updated:**", "**Sessions:**", "*(Empty"];
    assert!(keeps_lines(
        text.lines().filter(|line| !edited.iter().any(|start| line.starts_with(start))),
        &shop.read(BRAIN)
    ));
}

#[test]
fn an_undecodable_brain_is_refused_and_untouched() {
    let bytes = b"# Notes\n\nCaf\xe9\n";
    let shop = with_brain(bytes);
    shop.try_save(RECORD, &["--yes"]).exits(1).says("shop.md: line 3 is not valid UTF-8");
    assert_eq!(
        (fs::read(shop.dir.join(BRAIN)).unwrap(), shop.list(".agents/project-brain")),
        (bytes.to_vec(), vec!["shop.md".to_owned()])
    );
}
