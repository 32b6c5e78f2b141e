//! Chooses the dispatch of both interpreters. Handlers may jump to each other only where the compiler turns a call in
//! tail position into a jump; in any other build they return to a loop.
//!
//! That depends on the profile of the interpreter's own crate, so each one's build script asks for itself.

/// For a build script: sets `cfg(threaded_dispatch)` in its crate if handlers may jump to each other.
pub fn configure() {
    let variable = |name| std::env::var(name).ok();
    let optimizes = matches!(variable("OPT_LEVEL").as_deref(), Some("2" | "3"));
    let has_sibling_calls = matches!(variable("CARGO_CFG_TARGET_ARCH").as_deref(), Some("x86_64" | "aarch64"));
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(threaded_dispatch)");
    if optimizes && has_sibling_calls && variable("CARGO_CFG_DEBUG_ASSERTIONS").is_none() {
        println!("cargo::rustc-cfg=threaded_dispatch");
    }
}
