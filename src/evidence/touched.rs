//! Rules out quickly the files that no one has touched. While any item is outdated, every command looks at every
//! file for the name's return, and asking by name within an open folder is much faster than asking by path.

use std::fs::Metadata;
use std::path::Path;
use std::time::SystemTime;

use super::listing::KnownFile;

/// When the file's inode last changed, which every write, rename and replacement moves. `None` where that is not
/// kept, or is so recent that it could be the same after another change.
#[cfg(unix)]
pub fn moment(metadata: &Metadata, now: SystemTime) -> Option<i64> {
    use std::os::unix::fs::MetadataExt;
    let stamp = crate::files::stamp::Stamp::of(metadata);
    (stamp.settled(now) == stamp.digest).then(|| nanoseconds(metadata.ctime(), metadata.ctime_nsec()))
}

#[cfg(unix)]
fn nanoseconds(seconds: i64, nanoseconds: i64) -> i64 {
    seconds.wrapping_mul(1_000_000_000).wrapping_add(nanoseconds)
}

/// The positions of the code files on disk that may have changed.
#[cfg(unix)]
#[allow(clippy::unnecessary_cast, reason = "the types of a time's parts differ between systems")]
pub fn suspects(root: &Path, files: &[KnownFile]) -> Vec<usize> {
    use rustix::fs::{AtFlags, Mode, OFlags};
    let mut suspects = Vec::new();
    let mut open_path = None;
    let mut open_folder = None;
    for (at, file) in files.iter().enumerate().filter(|(_, file)| is_code_on_disk(file)) {
        let (folder, name) = file.path.rsplit_once('/').unwrap_or(("", &file.path));
        if open_path.replace(folder) != Some(folder) {
            open_folder = rustix::fs::open(root.join(folder), OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty()).ok();
        }
        let found =
            open_folder.as_ref().and_then(|folder| rustix::fs::statat(folder, name, AtFlags::SYMLINK_NOFOLLOW).ok());
        let touched = found.map(|found| nanoseconds(found.st_ctime as i64, found.st_ctime_nsec as i64));
        if touched.is_none() || touched != file.touched {
            suspects.push(at);
        }
    }
    suspects
}

#[cfg(not(unix))]
pub fn moment(_metadata: &Metadata, _now: SystemTime) -> Option<i64> {
    None
}

#[cfg(not(unix))]
pub fn suspects(root: &Path, files: &[KnownFile]) -> Vec<usize> {
    let differs =
        |file: &KnownFile| super::listing::stamp_at(root, &file.path).is_some_and(|stamp| stamp.digest != file.stamp);
    (0..files.len()).filter(|&at| is_code_on_disk(&files[at]) && differs(&files[at])).collect()
}

fn is_code_on_disk(file: &KnownFile) -> bool {
    file.is_code && file.blob.is_none()
}
