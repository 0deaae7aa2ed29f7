//! The items that explain what a failed command printed.

use super::shelf::{Cue, Entry};
use super::{Cued, best};
use crate::document::{Item, ItemKind};
use crate::text::mentions::mentioned_paths;
use crate::transcript::errors;

/// The best item has to score this by the output alone. The command only says which tool it was.
const BAR: f32 = 1.45;
const PART_OF_BEST: f32 = 0.6;
const MOST: usize = 3;
/// The lines that say what failed count in full.
const WEIGHT_OF_OTHER_LINES: f32 = 0.5;
/// A file in the output is where it failed, which tells little of why.
const WEIGHT_OF_PATHS: f32 = 0.3;
const MOST_PATHS: usize = 10;
const WEIGHT_OF_COMMAND: f32 = 0.4;
/// A gotcha tells of what goes wrong. Other items merely share its subject.
const WEIGHT_OF_OTHER_KINDS: f32 = 0.85;
/// Of a long output, so many lines that say what failed are read, and so many at either end.
const MOST_TELLING_LINES: usize = 8;
const LINES_AT_EACH_END: usize = 15;
const LONGEST_LINE: usize = 300;
/// Nearly every failure has these words.
const IN_ANY_FAILURE: &str = "error fail failure pass test file line run exit code status expect receive assert type \
    value string found problem warning true false script command start duration module call";
const WEIGHT_IN_ANY_FAILURE: f32 = 0.25;

/// The positions in `items` of those that match the failure, the best first.
pub fn explaining(items: &[&Item], command: &str, output: &str) -> Vec<usize> {
    let mut cue = Cue::default();
    for line in errors::telling_lines(output).take(MOST_TELLING_LINES) {
        cue.add(&message_of(&line), 1.0);
    }
    for line in output.lines().take(LINES_AT_EACH_END).chain(output.lines().rev().take(LINES_AT_EACH_END)) {
        let message = message_of(line);
        cue.add(&message, WEIGHT_OF_OTHER_LINES);
        cue.stress_identifiers(&message);
    }
    for path in mentioned_paths(output).take(MOST_PATHS) {
        cue.add(path, WEIGHT_OF_PATHS);
    }
    cue.play_down(IN_ANY_FAILURE, WEIGHT_IN_ANY_FAILURE);
    let entries: Vec<Entry> = items.iter().map(|item| Entry::of_item(item, None)).collect();
    let by_output = cue.compare(&entries, &[]);
    let of_kind = |at: usize| if items[at].kind == ItemKind::Gotcha { 1.0 } else { WEIGHT_OF_OTHER_KINDS };
    if !by_output.iter().enumerate().any(|(at, overlap)| overlap.score * of_kind(at) >= BAR) {
        return Vec::new();
    }
    cue.add(&command[..command.floor_char_boundary(LONGEST_LINE)], WEIGHT_OF_COMMAND);
    let by_both = cue.compare(&entries, &[]);
    let sharing = (0..items.len()).filter(|at| by_output[*at].words > 0);
    let cued = sharing.map(|at| Cued { at, score: by_both[at].score * of_kind(at) }).collect();
    best(cued, MOST, PART_OF_BEST).into_iter().map(|cued| cued.at).collect()
}

/// A line without what any failure in the same place would print: paths, and the commands that a script echoes.
fn message_of(line: &str) -> String {
    let line = anstream::adapter::strip_str(&line[..line.floor_char_boundary(LONGEST_LINE)]).to_string();
    if line.starts_with("$ ") {
        return String::new();
    }
    let words: Vec<&str> = line.split_whitespace().filter(|word| !word.contains(['/', '\\'])).collect();
    words.join(" ")
}
