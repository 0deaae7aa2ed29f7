//! Holds the items of a save against the code: which live ones its work outdated, and what the new ones name.

use std::cell::RefCell;
use std::collections::BTreeSet;

use crate::document::{Item, Listed, Session};
use crate::error::Result;
use crate::evidence::{self, Claim, Head, Lapse, Patience};
use crate::git::{Git, ObjectId};
use crate::memory::doubts::{claim_of, not_checked};
use crate::plan::outdated::{CodeFacts, Outdated};
use crate::plan::{NewItem, PlanNotes, Record, View};
use crate::privacy::Redactor;
use crate::project::Project;
use crate::text::time::Time;
use crate::workspace::BrainFile;

/// Where the work began that a save answers for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Start {
    /// None of it is committed.
    Head,
    Commit(ObjectId),
    /// At the last save, whose commit is unknown.
    Time(Time),
}

/// The claims of a save's live and new items.
#[derive(PartialEq)]
struct Claims {
    live: Vec<Claim>,
    new: Vec<Claim>,
}

/// For each of the [`Claims`], in their order, what the code says.
#[derive(Clone, Default)]
struct Findings {
    lapses: Vec<Vec<Lapse>>,
    already_lost: Vec<Vec<String>>,
}

struct Examination {
    claims: Claims,
    findings: Result<Findings>,
}

/// Looks at the code once, however often a save is planned, unless its items change.
#[derive(Default)]
pub struct Examiner {
    last: RefCell<Option<Examination>>,
}

/// A save, as far as the code is concerned.
pub struct Subject<'a> {
    pub project: &'a Project,
    pub brain: &'a BrainFile,
    pub view: &'a View<'a>,
    /// Without what is private.
    pub record: &'a Record,
    pub redactor: &'a Redactor,
    /// The files that differ from HEAD, if the save has asked git.
    pub uncommitted: Option<&'a BTreeSet<String>>,
}

impl Examiner {
    /// A session is worth saving even if the code cannot be read, so a failure is only a warning.
    pub fn facts(&self, subject: &Subject, notes: &mut PlanNotes) -> CodeFacts {
        let findings = self.findings(subject).unwrap_or_else(|error| {
            notes.warn(not_checked(&error));
            Findings::default()
        });
        let mut facts = CodeFacts::default();
        for (item, lapses) in subject.view.live().iter().zip(&findings.lapses) {
            if !lapses.is_empty() {
                facts.outdated.push(outdated(item, lapses));
            }
        }
        for (new, lost) in subject.record.items().zip(findings.already_lost) {
            if !lost.is_empty() {
                facts.already_lost.entry(new.text.clone()).or_default().extend(lost);
            }
        }
        for new in subject.record.items() {
            facts.names.entry(new.text.clone()).or_insert_with(|| names_of(new));
        }
        facts
    }

    fn findings(&self, subject: &Subject) -> Result<Findings> {
        let Subject { project, brain, view, record, redactor, uncommitted } = *subject;
        let Some(git) = project.workspace.git() else { return Ok(Findings::default()) };
        let file = project.workspace.relative(&brain.path);
        let claims = Claims {
            live: view.live().iter().map(|item| masked(claim_of(project, item, &file), redactor)).collect(),
            new: record.items().map(|new| claim_of(project, &new.marked(), &file)).collect(),
        };
        let mut last = self.last.borrow_mut();
        if let Some(last) = last.as_ref().filter(|last| last.claims == claims) {
            return last.findings.clone();
        }
        let findings = git.without_fetching(|| match git.head() {
            Some(head) if !claims.live.is_empty() || !claims.new.is_empty() => {
                let start = start_of_work(git, head, &view.sessions())?;
                let uncommitted = uncommitted.cloned().map_or_else(|| git.uncommitted(), Ok)?;
                let inspection = Inspection { project, git, uncommitted };
                inspection.with_older_lapses(&claims.live, inspection.run(&claims, start)?)
            }
            _ => Ok(Findings::default()),
        });
        *last = Some(Examination { claims, findings: findings.clone() });
        findings
    }
}

/// One look at the code of a repository that has commits.
struct Inspection<'a> {
    project: &'a Project,
    git: &'a Git,
    uncommitted: BTreeSet<String>,
}

impl Inspection<'_> {
    fn run(&self, claims: &Claims, start: Start) -> Result<Findings> {
        let lapses = match start {
            Start::Head => return self.of_working_tree(claims),
            Start::Commit(base) => evidence::outdated_between(self.project, &claims.live, base, Head::WorkingTree)?,
            Start::Time(time) => self.lapses_since(&claims.live, time)?,
        };
        let lost = evidence::lost_in_working_tree(self.project, &claims.new, &self.uncommitted)?;
        let already_lost = lost.iter().map(|lapses| names(lapses)).collect();
        Ok(Findings { lapses, already_lost })
    }

    /// A confirmation starts an item's age anew. So an item that is asked about shows all that it has lost.
    fn with_older_lapses(&self, live: &[Claim], mut findings: Findings) -> Result<Findings> {
        let asked: Vec<usize> = (0..findings.lapses.len()).filter(|&at| !findings.lapses[at].is_empty()).collect();
        let claims: Vec<Claim> = asked.iter().map(|&at| live[at].clone()).collect();
        for (at, assessment) in asked.into_iter().zip(evidence::examine(self.project, &claims, Patience::Wait)?) {
            findings.lapses[at] = assessment.lapses;
        }
        Ok(findings)
    }

    /// The question is the same for live and new items here, so one look answers for both.
    fn of_working_tree(&self, claims: &Claims) -> Result<Findings> {
        let all = [claims.live.as_slice(), &claims.new].concat();
        let mut lapses = evidence::lost_in_working_tree(self.project, &all, &self.uncommitted)?;
        let already_lost = lapses.split_off(claims.live.len()).iter().map(|lost| names(lost)).collect();
        Ok(Findings { lapses, already_lost })
    }

    fn lapses_since(&self, claims: &[Claim], time: Time) -> Result<Vec<Vec<Lapse>>> {
        let is_recent = |lapse: &Lapse| match &lapse.commit {
            Some(cause) => self.git.commit(cause.id).is_ok_and(|commit| commit.time >= time.timestamp()),
            None => true,
        };
        let assessments = evidence::examine(self.project, claims, Patience::Wait)?;
        Ok(assessments
            .into_iter()
            .map(|assessment| assessment.lapses.into_iter().filter(is_recent).collect())
            .collect())
    }
}

/// Where this branch left the default one. On the default branch it is the last save, since a session often commits
/// before it saves. `sessions` are newest first.
fn start_of_work(git: &Git, head: ObjectId, sessions: &[&Session]) -> Result<Start> {
    let mut base: Option<ObjectId> = None;
    // The default branch may be further on here or at the origin, and the later meeting counts.
    for fork in git.fork_points(head)? {
        if base.map_or(Ok(true), |earlier| git.reaches(fork, earlier))? {
            base = Some(fork);
        }
    }
    if base.is_none() {
        // A session that was saved after its end, from the review inbox, says nothing of the checkout.
        let last = sessions.iter().find(|session| session.stamp.head.is_some()).or(sessions.first());
        let Some(last) = last else { return Ok(Start::Head) };
        if let Some(short_id) = &last.stamp.head {
            base = git.find_here(short_id)?;
        }
        if base.is_none() {
            return Ok(last.time().map_or(Start::Head, Start::Time));
        }
    }
    Ok(base.filter(|base| *base != head).map_or(Start::Head, Start::Commit))
}

/// A save reads the brain as it is written, and what is private in it must not come back in a reason.
fn masked(mut claim: Claim, redactor: &Redactor) -> Claim {
    for text in [&mut claim.text, &mut claim.reason].into_iter().chain(&mut claim.about) {
        redactor.apply(text);
    }
    claim
}

fn outdated(item: &Item, lapses: &[Lapse]) -> Outdated {
    Outdated { item: item.clone(), reason: Lapse::joined_reasons(lapses), names: names(lapses) }
}

fn names(lapses: &[Lapse]) -> Vec<String> {
    lapses.iter().map(|lapse| lapse.name.clone()).collect()
}

fn names_of(new: &NewItem) -> Vec<String> {
    let mut names = new.about.clone();
    names.extend(evidence::names_in(&new.sentence()).into_iter().map(|named| named.name));
    names.sort();
    names.dedup();
    names
}
