//! Reads and searches many files at once, from the disk or from git.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::budget::{Budget, Work};
use super::code::Matcher;
use super::code::kinds::LARGEST_FILE;
use crate::error::Result;
use crate::git::{Git, ObjectId};
use crate::parallel;

/// Threads take this many items at a time. Each thread needs two such batches to be worth starting.
const BATCH: usize = 32;

/// Where a file's content is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Content {
    /// In the working tree, below folders that are known to be no links.
    OnDisk,
    InGit(ObjectId),
    /// It has none, as a link or a submodule, or it is no code.
    Unread,
}

#[derive(Debug, Clone, Copy)]
pub struct Source<'a> {
    pub path: &'a str,
    pub content: Content,
}

impl Source<'_> {
    /// `None` if it is too large, or cannot be read.
    pub fn read(&self, git: &Git) -> Option<Vec<u8>> {
        match self.content {
            Content::OnDisk => read_regular(&git.root().join(self.path)),
            Content::InGit(id) => git.stored_blob(id, LARGEST_FILE),
            Content::Unread => None,
        }
    }
}

/// Follows no link in the file's own place, and waits on no pipe.
pub fn read_regular(path: &Path) -> Option<Vec<u8>> {
    let mut options = File::options();
    #[cfg(unix)]
    {
        use rustix::fs::OFlags;
        let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY;
        std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, flags.bits() as i32);
    }
    let file = options.read(true).open(path).ok()?;
    let size = file.metadata().ok().filter(|found| found.is_file() && found.len() <= LARGEST_FILE as u64)?.len();
    let mut content = Vec::with_capacity(size as usize);
    file.take(size).read_to_end(&mut content).ok()?;
    Some(content)
}

/// For each of the matcher's names, the positions of the sources that hold it, in order. A name that `enough` of them
/// hold is looked for no further.
pub fn holders(
    git: &Git,
    matcher: &Matcher,
    sources: &[Source],
    enough: usize,
    budget: &Budget,
) -> Result<Vec<Vec<usize>>> {
    let is_read = |source: &Source| source.content != Content::Unread && matcher.needs_content(source.path);
    let to_read: Vec<usize> = (0..sources.len()).filter(|&at| is_read(&sources[at])).collect();
    let on_disk = to_read.iter().filter(|&&at| sources[at].content == Content::OnDisk).count();
    budget.spend(Work::File, on_disk)?;
    budget.spend(Work::Blob, to_read.len() - on_disk)?;

    let counts: Vec<AtomicUsize> = (0..matcher.name_count()).map(|_| AtomicUsize::new(0)).collect();
    let found_in_content = on_all_cores(git, &to_read, |git, &at| {
        let Some(content) = sources[at].read(git) else { return Vec::new() };
        let found =
            matcher.in_content(sources[at].path, &content, |name| counts[name].load(Ordering::Relaxed) < enough);
        for &name in &found {
            counts[name].fetch_add(1, Ordering::Relaxed);
        }
        found
    });
    let mut holders = vec![Vec::new(); matcher.name_count()];
    for (&at, found) in to_read.iter().zip(found_in_content) {
        for name in found {
            holders[name].push(at);
        }
    }
    for (at, source) in sources.iter().enumerate() {
        for name in matcher.in_path(source.path) {
            if holders[name].len() < enough {
                holders[name].push(at);
            }
        }
    }
    for found in &mut holders {
        found.sort_unstable();
        found.dedup();
    }
    Ok(holders)
}

/// The result of `work` for each item, in order. A repository cannot be shared, so each further thread opens its own.
pub fn on_all_cores<T: Sync, R: Send>(git: &Git, items: &[T], work: impl Fn(&Git, &T) -> R + Sync) -> Vec<R> {
    let batches: Vec<&[T]> = items.chunks(BATCH).collect();
    let next = AtomicUsize::new(0);
    let take_batches = |git: &Git| {
        let mut done = Vec::new();
        loop {
            let number = next.fetch_add(1, Ordering::Relaxed);
            let Some(batch) = batches.get(number) else { return done };
            done.push((number, batch.iter().map(|item| work(git, item)).collect::<Vec<R>>()));
        }
    };
    let helpers = if batches.len() < 4 { 0 } else { parallel::cores().min(batches.len() / 2) - 1 };
    let root = git.root();
    let mut done = std::thread::scope(|scope| {
        let help = || Git::open(root).map(|own| take_batches(&own)).unwrap_or_default();
        let threads: Vec<_> = (0..helpers).map(|_| scope.spawn(help)).collect();
        let mut done = take_batches(git);
        for thread in threads {
            done.extend(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        done
    });
    done.sort_by_key(|(number, _)| *number);
    done.into_iter().flat_map(|(_, results)| results).collect()
}
