//! The command line: parses arguments, asks questions and prints. It has no rule of its own.

mod args;
mod bar;
mod check;
mod choice;
mod confirm;
mod context;
mod cost;
mod daily;
mod diff;
mod edit;
mod errors;
mod export;
mod flags;
mod forget;
mod hook;
mod import;
mod index;
mod interview;
mod load;
mod manual;
mod merge;
mod model;
mod note;
mod preview;
mod prompt;
mod query;
mod redact;
mod related;
mod review;
mod save;
mod search;
mod serve;
mod sessions;
mod setup;
mod sync;
mod team_mode;
mod ticks;
mod tidy;
mod ui;
mod watch;
mod welcome;
mod why;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use args::{Cli, Command};
use clap::{CommandFactory, Parser};
use ui::Ui;

use crate::agents::Machine;
use crate::agents::discover::Roots;
use crate::error::{Error, Result};
use crate::project::{Env, Project};
use crate::store::Home;
use crate::text::time;
use crate::transcript::extract::Finding;
use crate::workspace::settings::user_folders::{NativeFolders, UserFolders};

pub fn main() -> ExitCode {
    let cli = match parse() {
        Ok(cli) => cli,
        Err(help) if help.kind() == clap::error::ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            manual::exit_with_help(help)
        }
        // To an agent, a usage error's exit code 2 would mean "block this action".
        Err(error) if error.use_stderr() && is_call_of("hook") => return hook::run(None, None, None),
        Err(error) if error.use_stderr() && is_call_of("save") => return ui::usage_error(&with_summary_tip(error)),
        Err(error) if error.use_stderr() => return ui::usage_error(&error),
        Err(help) if help.kind() == clap::error::ErrorKind::DisplayHelp => manual::exit_with_help(help),
        Err(version) => version.exit(),
    };
    if let Command::Hook(args) = &cli.command {
        return hook::run(Some(args), cli.directory.as_deref(), cli.brain);
    }
    let mut ui = Ui::new(cli.json);
    ui.pages = is_read_at_length(&cli.command);
    let result = run(cli, &mut ui);
    ui.finish(result)
}

/// Parses the arguments. If one is unknown, tries again with it as a word of a query.
fn parse() -> std::result::Result<Cli, clap::Error> {
    match Cli::try_parse() {
        Err(error) if error.kind() == clap::error::ErrorKind::UnknownArgument => {
            let reordered = search::with_query_words_last(std::env::args_os().collect(), &manual::built());
            reordered.map_or(Err(error), Cli::try_parse_from)
        }
        parsed => parsed,
    }
}

/// Whether the command's output may go through the pager.
fn is_read_at_length(command: &Command) -> bool {
    matches!(
        command,
        Command::Load(_)
            | Command::Show(_)
            | Command::Sessions(_)
            | Command::Episodes(_)
            | Command::Decisions(_)
            | Command::Learnings(_)
            | Command::Errors(_)
            | Command::Diff(_)
            | Command::Why(_)
    )
}

fn is_call_of(command: &str) -> bool {
    Cli::command().ignore_errors(true).try_get_matches().is_ok_and(|matches| matches.subcommand_name() == Some(command))
}

fn with_summary_tip(mut error: clap::Error) -> clap::Error {
    use clap::error::{ContextKind, ContextValue};
    if error.get(ContextKind::InvalidArg).is_some_and(|argument| !argument.to_string().starts_with('-')) {
        let tip = "give the summary with -m, and put text with spaces in quotes";
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    error
}

fn run(cli: Cli, ui: &mut Ui) -> Result<()> {
    let agents_folder = Machine::of_this_process(None).served_project().filter(|_| matches!(cli.command, Command::Mcp));
    let folder = cli.directory.or(agents_folder).unwrap_or_else(|| ".".into());
    let mut project = Project::open(environment()?, &folder, cli.brain)?;
    if matches!(cli.command, Command::Load(_)) {
        project = project.or_enclosing(None);
    }
    let project = &mut project;
    if matches!(cli.command, Command::Save(_) | Command::Load(_) | Command::Note(_) | Command::Check(_)) {
        project.clean_sidecar_if_outdated();
    }
    // `save` reports a refused link itself, as an error.
    if project.wanted.is_none()
        && !matches!(cli.command, Command::Save(_))
        && let Some(link) = project.workspace.refused_link()
    {
        ui.warn(&format!("{link}. {}", link.hint.as_deref().unwrap_or_default()));
    }
    match cli.command {
        Command::Save(args) => save::run(ui, project, *args),
        Command::Load(args) => load::run(ui, project, args),
        Command::Import(args) => import::run(ui, project, args),
        Command::Undo(consent) => edit::undo(ui, project, consent),
        Command::Tidy(args) => tidy::run(ui, project, args),
        Command::Retire(args) => edit::retire(ui, project, args),
        Command::Migrate(consent) => edit::migrate(ui, project, consent),
        Command::Compact(args) => edit::compact(ui, project, args),
        Command::Redact(args) => redact::run(ui, project, args),
        Command::Fold(args) => edit::fold(ui, project, args),
        Command::TeamMode(args) => team_mode::run(ui, project, args),
        Command::Search(args) => search::run(ui, project, args),
        Command::Sessions(args) => sessions::sessions(ui, project, args),
        Command::Episodes(args) => sessions::episodes(ui, project, args),
        Command::Show(args) => sessions::show(ui, project, args),
        Command::Decisions(args) => sessions::knowledge(ui, project, Finding::Decision, args),
        Command::Learnings(args) => sessions::knowledge(ui, project, Finding::Learning, args),
        Command::Cost(args) => cost::cost(ui, project, args),
        Command::Stats(args) => cost::stats(ui, project, args),
        Command::Index(args) => index::index(ui, project, args),
        Command::Forget(args) => forget::run(ui, project, args),
        Command::Recall(args) => search::recall(ui, project, args),
        Command::Similar(args) => search::similar(ui, project, args),
        Command::Errors(args) => errors::run(ui, project, args),
        Command::Daily(args) => daily::run(ui, project, args),
        Command::Watch(args) => watch::run(ui, project, args),
        Command::Model(args::Model::Install { from }) => model::install(ui, project, from.as_deref()),
        Command::Setup(args) => setup::setup(ui, project, args),
        Command::Serve(args) => serve::run(ui, project, args),
        Command::Sync(args) => sync::sync(ui, project, args),
        Command::Export(filters) => export::run(ui, project, filters),
        Command::Completions { shell } => {
            manual::completions(ui, shell);
            Ok(())
        }
        Command::Manual { markdown } => {
            manual::manual(ui, markdown);
            Ok(())
        }
        Command::Doctor => setup::doctor(ui, project),
        Command::Mcp => crate::mcp::serve(project),
        Command::Hook(_) => unreachable!("hooks take their own path, where nothing fails"),
        Command::Context(args) => context::context(ui, project, args),
        Command::Note(args) => note::note(ui, project, *args),
        Command::Review(args) => review::review(ui, project, args),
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
    let folders = UserFolders {
        home: dirs::home_dir(),
        xdg_config_home: variable("XDG_CONFIG_HOME"),
        xdg_data_home: variable("XDG_DATA_HOME"),
        native: NativeFolders::of_this_system(),
    };
    let exists = |path: &Path| path.symlink_metadata().is_ok();
    let sidecar = variable("BRAIN_HOME").or_else(|| folders.sidecar(exists));
    let sidecar = sidecar.and_then(|path| std::path::absolute(path).ok());
    let sidecar =
        sidecar.ok_or_else(|| Error::new("There is no home folder for the sidecar").hint("Set HOME or BRAIN_HOME."))?;
    let fixed_time =
        variable("BRAIN_NOW").map(|now| time::parse(&now.to_string_lossy()).map_err(|error| error.within("BRAIN_NOW")));
    let user_home = folders.home.clone().map(|home| dunce::canonicalize(&home).unwrap_or(home));
    let machine = Machine::of_this_process(user_home.as_deref());
    let agents = Roots::on(&machine);
    let agent_session = machine.running_session();
    Ok(Env {
        agents,
        agent_session,
        fixed_time: fixed_time.transpose()?,
        user_home,
        user_settings: folders.settings(exists).unwrap_or_else(|| sidecar.join("config.yaml")),
        sidecar: Home::at(sidecar),
        program: crate::setup::program::lasting_path(),
        variables: |name| std::env::var_os(name),
    })
}
