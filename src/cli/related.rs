//! Shows the live items that are near a save's new ones, and lets the user retire one of them as replaced.

use super::prompt;
use super::ui::{BOLD, DIM, Ui};
use crate::error::Result;
use crate::plan::{Record, Related};
use crate::text::excerpt;

/// With the words around them, two quotes of this length fit on a line of a menu.
const QUOTED_CHARACTERS: usize = 40;

/// How the user can say that a new item replaces an old one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Means {
    /// By its number, in the menu that follows.
    Menu,
    /// By running the command again.
    Record,
    /// By reviewing the session in a terminal.
    Review,
    /// The new items are saved already.
    Afterwards,
}

/// A live item that the user picked, and the new one that replaces it.
#[derive(Clone)]
pub struct Replacement {
    place: usize,
    old: String,
}

impl Replacement {
    pub fn add_to(self, record: &mut Record) {
        if let Some(new) = record.items_mut().nth(self.place) {
            new.replaces.push(self.old);
        }
    }
}

/// What the user chose from a menu.
#[derive(Clone)]
pub enum Picked<T> {
    Option(T),
    Replacement(Replacement),
}

pub fn show(ui: &mut Ui, all: &[Related], means: Means) {
    if all.is_empty() {
        return;
    }
    let mut number = 0;
    for Related { new, old, .. } in all {
        ui.styled(BOLD, "Related to");
        ui.line(&format!(" \"{}\":", new.replace('\n', " ")));
        for text in old {
            number += 1;
            let bullet = if means == Means::Menu { format!("{number}.") } else { "-".to_owned() };
            ui.line(&format!("  {bullet} {}", text.replace('\n', "\n    ")));
        }
    }
    let advice = match means {
        Means::Menu => "If the new item replaces one, pick its number below.",
        Means::Record => "If the new item replaces one, name that in its `replaces` (--replaces TEXT) to retire it.",
        Means::Review => "If the new item replaces one, review it in a terminal: pick that one, or edit `replaces`.",
        Means::Afterwards => "If one no longer holds, run `brain retire TEXT`. In a save, `replaces` does that.",
    };
    ui.styled_line(DIM, advice);
}

/// A menu of `options`, and below them a numbered line for each item that [`show`] listed.
pub fn choose<T: Copy>(
    ui: &mut Ui,
    message: &str,
    options: &[(T, &str)],
    start: usize,
    all: &[Related],
) -> Result<Picked<T>> {
    let mut values = Vec::new();
    let mut labels = Vec::new();
    for (value, label) in options {
        values.push(Picked::Option(*value));
        labels.push(label.to_string());
    }
    for related in all {
        let new = excerpt(&related.new, QUOTED_CHARACTERS);
        for old in &related.old {
            let number = values.len() - options.len() + 1;
            labels.push(format!("{number}. Retire \"{}\", replaced by \"{new}\"", excerpt(old, QUOTED_CHARACTERS)));
            values.push(Picked::Replacement(Replacement { place: related.place, old: old.clone() }));
        }
    }
    Ok(values.swap_remove(prompt::select(ui, message, &labels, start)?))
}
