//! What came of a session: its commits, and for each turn of work the sentence that tells most of it.

use std::collections::HashSet;

use super::deeds::{deed_in, intention_in, statement_in};
use super::is_covered;
use crate::transcript::dialogue::{Act, Dialogue};
use crate::transcript::prose::{self, terms};
use crate::transcript::{commits, denial};

const MOST_OUTCOMES: usize = 4;
/// In bytes, of all of them together.
const MOST_TEXT: usize = 360;
/// A reply says what was done within this many sentences and list items.
const SENTENCES_READ: usize = 30;
/// A prompt says what is wanted within this many bytes.
const OPENING_OF_PROMPT: usize = 400;

/// What a sentence scores for each thing that speaks for it.
mod points {
    /// Each term that it shares with the prompt, up to [`MOST_SHARED`].
    pub const SHARED_TERM: usize = 2;
    pub const MOST_SHARED: usize = 4;
    /// One point for so many bytes, as a short sentence names little.
    pub const BYTES_PER_POINT: usize = 40;
    pub const IN_CLOSING_REPLY: usize = 4;
    /// It is the first of its reply to tell of a deed. The later ones are details.
    pub const COMES_FIRST: usize = 4;
    /// It says what was done, not what was meant to be.
    pub const DEED: usize = 6;
}
/// How much work a changed file counts for, beside a command.
const WORK_OF_EDIT: usize = 4;

#[derive(Clone)]
pub struct Outcome {
    /// A sentence, or a commit's subject.
    pub text: String,
    pub is_commit: bool,
    /// Whether it answers the session's first prompt.
    pub is_of_first_turn: bool,
    at: usize,
    work: usize,
}

/// The first outcome and those that took the most work, in their order. None repeats another.
pub fn main_outcomes(dialogue: &Dialogue) -> Vec<Outcome> {
    let mut all = all_outcomes(dialogue);
    if let Some((_first, later)) = all.split_first_mut() {
        later.sort_by_key(|outcome| std::cmp::Reverse(outcome.work));
    }
    let mut main: Vec<Outcome> = Vec::new();
    for outcome in all {
        let repeats =
            |other: &Outcome| is_covered(&outcome.text, &other.text) || is_covered(&other.text, &outcome.text);
        let length = outcome.text.len() + main.iter().map(|other| other.text.len()).sum::<usize>();
        if main.len() < MOST_OUTCOMES && length <= MOST_TEXT && !main.iter().any(repeats) {
            main.push(outcome);
        }
    }
    main.sort_by_key(|outcome| outcome.at);
    main
}

/// The sentence with which the agent's last reply opens, if that is a plain statement about `topic`.
pub fn conclusion(dialogue: &Dialogue, topic: &str) -> Option<String> {
    let last_message = dialogue.steps.iter().rfind(|step| matches!(step.act, Act::Prompt(_) | Act::Reply(_)))?;
    let Act::Reply(reply) = &last_message.act else { return None };
    statement_in(prose::sentences(reply).next()?).filter(|statement| !terms(statement).is_disjoint(&terms(topic)))
}

/// A prompt, and what the agent did before the next one.
#[derive(Default)]
struct Turn {
    wanted: HashSet<String>,
    work: usize,
    has_changed_files: bool,
    has_commit: bool,
    /// The steps that are replies.
    replies: Vec<usize>,
}

fn all_outcomes(dialogue: &Dialogue) -> Vec<Outcome> {
    let mut outcomes = Vec::new();
    let mut turn = Turn::default();
    let mut prompts = 0;
    let mut work_since_commit = 0;
    for (at, step) in dialogue.steps.iter().enumerate() {
        match &step.act {
            Act::Prompt(prompt) => {
                outcomes.extend(turn.outcome(dialogue, prompts <= 1));
                let wanted = terms(&prompt[..prompt.floor_char_boundary(OPENING_OF_PROMPT)]);
                turn = Turn { wanted, ..Turn::default() };
                prompts += 1;
            }
            Act::Reply(_) => turn.replies.push(at),
            Act::Run(run) if run.failure.is_none() => {
                let work = if run.has_changed_files() { WORK_OF_EDIT } else { run.command_may_change_things().into() };
                turn.work += work;
                turn.has_changed_files |= run.has_changed_files();
                work_since_commit += work;
                for subject in commits::subjects(&run.command) {
                    let text = commits::without_kind(&subject).trim_end_matches('.').to_owned();
                    let work = std::mem::take(&mut work_since_commit);
                    outcomes.push(Outcome { text, is_commit: true, is_of_first_turn: prompts <= 1, at, work });
                    turn.has_commit = true;
                }
            }
            _ => {}
        }
    }
    outcomes.extend(turn.outcome(dialogue, prompts <= 1));
    outcomes
}

impl Turn {
    /// The best sentence that the person did not object to. A commit speaks for its turn.
    fn outcome(&self, dialogue: &Dialogue, is_of_first_turn: bool) -> Option<Outcome> {
        if self.work == 0 || self.has_commit {
            return None;
        }
        let candidates = self.replies.iter().rev().flat_map(|at| self.candidates(dialogue, *at));
        let Candidate { text, at, .. } = candidates.min_by_key(|candidate| std::cmp::Reverse(candidate.points))?;
        let outcome = Outcome { text, is_commit: false, is_of_first_turn, at, work: self.work };
        (!denial::is_denied(dialogue, at, &outcome.text)).then_some(outcome)
    }

    fn candidates(&self, dialogue: &Dialogue, at: usize) -> Vec<Candidate> {
        let Act::Reply(reply) = &dialogue.steps[at].act else { return Vec::new() };
        let is_closing = dialogue.is_closing_reply(at);
        let mut candidates = Vec::new();
        for sentence in prose::sentences(reply).take(SENTENCES_READ) {
            let deed = deed_in(sentence);
            let mut points = if deed.is_some() { points::DEED } else { 0 };
            let intention = || intention_in(sentence).filter(|_| self.has_changed_files && !is_closing);
            let Some(text) = deed.or_else(intention) else { continue };
            let shared = terms(&text).intersection(&self.wanted).count().min(points::MOST_SHARED);
            points += shared * points::SHARED_TERM + text.len() / points::BYTES_PER_POINT;
            points += if is_closing { points::IN_CLOSING_REPLY } else { 0 };
            points += if candidates.is_empty() { points::COMES_FIRST } else { 0 };
            // What the agent says on the way is about one step, unless it has the person's own words.
            if is_closing || shared > 0 {
                candidates.push(Candidate { text, at, points });
            }
        }
        candidates
    }
}

struct Candidate {
    text: String,
    at: usize,
    points: usize,
}
