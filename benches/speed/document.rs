//! The commands that read and write a brain.

use serde_json::{Value, json};

use crate::bench::{Bench, USUAL_ITEMS};
use crate::clock;
use crate::sandbox::{BRAIN, PROGRAM, Sandbox};

const COMMITS: usize = 10_000;
/// The rank of a word that a few of a brain's items have.
const SEARCHED_RANK: usize = 300;

pub fn time_brain(bench: &mut Bench, items: usize) {
    bench.words.commits(&bench.shop, COMMITS);
    let texts = bench.words.brain(&bench.shop, items);
    bench.shop.commit("Brain");
    let word = bench.words.ranked(SEARCHED_RANK);
    // Each item ends in a path.
    let path = texts[0].rsplit(' ').next().unwrap();
    time_reading(bench, word, path);

    write_versions_to_merge(&bench.shop);
    bench.brain_within(10, "merge-driver ../base ../ours{} ../theirs{}");
    bench.brain_within(11, "save -m Work{} --decision Choice{} --yes");
    time_import(bench, &texts);
    time_edits(bench);
    bench.brain(&["setup claude --dry-run", "completions bash", "manual"]);
    if bench.has_program("mulch") {
        time_mulch(bench, &texts, word);
    }
}

fn time_reading(bench: &Bench, word: &str, path: &str) {
    // This builds the index.
    bench.shop.json(&["search", word]);
    bench.brain(&["--version"]);
    bench.brain_within(5, "load");
    bench.brain(&["load --budget 4000"]);
    bench.brain_within(7, &format!("search {word}"));
    bench.brain_within(100, "check");
    bench.brain_within(100, &format!("why {path}"));
    bench.brain(&["diff HEAD~1..HEAD", "tidy --json", "decisions", "episodes", "note Finding{}"]);
}

/// The driver overwrites a side, so each run gets its own copies.
fn write_versions_to_merge(shop: &Sandbox) {
    let base = shop.read(BRAIN);
    for side in ["ours", "theirs"] {
        shop.save_with(&format!("summary: {side}\ngotchas: [Only {side}]"), &["--no-compact"]);
        for run in 0..clock::MOST_RUNS {
            shop.write(&format!("../{side}{run}"), shop.read(BRAIN));
        }
        shop.write(BRAIN, &base);
    }
    shop.write("../base", base);
}

/// Imports as many notes as the brain has items, into no brain and then again.
fn time_import(bench: &Bench, texts: &[String]) {
    let shop = &bench.shop;
    let brain = shop.read(BRAIN);
    shop.write("../notes.md", texts.iter().map(|text| format!("- {text}\n")).collect::<String>());
    bench.restored("import ../notes.md --yes", || _ = std::fs::remove_file(shop.dir.join(BRAIN)));
    bench.brain(&["import ../notes.md --dry-run"]);
    shop.write(BRAIN, brain);
}

fn time_edits(bench: &Bench) {
    let shop = &bench.shop;
    shop.save_days(1..=12);
    shop.commit("Saves");
    let reset = || {
        shop.git(&["reset", "-q", "--hard"]);
        shop.git(&["clean", "-qfd"]);
    };
    bench.restored("retire Choice0 --yes", reset);
    bench.restored("compact --yes", reset);
    bench.restored("undo --yes", || _ = shop.save_with(&format!("summary: Undone {}", fastrand::u64(..)), &[]));
    bench.restored("migrate --yes", || shop.write(BRAIN, shop.read(BRAIN).replace("<!-- brain-format: v2.0 -->", "")));
    bench.restored("resolve --on-conflict both", || {
        reset();
        shop.edit("## Next Steps\n", "## Next Steps\n\n<<<<<<< ours\n- One\n=======\n- Two\n>>>>>>> theirs\n");
    });
    reset();
    shop.write(".agents/project-brain/config.yaml", "team_mode: true\n");
    for number in 1..=10 {
        shop.save(&format!("summary: Pending {number}\ngotchas: [Trap{number}]"));
    }
    shop.commit("Pending");
    bench.restored("fold", reset);
}

/// A peer, given the same items.
fn time_mulch(bench: &Bench, texts: &[String], word: &str) {
    bench.run("mulch", "init", "");
    bench.run("mulch", "add db", "");
    let records: Value =
        texts.iter().map(|text| json!({"type": "decision", "title": text, "rationale": "Because"})).collect();
    bench.run("mulch", "record db --stdin", &records.to_string());
    for line in ["prime db", &format!("search {word}"), "record db --type decision --title Choice{} --rationale R"] {
        bench.time("mulch", line, None, "");
    }
}

pub fn time_large_repository(bench: &mut Bench, files: usize) {
    bench.words.files(&bench.shop, files);
    bench.words.brain(&bench.shop, USUAL_ITEMS);
    bench.shop.commit("Brain");
    bench.shop.git(&["checkout", "-q", "-b", "PAY-3-work"]);
    bench.shop.write("src/changed.rs", "");
    bench.time("git", "status --porcelain", None, "");
    bench.brain(&["save -m Work{} --yes", "load", "load --budget 4000", "check", "why src/changed.rs", "diff"]);
    bench.brain(&[&format!("search {}", bench.words.ranked(SEARCHED_RANK))]);
    bench.shop.write(".cursorrules", "- Rows are read by `parse_row` in src/changed.rs\n");
    bench.brain(&["import --dry-run"]);
    let input = json!({"session_id": "run-{}", "tool_name": "Edit", "tool_input": {"file_path": "src/changed.rs"}});
    for line in ["hook tool", "hook start"] {
        bench.time(PROGRAM, line, None, &input.to_string());
    }
}
