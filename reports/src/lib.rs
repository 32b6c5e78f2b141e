//! Plots and pages, drawn from benchmark results.
