use tierup_suites::stats::Warmup;

use crate::made_up::Noise;

fn series(seed: u64, count: usize, deviation: f64, level: impl Fn(usize) -> f64) -> Warmup {
    let mut noise = Noise::new(seed);
    Warmup::of(&(0..count).map(|at| level(at) * noise.factor(deviation)).collect::<Vec<_>>())
}

#[test]
fn the_steady_state_starts_at_the_last_tier_up() {
    for seed in 0..50 {
        let warmup = series(seed, 100, 0.02, |at| [9000.0, 3000.0, 3000.0, 1000.0][(at / 10).min(3)]);
        assert!(warmup.steady_from.is_some_and(|at| (30..=32).contains(&at)), "{warmup:?}");
        assert!((warmup.settled_ns / 1000.0 - 1.0).abs() < 0.02, "{warmup:?}");
    }
}

#[test]
fn a_drifting_series_has_no_steady_state() {
    for seed in 0..50 {
        for count in [12, 40, 200] {
            let share = |at: usize| at as f64 / count as f64;
            assert_eq!(
                series(seed, count, 0.005, |at| 1000.0 * 6f64.powf(share(at))).steady_from,
                None,
                "{count} rising"
            );
            assert_eq!(
                series(seed, count, 0.005, |at| 1000.0 * 0.2f64.powf(share(at))).steady_from,
                None,
                "{count} falling"
            );
        }
        assert_eq!(series(seed, 100, 0.01, |at| 1000.0 + 20.0 * at as f64).steady_from, None);
    }
}

#[test]
fn a_tier_up_in_the_last_moments_is_not_steady() {
    assert_eq!(series(1, 100, 0.01, |at| if at < 92 { 5000.0 } else { 1000.0 }).steady_from, None);
}

#[test]
fn noise_and_bursts_of_load_leave_the_steady_state_in_place() {
    for seed in 0..50 {
        assert!(series(seed, 60, 0.15, |_| 1000.0).steady_from.is_some());
        let burst = series(seed, 100, 0.01, |at| if (75..90).contains(&at) { 2500.0 } else { 1000.0 });
        assert!(burst.steady_from.is_some() && burst.settled_ns < 1050.0, "{burst:?}");
    }
}

#[test]
fn a_cost_that_recurs_is_part_of_the_steady_time() {
    let warmup = series(1, 201, 0.0, |at| if at % 10 == 5 { 11_000.0 } else { 1000.0 });
    assert!((warmup.settled_ns - 2000.0).abs() < 100.0, "{warmup:?}");
}

#[test]
fn short_flat_and_zero_series_give_figures() {
    assert_eq!(Warmup::of(&[7.0]), Warmup { steady_from: None, settled_ns: 7.0 });
    assert_eq!(Warmup::of(&[9.0, 4.0]), Warmup { steady_from: Some(1), settled_ns: 4.0 });
    assert_eq!(Warmup::of(&[5.0; 40]), Warmup { steady_from: Some(1), settled_ns: 5.0 });
    assert_eq!(Warmup::of(&[0.0; 40]), Warmup { steady_from: Some(1), settled_ns: 0.0 });
}
