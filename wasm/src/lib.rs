//! WebAssembly validation, interpreter, translator and WASI.
