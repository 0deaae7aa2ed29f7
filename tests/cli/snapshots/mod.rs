//! What the binary prints and writes for [`crate::scenario`], compared with the files in `tests/snapshots/`.
//!
//! After a change that is meant, run `INSTA_UPDATE=always cargo test snapshots` and read `git diff tests/snapshots`.

mod agents;
mod dashboard;
mod reading;
mod recording;
mod writing;

use regex::Regex;

use crate::sandbox::Sandbox;

#[test]
fn every_command_has_a_snapshot() {
    let help = Sandbox::plain().brain(&["--help"]).exits(0).out;
    let listing = Regex::new(r"(?m)^  ([a-z][a-z-]*)  +[A-Z]").unwrap();
    let commands: Vec<String> = listing.captures_iter(&help).map(|line| line[1].to_owned()).collect();
    assert!(commands.iter().any(|command| command == "save"), "the help lists its commands in another way");
    for command in commands {
        let snapshot = std::fs::read_to_string(recording::folder().join(format!("{command}.snap"))).unwrap_or_default();
        assert!(snapshot.contains(&format!("$ brain {command}")), "`brain {command}` has no snapshot");
    }
}
