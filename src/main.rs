//! The `tierup` command.

mod cli;

fn main() -> std::process::ExitCode {
    // By default glibc grows and trims a compiler thread's arena a few pages at a time, and each step stalls every
    // thread. This belongs to the process, so the library leaves it to the embedder.
    // SAFETY: no other thread exists yet.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::mallopt(libc::M_TOP_PAD, 16 << 20);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 4 << 20);
    }
    cli::main()
}
