//! Tells the interpreter whether the compiler will turn its handlers' last calls into jumps.

fn main() {
    let variable = |name| std::env::var(name).unwrap_or_default();
    let optimizes = matches!(variable("OPT_LEVEL").as_str(), "2" | "3");
    let has_sibling_calls = matches!(variable("CARGO_CFG_TARGET_ARCH").as_str(), "x86_64" | "aarch64");
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(threaded)");
    if optimizes && has_sibling_calls {
        println!("cargo::rustc-cfg=threaded");
    }
}
