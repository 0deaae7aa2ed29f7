//! Finds the page, and the place on it, that has the words of a hit or of a listed item.

use std::path::Path;

use super::conversation::{AT, message_anchor};
use super::markdown;
use crate::memory::Brain;
use crate::text::normalize::key;
use crate::web::address::Link;
use crate::web::projects::KnownProject;
use crate::web::visit::Visit;

/// Where some words are from.
pub struct Source<'a> {
    pub text: &'a str,
    /// The Markdown file, if they are from one.
    pub file: Option<&'a Path>,
    pub line: Option<u32>,
    /// A SID with a file, and else a transcript's or a draft's id.
    pub session: Option<&'a str>,
    pub message: Option<u32>,
    /// Unless they are an item, they stand in the entry of `session`.
    pub is_of_entry: bool,
    pub is_unsaved: bool,
}

pub struct Place<'a> {
    pub link: Link,
    /// On a page about all projects.
    pub project: Option<&'a KnownProject>,
}

pub fn find<'a>(visit: &'a Visit, source: &Source) -> Place<'a> {
    if let Some(file) = source.file {
        let link = visit.brain_of_file(file).and_then(|brain| in_brain(visit, brain, source));
        let link = link.unwrap_or_else(|| visit.link_to_file(file).with_any("line", source.line).at(markdown::PLACE));
        return Place { link, project: visit.project_of_file(file) };
    }
    let id = source.session.unwrap_or_default();
    match visit.scope.transcript_named(id).unwrap_or_default() {
        Some(transcript) => {
            let link = match source.message {
                _ if source.is_unsaved => visit.link_about("review", &transcript),
                Some(number) => visit.link_about("session", &transcript).with(AT, number).at(message_anchor(number)),
                None => visit.link_about("session", &transcript),
            };
            Place { link, project: visit.project_of_transcript(&transcript) }
        }
        None => {
            let project = visit.project_of_draft(id);
            Place { link: visit.link_in("review", project).with("id", id), project }
        }
    }
}

fn in_brain(visit: &Visit, brain: &Brain, source: &Source) -> Option<Link> {
    let model = &brain.model;
    let wanted = key(source.text);
    let mut items = model.live.iter().map(|item| &item.text).chain(model.retired.iter().map(|old| &old.text));
    if items.any(|text| key(text) == wanted) {
        return Some(visit.link_to_item(&brain.files.brain, source.text));
    }
    let entry = model.sessions.iter().find(|entry| source.is_of_entry && source.session == Some(&entry.name()))?;
    Some(visit.link_to_entry(brain, entry).at("entry"))
}
