//! Changes to one section's items, written in the form that the section already uses.

use std::collections::BTreeMap;
use std::ops::Range;

use super::List;
use super::line::{Form, ListLine, renumbered};
use super::table::{self, Column};
use super::wording::{NO_STEPS, Wording};
use crate::document::splice::Splice;
use crate::document::{Part, splice};

/// Collects edits by item index and turns them into splices.
pub struct ListEdit<'a> {
    text: &'a str,
    list: &'a List,
    fates: BTreeMap<usize, Fate>,
    /// New items by the index of the item they go before; `items.len()` is the end.
    additions: BTreeMap<usize, Vec<Addition>>,
    /// The indexes whose additions go under the sub-heading above that item, not after the item before it.
    directly_above: Vec<usize>,
}

enum Fate {
    Removed,
    Amended(Wording),
    Rewritten(String),
}

enum Addition {
    Wording(Wording),
    /// Lines that are already written in this list's form.
    Lines(String),
}

impl<'a> ListEdit<'a> {
    pub fn new(text: &'a str, list: &'a List) -> Self {
        Self { text, list, fates: BTreeMap::new(), additions: BTreeMap::new(), directly_above: Vec::new() }
    }

    pub fn remove(&mut self, index: usize) {
        self.fates.insert(index, Fate::Removed);
    }

    /// Changes the parts of an item that differ from `wording`, and leaves the rest as written.
    pub fn amend(&mut self, index: usize, wording: Wording) {
        if wording != self.list.items[index].wording {
            self.fates.insert(index, Fate::Amended(wording));
        }
    }

    pub fn rewrite(&mut self, index: usize, lines: String) {
        self.fates.insert(index, Fate::Rewritten(lines));
    }

    pub fn insert(&mut self, before: usize, wording: Wording) {
        self.additions.entry(before).or_default().push(Addition::Wording(wording));
    }

    pub fn insert_lines(&mut self, before: usize, lines: String) {
        self.additions.entry(before).or_default().push(Addition::Lines(lines));
    }

    /// Has the additions before the item at `index` stand straight above it, below any prose.
    pub fn insert_directly_above(&mut self, index: usize) {
        self.directly_above.push(index);
    }

    pub fn append(&mut self, wording: Wording) {
        self.insert(self.list.items.len(), wording);
    }

    /// Goes down the list, and at each item writes the additions before it and then deals with the item itself.
    pub fn splices(self) -> Vec<Splice> {
        let list = self.list;
        if self.fates.is_empty() && self.additions.is_empty() {
            return Vec::new();
        }
        let Some(last) = list.items.last() else { return self.first_items() };
        let is_loose = list.is_loose(self.text);
        // Steps are counted afresh; in other numbered lists a number names its item.
        let is_steps = list.part == Part::Steps;
        let mut position = if is_steps { 0 } else { list.highest_number(self.text) };
        let mut splices = Vec::new();
        for (index, line) in list.items.iter().enumerate() {
            splices.extend(self.additions_before(index, &mut position, is_loose));
            let fate = self.fates.get(&index);
            if matches!(fate, Some(Fate::Removed)) {
                splices.push(Splice::delete(self.with_gap(index, is_loose)));
                continue;
            }
            if is_steps {
                position += 1;
            }
            splices.extend(self.changes_to(line, fate, is_steps.then_some(position)));
        }
        splices.extend(self.additions_before(list.items.len(), &mut position, is_loose));
        let no_step_is_left = is_steps && position == 0;
        if no_step_is_left && list.table.is_none() && list.placeholders.is_empty() {
            splices.push(Splice::insert(last.span.end, format!("{NO_STEPS}\n")));
        }
        splices
    }

    /// Each addition takes the form of the item that it stands next to, and moves `position` on by one.
    fn additions_before(&self, index: usize, position: &mut u32, is_loose: bool) -> Vec<Splice> {
        let goes_above = index == 0 || self.directly_above.contains(&index);
        let neighbour = &self.list.items[if goes_above { index } else { index - 1 }];
        let gap = if is_loose { "\n" } else { "" };
        let mut splices = Vec::new();
        for addition in self.additions.get(&index).into_iter().flatten() {
            *position = position.saturating_add(1);
            let line = self.list.written(addition, &neighbour.form, *position);
            splices.push(if goes_above {
                Splice::insert(neighbour.span.start, line + gap)
            } else {
                Splice::insert(neighbour.span.end, format!("{gap}{line}"))
            });
        }
        splices
    }

    /// For a line that stays. `number` is its new number, if the list is counted afresh.
    fn changes_to(&self, line: &ListLine, fate: Option<&Fate>, number: Option<u32>) -> Vec<Splice> {
        let mut splices = match fate {
            Some(Fate::Rewritten(lines)) => {
                let lines = number.map_or_else(|| lines.clone(), |number| renumbered(lines, number));
                return vec![Splice::replace(line.span.clone(), lines)];
            }
            Some(Fate::Amended(wording)) => line.amended(self.text, self.list.part, wording),
            Some(Fate::Removed) | None => Vec::new(),
        };
        if let (Some(digits), Some(number)) = (&line.number_span, number) {
            splices.push(Splice::replace(digits.clone(), number.to_string()));
        }
        splices
    }

    /// An item with the blank line that would be left doubled without it.
    fn with_gap(&self, index: usize, is_loose: bool) -> Range<usize> {
        let items = &self.list.items;
        let span = items[index].span.clone();
        let would_double = if index + 1 == items.len() {
            // The blank lines above and below the list meet if it is emptied. Steps get a placeholder instead.
            let removed = self.fates.values().filter(|fate| matches!(fate, Fate::Removed)).count();
            let is_emptied = self.additions.is_empty() && removed == items.len();
            is_emptied && self.list.part != Part::Steps && splice::follows_blank(self.text, items[0].span.start)
        } else {
            is_loose && !self.additions.contains_key(&(index + 1))
        };
        if would_double { span.start..splice::after_blanks(self.text, span.end) } else { span }
    }

    /// Fills an empty list: under its table's header, else in the place of its placeholder, else at its end.
    fn first_items(&self) -> Vec<Splice> {
        let list = self.list;
        let form = list.form(self.text);
        let mut lines = String::new();
        if list.table.is_none() && matches!(form, Form::Row(_)) {
            lines += table::header(list.part);
        }
        for (addition, position) in self.additions.values().flatten().zip(1..) {
            lines += &list.written(addition, &form, position);
        }
        let mut splices: Vec<Splice> = list.placeholders.iter().cloned().map(Splice::delete).collect();
        match (&list.table, splices.first_mut()) {
            (Some(table), _) => splices.push(Splice::insert(table.header_end, lines)),
            (None, Some(placeholder)) => placeholder.with = lines,
            (None, None) => splices.push(Splice::block(self.text, list.end, &lines)),
        }
        splices
    }
}

impl List {
    /// The form that an item added at the end takes.
    pub fn form(&self, text: &str) -> Form {
        let bulleted = || self.placeholders.first().is_some_and(|span| text[span.clone()].starts_with("- "));
        match (self.items.last(), &self.table, self.part) {
            (Some(item), _, _) => item.form.clone(),
            (_, Some(table), _) => Form::Row(table.columns.clone()),
            (_, _, Part::Steps) => Form::Bullet("1. ".into()),
            (_, _, Part::Patterns | Part::Gotchas | Part::Retired) => Form::Bullet("- ".into()),
            (_, _, Part::Decisions | Part::KeyFiles) if bulleted() => Form::Bullet("- ".into()),
            (_, _, Part::Decisions) => Form::Row(vec![Column::Number, Column::Text, Column::Date, Column::Detail]),
            _ => Form::Row(vec![Column::Text, Column::Detail]),
        }
    }

    /// Whether its items have blank lines between them.
    fn is_loose(&self, text: &str) -> bool {
        let spaced = |pair: &[ListLine]| {
            pair[0].span.end < pair[1].span.start && text[pair[0].span.end..pair[1].span.start].trim().is_empty()
        };
        self.table.is_none() && self.items.len() > 1 && self.items.windows(2).all(spaced)
    }

    fn highest_number(&self, text: &str) -> u32 {
        self.items.iter().filter_map(|item| text[item.number_span.clone()?].parse().ok()).max().unwrap_or(0)
    }

    fn written(&self, addition: &Addition, form: &Form, position: u32) -> String {
        match addition {
            Addition::Lines(lines) => renumbered(lines, position),
            Addition::Wording(wording) => form.write(self.part, wording, position),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::Document;

    /// The body of the section of `part` after `edit`.
    fn edited(part: Part, body: &str, edit: impl FnOnce(&mut ListEdit)) -> String {
        let head = format!("<!-- brain-format: v2.0 -->\n## {}\n\n", part.title());
        let text = format!("{head}{body}");
        let document = Document::parse(&text);
        let mut list_edit = ListEdit::new(&text, document.list(part).unwrap());
        edit(&mut list_edit);
        splice::apply(&text, list_edit.splices())[head.len()..].to_owned()
    }

    #[test]
    fn a_new_line_takes_its_neighbours_bullet_and_spacing() {
        let append = |edit: &mut ListEdit| edit.append(Wording::new("c", ""));
        assert_eq!(edited(Part::Gotchas, "* a\n* b\n", append), "* a\n* b\n* c\n");
        assert_eq!(edited(Part::Gotchas, "- a\n\n- b\n", append), "- a\n\n- b\n\n- c\n");
    }

    #[test]
    fn steps_are_counted_afresh_and_the_last_leaves_a_placeholder() {
        assert_eq!(edited(Part::Steps, "1. a\n2. b\n", |edit| edit.remove(0)), "1. b\n");
        assert_eq!(edited(Part::Steps, "1. a\n", |edit| edit.remove(0)), format!("{NO_STEPS}\n"));
    }

    #[test]
    fn an_amendment_leaves_the_rest_of_its_line_as_written() {
        let amend = |edit: &mut ListEdit| edit.amend(0, Wording::new("Use  tabs", "Smaller"));
        assert_eq!(edited(Part::Decisions, "+   Use  tabs — Habit\n", amend), "+   Use  tabs — Smaller\n");
    }
}
