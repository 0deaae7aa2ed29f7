//! Going through the inbox: showing each proposal, asking what to do with it, and doing that.

use std::collections::VecDeque;

use serde::Serialize;
use serde_json::{Value, json};

use super::ticks;
use crate::cli::note::print_record;
use crate::cli::query::short_id;
use crate::cli::related::{self, Means, Picked};
use crate::cli::team_mode;
use crate::cli::ui::{BOLD, CYAN, DIM, Ui, YELLOW};
use crate::cli::{confirm, interview, preview};
use crate::error::{Error, Result};
use crate::plan::{Answer, Answers, PlanNotes, Question, QuestionKind, Related};
use crate::project::Project;
use crate::save::flow::SaveFlow;
use crate::save::gate::Approval;
use crate::save::review::PastSession;
use crate::save::review::account::Dropped;
use crate::save::target::Wanted;
use crate::text::{count, quoted};
use crate::workspace::BrainFile;

/// A listing plans the saves of so many sessions, to show their questions. Each plan costs as much as a save.
const MOST_FORESEEN: usize = 10;

/// What to do with a session of the review inbox.
#[derive(Clone, Copy, PartialEq)]
enum Action {
    Accept,
    Untick,
    Edit,
    Dismiss,
    Leave,
    ListTheRest,
    Stop,
}

const ACTIONS: [(Action, &str); 7] = [
    (Action::Accept, "Yes, accept"),
    (Action::Edit, "Edit"),
    (Action::Dismiss, "Dismiss"),
    (Action::Leave, "Not now"),
    (Action::Untick, "Untick items"),
    (Action::ListTheRest, "List all that are left, to tick together"),
    (Action::Stop, "Stop"),
];

/// What became of a session of the review inbox.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Fate {
    Saved,
    Dismissed,
    #[serde(rename = "preview")]
    Left,
}

/// One row of `review --json`.
#[derive(Serialize)]
struct Reviewed {
    id: String,
    ids: Vec<String>,
    status: Fate,
    record: Value,
    questions: Vec<Question>,
    related: Vec<Related>,
    /// Whether a model wrote the record.
    generated: bool,
    dropped: Vec<Dropped>,
    /// Why the model that was asked for did not.
    warning: Option<String>,
    /// In a monorepo, the brain that it goes to.
    #[serde(skip_serializing_if = "Option::is_none")]
    brain: Option<String>,
}

/// What to do with a session, and what its save would ask and say, if that was looked at.
struct Decision {
    action: Action,
    notes: PlanNotes,
}

pub struct Walk<'a> {
    /// Dismissing, and not accepting, is what is confirmed.
    pub dismisses: bool,
    project: &'a mut Project,
    approval: Approval,
    answers: Answers,
    inbox: VecDeque<PastSession>,
    total: usize,
    reviewed: Vec<Reviewed>,
    /// The brain that the last session was saved to.
    saved_to: Option<BrainFile>,
}

impl<'a> Walk<'a> {
    pub fn new(project: &'a mut Project, approval: Approval, answers: Answers, inbox: Vec<PastSession>) -> Self {
        let total = inbox.len();
        Self {
            dismisses: false,
            project,
            approval,
            answers,
            inbox: inbox.into(),
            total,
            reviewed: Vec::new(),
            saved_to: None,
        }
    }

    /// Settles each session before it shows the next.
    pub fn one_by_one(&mut self, ui: &mut Ui) -> Result<()> {
        while let Some(mut unsaved) = self.inbox.pop_front() {
            if !ui.json {
                self.show(ui, &unsaved);
            }
            let mut flow = self.start(&unsaved);
            let Decision { action, notes } = self.decide(ui, &unsaved, &mut flow)?;
            if action == Action::Edit {
                interview::edit(ui, &mut flow.record)?;
            }
            match action {
                Action::Stop => break,
                Action::ListTheRest => {
                    unsaved.record = flow.record;
                    self.inbox.push_front(unsaved);
                    return self.in_one_list(ui);
                }
                Action::Leave => self.note(unsaved, &flow, Fate::Left, notes),
                Action::Dismiss => {
                    unsaved.dismiss(self.project)?;
                    self.note(unsaved, &flow, Fate::Dismissed, notes);
                }
                Action::Accept | Action::Untick | Action::Edit => self.accept(ui, unsaved, flow)?,
            }
        }
        Ok(())
    }

    /// Shows all that are left, and saves those that stay ticked. The others stay in the inbox.
    pub fn in_one_list(&mut self, ui: &mut Ui) -> Result<()> {
        if self.inbox.is_empty() {
            return Ok(());
        }
        let ticks = ticks::untick_sessions(ui, self.inbox.make_contiguous())?;
        for (unsaved, is_ticked) in std::mem::take(&mut self.inbox).into_iter().zip(ticks) {
            if is_ticked {
                let flow = self.start(&unsaved);
                self.accept(ui, unsaved, flow)?;
            }
        }
        Ok(())
    }

    fn start(&self, unsaved: &PastSession) -> SaveFlow {
        let mut flow = SaveFlow::start_from_inbox(unsaved.clone());
        flow.answers = self.answers.clone();
        if unsaved.revises_entry {
            flow.answers.always(QuestionKind::DuplicateSid, Answer::Update);
        }
        flow
    }

    fn show(&self, ui: &mut Ui, unsaved: &PastSession) {
        let ids: Vec<_> = unsaved.ids.iter().map(|id| short_id(id)).collect();
        ui.styled(CYAN, &format!("\n[{}/{}] ", self.reviewed.len() + 1, self.total));
        ui.styled(BOLD, &ids.join(", "));
        ui.styled_line(YELLOW, if unsaved.is_retold { "  Written by an LLM" } else { "" });
        print_record(ui, &unsaved.record);
        if let Some(destination) = &unsaved.destination {
            ui.line(&format!("  {}", self.project.announcement(destination)));
        }
        for Dropped { text, reason, .. } in &unsaved.dropped {
            ui.styled_line(DIM, &format!("  Left out, as {reason}: {}", quoted(text)));
        }
    }

    fn decide(&self, ui: &mut Ui, unsaved: &PastSession, flow: &mut SaveFlow) -> Result<Decision> {
        let usual = if self.dismisses { Action::Dismiss } else { Action::Accept };
        match self.approval {
            Approval::Given => Ok(Decision { action: usual, notes: PlanNotes::default() }),
            Approval::DryRun | Approval::Missing => {
                let is_foreseen = !self.dismisses && self.reviewed.len() < MOST_FORESEEN;
                let notes = if is_foreseen { self.foreseen(unsaved, flow) } else { PlanNotes::default() };
                if !ui.json {
                    confirm::show_notes(ui, &notes);
                    related::show(ui, &notes.related, Means::Review);
                }
                Ok(Decision { action: Action::Leave, notes })
            }
            Approval::Ask => self.ask_action(ui, unsaved, flow, usual),
        }
    }

    /// Asks until the user picks an action, rather than a change to the record that is then shown again.
    fn ask_action(&self, ui: &mut Ui, unsaved: &PastSession, flow: &mut SaveFlow, usual: Action) -> Result<Decision> {
        loop {
            let mut actions = ACTIONS.to_vec();
            actions.retain(|(action, _label)| match action {
                Action::Untick => ticks::has_items(&flow.record),
                Action::ListTheRest => !self.inbox.is_empty() && !self.dismisses,
                _ => true,
            });
            let start = actions.iter().position(|(action, _label)| *action == usual).unwrap_or(0);
            let notes = self.foreseen(unsaved, flow);
            related::show(ui, &notes.related, Means::Menu);
            match related::choose(ui, "Save this to the brain?", &actions, start, &notes.related)? {
                Picked::Option(Action::Untick) => ticks::untick_items(ui, &mut flow.record)?,
                Picked::Option(action) => return Ok(Decision { action, notes }),
                Picked::Replacement(replacement) => replacement.add_to(&mut flow.record),
            }
            print_record(ui, &flow.record);
        }
    }

    /// What the session's save would ask and say. One that cannot be planned can still be edited or dismissed, so its
    /// error waits until it is accepted.
    fn foreseen(&self, unsaved: &PastSession, flow: &SaveFlow) -> PlanNotes {
        let settled = unsaved.destination.as_ref().and_then(|chosen| self.project.settled_on(chosen).ok());
        let project = settled.as_ref().unwrap_or(self.project);
        let plan = flow.target(project, Wanted::Usual).and_then(|target| flow.plan(project, &target.brain));
        plan.map(|plan| plan.notes).unwrap_or_default()
    }

    fn accept(&mut self, ui: &mut Ui, unsaved: PastSession, mut flow: SaveFlow) -> Result<()> {
        let settled = unsaved.destination.as_ref().map(|chosen| self.project.settled_on(chosen)).transpose()?;
        let project = settled.as_ref().unwrap_or(self.project);
        let brain = flow.target(project, Wanted::Usual)?.brain;
        // The record was just shown and accepted, so only the plan's questions remain.
        let ending = flow.run(project, &brain, self.approval, ui, &mut |_, _| Ok(true))?;
        let notes = ending.plan.notes;
        if !ui.json {
            preview::show_tended(ui, &ending.plan.report.change);
            confirm::show_notes(ui, &notes);
            if self.approval != Approval::Ask {
                related::show(ui, &notes.related, Means::Afterwards);
            }
        }
        ui.warn_all(&ending.late_warnings);
        // The first session may have created the brain.
        let project = &mut *self.project;
        *project = Project::open(project.env.clone(), &project.workspace.cwd, project.wanted.take())?;
        self.saved_to = Some(brain);
        // The checkout and the log are the same for every session, so these are asked about once.
        self.answers.carry_over(&flow.answers, QuestionKind::Outdated);
        if let Some(asked) = notes.questions.iter().find(|own| own.kind == QuestionKind::Compaction && own.settled) {
            self.answers.always(QuestionKind::Compaction, asked.chosen());
        }
        self.note(unsaved, &flow, Fate::Saved, notes);
        Ok(())
    }

    fn note(&mut self, unsaved: PastSession, flow: &SaveFlow, status: Fate, notes: PlanNotes) {
        self.reviewed.push(Reviewed {
            id: unsaved.ids[0].clone(),
            ids: unsaved.ids,
            status,
            brain: unsaved.destination.map(|chosen| self.project.label(&chosen.brain)),
            record: flow.record.to_json(),
            questions: notes.questions,
            related: notes.related,
            generated: unsaved.is_retold,
            dropped: unsaved.dropped,
            warning: unsaved.reading_error.as_ref().map(Error::with_hint),
        });
    }

    fn how_many(&self, fate: Fate) -> usize {
        self.reviewed.iter().filter(|session| session.status == fate).count()
    }

    pub fn offer_team_mode(&self, ui: &mut Ui) -> Result<()> {
        let Some(brain) = &self.saved_to else { return Ok(()) };
        team_mode::offer(ui, self.project, brain, self.approval == Approval::Ask)
    }

    pub fn report(&self, ui: &mut Ui) {
        if ui.json {
            let mut json = json!({"sessions": self.reviewed});
            self.saved_to.iter().for_each(|brain| team_mode::add_offer(&mut json, self.project, brain));
            return ui.print_json(&json);
        }
        if self.total == 0 {
            return ui.line("No significant session ended unsaved.");
        }
        let saved = self.how_many(Fate::Saved);
        let dismissed = self.how_many(Fate::Dismissed);
        let left = self.total - saved - dismissed;
        ui.line(&format!("\n{} saved, {dismissed} dismissed, {left} left.", count(saved, "session")));
        if saved > 1 {
            ui.note("Each was a save of its own, so `brain undo` takes back only the last. Git can take back all.");
        }
    }
}
