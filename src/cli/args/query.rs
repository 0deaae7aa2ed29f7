//! The flags of the commands that query the sidecar.

use std::path::PathBuf;

use chrono::{Datelike, Days, Months};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::error::Result;
use crate::project::Project;
use crate::reports::cost::Grouping;
use crate::search::meaning::Mode;
use crate::search::passage::{Kind, Kinds};
use crate::search::scope::{FileFilter, Filter};
use crate::text::time;

#[derive(Args, Default)]
#[command(next_help_heading = "Filters")]
pub struct Filters {
    /// From this date or time on; also `today`, `yesterday`, or an age such as 3h, 7d, 2w
    #[arg(long, value_name = "WHEN")]
    pub since: Option<String>,
    /// Up to and including this date or time
    #[arg(long, value_name = "WHEN")]
    pub until: Option<String>,
    /// Today, in local time
    #[arg(long, group = "days")]
    pub today: bool,
    /// Yesterday
    #[arg(long, group = "days")]
    pub yesterday: bool,
    /// This week, from Monday
    #[arg(long, group = "days")]
    pub week: bool,
    /// This calendar month
    #[arg(long, group = "days")]
    pub month: bool,
    /// Sessions of this task
    #[arg(long, value_name = "ID")]
    pub task: Option<String>,
    /// Sessions of this agent: claude, codex, gemini, …
    #[arg(long, value_name = "NAME")]
    pub agent: Option<String>,
    /// Sessions on this branch
    #[arg(long, value_name = "NAME")]
    pub branch: Option<String>,
    /// Sessions that read or changed this file, folder or glob
    #[arg(long, value_name = "PATH")]
    pub file: Option<String>,
    /// Every project, not only this one
    #[arg(long)]
    pub all: bool,
}

impl Filters {
    pub fn filter(&self, project: &Project) -> Result<Filter> {
        let file = self.file.as_ref().map(|typed| FileFilter::new(&project.workspace, typed));
        let mut filter = Filter {
            task: self.task.clone(),
            agent: self.agent.clone(),
            branch: self.branch.clone(),
            file,
            ..Filter::default()
        };
        if self.since.is_some() || self.until.is_some() {
            filter.keep_between(self.since.as_deref(), self.until.as_deref(), project.env.now())?;
        }
        if self.today || self.yesterday || self.week || self.month {
            let today = time::local_day(project.env.now().timestamp_millis());
            if self.yesterday {
                filter.keep_days(today - Days::new(1), today);
            } else if self.week {
                let monday = today - Days::new(today.weekday().num_days_from_monday().into());
                filter.keep_days(monday, monday + Days::new(7));
            } else if self.month {
                let first = today - Days::new(today.day0().into());
                filter.keep_days(first, first + Months::new(1));
            } else {
                filter.keep_days(today, today + Days::new(1));
            }
        }
        Ok(filter)
    }
}

/// `--limit 0` means no limit.
pub fn at_most(limit: usize) -> usize {
    if limit == 0 { usize::MAX } else { limit }
}

#[derive(Args)]
pub struct Listing {
    /// The most to list; 0 for all [default: 20, or all with --json]
    #[arg(long)]
    pub limit: Option<usize>,
    #[command(flatten)]
    pub filters: Filters,
}

impl Listing {
    pub fn limit(&self, json: bool) -> usize {
        at_most(self.limit.unwrap_or(if json { 0 } else { 20 }))
    }
}

#[derive(Args)]
pub struct Knowledge {
    /// Only what is in the brain, without candidates from transcripts
    #[arg(long)]
    pub confirmed: bool,
    #[command(flatten)]
    pub listing: Listing,
}

const TYPES: &str = "decision, pattern, gotcha, discovery, learning, next-step, key-file, \
    state, session, episode, section, source, transcript";

/// Takes one of `values` by its name, and lists the names in the help.
fn one_of<T, const COUNT: usize>(values: [T; COUNT], name: fn(T) -> &'static str) -> impl TypedValueParser<Value = T>
where
    T: Copy + Send + std::marker::Sync + 'static,
{
    PossibleValuesParser::new(values.map(name))
        .map(move |typed| values.into_iter().find(|value| name(*value) == typed).expect("clap has checked the name"))
}

fn kinds(name: &str) -> Result<Kinds, String> {
    Kind::named(name).ok_or_else(|| format!("use one of: {TYPES}"))
}

#[derive(Args)]
pub struct Search {
    /// Words, identifiers or "quoted phrases"; nothing is an operator
    #[arg(required = true, value_name = "QUERY")]
    pub query: Vec<String>,
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',', value_parser = kinds)]
    #[arg(help = format!("Only these: {TYPES}"))]
    pub kinds: Vec<Kinds>,
    /// How to match [default: hybrid once there is a model, else keyword]
    #[arg(long, value_parser = one_of(Mode::ALL, Mode::name))]
    pub mode: Option<Mode>,
    /// Also scan tool output in the agents' own files
    #[arg(long)]
    pub raw: bool,
    /// The most hits; 0 for all
    #[arg(long, default_value_t = 10)]
    pub limit: usize,
    #[command(flatten)]
    pub filters: Filters,
}

#[derive(Args)]
pub struct Show {
    /// A SID, a session's number, or the start of a transcript's id; `ID:N` jumps to message N
    pub id: String,
    /// Jump to this message
    #[arg(long, value_name = "N")]
    pub message: Option<u32>,
    /// How many messages to show on each side of it
    #[arg(long, value_name = "N", default_value_t = 2)]
    pub context: u32,
}

#[derive(Args)]
pub struct Cost {
    /// Break the total down
    #[arg(long, value_parser = one_of(Grouping::ALL, Grouping::name))]
    pub by: Option<Grouping>,
    /// Count the sessions that teammates shared too
    #[arg(long)]
    pub team: bool,
    /// Download current prices first
    #[arg(long)]
    pub refresh_prices: bool,
    #[command(flatten)]
    pub filters: Filters,
}

#[derive(Args)]
pub struct Stats {
    /// List every tool by its calls
    #[arg(long)]
    pub tools: bool,
    /// List every file by the sessions that touched it
    #[arg(long)]
    pub files: bool,
    #[command(flatten)]
    pub filters: Filters,
}

#[derive(Args)]
pub struct Index {
    /// Delete the index and make it again from the Markdown and the archive
    #[arg(long)]
    pub rebuild: bool,
    /// Wait for the vectors too, and for a configured LLM's share
    #[arg(long)]
    pub embed: bool,
    /// Also import this file of brain's own JSON Lines form
    #[arg(long, value_name = "FILE")]
    pub import: Vec<PathBuf>,
    /// Be the child that hooks and queries start
    #[arg(long, hide = true)]
    pub background: bool,
}

#[derive(Args)]
pub struct Forget {
    /// Transcripts' ids, or their starts. Without any, the filters choose
    pub ids: Vec<String>,
    /// Every session of this project, or of the one at a folder or origin
    #[arg(long, value_name = "FOLDER_OR_ORIGIN", num_args = 0..=1, default_missing_value = ".", conflicts_with = "ids")]
    pub project: Option<String>,
    #[command(flatten)]
    pub filters: Filters,
    #[command(flatten)]
    pub consent: super::document::Consent,
}

#[derive(Args)]
pub struct Recall {
    /// A SID, or the start of a transcript's id
    #[arg(long, value_name = "ID")]
    pub session: String,
    /// What to look for in it
    #[arg(required = true, value_name = "QUERY")]
    pub query: Vec<String>,
    /// The most passages; 0 for all
    #[arg(long, default_value_t = 5)]
    pub limit: usize,
}

#[derive(Args)]
pub struct Similar {
    /// A SID, or the start of a transcript's id [default: the current session]
    pub id: Option<String>,
    /// The most sessions; 0 for all
    #[arg(long, default_value_t = 5)]
    pub limit: usize,
    #[command(flatten)]
    pub filters: Filters,
}

#[derive(Args)]
pub struct Daily {
    /// The day [default: today]
    pub date: Option<String>,
    #[command(flatten)]
    pub filters: Filters,
}

#[derive(Args)]
pub struct Watch {
    /// Show every project's sessions, not only this one's
    #[arg(long)]
    pub all: bool,
}

#[derive(clap::Subcommand)]
pub enum Model {
    /// Download all-MiniLM-L6-v2 (91 MB) from Hugging Face into the sidecar
    Install {
        /// Take model.safetensors and vocab.txt from this folder instead
        #[arg(long, value_name = "DIR")]
        from: Option<PathBuf>,
    },
}

#[derive(Args)]
pub struct Sync {
    /// Withdraw all of an author's sessions of this project, for everyone; for that author or the database's owner
    #[arg(long, value_name = "EMAIL")]
    pub withdraw_author: Option<String>,
    /// Withdraw a session for everyone, even one that this machine no longer has
    #[arg(long, value_name = "ID", conflicts_with = "withdraw_author")]
    pub withdraw: Vec<String>,
    /// Keep this origin's history apart from that of the repository's former origin
    #[arg(long, conflicts_with_all = ["withdraw", "withdraw_author"])]
    pub separate: bool,
    #[command(flatten)]
    pub consent: super::document::Consent,
}

#[derive(Args)]
pub struct Serve {
    /// The port on 127.0.0.1 [default: 7377, or a free one]
    #[arg(long)]
    pub port: Option<u16>,
    /// Every project, not only this one
    #[arg(long)]
    pub all: bool,
    /// Only show; offer no review, tidying or undo
    #[arg(long)]
    pub read_only: bool,
}
