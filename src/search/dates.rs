//! The day or month that a query names, as in "what broke on 3 May 2026".

use std::ops::Range;

use chrono::{Datelike, Days, Months, NaiveDate};

use super::scope::filter::days;
use crate::text::time;
use crate::transcript::Millis;

/// The rest of a longer query, such as a pasted log, is passed over.
const MOST_WORDS: usize = 200;
/// A lower number is more likely a port or a count than a year.
const EARLIEST_YEAR: i32 = 2000;

/// The first date in `query` that has a year, else the first month with one, in local time.
pub fn period_named_in(query: &str) -> Option<Range<Millis>> {
    // Nearly every query ends here.
    if !query.contains("20") {
        return None;
    }
    let words = query.split([' ', ',', '?']).filter(|word| !word.is_empty());
    let words: Vec<&str> = words.take(MOST_WORDS).map(without_ordinal_ending).collect();
    if let Some(day) = time::find_date(&words.join(" ")).filter(|day| day.year() >= EARLIEST_YEAR) {
        return Some(days(day, day.checked_add_days(Days::new(1))?));
    }
    let first = words.windows(2).find_map(|pair| first_of_month(pair[0], pair[1]))?;
    Some(days(first, first.checked_add_months(Months::new(1))?))
}

/// "3rd" as "3".
fn without_ordinal_ending(word: &str) -> &str {
    if word.starts_with(|first: char| first.is_ascii_digit()) {
        word.trim_end_matches(char::is_alphabetic)
    } else {
        word
    }
}

fn first_of_month(month: &str, year: &str) -> Option<NaiveDate> {
    let first = NaiveDate::parse_from_str(&format!("1 {month} {}", year.trim_end_matches('.')), "%d %B %Y").ok()?;
    (first.year() >= EARLIEST_YEAR).then_some(first)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_means_that_day_and_no_other() {
        let date = |month, day| NaiveDate::from_ymd_opt(2026, month, day).unwrap();
        assert_eq!(period_named_in("what broke on 2026-05-03?"), Some(days(date(5, 3), date(5, 4))));
        assert_eq!(period_named_in("the outage in May 2026"), Some(days(date(5, 1), date(6, 1))));
        assert_eq!(period_named_in("it may 200 or fail on port 2026"), None);
    }
}
