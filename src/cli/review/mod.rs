//! `brain review`: gathers the inbox, has a model read it if that is asked for, and goes through it.

mod reading;
mod ticks;
mod walk;

use std::time::Duration;

use super::bar::Bar;
use super::ui::Ui;
use super::{args, edit, query};
use crate::error::{Error, Result};
use crate::memory::doubts::not_checked;
use crate::plan::Answers;
use crate::project::Project;
use crate::save::gate::Approval;
use crate::save::review::reading::ReaderName;
use crate::save::review::{self, PastSession};
use crate::search::scope::{Filter, Scope, ScopeOptions};
use walk::Walk;

/// The sessions to review.
struct Selection<'a> {
    filter: Filter,
    named: &'a [String],
    /// Only so many of the newest.
    limit: Option<usize>,
}

pub fn review(ui: &mut Ui, project: &mut Project, args: args::Review) -> Result<()> {
    if args.filters.all {
        return Err(Error::usage("A review saves to this project's brain, so it cannot cover others")
            .hint("Run it in each project, or pass -C DIR."));
    }
    let limit = args.limit.filter(|limit| *limit > 0);
    let mut inbox = gather(ui, project, &Selection { filter: args.filters.filter(project)?, named: &args.ids, limit })?;
    let approval = args.consent.approval(ui);
    if let Some(name) = &args.with {
        if !args.ids.is_empty() && !args.together {
            let saved = |scope: &Scope| review::saved_before(scope, &args.ids);
            inbox.extend(query::with_progress(project, ScopeOptions::for_listing(), saved)?.answer);
        }
        let has_any = !inbox.is_empty();
        let asks = ui.interactive && !args.consent.yes;
        reading::read(ui, project, &mut inbox, ReaderName::named(name), Duration::from_secs(args.timeout), asks)?;
        if has_any && inbox.is_empty() {
            return Ok(());
        }
    }
    if !args.dismiss {
        hold_against_code(ui, project, &mut inbox);
    }
    if args.together {
        inbox = PastSession::together(inbox);
    }
    let is_empty = inbox.is_empty();
    let only_lists = matches!(approval, Approval::DryRun | Approval::Missing);
    if !is_empty && !only_lists && needs_choice(project, &inbox) {
        edit::chosen(ui, project)?;
    }
    if approval == Approval::Ask && !is_empty && args.with.is_none() && !args.dismiss {
        reading::suggest(ui, project)?;
    }
    let mut walk = Walk::new(project, approval, args.answers.answers(), inbox);
    walk.dismisses = args.dismiss;
    walk.one_by_one(ui)?;
    walk.report(ui);
    walk.offer_team_mode(ui)?;
    if only_lists && !is_empty { args.consent.after_preview() } else { Ok(()) }
}

/// The review that `setup` offers: the `newest` sessions in one list.
pub fn first_review(ui: &mut Ui, project: &mut Project, reader: Option<ReaderName>, newest: usize) -> Result<()> {
    let mut inbox = gather(ui, project, &Selection { filter: Filter::default(), named: &[], limit: Some(newest) })?;
    if let Some(name) = reader {
        reading::read(ui, project, &mut inbox, name, Duration::from_secs(args::USUAL_READING_SECONDS), true)?;
    }
    if inbox.is_empty() {
        return Ok(());
    }
    hold_against_code(ui, project, &mut inbox);
    if needs_choice(project, &inbox) {
        edit::chosen(ui, project)?;
    }
    let mut walk = Walk::new(project, Approval::Ask, Answers::default(), inbox);
    walk.in_one_list(ui)?;
    walk.report(ui);
    Ok(())
}

fn hold_against_code(ui: &mut Ui, project: &Project, inbox: &mut [PastSession]) {
    let bar = Bar::new();
    let outcome = review::demote_outdated(project, inbox, &|progress| bar.show(progress));
    drop(bar);
    if let Err(error) = outcome {
        ui.warn(&not_checked(&error));
    }
}

/// Whether some session goes to the project's usual brain, of which there may be several.
fn needs_choice(project: &Project, inbox: &[PastSession]) -> bool {
    !project.workspace.brains.is_empty() && inbox.iter().any(|unsaved| unsaved.destination.is_none())
}

fn gather(ui: &mut Ui, project: &Project, selection: &Selection) -> Result<Vec<PastSession>> {
    query::opened(ui, project, ScopeOptions::for_listing(), |scope| {
        let due = review::due(scope, &selection.filter, selection.named)?;
        let older = due.len().saturating_sub(selection.limit.unwrap_or(usize::MAX));
        due.into_iter().skip(older).map(|due| due.propose(scope)).collect()
    })
}
