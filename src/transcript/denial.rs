//! Whether a conversation takes back what was said in it, by wording alone.
//!
//! Three things count: the person objects to the agent's turn; someone later calls a claim of the agent's wrong, in
//! many of its own words; or the person turns away from what was chosen.

use std::collections::HashSet;

use super::dialogue::{Act, Dialogue};
use super::exchange::Answer;
use super::prose::{self, after_opening, terms, without_openings};

/// An objection comes within so many bytes of a prompt's start. The rest is often a pasted log.
const OPENING_OF_PROMPT: usize = 300;
/// In bytes. A reply of at most this length makes one claim, so any objection is to that.
const SINGLE_CLAIM: usize = 400;
/// A denial that comes later must share this many terms with the claim, and half of those that the shorter has.
const FEWEST_SHARED_TERMS: usize = 2;

const HESITATIONS: [&str; 8] = ["ok", "okay", "uh", "um", "hmm", "well", "wait", "actually"];
/// These deny a statement, but may only answer a question.
const NOES: [&str; 3] = ["no", "nope", "nah"];
const PHRASES_WITH_NO: [&str; 6] = ["no problem", "no need", "no worries", "no thanks", "no more", "no rush"];
const DENIALS: [&str; 24] = [
    "that's wrong",
    "that is wrong",
    "you're wrong",
    "that's not ",
    "that is not ",
    "that isn't ",
    "that wasn't ",
    "not true",
    "incorrect",
    "not the cause",
    "not the problem",
    "not the issue",
    "nothing to do with",
    "didn't work",
    "didn't help",
    "didn't fix",
    "did not work",
    "still fail",
    "still broken",
    "still doesn't",
    "still not ",
    "still getting",
    "still happen",
    "same error",
];
const RETRACTIONS: [&str; 11] = [
    "i was wrong",
    "my mistake",
    "was mistaken",
    "was incorrect",
    "red herring",
    "not the cause",
    "wasn't the cause",
    "isn't the cause",
    "not the real ",
    "scratch that",
    "correction:",
];
/// Mark a claim about why something fails, which is what an objection is usually to.
const DIAGNOSES: [&str; 8] =
    ["cause", "culprit", "the issue", "the problem", "the bug", "turns out", "turned out", "the fix"];
const CHOOSING: [&str; 8] = ["use ", "go with", "going with", "went with", "chose", "decided", "switch", "settled"];
/// The word after one of these is what the person turns away from.
const REJECTIONS: [&str; 8] =
    ["instead of ", "rather than ", "forget ", "drop ", "don't use ", "do not use ", "stop using ", ", not "];

/// Whether the conversation later takes back `claim`, which was made at the step `at`.
pub fn is_denied(dialogue: &Dialogue, at: usize, claim: &str) -> bool {
    let claim = Claim { lower: plain(claim), terms: terms(claim) };
    let is_agents = matches!(dialogue.steps[at].act, Act::Reply(_) | Act::Report(_));
    if is_agents && is_objected_to(dialogue, at, &claim) {
        return true;
    }
    let all = dialogue.second_thoughts.get_or_init(|| second_thoughts(dialogue));
    all[all.partition_point(|thought| thought.at <= at)..].iter().any(|later| match later.kind {
        Kind::Denial => is_agents && claim.is_about(&later.terms),
        Kind::Rejection => claim.is_given_up_by(&later.terms),
    })
}

/// A place where something earlier may be taken back. There are few, so each claim is held against these alone.
#[derive(Debug)]
pub(super) struct SecondThought {
    at: usize,
    kind: Kind,
    terms: HashSet<String>,
}

#[derive(Debug, Clone, Copy)]
enum Kind {
    /// It calls something wrong, and the terms are all of its words.
    Denial,
    /// The person turns away from what the terms name.
    Rejection,
}

fn second_thoughts(dialogue: &Dialogue) -> Vec<SecondThought> {
    let mut all = Vec::new();
    for (at, step) in dialogue.steps.iter().enumerate() {
        let mut add = |kind, terms| all.push(SecondThought { at, kind, terms });
        match &step.act {
            Act::Prompt(prompt) => {
                let opening = opening_of(prompt);
                if has_any(&opening, &DENIALS) {
                    add(Kind::Denial, terms(&opening));
                }
                if has_any(&opening, &REJECTIONS) && !opening.contains('?') {
                    add(Kind::Rejection, rejected_in(&opening));
                }
            }
            Act::Reply(reply) => {
                for line in prose::lines(&plain(reply)).filter(|line| has_any(line, &RETRACTIONS)) {
                    add(Kind::Denial, terms(opening(line)));
                }
            }
            _ => {}
        }
    }
    all
}

/// Whether the person's next words object to the agent's turn, and can be taken to mean this claim of it.
fn is_objected_to(dialogue: &Dialogue, at: usize, claim: &Claim) -> bool {
    let mut last_reply = "";
    for step in &dialogue.steps[at..] {
        match &step.act {
            Act::Reply(reply) => last_reply = reply,
            Act::Prompt(prompt) if Answer::in_prompt(prompt).is_none() => {
                let opening = opening_of(prompt);
                let was_asked = last_reply.lines().next_back().is_some_and(|line| line.contains('?'));
                let objects = has_any(&opening, &DENIALS) || (says_no(&opening) && !was_asked);
                let is_only_claim = dialogue.is_closing_reply(at) && last_reply.len() <= SINGLE_CLAIM;
                return objects
                    && (is_only_claim || has_any(&claim.lower, &DIAGNOSES) || claim.is_about(&terms(&opening)));
            }
            _ => {}
        }
    }
    false
}

fn says_no(prompt: &str) -> bool {
    let words = without_openings(prompt, &HESITATIONS);
    after_opening(words, &NOES).is_some() && after_opening(words, &PHRASES_WITH_NO).is_none()
}

struct Claim {
    lower: String,
    terms: HashSet<String>,
}

impl Claim {
    fn is_about(&self, denial: &HashSet<String>) -> bool {
        let shared = self.terms.intersection(denial).count();
        shared >= FEWEST_SHARED_TERMS && 2 * shared >= self.terms.len().min(denial.len())
    }

    fn is_given_up_by(&self, rejected: &HashSet<String>) -> bool {
        let is_chosen_here = |term: &String| self.terms.contains(term) && !rejected_in(&self.lower).contains(term);
        rejected.iter().any(is_chosen_here) && has_any(&self.lower, &CHOOSING)
    }
}

fn rejected_in(text: &str) -> HashSet<String> {
    let mut rejected = HashSet::new();
    for lead in REJECTIONS {
        for rest in text.split(lead).skip(1) {
            let mut named = rest.split_whitespace().map(terms).filter(|terms| !terms.is_empty());
            rejected.extend(named.next().unwrap_or_default());
        }
    }
    rejected
}

fn opening_of(prompt: &str) -> String {
    plain(opening(prompt))
}

fn opening(text: &str) -> &str {
    &text[..text.floor_char_boundary(OPENING_OF_PROMPT)]
}

fn plain(text: &str) -> String {
    text.to_lowercase().replace('’', "'").replace("**", "")
}

fn has_any(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| text.contains(phrase))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether the first line of `script` is taken back by the others.
    fn is_first_denied(script: &[&str]) -> bool {
        is_denied(&Dialogue::of_script(script), 0, script[0].split_once(": ").unwrap().1)
    }

    #[test]
    fn a_claim_falls_to_an_objection_a_retraction_or_a_change_of_mind() {
        let claim = "agent: The root cause is a stale proxy cache.";
        assert!(is_first_denied(&[claim, "user: ok. uh. no. CI runs without one"]));
        assert!(is_first_denied(&[claim, "edit: a.rs", "agent: Try now.", "user: It still fails"]));
        assert!(is_first_denied(&[claim, "user: Go on", "agent: I was wrong about the proxy cache."]));
        assert!(is_first_denied(&[claim, "user: Go on", "user: The proxy cache is not the problem"]));
        assert!(is_first_denied(&["user: Let's use Redis for jobs", "user: Use Postgres instead of Redis"]));
    }

    #[test]
    fn a_no_to_a_question_or_to_something_else_denies_nothing() {
        assert!(!is_first_denied(&["agent: The cause is the cache. Shall I push?", "user: no"]));
        assert!(!is_first_denied(&["agent: The cause is the cache.", "user: No problem, thanks"]));
        assert!(!is_first_denied(&["agent: The cause is the cache.", "user: Good", "user: The logo is still broken"]));
        assert!(!is_first_denied(&["user: Use pnpm instead of npm", "user: No! Don't use npm"]));
        assert!(!is_first_denied(&["agent: Redis loses jobs at a restart.", "user: Use Postgres instead of Redis"]));
    }
}
