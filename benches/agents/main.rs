//! Runs the agents' own programs with `brain` against a mock model, and prints a table of what was seen.
//! `docs/agent-runs.md` says what is checked.
//!
//! ```text
//! .ci/run-agents [--record] [--keep] [NAME]...
//! ```
//!
//! A name picks the runs that start with it. `--record` replaces their recordings in `fixtures/agents/`, and `--keep`
//! leaves each home on disk, beside the requests that the model was sent.

#![cfg_attr(unix, expect(dead_code, reason = "the helpers are shared with the tests"))]

#[cfg(unix)]
#[path = "../../tests/support/agent_programs.rs"]
mod agent_programs;
#[cfg(unix)]
mod calls;
#[cfg(unix)]
mod model;
#[cfg(unix)]
mod programs;
#[cfg(unix)]
mod record;
#[cfg(unix)]
#[path = "../../tests/support/recording.rs"]
mod recording;
#[cfg(unix)]
#[path = "../../tests/support/sandbox.rs"]
mod sandbox;
#[cfg(unix)]
mod script;
#[cfg(unix)]
#[path = "../../tests/support/server.rs"]
mod server;
#[cfg(unix)]
mod settings;
#[cfg(unix)]
mod trial;

use std::process::ExitCode;

#[cfg(not(unix))]
fn main() -> ExitCode {
    eprintln!("The runs need a Unix shell.");
    ExitCode::FAILURE
}

#[cfg(unix)]
fn main() -> ExitCode {
    let (flags, names): (Vec<String>, Vec<String>) = std::env::args().skip(1).partition(|word| word.starts_with('-'));
    let picks = |name: &String, program: &programs::Program| program.name.starts_with(name);
    let unknown_name = names.iter().find(|name| !programs::PROGRAMS.iter().any(|program| picks(name, program)));
    // `cargo bench` adds the last.
    let unknown_flag = flags.iter().find(|flag| !["--record", "--keep", "--bench"].contains(&flag.as_str()));
    if let Some(unknown) = unknown_name.or(unknown_flag) {
        let known: Vec<&str> = programs::PROGRAMS.iter().map(|program| program.name).collect();
        eprintln!("`{unknown}` is not known. Give --record, --keep, or some of: {}", known.join(" "));
        return ExitCode::FAILURE;
    }
    let has = |flag: &str| flags.iter().any(|given| given == flag);

    println!("| {} |\n{}|", trial::COLUMNS, "|---".repeat(trial::COLUMNS.split('|').count()));
    let mut faults = Vec::new();
    for program in programs::PROGRAMS {
        if !names.is_empty() && !names.iter().any(|name| picks(name, program)) {
            continue;
        }
        let mut trial = trial::Trial::new(program);
        if has("--keep") {
            trial.shop.keep();
        }
        match trial.run() {
            Ok(expected) if has("--record") && !program.history.is_empty() => {
                trial.faults.extend(record::store(program, &trial.shop, expected));
            }
            Ok(_) => {}
            Err(error) => trial.faults.push(error),
        }
        println!("| {} |", trial.cells.join(" | "));
        faults.extend(trial.faults.iter().map(|fault| format!("{}: {fault}", program.name)));
    }
    for fault in &faults {
        eprintln!("{fault}");
    }
    if faults.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
