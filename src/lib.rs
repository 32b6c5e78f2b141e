//! A three-tier JavaScript and WebAssembly engine.
