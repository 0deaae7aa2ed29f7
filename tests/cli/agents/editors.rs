//! The histories of Copilot Chat in VS Code and of Antigravity.
