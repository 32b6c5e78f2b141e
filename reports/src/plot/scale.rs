//! Axes: from values to pixels, and round values to mark.

/// Keeps absurd figures from a results file on the page.
const EXTREMES: (f64, f64) = (1e-9, 1e18);

#[derive(Clone, Copy)]
pub struct Scale {
    low: f64,
    high: f64,
    pixels: (f64, f64),
    log: bool,
}

impl Scale {
    /// Covers `values`, with a little room at each end.
    pub fn log(values: impl IntoIterator<Item = f64>, pixels: (f64, f64)) -> Self {
        let values = values.into_iter().map(|value| value.clamp(EXTREMES.0, EXTREMES.1));
        let (low, high) = values.fold((EXTREMES.1, EXTREMES.0), |(low, high), value| (low.min(value), high.max(value)));
        let room = (high / low).powf(0.04).max(1.06);
        Self { low: low.min(high) / room, high: high * room, pixels, log: true }
    }

    pub fn linear(low: f64, high: f64, pixels: (f64, f64)) -> Self {
        Self { low, high: high.clamp(low + 1.0, (low + 1.0).max(EXTREMES.1)), pixels, log: false }
    }

    pub fn covers(&self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    /// A value beyond the axis lands on its end.
    pub fn at(&self, value: f64) -> f64 {
        let warp = |value: f64| if self.log { value.ln() } else { value };
        let share = (warp(value.clamp(self.low, self.high)) - warp(self.low)) / (warp(self.high) - warp(self.low));
        self.pixels.0 + share * (self.pixels.1 - self.pixels.0)
    }

    /// As many round values as fit `gap` pixels apart. On a linear axis they are whole numbers.
    pub fn ticks(&self, gap: f64) -> Vec<f64> {
        let fits = |ticks: &Vec<f64>| ticks.windows(2).all(|pair| (self.at(pair[1]) - self.at(pair[0])).abs() >= gap);
        let decades = |digits: &[f64], stride: usize| -> Vec<f64> {
            let powers = (-18..=18).step_by(stride).map(|power| 10f64.powi(power));
            powers.flat_map(|power| digits.iter().map(move |digit| digit * power)).collect()
        };
        let inside = |ticks: Vec<f64>| ticks.into_iter().filter(|&tick| self.covers(tick)).collect();
        if self.log && self.high / self.low > 3.0 {
            let choices: [(&[f64], usize); 6] = [
                (&[1.0, 1.5, 2.0, 3.0, 5.0, 7.0], 1),
                (&[1.0, 2.0, 5.0], 1),
                (&[1.0, 3.0], 1),
                (&[1.0], 1),
                (&[1.0], 3),
                (&[1.0], 9),
            ];
            return choices
                .into_iter()
                .map(|(digits, stride)| inside(decades(digits, stride)))
                .find(fits)
                .unwrap_or_default();
        }
        let least = ((self.high - self.low) / 20.0).max(if self.log { 0.0 } else { 1.0 });
        let multiples =
            |step: f64| inside((0..=20).map(|n| ((self.low / step).ceil() + f64::from(n)) * step).collect());
        decades(&[1.0, 2.0, 5.0], 1)
            .into_iter()
            .filter(|&step| step >= least)
            .map(multiples)
            .find(fits)
            .unwrap_or_default()
    }
}

/// A round number without the zeros that follow its point.
pub fn round_label(value: f64) -> String {
    if value > 0.0 && !(1e-4..1e7).contains(&value) {
        return format!("{value:.0e}");
    }
    format!("{value:.4}").trim_end_matches('0').trim_end_matches('.').to_owned()
}
