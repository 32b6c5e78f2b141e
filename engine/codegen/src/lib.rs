//! Lowering that both JavaScript compilers share, and the baseline compiler.
