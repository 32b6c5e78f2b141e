//! Benchmark suites, the harness, statistics and the results format.
//!
//! [`catalog`] finds benchmarks, [`config`] says what to run them under, and [`harness`] runs the processes and writes
//! [`results`]. Everything after that ([`summary`], [`table`], [`gate`], [`export`]) is computed from results alone.
//! The engine is only ever a process here, which speaks [`protocol`].

pub mod benchmark;
pub mod catalog;
pub mod config;
mod digest;
pub mod export;
pub mod gate;
pub mod harness;
mod launch;
mod process;
pub mod protocol;
pub mod results;
pub mod session;
pub mod stats;
pub mod store;
pub mod summary;
pub mod table;
pub mod text;
