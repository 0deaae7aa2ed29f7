//! Finds the items that are outdated, that clash, and that repeat one another.

use std::collections::HashSet;

use super::finding::{Finding, FindingKind, Subject};
use super::suggestion;
use crate::compare::{Catalog, Statement, Verdict};
use crate::document::Item;
use crate::error::Result;
use crate::evidence::{self, Lapse, Patience};
use crate::memory::doubts::{self, Clash};
use crate::memory::model::BrainModel;
use crate::memory::source_clashes::{self, SourceClash};
use crate::project::Project;
use crate::text::excerpt;
use crate::workspace::BrainFile;

/// A commit's subject is quoted only to jog the memory.
const LONGEST_COMMIT_SUBJECT: usize = 60;
/// A sentence has to be read to be judged.
const LONGEST_SENTENCE: usize = 300;

/// If the code cannot be read, the other findings are still worth going through.
pub fn outdated(project: &Project, model: &BrainModel, warnings: &mut Vec<String>) -> Vec<Finding> {
    let verdicts = evidence::examine(project, &model.claims(project), Patience::Wait).unwrap_or_else(|error| {
        warnings.push(doubts::not_checked(&error));
        Vec::new()
    });
    let mut findings = Vec::new();
    for (item, verdict) in model.live.iter().zip(verdicts).filter(|(_, verdict)| !verdict.lapses.is_empty()) {
        let reasons = verdict.lapses.iter().map(with_commit_subject).collect();
        findings.push(Finding {
            suggestion: suggestion::for_item(item, &verdict.lapses),
            lapses: verdict.lapses,
            ..Finding::new(FindingKind::Outdated, vec![Subject::of_item(item)], reasons)
        });
    }
    findings
}

fn with_commit_subject(lapse: &Lapse) -> String {
    match &lapse.commit {
        Some(commit) => format!("{} (\"{}\")", lapse.reason(), excerpt(&commit.subject, LONGEST_COMMIT_SUBJECT)),
        None => lapse.reason(),
    }
}

pub fn clashing(model: &BrainModel) -> Vec<Finding> {
    let finding =
        |Clash { earlier, later }| pair(FindingKind::Clash, earlier, later, "They seem to contradict each other");
    doubts::clashes(&model.live).into_iter().map(finding).collect()
}

/// One finding for each item, with all the sentences that it contradicts.
pub fn clashing_with_sources(project: &Project, brain: &BrainFile, model: &BrainModel) -> Result<Vec<Finding>> {
    let settings = project.settings(Some(brain))?;
    let mut clashes = source_clashes::find(&project.workspace, &settings, &project.rules()?.redactor, &model.live);
    clashes.sort_by_key(|clash| &clash.item.text);
    let mut findings = Vec::new();
    for of_one_item in clashes.chunk_by(|first, second| first.item.text == second.item.text) {
        let mut finding =
            Finding::new(FindingKind::SourceClash, vec![Subject::of_item(of_one_item[0].item)], Vec::new());
        for SourceClash { sentence, place, .. } in of_one_item {
            finding.reasons.push(format!("{place} says \"{}\"", excerpt(sentence, LONGEST_SENTENCE)));
            finding.opposing_texts.push(sentence.clone());
        }
        findings.push(finding);
    }
    Ok(findings)
}

/// Each item that adds nothing to another, paired with that one. No item is to leave twice, so ten wordings of one
/// rule make nine findings and not forty-five.
pub fn repeated(model: &BrainModel) -> Vec<Finding> {
    let live = &model.live;
    let catalog: Catalog = live.iter().map(|item| item.text.as_str()).collect();
    let mut leaving = HashSet::new();
    let mut findings = Vec::new();
    // From the end, so that of two equals the older stays, and a decision before a pattern or gotcha.
    for (index, item) in live.iter().enumerate().rev() {
        let covers_it = |&(other, verdict): &(usize, Verdict)| {
            matches!(verdict, Verdict::Same | Verdict::Similar)
                && other != index
                && !leaving.contains(&other)
                && !item.goes_with(&live[other])
        };
        if let Some((other, _verdict)) = catalog.concerning(&Statement::new(&item.text)).into_iter().find(covers_it) {
            leaving.insert(index);
            findings.push(pair(
                FindingKind::Repeated,
                &live[other],
                item,
                "The second seems to add nothing to the first",
            ));
        }
    }
    findings.reverse();
    findings
}

fn pair(kind: FindingKind, first: &Item, second: &Item, reason: &str) -> Finding {
    Finding::new(kind, vec![Subject::of_item(first), Subject::of_item(second)], vec![reason.to_owned()])
}
