//! Tells emphasis that was meant, as in `*not*`, from the stars and underscores of a name such as `__init__.py`.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag};

/// What Markdown makes emphasis and strikethrough of.
pub const MARKS: [char; 3] = ['*', '_', '~'];

/// Whether the emphasis at `span` of `text`, its marks included, stands around whole words of prose.
pub fn is_meant(text: &str, span: Range<usize>) -> bool {
    let whole = &text[span.clone()];
    let words = whole.trim_matches(MARKS);
    let is_python_name = whole.starts_with("__") && !words.contains(' ');
    let is_in_a_path = words.starts_with(['.', '/']) || words.ends_with('/');
    // Scripts without spaces have emphasis right beside a letter.
    let joins = |neighbour: char| neighbour.is_ascii_alphanumeric() || "/\\".contains(neighbour);
    let before = text[..span.start].trim_end_matches(MARKS);
    let after = text[span.end..].trim_start_matches(MARKS);
    let has_ending = after.strip_prefix('.').is_some_and(|rest| rest.starts_with(joins));
    let is_glued = before.ends_with(joins) || after.starts_with(joins) || has_ending;
    // A label in bold may run into its value, and an English word may take a suffix.
    let is_bold = whole.starts_with("**") && !before.ends_with(joins) && !has_ending;
    !is_python_name && !is_in_a_path && (is_bold || !is_glued)
}

/// Whether a line of Markdown has emphasis that was not meant, whose marks a reader would not see.
pub fn has_stray(line: &str) -> bool {
    if line.matches(MARKS).nth(1).is_none() {
        return false;
    }
    // The first word keeps the line from being read as a block.
    let text = format!("x {line}");
    Parser::new_ext(&text, Options::ENABLE_STRIKETHROUGH).into_offset_iter().any(|(event, span)| {
        matches!(event, Event::Start(Tag::Emphasis | Tag::Strong | Tag::Strikethrough)) && !is_meant(&text, span)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_in_names_and_sums_are_stray_and_those_around_words_are_not() {
        for stray in ["See __init__.py", "Define __str__ too", "src/*/a*.rs", "*.rs and src/*", "2*3*4", "_a_/b"] {
            assert!(has_stray(stray), "{stray}");
        }
        for meant in
            ["Do *not* do it.", "(**never**), _ever_.", "***Both***", "~~old~~", "a_b_c", "`__init__.py`", "2 * 3 * 4"]
        {
            assert!(!has_stray(meant), "{meant}");
        }
    }
}
