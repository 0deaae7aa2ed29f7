//! Jujutsu's conflict markers, in its `diff` and `snapshot` styles. Its `git` style is read by [`super::conflict`].
//!
//! Between `<<<<<<<` and `>>>>>>>`, a marker line opens each part: `+++++++` a side, `-------` a base, and `%%%%%%%`
//! a diff from a base to a side. A conflict has two sides or more, and one base fewer.

use std::borrow::Cow;
use std::ops::Range;

use super::conflict::{USUAL_MARKER_SIZE, is_fence};
use super::splice::{self, Splice};
use crate::text::{BOM, lines_at};

/// The versions of a text that are in conflict. `bases[n]` is what `sides[n + 1]` changed.
#[derive(Debug, Default, PartialEq)]
pub struct Versions {
    pub sides: Vec<String>,
    pub bases: Vec<String>,
}

struct Conflict {
    span: Range<usize>,
    versions: Versions,
    /// The lines of all sides, with an empty line in place of each other one.
    united: String,
}

#[derive(Clone, Copy)]
enum Part {
    Side,
    Base,
    Diff,
}

/// The character and length of the marker that `line` is.
fn marker(line: &str) -> Option<(char, usize)> {
    let line = line.trim_start_matches(BOM);
    let mark = line.chars().next().filter(|mark| "<>+-%\\".contains(*mark))?;
    let rest = line.trim_start_matches(mark);
    let length = line.len() - rest.len();
    (length >= USUAL_MARKER_SIZE && rest.chars().next().is_none_or(char::is_whitespace)).then_some((mark, length))
}

/// The conflict whose opening marker, of `length`, is at `start`. `None` if it is not a whole one of jj's.
fn read(text: &str, start: usize, length: usize) -> Option<Conflict> {
    let mut versions = Versions::default();
    let mut united = String::from("\n");
    let mut part = None;
    for (at, line) in lines_at(text, start..text.len()).skip(1) {
        let mark = marker(line).filter(|(_, found)| *found >= length).map(|(mark, _)| mark);
        let mut shown = "\n";
        match mark {
            Some('<') => return None,
            Some('>') => {
                let is_whole = !versions.bases.is_empty() && versions.sides.len() == versions.bases.len() + 1;
                return is_whole.then(|| Conflict { span: start..at + line.len(), versions, united: united + "\n" });
            }
            Some('+') => part = Some(versions.open(Part::Side)),
            Some('-') => part = Some(versions.open(Part::Base)),
            Some('%') => part = Some(versions.open(Part::Diff)),
            // The second line of a diff's label.
            Some(_) => {}
            None => shown = versions.add(part?, line)?.unwrap_or(shown),
        }
        united.push_str(shown);
    }
    None
}

impl Versions {
    fn open(&mut self, part: Part) -> Part {
        if matches!(part, Part::Side | Part::Diff) {
            self.sides.push(String::new());
        }
        if matches!(part, Part::Base | Part::Diff) {
            self.bases.push(String::new());
        }
        part
    }

    /// Adds a line of the open `part`, and returns what of it went to a side. `None` for a line that no diff has.
    fn add<'a>(&mut self, part: Part, line: &'a str) -> Option<Option<&'a str>> {
        let (to_base, to_side) = match (part, line.as_bytes()[0]) {
            (Part::Side, _) => (None, Some(line)),
            (Part::Base, _) => (Some(line), None),
            (Part::Diff, b'+') => (None, Some(&line[1..])),
            (Part::Diff, b'-') => (Some(&line[1..]), None),
            (Part::Diff, b' ') => (Some(&line[1..]), Some(&line[1..])),
            // An editor has stripped the space from an unchanged empty line.
            (Part::Diff, b'\n' | b'\r') => (Some(line), Some(line)),
            (Part::Diff, _) => return None,
        };
        if let Some(line) = to_base {
            self.bases.last_mut()?.push_str(line);
        }
        if let Some(line) = to_side {
            self.sides.last_mut()?.push_str(line);
        }
        Some(to_side)
    }
}

/// Every whole conflict, except those that a closed code fence holds as an example.
fn find(text: &str) -> Vec<Conflict> {
    let mut conflicts = Vec::new();
    if !text.contains("<<<<<<<") {
        return conflicts;
    }
    let mut fenced: Option<Vec<Conflict>> = None;
    let mut read_up_to = 0;
    for (at, line) in lines_at(text, 0..text.len()) {
        if at < read_up_to {
            continue;
        }
        if is_fence(line) {
            fenced = fenced.is_none().then(Vec::new);
        } else if let Some(('<', length)) = marker(line)
            && let Some(conflict) = read(text, at, length)
        {
            read_up_to = conflict.span.end;
            fenced.as_mut().unwrap_or(&mut conflicts).push(conflict);
        }
    }
    conflicts.extend(fenced.into_iter().flatten());
    conflicts
}

fn replaced<'a>(text: &'a str, conflicts: &[Conflict], with: impl Fn(&Conflict) -> String) -> Cow<'a, str> {
    if conflicts.is_empty() {
        return text.into();
    }
    let splices = conflicts.iter().map(|conflict| Splice::replace(conflict.span.clone(), with(conflict)));
    splice::apply(text, splices.collect()).into()
}

/// The text with every side of each conflict and no markers, every line where it was.
pub fn all_sides(text: &str) -> Cow<'_, str> {
    replaced(text, &find(text), |conflict| conflict.united.clone())
}

/// The text with each conflict of two sides as git's `diff3` style writes it.
pub fn in_git_style(text: &str) -> Cow<'_, str> {
    let mut conflicts = find(text);
    conflicts.retain(|conflict| conflict.versions.sides.len() == 2);
    replaced(text, &conflicts, |Conflict { versions: Versions { sides, bases }, .. }| {
        format!("<<<<<<< left\n{}||||||| base\n{}=======\n{}>>>>>>> right\n", sides[0], bases[0], sides[1])
    })
}

/// The whole text in each version, if its conflicts have more sides than git's markers can show.
pub fn many_versions(text: &str) -> Option<Versions> {
    let conflicts = find(text);
    let sides = conflicts.first()?.versions.sides.len();
    if sides == 2 || conflicts.iter().any(|conflict| conflict.versions.sides.len() != sides) {
        return None;
    }
    let side = |n: usize| replaced(text, &conflicts, |conflict| conflict.versions.sides[n].clone()).into_owned();
    let base = |n: usize| replaced(text, &conflicts, |conflict| conflict.versions.bases[n].clone()).into_owned();
    Some(Versions { sides: (0..sides).map(side).collect(), bases: (0..sides - 1).map(base).collect() })
}

#[cfg(test)]
mod tests {
    use super::*;

    const IN_GIT_STYLE: &str = "<<<<<<< left\n- a\n\n- b\n||||||| base\n- a\n\n- c\n=======\n- d\n>>>>>>> right\n";

    #[test]
    fn each_style_gives_the_same_sides() {
        for marked in [
            "<<<<<<< 1\n%%%%%%% from\n\\\\\\\\\\\\\\ to\n - a\n \n-- c\n+- b\n+++++++ 2\n- d\n>>>>>>> 1\n",
            "<<<<<<<\n%%%%%%%\n - a\n\n-- c\n+- b\n+++++++\n- d\n>>>>>>>",
            "<<<<<<< 1\n+++++++ 1\n- a\n\n- b\n%%%%%%% 2\n-- a\n-\n-- c\n+- d\n>>>>>>> 1\n",
            "<<<<<<< 1\n+++++++ 1\n- a\n\n- b\n------- base\n- a\n\n- c\n+++++++ 2\n- d\n>>>>>>> 1\n",
        ] {
            assert_eq!(in_git_style(marked), IN_GIT_STYLE, "{marked}");
            assert_eq!(all_sides(marked).lines().count(), marked.lines().count(), "{marked}");
        }
    }

    #[test]
    fn a_shorter_lookalike_is_text() {
        let marked = "<<<<<<<<<<<\n+++++++++++\n-------\n-----------\n+++++++++++\nb\n>>>>>>>>>>>\n";
        assert_eq!(in_git_style(marked), "<<<<<<< left\n-------\n||||||| base\n=======\nb\n>>>>>>> right\n");
    }

    #[test]
    fn examples_broken_conflicts_and_those_of_git_are_left_alone() {
        for text in [
            "```\n<<<<<<<\n%%%%%%%\n+a\n+++++++\nb\n>>>>>>>\n```\n",
            "<<<<<<<\n%%%%%%%\nno sign\n+++++++\nb\n>>>>>>>\n",
            "<<<<<<<\n+++++++\nb\n>>>>>>>\n",
            IN_GIT_STYLE,
        ] {
            assert_eq!(in_git_style(text), text);
        }
    }
}
