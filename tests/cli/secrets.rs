//! The secret detector: its tuning set, its laws, and its agreement with `save` and `check`.
//!
//! `fixtures/secrets/tuning.jsonl` is model-written and model-labelled. A row has a `text`, and the `secret` in it or
//! `null`; `fails` marks one that the detector is known to get wrong. No value is real, and `{~}` breaks up vendors'
//! prefixes, so that hosts do not take one for a leak.

use std::ops::Range;

use brain::privacy::secrets::{self, REDACTED};
use brain::text::escape;
use proptest::prelude::*;
use serde::Deserialize;
use serde_json::json;

use crate::laws::config;
use crate::sandbox::{Sandbox, fixture};

#[derive(Deserialize)]
struct Row {
    text: String,
    secret: Option<String>,
    #[serde(default)]
    fails: bool,
}

fn all_rows() -> Vec<Row> {
    let lines = std::fs::read_to_string(fixture("secrets/tuning.jsonl")).unwrap().replace("{~}", "");
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn rows() -> Vec<Row> {
    all_rows().into_iter().filter(|row| !row.fails).collect()
}

fn spans(text: &str) -> Vec<Range<usize>> {
    secrets::find(text).into_iter().map(|secret| secret.span).collect()
}

#[test]
fn each_credential_goes_whole_and_nothing_else_changes() {
    for Row { text, secret, fails } in all_rows() {
        let expected = secret.map_or(text.clone(), |secret| text.replace(&secret, REDACTED));
        let redacted = secrets::redact(&text);
        assert_eq!(redacted != expected, fails, "{text} became {redacted}");
    }
}

#[test]
fn escaping_a_text_neither_hides_a_credential_nor_makes_one() {
    for Row { text, secret, .. } in rows() {
        let json = json!(text).to_string();
        let markdown = escape::encode(&text);
        for escaped in [&json[1..json.len() - 1], &markdown, &escape::cell(&markdown)] {
            assert_eq!(spans(escaped).len(), usize::from(secret.is_some()), "{escaped}");
        }
    }
}

#[test]
fn check_accepts_what_a_save_wrote() {
    let shop = Sandbox::new();
    let rows = rows();
    let texts: Vec<&str> = rows.iter().map(|row| row.text.as_str()).collect();
    let files: Vec<_> = texts
        .iter()
        .enumerate()
        .map(|(number, text)| json!({"path": format!("src/{number}.rs"), "role": text}))
        .collect();
    let decisions: Vec<_> = texts.windows(2).map(|pair| json!({"text": pair[0], "rationale": pair[1]})).collect();
    shop.save(
        &json!({"summary": "Everything", "discoveries": texts, "decisions": decisions, "key_files": files}).to_string(),
    );
    shop.brain(&["check"]).exits(0).never_says("[secret]");
    for secret in rows.iter().filter_map(|row| row.secret.as_deref()) {
        // A password may be a word that an innocent row has too.
        let is_innocent_elsewhere = rows.iter().any(|row| row.secret.is_none() && row.text.contains(secret));
        assert!(is_innocent_elsewhere || shop.files_holding(secret).is_empty(), "{secret}");
    }
}

const MARKS: [&str; 2] = [REDACTED, "[redacted:0123abcd]"];

/// Pieces of the rows, joined by what the matchers give a meaning to and by any characters at all.
fn hostile_text() -> impl Strategy<Value = String> {
    let texts: Vec<Vec<char>> = rows().iter().map(|row| row.text.chars().collect()).collect();
    let piece = (0..texts.len(), 0..20_usize, 0..90_usize)
        .prop_map(move |(row, skipped, length)| texts[row].iter().skip(skipped).take(length).collect::<String>());
    let signs =
        vec![" ", "\n", "\r\n", "\"", "'", "`", "\\", "=", ":", "@", "<br>", "&#13;", "é", "—", MARKS[0], MARKS[1]];
    let part = prop_oneof![4 => piece, 3 => prop::sample::select(signs).prop_map(String::from), 1 => any::<char>().prop_map(String::from)];
    prop::collection::vec(part, 0..8).prop_map(|parts| parts.concat())
}

proptest! {
    #![proptest_config(config(2000))]

    #[test]
    fn hits_are_in_order_on_characters_and_clear_of_marks(text in hostile_text()) {
        let mut end = 0;
        for span in spans(&text) {
            prop_assert!(end <= span.start && !span.is_empty() && text.get(span.clone()).is_some());
            for (at, mark) in MARKS.iter().flat_map(|mark| text.match_indices(mark)) {
                prop_assert!(at + mark.len() <= span.start || span.end <= at);
            }
            end = span.end;
        }
    }

    #[test]
    fn redacted_text_holds_no_hit(text in hostile_text()) {
        let redacted = secrets::redact(&text);
        for form in [redacted.replace(MARKS[0], MARKS[1]), escape::encode(&redacted), redacted.into_owned()] {
            prop_assert!(spans(&form).is_empty(), "{form}");
        }
    }
}

/// A scan that read on from each anchor to the end would take many minutes, and the cap on processor time would end it.
#[cfg(target_os = "linux")]
#[test]
fn repeated_anchors_take_linear_time() {
    let repeated = [
        "password=",
        "token=K3J9DQ7PLM4ZR8",
        "://a:b",
        "eyJ-",
        "curl -u ",
        "sk-",
        "\\",
        "<password>",
        "a:b@c:1",
        "login a1",
    ];
    let shop = Sandbox::plain();
    shop.save("summary: First");
    let lines: String = repeated.iter().map(|unit| format!("\n{}\n", unit.repeat(100_000 / unit.len()))).collect();
    shop.write(crate::sandbox::BRAIN, shop.read(crate::sandbox::BRAIN) + &lines);
    let capped = ["-c", r#"ulimit -t 60 && exec "$0" load"#, crate::sandbox::PROGRAM];
    crate::sandbox::Run::of(&mut shop.command("sh", &capped), b"").exits(0);
}
