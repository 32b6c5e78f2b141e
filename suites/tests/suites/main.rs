//! Tests of the harness that need no engine: results are made up, and processes are shell scripts.

mod catalog;
mod config;
mod faults;
mod gate;
mod made_up;
mod merging;
mod warmup;
