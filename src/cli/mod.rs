//! The command line: parses arguments, asks questions and prints. All else is in [`crate::ops`].

mod args;
mod check;
mod confirm;
mod diff;
mod edit;
mod interview;
mod load;
mod merge;
mod preview;
mod prompt;
mod save;
mod ui;
mod why;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;

use crate::error::{Error, Result};
use crate::ops::{Env, Project};
use crate::sidecar::Home;
use crate::text::time;
use args::{Cli, Command};
use ui::Ui;

pub fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) if error.use_stderr() => return ui::usage_error(&error),
        Err(help) => help.exit(),
    };
    let mut ui = Ui::new(cli.json);
    let result = run(cli, &mut ui);
    ui.finish(result)
}

fn run(cli: Cli, ui: &mut Ui) -> Result<()> {
    let mut project = Project::open(environment()?, cli.directory.as_deref().unwrap_or(Path::new(".")), cli.brain)?;
    let project = &mut project;
    match cli.command {
        Command::Save(args) => save::run(ui, project, *args),
        Command::Load(args) => load::run(ui, project, args),
        Command::Undo(consent) => edit::undo(ui, project, consent),
        Command::Retire(args) => edit::retire(ui, project, args),
        Command::Migrate(consent) => edit::migrate(ui, project, consent),
        Command::Compact(args) => edit::compact(ui, project, args),
        Command::Redact(args) => edit::redact(ui, project, args),
        Command::Fold(args) => edit::fold(ui, project, args),
        Command::Check(args) => check::run(ui, project, args),
        Command::Diff(args) => diff::run(ui, project, args),
        Command::Why(args) => why::run(ui, project, args),
        Command::Resolve(args) => merge::resolve(ui, project, args),
        Command::MergeDriver(args) => merge::driver(ui, project, args),
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn environment() -> Result<Env> {
    let sidecar = variable("BRAIN_HOME").or_else(|| Some(dirs::data_local_dir()?.join("brain")));
    let sidecar = sidecar.and_then(|path| std::path::absolute(path).ok());
    let sidecar =
        sidecar.ok_or_else(|| Error::new("There is no home folder for the sidecar").hint("Set HOME or BRAIN_HOME."))?;
    let fixed_time =
        variable("BRAIN_NOW").map(|now| time::parse(&now.to_string_lossy()).map_err(|error| error.within("BRAIN_NOW")));
    Ok(Env {
        fixed_time: fixed_time.transpose()?,
        user_home: dirs::home_dir().map(|home| dunce::canonicalize(&home).unwrap_or(home)),
        user_settings: dirs::config_dir().map_or_else(|| sidecar.clone(), |dir| dir.join("brain")).join("config.yaml"),
        sidecar: Home(sidecar),
        program: std::env::current_exe().unwrap_or_else(|_| "brain".into()),
    })
}
