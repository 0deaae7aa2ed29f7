//! Changes to one section's items, written in the form that the section already uses.

use std::collections::BTreeMap;
use std::ops::Range;

use super::fact::{self, Fact, NO_STEPS};
use super::list::{Column, Form, List, ListLine};
use super::splice::{self, Splice};
use super::{Marks, Part, marks};
use crate::text::escape::{self, DASH};

/// Collects edits by item index and turns them into splices.
pub struct ListEdit<'a> {
    text: &'a str,
    list: &'a List,
    fates: BTreeMap<usize, Fate>,
    /// New items by the index of the item they go before; `items.len()` is the end.
    additions: BTreeMap<usize, Vec<Addition>>,
    /// The indexes whose additions go under the sub-heading above that item, not after the item before it.
    hugged: Vec<usize>,
}

enum Fate {
    Removed,
    Amended(Fact),
    Rewritten(String),
}

enum Addition {
    Fact(Fact),
    /// Lines that are already written in this list's form.
    Lines(String),
}

impl<'a> ListEdit<'a> {
    pub fn new(text: &'a str, list: &'a List) -> Self {
        Self { text, list, fates: BTreeMap::new(), additions: BTreeMap::new(), hugged: Vec::new() }
    }

    pub fn remove(&mut self, index: usize) {
        self.fates.insert(index, Fate::Removed);
    }

    /// Changes the parts of an item that differ from `fact`, and leaves the rest as written.
    pub fn amend(&mut self, index: usize, fact: Fact) {
        if fact != self.list.items[index].fact {
            self.fates.insert(index, Fate::Amended(fact));
        }
    }

    pub fn rewrite(&mut self, index: usize, lines: String) {
        self.fates.insert(index, Fate::Rewritten(lines));
    }

    pub fn insert(&mut self, before: usize, fact: Fact) {
        self.additions.entry(before).or_default().push(Addition::Fact(fact));
    }

    pub fn insert_lines(&mut self, before: usize, lines: String) {
        self.additions.entry(before).or_default().push(Addition::Lines(lines));
    }

    pub fn hug(&mut self, index: usize) {
        self.hugged.push(index);
    }

    pub fn append(&mut self, fact: Fact) {
        self.insert(self.list.items.len(), fact);
    }

    pub fn splices(self) -> Vec<Splice> {
        let (text, list) = (self.text, self.list);
        if self.fates.is_empty() && self.additions.is_empty() {
            return Vec::new();
        }
        if list.items.is_empty() {
            return self.first_items();
        }
        let mut splices = Vec::new();
        // Steps are counted afresh; in other numbered lists a number names its item.
        let mut position = if list.part == Part::Steps { 0 } else { list.highest_number(text) };
        let loose = list.is_loose(text);
        for index in 0..=list.items.len() {
            let above = index == 0 || self.hugged.contains(&index);
            let neighbour = &list.items[index - usize::from(!above)];
            for addition in self.additions.get(&index).into_iter().flatten() {
                position = position.saturating_add(1);
                let line = list.written(addition, &neighbour.form, position);
                let gap = if loose { "\n" } else { "" };
                splices.push(match above {
                    true => Splice::insert(neighbour.span.start, line + gap),
                    false => Splice::insert(neighbour.span.end, format!("{gap}{line}")),
                });
            }
            let Some(item) = list.items.get(index) else { break };
            let fate = self.fates.get(&index);
            if list.part == Part::Steps && !matches!(fate, Some(Fate::Removed)) {
                position += 1;
            }
            match fate {
                Some(Fate::Removed) => splices.push(Splice::delete(self.with_gap(index, loose))),
                Some(Fate::Rewritten(lines)) if list.part == Part::Steps => {
                    splices.push(Splice::replace(item.span.clone(), renumbered(lines, position)))
                }
                Some(Fate::Rewritten(lines)) => splices.push(Splice::replace(item.span.clone(), lines)),
                Some(Fate::Amended(fact)) => splices.extend(item.amended(text, list.part, fact)),
                None => {}
            }
            if let (Part::Steps, Some(digits), None | Some(Fate::Amended(_))) = (list.part, &item.number_span, fate) {
                splices.push(Splice::replace(digits.clone(), position.to_string()));
            }
        }
        if position == 0 && list.part == Part::Steps && list.table.is_none() && list.placeholders.is_empty() {
            splices.push(Splice::insert(list.items[list.items.len() - 1].span.end, format!("{NO_STEPS}\n")));
        }
        splices
    }

    /// An item with the blank line that would be left doubled without it.
    fn with_gap(&self, index: usize, loose: bool) -> Range<usize> {
        let span = self.list.items[index].span.clone();
        let last = index + 1 == self.list.items.len();
        let all_go = || {
            self.additions.is_empty()
                && self.fates.values().filter(|fate| matches!(fate, Fate::Removed)).count() == self.list.items.len()
        };
        let lead = self.list.items[0].span.start;
        let doubled = if last {
            self.list.part != Part::Steps && splice::follows_blank(self.text, lead) && all_go()
        } else {
            loose && !self.additions.contains_key(&(index + 1))
        };
        if doubled { span.start..splice::after_blanks(self.text, span.end) } else { span }
    }

    fn first_items(&self) -> Vec<Splice> {
        let (text, list) = (self.text, self.list);
        let form = list.form(text);
        let additions = self.additions.values().flatten().zip(1..);
        let mut lines: String = additions.map(|(addition, position)| list.written(addition, &form, position)).collect();
        let mut splices: Vec<Splice> = list.placeholders.iter().cloned().map(Splice::delete).collect();
        if let (None, Form::Row(_)) = (&list.table, &form) {
            lines.insert_str(0, table_header(list.part));
        }
        match (&list.table, splices.first_mut()) {
            (Some((_, header_end)), _) => splices.push(Splice::insert(*header_end, lines)),
            (None, Some(placeholder)) => placeholder.with = lines,
            (None, None) => splices.push(Splice::block(text, list.end, &lines)),
        }
        splices
    }
}

fn table_header(part: Part) -> &'static str {
    match part {
        Part::Decisions => "| # | Decision | Date | Rationale |\n|---|----------|------|-----------|\n",
        Part::KeyFiles => "| File | Role |\n|------|------|\n",
        _ => "| Field | Value |\n|-------|-------|\n",
    }
}

/// `lines` with the number of a numbered item set to `number`.
fn renumbered(lines: &str, number: u32) -> String {
    let body = lines.trim_start_matches(' ');
    let rest = body.trim_start_matches(|c: char| c.is_ascii_digit());
    if rest.len() == body.len() {
        lines.to_owned()
    } else {
        format!("{}{number}{rest}", &lines[..lines.len() - body.len()])
    }
}

impl List {
    /// The form that an item added at the end takes.
    pub fn form(&self, text: &str) -> Form {
        let bulleted = || self.placeholders.first().is_some_and(|span| text[span.clone()].starts_with("- "));
        match (self.items.last(), &self.table, self.part) {
            (Some(item), _, _) => item.form.clone(),
            (_, Some((columns, _)), _) => Form::Row(columns.clone()),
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
            Addition::Fact(fact) => line(self.part, fact, form, position),
        }
    }
}

/// `fact` as one line in `form`.
pub(super) fn line(part: Part, fact: &Fact, form: &Form, position: u32) -> String {
    match form {
        Form::Labelled(before, after) => {
            format!("{}{}{after} {}\n", renumbered(before, position), fact.text, fact.markdown_detail(part))
        }
        Form::Bullet(marker) => format!("{}{}\n", renumbered(marker, position), fact.markdown(part)),
        Form::Row(columns) => {
            let cell = |column: &Column| match column {
                Column::Number => fact.number.unwrap_or(position).to_string(),
                Column::Text if columns.contains(&Column::Detail) => fact.markdown_text(part, false),
                Column::Text => fact.markdown(part),
                Column::Date => fact.date.map(|date| date.to_string()).unwrap_or_default(),
                Column::Detail => fact.markdown_detail(part),
                Column::Other => String::new(),
            };
            let cells = columns
                .iter()
                .map(cell)
                .map(|cell| if cell.is_empty() { " |".into() } else { format!(" {} |", escape::cell(&cell)) });
            format!("|{}\n", cells.collect::<String>())
        }
    }
}

impl ListLine {
    /// The splices that make this line say `new`.
    ///
    /// The text and the detail are each replaced only if they change. A mark outside what is replaced stays where
    /// it is. One in a replaced detail follows the new detail, and any other follows the text.
    fn amended(&self, source: &str, part: Part, new: &Fact) -> Vec<Splice> {
        let old = &self.fact;
        let has_detail_column = matches!(&self.form, Form::Row(columns) if columns.contains(&Column::Detail));
        let text_changes = old.text != new.text || old.removed != new.removed || (old.pinned && !new.pinned);
        let detail_changes = old.detail != new.detail;
        if detail_changes && has_detail_column && self.detail_span.is_none() {
            // The row is too short to have the cell.
            return vec![Splice::replace(self.span.clone(), line(part, new, &self.form, 0))];
        }
        if part == Part::Retired && !has_detail_column && (text_changes || detail_changes) {
            // A retired item's text and notes share one span.
            return vec![Splice::replace(self.text_span.clone(), self.fitted(new.markdown(part)))];
        }

        let mut splices = Vec::new();
        let mut staying = Vec::new();
        let mut displaced = Vec::new();
        let written = if part.has_fields() { Vec::new() } else { marks::find(&source[self.span.clone()]) };
        for found in written {
            let span = self.span.start + found.span.start..self.span.start + found.span.end;
            let lies_in = |outer: &Range<usize>| outer.contains(&(span.end - 1));
            let mark = if self.is_row() { escape::uncell(&found.mark) } else { found.mark };
            let is_wanted = new.marks.contains(&mark);
            if text_changes && lies_in(&self.text_span) {
                continue;
            }
            if detail_changes && self.detail_span.as_ref().is_some_and(lies_in) {
                displaced.extend(is_wanted.then_some(mark));
            } else if is_wanted {
                staying.push(mark);
            } else {
                splices.push(Splice::delete(span));
            }
        }
        let after_detail = Marks::from_iter(displaced);
        let after_text = new.marks.without(&Marks::from_iter(staying)).without(&after_detail);

        if text_changes {
            let detail_follows = fact::has_detail(part) && !has_detail_column;
            let text = Fact { marks: after_text, ..new.clone() }.markdown_text(part, detail_follows);
            splices.push(Splice::replace(self.text_span.clone(), self.fitted(text)));
        } else {
            let pin = if new.pinned && !old.pinned { marks::comment(marks::PINNED) } else { String::new() };
            let comments = pin + &after_text.markdown();
            if !comments.is_empty() {
                splices.push(Splice::insert(self.comments_place(source, part), self.fitted(comments)));
            }
        }
        if detail_changes {
            let detail = self.fitted(new.markdown_detail(part) + &after_detail.markdown());
            splices.push(match self.detail_span.clone() {
                Some(cell) if has_detail_column => Splice::replace(cell, format!(" {detail} ")),
                Some(span) => Splice::replace(span, format!(" {detail}")),
                None => Splice::insert(self.text_span.end, format!("{DASH}{detail}")),
            });
        }
        splices
    }

    /// Where a comment can be added: after the text, unless that would part a path from the colon before its role.
    fn comments_place(&self, source: &str, part: Part) -> usize {
        match &self.detail_span {
            Some(role) if part == Part::KeyFiles && source[self.text_span.end..].starts_with(':') && !self.is_row() => {
                role.end
            }
            _ => self.text_span.end,
        }
    }

    fn is_row(&self) -> bool {
        matches!(self.form, Form::Row(_))
    }

    /// `markdown` made safe for this line's form.
    fn fitted(&self, markdown: String) -> String {
        if self.is_row() { escape::cell(&markdown) } else { markdown }
    }

    /// Its lines as written, ending in a line break, with `number` in a table's number column.
    pub fn lines(&self, text: &str, number: Option<u32>) -> String {
        let span = self.span.clone();
        let lines = match (&self.form, self.number_span.clone(), number) {
            (Form::Row(_), Some(digits), Some(number)) => {
                format!("{}{number}{}", &text[span.start..digits.start], &text[digits.end..span.end])
            }
            _ => text[span].to_owned(),
        };
        format!("{}\n", lines.trim_end_matches(['\r', '\n']))
    }

    /// What it says as written, whatever its bullet, number or spacing.
    pub fn content(&self, text: &str) -> String {
        let lines = self.lines(text, Some(0));
        let body = &lines[super::outline::marker_length(&lines).unwrap_or(0)..];
        body.split_whitespace().collect::<Vec<_>>().join(" ")
    }
}
