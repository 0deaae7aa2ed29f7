//! Times whole processes and calls, and prints one table row for each.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Instant;

/// Prints the median of up to 15 runs or two seconds. `run` returns its peak memory in MB, if it knows it.
pub fn row(name: &str, target_ms: Option<f64>, run: impl FnMut(usize) -> Option<u64>) {
    prepared_row(name, target_ms, || {}, run);
}

pub fn prepared_row(name: &str, target_ms: Option<f64>, prepare: impl Fn(), mut run: impl FnMut(usize) -> Option<u64>) {
    let mut times = Vec::<f64>::new();
    let mut peak = None;
    while times.len() < 15 && times.iter().sum::<f64>() < 2000.0 {
        prepare();
        let started = Instant::now();
        peak = peak.max(run(times.len()));
        times.push(started.elapsed().as_secs_f64() * 1e3);
    }
    times.sort_by(f64::total_cmp);
    let median = times[times.len() / 2];
    let target = target_ms.map(|target| format!("{target} ms, {}", if median <= target { "met" } else { "MISSED" }));
    println!(
        "| {name} | {median:.1} ms | {} | {} |",
        peak.map(|peak| format!("{peak} MB")).unwrap_or_default(),
        target.unwrap_or_default()
    );
}

/// Runs `command` to its end and returns its peak memory in MB.
#[cfg_attr(unix, expect(clippy::zombie_processes, reason = "wait4 collects it"))]
pub fn process(command: &mut Command, input: &str) -> Option<u64> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    #[cfg(unix)]
    {
        // SAFETY: both are plain data that the call fills in, and the child is ours.
        let (status, usage) = unsafe {
            let mut status = 0;
            let mut usage = std::mem::zeroed::<libc::rusage>();
            libc::wait4(child.id().cast_signed(), &mut status, 0, &mut usage);
            (status, usage)
        };
        if status != 0 {
            println!("FAILED: {:?}", command.get_args());
        }
        Some(usage.ru_maxrss as u64 >> if cfg!(target_os = "macos") { 20 } else { 10 })
    }
    #[cfg(not(unix))]
    child.wait().ok().and(None)
}
