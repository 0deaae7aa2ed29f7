//! A session condensed for a model to read: all that was said, and little of what was merely done.

use super::dialogue::{Act, Dialogue, Run};
use super::exchange::plan_in_reply;
use super::{commits, errors};
use crate::text::excerpt;

/// How many bytes are kept of each kind of text. A longer one loses its middle.
mod kept {
    pub const PROMPT: usize = 4000;
    pub const CLOSING_REPLY: usize = 5000;
    pub const PASSING_REPLY: usize = 1500;
    pub const PLAN: usize = 8000;
    pub const REPORT: usize = 1500;
    pub const COMMAND: usize = 160;
    /// A commit's message often has the reason for a change.
    pub const COMMIT: usize = 1000;
}
/// Of the files that were changed between two messages, this many are named.
const MOST_FILES: usize = 12;
/// Of the commands between two messages that neither fail nor commit, this many are shown.
const MOST_COMMANDS: usize = 6;

/// The dialogue in pages of at most `most_bytes`, which break between messages. There is always one.
pub fn pages(dialogue: &Dialogue, most_bytes: usize) -> Vec<String> {
    let mut pages = vec![String::new()];
    for block in blocks(dialogue) {
        let block = shortened(&block, most_bytes - "\n\n".len()) + "\n\n";
        match pages.last_mut() {
            Some(page) if page.len() + block.len() <= most_bytes => page.push_str(&block),
            _ => pages.push(block),
        }
    }
    pages
}

/// `page` between tags that it cannot close.
pub fn fenced(page: &str) -> String {
    format!("<session>\n{}</session>\n", page.replace("</session>", "</session >"))
}

fn blocks(dialogue: &Dialogue) -> Vec<String> {
    let mut blocks = Vec::new();
    let mut work = Work::default();
    for (at, step) in dialogue.steps.iter().enumerate() {
        let (speaker, text, kept) = match &step.act {
            Act::Run(run) => {
                work.add(run);
                continue;
            }
            Act::Prompt(text) => ("user", text, kept::PROMPT),
            Act::Reply(text) if plan_in_reply(text).is_some() => ("agent", text, kept::PLAN),
            Act::Reply(text) if dialogue.is_closing_reply(at) => ("agent", text, kept::CLOSING_REPLY),
            Act::Reply(text) => ("agent", text, kept::PASSING_REPLY),
            Act::Report(text) => ("subagent", text, kept::REPORT),
        };
        blocks.extend(std::mem::take(&mut work).into_lines());
        blocks.push(format!("[{speaker}] {}", shortened(text, kept)));
    }
    blocks.extend(work.into_lines());
    blocks
}

/// What was done between two messages.
#[derive(Default)]
struct Work<'a> {
    lines: Vec<String>,
    commands: usize,
    changed: Vec<&'a str>,
    has_just_failed: bool,
}

impl<'a> Work<'a> {
    fn add(&mut self, run: &'a Run) {
        for path in run.changed.iter().filter(|_| run.has_changed_files()) {
            if self.changed.len() < MOST_FILES && !self.changed.contains(&path.as_str()) {
                self.changed.push(path);
            }
        }
        let command = excerpt(&run.command, kept::COMMAND);
        if let Some(output) = run.error() {
            let what = if command.is_empty() { &run.tool } else { &command };
            self.lines.push(format!("[failed] {what}\n{}", errors::error_line(output)));
            self.has_just_failed = true;
        } else if run.failure.is_some() {
            self.lines.push(format!("[refused by the user] {} {command}", run.tool));
        } else if !commits::subjects(&run.command).is_empty() {
            self.lines.push(format!("[ran] {}", shortened(&run.command, kept::COMMIT)));
        } else if run.command_may_change_things() {
            self.commands += 1;
            // What follows a failure may be its fix.
            if std::mem::take(&mut self.has_just_failed) || self.commands <= MOST_COMMANDS {
                self.lines.push(format!("[ran] {command}"));
            }
        }
    }

    fn into_lines(mut self) -> Vec<String> {
        self.lines.dedup();
        if !self.changed.is_empty() {
            self.lines.push(format!("[changed] {}", self.changed.join(", ")));
        }
        self.lines
    }
}

/// `text` in at most `most_bytes`: two thirds from its start, and the rest from its end.
fn shortened(text: &str, most_bytes: usize) -> String {
    const GAP: &str = " […] ";
    if text.len() <= most_bytes {
        return text.to_owned();
    }
    let room = most_bytes - GAP.len();
    let start = &text[..text.floor_char_boundary(room * 2 / 3)];
    let end = &text[text.ceil_char_boundary(text.len() - room / 3)..];
    format!("{start}{GAP}{end}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn looking_is_left_out_and_failures_and_changes_stay() {
        let script =
            ["user: Fix it", "run: ls", "run: make", "fail: x\nerror: no rule", "edit: Makefile", "agent: Done"];
        let expected = "[user] Fix it\n\n[failed] make\nerror: no rule\n\n[changed] Makefile\n\n[agent] Done\n\n";
        assert_eq!(pages(&Dialogue::of_script(&script), 1000), [expected]);
    }

    #[test]
    fn no_page_is_too_long_and_no_message_is_missing() {
        let mut random = fastrand::Rng::with_seed(7);
        let lines: Vec<String> =
            (0..200).map(|n| format!("user: <{n}>{}", "茶".repeat(random.usize(..3000)))).collect();
        let pages = pages(&Dialogue::of_script(&Vec::from_iter(lines.iter().map(String::as_str))), 3000);
        assert!(pages.iter().all(|page| !page.is_empty() && page.len() <= 3000));
        let whole = pages.concat();
        assert!((0..200).all(|n| whole.contains(&format!("<{n}>"))));
    }
}
