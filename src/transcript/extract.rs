//! Finds decisions and learnings in a conversation, by wording alone.
//!
//! The rules prefer missing something to listing noise. What they find is unconfirmed.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use serde::{Deserialize, Serialize};

use super::prose;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Finding {
    Decision,
    Learning,
    /// Something left to do.
    Open,
}

/// Phrases that mark a sentence as a finding.
struct Cues {
    finding: Finding,
    position: Position,
    phrases: &'static [&'static str],
}

/// Where in the sentence a phrase has to stand.
enum Position {
    Start,
    Anywhere,
}

static CUES: [Cues; 5] = [
    Cues {
        finding: Finding::Decision,
        position: Position::Anywhere,
        phrases: &[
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
    },
    Cues {
        finding: Finding::Decision,
        position: Position::Start,
        phrases: &[
            "decision: ",
            "decided to ",
            "going with ",
            "let's use ",
            "we'll use ",
            "we will use ",
            "let's switch to ",
        ],
    },
    Cues {
        finding: Finding::Learning,
        position: Position::Anywhere,
        phrases: &[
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
    },
    Cues {
        finding: Finding::Learning,
        position: Position::Start,
        phrases: &[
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
    },
    Cues {
        finding: Finding::Open,
        position: Position::Start,
        phrases: &[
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
    },
];

/// One of these before a cue makes the sentence a supposition or a denial.
const HEDGES: [&str; 11] =
    ["if", "whether", "unless", "once", "when", "maybe", "might", "not", "why", "say", "suppose"];
/// A sentence says enough with this many words after its cue, or else with this many before it.
const ENOUGH_WORDS_AFTER: usize = 2;
const ENOUGH_WORDS_BEFORE: usize = 4;
/// In bytes. Anything longer is more than one statement.
const LONGEST_SENTENCE: usize = 400;

/// Finds all phrases in one pass.
struct Matcher {
    phrases: AhoCorasick,
    /// For each phrase, the cues that it is one of.
    cues: Vec<&'static Cues>,
}

static MATCHER: LazyLock<Matcher> = LazyLock::new(|| {
    let phrases = CUES.iter().flat_map(|cues| cues.phrases);
    let phrases = AhoCorasick::builder().ascii_case_insensitive(true).build(phrases);
    Matcher {
        phrases: phrases.expect("the phrases are few and short"),
        cues: CUES.iter().flat_map(|cues| std::iter::repeat_n(cues, cues.phrases.len())).collect(),
    }
});

/// A sentence that states a finding.
#[derive(Debug, PartialEq)]
pub struct Statement {
    pub finding: Finding,
    pub text: String,
}

/// The sentences of a message that state a decision, a learning or an open point, word for word.
pub fn findings(message: &str) -> Vec<Statement> {
    // Most messages have no cue, and are done with here.
    let phrases = &MATCHER.phrases;
    let has_cue = phrases.is_match(message) || (message.contains(['’', '*']) && phrases.is_match(&plain(message)));
    if !has_cue {
        return Vec::new();
    }
    let mut findings = Vec::new();
    for sentence in prose::sentences(message) {
        if let Some(finding) = finding_in(sentence) {
            findings.push(Statement { finding, text: sentence.to_owned() });
        }
    }
    findings
}

/// Whether a learning is put as one that will matter again, and not as why something has just failed.
pub fn is_lesson(sentence: &str) -> bool {
    let sentence = plain(sentence).to_ascii_lowercase();
    ["turns out", "turned out", "root cause", "gotcha", "lesson", "learned"].iter().any(|cue| sentence.contains(cue))
}

/// `text` without the typography that could hide a cue.
fn plain(text: &str) -> String {
    text.replace('’', "'").replace("**", "")
}

/// The first cue that stands in its place decides, provided that the sentence is a plain statement.
fn finding_in(sentence: &str) -> Option<Finding> {
    if sentence.contains('?') || sentence.ends_with(':') || sentence.len() > LONGEST_SENTENCE {
        return None;
    }
    let text = plain(sentence).to_ascii_lowercase();
    let cue = MATCHER.phrases.find_overlapping_iter(&text).find(|cue| match MATCHER.cues[cue.pattern()].position {
        Position::Start => cue.start() == 0,
        Position::Anywhere => !text[..cue.start()].ends_with(char::is_alphanumeric),
    })?;
    let before = &text[..cue.start()];
    let after = &text[cue.end()..];
    let is_hedged = before.split([' ', ',']).any(|word| HEDGES.contains(&word));
    let is_quoted = before.matches(['"', '`']).count() % 2 == 1;
    let says_enough = after.split_whitespace().count() >= ENOUGH_WORDS_AFTER
        || before.split_whitespace().count() >= ENOUGH_WORDS_BEFORE;
    (says_enough && !is_hedged && !is_quoted).then_some(MATCHER.cues[cue.pattern()].finding)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn statements_are_quoted_and_questions_guesses_and_code_are_not() {
        let message = "Done. We decided to keep sessions in Redis. It turns out the proxy strips cookies.\n\
            Have we decided on a queue? If we chose Kafka it would cost more.\n\
            ```\n// we decided to use tabs\n```\n- **TODO:** add the index";
        let expected = [
            (Finding::Decision, "We decided to keep sessions in Redis."),
            (Finding::Learning, "It turns out the proxy strips cookies."),
            (Finding::Open, "**TODO:** add the index"),
        ];
        assert_eq!(findings(message), expected.map(|(finding, text)| Statement { finding, text: text.to_owned() }));
    }
}
