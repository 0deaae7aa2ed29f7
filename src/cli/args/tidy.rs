//! The flags of `brain tidy`. Each use of a flag has values of its own, which clap's derive cannot express.

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};

use super::Consent;
use crate::save::tidy::{Action, Request};

#[derive(Args)]
pub struct Tidy {
    #[command(flatten)]
    pub actions: Actions,
    #[command(flatten)]
    pub consent: Consent,
}

pub struct Actions {
    pub requests: Vec<Request>,
}

fn flag(action: Action) -> Arg {
    let flag = Arg::new(action.word()).long(action.word()).action(ArgAction::Append).value_name("ITEM");
    match action {
        Action::Confirm => flag.help("It still holds. ITEM is a finding's id, or enough of a text to match one"),
        Action::Edit => flag
            .value_names(["ITEM", "TEXT", "REASON"])
            .num_args(1..=3)
            .help("Reword it; without TEXT, as the finding suggests"),
        Action::Merge => flag
            .value_names(["ITEM", "OTHER"])
            .num_args(1..=2)
            .help("Keep ITEM, and merge into it OTHER or the other of its pair"),
        Action::Pin => flag.help("Keep it in every briefing"),
        Action::Unpin => flag.help("Take its pin away"),
        Action::About => {
            flag.value_names(["ITEM", "SCOPE"]).num_args(2).help("Add a path, glob or identifier that it applies to")
        }
        Action::Retire => flag
            .value_names(["ITEM", "REASON"])
            .num_args(1..=2)
            .help("Move it to Retired, or drop a finished step. One of a pair is ID.1 or ID.2"),
        Action::Dismiss => flag.help("The finding is wrong; don't raise it again"),
    }
}

impl Args for Actions {
    fn augment_args(command: Command) -> Command {
        command.args(Action::ALL.map(flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Actions {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut requests = Vec::new();
        for action in Action::ALL {
            for values in matches.get_occurrences::<String>(action.word()).into_iter().flatten() {
                let mut values = values.cloned();
                let target = values.next().unwrap_or_default();
                let text = if action == Action::Retire { None } else { values.next() };
                requests.push(Request { action, target, text, reason: values.next() });
            }
        }
        Ok(Self { requests })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
