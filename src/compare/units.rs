//! The units in which a text states values.

use super::quantity::{self, Dimension, Quantity};

/// A unit such as seconds or megabytes, however it is spelled. Seconds and minutes are two units.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Unit(Quantity);

/// The unit of each value that `text` states in digits, as in `30s` or "5 seconds". A bare count has none.
pub fn units_in(text: &str) -> Vec<Unit> {
    let mut units = Vec::new();
    let is_in_word = |letter: char| letter.is_alphanumeric() || matches!(letter, '%' | '_');
    let mut words = text.split(|letter| !is_in_word(letter)).filter(|word| !word.is_empty()).peekable();
    while let Some(word) = words.next() {
        let suffix = word.trim_start_matches(|letter: char| letter.is_ascii_digit());
        if suffix.len() == word.len() {
            continue;
        }
        let name = if suffix.is_empty() { words.peek().copied().unwrap_or_default() } else { suffix };
        if let Some(one) = quantity::leading(&["1", &name.to_lowercase()])
            && one.quantity.dimension != Dimension::Count
            && !units.contains(&Unit(one.quantity))
        {
            units.push(Unit(one.quantity));
        }
    }
    units
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_a_unit_agree_and_counts_have_none() {
        assert_eq!(units_in("`LEEWAY` = 5 seconds").len(), 1);
        assert_eq!(units_in("`LEEWAY` = 5 seconds"), units_in("Waits 0.5s, then a 30-second pause"));
        assert_ne!(units_in("5 seconds"), units_in("5 days"));
        assert!(units_in("Retry 3 times on S3, a second later, with 2fa and 4").is_empty());
    }
}
