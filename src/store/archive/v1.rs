//! Events as version 1 of the archive stores them, with the conversions from and to today's.
//!
//! Postcard writes no names, so the order of these fields and variants is the format. Never change it. A field that
//! events gain goes into `LaterFields` in [`super::batch`]; the conversions name every field so that none is missed.

use serde::{Deserialize, Serialize};

use crate::identity::{Place, Tie};
use crate::transcript as today;

#[derive(Serialize, Deserialize)]
pub(super) struct Event<'a> {
    key: u64,
    time: i64,
    by_subagent: bool,
    #[serde(borrow)]
    body: Body<'a>,
}

#[derive(Serialize, Deserialize)]
enum Body<'a> {
    Prompt(&'a str),
    Reply(&'a str),
    Call { id: u64, name: &'a str, input: &'a str, files: Vec<File<'a>> },
    Failure { call: u64, text: &'a str },
    Usage { model: &'a str, tokens: Tokens, cache_write_1h: u64, fast: bool, us_only: bool, web_searches: u64 },
    Title { rank: u8, text: &'a str },
    Branch(&'a str),
    Task(&'a str),
    Place { cwd: &'a str, worktree: &'a str, repository: &'a str, origin: &'a str },
    Output(&'a str),
}

#[derive(Serialize, Deserialize)]
struct File<'a> {
    path: &'a str,
    access: Access,
}

#[derive(Serialize, Deserialize)]
enum Access {
    Read,
    Changed,
}

#[derive(Serialize, Deserialize)]
struct Tokens {
    input: u64,
    output: u64,
    cache_read: u64,
    cache_write: u64,
}

impl<'a> From<&'a today::Event> for Event<'a> {
    fn from(event: &'a today::Event) -> Self {
        let &today::Event { key, time, by_subagent, ref body } = event;
        Self { key, time, by_subagent, body: body.into() }
    }
}

impl From<Event<'_>> for today::Event {
    fn from(Event { key, time, by_subagent, body }: Event) -> Self {
        Self { key, time, by_subagent, body: body.into() }
    }
}

impl<'a> From<&'a today::Body> for Body<'a> {
    fn from(body: &'a today::Body) -> Self {
        match body {
            today::Body::Prompt(text) => Self::Prompt(text),
            today::Body::Reply(text) => Self::Reply(text),
            today::Body::Call(today::Call { id, name, input, files }) => {
                let files = files.iter().map(|file| File { path: &file.path, access: file.access.into() }).collect();
                Self::Call { id: *id, name, input, files }
            }
            today::Body::Failure { call, text } => Self::Failure { call: *call, text },
            today::Body::Usage(usage) => {
                let &today::Usage { ref model, tokens, cache_write_1h, tier, us_only, web_searches, extent: _ } = usage;
                let fast = tier == today::Tier::Fast;
                let today::Tokens { input, output, cache_read, cache_write } = tokens;
                let tokens = Tokens { input, output, cache_read, cache_write };
                Self::Usage { model, tokens, cache_write_1h, fast, us_only, web_searches }
            }
            today::Body::Title { rank, text } => Self::Title { rank: *rank, text },
            today::Body::Branch(name) => Self::Branch(name),
            today::Body::Task(name) => Self::Task(name),
            // The archive's header holds the tie.
            today::Body::Place(Place { cwd, worktree, repository, origin, tie: _ }) => {
                Self::Place { cwd, worktree, repository, origin }
            }
            today::Body::Output(text) => Self::Output(text),
            // A later field tells it from an output.
            today::Body::Withdrawn => Self::Output(""),
        }
    }
}

impl From<Body<'_>> for today::Body {
    fn from(body: Body) -> Self {
        match body {
            Body::Prompt(text) => Self::Prompt(text.into()),
            Body::Reply(text) => Self::Reply(text.into()),
            Body::Call { id, name, input, files } => {
                let files = files
                    .into_iter()
                    .map(|file| today::FileUse { path: file.path.into(), access: file.access.into() })
                    .collect();
                Self::Call(today::Call { id, name: name.into(), input: input.into(), files })
            }
            Body::Failure { call, text } => Self::Failure { call, text: text.into() },
            Body::Usage { model, tokens, cache_write_1h, fast, us_only, web_searches } => {
                let Tokens { input, output, cache_read, cache_write } = tokens;
                let tokens = today::Tokens { input, output, cache_read, cache_write };
                let tier = if fast { today::Tier::Fast } else { today::Tier::Standard };
                let extent = today::Extent::Response;
                Self::Usage(today::Usage {
                    model: model.into(),
                    tokens,
                    cache_write_1h,
                    tier,
                    us_only,
                    web_searches,
                    extent,
                })
            }
            Body::Title { rank, text } => Self::Title { rank, text: text.into() },
            Body::Branch(name) => Self::Branch(name.into()),
            Body::Task(name) => Self::Task(name.into()),
            Body::Place { cwd, worktree, repository, origin } => Self::Place(Place {
                cwd: cwd.into(),
                worktree: worktree.into(),
                repository: repository.into(),
                origin: origin.into(),
                tie: Tie::Unknown,
            }),
            Body::Output(text) => Self::Output(text.into()),
        }
    }
}

impl From<today::Access> for Access {
    fn from(access: today::Access) -> Self {
        match access {
            today::Access::Read => Self::Read,
            today::Access::Changed => Self::Changed,
        }
    }
}

impl From<Access> for today::Access {
    fn from(access: Access) -> Self {
        match access {
            Access::Read => Self::Read,
            Access::Changed => Self::Changed,
        }
    }
}
