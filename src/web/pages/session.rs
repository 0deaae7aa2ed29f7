//! One session: its saved entry and its conversation.

use maud::{Markup, html};

use super::Screen;
use crate::document::{Listed, Session};
use crate::error::{Error, Result};
use crate::reports::sessions::{self, SavedEntry, Shown};
use crate::search::find;
use crate::search::meaning::Mode;
use crate::search::request::{Request, Scan};
use crate::search::scope::Filter;
use crate::store::catalog::IndexedSession;
use crate::text::excerpt;
use crate::web::address::Params;
use crate::web::view::conversation::{Conversation, Opening};
use crate::web::view::marks::{MARK, Marks, highlighted};
use crate::web::view::{parts, rows};
use crate::web::visit::Visit;

/// The parameter that says that the marked words are in a tool's output.
pub const IN_OUTPUT: &str = "output";
/// In characters: two lines.
const HEADING_LENGTH: usize = 160;
const HOW_TO_LINK: &str = "A save made inside an agent links its transcript.";

pub fn searches(params: &Params) -> bool {
    params.has(IN_OUTPUT)
}

pub fn page(visit: &Visit) -> Result<Screen> {
    let shown = own_session(visit)?;
    let Shown { row, entry, transcript, resume, .. } = &shown;
    let marks = Marks::of(visit.params);
    let is_running = transcript.as_ref().is_some_and(|own| sessions::is_running(visit.project(), own));
    let opening = if is_running { Opening::AtEnd } else { Opening::AtStart };
    let conversation =
        transcript.as_ref().map(|transcript| Conversation::read(visit, transcript, opening)).transpose()?;
    let opens_at_end =
        conversation.as_ref().is_some_and(|conversation| conversation.opens_at_end) && !visit.params.has(MARK);
    let title = excerpt(if row.title.is_empty() { &row.id } else { &row.title }, HEADING_LENGTH);
    let may_review = visit.can_write && !row.saved && row.author.is_none();
    let content = html! {
        h1 { (marks.text(&title)) }
        (rows::facts(visit, row, entry.as_ref().map(|entry| &entry.session), transcript.as_ref()))
        p.note {
            @if let Some(command) = resume { "Continue it with " code { (command) } ". " }
            @if let Some(transcript) = transcript.as_ref().filter(|own| may_review && visit.can_save(own)) {
                a href=(visit.link_about("review", transcript)) { "Review it and save what it taught" }
            }
        }
        @if let Some(entry) = entry { (saved_entry(visit, &shown, entry, &marks)) }
        @if let Some(transcript) = transcript.as_ref().filter(|_| searches(visit.params)) { (tool_output(visit, transcript)?) }
        @match &conversation {
            Some(conversation) => (conversation.show(&marks)),
            None => (parts::empty("No conversation is linked to this entry", HOW_TO_LINK)),
        }
        div #end data-opens-here[opens_at_end] {}
    };
    // Tool output would be scanned again at every update.
    let live = conversation.and_then(|conversation| conversation.growing()).filter(|_| !searches(visit.params));
    Ok(Screen { live, ..Screen::still(title, content) })
}

/// `brain show` finds a transcript of any project. The dashboard shows only those that it was started for.
fn own_session(visit: &Visit) -> Result<Shown> {
    let id = visit.params.get("id").unwrap_or_default();
    let not_here = || Error::new(format!("There is no session `{id}` here")).hint("The timeline lists them.");
    match sessions::find(visit.scope, id) {
        Ok(shown) if shown.transcript.as_ref().is_none_or(|own| visit.scope.places.contains_key(&own.place)) => {
            Ok(shown)
        }
        Ok(_) => Err(not_here()),
        // That error would list the sessions whose ids start so.
        Err(_) if sessions::transcript(visit.scope, id).is_err() => Err(not_here()),
        Err(error) => Err(error),
    }
}

/// A tool's output is not archived, so the part that a search found is looked up in the agent's own file.
fn tool_output(visit: &Visit, transcript: &IndexedSession) -> Result<Markup> {
    let filter = Filter::default();
    let words = visit.params.get(MARK).unwrap_or_default();
    let request = Request { scan: Scan::Always, within: Some(&transcript.id), ..Request::new(words, &filter) };
    let hits = find::search_in(visit.scope, Some(Mode::Keyword), &request)?;
    Ok(html! { section.card id=(IN_OUTPUT) {
        h2 { "Found in a tool's output" }
        @for hit in hits.iter().filter(|hit| hit.raw) { pre { (highlighted(&hit.text, &hit.highlights)) } }
        p.note { "The conversation below has only the output of calls that failed. The agent's own transcript has the rest." }
    } })
}

fn saved_entry(
    visit: &Visit,
    shown: &Shown,
    SavedEntry { session: entry, location }: &SavedEntry,
    marks: &Marks,
) -> Markup {
    let lists = [
        ("Decided", sentences_of(&entry.decisions)),
        ("Discovered", sentences_of(&entry.discoveries)),
        ("Gotchas", sentences_of(&entry.gotchas)),
        ("Issues", entry.issues.iter().map(|issue| issue.title.clone()).collect()),
        ("Progress", sentences_of(&entry.progress)),
        ("Still open", sentences_of(&entry.still_open)),
        ("Next steps", sentences_of(&entry.next_steps)),
        ("Changed", sentences_of(&entry.files)),
    ];
    html! { section.card #entry {
        h2 { "Saved in " (location) }
        p.typed { (marks.with_code(&entry.summary)) }
        dl.labelled {
            @for (label, lines) in lists.iter().filter(|(_, lines)| !lines.is_empty()) {
                dt { (label) }
                @for line in lines { dd.typed { (marks.with_code(line)) } }
            }
            @for (label, text) in [("Retrospective", &entry.retrospective), ("Notes", &entry.notes)] {
                @if !text.is_empty() { dt { (label) } dd.typed { (marks.with_code(text)) } }
            }
        }
        (continued_from(visit, shown, entry))
    } }
}

fn sentences_of(lines: &[impl Listed]) -> Vec<String> {
    lines.iter().map(Listed::sentence).collect()
}

fn continued_from(visit: &Visit, shown: &Shown, entry: &Session) -> Markup {
    let earlier = shown.episode.as_ref().and_then(|episode| episode.continued_from.as_ref());
    html! { @if let Some((earlier, brain)) = earlier.zip(visit.scope.brain_of_entry(entry)) {
        p { a href=(visit.link_in_brain("session", &brain.files.brain).with("id", &earlier.sid)) { (earlier.sentence()) } }
    } }
}
