//! Times the comparison on lists of several lengths.

use std::hint::black_box;
use std::time::Instant;

use brain::compare::{Catalog, Statement, clashes};

use crate::data::Pair;

pub fn report(pairs: &[Pair]) {
    // First, so that it pays for building the lexicon as a save does.
    let start = Instant::now();
    let catalog: Catalog = pairs[..200].iter().map(|pair| pair.old.as_str()).collect();
    black_box(catalog.concerning(&Statement::new(&pairs[0].new)));
    println!("A catalog of 200 items, and one new item judged: {:.2?}", start.elapsed());

    for length in [300, 6_000, 20_000, 60_000] {
        // The name at the end keeps the items distinct when the pairs come round again.
        let numbered = pairs.iter().cycle().take(length).enumerate();
        let texts: Vec<String> = numbered.map(|(number, pair)| format!("{} See `note{number}`.", pair.old)).collect();
        let start = Instant::now();
        black_box(clashes(texts.iter().map(String::as_str)));
        println!("The clashes among {length} items: {:.2?}", start.elapsed());
    }
}
