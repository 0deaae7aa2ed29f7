//! Times `brain` through each interface on fresh data, beside the peers that are on the path.
//!
//! ```text
//! cargo bench --bench speed                    every size
//! cargo bench --bench speed -- sessions=1000   only the sizes named: sessions=N, items=N, files=N, cursor=MB
//! ```
//!
//! `SEED` repeats a run, `MEANING=1` adds the model, `SYNC=1` adds PostgreSQL, and `KEEP=1` leaves the data to
//! profile on. Targets hold at 1,000 sessions and 200 items.

#![expect(dead_code, reason = "the helpers are shared with the tests")]

mod bench;
#[path = "../../tests/support/browser.rs"]
mod browser;
mod clock;
#[path = "../../tests/support/cursor.rs"]
mod cursor;
mod data;
#[cfg(unix)]
#[path = "../../tests/support/postgres.rs"]
mod database;
mod databases;
mod document;
mod history;
#[path = "../../tests/support/sandbox.rs"]
mod sandbox;
mod servers;
#[path = "../../tests/support/transcripts.rs"]
mod transcripts;

use bench::Bench;
use data::Words;
use sandbox::Sandbox;

const ALL_SIZES: [&str; 8] = [
    "items=20",
    "items=200",
    "items=2000",
    "sessions=10",
    "sessions=1000",
    "sessions=10000",
    "files=100000",
    "cursor=2048",
];
const SIZES_WITH_TARGETS: [&str; 2] = ["items=200", "sessions=1000"];

fn main() {
    let seed = std::env::var("SEED").map_or_else(|_| fastrand::u64(..1_000_000), |seed| seed.parse().unwrap());
    let mut sizes: Vec<String> = std::env::args().filter(|arg| arg.contains('=')).collect();
    if sizes.is_empty() {
        sizes = ALL_SIZES.map(String::from).into();
    }
    for size in sizes {
        println!("\n## {size}, seed {seed}\n\n| | Median | Peak memory | Target |\n|---|---|---|---|");
        let has_targets = SIZES_WITH_TARGETS.contains(&size.as_str());
        let mut bench = Bench { shop: Sandbox::new(), words: Words::new(seed), has_targets };
        let (kind, number) = size.split_once('=').unwrap();
        let number = number.parse().unwrap();
        match kind {
            "items" => document::time_brain(&mut bench, number),
            "files" => document::time_large_repository(&mut bench, number),
            "cursor" => databases::time_cursor(&mut bench, number),
            _ => history::time_history(&mut bench, number),
        }
        if std::env::var_os("KEEP").is_some() {
            bench.shop.keep();
        }
    }
}
