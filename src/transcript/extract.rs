//! Finds decisions, learnings and error signatures in a conversation, by wording alone.
//!
//! The rules prefer missing something to listing noise. What they find is unconfirmed.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use serde::{Deserialize, Serialize};

use crate::text::excerpt;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Finding {
    Decision,
    Learning,
    /// Something left to do.
    Open,
}

/// Phrases that mark a sentence, and whether they must open it.
const CUES: [(Finding, bool, &[&str]); 5] = [
    (
        Finding::Decision,
        false,
        &[
            "we decided ",
            "i decided ",
            "we've decided ",
            "i've decided ",
            "we have decided ",
            "we chose ",
            "i chose ",
            "we settled on ",
            "we agreed ",
            "i opted ",
            "we opted ",
            "i went with ",
            "we went with ",
            "let's go with ",
            "we'll go with ",
            "i'll go with ",
            "let's stick with ",
            "from now on",
            "the decision is ",
            "decidimos ",
        ],
    ),
    (
        Finding::Decision,
        true,
        &["decision: ", "decided to ", "going with ", "let's use ", "we'll use ", "we will use ", "let's switch to "],
    ),
    (
        Finding::Learning,
        false,
        &[
            "turns out ",
            "turned out ",
            "root cause is ",
            "root cause was ",
            "i learned that ",
            "we learned that ",
            "i discovered that ",
            "we discovered that ",
            "the culprit is ",
            "the culprit was ",
            "was caused by ",
            "is caused by ",
            "fails because ",
            "failed because ",
            "failing because ",
            "resulta que ",
        ],
    ),
    (
        Finding::Learning,
        true,
        &[
            "root cause: ",
            "gotcha: ",
            "lesson: ",
            "lesson learned: ",
            "learned that ",
            "til ",
            "the problem was ",
            "the problem is that ",
            "the issue was ",
            "the issue is that ",
            "the bug was ",
            "the bug is that ",
        ],
    ),
    (
        Finding::Open,
        true,
        &[
            "todo: ",
            "still need to ",
            "we still need to ",
            "next step: ",
            "the next step is ",
            "remaining: ",
            "still open: ",
            "not yet done",
            "blocked on ",
            "blocked by ",
        ],
    ),
];

static MATCHER: LazyLock<(AhoCorasick, Vec<(Finding, bool)>)> = LazyLock::new(|| {
    let (phrases, meanings): (Vec<&str>, Vec<_>) = CUES
        .iter()
        .flat_map(|(finding, opens, phrases)| phrases.iter().map(|phrase| (*phrase, (*finding, *opens))))
        .unzip();
    (
        AhoCorasick::builder().ascii_case_insensitive(true).build(phrases).expect("the phrases are few and short"),
        meanings,
    )
});

/// The sentences of a message that state a decision, a learning or an open point, word for word.
pub fn findings(message: &str) -> Vec<(Finding, String)> {
    let (matcher, meanings) = &*MATCHER;
    let plain = |text: &str| text.replace('’', "'").replace("**", "");
    let has_cue = matcher.is_match(message) || (message.contains(['’', '*']) && matcher.is_match(&plain(message)));
    if !has_cue {
        return Vec::new();
    }
    let mut fenced = false;
    let prose = message.lines().filter(|line| {
        fenced ^= line.trim_start().starts_with("```");
        !fenced && !line.trim_start().starts_with(['>', '|', '#', '`'])
    });
    let sentences = prose
        .flat_map(|line| line[crate::document::outline::marker_length(line).unwrap_or(0)..].split_inclusive(". "))
        .map(str::trim);
    let judge = |sentence: &str| {
        let text = plain(sentence).to_ascii_lowercase();
        let cue = matcher.find_overlapping_iter(&text).find(|cue| {
            if meanings[cue.pattern()].1 {
                cue.start() == 0
            } else {
                !text[..cue.start()].ends_with(char::is_alphanumeric)
            }
        })?;
        let before = &text[..cue.start()];
        let supposed = ["if", "whether", "unless", "once", "when", "maybe", "might", "not", "why", "say", "suppose"]
            .iter()
            .any(|word| before.split([' ', ',']).any(|other| other == *word));
        let quoted = before.matches(['"', '`']).count() % 2 == 1;
        let says_enough = text[cue.end()..].split_whitespace().count() >= 2 || before.split_whitespace().count() >= 4;
        (says_enough
            && !supposed
            && !quoted
            && !sentence.contains('?')
            && !sentence.ends_with(':')
            && sentence.len() <= 400)
            .then(|| (meanings[cue.pattern()].0, sentence.to_owned()))
    };
    sentences.filter_map(judge).collect()
}

/// The line that says what went wrong.
pub fn error_line(output: &str) -> String {
    let output = output.replace("<tool_use_error>", "").replace("</tool_use_error>", "");
    let is_frame = |line: &str| {
        ["exit code", "traceback", "command:", "directory:", "output:", "wall time", "error: (none)"]
            .iter()
            .any(|start| line.starts_with(start))
    };
    let lines = || output.lines().map(str::trim).filter(|line| line.contains(char::is_alphabetic));
    let telling = |line: &&str| {
        let line = line.to_lowercase();
        !is_frame(&line)
            && ["error", "fail", "panic", "fatal", "not found", "denied", "cannot", "no such", "exception"]
                .iter()
                .any(|word| line.contains(word))
    };
    let line = lines()
        .find(telling)
        .or_else(|| lines().find(|line| !is_frame(&line.to_lowercase())))
        .or_else(|| lines().next());
    excerpt(line.unwrap_or("(no output)"), 200)
}

/// An error line without what differs from one occurrence to the next: paths, numbers and quoted values.
pub fn signature(line: &str) -> String {
    let general = |word: &str| {
        let is_code = word.contains("[E") || word.starts_with("TS");
        match word {
            _ if word.contains(['/', '\\']) => "<path>".to_owned(),
            _ if word.contains(|c: char| c.is_ascii_digit()) && !is_code => "<n>".to_owned(),
            _ => word.to_lowercase(),
        }
    };
    let mut words: Vec<String> = line.split_whitespace().take(16).map(general).collect();
    words.dedup();
    words.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn statements_are_quoted_and_questions_guesses_and_code_are_not() {
        let message = "Done. We decided to keep sessions in Redis. It turns out the proxy strips cookies.\n\
            Have we decided on a queue? If we chose Kafka it would cost more.\n```\n// we decided to use tabs\n```\n- **TODO:** add the index";
        let expected = [
            (Finding::Decision, "We decided to keep sessions in Redis."),
            (Finding::Learning, "It turns out the proxy strips cookies."),
            (Finding::Open, "**TODO:** add the index"),
        ];
        assert_eq!(findings(message), expected.map(|(finding, text)| (finding, text.to_owned())));
    }

    #[test]
    fn one_error_in_two_places_has_one_signature() {
        let of = |output: &str| signature(&error_line(output));
        assert_eq!(
            of("Exit code 1\nerror: cannot open /tmp/a.db after 3 tries"),
            of("error: cannot open ./b.db after 12 tries")
        );
        assert_ne!(of("error[E0308]: mismatch"), of("error[E0277]: mismatch"));
    }
}
