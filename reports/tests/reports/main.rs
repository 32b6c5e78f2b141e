//! The report, drawn from made-up results.

use std::fs;

use tierup_suites::config::{self, Project};
use tierup_suites::results::{Deopt, Event, EventKind, Excerpt, FORMAT, Language, Results, Run, Status};
use tierup_suites::session::Session;
use tierup_suites::summary::Summary;

const MARKUP: &str = "</svg><img src=x>{{ 1 }}\"'&";

/// The page, and the names of the plots beside it.
fn draw(results: &Results) -> (String, Vec<String>) {
    let folder = tempfile::tempdir().unwrap();
    let page = tierup_reports::write(results, &Summary::of(results), folder.path()).unwrap();
    let plots: Vec<String> =
        fs::read_to_string(folder.path().join(".plots")).unwrap().lines().map(str::to_owned).collect();
    for plot in &plots {
        assert!(fs::read(folder.path().join(plot)).unwrap().starts_with(b"\x89PNG"), "{plot}");
    }
    (fs::read_to_string(page).unwrap(), plots)
}

fn runs(benchmark: &str, config: &str, ns: f64) -> Vec<Run> {
    vec![Run { benchmark: benchmark.into(), config: config.into(), iterations_ns: vec![ns; 8], ..Run::default() }; 3]
}

fn bare(runs: &[Vec<Run>]) -> Results {
    Results { format: FORMAT, sessions: Vec::new(), runs: runs.concat() }
}

#[test]
fn the_page_opens_with_speedups_regressions_and_failures() {
    let timed_out = vec![Run { status: Status::Timeout, ..runs("b", "baseline", 1.0).remove(0) }];
    let tiers = [runs("a", "interpreter", 800.0), runs("a", "baseline", 100.0), runs("a", "optimizing", 200.0)];
    let (page, _) = draw(&bare(&[tiers.concat(), timed_out]));
    let top = page.split("<h2>").next().unwrap();
    for expected in ["8.00×", "4.00×", "under baseline: timeout", "takes 2.00× as long as under baseline"] {
        assert!(top.contains(expected), "{expected}");
    }
    assert!(!page.contains("http"), "the page must work offline");
}

#[test]
fn names_errors_and_source_stay_text() {
    let text = || MARKUP.to_owned();
    let mut marked = runs(MARKUP, "optimizing", 5.0);
    for run in &mut marked {
        let source = Some(Excerpt { before: text(), from: text() });
        run.stats.deopts =
            Some(vec![Deopt { function: text(), file: text(), reason: text(), count: 1, source, ..Deopt::default() }]);
        run.events.push(Event { kind: EventKind::Deopt, at_ns: 7, duration_ns: 0, what: text() });
    }
    let failed = vec![Run { status: Status::Error, error: Some(text()), ..runs("other", MARKUP, 1.0).remove(0) }];
    let mut results = bare(&[marked, runs(MARKUP, MARKUP, 9.0), failed]);
    results.sessions.push(Session { command: text(), commit: text(), ..Session::default() });
    let (page, _) = draw(&results);
    assert!(page.contains("&lt;img") && !page.contains("<img"));
}

#[test]
fn each_kind_of_run_gets_its_plot() {
    let names = ["interpreter", "optimizing", "node"].map(str::to_owned);
    let configs =
        config::choose(&names, &["k=1".parse().unwrap()], &["optimizer.inlining"], &Project::default()).unwrap();
    let at_commit = |commit: &str, ns: f64| {
        let all = configs.iter().flat_map(|config| runs("a", &config.name, ns)).flat_map(|run| {
            [Language::Js, Language::Wasm].map(|language| Run { language, session: commit.into(), ..run.clone() })
        });
        let session =
            Session { id: commit.into(), commit: commit.into(), configs: configs.clone(), ..Session::default() };
        Results { sessions: vec![session], ..bare(&[all.collect()]) }
    };
    let (page, plots) = draw(&Results::merge([at_commit("c1", 100.0), at_commit("c2", 150.0)]));
    let expected = [
        "speedup",
        "deopts",
        "js-and-wasm",
        "peers",
        "sweep",
        "ablation",
        "trend",
        "warm-up/1--a-js",
        "warm-up/2--a-wasm",
    ];
    assert_eq!(plots, expected.map(|name| format!("{name}.png")));
    assert!(page.contains("takes 1.50× as long as at commit c1"));
}

#[test]
fn time_by_tier_is_drawn_for_all_and_for_each_benchmark() {
    let mut timed = runs("a", "optimizing", 5.0);
    for run in &mut timed {
        run.stats.time_ns =
            [("optimizing", 600), ("baseline", 100), ("collector", 300)].map(|(work, ns)| (work.to_owned(), ns)).into();
    }
    let (page, plots) = draw(&bare(&[timed, runs("unsampled", "optimizing", 5.0)]));
    assert!(plots.contains(&"time.png".to_owned()));
    assert_eq!(page.matches("60% optimizing, 30% collector").count(), 2);
}

#[test]
fn empty_and_absurd_results_still_draw() {
    assert_eq!(draw(&bare(&[])).1, ["deopts.png"]);
    assert_eq!(draw(&bare(&[runs("a", "x", 0.0), runs("a", "y", 1e300)])).1.len(), 3);
}
