//! Trains and scores the comparison of items. `fixtures/pairs/README.md` describes the data.
//!
//! ```text
//! cargo bench --bench pairs -- train             write src/compare/weights.rs
//! cargo bench --bench pairs -- cross-validate    score each writer's pairs with a net that has not seen them
//! cargo bench --bench pairs -- score FILE...     score pairs, alone and in brains of 240 items; prints totals only
//! cargo bench --bench pairs -- lists FILE...     print the clashes among the bullets of each Markdown file
//! cargo bench --bench pairs -- speed             time a save's comparison, and the clashes of long lists
//! ```

mod data;
mod score;
mod speed;
mod train;

use std::fs;
use std::path::Path;

use brain::compare::classifier::Net;
use data::Pair;
use score::{Saves, Verdicts};

/// Each by a writer that saw neither the code nor the other files.
const WRITERS: [&str; 3] = ["train-1.txt", "train-2.txt", "train-3.txt"];
/// Written with the code in sight, so only ever trained on.
const EXTRA: [&str; 2] = ["extra.txt", "exchanges.txt"];
const HEALTHY: &str = "fixtures/pairs/healthy.txt";

fn main() {
    let args: Vec<String> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    let args: Vec<&str> = args.iter().map(String::as_str).collect();
    match args[..] {
        ["train"] => write_weights(),
        ["cross-validate"] => cross_validate(),
        ["score", _, ..] => score_files(&args[1..]),
        ["lists", _, ..] => score::lists(&args[1..]),
        ["speed"] => speed::report(&WRITERS.map(fixture).concat()),
        _ => eprintln!("See the top of benches/pairs/main.rs for what to pass."),
    }
}

fn fixture(name: &str) -> Vec<Pair> {
    data::read(&Path::new("fixtures/pairs").join(name))
}

fn train_without(left_out: Option<&str>) -> train::Trained {
    let names = WRITERS.into_iter().chain(EXTRA).filter(|name| Some(*name) != left_out);
    train::train(&names.map(fixture).collect::<Vec<_>>(), &data::read_brains(Path::new(HEALTHY)))
}

fn write_weights() {
    fs::write("src/compare/weights.rs", train_without(None).as_source()).unwrap();
}

fn cross_validate() {
    let mut all = Verdicts::default();
    let mut saves = Saves::default();
    for (number, name) in WRITERS.into_iter().enumerate() {
        // A catalog keeps its net for good.
        let net = Box::leak(Box::new(train_without(Some(name)))).net();
        let pairs = fixture(name);
        let mut own = Verdicts::default();
        own.add(&net, &pairs);
        all.add(&net, &pairs);
        saves.add(net, &pairs, &fixture(WRITERS[(number + 1) % WRITERS.len()]));
        println!("{name}\n{own}");
    }
    println!("All\n{all}\n{saves}");
}

fn score_files(paths: &[&str]) {
    let files: Vec<Vec<Pair>> = paths.iter().map(|path| data::read(Path::new(path))).collect();
    let mut verdicts = Verdicts::default();
    verdicts.add(&Net::TRAINED, &files.concat());
    let mut saves = Saves::default();
    for (number, pairs) in files.iter().enumerate() {
        let strangers = if files.len() > 1 { &files[(number + 1) % files.len()][..] } else { &[] };
        saves.add(Net::TRAINED, pairs, strangers);
    }
    println!("Each pair alone\n{verdicts}\n{saves}");
}
