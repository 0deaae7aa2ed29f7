//! The real binary, with real git, in a temporary home.
#![cfg_attr(not(unix), allow(unused_imports, reason = "some tests need a Unix shell"))]

#[cfg(unix)]
#[path = "../support/agent_programs.rs"]
mod agent_programs;
mod agents;
#[cfg(unix)]
mod agreement;
mod archive;
#[path = "../support/browser.rs"]
mod browser;
mod check;
#[cfg(target_os = "linux")]
mod confinement;
mod cost;
#[cfg(unix)]
mod dashboard;
#[cfg(unix)]
#[path = "../support/postgres.rs"]
mod database;
mod delivery;
mod docs;
mod drafts;
mod durability;
mod formats;
mod fuzz;
#[cfg(unix)]
mod git_kinds;
mod git_merges;
mod history;
mod history_queries;
mod hooks;
mod hosts;
mod identity;
mod import;
mod importers;
mod insight;
#[cfg(unix)]
mod jj;
mod laws;
#[cfg(unix)]
mod leaks;
#[cfg(target_os = "linux")]
mod limits;
mod load;
mod marks;
mod mcp;
mod meaning;
mod merge_cases;
mod monorepo;
mod outdated;
mod outdated_review;
mod privacy;
mod prompts;
mod proxy;
#[cfg(unix)]
#[expect(dead_code, reason = "the agents' runs use the rest")]
#[path = "../support/recording.rs"]
mod recording;
mod review;
#[path = "../support/sandbox.rs"]
mod sandbox;
mod save;
mod save_ties;
#[cfg(unix)]
#[path = "../support/scenario.rs"]
mod scenario;
mod search;
mod secrets;
#[path = "../support/server.rs"]
mod server;
mod setup;
mod shared_state;
#[path = "../support/simulation.rs"]
mod simulation;
#[cfg(unix)]
mod snapshots;
mod stored;
mod sync;
mod team;
mod tidy;
#[path = "../support/transcripts.rs"]
mod transcripts;
mod unmarked;
mod unsaved;
mod user_settings;
#[path = "../support/week.rs"]
mod week;
#[cfg(unix)]
#[path = "../support/wire.rs"]
mod wire;
