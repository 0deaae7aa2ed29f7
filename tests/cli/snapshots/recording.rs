//! Runs commands and writes down what happened, much as a terminal would show it.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::LazyLock;

use regex::Regex;

use crate::browser::Running;
use crate::sandbox::{PROGRAM, Run, Sandbox};
use crate::scenario::{BRAIN_FOLDER, TOKEN};

pub fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/snapshots")
}

/// What differs from run to run, and what stands in for it.
const VARYING: &[(&str, &str)] = &[
    (r"127\.0\.0\.1:\d+/\w+/", "127.0.0.1:[port]/[token]/"),
    // These two are hashes of a text that holds a random entry id.
    (r#"("preview_id": ?)"[0-9a-f]{12}""#, r#"$1"[hash]""#),
    (r"(Committed the brain's files as) [0-9a-f]+", "$1 [hash]"),
];

/// The text of one snapshot.
pub struct Recording {
    shop: Sandbox,
    text: String,
}

impl Recording {
    pub fn of(shop: &Sandbox) -> Self {
        Self { shop: shop.clone(), text: String::new() }
    }

    /// Runs `brain` with these arguments, split as a shell would.
    pub fn run(&mut self, arguments: &str) -> &mut Self {
        self.pipe("", arguments)
    }

    /// Runs each line twice: as it is, and with `--json`.
    pub fn text_and_json(&mut self, lines: &[&str]) -> &mut Self {
        for arguments in lines {
            self.run(arguments).run(&format!("{arguments} --json"));
        }
        self
    }

    pub fn each(&mut self, lines: &[&str]) -> &mut Self {
        for arguments in lines {
            self.run(arguments);
        }
        self
    }

    pub fn pipe(&mut self, input: &str, arguments: &str) -> &mut Self {
        let run = Run::of(&mut self.command(arguments), input.as_bytes());
        self.text += &format!("$ brain {arguments}\n");
        if !input.is_empty() {
            self.text += &format!("--- stdin\n{}\n--- stdout\n", input.trim_end());
        }
        self.outcome(&run)
    }

    /// For output that is long, and made from the help text.
    pub fn opening_lines(&mut self, count: usize, arguments: &str) -> &mut Self {
        let mut run = Run::of(&mut self.command(arguments), b"");
        run.out = run.out.split_inclusive('\n').take(count).collect();
        self.text += &format!("$ brain {arguments} | head -{count}\n");
        self.outcome(&run)
    }

    /// For a command that runs until it is stopped.
    pub fn first_line(&mut self, arguments: &str) -> &mut Self {
        let mut child = Running(self.command(arguments).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let mut output = BufReader::new(child.0.stdout.take().unwrap());
        let mut line = String::new();
        output.read_line(&mut line).unwrap();
        self.section(&format!("$ brain {arguments} | head -1"), &line)
    }

    pub fn section(&mut self, heading: &str, body: &str) -> &mut Self {
        self.text += &format!("{heading}\n{body}\n");
        self
    }

    pub fn file(&mut self, path: &str) -> &mut Self {
        self.section(&format!("=== {path}"), &self.shop.read(path))
    }

    /// Shows how the working tree differs from the last commit, new files included.
    pub fn changes(&mut self) -> &mut Self {
        self.shop.git(&["add", "-A"]);
        let diff = self.shop.git(&["diff", "--cached", "--no-renames", "--unified=2"]);
        self.shop.git(&["reset", "-q"]);
        let is_shown = |line: &&str| !line.starts_with("index ") && !line.starts_with("diff --git ");
        let lines: Vec<&str> = diff.lines().filter(is_shown).collect();
        self.section("=== changes since the last commit", &(lines.join("\n") + "\n"))
    }

    /// Takes the working tree back to the last commit.
    pub fn revert(&mut self) -> &mut Self {
        self.shop.git(&["reset", "-q", "--hard"]);
        self.shop.git(&["clean", "-qfdx"]);
        self.section("=== back to the last commit", "")
    }

    /// Compares the recording with `tests/snapshots/NAME.snap`.
    pub fn check(&self, name: &str) {
        let mut settings = insta::Settings::clone_current();
        settings.set_snapshot_path(folder());
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        settings.bind(|| insta::assert_snapshot!(name, self.steady_text()));
    }

    fn command(&self, arguments: &str) -> std::process::Command {
        let mut command = self.shop.command(PROGRAM, &[]);
        command.args(shlex::split(arguments).unwrap());
        command
    }

    fn outcome(&mut self, run: &Run) -> &mut Self {
        self.text += &run.out;
        if !run.err.is_empty() {
            self.text += &format!("--- stderr\n{}", run.err);
        }
        self.text += &format!("--- exit {}\n\n", run.code);
        self
    }

    /// The text, with a placeholder for all that depends on the run or the machine.
    fn steady_text(&self) -> String {
        static PATTERNS: LazyLock<Vec<(Regex, &str)>> =
            LazyLock::new(|| VARYING.iter().map(|(pattern, with)| (Regex::new(pattern).unwrap(), *with)).collect());

        let program = dunce::canonicalize(PROGRAM).unwrap();
        let mut text = self.text.replace(program.to_str().unwrap(), "[program]");
        text = text.replace(self.shop.root.to_str().unwrap(), "[root]");
        text = text.replace(env!("CARGO_PKG_VERSION"), "[version]");
        text = text.replace(TOKEN, "[the token, in clear]");
        for id in self.random_entry_ids() {
            text = text.replace(&id, "[id]");
        }
        for (pattern, placeholder) in PATTERNS.iter() {
            text = pattern.replace_all(&text, *placeholder).into_owned();
        }
        text
    }

    /// The ids that new entries got, whether they were shown or only written. The scenario's own are fixed.
    fn random_entry_ids(&self) -> BTreeSet<String> {
        static ID: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"brain: id=([0-9a-z]{8})").unwrap());

        let mut text = self.text.clone();
        for file in walkdir::WalkDir::new(self.shop.dir.join(BRAIN_FOLDER)).into_iter().flatten() {
            text += &std::fs::read_to_string(file.path()).unwrap_or_default();
        }
        ID.captures_iter(&text).map(|found| found[1].to_owned()).filter(|id| !id.starts_with("entry")).collect()
    }
}
