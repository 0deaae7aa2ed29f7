//! Parts a decision into its text and its reason, and a table's row into its main cell and the rest.

use super::cues::{self, PartOfNote};
use super::pieces::{Piece, first_line};
use super::runs::{joined, part_of};
use crate::document::list::table::{self, Column};
use crate::document::{Item, ItemKind};
use crate::text::escape::{self, DASH};
use crate::text::normalize::label;
use crate::text::time;
use crate::text::word_list::is_listed;

/// The names of columns that need not be repeated in each item.
const PLAIN_COLUMNS: &str = "value valor wert description descripcion details meaning";
/// A reason is looked for no further into a decision.
const SENTENCES_BEFORE_A_REASON: usize = 20;

/// A decision's reason is its other parts, or else what follows a dash or "Why:" in its line.
pub fn decision_of(note: &[Piece]) -> Item {
    let is_statement =
        |piece: &Piece| cues::labelled(&piece.words).is_some_and(|(name, _)| name.starts_with("decision"));
    let start = note.iter().position(is_statement).unwrap_or(0);
    let is_further =
        |piece: &Piece| !is_statement(piece) && (part_of(piece).is_some() || cues::has_status_label(&piece.words));
    let end = start + note[start..].iter().position(is_further).unwrap_or(note.len() - start);
    let statement = joined(&note[start..end]);
    let text = cues::labelled(&statement).filter(|(name, _)| name == "decision").map_or(&*statement, |(_, rest)| rest);
    let others = joined(&[&note[end..], &note[..start]].concat());
    if !others.is_empty() {
        return Item::decision(text, without_reason_label(&others));
    }
    let after_line_break = text.match_indices('\n').map(|(at, _)| (at, 1));
    let after_sentence = escape::separators(text, ". ").map(|at| (at + 1, 1));
    let mut breaks: Vec<(usize, usize)> = after_line_break.chain(after_sentence).collect();
    breaks.sort_unstable();
    let opens_reason = |&(at, gap): &(usize, usize)| {
        let rest = text[at + gap..].trim_start_matches(['-', ' ']);
        without_reason_label(rest).len() < rest.len()
    };
    let dash = escape::separators(first_line(text), DASH).next().map(|at| (at, DASH.len()));
    match breaks.into_iter().take(SENTENCES_BEFORE_A_REASON).find(opens_reason).or(dash) {
        Some((at, gap)) => Item::decision(&text[..at], without_reason_label(text[at + gap..].trim_start_matches("- "))),
        None => Item::decision(text, ""),
    }
}

fn without_reason_label(text: &str) -> &str {
    let labelled = cues::labelled(text).filter(|(name, _)| cues::part_named(name) == Some(PartOfNote::Reason));
    labelled.map_or(text, |(_, rest)| rest)
}

/// A row reads as its main cell, and then each other cell after the name of its column.
pub fn item_of_row(kind: ItemKind, header: &[String], cells: &[String]) -> Item {
    let name = |index: usize| header.get(index).map_or("", String::as_str);
    let column = |index: usize| table::named(name(index));
    let is_filled = |index: &usize| {
        cells[*index].contains(char::is_alphanumeric) || !cells[*index].trim_matches(['-', '—', '–']).is_empty()
    };
    let is_count = |index: &usize| column(*index) == Column::Number && cells[*index].parse::<u32>().is_ok();
    let mut filled: Vec<usize> = (0..cells.len()).filter(|index| is_filled(index) && !is_count(index)).collect();
    let mut take = |is_wanted: &dyn Fn(usize) -> bool| {
        let at = filled.iter().position(|index| is_wanted(*index))?;
        Some(cells[filled.remove(at)].clone())
    };
    let is_decision = kind == ItemKind::Decision;
    let main = take(&|index| is_decision && column(index) == Column::Text)
        .or_else(|| take(&|index| !matches!(column(index), Column::Date | Column::Number)))
        .or_else(|| take(&|_| true));
    let mut item = Item::new(kind, main.unwrap_or_default());
    let mut rest = Vec::new();
    // As `NAME: value`, a setting reads as it does anywhere else, also to the rules for secrets.
    if let Some(value) = take(&|index| !is_decision && is_listed(&label(name(index)), PLAIN_COLUMNS)) {
        item.text = format!("{}: {value}", item.text);
    }
    if is_decision {
        let is_date = |index: usize| time::leading_date(&cells[index]).is_some_and(|(_, rest)| rest.is_empty());
        item.date =
            take(&|index| column(index) == Column::Date && is_date(index)).and_then(|cell| time::find_date(&cell));
        rest.extend(take(&|index| column(index) == Column::Detail));
    }
    let named = |&index: &usize| {
        if name(index).is_empty() { cells[index].clone() } else { format!("{}: {}", name(index), cells[index]) }
    };
    rest.extend(filled.iter().map(named));
    if is_decision {
        item.reason = rest.join("; ");
    } else if !rest.is_empty() {
        item.text = format!("{}{DASH}{}", item.text, rest.join("; "));
    }
    item
}
