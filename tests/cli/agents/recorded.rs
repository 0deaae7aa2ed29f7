//! What the agents' real programs wrote while they talked to a mock model.
