//! The Cranelift backend, tier settings and events that JavaScript and WebAssembly share.
