//! Seeded mutation of real inputs for each parser. `FUZZ_ROUNDS` makes it longer.

use brain::document::Document;
use brain::plan::Record;
use brain::search::query::Query;
use serde_json::{Value, json};

use crate::sandbox::{BRAIN, Sandbox, fixture};
use crate::transcripts::Claude;

const PIECES: [&str; 24] = [
    "\n",
    "\r\n",
    "|",
    "```",
    "<!--",
    "-->",
    "### Session ",
    "## ",
    "- ",
    "    ",
    "\"",
    "\\",
    "é",
    "数",
    "\u{feff}",
    "\0",
    "4294967295",
    "-1",
    "1e99",
    "null",
    "[",
    "{",
    ": ",
    "**",
];

fn rounds(usual: u64) -> std::ops::Range<u64> {
    0..usual * std::env::var("FUZZ_ROUNDS").map_or(1, |factor| factor.parse().unwrap())
}

fn mutated(text: &str, rng: &mut fastrand::Rng) -> String {
    let mut text = text.to_owned();
    for _ in 0..rng.usize(1..6) {
        let start = text.floor_char_boundary(rng.usize(..=text.len()));
        let longest = [1, 8, 200][rng.usize(..3)];
        let span = start..text.floor_char_boundary(start + rng.usize(..longest));
        let piece = [String::new(), text[span.clone()].repeat(2), rng.choice(PIECES).unwrap().into()];
        text.replace_range(span, &piece[rng.usize(..4).min(2)]);
    }
    text
}

/// Replaces one value somewhere in `record` by one of another type or size.
fn retyped(record: &mut Value, rng: &mut fastrand::Rng) {
    let inner = match record {
        Value::Array(items) => rng.choice(items.iter_mut()),
        Value::Object(fields) => rng.choice(fields.values_mut()),
        _ => None,
    };
    match inner.filter(|_| rng.u8(..6) > 0) {
        Some(inner) => retyped(inner, rng),
        None => {
            let text = mutated(record.as_str().unwrap_or_default(), rng);
            let odd = json!([null, u64::MAX, -1, 1e300, true, [], {}, "", "+262142-12-31T23:59:59Z", text, text, text]);
            *record = rng.choice(odd.as_array().unwrap()).unwrap().clone();
        }
    }
}

/// Adds damaged copies of each `.jsonl` transcript in `folder`, and has every report read them.
pub fn survives_damaged_copies(shop: &Sandbox, folder: &str) {
    let files = walkdir::WalkDir::new(shop.root.join(folder)).sort_by_file_name().into_iter().flatten();
    let files: Vec<_> =
        files.map(|file| file.into_path()).filter(|path| path.extension() == Some("jsonl".as_ref())).collect();
    for seed in rounds(200) {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let path = rng.choice(&files).unwrap();
        let damaged = |line: &str| match (serde_json::from_str(line), rng.u8(..4)) {
            (Ok(mut record), 0 | 1) => {
                retyped(&mut record, rng);
                format!("{record}\n")
            }
            (_, 2) => mutated(line, rng) + "\n",
            _ => format!("{line}\n"),
        };
        let copy: String = std::fs::read_to_string(path).unwrap().lines().map(damaged).collect();
        std::fs::write(path.with_extension(format!("{seed}.jsonl")), copy).unwrap();
    }
    assert!(shop.json(&["index"])["this_run"]["files_read"].as_u64() >= Some(rounds(200).end));
    for report in ["stats", "errors", "export", "cost --by day", "sessions", "decisions", "search the --raw"] {
        shop.brain(&report.split(' ').chain(["--all"]).collect::<Vec<_>>()).exits(0).never_says("panicked");
    }
}

fn brains() -> Vec<String> {
    let files = walkdir::WalkDir::new(fixture(""))
        .sort_by_file_name()
        .into_iter()
        .flatten()
        .filter(|file| file.path().extension().is_some_and(|ending| ending == "md"));
    files.map(|file| std::fs::read_to_string(file.path()).unwrap()).collect()
}

#[test]
fn a_damaged_document_record_or_query_is_read_or_refused() {
    let brains = brains();
    for seed in rounds(3000) {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let text = mutated(rng.choice(&brains).unwrap(), rng);
        assert!(Document::parse(&text).sessions().count() <= text.lines().count(), "seed {seed}");
        if let Ok(record) = Record::parse(&mutated(include_str!("../../templates/session.yaml"), rng)) {
            assert_eq!(Record::parse(&record.to_json().to_string()).ok(), Some(record), "seed {seed}");
        }
        let query = mutated("why \"same domain\" parse_header src/a.rs --no-verify in March 2026", rng);
        assert!(Query::parse(&query).clauses.iter().all(|clause| !clause.terms.is_empty()), "seed {seed}");
    }
}

#[test]
fn damaged_brains_merge_save_and_load_without_a_crash() {
    let (shop, brains) = (Sandbox::plain(), brains());
    for seed in rounds(60) {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let base = rng.choice(&brains).unwrap();
        [("base", base.clone()), (BRAIN, mutated(base, rng)), ("theirs", mutated(base, rng))]
            .iter()
            .for_each(|(path, text)| shop.write(path, text));
        for args in [
            &["merge-driver", "base", BRAIN, "theirs"][..],
            &["save", "-m", "More", "--gotcha", "New", "--yes"],
            &["load", "--budget", "900"],
            &["check"],
        ] {
            let run = shop.brain(args);
            assert!(run.code <= 1 && !run.err.contains("panicked"), "seed {seed}, {args:?}: {}", run.err);
        }
    }
}

#[test]
fn a_damaged_line_of_a_transcript_costs_no_other_line() {
    let shop = Sandbox::new();
    let mut model = Claude::start(&shop.at("elsewhere"), "model", "2026-02-01T10:00:00Z");
    model
        .user("Fix it")
        .run("cargo test", Err("error: no"))
        .edit("src/a.rs")
        .reply("We decided to use a queue because it is fast.");
    let lines = std::fs::read_to_string(&model.path).unwrap();
    for seed in rounds(150) {
        let (rng, id) = (&mut fastrand::Rng::with_seed(seed), format!("fuzz-{seed}"));
        let damaged: String = lines
            .replace("model-", &format!("{id}-x"))
            .replace("Id\":\"model", &format!("Id\":\"{id}"))
            .lines()
            .map(|line| mutated(line, rng) + "\n")
            .collect();
        Claude::start(&shop, &id, "2026-02-01T10:00:00Z").user("First").append(damaged).user("The marmalade line");
    }
    shop.brain(&["index"]).exits(0).never_says("panicked");
    assert_eq!(shop.hits(&["marmalade", "--limit", "0"]).as_array().unwrap().len() as u64, rounds(150).end);
    survives_damaged_copies(&shop, "home/.claude");
}
