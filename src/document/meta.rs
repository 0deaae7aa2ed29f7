//! The date and session count under the title.

use std::ops::Range;

use chrono::NaiveDate;

use super::splice::Splice;
use crate::text::{lines_at, time};

/// How far below the title the two are looked for. Further down, such words are prose.
const LINES_SEARCHED: usize = 40;

#[derive(Debug, Default)]
pub struct Meta {
    pub updated: Option<Stated<NaiveDate>>,
    pub count: Option<Stated<u32>>,
}

/// A value, and where the text states it.
#[derive(Debug)]
pub struct Stated<T> {
    pub value: T,
    pub span: Range<usize>,
}

impl Meta {
    /// `head` is the text before the first section.
    pub(super) fn parse(text: &str, head: Range<usize>) -> Self {
        let mut meta = Self::default();
        for (at, line) in lines_at(text, head).take(LINES_SEARCHED) {
            if meta.updated.is_none()
                && let Some(start) = value_start(line, "last updated")
                && let Some((date, rest)) = time::leading_date(&line[start..])
            {
                meta.updated = Some(Stated { value: date, span: at + start..at + line.len() - rest.len() });
            }
            if meta.count.is_none()
                && let Some(start) = value_start(line, "sessions")
            {
                let digits = line[start..].bytes().take_while(u8::is_ascii_digit).count();
                let span = at + start..at + start + digits;
                meta.count = text[span.clone()].parse().ok().map(|value| Stated { value, span });
            }
        }
        meta
    }

    /// Splices that state `count` and move the date forward to `date`.
    pub fn update(&self, date: Option<NaiveDate>, count: u32) -> Vec<Splice> {
        let mut splices = Vec::new();
        if let (Some(old), Some(date)) = (&self.updated, date)
            && date > old.value
        {
            splices.push(Splice::replace(old.span.clone(), date.to_string()));
        }
        if let Some(old) = &self.count {
            splices.push(Splice::replace(old.span.clone(), count.to_string()));
        }
        splices
    }
}

/// Where the value starts that follows `label`, a colon and any emphasis.
fn value_start(line: &str, label: &str) -> Option<usize> {
    let after_label = &line[line.to_ascii_lowercase().find(label)? + label.len()..];
    let value = after_label.trim_start_matches([':', '*', '_', ' ']);
    let between = &after_label[..after_label.len() - value.len()];
    between.contains(':').then_some(line.len() - value.len())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::splice;

    #[test]
    fn the_count_is_set_and_the_date_only_moves_forward() {
        let text = "All sessions 9\n> **Last updated:** 2026-01-30 | **Sessions**: 4\n";
        let meta = Meta::parse(text, 0..text.len());
        let updated = |date: &str| splice::apply(text, meta.update(date.parse().ok(), 5));
        assert_eq!(updated("2026-01-01"), text.replace(": 4", ": 5"));
        assert_eq!(updated("2026-02-01"), text.replace(": 4", ": 5").replace("01-30", "02-01"));
    }
}
