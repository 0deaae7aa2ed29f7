use proptest::prelude::*;

use super::*;
use crate::document::{Document, ItemKind, Listed, migrate};

fn harvest(text: &str) -> Harvest {
    read(text, FileContext { project: "shop", ..FileContext::default() })
}

fn texts(text: &str) -> Vec<String> {
    harvest(text).finds.into_iter().map(|find| find.item.text).collect()
}

fn kinds(text: &str) -> Vec<ItemKind> {
    harvest(text).finds.iter().map(|find| find.item.kind).collect()
}

#[test]
fn a_bullet_keeps_its_wrapped_lines_nested_bullets_and_code() {
    let text = "- Seed the\n  database:\n  - users\n    - admins\n\
        \n  ```py\n  if a:\n      b(\"\\*\") # <!-- c -->\n  ```\n- Next";
    let whole = "Seed the database:\n- users\n  - admins\n```py\nif a:\n    b(\"\\*\") # <!-- c -->\n```";
    assert_eq!(texts(text), [whole, "Next"]);
    assert!(harvest(text).finds[0].item.marks.is_empty());
}

#[test]
fn a_heading_goes_before_a_note_only_where_it_adds_something() {
    let text = "# Shop Notes\n## Staging\n- It is wiped nightly\n- Staging has no mail\n## Key Patterns\n- Use tabs";
    assert_eq!(texts(text), ["Staging › It is wiped nightly", "Staging has no mail", "Use tabs"]);
    assert_eq!(
        texts("## Never\n- Push to main\n\n## Rules\nDon't:\n- Use eval"),
        ["Never: Push to main", "Don't: Use eval"]
    );
}

#[test]
fn steps_and_lists_of_names_stay_together() {
    assert_eq!(texts("## Releasing\n1. Tag it\n2. Push the tag"), ["Releasing:\n1. Tag it\n2. Push the tag"]);
    assert_eq!(texts("## Stack\n- Rust\n- Postgres\n- Redis"), ["Stack:\n- Rust\n- Postgres\n- Redis"]);
    assert_eq!(texts("## Rules\n1. Use tabs\n2. Log in UTC").len(), 2);
    assert_eq!(
        texts("Build it with:\n\n```\nmake\n```\n\nThis takes an hour."),
        ["Build it with:\n```\nmake\n```\nThis takes an hour."]
    );
}

#[test]
fn a_decision_has_its_reason_in_any_form() {
    let forms = [
        "## Decisions\n- Use a\n  queue — Bursts",
        "## Decisions\n- Use a queue. Why: Bursts",
        "## Decisions\n- Use a queue\n  - **Why:** Bursts",
        "## Decisions\n| # | Decision | Date | Rationale |\n|---|---|---|---|\n\
         | 1 | Use a queue | 2026-01-30 | Bursts |",
        "**Decision:** Use a queue\n**Rationale:** Bursts",
        "# Log\n## Decision\nUse a queue\n## Rationale\nBursts",
        "## Decision\nUse a queue\n## Rationale\nBursts",
    ];
    for form in forms {
        let [find] = &harvest(form).finds[..] else { panic!("{form}") };
        let Item { kind, text, reason, .. } = &find.item;
        assert_eq!(
            (*kind, text.trim_end_matches('.'), &**reason),
            (ItemKind::Decision, "Use a queue", "Bursts"),
            "{form}"
        );
    }
}

#[test]
fn a_decision_under_its_own_heading_and_a_sentence_with_bullets_are_one_item_each() {
    let text = "## Decisions\n### 1. English code\nNames are not translated.\n\nNo exceptions.";
    assert_eq!(texts(text), ["English code › Names are not translated. No exceptions."]);
    assert_eq!(texts("An order must have:\n- a buyer with an address\n- at least one line").len(), 1);
}

#[test]
fn a_row_names_its_columns() {
    assert_eq!(
        texts("## Ports\n| Service | Number |\n|--|--|\n| api | 80 \\| 81 |"),
        ["Ports › api — Number: 80 | 81"]
    );
}

#[test]
fn the_kind_comes_from_a_label_then_a_heading_then_the_words() {
    use ItemKind::*;
    assert_eq!(kinds("## Pitfalls\n- Cron is slow\n- Decision: Drop cron"), [Gotcha, Decision]);
    assert_eq!(kinds("- We chose Redis\n- The import silently skips rows\n- Log in UTC"), [Decision, Gotcha, Pattern]);
}

#[test]
fn progress_and_to_dos_are_passed_over_and_subjects_that_sound_like_them_are_not() {
    let text = "- [ ] Pay\n- Added the cart\n- ~~Use yarn~~\n\
        ## Recent Changes\n- Cart\n- Gotcha: Carts expire\n## TODO\n- Tax";
    let whys: Vec<Why> = harvest(text).passed_over.iter().map(|passed| passed.why).collect();
    assert_eq!(whys, [Why::ToDo, Why::Status, Why::Withdrawn, Why::Status, Why::ToDo]);
    assert_eq!(kinds(text), [ItemKind::Gotcha]);
    for heading in ["Progress Bar", "Status codes", "Session handling", "Background tasks", "State management"] {
        assert_eq!(texts(&format!("## {heading}\n- Fixed point numbers are used")).len(), 1, "{heading}");
    }
}

#[test]
fn a_scope_is_read_however_it_is_written() {
    for globs in ["*.ts, a/*.{b,c}", "[\"*.ts\", 'a/*.{b,c}']", "\"*.ts,a/*.{b,c}\"", "\n  - \"*.ts\"\n  - a/*.{b,c}"] {
        assert_eq!(FrontMatter::of(&format!("\n---\nglobs: {globs}\n---\n")).scope(), ["*.ts", "a/*.{b,c}"], "{globs}");
    }
    for everywhere in ["globs: *.ts\nalwaysApply: true", "applyTo: '**'", "globs:\nalwaysApply: false"] {
        assert_eq!(FrontMatter::of(&format!("---\n{everywhere}\n---\n")).scope(), [""; 0]);
    }
}

#[test]
fn fences_quotes_and_tags_around_notes_hide_nothing() {
    for text in
        ["```markdown\n- One\n- Two\n```", "> - One\n> - Two", "<rules>\n- One\n- Two\n</rules>", "• One\n• Two"]
    {
        assert_eq!(texts(text), ["One", "Two"], "{text}");
    }
    assert_eq!(texts("- One\n\n```\n\n## Rules\n- Two"), ["One", "Two"]);
}

#[test]
fn a_negating_heading_is_kept_however_far_above() {
    for (text, whole) in [
        (
            "## Never\n### Database\n#### Prod\n- Run migrations by hand",
            "Never / Database / Prod: Run migrations by hand",
        ),
        ("## Never\n### Commits\n- Amend after a push", "Never / Commits: Amend after a push"),
        ("## Avoid\n### Sessions\n#### Rules\n- Store tokens", "Avoid: Store tokens"),
        ("## ❌ Examples\n- Catch every error", "❌ Examples: Catch every error"),
        ("## Never\n- Never push to main", "Never push to main"),
    ] {
        assert_eq!(texts(text), [whole]);
        let migrated = migrate::migrate(&Document::parse(text), "shop", chrono::NaiveDate::default());
        assert!(migrated.contains(&format!("\n- {whole}")), "{migrated}");
    }
    assert_eq!(texts("Never use:\n\n| Tool |\n|---|\n| yarn |"), ["Never use: yarn"]);
    assert_eq!(harvest("## Never\n### Releases\n- Deployed on a Friday").passed_over[0].heading, "Never / Releases");
}

#[test]
fn a_rule_is_an_item_under_a_heading_that_sounds_like_a_report() {
    for (text, whole) in [
        ("## Commits\n- Never amend a pushed commit\n- Fix the cart", "Never amend a pushed commit"),
        ("## Sessions\n- Sessions must be stored in Redis\n- Monday: the cart", "Sessions must be stored in Redis"),
        (
            "## Metrics\n- Always prefix counters with shop_\n- 80% covered",
            "Metrics › Always prefix counters with shop_",
        ),
        ("## Commits\n- Sign every commit", "Sign every commit"),
        ("## Tasks\n- Tasks must be idempotent\n- Write the docs", "Tasks must be idempotent"),
        ("## Progress\n1. Cart done\n2. Prices must be cents", "Progress › Prices must be cents"),
    ] {
        assert_eq!(texts(text), [whole]);
    }
    assert_eq!(texts("## Next Steps\n- Use the new API\n- We must ship\n## Progress\n### Not started\n- Tax"), [""; 0]);
}

#[test]
fn a_heading_on_people_is_personal_and_one_on_the_product_is_not() {
    let is_personal = |heading: &str| {
        let file = FileContext { is_private: true, ..FileContext::default() };
        read(&format!("## {heading}\n- Short and plain"), file).finds[0].is_personal
    };
    for heading in ["User", "Preferences", "User: Sam", "Sam's preferences", "Team members", "Who I am"] {
        assert!(is_personal(heading), "{heading}");
    }
    for heading in [
        "Project Identity",
        "Patterns and Preferences",
        "User accounts",
        "Notification preferences",
        "Personal data",
        "Background",
    ] {
        assert!(!is_personal(heading), "{heading}");
    }
}

#[test]
fn only_a_pointer_is_a_line_of_an_index() {
    let link = |line: &str| harvest(&format!("- {line}")).finds.remove(0).link;
    for line in
        ["[A](a.md)", "[A](./a.md#top) — never mock", "See `a.md`.", "See a.md.", "**a.md**: tests", "a.md - tests"]
    {
        assert_eq!(link(line).as_deref(), Some("a.md"), "{line}");
    }
    for line in [
        "CHANGELOG.md must be updated in every pull request",
        "`overview.md` must never list customer names",
        "[The log](CHANGELOG.md) must be updated",
        "CHANGELOG.md: must be updated",
        "README.md is generated",
        "See a.md, and never edit it",
    ] {
        assert_eq!(link(line), None, "{line}");
    }
}

/// A note of an [`outlines`] text, and what must become of it.
#[derive(Debug, Clone)]
struct Expected {
    word: String,
    is_item: bool,
    /// The marked words of the headings that its item must have.
    headings: Vec<String>,
}

/// Headings of any depth, each with one note. No note is a line of an index.
fn outlines() -> impl Strategy<Value = (String, Vec<Expected>)> {
    const REPORTS: [&str; 3] = ["Commits", "Sessions", "Progress"];
    let headings = prop::sample::select([&["@", "@", "Never @", "Avoid @"][..], &REPORTS].concat());
    let notes = vec!["The @ is red", "Never touch @", "Each @ must be red", "@.md must be updated", "`@.md` is red"];
    let sections = prop::collection::vec((2..7_usize, headings, prop::sample::select(notes)), 1..12);
    sections.prop_map(|sections| {
        let mut text = String::new();
        let mut all = Vec::new();
        let mut above: Vec<(usize, String)> = Vec::new();
        for (number, (level, heading, note)) in sections.into_iter().enumerate() {
            let (heading, word) = (heading.replace('@', &format!("w{number}hx")), format!("w{number}x"));
            text += &format!("{} {heading}\n- {}\n", "#".repeat(level), note.replace('@', &word));
            above.retain(|(outer, _)| *outer < level);
            above.push((level, heading.clone()));
            let titles = || above.iter().map(|(_, title)| title);
            let negations: Vec<&String> = titles().filter(|title| title.contains(' ')).collect();
            let is_report = titles().any(|title| REPORTS.contains(&title.as_str()));
            let is_item = !is_report || !negations.is_empty() || !note.ends_with("is red");
            let kept = negations.into_iter().chain([&heading]).flat_map(|title| marked_words(title));
            all.push(Expected { word, is_item, headings: kept.map(str::to_owned).collect() });
        }
        (text, all)
    })
}

/// Lines of every shape, each with a word that no other has.
fn documents() -> impl Strategy<Value = String> {
    let shapes = prop::sample::select(vec![
        "- @",
        "  - @",
        "1. @",
        "@",
        "@:",
        "**Why:** @",
        "- [ ] @",
        "> @",
        "| @ | é |",
        "| A | B |\n|---|---|",
        "```",
        "",
        "",
        "- Decision: @ — é",
        "## Decisions",
        "## Progress",
        "### Rationale",
        "### Decision",
        "## Never",
        "## Next Steps",
        "## Current State",
        "\n---",
    ]);
    let numbered = |(number, shape): (usize, &str)| shape.replace('@', &format!("w{number}x")) + "\n";
    prop::collection::vec(shapes, 0..24).prop_map(move |lines| lines.into_iter().enumerate().map(numbered).collect())
}

fn marked_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|own: char| !own.is_alphanumeric()).filter(|word| word.starts_with('w') && word.ends_with('x'))
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(16),
        failure_persistence: None,
        ..ProptestConfig::with_cases(1000)
    })]

    #[test]
    fn every_word_is_in_an_item_or_passed_over(text in documents()) {
        let text = format!("# Shop\n{text}");
        let Harvest { finds, passed_over } = harvest(&text);
        let passed = passed_over.iter().map(|passed| passed.markdown.clone());
        let all: String = finds.iter().map(|find| find.item.sentence()).chain(passed).collect();
        for word in marked_words(&text) {
            prop_assert!(all.contains(word), "{word} of\n{text}");
        }
    }

    #[test]
    fn each_rule_is_an_item_with_its_nearest_heading_and_every_negating_one((text, notes) in outlines()) {
        let finds = harvest(&text).finds;
        for Expected { word, is_item, headings } in notes {
            let find = finds.iter().find(|find| find.own_words.contains(&word));
            prop_assert_eq!(find.is_some(), is_item, "{} of\n{}", word, text);
            if let Some(find) = find {
                prop_assert!(headings.iter().all(|heading| find.item.text.contains(heading)), "{word} of\n{text}");
                prop_assert_eq!(&find.link, &None);
            }
        }
    }

    #[test]
    fn line_endings_and_a_byte_order_mark_change_nothing(text in documents()) {
        prop_assert_eq!(harvest(&text).finds, harvest(&format!("\u{feff}{}", text.replace('\n', "\r\n"))).finds);
    }

    #[test]
    fn a_migration_keeps_every_word_outside_its_quotation(text in documents()) {
        let text = format!("# Shop\n{text}");
        let migrated = migrate::migrate(&Document::parse(&text), "shop", chrono::NaiveDate::default());
        let document = Document::parse(&migrated);
        let log = document.section(crate::document::Part::Log).unwrap().span.clone();
        let outside = [&migrated[..log.start], &migrated[log.end..]].concat();
        for word in marked_words(&text) {
            prop_assert!(outside.contains(word), "{word} of\n{text}");
        }
    }
}
