//! The merge as a pure function: each folder of `fixtures/merge` is a case, and the laws are properties.

use std::collections::BTreeSet;

use brain::document::merge::{self, Merged, Options};
use brain::document::{Document, Item, ItemKind, ListedFile, Step};
use brain::plan::Record;
use proptest::prelude::*;

use crate::laws::{config, hostile_text, saved, starting_points};
use crate::sandbox::fixture;

fn merged(base: &str, ours: &str, theirs: &str) -> Merged {
    merge::merge(base, ours, theirs, &Options { name: "shop", pending: &[], compacted: &[], marker_size: 7 })
}

/// `UPDATE_FIXTURES=1` writes the expected files instead, for review in git.
#[test]
fn each_case_gives_its_expected_text() {
    for case in std::fs::read_dir(fixture("merge")).unwrap().map(|entry| entry.unwrap().path()) {
        let read = |name: &str| std::fs::read_to_string(case.join(name)).unwrap_or_default();
        let (base, ours, theirs) = (read("base.md"), read("ours.md"), read("theirs.md"));
        let result = merged(&base, &ours, &theirs);
        if std::env::var_os("UPDATE_FIXTURES").is_some() {
            std::fs::write(case.join("expected.md"), &result.text).unwrap();
        }
        assert_eq!(
            (&result.text, result.conflicts),
            (&read("expected.md"), result.text.matches("<<<<<<<").count()),
            "{}",
            case.display()
        );
        if !case.ends_with("not-a-brain") {
            assert_eq!(
                merged(&base, &ours.replace('\n', "\r\n"), &theirs).text,
                result.text.replace('\n', "\r\n"),
                "{}",
                case.display()
            );
        }
    }
}

fn with(start: &str, id: &str, text: &str) -> String {
    let text = format!("{text} {id}");
    saved(
        start,
        &Record {
            summary: id.into(),
            decisions: vec![Item::decision(&text, "").into()],
            gotchas: vec![Item::new(ItemKind::Gotcha, &text).into()],
            key_files: vec![ListedFile::new(&text, "")],
            next_steps: Some(vec![Step::new(&text, "")]),
            ..Record::default()
        },
        id,
    )
}

#[test]
fn a_save_that_both_sides_got_past_the_base_keeps_its_items_identity() {
    let base = &starting_points()[0];
    let record = Record {
        summary: "Work".into(),
        patterns: vec![Item::new(ItemKind::Pattern, "Cache prices for a minute").into()],
        ..Record::default()
    };
    let shared = saved(base, &record, "shared");
    let reworded = |to: &str| shared.replace("- Cache prices for a minute", &format!("- Cache prices for {to}"));
    let patterns = |result: Merged| {
        let document = Document::parse(&result.text);
        let about = document.live_texts().filter(|text| text.starts_with("Cache prices"));
        (about.map(str::to_owned).collect::<Vec<_>>(), result.conflicts)
    };
    let (longer, other) = (reworded("a whole minute"), with(&shared, "later", "Something"));
    for result in [merged(base, &longer, &other), merged(base, &other, &longer)] {
        assert_eq!(patterns(result), (vec!["Cache prices for a whole minute".into()], 0));
    }
    assert_eq!(merged(base, &longer, &reworded("a short minute")).conflicts, 1);
}

#[test]
fn an_item_on_which_two_merge_bases_clash_is_not_taken_for_deleted() {
    let text = std::fs::read_to_string(fixture("merge/retired-and-reworded/ours.md")).unwrap();
    let [one, other] = ["- Cache for 10 seconds at most\n", "- Cache for 60 seconds at most\n"];
    let with = |lines: &str| text.replace("- Cache for 30 seconds at most\n", lines);
    let base = with(&format!("<<<<<<<<< ours\n{one}=========\n{other}>>>>>>>>> theirs\n"));
    let result = merged(&base, &with(one), &with(other));
    assert!(result.conflicts == 1 && result.text.contains(one) && result.text.contains(other), "{}", result.text);
}

fn meaning(text: &str) -> BTreeSet<String> {
    let document = Document::parse(text);
    let items = document.live_items().map(|item| format!("{:?} {}", item.kind, item.text));
    let key_files = document.key_files().map(|file| format!("Key file {}", file.path));
    items.chain(key_files).chain(document.sessions().map(|session| session.summary.clone())).collect()
}

proptest! {
    #![proptest_config(config(100))]

    #[test]
    fn two_saves_merge_cleanly_to_their_union(base in prop::sample::select(starting_points()), a in hostile_text(), b in hostile_text()) {
        let (ours, theirs) = (with(&base, "ours", &a), with(&base, "theirs", &b));
        prop_assert_eq!(&merged(&base, &base, &theirs).text, &theirs);
        prop_assert_eq!(&merged(&base, &ours, &base).text, &ours);
        let union: BTreeSet<String> = meaning(&ours).union(&meaning(&theirs)).cloned().collect();
        for result in [merged(&base, &ours, &theirs), merged(&base, &theirs, &ours), merged("", &ours, &theirs)] {
            prop_assert_eq!((result.conflicts, &meaning(&result.text)), (0, &union), "{}", result.text);
            prop_assert_eq!(Document::parse(&result.text).steps().count(), 2);
        }
    }

    #[test]
    fn words_added_anywhere_by_hand_survive(base in prop::sample::select(starting_points()), noise in [hostile_text(), hostile_text()], at in any::<[prop::sample::Index; 2]>(), indent in any::<bool>()) {
        let [ours, theirs] = [0, 1].map(|side| {
            let text = with(&base, ["ours", "theirs"][side], "a");
            let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
            let line = if indent { format!("{} added{side}", noise[side]) } else { format!("added{side} {}", noise[side]) };
            lines.insert(at[side].index(lines.len() + 1), line);
            lines.join("\n") + "\n"
        });
        let result = merged(&base, &ours, &theirs).text;
        prop_assert!(result.contains("added0") && result.contains("added1"), "ours:\n{}\ntheirs:\n{}\nresult:\n{}", ours, theirs, result);
    }
}
