//! Codex keeps what it has learned of all projects in one file, `memories/MEMORY.md`:
//!
//! ```text
//! # Task Group: NAME
//! applies_to: cwd=FOLDER; reuse_rule=…
//! ## Task 1: …             the sessions that it was learned in, each with its `cwd=`
//! ## Reusable knowledge    bullets, each ending in the tasks that it came from
//! ```

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::NAME;
use crate::agents::memories::{Content, Located, MemoryLocator};
use crate::document::harvest::{PassedOver, Why};
use crate::document::outline::{self, Kind};
use crate::text::normalize::label;
use crate::text::{BOM, LineIndex};

const GROUP: &str = "task group";
const APPLIES_TO: &str = "applies to";

static TASK_TAG: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\s*\[Task (\d+)\]").expect("the pattern is fixed"));
/// What stands between two folders of a list.
static BETWEEN_FOLDERS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r",|\s(?:and|or|plus|with)\s|\s\(|\)$|cwd=").expect("the pattern is fixed"));

pub(super) fn locate(locator: &MemoryLocator) -> Located {
    let mut all = Located::default();
    for root in locator.roots.of(NAME) {
        all.add(Located::at(NAME, &root.join("memories/MEMORY.md"), Content::Notes));
    }
    all
}

/// The knowledge in the file that is about one project.
#[derive(Default)]
pub struct OwnPart {
    /// Each line is where it was, and the others are blank.
    pub text: String,
    /// It quotes nothing of another project.
    pub passed_over: Vec<PassedOver>,
    /// The lines of `text` that may have been learned in another project, in order.
    pub shared_lines: Vec<usize>,
}

struct Line<'a> {
    number: usize,
    text: &'a str,
    is_code: bool,
}

/// Where a note was learned.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Here,
    Elsewhere,
    Unknown,
}

/// Whether a text that was found somewhere else is a copy of Codex's file.
pub fn has_its_form(text: &str) -> bool {
    text.contains("cwd=") && lines_of(text).iter().any(|line| line.says_where() && line.text.contains("cwd="))
}

/// Keeps nothing that the text does not attribute to the project.
pub fn own_part(text: &str, is_ours: &dyn Fn(&str) -> bool) -> OwnPart {
    let mut own = OwnPart::default();
    for group in groups(&lines_of(text)) {
        let folders = group.iter().find(|line| line.says_where()).map(|line| folders_in(line.text)).unwrap_or_default();
        if folders.iter().any(|folder| is_ours(folder)) {
            own.add_group(group, !folders.iter().all(|folder| is_ours(folder)), is_ours);
            continue;
        }
        own.text += &"\n".repeat(group.len());
        if !folders.is_empty() {
            own.pass_over(Why::OtherProject, group[0].number);
        } else if group.iter().any(Line::has_words) {
            own.pass_over(Why::Unattributed, group[0].number);
        }
    }
    own
}

fn lines_of(text: &str) -> Vec<Line<'_>> {
    let text = text.trim_start_matches(BOM);
    let mut lines: Vec<Line> =
        (1..).zip(text.lines()).map(|(number, text)| Line { number, text, is_code: false }).collect();
    let index = LineIndex::new(text);
    for block in outline::blocks(text) {
        // A fence that was never closed must not hide the groups after it.
        let code = text[block.span.clone()].trim_end();
        if block.kind == Kind::Code && code.ends_with(['`', '~']) && !code.contains("\n# Task Group:") {
            for line in lines.iter_mut().skip(index.line(block.span.start) - 1).take(code.lines().count()) {
                line.is_code = true;
            }
        }
    }
    lines
}

/// A model writes the file, so a group may lack its heading. Then a second `applies_to` shows where it starts.
fn groups<'a>(lines: &'a [Line<'a>]) -> Vec<&'a [Line<'a>]> {
    let mut groups = Vec::new();
    let mut start = 0;
    let mut has_folders = false;
    for (index, line) in lines.iter().enumerate() {
        if line.opens_group() || (line.says_where() && has_folders) {
            groups.push(&lines[start..index]);
            start = index;
            has_folders = false;
        }
        has_folders |= line.says_where();
    }
    groups.push(&lines[start..]);
    groups
}

impl Line<'_> {
    /// Its level and its title.
    fn heading(&self) -> Option<(usize, &str)> {
        let title = self.text.trim_start_matches('#');
        let level = self.text.len() - title.len();
        (level > 0 && title.starts_with([' ', '\t']) && !self.is_code).then(|| (level, title.trim()))
    }

    /// The words before its colon, without markup.
    fn field(&self) -> String {
        label(&self.text.split(':').next().unwrap_or_default().replace('_', " "))
    }

    fn opens_group(&self) -> bool {
        self.heading().is_some_and(|(level, _)| level == 1) || (!self.is_code && self.field() == GROUP)
    }

    fn says_where(&self) -> bool {
        !self.is_code && self.field() == APPLIES_TO
    }

    fn has_words(&self) -> bool {
        self.heading().is_none() && self.text.contains(char::is_alphanumeric)
    }

    fn is_indented(&self) -> bool {
        self.text.starts_with([' ', '\t'])
    }

    fn is_bullet(&self) -> bool {
        !self.is_code && !self.is_indented() && outline::marker_length(self.text).is_some()
    }
}

impl OwnPart {
    /// Keeps the sections of knowledge. Of a group that spans projects, it drops what was learned only in the others.
    fn add_group(&mut self, group: &[Line], is_shared: bool, is_ours: &dyn Fn(&str) -> bool) {
        let mut is_ours_by_task: HashMap<&str, bool> = HashMap::new();
        let mut task = None;
        let mut task_level = 0;
        let mut has_begun = false;
        let mut origin = Origin::Unknown;
        // What stands above the folders was not said to be theirs.
        let start = group.iter().position(Line::says_where).map_or(0, |at| at + 1);
        if !group[0].opens_group() && group[..start - 1].iter().any(Line::has_words) {
            self.pass_over(Why::Unattributed, group[0].number);
        }
        self.text += &"\n".repeat(start);
        for (index, line) in group.iter().enumerate().skip(start) {
            has_begun |= line.heading().is_some() || line.is_bullet();
            if let Some((level, title)) = line.heading().filter(|(level, _)| task.is_none() || *level <= task_level) {
                task = title.strip_prefix("Task ").and_then(|rest| rest.split([':', ' ']).next());
                task_level = level;
                origin = Origin::Unknown;
                if task.is_some() {
                    self.pass_over(Why::Status, line.number);
                }
            } else if let (Some(task), Some((_, rest))) = (task, line.text.split_once("(cwd=")) {
                *is_ours_by_task.entry(task).or_default() |= is_ours(rest.split([',', ')']).next().unwrap_or(rest));
            } else if is_shared && task.is_none() && line.is_bullet() {
                origin = origin_of(&group[index..], &is_ours_by_task);
                if origin == Origin::Elsewhere {
                    self.pass_over(Why::OtherProject, line.number);
                }
            } else if origin == Origin::Here && line.has_words() && !line.is_indented() {
                origin = Origin::Unknown;
            }
            if has_begun && task.is_none() && origin != Origin::Elsewhere {
                self.text += &TASK_TAG.replace_all(line.text, "");
                if is_shared && origin == Origin::Unknown && line.has_words() {
                    self.shared_lines.push(line.number);
                }
            }
            self.text.push('\n');
        }
    }

    fn pass_over(&mut self, why: Why, line: usize) {
        self.passed_over.push(PassedOver { why, line, heading: String::new(), markdown: String::new() });
    }
}

/// By the tasks that the bullet at the front of `lines` is tagged with.
fn origin_of(lines: &[Line], is_ours_by_task: &HashMap<&str, bool>) -> Origin {
    let bullet = lines[..1].iter().chain(lines[1..].iter().take_while(|next| next.is_indented()));
    let tags = bullet.flat_map(|line| TASK_TAG.captures_iter(line.text));
    match tags.filter_map(|tag| is_ours_by_task.get(&tag[1]).copied()).reduce(|any, next| any || next) {
        Some(true) => Origin::Here,
        Some(false) => Origin::Elsewhere,
        None => Origin::Unknown,
    }
}

/// The folders in `applies_to: cwd=/a and cwd=/b; reuse_rule=…`. A model writes the line, so its form varies.
fn folders_in(line: &str) -> Vec<&str> {
    let list = line.split_once("cwd=").map_or("", |(_, rest)| rest.split(';').next().unwrap_or(rest));
    let folders = BETWEEN_FOLDERS.split(list).map(|folder| folder.trim().trim_matches(['`', '"', '\'']));
    folders.filter(|folder| folder.contains(['/', '\\'])).collect()
}
