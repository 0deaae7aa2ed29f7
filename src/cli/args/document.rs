//! The flags of the commands that write, read and merge the brain.

use std::path::PathBuf;

use clap::Args;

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
    /// A path, glob or identifier that these decisions, patterns and gotchas apply to
    #[arg(long, value_name = "CODE")]
    pub about: Vec<String>,
    /// The live item that the one decision, pattern or gotcha given here replaces
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub replaces: Vec<String>,
    /// A live item to retire, as `TEXT` or `TEXT -- REASON`
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub retire: Vec<String>,
    /// A changed file, as `PATH` or `PATH -- NOTE` [default: asked of git]
    #[arg(long, value_name = "PATH")]
    pub file: Vec<String>,
    /// A key file, as `PATH -- ROLE`
    #[arg(long, value_name = "PATH")]
    pub key_file: Vec<String>,
    /// A next step, as `TEXT` or `TEXT -- CONTEXT`; together they replace your own steps
    #[arg(long, visible_alias = "next", value_name = "TEXT", allow_hyphen_values = true)]
    pub next_step: Vec<String>,
    /// A step to add to the list, as `TEXT` or `TEXT -- CONTEXT`
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub add_step: Vec<String>,
    /// A finished step, whoever recorded it: its text, or a part that no other has
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub done: Vec<String>,
    /// Drop your own next steps
    #[arg(long, conflicts_with = "next_step")]
    pub clear_next_steps: bool,
    /// Friction, pivots and time sinks
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub retrospective: Option<String>,
    /// Active State: the current phase
    #[arg(long, value_name = "TEXT")]
    pub phase: Option<String>,
    /// Active State: your work in progress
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
    #[arg(long, value_parser = ["retire", "keep", "dismiss"], value_name = "ANSWER")]
    pub on_contradiction: Option<String>,
    /// When a new item seems to repeat an old one
    #[arg(long, value_parser = ["skip", "keep", "dismiss"], value_name = "ANSWER")]
    pub on_similar: Option<String>,
    /// When this branch or the working tree has outdated a live item
    #[arg(long, value_parser = ["keep", "confirm", "retire"], value_name = "ANSWER")]
    pub on_outdated: Option<String>,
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

#[derive(Args, Default)]
pub struct Import {
    /// Markdown files, mulch's records, or folders of them [default: every tool's for this project]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Also take the notes that are about you
    #[arg(long)]
    pub personal: bool,
    /// Put a new brain in ROOT, and remember that for this clone
    #[arg(long, value_name = "ROOT")]
    pub path: Option<String>,
    /// Commit the brain's files, and nothing else, with git
    #[arg(long)]
    pub commit: bool,
    #[command(flatten)]
    pub answers: AnswerFlags,
    #[command(flatten)]
    pub consent: Consent,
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
    /// The text, in any letter case from eight characters on; `-` reads it from standard input, which keeps it
    /// out of the shell's history
    pub text: String,
    #[command(flatten)]
    pub consent: Consent,
}

#[derive(Args)]
pub struct TeamMode {
    /// `off` also ends the offer of team mode in this clone
    #[arg(value_parser = ["on", "off"])]
    pub state: Option<String>,
}

#[derive(Args)]
pub struct Fold {
    /// Print the template for writing a pending file by hand
    #[arg(long)]
    pub template: bool,
    /// Instead, merge this other brain of the same folder into the brain, and delete it
    #[arg(long, value_name = "NAME", conflicts_with = "template")]
    pub join: Option<String>,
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
    /// Check the text that git has staged, not the working tree
    #[arg(long, conflicts_with_all = ["base", "fix"])]
    pub staged: bool,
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
    /// A file or folder, an identifier, or words from an item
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
