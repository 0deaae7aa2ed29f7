//! Codex has no one switch for its tools, and refuses the name of a feature that it lacks. So it is asked what it has.

use serde_json::Value;

use crate::agents::content::items_of;
use crate::agents::headless::{Headless, Probe, arguments};
use crate::error::{Error, Result};
use crate::text::word_list::is_listed;

/// The features that give the model a tool, or run something of the user's.
const UNWANTED_FEATURES: &str = "apps browser_use code_mode_host codex_hooks computer_use goals hooks image_generation \
    js_repl memories multi_agent multi_agent_v2 plugins shell_snapshot shell_tool sleep_tool tool_suggest \
    unified_exec view_image";
/// The tool that applies patches cannot be taken away, but it writes nothing in this sandbox and nobody is asked.
const ALWAYS: &str = "exec --ephemeral --skip-git-repo-check --sandbox read-only \
    -c approval_policy=never -c web_search=disabled -c notify=[]";

pub fn prepare(probe: Probe) -> Result<Headless> {
    let mut all = arguments(ALWAYS);
    for line in probe(&["features", "list"])?.lines() {
        let mut columns = line.split_whitespace();
        let (Some(name), Some(stage)) = (columns.next(), columns.next()) else { continue };
        if is_listed(name, UNWANTED_FEATURES) && stage != "removed" {
            all.extend(["--disable".to_owned(), name.to_owned()]);
        }
        // A setting has taken over from this feature.
        if name == "multi_agent" && ["deprecated", "removed"].contains(&stage) {
            all.extend(arguments("-c agents.enabled=false"));
        }
    }
    all.extend(["-c".to_owned(), servers_off(&probe(&["mcp", "list", "--json"])?)?, "-".to_owned()]);
    Ok(Headless { arguments: all, ..Headless::default() })
}

/// The setting that turns off each MCP server in `listing`.
fn servers_off(listing: &str) -> Result<String> {
    let servers: Value = serde_json::from_str(listing)
        .map_err(|_| Error::new("codex did not list its MCP servers, so they cannot be turned off"))?;
    let mut table = toml_edit::InlineTable::new();
    for name in items_of(&servers).iter().filter_map(|server| server["name"].as_str()) {
        table.insert(name, toml_edit::InlineTable::from_iter([("enabled", false)]).into());
    }
    Ok(format!("mcp_servers={table}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_features_that_it_has_are_named_and_every_server_is_turned_off() {
        let probe = |asked: &[&str]| {
            let features = "shell_tool  stable  true\njs_repl  removed  false\nsqlite  stable  true";
            Ok(if asked[0] == "features" { features } else { r#"[{"name": "a.b"}]"# }.to_owned())
        };
        let line = prepare(&probe).unwrap().arguments.join(" ");
        assert!(
            line.ends_with(r#"[] --disable shell_tool -c mcp_servers={ "a.b" = { enabled = false } } -"#),
            "{line}"
        );
    }
}
