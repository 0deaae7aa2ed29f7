//! Finds the items that no agent has been shown for a long time.
//!
//! Time without use is counted in working days, which are days with a briefing. So a fresh clone, or a project that
//! lay idle for a year, has no unused items, and neither has a brain whose items all fit in the briefing.

use chrono::NaiveDate;

use super::finding::{Finding, FindingKind, Subject};
use crate::document::Item;
use crate::memory::items::Origins;
use crate::memory::model::BrainModel;
use crate::project::Project;
use crate::store::shown::{Count, Counts};
use crate::text::count;

/// An item that a prompt, file or search called for is in use for this many working days. The counter must have
/// watched for as long.
const WORKING_DAYS_AFTER_SERVING: u32 = 30;
/// Fitting in a briefing says less about an item, so it counts for a shorter time.
const WORKING_DAYS_AFTER_BRIEFING: u32 = 10;
/// A younger item has not had its chance.
const LEAST_AGE_IN_DAYS: i64 = 90;
/// Nobody wants to be asked about one item more than twice a year.
const DAYS_AFTER_CONFIRMING: i64 = 180;
/// These findings are the least pressing, and must not bury the others.
const MOST_AT_ONCE: usize = 10;

/// The oldest of the unused items that are in none of the `other` findings.
pub fn long_unused(
    project: &Project,
    model: &BrainModel,
    other: &[Finding],
    warnings: &mut Vec<String>,
) -> Vec<Finding> {
    let counts = project.shown_counts();
    if counts.working_days() < WORKING_DAYS_AFTER_SERVING {
        return Vec::new();
    }
    let today = project.env.now().date_naive();
    let origins = Origins::of(model);
    let mut findings = Vec::new();
    for item in model.live.iter().filter(|item| !item.pinned) {
        let recorded = item.date.or_else(|| origins.of_live(item)?.date);
        let shown = counts.of(item);
        let subject = Subject { date: recorded, ..Subject::of_item(item) };
        let is_raised = || other.iter().any(|finding| finding.is_about(&subject));
        if is_due(item, recorded, today) && !is_in_use(&shown, &counts) && !is_raised() {
            findings.push(Finding::new(FindingKind::Unused, vec![subject], reasons(&shown, &counts)));
        }
    }
    findings.sort_by_key(|finding| finding.items[0].date);
    if findings.len() > MOST_AT_ONCE {
        let more = count(findings.len() - MOST_AT_ONCE, "more unused item");
        warnings.push(format!("{more} will come up once these are dealt with."));
        findings.truncate(MOST_AT_ONCE);
    }
    findings
}

/// Whether it is old and was not confirmed lately. One of unknown age may be new.
fn is_due(item: &Item, recorded: Option<NaiveDate>, today: NaiveDate) -> bool {
    let is_older = |day: Option<NaiveDate>, days| day.is_some_and(|day| (today - day).num_days() >= days);
    is_older(recorded, LEAST_AGE_IN_DAYS)
        && item.marks.confirmed().is_none_or(|confirmed| is_older(confirmed.date, DAYS_AFTER_CONFIRMING))
}

fn is_in_use(shown: &Count, counts: &Counts) -> bool {
    shown.served.is_within(WORKING_DAYS_AFTER_SERVING, counts)
        || shown.briefed.is_within(WORKING_DAYS_AFTER_BRIEFING, counts)
}

fn reasons(shown: &Count, counts: &Counts) -> Vec<String> {
    let watched = counts.working_days();
    let served = match shown.served.last_date() {
        Some(date) => format!("Called for {}, last on {date}", count(shown.served.times as usize, "time")),
        None => format!("No prompt, file or search called for it in {watched} working days on this machine"),
    };
    let briefed = match shown.briefed.last_date() {
        Some(date) => format!("It last fitted in a briefing on {date}"),
        None => "It fitted in no briefing".to_owned(),
    };
    vec![served, briefed]
}
