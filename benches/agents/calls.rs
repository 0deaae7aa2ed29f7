//! The session's calls, in each program's own tools.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::agent_programs::Step;
use crate::recording::{COMMAND, READ_FILE, SUBAGENT_TASK, WRITTEN_FILE};

const CONTENT: &str = "3\n";

pub struct Calls {
    pub read: Step,
    pub write: Step,
    pub fail: Step,
    /// Starts a subagent and waits for it. Empty if the program has none.
    pub delegate: Vec<Step>,
}

pub struct Files {
    read: PathBuf,
    written: PathBuf,
}

impl Files {
    pub fn of(project: &Path) -> Self {
        Self { read: project.join(READ_FILE), written: project.join(WRITTEN_FILE) }
    }
}

/// Several programs give OpenAI's models only this way to change a file.
fn patch() -> String {
    format!("*** Begin Patch\n*** Add File: {WRITTEN_FILE}\n+{CONTENT}*** End Patch")
}

/// The kind of call that most programs have taken over from Claude Code.
fn task(tool: &'static str, kind: &str) -> Vec<Step> {
    let arguments =
        json!({"description": "Count", "prompt": SUBAGENT_TASK, "subagent_type": kind, "run_in_background": false});
    vec![Step::new(tool, arguments)]
}

pub fn claude(files: &Files) -> Calls {
    Calls {
        read: Step::new("Read", json!({"file_path": files.read})),
        write: Step::new("Write", json!({"file_path": files.written, "content": CONTENT})),
        fail: Step::new("Bash", json!({"command": COMMAND})),
        delegate: task("Agent", "general-purpose"),
    }
}

pub fn codex(_: &Files) -> Calls {
    let shell = |command: &str| Step::new("exec_command", json!({"cmd": command}));
    let spawn = Step::new("spawn_agent", json!({"message": SUBAGENT_TASK}));
    Calls {
        read: shell(&format!("cat {READ_FILE}")),
        write: shell(&format!("apply_patch <<'END'\n{}\nEND", patch())),
        fail: shell(COMMAND),
        // Its own way to wait takes the subagent's id, which a script cannot know.
        delegate: vec![Step { namespace: Some("multi_agent_v1"), ..spawn }, shell("sleep 8")],
    }
}

pub fn gemini(files: &Files) -> Calls {
    Calls {
        delegate: vec![Step::new("invoke_agent", json!({"agent_name": "generalist", "prompt": SUBAGENT_TASK}))],
        ..qwen(files)
    }
}

pub fn copilot(files: &Files) -> Calls {
    let task = json!({
        "name": "count", "description": "Count", "prompt": SUBAGENT_TASK,
        "agent_type": "general-purpose", "mode": "sync",
    });
    Calls {
        read: Step::new("view", json!({"path": files.read})),
        write: Step::new("create", json!({"path": files.written, "file_text": CONTENT})),
        fail: Step::new("bash", json!({"command": COMMAND, "description": "Migrate"})),
        delegate: vec![Step::new("task", task)],
    }
}

pub fn opencode1(files: &Files) -> Calls {
    let task = json!({"description": "Count", "prompt": SUBAGENT_TASK, "subagent_type": "general"});
    Calls {
        read: Step::new("read", json!({"filePath": files.read})),
        write: Step::new("write", json!({"filePath": files.written, "content": CONTENT})),
        fail: Step::new("bash", json!({"command": COMMAND, "description": "Migrate"})),
        delegate: vec![Step::new("task", task)],
    }
}

pub fn opencode1_gpt(files: &Files) -> Calls {
    Calls { write: Step::new("apply_patch", json!({"patchText": patch()})), ..opencode1(files) }
}

pub fn opencode2(files: &Files) -> Calls {
    let task = json!({"description": "Count", "prompt": SUBAGENT_TASK, "agent": "general"});
    Calls {
        fail: Step::new("shell", json!({"command": COMMAND})),
        delegate: vec![Step::new("subagent", task)],
        ..pi(files)
    }
}

pub fn opencode2_gpt(files: &Files) -> Calls {
    Calls { write: Step::new("patch", json!({"patchText": patch()})), ..opencode2(files) }
}

pub fn cline3(files: &Files) -> Calls {
    Calls {
        read: Step::new("read_files", json!({"files": [{"path": files.read}]})),
        write: Step::new("editor", json!({"path": files.written, "new_text": CONTENT})),
        fail: Step::new("run_commands", json!({"commands": [COMMAND]})),
        delegate: vec![Step::new("spawn_agent", json!({"systemPrompt": "Be brief.", "task": SUBAGENT_TASK}))],
    }
}

pub fn cline3_gpt(files: &Files) -> Calls {
    Calls { write: Step::new("apply_patch", json!({"input": patch()})), ..cline3(files) }
}

pub fn cline2(files: &Files) -> Calls {
    Calls {
        read: Step::new("read_file", json!({"path": files.read})),
        write: Step::new("write_to_file", json!({"path": files.written, "content": CONTENT})),
        fail: Step::new("execute_command", json!({"command": COMMAND, "requires_approval": "false"})),
        delegate: vec![Step::new("use_subagents", json!({"prompt_1": SUBAGENT_TASK}))],
    }
}

pub fn pi(files: &Files) -> Calls {
    Calls {
        read: Step::new("read", json!({"path": files.read})),
        write: Step::new("write", json!({"path": files.written, "content": CONTENT})),
        fail: Step::new("bash", json!({"command": COMMAND})),
        delegate: Vec::new(),
    }
}

pub fn qwen(files: &Files) -> Calls {
    Calls {
        read: Step::new("read_file", json!({"file_path": files.read})),
        write: Step::new("write_file", json!({"file_path": files.written, "content": CONTENT})),
        fail: Step::new("run_shell_command", json!({"command": COMMAND})),
        delegate: task("agent", "general-purpose"),
    }
}

pub fn kimi(files: &Files) -> Calls {
    Calls {
        read: Step::new("Read", json!({"path": files.read})),
        write: Step::new("Write", json!({"path": files.written, "content": CONTENT})),
        fail: Step::new("Bash", json!({"command": COMMAND})),
        delegate: task("Agent", "coder"),
    }
}

pub fn droid(files: &Files) -> Calls {
    let command = json!({"command": COMMAND, "summary": "Migrate", "riskLevel": "low", "riskLevelReason": "Local"});
    let task = json!({"description": "Count", "prompt": SUBAGENT_TASK, "subagent_type": "worker", "await": true});
    Calls {
        read: Step::new("Read", json!({"file_path": files.read})),
        write: Step::new("Create", json!({"file_path": files.written, "content": CONTENT})),
        fail: Step::new("Execute", command),
        delegate: vec![Step::new("Task", task)],
    }
}

pub fn droid_gpt(files: &Files) -> Calls {
    Calls { write: Step::new("ApplyPatch", json!({"input": patch()})), ..droid(files) }
}
