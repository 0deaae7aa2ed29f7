//! Dates and times as people and agents spell them.

use std::ops::RangeInclusive;

use chrono::{DateTime, Datelike, FixedOffset, Local, NaiveDate, NaiveDateTime, NaiveTime, SubsecRound, TimeZone};

use crate::error::{Error, Result};

pub type Time = DateTime<FixedOffset>;

const DATES: [&str; 9] =
    ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %B %Y", "%B %d, %Y", "%B %d %Y", "%d-%b-%Y", "%d.%m.%Y", "%Y%m%d"];
const CLOCKS: [&str; 6] = ["%I:%M:%S %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M", "%H%M%S", "%H%M"];
/// A number outside these is no session's year, but something else that looks like one.
const YEARS: RangeInclusive<i32> = 1970..=9999;

/// The date that `text` starts with, and the rest. A day and month that could swap are refused.
pub fn leading_date(text: &str) -> Option<(NaiveDate, &str)> {
    let is_whole = |(date, rest): &(NaiveDate, &str)| !rest.starts_with(is_digit) && YEARS.contains(&date.year());
    let read = |format: &str| NaiveDate::parse_and_remainder(text, format).ok().filter(is_whole);
    if let Some(found) = leading_iso_date(text).filter(is_whole).or_else(|| DATES.into_iter().find_map(read)) {
        return Some(found);
    }
    match (read("%d/%m/%Y"), read("%m/%d/%Y")) {
        (Some(day_first), Some(month_first)) if day_first != month_first => None,
        (day_first, month_first) => day_first.or(month_first),
    }
}

/// Reading a format takes longer than reading the date, and nearly every date is written this way.
fn leading_iso_date(text: &str) -> Option<(NaiveDate, &str)> {
    let (date, rest) = text.split_at_checked("2026-01-30".len())?;
    if date.ends_with(is_digit) { Some((date.parse().ok()?, rest)) } else { None }
}

fn is_digit(character: char) -> bool {
    character.is_ascii_digit()
}

/// The first date anywhere in `text`.
pub fn find_date(text: &str) -> Option<NaiveDate> {
    let mut previous = ' ';
    for (at, character) in text.char_indices() {
        let starts_word = character.is_ascii_alphanumeric() && !previous.is_ascii_alphanumeric();
        if starts_word && let Some((date, _)) = leading_date(&text[at..]) {
            return Some(date);
        }
        previous = character;
    }
    None
}

/// Reads a date with an optional time and offset. Without an offset it is local time.
pub fn parse(text: &str) -> Result<Time> {
    let text = text.trim();
    date_then_time(text).or_else(|| DateTime::parse_from_rfc2822(text).ok()).ok_or_else(|| {
        Error::new(format!("`{text}` is not a date and time, or its day and month could be read either way"))
            .hint("Write it as 2026-01-30T14:12:00+01:00, `2026-01-30 14:12` or 2026-01-30.")
    })
}

fn date_then_time(text: &str) -> Option<Time> {
    let (date, rest) = leading_date(text)?;
    let rest = rest.trim_start_matches(['T', 't', ' ', ',', '-']);
    if rest.is_empty() {
        return Some(local(date.into()));
    }
    let (clock, zone) = CLOCKS.iter().find_map(|format| NaiveTime::parse_and_remainder(rest, format).ok())?;
    let offset = match zone.trim() {
        "" => return Some(local(date.and_time(clock))),
        "Z" | "z" | "UTC" | "GMT" => FixedOffset::east_opt(0)?,
        // The minutes may be left out, as in `+01`.
        zone => zone.parse().or_else(|_| format!("{zone}:00").parse()).ok()?,
    };
    offset.from_local_datetime(&date.and_time(clock)).single()
}

/// A wall-clock time in this machine's zone. One that a clock change skips counts as UTC.
pub fn local(time: NaiveDateTime) -> Time {
    match Local.from_local_datetime(&time).earliest() {
        Some(zoned) => zoned.fixed_offset(),
        None => time.and_utc().fixed_offset(),
    }
}

/// Milliseconds since the epoch in this machine's zone; `None` for 0, which stands for no time.
pub fn from_millis(millis: i64) -> Option<Time> {
    if millis == 0 {
        return None;
    }
    Some(Local.timestamp_millis_opt(millis).single()?.fixed_offset().trunc_subsecs(0))
}

pub fn local_day(millis: i64) -> NaiveDate {
    from_millis(millis).unwrap_or_default().date_naive()
}

/// RFC 3339 to the second, with the offset spelled out.
pub fn stamp(time: &Time) -> String {
    time.to_rfc3339_opts(chrono::SecondsFormat::Secs, false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_moment_agree() {
        let expected = parse("2026-01-30T14:12:00+01:00").unwrap();
        for text in [
            "2026-01-30 14:12 +0100",
            "2026/1/30 13:12:00Z",
            "30 Jan 2026 2:12 PM +01",
            "30/01/2026 13:12 UTC",
            "January 30, 2026 14:12+01:00",
        ] {
            assert_eq!(parse(text).unwrap(), expected, "{text}");
        }
    }

    #[test]
    fn an_ambiguous_date_is_refused() {
        assert!(parse("01/02/2026").unwrap_err().message.contains("either way"));
    }
}
