//! Cuts a briefing to a budget, keeping its most useful lines.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::worth::Worth;
use crate::document::Item;
use crate::text::{count, excerpt};

/// The list of topics takes one part in this many of the budget, and no more than [`LONGEST_TOPICS`].
const TOPICS_SHARE: usize = 10;
const LONGEST_TOPICS: usize = 250;
const TOPICS_OPENING: &str = "Topics left out: ";
/// The footer lists what was left out only if that takes at most one part in this many of the budget.
const FOOTER_SHARE: usize = 5;
/// One long line must not crowd out the rest. It gets one part in this many, but is allowed [`ALWAYS_ALLOWED`].
const LINE_SHARE: usize = 4;
const ALWAYS_ALLOWED: usize = 200;
/// A line cut shorter than this says too little, and is left out instead.
const SHORTEST_CUT: usize = 80;

/// What stays under a budget, most useful first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Core,
    Pinned,
    LastSession,
    /// Their steps and their Work In Progress.
    Teammates,
    /// It binds the whole project.
    Rule,
    AboutChangedFiles,
    Useful,
    #[default]
    Other,
    Outdated,
    Extra,
}

impl Rank {
    /// At first a rank gets only one part in this many of the room that is left, so that none crowds out the next.
    fn share(self) -> usize {
        match self {
            Rank::Teammates => 5,
            Rank::Pinned | Rank::Core | Rank::LastSession | Rank::Other | Rank::Outdated | Rank::Extra => 1,
            Rank::Rule | Rank::AboutChangedFiles | Rank::Useful => 2,
        }
    }
}

pub struct Line<'a> {
    /// The index of its heading.
    section: usize,
    worth: Worth,
    /// What the footer calls it if it is left out.
    noun: &'static str,
    text: String,
    item: Option<&'a Item>,
    is_kept: bool,
}

impl<'a> Line<'a> {
    pub fn new(rank: Rank, text: String) -> Self {
        Self { section: 0, worth: Worth::of_rank(rank), noun: "other line", text, item: None, is_kept: true }
    }

    pub fn counted_as(self, noun: &'static str) -> Self {
        Self { noun, ..self }
    }

    pub fn of_item(self, item: &'a Item) -> Self {
        Self { item: Some(item), ..self }
    }
}

#[derive(Default)]
pub struct Briefing<'a> {
    headings: Vec<String>,
    lines: Vec<Line<'a>>,
}

impl<'a> Briefing<'a> {
    /// Starts a section. Its heading is printed only above a line, and may be empty.
    pub fn open(&mut self, heading: &str) {
        self.headings.push(heading.replace('\n', " "));
    }

    pub fn add(&mut self, line: Line<'a>) {
        self.lines.push(Line { section: self.headings.len() - 1, ..line });
    }

    /// Gives each ordinary item the worth that `worths` has for its text.
    pub fn rank_items(&mut self, worths: &HashMap<&str, Worth>) {
        for line in self.lines.iter_mut().filter(|line| line.worth.rank == Rank::Other) {
            line.worth = line.item.and_then(|item| worths.get(item.text.as_str())).copied().unwrap_or(line.worth);
        }
    }

    /// The items whose lines are kept.
    pub fn kept_items(&self) -> impl Iterator<Item = &'a Item> {
        self.lines.iter().filter(|line| line.is_kept).filter_map(|line| line.item)
    }

    /// The lines that are kept, which at first are all.
    pub fn whole(&self) -> String {
        let mut text = String::new();
        let mut section = None;
        for line in self.lines.iter().filter(|line| line.is_kept) {
            if section.replace(line.section) != Some(line.section) {
                let gap = if text.is_empty() || text.ends_with("\n\n") { "" } else { "\n" };
                let heading = &self.headings[line.section];
                text.extend([gap, heading, if heading.is_empty() { "" } else { "\n" }]);
            }
            text.extend([&line.text, "\n"]);
        }
        text
    }

    /// Sets room aside for the longest footer that could be needed, then fills the rest. `size` measures a text, and
    /// `topics_of` says what some items are about.
    pub fn within(
        &mut self,
        budget: usize,
        size: fn(&str) -> usize,
        topics_of: impl Fn(&[&Item]) -> Vec<String>,
    ) -> String {
        for line in &mut self.lines {
            line.is_kept = false;
        }
        let has_room_for_list = size(&self.full_footer()) * FOOTER_SHARE <= budget;
        let footer = if has_room_for_list { Self::full_footer } else { Self::short_footer };
        let has_items = self.lines.iter().any(|line| line.item.is_some());
        let longest_line = (budget / LINE_SHARE).max(ALWAYS_ALLOWED);
        let room = budget.saturating_sub(size(&footer(self)));
        let for_topics = if has_room_for_list && has_items { (budget / TOPICS_SHARE).min(LONGEST_TOPICS) } else { 0 };
        let for_topics = for_topics.min(room.saturating_sub(self.size_of_essentials(size)));
        self.keep_most_useful(room - for_topics, longest_line, size);
        let left_out: Vec<&Item> =
            self.lines.iter().filter(|line| !line.is_kept).filter_map(|line| line.item).collect();
        let mut text = self.whole() + &footer(self) + &topics_line(topics_of(&left_out), for_topics, size);
        // A tiny budget does not even hold the footer.
        while size(&text) > budget {
            text.pop();
        }
        text
    }

    /// Of the core and the pinned items with their headings, which go before the topics.
    fn size_of_essentials(&self, size: fn(&str) -> usize) -> usize {
        let lines = self.lines.iter().filter(|line| line.worth.rank <= Rank::Pinned);
        let sections: HashSet<usize> = lines.clone().map(|line| line.section).collect();
        let headings: usize = sections.iter().map(|section| size(&self.headings[*section]) + 2).sum();
        headings + lines.map(|line| size(&line.text) + 1).sum::<usize>()
    }

    /// Goes through the lines by worth, and keeps each that still fits together with its heading.
    fn keep_most_useful(&mut self, room: usize, longest_line: usize, size: fn(&str) -> usize) {
        let all_items_are_huge =
            self.lines.iter().all(|line| line.item.is_none() || size(&line.text) > huge(longest_line));
        let mut by_worth: Vec<&mut Line> = self.lines.iter_mut().collect();
        by_worth.sort_by_key(|line| line.worth);
        let mut shelf =
            Shelf { headings: &self.headings, opened: HashSet::new(), room, longest_line, all_items_are_huge, size };
        for lines in by_worth.chunk_by_mut(|first, second| first.worth.rank == second.worth.rank) {
            let rank = lines[0].worth.rank;
            if rank < Rank::Other {
                let spared = shelf.room - shelf.room / rank.share();
                lines.iter_mut().for_each(|line| shelf.keep_if_it_fits(line, spared));
            }
        }
        // What is left of teammates' plans is worth less than any item.
        by_worth.sort_by_key(|line| if line.worth.rank == Rank::Teammates { Rank::Outdated } else { line.worth.rank });
        for line in by_worth.into_iter().filter(|line| !line.is_kept) {
            shelf.keep_if_it_fits(line, 0);
        }
    }

    fn short_footer(&self) -> String {
        format!("\n{} left out; see `brain load`.\n", self.lines.iter().filter(|line| !line.is_kept).count())
    }

    fn full_footer(&self) -> String {
        let mut left_out: BTreeMap<&str, usize> = BTreeMap::new();
        for line in self.lines.iter().filter(|line| !line.is_kept) {
            *left_out.entry(line.noun).or_default() += 1;
        }
        let counts: Vec<String> = left_out.into_iter().map(|(noun, number)| count(number, noun)).collect();
        let what = if counts.is_empty() { "the ends of long lines".into() } else { counts.join(", ") };
        format!("\nLeft out to fit: {what}. Run `brain load` for everything, or `brain search QUERY`.\n")
    }
}

/// The room that a briefing has left.
struct Shelf<'a> {
    headings: &'a [String],
    /// The sections whose headings are paid for.
    opened: HashSet<usize>,
    room: usize,
    longest_line: usize,
    all_items_are_huge: bool,
    size: fn(&str) -> usize,
}

impl Shelf<'_> {
    /// `spared` of the room has to stay free.
    fn keep_if_it_fits(&mut self, line: &mut Line, spared: usize) {
        let size = self.size;
        let room = self.room.saturating_sub(spared);
        // A heading has a line break on either side.
        let heading = if self.opened.contains(&line.section) { 0 } else { size(&self.headings[line.section]) + 2 };
        // A cut line gains an ellipsis and a line break.
        let allowed = room.saturating_sub(heading + 2).min(self.longest_line);
        // One huge paragraph may be all that a brain has.
        let is_huge =
            (line.worth.rank == Rank::Extra || self.all_items_are_huge) && size(&line.text) > huge(self.longest_line);
        let may_be_cut = line.worth.rank <= Rank::LastSession || is_huge;
        if may_be_cut && size(&line.text) > allowed + 1 && allowed >= SHORTEST_CUT {
            line.text = excerpt(&line.text, allowed * line.text.chars().count() / size(&line.text));
        }
        let needed = heading + size(&line.text) + 1;
        if needed <= room {
            self.room -= needed;
            line.is_kept = true;
            self.opened.insert(line.section);
        }
    }
}

/// A line is huge if it would take half of the budget.
fn huge(longest_line: usize) -> usize {
    longest_line * LINE_SHARE / 2
}

/// As many of `topics` as fit in `room`.
fn topics_line(mut topics: Vec<String>, room: usize, size: fn(&str) -> usize) -> String {
    while !topics.is_empty() {
        let line = format!("{TOPICS_OPENING}{}.\n", topics.join(", "));
        if size(&line) <= room {
            return line;
        }
        topics.pop();
    }
    String::new()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn briefing() -> Briefing<'static> {
        let mut briefing = Briefing::default();
        briefing.open("## Items");
        for (rank, letter) in [(Rank::Outdated, "o"), (Rank::Other, "n"), (Rank::Pinned, "p")] {
            briefing.add(Line::new(rank, letter.repeat(100)));
        }
        briefing
    }

    #[test]
    fn lines_go_by_rank_and_those_that_stay_keep_their_order() {
        let text = briefing().within(260, str::len, |_| Vec::new());
        let initials: String = text.lines().filter_map(|line| line.chars().next()).collect();
        assert_eq!(initials, "#np1", "{text}");
    }

    #[test]
    fn no_budget_is_ever_exceeded() {
        for budget in 0..400 {
            assert!(briefing().within(budget, str::len, |_| Vec::new()).len() <= budget, "{budget}");
        }
    }
}
