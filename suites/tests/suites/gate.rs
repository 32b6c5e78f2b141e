use tierup_suites::gate::{self, Finding, Format, Rules, Verdict};
use tierup_suites::results::{Run, Status};
use tierup_suites::session::{Machine, Session};
use tierup_suites::summary::{Metric, Summary};

use crate::made_up::{Noise, counted, exact, results, run, summary};

fn findings(old: Vec<Vec<Run>>, new: Vec<Vec<Run>>, rules: &Rules) -> Vec<Finding> {
    gate::between(&summary(old), &summary(new), &[], rules).unwrap().findings
}

fn verdict(old: Vec<Run>, new: Vec<Run>) -> Verdict {
    findings(vec![old], vec![new], &Rules::default())[0].verdict
}

/// Compares two suites of 20 benchmarks, of which the first is `factor` times as slow in the second.
fn trial(seed: u64, spread: f64, factor: f64) -> Vec<Finding> {
    let mut noise = Noise::new(seed);
    let mut side = |factor: f64| {
        (0..20)
            .map(|at| noise.runs(&format!("b{at:02}"), "c", 1e6 * if at == 0 { factor } else { 1.0 }, spread, 7))
            .collect()
    };
    findings(side(1.0), side(factor), &Rules::default())
}

#[test]
fn a_suite_against_itself_raises_at_most_one_false_alarm_in_a_hundred() {
    for spread in [0.02, 0.1] {
        let alarm = |seed: &u64| trial(*seed, spread, 1.0).iter().any(|finding| finding.verdict == Verdict::Slower);
        assert!((0..200).filter(alarm).count() <= 2);
    }
}

#[test]
fn a_slowdown_of_a_tenth_is_caught_nineteen_times_in_twenty() {
    assert!((0..100).filter(|&seed| trial(seed, 0.01, 1.1)[0].verdict == Verdict::Slower).count() >= 95);
}

#[test]
fn intervals_cover_the_true_ratio() {
    let mut noise = Noise::new(3);
    let covers = |_: &u32| {
        let (old, new) = (noise.runs("b", "c", 1e6, 0.05, 8), noise.runs("b", "c", 1.3e6, 0.1, 5));
        findings(vec![old], vec![new], &Rules::default())[0].interval.is_some_and(|[low, high]| low < 1.3 && 1.3 < high)
    };
    assert!((920..=980).contains(&(0..1000).filter(covers).count()));
}

/// Interleaved rounds of 20 benchmarks, on a machine whose speed changes from round to round by `drift`.
fn interleaved(seed: u64, rounds: usize, drift: f64, spread: f64, factor: f64) -> Vec<Finding> {
    let (mut noise, mut runs) = (Noise::new(seed), Vec::new());
    for (benchmark, round) in (0..20).flat_map(|benchmark| (0..rounds).map(move |round| (benchmark, round))) {
        let ns = 1e6 * noise.factor(drift);
        for (config, ns) in [("old", ns), ("new", if benchmark == 0 { ns * factor } else { ns })] {
            let process = noise.runs(&format!("b{benchmark:02}"), config, ns, spread, 1).remove(0);
            runs.push(Run { round: Some(round), ..process });
        }
    }
    gate::within(&summary([runs]), "old", "new", &Rules::default()).unwrap().findings
}

#[test]
fn interleaving_cancels_drift_and_adds_no_false_alarms() {
    assert!((0..40).filter(|&seed| interleaved(seed, 10, 0.3, 0.01, 1.1)[0].verdict == Verdict::Slower).count() >= 38);
    for (rounds, drift, spread) in [(3, 0.0, 0.03), (5, 0.2, 0.03), (10, 0.0, 0.05)] {
        let is_alarm = |finding: &Finding| matches!(finding.verdict, Verdict::Slower | Verdict::Faster);
        let alarms =
            (0..200).filter(|&seed| interleaved(seed, rounds, drift, spread, 1.0).iter().any(is_alarm)).count();
        assert!(alarms <= 2, "{alarms} alarms in {rounds} rounds");
    }
}

#[test]
fn samples_with_no_variance_get_verdicts() {
    for (old, new, expected) in [
        (100.0, 100.0, Verdict::Same),
        (100.0, 104.0, Verdict::Same),
        (100.0, 106.0, Verdict::Slower),
        (100.0, 90.0, Verdict::Faster),
        (0.0, 0.0, Verdict::Same),
    ] {
        assert_eq!(verdict(exact("b", "c", old), exact("b", "c", new)), expected, "{old} to {new}");
    }
}

#[test]
fn many_iterations_of_one_process_are_not_evidence() {
    let one = |ns| vec![run("b", "c", vec![ns; 1000])];
    assert_eq!(verdict(one(100.0), one(200.0)), Verdict::Inconclusive);
}

#[test]
fn failed_missing_added_and_changed_are_told_apart() {
    let crashed = vec![Run { status: Status::Crash, ..run("a", "c", Vec::new()) }];
    let edited = exact("d", "c", 9.0).into_iter().map(|run| Run { source_hash: "new".into(), ..run }).collect();
    let old = vec![exact("a", "c", 5.0), exact("b", "c", 5.0), exact("d", "c", 5.0)];
    let found = findings(old, vec![exact("a", "c", 1.0), crashed, exact("c", "c", 5.0), edited], &Rules::default());
    let seen: Vec<_> =
        found.iter().map(|finding| (finding.verdict, finding.changed, finding.ratio.is_some())).collect();
    use Verdict::*;
    assert_eq!(seen, [(Failed, false, false), (Missing, false, false), (Added, false, false), (Slower, true, true)]);
}

#[test]
fn no_evidence_is_an_error() {
    let (a, b) = (summary([exact("a", "c", 5.0)]), summary([exact("b", "c", 5.0)]));
    assert!(gate::between(&a, &b, &[], &Rules::default()).unwrap_err().to_string().contains("share no benchmark"));
    for metric in [Metric::Memory, Metric::Compile, Metric::Counts] {
        assert!(gate::between(&a, &a, &[], &Rules { metric: Some(metric), ..Rules::default() }).is_err());
    }
    assert!(gate::within(&a, "c", "c", &Rules::default()).is_err());
    assert!(gate::within(&a, "c", "d", &Rules::default()).unwrap_err().to_string().contains("did you mean `c`"));
}

#[test]
fn only_counts_compare_across_machines() {
    let on = |cpu: &str| {
        let mut results = results([exact("b", "c", 5.0), vec![counted("b", "c", &[])]]);
        results
            .sessions
            .push(Session { machine: Machine { cpu: cpu.into(), ..Machine::default() }, ..Session::default() });
        Summary::of(&results)
    };
    let error = gate::between(&on("x"), &on("y"), &[], &Rules::default()).unwrap_err();
    assert!(error.to_string().contains("different machines"));
    assert!(
        gate::between(&on("x"), &on("y"), &[], &Rules { metric: Some(Metric::Counts), ..Rules::default() }).is_ok()
    );
}

#[test]
fn a_new_deopt_is_named_and_a_moved_one_is_not_new() {
    let rules = Rules { metric: Some(Metric::Counts), ..Rules::default() };
    let against =
        |sites| findings(vec![vec![counted("b", "c", &[("f", 1, 2)])]], vec![vec![counted("b", "c", sites)]], &rules);
    assert_eq!(against(&[("f", 9, 2)])[0].verdict, Verdict::Same);
    assert_eq!(against(&[])[0].verdict, Verdict::Faster);
    let swapped = &against(&[("g", 7, 1)])[0];
    assert_eq!(swapped.verdict, Verdict::Slower);
    assert_eq!(swapped.reason.as_deref(), Some("new deopt: lib.js:7:3 in g (not-int32) ×1"));
}

#[test]
fn a_deopt_budget_fails_with_the_line() {
    let side = || vec![exact("b", "c", 5.0), vec![counted("b", "c", &[("f", 12, 2)])]];
    let with =
        |budget| findings(side(), side(), &Rules { max_deopts: [("b".into(), budget)].into(), ..Rules::default() });
    assert_eq!(with(2)[0].verdict, Verdict::Same);
    assert_eq!(with(1)[0].verdict, Verdict::Failed);
    assert!(with(1)[0].reason.as_ref().unwrap().contains("lib.js:12:3"));
}

#[test]
fn a_benchmark_with_no_steady_state_is_judged_by_launch() {
    let whole = |launch| vec![Run { launch_ns: Some(launch), ..run("b", "c", vec![10.0]) }; 3];
    let found = &findings(vec![whole(100)], vec![whole(150)], &Rules::default())[0];
    assert_eq!((found.metric, found.verdict), (Some(Metric::Launch), Verdict::Slower));
}

#[test]
fn names_stay_text_in_markdown() {
    let both = summary([exact("a|<b>*x*\n[y](z)", "one", 5.0), exact("a|<b>*x*\n[y](z)", "two", 9.0)]);
    let page = gate::within(&both, "one", "two", &Rules::default()).unwrap().render(Format::Markdown);
    assert!(page.contains(r"| s/a\|&lt;b&gt;\*x\* \[y\](z).js | two | slower |"), "{page}");
}
