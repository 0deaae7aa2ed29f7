//! Reviewing one unsaved session beside its conversation.

mod proposal;
mod questions;

use maud::{Markup, html};
use proposal::Proposal;

use super::{Screen, inbox};
use crate::error::{Error, Result};
use crate::memory::doubts::not_checked;
use crate::project::Project;
use crate::reports::sessions;
use crate::save::flow::SaveFlow;
use crate::save::review::{self, PastSession};
use crate::save::target::Wanted;
use crate::text::excerpt;
use crate::web::address::Params;
use crate::web::view::conversation::{Conversation, Opening};
use crate::web::view::marks::Marks;
use crate::web::view::preview::{self, Previewed};
use crate::web::view::{parts, rows};
use crate::web::visit::{BRAIN, Visit, brain_id};
use crate::web::writes::{Offer, Receipt, Terms, Write};

/// The field with a digest of the notes that the page showed.
const NOTES_SEEN: &str = "notes";
const HEADING_LENGTH: usize = 160;
const READ_ONLY: &str = "This dashboard is read-only. Run `brain review`, or start it without `--read-only`.";

pub fn page(visit: &Visit) -> Result<Screen> {
    let Some(id) = visit.params.get("id") else { return inbox::page(visit) };
    let project = visit.one_project()?;
    let mut unsaved = review::one(visit.scope, id)?;
    if let Err(error) = review::demote_outdated(project, std::slice::from_mut(&mut unsaved), &crate::progress::ignore) {
        visit.scope.note(not_checked(&error));
    }
    let untouched = Params::default();
    let proposal = Proposal { record: &unsaved.record, form: visit.form.unwrap_or(&untouched) };
    let row = unsaved.transcript().map(|transcript| sessions::row(visit.scope, None, Some(transcript)));
    let title = row.as_ref().map_or_else(|| format!("Notes of {id}"), |row| excerpt(&row.title, HEADING_LENGTH));
    let candidates = if unsaved.destination.is_none() { project.brain_candidates()? } else { Vec::new() };
    let Previewed { shown, offer } = if visit.can_write && candidates.len() <= 1 {
        previewed(visit, &unsaved, &proposal).unwrap_or_else(|error| {
            Previewed::only(
                html! { (parts::error(&error, Some(&visit.scope.redactor))) (questions::kept(proposal.form)) },
            )
        })
    } else {
        Previewed::only(html! {})
    };
    let content = html! {
        h1 { "Review: " (title) }
        @if let Some(row) = &row { (rows::facts(visit, row, None, unsaved.transcript())) }
        div.halves {
            div {
                @if visit.can_write && candidates.len() > 1 {
                    h2 { "Which brain is it for?" }
                    (parts::brain_choice(visit, &Vec::from_iter(&candidates), |brain| visit.here().with(BRAIN, brain_id(brain))))
                } @else if visit.can_write {
                    form #editing method="post" action=(visit.here().at("notice")) {
                        section.card { h2 { "What to keep" } (proposal.fields()) }
                        (preview::pane(&shown))
                    }
                    (dismissal(visit, &unsaved))
                } @else {
                    fieldset.card disabled { legend.unseen { "What is proposed" } (proposal.fields()) }
                    p.note { (parts::with_code(READ_ONLY)) }
                }
            }
            section.alongside aria-label="Conversation" tabindex="0" {
                @match unsaved.transcript() {
                    Some(transcript) => (Conversation::read(visit, transcript, Opening::AtStart)?.show(&Marks::of(visit.params))),
                    None => (parts::empty("No conversation is known", "These notes were made outside an agent's session.")),
                }
            }
        }
    };
    Ok(Screen { offer, ..Screen::still(format!("Review: {title}"), content) })
}

/// Plans the save as the form has it.
fn previewed(visit: &Visit, unsaved: &PastSession, proposal: &Proposal) -> Result<Previewed> {
    let settled = unsaved.destination.as_ref().map(|chosen| visit.project().settled_on(chosen)).transpose()?;
    let project = settled.as_ref().unwrap_or(visit.project());
    let mut flow = SaveFlow::start_from_inbox(unsaved.clone());
    flow.record = proposal.as_edited()?;
    let brain = flow.target(project, Wanted::Usual)?.brain;
    let mut related = Vec::new();
    if visit.form.is_some() {
        related = questions::take_answers(project, &brain, &mut flow, proposal.form)?;
    }
    let chosen = flow.record.to_json().to_string();
    let planned = flow.preview(project, &brain)?;
    let plan = &planned.plan;
    let related = if visit.form.is_some() { &related } else { &plan.notes.related };
    let diff = plan.diff(project);
    let terms = Terms::of(project, plan, &chosen, &diff);
    let shown = html! {
        (destination(project, unsaved))
        (questions::fields(&plan.notes.questions, related, proposal.form))
        (preview::notes(&plan.notes))
        @if plan.report.registers_driver { p.note { "This save also registers the merge driver in this clone's git settings." } }
        (preview::checkout(visit))
        (preview::diff(&diff))
        (preview::confirm(&terms, if plan.report.creates_brain { "Create the brain with this" } else { "Save to the brain" }))
    };
    Ok(Previewed { shown, offer: Some(Offer { terms, write: Write::Save(Box::new(planned)) }) })
}

fn destination(project: &Project, unsaved: &PastSession) -> Markup {
    html! { @if let Some(chosen) = &unsaved.destination { p { (parts::with_code(&project.announcement(chosen))) } } }
}

/// It cannot be undone, so it takes two clicks.
fn dismissal(visit: &Visit, unsaved: &PastSession) -> Markup {
    html! { details.card {
        summary { "Keep nothing of this session" }
        form method="post" action=(visit.link("dismiss").with("id", &unsaved.ids[0])) {
            p { "It leaves the list, and any notes that were made in it are deleted. Its conversation stays." }
            button name=(NOTES_SEEN) value=(unsaved.notes_digest()) { "Dismiss the session" }
        }
    } }
}

/// Takes the session that the address names out of the inbox, unless it has notes that the user has not seen.
pub fn dismiss(visit: &Visit) -> Result<Receipt> {
    let project = visit.one_project()?;
    let unsaved = review::one(visit.scope, visit.params.get("id").ok_or_else(|| Error::new("No session was named"))?)?;
    if visit.form.and_then(|form| form.get(NOTES_SEEN)) != Some(&unsaved.notes_digest().to_string()) {
        return Err(Error::new("The session's notes have changed since that page was shown, so it was not dismissed")
            .hint("Open it again under Review."));
    }
    unsaved.dismiss(project)?;
    Ok(Receipt::saying("The session was dismissed. Its conversation stays in the timeline.".to_owned(), "review"))
}
