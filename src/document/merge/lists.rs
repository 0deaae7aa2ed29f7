//! Merges one list, piece by piece.
//!
//! [`Kin`] says which of the base's, our and their pieces are the same. A piece that both sides list is reconciled
//! in place. One that only a side lists was either added there or taken out by the other, and [`ListMerge::fate`]
//! decides which. What only they list and is to stay goes in before the next piece that both sides have.

use std::collections::HashSet;
use std::ops::Range;

use super::kin::{Kin, Lineage};
use super::piece::Piece;
use super::values::Contested;
use super::{Report, Side, Trio, lines};
use crate::document::list::line::Form;
use crate::document::list::table::Column;
use crate::document::splice::{self, Splice};
use crate::document::{Item, ItemKind, List, ListEdit, ListLine, Marks, Part, Retirement, Wording};
use crate::text::excerpt;

/// How much of an item a note quotes.
const QUOTED: usize = 80;

pub struct ListMerge<'a> {
    trio: &'a Trio<'a>,
    /// Our list.
    list: &'a List,
    part: Part,
    edit: ListEdit<'a>,
    /// The edits to the prose among the lines, which `edit` knows nothing of.
    prose: Vec<Splice>,
    report: &'a mut Report,
    used_numbers: HashSet<u32>,
    next_number: u32,
}

/// What becomes of a piece that only one side lists.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Stays,
    Goes,
    /// One side edited it by hand, and the other deleted it.
    Conflict,
}

/// Their pieces from a new paragraph or sub-heading on, copied as they laid them out.
struct CopiedBlock {
    text: String,
    /// Where the last of them ends in their text.
    end: usize,
}

impl CopiedBlock {
    fn push(&mut self, piece: &Piece, written: &str) {
        // Blank lines and a table's header come along. Anything else in between is a piece that was left out.
        let between = &piece.source[self.end..piece.span.start];
        if between.trim().is_empty() || between.contains("-|") || between.contains("- |") {
            self.text += between;
        }
        self.text += written;
        self.end = piece.span.end;
    }
}

/// Whether their rows have cells that our form has no place for.
pub fn would_lose_cells(ours: &List, theirs: &List, our_text: &str) -> bool {
    let our_form = ours.form(our_text);
    let has_own_column = |form: &Form| matches!(form, Form::Row(columns) if columns.contains(&Column::Other));
    let we_have = |form: &Form| *form == our_form || ours.items.iter().any(|own| own.form == *form);
    theirs.items.iter().any(|line| has_own_column(&line.form) && !we_have(&line.form))
}

impl<'a> ListMerge<'a> {
    pub fn new(trio: &'a Trio<'a>, list: &'a List, report: &'a mut Report) -> Self {
        Self {
            trio,
            list,
            part: list.part,
            edit: ListEdit::new(trio.ours.text, list),
            prose: Vec::new(),
            report,
            used_numbers: list.items.iter().filter_map(|line| line.wording.number).collect(),
            next_number: if list.part == Part::Decisions { trio.ours.next_decision_number() } else { 1 },
        }
    }

    pub fn merge(mut self, base: Option<&List>, theirs: Option<&List>) -> Vec<Splice> {
        let kin = Kin::of(self.trio, base, self.list, theirs);
        self.go_through_ours(&kin);
        self.go_through_theirs(&kin);
        if self.part == Part::Retired {
            for retirement in self.report.late_retirements.drain(..) {
                self.edit.append(retirement.wording());
            }
        }
        [self.edit.splices(), self.prose].concat()
    }

    fn go_through_ours(&mut self, kin: &Kin) {
        for (index, piece) in kin.ours.live().iter().enumerate() {
            let lineage = kin.of_ours(index);
            if let Some(twin) = lineage.twin.filter(|twin| !twin.is_retired) {
                self.reconcile(&lineage, piece, twin);
                continue;
            }
            match self.fate(&lineage, piece, &self.trio.sides.theirs) {
                Fate::Stays => {}
                Fate::Goes => self.remove(piece),
                Fate::Conflict => self.conflict(piece, ""),
            }
        }
    }

    /// Finds each run of their pieces that we do not list, and the piece of ours that follows it.
    fn go_through_theirs(&mut self, kin: &Kin) {
        let our_count = kin.ours.live().len();
        let their_count = kin.theirs.live().len();
        let mut run_start = 0;
        for index in 0..their_count {
            if let Some(twin) = kin.theirs.twins[index].filter(|twin| *twin < our_count) {
                self.add_run(kin, run_start..index, twin);
                run_start = index + 1;
            }
        }
        self.add_run(kin, run_start..their_count, our_count);
    }

    /// Whether `side` retired the item since the base.
    fn is_retired(&self, piece: &Piece, side: &Side) -> bool {
        ItemKind::of(self.part).is_some() && side.retired.contains(&piece.key)
    }

    /// Decides on `kept`, which one side lists and the side `other` does not.
    fn fate(&mut self, lineage: &Lineage, kept: &Piece, other: &Side) -> Fate {
        let old = lineage.old;
        if self.is_replaced_in_a_circle(kept, other) {
            return Fate::Stays;
        }
        if old.is_some_and(|old| old.content == kept.content) {
            return Fate::Goes;
        }
        // A retirement beats an edit, but what the edit wrote follows the item to Retired.
        if let Some(retired) = lineage.twin.or(old.filter(|old| self.is_retired(old, other))) {
            self.send_marks_after(retired, old, kept);
            self.retire_rewording(retired, old, kept, other);
            return Fate::Goes;
        }
        if self.is_retired(kept, other) {
            self.send_marks_after(kept, old, kept);
            return Fate::Goes;
        }
        match old {
            Some(old) => self.fate_of_edited(old, kept, other),
            None if self.part == Part::Steps && self.was_finished_past_the_base(kept, other) => Fate::Goes,
            None => Fate::Stays,
        }
    }

    /// Whether the step came only with saves that both sides have, as after a squash. The side `other` lacks it, so
    /// it was finished there.
    fn was_finished_past_the_base(&self, kept: &Piece, other: &Side) -> bool {
        let sides = self.trio.sides;
        let own = if std::ptr::eq(other, &sides.ours) { &sides.theirs } else { &sides.ours };
        kept.wording().is_some_and(|step| own.listed_only_with(other, &step.text))
    }

    /// Whether the side `other` replaced `kept` by an item that the side of `kept` replaced by `kept`. Then both
    /// stay, as nothing would be left of either.
    fn is_replaced_in_a_circle(&mut self, kept: &Piece, other: &Side) -> bool {
        let sides = self.trio.sides;
        let own = if std::ptr::eq(other, &sides.ours) { &sides.theirs } else { &sides.ours };
        let comes_back = other.successors.get(&kept.key).and_then(|successor| own.successors.get(successor));
        let Some(wording) = kept.wording().filter(|_| comes_back == Some(&kept.key)) else { return false };
        let text = excerpt(&wording.text, QUOTED);
        self.report.notes.push(format!("\"{text}\" stays live: each side replaced the item that the other kept."));
        true
    }

    /// One side changed `old` to `kept`, and the side `other` deleted it.
    fn fate_of_edited(&self, old: &Piece, kept: &Piece, other: &Side) -> Fate {
        let (Some(before), Some(after)) = (old.wording(), kept.wording()) else { return Fate::Conflict };
        let is_reworded = old.key != kept.key || (before.detail != after.detail && !before.detail.is_empty());
        match self.part {
            // Someone else has taken it on, and it is dropped only for its earlier authors.
            Part::Steps if old.key == kept.key && gained_an_author(before, after) => Fate::Stays,
            // The step was finished, whatever context it gained.
            Part::Steps if old.key == kept.key => Fate::Goes,
            Part::Steps if other.saved() || kept.was_reworded() => Fate::Stays,
            Part::KeyFiles if after.removed => Fate::Goes,
            Part::KeyFiles => Fate::Stays,
            Part::Identity | Part::State if self.trio.sides.either_saved() => Fate::Stays,
            _ if is_reworded => Fate::Conflict,
            // It only gained a pin, a mark or a first reason.
            _ => Fate::Stays,
        }
    }

    /// The marks that one side added to `kept` follow it to Retired, where the other side put it as `retired`.
    fn send_marks_after(&mut self, retired: &Piece, old: Option<&Piece>, kept: &Piece) {
        let Some(kept) = kept.wording() else { return };
        let added = match old.and_then(Piece::wording) {
            Some(old) => kept.marks.without(&old.marks),
            None => kept.marks.clone(),
        };
        if !added.is_empty() {
            self.report.marks_of_retired.entry(retired.key.clone()).or_default().add_all(&added);
        }
    }

    /// Keeps, in Retired, what one side wrote in an item that the side `other` retired.
    fn retire_rewording(&mut self, retired: &Piece, old: Option<&Piece>, kept: &Piece, other: &Side) {
        let Some(kind) = ItemKind::of(self.part) else { return };
        let (Some(retired), Some(after)) = (retired.wording(), kept.wording()) else { return };
        let has_new_text = old.is_none_or(|old| old.key != kept.key) && !self.is_retired(kept, other);
        let has_new_reason = old.and_then(Piece::wording).is_some_and(|before| before.detail != after.detail);
        if !has_new_text && !has_new_reason {
            return;
        }
        self.report.notes.push(format!(
            "\"{}\" was retired on one side and reworded on the other; both wordings are in Retired.",
            excerpt(&retired.text, QUOTED)
        ));
        let retirements = self.trio.ours.retirements().chain(self.trio.theirs.retirements());
        self.report.late_retirements.push(Retirement {
            date: retirements.filter_map(|old| old.date).max(),
            reason: Some("reworded on one branch while another retired it".into()),
            marks: after.marks.clone(),
            ..Retirement::of_item(&Item::of(kind, after))
        });
    }

    fn remove(&mut self, piece: &Piece) {
        if let Some(listed) = piece.listed {
            return self.edit.remove(listed.index);
        }
        let mut span = piece.span.clone();
        if splice::follows_blank(piece.source, span.start) {
            span.end = splice::after_blanks(piece.source, span.end);
        }
        self.prose.push(Splice::delete(span));
    }

    fn rewrite(&mut self, piece: &Piece, lines: String) {
        match piece.listed {
            Some(listed) => self.edit.rewrite(listed.index, lines),
            None => self.prose.push(Splice::replace(piece.span.clone(), lines)),
        }
    }

    fn conflict(&mut self, ours: &Piece, theirs: &str) {
        let marked = self.report.conflict(&ours.lines(), theirs);
        self.rewrite(ours, marked);
    }

    /// Merges a piece that both sides list.
    fn reconcile(&mut self, lineage: &Lineage, ours: &Piece, theirs: &Piece) {
        let old = lineage.old;
        if let Some(first) = old.and_then(Piece::wording).filter(|_| lineage.is_inferred) {
            self.report.notes.push(format!("Both sides saved \"{}\"; one side's rewording stands.", first.text));
        }
        // An inferred base is one side's own line, so its pin and marks may be that side's work.
        let is_as_saved = |old: &Piece| old.wording().is_none_or(|line| !line.pinned && line.marks.is_empty());
        let known_old = old.filter(|old| !lineage.is_inferred || is_as_saved(old));
        let is_unchanged = |piece: &Piece| known_old.is_some_and(|old| old.content == piece.content);
        if ours.content == theirs.content || is_unchanged(theirs) {
            return;
        }
        let (Some(own), Some(other)) = (ours.listed, theirs.listed) else {
            let before = old.map(Piece::lines).unwrap_or_default();
            let merged = lines::prose(&before, &ours.lines(), &theirs.lines(), self.report);
            return self.rewrite(ours, merged);
        };

        let our_wording = &own.line.wording;
        let their_lines = in_form(other.line, theirs.source, &own.line.form, our_wording.number);
        let merged = if is_unchanged(ours) {
            if let Some(lines) = their_lines {
                return self.edit.rewrite(own.index, lines);
            }
            Some(other.line.wording.clone())
        } else {
            let mut before = old.and_then(Piece::wording).cloned();
            if lineage.is_inferred {
                before = before.map(|line| Wording { pinned: false, ..line.quoted() });
            }
            let contested =
                Contested { part: self.part, old: before.as_ref(), ours: our_wording, theirs: &other.line.wording };
            // Each side may have reworded, in its own way, what a save gave to both.
            let are_apart = old.is_none() && ours.key != theirs.key && contested.later_text().is_none();
            if are_apart { None } else { contested.merge(self.trio.sides, self.report) }
        };
        match merged {
            Some(wording) => {
                self.edit.amend(own.index, Wording { number: our_wording.number, date: our_wording.date, ..wording })
            }
            None => {
                let before = known_old.and_then(Piece::wording);
                let their_lines = with_marks_of_both(own.line, &other.line.wording, our_wording, before, self.part)
                    .or(their_lines)
                    .unwrap_or_else(|| theirs.lines());
                let our_lines = with_marks_of_both(own.line, our_wording, &other.line.wording, before, self.part);
                let marked = self.report.conflict(&our_lines.unwrap_or_else(|| ours.lines()), &their_lines);
                self.rewrite(ours, marked);
            }
        }
    }

    /// Adds their pieces in `run`, which we do not list, before our piece at the index `before`.
    fn add_run(&mut self, kin: &Kin, run: Range<usize>, before: usize) {
        if run.is_empty() {
            return;
        }
        let ours = kin.ours.live();
        let theirs = kin.theirs.live();
        let next_line = ours[before..].iter().find_map(|piece| piece.listed);
        let next_line = next_line.map_or(self.list.items.len(), |listed| listed.index);
        let follows_prose = run.start > 0 && theirs[run.start - 1].is_prose();
        if follows_prose && ours.get(before).is_some_and(|piece| !piece.is_prose()) {
            self.edit.insert_directly_above(next_line);
        }
        let form = match self.list.items.get(next_line.saturating_sub(1)) {
            Some(neighbour) => neighbour.form.clone(),
            None => self.list.form(self.trio.ours.text),
        };

        let mut block: Option<CopiedBlock> = None;
        for index in run {
            let piece = &theirs[index];
            let fate = self.fate(&kin.of_theirs(index), piece, &self.trio.sides.ours);
            if fate == Fate::Goes {
                continue;
            }
            let number = piece.wording().and_then(|wording| self.number_for(wording));
            let mut written = match piece.listed {
                Some(listed) => listed.line.lines(piece.source, number),
                None => piece.lines(),
            };
            if fate == Fate::Conflict {
                written = self.report.conflict("", &written);
            }
            match (&mut block, piece.listed) {
                (Some(block), _) => block.push(piece, &written),
                (None, None) => block = Some(CopiedBlock { text: written, end: piece.span.end }),
                (None, Some(_)) if fate == Fate::Conflict => self.edit.insert_lines(next_line, written),
                (None, Some(listed)) => match in_form(listed.line, piece.source, &form, number) {
                    Some(lines) => self.edit.insert_lines(next_line, lines),
                    None => self.edit.insert(next_line, Wording { number, ..listed.line.wording.clone() }),
                },
            }
        }
        if let Some(block) = block {
            self.insert_block(ours, before, &block.text);
        }
    }

    fn insert_block(&mut self, ours: &[Piece], before: usize, block: &str) {
        let section = &self.trio.ours.sections[self.list.section];
        let at = if before == ours.len() {
            section.end
        } else if before == 0 {
            section.heading.end
        } else {
            ours[before - 1].span.end
        };
        self.prose.push(Splice::block(self.trio.ours.text, at, block));
    }

    /// Their decision takes our next number. One that they brought back under its old number keeps that.
    fn number_for(&mut self, wording: &Wording) -> Option<u32> {
        let had_it_before = |number: u32| {
            self.trio.base.retirements().any(|old| old.was.number == Some(number) && old.text == wording.text)
        };
        let own = wording.number.filter(|number| !self.used_numbers.contains(number) && had_it_before(*number));
        let number = own.unwrap_or(self.next_number);
        self.next_number = self.next_number.max(number.saturating_add(1));
        (self.part == Part::Decisions).then_some(number)
    }
}

fn gained_an_author(before: &Wording, after: &Wording) -> bool {
    let earlier = before.marks.authors();
    !earlier.is_empty() && after.marks.authors().iter().any(|author| !author.is_among(&earlier))
}

/// One side of a conflict in the form of `place`, with the pin and marks as they merge, so that choosing between the
/// two wordings loses neither. `None` if the side has them already, or if writing it anew would lose a cell.
fn with_marks_of_both(
    place: &ListLine,
    side: &Wording,
    other: &Wording,
    old: Option<&Wording>,
    part: Part,
) -> Option<String> {
    let old = old.cloned().unwrap_or_default();
    // The other side's former texts say nothing of this wording.
    let marks = Marks::merged(&old.marks.without_former_texts(), &side.marks, &other.marks.without_former_texts());
    let pinned = if side.pinned == old.pinned { other.pinned } else { side.pinned };
    let has_own_column = matches!(&place.form, Form::Row(columns) if columns.contains(&Column::Other));
    if has_own_column || (marks == side.marks && pinned == side.pinned) {
        return None;
    }
    Some(place.form.write(part, &Wording { marks, pinned, number: place.wording.number, ..side.clone() }, 1))
}

/// The line as its author wrote it, markup and comments included, if it can be put in `form`.
fn in_form(line: &ListLine, source: &str, form: &Form, number: Option<u32>) -> Option<String> {
    let lines = line.lines(source, number);
    match (&line.form, form) {
        (Form::Bullet(own), Form::Bullet(wanted)) => {
            // Under a wider bullet, the lines that follow have to move in too.
            let indent = " ".repeat(wanted.len().saturating_sub(own.len()));
            let body = lines[own.len()..].trim_end().replace('\n', &format!("\n{indent}"));
            Some(format!("{wanted}{body}\n"))
        }
        (own, wanted) => (own == wanted).then_some(lines),
    }
}
