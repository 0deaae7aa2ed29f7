//! Amends items and steps in place.
//!
//! An amendment in a pending file may be applied long after it was made. By then a teammate may have reworded,
//! retired or deleted its item, so a rewording leaves a `formerly` mark by which the item is found again, and words
//! that have no place among the live items go to Retired.

use std::collections::HashMap;

use super::lists::Existing;
use super::{Lists, Mode};
use crate::document::change::Change;
use crate::document::list::wording::has_detail;
use crate::document::merge::parts;
use crate::document::{
    Amended, Amendment, Document, Extras, Item, ItemKind, Marks, Part, Retirement, Wording, scaffold, splice,
};
use crate::text::normalize::key;
use crate::text::{quoted, short_hash};

/// Live lines come first, as an amendment takes the first line that once had its text.
const SEARCHED_PARTS: [Part; 5] = [Part::Decisions, Part::Patterns, Part::Gotchas, Part::Steps, Part::Retired];
/// An id only has to differ from those of the other amendments to one brain.
const ID_LENGTH: usize = 8;

/// An amendment that did not go as its author meant.
#[derive(Debug, PartialEq, Eq)]
pub struct Mishap {
    /// The text that the amendment names.
    pub text: String,
    /// What happened, as a sentence.
    pub message: String,
}

/// The text after the amendments of `change`.
pub fn apply(document: &Document, change: &Change, mode: Mode) -> String {
    let mut lists = Lists::new(document);
    let Amending { lines, set_aside, .. } = Amending::run(&lists, change, mode);
    for line in lines {
        if line.is_removed {
            lists.remove(line.existing);
        } else {
            lists.amend(line.existing, line.wording);
        }
    }
    let amended = splice::apply(document.text, lists.into_splices());
    if set_aside.is_empty() { amended } else { with_retirements(amended, &set_aside) }
}

/// What would go amiss if the pending `change` were applied to `document`.
pub fn mishaps(document: &Document, change: &Change) -> Vec<Mishap> {
    if change.amendments.is_empty() {
        return Vec::new();
    }
    Amending::run(&Lists::new(document), change, Mode::Replay).mishaps
}

fn with_retirements(text: String, retirements: &[Retirement]) -> String {
    let text = scaffold::with_sections(&Document::parse(&text), &[Part::Retired]).unwrap_or(text);
    let document = Document::parse(&text);
    let mut lists = Lists::new(&document);
    for retirement in retirements {
        lists.append(Part::Retired, retirement.wording());
    }
    splice::apply(&text, lists.into_splices())
}

/// The marks of a live line after `amendment`. A name stays accepted only in the words that it was accepted in.
fn amended_marks(wording: &Wording, amendment: &Amendment) -> Marks {
    let changes_text = amendment.new_text.as_ref().is_some_and(|new| *new != wording.text);
    let changes_reason = amendment.new_reason.as_ref().is_some_and(|new| *new != wording.detail);
    let mut marks =
        if changes_text || changes_reason { wording.marks.without_accepted_names() } else { wording.marks.clone() };
    let is_about_former_text = amendment.new_text.is_none() && key(&amendment.text) != key(&wording.text);
    if is_about_former_text {
        marks.update_with(&amendment.added_marks.without_accepted_names());
    } else {
        marks.update_with(&amendment.added_marks);
    }
    marks
}

/// A line, as the amendments so far have left it.
struct Line<'a> {
    existing: Existing<'a>,
    part: Part,
    wording: Wording,
    is_removed: bool,
}

impl Line<'_> {
    fn sort(&self) -> Amended {
        if self.part == Part::Steps { Amended::Step } else { Amended::Item }
    }

    fn retirement(&self) -> Retirement {
        let said = match ItemKind::of(self.part) {
            Some(kind) => Retirement::of_item(&Item::of(kind, &self.wording)),
            None => Retirement { text: self.wording.text.clone(), ..Retirement::default() },
        };
        Retirement { marks: self.wording.marks.clone(), ..said }
    }
}

struct Amending<'a> {
    change: &'a Change,
    lines: Vec<Line<'a>>,
    /// By key, the lines that have it now.
    by_key: HashMap<String, Vec<usize>>,
    /// Wordings that are to go under Retired.
    set_aside: Vec<Retirement>,
    mishaps: Vec<Mishap>,
}

impl<'a> Amending<'a> {
    fn run(lists: &Lists<'a>, change: &'a Change, mode: Mode) -> Self {
        let mut amending =
            Self { change, lines: Vec::new(), by_key: HashMap::new(), set_aside: Vec::new(), mishaps: Vec::new() };
        for part in SEARCHED_PARTS {
            for existing in lists.lines(part) {
                amending.by_key.entry(key(&existing.wording.text)).or_default().push(amending.lines.len());
                amending.lines.push(Line { existing, part, wording: existing.wording.clone(), is_removed: false });
            }
        }
        // A pending file without an entry leaves no id in the log, so it may come back after it was folded.
        let may_come_back = mode == Mode::Replay && !change.has_entry();
        for amendment in &change.amendments {
            if may_come_back && amendment.overwrites() {
                amending.make_once(amendment);
            } else {
                amending.make(amendment);
            }
        }
        amending
    }

    /// Leaves a mark, so that the amendment is not made a second time over what was changed since.
    fn make_once(&mut self, amendment: &Amendment) {
        let moment = self.change.session.time().map(|time| time.timestamp()).unwrap_or_default();
        let id = short_hash(format!("{moment} {}", key(&amendment.markdown())), ID_LENGTH);
        if !self.lines.iter().any(|line| line.wording.marks.has_folded(&id)) {
            let mut marked = amendment.clone();
            marked.added_marks.add_all(&Marks::of_folded(&id));
            self.make(&marked);
        }
    }

    fn make(&mut self, amendment: &Amendment) {
        let found = self.lines_meant_by(amendment);
        if found.is_empty() {
            self.make_in_vain(amendment);
        }
        for index in found {
            if self.lines[index].part == Part::Retired {
                self.make_on_retired(index, amendment);
            } else {
                self.make_on_live(index, amendment);
            }
        }
    }

    /// The live lines of the amendment's sort that have its text. Failing that, one that had the text before a
    /// rewording, or the retired one.
    fn lines_meant_by(&self, amendment: &Amendment) -> Vec<usize> {
        let same_text = self.by_key.get(&key(&amendment.text)).into_iter().flatten().copied();
        let same = same_text.filter(|at| self.lines[*at].sort() == amendment.amended);
        let (retired, live): (Vec<usize>, Vec<usize>) = same.partition(|at| self.lines[*at].part == Part::Retired);
        if !live.is_empty() {
            return live;
        }
        let had_it = |line: &Line| {
            !line.is_removed && line.sort() == amendment.amended && line.wording.marks.had_text(&amendment.text)
        };
        Vec::from_iter(self.lines.iter().position(had_it).or(retired.last().copied()))
    }

    fn make_on_live(&mut self, index: usize, amendment: &Amendment) {
        let line = &mut self.lines[index];
        let before = line.retirement();
        line.wording.pinned = amendment.pinned.unwrap_or(line.wording.pinned);
        line.wording.marks = amended_marks(&line.wording, amendment);
        if let Some(reason) = amendment.new_reason.as_ref().filter(|_| has_detail(line.part)) {
            let present = &line.wording.detail;
            let was_changed_since = amendment.old_reason.as_ref().is_some_and(|old| old != present);
            line.wording.detail = if was_changed_since { parts::united(present, reason) } else { reason.clone() };
        }
        let Some(new_text) = &amendment.new_text else { return };
        let was_reworded_since = ![key(&amendment.text), key(new_text)].contains(&key(&before.text));
        if was_reworded_since {
            let other = quoted(&before.text);
            self.report(amendment, &format!("was also reworded as {other}, which goes to Retired"));
            self.put_aside(Retirement {
                replaced_by: Some(new_text.clone()),
                reason: Some("reworded on two branches".into()),
                marks: Marks::default(),
                ..before
            });
        }
        self.reword(index, new_text);
    }

    /// Where another line of its sort has `new_text` already, that line takes this one in.
    fn reword(&mut self, index: usize, new_text: &str) {
        let old_key = key(&self.lines[index].wording.text);
        let new_key = key(new_text);
        let sort = self.lines[index].sort();
        let is_twin = |other: &usize| {
            let line = &self.lines[*other];
            let is_same_sort = line.part != Part::Retired && line.sort() == sort;
            // Of lines that were the same already, the first stays.
            is_same_sort && (old_key != new_key || *other < index)
        };
        let twin = self.by_key.get(&new_key).and_then(|same| same.iter().copied().find(is_twin));
        self.by_key.entry(old_key.clone()).or_default().retain(|other| *other != index);
        if let Some(twin) = twin {
            if sort == Amended::Item {
                let replaced_by = Some(self.lines[twin].wording.text.clone());
                self.put_aside(Retirement { replaced_by, ..self.lines[index].retirement() });
            }
            return self.take_in(twin, index);
        }
        let wording = &mut self.lines[index].wording;
        if old_key != new_key {
            wording.marks.add_all(&Marks::of_former_text(&wording.text));
        }
        new_text.clone_into(&mut wording.text);
        self.by_key.entry(new_key).or_default().push(index);
    }

    fn take_in(&mut self, staying: usize, leaving: usize) {
        self.lines[leaving].is_removed = true;
        let mut extras = Extras::of(&self.lines[staying].wording);
        extras.take_in(&Extras::of(&self.lines[leaving].wording), self.lines[staying].part);
        extras.put_on(&mut self.lines[staying].wording);
    }

    /// A retirement beats an amendment, as it beats an edit in a merge. New words and marks follow the item.
    fn make_on_retired(&mut self, index: usize, amendment: &Amendment) {
        let wording = &mut self.lines[index].wording;
        wording.marks.update_with(&amendment.added_marks);
        let mut retirement = Retirement::of(wording);
        if amendment.new_text.is_none() && amendment.new_reason.is_none() {
            return;
        }
        self.report(amendment, "was retired meanwhile, so its new wording goes to Retired too");
        retirement.was.rationale = amendment.new_reason.clone().or(retirement.was.rationale);
        self.put_aside(Retirement {
            text: amendment.new_text.clone().unwrap_or(retirement.text),
            reason: Some("reworded on one branch while another retired it".into()),
            was: retirement.was,
            ..Retirement::default()
        });
    }

    fn make_in_vain(&mut self, amendment: &Amendment) {
        let lack = match amendment.amended {
            Amended::Item => "no item has exactly that text",
            Amended::Step => "no step has exactly that text",
        };
        if amendment.new_text.is_none() && amendment.new_reason.is_none() {
            return self.report(amendment, &format!("is to be amended, but {lack}"));
        }
        self.report(amendment, &format!("is to be reworded, but {lack}, so the new words go to Retired"));
        let new_reason = amendment.new_reason.as_ref().map(|reason| format!(", for the reason: {reason}"));
        let old_text = &amendment.text;
        self.put_aside(Retirement {
            text: amendment.new_text.as_ref().unwrap_or(old_text).clone(),
            reason: Some(format!("rewords \"{old_text}\", which was not found{}", new_reason.unwrap_or_default())),
            marks: amendment.added_marks.clone(),
            ..Retirement::default()
        });
    }

    fn put_aside(&mut self, retirement: Retirement) {
        self.set_aside.push(Retirement { date: self.change.session.date, ..retirement });
    }

    fn report(&mut self, amendment: &Amendment, what_happened: &str) {
        let message = format!("{} {what_happened}", quoted(&amendment.text));
        self.mishaps.push(Mishap { text: amendment.text.clone(), message });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::update;

    const BRAIN: &str = "<!-- brain-format: v2.0 -->\n## Accumulated Context\n### Key Decisions\n\
        - Call parse_row — It is fast\n- Use cents <!-- pinned --> <!-- about: src --> — No rounding\n";

    fn pending(minute: u32, body: &str) -> Change {
        Change::from_pending(&format!("### Session — 2026-01-30 [SID: 20260130-10{minute:02}]\n\n{body}\n")).unwrap()
    }

    fn amend(minute: u32, line: &str) -> Change {
        pending(minute, &format!("**Amend**:\n- {line}"))
    }

    fn folded(text: &str, changes: &[Change]) -> String {
        let mut text = text.to_owned();
        for change in changes {
            text = update::apply(&Document::parse(&text), change, &[], Mode::Replay);
        }
        text
    }

    fn live(text: &str) -> Vec<Item> {
        Document::parse(text).live_items().collect()
    }

    fn retired(text: &str) -> Vec<String> {
        Document::parse(text).retired_texts().map(str::to_owned).collect()
    }

    #[test]
    fn an_amendment_or_retirement_follows_a_reworded_item() {
        let reworded = folded(BRAIN, &[amend(1, "Call parse_row — now: Call read_row")]);
        assert!(live(&folded(&reworded, &[amend(2, "Call parse_row — pin")]))[0].pinned);
        assert_eq!(retired(&folded(&reworded, &[pending(2, "**Retire**:\n- Call parse_row")])), ["Call read_row"]);
    }

    #[test]
    fn of_two_rewordings_the_later_is_live_and_the_earlier_is_retired() {
        let first = folded(BRAIN, &[amend(1, "Call parse_row — now: Call read_row — reason: A — was: It is fast")]);
        let second = [amend(2, "Call parse_row — now: Call load_row — reason: B — was: It is fast")];
        assert_eq!(mishaps(&Document::parse(&first), &second[0]).len(), 1);
        let both = folded(&first, &second);
        assert_eq!(live(&both)[0].text, "Call load_row");
        assert_eq!(live(&both)[0].reason, "A; B");
        assert_eq!(retired(&both), ["Call read_row"]);
    }

    #[test]
    fn a_rewording_onto_another_item_joins_the_two() {
        let text = folded(BRAIN, &[amend(1, "Use cents — now: call `parse_row`")]);
        let [item] = &live(&text)[..] else { panic!("{text}") };
        assert!(item.pinned && item.marks.about() == ["src"]);
        assert_eq!(item.reason, "It is fast; No rounding");
        assert_eq!(retired(&text), ["Use cents"]);
    }

    #[test]
    fn a_name_accepted_in_other_words_is_not_accepted_after_a_rewording() {
        let confirm = amend(1, "Call parse_row <!-- confirmed 2026-01-30: parse_row -->");
        let reword = amend(2, "Call parse_row — now: Call read_row");
        for changes in [[confirm.clone(), reword.clone()], [reword, confirm]] {
            let confirmed = live(&folded(BRAIN, &changes))[0].marks.confirmed().unwrap();
            assert!(confirmed.date.is_some() && confirmed.accepted.is_empty());
        }
    }

    #[test]
    fn a_file_that_comes_back_changes_nothing_whatever_happened_since() {
        let changes = [
            amend(1, "Call parse_row <!-- confirmed 2026-01-30 --> — now: Call read_row — reason: New — pin"),
            amend(2, "Call read_row — now: Call parse_row — reason: Newer — unpin"),
            amend(3, "Nothing like it — now: Something"),
            pending(4, "**Retire**:\n- Use cents"),
            amend(5, "Use cents <!-- about: lib --> — now: Use whole cents"),
        ];
        let text = folded(BRAIN, &changes);
        assert_eq!(retired(&text), ["Something", "Use cents", "Use whole cents"]);
        for change in changes {
            assert_eq!(folded(&text, &[change]), text);
        }
    }

    #[test]
    fn of_two_items_that_are_to_replace_each_other_one_stays() {
        let first = pending(1, "**Retire**:\n- Use cents — replaced by: Call parse_row");
        let second = pending(2, "**Retire**:\n- Call parse_row — replaced by: Use cents");
        assert_eq!(retired(&folded(BRAIN, &[first, second])), ["Use cents"]);
    }
}
