//! Scores `brain` on data that the tests do not use. Each subcommand takes its path:
//!
//! ```text
//! cargo bench --bench quality -- twins FILE          what the local model adds on pairs of items
//! cargo bench --bench quality -- secrets FILE        credentials and innocent look-alikes (JSON Lines)
//! cargo bench --bench quality -- brains DIR          Markdown brains that must load and take a save
//! cargo bench --bench quality -- truth DIR           generated Claude Code transcripts with truth.json
//! cargo bench --bench quality -- locomo FILE [MODEL] LoCoMo, by keyword or with the model in MODEL
//! cargo bench --bench quality -- merges RUNS         the five-branch simulation
//! ```

#![expect(dead_code, reason = "the helpers are shared with the tests")]

#[path = "pairs/data.rs"]
mod pairs;
#[path = "../tests/support/sandbox.rs"]
mod sandbox;
#[path = "../tests/support/simulation.rs"]
mod simulation;
#[path = "../tests/support/transcripts.rs"]
mod transcripts;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use brain::compare::{self, Statement, Verdict};
use pairs::Label;
use sandbox::{BRAIN, Sandbox, column};
use serde_json::{Value, json};

fn main() {
    let args: Vec<String> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    let path = |at: usize| std::path::absolute(&args[at]).unwrap();
    match (args.first().map(String::as_str), args.len()) {
        (Some("twins"), 2) => twins(&path(1)),
        (Some("secrets"), 2) => secrets(&path(1)),
        (Some("brains"), 2) => brains(&path(1)),
        (Some("truth"), 2) => truth(&path(1)),
        (Some("locomo"), 2..=3) => locomo(&path(1), (args.len() == 3).then(|| path(2))),
        (Some("merges"), 2) => merges(args[1].parse().unwrap()),
        _ => eprintln!("See the top of benches/quality.rs for what to pass."),
    }
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn share(part: usize, whole: usize) -> String {
    format!("{part} of {whole} ({:.1}%)", 100.0 * part as f64 / whole.max(1) as f64)
}

/// A row has `text`, and `secret` for the credential in it, which counts as caught when no six characters of it are
/// left. The sign `¦` keeps hosts' push protection from taking a made-up key for a real one, and is no part of the
/// text.
fn secrets(file: &Path) {
    const TELLING_LENGTH: usize = 6;
    let redactor = brain::privacy::Redactor::new(&[], Vec::new()).unwrap();
    let mut caught = Vec::new();
    let mut altered = Vec::new();
    for line in fs::read_to_string(file).unwrap().replace('¦', "").lines() {
        let row: Value = serde_json::from_str(line).unwrap();
        let text = row["text"].as_str().unwrap();
        let redacted = redactor.redacted(text);
        let Some(secret) = row["secret"].as_str() else {
            altered.push(redacted != text);
            continue;
        };
        let around = text.replace(secret, "\n");
        let characters: Vec<char> = secret.chars().collect();
        let mut pieces = characters.windows(TELLING_LENGTH.min(characters.len())).map(String::from_iter);
        caught.push(redacted != text && pieces.all(|piece| !redacted.contains(&piece) || around.contains(&piece)));
    }
    for (name, outcomes) in [("Credentials caught", caught), ("Look-alikes altered", altered)] {
        println!("{name}: {}", share(outcomes.iter().filter(|outcome| **outcome).count(), outcomes.len()));
    }
}

/// Counts the pairs that seem compatible by their wording, and that the local model takes for repeats.
fn twins(file: &Path) {
    let embedder = brain::models::embed::Embedder::local(sandbox::models()).unwrap();
    let pairs = pairs::read(file);
    for label in [Label::Duplicate, Label::Contradiction, Label::Compatible] {
        let mut asked = 0;
        for pair in pairs.iter().filter(|pair| pair.label == label) {
            if compare::judge(&Statement::new(&pair.old), &Statement::new(&pair.new)) == Verdict::Compatible {
                let vectors = embedder.embed(&[pair.old.clone(), pair.new.clone()]).unwrap();
                asked += usize::from(brain::models::embed::cosine(&vectors[0], &vectors[1]) >= compare::SAME_MEANING);
            }
        }
        println!("{label:?} pairs that only the model asks about: {asked}");
    }
}

fn brains(folder: &Path) {
    let files = walkdir::WalkDir::new(folder)
        .min_depth(2)
        .sort_by_file_name()
        .into_iter()
        .flatten()
        .map(walkdir::DirEntry::into_path);
    for path in files.filter(|path| path.is_file()) {
        let bytes = fs::read(&path).unwrap();
        let outcomes = ["--migrate", "--no-migrate"].map(|flag| {
            let shop = Sandbox::plain();
            shop.write(BRAIN, &bytes);
            let format = shop.brain(&["load", "--json"]);
            let run = shop.try_save(
                "summary: Probe\ndecisions: Probe it\ngotchas: Probing",
                &["--yes", "--on-stale", "keep", flag],
            );
            let Ok(brain::text::Decoded { text: original, .. }) = brain::text::decode(&bytes) else {
                return format!(
                    "refused: {}, untouched: {}",
                    run.code == 1,
                    fs::read(shop.dir.join(BRAIN)).unwrap() == bytes
                );
            };
            let saved = shop.read(BRAIN);
            let is_updated = |line: &str| {
                line.contains("Last updated") || line.contains("Sessions:") || brain::document::is_placeholder(line)
            };
            let lost = original.lines().filter(|line| !saved.contains(line.trim_end()) && !is_updated(line)).count();
            format!(
                "{} saved: {}, lines lost: {lost}",
                format.json()["format"],
                shop.texts("sessions")[0] == "Probe" && shop.texts("gotchas").contains(&"Probing".into())
            )
        });
        println!("{:<42} {}", path.file_name().unwrap().display(), outcomes.join("; "));
    }
}

fn truth(folder: &Path) {
    let truth = read_json(&folder.join("truth.json"));
    let mut shop = Sandbox::new();
    shop.variables.push(("CLAUDE_CONFIG_DIR", folder.into()));
    let cost = shop.json(&["cost", "--all"]);
    let stats = shop.json(&["stats", "--all"]);
    let kinds = [
        ("input", "input_tokens"),
        ("output", "output_tokens"),
        ("cache_read", "cache_read_input_tokens"),
        ("cache_write", "cache_creation_input_tokens"),
    ];
    println!(
        "Tokens agree: {}",
        truth["tokens"]
            .as_object()
            .unwrap()
            .iter()
            .all(|(model, counts)| kinds.iter().all(|(ours, theirs)| cost["models"][model][ours] == counts[theirs]))
    );
    println!("Tools agree: {}", stats["tools"] == truth["tools"]);
    let files = truth["files"].as_object().unwrap();
    let agrees = |(path, sessions): &(&String, &Value)| {
        json!(BTreeSet::from_iter(column(&shop.json(&["sessions", "--all", "--file", path])["sessions"], "id")))
            == **sessions
    };
    println!("Files agree: {}", share(files.iter().filter(agrees).count(), files.len()));
    let needles = truth["needles"].as_array().unwrap();
    let is_first =
        |needle: &&Value| shop.hits(&[needle["phrase"].as_str().unwrap(), "--all"])[0]["session"] == needle["session"];
    println!("Phrases first: {}", share(needles.iter().filter(is_first).count(), needles.len()));
}

/// Each conversation is a project and each of its sessions a transcript, imported and searched as any other.
fn locomo(file: &Path, model: Option<PathBuf>) {
    /// The conversations hold no answer to these questions.
    const UNANSWERABLE: u64 = 5;
    // For each question of a category, where the first session with evidence came among the top five.
    let mut ranks: BTreeMap<u64, Vec<Option<usize>>> = BTreeMap::new();
    for sample in read_json(file).as_array().unwrap() {
        let shop = Sandbox::new();
        write_transcripts(&shop, &sample["conversation"]);
        if let Some(model) = &model {
            shop.brain(&["model", "install", "--from", model.to_str().unwrap()]).exits(0);
            shop.brain(&["index", "--embed"]).exits(0);
        }
        for question in sample["qa"].as_array().unwrap() {
            let category = question["category"].as_u64().unwrap();
            // Evidence is a list of turns, each written as `SESSION:TURN`.
            let evidence = question["evidence"].to_string();
            if category == UNANSWERABLE || !evidence.contains(':') {
                continue;
            }
            let sessions = column(&shop.hits(&["--limit", "5", question["question"].as_str().unwrap()]), "session");
            let rank = sessions.iter().position(|session| evidence.contains(&format!("{session}:")));
            ranks.entry(category).or_default().push(rank);
        }
    }
    for (category, ranks) in &ranks {
        print_ranks(&format!("Category {category}"), ranks);
    }
    print_ranks("All", &ranks.into_values().flatten().collect::<Vec<_>>());
}

/// Writes a LoCoMo conversation's sessions in the generic format, and has `shop` import them.
fn write_transcripts(shop: &Sandbox, conversation: &Value) {
    for (name, turns) in conversation.as_object().unwrap() {
        let Some(turns) = turns.as_array() else { continue };
        let time = conversation[format!("{name}_date_time")].as_str().unwrap();
        let time = chrono::NaiveDateTime::parse_from_str(time, "%I:%M %p on %d %B, %Y").unwrap().and_utc();
        let id = name.replace("session_", "D");
        let mut records = vec![json!({"type": "session", "id": id, "cwd": shop.dir, "time": time})];
        for turn in turns {
            let role = if turn["speaker"] == conversation["speaker_a"] { "user" } else { "assistant" };
            let picture = turn["blip_caption"].as_str().map(|caption| format!(" [{caption}]")).unwrap_or_default();
            let text = format!("{}: {}{picture}", turn["speaker"].as_str().unwrap(), turn["text"].as_str().unwrap());
            records.push(json!({"type": "message", "role": role, "text": text}));
        }
        shop.write(&format!("../chats/{name}.jsonl"), transcripts::jsonl(&records));
    }
    shop.configure(&format!("import_from: {}", json!(shop.root.join("chats"))));
}

fn print_ranks(name: &str, ranks: &[Option<usize>]) {
    let first = ranks.iter().filter(|rank| **rank == Some(0)).count();
    let top_five = ranks.iter().flatten().count();
    println!("{name}: first {}, in the top five {}", share(first, ranks.len()), share(top_five, ranks.len()));
}

fn merges(runs: u64) {
    let simulation::Tally { merges, conflicts, failed, .. } =
        simulation::run_all((0..runs).collect(), simulation::Flavour::Plain);
    println!("{runs} runs, {merges} merges and rebases, {conflicts} conflicts between two hand edits.");
    println!("Seeds that failed: {failed:?}");
}
