//! The Temporal built-ins.
