//! Seeded property tests of the document layer.

use std::collections::HashMap;

use brain::document::change::Change;
use brain::document::ownership::Ownership;
use brain::document::update::{self, Mode};
use brain::document::{
    Document, Field, FieldValue, Issue, IssueStatus, Item, ItemKind, ListedFile, Part, Person, Step, conflict, scaffold,
};
use brain::plan::save::{self, Disposition, Resolved, Surroundings};
use brain::plan::{Answers, PlanNotes, Record, RetireRequest, View};
use proptest::prelude::*;
use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::sandbox::{fixture, keeps_lines};

pub fn config(cases: u32) -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    ProptestConfig {
        cases,
        failure_persistence: None,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::default()
    }
}

/// Text made of what Markdown and `brain` give a meaning to.
pub fn hostile_text() -> impl Strategy<Value = String> {
    let pieces = [
        "a",
        "word",
        " ",
        "\n",
        "\n\n",
        "\t",
        "|",
        "\\",
        "`",
        "``",
        "```",
        "~~~",
        "#",
        "## Next Steps",
        "---",
        "===",
        "- ",
        "1. ",
        "> ",
        "*",
        "**",
        "_",
        "<!--",
        "-->",
        "<br>",
        "<div>",
        "&amp;",
        "&#35;",
        "&",
        " — ",
        "—",
        " · ",
        "<<<<<<< a",
        "=======",
        ">>>>>>> b",
        "[x]: y",
        "![i](u)",
        "**Summary**: ",
        "None",
        "~~",
        "(removed)",
        ":",
        ", ",
        "é",
        "身份",
        "\u{1b}",
        "\u{0}",
        "\u{a0}",
        "<!-- pinned -->",
        "retired ",
        "(",
        ")",
    ];
    let text = prop::collection::vec(prop::sample::select(pieces.to_vec()), 1..8)
        .prop_map(|pieces| pieces.concat().trim().to_owned());
    text.prop_filter("not blank", |text| !text.is_empty())
}

pub fn resolved(text: &str, record: &Record, id: &str) -> Resolved {
    resolved_for(None, text, record, id)
}

pub fn resolved_for(person: Option<Person>, text: &str, record: &Record, id: &str) -> Resolved {
    let now = brain::text::time::parse("2026-01-30T14:12:00Z").unwrap();
    let around = Surroundings {
        now,
        redactor: brain::privacy::Redactor::new(&[], Vec::new()).unwrap().into(),
        id: id.into(),
        head: None,
        person,
        files: Vec::new(),
        key_files: HashMap::new(),
        twins: HashMap::new(),
        code: Default::default(),
    };
    let document = Document::parse(text);
    let view = View::new(&document, &[]);
    save::resolve(&view, record, &around, &Answers::default(), &mut PlanNotes::default()).unwrap()
}

pub fn saved(text: &str, record: &Record, id: &str) -> String {
    update::apply(&Document::parse(text), &resolved(text, record, id).change, &[], Mode::Save)
}

pub fn starting_points() -> Vec<String> {
    let read = |name: &str| std::fs::read_to_string(fixture("brains").join(name)).unwrap();
    vec![scaffold::empty_brain("shop", Default::default()), read("loose-v2.md"), read("tables-v2.md")]
}

fn record_of(text: &str, detail: &str) -> Record {
    let mut record = Record {
        summary: text.into(),
        retrospective: detail.into(),
        decisions: vec![Item::decision(text, detail).into()],
        discoveries: vec![text.into()],
        patterns: vec![Item::new(ItemKind::Pattern, text).into()],
        gotchas: vec![Item::new(ItemKind::Gotcha, text).into()],
        files: Some(vec![ListedFile::new(text, detail)]),
        key_files: vec![ListedFile::new(text, detail)],
        next_steps: Some(vec![Step::new(text, detail)]),
        fields: vec![FieldValue::new(Field::Phase, text), FieldValue::new(Field::Stack, detail)],
        issues: vec![Issue { title: text.into(), status: IssueStatus::Opened, id: Some(detail.into()) }],
        ..Record::default()
    };
    record.details.title = Some(text.into());
    record.details.task = Some(detail.into());
    record
}

fn structure(text: &str) -> Vec<String> {
    let tags = Parser::new_ext(text, Options::ENABLE_TABLES).filter_map(|event| match event {
        Event::Start(Tag::Emphasis | Tag::Strong | Tag::Link { .. }) => None,
        Event::Start(tag) => Some(format!("{:?}", tag.to_end())),
        Event::InlineHtml(html) if !html.starts_with("<!-- as typed") && *html != *"<br>" => Some(html.to_string()),
        Event::Rule => Some("rule".into()),
        _ => None,
    });
    tags.collect()
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn any_text_survives_a_save_and_a_load(start in prop::sample::select(starting_points()), text in hostile_text(), detail in hostile_text()) {
        let record = record_of(&text, &detail);
        let after = saved(&start, &record, "one");
        let document = Document::parse(&after);
        let last = |part| document.lines(part).last().map(|line| (line.wording.text.clone(), line.wording.detail.clone()));
        for part in [Part::Decisions, Part::Steps, Part::KeyFiles] {
            prop_assert_eq!(last(part), Some((text.clone(), detail.clone())), "{}", after);
        }
        prop_assert_eq!(last(Part::Patterns), Some((text.clone(), String::new())));
        prop_assert_eq!((document.field(Field::Phase), document.field(Field::Stack)), (Some(&*text), Some(&*detail)));
        let mut change = resolved(&start, &record, "one").change;
        change.session.stamp.patterns = document.sessions().next().unwrap().stamp.patterns.clone();
        prop_assert_eq!(document.sessions().next(), Some(&change.session));
        prop_assert_eq!(structure(&after), structure(&saved(&start, &record_of("a", "b"), "one")), "{}", after);
        prop_assert!(conflict::find(&after).is_empty());

        change.session.number = None;
        prop_assert_eq!(Change::from_pending(&change.to_pending()).unwrap(), change);
    }

    #[test]
    fn any_name_and_step_survive_a_teammates_save(
        start in prop::sample::select(starting_points()),
        name in hostile_text(),
        text in hostile_text(),
        detail in hostile_text(),
    ) {
        let first = Person::new(&name, "one@example.com");
        let mut record = record_of(&text, &detail);
        record.set_field(Field::InProgress, text.clone());
        let change = resolved_for(first.clone(), &start, &record, "one").change;
        let alone = update::apply(&Document::parse(&start), &change, &[], Mode::Save);
        let record = Record::parse("summary: b\nnext_steps: Other\nstate: {in_progress: Other}").unwrap();
        let change = resolved_for(Person::new(&name, "two@example.com"), &alone, &record, "two").change;
        let after = update::apply(&Document::parse(&alone), &change, &[], Mode::Save);

        let owners = Ownership::of_document(&Document::parse(&after), []);
        let steps = Vec::from_iter(owners.steps_of(first.as_ref()).map(|step| (&step.text, &step.context)));
        prop_assert_eq!(steps, [(&text, &detail)], "{}", after);
        prop_assert_eq!(Vec::from_iter(owners.work_of(first.as_ref()).map(|work| &work.text)), [&text], "{}", after);
        prop_assert_eq!(Change::from_pending(&change.to_pending()).unwrap().session.stamp, change.session.stamp);
    }

    #[test]
    fn a_retired_item_keeps_its_words(text in hostile_text(), detail in hostile_text(), reason in hostile_text()) {
        let before = saved(&starting_points()[0], &Record { summary: "a".into(), decisions: vec![Item::decision(&text, &detail).into()], ..Record::default() }, "one");
        let after = saved(&before, &Record { summary: "b".into(), retire: vec![RetireRequest::new(&text, &reason)], ..Record::default() }, "two");
        let retired = Document::parse(&after).retirements().next().unwrap();
        prop_assert_eq!((retired.text, retired.was.rationale, retired.reason), (text, Some(detail), Some(reason)));
    }

    #[test]
    fn a_repeated_save_adds_nothing(start in prop::sample::select(starting_points()), text in hostile_text(), detail in hostile_text()) {
        let record = record_of(&text, &detail);
        prop_assert_eq!(resolved(&saved(&start, &record, "one"), &record, "two").disposition, Disposition::Unchanged);
    }

    #[test]
    fn untouched_bytes_stay(start in prop::sample::select(starting_points()), noise in hostile_text(), at in any::<prop::sample::Index>()) {
        let mut lines: Vec<&str> = start.lines().collect();
        lines.insert(at.index(lines.len()), &noise);
        let before = lines.join("\n");
        prop_assert_eq!(&update::apply(&Document::parse(&before), &Change::default(), &[], Mode::Save), &before);
        let after = saved(&before, &Record { summary: "a".into(), decisions: vec![Item::decision("b", "").into()], ..Record::default() }, "one");
        let may_change = |line: &str| line.contains("Last updated") || line.contains("Sessions:") || brain::document::is_placeholder(line.trim_start_matches(['-', '*', '1', '.', ' ']));
        prop_assert!(keeps_lines(before.lines().filter(|line| !may_change(line)), &after), "{}", after);
    }
}
