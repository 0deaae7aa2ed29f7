//! A temporary home with one repository, and nothing of the machine's own.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use serde_json::Value;
use tempfile::TempDir;

pub const BRAIN: &str = ".agents/project-brain/shop.md";
pub const PROGRAM: &str = env!("CARGO_BIN_EXE_brain");

#[derive(Clone)]
pub struct Sandbox {
    _temp: Arc<TempDir>,
    pub root: PathBuf,
    pub dir: PathBuf,
    /// Set for every command.
    pub variables: Vec<(&'static str, std::ffi::OsString)>,
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Run {
    pub fn of(command: &mut Command, input: &[u8]) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let _ = child.stdin.take().unwrap().write_all(input);
        let output = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code().unwrap_or(-1), out: text(&output.stdout), err: text(&output.stderr) }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "stdout:\n{}\nstderr:\n{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.out.contains(text) || self.err.contains(text), "no `{text}` in:\n{}\n{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.out.contains(text) && !self.err.contains(text), "`{text}` in:\n{}\n{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

impl Sandbox {
    /// A folder called `shop`, outside git.
    pub fn plain() -> Self {
        let temp = TempDir::new().unwrap();
        let root = dunce::canonicalize(temp.path()).unwrap();
        fs::create_dir_all(root.join("home")).unwrap();
        fs::create_dir_all(root.join("shop")).unwrap();
        Self { dir: root.join("shop"), root, variables: Vec::new(), _temp: Arc::new(temp) }
    }

    /// Leaves the folder on disk, to look into a failure.
    pub fn keep(&self) {
        std::mem::forget(self.clone());
        eprintln!("Kept {}", self.dir.display());
    }

    /// A repository with no commit.
    pub fn new() -> Self {
        let sandbox = Self::plain();
        sandbox.git(&["init", "-q", "-b", "main"]);
        sandbox
    }

    /// The same home, in another folder.
    pub fn at(&self, dir: impl AsRef<Path>) -> Self {
        let dir = self.root.join(dir);
        fs::create_dir_all(&dir).unwrap();
        Self { dir, ..self.clone() }
    }

    pub fn command(&self, program: &str, args: &[&str]) -> Command {
        if program == "strace" {
            needs(program);
        }
        let mut command = Command::new(program);
        command.args(args).current_dir(&self.dir).env_clear();
        command.envs(["PATH", "SYSTEMROOT"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command.env("HOME", self.root.join("home")).env("BRAIN_HOME", self.root.join("sidecar"));
        command.env("XDG_CONFIG_HOME", self.root.join("home/.config"));
        command.envs([("TZ", "UTC"), ("TERM", "xterm"), ("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_EDITOR", "true")]);
        command.envs([("GIT_AUTHOR_NAME", "Test"), ("GIT_AUTHOR_EMAIL", "test@example.com")]);
        command.envs([("GIT_COMMITTER_NAME", "Test"), ("GIT_COMMITTER_EMAIL", "test@example.com")]);
        command.envs(self.variables.clone());
        command
    }

    pub fn brain(&self, args: &[&str]) -> Run {
        Run::of(&mut self.command(PROGRAM, args), b"")
    }

    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        self.brain(&[args, &["--json"]].concat()).exits(0).json()
    }

    pub fn install_model(&self) {
        self.json(&["model", "install", "--from", brain::models::embed::model::folder(models()).to_str().unwrap()]);
    }

    pub fn try_save(&self, record: &str, flags: &[&str]) -> Run {
        Run::of(&mut self.command(PROGRAM, &[&["save", "--from", "-"], flags].concat()), record.as_bytes())
    }

    #[track_caller]
    pub fn save_with(&self, record: &str, flags: &[&str]) -> Value {
        self.try_save(record, &[&["--yes", "--json"], flags].concat()).exits(0).json()
    }

    #[track_caller]
    pub fn save(&self, record: &str) -> Value {
        self.save_with(record, &[])
    }

    /// Saves sessions `Work N`, a day apart, without compacting.
    pub fn save_days(&self, days: std::ops::RangeInclusive<u32>) {
        for day in days {
            self.save_with(&format!("summary: Work {day}\nended: 2026-01-{day:02}T12:00:00Z"), &["--no-compact"]);
        }
    }

    #[track_caller]
    pub fn load(&self) -> Value {
        self.json(&["load"])
    }

    /// The texts of one of the loaded brain's lists.
    #[track_caller]
    pub fn texts(&self, list: &str) -> Vec<String> {
        column(&self.load()[list], if list == "sessions" { "summary" } else { "text" })
    }

    pub fn try_git(&self, args: &[&str]) -> Run {
        Run::of(&mut self.command("git", args), b"")
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        self.try_git(args).exits(0).out.trim_end().to_owned()
    }

    #[track_caller]
    pub fn commit(&self, message: &str) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", message]);
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.dir.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.dir.join(path)).unwrap()
    }

    #[track_caller]
    pub fn edit(&self, from: &str, to: &str) {
        let text = self.read(BRAIN);
        assert!(text.contains(from), "no `{from}` in:\n{text}");
        self.write(BRAIN, text.replace(from, to));
    }

    pub fn list(&self, folder: &str) -> Vec<String> {
        let mut names: Vec<String> = fs::read_dir(self.dir.join(folder))
            .into_iter()
            .flatten()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// The files anywhere in the sandbox, outside `.git`, whose bytes hold `text`.
    pub fn files_holding(&self, text: &str) -> Vec<PathBuf> {
        let walk =
            walkdir::WalkDir::new(&self.root).into_iter().filter_entry(|entry| entry.file_name() != ".git").flatten();
        walk.map(|entry| entry.into_path())
            .filter(|path| fs::read(path).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(text)))
            .collect()
    }
}

#[track_caller]
pub fn column(list: &Value, key: &str) -> Vec<String> {
    let cell = |item: &Value| item[key].as_str().map_or_else(|| item[key].to_string(), str::to_owned);
    list.as_array().unwrap_or_else(|| panic!("not a list: {list}")).iter().map(cell).collect()
}

pub fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(path)
}

/// Whether the lines of `old` all stand in `new`, in order.
pub fn keeps_lines<'a>(old: impl IntoIterator<Item = &'a str>, new: &str) -> bool {
    let mut lines = new.lines();
    old.into_iter().all(|line| lines.any(|other| other == line))
}

/// Waits for what a background process does. The limit only ends a test that would hang.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let pause = || std::thread::sleep(std::time::Duration::from_millis(50));
    assert!((0..1200).any(|_| holds() || (pause(), false).1), "it never happened");
}

/// A folder that holds the real model, fetched once into `target/`, or copied from `BRAIN_TEST_MODEL`.
pub fn models() -> &'static Path {
    use brain::models::embed::model::{Origin, install};
    static FOLDER: std::sync::LazyLock<PathBuf> = std::sync::LazyLock::new(|| {
        let (folder, given) =
            (Path::new(env!("CARGO_TARGET_TMPDIR")).join("models"), std::env::var_os("BRAIN_TEST_MODEL"));
        let origin = given.as_ref().map_or(Origin::Hub("https://huggingface.co"), |path| Origin::Folder(path.as_ref()));
        install(&folder, &origin, &|_, _| {}).unwrap();
        folder
    });
    needs("the embedding model");
    &FOLDER
}

/// Fails unless the running test is marked `#[ignore]`, so that plain `cargo test` needs nothing installed or fetched.
///
/// The test runner names each test's thread after it, and lists the ignored tests when asked.
pub fn needs(what: &str) {
    static IGNORED: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| {
        let mut tests = Command::new(std::env::current_exe().unwrap());
        Run::of(tests.args(["--list", "--ignored"]), b"").exits(0).out
    });
    let thread = std::thread::current();
    let test = thread.name().expect("call this from the test's own thread");
    let is_benchmark = test == "main";
    assert!(
        is_benchmark || IGNORED.lines().any(|line| line.strip_suffix(": test") == Some(test)),
        "Mark `{test}` with #[ignore = \"needs {what}\"]. `.ci/test` still runs it."
    );
}

pub fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}
