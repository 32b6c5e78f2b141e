use std::fs;
use std::path::Path;

use tierup_suites::benchmark::{Benchmark, Form};
use tierup_suites::catalog::{self, Shard};
use tierup_suites::config::Project;

fn find(target: &str) -> anyhow::Result<Vec<Benchmark>> {
    catalog::find(&[target.to_owned()], &Project::default(), tempfile::tempdir().unwrap().path())
}

fn ids(benchmarks: &[Benchmark]) -> Vec<String> {
    benchmarks.iter().map(|benchmark| benchmark.id.to_string()).collect()
}

#[test]
fn the_binary_carries_every_program_of_the_core_suite() {
    let files =
        ["js", "wasm"].map(|folder| fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("core").join(folder)));
    let names =
        files.into_iter().flat_map(Result::unwrap).map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut expected: Vec<String> =
        names.filter(|name| !name.ends_with(['c', 'h'])).map(|name| format!("core/{name}")).collect();
    let mut found = ids(&find("core").unwrap());
    expected.sort();
    found.sort();
    assert_eq!(found, expected);
}

#[test]
fn shards_cover_a_suite_once_and_keep_a_programs_languages_together() {
    let (all, mut seen) = (find("core").unwrap(), Vec::new());
    for number in 1..=4 {
        let mut part = all.clone();
        format!("{number}/4").parse::<Shard>().unwrap().keep(&mut part);
        assert_ne!(part.iter().filter(|benchmark| benchmark.id.name == "nbody").count(), 1);
        seen.extend(part);
    }
    seen.sort_by(|a, b| a.id.cmp(&b.id));
    assert_eq!(ids(&seen), ids(&all));
    for wrong in ["0/4", "5/4", "1/0", "2"] {
        assert!(wrong.parse::<Shard>().is_err());
    }
}

#[test]
fn a_folder_names_its_benchmarks_by_path() {
    let root = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("a.js", ""),
        ("a.wat", r#"(module (func (export "run")))"#),
        ("broken.wasm", "\0asm"),
        ("deep/b.min.cjs", ""),
        ("esm/package.json", r#"{"type": "module"}"#),
        ("esm/c.js", ""),
        ("_shared.js", ""),
        ("_data/d.js", ""),
        ("node_modules/e/index.js", ""),
        ("notes.txt", ""),
    ] {
        let path = root.path().join("mine").join(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
    }
    let found = find(root.path().join("mine").to_str().unwrap()).unwrap();
    assert_eq!(ids(&found), ["mine/a.js", "mine/deep/b.min.js", "mine/esm/c.js", "mine/a.wasm", "mine/broken.wasm"]);
    let forms: Vec<&Form> = found.iter().map(|benchmark| &benchmark.form).collect();
    assert!(matches!(
        forms[..],
        [Form::Scripts, Form::CommonJs, Form::Module, Form::WasmExport { .. }, Form::Broken(_)]
    ));
    assert!(find(root.path().join("mine/notes.txt").to_str().unwrap()).is_err());
    assert!(find("octan").unwrap_err().to_string().contains("did you mean `octane`"));
}
