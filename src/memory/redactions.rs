//! Keeps a text that `brain redact` removed out of what is said about older versions of a brain.
//!
//! Git's history still holds such a text, and another clone's sidecar, as in CI, has never heard of it.
//! So it is worked out from the versions themselves.

use std::collections::{BTreeSet, HashSet};

use super::model::BrainModel;
use crate::document::Listed;
use crate::error::Result;
use crate::privacy::secrets::REDACTED;
use crate::privacy::{Banned, Redactor, texts_redacted_in};

/// Opens both of two lines that are compared. A merge wants some matching text beside a mark before it removes
/// anything, whereas here even a line that is nothing but a mark counts: hiding too much destroys nothing.
const COMMON_OPENING: &str = "000000000000 ";

/// The texts that were redacted between versions of a brain.
#[derive(Default)]
pub struct Redactions {
    texts: BTreeSet<String>,
}

/// One line of something that a brain says.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Line<'a> {
    /// What it is part of, such as a gotcha or the field Blockers. Only lines of one role are compared.
    role: String,
    text: &'a str,
}

impl Redactions {
    /// Lays each line that gained a mark over the lines that went. Where the rest matches, the marks cover a text.
    pub fn learn(&mut self, earlier: &BrainModel, later: &BrainModel) {
        let later_lines = lines(later);
        if !later_lines.iter().any(|line| line.text.contains(REDACTED)) {
            return;
        }
        let earlier_lines = lines(earlier);
        let mut gone: Vec<&Line> = earlier_lines.difference(&later_lines).collect();
        let mut marked: Vec<&Line> = later_lines.iter().filter(|line| line.text.contains(REDACTED)).collect();
        marked.retain(|line| !earlier_lines.contains(line));
        // The longest tell most exactly what went, so they come first.
        marked.sort_by_key(|line| (std::cmp::Reverse(line.text.len()), line.text));

        for new in marked {
            let mut found = Vec::new();
            for old in gone.iter().filter(|old| old.role == new.role) {
                found.extend(covered_texts(old.text, new.text));
            }
            if new.text == REDACTED {
                // A bare mark fits anything. A redaction would have taken the text everywhere.
                found.retain(|text| !later_lines.iter().any(|line| line.text.contains(text)));
            }
            self.texts.extend(found);
            // A line that these texts account for needs no more comparing.
            gone.retain(|old| old.role != new.role || self.masked(old.text) != new.text);
        }
    }

    fn masked(&self, line: &str) -> String {
        self.texts.iter().fold(line.to_owned(), |line, text| line.replace(text, REDACTED))
    }

    /// What hides the texts. `None` if there are none.
    pub fn redactor(&self) -> Result<Option<Redactor>> {
        if self.texts.is_empty() {
            return Ok(None);
        }
        let banned = self.texts.iter().flat_map(|text| Banned::every_form_of(text)).collect();
        Redactor::new(&[], banned).map(Some)
    }
}

/// What `old` has where `marked` has its marks, if the two are otherwise the same.
fn covered_texts(old: &str, marked: &str) -> Vec<String> {
    let before_marks = marked.split(REDACTED).next().unwrap_or_default();
    let after_marks = marked.rsplit(REDACTED).next().unwrap_or_default();
    if !old.starts_with(before_marks) || !old.ends_with(after_marks) {
        return Vec::new();
    }
    texts_redacted_in(&format!("{COMMON_OPENING}{old}."), &format!("{COMMON_OPENING}{marked}."))
}

/// Every line that a comparison of two versions could print.
fn lines(model: &BrainModel) -> HashSet<Line<'_>> {
    let mut texts: Vec<(String, &str)> = Vec::new();
    // Live and retired items share their roles, as an item may have been redacted and then retired.
    for item in &model.live {
        texts.extend(text_and_detail("item", item));
    }
    for old in &model.retired {
        texts.push(("item".into(), &old.text));
        texts.extend(old.replaced_by.as_deref().map(|text| ("item".into(), text)));
        for detail in old.reason.iter().chain(&old.was.rationale) {
            texts.push(("item detail".into(), detail));
        }
    }
    for session in &model.sessions {
        texts.push(("summary".into(), &session.summary));
        for item in session.decisions.iter().chain(&session.gotchas) {
            texts.extend(text_and_detail("item", item));
        }
        for discovery in &session.discoveries {
            texts.extend(text_and_detail("item", discovery));
        }
    }
    for step in &model.next_steps {
        texts.extend(text_and_detail("step", step));
    }
    for file in &model.key_files {
        texts.extend(text_and_detail("key file", file));
    }
    for field in &model.fields {
        texts.push(("field".into(), &field.name));
        texts.push((format!("field {}", field.key()), &field.value));
    }
    for section in &model.other_sections {
        texts.push(("title".into(), &section.title));
        texts.push(("section".into(), &section.text));
    }

    let mut lines = HashSet::new();
    for (role, text) in texts {
        lines.extend(text.lines().map(|text| Line { role: role.clone(), text }));
    }
    lines
}

fn text_and_detail<'a>(role: &str, listed: &'a impl Listed) -> [(String, &'a str); 2] {
    [(role.to_owned(), listed.head()), (format!("{role} detail"), listed.detail())]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::{Item, ItemKind};

    fn redacted_between(earlier: &[&str], later: &[&str]) -> Vec<String> {
        let with_gotchas = |texts: &[&str]| BrainModel {
            live: texts.iter().map(|text| Item::new(ItemKind::Gotcha, *text)).collect(),
            ..BrainModel::default()
        };
        let mut redactions = Redactions::default();
        redactions.learn(&with_gotchas(earlier), &with_gotchas(later));
        redactions.texts.into_iter().collect()
    }

    #[test]
    fn two_texts_that_left_the_same_line_are_both_found() {
        let found = redacted_between(&["Nightjar needs VPN", "Kestrel needs VPN"], &["[redacted] needs VPN"]);
        assert_eq!(found, ["Kestrel", "Nightjar"]);
    }

    #[test]
    fn a_whole_item_can_be_redacted() {
        assert_eq!(redacted_between(&["Nightjar"], &["[redacted]"]), ["Nightjar"]);
    }

    #[test]
    fn a_new_item_with_a_mark_hides_no_removal() {
        assert!(redacted_between(&["Disks fill"], &["The key is [redacted]"]).is_empty());
    }
}
