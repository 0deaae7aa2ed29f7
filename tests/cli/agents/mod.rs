//! The agents beyond Claude Code, Codex and Gemini CLI.

mod databases;
mod editors;
mod logs;
#[cfg(unix)]
mod recorded;
mod tasks;
mod wiring;
