//! Keeps a session's list of changed files short.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::document::ListedFile;
use crate::text::count;

/// Longer lists are summed up by folder.
const WANTED_ROWS: usize = 30;
/// Where summing up is not enough, the rows past these become one.
const MOST_ROWS: usize = 2 * WANTED_ROWS;
/// Files that lie deeper are counted for the folder at this depth.
const DEEPEST_FOLDER: usize = 4;
/// A folder below the top level is summed up only from this many rows, as fewer are better left to its parent.
const CROWDED_SUBFOLDER: usize = 6;
const CROWDED_TOP_FOLDER: usize = 2;

/// How many files each path, or folder with a final `/`, stands for.
type Rows = BTreeMap<String, usize>;

/// The paths, with the deepest and most crowded folders replaced by a count until the list is short.
pub fn summed_up(paths: BTreeSet<String>) -> Vec<ListedFile> {
    let mut rows: Rows = paths.into_iter().map(|path| (path, 1)).collect();
    for depth in (0..=DEEPEST_FOLDER).rev() {
        for (folder, inside) in crowded_folders(&rows, depth) {
            if rows.len() <= WANTED_ROWS {
                break;
            }
            let files = inside.iter().filter_map(|path| rows.remove(path)).sum();
            rows.insert(folder, files);
        }
    }

    let unlisted: usize = rows.values().skip(MOST_ROWS).sum();
    let mut listed = Vec::new();
    for (path, files) in rows.into_iter().take(MOST_ROWS) {
        listed.push(ListedFile::new(path, if files > 1 { count(files, "file") } else { String::new() }));
    }
    if unlisted > 0 {
        listed.push(ListedFile::new("…", format!("{} in other folders", count(unlisted, "file"))));
    }
    listed
}

/// The folders at `depth` that are worth summing up, each with the rows in it, the fullest first.
fn crowded_folders(rows: &Rows, depth: usize) -> Vec<(String, Vec<String>)> {
    let mut folders: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for path in rows.keys() {
        if let Some(folder) = folder_at(path, depth) {
            folders.entry(folder.to_owned()).or_default().push(path.clone());
        }
    }
    let least = if depth > 1 { CROWDED_SUBFOLDER } else { CROWDED_TOP_FOLDER };
    let mut crowded: Vec<_> = folders.into_iter().filter(|(_, inside)| inside.len() >= least).collect();
    crowded.sort_by_key(|(_, inside)| Reverse(inside.len()));
    crowded
}

/// The first `depth` folders of `path`. At depth 0, only the files at the top count.
fn folder_at(path: &str, depth: usize) -> Option<&str> {
    match depth {
        0 => (!path.contains('/')).then_some("./"),
        _ => path.match_indices('/').nth(depth - 1).map(|(at, _)| &path[..=at]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::Listed;

    fn rows(paths: impl Iterator<Item = String>) -> Vec<String> {
        summed_up(paths.collect()).iter().map(ListedFile::sentence).collect()
    }

    #[test]
    fn only_the_crowded_folder_is_summed_up() {
        let generated = (0..200).map(|number| format!("src/gen/{number}.rs"));
        let paths = generated.chain(["src/main.rs".into(), "Cargo.toml".into()]);
        assert_eq!(rows(paths), ["Cargo.toml", "src/gen/ — 200 files", "src/main.rs"]);
    }

    #[test]
    fn files_at_the_top_and_in_scattered_folders_are_counted() {
        assert_eq!(rows((0..40).map(|number| format!("{number}.rs"))), ["./ — 40 files"]);
        let scattered = rows((0..70).map(|number| format!("{number}/lib.rs")));
        assert_eq!(scattered[MOST_ROWS..], ["… — 10 files in other folders"]);
    }
}
