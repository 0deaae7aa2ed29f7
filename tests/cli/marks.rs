//! A mark that this version does not know stays with its item, whatever happens to the item.

use brain::document::change::Change;
use brain::document::merge::{self, Options};
use brain::document::{Document, Item, Marks};
use brain::plan::Record;
use brain::plan::view::overlay;
use proptest::prelude::*;

use crate::laws::{config, resolved, saved, starting_points};

const TEXT: &str = "Quote zebra prices in guilders";

/// The words of a comment, made of what tables, lists and `brain` give a meaning to.
fn mark(name: &'static str) -> impl Strategy<Value = String> {
    let pieces =
        vec!["a", " ", "|", " — ", ": ", "`x`", "*", "=", "src/**/*.rs", "é", "&amp;", "<b>", "pinned", "was "];
    prop::collection::vec(prop::sample::select(pieces), 0..5)
        .prop_map(move |pieces| format!("{name}{}", pieces.concat()).trim().to_owned())
}

/// A brain in one of the known layouts, with [`TEXT`] as a decision, a pattern or a gotcha.
fn brain() -> impl Strategy<Value = (String, &'static str)> {
    let lists = prop::sample::select(vec!["decisions", "patterns", "gotchas"]);
    (prop::sample::select(starting_points()), lists)
        .prop_map(|(start, list)| (save(&start, "first", &format!("{list}: {TEXT}")), list))
}

fn record(id: &str, yaml: &str) -> Record {
    Record::parse(&format!("summary: {id}\n{yaml}")).unwrap()
}

fn save(text: &str, id: &str, yaml: &str) -> String {
    saved(text, &record(id, yaml), id)
}

fn retire(text: &str) -> String {
    save(text, "retires", &format!("retire: {TEXT}"))
}

/// Adds `mark` by hand to the item's line: after its text, or at the end of the line's last cell.
fn marked(text: &str, mark: &str, at_end: bool) -> String {
    let document = Document::parse(text);
    let mut lines = document.lists.iter().flat_map(|list| &list.items);
    let span = lines.find(|line| line.wording.text == TEXT).unwrap().span.clone();
    let line = &text[span.clone()];
    let mark = if line.starts_with('|') { mark.replace('|', "\\|") } else { mark.to_owned() };
    let at = if at_end {
        line.trim_end().strip_suffix(" |").unwrap_or(line.trim_end()).len()
    } else {
        line.find(TEXT).unwrap() + TEXT.len()
    };
    let mut text = text.to_owned();
    text.insert_str(span.start + at, &format!(" <!-- {mark} -->"));
    text
}

fn live(text: &str) -> Option<Item> {
    Document::parse(text).live_items().find(|item| item.text == TEXT)
}

fn retired_marks(text: &str) -> Marks {
    Document::parse(text).retirements().find(|old| old.text == TEXT).unwrap().marks
}

fn marks(all: &[&String]) -> Marks {
    all.iter().map(|mark| mark.to_string()).collect()
}

/// The clean results of merging in both directions.
fn merged(base: &str, one: &str, other: &str) -> [String; 2] {
    let options = Options { name: "shop", pending: &[], compacted: &[], marker_size: 7 };
    [merge::merge(base, one, other, &options), merge::merge(base, other, one, &options)].map(|result| {
        assert_eq!(result.conflicts, 0, "{}", result.text);
        result.text
    })
}

fn folded(text: &str, pending: &str) -> String {
    overlay(text, &[&Change::from_pending(pending).unwrap()], &[]).into_owned()
}

#[test]
fn a_retired_line_has_the_mark_after_its_text_and_no_pin() {
    let pinned = save(&starting_points()[0], "first", &format!("patterns: {{text: {TEXT}, pinned: true}}"));
    let after = retire(&marked(&pinned, "about: src/", true));
    let line = format!("- {TEXT} <!-- about: src/ --> — retired 2026-01-30 — was a pattern\n");
    assert!(after.contains(&line), "{after}");
    assert_eq!(after.matches("about: src/").count(), 1);
}

proptest! {
    #![proptest_config(config(60))]

    #[test]
    fn a_mark_survives_a_reason_a_pin_retirement_and_revival((start, list) in brain(), mark in mark("x"), at_end: bool) {
        let reason = if list == "decisions" { ", rationale: Cheaper" } else { "" };
        let again = format!("{list}: {{text: {TEXT}, pinned: true{reason}}}");
        let edited = save(&marked(&start, &mark, at_end), "edits", &again);
        let item = live(&edited).unwrap();
        prop_assert!(item.pinned);
        prop_assert_eq!(item.reason, if list == "decisions" { "Cheaper" } else { "" });
        prop_assert_eq!(item.marks, marks(&[&mark]), "{}", edited);

        let retired = retire(&edited);
        prop_assert_eq!(live(&retired), None);
        prop_assert_eq!(retired_marks(&retired), marks(&[&mark]), "{}", retired);

        let revived = save(&retired, "revives", &format!("{list}: {TEXT}"));
        prop_assert_eq!(live(&revived).unwrap().marks, marks(&[&mark]), "{}", revived);
    }

    #[test]
    fn a_mark_survives_a_pending_file_and_its_fold(start in prop::sample::select(starting_points()), mark in mark("x")) {
        let decision = Item { marks: marks(&[&mark]), ..Item::decision(TEXT, "Cheaper") };
        let adds = resolved(&start, &Record { decisions: vec![decision.into()], ..record("adds", "") }, "adds").change;
        let added = folded(&start, &adds.to_pending());
        prop_assert_eq!(live(&added).unwrap().marks, marks(&[&mark]), "{}", added);

        let retires = resolved(&added, &record("retires", &format!("retire: {TEXT}")), "retires").change;
        prop_assert_eq!(retired_marks(&folded(&added, &retires.to_pending())), marks(&[&mark]));
    }

    #[test]
    fn a_merge_keeps_the_mark_that_each_side_added(
        (start, _) in brain(),
        [old, ours, theirs] in [mark("old"), mark("ours"), mark("theirs")],
        at_end: [bool; 3],
    ) {
        let all = marks(&[&old, &ours, &theirs]);
        let base = marked(&start, &old, at_end[0]);
        let our_side = marked(&base, &ours, at_end[1]);
        let their_side = marked(&base, &theirs, at_end[2]);
        for result in merged(&base, &our_side, &their_side) {
            prop_assert_eq!(&live(&result).unwrap().marks, &all, "{}", result);
        }
        for result in merged(&base, &our_side, &retire(&their_side)) {
            prop_assert_eq!(live(&result), None);
            prop_assert_eq!(&retired_marks(&result), &all, "{}", result);
        }
        let retired = retire(&base);
        for result in merged(&retired, &marked(&retired, &ours, at_end[1]), &marked(&retired, &theirs, at_end[2])) {
            prop_assert_eq!(&retired_marks(&result), &all, "{}", result);
        }
        // They took the old mark off.
        for result in merged(&base, &our_side, &marked(&start, &theirs, at_end[2])) {
            prop_assert_eq!(live(&result).unwrap().marks, marks(&[&ours, &theirs]), "{}", result);
        }
    }
}
