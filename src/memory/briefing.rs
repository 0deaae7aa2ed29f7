//! The briefing: a brain as Markdown for the start of a session, cut to a budget by usefulness.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::episode::Episode;
use super::load::Model;
use crate::document::fact::NO_STEPS;
use crate::document::session::{PLAIN_RETROSPECTIVE, pattern_mark};
use crate::document::{Fact, Format, Part, Session};
use crate::git;
use crate::project::Project;
use crate::text::mentions::{mentioned_paths, names_file};
use crate::text::normalize::key;
use crate::text::{count, excerpt};
use crate::workspace::changes;

const EPISODES: usize = 3;

/// What the reader is working on.
#[derive(Default)]
pub struct Focus {
    pub branch: Option<String>,
    pub task: Option<String>,
}

impl Focus {
    pub fn of(project: &Project, task: Option<String>) -> Self {
        let branch = git::current_branch(&project.workspace.root);
        Self { task: task.or_else(|| git::task_of(branch.as_ref()?)), branch }
    }

    fn closeness(&self, session: &Session) -> u8 {
        let same = |ours: &Option<String>, theirs: &Option<String>| {
            ours.as_ref().zip(theirs.as_ref()).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b))
        };
        let on_trunk = matches!(self.branch.as_deref(), Some("main" | "master"));
        2 * u8::from(same(&self.task, &session.details.task))
            + u8::from(!on_trunk && same(&self.branch, &session.details.branch))
    }
}

/// What stays under a budget, most useful first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Core,
    Pinned,
    LastSession,
    AboutChangedFiles,
    Newest,
    Extra,
}

struct Line<'a> {
    section: usize,
    rank: Rank,
    noun: &'static str,
    text: String,
    /// The item, for ranking it by age and by the files it names.
    fact: Option<&'a Fact>,
    /// How many newer items its section has.
    age: usize,
}

#[derive(Default)]
struct Briefing<'a> {
    headings: Vec<String>,
    lines: Vec<Line<'a>>,
}

/// `budget` is in characters.
pub fn render(project: &Project, model: &Model, focus: &Focus, budget: Option<usize>) -> String {
    fit(project, model, focus, budget.unwrap_or(usize::MAX), |text| text.chars().count())
}

/// For readers whose limit is in tokens, which follow bytes more closely than characters.
pub fn render_in_bytes(project: &Project, model: &Model, focus: &Focus, budget: usize) -> String {
    fit(project, model, focus, budget, str::len)
}

fn fit(project: &Project, model: &Model, focus: &Focus, budget: usize, size: fn(&str) -> usize) -> String {
    let mut briefing = Briefing::of(model, focus);
    let whole = briefing.text(&vec![true; briefing.lines.len()]);
    if size(&whole) <= budget {
        return whole;
    }
    briefing.rank_items(model, &changes::on_branch(&project.workspace));
    briefing.within(budget, size)
}

impl<'a> Briefing<'a> {
    fn of(model: &'a Model, focus: &Focus) -> Self {
        let mut briefing = Self::default();
        briefing.open(format!("# {} — Project Brain", model.name));
        let updated = model.last_updated.map(|date| format!("Last updated: {date} | ")).unwrap_or_default();
        let pending = if model.pending > 0 { format!(" ({} pending)", model.pending) } else { String::new() };
        briefing.add(Rank::Core, "line", format!("{updated}Sessions: {}{pending}", model.session_count));
        for (part, facts) in [(Part::Identity, &model.identity), (Part::State, &model.state)] {
            briefing.open(format!("## {}", part.title()));
            for fact in facts.iter().filter(|fact| !fact.detail.is_empty()) {
                briefing.add(Rank::Core, "field", bullet(&format!("{}: {}", fact.text, fact.detail)));
            }
        }
        briefing.open("## Next Steps".into());
        for (number, step) in (1..).zip(&model.next_steps) {
            briefing.add(Rank::Core, "next step", format!("{number}. {}", step.sentence().replace('\n', "\n   ")));
        }
        if model.next_steps.is_empty() && model.format == Some(Format::V2) {
            briefing.add(Rank::Extra, "line", NO_STEPS.into());
        }
        briefing.add_sessions(model, focus);
        for (part, facts) in Part::KNOWLEDGE.into_iter().zip(&model.knowledge) {
            briefing.open(format!("## {}", part.title()));
            for (age, fact) in (0..facts.len()).rev().zip(facts) {
                let rank = if fact.pinned { Rank::Pinned } else { Rank::Newest };
                briefing.lines.push(Line {
                    section: briefing.headings.len() - 1,
                    rank,
                    noun: part.noun(),
                    text: bullet(&fact.sentence()),
                    fact: Some(fact),
                    age,
                });
            }
        }
        briefing.open("## Key Files".into());
        for file in model.key_files.iter().filter(|file| !file.removed) {
            briefing.add(Rank::Extra, "key file", bullet(&file.sentence()));
        }
        for (title, text) in &model.other_sections {
            briefing.open(format!("## {title}"));
            for paragraph in text.split("\n\n").filter(|paragraph| !paragraph.trim().is_empty()) {
                briefing.add(Rank::Extra, "paragraph", format!("{paragraph}\n"));
            }
        }
        briefing
    }

    fn open(&mut self, heading: String) {
        self.headings.push(heading.replace('\n', " "));
    }

    fn add(&mut self, rank: Rank, noun: &'static str, text: String) {
        self.lines.push(Line { section: self.headings.len() - 1, rank, noun, text, fact: None, age: 0 });
    }

    /// The last session and the most relevant episodes, without the items that were retired since.
    fn add_sessions(&mut self, model: &Model, focus: &Focus) {
        let live: HashSet<String> = if model.retired.is_empty() {
            HashSet::new()
        } else {
            model.live().map(|(_, fact)| key(&fact.text)).collect()
        };
        let retired: HashSet<String> =
            model.retired.iter().map(|old| key(&old.text)).filter(|key| !live.contains(key)).collect();
        let current = |session: &Session| {
            let mut session = session.clone();
            for facts in [&mut session.decisions, &mut session.discoveries, &mut session.gotchas] {
                facts.retain(|fact| retired.is_empty() || !retired.contains(&key(&fact.text)));
            }
            session
        };
        let mut sessions: Vec<&Session> = model.sessions.iter().collect();
        sessions.sort_by_key(|session| std::cmp::Reverse(focus.closeness(session)));
        let Some(last) = sessions.first().map(|session| current(session)) else { return };
        let place = last
            .details
            .branch
            .as_ref()
            .filter(|_| !std::ptr::eq(sessions[0], &model.sessions[0]))
            .map(|branch| format!(" on {branch}"));
        let date = last.date.map(|date| format!(" — {date}")).unwrap_or_default();
        self.open(format!("## Last Session{}{date}", place.unwrap_or_default()));
        self.add(
            Rank::LastSession,
            "summary",
            if last.summary.is_empty() { excerpt(&last.notes, 600) } else { last.summary.replace('\n', "\n    ") },
        );
        for (label, facts) in [
            ("Decided", &last.decisions),
            ("Discovered", &last.discoveries),
            ("Progress", &last.progress),
            ("Still open", &last.still_open),
        ] {
            for fact in facts {
                self.add(Rank::LastSession, "session detail", bullet(&format!("{label}: {}", fact.text)));
            }
        }
        if !last.files.is_empty() {
            let paths: Vec<&str> = last.files.iter().map(|file| file.text.as_str()).collect();
            self.add(
                Rank::LastSession,
                "session detail",
                bullet(&format!("Files: {}", excerpt(&paths.join(", "), 300))),
            );
        }
        if !["", PLAIN_RETROSPECTIVE].contains(&last.retrospective.as_str()) {
            self.add(Rank::LastSession, "session detail", bullet(&format!("Retrospective: {}", last.retrospective)));
        }
        self.open("## Earlier Episodes".into());
        for episode in sessions[1..].iter().filter_map(|session| Episode::of(&current(session))).take(EPISODES) {
            let date = episode.date.map(|date| format!("{date}: ")).unwrap_or_default();
            self.add(
                Rank::Extra,
                "episode",
                bullet(&format!("{date}{} — {}", excerpt(&episode.title, 80), excerpt(&episode.summary, 240))),
            );
        }
    }

    /// Lifts the items that name a changed file or came from a session that changed one, and dates the rest.
    fn rank_items(&mut self, model: &Model, changed: &BTreeSet<String>) {
        let touches = |session: &Session| session.files.iter().any(|file| changed.contains(&file.text));
        let sessions = model.sessions.iter().enumerate().rev();
        let origins: HashMap<String, (usize, bool)> = sessions
            .flat_map(|(age, session)| session.recorded_marks().map(move |mark| (mark, (age, touches(session)))))
            .collect();
        for line in self.lines.iter_mut().filter(|line| line.rank == Rank::Newest) {
            let origin = line.fact.and_then(|fact| origins.get(&pattern_mark(&fact.text)));
            let named = mentioned_paths(&line.text).next().is_some()
                && changed.iter().take(500).any(|path| names_file(&line.text, path));
            if named || origin.is_some_and(|(_, touched)| *touched) {
                line.rank = Rank::AboutChangedFiles;
            }
            let sessions_ago = if named { 0 } else { 1 + origin.map_or(model.sessions.len(), |(age, _)| *age) };
            line.age += sessions_ago << 20;
        }
    }

    fn text(&self, kept: &[bool]) -> String {
        let mut text = String::new();
        let mut section = None;
        for (line, _) in self.lines.iter().zip(kept).filter(|(_, kept)| **kept) {
            if section.replace(line.section) != Some(line.section) {
                let gap = if text.is_empty() || text.ends_with("\n\n") { "" } else { "\n" };
                text.extend([gap, &self.headings[line.section], "\n"]);
            }
            text.extend([&line.text, "\n"]);
        }
        text
    }

    fn within(mut self, budget: usize, size: fn(&str) -> usize) -> String {
        let mut kept = vec![false; self.lines.len()];
        let longest = self.omissions(&kept);
        let brief = size(&longest) * 5 > budget;
        let footer = |briefing: &Self, kept: &[bool]| match brief {
            true => format!("\n{} left out; see `brain load`.\n", kept.iter().filter(|kept| !**kept).count()),
            false => briefing.omissions(kept),
        };
        let mut room = budget.saturating_sub(size(&footer(&self, &kept)));
        let mut order: Vec<usize> = (0..self.lines.len()).collect();
        order.sort_by_key(|at| (self.lines[*at].rank, self.lines[*at].age));
        let mut opened = HashSet::new();
        for at in order {
            let line = &mut self.lines[at];
            let heading = if opened.contains(&line.section) { 0 } else { size(&self.headings[line.section]) + 2 };
            // One long line must not crowd out the rest of what matters most.
            let most = room.saturating_sub(heading + 2).min((budget / 4).max(200));
            if line.rank <= Rank::LastSession && size(&line.text) > most + 1 && most >= 80 {
                line.text = excerpt(&line.text, most * line.text.chars().count() / size(&line.text));
            }
            if let Some(left) = room.checked_sub(heading + size(&line.text) + 1) {
                (room, kept[at]) = (left, true);
                opened.insert(line.section);
            }
        }
        let mut text = self.text(&kept) + &footer(&self, &kept);
        while size(&text) > budget {
            text.pop();
        }
        text
    }

    fn omissions(&self, kept: &[bool]) -> String {
        let mut left_out: BTreeMap<&str, usize> = BTreeMap::new();
        for (line, _) in self.lines.iter().zip(kept).filter(|(_, kept)| !**kept) {
            let is_item = line.fact.is_some() || ["next step", "episode"].contains(&line.noun);
            *left_out.entry(if is_item { line.noun } else { "other line" }).or_default() += 1;
        }
        let counts: Vec<String> = left_out.into_iter().map(|(noun, number)| count(number, noun)).collect();
        let what = if counts.is_empty() { "the ends of long lines".into() } else { counts.join(", ") };
        format!("\nLeft out to fit: {what}. Run `brain load` for everything, or `brain search QUERY`.\n")
    }
}

fn bullet(text: &str) -> String {
    format!("- {}", text.replace('\n', "\n      "))
}
