//! What `setup` writes for each agent, and how its hooks are answered.
