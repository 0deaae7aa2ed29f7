//! Units of time, as texts and code write them.

use crate::text::word_list::is_listed;

pub struct TimeUnit {
    pub seconds: f64,
    /// These mean the unit anywhere, as in `Duration::from_secs` and `time.Minute`.
    names: &'static str,
    /// In code these may mean something else: `min` is a function, and `30d` is a `double` in Java.
    abbreviations: &'static str,
}

pub static TIME_UNITS: [TimeUnit; 5] = [
    TimeUnit { seconds: 0.001, names: "millis millisecond milliseconds", abbreviations: "ms" },
    TimeUnit { seconds: 1.0, names: "secs second seconds", abbreviations: "s sec" },
    TimeUnit { seconds: 60.0, names: "mins minute minutes", abbreviations: "m min" },
    TimeUnit { seconds: 3600.0, names: "hour hours", abbreviations: "h hr hrs" },
    TimeUnit { seconds: 86_400.0, names: "day days", abbreviations: "d" },
];

impl TimeUnit {
    pub fn named(word: &str) -> Option<&'static Self> {
        TIME_UNITS.iter().find(|unit| is_listed(word, unit.names))
    }

    pub fn abbreviated(word: &str) -> Option<&'static Self> {
        TIME_UNITS.iter().find(|unit| is_listed(word, unit.abbreviations))
    }
}
