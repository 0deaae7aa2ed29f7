//! Marks: the HTML comments on an item's lines, which carry data about it without showing on the page.
//!
//! A later version, another tool or a person may have written a mark. So marks are kept as opaque text, and they go
//! wherever their item goes: through edits, into Retired and back, through a pending file, and through a merge.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::document::{Person, person};
use crate::text::escape;

/// The item stays in every briefing. See [`crate::document::Wording::pinned`].
pub(in crate::document) const PINNED: &str = "pinned";
/// See [`crate::document::list::wording::Standing::Known`].
pub(in crate::document) const KNOWN: &str = "known";
/// See [`crate::document::list::wording::Standing::Revived`].
pub(in crate::document) const REVIVED: &str = "revived";
/// Tells a user's own "None" from a placeholder.
pub(in crate::document) const AS_TYPED: &str = "as typed";
/// Speaks of a line, not of an item. Whoever writes a file puts it on each line that holds an allowed secret.
const ALLOW_SECRET: &str = "brain:allow-secret";

/// The comments that have a rule of their own for when they are written, and so are not carried as they are.
const RESERVED: [&str; 5] = [PINNED, KNOWN, REVIVED, AS_TYPED, ALLOW_SECRET];

const OPEN: &str = "<!--";
const CLOSE: &str = "-->";

/// The marks that an item carries, each as the words between `<!--` and `-->`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Marks(BTreeSet<String>);

impl Marks {
    /// The marks in a piece of Markdown.
    pub fn read(markdown: &str) -> Self {
        find(markdown).into_iter().map(|found| found.mark).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, mark: &str) -> bool {
        self.0.contains(mark)
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub fn add_all(&mut self, other: &Marks) {
        self.0.extend(other.0.iter().cloned());
    }

    pub fn without(&self, other: &Marks) -> Marks {
        Marks(&self.0 - &other.0)
    }

    /// What both sides kept, and what either added. Marks never conflict.
    pub fn merged(base: &Marks, ours: &Marks, theirs: &Marks) -> Marks {
        let mut merged = Marks(&ours.0 & &theirs.0);
        merged.add_all(&ours.without(base));
        merged.add_all(&theirs.without(base));
        merged
    }

    /// The marks as comments, each after a space. An author's name shows before its comment.
    pub fn markdown(&self) -> String {
        self.iter().map(|mark| Person::of_mark(mark).map_or_else(|| comment(mark), |author| author.label())).collect()
    }
}

impl FromIterator<String> for Marks {
    fn from_iter<I: IntoIterator<Item = String>>(marks: I) -> Self {
        Self(marks.into_iter().collect())
    }
}

/// `mark` as a comment, after a space.
pub(in crate::document) fn comment(mark: &str) -> String {
    format!(" {OPEN} {mark} {CLOSE}")
}

/// A mark and its place in a piece of Markdown.
pub(in crate::document) struct Found {
    pub mark: String,
    /// The whole comment, with the space before it, and with the name if it marks an author.
    pub span: Range<usize>,
}

pub(in crate::document) fn find(markdown: &str) -> Vec<Found> {
    let mut found = Vec::new();
    if !markdown.contains(OPEN) {
        return found;
    }
    for words in escape::comments(markdown) {
        if words.is_empty() || RESERVED.iter().any(|reserved| words.eq_ignore_ascii_case(reserved)) {
            continue;
        }
        // `words` is a slice of `markdown`, and only white space lies between it and the comment's two ends.
        let words_start = words.as_ptr().addr() - markdown.as_ptr().addr();
        let open = markdown[..words_start].trim_end().len() - OPEN.len();
        let close = markdown.len() - markdown[words_start + words.len()..].trim_start().len();
        let mut start = if markdown[..open].ends_with(' ') { open - 1 } else { open };
        // A mark has to fit on the one line of a table row.
        let mut mark = words.lines().map(str::trim).collect::<Vec<_>>().join(" ");
        if let Some(author) = Person::of_mark(&mark) {
            let last_end = found.last().map_or(0, |last: &Found| last.span.end);
            let (before, name) =
                person::split_name(&markdown[last_end..open]).unwrap_or((&markdown[last_end..start], ""));
            start = last_end + before.len();
            mark = Person::with_id(&author.id, name).unwrap_or(author).mark();
        }
        found.push(Found { mark, span: start..close + CLOSE.len() });
    }
    found
}

/// `markdown` without its marks.
pub(in crate::document) fn stripped(markdown: &str) -> String {
    let mut rest = String::with_capacity(markdown.len());
    let mut copied_to = 0;
    for found in find(markdown) {
        rest.push_str(&markdown[copied_to..found.span.start]);
        copied_to = found.span.end;
    }
    rest + &markdown[copied_to..]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marks(letters: &str) -> Marks {
        letters.chars().map(String::from).collect()
    }

    #[test]
    fn reserved_comments_and_code_are_no_marks() {
        let line = "Use `<!-- code -->` <!-- Pinned --><!--about: a\n  b--> <!----> <!-- as typed --> here";
        assert_eq!(Marks::read(line).markdown(), " <!-- about: a b -->");
        assert_eq!(stripped(line), "Use `<!-- code -->` <!-- Pinned --> <!----> <!-- as typed --> here");
    }

    #[test]
    fn a_merge_takes_each_sides_additions_and_removals() {
        assert_eq!(Marks::merged(&marks("abc"), &marks("abx"), &marks("acy")), marks("axy"));
    }
}
