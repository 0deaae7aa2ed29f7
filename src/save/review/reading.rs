//! Has a model write the proposals: the user's own agent program, or their chat endpoint.
//!
//! Invariant: whatever goes wrong with a session, it keeps its offline proposal. An answer is kept in the sidecar, so
//! what a preview showed is what a later run saves, and nothing is paid for twice.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use serde_json::Value;

use super::{PastSession, answer};
use crate::agents::{self, Agent};
use crate::error::{Error, Result};
use crate::models::endpoint::Client;
use crate::models::program::{self, Program};
use crate::parallel;
use crate::progress::{OnProgress, Progress};
use crate::project::Project;
use crate::reports::llm::{self, Subject};
use crate::reports::sessions;
use crate::search::scope::Scope;
use crate::store::archive::session_key;
use crate::store::generated::Topic;
use crate::text::hash;
use crate::transcript::pages::pages;
use crate::workspace::Settings;

/// What `--with` calls the configured endpoint.
pub const CHAT: &str = "chat";
/// In bytes, about 30,000 tokens. Most sessions fit, and a hosted model has room for several times that.
const LARGE_PAGE: usize = 120_000;
/// A local server gives a model 4,000 tokens unless it is told otherwise, and cuts the rest without a word.
const SMALL_PAGE: usize = 6000;
const MOST_TOKENS_OF_ANSWER: u32 = 4000;
/// They mostly wait for their model.
const PROGRAMS_AT_ONCE: usize = 4;
/// After so many failures in a row, the cause is not the sessions.
const MOST_FAILURES: usize = 3;

/// Who is to read, as the user names them.
#[derive(Clone, Copy)]
pub enum ReaderName {
    Agent(&'static dyn Agent),
    Chat,
}

impl ReaderName {
    pub fn named(name: &str) -> Self {
        agents::named(&name.to_lowercase()).map_or(Self::Chat, Self::Agent)
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Agent(agent) => agent.name(),
            Self::Chat => CHAT,
        }
    }

    /// Those that this machine has.
    pub fn available(settings: &Settings) -> Vec<Self> {
        program::installed().map(Self::Agent).chain(settings.chat.as_ref().map(|_| Self::Chat)).collect()
    }
}

pub enum Reader {
    Program(Program),
    Endpoint(Box<Client>),
}

/// What a reading would send.
#[derive(Default)]
pub struct Estimate {
    pub sessions: usize,
    pub requests: usize,
    pub bytes: usize,
    /// Sessions that this reader has read already, as they are now.
    pub known: usize,
}

/// One session to read.
struct Job {
    /// Its place in the inbox.
    at: usize,
    id: String,
    pages: Vec<String>,
    /// A hash of the reader and all that it is given.
    input: u64,
    earlier_answer: Option<Value>,
}

impl Job {
    fn subject(&self) -> Subject<'_> {
        Subject { topic: Topic::Proposal, name: &self.id, sessions: vec![session_key(&self.id)] }
    }
}

impl Reader {
    /// `timeout` is for each run of a program.
    pub fn find(project: &Project, name: ReaderName, timeout: Duration) -> Result<Self> {
        let redactor = project.redactor()?;
        match name {
            ReaderName::Agent(agent) => {
                Program::find(agent, &project.env.sidecar, redactor, timeout).map(Self::Program)
            }
            ReaderName::Chat => {
                let endpoint = project.settings(None)?.chat.ok_or_else(|| {
                    Error::new("No `chat` endpoint is configured").hint("Add one to your settings, or name an agent.")
                })?;
                Ok(Self::Endpoint(Box::new(Client::new(&endpoint, redactor, true)?)))
            }
        }
    }

    /// Where the text goes, in words.
    pub fn destination(&self) -> String {
        match self {
            Self::Program(program) => format!("the model that `{}` uses, under your account", program.name),
            Self::Endpoint(client) => format!("{} at {}", client.endpoint.model, client.endpoint.url),
        }
    }

    pub fn estimate(&self, scope: &Scope, inbox: &[PastSession]) -> Result<Estimate> {
        let mut estimate = Estimate::default();
        let instructions = llm::instructions(Topic::Proposal).len();
        for job in self.jobs(scope, inbox)? {
            if job.earlier_answer.is_some() {
                estimate.known += 1;
                continue;
            }
            estimate.sessions += 1;
            estimate.requests += job.pages.len();
            estimate.bytes += job.pages.iter().map(|page| instructions + page.len()).sum::<usize>();
        }
        Ok(estimate)
    }

    /// Puts the model's proposals in place of the offline ones. A session for which that fails has the cause.
    pub fn read(&self, scope: &Scope, inbox: &mut [PastSession], progress: OnProgress) -> Result<()> {
        let (known, unread): (Vec<Job>, Vec<Job>) =
            self.jobs(scope, inbox)?.into_iter().partition(|job| job.earlier_answer.is_some());
        let mut collector = Collector { scope, inbox, progress, done: 0, total: unread.len() };
        for job in known {
            let outcome = collector.retell(&job, job.earlier_answer.clone().unwrap_or_default());
            collector.inbox[job.at].reading_error = outcome.err();
        }
        collector.show_progress();
        let instructions = llm::instructions(Topic::Proposal);
        let failures = Failures::default();
        let outcome = match self {
            Self::Program(program) => {
                let ask = |page: &str| program.complete(&format!("{instructions}\n\n{page}"));
                let read = |job: &Job, send: &mut dyn FnMut(Result<Value>) -> bool| {
                    send(failures.unless_too_many(|| answer::read_pages(&job.pages, ask)));
                };
                parallel::in_order_on(PROGRAMS_AT_ONCE, &unread, read, |job, answer| collector.take(job, answer))
            }
            Self::Endpoint(client) => {
                let ask = |page: &str| llm::ask(scope, client, instructions, page, MOST_TOKENS_OF_ANSWER);
                let read = |job: &Job| failures.unless_too_many(|| answer::read_pages(&job.pages, ask));
                unread.iter().try_for_each(|job| collector.take(job, read(job)))
            }
        };
        if let Err(cause) = outcome {
            for job in &unread[collector.done..] {
                collector.inbox[job.at].reading_error = Some(cause.clone());
            }
        }
        Ok(())
    }

    /// Notes without a transcript need no reading.
    fn jobs(&self, scope: &Scope, inbox: &[PastSession]) -> Result<Vec<Job>> {
        let is_local = matches!(self, Self::Endpoint(client) if client.is_local());
        let mut jobs = Vec::new();
        for (at, unsaved) in inbox.iter().enumerate() {
            let Some(transcript) = unsaved.transcript() else { continue };
            let dialogue = sessions::dialogue(scope, transcript.key)?;
            let pages = pages(&dialogue, if is_local { SMALL_PAGE } else { LARGE_PAGE });
            let input =
                hash(format!("{} {} {}", self.destination(), llm::instructions(Topic::Proposal), pages.concat()));
            let earlier = llm::written_for(scope, Topic::Proposal, &transcript.id, input);
            let earlier_answer = earlier.and_then(|text| answer::taken_from(&text).ok());
            jobs.push(Job { at, id: transcript.id.clone(), pages, input, earlier_answer });
        }
        Ok(jobs)
    }
}

/// The failures since the last success, among all who read at once.
#[derive(Default)]
struct Failures(Mutex<Vec<Error>>);

impl Failures {
    fn unless_too_many(&self, read: impl FnOnce() -> Result<Value>) -> Result<Value> {
        let in_a_row = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(cause) = in_a_row().get(MOST_FAILURES - 1) {
            return Err(cause.clone());
        }
        read().inspect(|_| in_a_row().clear()).inspect_err(|cause| in_a_row().push(cause.clone()))
    }
}

/// Takes the answers as they come.
struct Collector<'a> {
    scope: &'a Scope<'a>,
    inbox: &'a mut [PastSession],
    progress: OnProgress<'a>,
    done: usize,
    total: usize,
}

impl Collector<'_> {
    /// It fails, which ends the reading, only if the privacy rules have changed.
    fn take(&mut self, job: &Job, answer: Result<Value>) -> Result<()> {
        llm::stop_if_rules_changed(self.scope)?;
        let outcome = answer.and_then(|answer| {
            llm::keep(self.scope, job.subject(), job.input, answer.to_string())?;
            self.retell(job, answer)
        });
        self.inbox[job.at].reading_error = outcome.err();
        self.done += 1;
        self.show_progress();
        Ok(())
    }

    fn retell(&mut self, job: &Job, answer: Value) -> Result<()> {
        self.inbox[job.at].retell(self.scope, answer)
    }

    fn show_progress(&self) {
        (self.progress)(Progress { stage: "Reading sessions", done: self.done as u64, total: self.total as u64 });
    }
}
