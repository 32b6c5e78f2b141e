//! Chooses the interpreter's dispatch. Handlers may jump to each other only where the compiler turns a call in tail
//! position into a jump, which it does when optimizing; in other builds they return to a loop.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(threaded_dispatch)");
    let optimized = matches!(std::env::var("OPT_LEVEL").as_deref(), Ok("2" | "3"));
    if optimized && std::env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_none() {
        println!("cargo::rustc-cfg=threaded_dispatch");
    }
}
