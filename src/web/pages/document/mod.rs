//! The brain as it is written, with a list of its contents, and the files that it links to.

mod linked;

use std::path::Path;

use linked::Linked;
use maud::{Markup, html};

use super::Screen;
use crate::error::Result;
use crate::memory::Brain;
use crate::project::Project;
use crate::text::{count, excerpt};
use crate::web::view::markdown::{self, AsDocument, Heading};
use crate::web::view::marks::Marks;
use crate::web::view::{parts, rows};
use crate::web::visit::{Coverage, Visit};
use crate::workspace::{BrainFile, Snapshot};

/// The contents list has the headings down to this level.
const DEEPEST_LISTED: usize = 3;
/// A longer list of doubtful items would push the document itself off the screen.
const MOST_UNFOLDED: usize = 4;
const SUMMARY_LENGTH: usize = 80;

pub fn page(visit: &Visit) -> Result<Screen> {
    if let Some(path) = visit.params.get("path") {
        return linked_file(visit, path);
    }
    let content = match visit.scope.brains()? {
        [] => no_brain(visit)?,
        [brain] if visit.coverage == Coverage::OneProject => html! {
            (heading(visit))
            (doubtful_items(visit, brain))
            (rendered(visit, &brain.model.path, &brain.files.with_pending()))
        },
        several => {
            let files: Vec<&BrainFile> = several.iter().map(|brain| &brain.files.brain).collect();
            html! { (heading(visit)) (parts::brain_choice(visit, &files, |brain| visit.link_in_brain("document", brain))) }
        }
    };
    Ok(Screen::still("Document", content))
}

/// The title, and the switch between the two views of a brain.
pub fn heading(visit: &Visit) -> Markup {
    html! { div.beside {
        h1 { "Brain" }
        nav.views aria-label="Views of the brain" {
            @for (page, title) in [("brain", "Items"), ("document", "Document")] {
                a href=(visit.link(page)) aria-current=[(page == visit.page).then_some("true")] { (title) }
            }
        }
    } }
}

/// Says why there is nothing to show. A brain may be there, and unreadable or left out of the checkout.
pub fn no_brain(visit: &Visit) -> Result<Markup> {
    let cause = match visit.coverage {
        Coverage::OnlyTranscripts => visit.one_project().err(),
        _ => visit
            .project()
            .brains()?
            .iter()
            .find_map(|brain| Snapshot::read(brain).err())
            .or(visit.scope.hidden_brain()),
    };
    Ok(html! {
        h1 { "Brain" }
        @match cause {
            Some(error) => (parts::error(&error, Some(&visit.scope.redactor))),
            None => div.empty {
                strong { "This project has no brain yet" }
                p { a href=(visit.link("review")) { "Review an earlier session" } " or run " code { "brain save" } " to start one." }
            },
        }
    })
}

pub fn pending_sessions(visit: &Visit, brain: &Brain) -> Markup {
    html! { @if !brain.files.pending.is_empty() {
        h3 { (count(brain.files.pending.len(), "pending file")) }
        ul { @for pending in &brain.files.pending {
            @let summary = &pending.change.session.summary;
            li { a href=(visit.link_to_file(&pending.file.path)) {
                @if summary.is_empty() { "Changes to items or steps" } @else { (excerpt(summary, SUMMARY_LENGTH)) }
            } }
        } }
        p.note { (parts::with_code("They are shown as if `brain fold` had applied them.")) }
    } }
}

/// The document is shown as it is written, so the items in it that may not hold are named first.
fn doubtful_items(visit: &Visit, brain: &Brain) -> Markup {
    let model = &brain.model;
    let doubts = visit.scope.doubts_at(&model.path);
    let doubtful =
        Vec::from_iter(model.live.iter().filter(|item| !doubts.about_in(&model.path, &item.text).is_empty()));
    html! { @if !doubtful.is_empty() {
        details.card open[doubtful.len() <= MOST_UNFOLDED] {
            summary { strong { (count(doubtful.len(), "item")) " may not hold" } }
            ul.rows { @for item in doubtful {
                li { (parts::with_code(&item.text)) (parts::doubt(doubts.about_in(&model.path, &item.text))) }
            } }
            p { a href=(visit.link_in_brain("tidy", &brain.files.brain)) { "Tidy them" } }
        }
    } }
}

fn linked_file(visit: &Visit, path: &str) -> Result<Screen> {
    let project = visit.one_project()?;
    let file = project.workspace.absolute(&project.workspace.root.join(path));
    let content = html! {
        h1 { (project.workspace.relative(&file)) }
        @match Linked::read(visit, &file)? {
            Linked::Markdown(text) => {
                @if let Some(brain) = visit.brain_of_file(&file) { (doubtful_items(visit, brain)) }
                (rendered(visit, &file, &text))
            }
            Linked::Text(text) => pre.card { (Marks::of(visit.params).text(&text)) },
            Linked::Folder(entries) => ul.rows.card { @for entry in &entries {
                li { a href=(visit.link_to_file(entry)) { (crate::files::file_name(entry)) @if entry.is_dir() { "/" } } }
            } },
        }
    };
    Ok(Screen::still(crate::files::file_name(&file), content))
}

/// `text` is what `file` holds, or for a brain, what it will hold once its pending sessions are folded.
fn rendered(visit: &Visit, file: &Path, text: &str) -> Markup {
    let brain = visit.brain_of_file(file);
    let mut pending_sids = Vec::new();
    if let Some(brain) = brain {
        let pending = brain.model.sessions.iter().filter(|entry| rows::is_pending(brain, entry));
        pending_sids.extend(pending.filter_map(|entry| entry.sid.as_ref()));
    }
    let line = visit.params.number("line");
    let settings = AsDocument {
        address_of: &|path| visit.link_to_file(&linked_from(visit.project(), file, path)).to_string(),
        place: line.map(|line| text.split_inclusive('\n').take(line.saturating_sub(1) as usize).map(str::len).sum()),
        after_heading: &|heading| {
            html! {
                @if pending_sids.iter().any(|sid| heading.contains(&format!("{sid}]"))) { " " (rows::pending_tag()) }
            }
        },
    };
    let document = markdown::document(text, &Marks::of(visit.params), &settings);
    html! { div.split.contents-first {
        nav.card.contents aria-label="Contents" {
            h2 { "Contents" }
            ul { @for Heading { level, text, id } in document.headings.iter().filter(|heading| heading.level <= DEEPEST_LISTED) {
                li class={ "level-" (level) } { a href={ "#" (id) } { (text) } }
            } }
        }
        article.card.prose { (document.html) }
    } }
}

/// As on GitHub, a path with a leading slash starts at the repository's root.
fn linked_from(project: &Project, file: &Path, path: &str) -> std::path::PathBuf {
    let workspace = &project.workspace;
    let path = path.split('?').next().unwrap_or(path);
    workspace
        .absolute(&path.strip_prefix('/').map_or_else(|| file.with_file_name(path), |rest| workspace.root.join(rest)))
}
