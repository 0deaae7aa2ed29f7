//! The flags of the commands that serve agents.

use clap::Args;
use clap::builder::PossibleValuesParser;

use super::document::{AnswerFlags, Consent, SessionFlags};
use super::query::Filters;
use crate::agents;
use crate::save::review::reading;

#[derive(Args)]
pub struct Setup {
    /// The agents [default: those that are found]
    #[arg(value_parser = agent_names(), value_name = "AGENT")]
    pub agents: Vec<String>,
    /// Write the project's settings, which are committed, instead of your own
    #[arg(long)]
    pub project: bool,
    /// Take out what setup added
    #[arg(long)]
    pub remove: bool,
    /// Add a short block to AGENTS.md, CLAUDE.md or GEMINI.md for agents that lack brain
    #[arg(long)]
    pub instructions: bool,
    #[command(flatten)]
    pub consent: Consent,
}

fn agent_names() -> PossibleValuesParser {
    PossibleValuesParser::new(agents::with_setup().map(|agent| agent.name()))
}

#[derive(Args)]
pub struct Hook {
    /// start, prompt, tool, subagent, stop, compact or end
    pub event: String,
    /// The agent that it is wired for [default: claude, codex or gemini]
    #[arg(long, value_name = "NAME")]
    pub agent: Option<String>,
}

#[derive(Args)]
pub struct Context {
    /// The task [default: from the branch name; without one, the latest sessions]
    #[arg(long, value_name = "ID")]
    pub task: Option<String>,
}

#[derive(Args)]
pub struct Note {
    /// A discovery. With no text and no flag, the draft is shown
    pub text: Vec<String>,
    /// The session whose draft it is [default: the agent's own]
    #[arg(long, value_name = "ID")]
    pub session: Option<String>,
    #[command(flatten)]
    pub fields: SessionFlags,
}

/// A large model that thinks first needs a minute or two for a long session.
pub const USUAL_READING_SECONDS: u64 = 300;

fn reader_names() -> PossibleValuesParser {
    PossibleValuesParser::new(agents::with_headless().map(|agent| agent.name()).chain([reading::CHAT]))
}

#[derive(Args)]
pub struct Review {
    /// Only these sessions, even if they are slight or still running
    pub ids: Vec<String>,
    /// Have your agent's program, or the `chat` endpoint, read the sessions and write the proposals
    #[arg(long, value_parser = reader_names(), value_name = "AGENT", ignore_case = true, conflicts_with = "dismiss")]
    pub with: Option<String>,
    /// How long the agent's program may take over one request
    #[arg(long, value_name = "SECONDS", default_value_t = USUAL_READING_SECONDS, requires = "with")]
    pub timeout: u64,
    /// Only so many of the newest sessions
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
    /// Make one entry of them all, as for a whole --branch
    #[arg(long)]
    pub together: bool,
    /// Take them out of the inbox unsaved, with their drafts
    #[arg(long)]
    pub dismiss: bool,
    #[command(flatten)]
    pub filters: Filters,
    #[command(flatten)]
    pub answers: AnswerFlags,
    #[command(flatten)]
    pub consent: Consent,
}
