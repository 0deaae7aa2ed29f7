//! What the agents' own programs wrote is imported as it was run. `.ci/run-agents --record` makes the recordings.

use crate::recording::unpack;
use crate::sandbox::fixture;

const PROGRAMS: [&str; 13] = [
    "claude",
    "codex",
    "gemini",
    "copilot",
    "opencode1",
    "opencode2",
    "kilo",
    "cline2",
    "cline3",
    "pi",
    "qwen",
    "kimi",
    "droid",
];

#[test]
fn each_recording_shows_its_session_and_its_tokens() {
    let mut faults = Vec::new();
    for program in PROGRAMS {
        let (shop, expected) = unpack(&fixture("agents").join(program));
        for fault in [expected.faults_in_history(&shop), expected.faults_in_cost(&shop)].concat() {
            faults.push(format!("{} {}: {fault}", expected.agent, expected.version));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
