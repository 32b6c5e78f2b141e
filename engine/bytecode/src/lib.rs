//! The register bytecode and its generator.
