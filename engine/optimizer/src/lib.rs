//! The speculative JavaScript optimizer.
