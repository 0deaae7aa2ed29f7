//! Words a note so that it can be read without the headings that it stood under.

use super::context::Context;
use super::cues;
use super::pieces::first_line;
use crate::compare::root;
use crate::document::outline;
use crate::text::subject::AFTER_SUBJECT;

/// An item's text opens with no more headings than this, beside those that negate it.
const MOST_SUBJECTS: usize = 2;
const BETWEEN_HEADINGS: &str = " / ";

/// `words` after each heading that negates them, and the nearest headings that they do not mention themselves.
pub fn with_subject(words: &str, context: &Context) -> String {
    let subjects = match context.subjects.as_slice() {
        [] => Vec::from_iter(context.shown_title()),
        all => Vec::from_iter(all),
    };
    let opening = cues::plain(first_line(words));
    let needs_heading = words.starts_with("```") || outline::marker_length(words).is_some();
    let mut needed: Vec<&str> = Vec::new();
    for (index, subject) in subjects.iter().enumerate() {
        let is_needed = if cues::is_against(subject) {
            needs_heading || !cues::repeats_denial(&opening, subject)
        } else {
            let is_near = index + MOST_SUBJECTS >= subjects.len();
            let is_missing = |word: &String| !mentions(&opening, word);
            is_near && (needs_heading || cues::subject_words(subject, context.file.project).iter().any(is_missing))
        };
        if is_needed {
            needed.push(subject);
        }
    }
    match needed.join(BETWEEN_HEADINGS) {
        subject if subject.is_empty() || words.is_empty() => subject + words,
        subject if needs_heading => format!("{subject}:\n{words}"),
        // "Never" is part of what the note says.
        subject if needed.iter().any(|own| cues::is_against(own)) => format!("{subject}: {words}"),
        subject => format!("{subject}{AFTER_SUBJECT}{words}"),
    }
}

/// Every heading that names a subject, whether or not an item shows it.
pub fn all_subjects(context: &Context) -> String {
    let all: Vec<&str> = context.title.iter().chain(&context.subjects).map(String::as_str).collect();
    all.join(BETWEEN_HEADINGS)
}

/// The nearest heading, after the others that negate what stands under it.
pub fn heading_with_negations(context: &Context) -> String {
    let nearest = cues::tidied(&context.heading);
    let outer = context.negations().filter(|negation| **negation != nearest);
    let all: Vec<&str> = outer.chain([&context.heading]).map(String::as_str).filter(|own| !own.is_empty()).collect();
    all.join(BETWEEN_HEADINGS)
}

/// Whether `plain` words have `word`, or another form of it.
pub fn mentions(plain: &str, word: &str) -> bool {
    let wanted = root(word);
    plain.split(' ').any(|own| root(own) == wanted)
}
