//! The one way to save a session, for `brain save`, `brain review` and the MCP tools.
//!
//! A save starts from drafts or from the review inbox, and finds its brain with [`SaveFlow::target`]. A front end
//! that can wait for the user then calls [`SaveFlow::run`]. One that shows a preview now and hears back later calls
//! [`SaveFlow::preview`] and [`Preview::confirm`]. Both ways end in the same steps, which empty the drafts.

use super::code::Examiner;
use super::drafts;
use super::gate::{self, Approval, GateOutcome, Person, Review, Status};
use super::review::PastSession;
use super::session::{self, Save, SaveReport};
use super::target::{self, Target, Wanted};
use super::transaction::{self, Plan};
use crate::error::{Error, Result};
use crate::plan::{Answer, Answers, Question, QuestionKind, Record};
use crate::project::Project;
use crate::reports::proposal;
use crate::store::drafts::{Draft, TYPED};
use crate::text::{excerpt, yaml};
use crate::workspace::{BrainFile, Snapshot};

/// How much of a draft's summary fits on a line of a menu, beside its session's id.
const DRAFT_LABEL_LENGTH: usize = 70;

pub struct SaveFlow {
    /// What is to be saved. A front end may change it until the save is confirmed.
    pub record: Record,
    pub answers: Answers,
    /// The record at the start, to tell whether the user has typed anything since.
    first_record: Record,
    source: Source,
    examiner: Examiner,
}

/// Where the record came from, which is emptied once the brain holds it.
enum Source {
    Drafts(Vec<Draft>),
    Inbox(Box<PastSession>),
}

/// How a save ended.
pub struct Ending {
    pub status: Status,
    pub plan: Plan<SaveReport>,
    /// What went wrong after the brain was written. The save stands, so none of it is an error.
    pub late_warnings: Vec<String>,
}

/// A plan that was shown and waits to be confirmed.
pub struct Preview {
    pub plan: Plan<SaveReport>,
    flow: SaveFlow,
}

impl SaveFlow {
    /// Starts from the draft of the session that is `named`, else from the one that belongs to this save, and adds
    /// `given`. Two sessions' notes are never mixed, and neither is taken unasked.
    pub fn start(
        project: &Project,
        given: Record,
        named: Option<&str>,
        approval: Approval,
        person: &mut impl Person,
    ) -> Result<Self> {
        let candidates = match named {
            Some(session) => drafts_named(project, session)?,
            None => drafts_unnamed(project, &given, person),
        };
        let chosen = at_most_one(candidates, approval, person)?;
        Ok(Self::from_drafts(project, chosen, given))
    }

    /// Starts from the drafts of all of `sessions`, which the caller knows to be one session's, and adds `given`.
    pub fn start_from_sessions(project: &Project, sessions: &[String], given: Record) -> Result<Self> {
        let drafts = sessions.iter().map(|session| project.draft_to_save(Some(session))).collect::<Result<_>>()?;
        Ok(Self::from_drafts(project, drafts, given))
    }

    /// Starts from what the review inbox proposes.
    pub fn start_from_inbox(unsaved: PastSession) -> Self {
        Self::new(unsaved.record.clone(), Source::Inbox(Box::new(unsaved)))
    }

    fn from_drafts(project: &Project, drafts: Vec<Draft>, given: Record) -> Self {
        let record = if drafts.is_empty() { given } else { drafts::starting_record(project, &drafts, given) };
        Self::new(record, Source::Drafts(drafts))
    }

    fn new(record: Record, source: Source) -> Self {
        Self {
            first_record: record.clone(),
            record,
            answers: Answers::default(),
            source,
            examiner: Examiner::default(),
        }
    }

    /// The drafts that the save started from.
    pub fn drafts(&self) -> &[Draft] {
        match &self.source {
            Source::Drafts(drafts) => drafts,
            Source::Inbox(unsaved) => unsaved.drafts(),
        }
    }

    /// The brain that the session goes to, by the answers so far.
    pub fn target(&self, project: &Project, wanted: Wanted) -> Result<Target> {
        target::find(project, wanted, &self.record, &self.answers)
    }

    /// Takes an answer that an agent passes on. It must be one of [`choices_for_agent`].
    pub fn answer_for_agent(&mut self, question: &Question, answer: &str) -> Result<()> {
        let word = yaml::one_of("answer", answer, &choices_for_agent(question))?;
        self.answers.give(question, Answer::from_word(word).expect("each choice is an answer"));
        Ok(())
    }

    /// Plans, asks, confirms and writes, as far as `approval` allows. After [`Status::Adjust`] the record holds all
    /// that was gathered for it: let the user change it, and run again.
    pub fn run<P: Person>(
        &mut self,
        project: &Project,
        brain: &BrainFile,
        approval: Approval,
        person: &mut P,
        review: &mut Review<P, SaveReport>,
    ) -> Result<Ending> {
        let mut save = Save::new(project, &self.record, &self.examiner);
        // A record from the inbox was accepted as it stands, so the model is not asked for more questions.
        save.looks_for_twins = approval == Approval::Ask && matches!(self.source, Source::Drafts(_));
        let planner = |snapshot: &Snapshot, answers: &Answers| save.plan(snapshot, answers);
        let GateOutcome { status, plan } = gate::pass(person, brain, &planner, &mut self.answers, approval, review)?;
        let mut ending = Ending { status, plan, late_warnings: Vec::new() };
        match status {
            Status::Adjust => self.record = save.editable_record(&ending.plan.report),
            Status::Preview => {}
            Status::Unchanged if approval == Approval::DryRun => {}
            Status::Saved | Status::Unchanged => self.conclude(project, &mut ending),
        }
        Ok(ending)
    }

    /// Plans the save by the answers so far, and changes nothing.
    pub fn plan(&self, project: &Project, brain: &BrainFile) -> Result<Plan<SaveReport>> {
        Save::new(project, &self.record, &self.examiner).plan(&Snapshot::read(brain)?, &self.answers)
    }

    /// Takes what `given` has for each question. One answer can raise another question or take it away, so the plan
    /// is made again until none changes it.
    pub fn take_answers(
        &mut self,
        project: &Project,
        brain: &BrainFile,
        given: impl Fn(&Question) -> Option<Answer>,
    ) -> Result<()> {
        loop {
            let mut has_changed = false;
            for question in self.plan(project, brain)?.open_questions() {
                if let Some(answer) = given(question).filter(|answer| question.offers(*answer)) {
                    self.answers.give(question, answer);
                    has_changed |= answer != question.chosen();
                }
            }
            if !has_changed {
                return Ok(());
            }
        }
    }

    /// Makes a plan that can be confirmed later.
    pub fn preview(self, project: &Project, brain: &BrainFile) -> Result<Preview> {
        let plan = self.plan(project, brain)?;
        Ok(Preview { plan, flow: self })
    }

    /// Whether the user has changed the record since the start.
    pub fn was_edited(&self) -> bool {
        self.record != self.first_record
    }

    /// Keeps the record of a save that failed with `error` for the next one, and says so in the error.
    pub fn keep_after(&self, project: &Project, error: Error) -> Error {
        let keep = || project.draft(Some(TYPED))?.replace(&self.record);
        if self.record == Record::default() || keep().is_err() {
            return error;
        }
        let earlier_hint = error.hint.as_deref().unwrap_or_default();
        let hint = format!("{earlier_hint} What you typed is kept for the next `brain save`.");
        error.hint(hint.trim_start())
    }

    /// What follows once the brain holds the session, whether it was written now or before.
    fn conclude(&self, project: &Project, ending: &mut Ending) {
        if ending.status == Status::Saved {
            ending.late_warnings = session::finish(project, &ending.plan);
        }
        if self.was_edited() && matches!(self.source, Source::Drafts(_)) {
            // If this fails, the next save offers the typed record, and the user can decline it.
            let _ = project.draft(Some(TYPED)).and_then(|typed| typed.discard());
        }
        if let Err(error) = self.empty_source(project, &ending.plan.brain) {
            let what_stays = match self.source {
                Source::Drafts(_) => "its draft stays",
                Source::Inbox(_) => "its draft stays, or `brain review` will offer it again",
            };
            ending.late_warnings.push(format!("The session is saved, but {what_stays}: {error}"));
        }
    }

    fn empty_source(&self, project: &Project, brain: &BrainFile) -> Result<()> {
        match &self.source {
            Source::Drafts(drafts) if drafts.iter().all(Draft::is_empty) => Ok(()),
            Source::Drafts(drafts) => drafts::spend(project, drafts, Vec::new(), brain),
            Source::Inbox(unsaved) => drafts::spend(project, unsaved.drafts(), unsaved.mark_reviewed(project)?, brain),
        }
    }
}

impl Preview {
    /// Writes exactly what was shown. If the brain or the privacy rules have changed since, it fails with `if_stale`.
    pub fn confirm(self, project: &Project, if_stale: Error) -> Result<Ending> {
        let plan = transaction::commit_as_shown(self.plan, &if_stale)?;
        let mut ending = Ending { status: Status::Saved, plan, late_warnings: Vec::new() };
        self.flow.conclude(project, &mut ending);
        Ok(ending)
    }
}

/// The answers that an agent may give. Only a person can let a secret in.
pub fn choices_for_agent(question: &Question) -> Vec<&'static str> {
    let choices = question.choices().iter().map(|choice| choice.answer);
    choices
        .filter(|answer| question.kind != QuestionKind::Secret || *answer != Answer::Allow)
        .map(Answer::word)
        .collect()
}

/// The drafts that the user means by `session`. If it has no notes, that is its empty draft, so that the save is
/// still tied to its transcript.
fn drafts_named(project: &Project, session: &str) -> Result<Vec<Draft>> {
    let mut found = drafts::drafts_for_save(project, Some(session))?;
    if found.is_empty() {
        found.push(project.draft(Some(session))?);
    }
    Ok(found)
}

/// The drafts that could belong to a save that names none. A save works without the sidecar, so this cannot fail.
fn drafts_unnamed(project: &Project, given: &Record, person: &mut impl Person) -> Vec<Draft> {
    // A record that gives its own end is about some other session.
    if given.ended.is_some() {
        return Vec::new();
    }
    let mut found = drafts::drafts_for_save(project, given.transcript.as_deref()).unwrap_or_else(|error| {
        person.warn(&format!("The drafts were not read: {error}"));
        Vec::new()
    });
    for draft in found.extract_if(.., |draft| drafts::is_of_other_branch(project, draft)) {
        let branch = draft.branch.unwrap_or_default();
        let session = draft.session;
        person.note(&format!("The notes made on {branch} stay in their draft; `--session {session}` takes them."));
    }
    found
}

/// Of several drafts, the one that the person picks, or none if nobody can be asked.
fn at_most_one(mut candidates: Vec<Draft>, approval: Approval, person: &mut impl Person) -> Result<Vec<Draft>> {
    if candidates.len() <= 1 {
        return Ok(candidates);
    }
    let labels: Vec<String> = candidates.iter().map(label_of).collect();
    if approval != Approval::Ask {
        let list = labels.join("\n  ");
        person
            .warn(&format!("Several sessions have drafts here, so none is taken. Name one with --session:\n  {list}"));
        return Ok(Vec::new());
    }
    Ok(Vec::from_iter(person.pick_draft(&labels)?.map(|index| candidates.swap_remove(index))))
}

fn label_of(draft: &Draft) -> String {
    format!("{}: {}", draft.session, excerpt(&proposal::summary_of(&draft.record), DRAFT_LABEL_LENGTH))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agent_can_answer_anything_but_let_a_secret_in() {
        let mut flow = SaveFlow::new(Record::default(), Source::Drafts(Vec::new()));
        let secret = Question::new(QuestionKind::Secret, "Keep the token?");
        assert_eq!(choices_for_agent(&secret), ["redact"]);
        assert!(flow.answer_for_agent(&secret, "allow").is_err());
        assert!(!flow.answers.settle(secret).settled);

        let contradiction = Question::new(QuestionKind::Contradiction, "Retire the old one?");
        flow.answer_for_agent(&contradiction, "Retire").unwrap();
        assert_eq!(flow.answers.settle(contradiction).chosen(), Answer::Retire);
    }
}
