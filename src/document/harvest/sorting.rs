//! Decides what is an item, and of which kind.

use super::Why;
use super::context::Context;
use super::cues::{self, Role, word_count};
use super::links::link_of;
use super::pieces::{Piece, Section, Shape};
use super::runs::{is_lead, joined};
use crate::document::ItemKind;
use crate::text::normalize::label;

/// In bytes. A memory file or a list that is longer than this is cut into its parts.
pub const LONGEST_WHOLE: usize = 1500;
/// A bullet of no more words is only a name, unless it gives an order.
const WORDS_OF_A_NAME: usize = 3;
/// So many names in a row are one list.
const LEAST_NAMES: usize = 3;

pub fn why_no_item(note: &[Piece], context: &Context) -> Option<Why> {
    let first = &note[0];
    let words = match &first.shape {
        Shape::Row { cells, .. } if note.len() == 1 => cells.join(" "),
        _ => joined(note),
    };
    if let Some(why) = cues::never_an_item(&words) {
        return Some(why);
    }
    let is_alone = note.len() == 1;
    let is_bare_label = is_alone && cues::labelled(&words).is_some_and(|(_, rest)| rest.is_empty() && is_lead(first));
    let names_its_kind = cues::names_its_kind(&words) && !is_bare_label;
    match context.role {
        Some(Role::NoItems(Why::Withdrawn)) => Some(Why::Withdrawn),
        Some(Role::NoItems(why)) if !names_its_kind && !is_rule_despite(why, note, context) => Some(why),
        // A brain's table of settings stays one, since its layout may be all that shows a value to be secret.
        None | Some(Role::Personal) if context.file.is_brain && matches!(first.shape, Shape::Row { .. }) => {
            Some(Why::Filler)
        }
        _ if is_alone && first.shape == Shape::Code && cues::is_diagram(&words) => Some(Why::Diagram),
        _ if is_alone && first.shape == Shape::Paragraph && cues::is_preamble(&words) => Some(Why::Filler),
        _ if is_bare_label && word_count(&words) <= WORDS_OF_A_NAME => Some(Why::Filler),
        _ if is_alone && cues::has_status_label(&words) => Some(Why::Status),
        Some(Role::Items(ItemKind::Gotcha)) if context.is_dated && is_alone && cues::reports_progress(&words) => {
            Some(Why::Status)
        }
        None if !context.file.is_rules && is_alone && (cues::reports_progress(&words) || tracks_status(first)) => {
            Some(Why::Status)
        }
        _ => None,
    }
}

/// Whether a note lays down a rule, though its heading announces a report or to-dos.
fn is_rule_despite(why: Why, note: &[Piece], context: &Context) -> bool {
    let is_rule = |piece: &Piece| {
        if cues::may_be_a_subject(&context.heading) {
            cues::may_be_a_rule(&piece.words)
        } else if why == Why::ToDo {
            // Every to-do is an order, and must be done.
            cues::holds_always(&piece.words)
        } else {
            cues::lays_down_a_rule(&piece.words)
        }
    };
    is_under_an_order(context) || note.iter().any(is_rule)
}

/// Whether a heading such as "Never" makes a rule of each note.
fn is_under_an_order(context: &Context) -> bool {
    context.subjects.iter().any(|subject| cues::holds_always(subject))
}

/// Whether the bullets mean little apart: the steps of a procedure, or a list of names.
pub fn is_one_list(list: &[Piece], context: &Context) -> bool {
    let is_name = |piece: &Piece| word_count(&piece.words) <= WORDS_OF_A_NAME && !cues::gives_an_order(&piece.words);
    let is_step = |piece: &Piece| piece.shape == Shape::Bullet { is_numbered: true } && !piece.words.contains("\n- ");
    let has_subject = !context.subjects.is_empty() || context.shown_title().is_some();
    let lists_items =
        cues::role_of(&context.heading).is_some() || context.role == Some(Role::Items(ItemKind::Decision));
    let are_steps = has_subject && !lists_items && list.len() > 1 && list.iter().all(is_step);
    let are_names = has_subject && list.len() >= LEAST_NAMES && list.iter().all(is_name);
    // One rule among the lines of a report does not make the others last.
    let is_report = matches!(context.role, Some(Role::NoItems(_))) && !is_under_an_order(context);
    (are_steps || are_names)
        && !is_report
        && list.iter().all(|piece| cues::never_an_item(&piece.words).is_none() && link_of(&piece.words).is_none())
        && joined(list).len() <= LONGEST_WHOLE
}

/// Whether the section is one of several under a heading such as "Decisions", and tells of its own in prose.
pub fn heads_one_item(section: &Section, context: &Context) -> bool {
    matches!(context.role, Some(Role::Items(ItemKind::Decision | ItemKind::Gotcha)))
        && section.level > 1
        && cues::role_of(&section.title).is_none()
        && context.subjects.last() == Some(&cues::tidied(&section.title))
        && section.pieces.first().is_some_and(|first| first.shape == Shape::Paragraph && !is_lead(first))
        && section
            .pieces
            .iter()
            .all(|piece| !matches!(piece.shape, Shape::Markup | Shape::Header) && !piece.words.starts_with("[ ]"))
        && joined(&section.pieces).len() <= LONGEST_WHOLE
}

fn tracks_status(piece: &Piece) -> bool {
    let Shape::Row { header, cells } = &piece.shape else { return false };
    // A column of numbers under "Status" lists HTTP codes.
    header
        .iter()
        .zip(cells)
        .any(|(name, cell)| label(name) == "status" && !cell.contains(|own: char| own.is_ascii_digit()))
}

pub fn kind_of(note: &[Piece], context: &Context) -> ItemKind {
    let words = &note[0].words;
    let by_label = note.iter().find_map(|piece| cues::kind_by_label(&piece.words));
    let by_heading = match context.role {
        Some(Role::Items(kind)) => Some(kind),
        _ => None,
    };
    // Nearly anything is called a pattern or a rule, so such a heading says least.
    let by_clear_heading = by_heading.filter(|kind| *kind != ItemKind::Pattern);
    let by_wording = || cues::kind_by_wording(words).filter(|_| by_heading.is_none() || context.level <= 1);
    by_label.or(by_clear_heading).or_else(by_wording).unwrap_or(ItemKind::Pattern)
}
