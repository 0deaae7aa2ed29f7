//! A session as a row of a list.

use maud::{Markup, html};

use super::parts::{self, DAY_AND_TIME, when};
use crate::document::Session;
use crate::memory::Brain;
use crate::reports::sessions::{self, Paired, Row};
use crate::save::review::Due;
use crate::store::catalog::IndexedSession;
use crate::text::{count, excerpt, time};
use crate::web::address::Link;
use crate::web::visit::Visit;

/// In characters: what fits a row.
const TITLE_LENGTH: usize = 140;

/// Whether `entry` is a pending file of `brain`, which is not folded in yet.
pub fn is_pending(brain: &Brain, entry: &Session) -> bool {
    brain.files.pending.iter().any(|pending| pending.change.session.is(entry))
}

pub fn pending_tag() -> Markup {
    html! { span.tag.warn title="Saved in a file of its own, until `brain fold` applies it" { "pending" } }
}

pub fn title(row: &Row, link: &Link) -> Markup {
    html! { a.title href=(link) { (excerpt(if row.title.is_empty() { &row.id } else { &row.title }, TITLE_LENGTH)) } }
}

pub fn link_to(visit: &Visit, pair: &Paired) -> Link {
    let entry = pair.saved.as_ref().and_then(|entry| Some((visit.scope.brain_of_entry(entry)?, entry)));
    match (entry, &pair.transcript) {
        (Some((brain, entry)), _) => visit.link_to_entry(brain, entry),
        (None, Some(transcript)) => visit.link_about("session", transcript),
        (None, None) => visit.link("timeline"),
    }
}

/// Where and when a session ran, and what it cost.
pub fn facts(visit: &Visit, row: &Row, entry: Option<&Session>, transcript: Option<&IndexedSession>) -> Markup {
    let brain = entry.and_then(|entry| visit.scope.brain_of_entry(entry));
    html! { p.facts {
        @match brain {
            Some(brain) => (parts::brain_tags(visit, &brain.files.brain)),
            None => (parts::project_tag(transcript.and_then(|own| visit.project_of_transcript(own)))),
        }
        @if transcript.is_some_and(|own| sessions::is_running(visit.project(), own)) { span.tag.good { "running" } }
        @if row.saved { span.tag { "saved" } }
        @if brain.zip(entry).is_some_and(|(brain, entry)| is_pending(brain, entry)) { (pending_tag()) }
        @if let Some(author) = &row.author { span.tag { (author) } }
        span { (when(row.ended, DAY_AND_TIME)) }
        @for fact in [&row.agent, &row.branch, &row.task].into_iter().flatten() { span { (fact) } }
        @if row.has_transcript { span { (count(row.messages as usize, "message")) } span { (row.cost_in_words()) } }
    } }
}

/// A session that awaits review. Its proposal is made only when it is opened.
pub fn awaiting_review(visit: &Visit, due: &Due) -> Markup {
    let noted = html! { span.tag.warn { "has unsaved notes" } };
    html! { li id={ "due-" (crate::text::hash(due.id())) } { @match due {
        Due::Transcript { transcript, drafts } => {
            @let row = sessions::row(visit.scope, None, Some(transcript));
            (title(&row, &visit.link_about("review", transcript)))
            (facts(visit, &row, None, Some(transcript)))
            @if !drafts.is_empty() { p.facts { (noted) } }
        }
        Due::Notes(draft) => {
            @let project = visit.project_of_draft(&draft.session);
            @let link = visit.link_in("review", project).with("id", &draft.session);
            a.title href=(link) { "Notes of " (draft.session) }
            p.facts { (parts::project_tag(project)) (noted) span { (when(time::from_millis(due.ended()), DAY_AND_TIME)) } }
        }
    } } }
}
