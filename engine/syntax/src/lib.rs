//! JavaScript scanner, lazy parser and scope analysis.
