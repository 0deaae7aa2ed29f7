//! Leaves a trace of a hook, which may not say anything to its agent: the log that `BRAIN_LOG` asks for, and the
//! last failure, for `doctor`.
//!
//! Both go through the redactor, and neither gets the words of a prompt or of the brain.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Write;
use std::path::Path;

use log::{LevelFilter, Log, Metadata, Record};

use crate::agents::dialect::HookEvent;
use crate::error::Result;
use crate::privacy::Redactor;
use crate::project::Env;
use crate::project::rules::Rules;
use crate::store::hook_trace::{self, Failure};

/// Stands for any text while the user's own rules for redacting it are unknown.
const WITHHELD: &str = "The details are left out, as your settings or the list of redacted texts could not be read.";

pub struct Trace {
    pub env: Env,
    /// `None` if the arguments name no hook.
    pub event: Option<HookEvent>,
}

impl Trace {
    fn command(&self) -> String {
        self.event.map_or_else(|| "brain hook".to_owned(), |event| format!("brain hook {}", event.name()))
    }

    /// `None` unless every rule could be read.
    fn complete_rules(&self) -> Option<Rules> {
        Rules::read(&self.env, None).ok().filter(|rules| rules.gap.is_none())
    }

    /// `setting` is the value of `BRAIN_LOG`. A full path names the log; with any other value it is in the sidecar.
    pub fn start_log(&self, setting: &OsStr) -> Result<()> {
        if setting.is_empty() || setting == "0" {
            return Ok(());
        }
        let path = Path::new(setting);
        let file =
            if path.is_absolute() { hook_trace::open_log_at(path)? } else { hook_trace::open_log(&self.env.sidecar)? };
        let source = format!("{} [{}]", self.command(), std::process::id());
        let log = RedactedLog { file, rules: self.complete_rules(), env: self.env.clone(), source };
        if log::set_logger(Box::leak(Box::new(log))).is_ok() {
            log::set_max_level(LevelFilter::Debug);
        }
        Ok(())
    }

    pub fn record_failure(&self, cause: &str) -> Result<()> {
        log::error!("{cause}");
        let failure = |cause: &str| Failure { time: self.env.now(), command: self.command(), cause: cause.to_owned() };
        let redacted = match self.complete_rules() {
            Some(rules) => rules.redactor.clean(failure(cause)),
            None => Redactor::new(&[], Vec::new())?.clean(failure(WITHHELD)),
        };
        hook_trace::record_failure(&self.env.sidecar, &redacted)
    }
}

struct RedactedLog {
    file: File,
    rules: Option<Rules>,
    env: Env,
    /// Tells this hook's lines from those of others that run at the same time.
    source: String,
}

impl Log for RedactedLog {
    /// The libraries' own messages could quote anything.
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().split("::").next() == Some(env!("CARGO_CRATE_NAME"))
    }

    fn log(&self, record: &Record) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let message = match &self.rules {
            Some(rules) => rules.redactor.redacted(&record.args().to_string()).replace('\n', " "),
            None => WITHHELD.to_owned(),
        };
        // One write for a line, so that the lines of several hooks do not mix.
        let line = format!("{} {:<5} {}: {message}\n", self.env.now().to_rfc3339(), record.level(), self.source);
        let _ = (&self.file).write_all(line.as_bytes());
    }

    fn flush(&self) {}
}
