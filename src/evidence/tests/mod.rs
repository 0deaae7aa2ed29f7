//! The engine against real repositories.

mod caching;
mod history;
mod languages;
mod readings;
mod repositories;
mod rules;
mod texts;

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::*;
use crate::project::Env;
use crate::store::Home;

const BRAIN: &str = ".agents/project-brain/shop.md";
const ITEM: &str = "Rows go through `parse_row`";

struct Repo {
    folder: TempDir,
    root: PathBuf,
}

impl Repo {
    fn new() -> Self {
        Self::with_options(&[])
    }

    fn with_options(options: &[&str]) -> Self {
        let repo = Self::without_git();
        repo.git(&[&["init", "-q", "-b", "main"], options].concat());
        repo
    }

    /// With [`ITEM`] and the function that it names in one commit.
    fn started() -> Self {
        let repo = Self::new();
        repo.start();
        repo
    }

    fn start(&self) {
        self.write("src/rows.py", "def parse_row(line):\n    pass\n");
        self.record(&[ITEM]);
        self.commit("Start");
    }

    /// Removes the function that [`ITEM`] names, without committing.
    fn drop_function(&self) {
        self.write("src/rows.py", "pass\n");
    }

    fn clone_with(&self, options: &[&str]) -> Self {
        let clone = Self::without_git();
        self.git(&["config", "uploadpack.allowFilter", "true"]);
        clone.git(&[&["clone", "-q"], options, &[&format!("file://{}", self.root.display()), "."]].concat());
        clone
    }

    fn without_git() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(folder.path()).unwrap().join("shop");
        std::fs::create_dir(&root).unwrap();
        Self { folder, root }
    }

    fn git(&self, args: &[&str]) -> String {
        let mut command = Command::new("git");
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.folder.path());
        command.env("GIT_CONFIG_NOSYSTEM", "1").current_dir(&self.root);
        let output =
            command.args(["-c", "user.name=Dev", "-c", "user.email=dev@example.com"]).args(args).output().unwrap();
        assert!(output.status.success(), "git {args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    fn remove(&self, path: &str) {
        std::fs::remove_file(self.root.join(path)).unwrap();
    }

    /// Writes a brain with these items.
    fn record(&self, items: &[&str]) {
        self.write(BRAIN, items.iter().map(|item| format!("- {item}\n")).collect::<String>());
    }

    /// Commits everything, and returns the short id.
    fn commit(&self, subject: &str) -> String {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", subject]);
        self.git(&["rev-parse", "--short=7", "HEAD"])
    }

    fn sidecar(&self) -> PathBuf {
        self.folder.path().join("sidecar")
    }

    fn project(&self) -> Project {
        self.project_with(&self.sidecar())
    }

    fn project_with(&self, sidecar: &Path) -> Project {
        let env = Env {
            variables: |_| None,
            fixed_time: None,
            user_home: Some(self.folder.path().to_owned()),
            user_settings: self.folder.path().join("config.yaml"),
            sidecar: Home::at(sidecar.to_owned()),
            agents: Default::default(),
            agent_session: None,
            program: self.folder.path().join("no-program"),
        };
        Project::open(env, &self.root, None).unwrap()
    }

    /// The reasons for each claim. The cache that earlier calls left must give the same as none at all.
    fn reasons_for(&self, claims: &[Claim]) -> Vec<Vec<String>> {
        let reasons_with = |project: Project| -> Vec<Vec<String>> {
            let assessments = examine(&project, claims, Patience::Wait).unwrap();
            assessments.iter().map(|assessment| assessment.lapses.iter().map(Lapse::reason).collect()).collect()
        };
        let reasons = reasons_with(self.project());
        assert_eq!(reasons, reasons_with(self.project_with(tempfile::tempdir().unwrap().path())), "with no cache");
        reasons
    }

    fn reasons(&self, item: &str) -> Vec<String> {
        self.reasons_for(&[claim(item)]).remove(0)
    }

    #[track_caller]
    fn assert_holds(&self, item: &str) {
        assert_eq!(self.reasons(item), [""; 0], "{item}");
    }
}

fn claim(item: &str) -> Claim {
    Claim { text: item.to_owned(), file: BRAIN.to_owned(), ..Claim::default() }
}

fn removed_in(place: &str) -> [String; 1] {
    [format!("`parse_row` was removed in {place}")]
}
