//! Whether a file has changed, from its metadata alone.

use std::fs::Metadata;
#[cfg(unix)]
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::text::hash;

/// File times advance with the kernel's clock tick, which is 10 ms at the slowest.
const FINE_TICK: Duration = Duration::from_millis(12);
/// Some file systems keep whole seconds, and FAT only even ones.
const COARSE_TICK: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Copy)]
pub struct Stamp {
    /// Of the size, times and inode.
    pub digest: u64,
    pub size: u64,
    pub modified: SystemTime,
    pub created: SystemTime,
    changed: SystemTime,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        let modified = metadata.modified().unwrap_or(UNIX_EPOCH);
        #[cfg(unix)]
        let inode = metadata.ino();
        #[cfg(unix)]
        let changed = UNIX_EPOCH + Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
        #[cfg(not(unix))]
        let inode = 0;
        #[cfg(not(unix))]
        let changed = modified;
        let nanos = |time: SystemTime| time.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as u64;
        let digest =
            hash([metadata.len(), nanos(modified), nanos(changed), inode].map(u64::to_le_bytes).as_flattened());
        Self { digest, size: metadata.len(), modified, created: metadata.created().unwrap_or(modified), changed }
    }

    /// This stamp, made to change also when the file with the stamp `other` does.
    pub fn along_with(self, other: Stamp) -> Self {
        let digest = hash([self.digest, other.digest].map(u64::to_le_bytes).as_flattened());
        Self { digest, changed: self.changed.max(other.changed), ..self }
    }

    /// By the size and the time of the last write alone. SQLite moves a log's other time whenever root reads it.
    pub fn of_log(metadata: &Metadata) -> Self {
        let stamp = Self::of(metadata);
        let written = stamp.modified.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as u64;
        Self {
            digest: hash([stamp.size, written].map(u64::to_le_bytes).as_flattened()),
            changed: stamp.modified,
            ..stamp
        }
    }

    /// The digest to record for a file that is read from `now` on. One written in that very instant
    /// could change again with the same times, so it gets a digest that will not match.
    pub fn settled(&self, now: SystemTime) -> u64 {
        let whole_seconds = self.changed.duration_since(UNIX_EPOCH).is_ok_and(|since| since.subsec_nanos() == 0);
        let tick = if whole_seconds { COARSE_TICK } else { FINE_TICK };
        if now < self.changed + tick && self.changed < now + tick { !self.digest } else { self.digest }
    }
}

/// One digest for many files, in any order: as they are, and as it is safe to record.
#[derive(Debug, Clone, Copy, Default)]
pub struct FilesStamp {
    pub current: u64,
    pub settled: u64,
}

impl FilesStamp {
    pub fn add(&mut self, path: &Path, stamp: &Stamp, now: SystemTime) {
        let mix = |digest| xxhash_rust::xxh3::xxh3_64_with_seed(path.as_os_str().as_encoded_bytes(), digest);
        self.current = self.current.wrapping_add(mix(stamp.digest));
        self.settled = self.settled.wrapping_add(mix(stamp.settled(now)));
    }

    pub fn of(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let now = SystemTime::now();
        let mut digest = Self::default();
        for path in paths {
            if let Ok(metadata) = path.as_ref().metadata() {
                digest.add(path.as_ref(), &Stamp::of(&metadata), now);
            }
        }
        digest
    }
}
