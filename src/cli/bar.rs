//! The progress bar of long work.

use std::cell::OnceCell;
use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::progress::Progress;

/// Work that ends sooner needs no bar.
const BAR_AFTER: Duration = Duration::from_millis(200);
/// How often the bar of slow steps is drawn, to show that the work goes on.
const TICK: Duration = Duration::from_millis(120);

pub struct Bar {
    started: Instant,
    /// Each step takes seconds, so the bar comes at once, and counts the steps and the time.
    has_slow_steps: bool,
    bar: OnceCell<ProgressBar>,
}

impl Bar {
    pub fn new() -> Self {
        Self { started: Instant::now(), has_slow_steps: false, bar: OnceCell::new() }
    }

    pub fn for_slow_steps() -> Self {
        Self { started: Instant::now(), has_slow_steps: true, bar: OnceCell::new() }
    }

    pub fn show(&self, Progress { stage, done, total }: Progress) {
        if (self.has_slow_steps || self.started.elapsed() > BAR_AFTER) && std::io::stderr().is_terminal() {
            let bar = self.bar.get_or_init(|| self.draw(total));
            bar.set_message(stage);
            bar.set_length(total);
            bar.set_position(done);
        }
    }

    fn draw(&self, total: u64) -> ProgressBar {
        let template = if self.has_slow_steps {
            "{spinner} {msg} {wide_bar} {pos}/{len} {elapsed}"
        } else {
            "{msg} {wide_bar} {percent}%"
        };
        let bar = ProgressBar::new(total).with_style(ProgressStyle::with_template(template).expect("it is fixed"));
        if self.has_slow_steps {
            bar.enable_steady_tick(TICK);
        }
        bar
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        if let Some(bar) = self.bar.get() {
            bar.finish_and_clear();
        }
    }
}
