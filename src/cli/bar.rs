//! The progress bar of long work.

use std::cell::OnceCell;
use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::progress::Progress;

/// Work that ends sooner needs no bar.
const BAR_AFTER: Duration = Duration::from_millis(200);

pub struct Bar {
    started: Instant,
    bar: OnceCell<ProgressBar>,
}

impl Bar {
    pub fn new() -> Self {
        Self { started: Instant::now(), bar: OnceCell::new() }
    }

    pub fn show(&self, Progress { stage, done, total }: Progress) {
        if self.started.elapsed() > BAR_AFTER && std::io::stderr().is_terminal() {
            let style = || ProgressStyle::with_template("{msg} {wide_bar} {percent}%").expect("the template is fixed");
            let bar = self.bar.get_or_init(|| ProgressBar::new(total).with_style(style()));
            bar.set_message(stage);
            bar.set_length(total);
            bar.set_position(done);
        }
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        if let Some(bar) = self.bar.get() {
            bar.finish_and_clear();
        }
    }
}
