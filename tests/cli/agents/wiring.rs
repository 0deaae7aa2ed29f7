//! What `setup` writes for each agent, run as that agent would run it, with the input that it sends.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::agent_programs::mock_model;
use crate::sandbox::{PROGRAM, Run, Sandbox};
use crate::setup::everything;

const AGENTS: &str = "cursor vscode copilot opencode kilo cline roo pi antigravity qwen kimi droid";
const BRIEFED: &str = "integer cents";
const ABOUT_FILE: &str = "refresh token";
const ABOUT_ERROR: &str = "PG_CONFIG";
const ERROR: &str = "error: linker cannot find libpq headers";

fn shop() -> Sandbox {
    let mut shop = Sandbox::new();
    shop.write("src/auth.rs", "");
    shop.commit("Begin");
    shop.save("summary: Began\ndecisions: [Store prices as integer cents]");
    shop.variables.push(("APPDATA", shop.root.join("home/AppData").into()));
    shop
}

impl Sandbox {
    fn set_up(&self, arguments: &str) -> Value {
        self.json(&[&["setup", "--yes"], &arguments.split_whitespace().collect::<Vec<_>>()[..]].concat())
    }

    fn settings(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    /// Items that no briefing so far has had.
    fn learn_more(&self) {
        self.save_with(
            "summary: More\ngotchas: [src/auth.rs must never log the refresh token, \
             The linker cannot find libpq headers unless PG_CONFIG is set]",
            &["--new"],
        );
    }

    /// Runs a hook outside the project, with `input` and those of `common`, and gives its answer or null.
    #[track_caller]
    fn answer(&self, arguments: &str, common: &Value, input: Value) -> Value {
        let mut whole = common.clone();
        whole.as_object_mut().unwrap().extend(input.as_object().unwrap().clone());
        let arguments: Vec<&str> = ["hook"].into_iter().chain(arguments.split(' ')).collect();
        let run = Run::of(&mut self.at("home").command(PROGRAM, &arguments), whole.to_string().as_bytes()).exits(0);
        assert_eq!(run.err, "");
        if run.out.is_empty() { Value::Null } else { run.json() }
    }

    /// As if `brain` had been installed in a folder on the `PATH`.
    fn with_brain_on_path(mut self) -> Self {
        let folders = [Path::new(PROGRAM).parent().unwrap().to_owned()];
        let known = self.variables.iter().rfind(|(name, _)| *name == "PATH").map(|(_, value)| value.clone());
        let before = known.or(std::env::var_os("PATH")).unwrap();
        let path = std::env::join_paths(folders.into_iter().chain(std::env::split_paths(&before))).unwrap();
        self.variables.push(("PATH", path));
        self
    }
}

#[track_caller]
fn assert_tells(answer: &Value, pointer: &str, words: &str) {
    let text = answer.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
    assert!(text.contains(words), "no `{words}` at {pointer} of {answer}");
}

const USUAL: &str = "/hookSpecificOutput/additionalContext";

#[test]
fn each_agent_is_set_up_once_found_sound_and_removed_without_a_trace() {
    for agent in AGENTS.split(' ') {
        for level in ["", "--project"] {
            let shop = Sandbox::new();
            let before = everything(&shop);
            assert_eq!(shop.set_up(&format!("{agent} {level}"))["status"], "saved");
            assert_eq!(shop.set_up(&format!("{agent} {level}"))["status"], "unchanged", "{agent}");
            if level.is_empty() {
                // Roo has its settings within another's.
                let expected = if agent == "roo" { json!(["vscode", agent]) } else { json!([agent]) };
                assert_eq!(shop.json(&["setup", "--dry-run"])["agents"], expected);
                shop.brain(&["doctor"]).says(&format!("{agent} is set up"));
            }
            shop.set_up(&format!("{agent} {level} --remove"));
            assert_eq!(everything(&shop), before, "{agent} {level}");
        }
    }
}

#[test]
fn the_users_own_settings_come_back_to_the_byte() {
    let files = [
        ".cursor/hooks.json",
        ".copilot/mcp-config.json",
        ".config/opencode/opencode.json",
        ".config/kilo/kilo.json",
        ".cline/data/settings/cline_mcp_settings.json",
        ".gemini/config/hooks.json",
        ".qwen/settings.json",
        ".factory/settings.json",
        ".factory/hooks.json",
    ];
    for settings in [
        "",
        "{}",
        "{\"version\": 1}",
        "{\"$schema\": \"https://opencode.ai/config.json\"}\n",
        "{\n  // only a comment\n}\n",
        "\u{feff}{\r\n\t\"version\": 1,\r\n\t\"hooks\": {\"stop\": [{\"command\": \"say\"}]}, \"mcp\": {},\r\n}",
    ] {
        let shop = Sandbox::new();
        files.iter().for_each(|file| shop.write(&format!("../home/{file}"), settings));
        shop.write("../home/.kimi-code/config.toml", "# mine\r\n[[hooks]]\r\nevent = 'Stop'\r\ncommand = 'say bye'");
        let before = everything(&shop);
        shop.set_up(AGENTS);
        for file in files.iter().chain(&[".kimi-code/config.toml"]) {
            assert!(shop.read(&format!("../home/{file}")).contains("brain"), "{file}");
        }
        shop.set_up("--remove");
        assert_eq!(everything(&shop), before, "{settings:?}");
    }
}

#[test]
fn what_agents_share_stays_until_the_last_of_them_goes() {
    let shop = Sandbox::new();
    let before = everything(&shop);
    let has = |path: &str| shop.dir.join(path).exists();
    shop.set_up("copilot vscode cline --project");
    shop.set_up("copilot --project --remove");
    assert!(has(".github/hooks/brain.json") && !has(".github/mcp.json"));
    shop.set_up("vscode --project --remove");
    assert!(!has(".github") && has(".agents/skills/brain/SKILL.md"));
    shop.set_up("cline --project --remove");
    assert_eq!(everything(&shop), before);
}

#[test]
fn folders_that_most_projects_have_are_no_sign_of_an_agent() {
    let shop = shop();
    for file in [".github/workflows/ci.yml", ".vscode/settings.json", ".qwen/settings.json"] {
        shop.write(file, "{}");
    }
    assert_eq!(shop.set_up("")["agents"], json!(["qwen"]));
}

#[test]
fn settings_follow_the_variables_that_move_them() {
    for (agent, variable, file) in [
        ("copilot", "COPILOT_HOME", "hooks/brain.json"),
        ("opencode", "XDG_CONFIG_HOME", "opencode/plugins/brain.js"),
        ("cline", "CLINE_DATA_DIR", "settings/cline_mcp_settings.json"),
        ("pi", "PI_CODING_AGENT_DIR", "extensions/brain.js"),
        ("qwen", "QWEN_HOME", "settings.json"),
        ("kimi", "KIMI_CODE_HOME", "config.toml"),
        ("droid", "FACTORY_HOME_OVERRIDE", ".factory/mcp.json"),
    ] {
        let mut shop = Sandbox::new();
        shop.variables.push((variable, shop.root.join("moved").into()));
        shop.set_up(agent);
        assert!(shop.read(&format!("../moved/{file}")).contains("brain"), "{agent}");
    }
}

#[test]
#[cfg(unix)]
fn a_script_of_the_users_is_left_alone_and_the_others_can_be_run() {
    let shop = shop();
    let own = "../home/Documents/Cline/Hooks/TaskComplete";
    shop.write(own, "#!/bin/sh\nsay done\n");
    shop.write("../home/.config/user-dirs.dirs", "XDG_DOCUMENTS_DIR=\"$HOME/Documents\"\n");
    shop.write("../home/.cline/data/globalState.json", "{}");
    shop.brain(&["setup", "cline", "--yes"]).exits(1).says("TaskComplete was left alone");
    assert_eq!(shop.read(own), "#!/bin/sh\nsay done\n");
    let script = shop.root.join("home/Documents/Cline/Hooks/TaskStart");
    let input = json!({"hookName": "TaskStart", "taskId": "1", "workspaceRoots": [shop.dir]}).to_string();
    Run::of(&mut shop.at("home").command(script.to_str().unwrap(), &[]), input.as_bytes()).says(BRIEFED);
}

#[test]
#[cfg(target_os = "linux")]
fn each_version_of_cline_gets_its_hooks_where_the_documents_have_another_name() {
    let mut shop = shop();
    let programs = shop.root.join("programs");
    std::fs::create_dir(&programs).unwrap();
    std::os::unix::fs::symlink("/bin/sh", programs.join("xdg-user-dir")).unwrap();
    shop.variables.push(("PATH", format!("{}:{}", programs.display(), std::env::var("PATH").unwrap()).into()));
    shop.write("../home/.config/user-dirs.dirs", "XDG_DOCUMENTS_DIR=\"$HOME/Dokumente\"\n");
    shop.write("../home/.cline/data/globalState.json", "{}");
    shop.set_up("cline");
    for folder in ["Dokumente/Cline/Hooks", ".cline/hooks"] {
        assert!(shop.read(&format!("../home/{folder}/TaskStart")).contains("hook start"), "{folder}");
    }
    assert!(!shop.root.join("home/Documents").exists());
}

#[test]
fn a_hook_is_removed_from_a_group_that_the_user_has_added_to() {
    let shop = shop();
    let path = "../home/.qwen/settings.json";
    shop.set_up("qwen");
    let mut settings = shop.settings(path);
    let mine = json!({"type": "command", "command": "echo mine"});
    settings["hooks"]["SessionStart"][0]["hooks"].as_array_mut().unwrap().push(mine);
    shop.write(path, settings.to_string());
    shop.set_up("qwen --remove");
    assert!(shop.read(path).contains("echo mine") && !shop.read(path).contains("brain"));
}

#[test]
fn antigravitys_folder_is_not_taken_for_gemini_cli() {
    let shop = shop();
    shop.write("../home/.gemini/antigravity/state", "");
    shop.set_up("");
    assert!(shop.root.join("home/.gemini/config/hooks.json").exists());
    assert!(!shop.root.join("home/.gemini/settings.json").exists());
}

/// Every `command` of a hook in `settings`.
fn commands_in(settings: &Value) -> Vec<String> {
    match settings {
        Value::String(command) if command.starts_with("brain hook ") => vec![command.clone()],
        Value::Object(fields) => fields.values().flat_map(commands_in).collect(),
        Value::Array(items) => items.iter().flat_map(commands_in).collect(),
        _ => Vec::new(),
    }
}

#[test]
#[cfg(unix)]
fn committed_hooks_are_silent_for_a_teammate_without_brain() {
    let shop = shop();
    shop.set_up(&format!("claude codex gemini {AGENTS} --project"));
    let mut commands = vec![".clinerules/hooks/PostToolUse".to_owned()];
    for file in [".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json", ".cursor/hooks.json"]
        .into_iter()
        .chain([".github/hooks/brain.json", ".agents/hooks.json", ".qwen/settings.json", ".factory/settings.json"])
    {
        let own = commands_in(&shop.settings(file));
        assert!(!own.is_empty(), "{file}");
        commands.extend(own);
    }
    for command in &commands {
        let run = Run::of(shop.command("/bin/sh", &["-c", command]).env("PATH", shop.root.join("none")), b"{}");
        assert_eq!((run.code, &*run.out, &*run.err), (0, "", ""), "{command}");
    }
    Run::of(&mut shop.with_brain_on_path().command("sh", &["-c", &commands[1]]), b"{}").says(BRIEFED);
}

#[test]
#[cfg(unix)]
fn the_settings_name_the_link_that_outlasts_an_upgrade() {
    let shop = shop();
    let link = shop.root.join("it's a hook dir/brain");
    std::fs::create_dir(link.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(PROGRAM, &link).unwrap();
    let before = everything(&shop);
    let arguments = ["setup", "claude", "opencode", "kimi", "--yes"];
    Run::of(shop.command(PROGRAM, &arguments).env("PATH", link.parent().unwrap()), b"").exits(0);
    assert_eq!(shop.settings("../home/.claude.json")["mcpServers"]["brain"]["command"], json!(link));
    assert!(shop.read("../home/.config/opencode/plugins/brain.js").contains(&format!("= {};", json!(link))));
    let hook = shop.settings("../home/.claude/settings.json")["hooks"]["SessionStart"][0]["hooks"][0].clone();
    Run::of(&mut shop.command("sh", &["-c", hook["command"].as_str().unwrap()]), b"{}").says(BRIEFED);
    // An agent starts it through the link, whatever its own `PATH` is.
    Run::of(&mut shop.command(link.to_str().unwrap(), &arguments), b"").says("nothing to change");
    shop.set_up("--remove");
    assert_eq!(everything(&shop), before);
}

#[test]
fn the_variable_of_an_endpoints_key_is_handed_to_the_server_and_its_value_is_never_written() {
    let mut shop = Sandbox::new();
    shop.variables.push(("THE_KEY", "open-sesame".into()));
    shop.set_up("codex gemini");
    let codex = "../home/.codex/config.toml";
    shop.write(codex, shop.read(codex) + "tool_timeout_sec = 99\n");
    shop.configure("chat: {url: 'http://127.0.0.1:9/v1', model: m, api_key_env: THE_KEY}");
    shop.brain(&["doctor"]).says("For codex, missing or out of date: MCP server").says("For gemini, missing");
    shop.set_up("codex gemini");
    assert!(shop.read(codex).ends_with(", \"THE_KEY\"]\ntool_timeout_sec = 99\n"), "{}", shop.read(codex));
    let server = &shop.settings("../home/.gemini/settings.json")["mcpServers"]["brain"];
    assert_eq!(server["env"], json!({"THE_KEY": "${THE_KEY}"}));
    assert_eq!(shop.files_holding("open-sesame"), Vec::<PathBuf>::new());
    shop.brain(&["doctor"]).says("codex is set up").says("gemini is set up");
}

#[test]
fn the_instructions_go_once_where_each_agent_reads_them() {
    let check = |shop: Sandbox, agents: &str, expected: [usize; 3]| {
        let before = everything(&shop);
        shop.set_up(&format!("{agents} --project --instructions"));
        let blocks = ["AGENTS.md", "CLAUDE.md", "GEMINI.md"].map(|file| {
            std::fs::read_to_string(shop.dir.join(file)).unwrap_or_default().matches("## Project memory").count()
        });
        assert_eq!(blocks, expected, "{agents}");
        shop.set_up("--project --remove");
        assert_eq!(everything(&shop), before);
    };
    let with = |files: &[(&str, &str)]| {
        let shop = Sandbox::new();
        files.iter().for_each(|(file, text)| shop.write(file, text));
        shop
    };
    check(with(&[]), "claude codex", [1, 0, 0]);
    check(with(&[]), "gemini", [0, 0, 1]);
    check(with(&[("CLAUDE.md", "Mine\n")]), "claude", [0, 1, 0]);
    check(with(&[("CLAUDE.md", "Mine\n")]), "claude codex", [1, 1, 0]);
    check(with(&[("CLAUDE.md", "Mine\n"), ("AGENTS.md", "Ours\n")]), "claude", [1, 1, 0]);
    check(with(&[("CLAUDE.md", "See @AGENTS.md\n"), ("AGENTS.md", "Ours\n")]), "claude", [1, 0, 0]);
    #[cfg(unix)]
    for (link, file) in [("AGENTS.md", "CLAUDE.md"), ("CLAUDE.md", "AGENTS.md")] {
        let shop = with(&[(file, "Mine\n")]);
        std::os::unix::fs::symlink(file, shop.dir.join(link)).unwrap();
        check(shop, "claude codex", [1, 1, 0]);
    }
}

#[test]
fn cursor_is_briefed_once_by_its_own_hooks_and_claude_codes() {
    let shop = shop();
    let common = json!({"conversation_id": "c", "cursor_version": "3.6", "workspace_roots": [shop.dir], "cwd": ""});
    let event = |arguments, name| shop.answer(arguments, &common, json!({"hook_event_name": name}));
    assert_tells(&event("start", "sessionStart"), "/additional_context", BRIEFED);
    assert_eq!(event("start --agent cursor", "sessionStart"), Value::Null);

    shop.learn_more();
    let prompt = json!({"hook_event_name": "beforeSubmitPrompt", "prompt": "Why is the refresh token in the log?"});
    assert_eq!(shop.answer("prompt", &common, prompt), Value::Null, "it would be dropped, and count as told");
    let read = json!({"hook_event_name": "postToolUse", "tool_name": "Read", "tool_input": {"path": "src/auth.rs"}});
    assert_tells(&shop.answer("tool --agent cursor", &common, read.clone()), "/additional_context", ABOUT_FILE);
    assert_eq!(shop.answer("tool", &common, read), Value::Null);
    let output = json!({"exitCode": 2, "stdout": "", "stderr": ERROR}).to_string();
    let build = json!({
        "hook_event_name": "postToolUse",
        "tool_name": "Shell",
        "tool_input": {"command": "make"},
        "tool_output": output,
    });
    assert_tells(&shop.answer("tool", &common, build), "/additional_context", ABOUT_ERROR);

    event("compact", "preCompact");
    event("compact --agent cursor", "preCompact");
    assert_tells(&event("tool", "postToolUse"), "/additional_context", BRIEFED);
    assert_eq!(event("tool --agent cursor", "postToolUse"), Value::Null);
}

#[test]
fn vs_code_gets_its_own_dialect_from_copilots_hooks_and_claude_codes() {
    let shop = shop();
    let common = json!({"session_id": "v", "cwd": shop.dir, "timestamp": "2027-01-04T10:00:00.000Z"});
    let start = json!({"hook_event_name": "SessionStart", "source": "new"});
    assert_tells(&shop.answer("start --agent copilot", &common, start.clone()), USUAL, BRIEFED);
    assert_eq!(shop.answer("start", &common, start), Value::Null);
    shop.learn_more();
    let prompt = json!({"hook_event_name": "UserPromptSubmit", "prompt": "Why is the refresh token in the log?"});
    assert_eq!(shop.answer("prompt", &common, prompt), Value::Null);
    let input = json!({"filePath": shop.dir.join("src/auth.rs")});
    let read = json!({"hook_event_name": "PostToolUse", "tool_name": "read_file", "tool_input": input});
    assert_tells(&shop.answer("tool", &common, read), USUAL, ABOUT_FILE);
}

#[test]
fn copilot_gets_its_own_dialect_from_its_own_hooks_and_claude_codes() {
    let mut shop = shop();
    shop.variables.push(("COPILOT_PROJECT_DIR", shop.dir.clone().into()));
    let own = json!({"sessionId": "g", "cwd": shop.dir, "timestamp": 1_799_000_000_000_u64});
    let as_claude = json!({"session_id": "g", "cwd": shop.dir, "timestamp": "2027-01-04T10:00:00.000Z"});
    let start = json!({"hook_event_name": "SessionStart", "source": "new"});
    assert_tells(&shop.answer("start", &as_claude, start), "/additionalContext", BRIEFED);
    assert_eq!(shop.answer("start --agent copilot", &own, json!({"source": "new"})), Value::Null);
    assert_tells(&shop.answer("subagent --agent copilot", &own, json!({})), "/additionalContext", BRIEFED);
    assert_eq!(shop.answer("subagent", &own, json!({})), Value::Null);
    let resumed = shop.answer("start --agent copilot", &own, json!({"source": "resume"}));
    assert_tells(&resumed, "/additionalContext", BRIEFED);
    let task = json!({"sessionId": "sub", "prompt": resumed["additionalContext"]});
    assert_eq!(shop.answer("prompt --agent copilot", &own, task), Value::Null);
    shop.learn_more();
    let result = json!({"textResultForLlm": format!("{ERROR}\n<shellId: 0 completed with exit code 2>")});
    let build = json!({"toolName": "bash", "toolArgs": "{\"command\":\"make\"}", "toolResult": result});
    assert_tells(&shop.answer("tool --agent copilot", &own, build), "/additionalContext", ABOUT_ERROR);
}

#[test]
fn without_a_start_that_injects_the_first_event_that_does_brings_the_briefing_once() {
    let shop = shop();
    let cline =
        json!({"taskId": "t", "sessionContext": {"rootSessionId": "r"}, "workspaceRoots": [shop.dir], "agent_id": "a"});
    let call = json!({"hookName": "tool_call", "preToolUse": {"toolName": "search_codebase"}});
    assert_eq!(shop.answer("start --agent cline", &cline, json!({"hookName": "agent_start"})), Value::Null);
    let briefing = shop.answer("tool --agent cline", &cline, call.clone());
    assert_tells(&briefing, "/contextModification", "for brain's tools, is r.");
    assert_eq!(shop.answer("tool --agent cline", &cline, call), Value::Null);

    let kimi = json!({"session_id": "k", "cwd": shop.dir, "agent_id": "main"});
    let prompt = |text| json!({"hook_event_name": "UserPromptSubmit", "prompt": [{"type": "text", "text": text}]});
    assert_eq!(shop.answer("start --agent kimi", &kimi, json!({"hook_event_name": "SessionStart"})), Value::Null);
    assert_tells(&shop.answer("prompt --agent kimi", &kimi, prompt("Hello")), USUAL, "for brain's tools, is k.");
    assert_eq!(shop.answer("prompt --agent kimi", &kimi, prompt("Hello")), Value::Null);

    let antigravity = json!({"conversationId": "a", "workspacePaths": [shop.dir]});
    let call = |number| shop.answer("prompt --agent antigravity", &antigravity, json!({"invocationNum": number}));
    assert_tells(&call(0), "/injectSteps/0/ephemeralMessage", BRIEFED);
    assert_eq!([call(1), call(0)], [json!({}), json!({})]);

    shop.learn_more();
    assert_tells(
        &shop.answer("prompt --agent kimi", &kimi, prompt("Why is the refresh token logged?")),
        USUAL,
        ABOUT_FILE,
    );
    let result = json!([{"result": "", "error": ERROR, "success": false}]).to_string();
    let build = json!({
        "hookName": "tool_result",
        "tool_result": {"input": {"commands": ["make"]}},
        "postToolUse": {"toolName": "run_commands", "result": result},
    });
    assert_tells(&shop.answer("tool --agent cline", &cline, build), "/contextModification", ABOUT_ERROR);
}

#[test]
fn a_fork_has_its_parents_briefing_and_is_told_only_its_id() {
    let shop = shop();
    let start = |source| shop.hook("start", "SessionStart", "copy", json!({"source": source}));
    let told = start("fork").unwrap();
    assert!(told.contains("is copy.") && !told.contains(BRIEFED), "{told}");
    assert_eq!([start("fork"), start("resume")], [None, None]);
    assert!(start("compact").unwrap().contains(BRIEFED));
}

#[test]
fn an_agent_that_this_version_does_not_know_gets_silence_and_doctor_says_why() {
    let shop = shop();
    assert_eq!(shop.answer("start --agent later", &json!({"cwd": shop.dir}), json!({})), Value::Null);
    shop.brain(&["doctor"]).says("`--agent` is not an agent with hooks");
}

#[test]
fn the_plugin_and_setup_together_say_nothing_twice_and_count_no_turn_twice() {
    let by_setup = shop();
    let mut by_plugin = by_setup.clone();
    by_plugin.variables.push(("CLAUDE_PLUGIN_ROOT", "plugin".into()));
    let common = json!({"session_id": "s", "cwd": by_setup.dir});
    let answers = |hooks: [&Sandbox; 2], event, input: Value| {
        hooks.map(|hook| hook.answer(event, &common, input.clone())).iter().filter(|answer| !answer.is_null()).count()
    };
    for (at, source) in ["startup", "compact", "compact", "compact", "clear"].into_iter().enumerate() {
        let hooks = if at % 2 == 0 { [&by_setup, &by_plugin] } else { [&by_plugin, &by_setup] };
        assert_eq!(answers(hooks, "start", json!({"source": source})), 1, "{at}");
    }
    let reminders: Vec<usize> = (0..9).map(|_| answers([&by_setup, &by_plugin], "stop", json!({}))).collect();
    assert_eq!(reminders, [0, 0, 0, 0, 0, 0, 0, 1, 0]);
}

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

#[test]
#[cfg(unix)]
fn the_plugin_holds_what_setup_writes() {
    let shop = Sandbox::new();
    shop.set_up("claude --project");
    // Claude Code puts the plugin's name into those of its tools.
    let hooks = shop.read(".claude/settings.json").replace("mcp__brain__", "mcp__plugin_brain_brain__");
    let expected = BTreeMap::from([
        ("hooks/hooks.json", hooks),
        (".mcp.json", shop.read(".mcp.json")),
        ("skills/brain/SKILL.md", shop.read(".claude/skills/brain/SKILL.md")),
    ]);
    let plugin = repository().join("helpers/claude-plugin");
    for (file, text) in expected {
        if std::env::var("INSTA_UPDATE").is_ok_and(|update| update == "always") {
            std::fs::write(plugin.join(file), &text).unwrap();
        }
        assert_eq!(std::fs::read_to_string(plugin.join(file)).unwrap(), text, "INSTA_UPDATE=always renews {file}");
    }
    let manifest = shop.settings(plugin.join(".claude-plugin/plugin.json").to_str().unwrap());
    assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"));
}

#[test]
#[cfg(unix)]
#[ignore = "needs the agents' programs"]
fn claude_code_validates_and_installs_the_plugin_and_is_briefed_once_beside_setup() {
    let (sender, requests) = std::sync::mpsc::channel();
    let model = mock_model(move |request| {
        sender.send(request.body.to_string()).unwrap();
        "Done.".to_owned()
    });
    let shop = shop().with_agent_programs(&model).with_brain_on_path();
    let claude = |arguments: &[&str]| Run::of(&mut shop.command("claude", arguments), b"").exits(0);
    for folder in [repository().to_owned(), repository().join("helpers/claude-plugin")] {
        claude(&["plugin", "validate", "--strict", folder.to_str().unwrap()]).says("passed");
    }
    claude(&["plugin", "marketplace", "add", repository().to_str().unwrap()]);
    claude(&["plugin", "install", "brain@brain"]);
    shop.brain(&["doctor"]).says("claude has the plugin");
    let assert_is_briefed_once = || {
        claude(&["-p", "Hello"]);
        let request = requests.try_iter().max_by_key(String::len).unwrap();
        assert_eq!(request.matches(BRIEFED).count(), 1);
        request
    };
    let request = assert_is_briefed_once();
    assert!(request.contains("mcp__plugin_brain_brain__preview_save") && request.contains("before opening a pull"));
    shop.set_up("claude");
    assert_is_briefed_once();
}
