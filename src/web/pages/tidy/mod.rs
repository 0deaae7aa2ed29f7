//! Tidying a brain: what deserves a look, or one item that the user picked, with what to do about each.

mod topic;

use maud::html;
use topic::Topic;

use super::Screen;
use crate::error::{Error, Result};
use crate::save::tidy::{Subject, Tidy};
use crate::text::count;
use crate::web::address::Params;
use crate::web::view::parts;
use crate::web::view::preview::{self, Previewed};
use crate::web::visit::{Coverage, Visit, item_id};
use crate::web::writes::{Offer, Terms, Write};
use crate::workspace::{BrainFile, Snapshot};

/// As many as a user goes through at one sitting. The next come up once these are dealt with.
const MOST_FINDINGS: usize = 50;
const WHAT_APPEARS: &str = "Items appear here when the code outdates them, or when they clash, repeat or go unused.";
const READ_ONLY: &str = "This dashboard is read-only. Run `brain tidy`, or start it without `--read-only`.";

pub fn page(visit: &Visit) -> Result<Screen> {
    let brains: Vec<&BrainFile> = visit.scope.brains()?.iter().map(|brain| &brain.files.brain).collect();
    if visit.coverage == Coverage::AllProjects || brains.len() > 1 {
        let choice = parts::brain_choice(visit, &brains, |brain| visit.link_in_brain("tidy", brain));
        return Ok(Screen::still("Tidy", html! { h1 { "Tidy" } p.count { "Which brain?" } (choice) }));
    }
    let project = visit.one_project()?;
    let Some(brain) = project.brains()?.pop() else {
        let none =
            parts::empty("This project has no brain yet", "Review a session, or run `brain save`, to start one.");
        return Ok(Screen::still("Tidy", html! { h1 { "Tidy" } (none) }));
    };
    let mut tidy = Tidy::start(project, &brain)?;
    let findings = tidy.findings.clone();
    let picked = visit.params.get("item").map(|id| live_item(visit, &brain, id)).transpose()?;
    let topics: Vec<Topic> = match &picked {
        Some(subject) => vec![Topic::Picked(subject)],
        None => findings.iter().take(MOST_FINDINGS).map(Topic::Found).collect(),
    };
    let untouched = Params::default();
    let form = visit.form.unwrap_or(&untouched);
    let fields = html! { @for topic in &topics { (topic.fields(form)) } };
    let Previewed { shown, offer } = previewed(visit, &brain, &mut tidy, &topics, form)
        .unwrap_or_else(|error| Previewed::only(parts::error(&error, Some(&visit.scope.redactor))));
    let content = html! {
        h1 { "Tidy" }
        (parts::warnings(&tidy.warnings))
        @if picked.is_none() && !findings.is_empty() {
            p.count {
                strong { (count(findings.len(), "finding")) } " in " (parts::brain_label(visit, &brain)) "."
                @if findings.len() > MOST_FINDINGS { " These are the " (MOST_FINDINGS) " most pressing." }
            }
        }
        @if topics.is_empty() {
            (parts::empty("There is nothing to tidy", WHAT_APPEARS))
        } @else if visit.can_write {
            form.halves #editing method="post" action=(visit.here().at("notice")) {
                div { (fields) }
                div.alongside { (preview::pane(&shown)) }
            }
        } @else {
            p.note { (parts::with_code(READ_ONLY)) }
            fieldset.bare disabled { legend.unseen { "Findings" } (fields) }
        }
    };
    Ok(Screen { offer, ..Screen::still("Tidy", content) })
}

fn live_item(visit: &Visit, brain: &BrainFile, id: &str) -> Result<Subject> {
    let mut live = visit.scope.brains()?.iter().flat_map(|brain| &brain.model.live);
    live.find(|item| item_id(brain, &item.text) == id)
        .map(Subject::of_item)
        .ok_or_else(|| Error::new("That item has been reworded or retired").hint("Find it again on the Brain page."))
}

/// Plans what the form chooses.
fn previewed(visit: &Visit, brain: &BrainFile, tidy: &mut Tidy, topics: &[Topic], form: &Params) -> Result<Previewed> {
    let project = visit.project();
    Tidy::ensure_writable(brain)?;
    let mut chosen = Vec::new();
    let mut passed_over = Vec::new();
    for topic in topics {
        let Some(request) = topic.request(form) else { continue };
        match topic {
            Topic::Found(finding) if tidy.has_overtaken(finding) => passed_over.push(finding.items[0].text.clone()),
            _ => tidy.choose(&request)?,
        }
        chosen.push(request);
    }
    if tidy.chosen() == 0 {
        return Ok(Previewed::only(html! { p.note { "Nothing yet. Choose what to do about an item." } }));
    }
    let plan = tidy.plan(project, &Snapshot::read(brain)?)?;
    let diff = plan.diff(project);
    let terms = Terms::of(project, &plan, &format!("{chosen:?}"), &diff);
    let shown = html! {
        p { strong { (parts::with_code(&plan.report)) } }
        @for text in passed_over {
            p.warn { "Passed over, as an earlier choice changes one of its items: " (parts::with_code(&text)) }
        }
        (preview::notes(&plan.notes))
        @if !plan.changes_nothing() { (preview::checkout(visit)) (preview::diff(&diff)) (preview::confirm(&terms, "Write these changes")) }
    };
    Ok(Previewed { shown, offer: Some(Offer { terms, write: Write::Tidy(Box::new(plan)) }) })
}
