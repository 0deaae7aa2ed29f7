//! Measures the search for outdated items.
//!
//! ```text
//! cargo bench --bench evidence -- replay REPOSITORY NOTES OLD LATER
//!     Holds the file NOTES, as the commit OLD has it, against the code of LATER. Prints a JSON line for each item.
//! cargo bench --bench evidence -- speed FILES COMMITS
//!     Times 200 items in a generated repository of that size.
//! ```

#[path = "../speed/clock.rs"]
mod clock;
mod replay;
mod speed;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use brain::project::{Env, Project};
use brain::store::Home;
use tempfile::TempDir;

fn main() {
    let args: Vec<String> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    match &args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["replay", repository, notes, old, later] => replay::run(Path::new(repository), notes, old, later),
        ["speed", files, commits] => speed::run(files.parse().unwrap(), commits.parse().unwrap()),
        _ => eprintln!("See the top of benches/evidence/main.rs for what to pass."),
    }
}

/// A temporary home with a folder for a repository.
struct Scratch {
    home: TempDir,
    root: PathBuf,
}

impl Scratch {
    fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(home.path()).unwrap().join("project");
        std::fs::create_dir(&root).unwrap();
        Self { home, root }
    }

    fn sidecar(&self) -> PathBuf {
        self.home.path().join("sidecar")
    }

    fn command(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command.env("HOME", self.home.path()).env("BRAIN_HOME", self.sidecar()).env("GIT_CONFIG_NOSYSTEM", "1");
        command.args(args).current_dir(&self.root);
        command
    }

    fn try_git(&self, args: &[&str], input: &[u8]) -> Output {
        let settings = ["-c", "user.name=Dev", "-c", "user.email=dev@example.com", "-c", "gc.auto=0"];
        let mut command = self.command("git", &[&settings, args].concat());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        child.wait_with_output().unwrap()
    }

    fn git(&self, args: &[&str]) -> String {
        let output = self.try_git(args, b"");
        assert!(output.status.success(), "git {args:?} failed");
        String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
    }

    /// As a new process would open it. It starts no background child.
    fn project(&self) -> Project {
        let env = Env {
            variables: |_| None,
            fixed_time: None,
            user_home: Some(self.home.path().to_owned()),
            user_settings: self.home.path().join("config.yaml"),
            sidecar: Home::at(self.sidecar()),
            agents: Default::default(),
            agent_session: None,
            program: self.home.path().join("no-program"),
        };
        Project::open(env, &self.root, None).unwrap()
    }
}
