//! What is made from the commands' definitions: the grouped help, completions, the manual page and the reference.

use std::fmt::Write;

use clap::{Command, CommandFactory};

use super::args::Cli;
use super::ui::{BOLD, Ui};

const GROUPS: [(&str, &str); 7] = [
    ("The brain", "save load import undo tidy retire compact migrate redact"),
    ("With git", "check diff why resolve fold team-mode"),
    ("Finding things", "search recall similar sessions episodes show decisions learnings errors"),
    ("Reports", "cost stats daily watch serve"),
    ("With agents", "setup note review context doctor"),
    ("The sidecar", "index model forget sync export"),
    ("For other programs", "mcp hook merge-driver completions manual"),
];

/// Every command with all of its flags.
pub fn built() -> Command {
    let mut root = Cli::command();
    root.build();
    root
}

/// The commands in their groups, which clap cannot list by itself.
fn grouped() -> Command {
    let command = Cli::command();
    let mut list = String::new();
    for (title, names) in GROUPS {
        let _ = write!(list, "\n{0}{title}:{0:#}\n", BOLD.underline());
        for own in names.split(' ').filter_map(|name| command.find_subcommand(name)) {
            let _ = writeln!(list, "  {BOLD}{:<13}{BOLD:#} {}", own.get_name(), own.get_about().unwrap_or_default());
        }
    }
    command.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n{list}\nOptions:\n{{options}}\n\n\
         Start with `brain save`. `brain COMMAND --help` gives its flags and examples.\n"
    ))
}

/// Prints the help that the arguments ask for, and exits.
pub fn exit_with_help(plain: clap::Error) -> ! {
    grouped().try_get_matches().err().unwrap_or(plain).exit()
}

pub fn completions(ui: &mut Ui, shell: clap_complete::Shell) {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "brain", &mut script);
    ui.print(&String::from_utf8_lossy(&script));
}

pub fn manual(ui: &mut Ui, as_markdown: bool) {
    if as_markdown { markdown_reference(ui, &built()) } else { manual_page(ui, &built()) }
}

fn markdown_reference(ui: &mut Ui, root: &Command) {
    ui.line("# Commands\n");
    ui.print("`brain manual --markdown` writes this page. ");
    ui.line("Every command also takes `-C DIR`, `--brain NAME_OR_PATH` and `--json`.");
    for (title, names) in GROUPS {
        ui.line(&format!("\n## {title}"));
        for command in names.split(' ').filter_map(|name| root.find_subcommand(name)) {
            ui.line(&format!("\n### {}\n\n```text\n{}\n```", command.get_name(), own_help(command)));
        }
    }
}

fn manual_page(ui: &mut Ui, root: &Command) {
    let man = clap_mangen::Man::new(root.clone());
    let mut opening = Vec::new();
    // Writing to memory cannot fail.
    let _ = man.render_title(&mut opening);
    let _ = man.render_name_section(&mut opening);
    let _ = man.render_synopsis_section(&mut opening);
    let _ = man.render_options_section(&mut opening);
    ui.print(&String::from_utf8_lossy(&opening));
    for (title, names) in GROUPS {
        ui.line(&format!(".SH {}", title.to_uppercase()));
        for command in names.split(' ').filter_map(|name| root.find_subcommand(name)) {
            let escaped = own_help(command).replace('\\', "\\e").replace('-', "\\-").replace('\n', "\n\\&");
            ui.line(&format!(".SS {}\n.nf\n{escaped}\n.fi", command.get_name()));
        }
    }
}

/// A command's help without the flags that every command has.
fn own_help(command: &Command) -> String {
    let hide_if_shared =
        |arg: clap::Arg| if arg.is_global_set() || arg.get_id() == "help" { arg.hide(true) } else { arg };
    let help = command.clone().mut_args(hide_if_shared).term_width(110).render_help();
    help.to_string().trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_in_one_group() {
        let mut listed: Vec<&str> = GROUPS.iter().flat_map(|(_, names)| names.split(' ')).collect();
        let mut defined: Vec<String> = Cli::command().get_subcommands().map(|own| own.get_name().to_owned()).collect();
        listed.sort_unstable();
        defined.sort();
        assert_eq!(listed, defined);
    }
}
