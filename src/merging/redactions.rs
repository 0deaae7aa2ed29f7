//! Keeps a text that one side removed with `brain redact` from coming back with the other.

use crate::document::merge::{self, Merged, Options};
use crate::privacy::secrets::REDACTED;
use crate::privacy::{Removal, texts_redacted_in};
use crate::text::count;

/// A text that either side redacted is first taken out of all three versions. Otherwise the other side's copy,
/// if it was moved or retired there, would pass for an addition and come back. The notes tell of each such text.
pub fn merge_keeping_redactions(base: &str, ours: &str, theirs: &str, options: &Options) -> Merged {
    let redacted_by_us = texts_redacted_in(base, ours);
    let redacted_by_them = texts_redacted_in(base, theirs);
    let removal = Removal::of(redacted_by_us.iter().chain(&redacted_by_them).map(String::as_str));
    let mut merged = merge::merge(
        &removal.applied_to_document(base),
        &removal.applied_to_document(ours),
        &removal.applied_to_document(theirs),
        options,
    );
    for places in places_of_each(&redacted_by_us, theirs) {
        merged.notes.push(format!("Taken out of their text, in {places}: a text that our side redacted."));
    }
    for places in places_of_each(&redacted_by_them, ours) {
        merged.notes.push(format!("Taken out of our text, in {places}: a text that their side redacted."));
    }
    merged
}

/// For each of `texts` that stands in `version`, in how many places, as in "2 places".
fn places_of_each(texts: &[String], version: &str) -> Vec<String> {
    let marks_before = version.matches(REDACTED).count();
    let mut counts = Vec::new();
    for text in texts {
        let marks_after = Removal::of([text.as_str()]).applied_to_document(version).matches(REDACTED).count();
        if marks_after > marks_before {
            counts.push(count(marks_after - marks_before, "place"));
        }
    }
    counts
}
