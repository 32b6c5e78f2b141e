//! The JavaScript standard library.
