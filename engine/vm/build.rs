//! Chooses the interpreter's dispatch.

fn main() {
    tierup_dispatch::configure();
}
