//! A project to measure in, and the ways to time a command there.
//!
//! A command is given as one line with spaces between its arguments. In a repeated one, and in its input, `{}`
//! stands for the number of the run. A target is in milliseconds.

use std::time::Instant;

use crate::clock;
use crate::data::Words;
use crate::sandbox::{PROGRAM, Sandbox};

/// The size of brain at which the targets hold.
pub const USUAL_ITEMS: usize = 200;

pub struct Bench {
    pub shop: Sandbox,
    pub words: Words,
    pub has_targets: bool,
}

impl Bench {
    /// Runs a command untimed, and returns its peak memory in MB.
    pub fn run(&self, program: &str, line: &str, input: &str) -> Option<u64> {
        let args: Vec<&str> = line.split(' ').collect();
        clock::process(&mut self.shop.command(program, &args), input)
    }

    pub fn time(&self, program: &str, line: &str, target: Option<u32>, input: &str) {
        let name = format!("{} {line}", program.rsplit('/').next().unwrap());
        clock::row(&name, self.target(target), |run| {
            let numbered = |text: &str| text.replace("{}", &run.to_string());
            self.run(program, &numbered(line), &numbered(input))
        });
    }

    /// Times commands of `brain` that have no target.
    pub fn brain(&self, lines: &[&str]) {
        for line in lines {
            self.time(PROGRAM, line, None, "");
        }
    }

    pub fn brain_within(&self, target: u32, line: &str) {
        self.time(PROGRAM, line, Some(target), "");
    }

    /// Times a command that changes what it works on, with `restore` run untimed before each run.
    pub fn restored(&self, line: &str, restore: impl Fn()) {
        clock::prepared_row(&format!("brain {line}"), None, restore, |_| self.run(PROGRAM, line, ""));
    }

    /// Times a command that cannot be repeated.
    pub fn once(&self, name: &str, program: &str, line: &str, target: Option<u32>) {
        let started = Instant::now();
        let peak = self.run(program, line, "").unwrap_or(0);
        let millis = started.elapsed().as_millis();
        let target = self.target(target).map(|target| format!("{target} ms")).unwrap_or_default();
        println!("| {name} | {millis} ms | {peak} MB | {target} |");
    }

    /// `millis`, if this is a size at which the targets hold.
    pub fn target(&self, millis: Option<u32>) -> Option<f64> {
        millis.filter(|_| self.has_targets).map(f64::from)
    }

    pub fn has_program(&self, peer: &str) -> bool {
        self.shop.command(peer, &["--version"]).output().is_ok()
    }
}
