//! Links the `tierup` binary on Linux so that it starts quickly.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        // Relocating the tables of a position-independent program touches hundreds of pages at every start, which
        // takes longer than all the rest of running a short script.
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // With the unwinder linked in, there is one library fewer to load.
        println!("cargo::rustc-link-arg-bins=-Wl,--push-state,--whole-archive,-l:libgcc_eh.a,--pop-state");
        if std::env::var("OPT_LEVEL").is_ok_and(|level| level == "3") {
            // Functions that every run starts with go side by side.
            println!("cargo::rerun-if-changed=start.ld");
            println!("cargo::rustc-link-arg-bins=-T{}/start.ld", env!("CARGO_MANIFEST_DIR"));
        }
    }
}
