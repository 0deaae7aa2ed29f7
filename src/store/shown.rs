//! How often, and when last, each item of a project was shown to an agent.
//!
//! One small file for each clone holds hashes and numbers, and no text. It is only a hint for `brain tidy`, so a
//! count that cannot be made at once is dropped, and a damaged file starts afresh.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use chrono::{Datelike, NaiveDate};
use serde::{Deserialize, Serialize};

use super::Home;
use crate::document::Item;
use crate::document::session::text_hash;
use crate::files;
use crate::text::{hash, short_hash};

/// The file's first byte. A checksum of the rest follows it.
const VERSION: u8 = 1;
/// Past this many, the items that were shown longest ago are forgotten. The file then has about 30 kB.
const MOST_ITEMS: usize = 2000;
/// Another process holds the lock for a few microseconds, unless it was stopped.
const LONGEST_WAIT: Duration = Duration::from_millis(20);
const PAUSE: Duration = Duration::from_micros(100);

/// Why an item was shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    /// A prompt, a file or a search called for it.
    Served,
    /// It fitted in a briefing.
    Briefed,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Counts {
    /// The days on which there was a briefing.
    working_days: u32,
    /// The last of them, counted from the year 1.
    last_working_day: i32,
    /// By an item's [`text_hash`], as a number.
    items: BTreeMap<u32, Count>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Count {
    pub served: Tally,
    pub briefed: Tally,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Tally {
    pub times: u32,
    /// The last time, counted from the year 1.
    day: i32,
    /// How many working days there had been by then.
    working_day: u32,
}

impl Tally {
    pub fn last_date(&self) -> Option<NaiveDate> {
        NaiveDate::from_num_days_from_ce_opt(self.day).filter(|_| self.times > 0)
    }

    /// Whether the last time was less than `working_days` ago.
    pub fn is_within(&self, working_days: u32, counts: &Counts) -> bool {
        self.times > 0 && counts.working_days.saturating_sub(self.working_day) < working_days
    }

    fn add(&mut self, other: Tally) {
        self.times = self.times.saturating_add(other.times);
        self.day = self.day.max(other.day);
        self.working_day = self.working_day.max(other.working_day);
    }
}

impl Counts {
    pub fn working_days(&self) -> u32 {
        self.working_days
    }

    /// The item's count, under its present text and its former ones.
    pub fn of(&self, item: &Item) -> Count {
        let present = text_hash(&item.text);
        let mut total = Count::default();
        for mark in item.marks.former_hashes().filter(|former| *former != present).chain([present.as_str()]) {
            if let Some(count) = self.items.get(&number(mark)) {
                total.served.add(count.served);
                total.briefed.add(count.briefed);
            }
        }
        total
    }

    fn add(&mut self, occasion: Occasion, items: &[u32], today: NaiveDate) {
        let day = today.num_days_from_ce();
        if occasion == Occasion::Briefed && day != self.last_working_day {
            self.working_days = self.working_days.saturating_add(1);
            self.last_working_day = day;
        }
        for item in items {
            let count = self.items.entry(*item).or_default();
            let tally = if occasion == Occasion::Served { &mut count.served } else { &mut count.briefed };
            tally.add(Tally { times: 1, day, working_day: self.working_days });
        }
        if self.items.len() > MOST_ITEMS {
            let mut all = Vec::from_iter(std::mem::take(&mut self.items));
            all.sort_by_key(|(_item, count)| std::cmp::Reverse(count.served.day.max(count.briefed.day)));
            self.items.extend(all.into_iter().take(MOST_ITEMS));
        }
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let (checksum, content) = bytes.strip_prefix(&[VERSION])?.split_first_chunk()?;
        postcard::from_bytes(content).ok().filter(|_| *checksum == hash(content).to_le_bytes())
    }

    fn encode(&self) -> Vec<u8> {
        let content = postcard::to_stdvec(self).expect("counts are plain data");
        [&[VERSION][..], &hash(&content).to_le_bytes(), &content].concat()
    }
}

fn number(mark: &str) -> u32 {
    u32::from_str_radix(mark, 16).unwrap_or_default()
}

/// The counts of one clone.
pub struct Counter<'a> {
    home: &'a Home,
    path: PathBuf,
    longest_wait: Duration,
}

impl<'a> Counter<'a> {
    /// `folder` stands for the clone, with all its worktrees.
    pub fn of(home: &'a Home, folder: &Path) -> Self {
        let path = home.state().join("shown").join(short_hash(files::slashed(folder), 16));
        Self { home, path, longest_wait: LONGEST_WAIT }
    }

    pub fn read(&self) -> io::Result<Counts> {
        let mut file = File::open(&self.path)?;
        Ok(Counts::decode(&self.lock_and_read(&mut file)?).unwrap_or_default())
    }

    /// The file is rewritten in place under its lock. A write that a crash cut short fails the checksum.
    pub fn add<'t>(
        &self,
        occasion: Occasion,
        texts: impl Iterator<Item = &'t str>,
        today: NaiveDate,
    ) -> io::Result<()> {
        let items: Vec<u32> = texts.map(|text| number(&text_hash(text))).collect();
        let mut file = self.open_to_write()?;
        let before = self.lock_and_read(&mut file)?;
        if before.first().is_some_and(|version| *version > VERSION) {
            return Err(io::Error::other("a newer version keeps the counts"));
        }
        let mut counts = Counts::decode(&before).unwrap_or_default();
        counts.add(occasion, &items, today);
        let after = counts.encode();
        file.rewind()?;
        file.write_all(&after)?;
        if after.len() < before.len() {
            file.set_len(after.len() as u64)?;
        }
        Ok(())
    }

    fn open_to_write(&self) -> io::Result<File> {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.read(true).write(true).create(true).truncate(false);
        options.open(&self.path).or_else(|_| {
            let folder = self.path.parent().unwrap_or(self.home.root());
            self.home.create(folder).map_err(|error| io::Error::other(error.message))?;
            options.open(&self.path)
        })
    }

    fn lock_and_read(&self, file: &mut File) -> io::Result<Vec<u8>> {
        let start = Instant::now();
        while let Err(refusal) = file.try_lock() {
            if start.elapsed() > self.longest_wait {
                return Err(refusal.into());
            }
            std::thread::sleep(PAUSE);
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DAY: NaiveDate = NaiveDate::from_ymd_opt(2026, 1, 30).unwrap();

    fn with_counter(test: impl FnOnce(&Counter)) {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path().join("sidecar"));
        test(&Counter { longest_wait: Duration::MAX, ..Counter::of(&home, Path::new("shop")) });
    }

    #[test]
    fn parallel_counts_add_up() {
        with_counter(|counter| {
            std::thread::scope(|scope| {
                for _ in 0..16 {
                    scope.spawn(|| counter.add(Occasion::Served, ["Use cents"].into_iter(), DAY).unwrap());
                }
            });
            let count = counter.read().unwrap().of(&Item::decision("use `cents`", ""));
            assert_eq!([count.served.times, count.briefed.times], [16, 0]);
            assert_eq!(count.served.last_date(), Some(DAY));
        });
    }

    #[test]
    fn the_items_shown_longest_ago_make_room() {
        with_counter(|counter| {
            let many: Vec<String> = (0..MOST_ITEMS * 2).map(|number| format!("Rule {number}")).collect();
            counter.add(Occasion::Briefed, many.iter().map(String::as_str), DAY).unwrap();
            counter.add(Occasion::Briefed, ["New"].into_iter(), DAY.succ_opt().unwrap()).unwrap();
            let counts = counter.read().unwrap();
            assert_eq!(counts.items.len(), MOST_ITEMS);
            assert_eq!(counts.of(&Item::decision("New", "")).briefed.times, 1);
            assert_eq!(counts.working_days(), 2);
        });
    }

    #[test]
    fn a_damaged_file_starts_afresh_and_a_newer_one_is_left_alone() {
        with_counter(|counter| {
            let add = || counter.add(Occasion::Briefed, ["Use cents"].into_iter(), DAY);
            add().unwrap();
            std::fs::write(&counter.path, [VERSION; 500]).unwrap();
            add().unwrap();
            assert_eq!(counter.read().unwrap().working_days(), 1);
            std::fs::write(&counter.path, [VERSION + 1]).unwrap();
            assert!(add().is_err());
            assert_eq!(std::fs::read(&counter.path).unwrap(), [VERSION + 1]);
        });
    }
}
