//! `setup` and `doctor`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::sandbox::{BRAIN, PROGRAM, Run, Sandbox};

/// Every file and folder of the user and the project.
pub fn everything(shop: &Sandbox) -> BTreeMap<PathBuf, Option<String>> {
    let walk = walkdir::WalkDir::new(&shop.root)
        .into_iter()
        .filter_entry(|entry| entry.file_name() != "sidecar" && entry.file_name() != ".git");
    walk.flatten().map(|entry| (entry.path().to_owned(), std::fs::read_to_string(entry.path()).ok())).collect()
}

const SETTINGS: [&str; 9] = [
    "",
    "{}",
    "{ }\n",
    "{\"theme\":\"dark\"}",
    "{\n\t\"theme\": \"dark\", // mine\n\t\"hooks\": {},\n}\n",
    "\u{feff}{\r\n    /* first */\r\n    \"mcpServers\": {\"other\": {\"command\": \"x\"}}\r\n}\r\n",
    "{\n  // only a comment\n}\n",
    "{\n  \"hooks\": {\n    \"SessionStart\": [ ],\n    \"SessionEnd\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"say bye\"}]}] // é\n  }\n}",
    "{\n  \"a\": 1 // last\n}\n",
];

#[test]
fn a_second_run_changes_nothing_and_removal_restores_every_byte() {
    let tomls = ["", "# mine\nmodel = \"o3\"", "[mcp_servers.other]\r\ncommand = 'x'   # kept\r\n"];
    for (at, settings) in SETTINGS.into_iter().enumerate() {
        for (scope, base) in [(&[][..], "../home/"), (&["--project", "--instructions"], "")] {
            let shop = Sandbox::new();
            for path in [".claude/settings.json", ".gemini/settings.json", ".codex/hooks.json", ".cursor/mcp.json"] {
                shop.write(&format!("{base}{path}"), settings);
            }
            shop.write(&format!("{base}.codex/config.toml"), tomls[at % 3]);
            shop.write("CLAUDE.md", tomls[at % 3]);
            let before = everything(&shop);
            shop.brain(&[&["setup"], scope].concat()).exits(3).says("hook start");
            assert_eq!(everything(&shop), before);
            assert_eq!(
                shop.json(&[&["setup", "--yes"], scope].concat())["agents"],
                json!(["claude", "codex", "gemini", "cursor"])
            );
            assert_eq!(shop.json(&[&["setup", "--yes"], scope].concat())["status"], "unchanged");
            shop.json(&[&["setup", "--remove", "--yes"], scope].concat());
            assert_eq!(everything(&shop), before, "{settings:?}");
        }
    }
}

#[test]
#[cfg(unix)]
fn each_agent_gets_its_own_events_and_a_command_that_runs() {
    let shop = Sandbox::new();
    shop.save("summary: Began\ndecisions: [Store prices as integer cents]");
    let before = everything(&shop);
    shop.json(&["setup", "claude", "codex", "gemini", "cursor", "--yes"]);
    let read = |path: &str| serde_json::from_str::<Value>(&shop.read(&format!("../home/{path}"))).unwrap();
    let claude = "SessionStart UserPromptSubmit PostToolUse PreToolUse PostToolUseFailure SubagentStart Stop PreCompact SessionEnd";
    let codex = claude.replace(" PostToolUseFailure", "");
    let gemini = "SessionStart BeforeAgent AfterTool BeforeTool AfterAgent PreCompress SessionEnd";
    for (path, events, timeout) in [
        (".claude/settings.json", claude, 3),
        (".codex/hooks.json", &codex, 3),
        (".gemini/settings.json", gemini, 3000),
    ] {
        let hooks = &read(path)["hooks"];
        assert_eq!(Vec::from_iter(hooks.as_object().unwrap().keys().cloned()).join(" "), events);
        assert_eq!(hooks["SessionEnd"][0]["hooks"][0]["timeout"], timeout);
        let command = hooks["SessionStart"][0]["hooks"][0]["command"].as_str().unwrap();
        Run::of(&mut shop.command("sh", &["-c", command]), json!({"session_id": path}).to_string().as_bytes())
            .says("integer cents");
    }
    for path in [".claude.json", ".gemini/settings.json", ".cursor/mcp.json"] {
        assert_eq!(read(path)["mcpServers"]["brain"]["command"], PROGRAM);
    }
    assert!(shop.read("../home/.agents/skills/brain/SKILL.md").contains("pull request"));
    shop.json(&["setup", "--remove", "--yes"]);
    assert_eq!(everything(&shop), before);
}

#[test]
fn removal_keeps_what_the_user_added_since() {
    let shop = Sandbox::new();
    shop.json(&["setup", "claude", "--project", "--yes"]);
    shop.write(
        ".claude/settings.json",
        shop.read(".claude/settings.json").replacen('{', "{\n  \"theme\": \"dark\",", 1),
    );
    shop.json(&["setup", "--project", "--remove", "--yes"]);
    assert_eq!(shop.read(".claude/settings.json"), "{\n  \"theme\": \"dark\"\n}\n");
}

#[test]
fn a_hook_that_misses_the_worktree_tools_is_reported_and_brought_up_to_date() {
    let shop = Sandbox::new();
    shop.json(&["setup", "claude", "--yes"]);
    let path = "../home/.claude/settings.json";
    let current = shop.read(path);
    shop.write(path, current.replace("|EnterWorktree|ExitWorktree", ""));
    shop.brain(&["doctor"]).says("out of date: hooks");
    shop.json(&["setup", "claude", "--yes"]);
    assert_eq!(shop.read(path), current);
}

#[test]
fn a_set_up_without_the_stop_hook_is_reported_upgraded_and_removed_whole() {
    let files = [
        ("claude", ".claude/settings.json", "Stop"),
        ("codex", ".codex/hooks.json", "Stop"),
        ("gemini", ".gemini/settings.json", "AfterAgent"),
    ];
    for (agent, path, event) in files {
        let shop = Sandbox::new();
        let path = format!("../home/{path}");
        shop.write(&path, "{\n  \"theme\": \"dark\"\n}\n");
        let before = everything(&shop);
        shop.json(&["setup", agent, "--yes"]);
        let read = || serde_json::from_str::<Value>(&shop.read(&path)).unwrap();
        let current = read();
        let mut earlier = current.clone();
        earlier["hooks"].as_object_mut().unwrap().shift_remove(event).unwrap();
        shop.write(&path, format!("{earlier:#}\n"));

        shop.brain(&["doctor"]).says("out of date: hooks");
        shop.json(&["setup", agent, "--yes"]);
        assert_eq!(read(), current);
        shop.json(&["setup", agent, "--remove", "--yes"]);
        assert_eq!(everything(&shop), before);
    }
}

#[test]
fn settings_that_do_not_parse_are_left_alone() {
    let shop = Sandbox::new();
    let files = [("../home/.claude/settings.json", "{\"hooks\": "), ("../home/.codex/config.toml", "model = ")];
    files.iter().for_each(|(path, text)| shop.write(path, text));
    shop.brain(&["setup", "--yes"]).exits(1).says("settings.json was left alone").says("config.toml was left alone");
    files.iter().for_each(|(path, text)| assert_eq!(shop.read(path), *text));
}

#[test]
fn doctor_names_each_problem_and_its_cure() {
    let shop = Sandbox::new();
    shop.write("../home/.claude/settings.json", "{}");
    shop.brain(&["doctor"]).exits(0).says("brain save").says("brain setup claude").says("brain model install");
    shop.save_days(1..=1);
    shop.json(&["setup", "--yes"]);
    shop.brain(&["note", "Unsaved"]).exits(0);
    shop.brain(&["doctor"]).exits(0).says("claude is set up").says("driver is registered").says("1 unsaved draft");
    shop.write(BRAIN, shop.read(BRAIN) + "\n<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n");
    shop.brain(&["doctor"]).exits(1).says("brain check");
}
