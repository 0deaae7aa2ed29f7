//! What hooks know of each running session: what it was told, which files it touched, and where it works.
//!
//! A session has one log of hashes, appended under its own lock, so a hook needs no index.

use std::collections::HashSet;
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::Home;
use crate::error::{IoContext, Result};
use crate::files;
use crate::text::short_hash;

/// A session that no hook has heard from for this long has ended.
pub const QUIET: Duration = Duration::from_secs(30 * 60);
/// A session can be resumed for as long as its agent keeps it, which is a month by default in Claude Code.
const KEPT: Duration = Duration::from_secs(30 * 86_400);
const ENDED: &str = "ended";
/// Starts a line that gives the length of the transcript in bytes.
const TRANSCRIPT: &str = "transcript ";

/// What a line of the log says about the text whose hash it holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Noted {
    /// The session has had its briefing.
    Briefed,
    /// It has been told this text.
    Told,
    /// It has read or changed this file.
    Touched,
    Changed,
    /// It has been told that this file is being changed elsewhere.
    Warned,
    /// One of several hooks for the same event has had its turn.
    Twin,
    /// It works in this worktree. The last such line counts.
    Worktree,
    /// It has called a tool, or ended a turn. The text is the number of those before.
    Call,
    Turn,
    /// It has staged or committed something.
    Committing,
    /// The brain has an entry for it.
    Saved,
    /// The reminder to save has been given.
    UserReminded,
    AgentReminded,
    /// It has lost its context, and no start hook will follow.
    OwedBriefing,
    /// Its earlier turns were replaced by this summary.
    Summarised,
    /// It has started a subagent that has no id, or has got its answer. The text is the number of those before.
    Delegated,
    Returned,
}

/// These are about one context: the session's own, or a subagent's.
const OF_CONTEXT: [Noted; 6] =
    [Noted::Briefed, Noted::Told, Noted::Touched, Noted::Warned, Noted::Twin, Noted::OwedBriefing];

impl Noted {
    /// The first word of its lines.
    fn name(self) -> &'static str {
        match self {
            Noted::Briefed => "briefed",
            Noted::Told => "told",
            Noted::Touched => "touched",
            Noted::Changed => "changed",
            Noted::Warned => "warned",
            Noted::Twin => "twin",
            Noted::Worktree => "worktree",
            Noted::Call => "call",
            Noted::Turn => "turn",
            Noted::Committing => "committing",
            Noted::Saved => "saved",
            Noted::UserReminded => "user-reminded",
            Noted::AgentReminded => "agent-reminded",
            Noted::OwedBriefing => "owed-briefing",
            Noted::Summarised => "summarised",
            Noted::Delegated => "delegated",
            Noted::Returned => "returned",
        }
    }
}

pub struct Live {
    file: File,
    path: PathBuf,
    marks: HashSet<String>,
    /// The line that says where the session works.
    worktree: Option<String>,
    /// Starts the lines about the context that is listening. It is empty for the session's own.
    listener: String,
    /// See [`Self::note_transcript_length`].
    transcript_length: Option<u64>,
}

fn folder(home: &Home) -> PathBuf {
    home.state().join("live-v1")
}

fn path(home: &Home, repository: &Path, session: &str) -> PathBuf {
    folder(home).join(short_hash(files::slashed(repository), 16)).join(log_name(session))
}

fn log_name(session: &str) -> String {
    short_hash(session, 16)
}

fn age(path: &Path) -> Option<Duration> {
    Some(path.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default())
}

fn line(kind: Noted, text: &str) -> String {
    format!("{} {}", kind.name(), short_hash(text, 16))
}

fn worktree_line(root: &Path) -> String {
    line(Noted::Worktree, &files::slashed(root))
}

fn says_ended(log: &str) -> bool {
    log.lines().next_back() == Some(ENDED)
}

fn last_worktree_line(log: &str) -> Option<String> {
    log.lines().rfind(|line| line.starts_with(Noted::Worktree.name())).map(str::to_owned)
}

/// The worktree in which a session was last seen. The log has only its hash, so it is found by comparing.
pub struct LastWorktree {
    line: String,
}

impl LastWorktree {
    /// `None` if no hook has heard from the session in this repository.
    pub fn of(home: &Home, repository: &Path, session: &str) -> Option<Self> {
        let mut file = File::open(path(home, repository, session)).ok()?;
        let mut log = String::new();
        // A hook may be rewriting the log.
        file.lock_shared().and_then(|()| file.read_to_string(&mut log)).ok()?;
        last_worktree_line(&log).map(|line| Self { line })
    }

    pub fn is(&self, root: &Path) -> bool {
        self.line == worktree_line(root)
    }
}

impl Live {
    /// `repository` is the folder that its worktrees share.
    pub fn open(home: &Home, repository: &Path, session: &str) -> Result<Self> {
        let path = path(home, repository, session);
        let open = || File::options().read(true).append(true).create(true).open(&path);
        let mut file = match open() {
            Err(_) => home.create(path.parent().unwrap_or(&path)).and_then(|()| open().cannot("write", &path))?,
            Ok(file) => file,
        };
        let mut log = String::new();
        file.lock().and_then(|()| file.read_to_string(&mut log)).cannot("read", &path)?;
        // The file's time tells other sessions that this one is running.
        let _ = file.set_modified(SystemTime::now());
        let marks = log.lines().map(str::to_owned).collect();
        let transcript_length = log.lines().rev().find_map(|line| line.strip_prefix(TRANSCRIPT)?.parse().ok());
        let worktree = last_worktree_line(&log);
        let mut live = Self { file, path, marks, worktree, listener: String::new(), transcript_length };
        if says_ended(&log) {
            live.write("resumed");
        }
        Ok(live)
    }

    fn write(&mut self, line: &str) {
        // At worst a full disk makes a hook repeat itself.
        let _ = self.file.write_all(format!("{line}\n").as_bytes());
    }

    /// From here on, what is told is told to this subagent, which has a record of its own.
    pub fn speak_to_subagent(&mut self, id: &str) {
        self.listener = format!("subagent-{} ", short_hash(id, 16));
    }

    fn own_line(&self, kind: Noted, text: &str) -> String {
        if OF_CONTEXT.contains(&kind) { self.listener.clone() + &line(kind, text) } else { line(kind, text) }
    }

    /// Notes how long the transcript is at a moment when the agent may compress it.
    pub fn note_transcript_length(&mut self, length: u64) {
        if self.transcript_length.replace(length) != Some(length) {
            self.write(&format!("{TRANSCRIPT}{length}"));
        }
    }

    pub fn transcript_length(&self) -> Option<u64> {
        self.transcript_length
    }

    pub fn has(&self, kind: Noted, text: &str) -> bool {
        self.marks.contains(&self.own_line(kind, text))
    }

    /// Notes `text` under `kind`, and returns whether it is new.
    pub fn mark(&mut self, kind: Noted, text: &str) -> bool {
        let line = self.own_line(kind, text);
        let is_new = self.marks.insert(line.clone());
        if is_new {
            self.write(&line);
        }
        is_new
    }

    /// How many different texts are noted under `kind`.
    pub fn count(&self, kind: Noted) -> usize {
        self.marks.iter().filter(|mark| mark.starts_with(kind.name())).count()
    }

    /// Adds one to [`Self::count`]. It stops at `most`, so that the log stays short.
    pub fn count_up_to(&mut self, kind: Noted, most: usize) {
        let before = self.count(kind);
        if before < most {
            self.mark(kind, &before.to_string());
        }
    }

    /// When a hook first heard from the session, if the file system says.
    pub fn began(&self) -> Option<SystemTime> {
        self.file.metadata().ok()?.created().ok()
    }

    /// Notes that the session now works in the worktree at `root`.
    pub fn work_in(&mut self, root: &Path) {
        let line = worktree_line(root);
        if self.worktree.as_ref() != Some(&line) {
            self.write(&line);
            self.worktree = Some(line);
        }
    }

    /// After compaction the agent no longer has what it was told. What it did, and where it works, still hold.
    pub fn forget_what_was_told(&mut self) {
        let mut forgotten = OF_CONTEXT.map(|kind| self.listener.clone() + kind.name()).to_vec();
        forgotten.extend([Noted::Worktree.name(), TRANSCRIPT].map(str::to_owned));
        self.marks.retain(|mark| !forgotten.iter().any(|start| mark.starts_with(start)));
        self.marks.remove(ENDED);
        let kept: Vec<String> = self.marks.iter().chain(&self.worktree).cloned().collect();
        let _ = self.file.set_len(0);
        self.write(&kept.join("\n"));
    }

    pub fn end(&mut self) {
        self.write(ENDED);
    }

    /// How many other running sessions of the repository have noted `text` under `kind`.
    pub fn others_with(&self, kind: Noted, text: &str) -> usize {
        let running = files::list(self.path.parent().unwrap_or(&self.path))
            .into_iter()
            .filter(|path| *path != self.path && age(path).is_some_and(|age| age < QUIET));
        running
            .filter_map(|path| std::fs::read_to_string(path).ok())
            .filter(|log| !says_ended(log) && log.contains(&line(kind, text)))
            .count()
    }

    /// Whether the last that a hook heard of the session, in any repository, was its end.
    pub fn has_ended(home: &Home, session: &str) -> bool {
        let name = log_name(session);
        let repositories = std::fs::read_dir(folder(home)).into_iter().flatten().flatten();
        let logs = repositories.map(|repository| repository.path().join(&name));
        let latest = logs.filter_map(|log| Some((age(&log)?, log))).min();
        latest.is_some_and(|(_, log)| std::fs::read_to_string(log).is_ok_and(|log| says_ended(&log)))
    }

    pub fn clear_old(home: &Home) {
        let logs = walkdir::WalkDir::new(folder(home)).min_depth(2).into_iter().flatten();
        for log in logs.filter(|log| age(log.path()) > Some(KEPT)) {
            let _ = std::fs::remove_file(log.path());
        }
    }
}
