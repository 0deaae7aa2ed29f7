//! Times the engine, and `load` as a whole, in a generated repository.

use std::cell::Cell;
use std::fmt::Write;
use std::time::Duration;

use brain::evidence::{self, Assessment, Claim, Patience};

use crate::Scratch;
use crate::clock::{self, prepared_row, row};

const BRAIN: &str = ".agents/project-brain/project.md";
const ITEMS: usize = 200;
/// This makes a file of about 5 kB.
const FUNCTIONS_PER_FILE: usize = 20;
const FILES_PER_FOLDER: usize = 12;
const FILES_PER_COMMIT: usize = 2;

fn path(file: usize) -> String {
    let folder = file / FILES_PER_FOLDER;
    format!("src/area{}/part{folder}/unit{file}.rs", folder / 20)
}

fn source(file: usize, revision: usize) -> String {
    let mut text = format!("//! Revision {revision}.\n\nconst LIMIT_{file}: usize = 30;\n");
    for function in 0..FUNCTIONS_PER_FILE {
        let _ = write!(
            text,
            "\n/// Handles one request, and gives up after a timeout.\n\
             pub fn handle_{file}_{function}(request: &Request, pool: &Pool) -> Result<Response> {{\n    \
             let rows = pool.query(\"select * from orders\", request.user_id)?;\n    \
             Ok(Response::from_rows(rows))\n}}\n"
        );
    }
    text
}

/// The file that an item is about.
fn subject(item: usize, files: usize) -> usize {
    item * (files / ITEMS)
}

/// Every fourth item also names something that the repository never held, so history has to be searched.
fn item(number: usize, files: usize) -> String {
    let file = subject(number, files);
    let advice = match number % 4 {
        0 => format!("Retries go through `handle_{file}_3` in {}", path(file)),
        1 => format!("A batch has at most 30 rows (`LIMIT_{file}`)"),
        2 => format!("Call handle_{file}_7 before `Response::from_rows`"),
        _ => format!("`handle_{file}_1` wraps the vendor's `outsideCall{number}`"),
    };
    format!("{advice}, because the queue for tenant {number} would otherwise stall under a heavy load")
}

/// A history in which the items arrive evenly, one at a time, while each commit changes a few files.
fn generate(scratch: &Scratch, files: usize, commits: usize) {
    let mut stream = String::new();
    let mut brain = "# Project Brain: project\n\n## Key Decisions\n\n".to_owned();
    let mut recorded = 0;
    let mut random = fastrand::Rng::with_seed(1);
    for commit in 0..commits {
        let time = 1_700_000_000 + commit * 600;
        let _ = write!(stream, "commit refs/heads/main\ncommitter Dev <dev@example.com> {time} +0000\ndata 4\nWork\n");
        let mut put = |path: &str, text: &str| {
            let _ = write!(stream, "M 100644 inline {path}\ndata {}\n{text}\n", text.len());
        };
        let changed: Vec<usize> = match commit {
            0 => (0..files).collect(),
            _ => (0..FILES_PER_COMMIT).map(|_| random.usize(..files)).collect(),
        };
        for file in changed {
            put(&path(file), &source(file, commit));
        }
        while recorded < (commit + 1) * ITEMS / commits {
            let _ = writeln!(brain, "- {}", item(recorded, files));
            put(BRAIN, &brain);
            recorded += 1;
        }
    }
    scratch.git(&["init", "--quiet", "--initial-branch=main"]);
    assert!(scratch.try_git(&["fast-import", "--quiet"], stream.as_bytes()).status.success());
    scratch.git(&["reset", "--quiet", "--hard"]);
    // Git reads again each file that is as new as its index.
    std::thread::sleep(Duration::from_secs(1));
    scratch.git(&["status", "--porcelain"]);
}

pub fn run(files: usize, commits: usize) {
    let scratch = Scratch::new();
    generate(&scratch, files, commits);
    let claim = |number| Claim { text: item(number, files), file: BRAIN.to_owned(), ..Claim::default() };
    let claims: Vec<Claim> = (0..ITEMS).map(claim).collect();
    let examine = |patience| evidence::examine(&scratch.project(), &claims, patience).unwrap();
    let timed = |patience| {
        move |_run| {
            examine(patience);
            None
        }
    };
    let load = |_run| clock::process(&mut scratch.command(env!("CARGO_BIN_EXE_brain"), &["load"]), "");
    // Without a session's id, each run is briefed.
    let hook = |_run| clock::process(&mut scratch.command(env!("CARGO_BIN_EXE_brain"), &["hook", "start"]), "{}");
    // A hook leaves a child at work, which would slow the next run.
    let rest = || std::thread::sleep(Duration::from_millis(300));
    // A file that was written this instant cannot be trusted to its stamp yet.
    let settle = || std::thread::sleep(Duration::from_millis(30));
    let rounds = Cell::new(0);
    let commit_with = |edit: fn(&str, usize) -> String| {
        let file = subject(rounds.replace(rounds.get() + 1) % (ITEMS / 4) * 4, files);
        std::fs::write(scratch.root.join(path(file)), edit(&source(file, commits + rounds.get()), file)).unwrap();
        scratch.git(&["commit", "--quiet", "--all", "-m", "More work"]);
        settle();
    };
    let edit = || commit_with(|text, _| text.to_owned());
    let rename = || commit_with(|text, file| text.replace(&format!("handle_{file}_3("), "renamed("));
    let forget = || drop(std::fs::remove_dir_all(scratch.sidecar()));

    println!("{ITEMS} items, {files} files, {commits} commits");
    prepared_row("Engine: first pass", Some(1000.0), forget, timed(Patience::Wait));
    row("Engine: nothing changed", None, timed(Patience::Wait));
    prepared_row("Engine: after a commit", None, edit, timed(Patience::Wait));
    row("Engine: a new item", None, |run| {
        let new = Claim { text: format!("Call `handle_0_1` for tenant {run}"), ..claim(0) };
        evidence::examine(&scratch.project(), &[new], Patience::Wait).unwrap();
        None
    });
    load(0);
    row("`load`: nothing changed", Some(10.0), load);
    prepared_row("`load`: after a commit", Some(50.0), edit, load);
    prepared_row("Start hook: nothing changed", Some(10.0), rest, hook);
    let rest_and_edit = || {
        rest();
        edit();
    };
    prepared_row("Start hook: after a commit", Some(50.0), rest_and_edit, hook);
    rest();
    examine(Patience::Wait);
    prepared_row("Engine: after a commit that outdates an item", None, rename, timed(Patience::Wait));
    row("Engine: nothing changed, some items outdated", None, timed(Patience::Wait));
    row("Engine, in a hook: the same", None, timed(Patience::Hook));
    load(0);
    prepared_row("`load`: after a commit that outdates an item", Some(50.0), rename, load);
    row("`load`: nothing changed, some items outdated", Some(10.0), load);
    prepared_row("Start hook: nothing changed, some items outdated", Some(10.0), rest, hook);

    let count =
        |verdicts: &[Assessment], wanted: fn(&Assessment) -> bool| verdicts.iter().filter(|one| wanted(one)).count();
    println!("Outdated: {}", count(&examine(Patience::Wait), |verdict| !verdict.lapses.is_empty()));
    rename();
    let deferred = count(&examine(Patience::Hook), |verdict| verdict.is_provisional);
    println!("Left to the background by a hook after such a commit: {deferred}");
}
