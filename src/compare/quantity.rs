//! Numbers and their units, in a form in which `60s` equals `1 minute`.

use crate::text::hash;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dimension {
    Count,
    Seconds,
    Bytes,
    Percent,
    Pixels,
    Hertz,
    Money,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Quantity {
    pub dimension: Dimension,
    pub value: f64,
}

/// A quantity at the start of some words.
pub struct Leading {
    pub quantity: Quantity,
    /// How many of the words it takes, with its unit.
    pub length: usize,
}

/// The quantity that `words`, which are at least one, start with.
pub fn leading(words: &[&str]) -> Option<Leading> {
    if let ["a" | "an" | "every", next, ..] = words {
        let period = unit(next).filter(|unit| unit.dimension == Dimension::Seconds)?;
        return Some(Leading { quantity: period, length: 2 });
    }
    let (number, suffix) = number_and_suffix(words[0])?;
    let in_units =
        |unit: Quantity, length| Leading { quantity: Quantity { value: number * unit.value, ..unit }, length };
    if !matches!(suffix, "" | "+" | "x") {
        return Some(in_units(unit(suffix)?, 1));
    }
    match words.get(1).and_then(|next| unit(next)) {
        Some(unit) => Some(in_units(unit, 2)),
        None => Some(in_units(Quantity { dimension: Dimension::Count, value: 1.0 }, 1)),
    }
}

/// Splits a word such as `30s`, `v2` or `five`.
fn number_and_suffix(word: &str) -> Option<(f64, &str)> {
    if let Some(number) = spelled(word) {
        return Some((number.into(), ""));
    }
    let word = word.strip_prefix('v').unwrap_or(word);
    if !word.starts_with(|first: char| first.is_ascii_digit()) {
        return None;
    }
    let suffix = word.trim_start_matches(|character: char| matches!(character, '0'..='9' | '.' | ',' | ':' | '-'));
    let digits = word[..word.len() - suffix.len()].trim_end_matches('-').replace(',', "");
    // A version such as 3.10 is not the number 3.1, and 1.2.3 and 09:30 are no numbers at all. Each gets a value of its
    // own, which is small enough for a float to hold exactly.
    let as_version = || (hash(&digits) >> 16) as f64;
    let is_version = digits.contains('.') && digits.ends_with('0');
    let number = if is_version { as_version() } else { digits.parse().unwrap_or_else(|_| as_version()) };
    Some((number, suffix))
}

fn spelled(word: &str) -> Option<u8> {
    Some(match word {
        "zero" => 0,
        "one" | "once" => 1,
        "two" | "twice" | "dos" => 2,
        "three" | "tres" => 3,
        "four" | "cuatro" => 4,
        "five" | "cinco" => 5,
        "six" | "seis" => 6,
        "seven" | "siete" => 7,
        "eight" | "ocho" => 8,
        "nine" | "nueve" => 9,
        "ten" | "diez" => 10,
        "eleven" => 11,
        "twelve" => 12,
        "fourteen" => 14,
        "fifteen" => 15,
        "sixteen" => 16,
        "twenty" => 20,
        "thirty" => 30,
        "forty" => 40,
        "fifty" => 50,
        "sixty" => 60,
        "eighty" => 80,
        "ninety" => 90,
        "hundred" => 100,
        _ => return None,
    })
}

/// What one of the unit `word` amounts to.
fn unit(word: &str) -> Option<Quantity> {
    use Dimension::{Bytes, Count, Hertz, Money, Percent, Pixels, Seconds};
    let singular = word.strip_suffix('s').filter(|stem| stem.len() > 1).unwrap_or(word);
    let (dimension, value) = match singular {
        "ms" | "millisecond" => (Seconds, 0.001),
        "s" | "sec" | "second" | "segundo" => (Seconds, 1.0),
        "m" | "min" | "minute" | "minuto" => (Seconds, 60.0),
        "h" | "hr" | "hour" | "hora" => (Seconds, 3600.0),
        "d" | "day" | "dia" => (Seconds, 86_400.0),
        "week" | "semana" => (Seconds, 604_800.0),
        "month" => (Seconds, 2_592_000.0),
        "year" => (Seconds, 31_536_000.0),
        "byte" => (Bytes, 1.0),
        "kb" | "kib" => (Bytes, 1024.0),
        "mb" | "mib" => (Bytes, 1_048_576.0),
        "gb" | "gib" => (Bytes, 1_073_741_824.0),
        "tb" | "tib" => (Bytes, 1_099_511_627_776.0),
        "hz" | "fps" => (Hertz, 1.0),
        "khz" => (Hertz, 1e3),
        "mhz" => (Hertz, 1e6),
        "usd" | "dollar" | "eur" | "euro" => (Money, 1.0),
        "%" | "percent" => (Percent, 1.0),
        "px" | "pixel" | "pt" | "dp" => (Pixels, 1.0),
        "k" => (Count, 1000.0),
        _ => return None,
    };
    Some(Quantity { dimension, value })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Option<Quantity> {
        leading(&text.split(' ').collect::<Vec<_>>()).map(|found| found.quantity)
    }

    #[test]
    fn spellings_of_one_amount_agree() {
        for (first, second) in [("120s", "two minutes"), ("2k", "2,000 rows"), ("1-hour", "60 min"), ("v2", "2")] {
            assert!(read(first).is_some() && read(first) == read(second), "{first} / {second}");
        }
    }

    #[test]
    fn versions_and_words_are_not_taken_for_amounts() {
        assert_ne!(read("3.10"), read("3.1"));
        assert_ne!(read("1.2.3"), read("1.2.4"));
        assert_eq!(read("2fa"), None);
    }
}
