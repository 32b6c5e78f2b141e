//! JavaScript values, shapes, operations, inline caches and the interpreter.
