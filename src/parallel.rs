//! Work on other cores.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

/// One thread consumes what the workers send, and more than these only wait for it.
const MOST_WORKERS: usize = 16;
/// How many items each worker may be ahead of the consumer. With [`WAITING_MESSAGES`], this bounds the memory.
const ITEMS_AHEAD: usize = 4;
/// How many messages of one item may wait for the consumer.
const WAITING_MESSAGES: usize = 2;

pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// Starts `work` beside the caller's own.
pub fn beside<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
    thread::spawn(work)
}

/// Runs `here` on this thread and `there` on another, and returns both results.
pub fn both<A, B: Send>(here: impl FnOnce() -> A, there: impl FnOnce() -> B + Send) -> (A, B) {
    thread::scope(|scope| {
        let other = scope.spawn(there);
        (here(), other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// Runs `work` on each item. What it sends is passed to `consume` on this thread, item by item, in bounded memory.
/// Sending returns false once `consume` has failed, which ends the run.
///
/// Each item gets a channel of its own. Those channels are queued in the order of the items, and this thread
/// drains one after another, so a worker that is ahead waits once its channel is full.
pub fn in_order<T: Sync, M: Send, E>(
    items: &[T],
    work: impl Fn(&T, &mut dyn FnMut(M) -> bool) + Sync,
    consume: impl FnMut(&T, M) -> Result<(), E>,
) -> Result<(), E> {
    in_order_on(cores().min(MOST_WORKERS), items, work, consume)
}

/// [`in_order`] on so many `workers`, for work that waits more than it computes.
pub fn in_order_on<T: Sync, M: Send, E>(
    workers: usize,
    items: &[T],
    work: impl Fn(&T, &mut dyn FnMut(M) -> bool) + Sync,
    mut consume: impl FnMut(&T, M) -> Result<(), E>,
) -> Result<(), E> {
    let workers = workers.min(items.len());
    if workers <= 1 {
        return on_this_thread(items, work, consume);
    }
    let (queue, turns) = sync_channel(ITEMS_AHEAD * workers);
    let dispenser = Arc::new(Mutex::new(Dispenser { items: items.iter(), queue }));
    thread::scope(|scope| {
        // The workers own the dispenser, so the queue closes when the last of them ends.
        for dispenser in std::iter::repeat_n(dispenser, workers) {
            let work = &work;
            scope.spawn(move || {
                while let Some((item, sender)) = Dispenser::take(&dispenser) {
                    work(item, &mut |message| sender.send(message).is_ok());
                }
            });
        }
        for Turn { item, messages } in turns {
            for message in messages {
                consume(item, message)?;
            }
        }
        Ok(())
    })
}

fn on_this_thread<T, M, E>(
    items: &[T],
    work: impl Fn(&T, &mut dyn FnMut(M) -> bool),
    mut consume: impl FnMut(&T, M) -> Result<(), E>,
) -> Result<(), E> {
    for item in items {
        let mut outcome = Ok(());
        work(item, &mut |message| {
            if outcome.is_ok() {
                outcome = consume(item, message);
            }
            outcome.is_ok()
        });
        outcome?;
    }
    Ok(())
}

/// An item that a worker has taken, and what it sends about it.
struct Turn<'a, T, M> {
    item: &'a T,
    messages: Receiver<M>,
}

/// Hands the items out to the workers.
struct Dispenser<'a, T, M> {
    items: std::slice::Iter<'a, T>,
    queue: SyncSender<Turn<'a, T, M>>,
}

impl<'a, T, M> Dispenser<'a, T, M> {
    /// The next item and where its messages go. Its turn is queued under the same lock, which keeps the order.
    fn take(shared: &Mutex<Self>) -> Option<(&'a T, SyncSender<M>)> {
        let mut dispenser = shared.lock().ok()?;
        let item = dispenser.items.next()?;
        let (sender, messages) = sync_channel(WAITING_MESSAGES);
        dispenser.queue.send(Turn { item, messages }).ok()?;
        Some((item, sender))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each item sends three numbers, which together count up from 0. The consumer fails at `refused`.
    fn consumed(items: usize, refused: usize) -> (Vec<usize>, Result<(), usize>) {
        let mut seen = Vec::new();
        let work = |item: &usize, send: &mut dyn FnMut(usize) -> bool| {
            for step in 0..3 {
                send(item * 3 + step);
            }
        };
        let outcome = in_order(&Vec::from_iter(0..items), work, |_, number| {
            seen.push(number);
            if number == refused { Err(number) } else { Ok(()) }
        });
        (seen, outcome)
    }

    #[test]
    fn messages_arrive_in_the_order_of_the_items() {
        for items in [0, 1, 200] {
            assert_eq!(consumed(items, usize::MAX), (Vec::from_iter(0..items * 3), Ok(())));
        }
    }

    #[test]
    fn a_failure_ends_the_run() {
        for items in [1, 200] {
            assert_eq!(consumed(items, 1), (vec![0, 1], Err(1)));
        }
    }
}
