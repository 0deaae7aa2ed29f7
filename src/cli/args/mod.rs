//! The commands and their flags. Help and the command reference are generated from these.

mod agent;
mod document;
mod query;
mod tidy;

use std::path::PathBuf;

pub use agent::*;
use clap::{Parser, Subcommand};
pub use document::*;
pub use query::*;
pub use tidy::Tidy;

/// Project memory for people who code with AI agents: one Markdown file that merges like code
#[derive(Parser)]
#[command(name = "brain", version, max_term_width = 110)]
pub struct Cli {
    /// Run as if started in DIR
    #[arg(short = 'C', global = true, value_name = "DIR", help_heading = "Everywhere")]
    pub directory: Option<PathBuf>,
    /// The brain to use, where there are several
    #[arg(long, global = true, value_name = "NAME_OR_PATH", help_heading = "Everywhere")]
    pub brain: Option<String>,
    /// Print JSON, and never prompt
    #[arg(long, global = true, help_heading = "Everywhere")]
    pub json: bool,
    #[command(subcommand)]
    pub command: Command,
}

// Building every command's flags would take a third of the start-up time.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Record a session in the brain, creating it if needed
    #[command(after_help = concat!(
        "Examples:\n",
        "  brain save\n",
        "  brain save -m \"Fixed the login loop\" --gotcha \"Safari drops third-party cookies\" --yes\n",
        "  brain save --from session.yaml --dry-run",
    ))]
    Save(Box<Save>),
    /// Print the briefing for the next session
    #[command(after_help = "Examples:\n  brain load\n  brain load --budget 4000")]
    Load(Load),
    /// Turn other tools' memory files and rules into items
    #[command(after_help = "Examples:\n  brain import\n  brain import docs/lessons.md --dry-run")]
    Import(Import),
    /// Reverse the last write
    #[command(after_help = "Examples:\n  brain undo\n  brain undo --dry-run")]
    Undo(Consent),
    /// Go through outdated, clashing, repeated and unused items and finished steps
    #[command(after_help = concat!(
        "Examples:\n",
        "  brain tidy\n",
        "  brain tidy --json\n",
        "  brain tidy --confirm 3fa9c1 --retire 77ab01.2 --pin \"integer cents\" --yes\n",
        "  brain tidy --edit parse_row \"Read rows with read_row\" --dry-run",
    ))]
    Tidy(Tidy),
    /// Move a decision, pattern or gotcha to Retired
    #[command(after_help = "Example:\n  brain retire \"Use moment for dates\" --reason \"It is unmaintained\"")]
    Retire(Retire),
    /// Convert a v1.0 or free-form brain to format v2.0
    #[command(after_help = "Example:\n  brain migrate --dry-run")]
    Migrate(Consent),
    /// Move all but the newest 10 sessions to the archive folder
    #[command(after_help = "Example:\n  brain compact --if-long --yes")]
    Compact(Compact),
    /// Remove a text from the brain's files and the sidecar
    #[command(after_help = "Example:\n  brain redact - < leaked-key.txt")]
    Redact(Redact),
    /// Team mode: apply pending sessions to the brain
    #[command(after_help = "Examples:\n  brain fold\n  brain fold --template")]
    Fold(Fold),
    /// Turn team mode on or off, or show which it is
    #[command(after_help = "Examples:\n  brain team-mode\n  brain team-mode on")]
    TeamMode(TeamMode),
    /// Lint the brain, and find the notes that the code has outdated
    #[command(after_help = "Examples:\n  brain check\n  brain check --base origin/main --strict")]
    Check(Check),
    /// Show what the brain learned between two revisions, and what became false
    #[command(after_help = "Examples:\n  brain diff\n  brain diff origin/main...HEAD --format markdown")]
    Diff(Diff),
    /// Show the decisions, gotchas, sessions and commits behind a file or an item
    #[command(after_help = "Examples:\n  brain why src/auth.rs\n  brain why \"integer cents\"")]
    Why(Why),
    /// Mend a brain that a git merge left in conflict
    #[command(after_help = "Examples:\n  brain resolve\n  brain resolve --on-conflict both")]
    Resolve(Resolve),
    /// Three-way merge by structure; git calls this
    MergeDriver(MergeDriver),
    /// Search the brain and the agents' transcripts
    #[command(after_help = concat!(
        "Examples:\n",
        "  brain search token refresh\n",
        "  brain search '\"same domain\"' --type decision\n",
        "  brain search ECONNRESET --raw --since 7d",
    ))]
    Search(Search),
    /// List saved sessions and transcripts, newest first
    #[command(after_help = "Examples:\n  brain sessions --yesterday\n  brain sessions --file src/auth.rs")]
    Sessions(Listing),
    /// List the significant sessions, each in a few sentences
    #[command(after_help = "Example:\n  brain episodes --since 30d")]
    Episodes(Listing),
    /// Show one session: its entry, episode and conversation
    #[command(after_help = "Examples:\n  brain show 20260130-1412\n  brain show 4f2a9c1e:12")]
    Show(Show),
    /// List what was decided
    #[command(after_help = "Example:\n  brain decisions --task SHOP-7")]
    Decisions(Knowledge),
    /// List what was learned: gotchas, patterns and discoveries
    #[command(after_help = "Example:\n  brain learnings --since 7d")]
    Learnings(Knowledge),
    /// Show what the agents' sessions cost
    #[command(after_help = "Examples:\n  brain cost --week --by day\n  brain cost --all --by project")]
    Cost(Cost),
    /// Show tools, files, the cache hit rate and the current session
    #[command(after_help = "Example:\n  brain stats --since 30d")]
    Stats(Stats),
    /// Bring the index up to date; every query also does
    #[command(after_help = "Example:\n  brain index --rebuild")]
    Index(Index),
    /// Delete transcripts from the sidecar, and never import them again
    #[command(after_help = "Example:\n  brain forget 4f2a9c1e")]
    Forget(Forget),
    /// Find passages within one session
    #[command(after_help = "Example:\n  brain recall --session 4f2a9c1e cookie domain")]
    Recall(Recall),
    /// List the sessions that are most like one
    #[command(after_help = "Examples:\n  brain similar\n  brain similar 4f2a9c1e")]
    Similar(Similar),
    /// Group tool failures, with what was done before each next succeeded
    #[command(after_help = "Example:\n  brain errors --since 7d")]
    Errors(Listing),
    /// Show a day's sessions, cost, decisions, recurring errors and overlaps
    #[command(after_help = "Example:\n  brain daily")]
    Daily(Daily),
    /// Follow running sessions and keep the index current
    Watch(Watch),
    /// Read, review and tend the brain in a browser, on this machine alone
    #[command(after_help = "Example:\n  brain serve --all --port 8080")]
    Serve(Serve),
    /// Share this project's sessions through the PostgreSQL at $BRAIN_DATABASE_URL
    #[command(after_help = "Example:\n  brain sync --dry-run")]
    Sync(Sync),
    /// Write sessions, items, episodes and files as JSON Lines of nodes and links
    #[command(after_help = "Example:\n  brain export --since 30d > graph.jsonl")]
    Export(Filters),
    /// Manage the embedding model
    #[command(subcommand)]
    Model(Model),
    /// Connect your agents: hooks, the MCP server and a skill
    #[command(
        after_help = "Examples:\n  brain setup\n  brain setup claude codex --project --yes\n  brain setup --remove"
    )]
    Setup(Setup),
    /// Check the brain, merge driver, sidecar, drafts, importers, model and agents
    Doctor,
    /// Show what earlier sessions of a task left for this one
    #[command(after_help = "Example:\n  brain context --task SHOP-7")]
    Context(Context),
    /// Add to this session's draft, which the next save starts from
    #[command(after_help = concat!(
        "Examples:\n",
        "  brain note The flaky test needs port 8080\n",
        "  brain note --gotcha \"Safari drops third-party cookies\"",
    ))]
    Note(Box<Note>),
    /// Go through the significant sessions that ended unsaved
    #[command(after_help = "Examples:\n  brain review\n  brain review --branch fix-login --together")]
    Review(Review),
    /// Serve an agent over MCP on standard input and output; agents call this
    Mcp,
    /// Answer an agent's hook; agents call this
    Hook(Hook),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  brain completions bash > ~/.local/share/bash-completion/completions/brain")]
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    #[command(after_help = "Example:\n  brain manual > ~/.local/share/man/man1/brain.1")]
    Manual {
        /// As Markdown
        #[arg(long)]
        markdown: bool,
    },
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn every_example_in_the_help_is_a_valid_call() {
        let mut root = Cli::command();
        root.build();
        let help: Vec<String> =
            root.get_subcommands().filter_map(|own| Some(own.get_after_help()?.to_string())).collect();
        let examples =
            help.iter().flat_map(|help| help.lines().skip(1)).filter_map(|line| line.split(['<', '>']).next());
        let refused = |example: &str| Cli::try_parse_from(shlex::split(example)?).err().map(|error| error.to_string());
        assert!(help.len() > 30);
        assert_eq!(examples.filter_map(refused).collect::<Vec<_>>(), [""; 0]);
    }
}
