//! Work on every core whose results are still consumed in order, in bounded memory.

use std::sync::Mutex;
use std::sync::mpsc::sync_channel;

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Runs `work` on each item. What it sends is passed to `consume` on this thread, item by item.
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
