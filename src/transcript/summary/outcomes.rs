//! What came of a session: its commits, and the sentence with which the agent opened its account of each turn.
//!
//! The lists that follow such a sentence are a last resort. Their lines are true, but each is only a detail.

use super::deeds::{deed_in, statement_in};
use crate::document::outline::marker_length;
use crate::text::word_list::is_listed;
use crate::transcript::dialogue::{Act, Dialogue};
use crate::transcript::prose::{self, is_covered, terms};
use crate::transcript::{commits, denial};

const MOST_COMMITS: usize = 4;
const MOST_DEEDS: usize = 2;
/// An account comes to the point within this many sentences.
const OPENING_SENTENCES: usize = 5;
/// A commit's subject of fewer words, such as "fix lint", names nothing.
const FEWEST_WORDS_OF_SUBJECT: usize = 3;
const SURE_DEEDS: &str = "added created extracted fixed implemented moved removed renamed replaced updated";
/// A commit with one of these only polishes an earlier one.
const POLISH: [&str; 8] = ["review", "feedback", "lint", "gofmt", "typo", "comment", "wip", "fixup"];

pub struct Outcome {
    /// A sentence, or a commit's subject.
    pub text: String,
    /// Whether it answers the session's first prompt.
    pub is_of_first_turn: bool,
    /// How many edits led to it.
    pub edits: usize,
    at: usize,
}

#[derive(Default)]
pub struct Outcomes {
    pub commits: Vec<Outcome>,
    /// Of the turns before the first commit. From then on the commits speak for the work.
    pub deeds: Vec<Outcome>,
    /// Of the whole session.
    pub edits: usize,
    /// The first deed anywhere in the account of the turn with the most edits. It is only a detail.
    pub detail: Option<Outcome>,
}

/// A prompt, and what the agent did before the next one.
#[derive(Default)]
struct Turn {
    number: usize,
    edits: usize,
    has_run_commands: bool,
}

impl Outcomes {
    /// The first of each kind, and those that took the most edits, in their order.
    pub fn of(dialogue: &Dialogue) -> Self {
        let mut all = Self::default();
        let mut turn = Turn::default();
        let mut edits_at_last_commit = 0;
        for (at, step) in dialogue.steps.iter().enumerate() {
            let outcome = |text, edits| Outcome { text, is_of_first_turn: turn.number <= 1, edits, at };
            match &step.act {
                Act::Prompt(_) => turn = Turn { number: turn.number + 1, ..Turn::default() },
                Act::Reply(reply) if all.commits.is_empty() && dialogue.is_closing_reply(at) => {
                    let deed = opening_deed(reply).filter(|_| turn.edits > 0 || turn.has_run_commands);
                    let deed = deed.filter(|deed| !denial::is_denied(dialogue, at, deed));
                    if turn.edits > all.detail.as_ref().map_or(0, |detail| detail.edits) {
                        let detail = any_deed(reply).filter(|deed| !denial::is_denied(dialogue, at, deed));
                        all.detail = detail.map(|deed| outcome(deed, turn.edits)).or(all.detail);
                    }
                    all.deeds.extend(deed.map(|deed| outcome(deed, turn.edits)));
                }
                Act::Run(run) if run.failure.is_none() => {
                    for subject in commits::subjects(&run.command) {
                        let text = commits::without_kind(&subject).trim_end_matches('.').to_owned();
                        all.commits.push(outcome(text, all.edits - edits_at_last_commit));
                        edits_at_last_commit = all.edits;
                    }
                    all.edits += usize::from(run.has_changed_files());
                    turn.edits += usize::from(run.has_changed_files());
                    turn.has_run_commands |= run.command_may_change_things();
                }
                _ => {}
            }
        }
        all.narrowed()
    }

    fn narrowed(mut self) -> Self {
        self.commits.retain(|commit| commit.text.split_whitespace().count() >= FEWEST_WORDS_OF_SUBJECT);
        let is_polish = |commit: &Outcome| POLISH.iter().any(|word| commit.text.to_lowercase().contains(word));
        if !self.commits.iter().all(is_polish) {
            self.commits.retain(|commit| !is_polish(commit));
        }
        // Beside edits, a turn that only ran commands is a check or a chore.
        self.deeds.retain(|deed| deed.edits > 0 || self.edits == 0);
        self.deeds = main_ones(self.deeds, if self.commits.is_empty() { MOST_DEEDS } else { 1 });
        self.commits = main_ones(self.commits, MOST_COMMITS);
        self
    }
}

/// At most `most` of them, none of which repeats another.
fn main_ones(mut all: Vec<Outcome>, most: usize) -> Vec<Outcome> {
    if let Some((_first, later)) = all.split_first_mut() {
        later.sort_by_key(|outcome| std::cmp::Reverse(outcome.edits));
    }
    let mut main: Vec<Outcome> = Vec::new();
    for outcome in all {
        let repeats =
            |other: &Outcome| is_covered(&outcome.text, &other.text) || is_covered(&other.text, &outcome.text);
        if main.len() < most && !main.iter().any(repeats) {
            main.push(outcome);
        }
    }
    main.sort_by_key(|outcome| outcome.at);
    main
}

/// The first deed in the running text that opens `reply`, before any list.
fn opening_deed(reply: &str) -> Option<String> {
    let is_running_text = |line: &&str| marker_length(line).is_none() && !line.starts_with(['*', '`', '|']);
    let opening: Vec<&str> = reply.lines().take_while(|line| line.starts_with("**") || is_running_text(line)).collect();
    let paragraphs = opening.into_iter().filter(is_running_text);
    paragraphs.flat_map(prose::sentences).take(OPENING_SENTENCES).find_map(deed_in)
}

/// The first "changed X" in `reply`, also in a list and after a label such as a file's name.
fn any_deed(reply: &str) -> Option<String> {
    prose::sentences(reply).find_map(|sentence| {
        let after_label = [" — ", " - ", ": "].iter().find_map(|separator| sentence.split_once(separator));
        let deed = [Some(sentence), after_label.map(|(_label, rest)| rest)].into_iter().flatten().find_map(deed_in)?;
        // In a list, "Shared code" and "Malformed dates" look like deeds too.
        is_listed(&deed.split(' ').next()?.to_lowercase(), SURE_DEEDS).then_some(deed)
    })
}

/// The sentence with which the agent opens its last reply to the only prompt, if that is a plain statement about
/// `topic`. In a longer session, the last reply is about the last thing only.
pub fn conclusion(dialogue: &Dialogue, topic: &str) -> Option<String> {
    let prompts = dialogue.steps.iter().filter(|step| matches!(step.act, Act::Prompt(_))).count();
    let Act::Reply(reply) = &dialogue.steps.last().filter(|_| prompts == 1)?.act else { return None };
    statement_in(prose::sentences(reply).next()?).filter(|statement| !terms(statement).is_disjoint(&terms(topic)))
}
