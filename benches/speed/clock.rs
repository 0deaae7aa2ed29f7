//! Times whole processes and calls, and prints one table row for each.

use std::io::Write;
use std::process::{Child, Command, Stdio};
use std::time::Instant;

/// A row ends after this many runs, or once they have taken this long together.
pub const MOST_RUNS: usize = 15;
const MOST_MILLIS: f64 = 2000.0;

/// Prints the median time of `run`, which is given the number of the run and returns its peak memory in MB, if known.
pub fn row(name: &str, target_ms: Option<f64>, run: impl FnMut(usize) -> Option<u64>) {
    prepared_row(name, target_ms, || {}, run);
}

/// As [`row`], with `prepare` called untimed before each run.
pub fn prepared_row(name: &str, target_ms: Option<f64>, prepare: impl Fn(), mut run: impl FnMut(usize) -> Option<u64>) {
    let mut times = Vec::<f64>::new();
    let mut peak = None;
    while times.len() < MOST_RUNS && times.iter().sum::<f64>() < MOST_MILLIS {
        prepare();
        let started = Instant::now();
        peak = peak.max(run(times.len()));
        times.push(started.elapsed().as_secs_f64() * 1e3);
    }
    times.sort_by(f64::total_cmp);
    let median = times[times.len() / 2];
    let memory = peak.map(|peak| format!("{peak} MB")).unwrap_or_default();
    println!("| {name} | {median:.1} ms | {memory} | {} |", verdict(median, target_ms));
}

pub fn verdict(millis: f64, target_ms: Option<f64>) -> String {
    match target_ms {
        Some(target) if millis <= target => format!("{target} ms, met"),
        Some(target) => format!("{target} ms, MISSED"),
        None => String::new(),
    }
}

/// Runs `command` to its end and returns its peak memory in MB.
pub fn process(command: &mut Command, input: &str) -> Option<u64> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    // A command that reads no input may have ended already.
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let ending = wait_for(child);
    if !ending.succeeded {
        println!("FAILED: {:?}", command.get_args());
    }
    ending.peak_mb
}

struct Ending {
    succeeded: bool,
    peak_mb: Option<u64>,
}

#[cfg(unix)]
fn wait_for(child: Child) -> Ending {
    /// macOS counts the peak in bytes, and other systems in kB.
    const UNITS_PER_MB: u64 = if cfg!(target_os = "macos") { 1 << 20 } else { 1 << 10 };
    let mut status = 0;
    // SAFETY: it is plain data, for which zeros are valid.
    let mut usage = unsafe { std::mem::zeroed::<libc::rusage>() };
    // SAFETY: the call only fills in both values, and the child is ours.
    unsafe { libc::wait4(child.id().cast_signed(), &mut status, 0, &mut usage) };
    Ending { succeeded: status == 0, peak_mb: Some(usage.ru_maxrss as u64 / UNITS_PER_MB) }
}

#[cfg(not(unix))]
fn wait_for(mut child: Child) -> Ending {
    Ending { succeeded: child.wait().is_ok_and(|status| status.success()), peak_mb: None }
}
