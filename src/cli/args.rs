//! The commands and their flags. Help and the command reference are generated from these.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use super::{agent_args as agent, query_args as query};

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
    #[command(
        after_help = "Examples:\n  brain save\n  brain save -m \"Fixed the login loop\" --gotcha \"Safari drops third-party cookies\" --yes\n  brain save --from session.yaml --dry-run"
    )]
    Save(Box<Save>),
    /// Print the briefing for the next session
    #[command(after_help = "Examples:\n  brain load\n  brain load --budget 4000")]
    Load(Load),
    /// Reverse the last write
    Undo(Consent),
    /// Move a decision, pattern or gotcha to Retired
    Retire(Retire),
    /// Convert a v1.0 or free-form brain to format v2.0
    Migrate(Consent),
    /// Move all but the newest 10 sessions to the archive folder
    Compact(Compact),
    /// Remove a text from the brain's files and the sidecar
    Redact(Redact),
    /// Team mode: apply pending sessions to the brain
    Fold(Fold),
    /// Lint the brain, for CI and pre-commit hooks
    #[command(after_help = "Examples:\n  brain check\n  brain check --base origin/main --strict")]
    Check(Check),
    /// Show what the brain learned between two revisions
    #[command(after_help = "Examples:\n  brain diff\n  brain diff origin/main...HEAD --format markdown")]
    Diff(Diff),
    /// Show the decisions, gotchas, sessions and commits behind a file or an item
    #[command(after_help = "Examples:\n  brain why src/auth.rs\n  brain why \"integer cents\"")]
    Why(Why),
    /// Mend a brain that a git merge left in conflict
    Resolve(Resolve),
    /// Three-way merge by structure; git calls this
    MergeDriver(MergeDriver),
    /// Search the brain and the agents' transcripts
    #[command(
        after_help = "Examples:\n  brain search token refresh\n  brain search '\"same domain\"' --type decision\n  brain search ECONNRESET --raw --since 7d"
    )]
    Search(query::Search),
    /// List saved sessions and transcripts, newest first
    #[command(after_help = "Examples:\n  brain sessions --yesterday\n  brain sessions --file src/auth.rs")]
    Sessions(query::Listing),
    /// List the significant sessions, each in a few sentences
    Episodes(query::Listing),
    /// Show one session: its entry, episode and conversation
    Show(query::Show),
    /// List what was decided
    Decisions(query::Knowledge),
    /// List what was learned: gotchas, patterns and discoveries
    Learnings(query::Knowledge),
    /// Show what the agents' sessions cost
    #[command(after_help = "Examples:\n  brain cost --week --by day\n  brain cost --all --by project")]
    Cost(query::Cost),
    /// Show tools, files, the cache hit rate and the current session
    Stats(query::Stats),
    /// Bring the index up to date; every query also does
    Index(query::Index),
    /// Delete transcripts from the sidecar, and never import them again
    Forget(query::Forget),
    /// Find passages within one session
    Recall(query::Recall),
    /// List the sessions that are most like one
    Similar(query::Similar),
    /// Group tool failures, with what was done before each next succeeded
    Errors(query::Listing),
    /// Show a day's sessions, cost, decisions, recurring errors and overlaps
    Daily(query::Daily),
    /// Follow running sessions and keep the index current
    Watch(query::Watch),
    /// Show the dashboard in a browser, read-only and on this machine alone
    Serve(query::Serve),
    /// Share this project's sessions through the PostgreSQL at $BRAIN_DATABASE_URL
    Sync(query::Sync),
    /// Write sessions, items, episodes and files as JSON Lines of nodes and links
    Export(query::Filters),
    /// Manage the embedding model
    #[command(subcommand)]
    Model(query::Model),
    /// Connect your agents: hooks, the MCP server and a skill
    #[command(
        after_help = "Examples:\n  brain setup\n  brain setup claude codex --project --yes\n  brain setup --remove"
    )]
    Setup(agent::Setup),
    /// Check the brain, merge driver, sidecar, drafts, importers, model and agents
    Doctor,
    /// Show what earlier sessions of a task left for this one
    Context(agent::Context),
    /// Add to this session's draft, which the next save starts from
    #[command(
        after_help = "Examples:\n  brain note The flaky test needs port 8080\n  brain note --gotcha \"Safari drops third-party cookies\""
    )]
    Note(Box<agent::Note>),
    /// Go through the significant sessions that ended unsaved
    #[command(after_help = "Examples:\n  brain review\n  brain review --branch fix-login --together")]
    Review(agent::Review),
    /// Serve an agent over MCP on standard input and output; agents call this
    Mcp,
    /// Answer an agent's hook; agents call this
    Hook(agent::Hook),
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

#[derive(Args, Clone, Copy, Default)]
#[command(next_help_heading = "Confirmation")]
pub struct Consent {
    /// Don't ask; give each open question the answer that loses nothing
    #[arg(short, long)]
    pub yes: bool,
    /// Show what would be written, and write nothing
    #[arg(short = 'n', long)]
    pub dry_run: bool,
}

#[derive(Args)]
pub struct Save {
    /// Read the session from a YAML or JSON record; `-` is standard input
    #[arg(long, value_name = "FILE")]
    pub from: Option<PathBuf>,
    /// Start from this session's draft [default: the agent's own]
    #[arg(long = "session", value_name = "ID")]
    pub draft: Option<String>,
    /// Start a new brain even if there is one
    #[arg(long)]
    pub new: bool,
    /// Put a new brain in ROOT, and remember that for this clone
    #[arg(long, value_name = "ROOT")]
    pub path: Option<String>,
    /// Commit the brain's files, and nothing else, with git
    #[arg(long)]
    pub commit: bool,
    #[command(flatten)]
    pub session: SessionFlags,
    #[command(flatten)]
    pub answers: AnswerFlags,
    #[command(flatten)]
    pub consent: Consent,
}

// Each list flag can be repeated. `TEXT -- DETAIL` gives an item its second half.
#[derive(Args, Default)]
#[command(next_help_heading = "The session (list flags can be repeated)")]
pub struct SessionFlags {
    /// What was accomplished, in two or three sentences
    #[arg(short = 'm', long, value_name = "TEXT", allow_hyphen_values = true)]
    pub summary: Option<String>,
    /// A decision, as `TEXT` or `TEXT -- RATIONALE`
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub decision: Vec<String>,
    /// A finding that was not obvious
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub discovery: Vec<String>,
    /// A convention to follow from now on
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub pattern: Vec<String>,
    /// A constraint or trap
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub gotcha: Vec<String>,
    /// Keep this save's decisions, patterns and gotchas in every briefing
    #[arg(long)]
    pub pin: bool,
    /// A live item to retire, as `TEXT` or `TEXT -- REASON`
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub retire: Vec<String>,
    /// A changed file, as `PATH` or `PATH -- NOTE` [default: asked of git]
    #[arg(long, value_name = "PATH")]
    pub file: Vec<String>,
    /// A key file, as `PATH -- ROLE`
    #[arg(long, value_name = "PATH")]
    pub key_file: Vec<String>,
    /// A next step, as `TEXT` or `TEXT -- CONTEXT`; together they replace the list
    #[arg(long, visible_alias = "next", value_name = "TEXT", allow_hyphen_values = true)]
    pub next_step: Vec<String>,
    /// Empty the list of next steps
    #[arg(long, conflicts_with = "next_step")]
    pub clear_next_steps: bool,
    /// Friction, pivots and time sinks
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub retrospective: Option<String>,
    /// Active State: the current phase
    #[arg(long, value_name = "TEXT")]
    pub phase: Option<String>,
    /// Active State: the work in progress
    #[arg(long, value_name = "TEXT")]
    pub in_progress: Option<String>,
    /// Active State: what blocks it
    #[arg(long, value_name = "TEXT")]
    pub blockers: Option<String>,
    /// Active State: the next priority
    #[arg(long, value_name = "TEXT")]
    pub next_priority: Option<String>,
    /// An issue, as `TITLE` or `TITLE -- opened|updated|resolved`
    #[arg(long, value_name = "TITLE")]
    pub issue: Vec<String>,
    /// Something that moved forward
    #[arg(long, value_name = "TEXT")]
    pub progress: Vec<String>,
    /// Something left unfinished
    #[arg(long, value_name = "TEXT")]
    pub still_open: Vec<String>,
    /// frustrated, stuck, breakthrough, accomplished, exploratory or tired
    #[arg(long)]
    pub mood: Option<String>,
    /// The episode's title
    #[arg(long, value_name = "TEXT")]
    pub title: Option<String>,
    /// The task [default: from the branch name]
    #[arg(long, value_name = "ID")]
    pub task: Option<String>,
    /// The agent that did the work
    #[arg(long, value_name = "NAME")]
    pub agent: Option<String>,
    /// When the session started
    #[arg(long, value_name = "TIME")]
    pub started: Option<String>,
    /// When it ended [default: now]
    #[arg(long, value_name = "TIME")]
    pub ended: Option<String>,
    /// The session id [default: from the end time]
    #[arg(long)]
    pub sid: Option<String>,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Answers to its questions")]
pub struct AnswerFlags {
    /// Migrate a v1.0 or free-form brain first
    #[arg(long, overrides_with = "no_migrate")]
    pub migrate: bool,
    /// Leave such a brain as it is, and add the session at its end
    #[arg(long)]
    pub no_migrate: bool,
    /// When the SID is already saved
    #[arg(long, value_parser = ["update", "new"], value_name = "ANSWER")]
    pub on_duplicate: Option<String>,
    /// When a new item contradicts an old one
    #[arg(long, value_parser = ["retire", "keep"], value_name = "ANSWER")]
    pub on_contradiction: Option<String>,
    /// When a new item seems to repeat an old one
    #[arg(long, value_parser = ["skip", "keep"], value_name = "ANSWER")]
    pub on_similar: Option<String>,
    /// When a key file no longer exists
    #[arg(long, value_parser = ["mark", "remove", "keep"], value_name = "ANSWER")]
    pub on_stale: Option<String>,
    /// Compact a log of more than 15 sessions
    #[arg(long, overrides_with = "no_compact")]
    pub compact: bool,
    /// Don't compact it
    #[arg(long)]
    pub no_compact: bool,
    /// Keep what looks like a secret, with a marker that `check` honours
    #[arg(long)]
    pub allow_secret: bool,
}

#[derive(Args)]
pub struct Load {
    /// Keep the most useful part, within this many characters
    #[arg(long, value_name = "CHARS")]
    pub budget: Option<usize>,
    /// Prefer this task's sessions [default: from the branch name]
    #[arg(long, value_name = "ID")]
    pub task: Option<String>,
}

#[derive(Args)]
pub struct Retire {
    /// The item's text, or enough of it to match one
    pub text: String,
    /// Why it no longer holds
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    pub reason: String,
    /// Keep what looks like a secret in the reason
    #[arg(long)]
    pub allow_secret: bool,
    #[command(flatten)]
    pub consent: Consent,
}

#[derive(Args)]
pub struct Compact {
    /// Only if the log has more than 15 sessions
    #[arg(long)]
    pub if_long: bool,
    #[command(flatten)]
    pub consent: Consent,
}

#[derive(Args)]
pub struct Redact {
    /// The exact text; `-` reads it from standard input, which keeps it out of the shell's history
    pub text: String,
    #[command(flatten)]
    pub consent: Consent,
}

#[derive(Args)]
pub struct Fold {
    /// Print the template for writing a pending file by hand
    #[arg(long)]
    pub template: bool,
    /// Keep what looks like a secret in a hand-written file
    #[arg(long)]
    pub allow_secret: bool,
    #[command(flatten)]
    pub consent: Consent,
}

#[derive(Args)]
pub struct Check {
    /// Also compare with the branch that this one will be merged into
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
    /// Fail on warnings too
    #[arg(long)]
    pub strict: bool,
    /// Mend what can be mended without losing text; `brain undo` reverses it
    #[arg(long)]
    pub fix: bool,
    /// How to print problems [default: github in GitHub Actions, else text]
    #[arg(long, value_parser = ["text", "github"])]
    pub format: Option<String>,
    #[command(flatten)]
    pub consent: Consent,
}

#[derive(Args)]
pub struct Diff {
    /// The older revision, or a range such as `main...HEAD` [default: HEAD]
    #[arg(value_name = "REF")]
    pub from: Option<String>,
    /// The newer revision [default: the working tree]
    #[arg(value_name = "REF")]
    pub to: Option<String>,
    /// `markdown` suits a pull request comment
    #[arg(long, value_parser = ["text", "markdown", "json"], default_value = "text")]
    pub format: String,
}

#[derive(Args)]
pub struct Why {
    /// A file or folder, or words from an item
    #[arg(value_name = "PATH_OR_TEXT", required = true)]
    pub subject: Vec<String>,
    /// The most items and sessions to show; 0 for all
    #[arg(long, default_value_t = 20)]
    pub limit: usize,
}

#[derive(Args)]
pub struct Resolve {
    /// What to keep where two hand edits clash
    #[arg(long, value_parser = ["ours", "theirs", "both"], value_name = "SIDE")]
    pub on_conflict: Option<String>,
    #[command(flatten)]
    pub consent: Consent,
}

#[derive(Args)]
pub struct MergeDriver {
    /// The common ancestor (%O)
    pub base: PathBuf,
    /// Our version, which the result replaces (%A)
    pub ours: PathBuf,
    /// Their version (%B)
    pub theirs: PathBuf,
    /// The length of conflict markers (%L) and the file's path in the repository (%P)
    #[arg(value_name = "SIZE_AND_PATH", num_args = 0..=2)]
    pub rest: Vec<String>,
}
