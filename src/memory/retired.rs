//! The one rule for "is this retired?", asked of an item or of running text.

use std::collections::{HashMap, HashSet};

use chrono::NaiveDate;

use super::model::BrainModel;
use crate::compare::{self, Statement, Verdict};
use crate::document::Retirement;
use crate::text::normalize::key;

/// How far before a phrase a denial of it may start, as in "no longer" or "do not ever".
const MOST_DENYING_WORDS: usize = 4;

/// The items of some brains that were retired and are live in none of them.
#[derive(Default)]
pub struct Retired<'a> {
    /// The keys of the live items. Empty if nothing was ever retired, as nothing then needs them.
    live: HashSet<String>,
    /// In the brains' order.
    gone: Vec<Gone<'a>>,
    by_key: HashMap<String, &'a Retirement>,
}

struct Gone<'a> {
    key: String,
    retirement: &'a Retirement,
}

impl<'a> Retired<'a> {
    pub fn of(models: impl IntoIterator<Item = &'a BrainModel>) -> Self {
        let models: Vec<&BrainModel> = models.into_iter().collect();
        if models.iter().all(|model| model.retired.is_empty()) {
            return Self::default();
        }
        let live = models.iter().flat_map(|model| &model.live).map(|item| key(&item.text)).collect();
        let mut retired = Self { live, ..Self::default() };
        for retirement in models.iter().flat_map(|model| &model.retired) {
            let key = key(&retirement.text);
            if !retired.live.contains(&key) {
                retired.by_key.insert(key.clone(), retirement);
                retired.gone.push(Gone { key, retirement });
            }
        }
        retired
    }

    /// The retirement of the item that has exactly this text, apart from case and markup.
    pub fn item(&self, text: &str) -> Option<&'a Retirement> {
        if self.gone.is_empty() { None } else { self.by_key.get(&key(text)).copied() }
    }

    /// The retired item that `text`, said on the day `said_on`, is or repeats.
    ///
    /// Longer text repeats an item if it has its words in a row, unless it denies them ("never use Redis again"),
    /// names the replacement too, is a live item itself, or was said after the retirement and so is news.
    pub fn repeated_by(&self, text: &str, said_on: Option<NaiveDate>) -> Option<&'a Retirement> {
        if self.gone.is_empty() {
            return None;
        }
        let text = key(text);
        if self.live.contains(&text) {
            return None;
        }
        let repeated = || self.gone.iter().find(|gone| gone.is_repeated_by(&text, said_on));
        self.by_key.get(&text).copied().or_else(|| Some(repeated()?.retirement))
    }

    pub fn all(&self) -> impl Iterator<Item = &'a Retirement> {
        self.gone.iter().map(|gone| gone.retirement)
    }
}

impl Gone<'_> {
    /// `text` is a [`key`].
    fn is_repeated_by(&self, text: &str, said_on: Option<NaiveDate>) -> bool {
        // One word is too little to recognise in running text.
        let is_distinct = self.key.contains(' ');
        let is_later = said_on.zip(self.retirement.date).is_some_and(|(said, retired)| said > retired);
        let names_replacement =
            || self.retirement.replaced_by.as_ref().is_some_and(|new| occurrences(text, &key(new)).next().is_some());
        is_distinct
            && !is_later
            && occurrences(text, &self.key).any(|start| !is_denied(&text[..start], &self.key))
            && !names_replacement()
    }
}

/// Where `phrase` stands in `text` as whole words.
fn occurrences<'a>(text: &'a str, phrase: &'a str) -> impl Iterator<Item = usize> + 'a {
    text.match_indices(phrase).map(|(start, _)| start).filter(move |start| {
        !text[..*start].ends_with(char::is_alphanumeric)
            && !text[start + phrase.len()..].starts_with(char::is_alphanumeric)
    })
}

/// Whether the last few words of the clause `before` turn `phrase` into its opposite.
fn is_denied(before: &str, phrase: &str) -> bool {
    let clause = before.rsplit(['.', ',', ';', ':', '!', '?']).next().unwrap_or_default();
    let item = Statement::new(phrase);
    let mut longer = phrase.to_owned();
    for word in clause.split_whitespace().rev().take(MOST_DENYING_WORDS) {
        longer = format!("{word} {longer}");
        if compare::judge(&item, &Statement::new(&longer)) == Verdict::Contradicts {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::Item;

    fn day(day: u32) -> Option<NaiveDate> {
        NaiveDate::from_ymd_opt(2026, 1, day)
    }

    /// "Use Redis" gave way to "Use Valkey" on the 10th.
    fn model() -> BrainModel {
        let replaced_by = Some("Use Valkey".into());
        let retirement = Retirement { text: "Use Redis".into(), date: day(10), replaced_by, ..Retirement::default() };
        BrainModel { retired: vec![retirement], ..BrainModel::default() }
    }

    #[test]
    fn text_repeats_an_item_only_with_its_stance() {
        let model = model();
        let retired = Retired::of([&model]);
        for text in ["use `Redis`.", "We will use Redis here", "Not sure. Use Redis for now"] {
            assert!(retired.repeated_by(text, day(5)).is_some(), "{text}");
        }
        let others = [
            "Never use Redis again",
            "We agreed that we do not use Redis",
            "Don't use Redis",
            "We no longer use Redis",
            "Use Redisson",
            "We use Redis today, and use Valkey next",
        ];
        for text in others {
            assert!(retired.repeated_by(text, day(5)).is_none(), "{text}");
        }
    }

    #[test]
    fn what_is_said_after_the_retirement_is_news() {
        let model = model();
        assert!(Retired::of([&model]).repeated_by("Use Redis for rate limits", day(11)).is_none());
    }

    #[test]
    fn an_item_that_is_live_again_is_not_retired() {
        let mut model = model();
        assert!(Retired::of([&model]).item("Use Redis").is_some());
        model.live.push(Item::decision("Use Redis", ""));
        let retired = Retired::of([&model]);
        assert!(retired.item("Use Redis").is_none());
    }
}
