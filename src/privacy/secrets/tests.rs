use super::rules::RULES;
use super::*;

/// Long enough for any vendor, and in capitals because some allow nothing else.
const KEY: &str = "K3J9DQ7PLM4ZR8TBW3NYC6HS1FG5JA0XV2QZ7WK4MD9RT6BH8NC5PY3LF";

#[test]
fn every_rule_catches_its_sample_and_ignores_its_near_miss() {
    for rule in RULES {
        for anchor in rule.anchors {
            let filled = |text: &str| text.replace("{anchor}", anchor).replace("{key}", KEY);
            let sample = filled(rule.sample);
            let (before, rest) = sample.split_once('‹').unwrap();
            let (secret, after) = rest.split_once('›').unwrap();
            assert_eq!(redact(&format!("{before}{secret}{after}")), format!("{before}{REDACTED}{after}"), "{sample}");
            let near_miss = filled(rule.near_miss);
            assert_eq!(redact(&near_miss), near_miss);
        }
    }
}

#[test]
fn only_a_distinctive_value_is_beyond_doubt() {
    let is_doubtful = |text: &str| find(text)[0].is_doubtful;
    for text in [&format!("ghp_{KEY}"), &format!("token={KEY}"), "a://app:hunter2@db"] {
        assert!(!is_doubtful(text), "{text}");
    }
    for text in ["DB_PASSWORD=swordfish", "password: shadow2024", "a://app:swordfish@db", "a://app:my-shop@db"] {
        assert!(is_doubtful(text), "{text}");
    }
}

#[test]
fn a_value_goes_whole_however_long_it_is() {
    let long = KEY.repeat(100);
    for (before, after) in [("token=", " x"), ("\"token\": \"", "\""), ("<token>", "</token>"), ("Cookie: sid=", ";")] {
        assert_eq!(redact(&format!("{before}{long}{after}")), format!("{before}{REDACTED}{after}"));
    }
    assert_eq!(redact(&format!("ghp_{long}")), REDACTED);
}
