//! The user's own agent program as a model: one prompt in, one answer out.
//!
//! Every text is redacted here, on its way out.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::agents::headless::{Headless, Variable};
use crate::agents::{self, AGENTS, Agent};
use crate::error::{Error, IoContext, Result};
use crate::privacy::Redactor;
use crate::store::Home;
use crate::text::excerpt;
use crate::transcript::echo::READING_MARK;
use crate::transcript::errors::error_line;

/// How often a running program is looked at.
const GLANCE: Duration = Duration::from_millis(20);
/// How long a program gets to end its own children once it is told to stop.
const GRACE: Duration = Duration::from_secs(2);
/// Far more than any answer. A program that prints more is not read further.
const MOST_OUTPUT: u64 = 4 << 20;
const LONGEST_CAUSE: usize = 200;
/// Agents attach the file that a prompt names after an `@`. They leave this look-alike alone.
const INERT_AT_SIGN: char = '＠';

pub struct Program {
    pub name: &'static str,
    path: PathBuf,
    /// It runs here, where it finds no project and no project's settings.
    folder: PathBuf,
    headless: Headless,
    timeout: Duration,
    redactor: Arc<Redactor>,
}

/// The agents whose programs can be run, and are on the `PATH`.
pub fn installed() -> impl Iterator<Item = &'static dyn Agent> {
    agents::with_headless().filter(|agent| which::which(agent.name()).is_ok())
}

impl Program {
    pub fn find(agent: &dyn Agent, home: &Home, redactor: Arc<Redactor>, timeout: Duration) -> Result<Self> {
        let name = agent.name();
        let missing = || {
            Error::new(format!("The program `{name}` is not on the PATH")).hint("Install it, or name another agent.")
        };
        let prepare = agent.headless().ok_or_else(missing)?;
        let path = which::which(name).ok().and_then(|path| std::path::absolute(path).ok()).ok_or_else(missing)?;
        let folder = home.reader();
        home.create(&folder)?;
        let mut program = Self { name, path, folder, headless: Headless::default(), timeout, redactor };
        program.headless = prepare(&|arguments| program.run(arguments, ""))?;
        for file in program.headless.files {
            let path = program.folder.join(file.path);
            home.create(path.parent().unwrap_or(Path::new("")))?;
            std::fs::write(&path, file.content).cannot("write", &path)?;
        }
        Ok(program)
    }

    pub fn complete(&self, prompt: &str) -> Result<String> {
        let prompt = format!("{READING_MARK} {}", self.redactor.redacted(prompt));
        let prompt = prompt.replace('@', &INERT_AT_SIGN.to_string());
        let arguments: Vec<&str> = self.headless.arguments.iter().map(String::as_str).collect();
        Ok(self.run(&arguments, &prompt)?.replace(INERT_AT_SIGN, "@"))
    }

    /// Its streams are files without names, so that nothing waits on a pipe which one of its children holds.
    fn run(&self, arguments: &[&str], input: &str) -> Result<String> {
        let name = self.name;
        let outcome = self.run_to_end(arguments, input).cannot("run", &self.path)?;
        let Some(status) = outcome.status else {
            return Err(Error::new(format!("{name} gave no answer within {} s", self.timeout.as_secs()))
                .hint("Check that it works by itself, or raise --timeout."));
        };
        if status.success() {
            return Ok(outcome.stdout);
        }
        // Some repeat the prompt before they complain, and the prompt may quote errors.
        let complaint = outcome.stderr.replace(input.trim(), "");
        let printed = self.redactor.redacted(&format!("{}\n{complaint}", outcome.stdout)).into_owned();
        // Where it passes on its server's JSON, the message in that says the most.
        let from_server = printed.split_once(r#""message":""#).and_then(|(_, rest)| rest.split('"').next());
        let cause = from_server.map_or_else(|| error_line(&printed), str::to_owned);
        Err(Error::new(format!("{name} failed ({status}): {}", excerpt(&cause, LONGEST_CAUSE)))
            .hint(format!("Run `{name}` by itself to see that it is signed in and up to date.")))
    }

    fn run_to_end(&self, arguments: &[&str], input: &str) -> io::Result<Outcome> {
        let scratch = || tempfile::tempfile_in(&self.folder);
        let (mut stdin, stdout, stderr) = (scratch()?, scratch()?, scratch()?);
        stdin.write_all(input.as_bytes())?;
        stdin.rewind()?;
        // A failing program may leave its prompt in a report among its temporary files.
        let private = tempfile::tempdir_in(&self.folder)?;
        let mut command = Command::new(&self.path);
        command.envs(["TMPDIR", "TEMP", "TMP"].map(|name| (name, private.path())));
        command.args(arguments).current_dir(&self.folder).env("BRAIN_HOOKS", "off");
        for name in AGENTS.iter().flat_map(|agent| [agent.session_variable(), agent.project_variable()]).flatten() {
            command.env_remove(name);
        }
        for Variable { name, value } in self.headless.variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        let mut child = command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
        let status = wait(&mut child, self.timeout)?;
        if status.is_none() {
            stop(&mut child)?;
        }
        Ok(Outcome { status, stdout: text_in(stdout)?, stderr: text_in(stderr)? })
    }
}

struct Outcome {
    /// `None` if its time ran out.
    status: Option<ExitStatus>,
    stdout: String,
    stderr: String,
}

fn wait(child: &mut Child, timeout: Duration) -> io::Result<Option<ExitStatus>> {
    let started = Instant::now();
    loop {
        let status = child.try_wait()?;
        if status.is_some() || started.elapsed() >= timeout {
            return Ok(status);
        }
        std::thread::sleep(GLANCE);
    }
}

/// A launcher passes a request to stop on to the real program, which a kill would leave running.
fn stop(child: &mut Child) -> io::Result<()> {
    #[cfg(unix)]
    rustix::process::kill_process(rustix::process::Pid::from_child(child), rustix::process::Signal::TERM)?;
    if wait(child, GRACE)?.is_none() {
        child.kill()?;
        child.wait()?;
    }
    Ok(())
}

fn text_in(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MOST_OUTPUT).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
