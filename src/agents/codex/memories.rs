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
use crate::agents::memories::{Content, Located, Search};
use crate::document::harvest::{PassedOver, Why};
use crate::document::outline;
use crate::text::BOM;

const GROUP: &str = "# task group";
const APPLIES_TO: &str = "applies_to:";

static TASK_TAG: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\s*\[Task (\d+)\]").expect("the pattern is fixed"));
/// What stands between two folders of a list.
static BETWEEN_FOLDERS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r",|\s(?:and|or|plus|with)\s|\s\(|\)$|cwd=").expect("the pattern is fixed"));

pub(super) fn locate(search: &Search) -> Located {
    let mut all = Located::default();
    for root in search.roots.of(NAME) {
        all.add(Located::at(NAME, &root.join("memories/MEMORY.md"), Content::Notes));
    }
    all
}

/// The knowledge in the file that is about one project.
pub struct OwnPart {
    /// Each line is where it was, and the others are blank.
    pub text: String,
    /// It quotes nothing of another project.
    pub passed_over: Vec<PassedOver>,
}

/// `None` if the text is not in Codex's form.
pub fn own_part(text: &str, is_ours: &dyn Fn(&str) -> bool) -> Option<OwnPart> {
    let lines: Vec<&str> = text.trim_start_matches(BOM).lines().collect();
    let opens_group = |line: &str| starts_with(line, GROUP);
    if !lines.iter().any(|line| opens_group(line)) {
        return None;
    }
    let mut own = OwnPart { text: String::new(), passed_over: Vec::new() };
    let mut first_line = 1;
    for group in lines.chunk_by(|_, next| !opens_group(next)) {
        let folders = group.iter().find(|line| starts_with(line, APPLIES_TO)).map(|line| folders_in(line));
        let folders = folders.unwrap_or_default();
        if folders.iter().any(|folder| is_ours(folder)) {
            let is_shared = !folders.iter().all(|folder| is_ours(folder));
            own.add_group(group, first_line, &|folder| !is_shared || is_ours(folder));
        } else {
            own.text += &"\n".repeat(group.len());
            if opens_group(group[0]) {
                own.pass_over(Why::OtherProject, first_line);
            }
        }
        first_line += group.len();
    }
    Some(own)
}

impl OwnPart {
    /// Keeps the sections of knowledge. Of a group that spans projects, it drops what was learned only in the others.
    fn add_group(&mut self, group: &[&str], first_line: usize, is_ours: &dyn Fn(&str) -> bool) {
        let mut is_ours_by_task: HashMap<&str, bool> = HashMap::new();
        let mut task = None;
        let mut in_knowledge = false;
        let mut is_foreign = false;
        for (number, line) in (first_line..).zip(group) {
            if let Some(heading) = line.strip_prefix("## ") {
                task = heading.strip_prefix("Task ").and_then(|rest| rest.split([':', ' ']).next());
                in_knowledge = task.is_none();
                is_foreign = false;
                if task.is_some() {
                    self.pass_over(Why::Status, number);
                }
            } else if let (Some(task), Some((_, rest))) = (task, line.split_once("(cwd=")) {
                *is_ours_by_task.entry(task).or_default() |= is_ours(rest.split([',', ')']).next().unwrap_or(rest));
            } else if in_knowledge && !line.starts_with([' ', '\t']) && outline::marker_length(line).is_some() {
                let after = group[number - first_line + 1..].iter().take_while(|next| next.starts_with([' ', '\t']));
                let tags = std::iter::once(line).chain(after).flat_map(|line| TASK_TAG.captures_iter(line));
                let tasks = tags.filter_map(|tag| is_ours_by_task.get(&tag[1]).copied());
                is_foreign = tasks.reduce(|any, next| any || next) == Some(false);
                if is_foreign {
                    self.pass_over(Why::OtherProject, number);
                }
            }
            if in_knowledge && !is_foreign {
                self.text += &TASK_TAG.replace_all(line, "");
            }
            self.text.push('\n');
        }
    }

    fn pass_over(&mut self, why: Why, line: usize) {
        self.passed_over.push(PassedOver { why, line, heading: String::new(), markdown: String::new() });
    }
}

fn starts_with(line: &str, opening: &str) -> bool {
    line.trim_start().get(..opening.len()).is_some_and(|own| own.eq_ignore_ascii_case(opening))
}

/// The folders in `applies_to: cwd=/a and cwd=/b; reuse_rule=…`. A model writes the line, so its form varies.
fn folders_in(line: &str) -> Vec<&str> {
    let list = line.split_once("cwd=").map_or("", |(_, rest)| rest.split(';').next().unwrap_or(rest));
    let folders = BETWEEN_FOLDERS.split(list).map(|folder| folder.trim().trim_matches(['`', '"', '\'']));
    folders.filter(|folder| folder.contains(['/', '\\'])).collect()
}
