//! Jujutsu's conflict markers, in its `diff` and `snapshot` styles. Its `git` style is read by [`super`].
//!
//! Between `<<<<<<<` and `>>>>>>>`, a marker line opens each part: `+++++++` a side, `-------` a base, and `%%%%%%%`
//! a diff from a base to a side. A conflict has two sides or more, and one base fewer.

use std::borrow::Cow;
use std::ops::Range;

use super::{USUAL_MARKER_SIZE, is_fence};
use crate::document::splice;
use crate::document::splice::Splice;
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

/// What the lines after a marker are.
#[derive(Clone, Copy, PartialEq)]
enum Region {
    Side,
    Base,
    Diff,
}

#[derive(Clone, Copy, PartialEq)]
enum MarkerKind {
    Start,
    End,
    Opens(Region),
    /// The second line of a diff's label.
    Label,
}

struct Marker {
    kind: MarkerKind,
    length: usize,
}

impl Marker {
    /// `None` if `line` is no marker.
    fn of(line: &str) -> Option<Self> {
        let line = line.trim_start_matches(BOM);
        let sign = line.chars().next()?;
        let kind = match sign {
            '<' => MarkerKind::Start,
            '>' => MarkerKind::End,
            '+' => MarkerKind::Opens(Region::Side),
            '-' => MarkerKind::Opens(Region::Base),
            '%' => MarkerKind::Opens(Region::Diff),
            '\\' => MarkerKind::Label,
            _ => return None,
        };
        let label = line.trim_start_matches(sign);
        let length = line.len() - label.len();
        let is_set_apart = label.chars().next().is_none_or(char::is_whitespace);
        (length >= USUAL_MARKER_SIZE && is_set_apart).then_some(Self { kind, length })
    }
}

/// A line of a conflict without the sign that a diff gives it, and the versions that have it.
struct ContentLine<'a> {
    text: &'a str,
    is_in_base: bool,
    is_in_side: bool,
}

impl<'a> ContentLine<'a> {
    /// `None` for a line that no diff can have.
    fn of(line: &'a str, region: Region) -> Option<Self> {
        if region != Region::Diff {
            return Some(Self { text: line, is_in_base: region == Region::Base, is_in_side: region == Region::Side });
        }
        match line.chars().next()? {
            sign @ ('+' | '-' | ' ') => {
                Some(Self { text: &line[1..], is_in_base: sign != '+', is_in_side: sign != '-' })
            }
            // An editor has stripped the space from an unchanged empty line.
            '\n' | '\r' => Some(Self { text: line, is_in_base: true, is_in_side: true }),
            _ => None,
        }
    }
}

/// The conflict whose opening marker, of `length`, is at `start`. `None` if it is not a whole one of jj's.
///
/// Each marker opens a new side or base, or for a diff one of each, and the lines after it are added to those.
/// A marker that is shorter than the opening one is text.
fn read(text: &str, start: usize, length: usize) -> Option<Conflict> {
    let mut versions = Versions::default();
    // The empty line stands for the opening marker.
    let mut united = String::from("\n");
    let mut region = None;
    for (at, line) in lines_at(text, start..text.len()).skip(1) {
        let Some(marker) = Marker::of(line).filter(|marker| marker.length >= length) else {
            let content = ContentLine::of(line, region?)?;
            versions.add(&content)?;
            united.push_str(if content.is_in_side { content.text } else { "\n" });
            continue;
        };
        united.push('\n');
        match marker.kind {
            MarkerKind::Start => return None,
            MarkerKind::End => {
                return versions.are_whole().then(|| Conflict { span: start..at + line.len(), versions, united });
            }
            MarkerKind::Opens(next) => {
                versions.open(next);
                region = Some(next);
            }
            MarkerKind::Label => {}
        }
    }
    None
}

impl Versions {
    fn open(&mut self, region: Region) {
        if matches!(region, Region::Side | Region::Diff) {
            self.sides.push(String::new());
        }
        if matches!(region, Region::Base | Region::Diff) {
            self.bases.push(String::new());
        }
    }

    /// Adds `line` to the versions that were opened last. `None` if there is no such version.
    fn add(&mut self, line: &ContentLine) -> Option<()> {
        if line.is_in_base {
            self.bases.last_mut()?.push_str(line.text);
        }
        if line.is_in_side {
            self.sides.last_mut()?.push_str(line.text);
        }
        Some(())
    }

    fn are_whole(&self) -> bool {
        !self.bases.is_empty() && self.sides.len() == self.bases.len() + 1
    }
}

/// Every whole conflict, except those that a closed code fence holds as an example.
fn find(text: &str) -> Vec<Conflict> {
    let mut conflicts = Vec::new();
    if !text.contains("<<<<<<<") {
        return conflicts;
    }
    // Those since an opening fence. They count only if it never closes.
    let mut fenced: Option<Vec<Conflict>> = None;
    let mut read_up_to = 0;
    for (at, line) in lines_at(text, 0..text.len()) {
        if at < read_up_to {
            continue;
        }
        if is_fence(line) {
            fenced = if fenced.is_some() { None } else { Some(Vec::new()) };
        } else if let Some(Marker { kind: MarkerKind::Start, length }) = Marker::of(line)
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
    let side =
        |number: usize| replaced(text, &conflicts, |conflict| conflict.versions.sides[number].clone()).into_owned();
    let base =
        |number: usize| replaced(text, &conflicts, |conflict| conflict.versions.bases[number].clone()).into_owned();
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
