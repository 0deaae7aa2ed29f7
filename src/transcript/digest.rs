//! Everything that queries need to know of a session, gathered in one pass over its events.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use super::choices::Moment;
use super::exchange::{Answer, Plans};
use super::extract::{self, Finding, Statement};
use super::prices::Prices;
use super::spending::{Ledger, ModelMinute, Spend};
use super::{Access, Body, Call, Event, Millis, choices, echo, errors, is_refusal, only_looks, workarounds};
use crate::identity::Place;
use crate::text::excerpt;
use crate::transcript::FileUse;
use crate::workspace::find;

/// Of each kind of finding or failure, a session keeps this many.
const MOST_NOTED: usize = 200;
const MOST_DISCUSSED: usize = 5;
const MOST_STEPS_TO_FIX: usize = 6;
/// After the first prompt, one of no more bytes than this is a "yes" or a "go on".
const SLIGHT_PROMPT: usize = 30;
/// A failure is reported within this many calls of its own.
const CALLS_AWAITING_RESULT: usize = 64;
const MINUTE: Millis = 60_000;
/// A command that fails again within this time had not been fixed.
const RELAPSE_WITHIN: Millis = 10 * MINUTE;

/// Starts a step towards a fix that was a command.
const RAN: &str = "ran ";

/// How many characters are kept of each kind of text.
mod kept {
    pub const TITLE: usize = 120;
    pub const TITLE_FROM_MESSAGE: usize = 80;
    pub const PROMPT: usize = 160;
    pub const OUTCOME: usize = 400;
    pub const FAILED_COMMAND: usize = 120;
    pub const STEP: usize = 80;
}

/// A session's move to another branch.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BranchSwitch {
    pub since: Millis,
    pub branch: String,
}

#[derive(Debug, Default)]
pub struct Digest {
    pub place: Place,
    pub title: String,
    /// Each once, the last used last.
    pub branches: Vec<String>,
    /// When the session itself, not a subagent, moved to each branch.
    pub switches: Vec<BranchSwitch>,
    pub task: Option<String>,
    pub started: Millis,
    pub ended: Millis,
    /// Prompts and replies, not counting subagents'.
    pub messages: u32,
    pub spending: BTreeMap<ModelMinute, Spend>,
    pub tools: BTreeMap<String, u32>,
    /// From the root of the working tree, where they lie inside it.
    pub files: BTreeMap<String, Access>,
    pub notes: Notes,
    ledger: Ledger,
    title_rank: u8,
    plans: Plans,
    /// The person stopped the last call.
    was_refused: bool,
    has_read_other_sessions: bool,
    /// It has read another session since the last prompt, so its replies are about that one.
    speaks_of_other_session: bool,
    /// Calls whose changes count unless a failure follows.
    recent: Vec<Call>,
    /// The failures that wait for their command to succeed, by command.
    unfixed: HashMap<String, usize>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Notes {
    /// The opening of the first few prompts.
    pub discussed: Vec<String>,
    /// The opening of the last reply.
    pub outcome: String,
    pub quotes: Vec<Quote>,
    pub failures: Vec<Failure>,
}

/// The most that a session has to show for itself.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Substance {
    /// It only read other sessions in order to save them.
    Reviews,
    #[default]
    Talk,
    /// It changed files of its project.
    Changes,
    /// Something was decided or learned.
    Findings,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Quote {
    pub finding: Finding,
    pub text: String,
    pub message: u32,
    pub time: Millis,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Failure {
    pub tool: String,
    pub command: String,
    pub line: String,
    pub message: u32,
    pub time: Millis,
    /// What was done between it and the next try of the same command.
    pub steps: Vec<String>,
    /// Whether that try succeeded.
    pub fixed: bool,
}

impl Digest {
    /// Takes the next event; `message` is the number of the last message so far.
    pub fn add(&mut self, event: &Event, message: u32, prices: &Prices) {
        let is_activity = !matches!(
            event.body,
            Body::Place(_) | Body::Title { .. } | Body::Branch(_) | Body::Task(_) | Body::Withdrawn
        );
        if is_activity && event.time > 0 {
            self.started = if self.started == 0 { event.time } else { self.started.min(event.time) };
            self.ended = self.ended.max(event.time);
        }
        self.ledger.add(event, prices);
        match &event.body {
            Body::Prompt(text) | Body::Reply(text) if !event.by_subagent => self.add_message(event, text, message),
            // A subagent's reply is the outcome only of a session that has no messages of its own.
            Body::Reply(text) if self.messages == 0 => self.notes.outcome = excerpt(text, kept::OUTCOME),
            Body::Call(call) => self.add_call(call),
            Body::Failure { call, text } => self.add_failure(*call, text, message, event.time),
            Body::Title { rank, text } if *rank >= self.title_rank => {
                self.title_rank = *rank;
                self.title = excerpt(text, kept::TITLE);
            }
            Body::Branch(branch) => {
                self.branches.retain(|earlier| earlier != branch);
                self.branches.push(branch.clone());
                if !event.by_subagent {
                    self.switches.push(BranchSwitch { since: event.time, branch: branch.clone() });
                }
            }
            Body::Task(task) => self.task = Some(task.clone()),
            Body::Place(place) => self.place = place.clone(),
            _ => {}
        }
    }

    fn add_message(&mut self, event: &Event, text: &str, message: u32) {
        self.messages += 1;
        let notes = &mut self.notes;
        if matches!(event.body, Body::Reply(_)) {
            notes.outcome = excerpt(text, kept::OUTCOME);
        } else if notes.discussed.is_empty() || (notes.discussed.len() < MOST_DISCUSSED && text.len() > SLIGHT_PROMPT) {
            notes.discussed.push(excerpt(text, kept::PROMPT));
        }
        self.speaks_of_other_session &= matches!(event.body, Body::Reply(_));
        let found = match event.body {
            _ if self.speaks_of_other_session => return,
            Body::Prompt(_) => self.findings_in_prompt(text),
            _ => self.findings_in_reply(text),
        };
        let quotes = &mut self.notes.quotes;
        for Statement { finding, text } in found.into_iter().take(MOST_NOTED - quotes.len()) {
            quotes.push(Quote { finding, text, message, time: event.time });
        }
    }

    /// What the person settled goes before what the wording alone suggests.
    fn findings_in_prompt(&mut self, prompt: &str) -> Vec<Statement> {
        let moment = match std::mem::take(&mut self.was_refused) {
            true => Moment::AfterRefusal,
            false if self.messages == 1 => Moment::First,
            false => Moment::Later,
        };
        let settled = if let Some(answer) = Answer::in_prompt(prompt) {
            Vec::from_iter(choices::answered(&answer))
        } else if let Some(plan) = self.plans.approved_by(prompt) {
            choices::in_plan(&plan)
        } else {
            let corrections = choices::corrections(prompt, moment);
            if corrections.is_empty() {
                return extract::findings(prompt);
            }
            corrections
        };
        settled.into_iter().map(|text| Statement { finding: Finding::Decision, text }).collect()
    }

    /// A plan counts only once it is approved.
    fn findings_in_reply(&mut self, reply: &str) -> Vec<Statement> {
        if self.plans.propose(reply) { Vec::new() } else { extract::findings(reply) }
    }

    fn add_call(&mut self, call: &Call) {
        self.was_refused = false;
        self.speaks_of_other_session |= echo::reads_a_session(call);
        self.has_read_other_sessions |= self.speaks_of_other_session;
        *self.tools.entry(call.name.clone()).or_default() += 1;
        if self.recent.len() == CALLS_AWAITING_RESULT {
            let oldest = self.recent.remove(0);
            self.keep_files(oldest);
        }
        self.recent.push(call.clone());
        if !self.unfixed.is_empty() {
            self.follow_failures(call);
        }
    }

    /// Only failures are recorded, so another try of a failed command counts as its fix until it fails too.
    /// To the other failures, the call may be a step towards their fix.
    fn follow_failures(&mut self, call: &Call) {
        if let Some(at) = self.unfixed.remove(&attempt(call)) {
            self.notes.failures[at].fixed = true;
        }
        for step in self.steps_of(call) {
            for at in self.unfixed.values() {
                let steps = &mut self.notes.failures[*at].steps;
                if steps.len() < MOST_STEPS_TO_FIX && !steps.contains(&step) {
                    steps.push(step.clone());
                }
            }
        }
    }

    /// What the call did that could fix something.
    fn steps_of(&self, call: &Call) -> Vec<String> {
        let mut steps: Vec<String> =
            call.changed_files().map(|path| format!("changed {}", self.place.relative(path))).collect();
        if let Some(command) = call.command().filter(|command| !only_looks(command)) {
            steps.push(format!("{RAN}{}", excerpt(command, kept::STEP)));
        }
        steps
    }

    fn add_failure(&mut self, call_id: u64, output: &str, message: u32, time: Millis) {
        let Some(at) = self.recent.iter().rposition(|call| call.id == call_id) else { return };
        let call = self.recent.remove(at);
        let command = attempt(&call);
        let failures = &mut self.notes.failures;
        if let Some(earlier) = failures.iter_mut().rfind(|earlier| earlier.command == command)
            && time - earlier.time <= RELAPSE_WITHIN
        {
            earlier.fixed = false;
        }
        self.was_refused = is_refusal(output);
        if failures.len() >= MOST_NOTED || self.was_refused {
            return;
        }
        self.unfixed.insert(command.clone(), failures.len());
        let line = errors::error_line(output);
        failures.push(Failure { tool: call.name, command, line, message, time, steps: Vec::new(), fixed: false });
    }

    fn keep_files(&mut self, call: Call) {
        for FileUse { path, access } in call.files {
            let known = self.files.entry(self.place.relative(&path)).or_insert(access);
            *known = access.max(*known);
        }
    }

    pub fn substance(&self) -> Substance {
        let is_mended_by_commands = |failure: &Failure| {
            failure.fixed && !failure.steps.is_empty() && failure.steps.iter().all(|step| step.starts_with(RAN))
        };
        let has_workaround = self
            .notes
            .failures
            .iter()
            .filter(|own| is_mended_by_commands(own))
            .any(|failure| workarounds::is_of_environment(&failure.line));
        if has_workaround || self.notes.quotes.iter().any(|quote| quote.finding != Finding::Open) {
            Substance::Findings
        } else if self.files.iter().any(|(path, access)| *access == Access::Changed && is_project_file(path)) {
            Substance::Changes
        } else if self.has_read_other_sessions {
            Substance::Reviews
        } else {
            Substance::Talk
        }
    }

    /// Call it after the last event.
    pub fn finish(mut self) -> Self {
        for call in std::mem::take(&mut self.recent) {
            self.keep_files(call);
        }
        let cuts = self.switches.iter().map(|switch| switch.since).chain([self.started]).collect();
        self.spending = std::mem::take(&mut self.ledger).by_minute(&cuts, self.ended);
        if self.title.is_empty() {
            let opening = self.notes.discussed.first().unwrap_or(&self.notes.outcome);
            self.title = excerpt(opening, kept::TITLE_FROM_MESSAGE);
        }
        if self.task.is_none() {
            self.task = self.branches.iter().rev().find_map(|branch| crate::git::task_of(branch));
        }
        self
    }
}

/// Whether a changed file is inside the project, and is not one of the brain's own.
pub fn is_project_file(path: &str) -> bool {
    let is_absolute = path.starts_with('/') || path.contains(":/");
    !is_absolute && !path.contains(find::FOLDER)
}

/// What makes two calls tries of the same thing: the tool and its file, or else the last command of a chain without
/// its pipes and redirections.
pub(super) fn attempt(call: &Call) -> String {
    if let Some(FileUse { path, .. }) = call.files.first() {
        return excerpt(&format!("{} {path}", call.name), kept::FAILED_COMMAND);
    }
    let last = call.input.rsplit("&& ").next().unwrap_or_default();
    let unpiped = last.split(['|', '>', '\n']).next().unwrap_or_default();
    // Of `2>&1`, the `2` is left.
    excerpt(unpiped.trim_end_matches(" 2"), kept::FAILED_COMMAND)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(id: u64, command: &str) -> Body {
        Body::Call(Call { id, name: "Bash".into(), input: command.into(), files: Vec::new() })
    }

    fn fail(call: u64) -> Body {
        Body::Failure { call, text: "error: no such table".into() }
    }

    fn failures_of(bodies: Vec<Body>) -> Vec<Failure> {
        let mut digest = Digest::default();
        for body in bodies {
            digest.add(&Event { key: 0, time: 1, by_subagent: false, body }, 0, &Prices::default());
        }
        digest.finish().notes.failures
    }

    #[test]
    fn a_failure_is_fixed_by_the_steps_before_a_try_that_does_not_fail() {
        let tries = vec![run(1, "make 2>&1 | tail"), fail(1), run(2, "ls"), run(3, "migrate"), run(4, "cd . && make")];
        let failures = failures_of(tries.clone());
        assert!(failures[0].fixed);
        assert_eq!(failures[0].steps, ["ran migrate"]);
        assert!(!failures_of([tries, vec![fail(4)]].concat())[0].fixed);
    }
}
