//! Cuts a briefing to a budget, keeping its most useful lines.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use crate::document::Item;
use crate::document::session::text_hash;
use crate::memory::model::BrainModel;
use crate::text::mentions::{mentioned_paths, names_file};
use crate::text::{count, excerpt};

/// Each item that names a path is compared with this many changed files at most, to stay quick on a huge branch.
const MOST_CHANGED_FILES: usize = 500;
/// The footer lists what was left out only if that takes at most one part in this many of the budget.
const FOOTER_SHARE: usize = 5;
/// One long line must not crowd out the rest. It gets one part in this many, but is allowed [`ALWAYS_ALLOWED`].
const LINE_SHARE: usize = 4;
const ALWAYS_ALLOWED: usize = 200;
/// A line cut shorter than this says too little, and is left out instead.
const SHORTEST_CUT: usize = 80;

/// What stays under a budget, most useful first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Core,
    Pinned,
    LastSession,
    AboutChangedFiles,
    Newest,
    Outdated,
    Extra,
}

/// Among lines of one rank, the youngest stay.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Age {
    sessions_ago: usize,
    /// In its own section.
    newer_items: usize,
}

pub struct Line<'a> {
    /// The index of its heading.
    section: usize,
    rank: Rank,
    /// What the footer calls it if it is left out.
    noun: &'static str,
    text: String,
    item: Option<&'a Item>,
    age: Age,
    is_kept: bool,
}

impl<'a> Line<'a> {
    pub fn new(rank: Rank, text: String) -> Self {
        Self { section: 0, rank, noun: "other line", text, item: None, age: Age::default(), is_kept: true }
    }

    pub fn counted_as(self, noun: &'static str) -> Self {
        Self { noun, ..self }
    }

    pub fn of_item(self, item: &'a Item, newer_items: usize) -> Self {
        Self { item: Some(item), age: Age { sessions_ago: 0, newer_items }, ..self }
    }
}

/// The session that last recorded an item.
struct Recording {
    newer_sessions: usize,
    touched_changed_file: bool,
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

    /// Lifts the items that name a changed file or came from a session that changed one, and dates them all.
    pub fn rank_items(&mut self, model: &BrainModel, changed: &BTreeSet<String>) {
        let mut recordings = HashMap::new();
        for (newer_sessions, session) in model.sessions.iter().enumerate().rev() {
            let touched_changed_file = session.files.iter().any(|file| changed.contains(&file.path));
            for mark in session.recorded_hashes() {
                recordings.insert(mark, Recording { newer_sessions, touched_changed_file });
            }
        }
        for line in self.lines.iter_mut().filter(|line| line.rank == Rank::Newest) {
            let recording = line.item.and_then(|item| recordings.get(&text_hash(&item.text)));
            let names_changed_file = mentioned_paths(&line.text).next().is_some()
                && changed.iter().take(MOST_CHANGED_FILES).any(|path| names_file(&line.text, path));
            if names_changed_file || recording.is_some_and(|recording| recording.touched_changed_file) {
                line.rank = Rank::AboutChangedFiles;
            }
            if !names_changed_file {
                line.age.sessions_ago = 1 + recording.map_or(model.sessions.len(), |own| own.newer_sessions);
            }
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

    /// Sets room aside for the longest footer that could be needed, then fills the rest. `size` measures a text.
    pub fn within(&mut self, budget: usize, size: fn(&str) -> usize) -> String {
        for line in &mut self.lines {
            line.is_kept = false;
        }
        let has_room_for_list = size(&self.full_footer()) * FOOTER_SHARE <= budget;
        let footer = if has_room_for_list { Self::full_footer } else { Self::short_footer };
        let longest_line = (budget / LINE_SHARE).max(ALWAYS_ALLOWED);
        self.keep_most_useful(budget.saturating_sub(size(&footer(self))), longest_line, size);
        let mut text = self.whole() + &footer(self);
        // A tiny budget does not even hold the footer.
        while size(&text) > budget {
            text.pop();
        }
        text
    }

    /// Goes through the lines by rank and age, and keeps each that still fits together with its heading.
    fn keep_most_useful(&mut self, mut room: usize, longest_line: usize, size: fn(&str) -> usize) {
        let huge = longest_line * LINE_SHARE / 2;
        let all_items_are_huge = self.lines.iter().all(|line| line.item.is_none() || size(&line.text) > huge);
        let mut by_use: Vec<&mut Line> = self.lines.iter_mut().collect();
        by_use.sort_by_key(|line| (line.rank, line.age));
        let mut opened = HashSet::new();
        for line in by_use {
            // A heading has a line break on either side.
            let heading = if opened.contains(&line.section) { 0 } else { size(&self.headings[line.section]) + 2 };
            // A cut line gains an ellipsis and a line break.
            let allowed = room.saturating_sub(heading + 2).min(longest_line);
            // One huge paragraph may be all that a brain has.
            let is_huge = (line.rank == Rank::Extra || all_items_are_huge) && size(&line.text) > huge;
            if (line.rank <= Rank::LastSession || is_huge) && size(&line.text) > allowed + 1 && allowed >= SHORTEST_CUT
            {
                line.text = excerpt(&line.text, allowed * line.text.chars().count() / size(&line.text));
            }
            if let Some(left) = room.checked_sub(heading + size(&line.text) + 1) {
                room = left;
                line.is_kept = true;
                opened.insert(line.section);
            }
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

#[cfg(test)]
mod tests {
    use super::*;

    fn briefing() -> Briefing<'static> {
        let mut briefing = Briefing::default();
        briefing.open("## Items");
        for (rank, letter) in [(Rank::Outdated, "o"), (Rank::Newest, "n"), (Rank::Pinned, "p")] {
            briefing.add(Line::new(rank, letter.repeat(100)));
        }
        briefing
    }

    #[test]
    fn lines_go_by_rank_and_those_that_stay_keep_their_order() {
        let text = briefing().within(260, str::len);
        let initials: String = text.lines().filter_map(|line| line.chars().next()).collect();
        assert_eq!(initials, "#np1", "{text}");
    }

    #[test]
    fn no_budget_is_ever_exceeded() {
        for budget in 0..400 {
            assert!(briefing().within(budget, str::len).len() <= budget, "{budget}");
        }
    }
}
