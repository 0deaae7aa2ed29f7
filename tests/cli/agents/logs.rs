//! Agents that write a log of JSON Lines: Copilot CLI, Pi, Qwen Code, Kimi Code and Droid.
