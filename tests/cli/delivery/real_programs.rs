//! What `setup` wires reaches the model, in the agents' own programs.

use serde_json::{Value, json};

use crate::agent_programs::{Step, calling_model};
use crate::sandbox::{Run, Sandbox};

const WARNING: &str = "locks the orders table";
const REMEDY: &str = "install the postgres package";

/// Runs the agent through a warned command, a failure and `delegation`. Returns what the model was sent, in order.
fn requests_of(agent: &str, arguments: &[&str], shell: fn(&str) -> Step, delegation: Vec<Step>) -> Vec<String> {
    let mut steps = vec![shell("sh alembic"), shell("sh build")];
    steps.extend(delegation);
    let model = calling_model(steps);
    let mut shop = Sandbox::new().with_agent_programs(&model);
    shop.variables.push(("GEMINI_CLI_TRUST_WORKSPACE", "true".into()));
    shop.write("alembic", "true");
    shop.write("build", "echo 'error: linker cannot find libpq headers'; exit 2");
    // The newer items fill the briefing, so that only a hook can bring the older two.
    let mut gotchas = vec![format!("Alembic {WARNING}"), format!("If the linker misses the libpq headers, {REMEDY}")];
    gotchas.extend((0..300).map(|n| format!("Service {n} needs its own retry budget, which is set when it starts")));
    shop.save(&json!({"summary": "One", "files": [], "gotchas": gotchas, "next_steps": "Ship it"}).to_string());
    shop.commit("Begin");
    shop.json(&["setup", agent, "--yes"]);
    Run::of(&mut shop.command(agent, arguments), b"").exits(0);

    let requests = model.requests.lock().unwrap();
    let has_tools = |body: &&Value| body["tools"].as_array().is_some_and(|tools| !tools.is_empty());
    let sent: Vec<String> =
        requests.iter().map(|request| &request.body).filter(has_tools).map(Value::to_string).collect();
    let first_with = |text| sent.iter().position(|request| request.contains(text));
    assert_eq!([first_with("Ship it"), first_with(WARNING), first_with(REMEDY)], [Some(0), Some(1), Some(2)]);
    sent
}

fn has_short_briefing(request: &str) -> bool {
    request.contains("Service 299") && !request.contains("Ship it")
}

#[test]
#[ignore = "needs the agents' programs"]
fn claude_code_hears_of_a_command_a_failure_and_a_subagent() {
    let task = json!({"description": "Look", "prompt": "Look", "subagent_type": "general-purpose", "run_in_background": false});
    let shell = |command: &str| Step::new("Bash", json!({"command": command}));
    let sent = requests_of("claude", &["-p", "Work", "--allowedTools", "Bash"], shell, vec![Step::new("Agent", task)]);
    assert!(has_short_briefing(&sent[3]));
}

#[test]
#[ignore = "needs the agents' programs"]
fn codex_hears_of_a_command_a_failure_and_a_subagent() {
    let shell = |command: &str| Step::new("exec_command", json!({"cmd": command}));
    let spawn = Step { namespace: Some("multi_agent_v1"), ..Step::new("spawn_agent", json!({"message": "Look"})) };
    let arguments = ["exec", "--dangerously-bypass-hook-trust", "-s", "danger-full-access", "-m", "mock", "Work"];
    let sent = requests_of("codex", &arguments, shell, vec![spawn, shell("sleep 3"), shell("sleep 3")]);
    assert!(sent.iter().any(|request| has_short_briefing(request)));
}

#[test]
#[ignore = "needs the agents' programs"]
fn gemini_hears_of_a_command_a_failure_and_a_subagent() {
    let shell = |command: &str| Step::new("run_shell_command", json!({"command": command}));
    let task = Step::new("invoke_agent", json!({"agent_name": "generalist", "prompt": "Look"}));
    let sent = requests_of("gemini", &["--yolo", "-p", "Work"], shell, vec![task, shell("true")]);
    assert!(has_short_briefing(&sent[4]));
}
