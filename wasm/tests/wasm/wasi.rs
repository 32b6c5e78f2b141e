//! WASI, called one function at a time through a module that only passes calls on.

use std::path::Path;
use std::rc::Rc;

use tierup_wasm::wasi::{self, Output, Wasi};
use tierup_wasm::{Extern, ExternType, Instance, Memory, Module, Store, ValType, Value};

use crate::{INTERPRETER, backend, module};

const FUNCTIONS: [(&str, &str); 13] = [
    ("args_get", "i32 i32"),
    ("environ_sizes_get", "i32 i32"),
    ("fd_close", "i32"),
    ("fd_read", "i32 i32 i32 i32"),
    ("fd_readdir", "i32 i32 i32 i64 i32"),
    ("fd_seek", "i32 i64 i32 i32"),
    ("fd_write", "i32 i32 i32 i32"),
    ("path_create_directory", "i32 i32 i32"),
    ("path_filestat_get", "i32 i32 i32 i32 i32"),
    ("path_open", "i32 i32 i32 i32 i32 i64 i64 i32 i32"),
    ("path_unlink_file", "i32 i32 i32"),
    ("poll_oneoff", "i32 i32 i32 i32"),
    ("random_get", "i32 i32"),
];

/// Places in the module's memory.
const RESULT: i64 = 0;
const IOVEC: i64 = 128;
const TEXT: i64 = 256;

const FOLDER: i64 = 3;
const BAD_DESCRIPTOR: i32 = 8;
const FAULT: i32 = 21;
const NO_ENTRY: i32 = 44;
const NOT_CAPABLE: i32 = 76;

struct Guest {
    store: Rc<Store>,
    module: Module,
    instance: Instance,
    memory: Memory,
    stdout: Output,
}

impl Guest {
    fn new(folder: Option<&Path>) -> Guest {
        let import = |(name, params)| {
            format!(
                r#"(func (export "{name}") (import "wasi_snapshot_preview1" "{name}") (param {params}) (result i32))"#
            )
        };
        let module = module(&format!(r#"(module {} (memory (export "memory") 1))"#, FUNCTIONS.map(import).concat()));
        let (store, mut wasi) = (Store::new(&backend(INTERPRETER)).unwrap(), Wasi::new(["program", "é"]));
        folder.into_iter().for_each(|folder| wasi.open_directory(folder, ".").unwrap());
        let stdout = wasi.capture_stdout();
        let instance = wasi.instantiate(&store, &module, |_| None).unwrap();
        let Some(Extern::Memory(memory)) = instance.export(&store, "memory") else { unreachable!() };
        Guest { store, module, instance, memory, stdout }
    }

    fn call(&self, name: &str, arguments: &[i64]) -> i32 {
        let export = self.module.exports().iter().find(|export| export.name == name).unwrap();
        let ExternType::Func(ty) = export.ty else { unreachable!() };
        let value = |(&ty, &word)| if ty == ValType::I32 { Value::I32(word as i32) } else { Value::I64(word) };
        let arguments: Vec<_> = ty.params().iter().zip(arguments).map(value).collect();
        let results = self.instance.function(&self.store, name).unwrap().call(&self.store, &arguments).unwrap();
        let [Value::I32(errno)] = results[..] else { unreachable!() };
        errno
    }

    /// Puts text in memory, with an `iovec` for it, and returns its length.
    fn put(&self, text: &str) -> i64 {
        self.memory.write(&self.store, TEXT as u64, text.as_bytes()).unwrap();
        self.memory.write(&self.store, IOVEC as u64, &(TEXT | (text.len() as i64) << 32).to_le_bytes()).unwrap();
        text.len() as i64
    }

    fn bytes<const N: usize>(&self, address: i64) -> [u8; N] {
        let mut bytes = [0; N];
        self.memory.read(&self.store, address as u64, &mut bytes).unwrap();
        bytes
    }

    fn result(&self) -> i64 {
        u32::from_le_bytes(self.bytes(RESULT)).into()
    }

    fn open(&self, path: &str, creates: bool) -> Result<i64, i32> {
        match self.call("path_open", &[FOLDER, 1, TEXT, self.put(path), creates.into(), -1, -1, 0, RESULT]) {
            0 => Ok(self.result()),
            errno => Err(errno),
        }
    }
}

#[test]
fn a_program_gets_its_arguments_and_nothing_else() {
    let guest = Guest::new(None);
    assert_eq!(guest.call("args_get", &[RESULT, TEXT]), 0);
    assert_eq!(&guest.bytes::<11>(TEXT), "program\0é\0".as_bytes());
    assert_eq!((guest.call("environ_sizes_get", &[RESULT, IOVEC]), guest.result()), (0, 0));
    assert_eq!(guest.open("Cargo.toml", false), Err(BAD_DESCRIPTOR));
    guest.put("hello");
    assert_eq!((guest.call("fd_write", &[1, IOVEC, 1, RESULT]), guest.result()), (0, 5));
    assert_eq!(guest.stdout.take(), b"hello");
}

#[test]
fn files_can_be_written_read_listed_and_removed() {
    let folder = tempfile::tempdir().unwrap();
    let guest = Guest::new(Some(folder.path()));
    assert_eq!(guest.call("path_create_directory", &[FOLDER, TEXT, guest.put("d")]), 0);
    let file = guest.open("d/../note", true).unwrap();
    guest.put("hello");
    assert_eq!(guest.call("fd_write", &[file, IOVEC, 1, RESULT]), 0);
    assert_eq!(std::fs::read(folder.path().join("note")).unwrap(), b"hello");
    assert_eq!((guest.call("fd_seek", &[file, -4, 2, RESULT]), guest.result()), (0, 1));
    guest.put("......");
    assert_eq!((guest.call("fd_read", &[file, IOVEC, 1, RESULT]), &guest.bytes(TEXT)), (0, b"ello.."));
    assert_eq!([guest.call("fd_close", &[file]), guest.call("fd_close", &[file])], [0, BAD_DESCRIPTOR]);
    let listed = 4 * 24 + ". .. d note".replace(' ', "").len() as i64;
    assert_eq!((guest.call("fd_readdir", &[FOLDER, TEXT, 1000, 0, RESULT]), guest.result()), (0, listed));
    assert_eq!(guest.call("path_unlink_file", &[FOLDER, TEXT, guest.put("note")]), 0);
    assert_eq!(guest.open("note", false), Err(NO_ENTRY));
}

#[test]
fn paths_do_not_lead_out_of_their_folder() {
    let outside = tempfile::tempdir().unwrap();
    let (inside, other) = (outside.path().join("inside"), outside.path().join("other"));
    std::fs::create_dir(&inside).unwrap();
    std::fs::write(&other, "").unwrap();
    std::os::unix::fs::symlink("../other", inside.join("link")).unwrap();
    let guest = Guest::new(Some(&inside));
    for path in ["../other", "link", other.to_str().unwrap()] {
        assert_eq!(guest.open(path, false), Err(NOT_CAPABLE));
        assert_eq!(guest.call("path_filestat_get", &[FOLDER, 1, TEXT, guest.put(path), RESULT]), NOT_CAPABLE);
    }
}

#[test]
fn addresses_outside_memory_are_faults() {
    let guest = Guest::new(None);
    assert_eq!(guest.call("random_get", &[65530, 100]), FAULT);
    assert_eq!(guest.call("fd_write", &[1, -4, 1, RESULT]), FAULT);
    assert_eq!(guest.call("poll_oneoff", &[0, 0, -1, RESULT]), FAULT);
}

#[test]
fn a_timer_gives_its_event() {
    let guest = Guest::new(None);
    let subscription = [77_u64, 0, 1, 1000, 0, 0].map(u64::to_le_bytes);
    guest.memory.write(&guest.store, TEXT as u64, subscription.as_flattened()).unwrap();
    assert_eq!((guest.call("poll_oneoff", &[TEXT, IOVEC, 1, RESULT]), guest.result()), (0, 1));
    assert_eq!(guest.bytes(IOVEC), [77, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]);
}

#[test]
fn the_exit_status_passes_through() {
    let text = r#"(module (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
      (import "bench" "start" (func $start)) (func (export "_start") (call $start) (call $exit (i32.const 3)) (unreachable)))"#;
    for mode in crate::MODES {
        let store = Store::new(&backend(mode)).unwrap();
        let instance = Wasi::new(["program"]).instantiate(&store, &module(text), |_| None).unwrap();
        assert_eq!(wasi::run_command(&store, instance).unwrap(), 3);
    }
}
