//! Work on other cores.

use std::sync::Mutex;
use std::sync::mpsc::sync_channel;
use std::thread::JoinHandle;

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Starts a few milliseconds of `work` beside the caller's own.
pub fn beside<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
    let thread = std::thread::spawn(elsewhere(work));
    std::thread::yield_now();
    thread
}

/// As [`beside`], for two pieces of work that borrow.
pub fn both<A, B: Send>(here: impl FnOnce() -> A, there: impl FnOnce() -> B + Send) -> (A, B) {
    std::thread::scope(|scope| {
        let thread = scope.spawn(elsewhere(there));
        std::thread::yield_now();
        (here(), thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// Linux may start a thread on its parent's core and move it only at the next tick, by when a short command
/// is over. So the thread moves itself.
#[cfg(target_os = "linux")]
fn elsewhere<T>(work: impl FnOnce() -> T + Send) -> impl FnOnce() -> T + Send {
    use rustix::thread::{sched_getaffinity, sched_getcpu, sched_setaffinity};
    let parent = sched_getcpu();
    move || {
        if let Some(all) = sched_getaffinity(None).ok().filter(|_| sched_getcpu() == parent) {
            let mut others = all;
            others.unset(parent);
            let _ = sched_setaffinity(None, &others).and_then(|()| sched_setaffinity(None, &all));
        }
        work()
    }
}

#[cfg(not(target_os = "linux"))]
fn elsewhere<T>(work: impl FnOnce() -> T + Send) -> impl FnOnce() -> T + Send {
    work
}

/// Runs `work` on each item. What it sends is passed to `consume` on this thread, item by item, in bounded memory.
/// Sending returns false once `consume` has failed, which ends the run.
pub fn in_order<T: Sync, M: Send, E>(
    items: &[T],
    work: impl Fn(&T, &mut dyn FnMut(M) -> bool) + Sync,
    mut consume: impl FnMut(&T, M) -> Result<(), E>,
) -> Result<(), E> {
    let workers = cores().min(items.len()).min(16);
    if workers <= 1 {
        let mut outcome = Ok(());
        for item in items {
            work(item, &mut |message| {
                outcome = std::mem::replace(&mut outcome, Ok(())).and_then(|()| consume(item, message));
                outcome.is_ok()
            });
            if outcome.is_err() {
                break;
            }
        }
        return outcome;
    }
    let (queue, turns) = sync_channel(4 * workers);
    let next = std::sync::Arc::new(Mutex::new((items.iter(), queue)));
    std::thread::scope(|scope| {
        for next in std::iter::repeat_n(next, workers) {
            let work = &work;
            scope.spawn(move || {
                // An item's turn is queued under the lock that hands it out, which keeps the order.
                let take = || {
                    let (items, queue) = &mut *next.lock().ok()?;
                    let (item, (sender, receiver)) = (items.next()?, sync_channel(2));
                    queue.send((item, receiver)).ok().map(|()| (item, sender))
                };
                while let Some((item, sender)) = take() {
                    work(item, &mut |message| sender.send(message).is_ok());
                }
            });
        }
        turns
            .into_iter()
            .try_for_each(|(item, messages)| messages.into_iter().try_for_each(|message| consume(item, message)))
    })
}
