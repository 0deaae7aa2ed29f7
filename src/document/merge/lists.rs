//! Merges one section of items, piece by piece.

use std::collections::HashSet;

use super::align::Piece;
use super::kin::{Kin, Lineage};
use super::{Report, Side, Trio, lines, parts};
use crate::document::list::{Column, Form};
use crate::document::splice::{self, Splice};
use crate::document::{Fact, Field, Item, ItemKind, List, ListEdit, ListLine, Marks, Part, Retirement};
use crate::text::excerpt;

pub struct ListMerge<'a> {
    trio: &'a Trio<'a>,
    list: &'a List,
    part: Part,
    edit: ListEdit<'a>,
    prose: Vec<Splice>,
    report: &'a mut Report,
    /// Rewordings of items that the other side retired, which join them in Retired.
    late: &'a mut Vec<Retirement>,
    used_numbers: HashSet<u32>,
    next_number: u32,
}

/// Where one of their pieces goes: before our piece at this index.
#[derive(Clone, Copy)]
struct Place {
    before: usize,
    after_prose: bool,
}

/// Whether their rows have cells that our form has no place for.
pub fn would_lose_cells(ours: &List, theirs: &List, text: &str) -> bool {
    let form = ours.form(text);
    theirs.items.iter().any(|item| matches!(&item.form, Form::Row(columns) if columns.contains(&Column::Other) && item.form != form && !ours.items.iter().any(|own| own.form == item.form)))
}

impl<'a> ListMerge<'a> {
    pub fn new(trio: &'a Trio<'a>, list: &'a List, report: &'a mut Report, late: &'a mut Vec<Retirement>) -> Self {
        let used_numbers = list.items.iter().filter_map(|item| item.fact.number).collect();
        let next_number = if list.part == Part::Decisions { trio.ours.next_decision_number() } else { 1 };
        Self {
            trio,
            list,
            part: list.part,
            edit: ListEdit::new(trio.ours.text, list),
            prose: Vec::new(),
            report,
            late,
            used_numbers,
            next_number,
        }
    }

    pub fn merge(mut self, base: Option<&List>, theirs: Option<&List>) -> Vec<Splice> {
        let (trio, sides) = (self.trio, self.trio.sides);
        let kin = Kin::of(trio, self.part, [base, Some(self.list), theirs]);
        let (ours, theirs) = (kin.ours.live(), kin.theirs.live());
        for (index, piece) in ours.iter().enumerate() {
            let lineage = kin.of_ours(index);
            match lineage.twin.filter(|twin| !twin.is_retired) {
                Some(twin) => self.reconcile(&lineage, piece, twin),
                None => match self.survival(&lineage, piece, &sides.theirs) {
                    Some(true) => {}
                    Some(false) => self.remove(piece),
                    None => self.conflict(piece, ""),
                },
            }
        }
        let twins: Vec<Option<usize>> =
            kin.theirs.twins[..theirs.len()].iter().map(|twin| twin.filter(|twin| *twin < ours.len())).collect();
        let mut index = 0;
        for run in twins.chunk_by(|a, b| a.is_none() && b.is_none()) {
            let range = index..index + run.len();
            index = range.end;
            if run[0].is_none() {
                let place = Place {
                    before: twins.get(range.end).copied().flatten().unwrap_or(ours.len()),
                    after_prose: range.start > 0 && theirs[range.start - 1].item.is_none(),
                };
                self.add(ours, place, range.map(|index| (&theirs[index], kin.of_theirs(index))));
            }
        }
        if self.part == Part::Retired {
            self.late.drain(..).for_each(|retirement| self.edit.append(retirement.fact()));
        }
        [self.edit.splices(), self.prose].concat()
    }

    fn is_retired(&self, piece: &Piece, side: &Side) -> bool {
        Part::KNOWLEDGE.contains(&self.part) && side.retired.contains(&piece.key)
    }

    /// Whether `kept` stays though the side `other` does not list it. `None` is a conflict.
    fn survival(&mut self, lineage: &Lineage, kept: &Piece, other: &Side) -> Option<bool> {
        let old = lineage.old;
        if old.is_some_and(|old| old.content == kept.content) {
            return Some(false);
        }
        if let Some(retired) = lineage.twin.or(old.filter(|old| self.is_retired(old, other))) {
            self.send_marks_after(retired, old, kept);
            self.retire_rewording(retired, old, kept, other);
            return Some(false);
        }
        if self.is_retired(kept, other) {
            self.send_marks_after(kept, old, kept);
            return Some(false);
        }
        let Some(old) = old else { return Some(true) };
        let (before, after) = (old.fact()?, kept.fact()?);
        let reworded = old.key != kept.key || (before.detail != after.detail && !before.detail.is_empty());
        match self.part {
            Part::Steps if old.key == kept.key => Some(false),
            Part::KeyFiles => Some(!after.removed),
            Part::Steps if other.saved() => Some(true),
            Part::Identity | Part::State if self.trio.sides.ours.saved() || self.trio.sides.theirs.saved() => {
                Some(true)
            }
            _ => (!reworded).then_some(true),
        }
    }

    /// The marks that one side added to `kept` follow it to Retired, where the other side put it as `retired`.
    fn send_marks_after(&mut self, retired: &Piece, old: Option<&Piece>, kept: &Piece) {
        let Some(kept) = kept.fact() else { return };
        let added = match old.and_then(Piece::fact) {
            Some(old) => kept.marks.without(&old.marks),
            None => kept.marks.clone(),
        };
        if !added.is_empty() {
            self.report.marks_of_retired.entry(retired.key.clone()).or_default().add_all(&added);
        }
    }

    /// Keeps, in Retired, what one side wrote in an item that the side `other` retired.
    fn retire_rewording(&mut self, retired: &Piece, old: Option<&Piece>, kept: &Piece, other: &Side) {
        let (Some(retired), Some(after)) = (retired.fact(), kept.fact()) else { return };
        let Some(kind) = ItemKind::of(self.part) else { return };
        let reworded = old.is_none_or(|old| old.key != kept.key) && !self.is_retired(kept, other);
        if !reworded && old.and_then(Piece::fact).is_none_or(|before| before.detail == after.detail) {
            return;
        }
        self.report.notes.push(format!(
            "\"{}\" was retired on one side and reworded on the other; both wordings are in Retired.",
            excerpt(&retired.text, 80)
        ));
        let retirements = self.trio.ours.retirements().chain(self.trio.theirs.retirements());
        self.late.push(Retirement {
            date: retirements.filter_map(|old| old.date).max(),
            reason: Some("reworded on one branch while another retired it".into()),
            marks: after.marks.clone(),
            ..Retirement::of_item(&Item::of(kind, after))
        });
    }

    fn remove(&mut self, piece: &Piece) {
        match piece.item {
            Some((index, _)) => self.edit.remove(index),
            None if splice::follows_blank(piece.source, piece.span.start) => {
                self.prose.push(Splice::delete(piece.span.start..splice::after_blanks(piece.source, piece.span.end)))
            }
            None => self.prose.push(Splice::delete(piece.span.clone())),
        }
    }

    fn rewrite(&mut self, piece: &Piece, lines: String) {
        match piece.item {
            Some((index, _)) => self.edit.rewrite(index, lines),
            None => self.prose.push(Splice::replace(piece.span.clone(), lines)),
        }
    }

    fn conflict(&mut self, ours: &Piece, theirs: &str) {
        let marked = self.report.conflict(&ours.lines(), theirs);
        self.rewrite(ours, marked);
    }

    /// A piece that both sides have.
    fn reconcile(&mut self, lineage: &Lineage, ours: &Piece, theirs: &Piece) {
        let old = lineage.old;
        if let Some(first) = old.and_then(Piece::fact).filter(|_| lineage.is_inferred) {
            self.report.notes.push(format!("Both sides saved \"{}\"; one side's rewording stands.", first.text));
        }
        let unchanged = |piece: &Piece| old.is_some_and(|old| old.content == piece.content);
        if ours.content == theirs.content || unchanged(theirs) {
            return;
        }
        let (Some((index, own)), Some((_, other))) = (ours.item, theirs.item) else {
            let merged =
                lines::prose(&old.map(Piece::lines).unwrap_or_default(), &ours.lines(), &theirs.lines(), self.report);
            return self.rewrite(ours, merged);
        };
        let as_theirs = in_form(other, theirs.source, &own.form, own.fact.number);
        let merged = if unchanged(ours) {
            Some(other.fact.clone())
        } else if old.is_none() && ours.key != theirs.key {
            None
        } else {
            self.merged_fact(old.and_then(Piece::fact), &own.fact, &other.fact)
        };
        match (merged, as_theirs) {
            (Some(_), Some(lines)) if unchanged(ours) => self.edit.rewrite(index, lines),
            (Some(fact), _) => self.edit.amend(index, Fact { number: own.fact.number, date: own.fact.date, ..fact }),
            (None, lines) => self.conflict(ours, &lines.unwrap_or_else(|| theirs.lines())),
        }
    }

    fn merged_fact(&mut self, old: Option<&Fact>, ours: &Fact, theirs: &Fact) -> Option<Fact> {
        let blank = Fact { text: theirs.text.clone(), ..Fact::default() };
        let base = old.unwrap_or(&blank);
        let sides = self.trio.sides;
        let by_hand = old.is_some() && !sides.ours.saved() && !sides.theirs.saved();
        let recorded = || [&sides.ours, &sides.theirs].iter().any(|side| side.hides_saves || side.recorded(&ours.text));
        let detail = match three_way(&base.detail, &ours.detail, &theirs.detail) {
            Some(detail) => detail.clone(),
            None if self.part.has_fields() => {
                self.later_value(&ours.text, old.map(|old| old.detail.as_str()), &ours.detail, &theirs.detail)?
            }
            None if self.part == Part::Retired => old.is_none().then(|| ours.detail.clone())?,
            None if old.is_none() || (!by_hand && (self.part == Part::KeyFiles || recorded())) => {
                parts::united(&ours.detail, &theirs.detail)
            }
            None => return None,
        };
        Some(Fact {
            text: if self.part.has_fields() { &ours.text } else { three_way(&base.text, &ours.text, &theirs.text)? }
                .clone(),
            detail,
            pinned: *three_way(&base.pinned, &ours.pinned, &theirs.pinned)?,
            marks: Marks::merged(&base.marks, &ours.marks, &theirs.marks),
            removed: *three_way(&base.removed, &ours.removed, &theirs.removed)?,
            ..ours.clone()
        })
    }

    /// The value of a field that both sides replaced. `None` when their hand edits clash.
    fn later_value(&mut self, name: &str, old: Option<&str>, ours: &str, theirs: &str) -> Option<String> {
        let field = Field::named(name)?;
        let times = [&self.trio.sides.ours, &self.trio.sides.theirs].map(|side| {
            side.set_at(field.key()).or(side.saves.iter().map(|save| save.time()).min().filter(|_| old.is_none()))
        });
        if times == [None, None] {
            // Merges unite blockers, so two sides can differ in them though neither saved nor edited.
            return parts::merged(old.filter(|_| field == Field::Blockers)?, ours, theirs);
        }
        if field == Field::Blockers {
            self.report.notes.push("Both sides changed Blockers; they are united.".into());
            return Some(parts::united(ours, theirs));
        }
        // The values themselves break a tie, so that both directions of a merge agree.
        let (kept, dropped) = if (times[1], theirs) > (times[0], ours) { (theirs, ours) } else { (ours, theirs) };
        self.report.notes.push(format!(
            "Both sides changed {}; the later save wins with \"{kept}\", over \"{dropped}\".",
            field.title()
        ));
        Some(kept.to_owned())
    }

    /// Adds a run of their pieces that we do not list.
    fn add<'p>(&mut self, ours: &[Piece], place: Place, run: impl Iterator<Item = (&'p Piece<'p>, Lineage<'p>)>) {
        let next_item =
            ours[place.before..].iter().find_map(|piece| piece.item).map_or(self.list.items.len(), |(index, _)| index);
        if place.after_prose && ours.get(place.before).is_some_and(|piece| piece.item.is_some()) {
            self.edit.hug(next_item);
        }
        let form = self
            .list
            .items
            .get(next_item.saturating_sub(1))
            .map_or_else(|| self.list.form(self.trio.ours.text), |item| item.form.clone());
        // From their first new paragraph or sub-heading on, the run is copied as they laid it out.
        let mut block: Option<(String, usize)> = None;
        for (piece, lineage) in run {
            let survival = self.survival(&lineage, piece, &self.trio.sides.ours);
            if survival == Some(false) {
                continue;
            }
            let number = piece.fact().and_then(|fact| self.number_for(fact));
            let written = piece.item.map_or_else(|| piece.lines(), |(_, item)| item.lines(piece.source, number));
            let written = if survival.is_none() { self.report.conflict("", &written) } else { written };
            match (piece.item, &mut block) {
                (_, Some((text, end))) => {
                    let gap = &piece.source[*end..piece.span.start];
                    let is_layout = gap.lines().filter(|line| !line.trim().is_empty()).count() == 0
                        || gap.contains("-|")
                        || gap.contains("- |");
                    (*text, *end) = (format!("{text}{}{written}", if is_layout { gap } else { "" }), piece.span.end);
                }
                (None, None) => block = Some((written, piece.span.end)),
                (Some(_), None) if survival.is_none() => self.edit.insert_lines(next_item, written),
                (Some((_, item)), None) => match in_form(item, piece.source, &form, number) {
                    Some(lines) => self.edit.insert_lines(next_item, lines),
                    None => self.edit.insert(next_item, Fact { number, ..item.fact.clone() }),
                },
            }
        }
        if let Some((text, _)) = block {
            let heading_end = self.trio.ours.sections[self.list.section].heading.end;
            let at = match place.before {
                before if before == ours.len() => self.trio.ours.sections[self.list.section].end,
                0 => heading_end,
                before => ours[before - 1].span.end,
            };
            self.prose.push(Splice::block(self.trio.ours.text, at, &text));
        }
    }

    /// Their decision keeps its number unless we have used it.
    fn number_for(&mut self, fact: &Fact) -> Option<u32> {
        let returns = |number: &u32| {
            self.trio.base.retirements().any(|old| old.was.number == Some(*number) && old.text == fact.text)
        };
        let own = fact.number.filter(|number| !self.used_numbers.contains(number) && returns(number));
        let number = own.unwrap_or(self.next_number);
        self.next_number = self.next_number.max(number.saturating_add(1));
        (self.part == Part::Decisions).then_some(number)
    }
}

fn three_way<'a, T: PartialEq>(base: &T, ours: &'a T, theirs: &'a T) -> Option<&'a T> {
    if theirs == base || theirs == ours { Some(ours) } else { (ours == base).then_some(theirs) }
}

/// The item's own lines, markup and comments included, if they can be written in `form`.
fn in_form(item: &ListLine, source: &str, form: &Form, number: Option<u32>) -> Option<String> {
    let lines = item.lines(source, number);
    match (&item.form, form) {
        (Form::Bullet(own), Form::Bullet(wanted)) => {
            let indent = " ".repeat(wanted.len().saturating_sub(own.len()));
            Some(format!("{wanted}{}\n", lines[own.len()..].trim_end().replace('\n', &format!("\n{indent}"))))
        }
        (own, wanted) => (own == wanted).then_some(lines),
    }
}
