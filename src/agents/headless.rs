//! How an agent's program is run to answer one prompt, without its tools, hooks or servers.

use crate::error::Result;

/// Runs the agent's program with these arguments and returns what it printed, to learn what this version of it has.
pub type Probe<'a> = &'a dyn Fn(&[&str]) -> Result<String>;

/// Works out the way to run the program that is installed.
pub type Prepare = fn(Probe) -> Result<Headless>;

/// The program has the agent's name. It reads the prompt from its standard input, and prints only the answer.
#[derive(Default)]
pub struct Headless {
    pub arguments: Vec<String>,
    pub variables: &'static [Variable],
    /// Settings for the otherwise empty folder in which it runs.
    pub files: &'static [SettingsFile],
}

pub struct Variable {
    pub name: &'static str,
    /// `None` takes it out of the environment.
    pub value: Option<&'static str>,
}

pub struct SettingsFile {
    pub path: &'static str,
    pub content: &'static str,
}

/// Arguments that are written as one line. None of them can hold a space.
pub fn arguments(line: &str) -> Vec<String> {
    line.split_whitespace().map(str::to_owned).collect()
}
