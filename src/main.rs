//! The `tierup` command.

fn main() {}
