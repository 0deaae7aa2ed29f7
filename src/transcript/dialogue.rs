//! A session as a reader follows it: who said what, and what was run and changed in between.

use std::cell::OnceCell;

use super::denial::SecondThought;
use super::{Body, Call, Event, Millis, digest, is_refusal, only_looks};
use crate::identity::Place;
use crate::text::normalize::without_links;

/// In bytes. A subagent's shorter messages only say what it is about to do.
const SHORTEST_REPORT: usize = 500;
/// A failure is reported within this many steps of its call.
const STEPS_AWAITING_RESULT: usize = 128;

#[derive(Debug, Default)]
pub struct Dialogue {
    /// The title that the agent or the person gave it.
    pub title: Option<String>,
    pub steps: Vec<Step>,
    /// Worked out when it is first needed.
    pub(super) second_thoughts: OnceCell<Vec<SecondThought>>,
    title_rank: u8,
    place: Place,
    /// They are archived after the session's own events, and join its steps at the end.
    reports: Vec<Step>,
}

#[derive(Debug)]
pub struct Step {
    /// Of the message, or of the one before a call.
    pub number: u32,
    time: Millis,
    pub act: Act,
}

#[derive(Debug)]
pub enum Act {
    Prompt(String),
    Reply(String),
    /// What a subagent found.
    Report(String),
    Run(Run),
}

/// A call of a tool.
#[derive(Debug)]
pub struct Run {
    id: u64,
    pub tool: String,
    /// Empty unless the tool is a shell.
    pub command: String,
    /// What makes it a try of the same thing as another.
    pub attempt: String,
    pub changed: Vec<String>,
    /// What it printed, if it failed or was refused.
    pub failure: Option<String>,
}

impl Run {
    /// What it printed, if it ran and failed.
    pub fn error(&self) -> Option<&str> {
        self.failure.as_deref().filter(|output| !is_refusal(output))
    }

    pub fn command_may_change_things(&self) -> bool {
        !self.command.is_empty() && !only_looks(&self.command)
    }

    pub fn has_changed_files(&self) -> bool {
        self.failure.is_none() && !self.changed.is_empty()
    }
}

impl Dialogue {
    /// Takes the next event; `number` is that of the last message so far.
    pub fn add(&mut self, event: Event, number: u32) {
        let step = |act| Step { number, time: event.time, act };
        match event.body {
            Body::Reply(text) if event.by_subagent && text.len() >= SHORTEST_REPORT => {
                self.reports.push(step(Act::Report(without_links(&text))));
            }
            _ if event.by_subagent => {}
            Body::Prompt(text) => self.steps.push(step(Act::Prompt(text))),
            Body::Reply(text) => self.steps.push(step(Act::Reply(without_links(&text)))),
            Body::Call(call) => self.steps.push(step(Act::Run(self.run_of(&call)))),
            Body::Failure { call, text } => self.add_failure(call, text),
            Body::Title { rank, text } if rank >= self.title_rank => {
                self.title_rank = rank;
                self.title = Some(text);
            }
            Body::Place(place) => self.place = place,
            _ => {}
        }
    }

    fn run_of(&self, call: &Call) -> Run {
        Run {
            id: call.id,
            tool: call.name.clone(),
            command: call.command().unwrap_or_default().to_owned(),
            attempt: digest::attempt(call),
            changed: call.changed_files().map(|path| self.place.relative(path)).collect(),
            failure: None,
        }
    }

    fn add_failure(&mut self, call: u64, output: String) {
        for step in self.steps.iter_mut().rev().take(STEPS_AWAITING_RESULT) {
            if let Act::Run(run) = &mut step.act
                && run.id == call
            {
                run.failure = Some(output);
                return;
            }
        }
    }

    /// Call it after the last event.
    pub fn finish(mut self) -> Self {
        self.reports.sort_by_key(|report| report.time);
        let mut reports = std::mem::take(&mut self.reports).into_iter().peekable();
        for step in std::mem::take(&mut self.steps) {
            while let Some(report) = reports.next_if(|report| report.time < step.time) {
                self.steps.push(report);
            }
            self.steps.push(step);
        }
        self.steps.extend(reports);
        self
    }

    pub fn runs(&self) -> impl Iterator<Item = &Run> {
        self.steps.iter().filter_map(|step| if let Act::Run(run) = &step.act { Some(run) } else { None })
    }

    /// Whether the step `at` is the agent's last reply before the person speaks again.
    pub fn is_closing_reply(&self, at: usize) -> bool {
        let is_message = |step: &&Step| matches!(step.act, Act::Prompt(_) | Act::Reply(_));
        let next_message = self.steps[at + 1..].iter().find(is_message);
        matches!(self.steps[at].act, Act::Reply(_))
            && !next_message.is_some_and(|next| matches!(next.act, Act::Reply(_)))
    }

    /// The position of the message that has this number.
    pub fn position_of(&self, number: u32) -> Option<usize> {
        self.steps.iter().position(|step| step.number == number && matches!(step.act, Act::Prompt(_) | Act::Reply(_)))
    }
}

#[cfg(test)]
impl Dialogue {
    /// Each line starts with `user:`, `agent:`, `run:`, `edit:` or, for the call before it, `fail:`.
    pub(crate) fn of_script(script: &[&str]) -> Self {
        let mut dialogue = Self::default();
        let mut number = 0;
        for (id, line) in (1..).zip(script) {
            let (who, text) = line.split_once(": ").unwrap();
            let files = vec![super::FileUse::changed(text)];
            let body = match who {
                "user" => Body::Prompt(text.into()),
                "agent" => Body::Reply(text.into()),
                "run" => Body::Call(Call { id, name: "Bash".into(), input: text.into(), files: Vec::new() }),
                "edit" => Body::Call(Call { id, name: "Edit".into(), input: String::new(), files }),
                _ => Body::Failure { call: id - 1, text: text.into() },
            };
            number += u32::from(body.is_message());
            dialogue.add(Event { key: id, time: 1, by_subagent: false, body }, number);
        }
        dialogue.finish()
    }
}
