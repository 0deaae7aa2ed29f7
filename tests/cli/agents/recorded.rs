//! What the agents' own programs wrote is imported as it was run. `.ci/run-agents --record` makes the recordings.

use crate::recording::unpack;
use crate::sandbox::fixture;

#[test]
fn each_recording_shows_its_session_and_its_tokens() {
    let folders: Vec<_> = std::fs::read_dir(fixture("agents")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!folders.is_empty());
    let mut faults = Vec::new();
    for folder in folders {
        let (shop, expected) = unpack(&folder);
        for fault in [expected.faults_in_history(&shop), expected.faults_in_cost(&shop)].concat() {
            faults.push(format!("{} {}: {fault}", expected.agent, expected.version));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
