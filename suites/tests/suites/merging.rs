use tierup_suites::results::{Results, Run};
use tierup_suites::session::Session;
use tierup_suites::store::Store;
use tierup_suites::summary::Summary;
use tierup_suites::{export, table};

use crate::made_up::{Noise, exact, results, summary};

fn session(id: &str, commit: &str, runs: Vec<Run>) -> Results {
    let sessions = vec![Session { id: id.into(), started: id.into(), commit: commit.into(), ..Session::default() }];
    Results { sessions, ..results([runs.into_iter().map(|run| Run { session: id.into(), ..run }).collect()]) }
}

fn tables(results: &Results) -> (String, Vec<Vec<u8>>) {
    let summary = Summary::of(results);
    (table::render(&summary, None), export::files(&summary).unwrap().map(|file| file.1).to_vec())
}

#[test]
fn shards_merged_in_any_order_give_the_tables_of_one_file() {
    let mut noise = Noise::new(1);
    let mut benchmark =
        |name: u32| ["optimizing", "interpreter"].map(|tier| noise.runs(&name.to_string(), tier, 1e6, 0.1, 4)).concat();
    let shards: Vec<Vec<Run>> = (0..4).map(|shard| [benchmark(shard), benchmark(shard + 4)].concat()).collect();
    let files = [2, 0, 3, 1, 0].map(|shard| session(&shard.to_string(), "abc", shards[shard].clone()));
    assert_eq!(tables(&Results::merge(files)), tables(&session("all", "abc", shards.concat())));
}

#[test]
fn one_session_split_over_files_is_joined_again() {
    let runs = Noise::new(1).runs("b", "c", 1e6, 0.1, 6);
    let parts = runs.chunks(2).map(|part| session("s", "abc", part.to_vec()));
    assert_eq!(tables(&Results::merge(parts)), tables(&session("s", "abc", runs)));
}

#[test]
fn commits_are_not_pooled() {
    let merged = Results::merge([session("2", "new", exact("b", "c", 9.0)), session("1", "old", exact("b", "c", 5.0))]);
    assert_eq!(tables(&merged), tables(&results([exact("b", "c", 9.0)])));
}

#[test]
fn every_earlier_result_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["first", "second", "third"] {
        let mut store = Store::open(folder.path()).unwrap();
        store.save(&results([])).unwrap();
        store.save(&results([exact(name, "c", 1.0)])).unwrap();
    }
    let name_in = |file| Results::read(&folder.path().join(file)).unwrap().runs[0].benchmark.clone();
    assert_eq!(
        ["previous/results-1.json", "previous/results.json", "results.json"].map(name_in),
        ["first", "second", "third"]
    );
}

#[test]
fn the_least_file_opens_and_a_newer_format_does_not() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let read = |text: &str| std::fs::write(&file, text).map(|()| Results::read(file.path())).unwrap();
    let least = r#"{"format": 1, "later": 0, "runs": [{"suite": "core", "benchmark": "nbody", "language": "js",
        "source_hash": "9f2c41d0", "config": "baseline", "status": "ok", "iterations_ns": [812000, 640000], "stats": {}}]}"#;
    assert!(tables(&read(least).unwrap()).0.contains("640 µs"));
    assert!(read(r#"{"format": 2}"#).unwrap_err().to_string().contains("use a newer one"));
    assert!(read(&least[..60]).unwrap_err().to_string().contains("not a results file"));
}

#[test]
fn a_name_is_never_a_formula_in_the_csv() {
    let [(_, csv), ..] = export::files(&summary([exact("=SUM(A1,\"x\")", "c", 5.0)])).unwrap();
    assert!(String::from_utf8(csv).unwrap().contains(r#"s,"'=SUM(A1,""x"")",js,c,ok,3,5,"#));
}
