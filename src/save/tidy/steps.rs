//! Finds the next steps that look finished.
//!
//! A step that is wrongly dropped is work forgotten, so a report of later work has to name all that the step names.

use std::collections::{HashSet, VecDeque};

use super::finding::{Finding, FindingKind, Subject};
use crate::document::{IssueStatus, Listed, Session, Step};
use crate::error::Result;
use crate::evidence::Cause;
use crate::memory::model::BrainModel;
use crate::project::Project;
use crate::search::tokens::stem;
use crate::text::quoted;
use crate::text::time::Time;

const TICKS_BEFORE: [&str; 7] = ["[x]", "✅", "✓", "✔", "☑", "done:", "[done]"];
const TICKS_AFTER: [&str; 7] = ["[x]", "✅", "✓", "✔", "(done)", "[done]", "— done"];
/// Words that a step and the report of it need not share.
const FILLERS: &str = "a an the to for of in on at and with from by is are be our its it that this \
    add implement write make create do finish complete support feat chore";
/// Words which show that the work is unfinished or was undone. One that the step itself has does not count.
const HEDGES: &str = "wip start begin partial partly half part draft todo plan prepare revert not no yet still \
    try attempt investigate toward towards before postpone defer some most first test doc document remove drop disable";
/// A step of one word, such as "Deploy", would be finished by every commit that has that word.
const FEWEST_WORDS: usize = 2;
/// Only the newest commits are read, so that an old step in a long history does not make `tidy` slow.
const MOST_COMMITS: usize = 1000;
/// Two reports are enough to judge a step by.
const MOST_REASONS: usize = 2;

/// Something that a session or a commit says was done.
struct Report {
    /// In seconds since 1970.
    time: i64,
    /// As in `Commit 3f2a1bc`.
    source: String,
    text: String,
    words: HashSet<String>,
}

impl Report {
    fn new(time: i64, source: String, text: &str) -> Self {
        Self { time, source, text: text.to_owned(), words: stems(text) }
    }
}

pub fn finished(project: &Project, model: &BrainModel) -> Result<Vec<Finding>> {
    let listed_at: Vec<i64> = model.next_steps.iter().map(|step| listed_at(step, &model.sessions)).collect();
    let Some(&earliest) = listed_at.iter().min() else { return Ok(Vec::new()) };
    let mut reports = session_reports(&model.sessions);
    reports.extend(commit_reports(project, earliest)?);

    let vocabulary = Vocabulary::default();
    let mut findings = Vec::new();
    for (step, listed_at) in model.next_steps.iter().zip(listed_at) {
        let mut finding = Finding::new(FindingKind::Finished, vec![Subject::of_step(step)], Vec::new());
        if is_ticked(step) && !step.marks.agrees_with(&step.text, &step.text) {
            finding.reasons.push("It is ticked or struck out".into());
            finding.opposing_texts.push(step.text.clone());
        }
        let words = stems(&step.text);
        for report in reports.iter().filter(|report| report.time > listed_at) {
            if vocabulary.finishes(&report.words, &words) && !step.marks.agrees_with(&step.text, &report.text) {
                finding.reasons.push(format!("{} says {}", report.source, quoted(&report.text)));
                finding.opposing_texts.push(report.text.clone());
            }
        }
        finding.reasons.truncate(MOST_REASONS);
        if !finding.reasons.is_empty() {
            findings.push(finding);
        }
    }
    Ok(findings)
}

fn is_ticked(step: &Step) -> bool {
    let line = step.sentence().to_lowercase();
    let is_struck = line.starts_with("~~") && (step.text.ends_with("~~") || line.ends_with("~~"));
    is_struck
        || TICKS_BEFORE.iter().any(|tick| line.starts_with(tick))
        || TICKS_AFTER.iter().any(|tick| line.ends_with(tick) || step.text.to_lowercase().ends_with(tick))
}

/// When the step entered the list, in seconds since 1970: with the first session of the latest run that listed it.
/// One that no session listed was written by hand, and is taken to be as new as the newest session.
fn listed_at(step: &Step, newest_first: &[Session]) -> i64 {
    let is_it = |listed: &Step| listed.key() == step.key() || step.marks.had_text(&listed.text);
    let lists_it = |session: &&Session| session.next_steps.iter().any(is_it);
    // A teammate's list, or a single step that was added, does not end the run.
    let author = newest_first.iter().find(lists_it).and_then(|session| session.stamp.by.as_ref());
    let may_drop_it = |session: &Session| {
        let is_teammates = session.stamp.by.is_some() && author.is_some_and(|author| !session.is_by(author));
        !session.next_steps.is_empty() && !session.only_adds_steps() && !is_teammates
    };
    let with_steps = newest_first.iter().filter(|session| lists_it(session) || may_drop_it(session));
    let first = with_steps.skip_while(|session| !lists_it(session)).take_while(lists_it).last();
    first.or(newest_first.first()).and_then(Session::time).as_ref().map_or(i64::MAX, Time::timestamp)
}

fn session_reports(sessions: &[Session]) -> Vec<Report> {
    let mut reports = Vec::new();
    for session in sessions {
        let Some(time) = session.time() else { continue };
        let resolved = session.issues.iter().filter(|issue| issue.status == IssueStatus::Resolved);
        for text in session.progress.iter().chain(resolved.map(|issue| &issue.title)) {
            reports.push(Report::new(time.timestamp(), format!("Session {}", session.name()), text));
        }
    }
    reports
}

/// The subjects of the checked-out branch's commits after `since`. History that the clone lacks is passed over.
fn commit_reports(project: &Project, since: i64) -> Result<Vec<Report>> {
    let Some(git) = project.workspace.git() else { return Ok(Vec::new()) };
    let redactor = project.rules()?.redactor;
    let mut reports = Vec::new();
    let mut seen = HashSet::new();
    let mut to_read = VecDeque::from_iter(git.head());
    while let Some(id) = to_read.pop_front().filter(|_| reports.len() < MOST_COMMITS) {
        let Ok(commit) = git.without_fetching(|| git.commit(id)) else { continue };
        if commit.time > since {
            to_read.extend(commit.parents.iter().filter(|parent| seen.insert(**parent)));
            let cause = Cause { id, subject: redactor.redacted(&commit.subject()).into_owned() };
            reports.push(Report::new(commit.time, format!("Commit {}", cause.short_id()), &cause.subject));
        }
    }
    Ok(reports)
}

fn stems(text: &str) -> HashSet<String> {
    text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty()).map(stem).collect()
}

/// The stems of [`FILLERS`] and [`HEDGES`].
struct Vocabulary {
    fillers: HashSet<String>,
    hedges: HashSet<String>,
}

impl Default for Vocabulary {
    fn default() -> Self {
        Self { fillers: stems(FILLERS), hedges: stems(HEDGES) }
    }
}

impl Vocabulary {
    /// Whether the report has every word of the step, at most as many others, and no hedge among those.
    fn finishes(&self, report: &HashSet<String>, step: &HashSet<String>) -> bool {
        let wanted = step - &self.fillers;
        if wanted.len() < FEWEST_WORDS || !wanted.is_subset(report) {
            return false;
        }
        let others = &(report - step) - &self.fillers;
        others.len() <= wanted.len() && others.is_disjoint(&self.hedges)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_report_of_the_whole_step_finishes_it() {
        let finishes = |report| Vocabulary::default().finishes(&stems(report), &stems("Add retries to the uploader"));
        for report in ["Added uploader retries", "feat: retry in the uploader (#12)"] {
            assert!(finishes(report), "{report}");
        }
        for report in ["WIP: uploader retries", "Started on uploader retries", "Revert uploader retries", "Add retries"]
        {
            assert!(!finishes(report), "{report}");
        }
    }

    #[test]
    fn a_step_is_ticked_only_as_a_whole() {
        for text in ["[x] Ship", "~~Ship~~", "Ship (DONE)", "✅ Ship"] {
            assert!(is_ticked(&Step::new(text, "")), "{text}");
        }
        for text in ["[ ] Ship", "~~Ship~~ Test first", "Get the port done"] {
            assert!(!is_ticked(&Step::new(text, "")), "{text}");
        }
    }
}
