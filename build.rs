//! Links the `tierup` binary at a fixed address on Linux. Relocating the tables of a position-independent one touches
//! hundreds of pages at every start, which takes longer than all the rest of running a short script.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
